//! Failures whose message is specific: one key is one bug, unless versions reworded it or evidence splits it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::{Basis, Clue, Cluster, Symptom, group_by};
use crate::ranking::word_overlap;
use crate::{Mark, Ribbon};

/// With fewer cases in common, a changed message must also resemble the old one.
const CASES_THAT_PROVE_REWORDING: usize = 3;

pub fn cluster(symptoms: &[Symptom], same_key: Vec<Vec<usize>>, versions: &[String]) -> Vec<Cluster> {
    let mut clusters: Vec<_> = same_key
        .into_iter()
        .map(|members| {
            let evidence = vec![format!("signature: {}", symptoms[members[0]].signature.key)];
            Cluster { members, basis: Basis::Signature, evidence, needs: None }
        })
        .collect();
    for (version, name) in versions.iter().enumerate().skip(1) {
        join_reworded(symptoms, &mut clusters, version, name);
    }
    clusters.into_iter().flat_map(|cluster| split_mixed(symptoms, cluster)).collect()
}

/// Joins each cluster that first appears in `version` to the one that it replaces, if that is beyond doubt.
fn join_reworded(symptoms: &[Symptom], clusters: &mut Vec<Cluster>, version: usize, name: &str) {
    let ribbons: Vec<_> = clusters.iter().map(|cluster| cluster.ribbon(symptoms)).collect();
    let failing = |index: usize| ribbons[index].versions(Mark::Fail);
    let ended: Vec<_> = (0..clusters.len()).filter(|old| failing(*old).all(|failed| failed < version)).collect();
    let started = (0..clusters.len()).filter(|new| failing(*new).next() == Some(version));
    let cases = |cluster: &Cluster| cluster.members.iter().map(|member| symptoms[*member].case).collect();
    let cases: Vec<BTreeSet<_>> = clusters.iter().map(cases).collect();
    let mut pairs = Vec::new();
    for new in started {
        for &old in &ended {
            let last = failing(old).next_back().unwrap_or_default();
            let shared = cases[old].intersection(&cases[new]).count();
            if let Some(reason) = rewording(symptoms, [&clusters[old], &clusters[new]], [last, version], shared) {
                pairs.push((old, new, reason));
            }
        }
    }
    for (old, new, reason) in &pairs {
        if pairs.iter().filter(|pair| pair.0 == *old || pair.1 == *new).count() == 1 {
            let replaced = Cluster { members: std::mem::take(&mut clusters[*old].members), ..clusters[*old].clone() };
            clusters[*new].absorb(replaced);
            clusters[*new].evidence.push(format!("reworded in {name}: {reason}"));
        }
    }
    clusters.retain(|cluster| !cluster.members.is_empty());
}

/// `old` is last seen in version `last`, and `new` first in the later version `first`.
fn rewording(
    symptoms: &[Symptom],
    [old, new]: [&Cluster; 2],
    [last, first]: [usize; 2],
    shared: usize,
) -> Option<String> {
    let (before, after) = (&symptoms[old.members[0]], &symptoms[new.members[0]]);
    let same_title = before.signature.title == after.signature.title;
    let differ = |left: &Option<String>, right: &Option<String>| left.is_some() && right.is_some() && left != right;
    // When the fix of one crash uncovers another, the pass or the opcode changes with it.
    if before.outcome != after.outcome
        || shared == 0 && !same_title
        || differ(&before.signature.subject, &after.signature.subject)
        || differ(&before.signature.pass, &after.signature.pass)
    {
        return None;
    }
    let count = |cluster: &Cluster, version: usize, mark| {
        cluster.members.iter().filter(|member| symptoms[**member].ribbon.0[version] == mark).count()
    };
    // A case that starts or stops passing shows that more than the words changed.
    let changed = (last + 1..=first).map(|version| count(old, version, Mark::Pass)).max().unwrap_or_default()
        + count(new, last, Mark::Pass);
    let (old_cases, new_cases) = (count(old, last, Mark::Fail), count(new, first, Mark::Fail));
    let alike = word_overlap(&before.signature.title, &after.signature.title) >= 0.5;
    if same_title && (changed == 0 || shared > 0) {
        return Some("the message is the same, and only its place in the tool moved".to_owned());
    }
    let proven = match alike {
        true => changed * 4 <= shared && shared * 2 > old_cases.max(new_cases),
        false => changed == 0 && shared >= CASES_THAT_PROVE_REWORDING && shared * 10 >= old_cases.max(new_cases) * 7,
    };
    proven.then(|| format!("the old message ends and the new one starts on the same cases ({shared})"))
}

/// Ribbons alone never split a signature, since one bug shows on different cases in different versions. Reduced cases
/// that each pass wherever the other's kind fails do, and so do different introducing and correcting commits. Failing
/// those, reduced cases that each need a feature which the other lacks do.
fn split_mixed(symptoms: &[Symptom], cluster: Cluster) -> Vec<Cluster> {
    let part = |reason, members, needs| Cluster {
        members,
        basis: Basis::Signature,
        evidence: [cluster.evidence.clone(), vec![reason]].concat(),
        needs,
    };
    if let Some(parts) = by_commits(symptoms, &cluster).or_else(|| by_era(symptoms, &cluster)) {
        return parts.into_iter().map(|(reason, members)| part(reason, members, None)).collect();
    }
    let Some(parts) = by_features(symptoms, &cluster) else { return vec![cluster] };
    let reason = |needs: &str| format!("split from others with this signature: only its reduced cases need {needs}");
    parts.into_iter().map(|(needs, members)| part(reason(&needs), members, Some(needs))).collect()
}

