//! Writes a report's files without losing anything that a person wrote.
//!
//! The folder lists the hash of each file that nub put there. Only a file that still has its hash is replaced or removed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use nub_model::{Digest, SourceFile};
use rayon::prelude::*;

const LEDGER: &str = ".nub-report";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Replace {
    OwnFiles,
    AnyFile,
}

#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error("cannot write {}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{} was edited, or nub did not write it; move it, choose another folder or pass --force", .0.display())]
    Foreign(PathBuf),
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> FolderError {
    move |source| FolderError::Io { path: path.to_owned(), source }
}

type Ledger = BTreeSet<(String, Digest)>;

pub fn write(folder: &Path, files: &[SourceFile], replace: Replace) -> Result<(), FolderError> {
    fs::create_dir_all(folder).map_err(at(folder))?;
    let old = read_ledger(folder);
    let name = |file: &SourceFile| file.path.to_string_lossy().into_owned();
    let on_disk = |name: &str| fs::read(folder.join(name)).ok().map(|bytes| Digest::of(&bytes));
    let new: BTreeMap<_, _> = files.par_iter().map(|file| (name(file), (Digest::of(&file.bytes), file))).collect();
    let mut changed = Vec::new();
    for (name, (digest, file)) in &new {
        let (path, found) = (folder.join(name), on_disk(name));
        let is_own = found.is_some_and(|found| old.contains(&(name.clone(), found)));
        match path.symlink_metadata() {
            _ if found == Some(*digest) => {}
            Ok(_) if !is_own && replace == Replace::OwnFiles => return Err(FolderError::Foreign(path)),
            _ => changed.push(file),
        }
    }
    // Both generations are listed meanwhile, so that an interrupted run can be repeated.
    let new: Ledger = new.iter().map(|(name, (digest, _))| (name.clone(), *digest)).collect();
    write_ledger(folder, &(&old | &new))?;
    changed.par_iter().try_for_each(|file| write_file(&folder.join(&file.path), &file.bytes))?;
    for (name, _) in old.difference(&new).filter(|(name, digest)| on_disk(name) == Some(*digest)) {
        let path = folder.join(name);
        fs::remove_file(&path).map_err(at(&path))?;
        // This stops at the first folder that holds anything else.
        let _ = path.ancestors().skip(1).take_while(|parent| *parent != folder).try_for_each(fs::remove_dir);
    }
    write_ledger(folder, &new)
}

/// A damaged ledger makes every file foreign, which is safe.
fn read_ledger(folder: &Path) -> Ledger {
    let mut ledger: Ledger =
        serde_json::from_slice(&fs::read(folder.join(LEDGER)).unwrap_or_default()).unwrap_or_default();
    ledger.retain(|(name, _)| Path::new(name).components().all(|part| matches!(part, Component::Normal(_))));
    ledger
}

fn write_ledger(folder: &Path, ledger: &Ledger) -> Result<(), FolderError> {
    write_file(&folder.join(LEDGER), &serde_json::to_vec(ledger).expect("names and hashes are JSON"))
}

fn write_file(path: &Path, bytes: &[u8]) -> Result<(), FolderError> {
    let parent = path.parent().unwrap_or(path);
    let mode = if bytes.starts_with(b"#!") { 0o777 } else { 0o666 };
    let write = || {
        fs::create_dir_all(parent)?;
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(parent)?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(at(path))
}
