//! Moves that make types simpler. The checker refuses those that leave two types at odds.

use nub_languages::p4::{Kind, Node, Role, Type};

use super::change::Change;
use super::declarations::matched;
use super::moves::Moves;
use super::passes::TYPES;
use super::view::{View, chain, outside_uses, parameter_of, reference};
use crate::document::Fragment;

pub fn offer<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    match node.kind() {
        _ if node.is_type_parameter() => specialize(moves, node),
        Kind::Typedef => resolve_typedef(moves, node),
        Kind::Record => unwrap_record(moves, node),
        Kind::Enum => enum_to_bits(moves, node),
        Kind::Parameter | Kind::Field | Kind::Variable | Kind::Constant => {
            unwrap_stack(moves, node);
            to_bit(moves, node)
        }
        Kind::Function | Kind::ExternFunction | Kind::Method => {
            drop_result(moves, node);
            to_bit(moves, node)
        }
        _ => None,
    }
}

/// Writes `with` wherever a type is named, and deletes its declaration.
fn replace_type<'a>(change: &mut Change<'a>, declaration: Node<'a>, with: Fragment) {
    let names = outside_uses(declaration).map(reference).filter(|name| name.is(Kind::NamedType));
    names.for_each(|name| _ = change.write(name, with.clone()));
    change.delete(declaration);
}

fn resolve_typedef<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    node.uses().next()?;
    let target = moves.view.span(node.child(Role::Type).filter(|target| target.kind().is_type())?);
    moves.rewrite(&TYPES, 0.2, |change| replace_type(change, node, target.into()));
    Some(())
}

/// Replaces a type parameter by the first type that it stands for.
fn specialize<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    node.uses().next()?;
    let owner = node.parent()?.parent()?;
    let position = owner.list(Role::TypeParameters).position(|other| other == node)?;
    let in_instance = |name: Node| match name.enclosing(Kind::Instance)?.ty() {
        Type::Declared(index, arguments) if index == owner.index => arguments.get(position).cloned(),
        _ => None,
    };
    let typed = node.uses().filter_map(|name| reference(name).parent()).filter(|outer| outer.is(Kind::Parameter));
    let actual = node.followers().chain(typed.flat_map(Node::followers)).map(Node::ty);
    let is_concrete =
        |ty: &Type| *ty != Type::Integer && !ty.declaration(node.unit).is_some_and(Node::is_type_parameter);
    let mut spelled =
        actual.chain(owner.uses().filter_map(in_instance)).filter(is_concrete).filter_map(|ty| ty.spell(node.unit));
    let text = spelled.next().unwrap_or_else(|| "bit".into());
    moves.rewrite(&TYPES, 0.3, |change| {
        replace_type(change, node, text.into());
        node.followers().for_each(|argument| _ = change.delete(argument));
    });
    Some(())
}

/// Whether a value of a header type is given to an extern, which may accept only headers.
fn reaches_an_extern(view: &View, ty: &Type) -> bool {
    let is_generic = |argument: Node| parameter_of(argument).is_none_or(|parameter| parameter.ty() != *ty);
    view.unit.all(Kind::Arguments).flat_map(Node::children).any(|argument| argument.ty() == *ty && is_generic(argument))
}

/// Replaces a header or struct of one field by that field, and one of none by a bit.
fn unwrap_record<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    let view = moves.view;
    node.uses().next()?;
    let fields: Vec<Node> = node.children_of(Kind::Field).take(2).collect();
    let is_header = node.text_of(Role::Keyword) != b"struct";
    let is_stacked = node.uses().any(|name| reference(name).parent_is(Kind::ArrayType));
    if fields.len() > 1 || (is_header && (is_stacked || reaches_an_extern(view, &node.ty()))) {
        return None;
    }
    let with = fields.first().and_then(|field| field.child(Role::Type)).map_or("bit".into(), |ty| view.span(ty).into());
    moves.rewrite(&TYPES, 0.5, |change| {
        replace_type(change, node, with);
        for member in fields.iter().flat_map(|field| field.uses()).map(reference) {
            member.child(Role::Base).into_iter().for_each(|base| _ = change.unwrap(member, view.span(base), "", ""));
        }
        for element in fields.iter().flat_map(|field| field.followers()) {
            element.parent().into_iter().for_each(|list| _ = change.unwrap(list, view.span(element.unnamed()), "", ""));
        }
    });
    Some(())
}

