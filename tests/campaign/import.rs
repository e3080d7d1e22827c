//! `nub import` of CSV, and `nub export`.

use crate::support::{Folder, SDIV, column};

const CLEAN: &str = "case,tool,version,outcome\na,cc,1.5,pass\na,cc,2,crash\n";

fn tallies(table: &[u8]) -> serde_json::Value {
    let folder = Folder::new();
    folder.write("runs.csv", table);
    folder.nub("import runs.csv");
    folder.json("bugs")["tools"].clone()
}

#[test]
fn a_spreadsheet_reads_like_a_clean_file() {
    let utf16: Vec<u8> =
        format!("\u{feff}{}", CLEAN.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved = "\u{feff}Results, week 3;;;\r\n\r\n Case ;TOOL;Version;Outcome;Notes\r\na;cc;1,5;PASS;fine\r\n;;;\r\na;cc;2; Crash \r\n";
    for table in [&utf16, saved.as_bytes(), CLEAN.replace('\n', "\r").as_bytes(), CLEAN.trim_end().as_bytes()] {
        assert_eq!(tallies(table), tallies(CLEAN.as_bytes()));
    }
}

#[test]
fn a_bad_row_is_named_and_nothing_is_half_imported() {
    let folder = Folder::new();
    folder.write("good.csv", CLEAN);
    for (rows, words) in [
        ("b,cc,1,,\"two\r\nlines\"\r\n\r\nc,cc,1,broke,\r\n", ["bad.csv:5:", "`broke`"]),
        ("b,cc,1,pass,\nb,cc,1,crash,\n", ["bad.csv:3:", "bad.csv:2"]),
        ("b,cc,1,crash,\"cut\nshort", ["bad.csv:2:", "quotation mark"]),
        ("b,cc,1,crash,one,two\n", ["bad.csv:2:", "6 cells"]),
        ("a,cc,2,pass,\n", ["bad.csv:2:", "good.csv:3"]),
    ] {
        folder.write("bad.csv", format!("case,tool,version,outcome,log\n{rows}"));
        folder.refuses("import good.csv bad.csv", &words);
        assert_eq!(folder.json("bugs")["tools"], serde_json::json!([]));
    }
}

#[test]
fn importing_twice_changes_nothing() {
    let folder = Folder::new();
    let files = || std::fs::read_dir(folder.path(".nub/journal")).unwrap().count();
    folder.import(&[("a", "1", 1, SDIV), ("a", "1", 1, SDIV)]);
    let before = (files(), folder.json("bugs"));
    assert_eq!(folder.json("import runs.csv")["added"], 0);
    assert_eq!((files(), folder.json("bugs")), before);
}

#[test]
fn repeats_and_other_campaigns_may_disagree() {
    let folder = Folder::new();
    folder.import(&[("a", "1", 1, SDIV)]);
    folder.write("again.csv", "case,tool,version,exit\na,cc,1,0\n");
    folder.refuses("import again.csv", &["again.csv:2", "an earlier import", "--repeat"]);
    folder.nub("import again.csv --repeat second");
    assert_eq!(folder.bug_of("a")["failures"][0]["flaky"], true);
    folder.nub("import again.csv --campaign spring");
    assert_eq!(column(&folder.json("bugs")["tools"], "cases"), ["2"]);
}

#[test]
fn values_decide_when_the_exit_status_is_zero() {
    let found = tallies(
        b"case,tool,version,exit,expected,actual\na,cc,1,0,0x00AB,ab\na,cc,2,0,ab,ac\na,cc,3,0,ab,\na,cc,4,124,ab,\n",
    );
    assert_eq!(column(&found, "failures"), ["0", "1", "1", "0"]);
}

#[test]
fn sources_come_back_byte_for_byte_and_replace_nothing() {
    let folder = Folder::new();
    folder.write("in/big.c", "int a, b, c;");
    folder.write("in/small.c", b"int \xff;");
    folder.write("in/d.tcl", "set_directive_unroll f");
    folder.write("in/crash.log", SDIV);
    folder.write("in/runs.csv", "case,tool,version,exit,log_file,source,directives\na,cc,1,1,crash.log,big.c,\nb,cc,1,1,crash.log,small.c,d.tcl\n");
    folder.nub("import in/runs.csv");
    folder.nub("export b out");
    assert_eq!(std::fs::read(folder.path("out/small.c")).unwrap(), b"int \xff;");
    assert_eq!(folder.read("out/d.tcl"), "set_directive_unroll f");
    folder.write("out/big.c", "mine");
    folder.refuses(&format!("export {} out", folder.id_of("a")), &["big.c holds something else"]);
    assert_eq!(folder.read("out/big.c"), "mine");
}

#[test]
fn a_tool_spelled_two_ways_is_refused() {
    let folder = Folder::new();
    folder.write("runs.csv", "case,tool,version,outcome\na,bambu,1,fail\na,Bambu,2,pass\n");
    folder.refuses("import runs.csv", &["runs.csv:3", "`Bambu`", "runs.csv:2"]);
}
