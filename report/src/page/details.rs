//! What a row of the table opens to.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use maud::{Markup, html};
use nub_model::SourceFile;

use super::{drawing, highlight};
use crate::entry::{Entry, Piece, language};
use crate::reproduce::{CASE_FOLDER, SCRIPT};
use crate::text::{clip, count, number, one_line, size, visible};
use crate::{BUG_REPORT, LOG, figures};

const MOST_FILES: usize = 8;
const LONGEST_LIST: usize = 12;
const LONGEST_VALUE: usize = 2000;

/// About `preview` bytes of the sources are shown, and as many of the log.
pub fn render(entry: &Entry, preview: usize) -> Markup {
    let bug = &entry.bug;
    let link = |name: &str| format!("{}/{name}", entry.folder().display());
    let files = &entry.files[..entry.files.len().min(MOST_FILES)];
    let mut seen = BTreeSet::new();
    let cases = bug.failures.iter().filter(|failure| seen.insert(failure.case_id)).take(LONGEST_LIST);
    html! {
        .opened {
            .exhibits {
                h3 { "Reproducer" }
                p { (sentence(&entry.about_reproducer())) }
                @for file in files { (source(file, preview / files.len(), &link(CASE_FOLDER))) }
                @if entry.files.len() > files.len() { p.faint { "And " (count(entry.files.len() - files.len(), "more file")) "." } }
                @if let Some(plan) = &entry.plan {
                    h3 { "Command" }
                    pre.command { (clip(&visible(&plan.commands()), LONGEST_VALUE)) }
                    @if let Some(caveat) = plan.origin.caveat() { p.faint { (caveat) } }
                }
                @if !entry.log.is_empty() {
                    h3 { "Log" }
                    pre.log tabindex="0" {
                        @for line in entry.log.excerpt(preview) { @if line.is_marked { mark { (line.text) } } @else { (line.text) } "\n" }
                    }
                }
            }
            aside {
                nav {
                    a.primary href=(link(BUG_REPORT)) { "Report to file" }
                    @if entry.plan.is_some() { a href=(link(SCRIPT)) { (SCRIPT) } }
                    @if !entry.log.is_empty() { a href=(link(LOG)) { "Whole log" } }
                }
                dl.facts {
                    @for (name, value) in entry.facts() { dt { (name) } dd { (sentence(&value)) } }
                    @if let Some(address) = &bug.link {
                        dt { "Reported at" }
                        dd { @if address.starts_with("https://") || address.starts_with("http://") { a href=(address) { (address) } } @else { (address) } }
                    }
                }
                h3 { @if entry.is_unsorted() { "Not yet grouped" } @else { "Why these are one bug" } }
                p { (entry.about_grouping()) }
                ul { @for line in bug.evidence.iter().take(LONGEST_LIST) { li { (clip(line, LONGEST_VALUE)) } } }
                p.faint {
                    @for (index, failure) in cases.enumerate() { @if index > 0 { ", " } (failure.case) }
                    @if bug.cases > LONGEST_LIST { " and " (number(bug.cases - LONGEST_LIST)) " more" }
                }
                @if let Some(curve) = figures::reduction(&bug.smallest.reduction_curve) { h3 { "Reduction" } (drawing(&curve)) }
            }
        }
    }
}

fn sentence(pieces: &[Piece]) -> Markup {
    html! {
        @for piece in pieces {
            @match piece {
                Piece::Prose(text) => { (text) }
                Piece::Literal(text) => { code { (clip(text, LONGEST_VALUE)) } }
            }
        }
    }
}

fn source(file: &SourceFile, preview: usize, folder: &str) -> Markup {
    let is_cut = file.bytes.len() > preview;
    let start = &file.bytes[..file.bytes.len().min(preview)];
    let start = start.rfind_byte(b'\n').filter(|_| is_cut).map_or(start, |end| &start[..end]);
    let escape = |byte: &u8| match byte.is_ascii_alphanumeric() || b"./-_".contains(byte) {
        true => char::from(*byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let address: String = file.path.as_os_str().as_encoded_bytes().iter().map(escape).collect();
    html! {
        .file {
            .name {
                a href={(folder) "/" (address)} { (one_line(&file.path.to_string_lossy())) }
                span.faint { @if is_cut { "the start of " } (size(file.bytes.len() as u64)) }
            }
            pre.source tabindex="0" { (highlight::render(visible(&start.to_str_lossy()).trim_matches('\n'), language(&file.path))) }
        }
    }
}
