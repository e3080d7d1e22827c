//! Preprocesses the file under reduction.

use bstr::ByteSlice;
use nub_languages::lexer::{Source, TokenKind};
use nub_languages::p4::includes::{Preprocessor, directives, is_include};
use nub_model::OracleError;

use crate::language::Context;

const HIDDEN: &str = "__nub_hidden__";

/// `None` if there is no preprocessor or it fails, as when a file is not found.
pub fn preprocess(text: &[u8], context: Context<'_>) -> Result<Option<Vec<u8>>, OracleError> {
    let Some(runner) = context.runner else { return Ok(None) };
    let files = &context.program.files;
    let preprocessor = Preprocessor { runner, flags: &context.settings.compiler_flags, files };
    Ok(preprocessor.run(&files[context.file].path, text)?.ok())
}

/// The program with its own macros and conditionals expanded, and its `#include` lines as they are.
pub fn expand_macros(source: &Source, context: Context<'_>) -> Result<Option<Vec<u8>>, OracleError> {
    let Some(text) = with_includes_hidden(source) else { return Ok(None) };
    Ok(preprocess(&text, context)?.map(|expanded| with_includes_shown(&expanded)))
}

/// As [`expand_macros`], with the macros of the included files too. What is defined before an `#include` line stays
/// defined, since that file may depend on it.
pub fn expand_all_macros<Error>(
    source: &Source,
    preprocess: impl FnOnce(&[u8]) -> Result<Vec<u8>, Error>,
) -> Result<Vec<u8>, Error> {
    let is_directive = |index: usize| source.kind(index) == Some(TokenKind::Directive);
    let last_include = source.all().indices().rfind(|index| is_directive(*index) && is_include(source.text(*index)));
    let mut marked = Vec::new();
    for index in source.all().indices() {
        let token = source.text(index);
        let is_definition = || token[1..].trim_ascii_start().starts_with(b"define") && Some(index) < last_include;
        marked.extend(source.gap(index));
        if is_directive(index) && (is_include(token) || is_definition()) {
            marked.extend([format!("{HIDDEN} {index}\n").as_bytes(), token, b"\n", HIDDEN.as_bytes()].concat());
        } else {
            marked.extend(token);
        }
    }
    // Between two marks stand a line's number and what it put in, which gives way to the line itself.
    let restored = |(place, part): (usize, &[u8])| {
        let line = part.fields().next().and_then(|index| index.to_str().ok()?.parse().ok()).filter(|_| place % 2 == 1);
        line.filter(|index| *index < source.tokens.len()).map_or(part, |index| source.text(index)).to_vec()
    };
    Ok(preprocess(&marked)?.split_str(HIDDEN).enumerate().flat_map(restored).collect())
}

/// `None` if there is nothing else for the preprocessor to do.
fn with_includes_hidden(source: &Source) -> Option<Vec<u8>> {
    let spelled = |index| {
        let token = source.text(index);
        let hides = source.kind(index) == Some(TokenKind::Directive) && is_include(token);
        [source.gap(index), if hides { HIDDEN.as_bytes() } else { b"" }, &token[usize::from(hides)..]].concat()
    };
    (!directives(source).all(is_include)).then(|| source.all().indices().flat_map(spelled).collect())
}

fn with_includes_shown(text: &[u8]) -> Vec<u8> {
    text.replace(HIDDEN, "#")
}