/// A case that hits both bugs shares a commit with one of them, and a case with no commits stays with the largest part.
fn by_commits(symptoms: &[Symptom], cluster: &Cluster) -> Option<BTreeMap<String, Vec<usize>>> {
    let commit = |member: usize, clue| symptoms[member].clues.values.get(&clue);
    let mut groups =
        group_by(cluster.members.clone(), |member| commit(member, Clue::Introduced).zip(commit(member, Clue::Fixed)));
    let unknown = groups.remove(&None).unwrap_or_default();
    let mut groups: Vec<_> = groups.into_iter().filter_map(|(ends, members)| Some((ends?, members))).collect();
    groups.sort_by_key(|(_, members)| Reverse(members.len()));
    let mut parts: Vec<((&String, &String), Vec<usize>)> = Vec::new();
    for ((from, to), members) in groups {
        match parts.iter_mut().find(|(ends, _)| ends.0 == from || ends.1 == to) {
            Some((_, part)) => part.extend(members),
            None => parts.push(((from, to), members)),
        }
    }
    parts.first_mut()?.1.extend(unknown);
    let reason = |(from, to)| format!("split from others with this signature by its commits: {from:.12}..{to:.12}");
    (parts.len() > 1).then(|| parts.into_iter().map(|(ends, members)| (reason(ends), members)).collect())
}

fn by_era(symptoms: &[Symptom], cluster: &Cluster) -> Option<BTreeMap<String, Vec<usize>>> {
    // Eras are sets of versions that no case bridges.
    let mut eras: Vec<(Ribbon, Vec<usize>)> = Vec::new();
    let reduced = |member: &usize| symptoms[*member].clues.reduced_ribbon.as_ref();
    if cluster.members.iter().filter_map(reduced).count() < 2 {
        return None;
    }
    let reach = |member: usize| Ribbon::union([&symptoms[member].ribbon].into_iter().chain(reduced(&member)));
    for (mut ribbon, mut members) in group_by(cluster.members.clone(), reach) {
        let own = ribbon.clone();
        for (other, more) in
            eras.extract_if(.., |(era, _)| era.versions(Mark::Fail).any(|version| own.0[version] == Mark::Fail))
        {
            ribbon = Ribbon::union([&ribbon, &other]);
            members.extend(more);
        }
        eras.push((ribbon, members));
    }
    let whole = cluster.ribbon(symptoms);
    let confirmed = |(era, members): &(Ribbon, Vec<usize>)| {
        let elsewhere = || whole.versions(Mark::Fail).filter(|version| era.0[*version] != Mark::Fail);
        members.iter().filter_map(reduced).any(|ribbon| elsewhere().all(|version| ribbon.0[version] == Mark::Pass))
    };
    let reason =
        |era| format!("split from others with this signature: its reduced case ({era}) passes wherever they fail");
    (eras.len() > 1 && eras.iter().all(confirmed))
        .then(|| eras.into_iter().map(|(era, members)| (reason(era), members)).collect())
}

/// A case goes to the part whose needs it meets, or to the largest of several. Parts that one commit corrects are one.
fn by_features(symptoms: &[Symptom], cluster: &Cluster) -> Option<BTreeMap<String, Vec<usize>>> {
    let clues = |member: &usize| &symptoms[*member].clues;
    let reduced = || cluster.members.iter().map(clues).filter(|clues| clues.reduced.is_some());
    let mut needs = least_needs(reduced().filter_map(|clues| clues.features.as_ref()));
    if needs.len() < 2 {
        return None;
    }
    let meets = |member: &usize, needed: &BTreeSet<String>| {
        clues(member).features.as_ref().is_some_and(|features| features.is_superset(needed))
    };
    needs.sort_by_cached_key(|needed| Reverse(cluster.members.iter().filter(|member| meets(member, needed)).count()));
    let fix = |needed: &BTreeSet<String>| {
        let own = reduced().filter(|clues| clues.features.as_ref() == Some(needed));
        own.filter_map(|clues| clues.values.get(&Clue::Fixed)).find(|commit| !commit.is_empty())
    };
    let name = |needed: &&BTreeSet<String>| {
        let alike = needs.iter().filter(|other| *other == needed || fix(other).is_some() && fix(other) == fix(needed));
        Vec::from_iter(alike.map(|names| Vec::from_iter(names.iter().map(String::as_str)).join(" and "))).join(", or ")
    };
    let names: Vec<String> = needs.iter().map(name).collect();
    let part = |member| names[needs.iter().position(|needed| meets(&member, needed)).unwrap_or(0)].clone();
    Some(group_by(cluster.members.clone(), part)).filter(|parts| parts.len() > 1)
}

/// Of the features that some reduced cases need, the sets that hold no other.
pub fn least_needs<'a>(needs: impl Iterator<Item = &'a BTreeSet<String>>) -> Vec<&'a BTreeSet<String>> {
    let needs: BTreeSet<_> = needs.collect();
    let holds_another = |own: &BTreeSet<String>| needs.iter().any(|other| *other != own && other.is_subset(own));
    needs.iter().copied().filter(|own| !holds_another(own)).collect()
}
