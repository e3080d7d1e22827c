//! Brings a draft to rest: repairs it, and removes what the edit left without a purpose.

use nub_languages::c::{Parser, Symbol, Unit};
use nub_languages::lexer::{Span, TokenKind, words};
use rustc_hash::FxHashSet;

use super::tidy;
use super::unused::Liveness;
use super::view::View;
use crate::directives::operands;
use crate::document::{Claims, Document, Splice};
use crate::language::Context;

/// Each pass peels one level of what the last one exposed. What is left after these is offered as moves.
const MOST_PASSES: usize = 12;

/// What could be swept from the best program but is still there, perhaps because the failure needs it.
#[derive(Default)]
pub struct Leftovers {
    tokens: FxHashSet<u32>,
    names: FxHashSet<Vec<u8>>,
}

impl Leftovers {
    pub fn of(view: &View<'_>) -> Self {
        let dead = Liveness::new(view).revive_all();
        let names = dead.iter().map(|symbol| view.unit.node(symbol.declarations[0]).span().start);
        let tokens = names
            .chain(tidy::rewrites(view).iter().map(|splices| splices[0].span.start))
            .map(|token| token as u32)
            .collect();
        Self { tokens, ..Self::none(view.unit) }
    }

    pub fn none(best: &Unit) -> Self {
        let has_pragmas = best.source.tokens.iter().any(|token| token.kind == TokenKind::Directive);
        let names = best.symbols.iter().filter(|_| has_pragmas).map(|symbol| symbol.name.to_vec()).collect();
        Self { tokens: FxHashSet::default(), names }
    }
}

/// With no `leftovers`, the draft is only repaired.
pub fn sweep(
    mut draft: Document,
    leftovers: Option<&Leftovers>,
    parser: &mut Parser,
    runs: bool,
    context: Context<'_>,
) -> (Document, Unit) {
    let mut passes = 0;
    loop {
        let unit = parser.parse(draft.source.clone());
        let view = View::new(&unit, runs, context);
        let mut rewrites = tidy::repairs(&view);
        if let Some(leftovers) = leftovers {
            let is_left_over =
                |token: usize| draft.origins.get(token).is_some_and(|origin| leftovers.tokens.contains(origin));
            let mut liveness = Liveness::new(&view);
            let is_kept = |symbol: &Symbol| unit.declarations(symbol).any(|name| is_left_over(name.span().start));
            (0..unit.symbols.len())
                .filter(|&index| is_kept(&unit.symbols[index]))
                .for_each(|index| liveness.mark(index));
            rewrites.extend(
                liveness.delete_dead().into_iter().chain(orphan_pragmas(&unit, leftovers)).map(|splice| vec![splice]),
            );
            rewrites.extend(tidy::rewrites(&view).into_iter().filter(|splices| !is_left_over(splices[0].span.start)));
        }
        rewrites.retain(|splices| !splices.iter().any(|splice| view.is_protected(splice.span)));
        passes += 1;
        if rewrites.is_empty() || passes > MOST_PASSES {
            return (draft, unit);
        }
        draft = draft.spliced(compatible(&rewrites));
    }
}

/// The splices of each rewrite that does not overlap an earlier one.
fn compatible(rewrites: &[Vec<Splice>]) -> Vec<&Splice> {
    let mut claimed = Claims::default();
    let mut chosen = Vec::new();
    for splices in rewrites {
        if claimed.admit(splices) {
            claimed.add(splices);
            chosen.extend(splices);
        }
    }
    chosen
}

/// Pragmas that name something which the edit removed.
fn orphan_pragmas(unit: &Unit, leftovers: &Leftovers) -> Vec<Splice> {
    if leftovers.names.is_empty() {
        return Vec::new();
    }
    let source = &unit.source;
    let names: FxHashSet<&[u8]> = unit.symbols.iter().map(|symbol| &*symbol.name).collect();
    let is_orphan = |&index: &usize| {
        let line = source.text(index);
        source.kind(index) == Some(TokenKind::Directive)
            && words(line).next() == Some(b"pragma")
            && operands(line, 3).any(|(_, word)| leftovers.names.contains(word) && !names.contains(word))
    };
    source.all().indices().filter(is_orphan).map(|index| Splice::delete(Span::token(index))).collect()
}
