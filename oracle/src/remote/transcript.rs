//! Reads GDB/MI, which keeps the target's output (`@`) apart from GDB's own (`~`), its errors (`&`) and its stops.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::{Captures, Regex};
use signal_hook::consts::SIGABRT;
use signal_hook::low_level::signal_name;

/// The script prints this just before the program starts.
pub(super) const READY: &str = "nub-ready";
pub(super) const VALUE: &str = "nub-result=";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum End {
    Exit(u8),
    Signal(i32),
    Value(u64),
}

#[derive(Debug, Default)]
pub(super) struct Transcript {
    pub(super) console: Vec<u8>,
    pub(super) end: Option<End>,
    /// GDB's last error.
    pub(super) complaint: String,
}

impl Transcript {
    pub(super) fn read(records: &[u8]) -> Self {
        let mut this = Self { complaint: "GDB gave no result".to_owned(), ..Self::default() };
        let mut has_started = false;
        for record in records.lines() {
            match record {
                [b'~', b'"', text @ .., b'"'] if text.starts_with(READY.as_bytes()) => has_started = true,
                [b'@', b'"', text @ .., b'"'] if has_started => this.console.extend(unescape(text)),
                [b'&', b'"', text @ .., b'"'] => this.complain(&unescape(text)),
                [b'~' | b'*', ..] if has_started => this.end = end_in(record),
                [b'~' | b'*' | b'@' | b'=' | b'+' | b'^', ..] => {}
                other => this.complain(other),
            }
            if this.end.is_some() {
                break;
            }
        }
        this
    }

    fn complain(&mut self, text: &[u8]) {
        if let Some(line) = text.trim().lines().next_back() {
            self.complaint = line.to_str_lossy().into_owned();
        }
    }
}

fn end_in(record: &[u8]) -> Option<End> {
    static END: LazyLock<Regex> = LazyLock::new(|| {
        let stop = r#"reason="exited-normally"|exit-code="(?<octal>\d+)"|signal-name="(?<signal>[^"]+)""#;
        Regex::new(&format!(r#"^~"{VALUE}(?<hex>[0-9a-f]+)|^\*stopped.*?,(?:{stop})"#)).expect("valid pattern")
    });
    let found = END.captures(record)?;
    let group = |name| found.name(name).map(|group| group.as_bytes().to_str_lossy());
    let number = |name, radix| u64::from_str_radix(&group(name)?, radix).ok();
    let signal = group("signal").map(|name| (1..32).find(|&signal| signal_name(signal) == Some(&name)));
    let end = number("hex", 16).map(End::Value).or(signal.map(|known| End::Signal(known.unwrap_or(SIGABRT))));
    Some(end.unwrap_or(End::Exit(number("octal", 8).unwrap_or(0) as u8)))
}

fn unescape(text: &[u8]) -> Vec<u8> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\\([0-7]{3}|.)").expect("valid pattern"));
    let byte = |escape: &Captures| match escape[1] {
        [letter] => b"abtnvfr".find_byte(letter).map_or(if letter == b'e' { 0x1b } else { letter }, |at| 7 + at as u8),
        ref digits => digits.iter().fold(0u8, |value, digit| value << 3 | (digit - b'0')),
    };
    ESCAPE.replace_all(text, |escape: &Captures| [byte(escape)]).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_start(records: &str) -> Transcript {
        Transcript::read(
            format!("@\"from the probe\\n\"\n*stopped,signal-name=\"0\"\n~\"{READY}\\n\"\n{records}").as_bytes(),
        )
    }

    #[test]
    fn only_the_programs_output_is_console_text() {
        let transcript = after_start("@\"a\\t\\\"\\377\\n\"\n~\"GDB\"\n*stopped,reason=\"exited\",exit-code=\"052\"");
        assert_eq!((&transcript.console[..], transcript.end), (&b"a\t\"\xff\n"[..], Some(End::Exit(42))));
    }

    #[test]
    fn a_fault_outranks_a_value_read_afterwards() {
        let records = format!("*stopped,reason=\"signal-received\",signal-name=\"SIGSEGV\"\n~\"{VALUE}ff\\n\"");
        assert_eq!(after_start(&records).end, Some(End::Signal(11)));
    }
}
