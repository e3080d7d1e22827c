//! Groups one tool's failures into bugs. A false merge hides a bug, so every group states its evidence.

mod by_clues;
mod by_signature;
mod clues;

use std::collections::BTreeMap;

use nub_model::Outcome;

pub use by_signature::least_needs;
pub use clues::{Clue, Clues};

use crate::{Ribbon, Signature};

/// One case failing in one way, on one or more versions.
#[derive(Clone, Debug)]
pub struct Symptom<'a> {
    pub case: usize,
    pub outcome: Outcome,
    pub signature: &'a Signature,
    /// Fails only where the case fails in this way. Any other failure may hide this one, so it is unknown.
    pub ribbon: Ribbon,
    pub clues: Clues,
}

/// The strongest kind of evidence that holds a cluster together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// A merge or a split by the user.
    User,
    Signature,
    /// A trigger, a commit, a pass, flags or a reduced text.
    Clues,
    /// Only the versions in which the cases fail, so it may still hold several bugs.
    Ribbon,
    /// Nothing: these failures are not claimed to be one bug.
    Unsorted,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cluster {
    /// Indices of symptoms.
    pub members: Vec<usize>,
    pub basis: Basis,
    pub evidence: Vec<String>,
    /// The features that part it from other clusters with its signature.
    pub needs: Option<String>,
}

impl Cluster {
    fn absorb(&mut self, other: Self) {
        self.members.extend(other.members);
        self.basis = self.basis.min(other.basis);
        self.evidence.extend(other.evidence);
    }

    fn ribbon(&self, symptoms: &[Symptom]) -> Ribbon {
        Ribbon::union(self.members.iter().map(|member| &symptoms[*member].ribbon))
    }
}

/// Puts every symptom in exactly one cluster. `versions` names the places of a ribbon.
pub fn cluster(symptoms: &[Symptom], versions: &[String]) -> Vec<Cluster> {
    let by_key = group_by(0..symptoms.len(), |index| (symptoms[index].outcome, &symptoms[index].signature.key));
    let (generic, specific): (Vec<_>, Vec<_>) =
        by_key.into_values().partition(|same| symptoms[same[0]].signature.generic);
    let mut clusters = by_signature::cluster(symptoms, specific, versions);
    for members in generic {
        clusters.extend(by_clues::cluster(symptoms, members, versions));
    }
    clusters
}

fn group_by<Key: Ord>(
    members: impl IntoIterator<Item = usize>,
    key: impl Fn(usize) -> Key,
) -> BTreeMap<Key, Vec<usize>> {
    let mut groups = BTreeMap::<Key, Vec<usize>>::new();
    for member in members {
        groups.entry(key(member)).or_default().push(member);
    }
    groups
}

#[cfg(test)]
mod tests;
