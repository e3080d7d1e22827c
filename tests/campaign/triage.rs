//! `nub triage`, and `nub reduce` on stored cases.

use serde_json::json;

use crate::seeded::{EXTENSION, NEGATION, SHIFT};
use crate::support::{Folder, LOAD, SDIV, column, crash_on};

const NOISE: &str =
    "int table[8];\nint sum(void) { int total = 0; for (int i = 0; i < 8; i++) total += table[i]; return total; }\n";

fn two_crashes() -> Folder {
    let folder = Folder::new();
    folder.scripted_tool("", &[("1", &(crash_on("/", SDIV) + &crash_on("%", LOAD))), ("2", &crash_on("/", SDIV))]);
    for (name, operator) in [("a", '/'), ("bb", '/'), ("ccc", '/'), ("d", '%')] {
        folder.write(&format!("{name}.c"), format!("{NOISE}int {name}(int x, int y) {{ return x {operator} y; }}\n"));
    }
    folder.nub("run . --tool cc");
    folder
}

#[test]
fn one_case_of_each_crash_is_reduced_and_nothing_is_done_twice() {
    let folder = two_crashes();
    let ids = column(&folder.json("bugs")["bugs"], "id");
    let plan = folder.json("triage --dry-run");
    assert_eq!(column(&plan["plan"], "action"), ["reduce", "reduce"]);
    assert_eq!(folder.calls(), 8);

    let done = folder.json("triage");
    assert_eq!(json!([done["triage"]["reduced"], done["runs"]]), json!([2, folder.calls() - 8]));
    assert_eq!(column(&done["bugs"], "id"), ids);
    assert_eq!(column(&done["bugs"], "ribbon"), ["FF", "FP"]);
    let smallest = &done["bugs"][0]["smallest"];
    assert!(smallest["reduced"] == true && smallest["bytes"].as_u64().unwrap() < 50, "{smallest}");
    folder.nub(&format!("replay {}", smallest["trace"]));
    folder.nub(&format!("export {} out", ids[0]));
    assert!(folder.read("out/a.c").contains('/'));
    assert_eq!(folder.json("triage")["runs"], 0);
}

#[test]
fn a_budget_is_kept_and_the_next_command_goes_on() {
    let folder = two_crashes();
    assert_eq!(folder.json("triage --budget 7")["triage"]["budget_spent"], true);
    assert!(folder.calls() - 8 <= 7, "{}", folder.calls());
    assert_eq!(folder.bug_of("d.c")["smallest"]["reduced"], false);
    assert_eq!(folder.json("triage")["triage"]["reduced"], 2);
}

#[test]
fn reduce_bisect_and_blame_take_ids_and_record_what_they_find() {
    let folder = two_crashes();
    let id = folder.id_of("d.c");
    assert_eq!(folder.json(&format!("reduce {id}"))["finished"], true);
    assert_eq!(folder.bug_of("d.c")["smallest"]["reduced"], true);
    let story = folder.json(&format!("bisect {id}"));
    assert_eq!(json!([story["fixed"], story["runs"]]), json!(["2", 0]));

    let script = format!("case $* in *--no-fold*) exit 0; esac\n{}", crash_on("%", LOAD));
    folder.scripted_tool("switches = { folding = '--no-fold', inlining = '--no-inline' }", &[("1", &script)]);
    assert_eq!(folder.json(&format!("blame {id}"))["pass"], "folding");
    assert_eq!(folder.bug_of("d.c")["pass"], "folding");
    folder.refuses("reduce nothing.c", &["no file `nothing.c`", "id of a bug"]);
}

#[test]
fn imported_failures_without_a_source_or_a_tool_are_explained() {
    let folder = Folder::new();
    folder.import(&[("a", "1", 1, SDIV)]);
    let output = folder.exits(0, "triage");
    assert!(String::from_utf8_lossy(&output.stderr).contains("no failure of cc can be run again"));
    folder.refuses("reduce a", &["without its source"]);
}

