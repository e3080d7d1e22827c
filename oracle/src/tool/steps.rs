//! Runs a profile's steps on one case, until one of them fails.

use std::path::{Path, PathBuf};
use std::time::Duration;

use nub_model::{Exit, OracleError, Outcome, Program};
use walkdir::WalkDir;

use super::ToolSubject;
use super::profile::{Comparison, Pattern, Step};
use super::staging::Stage;
use super::validation::Judge;
use crate::error::Retry;
use crate::guards::{Behaviour, OUTPUT_LIMIT, ReturnValue};
use crate::process::{Invocation, ending};
use crate::sandbox::Folder;
use crate::subject::{Conditions, Run, Subject, wrong_result};
use crate::{leftovers, remote};

pub(super) fn run(subject: &ToolSubject, program: &Program, conditions: &Conditions) -> Result<Run, OracleError> {
    let profile = subject.tool.profile();
    let Retry { times, first_wait } = Retry::default();
    let first_wait = profile.retry_wait.map_or(first_wait, |time| time.0);
    Retry { times: profile.retries.unwrap_or(times), first_wait }
        .until_verdict(|| run_once(subject, program, conditions))
}

fn run_once(subject: &ToolSubject, program: &Program, conditions: &Conditions) -> Result<Run, OracleError> {
    let tool = &subject.tool;
    let mut stage =
        Stage::new(tool, program, conditions.flags, &subject.options.homes, subject.top().unwrap_or("main"));
    if tool.profile().files.values().any(|text| text.contains("{value_type}")) {
        stage.value = (conditions.expected)()?.and_then(|expected| expected.value);
    }
    let folder = subject.sandbox.folder(&stage.files())?;
    let _seat = tool.family.seats.take()?;
    let mut run = Run::default();
    for (index, step) in tool.profile().steps.iter().enumerate() {
        let expected = if step.compare.is_some() { (conditions.expected)()? } else { None };
        if step.compare.is_some() && expected.is_none() {
            break;
        }
        let judge = Judge { subject, stage: &stage, folder: &folder, flags: conditions.flags };
        if step.validates() && index > 0 && !conditions.validates {
            break;
        }
        if step.packets.as_ref().map(|name| judge.write_packets(&name.0, &mut run)).transpose()? == Some(false) {
            break;
        }
        let timeout = conditions.timeouts.get(index).copied().unwrap_or(step.limit());
        Running { subject, stage: &stage, folder: &folder, step }.run(timeout, expected, &mut run)?;
        run.executed |= step.packets.is_some();
        if let Some(pattern) = step.dumps.as_ref().filter(|_| run.outcome == Outcome::Pass && conditions.validates) {
            judge.compare_dumps(pattern, &mut run)?;
        }
        if run.outcome != Outcome::Pass {
            break;
        }
    }
    Ok(run)
}

/// One step in a fresh folder, which is returned with what the step left there.
pub(super) fn run_alone<'a>(
    subject: &'a ToolSubject,
    program: &Program,
    step: &Step,
) -> Result<(Run, Folder<'a>), OracleError> {
    let stage = Stage::new(&subject.tool, program, &subject.flags(), &subject.options.homes, "main");
    let (folder, mut run) = (subject.sandbox.folder(&stage.files())?, Run::default());
    Running { subject, stage: &stage, folder: &folder, step }.run(step.limit(), None, &mut run)?;
    Ok((run, folder))
}

struct Running<'a> {
    subject: &'a ToolSubject,
    stage: &'a Stage<'a>,
    folder: &'a Folder<'a>,
    step: &'a Step,
}

