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
    if directives(source).all(is_include) {
        return Ok(None);
    }
    let mut text = Vec::new();
    for index in source.all().indices() {
        let token = source.text(index);
        let hides = source.kind(index) == Some(TokenKind::Directive) && is_include(token);
        text.extend(
            [source.gap(index), if hides { HIDDEN.as_bytes() } else { b"" }, &token[usize::from(hides)..]].concat(),
        );
    }
    Ok(preprocess(&text, context)?.map(|expanded| expanded.replace(HIDDEN, "#")))
}
