//! The pass and the program's function that a log names beside its message.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::{built_in, text};

static PASS: LazyLock<Regex> = LazyLock::new(|| {
    built_in(concat!(
        r#"^\d+\.\s+Running pass (?:'(.*?)' on |"([^"<(]+))"#,
        r"|^during \w+ pass: (\S+)",
        r"|^\s*Starting execution of ([^:\n]+)",
        r"|^ *\S+ invoking (?:\w+::)*(\w+)$",
    ))
});

static FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
    built_in(concat!(
        r#"on function ['"]@?([\w$]+)"#,
        r"|\(in function: ([\w$]+)",
        r"|^In function: ([\w$]+)",
        r"|In function (?:'|\xE2\x80\x98)(?:[^'(\n]* )?([\w$:]+)",
        r"|(?:Generating code for declaration|parsing function body) '([\w$:]+)'",
    ))
});

fn first_group(captures: Captures) -> Option<String> {
    captures.iter().skip(1).flatten().next().map(|found| text(found.as_bytes()))
}

/// Pass managers nest, and the innermost is listed last.
pub fn pass(log: &[u8]) -> Option<String> {
    PASS.captures_iter(log).last().and_then(first_group)
}

/// GCC names a function before its messages, and may have warned of others already. LLVM names it afterwards.
pub fn function(log: &[u8], message_start: usize) -> Option<String> {
    let (before, after) = log.split_at(message_start);
    FUNCTION.captures_iter(before).last().or_else(|| FUNCTION.captures(after)).and_then(first_group)
}
