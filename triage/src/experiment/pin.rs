//! One failure, as it is recognised in other versions and builds of a tool.

use nub_model::{Exit, OracleError, Outcome};
use nub_oracle::{PinOptions, Run, infrastructure};
use nub_signatures::{Classification, Mark, Signature};

use super::Execution;
use crate::campaign::ReadRun;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sighting {
    Fails,
    Passes,
    /// A different failure, a timeout or a broken build, any of which may hide the failure.
    Other,
}

impl Sighting {
    /// For a run that does not show the failure. A lost licence is an error, since nothing can be concluded from it.
    pub fn without_failure(run: &Run) -> Result<Self, OracleError> {
        match run.outcome {
            Outcome::Pass => Ok(Self::Passes),
            Outcome::Infrastructure if !matches!(run.exit, Exit::NotStarted | Exit::Code(126 | 127)) => {
                Err(infrastructure("the tool could not do its work", &run.signature.title))
            }
            _ => Ok(Self::Other),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Pin {
    pub outcome: Outcome,
    pub signature: Signature,
    /// Whether the program has to run for the failure to show.
    pub needs_execution: bool,
    /// A stored run with no message of its own is known only by its outcome.
    by_outcome_alone: bool,
}

impl Pin {
    /// The failure that a run shows, if it is of the kind that `options` ask for.
    pub fn of(run: &Run, options: &PinOptions) -> Option<Self> {
        let fails = match options.is_overridden() {
            true => options.fits_override(run),
            false => run.outcome.is_failure() || run.outcome == Outcome::Timeout && options.timeout.is_some(),
        };
        let (outcome, signature) = (run.outcome, run.signature.clone());
        (fails && (run.executed || !options.wrong_code)).then_some(Self {
            outcome,
            signature,
            needs_execution: run.executed,
            by_outcome_alone: false,
        })
    }

    pub fn stored(read: &ReadRun) -> Self {
        let Classification { outcome, signature, .. } = Classification::clone(&read.reading);
        let needs_execution = read.run.seen.executed || matches!(outcome, Outcome::Mismatch | Outcome::Fail);
        Self { by_outcome_alone: signature.generic && outcome != Outcome::Crash, outcome, signature, needs_execution }
    }

    /// How far a run has to go for this failure to show.
    pub fn execution(&self) -> Execution<'static> {
        if self.needs_execution { Execution::Guarded } else { Execution::Skipped }
    }

    fn matches(&self, outcome: Outcome, signature: &Signature) -> bool {
        match self.by_outcome_alone {
            true => outcome == self.outcome || self.outcome == Outcome::Fail && outcome.is_failure(),
            false => outcome == self.outcome && self.signature.matches_across_builds(signature),
        }
    }

    pub fn mark(&self, reading: &Classification) -> Mark {
        match reading.outcome {
            outcome if self.matches(outcome, &reading.signature) => Mark::Fail,
            Outcome::Pass => Mark::Pass,
            _ => Mark::Unknown,
        }
    }

    pub fn judge(&self, run: &Run, options: &PinOptions) -> Result<Sighting, OracleError> {
        let fails = match options.is_overridden() {
            true => options.fits_override(run) && run.executed == self.needs_execution,
            false => self.matches(run.outcome, &run.signature),
        };
        match run.outcome {
            _ if fails => Ok(Sighting::Fails),
            // Undefined behaviour stops a program from being run, but it was built without the failure.
            Outcome::Invalid if !self.needs_execution && run.exit == Exit::Code(0) => Ok(Sighting::Passes),
            _ => Sighting::without_failure(run),
        }
    }
}

impl std::fmt::Display for Pin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}: {}", self.outcome, self.signature.title)
    }
}

impl From<Sighting> for Mark {
    fn from(sighting: Sighting) -> Self {
        match sighting {
            Sighting::Fails => Self::Fail,
            Sighting::Passes => Self::Pass,
            Sighting::Other => Self::Unknown,
        }
    }
}
