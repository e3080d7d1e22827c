//! Reducing the user's own files, so that a stopped reduction loses nothing and resumes.

use std::path::{Path, PathBuf};

use nub_model::{Program, Runner, Step};
use nub_oracle::Test;
use nub_reducers::Ending;
use nub_store::reduction::{self as store, Session, SessionLock, SessionState, Trace, WorkingFiles};

use super::search::{self, Plan};
use super::{Error, Event, Options, Repetition, Summary, start};

/// Where a reduction left things, apart from the files themselves.
#[derive(Clone, Debug)]
pub struct Kept {
    pub backups: Vec<PathBuf>,
    pub trace: PathBuf,
    /// The folder of each of [`Summary::other_failures`].
    pub other_failures: Vec<PathBuf>,
}

pub(super) struct Disk {
    files: WorkingFiles,
    session: Session,
    wants_backups: bool,
    backups: Vec<PathBuf>,
}

impl Disk {
    pub(super) fn save(&mut self, trace: &Trace, state: &SessionState, best: &Program) -> Result<(), store::Error> {
        if std::mem::take(&mut self.wants_backups) {
            self.backups = self.files.back_up(&trace.original)?;
        }
        // The files go first: a trace that is too long is cut to fit them, but one that is too short is of no use.
        self.files.replace(best)?;
        self.session.save(trace, state)
    }

    /// Puts the original back and ends the reduction. Returns the trace, which is left whole.
    pub(super) fn restore(&mut self, original: &Program) -> Result<PathBuf, store::Error> {
        self.files.replace(original)?;
        self.session.finish().map(|()| self.session.trace_path())
    }

    pub(super) fn advance(&mut self, step: &Step, program: &Program) -> Result<(), store::Error> {
        self.session.append_step(step)?;
        self.files.replace(program)
    }
}

pub fn reduce_in_place(
    files: WorkingFiles,
    store: &Path,
    wants_backups: bool,
    test: &mut dyn Test,
    runner: Option<&dyn Runner>,
    options: &Options,
    watch: &mut dyn FnMut(Event),
) -> Result<(Summary, Kept), Error> {
    let lock = SessionLock::take(store, &files)?;
    let (session, plan) = plan(&lock, files.program(), test, options, watch)?;
    let mut disk = Disk { files, session, wants_backups, backups: Vec::new() };
    let summary = search::run(plan, test, runner, options, Some(&mut disk), watch)?;
    if summary.trace.steps.is_empty() {
        summary.trace.write(&disk.session.trace_path())?;
    }
    if summary.ending == Ending::Finished {
        disk.session.finish()?;
    }
    let others = summary.other_failures.iter();
    let others = others.map(|other| disk.session.save_other_failure(&other.title, &other.program, &other.log));
    let kept = Kept {
        other_failures: others.collect::<Result<_, _>>()?,
        trace: disk.session.trace_path(),
        backups: disk.backups,
    };
    Ok((summary, kept))
}

/// Continues an unfinished reduction if the test still treats its original alike, or else starts from `current`.
fn plan(
    lock: &SessionLock,
    current: &Program,
    test: &mut dyn Test,
    options: &Options,
    watch: &mut dyn FnMut(Event),
) -> Result<(Session, Plan), Error> {
    let mut start_on_current = None;
    if let Some((session, trace, state)) = lock.unfinished(current).filter(|_| !options.start_afresh) {
        let is_untouched = trace.steps.is_empty();
        let retries = if is_untouched || state.failure_rate.is_some() { options.retries } else { Some(0) };
        match start::establish(test, &trace.original, &Options { retries, ..options.clone() }, watch) {
            Ok(mut start) if test.fingerprint() == state.test => {
                watch(Event::Note(&format!("resuming after step {}", trace.steps.len())));
                // The same hints lead the search to the same questions, whose answers are cached.
                start.baseline.log = session.first_log();
                let repetition = state.failure_rate.map(|rate| Repetition { rate });
                start.is_flaky &= repetition.is_none();
                let verdicts = session.verdicts()?;
                return Ok((session, Plan { start, trace, verdicts, search_start: state.search_start, repetition }));
            }
            result if is_untouched => start_on_current = Some(result?),
            Ok(_) | Err(Error::Refused(_)) => {
                watch(Event::Note("the test has changed since the last run, so its verdicts are not used"));
            }
            Err(error) => return Err(error),
        }
    }
    let start = start_on_current.map_or_else(|| start::establish(test, current, options, watch), Ok)?;
    let session = lock.begin(current, &start.baseline.log)?;
    let verdicts = session.verdicts()?;
    Ok((session, Plan::fresh(current.clone(), start, verdicts)))
}
