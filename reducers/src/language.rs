//! What the search needs from a language: moves, hints about them, and a way to finish a candidate.

use nub_languages::lexer::Span;
use nub_model::{OracleError, Runner, Verdict};
use rustc_hash::FxHashSet;

use crate::Settings;
use crate::document::{Document, Splice};

/// A kind of edit. The search learns each one's odds separately.
#[derive(Debug, PartialEq, Eq)]
pub struct Pass {
    pub name: &'static str,
    pub description: &'static str,
}

/// One small edit. The search combines moves whose splices do not overlap.
#[derive(Clone, Debug)]
pub struct Move {
    pub pass: &'static Pass,
    pub splices: Vec<Splice>,
    /// `-ln` of the chance that it keeps the failure in a small program, given that no token it removes is needed.
    pub risk: f32,
    /// What it is worth beyond the tokens that it removes, in tokens.
    pub bonus: f32,
    /// It keeps the program's meaning, so removing the tokens is no risk in itself.
    pub keeps_meaning: bool,
    /// It is tested as it is, without sweeping up what becomes unused.
    pub is_bare: bool,
    /// Nothing checks that its result is valid, and that risk does not shrink as the program grows.
    pub is_unchecked: bool,
    /// A token and a number that name the move even as the text in its splices changes.
    pub anchor: Option<(usize, usize)>,
}

impl Move {
    pub fn new(pass: &'static Pass, risk: f32, splices: Vec<Splice>) -> Self {
        Self {
            pass,
            splices,
            risk,
            bonus: 0.0,
            keeps_meaning: false,
            is_bare: false,
            is_unchecked: false,
            anchor: None,
        }
    }

    pub fn worth(self, bonus: f32) -> Self {
        Self { bonus, ..self }
    }

    pub fn keeping_meaning(self) -> Self {
        Self { keeps_meaning: true, ..self }
    }

    pub fn at(self, token: usize, variant: usize) -> Self {
        Self { anchor: Some((token, variant)), ..self }
    }

    pub fn unchecked(self) -> Self {
        Self { is_unchecked: true, ..self }
    }

    pub fn bare(self) -> Self {
        Self { is_bare: true, ..self }
    }
}

/// Tokens that [`Language::finish`] will remove once all of `uses` are gone.
#[derive(Clone, Debug, Default)]
pub struct Definition {
    pub spans: Vec<Span>,
    /// Token indices, outside `spans`.
    pub uses: Vec<usize>,
}

#[derive(Debug, Default)]
pub struct Survey {
    pub moves: Vec<Move>,
    /// For each token, how likely the failure is to need it, relative to 1 for ordinary code.
    pub weights: Vec<f32>,
    pub definitions: Vec<Definition>,
    /// Tokens that no candidate may change.
    pub protected: Vec<Span>,
    /// Every step made of moves must lower this, so a reduction ends.
    pub cost: u64,
    /// A higher [`Context::detail`] would give more moves.
    pub is_partial: bool,
}

/// A whole candidate that is tried once. It need not be smaller.
pub struct Bet {
    pub pass: &'static Pass,
    pub document: Document,
    /// A probe only asks a question: its document is not kept.
    pub is_probe: bool,
}

impl Bet {
    pub fn new(pass: &'static Pass, document: Document) -> Self {
        Self { pass, document, is_probe: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// Before each round of moves.
    Searching,
    /// No move is worth a run.
    Closing,
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub runner: Option<&'a dyn Runner>,
    /// The log of the best program's run.
    pub log: &'a [u8],
    /// Words of the other source files, whose definitions here must stay.
    pub foreign_words: &'a FxHashSet<Vec<u8>>,
    /// Words of the directive files. These follow a rename, and a directive goes when its name does.
    pub directive_words: &'a FxHashSet<Vec<u8>>,
    /// The whole program, with this file as it was when its turn began.
    pub program: &'a nub_model::Program,
    pub file: usize,
    /// Starts at 0 and rises while a partial survey has nothing left to offer.
    pub detail: u32,
}

#[cfg(test)]
impl<'a> Context<'a> {
    /// The first file of a program, with no runner and no log.
    pub fn alone(settings: &'a Settings, program: &'a nub_model::Program, none: &'a FxHashSet<Vec<u8>>) -> Self {
        Self {
            settings,
            runner: None,
            log: &[],
            foreign_words: none,
            directive_words: none,
            program,
            file: 0,
            detail: 0,
        }
    }
}

impl Context<'_> {
    pub fn allows(&self, pass: &Pass) -> bool {
        let Settings { only_passes, skipped_passes, .. } = self.settings;
        let names = |list: &[String]| list.iter().any(|name| name == pass.name);
        (only_passes.is_empty() || names(only_passes)) && !names(skipped_passes)
    }
}

pub trait Language {
    /// Reads a new best program, whose origins lie in the last one. Later calls refer to it.
    fn adopt(&mut self, best: &Document, context: Context<'_>);

    /// The next bet, if one is due. Each must be offered only a bounded number of times.
    fn bet(&mut self, _moment: Moment, _context: Context<'_>) -> Result<Option<Bet>, OracleError> {
        Ok(None)
    }

    /// Tells how the last bet went.
    fn settle(&mut self, _pass: &'static Pass, _verdict: Verdict) {}

    fn survey(&mut self, context: Context<'_>) -> Result<Survey, OracleError>;

    /// Repairs and sweeps the best program with some moves applied, and gives its cost. `None` if it is not valid.
    fn finish(&mut self, draft: Document, is_bare: bool, context: Context<'_>) -> Option<(Document, u64)>;

    /// A test must be expected to remove this many tokens.
    fn least_value(&self) -> f64 {
        0.26
    }

    /// Whether blind edits, which mostly give invalid programs, should follow once this language is done.
    fn leaves_work_for_text(&self) -> bool {
        false
    }
}
