//! Logs and sources, laid end to end in one file per writer. A million small files would be slow to write and to copy.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use nub_model::Digest;
use serde::{Deserialize, Serialize};

use super::{Store, StoreError, at};

/// Where some bytes are, and their hash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blob {
    pub sha256: Digest,
    pub length: u64,
    pack: Box<str>,
    offset: u64,
}

impl Store {
    pub fn read(&self, blob: &Blob) -> Result<Vec<u8>, StoreError> {
        let path = self.pack_path(&blob.pack);
        let damaged = || StoreError::Damaged { path: path.clone(), what: format!("{:.12} is lost", blob.sha256) };
        let file = File::open(&path).map_err(at(&path))?;
        if blob.offset.saturating_add(blob.length) > file.metadata().map_err(at(&path))?.len() {
            return Err(damaged());
        }
        let mut bytes = vec![0; blob.length as usize];
        file.read_exact_at(&mut bytes, blob.offset).map_err(at(&path))?;
        if Digest::of(&bytes) == blob.sha256 { Ok(bytes) } else { Err(damaged()) }
    }

    pub(super) fn pack_path(&self, name: &str) -> PathBuf {
        self.journal_folder().join(format!("{}.pack", name.replace('/', "")))
    }
}

pub(super) struct PackWriter {
    name: Box<str>,
    path: PathBuf,
    file: Option<File>,
    length: u64,
    known: HashMap<Digest, Blob>,
}

impl PackWriter {
    pub fn new(store: &Store, name: &str) -> Self {
        Self { name: name.into(), path: store.pack_path(name), file: None, length: 0, known: HashMap::new() }
    }

    pub fn reuse(&mut self, blob: &Blob) {
        self.known.entry(blob.sha256).or_insert_with(|| blob.clone());
    }

    pub fn put(&mut self, bytes: &[u8]) -> Result<Blob, StoreError> {
        let sha256 = Digest::of(bytes);
        if let Some(blob) = self.known.get(&sha256) {
            return Ok(blob.clone());
        }
        let file = match &mut self.file {
            Some(file) => file,
            empty => empty.insert(File::create_new(&self.path).map_err(at(&self.path))?),
        };
        file.write_all_at(bytes, self.length).map_err(at(&self.path))?;
        let blob = Blob { sha256, length: bytes.len() as u64, pack: self.name.clone(), offset: self.length };
        self.length += blob.length;
        self.reuse(&blob);
        Ok(blob)
    }

    pub fn sync(&self) -> Result<(), StoreError> {
        self.file.as_ref().map_or(Ok(()), File::sync_data).map_err(at(&self.path))
    }
}
