//! `nub run`: every case on every tool.

mod cases;
mod random;

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use nub_model::{Digest, OracleError, Outcome, Program};
use nub_oracle::Tool;
use nub_store::campaign::Case;
use serde::Serialize;

pub use self::cases::{Generator, Origin, find_cases};
use super::lab::{Draft, program_name};
use super::{CampaignError, Lab, ReadRun};
use crate::experiment::Execution;

/// After this many runs of one version in a row without a verdict, the rest would go the same way.
const MOST_LOST_IN_A_ROW: usize = 5;

pub struct Campaign {
    /// For each tool, its versions.
    pub tools: Vec<Vec<Tool>>,
    /// In place of each profile's.
    pub flags: Option<Vec<String>>,
    pub top: Option<String>,
    pub random_directives: bool,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Progress {
    /// Runs made now.
    pub runs: u64,
    /// Runs that the store already had.
    pub already_done: u64,
    /// Further runs of what passed, to catch flaky failures.
    pub repeats: u64,
    /// Of the first two.
    pub outcomes: BTreeMap<Outcome, u64>,
    /// Versions that were given up, each with the last thing that went wrong.
    pub abandoned: BTreeMap<String, String>,
    pub budget_spent: bool,
    #[serde(skip)]
    lost_in_a_row: HashMap<String, usize>,
}

/// Told of each run, with its case, its tool and the totals so far.
pub type Watcher<'a> = &'a (dyn Fn(&Case, &Tool, &ReadRun, &Progress) + Sync);

struct Runner<'a> {
    lab: &'a Lab<'a>,
    campaign: &'a Campaign,
    watch: Watcher<'a>,
    /// Generated cases that are stored, by recipe.
    generated: HashMap<Digest, Digest>,
    /// Two files with one text are one case, which must not run twice at once.
    started: Mutex<std::collections::HashSet<Digest>>,
    progress: Mutex<Progress>,
}

pub fn run<'a>(
    lab: &'a Lab<'a>,
    campaign: &'a Campaign,
    origins: impl Iterator<Item = Origin<'a>> + Send,
    watch: Watcher<'a>,
) -> Result<Progress, CampaignError> {
    let generated =
        lab.results().dossiers.values().filter_map(|dossier| Some((dossier.case.recipe?, dossier.case.id))).collect();
    let runner = Runner { lab, campaign, watch, generated, started: Mutex::default(), progress: Mutex::default() };
    let result = lab.workbench.each(origins, |origin| runner.run_everywhere(&origin));
    let progress = runner.progress.into_inner().unwrap();
    match result {
        Err(CampaignError::Oracle(OracleError::BudgetSpent)) => Ok(Progress { budget_spent: true, ..progress }),
        other => other.map(|_| progress),
    }
}

impl Runner<'_> {
    fn run_everywhere(&self, origin: &Origin) -> Result<(), CampaignError> {
        let (mut program, mut work) = (None, Vec::new());
        for versions in &self.campaign.tools {
            let case = self.case_for(origin, &versions[0], &mut program)?;
            if self.started.lock().unwrap().insert(case.id) {
                work.push((self.lab.experiment(&case, &versions[0])?, case, versions));
            }
        }
        let runs: Vec<_> = work
            .iter()
            .flat_map(|(experiment, case, versions)| versions.iter().map(move |tool| (experiment, case, tool)))
            .collect();
        self.lab.workbench.each(runs.iter().copied(), |(experiment, case, tool)| {
            if let Some(read) = self.lab.finished_run(case, tool) {
                self.count(case, tool, &read, false);
            } else if !self.progress.lock().unwrap().abandoned.contains_key(&tool.to_string()) {
                self.count(case, tool, &self.lab.observe(case, experiment, tool, Execution::Guarded)?, true);
            }
            Ok::<_, CampaignError>(())
        })?;
        // A case that fails somewhere may have passed elsewhere by luck.
        let fails = |case: &Case, tool: &Tool| {
            self.lab.read(case.id, tool.version()).is_some_and(|read| read.reading.outcome.is_failure())
        };
        if let Some(repeats) =
            self.lab.workbench.retries.filter(|_| runs.iter().any(|(_, case, tool)| fails(case, tool)))
        {
            let made = self
                .lab
                .workbench
                .each(runs, |(experiment, case, tool)| self.lab.repeat(case, experiment, tool, repeats))?;
            self.progress.lock().unwrap().repeats += made.iter().flatten().count() as u64;
        }
        Ok(())
    }

    /// `program` is loaded or generated when the first tool needs it.
    fn case_for(&self, origin: &Origin, tool: &Tool, program: &mut Option<Program>) -> Result<Case, CampaignError> {
        let Campaign { flags, top, random_directives, .. } = self.campaign;
        let mut flags = flags.clone().unwrap_or_else(|| tool.default_flags());
        let random = tool.profile().random.as_ref().filter(|_| *random_directives);
        let recipe = origin
            .recipe()
            .map(|recipe| Digest::of(format!("{:?}", (recipe, tool.name(), &flags, top, random)).as_bytes()));
        if let Some(id) = recipe.and_then(|recipe| self.generated.get(&recipe)) {
            return self.lab.case(*id);
        }
        let plain = match program {
            Some(loaded) => loaded,
            None => program.insert(origin.load(self.lab.workbench)?),
        };
        let files = random.map_or_else(|| plain.clone(), |random| random::add_directives(plain, &mut flags, random));
        let (name, program, top) = (&origin.name(), program_name(plain), top.clone());
        self.lab.add(Draft { name, program, tool: tool.name(), files: &files, flags, top, reduced_from: None, recipe })
    }

    fn count(&self, case: &Case, tool: &Tool, read: &ReadRun, is_new: bool) {
        let progress = &mut *self.progress.lock().unwrap();
        *if is_new { &mut progress.runs } else { &mut progress.already_done } += 1;
        *progress.outcomes.entry(read.reading.outcome).or_default() += 1;
        let lost = progress.lost_in_a_row.entry(tool.to_string()).or_default();
        *lost = if read.reading.outcome == Outcome::Infrastructure { *lost + 1 } else { 0 };
        if *lost >= MOST_LOST_IN_A_ROW {
            progress.abandoned.insert(tool.to_string(), read.reading.signature.title.clone());
        }
        (self.watch)(case, tool, read, progress);
    }
}
