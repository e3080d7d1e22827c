//! Describes a group of failures as a bug, and orders the bugs.

use std::collections::BTreeSet;
use std::time::{Duration, UNIX_EPOCH};

use nub_model::Outcome;
use nub_signatures::cluster::{Basis, Clue};
use nub_signatures::ranking::{diverse_order, overlap, words};
use nub_signatures::{Mark, Ribbon};
use nub_store::campaign::{Case, Decision, Fact, Status};

use super::grouping::{Group, Grouping, Member};
use super::table::Table;
use super::{Bug, Example, Failure, Provenance};
use crate::campaign::results::flakiness;
use crate::campaign::{Manifest, ReadRun, Results};

pub fn describe_all(table: &Table, grouping: &Grouping, results: &Results, manifest: &Manifest) -> Vec<Bug> {
    let mut sizes = vec![0; grouping.clusters.len()];
    grouping.members.iter().for_each(|member| sizes[member.cluster] += 1);
    let describer = Describer { table, grouping, results, manifest, sizes };
    grouping.groups.iter().map(|group| describer.bug(group)).collect()
}

struct Describer<'a> {
    table: &'a Table<'a>,
    grouping: &'a Grouping<'a>,
    results: &'a Results,
    manifest: &'a Manifest,
    /// The failures in each cluster.
    sizes: Vec<usize>,
}

