//! Command lines written for C-Reduce and C-Vise.

use super::support::{NUB, Project, lines};

const TEST: &str = "grep -q 'line 7' input.txt";

#[test]
fn every_flag_of_creduce_is_accepted_through_a_link() {
    let project = Project::with_lines(TEST);
    project.install("creduce", NUB).run("creduce --vers").exits(0).says(env!("CARGO_PKG_VERSION"));
    let finished = project.run(
        "creduce --n 2 --timeout 60 --tidy --not-c --sllooww --skip-initial-passes --no-cache --no-give-up --print-diff \
         --debug --shaddap --die-on-pass-bug --skip-key-off --remove-pass pass_lines 0 --add-pass pass_clex rm-toks-1 5 \
         --no-default-passes --timing --abs-timing --no-kill test.sh input.txt",
    );
    finished
        .exits(0)
        .says("--no-kill has no effect")
        .says("--remove-pass pass_lines 0 has no effect")
        .says("\n-line 39");
    assert_eq!(project.read("input.txt").trim(), "line 7");
    assert!(!project.path("input.txt.orig").exists());
}

#[test]
fn every_flag_of_cvise_is_accepted_through_a_link() {
    let project = Project::with_lines("false");
    let finished = project.install("cvise", NUB).run(&format!(
        "cvise -n 2 -s --log-level INFO --log-file progress.log --no-timing --timestamp --pass-group all \
         --pass-group-file x.json --start-with-pass LinesPass --skip-after-n-transforms 3 --renaming --to-utf8 \
         --clang-delta-std c++17 --action reduce --hints-file h --hint-begin-index 0 --hint-end-index 1 \
         --remove-pass ClangPass,IncludesPass --shell sh -c \"{TEST}\" input.txt"
    ));
    assert_eq!(finished.exits(0).stderr, "");
    assert_eq!(project.read("input.txt").trim(), "line 7");
    assert!(project.read("progress.log").contains("--to-utf8 has no effect"));
    project.run("cvise --action apply-hints test.sh input.txt").exits(2).says("nub replay");
}

#[test]
fn a_script_needs_no_first_line() {
    let project = Project::with_lines("");
    project.executable("test.sh", TEST).run("nub reduce test.sh input.txt").exits(0);
    assert_eq!(project.read("input.txt").trim(), "line 7");
}

#[test]
fn variants_and_test_folders_are_saved_on_request() {
    let project = Project::with_lines(&format!("{TEST} || exit 9"));
    project.run("nub reduce --also-interesting 9 --save-temps test.sh input.txt").exits(0).says("folders are kept in");
    assert!(!project.read("nub_extra_00000/input.txt").contains("line 7"));
    assert_eq!(project.temporary_files(), 1);
}

#[test]
fn steps_can_be_capped_and_the_run_stopped_early() {
    let project = Project::with_lines(TEST);
    project.run("nub reduce --max-improvement 40 --stopping-threshold 0.5 test.sh input.txt").exits(0);
    let half = lines().len() / 2;
    assert!((half - 40..=half).contains(&project.read("input.txt").len()));
}
