//! Ids, and a user's merges, splits and statuses, as more results arrive.

use crate::support::{Folder, LOAD, SDIV};

#[test]
fn ids_and_statuses_survive_new_results_and_a_rewording() {
    let folder = Folder::new();
    folder.import(&[("m", "2", 1, "LLVM ERROR: the shift is too wide to fold")]);
    let id = folder.id_of("m");
    folder.exits(3, "bugs --fail-on-new");
    folder.nub(&format!("bugs status {id} reported --link https://example.org/1"));
    folder.import(&[("a", "2", 1, "LLVM ERROR: the shift is too wide to fold")]);
    folder.import(&["a", "m"].map(|case| (case, "3", 1, "LLVM ERROR: this shift is too wide to fold")));
    assert_eq!(folder.partition(), "a m");
    assert_eq!(folder.id_of("a"), id);
    assert_eq!(folder.bug_of("a")["link"], "https://example.org/1");
    folder.nub("bugs --fail-on-new");
}

#[test]
fn a_fixed_bug_that_comes_back_fails_the_nightly_job() {
    let folder = Folder::new();
    folder.import(&[("a", "1", 1, SDIV)]);
    folder.nub(&format!("bugs status {} fixed", folder.id_of("a")));
    folder.import(&[("b", "1", 1, SDIV)]);
    folder.nub("bugs --fail-on-new");
    folder.import(&[("c", "2", 1, SDIV)]);
    folder.exits(3, "bugs --fail-on-new");
    assert_eq!(folder.bug_of("c")["reintroduced"], "2");
}

#[test]
fn a_merge_takes_later_failures_and_can_be_undone() {
    let folder = Folder::new();
    folder.import(&[("a", "1", 1, SDIV), ("b", "1", 1, LOAD)]);
    let (first, second) = (folder.id_of("a"), folder.id_of("b"));
    folder.nub(&format!("bugs merge {second} {first}"));
    folder.import(&[("c", "1", 1, LOAD)]);
    assert_eq!(folder.partition(), "a b c");
    assert_eq!(folder.json(&format!("bugs {second}"))["id"], first);
    assert_eq!(folder.json("bugs")["estimates"][0]["at_least"], 1);

    folder.nub(&format!("bugs split {first} {second}"));
    folder.import(&[("d", "1", 1, LOAD)]);
    assert_eq!(folder.partition(), "a | b c d");
    assert_eq!((folder.id_of("a"), folder.id_of("d")), (first, second));
}

#[test]
fn a_bug_keeps_its_id_and_status_when_its_oldest_case_is_split_off() {
    let folder = Folder::new();
    folder.import(&["a", "b", "c"].map(|case| (case, "1", 1, SDIV)));
    let id = folder.id_of("a");
    folder.nub(&format!("bugs status {id} confirmed"));
    folder.refuses(&format!("bugs split {id} nothing"), &["`nothing` is not among"]);
    folder.nub(&format!("bugs split {id} a"));
    folder.import(&[("d", "1", 1, SDIV)]);
    assert_eq!(folder.partition(), "a | b c d");
    assert_eq!(folder.id_of("d"), id);
    assert_eq!([&folder.bug_of("d")["status"], &folder.bug_of("a")["status"]], ["confirmed", "new"]);
}

#[test]
fn unsorted_failures_take_a_status_only_once_split_off() {
    let folder = Folder::new();
    folder.import(&[("a", "1", 139, ""), ("b", "1", 139, "")]);
    let group = folder.json("bugs")["unsorted"][0]["id"].as_str().unwrap().to_owned();
    folder.refuses(&format!("bugs status {group} reported"), &["not one bug"]);
    folder.nub(&format!("bugs split {group} b"));
    folder.nub(&format!("bugs status {} reported", folder.id_of("b")));
    folder.import(&[("c", "1", 139, "")]);
    assert_eq!(folder.partition(), "b");
    assert_eq!(folder.json(&format!("bugs {group}"))["cases"], 2);
}
