//! What all figures are drawn with.

use std::fmt::Write;

use maud::{Markup, Render, html};

use crate::text::clip;

pub const INK: &str = "currentColor";
pub const FONT_SIZE: f64 = 13.0;
pub const LINE_HEIGHT: f64 = 17.0;
/// Longer names are cut.
const LONGEST_NAME: usize = 36;
const MOST_FOOTNOTE_ITEMS: usize = 16;
/// These stand out on both white and near black.
const PALETTE: [&str; 8] = ["#3b7dd8", "#e08a1e", "#1f9e77", "#d1589b", "#8a6fdf", "#2aa7c4", "#d9534f", "#939428"];

pub fn colour(index: usize) -> &'static str {
    PALETTE[index % PALETTE.len()]
}

/// A length, written to a tenth of a pixel.
#[derive(Clone, Copy)]
pub struct Px(pub f64);

impl std::fmt::Display for Px {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}", (self.0 * 10.0).round() / 10.0)
    }
}

impl Render for Px {
    fn render_to(&self, buffer: &mut String) {
        let _ = write!(buffer, "{self}");
    }
}

pub struct Svg {
    pub markup: Markup,
    pub width: f64,
}

impl Svg {
    pub fn new(title: &str, width: f64, height: f64, body: Markup) -> Self {
        let (width, height) = (width.ceil(), height.ceil());
        let markup = html! {
            svg xmlns="http://www.w3.org/2000/svg" viewBox={"0 0 " (width) " " (height)} width=(width) height=(height)
                role="group" aria-label=(title) fill=(INK) font-family="Helvetica, Arial, sans-serif" font-size=(FONT_SIZE) {
                (body)
            }
        };
        Self { markup, width }
    }

    pub fn document(&self) -> String {
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", self.markup.0)
    }
}

/// A generous guess, since the font is the reader's.
pub fn text_width(text: &str) -> f64 {
    let ems = |letter: char| match letter {
        ' ' | '.' | ',' | ':' | '-' | 'i' | 'l' | 'j' | 't' | 'f' | 'r' => 0.36,
        'A'..='Z' | 'm' | 'w' | '@' | '%' => 0.8,
        _ if letter.is_ascii() => 0.6,
        _ => 1.0,
    };
    text.chars().map(ems).sum::<f64>() * FONT_SIZE
}

pub fn short(name: &str) -> String {
    clip(name, LONGEST_NAME).into_owned()
}

pub fn widest(texts: impl IntoIterator<Item = impl AsRef<str>>) -> f64 {
    texts.into_iter().map(|text| text_width(text.as_ref())).fold(0.0, f64::max)
}

#[derive(Clone, Copy)]
pub enum Weight {
    Faint,
    Plain,
    Bold,
}

/// `y` is the middle of the line, and `anchor` is `start`, `middle` or `end`.
pub fn label(x: f64, y: f64, anchor: &str, weight: Weight, text: &str) -> Markup {
    html! {
        text x=(Px(x)) y=(Px(y + 0.35 * FONT_SIZE)) text-anchor=(anchor)
            font-weight=[matches!(weight, Weight::Bold).then_some("bold")]
            fill-opacity=[matches!(weight, Weight::Faint).then_some("0.68")] { (text) }
    }
}

pub fn rectangle([x, y, width, height]: [f64; 4], fill: &str, opacity: f64) -> Markup {
    html! { rect x=(Px(x)) y=(Px(y)) width=(Px(width)) height=(Px(height)) fill=(fill) fill-opacity=(opacity) {} }
}

/// A part of a figure that the page lets a reader choose, to see only these bugs.
pub fn choice<'a>(description: &str, bugs: impl IntoIterator<Item = &'a String>, body: Markup) -> Markup {
    let ids: Vec<_> = bugs.into_iter().map(String::as_str).collect();
    html! {
        g.choice role="button" tabindex="0" aria-pressed="false" data-bugs=(ids.join(" ")) aria-label=(description) {
            title { (description) }
            (body)
        }
    }
}

/// Lists below a figure, each a heading and its items, wrapped to `width`. Returns them and their height.
pub fn footnotes(notes: Vec<(&str, Vec<String>)>, top: f64, width: f64) -> (Markup, f64) {
    let mut lines: Vec<String> = Vec::new();
    for (heading, mut items) in notes.into_iter().filter(|(_, items)| !items.is_empty()) {
        if items.len() > MOST_FOOTNOTE_ITEMS {
            let rest = items.split_off(MOST_FOOTNOTE_ITEMS).len();
            items.push(format!("and {rest} more"));
        }
        let mut line = heading.to_owned();
        for (index, item) in items.iter().enumerate() {
            let item = format!(" {}{}", short(item), if index + 1 < items.len() { "," } else { "" });
            if text_width(&line) + text_width(&item) > width {
                lines.push(std::mem::take(&mut line));
            }
            line += &item;
        }
        lines.push(line);
    }
    let y = |index: usize| top + LINE_HEIGHT * (index as f64 + 1.0);
    let markup = html! { @for (index, line) in lines.iter().enumerate() { (label(2.0, y(index), "start", Weight::Faint, line.trim())) } };
    (markup, if lines.is_empty() { 0.0 } else { y(lines.len()) - top - 6.0 })
}