#[test]
fn an_imported_failure_that_does_not_show_here_joins_no_bug() {
    let folder = Folder::new();
    folder.seeded_tool("", &[&[SHIFT]]);
    folder.seeded_cases(&[("a", "i = s >> 2;"), ("elsewhere", "i = w >> 2; j = i + w;")]);
    folder.write("runs.csv", "case,tool,version,exit,log,source\na,cc,1,1,the results differ,a.c\nelsewhere,cc,1,1,the results differ,elsewhere.c\n");
    folder.nub("import runs.csv");
    folder.nub("triage");
    assert_eq!(folder.partition(), "a");
}

#[test]
fn rewrites_sort_the_wrong_code_of_a_closed_tool() {
    let folder = Folder::new();
    folder.seeded_tool("", &[&[SHIFT, EXTENSION]]);
    folder.seeded_cases(&[
        ("shift1", "i = s >> 2;"),
        ("shift2", "i = 3; j = s >> i;"),
        ("shift3", "i = s; i >>= 1; m = -l;"),
        ("widen1", "j = w;"),
        ("widen2", "i = 64; j = w + (i >> 1);"),
        ("both", "i = s >> 2; j = w + 1; m = l * 3 + 1;"),
        ("right", "i = s + 1;"),
    ]);
    folder.nub("run . --tool cc");
    assert_eq!(column(&folder.json("bugs")["unsorted"], "cases"), ["6"]);
    let done = folder.json("triage");
    assert_eq!(json!([done["triage"]["reduced"], done["unsorted"]]), json!([2, []]));
    assert_eq!(
        folder.partition().replace("both.c ", "").split(" | ").collect::<std::collections::BTreeSet<_>>(),
        ["shift1.c shift2.c shift3.c", "widen1.c widen2.c"].into()
    );
    assert_eq!(folder.bug_of("shift2.c")["trigger"], "`>>` on int");
    assert!(folder.bug_of("widen2.c")["evidence"][0].as_str().unwrap().contains("widening of unsigned short"));
}

#[test]
fn one_fault_on_two_widths_is_one_bug_though_the_tool_gets_a_rewrite_wrong() {
    let folder = Folder::new();
    let in_the_first_spelling = ("logic", r"s/\txorq ([^%])/\torq \1/g");
    folder.seeded_tool("", &[&[("shifts", r"s/\tsar([lq]) /\tshr\1 /g"), in_the_first_spelling]]);
    folder.seeded_cases(&[
        ("int", "i = s >> 2;"),
        ("long1", "l = s; m = l >> 2;"),
        ("long2", "l = s; m = l >> 3; j = 1;"),
    ]);
    folder.nub("run . --tool cc");
    folder.nub("triage");
    let bug = folder.bug_of("int.c");
    assert_eq!(bug["id"], folder.bug_of("long2.c")["id"]);
    assert!(bug["evidence"].to_string().contains("still fails with `>>` on long"), "{bug}");
}

#[test]
fn two_faults_on_two_widths_stay_apart() {
    let folder = Folder::new();
    folder.seeded_tool("", &[&[SHIFT, ("wide", r"s/\tsarq \$3,/\tsarq $4,/g")]]);
    folder.seeded_cases(&[("int", "i = s >> 2;"), ("long", "l = 800; m = l >> 3;")]);
    folder.nub("run . --tool cc");
    folder.nub("triage");
    assert_ne!(folder.id_of("int.c"), folder.id_of("long.c"));
}

#[test]
fn one_message_in_two_eras_is_split_by_its_reduced_cases() {
    let folder = Folder::new();
    folder.scripted_tool("", &[("1", &crash_on("/", SDIV)), ("2", ""), ("3", &crash_on("%", SDIV))]);
    folder.write("a.c", "int f(int x) { return 7 / x; }");
    folder.write("b.c", "int f(int x) { return 7 % x; }");
    folder.nub("run . --tool cc");
    assert_eq!(folder.partition(), "a.c b.c");
    folder.nub("triage");
    assert_eq!(folder.partition(), "a.c | b.c");
}

