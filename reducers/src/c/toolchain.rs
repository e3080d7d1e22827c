//! The system compiler, for reading headers and for watching a program run.

use std::ffi::OsString;
use std::time::Duration;

use bstr::ByteSlice;
use nub_languages::lexer::{Lexing, Source, TokenKind, words};
use nub_model::{Exit, Finished, Job, OracleError, SourceFile};

use crate::language::Context;

const TIMEOUT: Duration = Duration::from_secs(10);

/// Compiles `text` in place of the file being reduced, then runs `then`. `None` unless the compiler succeeds.
pub fn compile(
    context: Context<'_>,
    text: &[u8],
    flags: &[&str],
    then: Option<&str>,
) -> Result<Option<Finished>, OracleError> {
    let Some(runner) = context.runner else { return Ok(None) };
    let mut files = context.program.files.clone();
    let path = files[context.file].path.clone();
    files[context.file] = SourceFile::new(&path, text);
    for compiler in ["cc", "gcc", "clang"] {
        let mut command: Vec<OsString> = [compiler, "-w"].iter().chain(flags).map(OsString::from).collect();
        command.extend(context.settings.compiler_flags.iter().cloned());
        command.push(std::path::Path::new(".").join(&path).into());
        let commands = [command].into_iter().chain(then.map(|program| vec![program.into()])).collect();
        let finished = runner.run(&Job { files: files.clone(), commands, timeout: TIMEOUT })?;
        match (finished.command, finished.exit) {
            (0, Exit::NotStarted) => {}
            (0, Exit::Code(0)) | (1, Exit::Code(_)) => return Ok(Some(finished)),
            _ => break,
        }
    }
    Ok(None)
}

/// The lines that the preprocessor would act on, apart from pragmas.
fn macro_lines(source: &Source) -> impl Iterator<Item = &[u8]> {
    let directives = source.all().indices().filter(|&index| source.kind(index) == Some(TokenKind::Directive));
    let is_marker = |word: &[u8]| word == b"pragma" || word == b"line" || word[0].is_ascii_digit();
    directives.map(|index| source.text(index)).filter(move |line| !words(line).next().is_none_or(is_marker))
}

/// The file with headers and macros expanded, if it has any and they can be found.
pub fn preprocess(context: Context<'_>, source: &Source) -> Result<Option<Vec<u8>>, OracleError> {
    if macro_lines(source).next().is_none() {
        return Ok(None);
    }
    let output = compile(context, &source.bytes, &["-E", "-P"], None)?.map(|finished| finished.stdout);
    Ok(output.filter(|text| text.len() <= crate::MAX_INPUT_BYTES))
}

/// The preprocessed text of the file's headers alone.
pub fn headers(context: Context<'_>, source: &Source) -> Result<Option<Vec<u8>>, OracleError> {
    preprocess(context, &Source::new(bstr::join("\n", macro_lines(source)).trim(), Lexing::Code))
}
