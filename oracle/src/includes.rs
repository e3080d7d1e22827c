//! Follows `#include` lines without a preprocessor. Conditions are ignored, so it may find too much.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use nub_model::{Program, SourceFile};
use regex::bytes::Regex;

/// The headers that `texts`, each with its absolute path, include directly or not.
pub(crate) fn reached_from(mut texts: Vec<(PathBuf, Vec<u8>)>, search_path: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
    static INCLUDE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?-u)#[ \t]*include[ \t]*["<]([^">\n]+)"#).expect("valid pattern"));
    let mut reached = BTreeSet::new();
    while let Some((includer, text)) = texts.pop() {
        for found in INCLUDE.captures_iter(&text) {
            let folders = includer.parent().into_iter().chain(search_path.iter().map(PathBuf::as_path));
            for path in folders.map(|folder| normal(&folder.join(OsStr::from_bytes(&found[1])))) {
                if path.is_file() && reached.insert(path.clone()) {
                    let text = std::fs::read(&path).unwrap_or_default();
                    texts.push((path, text));
                }
            }
        }
    }
    reached
}

/// The headers in or below the folder of each file's home, placed beside that file in the same way.
pub fn beside(program: &Program, homes: &[PathBuf]) -> Vec<SourceFile> {
    let mut headers = Vec::new();
    for (file, home) in program.files.iter().zip(homes) {
        let home = normal(&std::path::absolute(home).unwrap_or_default());
        let folder = home.parent().unwrap_or(&home);
        for path in reached_from(vec![(home.clone(), file.bytes.to_vec())], &BTreeSet::new()) {
            if let (Ok(relative), Ok(bytes)) = (path.strip_prefix(folder), std::fs::read(&path)) {
                headers.push(SourceFile::new(file.path.with_file_name(relative), bytes));
            }
        }
    }
    headers
}

/// An absolute path without `.` and `..`.
pub(crate) fn normal(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut result, part| {
        match part {
            Component::ParentDir => drop(result.pop()),
            other => result.push(other),
        }
        result
    })
}
