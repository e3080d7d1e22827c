//! The table of bugs. Each bug is a `tbody` of two rows, the second of which opens.

use std::collections::BTreeSet;

use maud::{Markup, html};
use nub_triage::campaign::overview::Status;

use super::{details, tool_name};
use crate::Report;
use crate::entry::Entry;
use crate::text::{clip, number, size};

/// The rest wait behind a button, so that a large campaign opens at once.
const FIRST_ROWS: usize = 50;
/// Shared by the sources of all bugs, and again by their logs.
const PREVIEW_BYTES: usize = 3 << 20;
const LONGEST_TITLE: usize = 240;

pub fn render(report: &Report) -> Markup {
    let preview = (PREVIEW_BYTES / report.entries.len().max(1)).clamp(600, 12_000);
    // Each column's name, class, and whether the largest come first.
    let columns = [
        ("Bug", "title", false),
        ("Tool", "", false),
        ("Kind", "", false),
        ("Versions", "", false),
        ("Cases", "number", true),
        ("Size", "number", false),
        ("Status", "", false),
    ];
    let has_sizes = report.entries.iter().any(|entry| entry.bug.smallest.bytes.is_some());
    let columns: Vec<_> = columns.into_iter().filter(|(name, ..)| has_sizes || *name != "Size").collect();
    html! {
        @if !report.entries.is_empty() {
            section.card #bugs data-first-rows=(FIRST_ROWS) {
                header {
                    h2 { "Bugs" }
                    output #shown {}
                    .key.faint { @for state in ["fails", "passes", "unknown"] { span.ribbon { i class=(state) {} } (state) } }
                    input #search .scripted type="search" placeholder="Search titles, passes, cases" aria-label="Search the bugs";
                }
                table {
                    thead { tr {
                        @for (name, class, descends) in &columns { th class=(class) data-descends[*descends] { button { (name) } } }
                    } }
                    @for (index, entry) in report.entries.iter().enumerate() {
                        tbody.bug.folded[index >= FIRST_ROWS] id={"bug-" (entry.bug.id)} data-words=(words(entry)) {
                            (row(report, entry, has_sizes))
                            // While scripts run this is parsed as plain text, which costs next to nothing until it opens.
                            tr.details.folded { td colspan=(columns.len()) { noscript { (details::render(entry, preview)) } } }
                        }
                    }
                }
                p #nothing .faint hidden { "No bug matches." }
                button #more .scripted hidden { "Show all" }
            }
            #selection hidden role="status" {
                span {} a href="#bugs" {} button { "Clear" }
            }
        }
    }
}

/// What a search finds besides the row's own text.
fn words(entry: &Entry) -> String {
    let bug = &entry.bug;
    let known =
        [&bug.pass, &bug.enabled_by, &bug.trigger, &bug.minimal_flags, &bug.introducing_commit, &bug.correcting_commit];
    let cases = bug.failures.iter().map(|failure| &failure.case);
    let words: BTreeSet<_> =
        known.into_iter().flatten().chain(&bug.versions).chain(cases).map(String::as_str).collect();
    Vec::from_iter(words).join(" ")
}

fn row(report: &Report, entry: &Entry, has_sizes: bool) -> Markup {
    let bug = &entry.bug;
    let progress = [Status::New, Status::Reported, Status::Confirmed, Status::Fixed]
        .iter()
        .position(|status| *status == bug.status);
    html! {
        tr.summary {
            td.title {
                button aria-expanded="false" { (clip(&bug.title, LONGEST_TITLE)) }
                @if let Some(version) = bug.regression() {
                    " " span.badge.bad { (if bug.reintroduced.is_some() { "back in " } else { "regression in " }) (version) }
                } @else if let Some(version) = &bug.fixed {
                    " " span.badge.good { "gone in " (version) }
                }
                " " code.id { (bug.id) }
            }
            td { (tool_name(report, &bug.tool)) }
            td { (entry.kind()) }
            td data-key=(bug.ribbon) { (ribbon(entry)) }
            td.number.cases data-key=(bug.cases) { (number(bug.cases)) }
            @if has_sizes {
                @let bytes = bug.smallest.bytes;
                td.number data-key=(bytes.unwrap_or(u64::MAX)) { (bytes.map(size).unwrap_or_default()) }
            }
            td.faint[entry.is_unsorted()] data-key=[progress.filter(|_| !entry.is_unsorted())] { (entry.status()) }
        }
    }
}

fn ribbon(entry: &Entry) -> Markup {
    let state = |letter| match letter {
        'F' => "fails",
        'P' => "passes",
        _ => "unknown",
    };
    html! {
        span.ribbon role="img" aria-label={"fails in " (entry.bug.versions.join(", "))} {
            @for (version, letter) in entry.versions.iter().zip(entry.bug.ribbon.chars()) {
                i class=(state(letter)) title={(version) ": " (state(letter))} {}
            }
        }
    }
}
