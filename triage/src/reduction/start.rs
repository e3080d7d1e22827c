//! The first runs, on the original.

use std::time::{Duration, Instant};

use nub_model::Program;
use nub_oracle::{Baseline, Test};

use super::{Budget, Error, Event, Options};

const DEFAULT_RUNS: u64 = 15;
const DEFAULT_PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Start {
    pub(super) baseline: Baseline,
    pub(super) runs: u64,
    /// The original passed at least once.
    pub(super) is_flaky: bool,
    pub(super) began: Instant,
}

pub(super) fn establish(
    test: &mut dyn Test,
    original: &Program,
    options: &Options,
    watch: &mut dyn FnMut(Event),
) -> Result<Start, Error> {
    let began = Instant::now();
    let mut runs = 0;
    loop {
        runs += 1;
        let mut refusal = match test.establish(original)? {
            Ok(baseline) => return Ok(Start { baseline, runs, is_flaky: runs > 1, began }),
            Err(refusal) => refusal,
        };
        let patient = match options.retries {
            Some(retries) => runs <= retries.into(),
            None => runs < DEFAULT_RUNS && began.elapsed() < DEFAULT_PATIENCE,
        };
        let affordable = options.budget.is_none_or(|budget| match budget {
            Budget::Runs(most) => runs < most,
            Budget::Time(most) => began.elapsed() < most,
        });
        if !(refusal.may_be_flaky && patient && affordable) {
            if runs > 1 {
                refusal.reason += &format!(" (tried {runs} times)");
            }
            return Err(refusal.into());
        }
        if runs == 1 {
            watch(Event::Note("the original did not fail; trying again in case the failure is flaky"));
        }
    }
}
