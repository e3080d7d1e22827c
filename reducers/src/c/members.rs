//! Moves that delete members and enumerators, and flatten nested structs.

use nub_languages::c::{Kind, Node, Role, SymbolKind};
use nub_languages::lexer::Span;

use super::cuts::{child_spans, delete_elements, delete_symbol};
use super::passes::MEMBERS;
use super::view::View;
use crate::document::Splice;
use crate::language::Move;

pub fn moves(view: &View<'_>, record: Node<'_>, moves: &mut Vec<Move>) -> Option<()> {
    let body = record.child(Role::Body)?;
    let names: Vec<Node<'_>> = body.children().flat_map(Node::declarators).filter_map(Node::declared_name).collect();
    let lists: Vec<Node<'_>> =
        view.unit.nodes().filter(|node| node.is(Kind::InitList) && node.ty().form == record.ty().form).collect();
    let mut position = 0;
    for name in &names {
        let symbol = name.symbol()?;
        if symbol.uses.is_empty() && names.len() > 1 && !view.is_anchored(symbol) {
            let mut splices = delete_symbol(view.unit, symbol);
            for list in lists.iter().filter(|_| !symbol.name.is_empty()) {
                let elements = child_spans(*list);
                match elements[..] {
                    [only] if position == 0 => splices.push(Splice::replace(only, "0")),
                    _ => splices.extend(delete_elements(&elements, |index| index == position)),
                }
            }
            moves.push(Move::new(&MEMBERS, 0.6, splices));
            if lists.is_empty() && view.unit.source.text(name.span().end) == b":" && !symbol.name.is_empty() {
                moves.push(Move::new(&MEMBERS, 0.1, vec![Splice::delete(name.span())]).keeping_meaning());
            }
        }
        moves.extend(flatten(view, *name, &names).filter(|_| lists.is_empty()));
        position += usize::from(!symbol.name.is_empty());
    }
    if lists.is_empty() {
        super::padding::moves(view, body, moves);
    }
    if let [only] = names[..] {
        moves.extend(dissolve(view, record, only));
    }
    let widths = body.children().flat_map(Node::children).filter(|node| node.is(Kind::BitWidth));
    let is_named =
        |width: &Node<'_>| names.iter().any(|name| name.span().end == width.span().start && !name.text().is_empty());
    let widths = widths.filter(is_named);
    moves.extend(widths.map(|width| Move::new(&MEMBERS, 1.0, vec![Splice::delete(width.span())])));
    Some(())
}

pub fn enumerator_moves(list: Node<'_>, moves: &mut Vec<Move>) {
    let elements = child_spans(list);
    let is_unused = |index: usize| {
        list.children()
            .nth(index)
            .and_then(Node::first_child)
            .and_then(Node::symbol)
            .is_some_and(|symbol| symbol.uses.is_empty())
    };
    let unused: Vec<bool> = (0..elements.len().min(2000)).map(is_unused).collect();
    let keeps_first = unused.iter().all(|unused| *unused);
    let splices = delete_elements(&elements, |index| unused.get(index) == Some(&true) && !(keeps_first && index == 0));
    moves.push(Move::new(&MEMBERS, 0.15, splices));
}

/// Every enumerator gives way to its value, after which the enumeration can be swept or become `int`.
pub fn enumerators_as_numbers(view: &View<'_>, list: Node<'_>) -> Option<Move> {
    let (mut value, mut splices) = (-1, Vec::new());
    for enumerator in list.children() {
        value = enumerator.children().nth(1).map_or(Some(value + 1), Node::constant)?;
        let symbol = enumerator.first_child()?.symbol().filter(|symbol| view.is_rewritable(symbol))?;
        let text = if value < 0 { format!("({value})") } else { value.to_string() };
        splices.extend(view.unit.uses(symbol).map(|user| Splice::replace(user.span(), text.clone())));
    }
    Some(Move::new(&MEMBERS, 0.05, splices).keeping_meaning().worth(list.span().len() as f32))
}

/// A struct of one plain member gives way to that member's type.
fn dissolve(view: &View<'_>, record: Node<'_>, name: Node<'_>) -> Option<Move> {
    let member = name.parent().filter(|member| member.is(Kind::Member) && member.span().end == name.span().end + 1)?;
    let symbol = name.symbol().filter(|symbol| symbol.ty.is_scalar() && view.is_rewritable(symbol))?;
    let ty = member.child(Role::Type)?.span();
    let mut splices = vec![if record.role() == Role::Type {
        Splice::replace(record.span(), ty)
    } else {
        Splice::delete(record.span())
    }];
    for tag in record.children().filter_map(Node::symbol).filter(|tag| tag.kind == SymbolKind::Tag) {
        view.is_rewritable(tag).then_some(())?;
        let with_keyword = |user: Node<'_>| Span::new(user.span().start - 1, user.span().end);
        splices.extend(view.unit.uses(tag).map(|user| Splice::replace(with_keyword(user), ty)));
    }
    for user in view.unit.uses(symbol) {
        let access = user.parent().filter(|access| access.is(Kind::Select))?;
        let (before, after) = if access.operator() == b"->" { ("(*", ")") } else { ("", "") };
        splices.extend(Splice::around(access.span(), access.child(Role::Operand)?.span(), before, after));
    }
    Some(Move::new(&MEMBERS, 0.6, splices).keeping_meaning().at(name.span().start, 1))
}

/// A member that is a struct gives way to that struct's members.
fn flatten(view: &View<'_>, name: Node<'_>, neighbours: &[Node<'_>]) -> Option<Move> {
    let member = name.parent().filter(|member| member.is(Kind::Member) && member.declarators().count() == 1)?;
    let body = member.child(Role::Type)?.child(Role::Body).filter(|body| body.is(Kind::Members))?;
    let mut splices = Splice::around(member.span(), Span::new(body.span().start + 1, body.span().end - 1), "", "");
    for user in view.unit.uses(name.symbol()?) {
        let next = user.span().end;
        splices.push((view.unit.source.text(next) == b".").then(|| Splice::delete(Span::new(next - 1, next + 1)))?);
    }
    let inner = body.children().flat_map(Node::declarators).filter_map(Node::declared_name);
    for own in inner.filter(|own| neighbours.iter().any(|other| *other != name && other.text() == own.text())) {
        let places = [own].into_iter().chain(view.unit.uses(own.symbol()?));
        splices.extend(places.map(|place| Splice::replace(place.span(), view.fresh_name(own.span().start))));
    }
    Some(Move::new(&MEMBERS, 0.25, splices).keeping_meaning().at(name.span().start, 0))
}
