//! CSV, as scripts write it and spreadsheets save it.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use csv::{ByteRecord, ReaderBuilder, Terminator};
use nub_model::Outcome;
use nub_store::campaign::{Observation, StoredExit};

use super::{Options, Row, Sink, UNVERSIONED};
use crate::campaign::reading::same_value;
use crate::campaign::{CampaignError, text};

const COLUMNS: [&str; 14] = [
    "case",
    "tool",
    "version",
    "outcome",
    "exit",
    "log",
    "log_file",
    "source",
    "flags",
    "directives",
    "expected",
    "actual",
    "stage",
    "repeat",
];
/// A header has `case` and one of these.
const VERDICTS: [&str; 5] = ["outcome", "exit", "log", "log_file", "actual"];
const ROWS_ABOVE_HEADER: usize = 30;
/// What `timeout` exits with.
const TIMED_OUT: i64 = 124;

pub struct Layout {
    separator: u8,
    line_end: u8,
    /// Counted in records.
    header_row: usize,
    names: Vec<String>,
}

/// With one byte for the end of a line, the reader's line numbers are exact. [`tidy`] drops the rest of a CRLF.
fn reader<R: std::io::Read>(input: R, separator: u8, line_end: u8) -> csv::Reader<R> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).terminator(Terminator::Any(line_end)).has_headers(false).flexible(true);
    builder.buffer_capacity(1 << 16).from_reader(input)
}

/// Spreadsheets leave spaces of several kinds, and a space before a quotation mark keeps it from quoting.
fn tidy(cell: &[u8]) -> String {
    let text = cell.to_str_lossy().replace('\u{a0}', " ");
    let trimmed =
        text.trim_matches(|letter: char| letter.is_whitespace() || matches!(letter, '\u{200b}' | '\u{feff}' | '\x1a'));
    let unquoted =
        trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|inner| !inner.contains('"'));
    unquoted.filter(|_| text.starts_with(' ')).unwrap_or(trimmed).to_owned()
}

fn column_name(cell: &[u8]) -> String {
    match tidy(cell).to_lowercase().replace([' ', '-'], "_").as_str() {
        "exit_code" | "exit_status" => "exit".to_owned(),
        "logfile" => "log_file".to_owned(),
        other => other.to_owned(),
    }
}

impl Layout {
    /// The separator is the one under which some early row reads as a header.
    pub fn find(start: &[u8]) -> Option<Self> {
        let first_end = start.find_byteset("\r\n").map_or(&[][..], |place| &start[place..]);
        let line_end = if first_end.trim_start_with(|end| end == '\r').starts_with(b"\n") || first_end.is_empty() {
            b'\n'
        } else {
            b'\r'
        };
        let with = |separator| {
            reader(start, separator, line_end)
                .into_byte_records()
                .map_while(Result::ok)
                .take(ROWS_ABOVE_HEADER)
                .enumerate()
                .find_map(|(header_row, record)| {
                    let names: Vec<_> = record.iter().map(column_name).collect();
                    let has = |wanted: &&str| names.iter().any(|name| name == wanted);
                    (has(&"case") && VERDICTS.iter().any(has)).then_some(Self {
                        separator,
                        line_end,
                        header_row,
                        names,
                    })
                })
        };
        b",;\t|".iter().copied().filter_map(with).min_by_key(|layout| layout.header_row)
    }

    fn column(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|found| found == name)
    }
}

pub fn read(
    path: &Path,
    input: &mut dyn BufRead,
    layout: Layout,
    options: &Options,
    sink: Sink,
) -> Result<(), CampaignError> {
    let bad = |problem: String| CampaignError::bad_input(path.display(), problem);
    if let Some(name) = COLUMNS.iter().find(|name| layout.names.iter().filter(|found| found == name).count() > 1) {
        return Err(bad(format!("two columns are called `{name}`")));
    }
    if layout.column("tool").is_none() && options.tool.is_none() {
        return Err(bad("there is no `tool` column; add one, or pass --tool NAME@VERSION".to_owned()));
    }
    // An unclosed quotation mark swallows the rest of the file, and with it this last row.
    const END: &[u8] = b"\0end";
    let ending = [&[layout.line_end], END].concat();
    let mut reader = reader(std::io::Read::chain(input, ending.as_slice()), layout.separator, layout.line_end);
    let (mut record, mut place) = (ByteRecord::new(), String::new());
    for index in 0.. {
        if !reader.read_byte_record(&mut record).map_err(|error| bad(error.to_string()))? {
            return Err(CampaignError::bad_input(
                place,
                "a quotation mark opens a cell and nothing closes it; the file may be cut short",
            ));
        }
        if record.as_slice() == END {
            break;
        }
        place = format!("{}:{}", path.display(), first_line(&record, reader.position()).max(index as u64 + 1));
        let repeats_header = || record.iter().map(column_name).eq(layout.names.iter().cloned());
        if index > layout.header_row && !record.iter().all(|cell| tidy(cell).is_empty()) && !repeats_header() {
            let cells = Cells { layout: &layout, record: &record, folder: path.parent().unwrap_or(Path::new("")) };
            let row = cells.row(options).map_err(|problem| CampaignError::bad_input(&place, problem))?;
            sink(Row { place: place.clone(), ..row })?;
        }
    }
    Ok(())
}

/// The reader's own figure for a record includes the empty lines before it, so this counts back from its end.
fn first_line(record: &ByteRecord, after: &csv::Position) -> u64 {
    after.line().saturating_sub(record.as_slice().find_iter("\n").count() as u64 + 1)
}

struct Cells<'a> {
    layout: &'a Layout,
    record: &'a ByteRecord,
    /// Paths are relative to the CSV file.
    folder: &'a Path,
}

