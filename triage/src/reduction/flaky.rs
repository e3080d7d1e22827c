//! Asking a flaky test often enough, and no more: Wald's sequential test.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

const DEFAULT_RUNS: u64 = 15;
const DEFAULT_PATIENCE: Duration = Duration::from_secs(60);
/// A failure that shows 30% of the time passes this many repeats once in 120 tries.
const STEADY_REPEATS: u32 = 4;

/// A candidate must fail at least this share as often as the original, or its failures count as noise.
const NOISE_SHARE: f64 = 0.2;
/// An estimate of the original's rate rests on this many failures, or on `ESTIMATE_RUNS` runs.
const ESTIMATE_FAILURES: u32 = 12;
const ESTIMATE_RUNS: u32 = 60;
/// Fewer failures than this in all those runs cannot be told from a test that is sometimes wrong.
const FEWEST_FAILURES: u32 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub failures: u32,
    pub runs: u32,
}

impl Tally {
    fn add(&mut self, failed: bool) {
        self.failures += u32::from(failed);
        self.runs += 1;
    }
}

/// How long to keep trying a case that should fail and does not.
pub struct Patience {
    retries: Option<u32>,
    began: Instant,
}

impl Patience {
    /// Without `retries`, it lasts for 15 runs or a minute from now.
    pub fn new(retries: Option<u32>) -> Self {
        Self { retries, began: Instant::now() }
    }

    /// Whether to try again after this many runs.
    pub fn allows(&self, runs: u64) -> bool {
        match self.retries {
            Some(retries) => runs <= retries.into(),
            None => runs < DEFAULT_RUNS && self.began.elapsed() < DEFAULT_PATIENCE,
        }
    }
}

/// How far one run can be trusted when a failure is looked for in other versions or commits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reliability {
    Steady,
    Flaky {
        repetition: Repetition,
        seen: Tally,
    },
    /// It shows too rarely for its absence to mean anything.
    Unrepeatable(Tally),
}

impl Reliability {
    /// Repeats a failure that has shown once. `retries` of zero declares it steady.
    pub fn of_failure<E>(retries: Option<u32>, mut fails: impl FnMut() -> Result<bool, E>) -> Result<Self, E> {
        for _ in 0..if retries == Some(0) { 0 } else { STEADY_REPEATS } {
            if !fails()? {
                return Ok(match Repetition::estimate(retries.unwrap_or(0), fails)? {
                    (Some(repetition), seen) => Self::Flaky { repetition, seen },
                    (None, seen) => Self::Unrepeatable(seen),
                });
            }
        }
        Ok(Self::Steady)
    }

    /// Whether the failure is there, from as many runs as that takes.
    pub fn judge<E>(self, mut fails: impl FnMut() -> Result<bool, E>) -> Result<(bool, Tally), E> {
        match self {
            Self::Flaky { repetition, .. } => repetition.confirm(fails),
            Self::Steady | Self::Unrepeatable(_) => {
                fails().map(|failed| (failed, Tally { failures: failed.into(), runs: 1 }))
            }
        }
    }
}

/// How to repeat a question when a true failure shows only at `rate`, or a pass sometimes looks like one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Repetition {
    pub rate: f64,
}

impl Repetition {
    /// Measures how often a known failure shows. `None` if that is too rare to work with.
    pub fn estimate<E>(patience: u32, mut fails: impl FnMut() -> Result<bool, E>) -> Result<(Option<Self>, Tally), E> {
        let mut tally = Tally::default();
        while tally.failures < ESTIMATE_FAILURES && tally.runs < ESTIMATE_RUNS.max(patience.saturating_mul(4)) {
            tally.add(fails()?);
        }
        // Never quite 1, so that a single pass is strong evidence but not proof.
        let rate = f64::from(tally.failures) / (f64::from(tally.runs) + 0.5);
        Ok(((tally.failures >= FEWEST_FAILURES).then_some(Self { rate }), tally))
    }

    /// For a step of a search, where a missed failure costs little and a false one is caught later.
    pub fn decide<E>(self, fails: impl FnMut() -> Result<bool, E>) -> Result<(bool, Tally), E> {
        self.weigh(20.0, 100.0, fails)
    }

    /// For a result that will be reported.
    pub fn confirm<E>(self, fails: impl FnMut() -> Result<bool, E>) -> Result<(bool, Tally), E> {
        self.weigh(1000.0, 10_000.0, fails)
    }

    /// Repeats until the runs favour "noise" or "a true failure" by the given odds.
    fn weigh<E>(
        self,
        against: f64,
        in_favour: f64,
        mut fails: impl FnMut() -> Result<bool, E>,
    ) -> Result<(bool, Tally), E> {
        let (mut odds, mut tally) = (1.0, Tally::default());
        while odds > 1.0 / against && odds < in_favour {
            let failed = fails()?;
            tally.add(failed);
            odds *= if failed { 1.0 / NOISE_SHARE } else { (1.0 - self.rate) / (1.0 - self.rate * NOISE_SHARE) };
        }
        Ok((odds >= in_favour, tally))
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use super::*;

    fn cycle(pattern: &str) -> impl FnMut() -> Result<bool, Infallible> {
        let mut answers = pattern.chars().cycle();
        move || Ok(answers.next() == Some('F'))
    }

    #[test]
    fn a_reliable_failure_needs_one_pass_to_refute_and_three_failures_to_accept() {
        let repetition = Repetition::estimate(0, cycle("F")).unwrap().0.unwrap();
        assert_eq!(repetition.decide(cycle(".")), Ok((false, Tally { failures: 0, runs: 1 })));
        assert_eq!(repetition.decide(cycle("F")), Ok((true, Tally { failures: 3, runs: 3 })));
    }

    #[test]
    fn a_rare_failure_is_told_from_a_much_rarer_one() {
        let repetition = Repetition::estimate(0, cycle("..F")).unwrap().0.unwrap();
        assert!(repetition.confirm(cycle("..F")).unwrap().0);
        assert!(!repetition.confirm(cycle("F...................")).unwrap().0);
    }

    #[test]
    fn one_pass_clears_a_version_only_if_the_failure_is_steady() {
        let steady = Reliability::of_failure(None, cycle("F")).unwrap();
        assert_eq!(steady.judge(cycle("...F")), Ok((false, Tally { failures: 0, runs: 1 })));
        let flaky = Reliability::of_failure(None, cycle("F..")).unwrap();
        assert!(flaky.judge(cycle("...F")).unwrap().0);
        assert!(!flaky.judge(cycle(".")).unwrap().0);
    }

    #[test]
    fn too_rare_a_failure_gives_no_rate() {
        let pattern = format!("F{}", ".".repeat(29));
        assert_eq!(Repetition::estimate(0, cycle(&pattern)), Ok((None, Tally { failures: 2, runs: 60 })));
    }
}
