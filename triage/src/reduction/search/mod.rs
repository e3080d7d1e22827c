//! Drives the engine until its result is confirmed, backing up when a win proves false.

mod checks;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use nub_model::{OracleError, Program, Runner};
use nub_oracle::flags::Flag;
use nub_oracle::{Test, interrupt};
use nub_reducers::{Ending, Execution, Settings, count_tokens};
use nub_store::reduction::{SessionState, Trace, Verdicts};

use self::checks::FEWEST_FINAL_CHECKS;
use super::in_place::Disk;
use super::progress::{Follower, Progress, Stop};
use super::questions::{Questions, fails};
use super::start::Start;
use super::{Budget, Counts, Error, Event, Options, Repetition, Summary, Tally};

/// A flaky test misses some wins, so the search is repeated until this many in a row gain nothing.
const FRUITLESS_FLAKY_SEARCHES: u32 = 2;

pub(super) struct Plan {
    pub(super) start: Start,
    pub(super) trace: Trace,
    pub(super) verdicts: Verdicts,
    /// How many steps of the trace an interrupted search began after.
    pub(super) search_start: usize,
    pub(super) repetition: Option<Repetition>,
}

impl Plan {
    pub(super) fn fresh(original: Program, start: Start, verdicts: Verdicts) -> Self {
        Self { start, trace: Trace::new(original), verdicts, search_start: 0, repetition: None }
    }
}

pub(super) fn run(
    plan: Plan,
    test: &dyn Test,
    runner: Option<&dyn Runner>,
    options: &Options,
    disk: Option<&mut Disk>,
    watch: &mut dyn FnMut(Event),
) -> Result<Summary, Error> {
    let Plan { start, trace, verdicts, search_start, repetition } = plan;
    let Start { baseline, runs, is_flaky, began } = start;
    let best = trace.program_after(trace.steps.len())?;
    watch(Event::Started { baseline: &baseline, program: &best });

    let mut settings = options.settings.clone();
    settings.compiler_flags.extend(baseline.compiler_flags);
    settings.entry_points.extend(baseline.entry_points);
    settings.first_log = baseline.log;
    // A guess that waits for a licence is made after the answer that would have spared it.
    settings.jobs = settings.jobs.min(baseline.licences.unwrap_or(usize::MAX));
    settings.execution = match baseline.executes {
        Some(true) => Execution::Runs,
        Some(false) => Execution::Never,
        None => settings.execution,
    };
    let questions = Questions {
        test,
        verdicts,
        budget: options.budget,
        reserve: if matches!(options.budget, Some(Budget::Runs(..20))) { 1 } else { FEWEST_FINAL_CHECKS.into() },
        began,
        counts: Mutex::new(Counts { runs, ..Counts::default() }),
        repetition,
        cache_only: false.into(),
        witness: Mutex::new(best.clone()),
    };
    let progress = Progress { trace, best, disk, watch, audits: 0, rounds: 0, passes: BTreeMap::new() };
    let mut search = Search { questions, progress, settings, runner, options, search_start, confirmation: None };
    let mut flags = test.flags();
    let ending = match search.reduce(is_flaky).and_then(|ending| search.shrink_flags(&mut flags).map(|()| ending)) {
        Err(Error::Oracle(OracleError::Interrupted)) => Ending::Interrupted,
        Err(Error::Oracle(OracleError::BudgetSpent)) => Ending::BudgetSpent,
        other => other?,
    };
    if ending == Ending::Interrupted && search.confirmation.is_none() {
        search.return_to_smallest()?;
    }
    let (log, reproduction) = search.confirmation.unwrap_or_default();
    Ok(Summary {
        program: search.progress.best,
        trace: search.progress.trace,
        command: test.command(&flags),
        flags,
        failure: baseline.failure,
        log,
        ending,
        counts: search.questions.counts(),
        rounds: search.progress.rounds,
        passes: search.progress.passes,
        reproduction,
        other_failures: test.other_failures(),
        elapsed: began.elapsed(),
    })
}

struct Search<'a> {
    questions: Questions<'a>,
    progress: Progress<'a>,
    settings: Settings,
    runner: Option<&'a dyn Runner>,
    options: &'a Options,
    search_start: usize,
    /// The best program's log and, for a flaky test, how often it failed.
    confirmation: Option<(Vec<u8>, Option<Tally>)>,
}

