//! Moves that replace an expression by an operand, a constant or a new variable.

use nub_languages::c::{Kind, Node, Role, Type};
use nub_languages::lexer::Span;

use super::cuts::{hoist, run_first};
use super::literals;
use super::passes::{CONSTANTS, OPERANDS, PLACEHOLDERS, TIDY};
use super::position::{fits, gives_truth, is_base, is_condition, is_discarded, is_place, operands};
use super::view::View;
use crate::document::Splice;
use crate::language::Move;

pub fn moves(view: &View<'_>, node: Node<'_>, moves: &mut Vec<Move>) {
    if node.is(Kind::Paren) && node.bare() != node {
        return;
    }
    hoists(view, node, node, 0, moves);
    shorthand(node, moves);
    moves.extend(part_comma(node));
    let is_value = !is_discarded(node) && !is_place(node) && !is_base(node);
    if is_value && node.constant().is_none() && !node.is(Kind::Literal) {
        constant(view, node, moves);
    }
    let is_path = matches!(node.kind(), Kind::Index | Kind::Select) || (node.is(Kind::Indirect) && !node.is_address());
    let is_worth_hiding = node.span().len() > 3 || node.is(Kind::Call);
    if !view.runs
        && !is_discarded(node)
        && !is_place(node)
        && !is_path
        && is_worth_hiding
        && node.item().is(Kind::Function)
    {
        let name = view.fresh_name(node.operator_token());
        let ty = if is_condition(node) { Type::int() } else { node.ty().value() };
        let declaration =
            view.new_global(node, &ty, &name, None).filter(|_| !ty.is_void() && node.constant().is_none());
        let replace = |declaration| {
            Move::new(&PLACEHOLDERS, 0.35, vec![declaration, Splice::replace(node.span(), name)])
                .worth(1.0)
                .at(node.operator_token(), 0)
        };
        moves.extend(declaration.map(replace));
    }
}

/// Offers each operand of `inner` in place of `node`, looking deeper where the type does not fit.
fn hoists(view: &View<'_>, node: Node<'_>, inner: Node<'_>, depth: u32, moves: &mut Vec<Move>) {
    let is_idle = is_discarded(node);
    for operand in operands(inner) {
        let is_trivial = operand.constant().is_some() && !matches!(node.kind(), Kind::Cast | Kind::Unary);
        if is_trivial || (is_idle && !operand.has_effects()) {
            continue;
        }
        let is_null = node.ty().is_pointer() && operand.constant() == Some(0) && !is_base(node);
        if !is_null && !fits(node, operand.ty(), operand.is_lvalue()) {
            if depth < 3 {
                hoists(view, node, operand.bare(), depth + 1, moves);
            }
            continue;
        }
        let keeps_value = view.observed.map(|observed| observed.agree(node, operand.bare(), is_condition(node)));
        let risk = match (node.kind(), keeps_value) {
            _ if is_null => 0.02,
            _ if is_idle => 0.2,
            (_, Some(true)) => 0.12,
            (_, Some(false)) => 0.8,
            (Kind::Comma, _) if operand.role() == Role::Right => 0.15,
            (Kind::Cast, _) => 0.2,
            (Kind::Index, _) | (Kind::Comma, _) => 0.8,
            _ => 0.45,
        };
        let path = [operand].into_iter().chain(operand.ancestors()).take_while(|part| *part != node);
        let variant = path
            .filter(|part| !part.is(Kind::Paren))
            .fold(0, |variant, part| variant * 8 + 1 + part.following_siblings().count());
        moves.push(Move::new(&OPERANDS, risk, hoist(node, operand)).at(node.operator_token(), variant));
    }
}

