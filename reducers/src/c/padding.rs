//! Edits to bit-fields that nothing uses, which matter only for the room that they take.

use nub_languages::c::{Form, Kind, Node, Rank, Role, Sign};
use nub_languages::lexer::Span;

use super::passes::MEMBERS;
use super::view::View;
use crate::document::Splice;
use crate::language::Move;

/// The width of a member declaration that is one bit-field of `int` or `unsigned`.
fn width(member: Node<'_>) -> Option<i128> {
    let is_int = matches!(member.child(Role::Type)?.ty().form, Form::Integer(Rank::Int, _));
    let width = member.children().find(|child| child.is(Kind::BitWidth))?;
    width.first_child()?.constant().filter(|_| is_int && member.declarators().count() == 1)
}

pub fn is_padding(member: Node<'_>) -> bool {
    member.is(Kind::Member)
        && width(member).is_some()
        && member.declared_name().is_some_and(|name| name.text().is_empty())
}

/// Padding has no sign, so it takes that of the member whose declaration it can join.
pub fn rewrite(members: Node<'_>) -> Option<Vec<Splice>> {
    let all: Vec<Node<'_>> = members.children().collect();
    let mut splices = Vec::new();
    let mut neighbour = all.iter().rfind(|member| !is_padding(**member))?;
    for member in all.iter().rev() {
        if !is_padding(*member) {
            neighbour = member;
            continue;
        }
        let is_unsigned = neighbour.child(Role::Type)?.ty().form == Form::Integer(Rank::Int, Sign::Unsigned);
        let (ty, wanted) = (member.child(Role::Type)?, if is_unsigned { "unsigned" } else { "int" });
        splices.extend((ty.text() != wanted.as_bytes()).then(|| Splice::replace(ty.span(), wanted)));
    }
    Some(splices)
}

/// Unused bit-fields in a row become one that ends at the same place within a word.
pub fn moves(view: &View<'_>, members: Node<'_>, moves: &mut Vec<Move>) {
    let idle_width = |member: &Node<'_>| {
        let symbol = member.declared_name()?.symbol()?;
        width(*member).filter(|&width| width > 0 && symbol.uses.is_empty() && !view.is_anchored(symbol))
    };
    let all: Vec<Node<'_>> = members.children().collect();
    for run in all.split(|member| idle_width(member).is_none()).filter(|run| run.len() > 1) {
        let bits = (run.iter().filter_map(idle_width).sum::<i128>() - 1) % i128::from(Rank::Int.bits()) + 1;
        let span = Span::new(run[0].span().start, run[run.len() - 1].span().end);
        moves.push(Move::new(&MEMBERS, 0.35, vec![Splice::replace(span, format!("int : {bits};"))]).keeping_meaning());
    }
}
