//! Moves that delete declarations, parameters, the parts of tables and annotations.

use nub_languages::lexer::Span;
use nub_languages::p4::{Kind, Node, Role};

use super::blocks::locals;
use super::moves::Moves;
use super::passes::{ANNOTATIONS, DECLARATIONS, PARAMETERS, TABLES, UNUSED};
use super::view::{View, is_block, is_written, outside_uses, reference};

pub fn offer<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    match node.kind() {
        Kind::Annotation => moves.remove(&ANNOTATIONS, 0.05, node),
        Kind::Key | Kind::ListedAction | Kind::Entry | Kind::Entries | Kind::Priority => {
            moves.remove(&TABLES, 0.1, node)
        }
        Kind::Property => moves.remove(&TABLES, 0.3, node),
        Kind::Parameter => parameter(moves, node)?,
        Kind::Instance if node.name() == b"main" => {}
        Kind::State if node.name() == b"start" => {}
        // What an extern leaves abstract must be defined.
        Kind::Function if node.parent_is(Kind::Methods) => {}
        _ if is_declaration(node) => declaration(moves, node),
        _ => {}
    }
    if matches!(node.kind(), Kind::Entries | Kind::Entry | Kind::Property) {
        let first = moves.view.after_annotations(node);
        (moves.view.source.text(first) == b"const").then_some(())?;
        moves.add(&TABLES, 0.3, |change| _ = change.splice(Span::token(first), Vec::new()));
    }
    if matches!(node.kind(), Kind::Variable | Kind::Parameter) {
        moves.remove(&DECLARATIONS, 0.3, node.child(Role::Value)?);
    }
    Some(())
}

pub fn is_declaration(node: Node) -> bool {
    let is_named = !node.name().is_empty() && !matches!(node.kind(), Kind::NamedValue | Kind::Property);
    is_named && node.role() != Role::Type && !node.parent_is(Kind::ForIn)
}

fn declaration<'a>(moves: &mut Moves<'a>, node: Node<'a>) {
    let is_type = node.declares_type() && !is_block(node);
    if moves.view.is_unused(node) {
        moves.remove(&UNUSED, 0.02, node);
    } else if !is_type || outside_uses(node).next().is_none() {
        moves.remove(&DECLARATIONS, if moves.view.has_hidden_uses(node) { 1.5 } else { 0.1 }, node);
    }
}

/// The parameters that must change together: those of a prototype and of every block that is passed for it.
pub fn matched(parameter: Node<'_>) -> Vec<Node<'_>> {
    let mut group = vec![parameter];
    let mut next = 0;
    while let Some(&member) = group.get(next) {
        for other in member.leaders().chain(member.followers()).filter(|other| other.is(Kind::Parameter)) {
            if !group.contains(&other) {
                group.push(other);
            }
        }
        next += 1;
    }
    group
}

/// Whether something that nub cannot see, such as an include file that was not found, may fix its parameters.
fn has_fixed_signature(view: &View, owner: Node) -> bool {
    let is_passed_blindly = |name: Node| {
        let call = name.enclosing(Kind::Arguments).and_then(Node::parent);
        call.is_some_and(|call| call.declaration().is_none())
    };
    view.has_hidden_uses(owner) && !is_block(owner) || is_block(owner) && owner.uses().any(is_passed_blindly)
}

fn parameter<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    let view = moves.view;
    let owner = node.parent()?.parent()?;
    let group = matched(node);
    if group.iter().any(|member| member.index < node.index) || has_fixed_signature(view, owner) {
        return None;
    }
    moves.remove(&PARAMETERS, 0.1, node);
    let used: Vec<Node> =
        group.iter().copied().filter(|member| member.uses().any(|name| name.role() != Role::Name)).collect();
    let is_object =
        node.ty().declaration(node.unit).is_some_and(|ty| matches!(ty.kind(), Kind::Extern | Kind::Prototype));
    if let [used] = used[..]
        && !is_object
        && let Some(start) = first_local(view, used.parent()?.parent()?)
    {
        let declared = Span::new(view.span(used.child(Role::Type)?).start, view.span(used).end);
        moves.add(&PARAMETERS, 0.7, |change| {
            change.splice(Span::before(start), vec![declared.into(), ";".into()]);
            for &member in &group {
                member.followers().chain([member]).for_each(|gone| _ = change.delete(gone));
            }
        });
    }
    let is_read_only = group.iter().flat_map(|member| member.uses()).all(|name| !is_written(reference(name)));
    // Without a direction, an argument must be known when compiling.
    let is_called = group.iter().flat_map(|member| member.followers()).any(|follower| !follower.is(Kind::Parameter));
    if is_read_only && !is_called && node.child(Role::Direction).is_some() {
        moves.add(&PARAMETERS, 0.4, |change| {
            group.iter().filter_map(|member| member.child(Role::Direction)).for_each(|gone| _ = change.delete(gone));
        });
    }
    Some(())
}

/// The token before which a variable of a block, action or function can be declared.
fn first_local(view: &View, owner: Node) -> Option<usize> {
    if is_block(owner) {
        Some(locals(view, owner)?.start)
    } else {
        Some(view.inside_braces(owner.child(Role::Body)?).start)
    }
}
