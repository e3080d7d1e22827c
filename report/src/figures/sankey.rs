//! A Sankey diagram of one tool's ribbons. Each is a band that runs through the versions, failing or passing in each.

use std::collections::{BTreeSet, HashMap};

use maud::{Markup, html};
use nub_triage::campaign::overview::{RibbonCount, Tally};

use super::canvas::{INK, LINE_HEIGHT, Px, Svg, Weight, choice, colour, footnotes, label, short, text_width, widest};
use crate::Report;
use crate::text::{count, number};

const MOST_RIBBONS: usize = 12;
/// A longer pattern is left to the band's tooltip.
const LONGEST_WRITTEN_PATTERN: usize = 8;
const TOP: f64 = 46.0;
const FLOW_HEIGHT: f64 = 190.0;
const THINNEST: f64 = 2.0;
const NODE_WIDTH: f64 = 12.0;
const NODE_GAP: f64 = 30.0;
const LEAD_IN: f64 = 52.0;
const GREY: &str = "#8d96a3";
/// From top to bottom: a ribbon's letter, its name and the colour of its node.
const STATES: [(u8, &str, &str); 3] = [(b'F', "fails", INK), (b'P', "passes", GREY), (b'?', "no verdict", "none")];

struct Band<'a> {
    ribbon: &'a RibbonCount,
    colour: &'static str,
    thickness: f64,
    /// The top of the band at its label, then in each version.
    tops: Vec<f64>,
}

struct Node {
    version: usize,
    fill: &'static str,
    top: f64,
    height: f64,
}

/// Also returns the caption.
pub fn draw(report: &Report, tool: &str) -> Option<(Svg, String)> {
    let tallies: Vec<_> = report.overview.tools.iter().filter(|tally| tally.tool == tool).collect();
    let ribbons: Vec<_> = report.overview.ribbons.iter().filter(|ribbon| ribbon.tool == tool).collect();
    if tallies.len() < 2 || ribbons.is_empty() {
        return None;
    }
    let (shown, rest) = ribbons.split_at(ribbons.len().min(MOST_RIBBONS));
    let cases = |ribbons: &[&RibbonCount]| ribbons.iter().map(|ribbon| ribbon.cases).sum::<usize>();
    let mut bands = bands(shown, FLOW_HEIGHT / cases(shown) as f64);
    let nodes = stack(&mut bands, tallies.len());
    let is_written = tallies.len() <= LONGEST_WRITTEN_PATTERN;
    let counts_width = text_width(&number(shown[0].cases)) + 8.0;
    let start = counts_width + if is_written { 8.0 * tallies.len() as f64 + 10.0 } else { 0.0 };
    let headings = widest(tallies.iter().flat_map(|tally| [short(&tally.version), failures(tally)]));
    let pitch = (360.0 / (tallies.len() - 1) as f64).min(280.0).max(headings + 10.0);
    let column = |version: usize| start + LEAD_IN.max(headings / 2.0) + pitch * version as f64;
    let width = column(tallies.len() - 1) + NODE_WIDTH + headings / 2.0;
    let lowest = bands.iter().flat_map(|band| band.tops.iter().map(|top| top + band.thickness)).fold(0.0, f64::max);
    let hidden =
        (!rest.is_empty()).then(|| format!("{} of {}", count(rest.len(), "ribbon"), count(cases(rest), "case")));
    let (notes, notes_height) =
        footnotes(vec![("In the totals, but not drawn:", Vec::from_iter(hidden))], lowest + 32.0, width);
    let bugs = bugs_by_pattern(report, tool);
    let body = html! {
        @for (version, tally) in tallies.iter().enumerate() {
            (label(column(version) + NODE_WIDTH / 2.0, 10.0, "middle", Weight::Bold, &short(&tally.version)))
            (label(column(version) + NODE_WIDTH / 2.0, 10.0 + LINE_HEIGHT, "middle", Weight::Plain, &failures(tally)))
        }
        @for band in &bands {
            @let middle = band.tops[0] + band.thickness / 2.0;
            (choice(&describe(band.ribbon, &tallies), bugs.get(band.ribbon.pattern.as_str()).into_iter().flatten().copied(), html! {
                rect.target x="0" y=(Px(middle - LINE_HEIGHT / 2.0)) width=(Px(start)) height=(LINE_HEIGHT) fill="none" {}
                @if is_written {
                    g font-family="Menlo, Consolas, monospace" { (label(2.0, middle, "start", Weight::Faint, &band.ribbon.pattern)) }
                }
                (label(start - 6.0, middle, "end", Weight::Bold, &number(band.ribbon.cases)))
                path.band d=(outline(band, start, column)) fill=(band.colour) fill-opacity="0.62" {}
            }))
        }
        g pointer-events="none" {
            @for node in &nodes { (bar(column(node.version), node.top, node.height, node.fill)) }
        }
        (legend(shown, start, lowest + 24.0))
        (notes)
    };
    let svg = Svg::new(
        &format!("Sankey diagram of failures across the versions of {tool}"),
        width,
        lowest + 36.0 + notes_height,
        body,
    );
    let tried = tallies.iter().map(|tally| tally.cases).max()?;
    Some((
        svg,
        format!("The {} of {} that fail in some version of {tool}.", number(cases(&ribbons)), count(tried, "case")),
    ))
}

