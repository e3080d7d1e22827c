//! Gathers every move for a program, with the weights and cost that the search needs.

use nub_languages::c::{Kind, Node, SymbolKind, Type, Unit};
use nub_languages::lexer::{TokenKind, words};
use nub_signatures::Classification;

use super::cuts::{delete_statement, delete_symbol};
use super::passes::{FUNCTIONS, TIDY, UNUSED};
use super::unused::{Liveness, definitions};
use super::view::View;
use super::{
    expressions, functions, hints, inline, layout, literals, members, output, rebuild, scalars, statements, tidy,
    types, variables,
};
use crate::language::{Move, Survey};
use crate::text;

/// Rewrites of declarations are listed once a program has at most this many tokens, or nothing else is left.
const DETAILED_TOKENS: usize = 4000;

pub fn survey<'a>(view: &'a View<'a>, failure: &Classification) -> Survey {
    let unit = view.unit;
    let tokens = unit.source.tokens.len();
    let least = text::least_size(8 * tokens, view.context.detail);
    let is_detailed = tokens.checked_shr(2 * view.context.detail).unwrap_or(0) <= DETAILED_TOKENS;
    let mut moves = Vec::new();
    text::trivia_moves(&unit.source, &mut moves);
    let dead = Liveness::new(view).revive_all();
    moves.extend(dead.into_iter().map(|symbol| Move::new(&UNUSED, 0.1, delete_symbol(unit, symbol)).keeping_meaning()));
    moves.extend(
        tidy::rewrites(view).into_iter().map(|splices| Move::new(&TIDY, 0.05, splices).keeping_meaning().worth(0.3)),
    );
    for node in unit.nodes().filter(|node| node.span().len() >= least || node.parent().is_none()) {
        node_moves(view, node, least, is_detailed, &mut moves);
    }
    for symbol in unit.symbols.iter().filter(|symbol| !symbol.declarations.is_empty()) {
        match symbol.kind {
            SymbolKind::Function => {
                functions::moves(view, symbol, is_detailed, &mut moves);
                is_detailed.then(|| inline::moves(view, symbol, &mut moves));
            }
            _ if !is_detailed || !view.is_rewritable(symbol) => {}
            SymbolKind::Variable | SymbolKind::Parameter => {
                variables::moves(view, symbol, &mut moves);
                scalars::variable_moves(view, symbol, &mut moves);
                moves.extend(types::variable_move(view, symbol));
            }
            SymbolKind::Member => scalars::variable_moves(view, symbol, &mut moves),
            SymbolKind::Typedef => moves.extend(types::typedef_move(view, symbol)),
            SymbolKind::Tag => moves.extend(types::tag_move(view, symbol)),
            SymbolKind::Enumerator | SymbolKind::Label => {}
        }
    }
    if is_detailed {
        scalars::path_moves(view, &mut moves);
        variables::merge_moves(view, &mut moves);
        types::qualifier_moves(view, &mut moves);
    }
    let (may_rebuild, has_stalled) = (tokens <= rebuild::MOST_TOKENS, view.context.detail > 0);
    if may_rebuild && has_stalled {
        rebuild::moves(view, &mut moves);
    }
    Survey {
        moves,
        weights: hints::weights(view, failure),
        definitions: definitions(view),
        protected: view.protected.clone(),
        cost: cost(unit),
        is_partial: least > 1 || !is_detailed || (may_rebuild && !has_stalled),
    }
}

fn node_moves(view: &View<'_>, node: Node<'_>, least: usize, is_detailed: bool, moves: &mut Vec<Move>) {
    match node.kind() {
        Kind::Unparsed | Kind::Opaque => {
            text::structure_moves(&view.unit.source, node.span(), least, moves);
            if least <= 1 && node.is(Kind::Unparsed) {
                text::token_moves(node.span(), moves);
            } else if is_detailed {
                types::opaque_moves(node, moves);
            }
        }
        Kind::Literal => literals::moves(view, node, moves),
        Kind::Call if view.runs => {
            output::moves(node, moves);
            expressions::moves(view, node, moves);
        }
        Kind::Function
            if !view.runs
                && is_detailed
                && node.declared_name().and_then(Node::symbol).is_some_and(|own| own.uses.is_empty()) =>
        {
            // The failure may need a declaration that only this function uses.
            moves.push(Move::new(&FUNCTIONS, 0.8, vec![delete_statement(node)]).bare());
        }
        Kind::Specifiers | Kind::Record | Kind::Enum if is_detailed => {
            types::specifier_moves(view, node, moves);
            node.is(Kind::Record).then(|| members::moves(view, node, moves));
        }
        Kind::Enumerators => {
            members::enumerator_moves(node, moves);
            moves.extend(members::enumerators_as_numbers(view, node));
        }
        kind if kind.is_statement() => statements::moves(view, node, moves),
        kind if kind.is_expression() => expressions::moves(view, node, moves),
        _ => {}
    }
}

/// Hundredths of a token, with extra for what makes a program harder to read or to shrink further.
pub fn cost(unit: &Unit) -> u64 {
    let source = &unit.source;
    let token_cost = |index: usize| match source.tokens[index].kind {
        TokenKind::Directive => 100 * words(source.text(index)).count(),
        TokenKind::Number if source.text(index).len() > literals::LONGEST => 240,
        TokenKind::Number | TokenKind::String | TokenKind::Character => 100 + source.text(index).len().min(60),
        _ => 100,
    };
    let node_cost = |node: Node<'_>| match node.kind() {
        Kind::Function => 600,
        Kind::Specifiers if node.symbol().is_some() => 250,
        Kind::Specifiers if node.ty().value() != Type::int() && !node.ty().is_void() => 30,
        Kind::Parameter => {
            250 * usize::from(
                node.item().declared_name().and_then(Node::symbol).is_some_and(|own| !own.uses.is_empty()),
            )
        }
        Kind::Declaration if node.parent().is_some() => 20,
        Kind::Index | Kind::Select | Kind::PointerDeclarator => 120,
        Kind::Indirect => 60,
        Kind::Identifier => 40,
        Kind::Binary if node.operator() == b"%" => 10,
        _ => 0,
    };
    let whole = source.all().indices().map(token_cost).sum::<usize>() + unit.nodes().map(node_cost).sum::<usize>();
    (whole - 60 * layout::repeated_specifiers(unit)) as u64
}
