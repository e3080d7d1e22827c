//! Turns a case's runs and findings into the symptoms that are clustered.

use nub_model::{Digest, Outcome};
use nub_reducers::probes;
use nub_signatures::cluster::{Clue, Clues, Symptom};
use nub_signatures::{Classification, Mark, Ribbon};
use nub_store::campaign::Fact;

use super::table::Table;
use crate::campaign::Results;

pub fn of_row<'a>(table: &Table<'a>, index: usize, results: &Results) -> Vec<Symptom<'a>> {
    let row = &table.rows[index];
    let reading = |version: usize| row.cells[version].as_ref().map(|cell| &*cell.read.reading);
    let mut open: Vec<_> =
        row.ribbon.versions(Mark::Fail).filter_map(|version| Some((version, reading(version)?))).collect();
    let mut symptoms = Vec::new();
    while let Some(&(_, first)) = open.first() {
        let alike =
            |other: &Classification| other.outcome == first.outcome && other.signature.key == first.signature.key;
        let facts = |version: usize| row.dossier.facts(&table.versions[version]);
        let mut versions: Vec<_> = open.iter().filter(|(_, other)| alike(other)).map(|(version, _)| *version).collect();
        let explained =
            versions.iter().rev().find_map(|version| Some((*version, facts(*version).rev().find_map(explanation)?)));
        let mut reduced_ribbon = explained.map(|(_, case)| ribbon_of(case, first, table, results));
        if let (Some((at, _)), Some(reduced)) = (explained, &mut reduced_ribbon) {
            reduced.0[at] = Mark::Fail;
            // Where the reduced case passes and the original does not, the original hits another bug.
            versions.retain(|version| !first.signature.generic || reduced.0[*version] != Mark::Pass);
        }
        let mark = |(version, whole): (usize, &Mark)| match whole {
            Mark::Fail if !versions.contains(&version) => Mark::Unknown,
            _ => *whole,
        };
        let ribbon = Ribbon(row.ribbon.0.iter().enumerate().map(mark).collect());
        if let Some(reduced) = &mut reduced_ribbon {
            reduced
                .0
                .iter_mut()
                .zip(&ribbon.0)
                .filter(|(mark, _)| **mark == Mark::Unknown)
                .for_each(|(mark, own)| *mark = *own);
        }
        let clues = Clues { reduced_ribbon, ..clues(versions.iter().flat_map(|version| facts(*version)), results) };
        open.retain(|(version, _)| !versions.contains(version));
        symptoms.push(Symptom { case: index, outcome: first.outcome, signature: &first.signature, ribbon, clues });
    }
    symptoms
}

/// The reduced case that has the same bug.
fn explanation(fact: &Fact) -> Option<Digest> {
    match fact {
        Fact::Reduced { case, finished: true, .. } | Fact::Trigger { like: case, .. } => Some(*case),
        _ => None,
    }
}

fn ribbon_of(case: Digest, failure: &Classification, table: &Table, results: &Results) -> Ribbon {
    let mark = |version: &String| match results.run(case, version).map(|read| &*read.reading) {
        Some(found) if found.outcome == Outcome::Pass => Mark::Pass,
        Some(found)
            if found.outcome == failure.outcome && found.signature.matches_across_builds(&failure.signature) =>
        {
            Mark::Fail
        }
        _ => Mark::Unknown,
    };
    Ribbon(table.versions.iter().map(mark).collect())
}

/// How a trigger is named among the clues.
pub fn trigger_name(rewrites: &[String]) -> String {
    Vec::from_iter(rewrites.iter().map(|name| probes::construct(name))).join(", or ")
}

fn clues<'a>(facts: impl Iterator<Item = &'a Fact>, results: &Results) -> Clues {
    let mut clues = Clues::default();
    for fact in facts {
        let (clue, value) = match fact {
            Fact::Reduced { case, finished: true, .. } => {
                let Some(case) = results.case(*case) else { continue };
                let files = case.sources.iter().chain(&case.directives).map(|file| file.content.sha256.0.as_slice());
                clues.reduced =
                    Some(Digest::of_parts(files.chain(case.flags.iter().map(String::as_bytes))).to_string());
                continue;
            }
            Fact::Features { names } => {
                clues.features = Some(names.clone());
                continue;
            }
            Fact::Survives { rewrites } => {
                clues.survived.insert(trigger_name(rewrites));
                continue;
            }
            Fact::Reduced { .. }
            | Fact::Fruitless { .. }
            | Fact::Flaky { .. }
            | Fact::EnabledBy { .. }
            | Fact::WrongValue { .. } => {
                continue;
            }
            Fact::Trigger { rewrites, related, .. } => {
                clues.related.extend(related.iter().map(|rewrites| trigger_name(rewrites)));
                (Clue::Trigger, trigger_name(rewrites))
            }
            Fact::Pass { name } => (Clue::Pass, name.clone()),
            Fact::Flags { flags } => (Clue::Flags, flags.join(" ")),
            Fact::Introduced { commit } => (Clue::Introduced, commit.clone().unwrap_or_default()),
            Fact::Fixed { commit } => (Clue::Fixed, commit.clone().unwrap_or_default()),
        };
        clues.values.insert(clue, value);
    }
    clues
}
