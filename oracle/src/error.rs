//! Failures of the machine, as opposed to verdicts.

use std::fmt::Display;
use std::time::Duration;

use nub_model::{Exit, OracleError, Outcome};

use crate::interrupt;
use crate::subject::Run;

pub fn infrastructure(context: impl Display, cause: impl Display) -> OracleError {
    OracleError::Infrastructure(format!("{context}: {cause}").into())
}

/// A test that loses this many nodes is probably longer than an allocation.
const MOST_LOST_NODES: u32 = 10;

/// The machine that ran a command went away, and may have left its folder in any state.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct LostNode(pub(crate) String);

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
    pub const ONLY_LOST_NODES: Self = Self { times: 0, first_wait: Duration::ZERO };

    /// A lost node is tried again at once, and is not counted in `times`.
    pub fn run<T>(self, mut once: impl FnMut() -> Result<T, OracleError>) -> Result<T, OracleError> {
        let mut lost = 0;
        let mut attempt = || loop {
            match once() {
                Err(OracleError::Infrastructure(cause)) if cause.is::<LostNode>() => {
                    lost += 1;
                    if lost >= MOST_LOST_NODES {
                        break Err(infrastructure(format!("a test lost its node {lost} times"), cause));
                    }
                }
                result => break result,
            }
        };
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
