//! Moves that delete statements or keep one of their parts.

use nub_languages::c::{Kind, Node, Role};
use nub_languages::lexer::Span;

use super::cuts::{delete_statement, with_leading_pragmas};
use super::passes::{STATEMENTS, TIDY, UNWRAP};
use super::position::{gives_block_its_value, is_discarded};
use super::tidy::is_empty_statement;
use super::view::View;
use crate::document::Splice;
use crate::language::Move;

pub fn moves(view: &View<'_>, node: Node<'_>, moves: &mut Vec<Move>) {
    if node.parent_is(Kind::Function) || is_empty_statement(node) {
        return;
    }
    if may_delete(view, node) {
        let never_ran = view.observed.is_some_and(|observed| observed.never_ran(node));
        moves.push(Move::new(&STATEMENTS, if never_ran { 0.03 } else { 0.18 }, vec![delete_statement(node)]));
    }
    match node.kind() {
        Kind::If => branch(view, node, moves),
        Kind::For | Kind::While | Kind::Do => repetition(view, node, moves),
        Kind::Switch => {
            let cases = node.child(Role::Body).into_iter().flat_map(Node::children);
            moves.extend(cases.map(|case| Move::new(&UNWRAP, 0.7, Splice::around(node.span(), case.span(), "{", "}"))));
        }
        Kind::Labelled => moves.extend(
            node.children()
                .last()
                .map(|inner| Move::new(&UNWRAP, 0.5, Splice::around(node.span(), inner.span(), "", ""))),
        ),
        _ => {}
    }
}

/// A function whose result is read keeps its last `return`.
fn may_delete(view: &View<'_>, statement: Node<'_>) -> bool {
    if gives_block_its_value(statement) {
        return false;
    }
    let function = statement.item();
    let is_last = statement.parent().is_some_and(|block| block.parent() == Some(function))
        && statement.following_siblings().next().is_none();
    let Some(symbol) =
        function.declared_name().and_then(Node::symbol).filter(|_| is_last && statement.is(Kind::Return))
    else {
        return true;
    };
    let is_only_return = || function.subtree().filter(|node| node.is(Kind::Return)).count() == 1;
    let is_entry = view.context.settings.entry_points.iter().any(|name| name.as_bytes() == &*symbol.name);
    !is_entry
        && (&*symbol.name == b"main"
            || (view.calls(symbol).is_some_and(|calls| calls.into_iter().all(is_discarded)) && is_only_return()))
}

fn branch(view: &View<'_>, node: Node<'_>, moves: &mut Vec<Move>) {
    let (Some(test), Some(body)) = (node.child(Role::Condition), node.child(Role::Body)) else { return };
    let clause = node.child(Role::Alternative);
    let alternative = clause.and_then(Node::first_child);
    for kept in [Some(body), alternative].into_iter().flatten().filter(|kept| !is_empty_statement(*kept)) {
        let risk = match view.observed.map(|observed| (observed.count(kept), observed.count(node))) {
            Some((0, _)) => continue,
            Some((taken, reached)) if taken == reached => 0.12,
            _ => 0.35,
        };
        moves.push(Move::new(&UNWRAP, risk, Splice::around(node.span(), kept.span(), "{", "}")));
        if test.has_effects() {
            let mut splices = Splice::around(Span::new(node.span().start, kept.span().start), test.span(), "{", ";");
            splices.push(Splice::replace(Span::new(kept.span().end, node.span().end), "}"));
            moves.push(Move::new(&UNWRAP, risk, splices));
        }
    }
    if let Some(clause) = clause.filter(|_| is_empty_statement(body)) {
        let splices = Splice::around(Span::new(test.span().start, clause.span().start + 1), test.span(), "(!", ")");
        moves.push(Move::new(&TIDY, 0.05, splices).keeping_meaning().worth(0.5));
    }
}

fn repetition(view: &View<'_>, node: Node<'_>, moves: &mut Vec<Move>) {
    let Some(body) = node.child(Role::Body) else { return };
    let span = with_leading_pragmas(node);
    let start = node.child(Role::Initialiser);
    let counts = view.observed.map(|observed| (observed.count(body), observed.count(node)));
    let risk = if counts.is_some_and(|(turns, entries)| turns == entries) { 0.12 } else { 0.4 };
    let ran = counts.is_none_or(|(turns, _)| turns > 0);
    let end_of = |clause: Node<'_>| if clause.is(Kind::Declaration) { "" } else { ";" };
    if ran && !is_empty_statement(body) {
        let mut splices = match start {
            Some(start) => Splice::around(Span::new(span.start, body.span().start), start.span(), "{", end_of(start)),
            None => vec![Splice::replace(Span::new(span.start, body.span().start), "{")],
        };
        splices.push(Splice::replace(Span::new(body.span().end, span.end), "}"));
        moves.push(Move::new(&UNWRAP, risk, splices));
    }
    for clause in node.children().filter(|child| child.kind().is_expression()) {
        if clause.has_effects() && clause.role() == Role::Initialiser {
            moves.push(Move::new(&UNWRAP, if ran { 0.8 } else { 0.1 }, Splice::around(span, clause.span(), "", ";")));
        }
        if ran && clause.has_effects() && clause.role() == Role::Step && is_empty_statement(body) {
            moves.push(Move::new(&UNWRAP, 0.6, Splice::around(span, clause.span(), "", ";")));
        }
        let is_safe =
            !view.runs || clause.role() == Role::Initialiser || counts.is_some_and(|(turns, entries)| turns <= entries);
        if node.is(Kind::For) && is_safe {
            let risk = if view.runs { 0.5 } else { 1.1 };
            moves.push(Move::new(&STATEMENTS, risk, vec![Splice::delete(clause.span())]));
        } else if !view.runs && clause.constant().is_none() {
            moves.push(Move::new(&STATEMENTS, 0.6, vec![Splice::replace(clause.span(), "(1)")]));
        }
    }
    if let Some(test) = node.child(Role::Condition).filter(|_| node.is(Kind::Do)) {
        let head = Splice { span: Span::token(node.span().start), with: vec!["while ".into(), test.span().into()] };
        moves.push(Move::new(&UNWRAP, 0.5, vec![head, Splice::delete(Span::new(body.span().end, span.end))]));
    }
}

pub fn delete_unexecuted(view: &View<'_>) -> Vec<Splice> {
    let never_ran = |node: &Node<'_>| view.observed.is_some_and(|observed| observed.never_ran(*node));
    let statements = view.unit.nodes().filter(|node| node.kind().is_statement() && !node.parent_is(Kind::Function));
    let dead = statements.filter(|node| never_ran(node) && may_delete(view, *node) && !view.is_protected(node.span()));
    dead.map(delete_statement).collect()
}
