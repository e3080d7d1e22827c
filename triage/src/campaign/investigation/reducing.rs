//! Reduces a stored failure, makes sure that the result is still the same bug, and learns its trigger.

use nub_model::{OracleError, Program, Step};
use nub_oracle::{Pinned, Subject, Test, Tool};
use nub_reducers::probes::{self, Reach};
use nub_reducers::{Ending, count_tokens};
use nub_signatures::Mark;
use nub_store::campaign::{Case, Fact};
use nub_store::reduction::Trace;

use super::anchored::{Anchor, Anchored};
use super::lead::{Curve, Lead};
use super::triggers::{all_cures, as_trigger, cures, related_triggers};
use crate::campaign::lab::{Draft, program_name};
use crate::campaign::{CampaignError, Lab};
use crate::experiment::{Change, Execution, Harness, Sighting};
use crate::reduction::{self, Budget, Event, Options, Summary, Tally};

pub struct Reduced {
    pub case: Case,
    pub summary: Summary,
    pub trigger: Option<Vec<String>>,
    /// The reduction and the checks after it were all done.
    pub finished: bool,
    /// The names of failures met on the way, which are now cases of their own.
    pub filed: Vec<String>,
}

enum Check {
    Holds(Option<Vec<String>>),
    Slipped(Anchor),
}

struct Reducer<'a, 'lab> {
    lab: &'a Lab<'lab>,
    lead: &'a Lead,
    options: &'a Options,
}

/// Continues from the lead's last result, if it has one.
pub fn reduce(
    lab: &Lab,
    lead: &Lead,
    options: &Options,
    watch: &mut dyn FnMut(Event),
) -> Result<Reduced, CampaignError> {
    let earlier = lead.reduction().map(|(case, ..)| lab.case(case)).transpose()?;
    let (mut reduced, mut curve) =
        Reducer { lab, lead, options }.attempt(earlier.as_ref(), &Anchor::default(), watch)?;
    let lead = &Lead { flakiness: reduced.summary.reproduction.or(lead.flakiness), ..lead.clone() };
    if let Some(Tally { failures, runs }) = reduced.summary.reproduction {
        lab.learn(&lead.failure(), Fact::Flaky { failures, runs })?;
    }
    let reducer = Reducer { lab, lead, options };
    let mut related = Vec::new();
    let mut settle = || {
        if reduced.summary.ending != Ending::Finished {
            return run_on_versions(lab, lead, &reduced.case);
        }
        let mut check = reducer.check(&reduced.case, false)?;
        if let Check::Slipped(anchor) = check {
            watch(Event::Note("the reduction slipped to another bug; starting again, held to this one"));
            let slipped = lab.results().files(&reduced.case)?;
            let flags = reduced.case.flags.clone();
            (reduced, curve) = reducer.attempt(None, &anchor, watch)?;
            reduced.filed.extend(reducer.file(&slipped, flags)?);
            if reduced.summary.ending != Ending::Finished {
                return Ok(());
            }
            check = reducer.check(&reduced.case, true)?;
        }
        if let Check::Holds(trigger) = check {
            reduced.trigger = trigger;
        }
        if let Some(trigger) = &reduced.trigger {
            related = related_triggers(&lead.experiment(lab, &reduced.case)?, &lead.pin, trigger)?;
        }
        reduced.finished = true;
        reducer.file_other_failures(&mut reduced)
    };
    let settled = settle();
    let (failure, like) = (lead.failure(), reduced.case.id);
    // The trigger goes first, since a reduction that is marked finished is never taken up again.
    if let Some(rewrites) = reduced.trigger.clone().filter(|_| reduced.finished) {
        lab.learn(&failure, Fact::Trigger { rewrites, like, related })?;
    }
    if reduced.finished {
        lead.note_features(lab, &reduced.case)?;
    }
    lab.learn(&failure, Fact::Reduced { case: like, finished: reduced.finished, curve })?;
    match settled {
        Ok(()) | Err(CampaignError::Oracle(OracleError::BudgetSpent | OracleError::Interrupted)) => Ok(reduced),
        Err(error) => Err(error),
    }
}

/// The lead's own version goes first, in case the budget ends.
pub(super) fn run_on_versions(lab: &Lab, lead: &Lead, case: &Case) -> Result<(), CampaignError> {
    let experiment = lead.experiment(lab, case)?;
    let observe = |tool: &Tool| match lab.finished_run(case, tool) {
        Some(read) => Ok(read),
        None => lab.record(
            case,
            tool,
            &experiment.sight(&lead.pin, Change { version: Some(tool), ..Change::default() })?.1,
            None,
        ),
    };
    observe(&lead.tool)?;
    lab.workbench.each(&lead.installed(lab), observe).map(drop)
}

