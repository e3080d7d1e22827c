//! Everything between the search and the test: the cache, the budget, the counts and repetition.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use nub_model::{Answer, Oracle, OracleError, Program, Verdict};
use nub_oracle::flags::Flag;
use nub_oracle::{Test, interrupt};
use nub_store::reduction::Verdicts;
use serde::Serialize;

use super::{Budget, Repetition};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Tests run, including gated ones.
    pub runs: u64,
    /// Tests that a cheap gate ended before the tool.
    pub gated: u64,
    /// Questions answered from the cache.
    pub cached: u64,
    /// Candidates that the tool found interesting, and those that it did not.
    #[serde(skip)]
    pub wins: u64,
    #[serde(skip)]
    pub losses: u64,
}

impl Counts {
    pub fn tool_runs(self) -> u64 {
        self.runs - self.gated
    }
}

pub(super) struct Questions<'a> {
    pub(super) test: &'a dyn Test,
    pub(super) verdicts: Verdicts,
    pub(super) budget: Option<Budget>,
    /// Runs of the budget that only [`Questions::ask_from_reserve`] may use.
    pub(super) reserve: u64,
    pub(super) began: Instant,
    pub(super) counts: Mutex<Counts>,
    pub(super) repetition: Option<Repetition>,
    /// While a resumed search catches up, a question with no cached answer ends it.
    pub(super) cache_only: AtomicBool,
    /// A program known to fail.
    pub(super) witness: Mutex<Program>,
}

pub(super) fn fails(answer: Result<Answer, OracleError>) -> Result<bool, OracleError> {
    Ok(answer?.verdict == Verdict::Interesting)
}

/// Tells whether an answer shows the failure, and if so leaves its log in `log`.
pub(super) fn keeping_log(log: &mut Vec<u8>) -> impl FnOnce(Answer) -> bool {
    move |answer| {
        let fails = answer.verdict == Verdict::Interesting;
        if fails {
            *log = answer.log;
        }
        fails
    }
}

impl Questions<'_> {
    pub(super) fn counts(&self) -> Counts {
        *self.counts.lock().unwrap()
    }

    /// One real run, within the budget.
    pub(super) fn ask(&self, program: &Program, flags: Option<&[Flag]>) -> Result<Answer, OracleError> {
        if matches!(self.budget, Some(Budget::Time(most)) if self.began.elapsed() >= most) {
            return Err(OracleError::BudgetSpent);
        }
        self.run(program, flags, self.reserve)
    }

    pub(super) fn ask_from_reserve(&self, program: &Program) -> Result<Answer, OracleError> {
        self.run(program, None, 0)
    }

    /// Whether `program` fails in each of `times` runs from the reserve, made `jobs` at a time.
    pub(super) fn always_fails(
        &self,
        program: &Program,
        times: usize,
        jobs: usize,
        log: &mut Vec<u8>,
    ) -> Result<bool, OracleError> {
        for round in vec![program; times].chunks(jobs.max(1)) {
            let answers: Vec<_> = std::thread::scope(|scope| {
                let runs: Vec<_> = round.iter().map(|program| scope.spawn(|| self.ask_from_reserve(program))).collect();
                runs.into_iter().map(|run| run.join().unwrap()).collect()
            });
            let outcomes: Vec<_> = answers.into_iter().map(|answer| answer.map(keeping_log(log))).collect();
            // A run that passed counts even if another found the budget spent.
            if outcomes.iter().any(|outcome| matches!(outcome, Ok(false))) {
                return Ok(false);
            }
            outcomes.into_iter().try_for_each(|outcome| outcome.map(drop))?;
        }
        Ok(true)
    }

    fn run(&self, program: &Program, flags: Option<&[Flag]>, reserve: u64) -> Result<Answer, OracleError> {
        {
            let mut counts = self.counts.lock().unwrap();
            let spent = if self.test.gates_are_free() { counts.tool_runs() } else { counts.runs };
            if matches!(self.budget, Some(Budget::Runs(most)) if spent + reserve >= most) {
                return Err(OracleError::BudgetSpent);
            }
            counts.runs += 1;
        }
        let answer = flags.map_or_else(|| self.test.test(program), |flags| self.test.test_with(program, flags))?;
        self.counts.lock().unwrap().gated += u64::from(answer.verdict == Verdict::Gated);
        Ok(answer)
    }

    /// One run, or as many as a flaky test needs.
    pub(super) fn decide(&self, program: &Program, flags: Option<&[Flag]>) -> Result<Answer, OracleError> {
        let first = self.ask(program, flags)?;
        let Some(repetition) = self.repetition.filter(|_| first.verdict != Verdict::Gated) else { return Ok(first) };
        let (mut unused, mut log) = (Some(first), Vec::new());
        let (fails, _) = repetition
            .decide(|| unused.take().map_or_else(|| self.ask(program, flags), Ok).map(keeping_log(&mut log)))?;
        Ok(Answer { verdict: if fails { Verdict::Interesting } else { Verdict::Uninteresting }, log })
    }

    /// Whether trouble that outlasted its retries comes from the candidate, such as one that the kernel kills for its
    /// memory, and not from the machine.
    pub(super) fn machine_works(&self) -> Result<bool, OracleError> {
        let witness = self.witness.lock().unwrap().clone();
        match self.ask(&witness, None) {
            Err(OracleError::Infrastructure(_)) => Ok(false),
            other => Ok(other?.verdict == Verdict::Interesting),
        }
    }
}

impl Oracle for Questions<'_> {
    fn test(&self, program: &Program) -> Result<Answer, OracleError> {
        interrupt::check()?;
        let digest = program.digest();
        if let Some(answer) = self.verdicts.get(digest) {
            self.counts.lock().unwrap().cached += 1;
            return Ok(answer);
        }
        if self.cache_only.load(Relaxed) {
            return Err(OracleError::BudgetSpent);
        }
        let answer = match self.decide(program, None) {
            Err(OracleError::Infrastructure(_)) if self.machine_works()? => return Ok(Verdict::Gated.into()),
            other => other?,
        };
        match answer.verdict {
            Verdict::Interesting => self.counts.lock().unwrap().wins += 1,
            Verdict::Uninteresting => self.counts.lock().unwrap().losses += 1,
            Verdict::Gated => {}
        }
        self.verdicts.insert(digest, &answer).map_err(|error| OracleError::Infrastructure(error.into()))?;
        Ok(answer)
    }
}
