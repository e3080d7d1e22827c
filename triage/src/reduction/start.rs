//! The first runs, on the original.

use std::time::Instant;

use nub_model::Program;
use nub_oracle::{Baseline, Retry, Test};

use super::{Budget, Error, Event, Options, Patience};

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
    let (began, patience) = (Instant::now(), Patience::new(options.retries));
    let mut runs = 0;
    loop {
        runs += 1;
        let mut refusal = match Retry::ONLY_LOST_NODES.run(|| test.establish(original))? {
            Ok(baseline) => return Ok(Start { baseline, runs, is_flaky: runs > 1, began }),
            Err(refusal) => refusal,
        };
        let affordable = options.budget.is_none_or(|budget| match budget {
            Budget::Runs(most) => runs < most,
            Budget::Time(most) => began.elapsed() < most,
        });
        if !(refusal.may_be_flaky && patience.allows(runs) && affordable) {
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
