//! Verdicts by content, appended to a file as they arrive.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use nub_model::{Digest, Verdict};

use super::{Error, append, replace_file};

const HEADER: &str = "{\"format\":\"nub-verdicts\",\"version\":1}\n";

/// The default keeps them in memory only.
#[derive(Default)]
pub struct Verdicts {
    known: Mutex<HashMap<Digest, Verdict>>,
    path: Option<PathBuf>,
}

impl Verdicts {
    /// This is a cache, so whatever cannot be read is simply not known.
    pub(super) fn open(path: PathBuf) -> Result<Self, Error> {
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        let Some(lines) = text.strip_prefix(HEADER) else {
            replace_file(&path, HEADER.as_bytes())?;
            return Ok(Self { known: Mutex::default(), path: Some(path) });
        };
        if !text.ends_with('\n') {
            append(&path, b"\n")?;
        }
        let known = lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        Ok(Self { known: Mutex::new(known), path: Some(path) })
    }

    pub fn get(&self, program: Digest) -> Option<Verdict> {
        self.known.lock().unwrap().get(&program).copied()
    }

    pub fn insert(&self, program: Digest, verdict: Verdict) -> Result<(), Error> {
        let mut known = self.known.lock().unwrap();
        known.insert(program, verdict);
        let line = format!("{}\n", serde_json::json!([program, verdict]));
        self.path.as_ref().map_or(Ok(()), |path| append(path, line.as_bytes()))
    }

    pub fn clear(&self) -> Result<(), Error> {
        self.known.lock().unwrap().clear();
        self.path.as_ref().map_or(Ok(()), |path| replace_file(path, HEADER.as_bytes()))
    }
}
