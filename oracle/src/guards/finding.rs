//! What a guard has against a program.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::GuardError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It is not a valid program.
    Invalid,
    Undefined,
    /// Two correct builds differ.
    Unspecified,
    Endless,
    /// It compiles, but there is nothing to run.
    NotRunnable,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{} ({guard}): {place_and_cause}", fault.describe())]
pub struct Finding {
    pub fault: Fault,
    pub guard: &'static str,
    pub place_and_cause: String,
    /// The name under which this can be waived.
    pub waiver: Option<String>,
    pub log: Vec<u8>,
}

impl Fault {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Invalid => "does not compile",
            Self::Undefined => "undefined behaviour",
            Self::Unspecified => "unspecified behaviour",
            Self::Endless => "does not end",
            Self::NotRunnable => "cannot be run",
        }
    }
}

/// The line of a log that says what is wrong and where.
pub(super) fn first_report(log: &[u8]) -> &[u8] {
    let signs = ["runtime error: ", "SUMMARY: ", "undefined reference", "error: "];
    let found = signs.iter().find_map(|sign| log.lines().find(|line| line.contains_str(sign)));
    found.or(log.lines().next()).map_or(log, |line| line.strip_prefix(b"SUMMARY: ").unwrap_or(line))
}

pub(super) fn finding(fault: Fault, guard: &'static str, log: &[u8], waiver: Option<&str>) -> GuardError {
    static SCRATCH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"/\S*/nub-\w+/\d+/work/(?:\./)?").expect("valid pattern"));
    let log = SCRATCH.replace_all(log, b"");
    let place_and_cause = first_report(&log).to_str_lossy().into_owned();
    Box::new(Finding { fault, guard, place_and_cause, waiver: waiver.map(str::to_owned), log: log.into_owned() }).into()
}
