//! Moves that put a definition in the place of its uses. The checker refuses those that capture a name.

use nub_languages::lexer::Span;
use nub_languages::p4::{Kind, Node, Role};

use super::blocks::locals;
use super::change::Change;
use super::constants::number;
use super::moves::Moves;
use super::passes::INLINE;
use super::view::{View, chain, is_block, is_written, reference};
use crate::document::{Fragment, Splice};

/// What has more uses than this would only grow.
const MAX_USES: usize = 4;

pub fn offer<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    if node.uses().next().is_none() || moves.view.has_hidden_uses(node) {
        return None;
    }
    match node.kind() {
        Kind::Constant | Kind::Variable => value(moves, node),
        _ if node.uses().count() > MAX_USES => None,
        Kind::Action | Kind::Function => callable(moves, node),
        Kind::Table => table(moves, node),
        Kind::Instance => instance(moves, node),
        Kind::Control => control(moves, node),
        _ => None,
    }
}

fn value<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    let view = moves.view;
    let Some(value) = node.child(Role::Value) else {
        let assignment =
            node.next_sibling().filter(|next| next.is(Kind::Assignment) && next.text_of(Role::Operator) == b"=")?;
        let left = assignment.child(Role::Left).filter(|left| left.declaration() == Some(node))?;
        let joint = Span::new(view.span(node).end - 1, view.span(left).end);
        moves.rewrite(&INLINE, 0.3, |change| _ = change.splice(joint, Vec::new()));
        return None;
    };
    let uses: Vec<Node> = node.uses().map(reference).collect();
    if uses.iter().any(|&name| is_written(name)) || (uses.len() > MAX_USES && view.span(value).len() > 1) {
        return None;
    }
    moves.rewrite(&INLINE, 0.4, |change| {
        for &name in &uses {
            change.replace(name, in_place_of(view, name, value));
        }
        change.delete(node);
    });
    Some(())
}

/// A copy of `value` for where `name` stands. A bare number takes the name's type.
fn in_place_of(view: &View, name: Node, value: Node) -> Vec<Fragment> {
    let typed = value.value().and_then(|value| number(name, value));
    typed.map_or_else(|| view.operand(value, &[]), |text| vec![text.into()])
}

/// Splices that put a call's arguments in the place of the parameters, in order.
fn substitution(view: &View, call: Node) -> Vec<Splice> {
    let mut splices = Vec::new();
    for argument in call.list(Role::Arguments) {
        let names = argument.leaders().flat_map(Node::uses).filter(|name| name.role() != Role::Name);
        splices.extend(
            names.map(|name| Splice { span: view.span(name), with: in_place_of(view, name, argument.unnamed()) }),
        );
    }
    splices.sort_by_key(|splice| splice.span);
    splices
}

/// The calls that are all the uses of a declaration.
fn calls(declaration: Node<'_>) -> Option<Vec<Node<'_>>> {
    let call =
        |name| reference(name).ancestors().find(|outer| !outer.is(Kind::Member)).filter(|outer| outer.is(Kind::Call));
    declaration
        .uses()
        .map(|name| call(name).filter(|call| !declaration.contains(*call) && !call.is_included()))
        .collect()
}

fn callable<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    let view = moves.view;
    let (body, calls) = (node.child(Role::Body)?, calls(node)?);
    let returns: Vec<Node> = body.subtree().filter(|inner| inner.is(Kind::Return)).collect();
    let last = body.children().last().filter(|last| returns == [*last]);
    if last.is_none() && !returns.is_empty() {
        return None;
    }
    let inside = view.inside_braces(body);
    let leading = Span::new(inside.start, last.map_or(inside.end, |last| view.span(last).start));
    let mut splices = Vec::new();
    for call in calls {
        let arguments = substitution(view, call);
        let statement = call.ancestors().find(|outer| !outer.is_expression() && !outer.is(Kind::Arguments))?;
        let mut with = view.copy(leading, &arguments);
        if call.parent_is(Kind::CallStatement) {
            splices.push((statement, [vec!["{".into()], with, vec!["}".into()]].concat()));
            continue;
        }
        let result = view.operand(last?.child(Role::Value)?, &arguments);
        if leading.is_empty() {
            splices.push((call, result));
        } else {
            statement.parent().filter(|parent| parent.is(Kind::Block) || parent.is(Kind::State))?;
            with.extend(view.copy(view.span(statement), &[Splice { span: view.span(call), with: result }]));
            splices.push((statement, with));
        }
    }
    moves.rewrite(&INLINE, 0.6, |change| replace_all(change.delete(node), splices));
    Some(())
}

fn replace_all<'a>(change: &mut Change<'a>, replacements: Vec<(Node<'a>, Vec<Fragment>)>) {
    replacements.into_iter().for_each(|(node, with)| _ = change.replace(node, with));
}

/// Calls one of a table's actions where the table was applied.
fn table<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    let view = moves.view;
    let calls = calls(node).filter(|calls| calls.iter().all(|call| call.parent_is(Kind::CallStatement)))?;
    for listed in node.children_of(Kind::Actions).flat_map(Node::children).filter_map(|row| row.child(Role::Value)) {
        let Some(action) = listed.declaration().filter(|action| action.list(Role::Body).next().is_some()) else {
            continue;
        };
        let mut with: Vec<Fragment> = vec![view.span(listed.child(Role::Base).unwrap_or(listed)).into(), "(".into()];
        let mut given = listed.list(Role::Arguments);
        for parameter in action.list(Role::Parameters) {
            let argument = given.next().map(|argument| view.span(argument).into());
            with.extend([argument.or_else(|| parameter.ty().zero().map(Fragment::Text))?, ",".into()]);
        }
        with.push(")".into());
        let replacements = calls.iter().map(|&call| (call, with.clone())).collect();
        moves.add(&INLINE, 0.4, |change| replace_all(change.delete(node), replacements));
    }
    Some(())
}

/// Applies a parser or control directly, or constructs an instance where it is passed.
fn instance<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    let view = moves.view;
    let [name] = node.uses().collect::<Vec<_>>()[..] else { return None };
    let (ty, arguments) = (view.span(node.child(Role::Type)?), node.child(Role::Arguments)?);
    let applies = node.declaration().is_some_and(is_block);
    let with = match chain(name) == name {
        true if name.enclosing(Kind::Instance).is_some() => Span::new(ty.start, view.span(arguments).end),
        false if applies && arguments.children().next().is_none() => ty,
        _ => return None,
    };
    moves.rewrite(&INLINE, 0.3, |change| _ = change.write(name, with).delete(node));
    Some(())
}

/// Inlines a control that is applied directly, once. Its declarations join the caller's.
fn control<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    let view = moves.view;
    let [call] = calls(node)?[..] else { return None };
    let statement = call.parent().filter(|parent| parent.is(Kind::CallStatement))?;
    let caller = call.enclosing(Kind::Control)?.child(Role::Body).filter(|body| body.contains(call))?;
    let body = view.span(node.child(Role::Body)?);
    let arguments = substitution(view, call);
    let locals = view.copy(locals(view, node)?, &arguments);
    moves.rewrite(&INLINE, 0.5, |change| {
        change.splice(Span::before(view.span(caller).start - 1), locals);
        change.replace(statement, view.copy(body, &arguments)).delete(node);
    });
    Some(())
}
