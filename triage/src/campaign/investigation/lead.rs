//! A failure that can be run again, with all that is known of it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use nub_model::Digest;
use nub_oracle::Tool;
use nub_reducers::probes;
use nub_signatures::Ribbon;
use nub_store::campaign::{Case, Fact, FailureRef};

use crate::campaign::overview::{Bug, Failure};
use crate::campaign::results::flakiness;
use crate::campaign::{CampaignError, Lab};
use crate::experiment::{Experiment, Pin};
use crate::reduction::Tally;

/// Tool runs, each with the tokens left after them.
pub(super) type Curve = Vec<(u64, usize)>;

#[derive(Clone)]
pub struct Lead {
    pub case: Case,
    pub tool: Tool,
    pub pin: Pin,
    /// Where the case fails in this way, over `versions`.
    pub(super) ribbon: Ribbon,
    pub(super) versions: Vec<String>,
    pub(super) facts: Vec<Fact>,
    pub(super) flakiness: Option<Tally>,
}

impl Lead {
    /// One for each case of a bug that has its source, and fails on an installed version.
    pub fn all(lab: &Lab, bug: &Bug, versions: &[String]) -> Vec<Self> {
        let mut symptoms = BTreeMap::<_, Vec<_>>::new();
        for failure in &bug.failures {
            symptoms.entry((failure.case_id, &failure.inner.ribbon)).or_default().push(failure);
        }
        let mut leads: Vec<_> =
            symptoms.into_values().filter_map(|failures| Self::new(lab, &bug.tool, &failures, versions)).collect();
        leads.sort_by_key(Self::bytes);
        leads
    }

    /// Work continues on the version where it began, and otherwise starts on the newest.
    pub fn new(lab: &Lab, tool: &str, failures: &[&Failure], versions: &[String]) -> Option<Self> {
        let facts = |failure: &Failure| lab.results().facts(&failure.reference());
        let runnable = failures.iter().filter_map(|failure| Some((*failure, lab.tool(tool, &failure.version)?)));
        let order = |failure: &Failure| {
            (!facts(failure).is_empty(), versions.iter().position(|version| *version == failure.version))
        };
        let (failure, tool) = runnable.max_by_key(|(failure, _)| order(failure))?;
        Some(Self {
            case: lab.case(failure.case_id).ok().filter(|case| !case.sources.is_empty())?,
            pin: Pin::stored(&lab.read(failure.case_id, &failure.version)?),
            tool,
            ribbon: failure.inner.ribbon.clone(),
            versions: versions.to_vec(),
            facts: facts(failure),
            flakiness: facts(failure).iter().rev().find_map(flakiness),
        })
    }

    pub fn failure(&self) -> FailureRef {
        FailureRef { case: self.case.id, version: self.tool.version().to_owned() }
    }

    pub(super) fn bytes(&self) -> u64 {
        self.case.sources.iter().map(|file| file.content.length).sum()
    }

    /// Its latest reduced case, and whether that is finished.
    pub(super) fn reduction(&self) -> Option<(Digest, bool)> {
        self.facts.iter().rev().find_map(|fact| match fact {
            Fact::Reduced { case, finished, .. } => Some((*case, *finished)),
            _ => None,
        })
    }

    pub(super) fn reduced(&self) -> Option<Digest> {
        self.reduction().filter(|(_, finished)| *finished).map(|(case, ..)| case)
    }

    /// The rewrites that end it, and the reduced case that they were learned from.
    pub(super) fn trigger(&self) -> Option<(&[String], Digest)> {
        self.facts.iter().rev().find_map(|fact| match fact {
            Fact::Trigger { rewrites, like, .. } => Some((rewrites.as_slice(), *like)),
            _ => None,
        })
    }

    pub(super) fn features(&self) -> Option<&BTreeSet<String>> {
        self.facts.iter().rev().find_map(|fact| if let Fact::Features { names } = fact { Some(names) } else { None })
    }

    /// Records the features of its own case, or of one reduced from it.
    pub(super) fn note_features(&self, lab: &Lab, case: &Case) -> Result<(), CampaignError> {
        let program = lab.results().files(case)?;
        probes::features(&program).map_or(Ok(()), |names| lab.learn(&self.failure(), Fact::Features { names }))
    }

    pub(super) fn has_given_up(&self, wanted: &str) -> bool {
        self.facts.iter().any(|fact| matches!(fact, Fact::Fruitless { step, .. } if step == wanted))
    }

    pub(super) fn give_up(&self, lab: &Lab, step: &str, reason: impl ToString) -> Result<(), CampaignError> {
        lab.learn(&self.failure(), Fact::Fruitless { step: step.to_owned(), reason: reason.to_string() })
    }

    /// Its reduced case if it has one, which is quicker to run and free of other bugs.
    pub fn smallest<'a>(&self, lab: &Lab<'a>) -> Result<Experiment<'a>, CampaignError> {
        self.experiment(lab, &self.smallest_case(lab)?)
    }

    pub(super) fn smallest_case(&self, lab: &Lab) -> Result<Case, CampaignError> {
        self.reduced().map_or_else(|| Ok(self.case.clone()), |id| lab.case(id))
    }

    /// Its own case, or one reduced from it, repeated as often as the failure is known to need.
    pub(super) fn experiment<'a>(&self, lab: &Lab<'a>, case: &Case) -> Result<Experiment<'a>, CampaignError> {
        let mut experiment = lab.experiment(case, &self.tool)?;
        experiment.flakiness = self.flakiness.map_or_else(OnceLock::new, OnceLock::from);
        Ok(experiment)
    }

    /// The installed versions of the campaign.
    pub(super) fn installed(&self, lab: &Lab) -> Vec<Tool> {
        self.versions.iter().filter_map(|version| lab.tool(&self.case.tool, version)).collect()
    }

    /// Where another case has this failure.
    pub(super) fn ribbon_of(&self, lab: &Lab, case: Digest) -> Ribbon {
        let mark = |version: &String| lab.read(case, version).map(|read| self.pin.mark(&read.reading));
        Ribbon(self.versions.iter().map(|version| mark(version).unwrap_or(nub_signatures::Mark::Unknown)).collect())
    }
}
