//! The warnings of clang that guard a reduction.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// Any program that draws one of these, or one of `validity::NOT_C`, is refused.
const CERTAIN: &str = "return-type main-return-type format uninitialized unsequenced return-stack-address varargs \
    incompatible-library-redeclaration conditional-type-mismatch";

/// These also fire on dead or sound code. An original may draw them, but a candidate may draw no new kind.
const DOUBTFUL: &str = "conditional-uninitialized array-bounds array-bounds-pointer-arithmetic division-by-zero \
    shift-count-overflow shift-count-negative shift-negative-value shift-overflow integer-overflow null-dereference \
    pointer-to-int-cast int-to-pointer-cast pointer-integer-compare pointer-type-mismatch pointer-arith \
    compare-distinct-pointer-types incompatible-pointer-types-discards-qualifiers strict-prototypes main \
    deprecated-non-prototype cast-function-type excess-initializers zero-length-array gnu-empty-struct \
    gnu-empty-initializer multichar format-extra-args format-zero-length format-security string-compare \
    undefined-internal undefined-inline cast-qual";

/// With `strict`, doubtful warnings are errors too.
pub(super) fn flags(strict: bool, waived: &BTreeSet<String>) -> Vec<String> {
    let certain = CERTAIN.split_whitespace().chain(crate::validity::NOT_C).map(|name| format!("-Werror={name}"));
    let doubtful = DOUBTFUL
        .split_whitespace()
        .flat_map(|name| [format!("-W{name}"), format!("-W{}error={name}", if strict { "" } else { "no-" })]);
    let opening = ["-Wno-everything", "-Wno-unknown-warning-option", "-fno-caret-diagnostics"].map(str::to_owned);
    opening.into_iter().chain(certain).chain(doubtful).chain(waived.iter().map(|name| format!("-Wno-{name}"))).collect()
}

/// The names of the warnings in a log of clang or gcc.
pub(super) fn named_in(log: &[u8]) -> impl Iterator<Item = String> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)\[(?:-Werror,)?-W(?:error=)?([a-z0-9+-]+)=?\]$").expect("valid pattern"));
    NAME.captures_iter(log).map(|found| String::from_utf8_lossy(&found[1]).into_owned())
}