fn constant(view: &View<'_>, node: Node<'_>, moves: &mut Vec<Move>) {
    let ty = node.ty().value();
    let outer = node.wrapped();
    let is_operand = outer
        .parent()
        .is_some_and(|parent| matches!(parent.kind(), Kind::Binary | Kind::Unary | Kind::Cast | Kind::Comma));
    let mut offer = |risk, text: String| {
        moves.push(
            Move::new(&CONSTANTS, risk, vec![Splice::replace(node.span(), text)])
                .worth(if outer.parent_is(Kind::Conditional) { 1.0 } else { 0.2 })
                .at(node.operator_token(), 0),
        )
    };
    if let Some(seen) = view.observed.and_then(|observed| observed.value(node)) {
        let risk = if seen.is_steady { 0.15 } else { 0.7 } + if node.has_effects() { 0.15 } else { 0.0 };
        offer(risk, if is_condition(node) { u8::from(seen.bits != 0).to_string() } else { seen.literal(&ty) });
    } else if view.observed.is_some_and(|observed| observed.never_ran(node)) && ty.is_scalar() {
        offer(0.05, "0".to_owned());
    } else if let Some(stored) = stored_constant(node) {
        offer(0.4, format!("({stored})"));
    } else if (ty.is_scalar() || ty.is_unknown()) && !is_condition(node) {
        let text = if is_operand && !ty.is_pointer() { literals::small_operand(node, "1") } else { "0" };
        offer(if is_operand { 0.9 } else { 0.7 }, text.to_owned());
    }
}

fn stored_constant(store: Node<'_>) -> Option<i128> {
    let value = store.child(Role::Right).filter(|_| store.operator() == b"=")?;
    super::fold::converted(value.constant()?, store.ty())
}

/// The left side of a comma inside another expression becomes a statement, which can then be inlined or deleted.
fn part_comma(node: Node<'_>) -> Option<Move> {
    let left = node.child(Role::Left).filter(|_| node.is(Kind::Comma) && node.parent_is(Kind::Paren))?;
    let splices = vec![run_first(left)?, Splice::delete(Span::new(left.span().start, node.operator_token() + 1))];
    Some(Move::new(&OPERANDS, 0.15, splices).keeping_meaning().worth(2.0))
}

/// Shorter ways to write the same thing.
fn shorthand(node: Node<'_>, moves: &mut Vec<Move>) {
    let (Some(left), Some(right)) = (node.child(Role::Left), node.child(Role::Right)) else {
        if let Some(base) = node
            .child(Role::Operand)
            .filter(|_| node.child(Role::Index).is_some_and(|index| index.constant() == Some(0)))
        {
            moves.push(Move::new(&TIDY, 0.02, Splice::around(node.span(), base.span(), "(*", ")")).keeping_meaning());
        }
        return;
    };
    let same_value = |splices| Move::new(&TIDY, 0.03, splices).keeping_meaning();
    let (left, right) = match node.operator() {
        b"==" | b"!=" | b"&&" | b"||" if left.constant().is_some() => (right, left),
        _ => (left, right),
    };
    match (node.operator(), right.constant()) {
        (b"==", Some(0)) => moves.push(same_value(Splice::around(node.span(), left.span(), "!(", ")"))),
        (b"!=" | b"||", Some(0)) | (b"&&", Some(..=-1 | 1..)) if node.parent_is(Kind::Paren) => {
            moves.push(same_value(Splice::around(node.span(), left.span(), "!!(", ")")).worth(2.0));
        }
        // The two are one operation to most code generators, and one spelling lets more results be equal.
        (b"%", _) => {
            let splice = Splice::replace(Span::token(node.operator_token()), "/");
            moves.push(Move::new(&OPERANDS, 0.4, vec![splice]).keeping_meaning().worth(0.6));
        }
        (operator @ (b"+=" | b"-="), Some(step)) => {
            let splices = Splice::around(node.span(), left.span(), if operator == b"+=" { "++(" } else { "--(" }, ")");
            moves.push(if step == 1 { same_value(splices) } else { Move::new(&OPERANDS, 0.5, splices) }.worth(1.0));
        }
        (b"=", _) if right.bare().is(Kind::Binary) && !left.has_effects() => {
            let sum = right.bare();
            let is_compound = !gives_truth(sum);
            if let Some(other) = sum
                .child(Role::Right)
                .filter(|_| is_compound && sum.first_child().is_some_and(|first| first.text() == left.text()))
            {
                let operator = format!(" {}= (", String::from_utf8_lossy(sum.operator()));
                moves.push(same_value(Splice::around(
                    Span::new(left.span().end, node.span().end),
                    other.span(),
                    &operator,
                    ")",
                )));
            }
        }
        _ => {}
    }
}