fn enum_to_bits<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    node.uses().next()?;
    moves.add(&TYPES, 0.5, |change| {
        replace_type(change, node, "bit".into());
        for (position, enumerator) in node.children_of(Kind::Enumerator).enumerate() {
            enumerator.uses().for_each(|name| _ = change.write(reference(name), format!("1w{}", position % 2)));
        }
    });
    Some(())
}

/// Replaces a stack by one element.
fn unwrap_stack<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    let view = moves.view;
    node.child(Role::Type).filter(|ty| ty.is(Kind::ArrayType))?;
    let group = matched(node);
    moves.add(&TYPES, 0.6, |change| {
        let dimensions =
            group.iter().flat_map(|member| member.list(Role::Type)).filter(|part| part.is(Kind::Dimension));
        dimensions.for_each(|dimension| _ = change.delete(dimension));
        for stack in
            group.iter().flat_map(|member| member.uses()).map(reference).filter(|name| name.role() == Role::Base)
        {
            stack.parent().into_iter().for_each(|element| _ = change.unwrap(element, view.span(stack), "", ""));
        }
    });
    Some(())
}

fn to_bit<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    let written = node.child(Role::Type).filter(|ty| !ty.is(Kind::BaseType))?;
    let is_object = written
        .ty()
        .declaration(node.unit)
        .is_some_and(|ty| !matches!(ty.kind(), Kind::Record | Kind::Enum | Kind::Typedef));
    let is_in_union = node.parent()?.text_of(Role::Keyword) == b"header_union";
    let group = matched(node);
    if is_object
        || is_in_union
        || group.iter().any(|member| member.index < node.index)
        || node.uses().next().is_none() && node.is(Kind::Field)
    {
        return None;
    }
    let step = moves.add(&TYPES, 0.4, |change| {
        group.iter().filter_map(|member| member.child(Role::Type)).for_each(|ty| _ = change.write(ty, "bit"));
    })?;
    step.keeps_meaning = true;
    Some(())
}

/// Makes a function whose result nobody reads return nothing.
fn drop_result<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    let view = moves.view;
    let result = node.child(Role::Type).filter(|ty| ty.text() != b"void")?;
    node.uses().all(|name| chain(reference(name)).parent_is(Kind::CallStatement)).then_some(())?;
    moves.add(&TYPES, 0.3, |change| {
        change.write(result, "void");
        for statement in node.subtree().filter(|inner| inner.is(Kind::Return)) {
            match statement.child(Role::Value) {
                Some(value) if statement.parent() != node.child(Role::Body) => {
                    change.splice(view.span(value), Vec::new())
                }
                _ => change.delete(statement),
            };
        }
    });
    Some(())
}

/// Narrows every type and literal of one width together, and then those of all widths.
pub fn offer_widths(moves: &mut Moves<'_>) {
    let view = moves.view;
    let width = |node: Node| match node.ty() {
        Type::Bits { width, .. } if matches!(node.kind(), Kind::SizedType | Kind::Integer) => Some(width),
        _ => None,
    };
    let mut sized: Vec<(u32, Node)> = view.unit.nodes().filter_map(|node| Some((width(node)?, node))).collect();
    sized.sort_by_key(|(width, _)| *width);
    let groups: Vec<&[(u32, Node)]> = sized.chunk_by(|left, right| left.0 == right.0).collect();
    for group in groups.iter().copied().chain((groups.len() > 1).then_some(&sized[..])) {
        // Some targets take only headers of whole bytes.
        for (narrow, ty, risk) in [(1, "bit", 0.4), (8, "bit<8>", 0.3)]
            .into_iter()
            .filter(|(narrow, ..)| *narrow == 1 || group[0].0 > *narrow)
        {
            moves.rewrite(&TYPES, risk, |change| {
                for &(_, node) in group {
                    let literal = node.value().map(|value| format!("{narrow}w{}", value.clamp(0, 1)));
                    let ty = if node.parent_is(Kind::Enum) && narrow == 1 { "bit<1>" } else { ty };
                    change.splice(view.span(node), vec![literal.unwrap_or_else(|| ty.into()).into()]);
                }
            });
        }
    }
}
