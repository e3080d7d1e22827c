//! Gathers every move for a program, with the weights and cost that the search needs.

use nub_languages::cxx::{Form, Item};
use nub_languages::lexer::{Source, TokenKind, words};
use rustc_hash::{FxHashMap, FxHashSet};

use super::unused::is_emitted;
use super::view::View;
use super::{declarations, lists, pieces};
use crate::c::passes::UNUSED;
use crate::document::Splice;
use crate::language::{Definition, Move, Survey};
use crate::text;

/// Edits inside declarations are listed once a program has at most this many tokens, or nothing else is left.
const DETAILED_TOKENS: usize = 1500;

/// The share of the program that is expected to go with a name in the function at fault.
const ROOT_SHARE: f32 = 0.1;
/// With more functions than this to suspect, none stands out.
const MOST_ROOTS: usize = 8;

pub type Mentions<'a> = FxHashMap<&'a [u8], Vec<usize>>;

pub fn survey(view: &View<'_>, leftovers: &FxHashSet<u32>) -> Survey {
    let (outline, source) = (view.outline, &view.outline.source);
    let (tokens, detail, mentions) = (source.tokens.len(), view.context.detail, view.mentions());
    let is_detailed = tokens.checked_shr(2 * detail).unwrap_or(0) <= DETAILED_TOKENS;
    let least = if is_detailed { 0 } else { text::least_size(8 * tokens, detail).max(8) };
    let (roots, mut moves) = (roots(view), Vec::new());
    text::trivia_moves(source, &mut moves);
    for item in &outline.items {
        if leftovers.contains(&(item.span.start as u32)) {
            moves.push(Move::new(&UNUSED, 0.03, vec![Splice::delete(item.span)]).keeping_meaning());
        } else {
            declarations::moves(view, item, &mentions, &mut moves);
        }
        let first_piece = moves.len();
        let is_root = roots.iter().any(|root| root.span == item.span);
        pieces::moves(view, item, if is_root { 0 } else { least }, &mut moves);
        // All else hangs on these names, through cycles that counting uses cannot follow.
        let drops_name = |step: &&mut Move| {
            is_root
                && step
                    .splices
                    .iter()
                    .flat_map(|splice| source.words(splice.span))
                    .any(|word| mentions.contains_key(word))
        };
        moves[first_piece..].iter_mut().filter(drops_name).for_each(|step| step.bonus += tokens as f32 * ROOT_SHARE);
        if is_detailed && view.declarers_of(outline.name(item)).next().is_some_and(|first| first.span == item.span) {
            let spellings = &mentions[outline.name(item)];
            declarations::rewrites(view, item, spellings, &mut moves);
            lists::moves(view, item, spellings, &mut moves);
        }
    }
    Survey {
        moves: moves.into_iter().map(Move::unchecked).collect(),
        weights: weights(tokens, &roots),
        definitions: definitions(view, &mentions),
        protected: view.protected.clone(),
        cost: cost(source),
        is_partial: !is_detailed,
    }
}

/// The functions that the log blames, or else the last that are emitted.
fn roots<'a>(view: &View<'a>) -> Vec<&'a Item> {
    let mut roots = view.suspects();
    if roots.is_empty() {
        roots.extend(view.outline.items.iter().filter(|item| is_emitted(view, item)));
    }
    roots.split_off(roots.len().saturating_sub(MOST_ROOTS))
}

/// Most of a C++ program is library code that only has to compile.
fn weights(tokens: usize, roots: &[&Item]) -> Vec<f32> {
    let mut weights = vec![0.1; tokens];
    roots.iter().for_each(|item| weights[item.span.indices()].fill(1.0));
    weights
}

fn definitions(view: &View<'_>, mentions: &Mentions<'_>) -> Vec<Definition> {
    let mut names: Vec<_> = mentions.iter().collect();
    names.sort_by_key(|(_, tokens)| tokens[0]);
    let define = |(name, tokens): (&&[u8], &Vec<usize>)| {
        let swept = view.declarers_of(name).filter(|item| item.form != Form::Namespace && !is_emitted(view, item));
        let spans: Vec<_> = swept.map(|item| item.span).collect();
        let is_outside = |token: &usize| {
            let next = spans.partition_point(|span| span.start <= *token);
            !spans[..next].iter().rev().take(8).any(|span| span.end > *token)
        };
        Definition { uses: tokens.iter().copied().filter(is_outside).collect(), spans }
    };
    names.into_iter().filter(|(name, _)| **name != b"operator").map(define).collect()
}

/// Tenths of a token. A name costs more than a keyword or a number, since it needs a declaration.
pub fn cost(source: &Source) -> u64 {
    let token_cost = |token: usize| match (source.tokens[token].kind, source.text(token)) {
        (TokenKind::Directive, line) => 10 * words(line).count(),
        (TokenKind::Word, word) if !nub_languages::cxx::is_reserved(word) => 12,
        _ => 10,
    };
    source.all().indices().map(token_cost).sum::<usize>() as u64
}
