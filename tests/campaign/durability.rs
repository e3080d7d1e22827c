//! Killed commands, concurrent commands, a damaged index and old stores.

use std::fs;
use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Folder, LOAD, SDIV, column, crash_on};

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

/// A store in format 1 with a record of every kind. It is never made again: each release must read it as it is.
#[test]
fn the_first_format_still_opens() {
    let folder = Folder::new();
    folder.shell(concat!("cp -R '", env!("CARGO_MANIFEST_DIR"), "/tests/campaign/store-format-1' .nub"));
    let found = folder.json("bugs");
    assert_eq!(found["warnings"], json!([]));
    assert_eq!(folder.partition(), "a b | constant.c variable.c | negation.c");
    assert_eq!(json!([folder.bug_of("a")["status"], folder.bug_of("a")["link"]]), json!(["reported", "tracker/17"]));
    let bug = folder.bug_of("constant.c");
    assert_eq!(
        json!([bug["trigger"], bug["pass"], bug["correcting_commit"].is_string()]),
        json!(["`>>` on int", "shifts", true])
    );
    folder.nub(&format!("replay {}", bug["smallest"]["trace"]));
    folder.nub(&format!("export {} out", bug["id"]));
    assert!(folder.read("out/constant.c").contains(">>"));
}

#[test]
fn gc_frees_space_and_changes_no_answer() {
    let folder = Folder::new();
    folder.import(&[("a", "1", 1, SDIV)]);
    let expected = folder.json("bugs");
    folder.write(".nub/journal/killed.partial", "");
    folder.write(".nub/journal/killed.pack", "a log");
    assert!(folder.json("gc")["bytes"].as_u64().unwrap() > 5);
    assert!(!folder.path(".nub/index").exists() && !folder.path(".nub/journal/killed.pack").exists());
    assert_eq!(folder.json("bugs"), expected);
    folder.write("project/index/page.html", "not nub's");
    assert_eq!(folder.json("gc --store project")["bytes"], 0);
}

/// Every command that writes to a campaign, in an order in which each has work to do. `ID` is the first crash's.
const WRITERS: [&str; 9] = [
    "import runs.csv",
    "run a.c b.c c.c --tool cc",
    "bugs status ID reported",
    "bugs split ID b.c",
    "reduce ID -n 1",
    "blame ID",
    "bisect ID --repo repo --build true --from HEAD~2 --program {build}/cc",
    "triage -n 1",
    "gc",
];

/// Lets `disturb` spoil each command, then repeats it whole. Returns what the store holds at the end.
fn campaign(mut disturb: impl FnMut(&Folder, &str)) -> Value {
    let folder = Folder::new();
    let script = format!("case $* in *--no-fold*) exit 0; esac\n{}{}", crash_on("/", SDIV), crash_on("%", LOAD));
    folder.scripted_tool("switches.folding = '--no-fold'", &[("1", &script), ("2", "")]);
    for version in ["cc-1", "cc-1", "cc-2"] {
        folder.write("repo/cc", folder.read(version));
        folder.commit("change");
    }
    [("a", "/"), ("b", "/ 2 /"), ("c", "%")]
        .iter()
        .for_each(|(name, operator)| folder.write(&format!("{name}.c"), format!("int x = 7 {operator} 3;")));
    folder.import(&[("old", "0", 1, LOAD)]);
    folder.write(
        "runs.csv",
        (0..200).fold("case,tool,version,exit,log\n".to_owned(), |table, case| {
            table + &format!("{case},other,1,1,{case:0100}\n")
        }),
    );
    let cases = || {
        column(&folder.json("bugs")["tools"], "cases").iter().map(|cases| cases.parse::<u32>().unwrap()).sum::<u32>()
    };
    for command in WRITERS {
        let command =
            if command.contains("ID") { command.replace("ID", &folder.id_of("a.c")) } else { command.to_owned() };
        let acknowledged = cases();
        disturb(&folder, &command);
        assert!(cases() >= acknowledged, "{command} lost results");
        // A split that got through cannot be made again.
        if !command.contains("split") || folder.id_of("a.c") == folder.id_of("b.c") {
            folder.nub(&command);
        }
    }
    let (found, bug) = (folder.json("bugs"), folder.bug_of("a.c"));
    let evidence =
        json!([bug["status"], bug["pass"], bug["correcting_commit"].is_string(), bug["smallest"]["reduced"]]);
    assert_eq!(evidence, json!(["reported", "folding", true, true]));
    json!([found["tools"], found["warnings"], folder.partition()])
}

/// `NUB_TRIALS=100` spoils each command that often.
fn trials() -> u64 {
    std::env::var("NUB_TRIALS").map_or(3, |trials| trials.parse().unwrap())
}

#[test]
fn killed_commands_and_a_full_disk_lose_nothing() {
    let expected = campaign(|_, _| {});
    // The delays only choose where a command dies; the outcome must be the same wherever that is.
    let killed = campaign(|folder, command| {
        for trial in 1..=trials() {
            let mut child = folder.command(command).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(Duration::from_millis(trial * trial * 37 % 400));
            child.kill().unwrap();
            child.wait().unwrap();
        }
    });
    assert_eq!(killed, expected);
    // Past a limit on file size, a write is cut short and the next one fails, as on a full disk.
    let full = campaign(|folder, command| {
        for blocks in 0..trials() {
            let output = folder
                .shell_command(&format!("trap '' XFSZ; ulimit -f {blocks}; exec nub {command}"))
                .output()
                .unwrap();
            assert!(
                matches!(output.status.code(), Some(0 | 1)),
                "{command}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
        }
    });
    assert_eq!(full, expected);
}
