//! Preprocesses and parses the versions of a program.

use std::path::PathBuf;

use bstr::ByteSlice;
use nub_languages::lexer::{Lexing, Source};
use nub_languages::p4::includes::{Preprocessor, preamble};
use nub_languages::p4::{Kind, Parser, Unit};
use nub_model::SourceFile;

use crate::error::{Error, Result};

pub struct Version {
    pub path: PathBuf,
    pub unit: Unit,
}

fn preprocess(preprocessor: Preprocessor, file: &SourceFile, text: &[u8]) -> Result<Vec<u8>> {
    let expanded = preprocessor.run(&file.path, text)?;
    expanded.map_err(|cause| {
        Error::Input(format!("cannot preprocess {}: {cause}; -I names a folder of include files", file.path.display()))
    })
}

pub fn load(preprocessor: Preprocessor, file: &SourceFile) -> Result<Version> {
    let has_directives = file.bytes.contains(&b'#');
    let text = if has_directives { preprocess(preprocessor, file, &file.bytes)? } else { file.bytes.to_vec() };
    Ok(Version { path: file.path.clone(), unit: Parser::default().parse(&text) })
}

/// Leaves out those that are the same as the one before. A compiler writes no macros, so the included files are
/// preprocessed once for all of them.
pub fn load_dumps(preprocessor: Preprocessor, mut dumps: Vec<&SourceFile>) -> Result<Vec<Version>> {
    dumps.dedup_by_key(|dump| &dump.bytes);
    let (mut parser, mut known) = (Parser::default(), Vec::new());
    let load = |dump: &SourceFile| {
        let lines = preamble(&Source::new(dump.bytes.to_vec(), Lexing::Code));
        if lines != known {
            parser.read_includes(&preprocess(preprocessor, dump, &lines)?);
            known = lines;
        }
        Ok(Version { path: dump.path.clone(), unit: parser.parse(&dump.bytes) })
    };
    dumps.into_iter().map(load).collect()
}

pub fn syntax_error(unit: &Unit) -> Option<String> {
    let start = unit.all(Kind::Unparsed).next()?.range().start;
    let line = unit.bytes()[..start].rfind_byte(b'\n').map_or(0, |end| end + 1);
    let text = unit.bytes()[line..].lines().next().unwrap_or_default().trim().to_str_lossy();
    Some(format!("it does not parse at `{}`", text.chars().take(crate::error::QUOTED).collect::<String>()))
}
