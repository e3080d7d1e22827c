//! v1model's hash algorithms.

use crate::error::{Result, unsupported};
use crate::term::Term;

pub(super) fn hash<'a>(algorithm: &str, data: Term<'a>) -> Result<Term<'a>> {
    let zero = |width| data.terms.constant(0, width);
    Ok(match algorithm {
        "identity" if data.width() <= 64 && data.width().is_multiple_of(8) => data,
        "crc16" => reflected_crc(data, zero(16), 0xa001),
        "crc32" => !reflected_crc(data, !zero(32), 0xedb8_8320),
        "xor16" => words(data, 16).fold(zero(16), |sum, word| sum ^ word),
        "csum16" => {
            let sum = words(data, 16).fold(zero(32), |sum, word| sum + word.resize(32, false));
            let carried = |sum: Term<'a>| sum.top(16).resize(32, false) + sum.bits(0, 16).resize(32, false);
            !carried(carried(sum)).bits(0, 16)
        }
        other => return unsupported(other),
    })
}

/// From the left. The last is filled with zeros.
fn words(data: Term<'_>, width: u32) -> impl Iterator<Item = Term<'_>> {
    let count = data.width().div_ceil(width);
    let padded = data.concat(data.terms.constant(0, count * width - data.width()));
    (0..count).rev().map(move |index| padded.bits(index * width, width))
}

fn reflected_crc<'a>(data: Term<'a>, start: Term<'a>, polynomial: u32) -> Term<'a> {
    let bits = words(data, 8).flat_map(|byte| (0..8).map(move |index| byte.bits(index, 1)));
    bits.fold(start, |crc, bit| (crc >> crc.like(1)) ^ (crc.bits(0, 1) ^ bit).choose(crc.like(polynomial), crc.like(0)))
}

#[cfg(test)]
mod tests {
    use num_bigint::BigUint;

    use super::*;
    use crate::term::Terms;

    #[test]
    fn each_algorithm_gives_its_published_check_value() {
        let terms = Terms::default();
        let of = |algorithm, bytes: &[u8]| {
            let data = terms.constant(BigUint::from_bytes_be(bytes), 8 * bytes.len() as u32);
            hash(algorithm, data).unwrap().small_value().unwrap()
        };
        assert_eq!(of("crc16", b"123456789"), 0xbb3d);
        assert_eq!(of("crc32", b"123456789"), 0xcbf4_3926);
        assert_eq!(of("csum16", &[0x00, 0x01, 0xf2, 0x03, 0xf4, 0xf5, 0xf6, 0xf7]), 0x220d);
    }
}
