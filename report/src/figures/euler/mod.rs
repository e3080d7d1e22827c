//! An Euler diagram in which a zone exists if and only if some program fails in exactly its sets.

mod geometry;
mod layout;

use std::collections::BTreeMap;

use maud::html;

use super::canvas::{LINE_HEIGHT, Px, Svg, Weight, choice, colour, footnotes, label, short, text_width, widest};
use crate::overlaps::{Overlaps, Region};
use crate::text::number;
use geometry::{Arc, Circle, Point, Zone, arcs, bounds};
use layout::{Wanted, lay_out};

const NARROWEST: f64 = 340.0;
const PADDING: f64 = 4.0;

/// A circle's names, outside all circles, and the line that joins them to it.
struct Tag {
    lines: Vec<String>,
    corners: [Point; 2],
    leader: [Point; 2],
}

pub fn draw(overlaps: &Overlaps) -> Option<Svg> {
    let groups = (overlaps.failing().len() > 1).then(|| circles_of(overlaps))?;
    let programs = |group: &Vec<usize>| overlaps.sets[group[0]].programs;
    let largest = groups.iter().map(programs).max()? as f64;
    let radii: Vec<_> = groups.iter().map(|group| 36.0 + 52.0 * (programs(group) as f64 / largest).sqrt()).collect();
    let wanted = |region: &Region| Wanted {
        zone: groups
            .iter()
            .take(Zone::BITS as usize)
            .rev()
            .fold(0, |zone, group| zone << 1 | Zone::from(region.sets.contains(&group[0]))),
        room: (text_width(&number(region.programs)) / 2.0 + 2.0).max(7.0),
    };
    let wanted: Vec<_> = overlaps.regions.iter().map(wanted).collect();
    let layout = lay_out(&radii, &wanted)?;
    let mut tags = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        let names = group.iter().map(|set| short(&overlaps.sets[*set].name));
        let lines = names.chain([format!("{} in all", number(programs(group)))]).collect();
        tags.push(place_tag(lines, index, &layout.circles, &tags)?);
    }
    let [low, high] = bounds(
        layout.circles.iter().flat_map(|circle| circle.corners()).chain(tags.iter().flat_map(|tag| tag.corners)),
    );
    let (width, height) = ((high.0 - low.0 + 2.0 * PADDING).max(NARROWEST), high.1 - low.1 + 2.0 * PADDING);
    let (notes, notes_height) = footnotes(super::footnotes(overlaps), height, width);
    // A tool's first circle has the tool's colour, and its others take colours that no tool has.
    let tools: Vec<_> = groups.iter().map(|group| overlaps.sets[group[0]].tool).collect();
    let repeats = |end: usize| (0..end).filter(|index| tools[..*index].contains(&tools[*index])).count();
    let spare = |index: usize| tools.iter().max().map_or(0, |last| last + 1) + repeats(index);
    let paint = |index: usize| colour(if tools[..index].contains(&tools[index]) { spare(index) } else { tools[index] });
    let arcs = arcs(&layout.circles);
    let body = html! {
        g transform={"translate(" (Px((width - low.0 - high.0) / 2.0)) " " (Px(PADDING - low.1)) ")"} {
            @for (index, (circle, tag)) in layout.circles.iter().zip(&tags).enumerate() {
                @let ([from, to], [top_left, bottom_right]) = (tag.leader, tag.corners);
                circle cx=(Px(circle.centre.0)) cy=(Px(circle.centre.1)) r=(Px(circle.radius)) fill=(paint(index)) fill-opacity="0.2" stroke=(paint(index)) stroke-width="1.5" {}
                path d={"M" (spell(from)) "L" (spell(to))} stroke=(paint(index)) stroke-width="1.5" {}
                @for (line, text) in tag.lines.iter().enumerate() {
                    @let weight = if line + 1 < tag.lines.len() { Weight::Bold } else { Weight::Faint };
                    (label((top_left.0 + bottom_right.0) / 2.0, top_left.1 + LINE_HEIGHT * (line as f64 + 0.5), "middle", weight, text))
                }
            }
            @for ((region, wanted), place) in overlaps.regions.iter().zip(&wanted).zip(&layout.labels) {
                (choice(&super::describe(overlaps, region), &region.bugs, html! {
                    path.spot d=(outline(&arcs, wanted.zone)) fill="none" fill-rule="evenodd" {}
                    (label(place.0, place.1, "middle", Weight::Plain, &number(region.programs)))
                }))
            }
        }
        (notes)
    };
    Some(Svg::new("Euler diagram of failing programs", width, height + notes_height, body))
}

