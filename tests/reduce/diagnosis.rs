//! Mistakes that are named before anything changes.

use super::support::{Finished, Project, lines};

#[track_caller]
fn refused(project: &Project) -> Finished {
    let finished = project.run("nub reduce --retries 0 test.sh input.txt").exits(1);
    assert_eq!(project.read("input.txt"), lines());
    assert!(!project.path("input.txt.orig").exists());
    finished
}

#[test]
fn an_uninteresting_original_is_retried_and_its_output_shown() {
    let project = Project::with_lines("echo >>\"$OUTSIDE/runs\"; echo no crash today; exit 4");
    project.run("nub reduce test.sh input.txt").exits(1).says("status 4").says("no crash today");
    assert_eq!(project.noted("runs").len(), 15);
    let answer = project.run("nub reduce --json --retries 1 test.sh input.txt").exits(1).json();
    assert_eq!((&answer["output"], project.noted("runs").len()), (&"no crash today\n".into(), 17));
}

#[test]
fn a_script_that_cannot_run_is_explained() {
    let project = Project::new();
    project.write("input.txt", lines());
    refused(&project).says("there is no test named test.sh");
    refused(project.write("test.sh", "#!/bin/sh\ntrue\n")).says("chmod +x test.sh");
    refused(project.executable("test.sh", "#!/bin/sh\r\ntrue\r\n")).says("CRLF");
    refused(project.executable("test.sh", "\u{feff}#!/bin/sh\ntrue\n")).says("byte-order mark");
    refused(project.executable("test.sh", "#!/bin/absent-shell\ntrue\n")).says("`/bin/absent-shell` is not installed");
}

#[test]
fn a_missing_tool_is_named_even_if_the_script_hides_the_error() {
    refused(&Project::with_lines("absent-cc input.txt")).says("`absent-cc` is not installed");
    refused(&Project::with_lines("absent-cc input.txt 2>&1 | grep -q crash")).says("`absent-cc` is not installed");
}

#[test]
fn relative_paths_and_arguments_are_pointed_out() {
    let project = Project::with_lines("grep -qf patterns/wanted input.txt");
    refused(project.write("patterns/wanted", "line 7\n")).says("`patterns/wanted` is a relative path");
    refused(&Project::with_lines("grep -q 'line 7' \"$1\"")).says("the test gets no arguments");
}

#[test]
fn a_test_that_accepts_an_empty_file_is_asked_twice_and_refused() {
    let project = Project::with_lines("[ -s input.txt ] || echo >>\"$OUTSIDE/empty\"");
    refused(&project).says("accepts an empty file");
    assert_eq!(project.noted("empty").len(), 2);
}

#[test]
fn a_test_that_reads_the_users_own_file_is_refused() {
    let project = Project::with_lines("");
    let spelled_out = format!("test -s input.txt && grep -q 'line 7' '{}'", project.path("input.txt").display());
    refused(project.script("test.sh", &spelled_out)).says("by its absolute path");
    refused(project.script("test.sh", "grep -q 'line 7' \"$(dirname \"$0\")/input.txt\""))
        .says("by a path into your folder");
}

#[test]
fn bad_arguments_are_usage_errors_and_bad_files_are_named() {
    let project = Project::with_lines("true");
    for line in
        ["input.txt", "--n 0 test.sh input.txt", "--budget soon test.sh input.txt", "--match x test.sh input.txt"]
    {
        project.run(&format!("nub reduce {line}")).exits(2);
    }
    project.run("nub reduce input.txt --wrong-code -- cc input.txt").exits(2).says("{exe}");
    project.run("nub reduce input.txt gcc input.txt").exits(2).says("needs `--`");
    project.run("nub reduce input.txt gcc -c input.txt").exits(2).says("needs `--`");
    project.run("nub reduce test.sh absent.c").exits(1).says("cannot read absent.c");
    std::fs::File::create(project.path("huge.c")).unwrap().set_len(1 << 32).unwrap();
    project.run("nub reduce test.sh huge.c").exits(1).says("over the limit");
}
