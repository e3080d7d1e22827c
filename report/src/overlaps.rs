//! Which programs fail in which tools, and the bugs behind each overlap.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use nub_triage::campaign::Results;
use nub_triage::campaign::overview::{Overview, Tally};

use crate::entry::Entry;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grain {
    Versions,
    /// A program fails in a tool if it fails in any version.
    Tools,
}

pub struct Overlaps {
    pub grain: Grain,
    pub sets: Vec<Set>,
    /// Largest first.
    pub regions: Vec<Region>,
}

pub struct Set {
    pub name: String,
    /// Its tool's place in the overview.
    pub tool: usize,
    pub programs: usize,
    pub timeouts: usize,
}

/// The programs that fail in exactly these sets.
pub struct Region {
    pub sets: BTreeSet<usize>,
    pub programs: usize,
    pub bugs: BTreeSet<String>,
}

impl Overlaps {
    pub fn all(overview: &Overview, entries: &[Entry], results: &Results) -> Vec<Self> {
        let by_version = Self::between_versions(overview, entries, results);
        let tools = overview.estimates.len();
        let by_tool = (1 < tools && tools < overview.tools.len()).then(|| by_version.between_tools(overview));
        [by_version].into_iter().chain(by_tool).collect()
    }

    fn between_versions(overview: &Overview, entries: &[Entry], results: &Results) -> Self {
        let places: HashMap<_, _> =
            overview.tools.iter().enumerate().map(|(place, tally)| (tally.label(), place)).collect();
        let mut programs = HashMap::<&str, (BTreeSet<usize>, BTreeSet<&String>)>::new();
        for Entry { bug, .. } in entries {
            for failure in &bug.failures {
                let Some(case) = results.case(failure.case_id) else { continue };
                let (sets, bugs) = programs.entry(&case.program).or_default();
                sets.extend(places.get(&format!("{}@{}", bug.tool, failure.version)));
                bugs.insert(&bug.id);
            }
        }
        let mut bugs = HashMap::<_, BTreeSet<_>>::new();
        programs.into_values().for_each(|(sets, ids)| bugs.entry(sets).or_default().extend(ids));
        let regions = overview.overlaps.iter().map(|overlap| {
            let sets = overlap.tools.iter().map(|label| places[label]).collect();
            let bugs = bugs.remove(&sets).unwrap_or_default().into_iter().cloned().collect();
            Region { sets, programs: overlap.cases, bugs }
        });
        let set = |tally: &Tally| Set {
            name: format!("{} {}", tally.tool, tally.version),
            tool: overview.estimates.iter().position(|estimate| estimate.tool == tally.tool).unwrap_or_default(),
            programs: 0,
            timeouts: tally.timeouts,
        };
        Self::new(Grain::Versions, overview.tools.iter().map(set).collect(), regions.collect())
    }

    fn between_tools(&self, overview: &Overview) -> Self {
        let mut merged = BTreeMap::new();
        for region in &self.regions {
            let sets: BTreeSet<_> = region.sets.iter().map(|set| self.sets[*set].tool).collect();
            let whole = merged.entry(sets.clone()).or_insert(Region { sets, programs: 0, bugs: BTreeSet::new() });
            whole.programs += region.programs;
            whole.bugs.extend(region.bugs.iter().cloned());
        }
        let sets = overview.estimates.iter().enumerate().map(|(tool, estimate)| {
            let timeouts = self.sets.iter().filter(|set| set.tool == tool).map(|set| set.timeouts).sum();
            Set { name: estimate.tool.clone(), tool, programs: 0, timeouts }
        });
        Self::new(Grain::Tools, sets.collect(), merged.into_values().collect())
    }

    fn new(grain: Grain, mut sets: Vec<Set>, mut regions: Vec<Region>) -> Self {
        regions.sort_by_key(|region| Reverse(region.programs));
        for region in &regions {
            region.sets.iter().for_each(|set| sets[*set].programs += region.programs);
        }
        Self { grain, sets, regions }
    }

    /// The places of the sets in which something fails.
    pub fn failing(&self) -> Vec<usize> {
        (0..self.sets.len()).filter(|set| self.sets[*set].programs > 0).collect()
    }

    pub fn names(&self, region: &Region) -> String {
        region.sets.iter().map(|set| self.sets[*set].name.as_str()).collect::<Vec<_>>().join(", ")
    }
}
