//! What an expression's place in the tree demands of it.

use nub_languages::c::{Kind, Node, Role, Type};

/// Nothing reads the expression's value.
pub fn is_discarded(node: Node<'_>) -> bool {
    let node = node.wrapped();
    let Some(parent) = node.parent() else { return false };
    match parent.kind() {
        Kind::ExpressionStatement => !gives_block_its_value(parent),
        Kind::For => node.role() != Role::Condition,
        Kind::Comma => node.role() == Role::Left || is_discarded(parent),
        Kind::Cast => parent.ty().is_void(),
        _ => false,
    }
}

/// The last statement of a GNU statement expression.
pub fn gives_block_its_value(statement: Node<'_>) -> bool {
    let is_in_expression = statement.parent().is_some_and(|block| block.parent_is(Kind::Paren));
    is_in_expression && statement.following_siblings().next().is_none()
}

/// Only the expression's truth matters.
pub fn is_condition(node: Node<'_>) -> bool {
    let node = node.wrapped();
    node.parent().is_some_and(|parent| match parent.kind() {
        Kind::Paren => !parent.parent_is(Kind::Switch),
        Kind::Binary => matches!(parent.operator(), b"&&" | b"||"),
        Kind::Unary => parent.operator() == b"!",
        _ => node.role() == Role::Condition,
    })
}

/// The expression's value is 0 or 1.
pub fn gives_truth(node: Node<'_>) -> bool {
    matches!(node.bare().operator(), b"!" | b"&&" | b"||" | b"==" | b"!=" | b"<" | b">" | b"<=" | b">=")
}

pub fn is_written(node: Node<'_>) -> bool {
    let node = node.wrapped();
    node.parent_is(Kind::Update) || (node.parent_is(Kind::Assign) && node.role() == Role::Left)
}

/// The expression stands for an object, not for its value.
pub fn is_place(node: Node<'_>) -> bool {
    is_written(node)
        || node
            .wrapped()
            .parent()
            .is_some_and(|parent| parent.is_address() || (parent.is(Kind::Select) && parent.operator() == b"."))
}

/// The expression is followed, called or indexed, so its exact type matters.
pub fn is_base(node: Node<'_>) -> bool {
    let node = node.wrapped();
    let is_followed =
        node.parent().is_some_and(|parent| matches!(parent.kind(), Kind::Index | Kind::Select | Kind::Indirect));
    node.role() == Role::Callee || (is_followed && node.role() == Role::Operand)
}

/// The largest access path that starts at this expression: `a[i].b` for `a`.
pub fn whole_path(node: Node<'_>) -> Node<'_> {
    let outer = node.wrapped();
    match outer.parent() {
        Some(parent)
            if outer.role() == Role::Operand
                && matches!(parent.kind(), Kind::Index | Kind::Select)
                && !node.ty().is_pointer() =>
        {
            whole_path(parent)
        }
        _ => node,
    }
}

/// Whether a value of type `ty` can stand where `node` does.
pub fn fits(node: Node<'_>, ty: &Type, is_lvalue: bool) -> bool {
    let own = node.ty();
    if is_discarded(node) {
        true
    } else if is_place(node) && !is_lvalue {
        false
    } else if is_base(node) {
        own.value().is_compatible(&ty.value())
    } else if is_condition(node) {
        ty.value().is_scalar() || ty.is_unknown()
    } else {
        own.value().accepts(ty) && (ty.is_integer() || !own.is_integer() || !node.wrapped().parent_is(Kind::Binary))
    }
}

pub fn operands(node: Node<'_>) -> Vec<Node<'_>> {
    let list = if node.is(Kind::Call) { node.child(Role::Arguments).unwrap_or(node) } else { node };
    list.children().filter(|child| child.kind().is_expression()).collect()
}

/// How tightly an expression binds; higher is tighter.
pub fn precedence(node: Node<'_>) -> u8 {
    match node.kind() {
        Kind::Comma => 1,
        Kind::Assign => 2,
        Kind::Conditional => 3,
        Kind::Binary => match node.operator() {
            b"||" => 4,
            b"&&" => 5,
            b"|" => 6,
            b"^" => 7,
            b"&" => 8,
            b"==" | b"!=" => 9,
            b"<" | b">" | b"<=" | b">=" => 10,
            b"<<" | b">>" => 11,
            b"+" | b"-" => 12,
            _ => 13,
        },
        Kind::Update if node.operator_token() > node.span().start => 15,
        Kind::Cast | Kind::Unary | Kind::Indirect | Kind::Sizeof | Kind::Update => 14,
        _ => 15,
    }
}

/// The least precedence that can stand at this node's place without brackets.
pub fn required_precedence(node: Node<'_>) -> u8 {
    let Some(parent) = node.parent() else { return 1 };
    match (parent.kind(), node.role()) {
        (Kind::Binary, Role::Left) => precedence(parent),
        (Kind::Binary, _) => precedence(parent) + 1,
        (Kind::Assign, Role::Left) | (Kind::Unary | Kind::Indirect | Kind::Cast, _) => 14,
        (Kind::Update, _) => precedence(parent),
        (Kind::Conditional, Role::Condition) => 4,
        (Kind::Conditional, Role::Alternative) | (Kind::Case | Kind::BitWidth | Kind::Enumerator, _) => 3,
        (Kind::Sizeof | Kind::Select | Kind::Call, _) | (Kind::Index, Role::Operand) => 15,
        (Kind::Paren | Kind::Comma | Kind::Conditional | Kind::ExpressionStatement | Kind::Return | Kind::For, _) => 1,
        _ => 2,
    }
}

pub fn enclosing_statement(node: Node<'_>) -> Option<Node<'_>> {
    node.ancestors().find(|outer| outer.kind().is_statement() || outer.is(Kind::Declaration))
}
