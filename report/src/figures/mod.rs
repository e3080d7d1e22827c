//! The figures, as SVG that stands alone or sits in the page.
//!
//! Colours are plain attributes, which every converter to PDF reads. Ink is `currentColor`, which is black in a file and
//! follows the theme in the page.

mod canvas;
mod curves;
mod euler;
mod sankey;
mod upset;

use std::collections::BTreeSet;

use crate::Report;
use crate::overlaps::{Grain, Overlaps, Region};
use crate::text::{count, number};
pub use canvas::{Svg, colour};
pub use curves::reduction;

/// With more sets than this, the picture by tool is shown first.
const SETS_AT_A_GLANCE: usize = 6;

pub struct Figure {
    pub path: String,
    /// Tells it from the others of its kind.
    pub label: String,
    pub caption: String,
    pub svg: Svg,
}

pub struct Figures {
    pub overlaps: Vec<Figure>,
    pub ribbons: Vec<Figure>,
    pub growth: Option<Figure>,
}

impl Figures {
    pub fn new(report: &Report) -> Self {
        let mut overlaps: Vec<_> = report.overlaps.iter().filter_map(overlap_figure).collect();
        if report.overlaps[0].failing().len() > SETS_AT_A_GLANCE {
            overlaps.reverse();
        }
        let mut taken = BTreeSet::new();
        let ribbons = report.overview.estimates.iter().filter_map(|estimate| {
            let (svg, caption) = sankey::draw(report, &estimate.tool)?;
            let path = format!("figures/ribbons-{}.svg", file_name(&estimate.tool, &mut taken));
            Some(Figure { path, label: estimate.tool.clone(), caption, svg })
        });
        let growth = curves::growth(report).map(|svg| Figure {
            path: "figures/growth.svg".to_owned(),
            label: "Bugs found".to_owned(),
            caption: "Dashes forecast twice the cases, if they are a random sample.".to_owned(),
            svg,
        });
        Self { overlaps, ribbons: ribbons.collect(), growth }
    }

    pub fn all(&self) -> impl Iterator<Item = &Figure> {
        self.overlaps.iter().chain(&self.ribbons).chain(&self.growth)
    }
}

fn overlap_figure(overlaps: &Overlaps) -> Option<Figure> {
    let (name, label, scope) = match overlaps.grain {
        Grain::Versions => ("overlaps", "By version", "these versions"),
        Grain::Tools => ("overlaps-by-tool", "By tool", "these tools, in any version"),
    };
    let (svg, remark) = match euler::draw(overlaps) {
        Some(svg) => (svg, "Areas are not to scale."),
        None => (upset::draw(overlaps)?, "Dots mark the sets that each bar belongs to."),
    };
    let caption = format!("Programs that fail in exactly {scope}. {remark}");
    Some(Figure { path: format!("figures/{name}.svg"), label: label.to_owned(), caption, svg })
}

fn describe(overlaps: &Overlaps, region: &Region) -> String {
    format!("{} failing only in {}", count(region.programs, "program"), overlaps.names(region))
}

/// What an overlap figure leaves out, to be written below it.
fn footnotes(overlaps: &Overlaps) -> Vec<(&'static str, Vec<String>)> {
    let sets = || overlaps.sets.iter();
    let timeouts = sets().filter(|set| set.timeouts > 0).map(|set| format!("{} in {}", number(set.timeouts), set.name));
    let clean = sets().filter(|set| set.programs == 0).map(|set| set.name.clone());
    vec![("Timeouts, counted apart:", timeouts.collect()), ("No failures:", clean.collect())]
}

/// Safe in a path and a link, and different from the others even where case is ignored.
fn file_name(tool: &str, taken: &mut BTreeSet<String>) -> String {
    let safe = |letter: char| if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { '-' };
    let mut name: String = tool.chars().take(60).map(safe).collect();
    if taken.contains(&name) {
        name += &format!("_{}", taken.len());
    }
    taken.insert(name.clone());
    name
}
