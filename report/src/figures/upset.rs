//! An UpSet plot: a bar for each overlap, above dots that say which sets it joins.

use maud::html;

use super::canvas::{INK, Px, Svg, Weight, choice, colour, footnotes, label, rectangle, short, text_width, widest};
use crate::overlaps::Overlaps;
use crate::text::{count, number};

const MOST_COLUMNS: usize = 16;
/// Beyond this no picture helps, and only the table is written.
const MOST_SETS: usize = 48;
const ROW: f64 = 18.0;
const TALLEST_BAR: f64 = 80.0;
const LONGEST_TOTAL: f64 = 44.0;
const MATRIX_TOP: f64 = TALLEST_BAR + 28.0;

pub fn draw(overlaps: &Overlaps) -> Option<Svg> {
    let rows = Some(overlaps.failing()).filter(|rows| (2..=MOST_SETS).contains(&rows.len()))?;
    let (shown, rest) = overlaps.regions.split_at(overlaps.regions.len().min(MOST_COLUMNS));
    let sets: Vec<_> = rows.iter().map(|row| &overlaps.sets[*row]).collect();
    let largest_set = sets.iter().map(|set| set.programs).max()?;
    let names_end = widest(sets.iter().map(|set| short(&set.name))) + 4.0;
    let left = names_end + LONGEST_TOTAL + text_width(&number(largest_set)) + 22.0;
    let column = (text_width(&number(shown[0].programs)) + 6.0).max(if shown.len() > 8 { 22.0 } else { 34.0 });
    let (width, bottom) = (left + column * shown.len() as f64, MATRIX_TOP + ROW * rows.len() as f64);
    let middle = |row: usize| MATRIX_TOP + ROW * (row as f64 + 0.5);
    let mut notes = super::footnotes(overlaps);
    let hidden = count(rest.iter().map(|region| region.programs).sum(), "program");
    notes.push((
        "Not drawn:",
        Vec::from_iter((!rest.is_empty()).then(|| format!("{} of {hidden}", count(rest.len(), "overlap")))),
    ));
    let (notes, notes_height) = footnotes(notes, bottom, width);
    let body = html! {
        @for (row, set) in sets.iter().enumerate() {
            @let length = (LONGEST_TOTAL * set.programs as f64 / largest_set as f64).max(1.0);
            @if row % 2 == 0 { (rectangle([0.0, middle(row) - ROW / 2.0, width, ROW], INK, 0.05)) }
            (label(4.0, middle(row), "start", Weight::Plain, &short(&set.name)))
            (rectangle([names_end + 8.0, middle(row) - 5.0, length, 10.0], colour(set.tool), 1.0))
            (label(names_end + length + 12.0, middle(row), "start", Weight::Faint, &number(set.programs)))
        }
        @for (index, region) in shown.iter().enumerate() {
            @let x = left + column * (index as f64 + 0.5);
            @let height = (TALLEST_BAR * region.programs as f64 / shown[0].programs as f64).max(1.0);
            @let members: Vec<_> = (0..rows.len()).filter(|row| region.sets.contains(&rows[*row])).collect();
            (choice(&super::describe(overlaps, region), &region.bugs, html! {
                rect.spot x=(Px(x - column / 2.0)) y="0" width=(Px(column)) height=(Px(bottom)) rx="3" fill="none" {}
                (rectangle([x - 7.0, MATRIX_TOP - 6.0 - height, 14.0, height], INK, 0.75))
                (label(x, MATRIX_TOP - 16.0 - height, "middle", Weight::Plain, &number(region.programs)))
                path d={"M" (Px(x)) " " (Px(middle(members[0]))) "V" (Px(middle(members[members.len() - 1])))} stroke=(INK) stroke-opacity="0.5" stroke-width="1.5" {}
                @for (row, set) in sets.iter().enumerate() {
                    @if members.contains(&row) {
                        circle cx=(Px(x)) cy=(Px(middle(row))) r="5" fill=(colour(set.tool)) {}
                    } @else {
                        circle cx=(Px(x)) cy=(Px(middle(row))) r="2.5" fill-opacity="0.15" {}
                    }
                }
            }))
        }
        (notes)
    };
    Some(Svg::new("UpSet plot of failing programs", width, bottom + notes_height + 2.0, body))
}