fn failures(tally: &Tally) -> String {
    format!("{} fail", number(tally.failures))
}

/// In one order everywhere, failing first, so that bands cross only where one leaves its node.
fn bands<'a>(ribbons: &[&'a RibbonCount], scale: f64) -> Vec<Band<'a>> {
    let band = |(index, ribbon): (usize, &&'a RibbonCount)| Band {
        ribbon,
        colour: colour(index),
        thickness: (ribbon.cases as f64 * scale).max(THINNEST),
        tops: Vec::new(),
    };
    let mut bands: Vec<_> = ribbons.iter().enumerate().map(band).collect();
    bands.sort_by_key(|band| band.ribbon.pattern.replace('?', "U"));
    bands
}

/// Places each band at its label and in each version, and returns the nodes.
fn stack(bands: &mut [Band], versions: usize) -> Vec<Node> {
    let mut y = TOP;
    for band in bands.iter_mut() {
        let slot = (band.thickness + 4.0).max(LINE_HEIGHT);
        band.tops.push(y + (slot - band.thickness) / 2.0 - 2.0);
        y += slot;
    }
    let mut nodes = Vec::new();
    for version in 0..versions {
        let mut y = TOP;
        for (letter, _, fill) in STATES {
            let top = y;
            for band in bands.iter_mut().filter(|band| band.ribbon.pattern.as_bytes()[version] == letter) {
                band.tops.push(y);
                y += band.thickness;
            }
            if y > top {
                nodes.push(Node { version, fill, top, height: y - top });
            }
            y += if y > top || letter == b'F' { NODE_GAP } else { 0.0 };
        }
    }
    nodes
}

/// Along the top edge from left to right, and back along the bottom one.
fn outline(band: &Band, start: f64, column: impl Fn(usize) -> f64) -> String {
    let crossings = band.tops[1..]
        .iter()
        .enumerate()
        .flat_map(|(version, top)| [(column(version), *top), (column(version) + NODE_WIDTH, *top)]);
    let top: Vec<_> = [(start, band.tops[0])].into_iter().chain(crossings).collect();
    let bottom = top.iter().rev().map(|(x, y)| (*x, y + band.thickness));
    let points: Vec<_> = top.iter().copied().chain(bottom).collect();
    let curve = |pair: &[(f64, f64)]| {
        let middle = Px((pair[0].0 + pair[1].0) / 2.0);
        format!("C{middle} {} {middle} {y} {} {y}", Px(pair[0].1), Px(pair[1].0), y = Px(pair[1].1))
    };
    format!("M{} {}{}Z", Px(start), Px(band.tops[0]), points.windows(2).map(curve).collect::<String>())
}

fn bar(x: f64, y: f64, height: f64, fill: &str) -> Markup {
    html! {
        rect x=(Px(x)) y=(Px(y)) width=(NODE_WIDTH) height=(Px(height)) fill=(fill)
            stroke=[(fill == "none").then_some(INK)] stroke-dasharray="2 2" {}
    }
}

fn legend(ribbons: &[&RibbonCount], mut x: f64, y: f64) -> Markup {
    let used =
        STATES.iter().filter(|(letter, ..)| ribbons.iter().any(|ribbon| ribbon.pattern.as_bytes().contains(letter)));
    let entries = used.map(|(letter, name, fill)| {
        let (text, left) = (format!("{} {name}", char::from(*letter)), x);
        x += text_width(&text) + 34.0;
        html! { (bar(left, y - 6.0, 12.0, fill)) (label(left + 17.0, y, "start", Weight::Faint, &text)) }
    });
    html! { @for entry in entries { (entry) } }
}

fn describe(ribbon: &RibbonCount, tallies: &[&Tally]) -> String {
    let parts = STATES.iter().filter_map(|(letter, name, _)| {
        let versions = tallies.iter().zip(ribbon.pattern.bytes()).filter(|(_, mark)| mark == letter);
        let versions: Vec<_> = versions.map(|(tally, _)| tally.version.as_str()).collect();
        (!versions.is_empty()).then(|| format!("{name} in {}", versions.join(", ")))
    });
    format!("{} on {}: {}", count(ribbon.cases, "case"), ribbon.tool, parts.collect::<Vec<_>>().join("; "))
}

fn bugs_by_pattern<'a>(report: &'a Report, tool: &'a str) -> HashMap<&'a str, BTreeSet<&'a String>> {
    let mut bugs = HashMap::<_, BTreeSet<_>>::new();
    for bug in report.groups_of(tool).map(|entry| &entry.bug) {
        for failure in &bug.failures {
            bugs.entry(failure.pattern.as_str()).or_default().insert(&bug.id);
        }
    }
    bugs
}
