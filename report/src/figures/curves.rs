//! Line charts: bugs against cases run, and a reduction's size against tool runs.

use maud::{Markup, html};

use super::canvas::{INK, LINE_HEIGHT, Px, Svg, Weight, colour, label, short, widest};
use crate::Report;
use crate::outlook::Outlook;
use crate::text::number;

const TOP: f64 = 30.0;
const LEFT: f64 = 52.0;
const BELOW: f64 = 44.0;
const FORECAST_POINTS: usize = 16;
/// As many as there are colours. Those with most bugs are drawn.
const MOST_CURVES: usize = 8;

struct Axis {
    title: &'static str,
    ticks: Vec<usize>,
    is_logarithmic: bool,
    length: f64,
}

impl Axis {
    fn linear(title: &'static str, largest: f64, length: f64) -> Self {
        let steps = (0..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
        let step = steps.take(50).find(|step| *step as f64 * 5.0 >= largest).unwrap_or(1);
        let ticks = (0..=(largest / step as f64).ceil().max(1.0) as usize).map(|index| index * step).collect();
        Self { title, ticks, is_logarithmic: false, length }
    }

    fn logarithmic(title: &'static str, largest: f64, length: f64) -> Self {
        let ticks = (0..=largest.max(2.0).log10().ceil() as u32).map(|power| 10_usize.pow(power)).collect();
        Self { title, ticks, is_logarithmic: true, length }
    }

    fn offset(&self, value: f64) -> f64 {
        let scale = |value: f64| if self.is_logarithmic { value.max(1.0).ln() } else { value };
        self.length * scale(value) / scale(self.ticks[self.ticks.len() - 1] as f64)
    }
}

struct Chart {
    across: Axis,
    up: Axis,
}

impl Chart {
    fn place(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (LEFT + self.across.offset(x), TOP + self.up.length - self.up.offset(y))
    }

    fn line(&self, points: impl IntoIterator<Item = (f64, f64)>, stroke: &str, dashes: Option<&str>) -> Markup {
        let mut points: Vec<_> =
            points.into_iter().map(|point| self.place(point)).map(|(x, y)| format!("{},{}", Px(x), Px(y))).collect();
        points.dedup();
        html! {
            polyline points=(points.join(" ")) fill="none" stroke=(stroke) stroke-width="2" stroke-linejoin="round" stroke-dasharray=[dashes] {}
        }
    }

    fn finish(&self, title: &str, margin: f64, lines: Markup) -> Svg {
        let (right, bottom) = (LEFT + self.across.length, TOP + self.up.length);
        let body = html! {
            (label(2.0, 9.0, "start", Weight::Faint, self.up.title))
            (label((LEFT + right) / 2.0, bottom + 34.0, "middle", Weight::Faint, self.across.title))
            @for (index, tick) in self.up.ticks.iter().enumerate() {
                @let y = self.place((0.0, *tick as f64)).1;
                path d={"M" (LEFT) " " (Px(y)) "H" (Px(right))} stroke=(INK) stroke-opacity=(if index == 0 { 0.5 } else { 0.12 }) {}
                (label(LEFT - 7.0, y, "end", Weight::Faint, &number(*tick)))
            }
            @for tick in &self.across.ticks {
                (label(self.place((*tick as f64, 0.0)).0, bottom + 14.0, "middle", Weight::Faint, &number(*tick)))
            }
            (lines)
        };
        Svg::new(title, right + margin, bottom + BELOW, body)
    }
}

/// Joins points as a staircase: each value holds until the next.
fn steps(points: &[(f64, f64)]) -> impl Iterator<Item = (f64, f64)> {
    points.iter().take(1).copied().chain(points.windows(2).flat_map(|pair| [(pair[1].0, pair[0].1), pair[1]]))
}

struct Growth {
    name: String,
    colour: &'static str,
    seen: Vec<(f64, f64)>,
    forecast: Vec<(f64, f64)>,
}

impl Growth {
    fn new(name: &str, colour: &'static str, outlook: &Outlook) -> Self {
        let (cases, bugs) = (outlook.cases as f64, outlook.found_after.len() as f64);
        let finds = outlook.found_after.iter().enumerate().map(|(index, cases)| (*cases as f64, index as f64 + 1.0));
        let more = (0..=FORECAST_POINTS).map(|point| cases * point as f64 / FORECAST_POINTS as f64);
        Self {
            name: short(name),
            colour,
            seen: [(0.0, 0.0)].into_iter().chain(finds).chain([(cases, bugs)]).collect(),
            forecast: more.map(|more| (cases + more, bugs + outlook.gain(more))).collect(),
        }
    }

