//! The types and values of literals.

use bstr::ByteSlice;

use super::types::{Form, Rank, Sign, Type};

/// The value and type of an integer literal, for a 64-bit `long`.
pub fn integer(text: &[u8]) -> Option<(u64, Type)> {
    let text = text.to_str().ok()?.to_ascii_lowercase();
    let digits = text.trim_end_matches(['u', 'l']);
    let suffix = &text[digits.len()..];
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', _, ..] => (8, digits),
        _ => (10, digits),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    let least = [Rank::Int, Rank::Long, Rank::LongLong][suffix.matches('l').count().min(2)];
    let signs: &[Sign] = match (suffix.contains('u'), radix) {
        (true, _) => &[Sign::Unsigned],
        (false, 10) => &[Sign::Signed],
        (false, _) => &[Sign::Signed, Sign::Unsigned],
    };
    let form = [least, least.max(Rank::Long)]
        .into_iter()
        .flat_map(|rank| signs.iter().map(move |&sign| (rank, sign)))
        .find(|&(rank, sign)| u128::from(value) >> (rank.bits() - u32::from(sign == Sign::Signed)) == 0)
        .map_or(Form::Integer(Rank::LongLong, Sign::Unsigned), |(rank, sign)| Form::Integer(rank, sign));
    Some((value, form.into()))
}

pub fn number_type(text: &[u8]) -> Type {
    match (integer(text), text.last().map(u8::to_ascii_lowercase)) {
        (Some((_, ty)), _) => ty,
        (None, Some(b'f')) => Form::Float(0).into(),
        (None, Some(b'l')) => Form::Float(2).into(),
        (None, Some(b'0'..=b'9' | b'.')) => Form::Float(1).into(),
        _ => Type::default(),
    }
}
