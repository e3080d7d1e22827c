//! The folder of one reduction, `reductions/<files>-<original>/` in the store.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use nub_model::{Digest, Program, Step};
use rustix::fs::{FlockOperation, flock};
use serde::{Deserialize, Serialize};

use super::{Error, Trace, Verdicts, WorkingFiles, append, cannot, replace_file, trace};

const VERSION: u32 = 1;
const TRACE: &str = "trace.jsonl";
/// Exists only while the reduction is unfinished.
const STATE: &str = "state.json";
const VERDICTS: &str = "verdicts.jsonl";
const FIRST_LOG: &str = "first.log";

/// What a later run needs besides the trace and the verdicts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionState {
    /// The fingerprint of the test that gave the verdicts.
    pub test: Digest,
    /// How many steps of the trace came before the latest search.
    pub search_start: usize,
    /// How often the original fails, if the test proved flaky.
    pub failure_rate: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct StoredState {
    version: u32,
    #[serde(flatten)]
    state: SessionState,
}

/// The sole right to reduce a set of files.
pub struct SessionLock {
    parent: PathBuf,
    name: String,
    _file: File,
}

impl SessionLock {
    pub fn take(store: &Path, files: &WorkingFiles) -> Result<Self, Error> {
        let parent = store.join("reductions");
        fs::create_dir_all(&parent).map_err(cannot("create", &parent))?;
        let name =
            format!("{:.8}", Digest::of_parts(files.targets().iter().map(|path| path.as_os_str().as_encoded_bytes())));
        let path = parent.join(format!(".{name}.lock"));
        let file = File::create(&path).map_err(cannot("create", &path))?;
        // Any other error means a file system without locks, which is no reason to stop.
        if flock(&file, FlockOperation::NonBlockingLockExclusive) == Err(rustix::io::Errno::WOULDBLOCK) {
            return Err(Error::unusable(&files.homes()[0], "another nub is reducing this file"));
        }
        Ok(Self { parent, name, _file: file })
    }

    /// The latest unfinished reduction that passed through `current`, with its trace cut back to that point.
    pub fn unfinished(&self, current: &Program) -> Option<(Session, Trace, SessionState)> {
        let folders = fs::read_dir(&self.parent).ok()?.flatten();
        let own = folders.filter(|entry| entry.file_name().to_string_lossy().starts_with(&self.name));
        let mut dated: Vec<_> = own
            .filter_map(|entry| Some((entry.path().join(STATE).metadata().ok()?.modified().ok()?, entry.path())))
            .collect();
        dated.sort();
        dated.into_iter().rev().find_map(|(_, folder)| {
            let StoredState { version, mut state } =
                serde_json::from_slice(&fs::read(folder.join(STATE)).ok()?).ok()?;
            let mut trace = Trace::read(&folder.join(TRACE)).ok().filter(|_| version == VERSION)?;
            trace.steps.truncate(position_in(&trace, current)?);
            state.search_start = state.search_start.min(trace.steps.len());
            Some((Session { folder }, trace, state))
        })
    }

    /// Replaces any earlier reduction of the same files from the same original.
    pub fn begin(&self, original: &Program, first_log: &[u8]) -> Result<Session, Error> {
        let folder = self.parent.join(format!("{}-{:.8}", self.name, original.digest()));
        if folder.exists() {
            fs::remove_dir_all(&folder).map_err(cannot("remove", &folder))?;
        }
        replace_file(&folder.join(FIRST_LOG), first_log)?;
        Ok(Session { folder })
    }
}

/// How many steps lead to `current`. If nub died between the files of one step, that step counts as done.
fn position_in(trace: &Trace, current: &Program) -> Option<usize> {
    let mut before = trace.original.clone();
    let mut position = (before == *current).then_some(0);
    for (after, count) in trace.replay().map_while(Result::ok).zip(1..) {
        let mut files = current.files.iter().enumerate();
        let between = files.all(|(index, file)| [&before, &after].iter().any(|end| end.files.get(index) == Some(file)));
        if between && before != *current && after.files.len() == current.files.len() {
            position = Some(count);
        }
        before = after;
    }
    position
}

pub struct Session {
    folder: PathBuf,
}

impl Session {
    pub fn trace_path(&self) -> PathBuf {
        self.folder.join(TRACE)
    }

    pub fn first_log(&self) -> Vec<u8> {
        fs::read(self.folder.join(FIRST_LOG)).unwrap_or_default()
    }

    pub fn verdicts(&self) -> Result<Verdicts, Error> {
        Verdicts::open(self.folder.join(VERDICTS))
    }

    pub fn save(&self, trace: &Trace, state: &SessionState) -> Result<(), Error> {
        trace.write(&self.trace_path())?;
        let stored = serde_json::json!(StoredState { version: VERSION, state: state.clone() });
        replace_file(&self.folder.join(STATE), stored.to_string().as_bytes())
    }

    pub fn append_step(&self, step: &Step) -> Result<(), Error> {
        append(&self.trace_path(), &trace::step_line(step))
    }

    /// Keeps a different failure met on the way, and returns its folder.
    pub fn save_other_failure(&self, title: &str, program: &Program, log: &[u8]) -> Result<PathBuf, Error> {
        let folder = self.folder.join(format!("other-{:.8}", Digest::of(title.as_bytes())));
        replace_file(&folder.join("failure.log"), log)?;
        program.files.iter().try_for_each(|file| replace_file(&folder.join(&file.path), &file.bytes))?;
        Ok(folder)
    }

    /// Drops what only a resumption needs.
    pub fn finish(&self) -> Result<(), Error> {
        let remove = |path: PathBuf| fs::remove_file(&path).map_err(cannot("remove", &path));
        [STATE, VERDICTS].map(|name| self.folder.join(name)).into_iter().try_for_each(remove)
    }
}

#[cfg(test)]
mod tests {
    use nub_model::{Edit, Patch, SourceFile};

    use super::*;

    fn pair(first: &str, second: &str) -> Program {
        Program { files: vec![SourceFile::new("a", first), SourceFile::new("b", second)] }
    }

    #[test]
    fn files_are_placed_in_the_trace_even_halfway_through_a_step() {
        let patches = [0, 1].map(|file| Patch { file, range: 0..1, replacement: Vec::new() }).to_vec();
        let step =
            Step { pass: String::new(), edit: Edit { patches }, result: pair("2", "4").digest(), tokens: 2, runs: 1 };
        let trace = Trace { original: pair("12", "34"), steps: vec![step] };
        let positions = [pair("12", "34"), pair("2", "34"), pair("2", "4"), pair("2", "5")];
        assert_eq!(positions.map(|files| position_in(&trace, &files)), [Some(0), Some(1), Some(1), None]);
    }
}
