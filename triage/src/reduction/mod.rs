//! A whole reduction: the first run, the search, confirmation, and what is kept of it.

mod budget;
mod flaky;
mod in_place;
mod progress;
mod questions;
mod search;
mod start;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::Duration;

use nub_model::{OracleError, Program, Runner, Step};
use nub_oracle::flags::Flag;
use nub_oracle::{Baseline, OtherFailure, Refusal, Test};
use nub_reducers::{Ending, PassTally, ReduceError, Settings};
use nub_store::reduction::{Trace, Verdicts};

pub use budget::Budget;
pub use flaky::{Patience, Reliability, Repetition, Tally};
pub use in_place::{Kept, reduce_in_place};
pub use questions::Counts;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What the first run shows is added to these.
    pub settings: Settings,
    pub budget: Option<Budget>,
    /// How often to try again an original that does not fail. By default, up to 15 runs or a minute.
    /// Zero declares the test steady, so that the result is confirmed only once.
    pub retries: Option<u32>,
    /// Do not ask whether empty files pass the test.
    pub skip_empty_check: bool,
    /// Do not resume an unfinished reduction.
    pub start_afresh: bool,
    /// Finish once this share of the original's bytes is gone.
    pub stop_at_share_removed: Option<f64>,
}

/// What a reduction tells whoever watches it.
pub enum Event<'a> {
    Note(&'a str),
    /// The original fails. When resuming, `program` is the best so far.
    Started {
        baseline: &'a Baseline,
        program: &'a Program,
    },
    Trying {
        pass: &'a str,
        counts: Counts,
    },
    Improved {
        step: &'a Step,
        program: &'a Program,
        counts: Counts,
    },
}

#[derive(Clone, Debug)]
pub struct Summary {
    pub program: Program,
    pub trace: Trace,
    /// The flags that the failure needs, and the command with only those.
    pub flags: Vec<Flag>,
    pub command: Vec<OsString>,
    /// The pinned failure. A script has none.
    pub failure: Option<String>,
    /// The log of the result's last failing run; empty after an interruption.
    pub log: Vec<u8>,
    pub ending: Ending,
    pub counts: Counts,
    /// How many times the search waited for tests.
    pub rounds: u64,
    pub passes: BTreeMap<&'static str, PassTally>,
    /// How often the result failed, if the test is flaky.
    pub reproduction: Option<Tally>,
    pub other_failures: Vec<OtherFailure>,
    pub elapsed: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Oracle(#[from] OracleError),
    #[error(transparent)]
    Engine(ReduceError),
    #[error(transparent)]
    Store(#[from] nub_store::reduction::Error),
    #[error(transparent)]
    Trace(#[from] nub_store::reduction::BadStep),
}

impl From<ReduceError> for Error {
    fn from(error: ReduceError) -> Self {
        match error {
            ReduceError::Oracle(error) => Self::Oracle(error),
            other => Self::Engine(other),
        }
    }
}

/// Reduces `original` in memory. Nothing is printed or stored.
pub fn reduce(
    original: Program,
    test: &mut dyn Test,
    runner: Option<&dyn Runner>,
    options: &Options,
    watch: &mut dyn FnMut(Event),
) -> Result<Summary, Error> {
    let start = start::establish(test, &original, options, watch)?;
    let plan = search::Plan::fresh(original, start, Verdicts::default());
    search::run(plan, test, runner, options, None, watch)
}
