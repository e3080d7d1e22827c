//! A bug report for an issue tracker or a forum.
//!
//! Text from a campaign appears only as code, where neither markup, `@name` nor `#123` has any effect.

use bstr::ByteSlice;

use crate::entry::{Entry, Piece, language};
use crate::reproduce::{CASE_FOLDER, SCRIPT};
use crate::text::{clip, count, one_line, size, visible};

/// Together these stay below the 65,536 characters that GitHub allows in an issue.
const SOURCE_BYTES: usize = 24_000;
const LOG_BYTES: usize = 6_000;
const COMMAND_LETTERS: usize = 8_000;
const SPAN_LETTERS: usize = 400;
const LONGEST_LIST: usize = 12;

pub fn report(entry: &Entry) -> String {
    let bug = &entry.bug;
    let facts = entry.facts().into_iter().map(|(name, value)| format!("- **{name}:** {}", sentence(&value)));
    let link = bug.link.iter().map(|link| format!("- **Reported at:** {}", span(link)));
    let mut blocks = vec![
        format!("# {} {}: {}", span(&bug.tool), entry.kind(), span(&bug.title)),
        facts.chain(link).collect::<Vec<_>>().join("\n"),
        "## Reproducer".to_owned(),
        sentence(&entry.about_reproducer()),
    ];
    blocks.extend(files(entry));
    if let Some(plan) = &entry.plan {
        blocks.extend(["## Command".to_owned(), fence("sh", &clip(&plan.commands(), COMMAND_LETTERS))]);
        blocks.extend(plan.origin.caveat().map(str::to_owned));
        blocks.extend(plan.is_judged().then(|| format!("`{SCRIPT}` runs this and says whether the bug shows.")));
    }
    if !entry.log.is_empty() {
        let lines: Vec<_> = entry.log.excerpt(LOG_BYTES).into_iter().map(|line| line.text).collect();
        blocks.extend(["## Log".to_owned(), fence("text", &lines.join("\n"))]);
    }
    blocks.extend(["## How it was found".to_owned(), entry.about_grouping()]);
    let evidence: Vec<_> = bug.evidence.iter().take(LONGEST_LIST).map(|line| format!("- {}", span(line))).collect();
    blocks.extend((!evidence.is_empty()).then(|| evidence.join("\n")));
    blocks.push(format!("Written by nub {} for bug {}.", env!("CARGO_PKG_VERSION"), span(&bug.id)));
    blocks.join("\n\n") + "\n"
}

/// Half a file reproduces nothing, so one that does not fit is named for attaching.
fn files(entry: &Entry) -> Vec<String> {
    let (mut blocks, mut room) = (Vec::new(), SOURCE_BYTES);
    for file in entry.files.iter().take(LONGEST_LIST) {
        let name = file.path.to_string_lossy();
        let text = file.bytes.to_str().ok().filter(|text| text.len() <= room).map(visible);
        match text.filter(|text| !text.contains('\u{fffd}')) {
            Some(text) => {
                room -= text.len();
                blocks.extend([format!("{}:", span(&name)), fence(language(&file.path).0, &text)]);
            }
            None => blocks.push(format!(
                "Attached: {} ({}).",
                span(&format!("{CASE_FOLDER}/{name}")),
                size(file.bytes.len() as u64)
            )),
        }
    }
    if let Some(rest @ 1..) = entry.files.len().checked_sub(LONGEST_LIST) {
        blocks.push(format!("Attached: {} in `{CASE_FOLDER}/`.", count(rest, "more file")));
    }
    blocks
}

fn sentence(pieces: &[Piece]) -> String {
    let render = |piece: &Piece| match piece {
        Piece::Prose(text) => text.clone(),
        Piece::Literal(text) => span(text),
    };
    pieces.iter().map(render).collect()
}

/// More backticks than stand together in `text`.
fn backticks(text: &str, at_least: usize) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(at_least.max(longest + 1))
}

fn span(text: &str) -> String {
    let text = one_line(&clip(text, SPAN_LETTERS));
    let (ticks, gap) = (backticks(&text, 1), if text.contains('`') || text.is_empty() { " " } else { "" });
    format!("{ticks}{gap}{text}{gap}{ticks}")
}

fn fence(language: &str, text: &str) -> String {
    let ticks = backticks(text, 3);
    format!("{ticks}{language}\n{}\n{ticks}", text.trim_end())
}
