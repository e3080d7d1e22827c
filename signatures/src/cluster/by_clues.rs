//! Failures with a generic message or none: split by ribbon and by each clue, then join what the clues show to be one.

use std::collections::{BTreeMap, BTreeSet};

use super::{Basis, Clue, Cluster, Symptom, group_by};
use crate::{Mark, Ribbon};

pub fn cluster(symptoms: &[Symptom], members: Vec<usize>, versions: &[String]) -> Vec<Cluster> {
    let mut splitter = Splitter { symptoms, groups: Vec::new(), unsorted: Vec::new() };
    let (ribbons, undecided) = by_ribbon(symptoms, members);
    for group in ribbons {
        splitter.split(group, &Clue::ALL, Ground::Ribbon);
    }
    splitter.split(undecided, &Clue::ALL, Ground::Nothing);
    let groups = join(splitter.groups.into_iter().map(|members| Group::new(symptoms, members)).collect());
    let mut clusters: Vec<_> = groups.into_iter().map(|group| group.into_cluster(symptoms, versions)).collect();
    if !splitter.unsorted.is_empty() {
        clusters.push(Cluster {
            members: splitter.unsorted,
            basis: Basis::Unsorted,
            evidence: Vec::new(),
            needs: None,
        });
    }
    clusters
}

fn best_ribbon<'a>(symptom: &'a Symptom) -> &'a Ribbon {
    symptom.clues.reduced_ribbon.as_ref().unwrap_or(&symptom.ribbon)
}

/// A ribbon with gaps joins the fuller one that completes it. If several do, or it covers one version, it is undecided.
fn by_ribbon(symptoms: &[Symptom], members: Vec<usize>) -> (Vec<Vec<usize>>, Vec<usize>) {
    let mut exact: Vec<_> = group_by(members, |member| best_ribbon(&symptoms[member])).into_iter().collect();
    exact.sort_by_key(|(ribbon, _)| std::cmp::Reverse(ribbon.known()));
    let mut groups: Vec<(&Ribbon, Vec<usize>)> = Vec::new();
    let mut undecided = Vec::new();
    for (ribbon, members) in exact {
        let fuller: Vec<_> = (0..groups.len()).filter(|index| groups[*index].0.completes(ribbon)).collect();
        match fuller[..] {
            _ if ribbon.known() < 2 => undecided.extend(members),
            [only] => groups[only].1.extend(members),
            [_, _, ..] if !members.iter().any(|member| symptoms[*member].clues.named) => undecided.extend(members),
            _ => groups.push((ribbon, members)),
        }
    }
    (groups.into_iter().map(|(_, members)| members).collect(), undecided)
}

/// What already holds some failures together.
#[derive(Clone, Copy, PartialEq)]
enum Ground {
    Nothing,
    Ribbon,
    Clue,
}

struct Splitter<'a> {
    symptoms: &'a [Symptom<'a>],
    groups: Vec<Vec<usize>>,
    unsorted: Vec<usize>,
}

impl Splitter<'_> {
    fn split(&mut self, members: Vec<usize>, clues: &[Clue], ground: Ground) {
        if members.is_empty() {
            return;
        }
        let grounded = ground != Ground::Nothing;
        let symptoms = self.symptoms;
        let value = |member: usize, clue| symptoms[member].clues.values.get(&clue).map(String::as_str);
        let coverage = |clue: Clue| members.iter().filter(|member| value(**member, clue).is_some()).count();
        // The clue that most members have goes first, as the others may be known for representatives only.
        let Some(&clue) = clues.iter().rev().filter(|clue| coverage(**clue) > 0).max_by_key(|clue| coverage(**clue))
        else {
            return self.settle(members, grounded);
        };
        let others: Vec<_> = clues.iter().copied().filter(|other| *other != clue).collect();
        let mut parts = group_by(members, |member| value(member, clue));
        let mut unknown = parts.remove(&None).unwrap_or_default();
        if grounded
            && parts.len() == 1
            && let Some((Some(only), part)) = parts.iter_mut().next()
        {
            part.extend(unknown.extract_if(.., |member| !symptoms[*member].clues.survived.contains(*only)));
        }
        for (value, part) in parts {
            // Flags are too few to make a bug of what shares them.
            self.split(part, &others, if value != Some("") && clue != Clue::Flags { Ground::Clue } else { ground });
        }
        // A ribbon that has turned out mixed no longer says anything of the rest.
        self.split(unknown, &others, if ground == Ground::Clue { ground } else { Ground::Nothing });
    }

    fn settle(&mut self, members: Vec<usize>, grounded: bool) {
        if grounded {
            return self.groups.push(members);
        }
        for member in members {
            let clues = &self.symptoms[member].clues;
            if clues.reduced.is_some() || clues.named {
                self.groups.push(vec![member]);
            } else {
                self.unsorted.push(member);
            }
        }
    }
}

