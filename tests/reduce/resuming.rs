//! However a reduction stops, the file still fails and the same command goes on from there.

use std::collections::HashSet;
use std::process::Child;

use rustix::process::Signal;

use super::support::{NUB, Project, is_running, lines, signal, wait_until};

const REDUCE: &str = "nub reduce --n 1 --retries 0 test.sh input.txt";
const CONDITION: &str = "grep -q 'line 7' input.txt && grep -q 'line 21' input.txt && grep -q 'line 33' input.txt";

/// The twentieth run blocks, or does `instead`.
fn stopping_project(instead: &str) -> Project {
    Project::with_lines(&format!(
        "if [ \"$(cat \"$OUTSIDE/tested\" | wc -l)\" = 19 ] && [ ! -e \"$OUTSIDE/go\" ]; then {instead}; fi
         cksum <input.txt >>\"$OUTSIDE/tested\"
         {CONDITION}"
    ))
}

fn start_and_block() -> (Project, Child) {
    let project = stopping_project("setsid sleep 600 & printf '%s\\n' $! $$ >\"$OUTSIDE/ids\"; wait");
    let child = project.start(REDUCE);
    wait_until(|| project.noted("ids").len() == 2);
    (project, child)
}

#[track_caller]
fn check_whole_then_resume(project: &Project) {
    wait_until(|| project.temporary_files() == 0 && !project.noted("ids").iter().any(|id| is_running(id)));
    project.run(&format!("sh -c \"{CONDITION}\"")).exits(0);
    assert!(project.read("input.txt").len() < lines().len());
    assert_eq!(project.read("input.txt.orig"), lines());

    project.write("../go", "").run(REDUCE).exits(0).says("resuming");
    let tested = project.noted("tested");
    let repeats = tested.len() - tested.iter().collect::<HashSet<_>>().len();
    assert_eq!(repeats, 3, "only the original, the best so far and the result are tested twice");
    assert!(!project.path("input.txt.orig.1").exists());

    let unbroken = Project::with_lines(CONDITION);
    unbroken.run(REDUCE).exits(0);
    assert_eq!(project.read("input.txt"), unbroken.read("input.txt"));
}

#[test]
fn after_a_signal() {
    for (sent, code) in [(Signal::INT, Some(130)), (Signal::TERM, Some(143)), (Signal::KILL, None)] {
        let (project, mut child) = start_and_block();
        signal(&child, sent);
        assert_eq!(child.wait().unwrap().code(), code);
        check_whole_then_resume(&project);
    }
}

/// The delays only spread the kills about; the test holds wherever they land.
#[test]
fn after_many_kills_at_arbitrary_moments() {
    let project = Project::with_lines(CONDITION);
    for kill in 0..25 {
        let mut child = project.start(REDUCE);
        std::thread::sleep(std::time::Duration::from_millis(kill * 37 % 120));
        child.kill().unwrap();
        child.wait().unwrap();
        project.run("./test.sh").exits(0);
        assert_eq!(
            project.read(if project.path("input.txt.orig").exists() { "input.txt.orig" } else { "input.txt" }),
            lines()
        );
    }
    project.run(REDUCE).exits(0);
    assert!(project.read("input.txt").len() <= "line 7\nline 21\nline 33\n".len());
}

#[test]
fn after_the_test_finds_the_disk_full() {
    let project = stopping_project("cp input.txt /dev/full; exit 1");
    project.run(&format!("env LC_ALL=C '{NUB}' {}", &REDUCE[4..])).exits(1).says("disk full");
    check_whole_then_resume(&project);
}

#[test]
fn a_write_that_fails_leaves_the_file_whole() {
    let project = Project::with_lines(CONDITION);
    let original = lines().repeat(40);
    project.write("input.txt", &original);
    // The scratch copy and the backup fit in the size limit, and the trace, which is a little longer, does not.
    let limit = original.len() + 100;
    project
        .run(&format!("sh -c \"trap '' XFSZ; exec prlimit --fsize={limit} '{NUB}' {}\"", &REDUCE[4..]))
        .exits(1)
        .says("cannot write");
    assert_eq!(project.read("input.txt"), original);
    project.run(REDUCE).exits(0);
    assert_eq!(project.read("input.txt.orig"), original);
}

#[test]
fn a_changed_script_does_not_inherit_verdicts() {
    let project = Project::with_lines(CONDITION);
    project.run(&format!("{REDUCE} --budget 25")).exits(0);
    project.script("test.sh", "grep -q 'line 21' input.txt").run(REDUCE).exits(0).says("the test has changed");
    assert_eq!(project.read("input.txt").trim(), "line 21");
}

#[test]
fn other_settings_go_on_from_the_file_and_the_trace_stays_whole() {
    let project = Project::with_lines(CONDITION);
    project.run(&format!("{REDUCE} --budget 25")).exits(0);
    let result = project.run(&format!("{REDUCE} --json --n 3")).exits(0).json();
    assert_eq!(result["before"]["bytes"], lines().len());
    project.run(&format!("nub replay {} --out again", result["trace"])).exits(0);
    assert_eq!(project.read("again/input.txt"), project.read("input.txt"));
}

#[test]
fn a_second_nub_on_the_same_file_is_turned_away() {
    let (project, mut child) = start_and_block();
    let second = project.run(REDUCE);
    signal(&child, Signal::TERM);
    child.wait().unwrap();
    second.exits(1).says("another nub is reducing this file");
}
