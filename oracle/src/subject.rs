//! Something under test, a command or a tool, and what one run of it showed.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::time::Duration;

use nub_model::{Digest, Exit, OracleError, Outcome, Program};
use nub_signatures::{Classification, Signature};

use crate::dialect::Dialect;
use crate::flags::Flag;
use crate::guards::{Behaviour, Fault, Finding};
use crate::process::Output;
use crate::test::Refusal;

/// Starts each line that nub adds to a log.
const REMARK: &str = "nub: ";

#[derive(Clone, Debug)]
pub struct Run {
    pub outcome: Outcome,
    pub signature: Signature,
    /// Of the last step that ran.
    pub exit: Exit,
    /// Of all steps that ran.
    pub log: Vec<u8>,
    /// Set when results were compared.
    pub expected: Option<String>,
    pub actual: Option<String>,
    /// One for each step that ran.
    pub times: Vec<Duration>,
    /// Whether the last step ran the program, so that undefined behaviour could explain it.
    pub executed: bool,
    /// Whether the built program's exit status differs from the reference's.
    pub wrong_status: bool,
}

impl Default for Run {
    fn default() -> Self {
        let (outcome, signature, exit) = (Outcome::Pass, Signature::default(), Exit::Code(0));
        Self {
            outcome,
            signature,
            exit,
            log: Vec::new(),
            expected: None,
            actual: None,
            times: Vec::new(),
            executed: false,
            wrong_status: false,
        }
    }
}

impl Run {
    pub fn elapsed(&self) -> Duration {
        self.times.iter().sum()
    }

    pub(crate) fn add_step(&mut self, output: &Output) {
        self.log.extend(output.log());
        self.exit = output.exit;
        self.times.push(output.elapsed);
    }

    pub(crate) fn classify_as(&mut self, found: Classification) {
        (self.outcome, self.signature) = (found.outcome, found.signature);
    }

    pub(crate) fn conclude(&mut self, outcome: Outcome, title: impl Into<String>) {
        (self.outcome, self.signature) = (outcome, Signature::generic(title));
    }

    pub(crate) fn remark(&mut self, text: &str) {
        let gap = if self.log.last().is_none_or(|&last| last == b'\n') { "" } else { "\n" };
        self.log.extend(format!("{gap}{REMARK}{text}\n").bytes());
    }

    /// Records both results, and a mismatch if there is a `difference`.
    pub(crate) fn compared(&mut self, expected: String, actual: String, difference: Option<&str>) {
        if let Some(title) = difference {
            self.conclude(Outcome::Mismatch, title);
            self.remark(&format!("expected: {expected}"));
            self.remark(&format!("actual:   {actual}"));
        }
        (self.expected, self.actual) = (Some(expected), Some(actual));
    }

    /// Each way to differ has its own signature, so that a reduction cannot slip from a wrong value to a crash.
    pub(crate) fn compare_output(&mut self, expected: &Behaviour, output: Output) {
        let actual = Behaviour::of(output);
        self.wrong_status = actual.exit != expected.exit;
        let difference = match actual.exit {
            Exit::NotStarted => return self.conclude(Outcome::Fail, "the built program could not be started"),
            Exit::Code(_) if actual.output != expected.output => Some(wrong_result()),
            Exit::Code(_) => self.wrong_status.then(|| "wrong exit status".to_owned()),
            other => Some(format!("the built program {}", crate::ending(other))),
        };
        self.compared(expected.describe(), actual.describe(), difference.as_deref());
    }
}

pub(crate) fn wrong_result() -> String {
    Classification::bare(Outcome::Mismatch).signature.title
}

/// The lines that nub added to a log, such as the expected and the actual result.
pub fn remarks(log: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(log).lines().filter_map(|line| Some(line.strip_prefix(REMARK)?.to_owned())).collect()
}

pub struct Conditions<'a> {
    pub flags: &'a [Flag],
    /// For the first steps, in place of their own limits.
    pub timeouts: &'a [Duration],
    /// What the program should do. With `None` it is built but not run.
    pub expected: &'a dyn Fn() -> Result<Option<Behaviour>, OracleError>,
    /// Whether to go on to the steps that judge what a P4 program means.
    pub validates: bool,
}

pub trait Subject: Sync {
    fn run(&self, program: &Program, conditions: &Conditions) -> Result<Run, OracleError>;

    /// Whether it can run the program and compare the result.
    fn compares(&self) -> bool;

    /// Learns what [`Subject::dialect`] needs for comparing, and says so if a wrong result would prove nothing.
    fn prepare_to_compare(&mut self, _original: &Program) -> Result<Option<Refusal>, OracleError> {
        Ok(None)
    }

    fn dialect(&self, flags: &[Flag]) -> Dialect;

    /// The flags that may be dropped.
    fn flags(&self) -> Vec<Flag>;

    fn command(&self, flags: &[Flag]) -> Vec<OsString>;

    fn fingerprint(&self) -> Digest;

    /// How many runs may go at once, if that is limited.
    fn licences(&self) -> Option<usize> {
        None
    }

    /// Other versions of it, one of which may accept what this one rejects.
    fn peers(&self) -> Vec<(String, Box<dyn Subject>)> {
        Vec::new()
    }
}

/// Runs `program`, and asks `check` what it should do only if that matters. See [`crate::ToolSubject::examine`].
pub fn examine(
    subject: &dyn Subject,
    program: &Program,
    flags: &[Flag],
    timeouts: &[Duration],
    check: &dyn Fn() -> Result<Result<Behaviour, Box<Finding>>, OracleError>,
) -> Result<Run, OracleError> {
    let verdict = OnceCell::new();
    let guard = || {
        let checked = match verdict.get() {
            Some(known) => known,
            None => check().map(|checked| verdict.get_or_init(|| checked))?,
        };
        Ok(checked.as_ref().ok().cloned())
    };
    let mut run = subject.run(program, &Conditions { flags, timeouts, expected: &guard, validates: true })?;
    if run.outcome == Outcome::Reject && subject.compares() {
        guard()?;
    }
    if let Some(Err(finding)) = verdict.get().filter(|_| matches!(run.outcome, Outcome::Pass | Outcome::Reject)) {
        run.remark(&format!("not run: {finding}"));
        let explains_it = if run.outcome == Outcome::Pass {
            finding.fault != Fault::NotRunnable
        } else {
            finding.fault == Fault::Invalid
        };
        if explains_it {
            run.conclude(Outcome::Invalid, finding.fault.describe());
        }
    }
    Ok(run)
}
