//! A reduction as its original and a list of edits. On disk it is JSON lines: a header, then one line for each step.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

use nub_model::{Digest, Edit, Patch, Program, SourceFile, Step};
use serde::{Deserialize, Serialize};

use super::{Error, cannot};

const FORMAT: &str = "nub-trace";
const VERSION: u32 = 1;
const MOST_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    pub original: Program,
    pub steps: Vec<Step>,
}

#[derive(Debug, thiserror::Error)]
#[error("step {number} {problem}")]
pub struct BadStep {
    number: usize,
    problem: String,
}

impl Trace {
    pub fn new(original: Program) -> Self {
        Self { original, steps: Vec::new() }
    }

    /// The program after each step, checked against the step's hash.
    pub fn replay(&self) -> impl Iterator<Item = Result<Program, BadStep>> {
        self.steps.iter().zip(1..).scan(self.original.clone(), |program, (step, number)| {
            let problem = match step.edit.apply(program) {
                Ok(next) if next.digest() == step.result => {
                    *program = next.clone();
                    return Some(Ok(next));
                }
                Ok(_) => "gives a program whose hash is not the recorded one".to_owned(),
                Err(error) => format!("cannot be applied: {error}"),
            };
            Some(Err(BadStep { number, problem }))
        })
    }

    pub fn program_after(&self, steps: usize) -> Result<Program, BadStep> {
        self.replay().take(steps).try_fold(self.original.clone(), |_, program| program)
    }

    /// A last line that a crash cut short is left out.
    pub fn read(path: &Path) -> Result<Self, Error> {
        if !path.metadata().map_err(cannot("read", path)).map(|file| file.is_file() && file.len() <= MOST_BYTES)? {
            return Err(Error::unusable(path, "a trace is a regular file of at most 1 GiB"));
        }
        let bytes = std::fs::read(path).map_err(cannot("read", path))?;
        let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes);
        let mut lines =
            bytes.split_inclusive(|&byte| byte == b'\n').zip(1..).filter(|(line, _)| !line.trim_ascii().is_empty());
        let first = lines.next().map_or(&b""[..], |(line, _)| line);
        let stamp = serde_json::from_slice(first).ok().filter(|stamp: &Stamp| stamp.format == FORMAT);
        let Stamp { version, .. } = stamp.ok_or_else(|| Error::unusable(path, "this is not a nub trace"))?;
        if version != VERSION {
            return Err(Error::unusable(
                path,
                format!("this trace has version {version}; nub reads version {VERSION}"),
            ));
        }
        let damaged = |number: usize, error| Error::unusable(path, format!("line {number} is damaged: {error}"));
        let header: Header = serde_json::from_slice(first).map_err(|error| damaged(1, error))?;
        let mut trace = Self::new(header.into_program().map_err(|problem| Error::unusable(path, problem))?);
        for (line, number) in lines {
            match serde_json::from_slice::<StoredStep>(line) {
                Ok(step) => trace.steps.push(step.into()),
                Err(error) if error.is_eof() && !line.ends_with(b"\n") => break,
                Err(error) => return Err(damaged(number, error)),
            }
        }
        Ok(trace)
    }

    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let file = |file: &SourceFile| StoredFile {
            path: Bytes(file.path.as_os_str().as_encoded_bytes().to_vec()),
            text: Bytes(file.bytes.to_vec()),
        };
        let stamp = Stamp { format: FORMAT.to_owned(), version: VERSION };
        let header =
            Header { stamp, hash: self.original.digest(), files: self.original.files.iter().map(file).collect() };
        let lines: Vec<Vec<u8>> = [json_line(&header)].into_iter().chain(self.steps.iter().map(step_line)).collect();
        super::replace_file(path, &lines.concat())
    }
}

pub(super) fn step_line(step: &Step) -> Vec<u8> {
    let patch =
        |Patch { file, range, replacement }: &Patch| (*file, range.start, range.end, Bytes(replacement.clone()));
    let patches = step.edit.patches.iter().map(patch).collect();
    json_line(&StoredStep { pass: step.pass.clone(), tokens: step.tokens, runs: step.runs, hash: step.result, patches })
}

fn json_line(value: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(value).expect("these types have string keys");
    line.push(b'\n');
    line
}

