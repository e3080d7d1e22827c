//! Clusters a tool's failures, applies the user's merges and splits, and gives each bug its id.
//!
//! Every failing run has an id, and a bug goes by that of its oldest. So an id needs no registry, stays as results
//! arrive, and still finds its bug after a merge.

use std::collections::{BTreeMap, HashMap, HashSet};

use nub_model::Digest;
use nub_signatures::Mark;
use nub_signatures::cluster::{Basis, Cluster, Symptom, cluster};
use nub_store::campaign::{Decision, FailureRef, Run};

use super::symptoms;
use super::table::Table;
use crate::campaign::Results;

pub struct Grouping<'a> {
    pub symptoms: Vec<Symptom<'a>>,
    pub clusters: Vec<Cluster>,
    pub members: Vec<Member>,
    pub groups: Vec<Group>,
    /// From an id to a member.
    anchors: HashMap<String, usize>,
}

/// One case failing on one version.
pub struct Member {
    pub row: usize,
    pub version: usize,
    pub symptom: usize,
    pub cluster: usize,
    pub id: String,
    /// When its id was first recorded.
    since: u64,
    /// Its cluster, or a number past those for a part that the user split off.
    label: usize,
}

pub struct Group {
    pub id: String,
    /// Oldest first.
    pub members: Vec<usize>,
    pub unsorted: bool,
    pub split_by_user: bool,
}

fn short_id(parts: &[&[u8]]) -> String {
    format!("{:.8}", Digest::of_parts(parts.iter().copied()))
}

fn run_id(run: &Run) -> String {
    let build = run.fingerprint.map(|fingerprint| fingerprint.0).unwrap_or_default();
    short_id(&[&run.case.0, run.version.as_bytes(), &build, run.repeat.as_deref().unwrap_or_default().as_bytes()])
}

impl<'a> Grouping<'a> {
    pub fn new(table: &Table<'a>, results: &Results) -> Self {
        let symptoms: Vec<_> = (0..table.rows.len()).flat_map(|row| symptoms::of_row(table, row, results)).collect();
        let mut members = Vec::new();
        for (index, symptom) in symptoms.iter().enumerate() {
            members.extend(symptom.ribbon.versions(Mark::Fail).map(|version| Member {
                row: symptom.case,
                version,
                symptom: index,
                cluster: 0,
                id: String::new(),
                since: u64::MAX,
                label: 0,
            }));
        }
        let mut grouping =
            Self { symptoms, clusters: Vec::new(), members, groups: Vec::new(), anchors: HashMap::new() };
        grouping.name_members(table, &results.decisions);
        grouping.cluster(table);
        for (number, decision) in results.decisions.iter().enumerate() {
            grouping.apply(decision, grouping.clusters.len() + number, table);
        }
        grouping.collect_groups(table.tool);
        grouping
    }

    fn name_members(&mut self, table: &Table, decisions: &[Decision]) {
        let signature = |member: &Member| self.symptoms[member.symptom].signature;
        let places: HashMap<_, _> =
            (self.members.iter().enumerate()).map(|(index, member)| ((member.row, member.version), index)).collect();
        let by_title: HashMap<_, _> = (self.members.iter().enumerate().rev())
            .filter(|(_, member)| !signature(member).generic)
            .map(|(index, member)| (&signature(member).title, index))
            .collect();
        for (index, row) in table.rows.iter().enumerate() {
            for read in row.dossier.runs.iter().filter(|read| read.reading.outcome.is_failure()) {
                let title = &read.reading.signature.title;
                let place = table.place_of(&read.run.version).and_then(|version| places.get(&(index, version)));
                let own =
                    place.filter(|member| self.symptoms[self.members[**member].symptom].signature.title == *title);
                // A run that a rebuilt tool has superseded still lends its id to the bug that it showed.
                let Some(&found) = own.or_else(|| by_title.get(title)) else { continue };
                let (id, member) = (run_id(&read.run), &mut self.members[found]);
                if read.at < member.since || read.at == member.since && own.is_some() {
                    (member.id, member.since) = (id.clone(), read.at);
                }
                self.anchors.insert(id, found);
            }
        }
        for decision in decisions {
            if let Decision::Split { heir: Some([id, heir]), .. } = decision
                && let (Some(&leaving), Some(&staying)) = (self.anchors.get(id), self.anchors.get(heir))
            {
                let fresh = short_id(&[id.as_bytes(), heir.as_bytes()]);
                self.anchors.extend([(id.clone(), staying), (fresh.clone(), leaving)]);
                (self.members[leaving].id, self.members[staying].id) = (fresh, id.clone());
            }
        }
        for decision in decisions {
            let ids = match decision {
                Decision::Merge { bugs } => bugs.as_slice(),
                Decision::Status { bug, .. } => std::slice::from_ref(bug),
                Decision::Split { .. } => &[],
            };
            for member in ids.iter().filter_map(|id| self.anchors.get(id)) {
                self.symptoms[self.members[*member].symptom].clues.named = true;
            }
        }
    }