    fn end(&self) -> (f64, f64) {
        self.forecast[FORECAST_POINTS]
    }
}

pub fn growth(report: &Report) -> Option<Svg> {
    let tools = report.overview.estimates.iter().enumerate().filter(|(_, estimate)| estimate.clusters > 0);
    let mut curves: Vec<_> = tools
        .map(|(index, estimate)| Growth::new(&estimate.tool, colour(index), &Outlook::new(report, estimate)))
        .collect();
    curves.sort_by(|left, right| right.end().1.total_cmp(&left.end().1));
    curves.truncate(MOST_CURVES);
    let most_cases = curves.iter().map(|curve| curve.end().0).fold(0.0, f64::max);
    let up = Axis::linear("Distinct bugs", curves.first()?.end().1, 160.0);
    let chart = Chart { across: Axis::linear("Cases run", most_cases, 360.0), up };
    // Each name stands level with its curve's end, or as near as the others allow.
    let mut levels: Vec<_> = curves.iter().map(|curve| chart.place(curve.end()).1).collect();
    (1..levels.len()).for_each(|index| levels[index] = levels[index].max(levels[index - 1] + LINE_HEIGHT));
    let lowest = |index: usize| TOP + chart.up.length - LINE_HEIGHT * (curves.len() - 1 - index) as f64;
    let legend = LEFT + chart.across.length + 14.0;
    let lines = html! {
        @for (index, curve) in curves.iter().enumerate() {
            @let ((x, y), level) = (chart.place(curve.forecast[0]), levels[index].min(lowest(index)));
            (chart.line(steps(&curve.seen), curve.colour, None))
            (chart.line(curve.forecast.iter().copied(), curve.colour, Some("4 4")))
            circle cx=(Px(x)) cy=(Px(y)) r="3.5" fill=(curve.colour) {}
            circle cx=(Px(legend)) cy=(Px(level)) r="4" fill=(curve.colour) {}
            (label(legend + 9.0, level, "start", Weight::Plain, &curve.name))
        }
    };
    Some(chart.finish("Distinct bugs against cases run", 28.0 + widest(curves.iter().map(|curve| &curve.name)), lines))
}

/// `curve` pairs tool runs with tokens left.
pub fn reduction(curve: &[(u64, usize)]) -> Option<Svg> {
    let points: Vec<_> = curve.iter().map(|(runs, tokens)| (*runs as f64, *tokens as f64)).collect();
    let last = *points.last().filter(|_| points.len() > 1)?;
    let largest = points.iter().map(|point| point.1).fold(0.0, f64::max);
    let chart =
        Chart { across: Axis::linear("Tool runs", last.0, 250.0), up: Axis::logarithmic("Tokens", largest, 110.0) };
    let (x, y) = chart.place(last);
    let line = html! {
        (chart.line(steps(&points), colour(0), None))
        circle cx=(Px(x)) cy=(Px(y)) r="3.5" fill=(colour(0)) {}
        (label(x, y - 14.0, "middle", Weight::Bold, &number(last.1 as usize)))
    };
    Some(chart.finish("Tokens left against tool runs", 28.0, line))
}
