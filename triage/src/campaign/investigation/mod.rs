//! `nub triage`: buys, within a budget, the evidence that tells a campaign's bugs apart.

mod anchored;
mod evidence;
mod lead;
mod plan;
mod reducing;
mod triggers;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Mutex;

use nub_model::{Digest, OracleError};
use nub_reducers::{count_tokens, probes};
use nub_signatures::ranking::overlap;
use nub_store::campaign::Fact;
use serde::Serialize;

pub use self::evidence::{record_bisection, record_blame, run_on, suspect};
pub use self::lead::Lead;
use self::plan::{Planner, Task, Work};
pub use self::reducing::{Reduced, reduce};
use self::triggers::Lesson;
use super::overview::{Bug, Overview};
use super::{CampaignError, Lab, Manifest};
use crate::bisect::{End, Range};
use crate::reduction::{Event, Options};

/// The name of the step, for a failure that cannot be reduced.
const REDUCTION: &str = "reduce";
/// What the plan expects until the store has reductions of its own to go by.
const USUAL_REDUCTION_RUNS: u64 = 250;
const USUAL_BLAME_RUNS: u64 = 14;

pub struct Investigation<'a> {
    pub lab: &'a Lab<'a>,
    pub manifest: &'a Manifest,
    /// Which bugs to work on.
    pub chosen: &'a dyn Fn(&Bug) -> bool,
    /// A tool's name and its history.
    pub history: Option<(&'a str, &'a Range<'a>)>,
    pub reduction: Options,
    pub tell: &'a dyn Fn(&str),
}

#[derive(Debug, Serialize)]
pub struct PlannedStep {
    pub action: &'static str,
    pub about: String,
    pub cases: usize,
    pub likely_runs: u64,
    /// At the speed of the stored runs, one at a time.
    pub likely_seconds: Option<f64>,
}

#[derive(Debug, Default, Serialize)]
pub struct Achievements {
    pub runs: u64,
    pub builds: u64,
    pub reduced: usize,
    /// Failures that joined a bug through its trigger, without being reduced.
    pub sorted_by_rewrite: usize,
    pub blamed: usize,
    pub bisected: usize,
    pub budget_spent: bool,
}

