//! One tool's results as cases by versions, with the manifest applied.

use std::collections::{BTreeMap, BTreeSet};

use nub_model::Outcome;
use nub_signatures::{Mark, Ribbon, natural_order};

use crate::campaign::manifest::Expectation;
use crate::campaign::results::Dossier;
use crate::campaign::{Manifest, ReadRun, Results};

pub struct Table<'a> {
    pub tool: &'a str,
    pub versions: Vec<String>,
    /// In the order in which they were first run.
    pub rows: Vec<Row<'a>>,
}

pub struct Row<'a> {
    pub dossier: &'a Dossier,
    pub cells: Vec<Option<Cell<'a>>>,
    pub ribbon: Ribbon,
}

pub struct Cell<'a> {
    pub read: &'a ReadRun,
    pub outcome: Outcome,
    pub xfail: bool,
    pub reason: Option<&'a str>,
}

impl Cell<'_> {
    pub fn mark(&self) -> Mark {
        if self.xfail && self.outcome.is_failure() { Mark::Unknown } else { self.outcome.into() }
    }
}

impl<'a> Table<'a> {
    pub fn all(results: &'a Results, manifest: &'a Manifest) -> Vec<Self> {
        let mut by_tool = BTreeMap::<&str, Vec<&Dossier>>::new();
        for dossier in results.dossiers.values() {
            if dossier.case.reduced_from.is_none() && !dossier.runs.is_empty() {
                by_tool.entry(&dossier.case.tool).or_default().push(dossier);
            }
        }
        by_tool.into_iter().map(|(tool, dossiers)| Self::new(tool, dossiers, results, manifest)).collect()
    }

    fn new(tool: &'a str, mut dossiers: Vec<&'a Dossier>, results: &Results, manifest: &'a Manifest) -> Self {
        dossiers.sort_by(|left, right| {
            let by_name = || natural_order(&left.case.name, &right.case.name).then(left.case.id.cmp(&right.case.id));
            left.runs[0].at.cmp(&right.runs[0].at).then_with(by_name)
        });
        let versions: BTreeSet<_> =
            dossiers.iter().flat_map(|dossier| &dossier.runs).map(|read| &read.run.version).collect();
        let mut versions: Vec<_> = versions.into_iter().cloned().collect();
        results.catalog().sort_versions(tool, &mut versions);
        let row = |dossier: &'a Dossier| {
            let cells: Vec<_> =
                versions.iter().map(|version| Some(cell(dossier, dossier.current(version)?, manifest))).collect();
            let ribbon = Ribbon(cells.iter().map(|cell| cell.as_ref().map_or(Mark::Unknown, Cell::mark)).collect());
            Row { dossier, cells, ribbon }
        };
        let rows = dossiers.into_iter().map(row).collect();
        Self { tool, versions, rows }
    }

    pub fn place_of(&self, version: &str) -> Option<usize> {
        self.versions.iter().position(|known| known == version)
    }

    pub fn cells(&self) -> impl Iterator<Item = (&Row<'a>, usize, &Cell<'a>)> {
        self.rows.iter().flat_map(|row| {
            row.cells.iter().enumerate().filter_map(move |(version, cell)| Some((row, version, cell.as_ref()?)))
        })
    }
}

fn cell<'a>(dossier: &Dossier, read: &'a ReadRun, manifest: &'a Manifest) -> Cell<'a> {
    let outcome = read.reading.outcome;
    let entry = manifest.expectation(&dossier.case, &read.run, outcome == Outcome::Pass);
    let status = entry.map(|entry| entry.status);
    Cell {
        read,
        outcome: if status == Some(Expectation::Unsupported) { Outcome::Unsupported } else { outcome },
        xfail: status.map_or(read.run.seen.xfail, |status| status == Expectation::Xfail),
        reason: entry.and_then(|entry| entry.reason.as_deref()),
    }
}
