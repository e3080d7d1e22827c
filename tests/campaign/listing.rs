//! `nub bugs`: clusters, counts and the manifest.

use serde_json::json;

use crate::support::{Folder, LOAD, SDIV, column};

#[test]
fn six_ribbons_give_six_clusters_and_a_bound_of_three() {
    let folder = Folder::new();
    let mut table = "case,tool,version,outcome\n".to_owned();
    for (pattern, count) in [("FFF", 5), ("FPP", 4), ("PPF", 3), ("PFP", 3), ("FPF", 2), ("FFP", 1), ("PPP", 9)] {
        for (case, (version, mark)) in (0..count).flat_map(|case| {
            ["0.9.7", "0.9.7-dev", "0.10"].into_iter().zip(pattern.chars()).map(move |run| (case, run))
        }) {
            table += &format!("{pattern}{case},hls,{version},{}\n", if mark == 'F' { "fail" } else { "pass" });
        }
    }
    folder.write("runs.csv", table);
    folder.nub("import runs.csv");
    let found = folder.json("bugs");
    assert_eq!(column(&found["tools"], "failures"), ["12", "9", "10"]);
    assert_eq!(found["ribbons"][4], json!({"tool": "hls", "pattern": "FPF", "cases": 2}));
    let estimate = &found["estimates"][0];
    assert_eq!(
        json!([estimate["at_least"], estimate["ribbons"], estimate["clusters"], estimate["likely"]]),
        json!([3, 6, 6, 6.0])
    );
    assert_eq!(estimate["witnesses"].as_array().unwrap().len(), 3);
    assert_eq!(folder.bug_of("FPF0")["reintroduced"], "0.10");
    let text = folder.nub("bugs");
    assert!(text.contains("<BACK in 0.10>") && text.contains("<REGRESSION in 0.10>"), "{text}");
}

#[test]
fn overlaps_are_exact_and_failures_without_evidence_are_not_one_bug() {
    let folder = Folder::new();
    folder.write(
        "runs.csv",
        "case,tool,version,outcome\na,x,1,mismatch\na,y,2,fail\nb,x,1,mismatch\nb,y,2,timeout\nc,x,1,mismatch\n",
    );
    folder.nub("import runs.csv");
    let found = folder.json("bugs");
    assert_eq!(found["overlaps"], json!([{"tools": ["x@1"], "cases": 2}, {"tools": ["x@1", "y@2"], "cases": 1}]));
    assert_eq!(found["bugs"], json!([]));
    assert_eq!(column(&found["unsorted"], "cases"), ["3", "1"]);
    assert_eq!(column(&found["estimates"], "at_least"), ["1", "1"]);
}

#[test]
fn a_case_belongs_to_each_crash_it_hits_and_a_changed_crash_is_no_fix() {
    let folder = Folder::new();
    let other_width = "LLVM ERROR: Cannot select: t1: i32 = sdiv t0, Constant:i32<3>";
    let unsupported = "a.c:1:1: error: aggregate returns are not supported";
    folder.import(&[
        ("a", "1", 1, SDIV),
        ("a", "2", 1, LOAD),
        ("b", "1", 1, other_width),
        ("b", "2", 124, ""),
        ("c", "1", 1, unsupported),
    ]);
    assert_eq!(folder.partition(), "a | a b");
    assert_eq!((&folder.bug_of("b")["ribbon"], &folder.bug_of("b")["fixed"]), (&json!("F?"), &json!(null)));
    let found = folder.json("bugs");
    assert_eq!(column(&found["ribbons"], "pattern"), ["FF", "F?"]);
    assert_eq!(column(&found["set_aside"], "kind"), ["timeout", "unsupported"]);
}

#[test]
fn crashes_on_different_opcodes_are_ordered_by_their_cases() {
    let folder = Folder::new();
    let other = "LLVM ERROR: out of registers";
    folder.import(&[
        ("a", "1", 1, SDIV),
        ("b", "1", 1, SDIV),
        ("c", "1", 1, SDIV),
        ("d", "2", 1, LOAD),
        ("e", "2", 1, LOAD),
        ("f", "1", 1, other),
    ]);
    assert_eq!(column(&folder.json("bugs")["bugs"], "cases"), ["3", "2", "1"]);
}

#[test]
fn a_manifest_sets_expectations_and_known_bugs() {
    let folder = Folder::new();
    let table = format!(
        "case,tool,version,exit,log,flags,stage\nloops/a,cc,1,139,,-O2 -g,compile\nloops/b,cc,1,0,,-O2,\nloops/c,cc,1,139,,-O0,compile\n\
         loops/d,cc,1,139,,-O2,execute\nfloat,cc,1,1,,,\ndiv,cc,1,1,\"{SDIV}\",,\n"
    );
    folder.write("runs.csv", table);
    folder.nub("import runs.csv");
    folder.write(
        "nub-manifest.toml",
        "[[expect]]\ntest = 'loops/*'\nflags = ['-O[23]']\nstage = 'compile'\nversion = '1'\nstatus = 'xfail'\nreason = 'unroller'\n\
         [[expect]]\ntest = 'float'\nstatus = 'UNSUPPORTED'\n[[bug]]\ntitle = 'Cannot select sdiv'\nlink = 'https://example.org/7'\n",
    );
    let found = folder.json("bugs");
    assert_eq!(column(&found["unsorted"][0]["failures"], "case"), ["loops/c", "loops/d"]);
    assert_eq!(json!([found["tools"][0]["expected_failures"], found["tools"][0]["unsupported"]]), json!([1, 1]));
    assert_eq!(column(&found["unexpected_passes"], "case"), ["loops/b"]);
    assert_eq!(
        json!([found["bugs"][0]["status"], found["bugs"][0]["link"]]),
        json!(["reported", "https://example.org/7"])
    );

    folder.write("nub-manifest.toml", "[[expect]]\ntests = 'a'\nstatus = 'XFAIL'\n");
    folder.refuses("bugs", &["nub-manifest.toml", "line 2", "tests"]);
}

#[test]
fn escape_codes_in_a_name_do_not_reach_the_terminal() {
    let folder = Folder::new();
    folder.import(&[("a\x1b[2J", "1", 1, SDIV)]);
    let text = folder.nub(&format!("bugs {}", folder.id_of("a\x1b[2J")));
    assert!(text.contains("cannot select sdiv") && !text.contains('\x1b'), "{text}");
}
