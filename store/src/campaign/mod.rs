//! A campaign on disk: append-only journals of records, packs of the bytes that they refer to, and an index.
//!
//! Each process writes files of its own, so commands can run side by side, and nothing is ever rewritten.

mod builds;
mod garbage;
mod index;
mod journal;
mod pack;
mod record;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use builds::Builds;
pub use garbage::{Collected, collect_garbage};
pub use index::Index;
pub use journal::{Batch, Entry, History, Writer};
pub use pack::Blob;
pub use record::{Case, Decision, Fact, FailureRef, Finding, Observation, Record, Run, Status, StoredExit, StoredFile};

const FORMAT: u32 = 1;
const FORMAT_PREFIX: &str = "nub campaign format ";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{} holds no results; `nub run` and `nub import` add some", .0.display())]
    Missing(PathBuf),
    #[error("{} has format {found}, and this nub reads up to {FORMAT}; use a newer nub", path.display())]
    TooNew { path: PathBuf, found: u32 },
    #[error("{} is damaged: {what}", path.display())]
    Damaged { path: PathBuf, what: String },
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

fn at(path: &Path) -> impl Fn(io::Error) -> StoreError {
    move |cause| StoreError::Io { path: path.to_owned(), cause }
}

#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

impl Store {
    /// Opens a store that already holds a campaign.
    pub fn open(root: &Path) -> Result<Self, StoreError> {
        let path = root.join("journal/format");
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(StoreError::Missing(root.to_owned())),
            other => other.map_err(at(&path))?,
        };
        match text.trim().strip_prefix(FORMAT_PREFIX).and_then(|number| number.parse().ok()) {
            Some(1..=FORMAT) => Ok(Self { root: std::path::absolute(root).map_err(at(root))? }),
            Some(found) => Err(StoreError::TooNew { path: root.to_owned(), found }),
            None => Err(StoreError::Damaged { path, what: format!("it should read `{FORMAT_PREFIX}{FORMAT}`") }),
        }
    }

    pub fn open_or_create(root: &Path) -> Result<Self, StoreError> {
        match Self::open(root) {
            Err(StoreError::Missing(_)) => {}
            other => return other,
        }
        let journal = root.join("journal");
        let create = || {
            fs::create_dir_all(&journal)?;
            let (mut file, path) =
                tempfile::Builder::new().make_in(&journal, |path| File::create_new(path))?.into_parts();
            writeln!(file, "{FORMAT_PREFIX}{FORMAT}")?;
            file.sync_all()?;
            path.persist(journal.join("format")).map_err(|failed| failed.error)
        };
        create().map_err(at(&journal))?;
        Self::open(root)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where the trace that ends in a reduced case is kept.
    pub fn trace_path(&self, reduced: nub_model::Digest) -> PathBuf {
        self.root.join("traces").join(format!("{reduced:.16}.jsonl"))
    }

    fn journal_folder(&self) -> PathBuf {
        self.root.join("journal")
    }
}

/// Takes an exclusive lock, which ends with the file or the process. `None` means that another holds it.
fn lock(path: &Path, wait: bool) -> Result<Option<File>, StoreError> {
    use rustix::fs::FlockOperation::{LockExclusive, NonBlockingLockExclusive};
    let file = File::options().create(true).append(true).open(path).map_err(at(path))?;
    match rustix::fs::flock(&file, if wait { LockExclusive } else { NonBlockingLockExclusive }) {
        Ok(()) => Ok(Some(file)),
        Err(rustix::io::Errno::WOULDBLOCK) => Ok(None),
        Err(error) => Err(at(path)(error.into())),
    }
}
