//! Moves that replace an expression by a constant or by a part of itself.

use nub_languages::p4::{Kind, Node, Role, Type};

use super::constants::{number, replacements, shapes_a_type};
use super::moves::Moves;
use super::passes::{CONSTANTS, OPERANDS};
use super::view::{is_compound, is_written};

/// How far below an expression to look for a part that can replace it.
const REACH: usize = 3;

pub fn offer<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    if node.is(Kind::NamedValue) && node.next_sibling().is_none() {
        positional(moves, node.parent()?);
    }
    // Rows of a table or cases of a switch would come to repeat each other.
    let is_label = node.ancestors().chain([node]).any(|part| matches!(part.role(), Role::Keys | Role::Label));
    if !node.is_expression() || node.is(Kind::Parenthesized) {
        return None;
    }
    if node.is(Kind::List) && matches!(node.ty(), Type::Tuple(_)) && node.children().count() > 1 && !is_label {
        node.children().for_each(|element| moves.remove(&OPERANDS, 0.3, element));
    }
    match node.kind() {
        Kind::Boolean => {}
        Kind::Integer | Kind::String if is_label => {}
        Kind::Integer | Kind::String => literal(moves, node),
        _ if is_label => constant(moves, node, number(node, node.value()?)?, 0.2),
        _ => {
            let folded = node.value().and_then(|value| number(node, value));
            for (rank, text) in folded.into_iter().chain(replacements(node)).take(2).enumerate() {
                constant(moves, node, text, 0.3 + rank as f32);
            }
            operands(moves, node);
        }
    }
    Some(())
}

fn constant<'a>(moves: &mut Moves<'a>, node: Node<'a>, text: String, risk: f32) {
    if let Some(step) = moves.add(&CONSTANTS, risk, |change| _ = change.write(node, text)) {
        step.bonus = 0.5;
    }
}

fn literal<'a>(moves: &mut Moves<'a>, node: Node<'a>) {
    let mut shorter = replacements(node).into_iter().filter(|text| text.len() < node.text().len());
    if let Some(text) = shorter.next_back()
        && let Some(step) = moves.add(&CONSTANTS, 0.3, |change| _ = change.write(node, text))
    {
        (step.bonus, step.keeps_meaning) = (0.6, true);
    }
}

fn operands<'a>(moves: &mut Moves<'a>, node: Node<'a>) {
    if shapes_a_type(node) || node.parent_is(Kind::CallStatement) {
        return;
    }
    let ty = node.ty();
    let mut level = vec![node];
    for depth in 0..REACH {
        level = level.into_iter().flat_map(Node::children).collect();
        for &part in level.iter().filter(|part| part.is_expression() && !part.is(Kind::Parenthesized)) {
            let names_a_type = !part.is(Kind::Call) && part.declaration().is_some_and(Node::declares_type);
            let is_value = !(names_a_type || (part.role() == Role::Base && part.parent_is(Kind::Call)));
            // The checker refuses a part of another type where the context minds.
            let fits =
                part.ty() == ty || (matches!((part.ty(), &ty), (Type::Bits { .. }, Type::Bits { .. })) && depth == 0);
            if fits && is_value && ty != Type::Void && (part.is_lvalue() || !is_written(node)) {
                let (open, close) = if is_compound(part) { ("(", ")") } else { ("", "") };
                let span = moves.view.span(part);
                moves.add(&OPERANDS, 0.3, |change| _ = change.unwrap(node, span, open, close));
            }
        }
    }
}

/// Drops the names from arguments or fields that are already in order.
fn positional<'a>(moves: &mut Moves<'a>, list: Node<'a>) {
    let position = |element: Node| {
        element
            .leaders()
            .next()
            .and_then(|leader| leader.parent()?.children_of(leader.kind()).position(|other| other == leader))
    };
    if list.children().enumerate().all(|(index, element)| position(element) == Some(index)) {
        let view = moves.view;
        moves.rewrite(&OPERANDS, 0.3, |change| {
            list.children().for_each(|element| _ = change.unwrap(element, view.span(element.unnamed()), "", ""));
        });
    }
}
