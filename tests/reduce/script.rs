//! C-Reduce's contract, and what a user can ask of a reduction.

use std::os::unix::fs::PermissionsExt;

use super::support::{Project, lines};

const NEEDS_TWO_LINES: &str = "echo >>\"$OUTSIDE/runs\"; grep -q 'line 7' input.txt && grep -q 'line 31' input.txt";
const TWO_FUNCTIONS: &str = "int helper(int value) { int unused = 4; return value + 1; }\n\
    int needle(int divisor) { int other = helper(2); return other / divisor; }\n";

#[test]
fn a_file_shrinks_in_place_and_the_original_is_kept() {
    let project = Project::with_lines(NEEDS_TWO_LINES);
    let result = project.run("nub reduce --json test.sh input.txt").exits(0).json();
    assert!(project.read("input.txt").len() <= "line 7\nline 31\n".len());
    assert_eq!(result["runs"], project.noted("runs").len());
    assert_eq!(result["ending"], "finished");
    project.run("./test.sh").exits(0);
    assert_eq!(project.read("input.txt.orig"), lines());
    assert_eq!(project.temporary_files(), 0);
}

#[test]
fn the_test_gets_no_arguments_and_sees_only_the_candidate() {
    let project = Project::with_lines("echo \"$# $(ls -A) $(cat)\" >>\"$OUTSIDE/seen\"; grep -q 'line 7' input.txt");
    project.run("nub reduce ./test.sh input.txt").exits(0).says("reproduce  ./test.sh");
    assert!(project.noted("seen").iter().all(|line| line == "0 input.txt "));
}

#[test]
fn an_existing_backup_is_never_overwritten() {
    let project = Project::with_lines(NEEDS_TWO_LINES);
    project.write("input.txt.orig", "precious");
    project.run("nub reduce test.sh input.txt").exits(0).says("input.txt.orig.1");
    assert_eq!((project.read("input.txt.orig"), project.read("input.txt.orig.1")), ("precious".to_owned(), lines()));
}

#[test]
fn several_files_and_a_folder_reduce_together() {
    let project = Project::new();
    project.write("a b.txt", lines()).write("tree/deep/c.txt", lines()).write("tree/idle.txt", lines());
    project.script("test.sh", "grep -q 'line 3' 'a b.txt' && grep -q 'line 9' tree/deep/c.txt");
    project.run("nub reduce test.sh 'a b.txt' tree").exits(0);
    let reduced = ["a b.txt", "tree/deep/c.txt"].map(|name| project.read(name).trim().to_owned());
    assert_eq!(reduced, ["line 3", "line 9"]);
    assert!(project.read("tree/idle.txt").lines().count() <= 1);
    assert_eq!(project.read("tree.orig/idle.txt"), lines());
}

#[test]
fn a_file_in_a_subfolder_is_found_by_either_name_and_keeps_its_link_and_mode() {
    let project = Project::new();
    project.executable("real.txt", lines()).write("sub/other", "");
    std::os::unix::fs::symlink("../real.txt", project.path("sub/input.txt")).unwrap();
    project.script("test.sh", "grep -q 'line 3' input.txt && test -x input.txt && cmp input.txt sub/input.txt");
    project.run("nub reduce test.sh sub/input.txt").exits(0);
    assert!(project.path("sub/input.txt").is_symlink());
    assert_eq!(project.read("real.txt").trim(), "line 3");
    assert_eq!(project.path("real.txt").metadata().unwrap().permissions().mode() & 0o777, 0o755);
}

#[test]
fn a_budget_of_runs_is_never_exceeded_and_the_rest_can_follow() {
    let project = Project::with_lines(NEEDS_TWO_LINES);
    project.run("nub reduce --n 3 --budget 9 test.sh input.txt").exits(0).says("the budget is spent");
    assert!(project.noted("runs").len() <= 9);
    project.run("./test.sh").exits(0);
    project.run("nub reduce --n 3 test.sh input.txt").exits(0).says("resuming");
    assert!(!project.path("input.txt.orig.1").exists());
}

#[test]
fn a_search_that_is_cut_short_never_ends_larger_than_it_began() {
    let project = Project::new();
    let source = "#include <stdio.h>\nint main(void) { return fputs(\"x\", stdout); }\n";
    project.write("input.c", source).script("test.sh", "grep -q 'fputs *(\"x\"' input.c && cc -fsyntax-only input.c");
    project.run("nub reduce --n 1 --budget 4 test.sh input.c").exits(0).says("the budget is spent");
    assert_eq!(project.read("input.c"), source);
    project.run("nub reduce --n 1 test.sh input.c").exits(0).says("resuming");
    assert!(!project.read("input.c").contains("#include"));
}

#[test]
fn a_budget_of_time_stops_the_search() {
    let project = Project::with_lines(&format!("sleep 0.1; {NEEDS_TWO_LINES}"));
    let result = project.run("nub reduce --json --budget 50ms test.sh input.txt").exits(0).json();
    assert_eq!((&result["ending"], &result["steps"]), (&"budget_spent".into(), &0.into()));
}

#[test]
fn names_and_protected_text_can_be_kept() {
    let project = Project::new();
    project
        .write("input.c", TWO_FUNCTIONS)
        .script("test.sh", "grep -q '/ *[a-z]' input.c && gcc -fsyntax-only input.c");
    project.run("nub reduce --keep-names --protect helper test.sh input.c").exits(0);
    let reduced = project.read("input.c");
    assert!(reduced.contains("int unused = 4;") && reduced.contains("divisor"), "{reduced}");
    assert!(reduced.len() < TWO_FUNCTIONS.len());
    project.run("nub reduce --protect absent test.sh input.c").exits(1).says("no function named `absent`");
}

#[test]
fn passes_can_be_listed_and_chosen() {
    let project = Project::with_lines(NEEDS_TWO_LINES);
    project.run("nub reduce --list-passes").exits(0).says("lines");
    project.run("nub reduce --passes bogus test.sh input.txt").exits(2).says("--list-passes");
    let result = project.run("nub reduce --json --passes lines test.sh input.txt").exits(0).json();
    assert_eq!(result["passes"].as_object().unwrap().keys().collect::<Vec<_>>(), ["lines"]);
}

#[test]
fn a_job_count_always_gives_the_same_trace() {
    let traces = [(); 2].map(|()| {
        let project = Project::with_lines(NEEDS_TWO_LINES);
        let result = project.run("nub reduce --json --n 4 test.sh input.txt").exits(0).json();
        project.read(result["trace"].as_str().unwrap())
    });
    assert_eq!(traces[0], traces[1]);
}

#[test]
fn a_terminal_gets_the_live_view_and_a_pipe_gets_plain_lines() {
    let slow = format!("sleep 0.02; {NEEDS_TWO_LINES}");
    let on_terminal = Project::with_lines(&slow);
    on_terminal.install("nub", super::support::NUB);
    let shown = on_terminal.run("env TERM=xterm script -qec 'nub reduce test.sh input.txt' typescript").exits(0);
    assert!(shown.says("; trying ").stdout.contains("\x1b[2K"));
    let plain = Project::with_lines(NEEDS_TWO_LINES).run("nub reduce test.sh input.txt").exits(0).says("runs: ");
    assert!(!plain.stderr.contains('\x1b'));
}
