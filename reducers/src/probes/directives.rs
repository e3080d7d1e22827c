//! Directives ask a tool for an optimisation, so a program means the same without them.

use bstr::ByteSlice;
use nub_languages::c::{Kind, Node, Role};
use nub_languages::lexer::words;
use nub_model::SourceFile;

use super::{Reach, Rewrite, is_c, with_unit};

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

/// The file without the directives of these kinds.
pub fn without(names: &[String], file: &SourceFile) -> SourceFile {
    let is_kept = |line: &&[u8]| !kind(line, file).is_some_and(|kind| names.contains(&kind));
    let kept: Vec<u8> = file.bytes.lines_with_terminator().filter(is_kept).flatten().copied().collect();
    SourceFile::new(&file.path, kept)
}

/// Where a directive can go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    BeforeLoop,
    InLoop,
    InFunction,
}

/// Asks `choose` for a line to put in each place of a C file.
pub fn sprinkle(file: &SourceFile, mut choose: impl FnMut(Place) -> Option<String> + Send) -> SourceFile {
    if !is_c(file) {
        return file.clone();
    }
    let bytes = with_unit(file, |unit| {
        let tokens = &unit.source.tokens;
        let place = |node: Node| {
            let first = tokens.get(node.span().start)?;
            let owner = node.parent().filter(|_| node.is(Kind::Block) && node.role() == Role::Body);
            match owner {
                Some(owner) if owner.is(Kind::Function) => Some((first.end, Place::InFunction)),
                Some(owner) if owner.kind().is_loop() => Some((first.end, Place::InLoop)),
                _ => (node.kind().is_loop() && node.parent_is(Kind::Block)).then_some((first.start, Place::BeforeLoop)),
            }
        };
        let (mut bytes, mut copied) = (Vec::new(), 0);
        for (offset, place) in unit.nodes().filter_map(place) {
            if let Some(line) = choose(place) {
                bytes.extend(&file.bytes[copied..offset as usize]);
                bytes.extend(format!("\n{line}\n").bytes());
                copied = offset as usize;
            }
        }
        [&bytes, &file.bytes[copied..]].concat()
    });
    SourceFile::new(&file.path, bytes)
}
