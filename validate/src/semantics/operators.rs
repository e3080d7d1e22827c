//! Operators and casts on values that have been evaluated.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};

use super::MAX_WIDTH;
use super::value::{Form, Sort, Value, mistyped};
use crate::error::Result;
use crate::term::{Term, Terms};

pub(super) fn unary<'a>(operator: &[u8], operand: &Value<'a>) -> Result<Value<'a>> {
    Ok(match (operator, operand) {
        (b"+", _) => operand.clone(),
        (b"-", Value::Integer(number)) => Value::Integer(-number),
        (b"-", &Value::Scalar(term, sort)) => Value::Scalar(term.like(0) - term, sort),
        (b"!" | b"~", &Value::Scalar(term, sort)) => Value::Scalar(!term, sort),
        _ => return mistyped(),
    })
}

pub(super) fn binary<'a>(terms: &'a Terms, operator: &[u8], left: &Value<'a>, right: &Value<'a>) -> Result<Value<'a>> {
    let with_left_sort = |term| Ok(left.map_scalars(&mut |_| term));
    match operator {
        b"==" => equal(terms, left, right).map(Value::flag),
        b"!=" => equal(terms, left, right).map(|term| Value::flag(!term)),
        b"++" if left.term()?.width() + right.term()?.width() <= MAX_WIDTH => {
            with_left_sort(left.term()?.concat(right.term()?))
        }
        b"<<" | b">>" => shift(operator == b"<<", left, right),
        _ => match left.agree(right)? {
            (Value::Integer(left), Value::Integer(right)) => on_integers(terms, operator, left, right),
            (Value::Scalar(left, sort), Value::Scalar(right, _)) => on_bits(operator, left, right, sort),
            _ => mistyped(),
        },
    }
}

pub(super) fn equal<'a>(terms: &'a Terms, left: &Value<'a>, right: &Value<'a>) -> Result<Term<'a>> {
    Ok(match left.agree(right)? {
        (Value::Integer(left), Value::Integer(right)) => terms.truth(left == right),
        (Value::Text(left), Value::Text(right)) => terms.truth(left == right),
        (Value::Scalar(left, _), Value::Scalar(right, _)) => left.equals(right),
        (left, right) => {
            let (left, right) = (left.observable(), right.observable());
            let (left, right) = (left.compound()?, right.compound()?);
            let members = left.values().zip(right.values()).map(|(left, right)| equal(terms, left, right));
            let tags = (left.form != Form::Stack).then(|| left.tag.equals(right.tag));
            terms.all(tags.into_iter().chain(members.collect::<Result<Vec<_>>>()?))
        }
    })
}

fn shift<'a>(is_left: bool, value: &Value<'a>, amount: &Value<'a>) -> Result<Value<'a>> {
    let known = amount.number().filter(|number| !number.is_negative());
    let known = known.map(|number| number.to_u32().unwrap_or(u32::MAX));
    match (value, known) {
        (Value::Integer(number), Some(by)) if !is_left => Ok(Value::Integer(number >> by)),
        (Value::Integer(number), Some(by @ ..MAX_WIDTH)) => bounded(number << by),
        (&Value::Scalar(term, sort), _) => {
            let amount = known.map_or_else(|| amount.term(), |by| Ok(term.terms.constant(by, u32::BITS)))?;
            let plain = term.shift(is_left, amount);
            let fills_with_sign = !is_left && sort != Sort::Unsigned;
            let shifted =
                if fills_with_sign { term.sign().choose(!(!term).shift(false, amount), plain) } else { plain };
            Ok(Value::Scalar(shifted, sort))
        }
        _ => mistyped(),
    }
}

fn bounded<'a>(number: BigInt) -> Result<Value<'a>> {
    if number.bits() > MAX_WIDTH.into() { mistyped() } else { Ok(Value::Integer(number)) }
}

fn on_integers<'a>(terms: &'a Terms, operator: &[u8], left: BigInt, right: BigInt) -> Result<Value<'a>> {
    let flag = |holds| Ok(Value::flag(terms.truth(holds)));
    bounded(match operator {
        b"<" => return flag(left < right),
        b">" => return flag(left > right),
        b"<=" => return flag(left <= right),
        b">=" => return flag(left >= right),
        b"+" => left + right,
        b"-" => left - right,
        b"*" => left * right,
        b"/" if !right.is_zero() => left / right,
        b"%" if !right.is_zero() => left % right,
        b"&" => left & right,
        b"|" => left | right,
        b"^" => left ^ right,
        _ => return mistyped(),
    })
}

fn on_bits<'a>(operator: &[u8], left: Term<'a>, right: Term<'a>, sort: Sort<'a>) -> Result<Value<'a>> {
    let signed = matches!(sort, Sort::Signed | Sort::Loose);
    let unless_by_zero = |result| right.is(0).choose(left.terms.undefined(0, left.width(), &[left, right]), result);
    let term = match operator {
        b"<" => return Ok(Value::flag(left.less(right, signed))),
        b">" => return Ok(Value::flag(right.less(left, signed))),
        b"<=" => return Ok(Value::flag(!right.less(left, signed))),
        b">=" => return Ok(Value::flag(!left.less(right, signed))),
        b"+" => left + right,
        b"-" => left - right,
        b"*" => left * right,
        b"/" if !signed => unless_by_zero(left.quotient(right)),
        b"%" if !signed => unless_by_zero(left.remainder(right)),
        b"&" => left & right,
        b"|" => left | right,
        b"^" => left ^ right,
        b"|+|" => saturated(left, right, signed, true),
        b"|-|" => saturated(left, right, signed, false),
        _ => return mistyped(),
    };
    Ok(Value::Scalar(term, sort))
}

fn saturated<'a>(left: Term<'a>, right: Term<'a>, signed: bool, is_sum: bool) -> Term<'a> {
    let width = left.width();
    let [left, right] = [left, right].map(|term| term.resize(width + 1, signed));
    let exact = if is_sum { left + right } else { left - right };
    let (carry, wrapped) = (exact.sign(), exact.bits(0, width));
    match signed && width > 0 {
        true => (carry ^ wrapped.sign()).choose(carry.concat((!carry).spread(width - 1)), wrapped),
        false => carry.choose(wrapped.like(-i8::from(is_sum)), wrapped),
    }
}

/// `model` is the zero of the type, or void for `int`.
pub(super) fn cast<'a>(value: &Value<'a>, model: &Value<'a>) -> Result<Value<'a>> {
    match (value, model) {
        (_, Value::Void) => value.number().map_or_else(mistyped, |number| Ok(Value::Integer(number))),
        (&Value::Scalar(term, from), &Value::Scalar(wanted, sort)) => {
            Ok(Value::Scalar(term.resize(wanted.width(), matches!(from, Sort::Signed | Sort::Loose)), sort))
        }
        _ => value.conform(model),
    }
}
