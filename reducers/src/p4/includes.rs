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

/// `None` if there is nothing else for the preprocessor to do.
pub fn with_includes_hidden(source: &Source) -> Option<Vec<u8>> {
    let spelled = |index| {
        let token = source.text(index);
        let hides = source.kind(index) == Some(TokenKind::Directive) && is_include(token);
        [source.gap(index), if hides { HIDDEN.as_bytes() } else { b"" }, &token[usize::from(hides)..]].concat()
    };
    (!directives(source).all(is_include)).then(|| source.all().indices().flat_map(spelled).collect())
}

pub fn with_includes_shown(text: &[u8]) -> Vec<u8> {
    text.replace(HIDDEN, "#")
}