/// A cluster in the making, and all that is known of its members.
struct Group<'a> {
    members: Vec<usize>,
    ribbon: Ribbon,
    values: BTreeSet<(Clue, &'a str)>,
    survived: BTreeSet<&'a str>,
    related: BTreeSet<&'a str>,
    reduced: BTreeSet<&'a str>,
}

impl<'a> Group<'a> {
    fn new(symptoms: &'a [Symptom], members: Vec<usize>) -> Self {
        let clues = || members.iter().map(|member| &symptoms[*member].clues);
        Self {
            ribbon: Ribbon::union(members.iter().map(|member| best_ribbon(&symptoms[*member]))),
            values: clues().flat_map(|clues| &clues.values).map(|(clue, value)| (*clue, value.as_str())).collect(),
            survived: clues().flat_map(|clues| &clues.survived).map(String::as_str).collect(),
            related: clues().flat_map(|clues| &clues.related).map(String::as_str).collect(),
            reduced: clues().filter_map(|clues| clues.reduced.as_deref()).collect(),
            members,
        }
    }

    fn values_of(&self, clue: Clue) -> impl Iterator<Item = &'a str> {
        self.values.iter().filter(move |value| value.0 == clue).map(|value| value.1)
    }

    fn agrees(&self, other: &Self, clue: Clue) -> bool {
        self.values_of(clue).any(|value| !value.is_empty() && other.values.contains(&(clue, value)))
    }

    fn differs(&self, other: &Self, clue: Clue) -> bool {
        let (own, theirs): (BTreeSet<_>, BTreeSet<_>) =
            (self.values_of(clue).collect(), other.values_of(clue).collect());
        let refutes =
            |group: &Self, triggers: &BTreeSet<_>| clue == Clue::Trigger && !group.survived.is_disjoint(triggers);
        own.is_disjoint(&theirs)
            && (!own.is_empty() && !theirs.is_empty() || refutes(self, &theirs) || refutes(other, &own))
    }

    fn conflicts(&self, other: &Self) -> bool {
        self.ribbon.conflicts(&other.ribbon) || Clue::ALL.iter().any(|clue| self.differs(other, *clue))
    }

    /// One's reduced case fails with the other's trigger in place of its own, and nothing else parts them.
    fn is_related(&self, other: &Self) -> bool {
        let leads_to =
            |from: &Self, to: &Self| to.values_of(Clue::Trigger).any(|trigger| from.related.contains(trigger));
        (leads_to(self, other) || leads_to(other, self))
            && !self.ribbon.conflicts(&other.ribbon)
            && !Clue::ALL.iter().any(|clue| *clue != Clue::Trigger && self.differs(other, *clue))
    }

    /// Equal reduced text is one bug. So is one cause, from one commit, that took two commits to correct. So is all
    /// that starts at one commit and ends at another, whatever its triggers, unless different passes are to blame.
    fn proven_same(&self, other: &Self) -> bool {
        let cause = [Clue::Trigger, Clue::Pass];
        !self.reduced.is_disjoint(&other.reduced)
            || self.is_related(other)
            || self.agrees(other, Clue::Introduced)
                && self.agrees(other, Clue::Fixed)
                && !self.differs(other, Clue::Pass)
            || self.agrees(other, Clue::Introduced)
                && cause.iter().any(|clue| self.agrees(other, *clue))
                && !cause.iter().any(|clue| self.differs(other, *clue))
    }

    fn probably_same(&self, other: &Self) -> bool {
        [Clue::Fixed, Clue::Introduced, Clue::Trigger].iter().any(|clue| self.agrees(other, *clue))
            && !self.conflicts(other)
    }

    fn absorb(&mut self, other: Self) {
        self.members.extend(other.members);
        self.ribbon = Ribbon::union([&self.ribbon, &other.ribbon]);
        self.values.extend(other.values);
        self.survived.extend(other.survived);
        self.related.extend(other.related);
        self.reduced.extend(other.reduced);
    }

    fn into_cluster(self, symptoms: &[Symptom], versions: &[String]) -> Cluster {
        let clues = || self.members.iter().map(|member| &symptoms[*member].clues);
        let mut evidence = Vec::new();
        if self.ribbon.known() > 1 {
            let list = |mark| {
                self.ribbon.versions(mark).map(|version| versions[version].as_str()).collect::<Vec<_>>().join(", ")
            };
            let passes =
                Some(list(Mark::Pass)).filter(|list| !list.is_empty()).map(|list| format!("; passes in {list}"));
            evidence.push(format!(
                "ribbon {}: fails in {}{}",
                self.ribbon,
                list(Mark::Fail),
                passes.unwrap_or_default()
            ));
        }
        let ribbon_only = evidence.len();
        for (clue, value) in self.values.iter().filter(|(_, value)| !value.is_empty()) {
            let checked = clues().filter(|clues| clues.values.get(clue).is_some_and(|own| own == value)).count();
            evidence.push(format!("{} ({checked} of {} cases)", clue.describe(value), self.members.len()));
        }
        for trigger in self.related.iter().filter(|trigger| self.values.contains(&(Clue::Trigger, trigger))) {
            evidence.push(format!("related triggers: a reduced case still fails with {trigger} in place of its own"));
        }
        let mut texts = BTreeMap::<&str, usize>::new();
        clues().filter_map(|clues| clues.reduced.as_deref()).for_each(|text| *texts.entry(text).or_default() += 1);
        match texts.into_values().max() {
            Some(equal @ 2..) => evidence.push(format!("{equal} cases reduce to the same text")),
            Some(_) if self.members.len() == 1 => {
                evidence.push("reduced; nothing links it to another failure".to_owned())
            }
            _ => {}
        }
        let basis = if evidence.len() > ribbon_only { Basis::Clues } else { Basis::Ribbon };
        Cluster { members: self.members, basis, evidence, needs: None }
    }
}

fn join(groups: Vec<Group>) -> Vec<Group> {
    let (mut joined, mut open): (Vec<_>, Vec<_>) =
        groups.into_iter().partition(|group| group.values.is_empty() && group.reduced.is_empty());
    let mut index = 0;
    while index < open.len() {
        let group = &open[index];
        let others = || (0..open.len()).filter(|other| *other != index);
        let likely: Vec<_> = others().filter(|other| group.probably_same(&open[*other])).collect();
        let undisputed = |partner: &usize| {
            let rivals = |of: usize, with: usize| {
                open.iter().any(|third| open[of].probably_same(third) && third.conflicts(&open[with]))
            };
            !rivals(index, *partner) && !rivals(*partner, index)
        };
        match others().find(|other| group.proven_same(&open[*other])).or_else(|| likely.into_iter().find(undisputed)) {
            Some(partner) => {
                let absorbed = open.remove(index.max(partner));
                index = index.min(partner);
                open[index].absorb(absorbed);
            }
            None => index += 1,
        }
    }
    joined.extend(open);
    joined
}
