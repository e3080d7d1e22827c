//! Journals: one JSON record a line, in one file per writer.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use nub_model::Digest;
use serde::{Deserialize, Serialize};

use super::builds::size_below;
use super::pack::PackWriter;
use super::{Blob, Record, Store, StoreError, at, lock};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Microseconds since 1970. The records of one batch share a time.
    pub at: u64,
    pub record: Record,
}

#[derive(Debug, Default)]
pub struct History {
    /// Oldest first.
    pub entries: Vec<Entry>,
    /// Lines that could not be read. The rest of their file still counts.
    pub damage: Vec<StoreError>,
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_micros() as u64)
}

/// Unique even among machines that share the folder.
fn fresh_name() -> String {
    use std::hash::{BuildHasher, RandomState};
    let random = Digest::of(&RandomState::new().hash_one(std::process::id()).to_le_bytes());
    format!("{}-{random:.8}", now() / 1000)
}

impl Store {
    pub fn history(&self) -> Result<History, StoreError> {
        let mut history = History::default();
        for path in self.files_ending("jsonl")? {
            read_journal(&path, &mut history).map_err(at(&path))?;
        }
        history.entries.sort_by_key(|entry| entry.at);
        Ok(history)
    }

    /// For records that each stand alone, such as finished runs.
    pub fn writer(&self) -> Writer {
        let name = fresh_name();
        let path = self.journal_folder().join(format!("{name}.jsonl"));
        Writer { pack: PackWriter::new(self, &name), path, file: None }
    }

    /// For records that appear together or not at all. It waits for any other batch, so what the caller reads from the
    /// store after this call includes all earlier batches.
    pub fn batch(&self) -> Result<Batch, StoreError> {
        let turn = lock(&self.journal_folder().join("batch.lock"), true)?;
        self.files_ending("partial")?.iter().for_each(|abandoned| discard(abandoned));
        let name = fresh_name();
        let path = self.journal_folder().join(format!("{name}.partial"));
        let file = File::create_new(&path).map_err(at(&path))?;
        Ok(Batch { pack: PackWriter::new(self, &name), path, file, _turn: turn })
    }

    /// Returns the bytes freed. A batch that is under way has already done this.
    pub(super) fn discard_abandoned_batches(&self) -> Result<u64, StoreError> {
        let Some(_turn) = lock(&self.journal_folder().join("batch.lock"), false)? else { return Ok(0) };
        let abandoned = self.files_ending("partial")?;
        let bytes = abandoned.iter().map(|path| size_below(path) + size_below(&path.with_extension("pack"))).sum();
        abandoned.iter().for_each(|path| discard(path));
        Ok(bytes)
    }

    fn files_ending(&self, extension: &str) -> Result<Vec<PathBuf>, StoreError> {
        let folder = self.journal_folder();
        let listed = fs::read_dir(&folder).and_then(|files| files.map(|file| Ok(file?.path())).collect());
        let mut paths: Vec<_> = listed.map_err(at(&folder))?;
        paths.retain(|path| path.extension().is_some_and(|found| found == extension));
        paths.sort();
        Ok(paths)
    }
}

fn read_journal(path: &Path, history: &mut History) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(1 << 20, File::open(path)?);
    let mut line = Vec::new();
    for number in 1.. {
        line.clear();
        reader.read_until(b'\n', &mut line)?;
        // A line with no end is still being written, or its writer was killed.
        if !line.ends_with(b"\n") {
            break;
        }
        match serde_json::from_slice(&line) {
            Ok(entry) => history.entries.push(entry),
            Err(_) => {
                let what = format!("line {number} is not a record, and is skipped");
                history.damage.push(StoreError::Damaged { path: path.to_owned(), what });
            }
        }
    }
    Ok(())
}

/// Bytes reach the disk before the records that refer to them.
fn write_durably(pack: &PackWriter, file: &File, path: &Path, records: Vec<Record>) -> Result<Vec<Entry>, StoreError> {
    pack.sync()?;
    let time = now();
    let entries: Vec<_> = records.into_iter().map(|record| Entry { at: time, record }).collect();
    let write = || {
        let mut buffered = BufWriter::with_capacity(1 << 16, file);
        for entry in &entries {
            serde_json::to_writer(&mut buffered, entry)?;
            buffered.write_all(b"\n")?;
        }
        buffered.flush()?;
        file.sync_data()
    };
    write().map_err(at(path))?;
    Ok(entries)
}

