//! The runs that check the test itself: that it refuses an empty file, and that what it accepted fails again.

use nub_model::{Oracle, OracleError, Program, SourceFile, Verdict};
use nub_oracle::Refusal;
use nub_reducers::Ending;

use super::Search;
use crate::reduction::questions::{fails, keeping_log};
use crate::reduction::{Counts, Error, Event, Repetition, Tally};

/// The most repeated runs that a steady test pays for. A failure that shows at [`FLAKY_RATE`] passes these and the
/// first run unnoticed less than once in 700 reductions.
const CHECKS: u32 = 5;
const FLAKY_RATE: f64 = 0.3;
/// The search sizes its candidates so that about this share win.
const STEADY_RATE: f64 = 0.55;
pub(super) const FEWEST_FINAL_CHECKS: u32 = 2;

/// How many repeats the search's own answers are worth, as no flaky failure lets so many candidates win.
fn checks_earned(counts: Counts) -> u32 {
    let (wins, losses) = (counts.wins as f64, counts.losses as f64);
    let evidence = wins * (STEADY_RATE / FLAKY_RATE).ln() + losses * ((1.0 - STEADY_RATE) / (1.0 - FLAKY_RATE)).ln();
    (evidence / -FLAKY_RATE.ln()) as u32
}

impl Search<'_> {
    pub(super) fn refuse_a_test_that_accepts_nothing(&self) -> Result<(), Error> {
        let emptied = self.progress.best.files.iter().map(|file| SourceFile::new(&file.path, ""));
        let empty = Program { files: emptied.collect() };
        if !fails(self.questions.test(&empty))? {
            return Ok(());
        }
        let again = self.questions.ask(&empty, None)?;
        if again.verdict != Verdict::Interesting {
            return Ok(self.questions.verdicts.insert(empty.digest(), &again)?);
        }
        let likely_causes = [
            "it reads the file by a path into your folder, and not the copy in its own",
            "it fails for a reason that has nothing to do with the file, or a script's last command always succeeds",
        ];
        Err(Error::Refused(Refusal {
            log: again.log,
            likely_causes: likely_causes.map(str::to_owned).to_vec(),
            ..Refusal::certain("the test accepts an empty file, so reducing would delete everything")
        }))
    }

    /// Whether real runs show that the best program fails.
    pub(super) fn confirm(&mut self, ending: Ending) -> Result<bool, Error> {
        self.progress.trying("confirming", &self.questions);
        let mut log = Vec::new();
        let best = &self.progress.best;
        let outcome = match self.questions.repetition {
            Some(repetition) => {
                let fails_again = || self.questions.ask_from_reserve(best).map(keeping_log(&mut log));
                repetition.confirm(fails_again).map(|(holds, tally)| (holds, Some(tally)))
            }
            None => {
                let checks = match ending {
                    _ if self.options.retries == Some(0) => 1,
                    Ending::Finished => {
                        let done = self.progress.audits + checks_earned(self.questions.counts());
                        CHECKS.saturating_sub(done).max(FEWEST_FINAL_CHECKS)
                    }
                    _ => FEWEST_FINAL_CHECKS,
                };
                let outcome = self.questions.always_fails(best, checks as usize, self.settings.jobs, &mut log);
                outcome.map(|holds| (holds, None))
            }
        };
        let (holds, tally) = match outcome {
            Err(OracleError::BudgetSpent) => (true, None),
            other => other?,
        };
        self.confirmation = holds.then_some((log, tally));
        Ok(holds)
    }

    /// Learns how flaky the test is, then goes back to the last step that truly fails.
    pub(super) fn recover(&mut self) -> Result<(), Error> {
        // Until the steps are checked, only the original is known to fail.
        let budget = self.questions.budget.take_if(|_| !self.progress.trace.steps.is_empty());
        self.progress.trying("measuring flakiness", &self.questions);
        let repetition = self.questions.repetition.map_or_else(|| self.measure_flakiness(), Ok)?;
        self.questions.repetition = Some(repetition);
        self.questions.verdicts.clear()?;
        let recorded = self.progress.trace.steps.len();
        let (mut good, mut bad, mut probe) = (0, recorded + 1, recorded);
        while good + 1 < bad {
            let program = self.progress.trace.program_after(probe)?;
            let (holds, _) = repetition.confirm(|| fails(self.questions.ask(&program, None)))?;
            *(if holds { &mut good } else { &mut bad }) = probe;
            probe = good.midpoint(bad);
        }
        if good < recorded {
            (self.progress.watch)(Event::Note(&format!("step {} does not really fail; going back", good + 1)));
        }
        self.search_start = good;
        self.questions.budget = self.questions.budget.or(budget);
        self.go_back_to(good)
    }

    fn measure_flakiness(&mut self) -> Result<Repetition, Error> {
        let original = &self.progress.trace.original;
        let patience = self.options.retries.unwrap_or(0);
        let (repetition, Tally { failures, runs }) =
            Repetition::estimate(patience, || fails(self.questions.ask(original, None)))?;
        let seen = format!("the original failed in {failures} of {runs} more runs");
        let Some(repetition) = repetition else {
            if let Some(disk) = self.progress.disk.as_mut().filter(|_| !self.progress.trace.steps.is_empty()) {
                let trace = disk.restore(original)?;
                let note = format!("the original is back in place; the unconfirmed steps are in {}", trace.display());
                (self.progress.watch)(Event::Note(&note));
            }
            let likely_causes = vec![
                "the test or its tool changed during the reduction".to_owned(),
                "the failure is very rare; a larger --retries makes nub more patient".to_owned(),
            ];
            return Err(
                Refusal { likely_causes, ..Refusal::certain(format!("the failure does not repeat: {seen}")) }.into()
            );
        };
        (self.progress.watch)(Event::Note(&format!("the test is flaky: {seen}; repeating tests from here on")));
        Ok(repetition)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_wins_that_a_flaky_failure_could_hardly_give_stand_for_repeats() {
        let earned = |wins, losses| checks_earned(Counts { wins, losses, ..Counts::default() });
        assert_eq!([earned(0, 0), earned(12, 28), earned(17, 23), earned(22, 18)], [0, 0, 0, 4]);
    }
}
