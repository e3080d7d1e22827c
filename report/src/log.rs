//! A run's log, with the lines that hold its signature.

use std::ops::Range;

use bstr::ByteSlice;
use nub_languages::lexer::words;

use crate::privacy::Redactor;
use crate::text::{clip, count, visible};

/// Of a longer log, only this much around the message is kept.
const LARGEST: usize = 1 << 20;
const LONGEST_SHOWN_LINE: usize = 400;
const LINES_BEFORE_MESSAGE: usize = 4;

#[derive(Default)]
pub struct Log {
    pub lines: Vec<String>,
    /// The lines left out before and after `lines`.
    cut: (usize, usize),
    pub marks: Vec<Mark>,
}

/// A line, and the words of the signature that it holds in order. A signature has nothing that one run chose, such as
/// an address, so the same words identify the failure on another machine.
pub struct Mark {
    pub line: usize,
    pub words: Vec<String>,
}

pub struct Shown {
    pub text: String,
    pub is_marked: bool,
}

impl Log {
    pub fn new(bytes: &[u8], signature: &str) -> Self {
        let text = bytes.trim_ascii_end().to_str_lossy();
        let text = console::strip_ansi_codes(&text);
        let all: Vec<_> = text.lines().collect();
        let mut marks = marks(&all, signature);
        let kept = window(all.len(), |line| all[line].len() + 1, marks.first(), LARGEST);
        marks.retain(|mark| kept.contains(&mark.line));
        marks.iter_mut().for_each(|mark| mark.line -= kept.start);
        let lines = all[kept.clone()].iter().map(|line| visible(&clip(line, LARGEST))).collect();
        Self { lines, cut: (kept.start, all.len() - kept.end), marks }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn redact(&mut self, redactor: &Redactor) {
        self.lines =
            redactor.text(&self.lines.join("\n")).split('\n').map(str::to_owned).take(self.lines.len()).collect();
        self.marks.iter_mut().for_each(|mark| mark.words.retain(|word| redactor.text(word) == *word));
        self.marks.retain(|mark| !mark.words.is_empty());
    }

    pub fn text(&self) -> String {
        self.show(0..self.lines.len(), usize::MAX).into_iter().map(|line| line.text + "\n").collect()
    }

    /// About `bytes` of it, around the message or else at the end.
    pub fn excerpt(&self, bytes: usize) -> Vec<Shown> {
        let length = |line: usize| self.lines[line].len().min(LONGEST_SHOWN_LINE) + 1;
        self.show(window(self.lines.len(), length, self.marks.first(), bytes), LONGEST_SHOWN_LINE)
    }

    fn show(&self, range: Range<usize>, longest: usize) -> Vec<Shown> {
        let gap = |lines| {
            (lines > 0).then(|| Shown { text: format!("[{} left out]", count(lines, "line")), is_marked: false })
        };
        let (before, after) = (gap(self.cut.0 + range.start), gap(self.cut.1 + self.lines.len() - range.end));
        let lines = range.map(|line| Shown {
            text: clip(&self.lines[line], longest).into_owned(),
            is_marked: self.marks.iter().any(|mark| mark.line == line),
        });
        before.into_iter().chain(lines).chain(after).collect()
    }
}

/// Grows from the message: a few lines back, then forwards, then back again.
fn window(lines: usize, length: impl Fn(usize) -> usize, message: Option<&Mark>, bytes: usize) -> Range<usize> {
    let Some(centre) = message.map(|mark| mark.line).or(lines.checked_sub(1)) else { return 0..0 };
    let (mut range, mut spent) = (centre..centre + 1, length(centre));
    let mut affords = |line: usize| {
        let fits = spent + length(line) <= bytes;
        spent += if fits { length(line) } else { 0 };
        fits
    };
    while range.start > centre.saturating_sub(LINES_BEFORE_MESSAGE) && affords(range.start - 1) {
        range.start -= 1;
    }
    while range.end < lines && affords(range.end) {
        range.end += 1;
    }
    while range.start > 0 && affords(range.start - 1) {
        range.start -= 1;
    }
    range
}

/// The line with most of the signature, then the line with most of the rest, which is usually the pass.
fn marks(lines: &[&str], signature: &str) -> Vec<Mark> {
    let is_telling = |word: &&str| {
        word.len() > 2
            && word.is_ascii()
            && !word.contains('$')
            && !word.starts_with(|first: char| first.is_ascii_digit())
    };
    let mut wanted: Vec<_> =
        words(signature.as_bytes()).filter_map(|word| word.to_str().ok()).filter(is_telling).collect();
    let mut marks = Vec::new();
    while marks.len() < 2 && !wanted.is_empty() {
        let found = lines.iter().map(|line| in_order(&wanted, line)).enumerate();
        let best = found.rev().max_by_key(|(_, words)| words.iter().map(|word| word.len()).sum::<usize>());
        let Some((line, words)) = best.filter(|(_, words)| !words.is_empty()) else { break };
        wanted.retain(|word| !words.contains(word));
        marks.push(Mark { line, words: words.into_iter().map(str::to_owned).collect() });
    }
    marks
}

fn in_order<'a>(mut wanted: &[&'a str], line: &str) -> Vec<&'a str> {
    let mut found = Vec::new();
    for word in words(line.as_bytes()) {
        if let Some(index) = wanted.iter().position(|wanted| wanted.as_bytes().eq_ignore_ascii_case(word)) {
            found.push(wanted[index]);
            wanted = &wanted[index + 1..];
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_message_and_the_pass_are_marked_without_what_the_run_chose() {
        let log = b"select a target\nLLVM ERROR: Cannot select: 0x55d0: i64 = sdiv t2\nRunning pass 'DAG ISel' on @f\n";
        let marks = Log::new(log, "cannot select sdiv [DAG ISel]").marks;
        let found: Vec<_> = marks.iter().map(|mark| (mark.line, mark.words.join(" "))).collect();
        assert_eq!(found, [(1, "cannot select sdiv".to_owned()), (2, "DAG ISel".to_owned())]);
    }

    #[test]
    fn a_long_log_keeps_its_message_and_says_what_is_missing() {
        let noise = "step done\n".repeat(200_000);
        let log = Log::new(format!("{noise}assertion failed\n{noise}").as_bytes(), "assertion failed");
        assert!(log.text().len() < LARGEST + 100);
        let shown: Vec<_> = log.excerpt(30).into_iter().map(|line| line.text).collect();
        assert_eq!(shown, ["[199,999 lines left out]", "step done", "assertion failed", "[200,000 lines left out]"]);
    }
}
