//! The words that a C++ program cannot use as names.

use crate::c::{Keyword, keyword};

const RESERVED: [&str; 52] = [
    "alignas",
    "alignof",
    "and",
    "bool",
    "catch",
    "char16_t",
    "char32_t",
    "char8_t",
    "class",
    "co_await",
    "co_return",
    "co_yield",
    "concept",
    "const_cast",
    "consteval",
    "constexpr",
    "constinit",
    "decltype",
    "delete",
    "dynamic_cast",
    "explicit",
    "export",
    "false",
    "final",
    "friend",
    "mutable",
    "namespace",
    "new",
    "noexcept",
    "not",
    "nullptr",
    "operator",
    "or",
    "override",
    "private",
    "protected",
    "public",
    "reinterpret_cast",
    "requires",
    "static_assert",
    "static_cast",
    "template",
    "this",
    "thread_local",
    "throw",
    "true",
    "try",
    "typeid",
    "typename",
    "using",
    "virtual",
    "wchar_t",
];

pub fn is_reserved(word: &[u8]) -> bool {
    keyword(word).is_some() || RESERVED.binary_search_by(|reserved| reserved.as_bytes().cmp(word)).is_ok()
}

/// Whether parentheses after this word belong to it, and not to a declarator.
pub fn takes_group(word: &[u8]) -> bool {
    matches!(keyword(word), Some(Keyword::Annotation | Keyword::Typeof | Keyword::Asm))
        || matches!(word, b"alignas" | b"decltype" | b"__decltype" | b"explicit" | b"noexcept" | b"requires" | b"throw")
}
