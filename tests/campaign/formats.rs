//! `nub import` of log folders, DejaGnu and lit.

use crate::support::{Folder, SDIV, cases, column};

#[test]
fn a_folder_of_logs_is_read_by_its_layout() {
    let folder = Folder::new();
    folder.write("logs/cc/1/a.log", SDIV);
    folder.write("logs/cc/1/a.c", "int a;");
    folder.write("logs/cc/2/a.log", "all done");
    folder.write("logs/cc/2/b.log", "");
    folder.write("logs/cc/2/b.exit", "139\r\n");
    assert_eq!(folder.json("import logs")["assumed_passes"], 1);
    assert_eq!(folder.bug_of("a")["ribbon"], "FP");
    assert_eq!(column(&folder.json("bugs")["unsorted"], "title"), ["SIGSEGV"]);
    folder.nub("export a out");
    folder.refuses("import logs/cc/1", &["--tool"]);
    folder.nub("import logs/cc/1 --tool cc@3");
    assert_eq!(folder.bug_of("a")["ribbon"], "FPF");
}

const DEJAGNU_LOG: &str = include_str!("../../corpus/results/dejagnu.txt");

#[test]
fn dejagnu_sum_and_log_agree_in_either_order() {
    let sum: Vec<_> =
        DEJAGNU_LOG.lines().enumerate().filter(|(index, _)| !(4..8).contains(index)).map(|(_, line)| line).collect();
    for files in ["gcc.sum gcc.log", "gcc.log gcc.sum"] {
        let folder = Folder::new();
        folder.write("gcc.log", DEJAGNU_LOG);
        folder.write("gcc.sum", sum.join("\r\n"));
        folder.nub(&format!("import {files}"));
        let found = folder.json("bugs");
        let tally = ["tool", "version", "cases", "failures", "expected_failures", "unsupported"]
            .map(|field| column(&found["tools"], field).concat());
        assert_eq!(tally, ["gcc", "15.1.0", "6", "2", "1", "1"]);
        assert_eq!(column(&found["bugs"], "title"), ["internal error in vect_fold, at tree-vect [vect]"]);
        assert_eq!(cases(&found["unsorted"][0]), ["gcc.dg/b.c"]);
        assert_eq!(column(&found["unexpected_passes"], "case"), ["gcc.dg/d.c"]);
    }
}

#[test]
fn lit_text_and_json_agree() {
    let crash = format!(
        "Exit Code: 134\n\nCommand Output (stdout):\n--\n# | {SDIV}\n# error: command failed with exit status: -6\n--\n"
    );
    let check =
        "Exit Code: 1\nb.ll:3:10: error: CHECK: expected string not found in input\nPASS: inner :: x (1 of 1)\n";
    let tests = [
        ("FAIL", "a.ll", crash.as_str()),
        ("FAIL", "b.ll", check),
        ("XFAIL", "c.ll", ""),
        ("PASS", "d.ll", ""),
        ("TIMEOUT", "e.ll", ""),
    ];
    let stars = "*".repeat(20);
    let text = tests.map(|(code, name, output)| {
        format!("{code}: LLVM :: {name} (1 of 5)\n{stars} TEST 'LLVM :: {name}' FAILED {stars}\n{output}{stars}\n")
    });
    let json = tests.map(
        |(code, name, output)| serde_json::json!({"code": code, "name": format!("LLVM :: {name}"), "output": output}),
    );
    for content in [text.concat(), serde_json::json!({"tests": json}).to_string()] {
        let folder = Folder::new();
        folder.write("results", content);
        folder.nub("import results");
        let found = folder.json("bugs");
        assert_eq!(
            ["cases", "failures", "timeouts"].map(|field| column(&found["tools"], field).concat()),
            ["5", "2", "1"]
        );
        assert_eq!(folder.bug_of("a.ll")["title"], "cannot select sdiv");
        assert_eq!(column(&found["unsorted"], "kind"), ["mismatch"]);
    }
}
