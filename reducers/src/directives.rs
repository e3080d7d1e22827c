//! Keeps directive files, such as Tcl, in step with the source that they name.

use std::path::Path;

use bstr::ByteSlice;
use nub_languages::lexer::{Source, TokenKind, is_word_byte, words};
use nub_model::{Patch, Program};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::document::{Document, NEW};

pub fn is_directive_file(path: &Path) -> bool {
    let has_extension = |wanted: &str| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted));
    ["tcl", "mk", "cfg"].into_iter().any(has_extension) || path.ends_with("Makefile")
}

/// The words of a directive that may name something in the source, with their offsets: not the command, an option's
/// name or a key.
pub fn operands(line: &[u8], command_words: usize) -> impl Iterator<Item = (usize, &[u8])> {
    let located = words(line).map(|word| (word.as_ptr() as usize - line.as_ptr() as usize, word));
    located.skip(command_words).filter(|&(at, word)| {
        let is_option = line[..at].ends_with(b"-") && !line[..at - 1].last().is_some_and(|&byte| is_word_byte(byte));
        !is_option && !line[at + word.len()..].trim_start().starts_with(b"=") && !word[0].is_ascii_digit()
    })
}

/// A line with its operands renamed.
pub fn renamed(line: &[u8], command_words: usize, names: &FxHashMap<&[u8], &[u8]>) -> Vec<u8> {
    let (mut result, mut copied) = (Vec::new(), 0);
    for (at, word) in operands(line, command_words) {
        result.extend_from_slice(&line[copied..at]);
        result.extend_from_slice(names.get(word).copied().unwrap_or(word));
        copied = at + word.len();
    }
    result.extend_from_slice(&line[copied..]);
    result
}

/// Patches for the directive files when `file` changes from `before` to `after`: a line goes with any name that it
/// uses, and follows a rename.
pub fn follow(program: &Program, file: usize, before: &Source, after: &Document) -> Vec<Patch> {
    let is_directive = |index: &usize| is_directive_file(&program.files[*index].path);
    let (directive_files, sources): (Vec<usize>, Vec<usize>) = (0..program.files.len()).partition(is_directive);
    if directive_files.is_empty() || is_directive(&file) {
        return Vec::new();
    }
    let is_word = |source: &Source, index: usize| source.kind(index) == Some(TokenKind::Word);
    let mut gone: FxHashSet<&[u8]> =
        before.all().indices().filter(|&index| is_word(before, index)).map(|index| before.text(index)).collect();
    gone.retain(|word| nub_languages::c::keyword(word).is_none());
    let mut names = FxHashMap::default();
    for (index, &origin) in after.origins.iter().enumerate().filter(|(index, _)| is_word(&after.source, *index)) {
        let word = after.source.text(index);
        gone.remove(word);
        if origin != NEW && before.text(origin as usize) != word {
            gone.remove(before.text(origin as usize));
            names.insert(before.text(origin as usize), word);
        }
    }
    for other in sources.into_iter().filter(|&other| other != file) {
        for word in words(&program.files[other].bytes) {
            gone.remove(word);
        }
    }
    let mut patches = Vec::new();
    for file in directive_files {
        let mut start = 0;
        for line in program.files[file].bytes.lines_with_terminator() {
            let is_orphan = operands(line, 1).any(|(_, word)| gone.contains(word));
            let replacement = if is_orphan { Vec::new() } else { renamed(line, 1, &names) };
            if replacement != line {
                patches.push(Patch { file, range: start..start + line.len(), replacement });
            }
            start += line.len();
        }
    }
    patches
}
