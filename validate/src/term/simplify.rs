//! Folds constants and gives terms a usual form, so that most passes leave a program's terms as they were.

use num_bigint::BigUint;
use num_traits::{ToPrimitive, Zero};

use super::Operation::{self, *};
use super::{Term, Terms, ones};

/// An operation on a choice among more constants than this is not carried out on each.
const MAX_ALTERNATIVES: u32 = 32;

impl Terms {
    pub(super) fn make<'a>(&'a self, operation: Operation, width: u32, operands: &[Term<'a>]) -> Term<'a> {
        if width == 0 {
            return self.constant(0, 0);
        }
        if matches!(operation, Constant(_) | Input(_) | Undefined(_)) {
            return self.intern(operation, width, operands);
        }
        if operands.iter().all(|operand| operand.is_constant()) {
            let values: Vec<BigUint> = operands.iter().filter_map(|operand| operand.value()).collect();
            return self.constant(fold(&operation, &values, operands[operands.len() - 1].width()), width);
        }
        let simpler = match (&operation, operands) {
            (Choice, &[condition, then, otherwise]) => choice(condition, then, otherwise),
            (And | Or | Xor | Add | Multiply | Equal, &[left, right]) if left.is_constant() => {
                Some(self.make(operation.clone(), width, &[right, left]))
            }
            (Not, &[inner]) if inner.operation() == Not => Some(inner.operands()[0]),
            (&Extract(low), &[whole]) => extract(whole, low, width),
            (_, &[left, right]) => binary(&operation, left, right),
            _ => None,
        };
        simpler
            .or_else(|| self.on_each_alternative(&operation, width, operands))
            .unwrap_or_else(|| self.intern(operation, width, operands))
    }

    /// This is what keeps offsets and indices known after paths have joined.
    fn on_each_alternative<'a>(&'a self, operation: &Operation, width: u32, operands: &[Term<'a>]) -> Option<Term<'a>> {
        let mut varying = operands.iter().filter(|operand| !operand.is_constant());
        let (&menu, None) = (varying.next()?, varying.next()) else { return None };
        menu.alternatives().filter(|&count| count <= MAX_ALTERNATIVES)?;
        let [condition, then, otherwise] = menu.operands()[..] else { return None };
        let with = |chosen: Term<'a>| {
            let operands: Vec<Term> = operands.iter().map(|&own| if own == menu { chosen } else { own }).collect();
            self.make(operation.clone(), width, &operands)
        };
        Some(condition.choose(with(then), with(otherwise)))
    }
}

/// As SMT-LIB defines it, but for wrapping around. `width` is that of the last operand.
pub(super) fn fold(operation: &Operation, values: &[BigUint], width: u32) -> BigUint {
    let amount = |by: &BigUint| by.to_u32().map_or(width, |by| by.min(width));
    match (operation, values) {
        (Not, [value]) => value ^ ones(width),
        (Extract(low), [value]) => value >> low,
        (And, [left, right]) => left & right,
        (Or, [left, right]) => left | right,
        (Xor, [left, right]) => left ^ right,
        (Add, [left, right]) => left + right,
        (Subtract, [left, right]) => left + (right ^ ones(width)) + 1u8,
        (Multiply, [left, right]) => left * right,
        (Divide, [_, right]) if right.is_zero() => ones(width),
        (Divide, [left, right]) => left / right,
        (Remainder, [left, right]) if right.is_zero() => left.clone(),
        (Remainder, [left, right]) => left % right,
        (ShiftLeft, [left, right]) => left << amount(right),
        (ShiftRight, [left, right]) => left >> amount(right),
        (Equal, [left, right]) => u8::from(left == right).into(),
        (Less, [left, right]) => u8::from(left < right).into(),
        (Concat, [high, low]) => (high << width) | low,
        (Choice, [condition, then, otherwise]) => if condition.is_zero() { otherwise } else { then }.clone(),
        _ => unreachable!("{operation:?} has other operands"),
    }
}

fn binary<'a>(operation: &Operation, left: Term<'a>, right: Term<'a>) -> Option<Term<'a>> {
    let (terms, width) = (left.terms, left.width());
    let negates = |outer: Term, inner: Term| outer.operation() == Not && outer.operands()[0] == inner;
    let are_opposed = || width == 1 && (negates(left, right) || negates(right, left));
    let power_of_two = || right.value().filter(|value| value.count_ones() == 1)?.trailing_zeros();
    let amount = || right.value().and_then(|value| value.to_u32()).map_or(width, |value| value.min(width));
    Some(match operation {
        And | Multiply if right.is_zero() => right,
        Or | Xor | Add | Subtract if right.is_zero() => left,
        And if right.is_ones() => left,
        Or if right.is_ones() => right,
        Xor if right.is_ones() => !left,
        And | Or if left == right => left,
        And | Or if are_opposed() => terms.truth(*operation == Or),
        // Two reads of an undefined value need not agree.
        Xor | Subtract if left == right && left.is_defined() => left.like(0),
        Equal if left == right && left.is_defined() => terms.truth(true),
        Equal if width == 1 && right.is_constant() => left ^ !right,
        Less if right.is_zero() => terms.truth(false),
        Subtract if right.is_constant() => left + (right.like(0) - right),
        Add if right.is_constant() && left.operation() == Add => {
            let [inner, first] = left.operands()[..] else { return None };
            first.is_constant().then(|| inner + (first + right))?
        }
        Multiply => left << left.like(power_of_two()?),
        Divide => left >> left.like(power_of_two()?),
        ShiftLeft if right.is_constant() => left.bits(0, width - amount()).concat(terms.constant(0, amount())),
        ShiftRight if right.is_constant() => left.top(width - amount()).resize(width, false),
        Concat if width == 0 => right,
        Concat if right.width() == 0 => left,
        Concat => match (left.operation(), right.operation()) {
            (Extract(high), Extract(low)) if high == low + right.width() && left.operands() == right.operands() => {
                left.operands()[0].bits(low, width + right.width())
            }
            _ => return None,
        },
        _ => return None,
    })
}

fn extract(whole: Term<'_>, low: u32, width: u32) -> Option<Term<'_>> {
    match (whole.operation(), &whole.operands()[..]) {
        _ if width == whole.width() => Some(whole),
        (Extract(base), [inner]) => Some(inner.bits(base + low, width)),
        (Concat, [upper, lower]) => {
            let from_lower = lower.width().saturating_sub(low).min(width);
            let high_part = upper.bits(low.saturating_sub(lower.width()), width - from_lower);
            Some(high_part.concat(lower.bits(low.min(lower.width()), from_lower)))
        }
        _ => None,
    }
}

fn choice<'a>(condition: Term<'a>, then: Term<'a>, otherwise: Term<'a>) -> Option<Term<'a>> {
    let arm = |term: Term<'a>, index: usize| {
        Some(term)
            .filter(|term| term.operation() == Choice && term.operands()[0] == condition)
            .map(|term| term.operands()[index])
    };
    let is_flag = then.width() == 1;
    Some(match () {
        _ if condition.is_zero() => otherwise,
        _ if condition.is_constant() || then == otherwise => then,
        _ if condition.operation() == Not => (!condition).choose(otherwise, then),
        _ if is_flag && then.is_zero() => !condition & otherwise,
        _ if is_flag && then.is_constant() => condition | otherwise,
        _ if is_flag && otherwise.is_zero() => condition & then,
        _ if is_flag && otherwise.is_constant() => !condition | then,
        _ => match (arm(then, 1), arm(otherwise, 2)) {
            (None, None) => return None,
            (first, second) => condition.choose(first.unwrap_or(then), second.unwrap_or(otherwise)),
        },
    })
}