/// A compiler that gives a wrong result for any of `numbers`, which no rewrite removes.
fn miscompiling(numbers: &str) -> String {
    format!(
        "#!/bin/sh\nfor source; do :; done\nfor number in {numbers}; do grep -q $number \"$source\" && echo 'the results differ' && exit 1; done; exit 0\n"
    )
}

#[test]
fn one_commit_can_fix_two_bugs() {
    let folder = Folder::new();
    let mut commits = Vec::new();
    for numbers in ["", "1111", "1111", "1111 2222", "1111 2222", "", ""] {
        folder.write("repo/cc", miscompiling(numbers));
        commits.push(folder.commit("change"));
    }
    folder.seeded_tool("", &[&[]]);
    folder.write("v1/cc", miscompiling("1111 2222"));
    for case in 0..8 {
        folder.write(&format!("{case}.c"), format!("int x{case} = {};", if case < 4 { 1111 } else { 2222 }));
    }
    folder.nub("run . --tool cc");
    folder.nub(&format!("triage --repo repo --build true --from {} --to main", commits[0]));
    assert_eq!(folder.partition(), "0.c 1.c 2.c 3.c | 4.c 5.c 6.c 7.c");
    let (early, late) = (folder.bug_of("0.c"), folder.bug_of("7.c"));
    assert_eq!(json!([early["introducing_commit"], late["introducing_commit"]]), json!([commits[1], commits[3]]));
    assert_eq!(json!([early["correcting_commit"], late["correcting_commit"]]), json!([commits[5], commits[5]]));
    assert!(late["evidence"].to_string().contains("introducing commit"));
}

#[test]
fn one_bug_can_need_two_commits() {
    let folder = Folder::new();
    let half_fixed = ("shifts", r"s/\tsarl %cl/\tshrl %cl/g");
    let mut commits = Vec::new();
    for faults in [&[][..], &[SHIFT], &[SHIFT, NEGATION], &[half_fixed, NEGATION], &[NEGATION], &[]] {
        folder.seeded_compiler("repo", faults);
        commits.push(folder.commit("change"));
    }
    folder.seeded_tool("", &[&[SHIFT, NEGATION]]);
    folder.seeded_cases(&[("constant", "i = s >> 2;"), ("variable", "i = 3; j = s >> i;"), ("negation", "m = -l;")]);
    folder.nub("run . --tool cc");
    folder.nub(&format!("triage --repo repo --build true --from {} --to main", commits[0]));
    assert_eq!(folder.partition(), "constant.c variable.c | negation.c");
    let evidence = folder.bug_of("constant.c")["evidence"].to_string();
    assert!(
        [3, 4].iter().all(|fix| evidence.contains(&format!("correcting commit: {:.12}", commits[*fix]))),
        "{evidence}"
    );
}

#[test]
fn p4_cases_are_run_reduced_and_bisected() {
    let folder = Folder::new();
    let programs = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/p4/programs");
    let versions = format!("[{{ name = '1', program = 'true' }}, {{ name = '2', program = '{programs}/p4test' }}]");
    folder.write("nub.toml", format!("[tools.p4test]\nversions = {versions}\n"));
    let control = "control C(inout bit<8> x) { apply { x = x + 1; x = x |-| 2; } }";
    folder.write("a.p4", format!("control B(inout bit<8> x);\npackage Top(B b);\n{control}\ncontrol D(inout bit<8> x) {{ apply {{}} }}\nTop(C()) main;\n"));
    folder.nub("run a.p4 --tool p4test");
    let bug = &folder.json("triage")["bugs"][0];
    assert_eq!(json!([bug["introduced"], bug["smallest"]["reduced"]]), json!(["2", true]));
    assert_eq!(folder.json("bisect a.p4 --tool p4test")["introduced"], "2");
}
