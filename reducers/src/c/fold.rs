//! Rewrites an expression that any compiler would simplify at once: constants, identities and idle operators.

use nub_languages::c::{Form, Kind, Node, Rank, Role, Sign, Type};

use super::cuts::hoist;
use super::position::{gives_truth, is_condition, is_discarded};
use crate::document::Splice;

pub fn rewrite(node: Node<'_>) -> Option<Vec<Splice>> {
    if !matches!(node.kind(), Kind::Binary | Kind::Unary | Kind::Cast) || node.wrapped().parent_is(Kind::Sizeof) {
        return None;
    }
    if let Some(text) = value(node).and_then(|value| spelled(value, node.ty())) {
        let is_negative_literal = node.span().len() == 2 && node.operator() == b"-" && text != "0";
        return (!is_negative_literal).then(|| vec![Splice::replace(node.span(), text)]);
    }
    let operand = only_actor(node).or_else(|| unchanged_operand(node)).or_else(|| converted_anyway(node));
    operand.map(|operand| hoist(node, operand))
}

/// `value` converted to a type, unless the result depends on the width of `long` or the sign of `char`.
pub fn converted(value: i128, ty: &Type) -> Option<i128> {
    let Form::Integer(rank, sign) = ty.form else { return None };
    let wrap = |bits: u32, is_signed: bool| {
        let low = value & ((1 << bits) - 1);
        if is_signed && low >> (bits - 1) == 1 { low - (1 << bits) } else { low }
    };
    let (one_way, other_way) = match (rank, sign) {
        (Rank::Int128, _) => return None,
        (Rank::Bool, _) => return Some((value != 0).into()),
        (Rank::Long, _) => (wrap(32, sign == Sign::Signed), wrap(64, sign == Sign::Signed)),
        _ => (wrap(rank.bits(), sign == Sign::Signed), wrap(rank.bits(), sign != Sign::Unsigned)),
    };
    (one_way == other_way).then_some(one_way)
}

/// The value of an operator whose result its constant operands decide.
fn value(node: Node<'_>) -> Option<i128> {
    let operand = |role| node.child(role).and_then(|operand| converted(operand.constant()?, operand.ty()));
    let exact = match (node.kind(), node.operator()) {
        (Kind::Cast, _) => return converted(operand(Role::Value)?, node.ty()),
        (Kind::Unary, b"!") => (operand(Role::Operand)? == 0).into(),
        (Kind::Unary, b"~") => !operand(Role::Operand)?,
        (Kind::Unary, b"-") => -operand(Role::Operand)?,
        (Kind::Unary, _) => operand(Role::Operand)?,
        (_, operator) => match (operator, operand(Role::Left), operand(Role::Right)) {
            (_, Some(left), Some(right)) => arithmetic(node, left, right)?,
            (b"&&", Some(0), _) => 0,
            (b"||", Some(left), _) if left != 0 => 1,
            _ if node.has_effects() => return None,
            (b"&" | b"*", Some(0), _) | (b"&&" | b"&" | b"*", _, Some(0)) => 0,
            (b"||", _, Some(right)) if right != 0 => 1,
            _ => truth_table(node).filter(|(_, [if_false, if_true])| if_false == if_true)?.1[0],
        },
    };
    let is_unsigned = matches!(node.ty().form, Form::Integer(_, Sign::Unsigned));
    converted(exact, node.ty()).filter(|&result| is_unsigned || result == exact)
}

/// For an operator between a truth value and a constant: that operand, and the results when it is 0 and 1.
fn truth_table(node: Node<'_>) -> Option<(Node<'_>, [i128; 2])> {
    let (left, right) = (node.child(Role::Left)?, node.child(Role::Right)?);
    let operand = [left, right].into_iter().find(|operand| gives_truth(*operand))?;
    let result = |truth: i128| {
        let value = |side: Node<'_>| if side == operand { Some(truth) } else { converted(side.constant()?, side.ty()) };
        arithmetic(node, value(left)?, value(right)?)
    };
    Some((operand, [result(0)?, result(1)?]))
}

