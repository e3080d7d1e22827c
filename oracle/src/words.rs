//! A rough reading of shell text, good enough to guess which files and programs it names.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

/// The lines that are not comments.
pub(crate) fn code_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.lines().map(<[u8]>::trim_ascii).filter(|line| !line.is_empty() && !line.starts_with(b"#"))
}

pub(crate) fn split(text: &[u8]) -> impl Iterator<Item = &OsStr> {
    let is_separator = |byte: &u8| byte.is_ascii_whitespace() || b"\"'`;|&<>(){}=,".contains(byte);
    code_lines(text)
        .flat_map(move |line| line.split(is_separator))
        .filter(|word| !word.is_empty())
        .map(OsStr::from_bytes)
}

/// `word` without a leading `-I`, `@` or the like.
pub(crate) fn as_path(word: &OsStr) -> &OsStr {
    let mut prefixes = crate::flags::WITH_PATH.iter().chain(&["-B", "-T", "@"]);
    prefixes.find_map(|prefix| word.as_bytes().strip_prefix(prefix.as_bytes())).map_or(word, OsStr::from_bytes)
}

/// Where `text` spells all of `path`, and not just the start or the end of a longer one.
pub(crate) fn find_path(text: &[u8], path: &Path) -> Vec<usize> {
    let path = path.as_os_str().as_bytes();
    let continues_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-/".contains(byte);
    let starts = |at: usize| !text[..at].last().is_some_and(continues_name) || text[..at].ends_with(b"-o");
    text.find_iter(path).filter(|&at| starts(at) && !text.get(at + path.len()).is_some_and(continues_name)).collect()
}
