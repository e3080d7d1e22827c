//! Records each win of the engine: in the trace, on disk and for whoever watches.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use nub_model::{OracleError, Program, Step};
use nub_reducers::{Ending, Observer, PassTally};
use nub_store::reduction::Trace;

use super::Event;
use super::in_place::Disk;
use super::questions::{Questions, fails};

/// The first win after this many runs for each job is repeated, and again after four times as many, and so on.
const FIRST_AUDIT: u64 = 16;

pub(super) struct Progress<'a> {
    pub(super) trace: Trace,
    pub(super) best: Program,
    pub(super) disk: Option<&'a mut Disk>,
    pub(super) watch: &'a mut dyn FnMut(Event),
    pub(super) audits: u32,
    pub(super) rounds: u64,
    pub(super) passes: BTreeMap<&'static str, PassTally>,
}

/// Why the engine came back.
pub(super) enum Stop {
    Ended(Ending),
    /// It did not retrace the recorded steps, because the settings changed.
    LeftTheTrace,
    /// A win did not repeat.
    Doubt,
}

impl Progress<'_> {
    pub(super) fn trying(&mut self, pass: &str, questions: &Questions) {
        (self.watch)(Event::Trying { pass, counts: questions.counts() });
    }

    pub(super) fn add_tallies(&mut self, reduction: &nub_reducers::Reduction) {
        self.rounds += reduction.rounds;
        for (pass, added) in &reduction.passes {
            let total = self.passes.entry(pass).or_default();
            total.runs += added.runs;
            total.wins += added.wins;
            total.gated += added.gated;
            total.tokens_removed += added.tokens_removed;
        }
    }
}

/// Follows one run of the engine. It ends that run by answering [`OracleError::BudgetSpent`].
pub(super) struct Follower<'a, 'b> {
    pub(super) questions: &'a Questions<'b>,
    pub(super) progress: &'a mut Progress<'b>,
    /// How many steps of the trace the engine has made. Below the trace's length it is catching up.
    pub(super) position: usize,
    pub(super) audits_wins: bool,
    pub(super) jobs: u64,
    pub(super) small_enough: Option<f64>,
    pub(super) stop: Option<Stop>,
}

impl Follower<'_, '_> {
    fn end(&mut self, stop: Stop) -> Result<(), OracleError> {
        self.stop = Some(stop);
        Err(OracleError::BudgetSpent)
    }
}

impl Observer for Follower<'_, '_> {
    fn trying(&mut self, pass: &str) {
        self.questions.test.start_round();
        self.progress.trying(pass, self.questions);
    }

    fn improved(&mut self, step: &Step, program: &Program) -> Result<(), OracleError> {
        let progress = &mut *self.progress;
        self.position += 1;
        if let Some(recorded) = progress.trace.steps.get(self.position - 1) {
            if recorded.result != step.result {
                return self.end(Stop::LeftTheTrace);
            }
            self.questions.cache_only.store(self.position < progress.trace.steps.len(), Relaxed);
            return Ok(());
        }
        if self.audits_wins && self.questions.counts().runs >= (FIRST_AUDIT * self.jobs) << (2 * progress.audits) {
            progress.audits += 1;
            match fails(self.questions.ask(program, None)) {
                Ok(true) | Err(OracleError::BudgetSpent) => {}
                Ok(false) => return self.end(Stop::Doubt),
                Err(error) => return Err(error),
            }
        }
        if let Some(disk) = &mut progress.disk {
            disk.advance(step, program).map_err(|error| OracleError::Infrastructure(error.into()))?;
        }
        progress.trace.steps.push(step.clone());
        progress.best = program.clone();
        *self.questions.witness.lock().unwrap() = program.clone();
        (progress.watch)(Event::Improved { step, program, counts: self.questions.counts() });
        if self.small_enough.is_some_and(|bytes| program.byte_count() as f64 <= bytes) {
            return self.end(Stop::Ended(Ending::Finished));
        }
        Ok(())
    }
}
