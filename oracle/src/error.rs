//! Failures of the machine, as opposed to verdicts.

use std::fmt::Display;
use std::time::Duration;

use nub_model::{Exit, OracleError, Outcome};

use crate::interrupt;
use crate::subject::Run;

pub fn infrastructure(context: impl Display, cause: impl Display) -> OracleError {
    OracleError::Infrastructure(format!("{context}: {cause}").into())
}

/// How often and how patiently to try again when no verdict could be had.
#[derive(Clone, Copy, Debug)]
pub struct Retry {
    pub times: u32,
    /// Doubles each time.
    pub first_wait: Duration,
}

impl Default for Retry {
    fn default() -> Self {
        Self { times: 3, first_wait: Duration::from_millis(250) }
    }
}

impl Retry {
    pub fn run<T>(self, mut attempt: impl FnMut() -> Result<T, OracleError>) -> Result<T, OracleError> {
        let mut wait = self.first_wait;
        for _ in 0..self.times {
            match attempt() {
                Err(OracleError::Infrastructure(_)) => interrupt::sleep(wait)?,
                result => return result,
            }
            wait = wait.saturating_mul(2);
        }
        attempt()
    }

    /// Also repeats a run whose outcome is `infrastructure`, and returns the last such run if none is better.
    pub(crate) fn until_verdict(
        self,
        mut attempt: impl FnMut() -> Result<Run, OracleError>,
    ) -> Result<Run, OracleError> {
        let mut last = None;
        let result = self.run(|| {
            last = None;
            match attempt()? {
                run if run.outcome == Outcome::Infrastructure && run.exit != Exit::NotStarted => {
                    Err(infrastructure("no verdict", &last.insert(run).signature.title))
                }
                run => Ok(run),
            }
        });
        match (result, last) {
            (Err(OracleError::Infrastructure(_)), Some(run)) => Ok(run),
            (result, _) => result,
        }
    }
}
