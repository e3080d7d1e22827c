//! Tests are kept apart and within limits, and leave nothing behind.

use std::collections::HashSet;

use super::support::{Project, is_running};

const QUICKLY: &str = "nub reduce --passes lines --budget 12 test.sh input.txt";

#[test]
fn each_test_has_its_own_folder_tmpdir_and_group() {
    let project = Project::with_lines(
        "{ pwd; echo \"$TMPDIR\"; cut -d' ' -f5 /proc/$$/stat; } >>\"$OUTSIDE/places\"
         mkdir \"$TMPDIR/locked\" && touch \"$TMPDIR/locked/litter\" && chmod 0 \"$TMPDIR/locked\"
         grep -q 'line 7' input.txt",
    );
    project.run(QUICKLY).exits(0);
    let places = project.noted("places");
    assert_eq!(places.iter().collect::<HashSet<_>>().len(), places.len());
    assert_eq!(project.temporary_files(), 0);
}

#[test]
fn no_child_survives_however_it_detaches() {
    let project = Project::with_lines(
        "sleep 600 & echo $! >>\"$OUTSIDE/ids\"
         setsid sleep 600 & echo $! >>\"$OUTSIDE/ids\"
         (env -i sleep 600 & echo $! >>\"$OUTSIDE/ids\")
         timeout 600 sleep 600 & echo $! >>\"$OUTSIDE/ids\"
         grep -q 'line 7' input.txt",
    );
    project.run(QUICKLY).exits(0);
    let ids = project.noted("ids");
    assert!(ids.len() >= 8 && !ids.iter().any(|id| is_running(id)));
}

#[test]
fn a_test_that_hangs_and_ignores_sigterm_is_uninteresting() {
    let project = Project::with_lines(
        "grep -q 'line 7' input.txt || exit 1
         grep -q 'line 8' input.txt && exit
         echo $$ >>\"$OUTSIDE/ids\"; trap '' TERM; sleep 600",
    );
    project.write("input.txt", "line 7\nline 8\n");
    project.run(&format!("{QUICKLY} --timeout 2")).exits(0);
    assert_eq!(project.read("input.txt"), "line 7\nline 8\n");
    let ids = project.noted("ids");
    assert!(!ids.is_empty() && !ids.iter().any(|id| is_running(id)));
}

#[test]
fn a_flood_of_output_is_cut_in_the_middle() {
    let project = Project::with_lines("echo first; yes flood | head -c 50000000; echo last; false");
    let answer = project.run("nub reduce --json --retries 0 test.sh input.txt").exits(1).json();
    let output = answer["output"].as_str().unwrap();
    assert!(output.starts_with("first\n") && output.ends_with("last\n") && output.len() < 3 << 20);
}

#[test]
fn the_memory_limit_stops_a_runaway_but_not_a_sanitized_program() {
    let project = Project::with_lines("yes | tr -d '\\n' | sort");
    project.run(&format!("{QUICKLY} --memory 100M --retries 0")).exits(1).says("ran out of memory");

    project.write("idle.c", "int main(void) { return 0; }\n").run("gcc -fsanitize=address idle.c -o ../idle").exits(0);
    project.script("test.sh", "ASAN_OPTIONS=detect_leaks=0 \"$OUTSIDE/idle\" && grep -q 'line 7' input.txt");
    project.run(&format!("{QUICKLY} --memory 100M")).exits(0);
}

#[test]
fn a_licence_failure_is_retried_and_never_read_as_a_verdict() {
    let project = Project::with_lines(
        "echo >>\"$OUTSIDE/runs\"
         case $(wc -l <\"$OUTSIDE/runs\") in 3 | 4 | 6) echo 'Licensed number of users already reached'; exit 1; esac
         grep -q 'line 7' input.txt",
    );
    let steady = Project::with_lines("grep -q 'line 7' input.txt");
    let traces = [project, steady].map(|project| {
        let result = project.run("nub reduce --json --n 1 test.sh input.txt").exits(0).json();
        project.read(result["trace"].as_str().unwrap())
    });
    assert_eq!(traces[0], traces[1]);
}
