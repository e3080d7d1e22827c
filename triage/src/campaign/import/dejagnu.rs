//! DejaGnu's `.sum` and `.log`. All the checks of one file with one set of flags make one run.

use std::collections::HashMap;
use std::io::BufRead;
use std::path::Path;
use std::sync::LazyLock;

use bstr::ByteSlice;
use nub_model::Outcome;
use nub_store::campaign::{Observation, StoredExit};
use regex::Regex;

use super::{Options, Row, Sink, UNVERSIONED, for_each_line};
use crate::campaign::CampaignError;

/// Each status with its outcome and whether a failure was expected. A later one outweighs an earlier.
const STATUSES: [(&str, Outcome, bool); 9] = [
    ("UNTESTED", Outcome::Unsupported, false),
    ("UNSUPPORTED", Outcome::Unsupported, false),
    ("PASS", Outcome::Pass, false),
    ("UNRESOLVED", Outcome::Infrastructure, false),
    ("XFAIL", Outcome::Fail, true),
    ("KFAIL", Outcome::Fail, true),
    ("XPASS", Outcome::Pass, true),
    ("KPASS", Outcome::Pass, true),
    ("FAIL", Outcome::Fail, false),
];

static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [r"^\s*=== (\S+) (?:tests|Summary) ===", r"^\S+\s+version (\d\S*)", r"\((internal compiler error.*)\)"]
        .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
});

pub fn recognises(start: &[u8]) -> bool {
    let opens =
        |line: &[u8]| line.to_ascii_lowercase().starts_with(b"test run by ") || line.starts_with(b"Running target ");
    ByteSlice::lines(start).take(100).any(opens)
}

#[derive(Default)]
struct Reader {
    tool: Option<String>,
    version: Option<String>,
    board: Option<String>,
    /// What was printed since the last result, which explains the next one.
    output: String,
    /// With each row, the weight of its status.
    rows: Vec<(Row, usize)>,
    places: HashMap<(String, Vec<String>), usize>,
}

pub fn read(path: &Path, input: &mut dyn BufRead, options: &Options, sink: Sink) -> Result<(), CampaignError> {
    let mut reader = Reader::default();
    for_each_line(path, input, |number, line| {
        reader.line(line, || format!("{}:{number}", path.display()));
        Ok(())
    })?;
    let tool = options
        .tool
        .clone()
        .or(reader.tool)
        .ok_or_else(|| CampaignError::bad_input(path.display(), "it names no tool; pass --tool NAME@VERSION"))?;
    // The version is printed last, after all the results.
    let version = options.version.clone().or(reader.version).unwrap_or_else(|| UNVERSIONED.to_owned());
    reader.rows.into_iter().try_for_each(|(row, _)| sink(Row { tool: tool.clone(), version: version.clone(), ..row }))
}

impl Reader {
    fn line(&mut self, line: &str, place: impl Fn() -> String) {
        let [heading, version, _] = &*PATTERNS;
        let result = line
            .split_once(": ")
            .and_then(|(word, name)| Some((STATUSES.iter().position(|status| status.0 == word)?, name)));
        if let Some((weight, name)) = result {
            self.result(weight, name, place());
        } else if let Some(board) = line.strip_prefix("Running target ") {
            self.board = (board != "unix").then(|| board.to_owned());
        } else if let Some(found) = heading.captures(line) {
            self.tool = Some(found[1].to_owned());
            self.version = None;
        } else if let Some(found) = version.captures(line) {
            self.version = Some(found[1].to_owned());
        } else if line.starts_with("Executing on ") {
            self.output = format!("{line}\n");
        } else if line.starts_with("Running ") && line.ends_with("...") {
            self.output.clear();
        } else if !self.output.is_empty() {
            self.output.extend([line, "\n"]);
        }
    }

    fn result(&mut self, weight: usize, name: &str, place: String) {
        let (case, flags) = self.identify(name);
        let index = *self.places.entry((case.clone(), flags.clone())).or_insert(self.rows.len());
        let output = std::mem::take(&mut self.output);
        if self.rows.get(index).is_some_and(|(_, earlier)| *earlier >= weight) {
            return;
        }
        let (_, mut outcome, xfail) = STATUSES[weight];
        let executed =
            name.contains("execution test") || name.contains("output pattern test") || name.contains(" execution,");
        let (mut log, mut exit) = (String::new(), None);
        if outcome == Outcome::Fail {
            exit = output
                .lines()
                .find_map(|line| line.strip_prefix("compiler exited with status ")?.parse().ok())
                .map(StoredExit::Code);
            log = output;
            if let Some(crash) = PATTERNS[2].captures(name) {
                outcome = Outcome::Crash;
                if log.is_empty() {
                    log = crash[1].to_owned();
                } else {
                    exit = exit.or(Some(StoredExit::Code(1)));
                }
            } else if executed {
                outcome = Outcome::Mismatch;
            }
        }
        let stage = Some(if executed { "execute" } else { "compile" }.to_owned());
        let seen = Observation { outcome: Some(outcome), exit, xfail, stage, ..Observation::default() };
        let row = (Row { place, case, flags, log: log.into_bytes(), seen, ..Row::default() }, weight);
        match self.rows.get_mut(index) {
            Some(earlier) => *earlier = row,
            None => self.rows.push(row),
        }
    }

    /// GCC names a test by its file and flags. In other suites the whole text is the name.
    fn identify(&self, name: &str) -> (String, Vec<String>) {
        let mut words = name.split_whitespace();
        let file = words.next().filter(|word| Path::new(word).extension().is_some() && !word.ends_with(':'));
        let board = self.board.iter().map(|board| format!("--target_board={board}"));
        let Some(file) = file else { return (name.trim().to_owned(), board.collect()) };
        let flags =
            words.skip_while(|word| word.ends_with(',')).take_while(|word| word.starts_with('-')).map(str::to_owned);
        (file.to_owned(), flags.chain(board).collect())
    }
}
