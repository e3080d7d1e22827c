//! Writing text that came from programs, logs and file names.

use std::io::Write;
use std::time::Duration;

use nub_model::Program;
use similar::TextDiff;

const LONGEST_LINE: usize = 240;

/// Replaces control characters, with which a log or a source file could drive the terminal.
pub fn printable(text: &str) -> String {
    let shown = |letter: char| if letter.is_control() && !matches!(letter, '\n' | '\t') { '\u{fffd}' } else { letter };
    text.replace("\r\n", "\n").chars().map(shown).collect()
}

/// A line on stderr. A closed terminal must not stop the work, so errors are ignored.
pub fn say(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", printable(text));
}

/// A line on stdout.
pub fn print(text: &str) {
    let _ = writeln!(std::io::stdout(), "{}", printable(text));
}

pub fn print_json(document: &serde_json::Value) {
    let _ = writeln!(std::io::stdout(), "{document:#}");
}

pub fn format_duration(duration: Duration) -> String {
    match duration.as_secs() {
        ..60 => format!("{:.1}s", duration.as_secs_f64()),
        seconds => humantime::format_duration(Duration::from_secs(seconds)).to_string(),
    }
}

/// The first and last `each_end` lines of a log, indented.
pub fn excerpt(log: &[u8], each_end: usize) -> String {
    let text = String::from_utf8_lossy(log);
    let shorten =
        |line| format!("    {}", console::truncate_str(&console::strip_ansi_codes(line), LONGEST_LINE, "..."));
    let mut lines: Vec<String> = text.trim_end().lines().map(shorten).collect();
    if lines.len() > 2 * each_end + 1 {
        let middle = each_end..lines.len() - each_end;
        lines.splice(middle.clone(), [format!("    [{} more lines]", middle.len())]);
    }
    lines.join("\n")
}

/// Every file's text, under its name if there are several.
pub fn listing(program: &Program) -> String {
    let texts = program.files.iter().map(|file| {
        let heading =
            if program.files.len() > 1 { format!("==> {} <==\n", file.path.display()) } else { String::new() };
        heading + String::from_utf8_lossy(&file.bytes).trim_end()
    });
    texts.collect::<Vec<_>>().join("\n")
}

pub fn diff(before: &Program, after: &Program) -> String {
    let files = before.files.iter().zip(&after.files).map(|(old, new)| {
        let (old_text, new_text) = (String::from_utf8_lossy(&old.bytes), String::from_utf8_lossy(&new.bytes));
        let name = old.path.to_string_lossy();
        let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&*old_text, &*new_text);
        diff.unified_diff().header(&name, &name).to_string()
    });
    files.collect::<String>().trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_cannot_reach_the_terminal() {
        assert_eq!(printable("a\x1b[2J\r\n\tb"), "a\u{fffd}[2J\n\tb");
    }

    #[test]
    fn an_excerpt_keeps_both_ends() {
        assert_eq!(excerpt(b"1\n2\n3\n4\n5\n", 1), "    1\n    [3 more lines]\n    5");
    }
}
