//! What a reduction tells its caller, as it goes and at the end.

use std::collections::BTreeMap;

use nub_model::{OracleError, Program, Step, Verdict};

/// Called on the reducing thread, in an order that depends only on the input, the oracle and the job count.
pub trait Observer {
    /// A round of tests is about to start; `pass` is that of its first candidate.
    fn trying(&mut self, _pass: &str) {}

    fn answered(&mut self, _pass: &str, _verdict: Verdict) {}

    /// `program` passed the oracle and is the new best. An error ends the reduction.
    fn improved(&mut self, _step: &Step, _program: &Program) -> Result<(), OracleError> {
        Ok(())
    }
}

impl Observer for () {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// No edit worth a run is left.
    Finished,
    BudgetSpent,
    Interrupted,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PassTally {
    pub runs: u64,
    pub wins: u64,
    pub gated: u64,
    pub tokens_removed: i64,
}

#[derive(Clone, Debug)]
pub struct Reduction {
    pub program: Program,
    pub ending: Ending,
    /// How many times the search waited for tests.
    pub rounds: u64,
    pub passes: BTreeMap<&'static str, PassTally>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReduceError {
    #[error("there is no pass named `{0}`")]
    UnknownPass(String),
    #[error("no function named `{0}` is defined")]
    UnknownFunction(String),
    #[error("the input has {bytes} bytes; the limit is {limit}")]
    TooLarge { bytes: usize, limit: usize },
    #[error(transparent)]
    Oracle(#[from] OracleError),
}
