//! Campaigns to report on.

use std::path::PathBuf;

use crate::browser::Browser;
use crate::support::Folder;

/// Tries to end each kind of markup that a report uses, and to run something from inside it.
pub const MARKUP: &str =
    r#"</noscript></script></title><img src=x onerror="hit=1"><b id=planted>'&amp; ``` [a](b) @me $(touch hit)"#;

pub fn import(folder: &Folder, header: &str, rows: impl IntoIterator<Item = Vec<String>>) {
    let mut table = csv::Writer::from_path(folder.path("runs.csv")).unwrap();
    table.write_record(header.split(' ')).unwrap();
    rows.into_iter().for_each(|row| table.write_record(row).unwrap());
    table.flush().unwrap();
    folder.nub("import runs.csv");
}

pub fn row<const CELLS: usize>(cells: [&str; CELLS]) -> Vec<String> {
    cells.map(str::to_owned).to_vec()
}

/// Each pattern has a letter for each of `tools`: fail, pass or timeout.
pub fn from_patterns(tools: &[&str], patterns: &[(&str, usize)]) -> Folder {
    let folder = Folder::new();
    let cases = patterns.iter().flat_map(|(pattern, cases)| std::iter::repeat_n(pattern, *cases)).enumerate();
    let rows = cases.flat_map(|(case, pattern)| {
        tools.iter().zip(pattern.chars()).map(move |(tool, letter)| {
            let (name, version) = tool.split_once('@').unwrap();
            let outcome = ["fail", "pass", "timeout"]["FPT".find(letter).unwrap()];
            row([&format!("c{case}"), name, version, outcome])
        })
    });
    import(&folder, "case tool version outcome", rows);
    folder
}

/// One case, in which every text that a user or a tool controls is `text`.
pub fn all_made_of(text: &str) -> Folder {
    let folder = Folder::new();
    let name = format!("{}.c", text.replace('/', "_"));
    folder.write(&name, format!("// {text}\n```\n````\nint x;\n"));
    let log = format!("LLVM ERROR: {text}\n```\n{text}\n");
    let flags = shlex::try_quote(text).unwrap();
    let run = |tool: &str, version: &str| row([text, tool, version, "1", &log, &name, &flags]);
    import(&folder, "case tool version exit log source flags", [run(text, text), run(text, "2"), run("cc", "1")]);
    folder
}

pub fn page_of(folder: &Folder) -> Browser {
    folder.nub("report --out out");
    Browser::open(&folder.path("out/index.html"))
}

pub fn files_below(path: PathBuf) -> Vec<PathBuf> {
    match std::fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files_below(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

pub fn first_id(folder: &Folder) -> String {
    let overview = folder.json("bugs");
    overview["bugs"].get(0).unwrap_or(&overview["unsorted"][0])["id"].as_str().unwrap().to_owned()
}