impl Reducer<'_, '_> {
    /// Reduces `from`, or else the original, and stores the result with its trace. Also returns the curve.
    fn attempt(
        &self,
        from: Option<&Case>,
        anchor: &Anchor,
        watch: &mut dyn FnMut(Event),
    ) -> Result<(Reduced, Curve), CampaignError> {
        let Self { lab, lead, .. } = self;
        let experiment = lead.experiment(lab, from.unwrap_or(&lead.case))?;
        let Harness::Tool(tool, tool_options) = &experiment.harness else { unreachable!("a stored case has a tool") };
        let subject = Box::new(tool.with(&lab.workbench.sandbox, tool_options.clone()));
        let all_flags = subject.flags();
        let pinned = Pinned::new(&lab.workbench.sandbox, subject, lab.workbench.pin.clone());
        let mut test = Anchored { test: pinned, anchor, experiment: &experiment, pin: &lead.pin };
        // The result is still to be run on each version.
        let reserve = lead.versions.len() as u64;
        let budget = lab.workbench.budget_left()?.map(|left| match left {
            Budget::Runs(runs) => Budget::Runs(runs.saturating_sub(reserve).max(1)),
            time => time,
        });
        let options = Options { budget, ..self.options.clone() };
        let summary =
            reduction::reduce(experiment.program.clone(), &mut test, Some(&lab.workbench.sandbox), &options, watch)?;

        let dropped: Vec<_> = test.flags().into_iter().filter(|flag| !summary.flags.contains(flag)).collect();
        let kept = all_flags.into_iter().filter(|flag| !dropped.contains(flag)).flatten();
        let flags = kept.map(|word| word.to_string_lossy().into_owned()).collect();
        let case = lab
            .add(Draft { reduced_from: Some(lead.case.id), ..self.draft(&lead.case.name, &summary.program, flags) })?;
        let curve = self.keep_trace(from, &case, &summary.trace)?;
        Ok((Reduced { case, summary, trigger: None, finished: false, filed: Vec::new() }, curve))
    }

    fn draft<'a>(&'a self, name: &'a str, files: &'a Program, flags: Vec<String>) -> Draft<'a> {
        let Case { tool, top, .. } = &self.lead.case;
        Draft {
            name,
            program: program_name(files),
            tool,
            files,
            flags,
            top: top.clone(),
            reduced_from: None,
            recipe: None,
        }
    }

    /// A continued reduction extends the earlier trace, so that it still starts from the original.
    fn keep_trace(&self, from: Option<&Case>, case: &Case, trace: &Trace) -> Result<Curve, CampaignError> {
        let store = self.lab.results().store().clone();
        let earlier = from.and_then(|from| Trace::read(&store.trace_path(from.id)).ok());
        let mut whole = earlier.unwrap_or_else(|| Trace::new(trace.original.clone()));
        let spent = whole.steps.last().map_or(0, |step| step.runs);
        whole.steps.extend(trace.steps.iter().map(|step| Step { runs: step.runs + spent, ..step.clone() }));
        whole.write(&store.trace_path(case.id)).map_err(reduction::Error::from)?;
        Ok([(0, count_tokens(&whole.original))]
            .into_iter()
            .chain(whole.steps.iter().map(|step| (step.runs, step.tokens)))
            .collect())
    }

    /// A specific message holds a reduction to its bug. Without one, the versions and the trigger have to agree.
    fn check(&self, case: &Case, is_anchored: bool) -> Result<Check, CampaignError> {
        let Self { lab, lead, .. } = self;
        run_on_versions(lab, lead, case)?;
        if !lead.pin.signature.generic {
            return Ok(Check::Holds(None));
        }
        let spread: Vec<_> = lead
            .ribbon_of(lab, case.id)
            .versions(Mark::Fail)
            .filter(|version| lead.ribbon.0[*version] == Mark::Pass)
            .collect();
        if !spread.is_empty() && !is_anchored {
            let passes_on =
                spread.iter().filter_map(|version| lab.tool(&case.tool, &lead.versions[*version])).take(1).collect();
            return Ok(Check::Slipped(Anchor { passes_on, cured_by: None }));
        }
        let original = &lead.experiment(lab, &lead.case)?;
        let of_reduced = all_cures(&lead.experiment(lab, case)?, &lead.pin)?;
        if as_trigger(&of_reduced).is_none() {
            return Ok(Check::Holds(None));
        }
        if let Some(shared) = as_trigger(&cures(original, &lead.pin, of_reduced.clone(), &[Sighting::Other])?) {
            return Ok(Check::Holds(Some(shared)));
        }
        // If no single rewrite ends the original's failure, it hits several bugs, and the reduced case has one of them.
        let mut others = probes::rewrites(&original.program);
        let is_tried = |name: &str| of_reduced.iter().any(|cure| probes::construct(&cure.name) == name);
        others.retain(|rewrite| !is_anchored && rewrite.reach == Reach::Narrow && !is_tried(&rewrite.name));
        Ok(match cures(original, &lead.pin, others, &[Sighting::Other])?.into_iter().next() {
            Some(own) => Check::Slipped(Anchor { passes_on: Vec::new(), cured_by: Some(own.name) }),
            None => Check::Holds(as_trigger(&of_reduced)),
        })
    }

    fn file_other_failures(&self, reduced: &mut Reduced) -> Result<(), CampaignError> {
        for other in &reduced.summary.other_failures {
            let is_known = {
                let results = self.lab.results();
                let dossiers = results.dossiers.values().filter(|dossier| dossier.case.tool == self.lead.case.tool);
                dossiers.flat_map(|dossier| &dossier.runs).any(|read| read.reading.signature.title == other.title)
            };
            if !is_known {
                reduced.filed.extend(self.file(&other.program, self.lead.case.flags.clone())?);
            }
        }
        Ok(())
    }

    /// Makes a case of a failure that was met on the way, and returns its name.
    fn file(&self, program: &Program, flags: Vec<String>) -> Result<Option<String>, CampaignError> {
        let Self { lab, lead, .. } = self;
        let name = format!("{}~{:.6}", lead.case.name, program_name(program));
        let case = lab.add(self.draft(&name, program, flags))?;
        let experiment = lab.experiment(&case, &lead.tool)?;
        let reads = lab
            .workbench
            .each(&lead.installed(lab), |tool| lab.observe(&case, &experiment, tool, Execution::Guarded))?;
        Ok(reads.iter().any(|read| read.reading.outcome.is_failure()).then_some(name))
    }
}
