use proptest::prelude::*;

use super::*;

/// Each step combines earlier terms, picked by the two numbers.
type Recipe = Vec<(u8, usize, usize)>;

fn recipes() -> impl Strategy<Value = Recipe> {
    prop::collection::vec((0u8..19, 0usize..64, 0usize..64), 1..14)
}

/// The same recipe on terms of 8 bits and on plain numbers.
fn build<'a>(recipe: &Recipe, mut made: Vec<(Term<'a>, u8)>) -> (Term<'a>, u8) {
    for &(step, first, second) in recipe {
        let [(a, x), (b, y), (c, z)] = [first, second, first + second].map(|index| made[index % made.len()]);
        let flag = |term: Term<'a>, holds: bool| (term.resize(8, false), u8::from(holds));
        made.push(match step {
            0 => (a + b, x.wrapping_add(y)),
            1 => (a - b, x.wrapping_sub(y)),
            2 => (a * b, x.wrapping_mul(y)),
            3 => (a & b, x & y),
            4 => (a | b, x | y),
            5 => (a ^ b, x ^ y),
            6 => (!a, !x),
            7 => (a << b, x.checked_shl(y.into()).unwrap_or(0)),
            8 => (a >> b, x.checked_shr(y.into()).unwrap_or(0)),
            9 => (a.quotient(b), x.checked_div(y).unwrap_or(255)),
            10 => (a.remainder(b), x.checked_rem(y).unwrap_or(x)),
            11 => flag(a.equals(b), x == y),
            12 => flag(a.less(b, false), x < y),
            13 => flag(a.less(b, true), x.cast_signed() < y.cast_signed()),
            14 => (a.concat(b).bits(3, 8), (x << 5) | (y >> 3)),
            15 => (a.bits(0, 1).choose(b, c), if x & 1 == 1 { y } else { z }),
            16 => (a.top(3).resize(8, true), (x.cast_signed() >> 5).cast_unsigned()),
            17 => flag(a.sign().choose(b.sign(), c.sign()), if x > 127 { y > 127 } else { z > 127 }),
            _ => (a.like(first * second), (first * second) as u8),
        });
    }
    made[made.len() - 1]
}

fn evaluate<'a>(term: Term<'a>, given: &[(Term<'a>, u8)]) -> u8 {
    let given: Vec<_> = given.iter().map(|&(unknown, value)| (unknown, value.into())).collect();
    Model::default().changed(&given).value(term).to_u8().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(1500) })]

    #[test]
    fn simplifying_keeps_the_value(recipe in recipes(), x: u8, y: u8) {
        let terms = Terms::default();
        let given = [(terms.input("x", 8, &[]), x), (terms.input("y", 8, &[]), y)];
        let constants = [0, 1, 4, 255].map(|value: u8| (terms.constant(value, 8), value));
        let (term, expected) = build(&recipe, [&given[..], &constants].concat());
        prop_assert_eq!(evaluate(term, &given), expected);
    }

    #[test]
    fn an_undefined_value_changes_no_bit_outside_the_mask(recipe in recipes(), x: u8, first: u8, second: u8) {
        let terms = Terms::default();
        let (input, undefined) = (terms.input("x", 8, &[]), terms.undefined(0, 8, &[]));
        let (term, _) = build(&recipe, vec![(input, x), (undefined, first), (terms.constant(15, 8), 15)]);
        let with = |term, value| evaluate(term, &[(input, x), (undefined, value)]);
        prop_assert_eq!((with(term, first) ^ with(term, second)) & !with(Taint::default().mask(term), first), 0);
    }
}
