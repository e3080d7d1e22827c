//! Long shots that rebuild a small program around one of its parts.
//!
//! Some code is needed only to keep a value alive or to repeat an operation. Deleting it fails, and so does every
//! other small step, although a shorter program could do the same job.

use nub_languages::c::{Kind, Node, Role, Symbol, SymbolKind};
use nub_languages::lexer::Span;

use super::cuts::{copy_with, delete_statement, initialiser};
use super::passes::REBUILD;
use super::position::{is_discarded, is_place, operands};
use super::view::View;
use super::{functions, output};
use crate::document::{Fragment, Splice};
use crate::language::Move;

/// Larger programs have too many parts to guess among.
pub const MOST_TOKENS: usize = 400;

pub fn moves(view: &View<'_>, moves: &mut Vec<Move>) {
    for node in view.unit.nodes() {
        match node.kind() {
            Kind::Function => moves.extend(lone_values(view, node).into_iter().flatten()),
            Kind::ExpressionStatement => moves.extend(crossed_stores(node).into_iter().flatten()),
            Kind::For => moves.extend(last_turns(view, node)),
            _ => {}
        }
    }
}

fn computes(value: Node<'_>) -> bool {
    value.ty().is_scalar() && value.constant().is_none() && !value.bare().is(Kind::Identifier)
}

/// A function does nothing but hand over one value that it stored or tested: as its result, or by printing it.
fn lone_values<'a>(view: &View<'a>, function: Node<'a>) -> Option<Vec<Move>> {
    let body = function.child(Role::Body)?;
    let statements: Vec<Node<'_>> = body.children().filter(|child| child.kind().is_statement()).collect();
    let (&last, earlier) = statements.split_last()?;
    let is_in_reach = |symbol: &Symbol| {
        let is_outermost = |name: Node<'_>| name.declaration().is_some_and(|owner| owner.parent() == Some(body));
        symbol.kind != SymbolKind::Variable || symbol.is_global || view.unit.declarations(symbol).all(is_outermost)
    };
    let used = |user: Node<'a>| match user.kind() {
        Kind::Assign => user.child(Role::Right),
        Kind::If => user.child(Role::Condition).map(Node::bare),
        _ => None,
    };
    let values: Vec<Node<'_>> = (earlier.iter().flat_map(|statement| statement.subtree()).filter_map(used))
        .filter(|value| computes(*value) && value.subtree().filter_map(Node::symbol).all(is_in_reach))
        .collect();
    let hand_over = |value: Node<'_>| {
        let mut splices: Vec<Splice> = earlier.iter().copied().map(delete_statement).collect();
        if view.runs {
            splices.push(Splice::replace(output::only_value(last.first_child()?)?.span(), value.span()));
        } else {
            let name = function.declared_name()?;
            view.calls(name.symbol()?)?.into_iter().all(is_discarded).then_some(())?;
            splices.extend(functions::with_result(view, name.symbol()?, &value.ty().value())?);
            splices.push(Splice { span: last.span(), with: vec!["return ".into(), value.span().into(), ";".into()] });
        }
        let risk = 1.0 + (values.len() as f32).ln();
        Some(Move::new(&REBUILD, risk, splices).keeping_meaning().at(value.span().start, 0))
    };
    Some(values.iter().copied().filter_map(hand_over).collect())
}

/// Two stores in a row become one, with the target of either and the value of the other.
fn crossed_stores<'a>(first: Node<'a>) -> Option<Vec<Move>> {
    let second = first.following_siblings().next().filter(|next| next.is(Kind::ExpressionStatement))?;
    let sides = |statement: Node<'a>| {
        let store = statement.first_child().filter(|store| store.is(Kind::Assign))?;
        <[Node<'a>; 2]>::try_from(operands(store)).ok()
    };
    let (ours, theirs) = (sides(first).filter(|_| first.parent_is(Kind::Block))?, sides(second)?);
    let cross = |(target, value): (Node<'_>, Node<'_>)| {
        let with = vec![target.span().into(), " = ".into(), value.span().into(), ";".into()];
        let splice = Splice { span: Span::new(first.span().start, second.span().end), with };
        (computes(value) && target.ty().value().accepts(value.ty()))
            .then(|| Move::new(&REBUILD, 1.3, vec![splice]).keeping_meaning().at(value.span().start, 1))
    };
    Some([(ours[0], theirs[1]), (theirs[0], ours[1])].into_iter().filter_map(cross).collect())
}

/// A loop that counts up gives way to its last turn, whose values are those that stay. A compiler that unrolls it may
/// fail on the repetition itself, so a program that is not run keeps two.
fn last_turns(view: &View<'_>, node: Node<'_>) -> Option<Move> {
    let (start, test) = (node.child(Role::Initialiser)?, node.child(Role::Condition)?);
    let step = node.child(Role::Step).filter(|step| step.operator() == b"++")?;
    let (counter, body) = (step.first_child()?.symbol()?, node.child(Role::Body)?);
    let is_counter = |user: &Node<'_>| user.symbol().is_some_and(|symbol| std::ptr::eq(symbol, counter));
    let first = match start.kind() {
        Kind::Declaration => initialiser(start.declared_name().filter(is_counter)?)?,
        _ => start.child(Role::Left).filter(is_counter).and(start.child(Role::Right))?,
    };
    let bound = test.child(Role::Left).filter(is_counter).and(test.child(Role::Right))?.constant()?;
    let end = match test.operator() {
        b"<" => bound,
        b"<=" => bound + 1,
        _ => return None,
    };
    let turns = end - if view.runs { 1 } else { 2 }..end;
    let reads: Vec<Node<'_>> = body.subtree().filter(is_counter).collect();
    if turns.start < first.constant()? || reads.iter().copied().any(is_place) {
        return None;
    }
    let turn = |count: i128| {
        let value: Vec<Fragment> = vec![format!("({count})").into()];
        copy_with(body.span(), &Vec::from_iter(reads.iter().map(|read| (read.span(), value.clone()))))
    };
    let with = [vec!["{".into()], turns.flat_map(turn).collect(), vec!["}".into()]].concat();
    let splice = Splice { span: node.span(), with };
    Some(Move::new(&REBUILD, 1.3, vec![splice]).keeping_meaning().at(node.span().start, 2))
}
