//! Words and numbers for people.

use std::borrow::Cow;

/// Drops colour codes, and replaces what XML forbids and what would make text read other than it is.
pub fn visible(text: &str) -> String {
    let shown = |letter: char| match letter {
        '\n' | '\t' => letter,
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ if letter.is_control() => '\u{fffd}',
        _ => letter,
    };
    console::strip_ansi_codes(text).replace("\r\n", "\n").chars().map(shown).collect()
}

pub fn one_line(text: &str) -> String {
    visible(text.trim_end()).replace(['\n', '\t'], " ")
}

pub fn clip(text: &str, letters: usize) -> Cow<'_, str> {
    match text.char_indices().nth(letters) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// Such as `6,700`.
pub fn number(value: usize) -> String {
    match value {
        ..1000 => value.to_string(),
        _ => format!("{},{:03}", number(value / 1000), value % 1000),
    }
}

pub fn count(value: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(value), if value == 1 { "" } else { "s" })
}

pub fn size(bytes: u64) -> String {
    match bytes {
        ..10_000 => format!("{} B", number(bytes as usize)),
        _ => format!("{} kB", number((bytes as usize + 500) / 1000)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thousands_are_grouped() {
        assert_eq!([999, 1000, 1_020_003].map(number), ["999", "1,000", "1,020,003"]);
    }

    #[test]
    fn nothing_invisible_survives() {
        assert_eq!(visible("\x1b[31ma\x1b[0m\0\u{202e}\r\n\tb"), "a\u{fffd}\u{fffd}\n\tb");
    }
}
