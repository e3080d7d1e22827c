//! Preprocesses the file under reduction.

use bstr::ByteSlice;
use nub_languages::lexer::{Source, TokenKind};
use nub_languages::p4::includes::{Preprocessor, is_include};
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

/// What becomes of a macro that is defined before an `#include` line, whose file may depend on it.
#[derive(Clone, Copy, PartialEq)]
pub enum EarlyMacros {
    Stay,
    Go,
}

/// The program with marks around the lines that [`with_lines_restored`] puts back once it is preprocessed.
pub fn with_lines_marked(source: &Source, early_macros: EarlyMacros) -> Vec<u8> {
    let is_directive = |index: usize| source.kind(index) == Some(TokenKind::Directive);
    let last_include = source.all().indices().rfind(|index| is_directive(*index) && is_include(source.text(*index)));
    let last_include = last_include.filter(|_| early_macros == EarlyMacros::Stay);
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
    marked
}

/// The program with macros and conditionals expanded, and its `#include` lines as they were.
pub fn with_lines_restored(source: &Source, preprocessed: &[u8]) -> Vec<u8> {
    // Between two marks stand a line's number and what it put in, which gives way to the line itself.
    let restored = |(place, part): (usize, &[u8])| {
        let line = part.fields().next().and_then(|index| index.to_str().ok()?.parse().ok()).filter(|_| place % 2 == 1);
        line.filter(|index| *index < source.tokens.len()).map_or(part, |index| source.text(index)).to_vec()
    };
    preprocessed.split_str(HIDDEN).enumerate().flat_map(restored).collect()
}

/// `None` if the preprocessor fails or changes no token.
pub fn expanded(
    source: &Source,
    early_macros: EarlyMacros,
    context: Context<'_>,
) -> Result<Option<Vec<u8>>, OracleError> {
    let tokens = |source: &Source| -> Vec<Vec<u8>> {
        let code = source.all().indices().filter(|&index| source.kind(index) != Some(TokenKind::Comment));
        code.map(|index| source.text(index).to_vec()).collect()
    };
    let text = preprocess(&with_lines_marked(source, early_macros), context)?;
    let text = text.map(|preprocessed| with_lines_restored(source, &preprocessed));
    Ok(text.filter(|text| tokens(&Source::new(&**text, source.lexing)) != tokens(source)))
}