impl Investigation<'_> {
    pub fn overview(&self) -> Overview {
        Overview::new(&self.lab.results(), self.manifest)
    }

    fn tasks(&self) -> Vec<Task> {
        let history = self.history.map(|(tool, range)| (tool, evidence::bisection_step(range)));
        Planner { lab: self.lab, overview: &self.overview(), chosen: self.chosen, history }.tasks()
    }

    /// What would be done first. Each step may show the need for others.
    pub fn plan(&self) -> Vec<PlannedStep> {
        let past: Vec<_> = (self.lab.results().dossiers.values().flat_map(|dossier| &dossier.findings))
            .filter_map(|finding| match &finding.fact {
                Fact::Reduced { curve, finished: true, .. } => Some(curve.last()?.0),
                _ => None,
            })
            .collect();
        let per_reduction = past.iter().sum::<u64>().checked_div(past.len() as u64).unwrap_or(USUAL_REDUCTION_RUNS);
        let halvings = self.history.map_or(0, |(_, range)| u64::from(range.commits().ilog2()) + 1);
        let describe = |Task { work, about, leads, .. }: Task| {
            let (first, count) = (&leads[0], leads.len() as u64);
            let (action, likely_runs) = match work {
                Work::Confirm => ("run on other versions", count * first.versions.len() as u64),
                Work::Survey => ("compare features", 0),
                Work::Rewrite(_) => ("rewrite", count),
                Work::Reduce(_) if count > 1 => ("reduce one, rewrite the rest", per_reduction + count),
                Work::Reduce(_) => ("reduce", per_reduction),
                Work::Blame(_) => ("blame", count * USUAL_BLAME_RUNS),
                Work::Bisect => ("bisect", count * 2 * halvings),
            };
            let milliseconds =
                self.lab.read(first.case.id, first.tool.version()).and_then(|read| read.run.seen.milliseconds);
            let likely_seconds = milliseconds.map(|each| (each * likely_runs) as f64 / 1000.0);
            PlannedStep { action, about, cases: leads.len(), likely_runs, likely_seconds }
        };
        self.tasks().into_iter().map(describe).collect()
    }

    pub fn run(&self) -> Result<Achievements, CampaignError> {
        let (mut done, mut constructs, mut attempted) =
            (Achievements::default(), Constructs::default(), HashSet::new());
        let mut work = || {
            loop {
                // A task that left no trace, as when a licence is lost, would otherwise come up for ever.
                let is_new = |task: &Task| {
                    let failures: Vec<_> = task.leads.iter().map(|lead| (lead.failure(), lead.facts.len())).collect();
                    attempted.insert((std::mem::discriminant(&task.work), task.about.clone(), failures))
                };
                let Some(task) = self.tasks().into_iter().find(is_new) else { return Ok(()) };
                self.lab.workbench.budget_left()?;
                self.carry_out(task, &mut done, &mut constructs)?;
            }
        };
        match work() {
            Err(CampaignError::Oracle(OracleError::BudgetSpent)) => done.budget_spent = true,
            other => other?,
        }
        Ok(Achievements { runs: self.lab.workbench.runs(), ..done })
    }

    fn carry_out(&self, task: Task, done: &mut Achievements, constructs: &mut Constructs) -> Result<(), CampaignError> {
        let (lab, Task { work, about, leads, reduced }) = (self.lab, task);
        match work {
            Work::Confirm => {
                for (lead, case) in leads.iter().filter_map(|lead| Some((lead, lead.reduced()?))) {
                    reducing::run_on_versions(lab, lead, &lab.case(case)?)?;
                }
            }
            Work::Survey => leads.iter().try_for_each(|lead| lead.note_features(lab, &lead.smallest_case(lab)?))?,
            Work::Rewrite(lesson) => {
                let ended = lab
                    .workbench
                    .each(&leads, |lead| lesson.try_on(lab, lead))?
                    .into_iter()
                    .filter(|ended| *ended)
                    .count();
                (self.tell)(&format!("rewriting {about} ends {ended} of {} other failures", leads.len()));
                done.sorted_by_rewrite += ended;
            }
            Work::Reduce(lessons) => {
                self.reduce_one(constructs.most_unlike(lab, &leads, &reduced)?, &about, &lessons, done)?
            }
            Work::Blame(passes) => {
                let passes = Mutex::new(passes);
                let found = lab.workbench.each(&leads, |lead| {
                    let hints = passes.lock().unwrap().clone();
                    let pass = evidence::blame(lab, lead, &hints)?;
                    passes.lock().unwrap().extend(pass.clone().filter(|pass| !hints.contains(pass)));
                    Ok::<_, CampaignError>(pass)
                })?;
                done.blamed += found.iter().flatten().count();
                let names = Vec::from_iter(found.into_iter().flatten().collect::<BTreeSet<_>>());
                (self.tell)(&format!(
                    "{about}: {}",
                    if names.is_empty() { "no pass found".to_owned() } else { names.join(", ") }
                ));
            }
            Work::Bisect => self.bisect(&leads, done)?,
        }
        Ok(())
    }

    fn reduce_one(
        &self,
        lead: &Lead,
        about: &str,
        lessons: &[Lesson],
        done: &mut Achievements,
    ) -> Result<(), CampaignError> {
        let Self { lab, tell, .. } = self;
        if lead.trigger().is_none() && lead.reduction().is_none() && triggers::explain_by_several(lab, lead, lessons)? {
            done.sorted_by_rewrite += 1;
            return Ok(());
        }
        if !triggers::still_fails(lab, lead, &lab.experiment(&lead.case, &lead.tool)?)? {
            tell(&format!("{} does not fail on {} as recorded", lead.case.name, lead.tool));
            return lead.give_up(lab, REDUCTION, "the case does not fail here");
        }
        tell(&format!("reducing {} on {} for {about}", lead.case.name, lead.tool));
        let mut watch = |event: Event| {
            if let Event::Note(note) = event {
                tell(&format!("  {note}"));
            }
        };
        let Reduced { summary, trigger, finished, filed, .. } = match reduce(lab, lead, &self.reduction, &mut watch) {
            Err(CampaignError::Unfit(refusal)) => {
                tell(&format!("  {refusal}"));
                lab.workbench.budget_left()?;
                return lead.give_up(lab, REDUCTION, refusal);
            }
            other => other?,
        };
        let (before, after) = (count_tokens(&summary.trace.original), count_tokens(&summary.program));
        let trigger = trigger.map(|rewrites| format!("; the trigger is {}", rewrites.join(", "))).unwrap_or_default();
        tell(&format!("  {before} -> {after} tokens in {} runs{trigger}", summary.counts.tool_runs()));
        filed.iter().for_each(|name| tell(&format!("  another failure met on the way is now the case {name}")));
        done.reduced += usize::from(finished);
        nub_oracle::interrupt::check()?;
        if finished { Ok(()) } else { Err(OracleError::BudgetSpent.into()) }
    }

    fn bisect(&self, leads: &[Lead], done: &mut Achievements) -> Result<(), CampaignError> {
        let Some((_, range)) = self.history else { return Ok(()) };
        (self.tell)(&format!("bisecting {} failures in {} commits", leads.len(), range.commits()));
        let suspects = leads.iter().map(|lead| suspect(self.lab, lead)).collect::<Result<Vec<_>, _>>()?;
        let (ends, hints) = ([End::Fixed, End::Introduced], self.lab.results().turning_points());
        let found = range.bisect(&suspects, &ends, &hints, self.tell)?;
        record_bisection(self.lab, leads, range, &ends, &found)?;
        done.builds += found.builds;
        done.bisected += found.turns.keys().filter(|(_, end)| *end == End::Fixed).count();
        if found.is_cut_short { Err(OracleError::BudgetSpent.into()) } else { Ok(()) }
    }
}

/// The constructs in each case, which is what cases are compared by.
#[derive(Default)]
struct Constructs(HashMap<Digest, BTreeSet<String>>);

impl Constructs {
    /// Of the smaller half of the leads, since a small case is cheaper to reduce and hits fewer bugs at once.
    fn most_unlike<'a>(&mut self, lab: &Lab, leads: &'a [Lead], reduced: &[Lead]) -> Result<&'a Lead, CampaignError> {
        let smaller = &leads[..leads.len().div_ceil(2)];
        if reduced.is_empty() {
            return Ok(&leads[0]);
        }
        for lead in smaller.iter().chain(reduced) {
            if let std::collections::hash_map::Entry::Vacant(entry) = self.0.entry(lead.case.id) {
                let program = lab.results().files(&lead.case)?;
                entry.insert(probes::rewrites(&program).into_iter().map(|rewrite| rewrite.name).collect());
            }
        }
        let likeness = |lead: &Lead| {
            reduced.iter().map(|other| overlap(&self.0[&lead.case.id], &self.0[&other.case.id])).fold(0.0, f64::max)
        };
        Ok(smaller.iter().min_by(|left, right| likeness(left).total_cmp(&likeness(right))).unwrap_or(&leads[0]))
    }
}