/// Sets that fail on the same programs share a circle.
fn circles_of(overlaps: &Overlaps) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<Vec<bool>, Vec<usize>>::new();
    for set in overlaps.failing() {
        groups.entry(overlaps.regions.iter().map(|region| region.sets.contains(&set)).collect()).or_default().push(set);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort();
    groups
}

/// Prefers a short leader, far from other circles, that adds little to the figure's size.
fn place_tag(lines: Vec<String>, own: usize, circles: &[Circle], placed: &[Tag]) -> Option<Tag> {
    let half = Point(widest(&lines) * 1.05 + 6.0, LINE_HEIGHT * lines.len() as f64) * 0.5;
    let frame = bounds(circles.iter().flat_map(|circle| circle.corners()));
    let candidate = |angle: f64, length: f64| {
        let (from, outwards) = (circles[own].rim(angle), Point::towards(angle));
        let to = from + outwards * length;
        let centre = to + outwards * (half.0 / outwards.0.abs()).min(half.1 / outwards.1.abs());
        let [low, high] = [centre - half, centre + half];
        let gap = |circle: &Circle| {
            circle.margin(Point(circle.centre.0.clamp(low.0, high.0), circle.centre.1.clamp(low.1, high.1)), false)
        };
        let is_clear = |Tag { corners: [other_low, other_high], .. }: &Tag| {
            low.0 > other_high.0 + 6.0
                || high.0 + 6.0 < other_low.0
                || low.1 > other_high.1 + 6.0
                || high.1 + 6.0 < other_low.1
        };
        let others = circles.iter().enumerate().filter(|(index, _)| *index != own);
        let crowding: f64 = others.map(|(_, circle)| (30.0 - gap(circle)).max(0.0)).sum();
        let [grown_low, grown_high] = bounds(frame.into_iter().chain([low, high]));
        let growth = (grown_high - grown_low) - (frame[1] - frame[0]);
        let cost = length + crowding + 0.3 * growth.0 + 0.5 * growth.1;
        (circles.iter().all(|circle| gap(circle) > 3.0) && placed.iter().all(is_clear)).then_some((
            cost,
            [low, high],
            [from, to],
        ))
    };
    let places =
        (0..36).flat_map(|turn| (1..30).map(move |step| (f64::from(turn * 10).to_radians(), f64::from(step * 10))));
    let (_, corners, leader) = places
        .filter_map(|(angle, length)| candidate(angle, length))
        .min_by(|left, right| left.0.total_cmp(&right.0))?;
    Some(Tag { lines, corners, leader })
}

fn spell(point: Point) -> String {
    format!("{} {}", Px(point.0), Px(point.1))
}

/// The arcs around a zone, end to end. One that the zone lies outside is followed backwards.
fn outline(arcs: &[Arc], zone: Zone) -> String {
    let directed = |arc: &Arc| match arc.inside == zone {
        true => Some((arc.from, arc.to, arc.radius, 1)),
        false => (arc.outside == zone).then_some((arc.to, arc.from, arc.radius, 0)),
    };
    let mut left: Vec<_> = arcs.iter().filter_map(directed).collect();
    let (mut path, mut pen) = (String::new(), None::<Point>);
    while !left.is_empty() {
        let next = left.iter().position(|(from, ..)| pen.is_some_and(|pen| (pen - *from).length() < 1e-4));
        let (from, to, radius, sweep) = left.swap_remove(next.unwrap_or_default());
        if next.is_none() {
            path += &format!("M{}", spell(from));
        }
        path += &format!("A{0} {0} 0 0 {sweep} {1}", Px(radius), spell(to));
        pen = Some(to);
    }
    path
}
