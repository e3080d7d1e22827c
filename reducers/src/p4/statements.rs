//! Moves that delete statements or keep a part of them.

use nub_languages::p4::{Kind, Node, Role, Type};

use super::moves::Moves;
use super::passes::{BRANCHES, STATEMENTS};

pub fn offer<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    let view = moves.view;
    let is_empty = node.is(Kind::Empty) || (node.is(Kind::Block) && node.children().next().is_none());
    let is_required = is_empty && matches!(node.role(), Role::Body | Role::Then);
    if (node.kind().is_statement() && !is_required) || node.is(Kind::SwitchCase) {
        moves.remove(&STATEMENTS, 0.05, node);
    }
    let parts: Vec<Node> = match node.kind() {
        Kind::If => [Role::Then, Role::Else].into_iter().filter_map(|role| node.child(role)).collect(),
        Kind::Switch => node.children().filter_map(|case| case.child(Role::Body)).collect(),
        Kind::For | Kind::ForIn => node.child(Role::Body).into_iter().collect(),
        Kind::Block => return unwrap_block(moves, node),
        _ => Vec::new(),
    };
    for part in parts.into_iter().filter(|part| part.children().next().is_some() || part.is(Kind::Jump)) {
        moves.add(&BRANCHES, 0.3, |change| _ = change.unwrap(node, view.span(part), "", ""));
    }
    let is_local =
        node.is(Kind::Variable) && (node.parent_is(Kind::Block) || node.parent_is(Kind::State)) && view.is_unused(node);
    if is_local || (node.kind().is_statement() && !node.parent_is(Kind::For)) {
        let expressions = node.children().filter(|child| child.is_expression()).flat_map(Node::subtree);
        let has_effects = |call: &Node| call.declaration().is_some() || matches!(call.ty(), Type::Applied(_));
        for call in expressions
            .filter(|inner| inner.is(Kind::Call) && !inner.parent_is(Kind::CallStatement))
            .filter(has_effects)
        {
            moves.add(&BRANCHES, 0.6, |change| _ = change.unwrap(node, view.span(call), "", ";"));
        }
    }
    Some(())
}

fn unwrap_block<'a>(moves: &mut Moves<'a>, block: Node<'a>) -> Option<()> {
    let inside = moves.view.inside_braces(block);
    let is_single = block.children().count() == 1 && block.children().all(|child| child.kind().is_statement());
    let owner = block.parent()?;
    // An `if` with no braces would take the `else` that follows it.
    let dangles = block.role() == Role::Then
        && owner.child(Role::Else).is_some()
        && block.subtree().any(|inner| inner.is(Kind::If));
    match owner.kind() {
        Kind::Block | Kind::State if !inside.is_empty() => {}
        Kind::If | Kind::For | Kind::ForIn if is_single && !dangles => {}
        Kind::If if inside.is_empty() && block.role() == Role::Then => {
            moves.rewrite(&BRANCHES, 0.1, |change| _ = change.delete(block));
            return None;
        }
        _ => return None,
    }
    moves.rewrite(&BRANCHES, 0.1, |change| _ = change.unwrap(block, inside, "", ""));
    Some(())
}
