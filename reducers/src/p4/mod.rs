//! Typed passes for P4-16.

mod blocks;
mod change;
mod constants;
mod declarations;
mod expressions;
mod includes;
mod inline;
mod layout;
mod moves;
mod mutate;
mod package;
mod packets;
mod parsers;
mod passes;
mod statements;
mod sweep;
#[cfg(test)]
mod tests;
mod types;
mod view;
mod weights;

use std::rc::Rc;

use nub_languages::lexer::{Lexing, Source, TokenKind};
use nub_languages::p4::includes::preamble;
use nub_languages::p4::{Kind, Parser, UNPARSED};
use nub_model::{OracleError, Verdict};
use rustc_hash::{FxHashMap, FxHashSet};

use self::includes::EarlyMacros;
use self::layout::Renaming;
pub use self::mutate::{MutationError, mutate};
pub use self::passes::PASSES;
use self::view::View;
use crate::document::Document;
use crate::language::{Bet, Context, Language, Moment, Move, Pass, Survey};
use crate::{Settings, text};

/// A longer chain of declarations that only use each other is left for later moves.
const SWEEPS: usize = 16;
/// The added risk of a move that keeps the declarations it leaves unused.
const BARE_RISK: f32 = 1.5;

pub fn language(settings: &Settings) -> Option<Box<dyn Language>> {
    let renamings = if settings.keep_names { 1 } else { 3 };
    Some(Box::new(P4 {
        parsers: FxHashMap::default(),
        best: None,
        is_exhaustive: settings.exhaustive,
        expansions: if settings.skip_opening { Vec::new() } else { vec![EarlyMacros::Stay, EarlyMacros::Go] },
        renamings: [Renaming::Nothing, Renaming::UserCode, Renaming::Everything][..renamings].to_vec(),
    }))
}

struct Best {
    view: View,
    /// The name tokens of the declarations that a sweep may take.
    collectable: FxHashSet<u32>,
}

struct P4 {
    /// A parser for each list of preprocessor lines, with the files that they include.
    parsers: FxHashMap<Vec<u8>, Parser>,
    best: Option<Best>,
    is_exhaustive: bool,
    /// The opening and the closing bets still to try, last first.
    expansions: Vec<EarlyMacros>,
    renamings: Vec<Renaming>,
}

impl P4 {
    fn view(&mut self, source: &Rc<Source>, context: Context<'_>) -> View {
        let parser = self.parsers.entry(preamble(source)).or_insert_with_key(|preamble| {
            let mut parser = Parser::default();
            // An interruption is seen again by the next test.
            if !preamble.is_empty()
                && let Ok(Some(included)) = includes::preprocess(preamble, context)
            {
                parser.read_includes(&included);
            }
            parser
        });
        let mut view = View::new(parser.parse(&source.bytes), source.clone());
        view.pin(packets::needed(&view.unit, context));
        view
    }
}

/// Whether `view` breaks no rule more often than `best` does. A failing input is often not quite valid.
fn is_no_worse(view: &View, best: &View) -> bool {
    let mut allowed: FxHashMap<&str, isize> = FxHashMap::default();
    best.unit.faults.iter().for_each(|fault| *allowed.entry(fault.message).or_default() += 1);
    view.unit.faults.iter().for_each(|fault| *allowed.entry(fault.message).or_default() -= 1);
    allowed.values().all(|&left| left >= 0)
}

/// Mostly tokens. Among programs of as many, that with shorter literals and more of them is simpler.
fn cost(source: &Source) -> u64 {
    let token_cost = |index: usize| match (source.tokens[index].kind, source.text(index)) {
        (TokenKind::Number | TokenKind::String, text) => 48 + text.len().min(15),
        (TokenKind::Word, b"true" | b"false" | b"bit" | b"void") => 48,
        (TokenKind::Directive, text) => 64 + text.len(),
        // Two of these are one `>>` taken apart.
        (_, b">") => 32,
        _ => 64,
    };
    source.all().indices().map(token_cost).sum::<usize>() as u64
}

impl Language for P4 {
    fn adopt(&mut self, best: &Document, context: Context<'_>) {
        let view = self.view(&best.source, context);
        let collectable = sweep::collectable(&view).map(|node| view.name_token(node) as u32).collect();
        self.best = Some(Best { view, collectable });
    }

    fn bet(&mut self, moment: Moment, context: Context<'_>) -> Result<Option<Bet>, OracleError> {
        let Some(Best { view, .. }) = &self.best else { return Ok(None) };
        let bet = |pass, text| Bet::new(pass, Document::unrelated(text, Lexing::Code));
        if !text::marked_regions(&view.source).is_empty() {
            return Ok(None);
        }
        if moment == Moment::Searching {
            let Some(early_macros) = self.expansions.pop().filter(|_| context.allows(&passes::MACROS)) else {
                return Ok(None);
            };
            let expanded = includes::expanded(&view.source, early_macros, context)?;
            return Ok(expanded.map(|text| bet(&passes::MACROS, text)));
        }
        while let Some(renaming) = self.renamings.pop() {
            let pass = if renaming == Renaming::Nothing { &passes::LAYOUT } else { &passes::NAMES };
            if context.allows(pass) {
                return Ok(Some(bet(pass, layout::formatted(view, renaming))));
            }
        }
        Ok(None)
    }

    fn settle(&mut self, pass: &'static Pass, verdict: Verdict) {
        if *pass == passes::NAMES && verdict == Verdict::Interesting {
            self.renamings.clear();
        }
        if *pass == passes::MACROS && verdict == Verdict::Interesting {
            self.expansions.clear();
        }
    }

    fn survey(&mut self, context: Context<'_>) -> Result<Survey, OracleError> {
        let Some(Best { view, .. }) = &self.best else { return Ok(Survey::default()) };
        let source = &view.source;
        let least = text::least_size(source.tokens.len(), context.detail);
        let mut moves = moves::Moves::of(view, least);
        if context.detail > 0 {
            let deletions = moves.iter().filter(|step| !step.keeps_meaning);
            let bare: Vec<Move> =
                deletions.map(|step| Move { risk: step.risk + BARE_RISK, ..step.clone() }.bare()).collect();
            moves.extend(bare);
        }
        text::trivia_moves(source, &mut moves);
        view.unit
            .all(Kind::Unparsed)
            .for_each(|node| text::structure_moves(source, view.span(node), least, &mut moves));
        Ok(Survey {
            moves,
            weights: weights::weights(view, context.log),
            definitions: sweep::definitions(view),
            protected: text::marked_regions(source),
            cost: cost(source),
            is_partial: least > 0 || context.detail == 0,
        })
    }

    fn finish(&mut self, mut draft: Document, is_bare: bool, context: Context<'_>) -> Option<(Document, u64)> {
        for round in 0.. {
            draft = draft.spliced(&sweep::stray_punctuation(&draft.source));
            let view = self.view(&draft.source, context);
            let best = self.best.as_ref()?;
            let was_used = |token: usize| {
                !is_bare && draft.origins.get(token).is_some_and(|origin| best.collectable.contains(origin))
            };
            let splices = sweep::sweep(&view, was_used);
            if splices.is_empty() || round == SWEEPS {
                is_no_worse(&view, &best.view).then_some(())?;
                break;
            }
            draft = draft.spliced(&splices);
        }
        let cost = cost(&draft.source);
        Some((draft, cost))
    }

    fn leaves_work_for_text(&self) -> bool {
        self.is_exhaustive
            || self.best.as_ref().is_none_or(|best| best.view.unit.faults.iter().any(|fault| fault.message == UNPARSED))
    }
}
