//! Removes from a message what the case chose: names, numbers, registers, types and paths.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::{built_in, text};

const LONGEST_MESSAGE: usize = 200;

/// Remarks that come and go as a program shrinks.
static ASIDES: LazyLock<Regex> =
    LazyLock::new(|| built_in(r" \(aka .*?'\)| \{aka .*?\}|; did you mean.*| \(in function:? [^)]*\)| \[-W[^\]]*\]"));

static CHOSEN: LazyLock<Regex> = LazyLock::new(|| {
    built_in(concat!(
        r#"(?P<quoted>\B['`][^']*'\B|"[^"]*")"#,
        r"|(?P<path>(?:[A-Za-z]:\\|\B\.{0,2}/|\b[\w.-]+/[\w.-]+/)[\w./\\+-]+(?::\d+)*",
        r"|[\w./-]+\.(?:c|cc|cpp|h|hpp|i|o|s|ll|bc|p4|v|tcl)\b(?::\d+)*)",
        r"|(?P<number>(?:\B-)?\b\d[\w.]*\b)",
        r"|(?P<name>[%@$][\w.]+|\b[A-Za-z_][\w]*\d\w*)",
    ))
});

/// The length of an operand list is the case's choice too.
static BLANK_LIST: LazyLock<Regex> = LazyLock::new(|| built_in(r"\b[_N]\b(?:[ ,:.*]+[_N]\b)+"));

pub fn message(raw: &str) -> String {
    let plain = raw.replace(['‘', '’'], "'");
    let plain = ASIDES.replace_all(plain.as_bytes(), b"");
    let blanked = CHOSEN.replace_all(&plain, |found: &Captures| {
        let whole = &found[0];
        let kept = if found.name("quoted").is_some() {
            !whole.iter().any(u8::is_ascii_alphanumeric)
        } else {
            found.name("name").is_some() && is_opcode(whole)
        };
        match () {
            () if kept => whole.to_vec(),
            () if found.name("number").is_some() => b"N".to_vec(),
            () => b"_".to_vec(),
        }
    });
    let words = text(&BLANK_LIST.replace_all(&blanked, b"_"));
    let line = words.split_whitespace().collect::<Vec<_>>().join(" ");
    line.trim_end_matches(['.', '!', ':']).chars().take(LONGEST_MESSAGE).collect()
}

/// Such as `MOV32rr` or `M68kISD`, but not `S0`, `R12` or `XMM3`.
fn is_opcode(word: &[u8]) -> bool {
    word[0].is_ascii_uppercase()
        && word.iter().filter(|letter| letter.is_ascii_uppercase()).count() >= 3
        && word.len() > 5
}

#[cfg(test)]
mod tests {
    use super::message;

    #[test]
    fn what_the_case_chose_goes() {
        assert_eq!(message("no member named 'f3' in 'struct S'; did you mean 'f2'?"), "no member named _ in _");
        assert_eq!(message("bad type ‘u8’ {aka ‘unsigned char’} for g_12"), "bad type _ for _");
        assert_eq!(message("offset -16 of %vreg7 in /tmp/x/a.c:3 is 0xff"), "offset N of _ in _ is N");
        assert_eq!(message("bad operands i32 1, i64 2, i8 3"), message("bad operands i8 7"));
    }

    #[test]
    fn what_the_tool_chose_stays() {
        assert_eq!(message("expected ';' after expression"), "expected ';' after expression");
        assert_eq!(message("can't encode MOV32rr, won't use div/mod."), "can't encode MOV32rr, won't use div/mod");
    }
}
