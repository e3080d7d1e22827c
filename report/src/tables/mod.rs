//! The campaign's tables, each saved as CSV and as LaTeX.

mod latex;

use nub_model::SourceFile;
use nub_triage::campaign::overview::{Estimate, Tally};

use crate::Report;
use crate::entry::Entry;

pub const FOLDER: &str = "tables";
/// Each table's name, and whether it is also saved as LaTeX. The list of failures is for programs alone.
pub const NAMES: [(&str, bool); 6] =
    [("estimates", true), ("runs", true), ("bugs", true), ("overlaps", true), ("ribbons", true), ("failures", false)];

enum Cell {
    Text(String),
    Number(f64),
}

impl From<&String> for Cell {
    fn from(text: &String) -> Self {
        Self::Text(text.clone())
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<&Option<String>> for Cell {
    fn from(text: &Option<String>) -> Self {
        Self::Text(text.clone().unwrap_or_default())
    }
}

impl From<usize> for Cell {
    fn from(number: usize) -> Self {
        Self::Number(number as f64)
    }
}

struct Table {
    headings: Vec<&'static str>,
    /// How many of the first columns fit on a printed page.
    printed: usize,
    rows: Vec<Vec<Cell>>,
}

type Column<'a, Row> = (&'static str, &'a dyn Fn(&Row) -> Cell);

impl Table {
    fn new<Row>(rows: impl IntoIterator<Item = Row>, columns: &[Column<Row>]) -> Self {
        let rows = rows.into_iter().map(|row| columns.iter().map(|(_, cell)| cell(&row)).collect()).collect();
        Self { headings: columns.iter().map(|(heading, _)| *heading).collect(), printed: columns.len(), rows }
    }

    fn printing(self, printed: usize) -> Self {
        Self { printed, ..self }
    }

    fn csv(&self) -> Vec<u8> {
        let mut writer = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
        let field = |cell: &Cell| match cell {
            Cell::Text(text) => inert(text),
            Cell::Number(number) => number.to_string(),
        };
        writer.write_record(self.headings.iter().map(|heading| heading.replace(' ', "_"))).expect("written to memory");
        self.rows.iter().try_for_each(|row| writer.write_record(row.iter().map(field))).expect("written to memory");
        writer.into_inner().expect("written to memory")
    }
}

/// A spreadsheet would take the cell for a formula, unless an apostrophe comes first.
fn inert(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    format!("{}{text}", if is_formula { "'" } else { "" })
}

pub fn files(report: &Report) -> Vec<SourceFile> {
    let tables = [estimates(report), runs(report), bugs(report), overlaps(report), ribbons(report), failures(report)];
    let mut files = Vec::new();
    for ((name, is_printed), table) in NAMES.into_iter().zip(tables) {
        files.push(SourceFile::new(format!("{FOLDER}/{name}.csv"), table.csv()));
        files.extend(is_printed.then(|| SourceFile::new(format!("{FOLDER}/{name}.tex"), latex::table(&table))));
    }
    files
}

fn estimates(report: &Report) -> Table {
    Table::new::<&Estimate>(
        &report.overview.estimates,
        &[
            ("tool", &|estimate| (&estimate.tool).into()),
            ("cases", &|estimate| estimate.cases.into()),
            ("at least", &|estimate| estimate.at_least.into()),
            ("ribbons", &|estimate| estimate.ribbons.into()),
            ("clusters", &|estimate| estimate.clusters.into()),
            ("likely", &|estimate| Cell::Number(estimate.likely)),
            ("low", &|estimate| Cell::Number(estimate.interval[0])),
            ("high", &|estimate| Cell::Number(estimate.interval[1])),
            ("unsorted", &|estimate| estimate.unsorted.into()),
        ],
    )
}

fn runs(report: &Report) -> Table {
    Table::new::<&Tally>(
        &report.overview.tools,
        &[
            ("tool", &|tally| (&tally.tool).into()),
            ("version", &|tally| (&tally.version).into()),
            ("cases", &|tally| tally.cases.into()),
            ("passes", &|tally| tally.passes.into()),
            ("failures", &|tally| tally.failures.into()),
            ("timeouts", &|tally| tally.timeouts.into()),
            ("unsupported", &|tally| tally.unsupported.into()),
            ("expected failures", &|tally| tally.expected_failures.into()),
            ("invalid", &|tally| tally.invalid.into()),
            ("infrastructure", &|tally| tally.infrastructure.into()),
        ],
    )
    .printing(7)
}

fn bugs(report: &Report) -> Table {
    Table::new::<&Entry>(
        &report.entries,
        &[
            ("id", &|entry| (&entry.bug.id).into()),
            ("tool", &|entry| (&entry.bug.tool).into()),
            ("title", &|entry| (&entry.bug.title).into()),
            ("cases", &|entry| entry.bug.cases.into()),
            ("status", &|entry| entry.status().into()),
            ("kind", &|entry| entry.bug.kind.name().into()),
            ("ribbon", &|entry| (&entry.bug.ribbon).into()),
            ("versions", &|entry| Cell::Text(entry.bug.versions.join(" "))),
            ("introduced", &|entry| (&entry.bug.introduced).into()),
            ("reintroduced", &|entry| (&entry.bug.reintroduced).into()),
            ("fixed", &|entry| (&entry.bug.fixed).into()),
            ("introducing commit", &|entry| (&entry.bug.introducing_commit).into()),
            ("correcting commit", &|entry| (&entry.bug.correcting_commit).into()),
            ("pass", &|entry| (&entry.bug.pass).into()),
            ("trigger", &|entry| (&entry.bug.trigger).into()),
            ("found after", &|entry| entry.bug.found_after.into()),
            ("smallest case", &|entry| (&entry.bug.smallest.case).into()),
            ("bytes", &|entry| entry.bug.smallest.bytes.map_or("".into(), |bytes| Cell::Number(bytes as f64))),
            ("link", &|entry| (&entry.bug.link).into()),
        ],
    )
    .printing(5)
}

fn overlaps(report: &Report) -> Table {
    let overlaps = &report.overlaps[0];
    Table::new(
        &overlaps.regions,
        &[
            ("fails only in", &|region| Cell::Text(overlaps.names(region))),
            ("programs", &|region| region.programs.into()),
        ],
    )
}

fn ribbons(report: &Report) -> Table {
    Table::new(
        &report.overview.ribbons,
        &[
            ("tool", &|ribbon| (&ribbon.tool).into()),
            ("versions", &|ribbon| Cell::Text(report.overview.versions(&ribbon.tool).join(" "))),
            ("ribbon", &|ribbon| (&ribbon.pattern).into()),
            ("cases", &|ribbon| ribbon.cases.into()),
        ],
    )
}

fn failures(report: &Report) -> Table {
    Table::new(
        report.entries.iter().flat_map(|Entry { bug, .. }| bug.failures.iter().map(move |failure| (bug, failure))),
        &[
            ("bug", &|(bug, _)| (&bug.id).into()),
            ("tool", &|(bug, _)| (&bug.tool).into()),
            ("version", &|(_, failure)| (&failure.version).into()),
            ("case", &|(_, failure)| (&failure.case).into()),
            ("ribbon", &|(_, failure)| (&failure.pattern).into()),
        ],
    )
}
