//! The answer that the page opens with: how many bugs, and which need attention.

use maud::{Markup, html};
use nub_triage::campaign::overview::{ASSUMPTIONS, Estimate, Status};

use super::tool_name;
use crate::Report;
use crate::entry::Entry;
use crate::text::{count, number};

/// How many regressions and new bugs are named.
const NAMED: usize = 4;

pub fn headline(report: &Report) -> String {
    let estimates = &report.overview.estimates;
    let tools = match &estimates[..] {
        [only] => only.tool.clone(),
        _ => count(estimates.len(), "tool"),
    };
    let bugs = estimates.iter().map(|estimate| estimate.clusters).sum();
    let at_least = estimates.iter().map(|estimate| estimate.at_least).sum();
    match bugs {
        _ if at_least > bugs => format!("At least {} in {tools}", count(at_least, "bug")),
        0 => format!("No bugs in {tools}"),
        _ => format!("{} in {tools}", count(bugs, "bug")),
    }
}

fn is_new(entry: &&Entry) -> bool {
    entry.bug.status == Status::New && !entry.is_unsorted()
}

fn is_regression(entry: &&Entry) -> bool {
    entry.bug.regression().is_some()
}

pub fn render(report: &Report) -> Markup {
    let overview = &report.overview;
    let (runs, failures) =
        overview.tools.iter().fold((0, 0), |sum, tally| (sum.0 + tally.cases, sum.1 + tally.failures));
    let unsorted = overview.estimates.iter().map(|estimate| estimate.unsorted).sum::<usize>();
    let regressions: Vec<_> = report.entries.iter().filter(is_regression).collect();
    let mut new: Vec<_> = report.entries.iter().filter(is_new).collect();
    // Regressions are named just above, so others come first.
    new.sort_by_key(|entry| (is_regression(entry), entry.bug.fixed.is_some(), std::cmp::Reverse(entry.bug.cases)));
    let mut assumptions = ASSUMPTIONS.map(|(figure, text)| (if figure == "clusters" { "bugs" } else { figure }, text));
    assumptions.sort_by_key(|(figure, _)| *figure != "bugs");
    html! {
        header #headline {
            h1 { (headline(report)) }
            p {
                "From " (count(failures, "failure")) " in " (count(runs, "run")) ". "
                @if unsorted > 0 { (count(unsorted, "failing case")) " with no evidence yet may hold more; " code { "nub triage" } " sorts them." }
            }
            @for warning in &overview.warnings { p.warning { (warning) } }
        }
        .pair.leading {
            section.card #estimates {
                .scroll {
                    table {
                        thead { tr {
                            th { "Tool" }
                            @for heading in ["Bugs", "New", "Regressions", "At least", "Ribbons", "Likely"] {
                                th.number { (heading) }
                            }
                            @if unsorted > 0 { th.number { "Unsorted" } }
                        } }
                        tbody { @for estimate in &overview.estimates { (row(report, estimate, unsorted > 0)) } }
                    }
                }
                dl.assumptions {
                    @for (figure, assumption) in assumptions { dt { (figure) } dd { "assumes that " (assumption) } }
                }
            }
            @if !(regressions.is_empty() && new.is_empty()) {
                section.card #attention { (named(report, "Regressions", &regressions)) (named(report, "New", &new)) }
            }
        }
    }
}

fn row(report: &Report, estimate: &Estimate, has_unsorted: bool) -> Markup {
    let (tool, [low, high]) = (&estimate.tool, estimate.interval);
    let bugs = || report.bugs_of(tool);
    let cell = |label: &str, entries: Vec<&Entry>| {
        html! {
            td.number {
                @if entries.is_empty() {
                    span.faint { (if estimate.clusters == 0 && estimate.unsorted > 0 { "?" } else { "0" }) }
                } @else {
                    (chooser(&format!("{label} in {tool}"), &entries, &number(entries.len())))
                }
            }
        }
    };
    let witnesses: Vec<_> =
        estimate.witnesses.iter().take(20).map(|witness| format!("{} on {}", witness.case, witness.version)).collect();
    html! {
        tr {
            th { (tool_name(report, tool))  }
            (cell("Bugs", bugs().collect()))
            (cell("New bugs", bugs().filter(is_new).collect()))
            (cell("Regressions", bugs().filter(is_regression).collect()))
            td.number title={"No two of these can share a bug: " (witnesses.join(", "))} { (number(estimate.at_least)) }
            td.number { (number(estimate.ribbons)) }
            td.number {
                @if estimate.clusters == 0 {
                    span.faint { "–" }
                } @else {
                    (estimate.likely.round()) " " span.faint { "(" (low.floor()) "–" (high.ceil()) ")" }
                }
            }
            @if has_unsorted { td.number.faint[estimate.unsorted == 0] { (number(estimate.unsorted)) } }
        }
    }
}

/// A button that leaves only these bugs in the table.
fn chooser(description: &str, entries: &[&Entry], text: &str) -> Markup {
    let ids: Vec<_> = entries.iter().map(|entry| entry.bug.id.as_str()).collect();
    html! { button.choice.link aria-pressed="false" aria-label=(description) data-bugs=(ids.join(" ")) { (text) } }
}

fn named(report: &Report, heading: &str, entries: &[&Entry]) -> Markup {
    html! {
        @if !entries.is_empty() {
            header {
                h2 { (heading) }
                @if entries.len() > NAMED { (chooser(heading, entries, &format!("all {}", number(entries.len())))) }
            }
            ul.named {
                @for Entry { bug, .. } in entries.iter().take(NAMED) {
                    li {
                        a href={"#bug-" (bug.id)} title=(bug.title) { (bug.title) }
                        span { (tool_name(report, &bug.tool)) @if let Some(version) = bug.regression() { " " (version) } }
                    }
                }
            }
        }
    }
}
