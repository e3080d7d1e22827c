//! Gives each file of a program its turn, in the language that suits it, until none shrinks.

use std::path::Path;

use nub_languages::cxx::goes_beyond_c;
use nub_languages::lexer::{Lexing, Source, TokenKind, words};
use nub_model::{Oracle, OracleError, Program, Runner};
use rustc_hash::FxHashSet;

use crate::directives::is_directive_file;
use crate::language::{Context, Language, Pass};
use crate::search::{Search, Session};
use crate::text::Text;
use crate::{Ending, Observer, ReduceError, Reduction, Settings, c, cxx, p4, text};

pub const MAX_INPUT_BYTES: usize = 64 << 20;

fn all_passes() -> impl Iterator<Item = &'static Pass> {
    c::PASSES.iter().chain(&cxx::PASSES).chain(p4::PASSES).chain(&text::PASSES).copied()
}

/// The name and description of every pass.
pub fn passes() -> Vec<(&'static str, &'static str)> {
    let mut seen = FxHashSet::default();
    all_passes().filter(|pass| seen.insert(pass.name)).map(|pass| (pass.name, pass.description)).collect()
}

/// Tokens outside comments.
pub fn count_tokens(program: &Program) -> usize {
    let count = |source: Source| {
        let size = |index: usize| match source.tokens[index].kind {
            TokenKind::Comment => 0,
            TokenKind::Directive => Source::new(source.text(index), Lexing::Plain).tokens.len(),
            _ => 1,
        };
        source.all().indices().map(size).sum::<usize>()
    };
    program.files.iter().map(|file| count(Source::new(&*file.bytes, Lexing::Code))).sum()
}

/// Shrinks `original`, which `oracle` is known to find interesting. The same arguments give the same questions.
pub fn reduce(
    original: Program,
    oracle: &dyn Oracle,
    runner: Option<&dyn Runner>,
    settings: &Settings,
    observer: &mut dyn Observer,
) -> Result<Reduction, ReduceError> {
    if original.byte_count() > MAX_INPUT_BYTES {
        return Err(ReduceError::TooLarge { bytes: original.byte_count(), limit: MAX_INPUT_BYTES });
    }
    let mut named = settings.only_passes.iter().chain(&settings.skipped_passes);
    if let Some(name) = named.find(|name| all_passes().all(|pass| pass.name != *name)) {
        return Err(ReduceError::UnknownPass(name.clone()));
    }
    stacker::grow(nub_languages::c::STACK_BYTES, || {
        let is_defined = |name: &&String| {
            original.files.iter().any(|file| !function_texts(&file.bytes, &[(*name).clone()]).is_empty())
        };
        if let Some(name) = settings.protected_functions.iter().find(|name| !is_defined(name)) {
            return Err(ReduceError::UnknownFunction(name.clone()));
        }
        let mut session = Session::new(original, settings.first_log.clone(), settings.jobs, oracle, observer)?;
        let ending = match reduce_files(&mut session, runner, settings) {
            Ok(()) => Ending::Finished,
            Err(OracleError::Interrupted) => Ending::Interrupted,
            Err(OracleError::BudgetSpent) => Ending::BudgetSpent,
            Err(error) => return Err(error.into()),
        };
        Ok(Reduction { program: session.best, ending, rounds: session.rounds, passes: session.passes })
    })
}

fn reduce_files(
    session: &mut Session<'_>,
    runner: Option<&dyn Runner>,
    settings: &Settings,
) -> Result<(), OracleError> {
    let mut order: Vec<usize> = (0..session.best.files.len()).collect();
    order.sort_by_key(|&file| std::cmp::Reverse(session.best.files[file].bytes.len()));
    // A file gets another turn only if others have lost tokens since its last, as they may have needed part of it.
    let mut others_at_last_turn = vec![usize::MAX; order.len()];
    loop {
        let mut any_turn = false;
        for &file in &order {
            let mut others = session.best.clone();
            others.files.remove(file);
            others.files.retain(|other| !is_directive_file(&other.path));
            let tokens = count_tokens(&others);
            if tokens < others_at_last_turn[file] {
                (others_at_last_turn[file], any_turn) = (tokens, true);
                reduce_file(session, file, &others, runner, settings)?;
            }
        }
        if !any_turn {
            return Ok(());
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    C,
    Cxx,
    P4,
}

fn dialect(path: &Path, settings: &Settings) -> Option<Dialect> {
    match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        _ if settings.text_only => None,
        "cc" | "cp" | "cpp" | "cxx" | "c++" | "ii" | "h" | "hh" | "hpp" => Some(Dialect::Cxx),
        "c" | "i" | "cl" => Some(Dialect::C),
        "p4" => Some(Dialect::P4),
        _ => None,
    }
}

fn reduce_file(
    session: &mut Session<'_>,
    file: usize,
    other_sources: &Program,
    runner: Option<&dyn Runner>,
    settings: &Settings,
) -> Result<(), OracleError> {
    let program = session.best.clone();
    let path = &program.files[file].path;
    let foreign_words = other_sources.files.iter().flat_map(|other| words(&other.bytes)).map(<[u8]>::to_vec).collect();
    let directive_files = program.files.iter().filter(|other| is_directive_file(&other.path));
    let directive_words = directive_files.flat_map(|other| words(&other.bytes)).map(<[u8]>::to_vec).collect();
    let context = Context {
        settings,
        runner,
        log: &[],
        foreign_words: &foreign_words,
        directive_words: &directive_words,
        program: &program,
        file,
        detail: 0,
    };
    let as_text = |session: &Session<'_>| {
        let mut text = Text::default();
        let kept = [&settings.protected_functions[..], &settings.entry_points].concat();
        text.protected = function_texts(&session.best.files[file].bytes, &kept);
        text.whole_lines_only = is_directive_file(path);
        text
    };
    if program.files.len() > 1 {
        let mut text = as_text(session);
        if Search::new(session, &mut text, Lexing::Plain, context).try_empty()? {
            return Ok(());
        }
    }
    let is_cxx = |session: &Session<'_>| goes_beyond_c(&Source::new(&*session.best.files[file].bytes, Lexing::Code));
    let dialect = dialect(path, settings);
    if dialect == Some(Dialect::Cxx) && is_cxx(session) {
        Search::new(session, &mut cxx::Cxx::new(settings.skip_opening), Lexing::Code, context).run()?;
    }
    let typed: Option<Box<dyn Language>> = match dialect {
        Some(Dialect::P4) => p4::language(settings),
        // Its plain functions still gain from types, but expanding its headers would bring the library back.
        Some(Dialect::Cxx) if is_cxx(session) => {
            Some(Box::new(c::C::new(&Settings { skip_opening: true, ..settings.clone() })))
        }
        Some(Dialect::C | Dialect::Cxx) => Some(Box::new(c::C::new(settings))),
        None => None,
    };
    if let Some(mut language) = typed {
        Search::new(session, language.as_mut(), Lexing::Code, context).run()?;
        let names_text_pass = text::PASSES.iter().any(|pass| settings.only_passes.iter().any(|name| name == pass.name));
        if !language.leaves_work_for_text() && !names_text_pass {
            return Ok(());
        }
    }
    let mut text = as_text(session);
    Search::new(session, &mut text, Lexing::Plain, context).run()
}

fn function_texts(bytes: &[u8], names: &[String]) -> Vec<Vec<u8>> {
    if names.is_empty() {
        return Vec::new();
    }
    [c::function_texts(bytes, names), cxx::function_texts(bytes, names)].concat()
}
