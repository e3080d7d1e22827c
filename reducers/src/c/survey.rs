//! Gathers every move for a program, with the weights and cost that the search needs.

use nub_languages::c::{Kind, Node, Role, SymbolKind, Type, Unit};
use nub_languages::lexer::{TokenKind, words};

use super::cuts::delete_symbol;
use super::passes::{TIDY, UNUSED};
use super::unused::{Liveness, definitions};
use super::view::View;
use super::{expressions, functions, inline, literals, scalars, statements, tidy, types, variables};
use crate::language::{Move, Survey};
use crate::text;

/// Rewrites of declarations are listed once a program has at most this many tokens, or nothing else is left.
const DETAILED_TOKENS: usize = 4000;

pub fn survey<'a>(view: &'a View<'a>, suspect: Option<&str>) -> Survey {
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
    Survey {
        moves,
        weights: weights(view, suspect),
        definitions: definitions(view),
        protected: view.protected.clone(),
        cost: cost(unit),
        is_partial: least > 1 || !is_detailed,
    }
}

fn node_moves(view: &View<'_>, node: Node<'_>, least: usize, is_detailed: bool, moves: &mut Vec<Move>) {
    match node.kind() {
        Kind::Unparsed | Kind::Opaque => {
            text::structure_moves(&view.unit.source, node.span(), least, moves);
            if least <= 1 && node.is(Kind::Unparsed) {
                text::token_moves(node.span(), moves);
            }
        }
        Kind::Literal => literals::moves(view, node, moves),
        Kind::Function
            if !view.runs
                && is_detailed
                && node.declared_name().and_then(Node::symbol).is_some_and(|own| own.uses.is_empty()) =>
        {
            moves.push(variables::bare_deletion(node));
        }
        Kind::Specifiers | Kind::Record | Kind::Enum if is_detailed => {
            types::specifier_moves(view, node, moves);
            node.is(Kind::Record).then(|| types::member_moves(view, node, moves));
        }
        Kind::Enumerators => types::enumerator_moves(node, moves),
        kind if kind.is_statement() => statements::moves(view, node, moves),
        kind if kind.is_expression() => expressions::moves(view, node, moves),
        _ => {}
    }
}

/// Code weighs 1 a token. Declarations weigh less, and so does code that the log or a run speaks against.
fn weights(view: &View<'_>, suspect: Option<&str>) -> Vec<f32> {
    let unit = view.unit;
    let mut weights = vec![0.1; unit.source.tokens.len()];
    let suspicion = suspicion(unit, suspect);
    for item in unit.items() {
        let scale = item.declared_name().and_then(Node::symbol_index).map_or(1.0, |symbol| suspicion[symbol]);
        for node in item.subtree() {
            let size = node.span().len() as f32;
            let never_ran = || view.observed.is_some_and(|observed| observed.never_ran(node));
            let weight = match node.kind() {
                Kind::Unparsed => 1.0,
                Kind::Block if node.parent_is(Kind::Function) && !never_ran() => scale,
                kind if (kind.is_statement() || kind.is_expression()) && never_ran() => 0.02,
                Kind::Declaration if node != item => 0.15 * weights[node.span().start],
                Kind::InitList if node.role() == Role::Value => weights[node.span().start] * (10.0 / size).min(1.0),
                _ if node.role() == Role::Value
                    && node.parent_is(Kind::InitDeclarator)
                    && node.constant().is_none()
                    && !node.bare().is_address() =>
                {
                    scale
                }
                _ => continue,
            };
            weights[node.span().indices()].fill(weight);
        }
    }
    weights
}

/// For each symbol: 1 for the function that the log names, less for what it calls, and little for other functions.
fn suspicion(unit: &Unit, suspect: Option<&str>) -> Vec<f32> {
    let is_suspect = |symbol: &nub_languages::c::Symbol| {
        suspect.is_some_and(|name| name.as_bytes() == &*symbol.name) && unit.definition(symbol).is_some()
    };
    let Some(first) = unit.symbols.iter().position(is_suspect) else { return vec![1.0; unit.symbols.len()] };
    let mut suspicion = vec![0.02; unit.symbols.len()];
    suspicion[first] = 1.0;
    let mut pending = vec![first];
    while let Some(caller) = pending.pop() {
        let body = unit.definition(&unit.symbols[caller]).into_iter().flat_map(Node::subtree);
        for callee in
            body.filter_map(Node::symbol_index).filter(|&callee| unit.symbols[callee].kind == SymbolKind::Function)
        {
            if suspicion[callee] < 0.1 {
                suspicion[callee] = if unit.symbols[callee].is_static { 0.7 } else { 0.15 };
                pending.push(callee);
            }
        }
    }
    suspicion
}

/// Hundredths of a token, with extra for what makes a program harder to read or to shrink further.
pub fn cost(unit: &Unit) -> u64 {
    let source = &unit.source;
    let token_cost = |index: usize| match source.tokens[index].kind {
        TokenKind::Directive => 100 * words(source.text(index)).count(),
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
        _ => 0,
    };
    (source.all().indices().map(token_cost).sum::<usize>() + unit.nodes().map(node_cost).sum::<usize>()) as u64
}
