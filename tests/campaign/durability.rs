//! Killed commands, concurrent commands, a damaged index and old stores.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use crate::support::{Folder, LOAD, SDIV, column};

#[test]
fn a_damaged_or_missing_index_changes_no_answer() {
    let folder = Folder::new();
    folder.import(&[("a", "1", 1, SDIV), ("b", "1", 1, LOAD)]);
    let expected = folder.json("bugs");
    let damages: [fn(&mut Vec<u8>); 4] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.truncate(30),
        |bytes| bytes.clear(),
        |bytes| bytes.iter_mut().skip(40).step_by(7).for_each(|byte| *byte ^= 0x55),
    ];
    for (damage, name) in
        damages.iter().flat_map(|damage| ["db", "conf"].map(|name| (damage, format!(".nub/index/{name}"))))
    {
        let mut bytes = fs::read(folder.path(&name)).unwrap();
        damage(&mut bytes);
        folder.write(&name, bytes);
        assert_eq!(folder.json("bugs"), expected);
    }
    fs::remove_dir_all(folder.path(".nub/index")).unwrap();
    assert_eq!(folder.json("bugs"), expected);
}

#[test]
fn imports_at_the_same_time_all_count() {
    let folder = Folder::new();
    let start = |number: usize| {
        folder.write(
            &format!("{number}.csv"),
            format!("case,tool,version,exit,log\nown{number},cc,1,1,\"{SDIV}\"\nshared,cc,1,0,\n"),
        );
        folder.command(&format!("import {number}.csv")).stdout(Stdio::null()).spawn().unwrap()
    };
    let children: Vec<_> = (0..6).map(start).collect();
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!(column(&folder.json("bugs")["tools"], "cases"), ["7"]);
}

#[test]
fn a_killed_import_leaves_nothing_and_blocks_nobody() {
    let folder = Folder::new();
    folder.import(&[("a", "1", 1, SDIV)]);
    let mut child = folder.command("import /dev/stdin").stdin(Stdio::piped()).spawn().unwrap();
    // Far more than a pipe holds, so nub has stored most of it by the time the write returns.
    let rows: String = (0..3000).map(|case| format!("{case},cc,1,1,{case:01000}\n")).collect();
    child.stdin.as_mut().unwrap().write_all(format!("case,tool,version,exit,log\n{rows}").as_bytes()).unwrap();
    assert_eq!(folder.partition(), "a");
    child.kill().unwrap();
    child.wait().unwrap();
    folder.import(&[("b", "1", 1, LOAD)]);
    assert_eq!(column(&folder.json("bugs")["tools"], "cases"), ["2"]);
    let bytes: u64 =
        fs::read_dir(folder.path(".nub/journal")).unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum();
    assert!(bytes < 10_000, "{bytes} bytes are left");
}

#[test]
fn a_newer_format_and_a_missing_store_are_refused() {
    let folder = Folder::new();
    folder.refuses("bugs", &["holds no results", "nub import"]);
    folder.write(".nub/journal/format", "nub campaign format 2\n");
    folder.refuses("bugs", &["format 2", "newer nub"]);
}
