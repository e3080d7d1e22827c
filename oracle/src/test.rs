//! An oracle that learns from the original what failure to look for.

use std::ffi::OsString;
use std::time::Duration;

use nub_model::{Answer, Digest, Oracle, OracleError, Program};

use crate::flags::Flag;

pub trait Test: Oracle {
    /// Runs the original. It may be called again if the original did not fail; it must succeed before any other call.
    fn establish(&mut self, original: &Program) -> Result<Result<Baseline, Refusal>, OracleError>;

    /// Changes when earlier verdicts may no longer hold.
    fn fingerprint(&self) -> Digest;

    /// Called between rounds of parallel tests. What a test learns takes effect only here, so that verdicts do not
    /// depend on which test finished first.
    fn start_round(&self) {}

    /// Whether a gated test leaves the user's command alone, and so costs nothing of a budget.
    fn gates_are_free(&self) -> bool {
        false
    }

    /// The flags that a reduction may drop.
    fn flags(&self) -> Vec<Flag> {
        Vec::new()
    }

    /// Tests with only some of [`Test::flags`].
    fn test_with(&self, program: &Program, _flags: &[Flag]) -> Result<Answer, OracleError> {
        self.test(program)
    }

    /// The command with which a person sees the failure.
    fn command(&self, flags: &[Flag]) -> Vec<OsString>;

    /// Different failures met on the way, each with the smallest program that showed it.
    fn other_failures(&self) -> Vec<OtherFailure> {
        Vec::new()
    }
}

/// What the original's failing run showed.
#[derive(Clone, Debug, Default)]
pub struct Baseline {
    /// The pinned failure. A script has none.
    pub failure: Option<String>,
    pub log: Vec<u8>,
    pub elapsed: Duration,
    /// Whether the test runs the program, if that is known.
    pub executes: Option<bool>,
    /// What the system compiler needs to read the program.
    pub compiler_flags: Vec<OsString>,
    pub entry_points: Vec<String>,
    /// How many runs may go at once, if that is limited.
    pub licences: Option<usize>,
    /// Things that the user should know before a long run.
    pub notes: Vec<String>,
}

/// Why the original cannot be reduced.
#[derive(Clone, Debug, Default, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    pub reason: String,
    pub log: Vec<u8>,
    pub likely_causes: Vec<String>,
    /// Another try could end differently.
    pub may_be_flaky: bool,
}

impl Refusal {
    pub fn certain(reason: impl ToString) -> Self {
        Self { reason: reason.to_string(), ..Self::default() }
    }
}

#[derive(Clone, Debug)]
pub struct OtherFailure {
    pub title: String,
    pub program: Program,
    pub log: Vec<u8>,
}