    fn cluster(&mut self, table: &Table) {
        self.clusters = cluster(&self.symptoms, &table.versions);
        let mut cluster_of = vec![0; self.symptoms.len()];
        for (index, cluster) in self.clusters.iter().enumerate() {
            cluster.members.iter().for_each(|symptom| cluster_of[*symptom] = index);
        }
        for member in &mut self.members {
            member.cluster = cluster_of[member.symptom];
            member.label = member.cluster;
        }
    }

    fn apply(&mut self, decision: &Decision, fresh_label: usize, table: &Table) {
        match decision {
            Decision::Merge { bugs } => {
                let labels: Vec<_> =
                    bugs.iter().filter_map(|id| Some(self.members[*self.anchors.get(id)?].label)).collect();
                self.members
                    .iter_mut()
                    .filter(|member| labels.contains(&member.label))
                    .for_each(|member| member.label = labels[0]);
            }
            Decision::Split { failures, whole, .. } => {
                let listed: HashSet<_> =
                    failures.iter().map(|FailureRef { case, version }| (*case, table.place_of(version))).collect();
                let listed =
                    |member: &Member| listed.contains(&(table.rows[member.row].dossier.case.id, Some(member.version)));
                let clusters: HashSet<_> = (self.members.iter().filter(|member| *whole && listed(member)))
                    .map(|member| member.cluster)
                    .filter(|cluster| self.clusters[*cluster].basis != Basis::Unsorted)
                    .collect();
                let leaving =
                    self.members.iter_mut().filter(|member| listed(member) || clusters.contains(&member.cluster));
                leaving.for_each(|member| member.label = fresh_label);
            }
            Decision::Status { .. } => {}
        }
    }

    fn collect_groups(&mut self, tool: &str) {
        let mut by_label = BTreeMap::<usize, Vec<usize>>::new();
        self.members
            .iter()
            .enumerate()
            .for_each(|(index, member)| by_label.entry(member.label).or_default().push(index));
        for (label, mut members) in by_label {
            members.sort_by_key(|index| {
                let Member { since, row, version, .. } = self.members[*index];
                (since, row, version)
            });
            let oldest = &self.members[members[0]];
            let unsorted = self.clusters.get(label).is_some_and(|cluster| cluster.basis == Basis::Unsorted);
            let symptom = &self.symptoms[oldest.symptom];
            let kind = [tool, symptom.outcome.name(), &symptom.signature.key].map(str::as_bytes);
            let id = if unsorted { format!("u{:.7}", short_id(&kind)) } else { oldest.id.clone() };
            self.groups.push(Group { id, members, unsorted, split_by_user: label >= self.clusters.len() });
        }
    }

    /// From every id to the present id of its group.
    pub fn aliases(&self) -> HashMap<String, String> {
        let group_of: HashMap<_, _> =
            self.groups.iter().map(|group| (self.members[group.members[0]].label, &group.id)).collect();
        self.anchors.iter().map(|(id, member)| (id.clone(), group_of[&self.members[*member].label].clone())).collect()
    }

    pub fn has_id(&self, group: &Group, id: &str) -> bool {
        self.anchors.get(id).is_some_and(|member| self.members[*member].label == self.members[group.members[0]].label)
    }
}
