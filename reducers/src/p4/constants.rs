//! Constants that can stand for an expression.

use bstr::ByteSlice;
use nub_languages::p4::{Kind, Node, Role, Type};

use super::view::{is_written, parameter_of};

/// Whether it gives a width, a length or a slice's bound, on which types depend.
pub fn shapes_a_type(node: Node) -> bool {
    let shapes = |part: Node| {
        part.role() == Role::Width
            || part.parent_is(Kind::Dimension)
            || (part.parent_is(Kind::Slice) && part.role() != Role::Base)
    };
    node.ancestors().take_while(|outer| outer.is_expression()).chain([node]).any(shapes)
}

/// Whether the place where an expression stands gives a bare number its type.
fn is_typed_by_context(node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    let is_concrete = |ty: Type| matches!(ty, Type::Bits { .. });
    match parent.kind() {
        Kind::Assignment | Kind::Variable | Kind::Constant | Kind::Return | Kind::Index | Kind::Enumerator => true,
        Kind::List => node.leaders().next().is_some(),
        _ => shapes_a_type(node) || parameter_of(node).is_some_and(|parameter| is_concrete(parameter.ty())),
    }
}

/// The number `value` with the type of `node`.
pub fn number(node: Node, value: i128) -> Option<String> {
    match node.ty() {
        _ if value < 0 => None,
        Type::Bits { signed, width } if !is_typed_by_context(node) => {
            Some(format!("{width}{}{value}", if signed { 's' } else { 'w' }))
        }
        ty => ty.is_number().then(|| value.to_string()),
    }
}

/// The simplest constants that can replace an expression, best first.
pub fn replacements(node: Node) -> Vec<String> {
    let is_statement = node.parent_is(Kind::CallStatement) || node.parent_is(Kind::For) && node.is(Kind::Call);
    let has_members = node.role() == Role::Base && !node.parent_is(Kind::Slice);
    if is_written(node) || is_statement || has_members || node.parent_is(Kind::Key) {
        return Vec::new();
    }
    if shapes_a_type(node) {
        return node.value().and_then(|value| number(node, value)).into_iter().collect();
    }
    let divides = node.role() == Role::Right
        && node.parent().is_some_and(|parent| matches!(parent.text_of(Role::Operator), b"/" | b"%" | b"/=" | b"%="));
    match node.ty() {
        Type::Bool => vec!["true".into(), "false".into()],
        Type::String => vec!["\"\"".into()],
        ty if ty.is_number() => (i128::from(divides)..=1).filter_map(|value| number(node, value)).collect(),
        ty => first_enumerator(node, &ty).into_iter().collect(),
    }
}

fn first_enumerator(node: Node, ty: &Type) -> Option<String> {
    let enumeration = ty.declaration(node.unit).filter(|declaration| declaration.is(Kind::Enum))?;
    let first = enumeration.children_of(Kind::Enumerator).next().filter(|&first| node.declaration() != Some(first))?;
    Some(format!("{}.{}", enumeration.name().as_bstr(), first.name().as_bstr()))
}
