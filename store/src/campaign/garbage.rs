//! Frees the space taken by what can be made again.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::builds::{folder_of, size_below};
use super::{Store, StoreError, at, lock};

#[derive(Debug, Default, Serialize)]
pub struct Collected {
    pub bytes: u64,
    /// Left alone, because a running command uses them.
    pub in_use: Vec<PathBuf>,
}

/// Removes builds, the index and what killed imports left. Cases, runs, findings, decisions and traces stay.
pub fn collect_garbage(root: &Path) -> Result<Collected, StoreError> {
    let mut collected = Collected::default();
    let store = match Store::open(root) {
        Err(StoreError::Missing(_)) => None,
        other => Some(other?),
    };
    // A folder that merely has the right name is not nub's: each of these has its lock beside it.
    for folder in [folder_of(root), root.join("index")] {
        let turn = folder.with_extension("lock");
        if !folder.is_dir() || !turn.exists() {
            continue;
        }
        match lock(&turn, false)? {
            Some(_turn) => {
                collected.bytes += size_below(&folder);
                fs::remove_dir_all(&folder).map_err(at(&folder))?;
            }
            None => collected.in_use.push(folder),
        }
    }
    if let Some(store) = store {
        collected.bytes += store.discard_abandoned_batches()?;
    }
    Ok(collected)
}