fn sync_folder_of(path: &Path) -> Result<(), StoreError> {
    let folder = path.parent().unwrap_or(path);
    File::open(folder).and_then(|folder| folder.sync_all()).map_err(at(folder))
}

/// The pack goes first, so that being killed here leaves nothing unmarked.
fn discard(partial: &Path) {
    if partial.exists() {
        let _ = fs::remove_file(partial.with_extension("pack"));
        let _ = fs::remove_file(partial);
    }
}

pub struct Writer {
    pack: PackWriter,
    path: PathBuf,
    file: Option<File>,
}

impl Writer {
    pub fn put(&mut self, bytes: &[u8]) -> Result<Blob, StoreError> {
        self.pack.put(bytes)
    }

    /// Bytes that the store already holds, and that `put` need not write again.
    pub fn reuse(&mut self, blob: &Blob) {
        self.pack.reuse(blob);
    }

    pub fn append(&mut self, records: Vec<Record>) -> Result<Vec<Entry>, StoreError> {
        let file = match self.file.take() {
            Some(file) => file,
            None => {
                let file = File::create_new(&self.path).map_err(at(&self.path))?;
                sync_folder_of(&self.path)?;
                file
            }
        };
        let written = write_durably(&self.pack, &file, &self.path, records);
        match written {
            Ok(_) => self.file = Some(file),
            // The file may end in half a line, which a further record must not extend.
            Err(_) => self.path.set_file_name(format!("{}.jsonl", fresh_name())),
        }
        written
    }
}

pub struct Batch {
    pack: PackWriter,
    path: PathBuf,
    file: File,
    _turn: Option<File>,
}

impl Batch {
    pub fn put(&mut self, bytes: &[u8]) -> Result<Blob, StoreError> {
        self.pack.put(bytes)
    }

    /// Bytes that the store already holds, and that `put` need not write again.
    pub fn reuse(&mut self, blob: &Blob) {
        self.pack.reuse(blob);
    }

    /// With no records, the store stays exactly as it was.
    pub fn commit(self, records: Vec<Record>) -> Result<Vec<Entry>, StoreError> {
        if records.is_empty() {
            return Ok(Vec::new());
        }
        let entries = write_durably(&self.pack, &self.file, &self.path, records)?;
        fs::rename(&self.path, self.path.with_extension("jsonl")).map_err(at(&self.path))?;
        sync_folder_of(&self.path)?;
        Ok(entries)
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        discard(&self.path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::campaign::Decision;

    fn record(name: &str) -> Record {
        Record::Decision(Decision::Merge { bugs: vec![name.to_owned()] })
    }

    fn records(store: &Store) -> Vec<Record> {
        store.history().unwrap().entries.into_iter().map(|entry| entry.record).collect()
    }

    #[test]
    fn a_journal_cut_at_any_byte_keeps_its_whole_lines() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open_or_create(folder.path()).unwrap();
        let mut writer = store.writer();
        writer.append(vec![record("a"), record("b")]).unwrap();
        let whole = fs::read(&writer.path).unwrap();
        for length in 0..=whole.len() {
            fs::write(&writer.path, &whole[..length]).unwrap();
            let lines = whole[..length].iter().filter(|byte| **byte == b'\n').count();
            assert_eq!(records(&store), [record("a"), record("b")][..lines]);
            assert!(store.history().unwrap().damage.is_empty());
        }
    }

    #[test]
    fn a_damaged_line_is_reported_and_costs_only_itself() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open_or_create(folder.path()).unwrap();
        let mut writer = store.writer();
        writer.append(vec![record("a"), record("b")]).unwrap();
        fs::write(&writer.path, &fs::read(&writer.path).unwrap()[3..]).unwrap();
        assert_eq!(records(&store), [record("b")]);
        assert!(store.history().unwrap().damage[0].to_string().contains("line 1"));
    }

    #[test]
    fn a_batch_counts_only_once_committed() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open_or_create(folder.path()).unwrap();
        let mut dropped = store.batch().unwrap();
        let lost = dropped.put(b"log").unwrap();
        drop(dropped);
        assert!(store.read(&lost).is_err());

        let mut batch = store.batch().unwrap();
        let kept = batch.put(b"log").unwrap();
        assert_eq!(batch.put(b"log").unwrap(), kept);
        batch.commit(vec![record("a")]).unwrap();
        drop(store.batch().unwrap());
        assert_eq!(records(&store), [record("a")]);
        assert_eq!(store.read(&kept).unwrap(), b"log");
    }
}