impl Search<'_> {
    fn reduce(&mut self, mut in_doubt: bool) -> Result<Ending, Error> {
        let is_resumed = !self.progress.trace.steps.is_empty();
        if is_resumed {
            in_doubt |= !fails(self.questions.decide(&self.progress.best, None))?;
        } else if !self.options.skip_empty_check {
            self.refuse_a_test_that_accepts_nothing()?;
        }
        let mut fruitless = 0;
        loop {
            if std::mem::take(&mut in_doubt) {
                self.recover()?;
            }
            let steps_before = self.search_start;
            let stop = self.search_once()?;
            if matches!(stop, Stop::Ended(Ending::BudgetSpent)) {
                self.return_to_smallest()?;
            }
            self.search_start = self.progress.trace.steps.len();
            fruitless = if self.search_start == steps_before { fruitless + 1 } else { 0 };
            match stop {
                Stop::LeftTheTrace => {}
                Stop::Doubt => in_doubt = true,
                Stop::Ended(Ending::Interrupted) => return Ok(Ending::Interrupted),
                Stop::Ended(ending) if !self.confirm(ending)? => {
                    in_doubt = true;
                    if ending == Ending::BudgetSpent {
                        // A result that may not fail is worse than a budget overrun.
                        self.questions.budget = None;
                        self.recover()?;
                        return Ok(ending);
                    }
                }
                Stop::Ended(Ending::Finished)
                    if self.questions.repetition.is_some()
                        && self.options.stop_at_share_removed.is_none()
                        && fruitless < FRUITLESS_FLAKY_SEARCHES =>
                {
                    self.questions.verdicts.clear()?;
                }
                Stop::Ended(ending) => return Ok(ending),
            }
        }
    }

    fn save(&mut self) -> Result<(), Error> {
        *self.questions.witness.lock().unwrap() = self.progress.best.clone();
        let state = SessionState {
            test: self.questions.test.fingerprint(),
            search_start: self.search_start,
            failure_rate: self.questions.repetition.map(|repetition| repetition.rate),
        };
        let Progress { disk, trace, best, .. } = &mut self.progress;
        Ok(disk.as_mut().map_or(Ok(()), |disk| disk.save(trace, &state, best))?)
    }

    fn search_once(&mut self) -> Result<Stop, Error> {
        self.save()?;
        self.confirmation = None;
        let from = self.progress.trace.program_after(self.search_start)?;
        self.questions.cache_only.store(self.search_start < self.progress.trace.steps.len(), Relaxed);
        let original_bytes = self.progress.trace.original.byte_count();
        let mut follower = Follower {
            questions: &self.questions,
            progress: &mut self.progress,
            position: self.search_start,
            audits_wins: self.questions.repetition.is_none() && self.options.retries != Some(0),
            jobs: self.settings.jobs.max(1) as u64,
            small_enough: self.options.stop_at_share_removed.map(|share| original_bytes as f64 * (1.0 - share)),
            stop: None,
        };
        let result = nub_reducers::reduce(from, &self.questions, self.runner, &self.settings, &mut follower);
        let (stop, was_catching_up) = (follower.stop, self.questions.cache_only.swap(false, Relaxed));
        interrupt::check()?;
        let ending = match result.map_err(Error::from) {
            Err(Error::Oracle(OracleError::BudgetSpent)) => Ending::BudgetSpent,
            Err(error) => return Err(error),
            Ok(reduction) => {
                self.progress.add_tallies(&reduction);
                reduction.ending
            }
        };
        Ok(stop.unwrap_or(if was_catching_up { Stop::LeftTheTrace } else { Stop::Ended(ending) }))
    }

    /// Some steps, such as expanding headers, grow the program and pay only later. A search that is cut short must not
    /// end on them. Their verdicts stay cached, so resuming retakes them for free.
    fn return_to_smallest(&mut self) -> Result<(), Error> {
        let trace = &self.progress.trace;
        let sizes = std::iter::once(count_tokens(&trace.original)).chain(trace.steps.iter().map(|step| step.tokens));
        let smallest = sizes.enumerate().min_by_key(|&(steps, tokens)| (tokens, Reverse(steps)));
        match smallest.filter(|&(steps, _)| steps < trace.steps.len()) {
            Some((steps, _)) => self.go_back_to(steps),
            None => Ok(()),
        }
    }

    fn go_back_to(&mut self, steps: usize) -> Result<(), Error> {
        self.progress.trace.steps.truncate(steps);
        self.progress.best = self.progress.trace.program_after(steps)?;
        self.search_start = self.search_start.min(steps);
        self.save()
    }

    fn shrink_flags(&mut self, flags: &mut Vec<Flag>) -> Result<(), Error> {
        interrupt::check()?;
        let all = flags.clone();
        nub_reducers::keep_needed(all.len(), |kept| {
            self.progress.trying("flags", &self.questions);
            let kept: Vec<Flag> = kept.iter().map(|&index| all[index].clone()).collect();
            let still_fails = match self.questions.decide(&self.progress.best, Some(&kept)) {
                Err(OracleError::Infrastructure(_)) if self.questions.machine_works()? => false,
                other => fails(other)?,
            };
            if still_fails && kept.len() < flags.len() {
                *flags = kept;
            }
            Ok(still_fails)
        })?;
        Ok(())
    }
}
