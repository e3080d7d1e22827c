//! The output of LLVM's `lit`: its console text, and the JSON of `lit -o`.

use std::io::{BufRead, Read};
use std::path::Path;
use std::sync::LazyLock;

use bstr::ByteSlice;
use nub_model::Outcome;
use nub_store::campaign::Observation;
use regex::Regex;
use serde::Deserialize;

use super::{Options, Row, Sink, UNVERSIONED, for_each_line, table};
use crate::campaign::{CampaignError, text};

const RULE: &str = "********************";

static RESULT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^([A-Z]+): (.+ :: .+) \(\d+ of \d+(?:, [^)]*)?\)$").expect("a valid pattern"));

pub fn recognises(start: &[u8]) -> bool {
    ByteSlice::lines(start).any(|line| RESULT.is_match(line.to_str_lossy().trim_end()))
}

pub fn read_text(path: &Path, input: &mut dyn BufRead, options: &Options, sink: Sink) -> Result<(), CampaignError> {
    // The latest result and its output. lit's own tests print results inside that output.
    let mut latest: Option<(String, Test)> = None;
    let mut in_output = false;
    let mut flush =
        |latest: Option<(String, Test)>| latest.map_or(Ok(()), |(place, test)| test.hand_over(place, options, sink));
    for_each_line(path, input, |number, line| {
        if line.starts_with(RULE) {
            in_output = line.contains(" TEST '");
        } else if let Some((_, test)) = latest.as_mut().filter(|_| in_output) {
            test.output.extend([line, "\n"]);
        } else if let Some(found) = RESULT.captures(line) {
            let test = Test { code: found[1].to_owned(), name: found[2].to_owned(), output: String::new() };
            flush(latest.replace((format!("{}:{number}", path.display()), test)))?;
        }
        Ok(())
    })?;
    flush(latest)
}

pub fn read_json(path: &Path, input: &mut dyn BufRead, options: &Options, sink: Sink) -> Result<(), CampaignError> {
    #[derive(Deserialize)]
    struct Report {
        tests: Vec<Test>,
    }
    let mut limited = input.take(text::LARGEST_FILE);
    let report: Report = serde_json::from_reader(&mut limited).map_err(|error| match limited.limit() {
        0 => CampaignError::bad_input(
            path.display(),
            format!("the limit for a JSON file is {} MiB", text::LARGEST_FILE >> 20),
        ),
        _ => CampaignError::bad_input(path.display(), format!("this is not the JSON of `lit -o`: {error}")),
    })?;
    let place = |index: usize| format!("{}, test {}", path.display(), index + 1);
    report.tests.into_iter().enumerate().try_for_each(|(index, test)| test.hand_over(place(index), options, sink))
}

#[derive(Deserialize)]
struct Test {
    name: String,
    code: String,
    #[serde(default)]
    output: String,
}

impl Test {
    fn hand_over(self, place: String, options: &Options, sink: Sink) -> Result<(), CampaignError> {
        let outcome = match self.code.trim().to_uppercase().as_str() {
            "PASS" | "FLAKYPASS" | "XPASS" | "FIXED" => Outcome::Pass,
            "FAIL" | "XFAIL" => Outcome::Fail,
            "TIMEOUT" => Outcome::Timeout,
            "UNRESOLVED" => Outcome::Infrastructure,
            "UNSUPPORTED" => Outcome::Unsupported,
            "SKIPPED" | "EXCLUDED" => return Ok(()),
            other => return Err(CampaignError::bad_input(place, format!("`{other}` is not a result that lit gives"))),
        };
        let (suite, case) = self.name.split_once(" :: ").unwrap_or(("lit", &self.name));
        let output = if outcome == Outcome::Fail { self.output.as_str() } else { "" };
        let exit = output.lines().find_map(|line| table::exit(line.strip_prefix("Exit Code: ")?.trim()).ok());
        // lit's own shell puts a margin before what a command printed, and adds an "error" of its own.
        let printed = output.lines().filter(|line| !line.trim_start_matches("# ").starts_with("error: command failed"));
        let log =
            printed.flat_map(|line| [line.strip_prefix("# | ").unwrap_or(line), "\n"]).collect::<String>().into_bytes();
        sink(Row {
            place,
            // One tool may be tested by several suites, whose paths can collide.
            case: if options.tool.is_some() { self.name.clone() } else { case.to_owned() },
            tool: options.tool.clone().unwrap_or_else(|| suite.to_owned()),
            version: options.version.clone().unwrap_or_else(|| UNVERSIONED.to_owned()),
            log,
            seen: Observation {
                outcome: Some(outcome),
                exit,
                xfail: self.code.starts_with(['X', 'x']),
                ..Observation::default()
            },
            ..Row::default()
        })
    }
}
