//! Finds installed programs.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nub_model::OracleError;
use rustix::fs::{Access, access};

use crate::error::infrastructure;

pub(crate) fn is_executable(path: &Path) -> bool {
    path.is_file() && access(path, Access::EXEC_OK).is_ok()
}

/// Where a shell would find `name`.
pub fn find(name: impl AsRef<OsStr>) -> Option<PathBuf> {
    find_on(name.as_ref(), &std::env::var_os("PATH").unwrap_or_default())
}

pub(crate) fn find_on(name: &OsStr, search_path: &OsStr) -> Option<PathBuf> {
    let found = match name.as_encoded_bytes().contains(&b'/') {
        true => Some(PathBuf::from(name)).filter(|path| is_executable(path)),
        false => std::env::split_paths(search_path).map(|folder| folder.join(name)).find(|path| is_executable(path)),
    };
    std::path::absolute(found?).ok()
}

/// One of the running binary's hidden commands: `worker` and `remote` call back into this crate.
pub(crate) fn own_command(name: &str) -> Result<Vec<OsString>, OracleError> {
    let binary = std::env::current_exe().map_err(|error| infrastructure("cannot find nub's own binary", error))?;
    Ok(vec![binary.into(), name.into()])
}

/// `name`, then its numbered versions such as `clang-19`, newest first.
pub(crate) fn versions_of(name: &str) -> impl Iterator<Item = PathBuf> {
    find(name).into_iter().chain(numbered(name).rev().map(|(_, path)| path))
}

/// Oldest first.
pub(crate) fn numbered(name: &str) -> impl DoubleEndedIterator<Item = (u32, PathBuf)> {
    (5..=40).filter_map(move |number| Some((number, find(format!("{name}-{number}"))?)))
}

/// Changes when the file is rebuilt or replaced, without reading a binary that may hold gigabytes.
pub(crate) fn stamp(path: &Path) -> String {
    let stamp = |file: std::fs::Metadata| format!("{} {}.{}", file.size(), file.mtime(), file.mtime_nsec());
    path.metadata().map(stamp).unwrap_or_default()
}
