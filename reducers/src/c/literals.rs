//! Moves that make numbers and strings small.

use nub_languages::c::{Form, Kind, Node, Rank, Role, Sign, Type, literal};
use nub_languages::lexer::TokenKind;

use super::fold::converted;
use super::passes::LITERALS;
use super::view::View;
use crate::document::Splice;
use crate::language::Move;

/// A number of more characters than this is harder to read than a small one with a sign.
pub const LONGEST: usize = 9;

pub fn moves(view: &View<'_>, node: Node<'_>, moves: &mut Vec<Move>) {
    let mut offer = |risk, worth, text: &str| {
        if text.as_bytes() != node.text() {
            moves.push(
                Move::new(&LITERALS, risk, vec![Splice::replace(node.span(), text)])
                    .keeping_meaning()
                    .worth(worth)
                    .at(node.span().start, text.len()),
            );
        }
    };
    let text = node.text();
    // The labels of a switch would come to repeat each other.
    if node.parent_is(Kind::Case) {
        return;
    }
    if view.unit.source.kind(node.span().start) == Some(TokenKind::String) {
        if !view.runs || !text.contains(&b'%') {
            offer(0.1, 0.6, "\"\"");
        }
        return;
    }
    let Some((value, ty)) = literal::integer(text) else {
        return offer(0.3, 0.5, if text.ends_with(b"'") { "1" } else { "1." });
    };
    let is_size = node.role() == Role::Size || node.parent_is(Kind::BitWidth);
    if i32::try_from(value).is_ok() {
        offer(0.04, 0.4, &value.to_string());
    }
    if let Some(stored) = stored_value(node, value.into()) {
        offer(0.03, 0.6, &stored.to_string());
    }
    if let Some((below, suffix)) = wrapped_around(value, &ty).filter(|_| text.len() > LONGEST) {
        let (risk, below) = if below < 1000 { (0.04, below) } else { (0.7, 1) };
        offer(risk, 2.0, &format!("(-{below}{suffix})"));
    }
    if value > 9 && !is_size {
        offer(if view.runs { 0.7 } else { 0.45 }, 0.7, small_operand(node, if view.runs { "1" } else { "2" }));
    } else if value > 9 && node.role() == Role::Size && !view.runs && !has_fixed_index(view) {
        offer(0.4, 0.4, "2");
    }
}

/// A number to put in a node's place. A compiler would fold away a product or quotient with 1 or a power of two.
pub fn small_operand(node: Node<'_>, usual: &'static str) -> &'static str {
    let user = node.wrapped().parent().filter(|user| matches!(user.kind(), Kind::Binary | Kind::Assign));
    if user.is_some_and(|user| matches!(user.operator(), [b'*' | b'/' | b'%', ..])) { "3" } else { usual }
}

/// How far below zero an unsigned number with its top bit set lies, and the suffix that keeps its width.
fn wrapped_around(value: u64, ty: &Type) -> Option<(u64, &'static str)> {
    match ty.form {
        Form::Integer(Rank::Int | Rank::Long, Sign::Unsigned) if value >> 31 == 1 => Some(((1 << 32) - value, "U")),
        _ => (value >> 63 == 1).then_some((value.wrapping_neg(), "ULL")),
    }
}

/// What is left of a number once it is stored in a narrower variable, if that needs no sign.
fn stored_value(node: Node<'_>, value: i128) -> Option<i128> {
    let store = node.parent().filter(|parent| parent.is(Kind::InitDeclarator) || parent.operator() == b"=")?;
    let ty = if store.is(Kind::Assign) { store.ty() } else { &store.declared_name()?.symbol()?.ty };
    converted(value, ty).filter(|&stored| stored >= 0 && stored != value)
}

/// Whether a shorter array could put an element out of bounds.
fn has_fixed_index(view: &View<'_>) -> bool {
    view.unit.nodes().any(|node| node.role() == Role::Index && node.constant().is_some_and(|index| index > 1))
}