impl Cells<'_> {
    fn raw(&self, name: &str) -> &[u8] {
        self.layout.column(name).and_then(|index| self.record.get(index)).unwrap_or_default()
    }

    fn text(&self, name: &str) -> Option<String> {
        Some(tidy(self.raw(name))).filter(|text| !text.is_empty())
    }

    fn words(&self, name: &str) -> Result<Vec<String>, String> {
        shlex::split(&self.text(name).unwrap_or_default()).ok_or(format!("`{name}` has an unclosed quotation mark"))
    }

    fn path(&self, written: &str) -> PathBuf {
        let choices = [self.folder.join(written), self.folder.join(written.replace('\\', "/")), PathBuf::from(written)];
        choices.iter().find(|path| path.exists()).unwrap_or(&choices[0]).clone()
    }

    fn row(&self, options: &Options) -> Result<Row, String> {
        if self.record.iter().skip(self.layout.names.len()).any(|cell| !tidy(cell).is_empty()) {
            let (found, named) = (self.record.len(), self.layout.names.len());
            return Err(format!(
                "the row has {found} cells and the header {named}; a cell that holds the separator needs quotation marks"
            ));
        }
        let required = |name, fallback: Option<&str>| {
            self.text(name).or(fallback.map(str::to_owned)).ok_or(format!("`{name}` is empty"))
        };
        let unversioned = self.layout.column("version").is_none().then_some(UNVERSIONED);
        let directives = match self.text("directives").map(|one| self.path(&one)).filter(|path| path.exists()) {
            Some(one) => vec![one],
            None => self
                .words("directives")?
                .iter()
                .flat_map(|word| word.split(';'))
                .filter(|word| !word.is_empty())
                .map(|word| self.path(word))
                .collect(),
        };
        let log = self.log()?;
        Ok(Row {
            place: String::new(),
            case: required("case", None)?,
            tool: required("tool", options.tool.as_deref())?,
            version: version(required("version", options.version.as_deref().or(unversioned))?),
            flags: self.words("flags")?,
            source: self.text("source").map(|written| self.path(&written)),
            directives,
            repeat: self.text("repeat"),
            seen: self.observation(&log)?,
            log,
        })
    }

    fn log(&self) -> Result<Vec<u8>, String> {
        match (self.text("log_file"), self.raw("log").trim_ascii().is_empty()) {
            (Some(_), false) => Err("the row has both `log` and `log_file`".to_owned()),
            (Some(written), true) => text::read(&self.path(&written)).map_err(|error| error.to_string()),
            (None, true) => Ok(Vec::new()),
            (None, false) => Ok(self.raw("log").replace("\u{a0}", " ")),
        }
    }

    fn observation(&self, log: &[u8]) -> Result<Observation, String> {
        let verdict = self.text("outcome").map(|word| outcome(&word)).transpose()?;
        let seen = Observation {
            outcome: verdict.map(|(outcome, _)| outcome),
            xfail: verdict.is_some_and(|(_, xfail)| xfail),
            exit: self.text("exit").map(|word| exit(&word)).transpose()?,
            stage: self.text("stage"),
            expected: self.text("expected"),
            actual: self.text("actual"),
            ..Observation::default()
        };
        let only_logs = ["outcome", "exit"].iter().all(|name| self.layout.column(name).is_none());
        match (seen.outcome, &seen.expected, &seen.actual) {
            (Some(Outcome::Pass), Some(expected), Some(actual)) if !same_value(expected, actual) => {
                Err(format!("the outcome is pass, but `{actual}` is not the expected `{expected}`"))
            }
            (None, _, None) if seen.exit.is_none() && log.is_empty() && !only_logs => {
                Err("the row has no `outcome` and no `exit`".to_owned())
            }
            _ => Ok(seen),
        }
    }
}

/// A spreadsheet takes `2019.1` for a number, and may write it with a decimal comma.
fn version(written: String) -> String {
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    match written.split_once(',') {
        Some((whole, part)) if digits(whole) && digits(part) => format!("{whole}.{part}"),
        _ => written,
    }
}

/// The outcome, and whether a failure was expected.
fn outcome(word: &str) -> Result<(Outcome, bool), String> {
    let plain = word.to_lowercase().replace([' ', '-', '_'], "");
    let outcome = match plain.as_str() {
        "passed" | "ok" | "success" | "xpass" => Outcome::Pass,
        "failed" | "failure" | "xfail" => Outcome::Fail,
        "crashed" | "ice" => Outcome::Crash,
        "wrongcode" | "miscompile" | "miscompilation" => Outcome::Mismatch,
        "rejected" => Outcome::Reject,
        "timedout" => Outcome::Timeout,
        "skip" | "skipped" => Outcome::Unsupported,
        name => (Outcome::ALL.into_iter().find(|outcome| outcome.name() == name)).ok_or_else(|| {
            format!("the outcome `{word}` is not one of {}", Outcome::ALL.map(Outcome::name).join(", "))
        })?,
    };
    Ok((outcome, plain.starts_with('x')))
}

/// Python reports signal N as -N, and a column with gaps as `1.0`.
pub fn exit(word: &str) -> Result<StoredExit, String> {
    let number = word.replace('−', "-").replace(',', ".").parse::<f64>().ok().filter(|number| number.fract() == 0.0);
    match number.map(|number| number as i64) {
        Some(signal @ -64..0) => Ok(StoredExit::Signal(-signal as i32)),
        Some(TIMED_OUT) => Ok(StoredExit::TimedOut),
        Some(code) => Ok(StoredExit::Code(code as i32)),
        None => Err(format!("the exit status `{word}` is not a whole number")),
    }
}