impl Running<'_> {
    fn run(&self, timeout: Duration, expected: Option<Behaviour>, run: &mut Run) -> Result<(), OracleError> {
        let Self { subject, stage, folder, step } = self;
        let mut invocation = folder.invocation(stage.words(step), timeout).in_english();
        invocation.environment.extend(stage.environment());
        if step.compare == Some(Comparison::Output) {
            invocation = Invocation { separate_stderr: true, output_limit: OUTPUT_LIMIT, ..invocation };
        }
        let returning = subject.top().filter(|_| step.compare == Some(Comparison::Value));
        let output = match &step.target {
            Some(target) => target.run(invocation, returning, stage, folder)?,
            None => folder.run(&invocation)?,
        };
        let start = run.log.len();
        run.add_step(&output);
        run.executed = expected.is_some() && output.exit != Exit::NotStarted;
        for name in step.logs.iter().flat_map(|pattern| matching_files(folder.path(), pattern)) {
            leftovers::append_log(&mut run.log, folder.path(), &name);
        }
        let log = run.log[start..].to_vec();
        let found = subject.tool.classifier().classify(&log, output.exit);
        if let Some(expected) = expected.as_ref().filter(|_| step.compare == Some(Comparison::Output)) {
            // The status is the program's own here, so only a message can tell of trouble around it.
            let by_message = subject.tool.classifier().classify(&output.stderr, Exit::Code(1));
            match by_message.outcome {
                Outcome::Infrastructure => run.classify_as(by_message),
                _ if output.exit == Exit::NotStarted => run.classify_as(found),
                _ => run.compare_output(expected, output),
            }
            return Ok(());
        }
        if let Some(expected) = expected.as_ref().and_then(|expected| expected.value).filter(|_| step.target.is_some())
        {
            match remote::value(&output) {
                Some(actual) => compare_values(expected, Ok(actual), run),
                None => run.conclude(
                    Outcome::Mismatch,
                    format!("the built program {} and gave no result", ending(output.exit)),
                ),
            }
            return Ok(());
        }
        run.classify_as(found);
        if run.outcome != Outcome::Pass {
            return Ok(());
        }
        if step.require.as_ref().is_some_and(|pattern| !pattern.0.is_match(&log)) {
            self.ended_silently("its sign of success", &log, run);
        } else if let (Some(pattern), Some(expected)) = (&step.value, expected.and_then(|expected| expected.value)) {
            match read_value(pattern, &log) {
                Some(actual) => compare_values(expected, actual, run),
                None => self.ended_silently("a result", &log, run),
            }
        }
        Ok(())
    }

    /// Several tools exit 0 after an error, so the log is read again as that of a failure.
    fn ended_silently(&self, lacking: &str, log: &[u8], run: &mut Run) {
        let classifier = self.subject.tool.classifier();
        let found = classifier.classify(log, Exit::Code(1));
        match found == classifier.classify(b"", Exit::Code(1)) {
            true => run.conclude(Outcome::Fail, format!("{} ended without {lacking}", self.step.name)),
            false => run.classify_as(found),
        }
    }
}

/// The last value in the log, or its text if it is no number, as with `x` bits.
fn read_value(pattern: &Pattern, log: &[u8]) -> Option<Result<u64, String>> {
    let found = pattern.0.captures_iter(log).last()?;
    let (digits, radix) =
        found.name("hex").map(|digits| (digits, 16)).or(found.name("decimal").map(|digits| (digits, 10)))?;
    let text = String::from_utf8_lossy(digits.as_bytes()).into_owned();
    Some(i128::from_str_radix(&text, radix).map(|value| value as u64).map_err(|_| text))
}

fn compare_values(expected: ReturnValue, actual: Result<u64, String>, run: &mut Run) {
    let (shown, difference) = match actual.map(|value| expected.truncate(value)) {
        Ok(value) => (format!("{value:#x}"), (value != expected.bits).then(wrong_result)),
        Err(text) => (text, Some("unknown bits in the result".to_owned())),
    };
    run.compared(format!("{:#x}", expected.bits), shown, difference.as_deref());
}

pub(super) fn matching_files(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let expression =
        regex::Regex::new(&format!("^{}$", regex::escape(pattern).replace(r"\*", "[^/]*"))).expect("escaped");
    let entries = WalkDir::new(folder).max_depth(pattern.split('/').count()).sort_by_file_name().into_iter().flatten();
    let names = entries
        .filter(|entry| entry.file_type().is_file())
        .filter_map(|entry| Some(entry.path().strip_prefix(folder).ok()?.to_owned()));
    names.filter(|name| expression.is_match(&name.to_string_lossy())).collect()
}
