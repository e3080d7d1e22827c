//! A sled database of values that can be worked out again. Nothing here can fail: a value is found, or it is not.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use nub_model::Digest;

use super::{Store, lock};

/// The `statfs` types of NFS, SMB, SMB2, AFS, Ceph, Lustre, GPFS, BeeGFS, PanFS and FUSE.
const NETWORK_FILE_SYSTEMS: [u32; 10] = [
    0x6969,
    0xff53_4d42,
    0xfe53_4d42,
    0x5346_414f,
    0x00c3_6400,
    0x0bd0_0bd0,
    0x4750_4653,
    0x1983_0326,
    0xaad7_aaea,
    0x6573_5546,
];

pub struct Index {
    /// sled admits one process, so any other goes without. The lock is dropped last.
    open: Option<(sled::Db, File)>,
}

impl Store {
    pub fn index(&self) -> Index {
        let Some(home) = local_home(&self.root) else { return Index { open: None } };
        let folder = home.join("index");
        let turn = lock(&home.join("index.lock"), false).ok().flatten();
        let database = turn.as_ref().and_then(|_| {
            open(&folder).or_else(|| {
                fs::remove_dir_all(&folder).ok()?;
                open(&folder)
            })
        });
        Index { open: database.zip(turn) }
    }
}

/// sled relies on local locks and writes, so the index of a shared store lives in the user's runtime folder, if any.
fn local_home(root: &Path) -> Option<PathBuf> {
    if !rustix::fs::statfs(root).is_ok_and(|disk| NETWORK_FILE_SYSTEMS.contains(&(disk.f_type as u32))) {
        return Some(root.to_owned());
    }
    let name = Digest::of(root.canonicalize().ok()?.as_os_str().as_encoded_bytes());
    let home = Path::new(&std::env::var_os("XDG_RUNTIME_DIR")?).join(format!("nub/{name:.16}"));
    fs::create_dir_all(&home).ok().map(|()| home)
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