#[derive(Serialize, Deserialize)]
struct Stamp {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Header {
    #[serde(flatten)]
    stamp: Stamp,
    hash: Digest,
    files: Vec<StoredFile>,
}

impl Header {
    fn into_program(self) -> Result<Program, &'static str> {
        let file = |file: StoredFile| SourceFile::new(PathBuf::from(OsString::from_vec(file.path.0)), file.text.0);
        let program = Program { files: self.files.into_iter().map(file).collect() };
        let mut parts = program.files.iter().flat_map(|file| file.path.components());
        if !parts.all(|part| matches!(part, Component::Normal(_))) {
            return Err("it names a file outside its own folder");
        }
        if program.digest() == self.hash { Ok(program) } else { Err("the original's hash is not the recorded one") }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredFile {
    path: Bytes,
    text: Bytes,
}

#[derive(Serialize, Deserialize)]
struct StoredStep {
    pass: String,
    tokens: usize,
    runs: u64,
    hash: Digest,
    /// File, start, end and replacement.
    patches: Vec<(usize, usize, usize, Bytes)>,
}

impl From<StoredStep> for Step {
    fn from(StoredStep { pass, tokens, runs, hash, patches }: StoredStep) -> Self {
        let patch = |(file, start, end, Bytes(replacement))| Patch { file, range: start..end, replacement };
        Self { pass, edit: Edit { patches: patches.into_iter().map(patch).collect() }, result: hash, tokens, runs }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Spelling", try_from = "Spelling")]
pub(super) struct Bytes(pub(super) Vec<u8>);

/// Text where it is UTF-8, so that a trace can be read.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Spelling {
    Text(String),
    Other { hex: String },
}

impl From<Bytes> for Spelling {
    fn from(Bytes(bytes): Bytes) -> Self {
        String::from_utf8(bytes).map_or_else(|other| Self::Other { hex: hex::encode(other.as_bytes()) }, Self::Text)
    }
}

impl TryFrom<Spelling> for Bytes {
    type Error = hex::FromHexError;

    fn try_from(spelling: Spelling) -> Result<Self, Self::Error> {
        match spelling {
            Spelling::Text(text) => Ok(Self(text.into_bytes())),
            Spelling::Other { hex } => hex::decode(hex).map(Self),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(name: &str) -> Trace {
        let edit = Edit { patches: vec![Patch { file: 0, range: 0..2, replacement: b"\xff".to_vec() }] };
        let result = Program::single(name, b"\xff\0c").digest();
        let step = Step { pass: "lines".into(), edit, result, tokens: 1, runs: 4 };
        Trace { original: Program::single(name, "ab\0c"), steps: vec![step] }
    }

    fn reread(trace: &Trace, damage: impl Fn(String) -> String) -> Result<Trace, Error> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("trace.jsonl");
        trace.write(&path).unwrap();
        std::fs::write(&path, damage(std::fs::read_to_string(&path).unwrap())).unwrap();
        Trace::read(&path)
    }

    #[test]
    fn any_bytes_survive_and_a_torn_last_line_is_dropped() {
        assert_eq!(reread(&sample("a.c"), |text| text + "{\"pass\":\"li").unwrap(), sample("a.c"));
    }

    #[test]
    fn a_changed_edit_fails_its_hash() {
        let trace = reread(&sample("a.c"), |text| text.replace("[0,0,2,", "[0,0,1,")).unwrap();
        assert!(trace.program_after(1).unwrap_err().to_string().starts_with("step 1 gives a program whose hash"));
    }

    #[test]
    fn a_trace_with_any_one_byte_changed_is_refused_or_leads_to_no_other_program() {
        let folder = tempfile::tempdir().unwrap();
        let (path, trace) = (folder.path().join("trace.jsonl"), sample("a.c"));
        trace.write(&path).unwrap();
        let whole = std::fs::read(&path).unwrap();
        let honest = [0, 1].map(|steps| trace.program_after(steps).unwrap());
        for (at, byte) in (0..whole.len()).flat_map(|at| b"9\"\n\xff".map(|byte| (at, byte))) {
            std::fs::write(&path, [&whole[..at], &[byte], &whole[at + 1..]].concat()).unwrap();
            let program = Trace::read(&path).ok().and_then(|damaged| damaged.program_after(usize::MAX).ok());
            assert!(program.is_none_or(|program| honest.contains(&program)), "byte {at}");
        }
    }

    #[test]
    fn other_versions_and_outside_paths_are_refused() {
        let newer = reread(&sample("a.c"), |text| text.replace("\"version\":1", "\"version\":2"));
        assert!(newer.unwrap_err().to_string().contains("version 2"));
        assert!(reread(&sample("../a.c"), |text| text).unwrap_err().to_string().contains("outside"));
    }
}
