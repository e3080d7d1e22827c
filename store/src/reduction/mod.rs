//! What a reduction keeps on disk: the user's files, the trace and the verdicts that let it resume.

mod files;
mod session;
mod trace;
mod verdicts;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use files::WorkingFiles;
pub use session::{Session, SessionLock, SessionState};
pub use trace::{BadStep, Trace};
pub use verdicts::Verdicts;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("{}: {problem}", path.display())]
    Unusable { path: PathBuf, problem: String },
}

impl Error {
    fn unusable(path: &Path, problem: impl ToString) -> Self {
        Self::Unusable { path: path.to_owned(), problem: problem.to_string() }
    }
}

fn cannot(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Io { action, path: path.to_owned(), cause }
}

/// New contents, complete and on disk, that have not yet replaced `path`.
struct Staged {
    path: PathBuf,
    temporary: PathBuf,
}

impl Staged {
    /// The temporary name is fixed, so that the next run replaces one that SIGKILL left.
    fn write(path: &Path, bytes: &[u8], permissions_of: &Path) -> Result<Self, Error> {
        let name = nub_model::Digest::of(path.as_os_str().as_encoded_bytes());
        let staged = Self { path: path.to_owned(), temporary: path.with_file_name(format!(".nub-{name:.12}")) };
        let write = || {
            let _ = fs::remove_file(&staged.temporary);
            let mut file = File::create_new(&staged.temporary)?;
            if let Ok(model) = permissions_of.metadata() {
                file.set_permissions(model.permissions())?;
            }
            file.write_all(bytes)?;
            file.sync_data()
        };
        write().map_err(cannot("write", path))?;
        Ok(staged)
    }

    fn commit(self) -> Result<(), Error> {
        fs::rename(&self.temporary, &self.path).map_err(cannot("replace", &self.path))
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.temporary);
    }
}

/// Leaves `path` with either its old contents or all of `bytes`, whatever happens.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(cannot("create", folder))?;
    }
    Staged::write(path, bytes, path)?.commit()
}

fn append(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    File::options().append(true).open(path).and_then(|mut file| file.write_all(bytes)).map_err(cannot("write", path))
}
