//! Reads included files and expands macros, through the C preprocessor as p4c does.

use std::ffi::OsString;
use std::time::Duration;

use bstr::ByteSlice;
use nub_languages::lexer::{Source, TokenKind, words};
use nub_model::{Exit, Job, OracleError, SourceFile};

use crate::language::Context;

const INSTALLED: [&str; 2] = ["/usr/local/share/p4c/p4include", "/usr/share/p4c/p4include"];
const HIDDEN: &str = "__nub_hidden__";

pub fn is_include(directive: &[u8]) -> bool {
    words(directive).next() == Some(b"include")
}

pub fn directives(source: &Source) -> impl Iterator<Item = &[u8]> {
    source
        .all()
        .indices()
        .filter(|&index| source.kind(index) == Some(TokenKind::Directive))
        .map(|index| source.text(index))
}

/// The program's preprocessor lines, which are all that decides what it includes. Empty if it includes nothing.
pub fn preamble(source: &Source) -> Vec<u8> {
    if directives(source).any(is_include) { bstr::join("\n", directives(source).chain([&b""[..]])) } else { Vec::new() }
}

/// `None` if there is no preprocessor or it fails, as when a file is not found.
pub fn preprocess(text: &[u8], context: Context<'_>) -> Result<Option<Vec<u8>>, OracleError> {
    let Some(runner) = context.runner else { return Ok(None) };
    let mut files = context.program.files.clone();
    let path = files[context.file].path.clone();
    files[context.file] = SourceFile::new(&path, text);
    let mut command: Vec<OsString> =
        ["cc", "-E", "-P", "-undef", "-nostdinc", "-x", "assembler-with-cpp"].map(Into::into).into();
    command.extend(context.settings.compiler_flags.iter().cloned());
    let folders = std::env::var_os("P4C_16_INCLUDE_PATH").into_iter().chain(INSTALLED.map(Into::into));
    command.extend(folders.flat_map(|folder| ["-I".into(), folder]));
    command.push(std::path::Path::new(".").join(path).into());
    let finished = runner.run(&Job { files, commands: vec![command], timeout: Duration::from_secs(30) })?;
    Ok((finished.exit == Exit::Code(0)).then_some(finished.stdout))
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
