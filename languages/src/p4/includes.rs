//! Reads included files and expands macros, through the C preprocessor as p4c does.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use bstr::ByteSlice;
use nub_model::{Exit, Job, OracleError, Runner, SourceFile};

use crate::lexer::{Source, TokenKind, words};

const INSTALLED: [&str; 2] = ["/usr/local/share/p4c/p4include", "/usr/share/p4c/p4include"];
const TIMEOUT: Duration = Duration::from_secs(30);

pub fn is_include(directive: &[u8]) -> bool {
    words(directive).next() == Some(b"include")
}

fn directives(source: &Source) -> impl Iterator<Item = &[u8]> {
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

#[derive(Clone, Copy)]
pub struct Preprocessor<'a> {
    pub runner: &'a dyn Runner,
    /// Such as `-I` and `-D`.
    pub flags: &'a [OsString],
    /// What lies beside the text.
    pub files: &'a [SourceFile],
}

impl Preprocessor<'_> {
    /// Preprocesses `text` as if it were the file `path`. The inner error is the preprocessor's complaint.
    pub fn run(&self, path: &Path, text: &[u8]) -> Result<Result<Vec<u8>, String>, OracleError> {
        let others = self.files.iter().filter(|file| file.path != path).cloned();
        let files = others.chain([SourceFile::new(path, text)]).collect();
        let mut command: Vec<OsString> =
            ["cc", "-E", "-P", "-undef", "-nostdinc", "-x", "assembler-with-cpp"].map(Into::into).into();
        command.extend(self.flags.iter().cloned());
        let chosen = std::env::var_os("P4C_16_INCLUDE_PATH").and_then(|folder| std::path::absolute(folder).ok());
        let folders = chosen.map(OsString::from).into_iter().chain(INSTALLED.map(Into::into));
        command.extend(folders.flat_map(|folder| ["-I".into(), folder]));
        command.push(Path::new(".").join(path).into());
        let finished = self.runner.run(&Job { files, commands: vec![command], timeout: TIMEOUT })?;
        let complaint = finished.stderr.lines().find(|line| line.contains_str("error"));
        Ok(match (finished.exit, complaint) {
            (Exit::Code(0), _) => Ok(finished.stdout),
            (_, Some(complaint)) => Err(complaint.to_str_lossy().into_owned()),
            _ => Err("the C preprocessor, `cc -E`, could not be run".to_owned()),
        })
    }
}
