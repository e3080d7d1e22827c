//! `nub validate BEFORE AFTER`, with the real solver.

use std::collections::BTreeMap;

use regex::Regex;
use serde_json::{Value, json};

use crate::support::Folder;
use crate::{answer, workshop};

const FRAME: &str = include_str!("programs/frame.p4");
const VALIDATE: &str = "validate before.p4 after.p4 -Ip4c/p4include";

fn framed(code: &str) -> String {
    let (states, control) =
        if code.starts_with("state") { (code, "") } else { ("state start { transition accept; }", code) };
    let (locals, body) = control.split_once("apply:").unwrap_or(("", control));
    FRAME.replace("STATES", states).replace("LOCALS", locals).replace("BODY", body)
}

/// See `pairs.toml` for the notation.
fn with_pair(pair: &str) -> Folder {
    let (folder, choice) = (workshop(), Regex::new("«([^¦]*)¦([^»]*)»").unwrap());
    folder.write("before.p4", framed(&choice.replace_all(pair, "$1")));
    folder.write("after.p4", framed(&choice.replace_all(pair, "$2")));
    folder
}

fn all_pairs_are(verdict: &str, is_explained: impl Fn(&Value) -> bool) {
    let pairs: BTreeMap<String, BTreeMap<String, String>> =
        toml::from_str(include_str!("programs/pairs.toml")).unwrap();
    let answers = pairs[verdict].iter().map(|(name, pair)| (name, answer(&with_pair(pair), VALIDATE)));
    let wrong: Vec<_> = answers.filter(|(_, found)| found["verdict"] != verdict || !is_explained(found)).collect();
    assert!(wrong.is_empty(), "{}", json!(wrong));
}

#[test]
fn each_change_of_meaning_is_caught() {
    all_pairs_are("differs", |found| found["counterexample"]["before"] != found["counterexample"]["after"]);
}

#[test]
fn rewrites_and_refinements_raise_no_alarm() {
    all_pairs_are("equivalent", |found| found["counterexample"].is_null());
}

#[test]
fn what_cannot_be_decided_is_unknown_with_a_reason() {
    all_pairs_are("unknown", |found| found["reason"].is_string());
}

#[test]
fn a_difference_comes_with_its_input_and_both_outputs() {
    let folder = with_pair("s.x = «1¦s.wide == 0xbeef ? 2 : 1»;");
    let text = String::from_utf8(folder.exits(3, VALIDATE).stdout).unwrap();
    let expected = "differs: after.p4 changes the meaning of C\ninput:\n  s.wide = 0xbeef\nbefore:\n  s.x = 0x01\nafter:\n  s.x = 0x02\n";
    assert_eq!(text, expected);
}

#[test]
fn fields_are_matched_by_name_or_else_by_position() {
    let folder = with_pair("s.x = s.y + 1;");
    let before = folder.read("before.p4");
    let verdict = |after: String| {
        folder.write("after.p4", after);
        answer(&folder, VALIDATE)["verdict"].clone()
    };
    assert_eq!(verdict(before.replace("bit<8> x; bit<8> y;", "bit<8> y; bit<8> x;")), "equivalent");
    assert_eq!(verdict(before.replace("bit<8> x;", "bit<8> z;").replace("s.x", "s.z")), "equivalent");
    assert_eq!(verdict(before.replace("bool flag;", "")), "unknown");
    assert_eq!(verdict(format!("\u{feff}{}", before.replace('\n', "\r\n"))), "equivalent");
    assert_eq!(verdict(before.replace("+ 1", "+ ")), "differs");
}

#[test]
fn a_solver_that_gives_no_answer_or_is_missing_never_means_equivalent() {
    let folder = with_pair("s.x = «s.x + s.x¦s.x << 1»;");
    let run = |path: String| folder.command(&format!("{VALIDATE} --timeout 8s")).env("PATH", path).output().unwrap();
    folder.write("slow/z3", "#!/bin/sh\nexec sleep 600\n");
    let slow = run(format!("{}:{}", folder.path("slow").display(), std::env::var("PATH").unwrap()));
    assert_eq!(slow.status.code(), Some(1));
    assert!(
        String::from_utf8_lossy(&slow.stdout)
            .starts_with("unknown: after.p4, in main.writer: the solver gave no answer")
    );

    folder.write("before.p4", "control c(inout bit<8> x) { apply { x = x + x; } }");
    folder.write("after.p4", "control c(inout bit<8> x) { apply { x = x << 1; } }");
    assert_eq!(folder.nub(VALIDATE), "equivalent\n");
    let missing = run(folder.path("nowhere").display().to_string());
    assert!(String::from_utf8_lossy(&missing.stderr).contains("`z3` is not on PATH"), "{missing:?}");
}

#[test]
fn bad_input_is_named() {
    let folder = with_pair("");
    folder.write("after.p4", "#include <absent.p4>\n");
    folder.refuses(VALIDATE, &["after.p4", "absent.p4", "-I"]);
    folder.refuses("validate before.p4 gone.p4", &["gone.p4"]);
    folder.refuses("validate before.p4 --dumps p4c", &["no dumps"]);
    folder.exits(2, "validate before.p4");
    folder.exits(2, "validate before.p4 after.p4 --packets");
}

#[test]
fn a_long_chain_of_small_changes_is_decided_both_ways() {
    let chain = |last: &str| {
        let step = "if (s.x != s.y) { s.x = s.y + «s.x * 3¦(s.x * 4 - s.x)»; } s.y = s.y ^ s.x;";
        answer(&with_pair(&format!("{} s.x = «s.x * 3¦{last}»;", step.repeat(40))), VALIDATE)["verdict"].clone()
    };
    assert_eq!([chain("s.x + s.x + s.x"), chain("(s.x * 3 | s.y & 1)")], ["equivalent", "differs"]);
}
