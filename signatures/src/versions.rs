//! The order in which people expect versions and numbered names.

use std::cmp::Ordering;

/// Compares runs of digits as numbers: `0.9.7`, `0.9.7-dev`, `0.10`, `v2024.03`.
pub fn natural_order(left: &str, right: &str) -> Ordering {
    pieces(left).cmp(pieces(right)).then_with(|| left.cmp(right))
}

/// Numbers come before words, and a longer number is a larger one.
fn pieces(text: &str) -> impl Iterator<Item = (bool, usize, &[u8])> {
    let bytes = match text.as_bytes() {
        [b'v' | b'V', rest @ ..] if rest.first().is_some_and(u8::is_ascii_digit) => rest,
        bytes => bytes,
    };
    bytes.chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit()).map(|piece| {
        if piece[0].is_ascii_digit() {
            let digits = &piece[piece.iter().take_while(|digit| **digit == b'0').count()..];
            (false, digits.len(), digits)
        } else {
            (true, 0, piece)
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_sort_as_released() {
        let released = ["0.9.7", "0.9.7-dev", "0.10", "9", "13", "v2023.1", "v2024.03", "2024.10", "trunk"];
        let mut versions = released;
        versions.sort_unstable();
        versions.sort_by(|left, right| natural_order(left, right));
        assert_eq!(versions, released);
    }
}
