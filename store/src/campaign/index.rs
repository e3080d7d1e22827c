//! A sled database of values that can be worked out again. Nothing here can fail: a value is found, or it is not.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::Path;

use nub_model::Digest;

use super::{Store, lock};

pub struct Index {
    /// sled admits one process, so any other goes without. The lock is dropped last.
    open: Option<(sled::Db, File)>,
}

impl Store {
    pub fn index(&self) -> Index {
        let folder = self.root.join("index");
        let turn = lock(&self.root.join("index.lock"), false).ok().flatten();
        let database = turn.as_ref().and_then(|_| {
            open(&folder).or_else(|| {
                fs::remove_dir_all(&folder).ok()?;
                open(&folder)
            })
        });
        Index { open: database.zip(turn) }
    }
}

/// sled asserts on some kinds of damage, so every value is read once before the database is trusted.
fn open(folder: &Path) -> Option<sled::Db> {
    let attempt = || {
        let database = sled::Config::new().path(folder).cache_capacity(64 << 20).flush_every_ms(None).open().ok()?;
        database.iter().all(|entry| entry.is_ok()).then_some(database)
    };
    std::panic::catch_unwind(attempt).ok()?
}

impl Index {
    pub fn get(&self, key: Digest) -> Option<Vec<u8>> {
        let stored = self.open.as_ref()?.0.get(key.0).ok()??;
        let (check, value) = stored.split_at_checked(32)?;
        (check == Digest::of_parts([&key.0, value]).0).then(|| value.to_vec())
    }

    pub fn put(&self, key: Digest, value: &[u8]) {
        if let Some((database, _)) = &self.open {
            let _ = database.insert(key.0, [&Digest::of_parts([&key.0, value]).0, value].concat());
        }
    }

    /// Drops every other key, and writes the index out.
    pub fn keep_only(self, keys: &[Digest]) {
        let Some((database, _)) = &self.open else { return };
        let wanted: HashSet<&[u8]> = keys.iter().map(|key| key.0.as_slice()).collect();
        for key in database.iter().keys().map_while(Result::ok).filter(|key| !wanted.contains(&**key)) {
            let _ = database.remove(key);
        }
        let _ = database.flush();
    }
}