fn arithmetic(node: Node<'_>, left: i128, right: i128) -> Option<i128> {
    let distance = u32::try_from(right).ok().filter(|&distance| distance < 32);
    let common = node.child(Role::Left)?.ty().common(node.child(Role::Right)?.ty());
    let (ours, theirs) = (converted(left, &common)?, converted(right, &common)?);
    Some(match node.operator() {
        b"<<" => left << distance.filter(|_| left >= 0)?,
        b">>" => left >> distance?,
        b"+" => ours + theirs,
        b"-" => ours - theirs,
        b"*" => ours.checked_mul(theirs)?,
        b"/" => ours.checked_div(theirs)?,
        b"%" => ours.checked_rem(theirs)?,
        b"&" => ours & theirs,
        b"|" => ours | theirs,
        b"^" => ours ^ theirs,
        b"<" => (ours < theirs).into(),
        b">" => (ours > theirs).into(),
        b"<=" => (ours <= theirs).into(),
        b">=" => (ours >= theirs).into(),
        b"==" => (ours == theirs).into(),
        b"!=" => (ours != theirs).into(),
        b"&&" => (left != 0 && right != 0).into(),
        b"||" => (left != 0 || right != 0).into(),
        _ => return None,
    })
}

/// A literal of the promoted type. The most negative numbers have none.
fn spelled(value: i128, ty: &Type) -> Option<String> {
    let Form::Integer(rank, sign) = ty.promoted().form else { return None };
    let suffix = [(sign == Sign::Unsigned, "U"), (rank >= Rank::Long, "L"), (rank >= Rank::LongLong, "L")];
    let suffix: String = suffix.iter().filter(|(is_needed, _)| *is_needed).map(|(_, letter)| *letter).collect();
    converted(-value, &ty.promoted()).filter(|&negated| value >= 0 || negated == -value)?;
    Some(if value < 0 { format!("({value}{suffix})") } else { format!("{value}{suffix}") })
}

/// The one operand with effects, of an operator whose result nothing reads.
fn only_actor(node: Node<'_>) -> Option<Node<'_>> {
    let mut actors = node.children().filter(|child| child.kind().is_expression() && child.has_effects());
    let actor = actors.next().filter(|_| is_discarded(node) && actors.next().is_none())?;
    let is_conditional = matches!(node.operator(), b"&&" | b"||") && actor.role() == Role::Right;
    (!is_conditional).then_some(actor)
}

/// The operand that an operator hands on as it is.
fn unchanged_operand(node: Node<'_>) -> Option<Node<'_>> {
    // A bit-field's promoted type is not that of its declaration.
    let keeps_type = |operand: &Node<'_>| {
        is_condition(node)
            || (node.ty().is_integer() && *node.ty() == operand.ty().promoted() && !operand.bare().is(Kind::Select))
    };
    if let Some(operand) = node.child(Role::Operand) {
        return match node.operator() {
            b"+" => Some(operand).filter(keeps_type),
            b"!" if is_condition(node) && operand.bare().is(Kind::Unary) && operand.bare().operator() == b"!" => {
                operand.bare().first_child()
            }
            _ => None,
        };
    }
    if let Some((operand, [0, 1])) = truth_table(node).filter(|(operand, _)| keeps_type(operand)) {
        return Some(operand);
    }
    let (left, right) = (node.child(Role::Left)?, node.child(Role::Right)?);
    let (operand, constant) = match (left.constant(), right.constant()) {
        (_, Some(constant)) => (left, constant),
        (Some(constant), _) => (right, constant),
        _ => return None,
    };
    match (node.operator(), constant) {
        (b"+" | b"|" | b"^", 0) | (b"*", 1) => Some(operand).filter(keeps_type),
        (b"-" | b"<<" | b">>", 0) | (b"/", 1) if operand == left => Some(operand).filter(keeps_type),
        (b"||" | b"!=", 0) | (b"&&", ..=-1 | 1..) => is_condition(node).then_some(operand),
        _ => None,
    }
}

/// The operand of a cast between integers whose result goes straight into a type that is no wider.
fn converted_anyway(cast: Node<'_>) -> Option<Node<'_>> {
    let operand = cast.child(Role::Value).filter(|operand| cast.is(Kind::Cast) && operand.ty().is_integer())?;
    let user = cast.wrapped().parent()?;
    let destination = match (user.kind(), user.operator()) {
        (Kind::Cast, _) | (Kind::Assign, b"=" | b"^=" | b"|=" | b"&=") => user.ty(),
        (Kind::InitDeclarator, _) => &user.declared_name()?.symbol()?.ty,
        (Kind::Return, _) => &user.item().declared_name()?.symbol()?.ty.signature()?.result,
        _ => return None,
    };
    let (Form::Integer(ours, _), Form::Integer(theirs, _)) = (&cast.ty().form, &destination.form) else { return None };
    (Rank::Char..=*ours).contains(theirs).then_some(operand)
}
