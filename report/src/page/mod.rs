//! `index.html`: one file that needs no network, and can be read without its script.

mod bugs;
mod details;
mod highlight;
mod summary;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use nub_model::Digest;

use crate::figures::{Figure, Figures, Svg};
use crate::outlook::Outlook;
use crate::text::{count, number};
use crate::{Report, figures, tables};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
/// Of each list of runs that are not bugs.
const LONGEST_LIST: usize = 50;

pub fn render(report: &Report, figures: &Figures) -> String {
    let script_hash = BASE64_STANDARD.encode(Digest::of(SCRIPT.as_bytes()).0);
    let policy =
        format!("default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'; base-uri 'none'");
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="referrer" content="no-referrer";
                title { (summary::headline(report)) " · nub" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                main {
                    (summary::render(report))
                    .pair { (card("overlaps", "Where programs fail", &figures.overlaps)) (card("ribbons", "Across versions", &figures.ribbons)) }
                    (bugs::render(report))
                    .pair { (growth(report, figures)) (runs(report)) }
                    (set_aside(report))
                }
                (footer())
                script type="module" { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string()
}

/// Figures of one kind, of which one shows at a time.
fn card(id: &str, heading: &str, figures: &[Figure]) -> Markup {
    html! {
        @if !figures.is_empty() {
            section.card #(id) {
                header {
                    h2 { (heading) }
                    @if figures.len() > 1 {
                        .tabs.scripted {
                            @for (index, figure) in figures.iter().enumerate() { button aria-pressed=(index == 0) { (figure.label) } }
                        }
                    }
                }
                @for (index, shown) in figures.iter().enumerate() { (figure(shown, index > 0)) }
            }
        }
    }
}

fn figure(figure: &Figure, is_folded: bool) -> Markup {
    html! {
        figure.folded[is_folded] {
            (drawing(&figure.svg))
            figcaption { (figure.caption) " " a href=(figure.path) { "SVG" } }
        }
    }
}

/// A drawing shrinks to fit, and scrolls once its text would be too small.
fn drawing(svg: &Svg) -> Markup {
    html! { .drawing style={"--width: " (svg.width) "px"} { (svg.markup) } }
}

fn tool_name(report: &Report, tool: &str) -> Markup {
    let index = report.overview.estimates.iter().position(|estimate| estimate.tool == tool).unwrap_or_default();
    html! { span.tool style={"--tool: " (figures::colour(index))} { (tool) } }
}

fn growth(report: &Report, figures: &Figures) -> Markup {
    html! {
        @if let Some(curve) = &figures.growth {
            section.card #growth {
                header { h2 { "Will more cases pay?" } }
                (figure(curve, false))
                ul.plain {
                    @for estimate in &report.overview.estimates {
                        li { (tool_name(report, &estimate.tool)) ": " (Outlook::new(report, estimate).advice()) }
                    }
                }
            }
        }
    }
}

fn runs(report: &Report) -> Markup {
    let tallies = &report.overview.tools;
    let rows: Vec<_> = (tallies.iter())
        .map(|tally| {
            [
                tally.passes,
                tally.failures,
                tally.timeouts,
                tally.unsupported,
                tally.expected_failures,
                tally.invalid,
                tally.infrastructure,
            ]
        })
        .collect();
    let headings = ["Pass", "Fail", "Timeout", "Unsupported", "Expected to fail", "Invalid", "Infrastructure"];
    let columns: Vec<_> =
        (0..headings.len()).filter(|column| *column < 3 || rows.iter().any(|row| row[*column] > 0)).collect();
    html! {
        section.card #runs {
            header { h2 { "Runs" } }
            .scroll.tall {
                table.compact {
                    thead { tr { th { "Tool" } th { "Version" } @for column in &columns { th.number { (headings[*column]) } } } }
                    tbody {
                        @for (index, (tally, row)) in tallies.iter().zip(&rows).enumerate() {
                            @let is_first = index == 0 || tallies[index - 1].tool != tally.tool;
                            tr.continued[!is_first] {
                                th { @if is_first { (tool_name(report, &tally.tool)) } }
                                td { (tally.version) }
                                @for column in &columns { td.number.faint[row[*column] == 0] { (number(row[*column])) } }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn set_aside(report: &Report) -> Markup {
    let aside = report.overview.set_aside.iter().map(|aside| {
        html! {
            td { (tool_name(report, &aside.tool)) }
            td { (aside.kind) ", " (count(aside.runs, "run")) }
            td.wide { @if aside.title != aside.kind.name() { (aside.title) } }
            td.faint { (aside.example) }
        }
    });
    let passes = report.overview.unexpected_passes.iter().map(|pass| {
        html! {
            td { (tool_name(report, &pass.tool)) }
            td { (pass.version) }
            td.wide { (pass.case) @for flag in &pass.flags { " " (flag) } }
            td.faint { (pass.reason.as_deref().unwrap_or_default()) }
        }
    });
    html! {
        (list("Runs that are not bugs", ["Tool", "Outcome", "Message", "Example"], aside))
        (list("Unexpected passes", ["Tool", "Version", "Case", "Why it should fail"], passes))
    }
}

fn list(heading: &str, columns: [&str; 4], rows: impl ExactSizeIterator<Item = Markup>) -> Markup {
    let total = rows.len();
    html! {
        @if total > 0 {
            section.card {
                header { h2 { (heading) } }
                .scroll.tall {
                    table.compact {
                        thead { tr { @for column in columns { th { (column) } } } }
                        tbody { @for row in rows.take(LONGEST_LIST) { tr { (row) } } }
                    }
                }
                @if total > LONGEST_LIST {
                    p.faint { (number(total - LONGEST_LIST)) " more are in " code { "nub bugs --json" } "." }
                }
            }
        }
    }
}

fn footer() -> Markup {
    html! {
        footer {
            @for (name, is_printed) in tables::NAMES {
                span {
                    (name) " " a href={(tables::FOLDER) "/" (name) ".csv"} { "CSV" }
                    @if is_printed { " " a href={(tables::FOLDER) "/" (name) ".tex"} { "LaTeX" } }
                }
            }
            span.signature { "nub " (env!("CARGO_PKG_VERSION")) }
        }
    }
}
