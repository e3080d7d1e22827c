//! What a test left in its folder.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use nub_model::Program;
use walkdir::WalkDir;

const MOST_FILES: usize = 256;
const DEEPEST: usize = 3;
/// Bytes read from the end of each log.
const EACH_LOG: u64 = 64 << 10;
const ALL_LOGS: usize = 256 << 10;
/// Compiler products, which are text but not logs.
const PRODUCTS: &[&str] = &["c", "cc", "cpp", "h", "i", "ii", "s", "ll", "v", "sv", "vhd", "p4", "json", "xml"];

pub(crate) struct Leftovers {
    folder: PathBuf,
    pub(crate) names: BTreeSet<PathBuf>,
}

impl Leftovers {
    pub(crate) fn list(folder: &Path, given: &Program) -> Self {
        let entries = WalkDir::new(folder).max_depth(DEEPEST).sort_by_file_name().into_iter().flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        let names = files.filter_map(|entry| Some(entry.path().strip_prefix(folder).ok()?.to_owned()));
        let new = names.filter(|name| !given.files.iter().any(|file| file.path == *name));
        Self { folder: folder.to_owned(), names: new.take(MOST_FILES).collect() }
    }

    pub(crate) fn has_native_executable(&self) -> bool {
        self.names
            .iter()
            .map(|name| self.folder.join(name))
            .any(|path| crate::programs::is_executable(&path) && is_elf(&path))
    }

    /// Appends each text file under a heading.
    pub(crate) fn append_logs(&self, log: &mut Vec<u8>) {
        let limit = log.len() + ALL_LOGS;
        let is_product = |name: &Path| name.extension().is_some_and(|ending| PRODUCTS.iter().any(|p| ending == *p));
        for name in self.names.iter().filter(|name| !is_product(name)) {
            if log.len() < limit {
                append_log(log, &self.folder, name);
            }
        }
    }
}

pub(crate) fn is_elf(path: &Path) -> bool {
    let mut magic = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && magic == *b"\x7fELF"
}

/// Appends the end of a text file, if it has any text.
pub(crate) fn append_log(log: &mut Vec<u8>, folder: &Path, name: &Path) {
    let read_end = |mut file: File| {
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(EACH_LOG)))?;
        let mut text = Vec::new();
        file.take(EACH_LOG).read_to_end(&mut text).map(|_| text)
    };
    let text = File::open(folder.join(name)).and_then(read_end).unwrap_or_default();
    if !text.is_empty() && !text.contains(&0) {
        let gap = if log.last().is_none_or(|&last| last == b'\n') { "" } else { "\n" };
        log.extend(format!("{gap}==> {} <==\n", name.display()).bytes().chain(text));
    }
}