impl Describer<'_> {
    fn bug(&self, group: &Group) -> Bug {
        let members: Vec<_> = group.members.iter().map(|index| &self.grouping.members[*index]).collect();
        let symptoms = || members.iter().map(|member| &self.grouping.symptoms[member.symptom]);
        let clue = |clue| {
            symptoms().filter_map(|symptom| symptom.clues.values.get(&clue)).find(|value| !value.is_empty()).cloned()
        };
        let clue = |wanted| clue(wanted).filter(|_| !group.unsorted);
        let facts_of =
            |member: &&Member| self.table.rows[member.row].dossier.facts(&self.table.versions[member.version]).rev();
        let facts = || members.iter().filter(|_| !group.unsorted).flat_map(facts_of);
        let newest = members.iter().rev().max_by_key(|member| member.version).unwrap_or(&members[0]);
        let latest = &self.grouping.symptoms[newest.symptom];
        let ribbon = self.ribbon(&members);
        let name = |version: Option<usize>| Some(self.table.versions[version.filter(|_| !group.unsorted)?].clone());
        let (basis, evidence) = self.evidence(group, &members);
        let titles: BTreeSet<_> = symptoms()
            .filter(|symptom| !symptom.signature.generic)
            .map(|symptom| symptom.signature.title.as_str())
            .collect();
        let (status, link, marked_at) = self.status(group, &Vec::from_iter(titles));
        let back = marked_at
            .filter(|_| status == Status::Fixed)
            .and_then(|marked| ribbon.versions(Mark::Fail).find(|version| *version > marked));
        let mut bug = Bug {
            id: group.id.clone(),
            tool: self.table.tool.to_owned(),
            kind: latest.outcome,
            title: latest.signature.title.clone(),
            status,
            link,
            basis,
            evidence,
            ribbon: ribbon.to_string(),
            versions: ribbon.versions(Mark::Fail).map(|version| self.table.versions[version].clone()).collect(),
            introduced: name(ribbon.introduced()),
            fixed: name(ribbon.fixed()),
            reintroduced: name(back.or(ribbon.reintroduced())),
            back_after_fix: back.is_some(),
            introducing_commit: clue(Clue::Introduced),
            correcting_commit: clue(Clue::Fixed),
            pass: latest.signature.pass.clone().or_else(|| clue(Clue::Pass)),
            enabled_by: facts()
                .find_map(|fact| if let Fact::EnabledBy { name } = fact { Some(name.clone()) } else { None }),
            first_wrong_value: facts()
                .find_map(|fact| if let Fact::WrongValue { text } = fact { Some(text.clone()) } else { None }),
            reproduction: facts().find_map(flakiness),
            minimal_flags: clue(Clue::Flags),
            trigger: clue(Clue::Trigger),
            needs: self.grouping.clusters[newest.cluster]
                .needs
                .clone()
                .filter(|_| members.iter().all(|member| member.cluster == newest.cluster)),
            cases: members.iter().map(|member| member.row).collect::<BTreeSet<_>>().len(),
            found_after: members.iter().map(|member| member.row + 1).min().unwrap_or_default(),
            smallest: self.smallest(&members),
            failures: members.iter().map(|member| self.failure(member)).collect(),
        };
        if latest.signature.generic && !group.unsorted {
            bug.title += &distinguishing_words(&bug, self.table.versions.len());
        }
        if let Some(needs) = &bug.needs {
            bug.title += &format!(" with {needs}");
        }
        bug
    }

    /// A version is free of the bug if the cases that show it in the nearest affected version mostly pass there: another
    /// failure may be hiding it. A reduced case can show it in a version where every original is hidden.
    fn ribbon(&self, members: &[&Member]) -> Ribbon {
        let reduced =
            members.iter().filter_map(|member| self.grouping.symptoms[member.symptom].clues.reduced_ribbon.as_ref());
        let reduced = Ribbon::union(reduced);
        let affected: BTreeSet<_> =
            members.iter().map(|member| member.version).chain(reduced.versions(Mark::Fail)).collect();
        let mark = |version: usize| {
            let nearest = [affected.range(..version).next_back(), affected.range(version..).next()];
            let witnesses = members.iter().filter(|member| nearest.contains(&Some(&member.version)));
            let with =
                |mark| witnesses.clone().filter(|member| self.table.rows[member.row].ribbon.0[version] == mark).count();
            match () {
                () if affected.contains(&version) => Mark::Fail,
                () if reduced.0.get(version) == Some(&Mark::Pass) || with(Mark::Pass) > with(Mark::Fail) => Mark::Pass,
                () => Mark::Unknown,
            }
        };
        Ribbon((0..self.table.versions.len()).map(mark).collect())
    }

    fn evidence(&self, group: &Group, members: &[&Member]) -> (Basis, Vec<String>) {
        let clusters: BTreeSet<_> = members.iter().map(|member| member.cluster).collect();
        let parts = || clusters.iter().map(|cluster| &self.grouping.clusters[*cluster]);
        let mut evidence: Vec<_> = parts().flat_map(|cluster| cluster.evidence.clone()).collect();
        evidence.extend(group.split_by_user.then(|| "split off with `nub bugs split`".to_owned()));
        evidence.extend((clusters.len() > 1).then(|| "merged with `nub bugs merge`".to_owned()));
        let basis = parts().map(|cluster| cluster.basis).min().unwrap_or(Basis::Unsorted);
        (if group.split_by_user || clusters.len() > 1 { Basis::User } else { basis }, evidence)
    }

    /// The user's last word, else the manifest's, and the last version known to fail at the time.
    fn status(&self, group: &Group, titles: &[&str]) -> (Status, Option<String>, Option<usize>) {
        let has_id = |id: &str| !group.unsorted && self.grouping.has_id(group, id);
        let known = self.manifest.known(self.table.tool, has_id, titles).filter(|_| !group.unsorted);
        let mut found = known.map_or((Status::New, None, None), |known| (known.status, known.link.clone(), None));
        for decision in &self.results.decisions {
            if let Decision::Status { bug, status, link, last_failing_version } = decision
                && has_id(bug)
            {
                found = (*status, link.clone().or(found.1), self.table.place_of(last_failing_version));
            }
        }
        found
    }

    fn failure(&self, member: &Member) -> Failure {
        let (row, version) = (&self.table.rows[member.row], &self.table.versions[member.version]);
        let symptom = &self.grouping.symptoms[member.symptom];
        let counted = row.dossier.current(version).map(|read| &read.run);
        let passing_repeat = |read: &ReadRun| {
            read.run.version == *version
                && read.reading.outcome == Outcome::Pass
                && counted.is_some_and(|run| run.fingerprint == read.run.fingerprint && run.repeat != read.run.repeat)
        };
        Failure {
            case: row.dossier.case.name.clone(),
            version: version.clone(),
            case_id: row.dossier.case.id,
            pattern: row.ribbon.to_string(),
            flaky: row.dossier.runs.iter().any(passing_repeat),
            inner: Provenance {
                id: member.id.clone(),
                cluster: (member.cluster, self.sizes[member.cluster]),
                generic: symptom.signature.generic,
                subject: symptom.signature.subject.clone(),
                ribbon: symptom.ribbon.clone(),
                clues: symptom.clues.clone(),
            },
        }
    }

    fn smallest(&self, members: &[&Member]) -> Example {
        let mut candidates = Vec::new();
        for member in members {
            let dossier = self.table.rows[member.row].dossier;
            candidates.push((&dossier.case, member.version, &[][..]));
            for fact in dossier.facts(&self.table.versions[member.version]) {
                if let Fact::Reduced { case, curve, .. } = fact {
                    candidates.extend(self.results.case(*case).map(|case| (case, member.version, curve.as_slice())));
                }
            }
        }
        // A reduced case is laid out afresh, so it may have more bytes than a tiny original.
        let replaced: BTreeSet<_> = candidates.iter().filter_map(|(case, ..)| case.reduced_from).collect();
        candidates.retain(|(case, ..)| !replaced.contains(&case.id));
        let size = |case: &Case| {
            (!case.sources.is_empty())
                .then(|| case.sources.iter().chain(&case.directives).map(|file| file.content.length).sum())
        };
        let order =
            |(case, version, _): &(&Case, usize, _)| (size(case).unwrap_or(u64::MAX), std::cmp::Reverse(*version));
        let (case, version, curve) = candidates.iter().copied().min_by_key(order).unwrap_or(candidates[0]);
        let read = self.results.run(case.id, &self.table.versions[version]);
        let seen = read.map(|read| read.run.seen.clone()).unwrap_or_default();
        // A reduction that was interrupted has no run of its own.
        let dated = read.or_else(|| self.results.run(case.reduced_from?, &self.table.versions[version]));
        let time = UNIX_EPOCH + Duration::from_micros(dated.map_or(0, |read| read.at));
        Example {
            case: case.name.clone(),
            case_id: case.id,
            version: self.table.versions[version].clone(),
            bytes: size(case),
            reduced: case.reduced_from.is_some(),
            reduction_curve: curve.to_vec(),
            trace: case.reduced_from.map(|_| self.results.store().trace_path(case.id)).filter(|path| path.exists()),
            flags: case.flags.clone(),
            command: seen.command,
            expected: seen.expected,
            actual: seen.actual,
            confirmed: humantime::format_rfc3339_seconds(time).to_string(),
        }
    }
}

