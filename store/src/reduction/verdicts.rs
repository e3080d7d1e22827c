//! Verdicts by content, appended to a file as they arrive.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use nub_model::{Answer, Digest, Verdict};

use super::trace::Bytes;
use super::{Error, append, replace_file};

const HEADER: &str = "{\"format\":\"nub-verdicts\",\"version\":2}\n";

/// The default keeps them in memory only.
#[derive(Default)]
pub struct Verdicts {
    known: Mutex<HashMap<Digest, Answer>>,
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
        let entries = lines.lines().filter_map(|line| serde_json::from_str(line).ok());
        let known = entries.map(|(program, verdict, Bytes(log))| (program, Answer { verdict, log })).collect();
        Ok(Self { known: Mutex::new(known), path: Some(path) })
    }

    pub fn get(&self, program: Digest) -> Option<Answer> {
        self.known.lock().unwrap().get(&program).cloned()
    }

    /// The log of an interesting answer is kept too: the search reads it, and must ask the same questions on resuming.
    pub fn insert(&self, program: Digest, answer: &Answer) -> Result<(), Error> {
        let verdict = answer.verdict;
        let log = if verdict == Verdict::Interesting { answer.log.clone() } else { Vec::new() };
        let line = format!("{}\n", serde_json::json!([program, verdict, Bytes(log.clone())]));
        let mut known = self.known.lock().unwrap();
        known.insert(program, Answer { verdict, log });
        self.path.as_ref().map_or(Ok(()), |path| append(path, line.as_bytes()))
    }

    pub fn clear(&self) -> Result<(), Error> {
        self.known.lock().unwrap().clear();
        self.path.as_ref().map_or(Ok(()), |path| replace_file(path, HEADER.as_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interesting_answer_comes_back_with_its_log() {
        let folder = tempfile::tempdir().unwrap();
        let open = || Verdicts::open(folder.path().join("verdicts.jsonl")).unwrap();
        let answer = |verdict| Answer { verdict, log: b"in function \xff\n".to_vec() };
        open().insert(Digest::of(b"win"), &answer(Verdict::Interesting)).unwrap();
        open().insert(Digest::of(b"loss"), &answer(Verdict::Uninteresting)).unwrap();
        assert_eq!(open().get(Digest::of(b"win")), Some(answer(Verdict::Interesting)));
        assert_eq!(open().get(Digest::of(b"loss")), Some(Verdict::Uninteresting.into()));
    }
}
