//! Totals, overlaps, ribbons and estimates.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use nub_model::Outcome;
use nub_signatures::estimate::{Witness, at_least, chao1, distinct_ribbons};
use nub_signatures::{Mark, Ribbon};

use super::table::Table;
use super::{Bug, Estimate, Overlap, RibbonCount, SetAside, Tally, UnexpectedPass};

pub fn tallies(table: &Table) -> Vec<Tally> {
    let blank = |version: &String| Tally { tool: table.tool.to_owned(), version: version.clone(), ..Tally::default() };
    let mut tallies: Vec<_> = table.versions.iter().map(blank).collect();
    for (_, version, cell) in table.cells() {
        let tally = &mut tallies[version];
        tally.cases += 1;
        *match cell.outcome {
            Outcome::Pass => &mut tally.passes,
            Outcome::Timeout => &mut tally.timeouts,
            Outcome::Unsupported => &mut tally.unsupported,
            Outcome::Invalid => &mut tally.invalid,
            Outcome::Infrastructure => &mut tally.infrastructure,
            _ if cell.xfail => &mut tally.expected_failures,
            _ => &mut tally.failures,
        } += 1;
    }
    tallies
}

/// Commonest first.
fn count<T: Ord>(items: impl Iterator<Item = T>) -> Vec<(T, usize)> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts
}

pub fn overlaps(tables: &[Table]) -> Vec<Overlap> {
    let mut failing = HashMap::<&str, BTreeSet<(usize, usize)>>::new();
    for (tool, table) in tables.iter().enumerate() {
        for (row, version, _) in table.cells().filter(|(_, _, cell)| cell.mark() == Mark::Fail) {
            failing.entry(&row.dossier.case.program).or_default().insert((tool, version));
        }
    }
    let label = |(tool, version): (usize, usize)| format!("{}@{}", tables[tool].tool, tables[tool].versions[version]);
    count(failing.into_values())
        .into_iter()
        .map(|(set, cases)| Overlap { tools: set.into_iter().map(label).collect(), cases })
        .collect()
}

fn failing_ribbons<'a>(table: &'a Table) -> Vec<(&'a Ribbon, usize)> {
    count(table.rows.iter().map(|row| &row.ribbon).filter(|ribbon| ribbon.0.contains(&Mark::Fail)))
}

pub fn ribbons(table: &Table) -> Vec<RibbonCount> {
    let entry = |(ribbon, cases): (&Ribbon, usize)| RibbonCount {
        tool: table.tool.to_owned(),
        pattern: ribbon.to_string(),
        cases,
    };
    failing_ribbons(table).into_iter().map(entry).collect()
}

pub fn estimate(table: &Table, bugs: &[Bug], unsorted: &[Bug]) -> Estimate {
    let rows: HashMap<_, _> = table.rows.iter().map(|row| (row.dossier.case.id, row)).collect();
    let groups: Vec<_> = bugs.iter().chain(unsorted).collect();
    let seen_in: Vec<_> =
        groups.iter().map(|bug| Ribbon::union(bug.failures.iter().map(|failure| &failure.inner.ribbon))).collect();
    let mut candidates = BTreeMap::new();
    for (index, bug) in groups.iter().enumerate() {
        // Features suggest that a signature has several causes, but prove nothing.
        let is_sibling = |other: &&Bug| other.needs.is_some() && other.evidence.first() == bug.evidence.first();
        let index = bug.needs.as_ref().and_then(|_| groups.iter().position(is_sibling)).unwrap_or(index);
        // What the user merged is one bug, whatever its ribbons say.
        let merged = bug.failures.iter().any(|failure| failure.inner.cluster != bug.failures[0].inner.cluster);
        for failure in bug.failures.iter().filter(|failure| !failure.flaky).take(if merged { 1 } else { usize::MAX }) {
            let signature = (!failure.inner.generic).then_some((index, &seen_in[index]));
            let version = table.place_of(&failure.version).unwrap_or_default();
            candidates.entry(Witness { signature, ribbon: &rows[&failure.case_id].ribbon, version }).or_insert(failure);
        }
    }
    let (candidates, failures): (Vec<_>, Vec<_>) = candidates.into_iter().unzip();
    let witnesses: Vec<_> = at_least(&candidates).into_iter().map(|index| failures[index].clone()).collect();
    let programs = |bug: &Bug| {
        bug.failures.iter().map(|failure| &rows[&failure.case_id].dossier.case.program).collect::<BTreeSet<_>>().len()
    };
    let richness = chao1(&bugs.iter().map(programs).collect::<Vec<_>>());
    let shown = |figure: f64| (figure.max(witnesses.len() as f64) * 10.0).round() / 10.0;
    Estimate {
        tool: table.tool.to_owned(),
        cases: table.rows.len(),
        at_least: witnesses.len(),
        ribbons: distinct_ribbons(failing_ribbons(table).into_iter().map(|(ribbon, _)| ribbon)),
        clusters: bugs.len(),
        likely: shown(richness.likely),
        interval: [shown(richness.low), shown(richness.high)],
        unsorted: unsorted.iter().map(|group| group.cases).sum(),
        witnesses,
    }
}

pub fn set_aside(table: &Table) -> Vec<SetAside> {
    let mut groups = BTreeMap::new();
    for (row, _, cell) in table.cells().filter(|(_, _, cell)| Mark::from(cell.outcome) == Mark::Unknown) {
        let by_manifest = cell.outcome != cell.read.reading.outcome;
        let title = if by_manifest {
            cell.reason.unwrap_or("so the manifest says")
        } else {
            &cell.read.reading.signature.title
        };
        groups.entry((cell.outcome, title)).or_insert((0, &row.dossier.case.name)).0 += 1;
    }
    let entry = |((kind, title), (runs, example)): ((Outcome, &str), (usize, &String))| SetAside {
        tool: table.tool.to_owned(),
        kind,
        title: title.to_owned(),
        runs,
        example: example.clone(),
    };
    let mut entries: Vec<_> = groups.into_iter().map(entry).collect();
    entries.sort_by_key(|entry| Reverse(entry.runs));
    entries
}

pub fn unexpected_passes(table: &Table) -> Vec<UnexpectedPass> {
    (table.cells().filter(|(_, _, cell)| cell.xfail && cell.outcome == Outcome::Pass))
        .map(|(row, version, cell)| UnexpectedPass {
            tool: table.tool.to_owned(),
            version: table.versions[version].clone(),
            case: row.dossier.case.name.clone(),
            flags: row.dossier.case.flags.clone(),
            reason: cell.reason.map(str::to_owned),
        })
        .collect()
}