/// Many bugs are a "wrong result", so the title adds the most telling thing known.
fn distinguishing_words(bug: &Bug, versions: usize) -> String {
    let pass = bug.pass.as_ref().map(|pass| format!(" [{pass}]")).unwrap_or_default();
    let cause = match (&bug.trigger, &bug.correcting_commit) {
        (Some(trigger), _) => format!(" from {}", trigger.replace(", or ", " with ")),
        (None, Some(commit)) => format!(" until commit {commit:.8}"),
        _ if !pass.is_empty() => String::new(),
        _ if bug.cases == 1 => format!(" on {}", bug.failures[0].case),
        _ if bug.versions.len() < versions => format!(" in {}", bug.versions.join(", ")),
        _ if versions > 1 => " in every version".to_owned(),
        _ => String::new(),
    };
    cause + &pass
}

/// Whether neither of two specific messages can be the other, reworded.
fn are_apart(one: &Bug, other: &Bug) -> bool {
    let differ = |left: &Option<String>, right: &Option<String>| left.is_some() && right.is_some() && left != right;
    one.versions.iter().any(|version| other.versions.contains(version))
        || differ(&one.pass, &other.pass)
        || differ(&one.failures[0].inner.subject, &other.failures[0].inner.subject)
}

/// Puts first the bugs that are least likely to repeat one above them, and among those the commonest.
pub fn rank(mut bugs: Vec<Bug>) -> Vec<Bug> {
    bugs.sort_by_key(|bug| (std::cmp::Reverse(bug.cases), bug.found_after));
    let ribbons: Vec<_> = bugs.iter().map(|bug| Ribbon::from(bug.ribbon.as_str())).collect();
    let titles: Vec<_> = bugs.iter().map(|bug| words(&bug.title)).collect();
    let generic = |index: usize| bugs[index].failures[0].inner.generic;
    let doubt = |index: usize| {
        if !generic(index) || bugs[index].trigger.is_some() || bugs[index].basis == Basis::User {
            return 0.0;
        }
        // Cases that hit two commoner bugs at once would have just this ribbon.
        let inside = |other: &usize| {
            bugs[*other].kind == bugs[index].kind
                && generic(*other)
                && !ribbons[*other].fails_where_passes(&ribbons[index])
        };
        let parts = Ribbon::union((0..index).filter(inside).map(|other| &ribbons[other]));
        let composite = ribbons[index].versions(Mark::Fail).all(|version| parts.0.get(version) == Some(&Mark::Fail));
        if composite { 0.8 } else { 0.1 }
    };
    let similarity = |left: usize, right: usize| {
        let (one, other) = (&bugs[left], &bugs[right]);
        let shared = |field: fn(&Bug) -> &Option<String>| field(one).is_some() && field(one) == field(other);
        let parts =
            |bug: &Bug| bug.trigger.iter().flat_map(|trigger| trigger.split(", or ")).map(str::to_owned).collect();
        match (generic(left), generic(right)) {
            _ if one.kind != other.kind => 0.0,
            (true, true) if shared(|bug| &bug.correcting_commit) || shared(|bug| &bug.introducing_commit) => 0.6,
            (true, true) => {
                overlap::<String>(&parts(one), &parts(other))
                    * if ribbons[left].conflicts(&ribbons[right]) { 0.5 } else { 0.9 }
            }
            (false, false) if are_apart(one, other) => 0.0,
            _ => 0.7 * overlap(&titles[left], &titles[right]),
        }
    };
    let order = diverse_order(bugs.len(), doubt, similarity);
    let mut bugs: Vec<_> = bugs.into_iter().map(Some).collect();
    order.into_iter().filter_map(|index| bugs[index].take()).collect()
}
