//! Directives ask a tool for an optimisation, so a program means the same without them.

use bstr::ByteSlice;
use nub_languages::lexer::words;
use nub_model::SourceFile;

use super::{Reach, Rewrite, is_c};

/// Pragmas that change what a program means.
const MEANINGFUL: [&str; 5] = ["pack", "once", "STDC", "weak", "hls_design"];
/// Words that say whose directive it is; the next word says which.
const PREFIXES: [&str; 8] = ["hls", "bambu", "gcc", "clang", "omp", "loop", "set_parameter", "export"];

/// The kind of directive on a line, such as "`#pragma HLS pipeline`" or "`set_directive_unroll`".
fn kind(line: &[u8], file: &SourceFile) -> Option<String> {
    let line = line.trim_start();
    let mut words = words(line).map(ByteSlice::to_str_lossy);
    let mut name = match (is_c(file), line.starts_with(b"#")) {
        (true, true) if words.next()? == "pragma" => vec!["#pragma".into()],
        (false, false) if crate::directives::is_directive_file(&file.path) => Vec::new(),
        _ => return None,
    };
    for word in words {
        let is_prefix = PREFIXES.iter().any(|prefix| word.eq_ignore_ascii_case(prefix));
        name.push(word);
        if !is_prefix {
            break;
        }
    }
    let last = name.last()?;
    (!MEANINGFUL.contains(&&**last) && !line.trim_end().ends_with(b"\\")).then(|| format!("`{}`", name.join(" ")))
}

pub fn kinds(file: &SourceFile) -> impl Iterator<Item = Rewrite> {
    file.bytes.lines().filter_map(|line| kind(line, file)).map(|name| Rewrite::new(Reach::Narrow, name))
}

/// The file without the directives of one kind, if it has any.
pub fn without(name: &str, file: &SourceFile) -> Option<Vec<u8>> {
    let is_kept = |line: &&[u8]| !kind(line, file).is_some_and(|kind| kind.eq_ignore_ascii_case(name));
    let kept: Vec<u8> = file.bytes.lines_with_terminator().filter(is_kept).flatten().copied().collect();
    (kept.len() < file.bytes.len()).then_some(kept)
}
