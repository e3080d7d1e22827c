//! Records what blame and bisection find, as evidence for telling bugs apart.

use nub_model::Exit;
use nub_oracle::{Run, Tool};
use nub_store::campaign::Fact;

use super::lead::Lead;
use crate::bisect::{Bisection, End, Range, Suspect, Turn};
use crate::blame::{Blame, Questioning};
use crate::campaign::{CampaignError, Lab};
use crate::experiment::{Execution, Experiment};

pub(super) const BLAME: &str = "blame";
/// Recorded as well when the tool gives no way to turn a pass off, which then holds for all its failures.
pub(super) const PASS_LISTING: &str = "list the passes";

pub(super) fn bisection_step(range: &Range) -> String {
    format!("bisect {}", range.name())
}

pub fn record_blame(lab: &Lab, lead: &Lead, blame: &Blame) -> Result<(), CampaignError> {
    let trusted = |name: &Option<String>| name.clone().filter(|_| blame.confirmed != Some(false));
    let facts = [
        trusted(&blame.pass).map(|name| Fact::Pass { name }),
        trusted(&blame.enabled_by).map(|name| Fact::EnabledBy { name }),
        blame.flags.clone().map(|flags| Fact::Flags { flags }),
        blame.values.as_ref().map(|values| Fact::WrongValue { text: values.first.to_string() }),
    ];
    facts.into_iter().flatten().try_for_each(|fact| lab.learn(&lead.failure(), fact))?;
    match blame.method {
        _ if trusted(&blame.pass).is_some() => Ok(()),
        Some(_) => lead.give_up(lab, BLAME, blame.notes.join("; ")),
        None => [BLAME, PASS_LISTING].into_iter().try_for_each(|step| lead.give_up(lab, step, blame.notes.join("; "))),
    }
}

/// The pass, and for a failure that nothing else explains, the flags. Returns the pass.
pub(super) fn blame(lab: &Lab, lead: &Lead, hints: &[String]) -> Result<Option<String>, CampaignError> {
    let experiment = lead.smallest(lab)?;
    if !super::triggers::still_fails(lab, lead, &experiment)? {
        return lead.give_up(lab, BLAME, "the case does not fail here").map(|()| None);
    }
    let questioning = Questioning { experiment: &experiment, pin: lead.pin.clone(), hints };
    let mut blame = questioning.pass()?;
    if lead.pin.signature.generic && lead.trigger().is_none() && lead.reduced().is_none() {
        blame.flags = questioning.minimal_flags()?;
    }
    record_blame(lab, lead, &blame)?;
    Ok(blame.pass)
}

/// The run of a lead's smallest case on a version: from the store, or made and recorded now.
pub fn run_on(lab: &Lab, lead: &Lead, experiment: &Experiment, tool: &Tool) -> Result<Run, CampaignError> {
    let execution = if lead.reduced().is_some() { lead.pin.execution() } else { Execution::Guarded };
    let read = lab.observe(&lab.case(lead.reduced().unwrap_or(lead.case.id))?, experiment, tool, execution)?;
    let (reading, seen) = (&read.reading, &read.run.seen);
    let (log, exit) = (lab.results().log(&read.run)?, seen.exit.map_or(Exit::Code(0), Into::into));
    Ok(Run {
        outcome: reading.outcome,
        signature: reading.signature.clone(),
        exit,
        log,
        executed: seen.executed,
        actual: seen.actual.clone(),
        ..Run::default()
    })
}

pub fn suspect<'a>(lab: &Lab<'a>, lead: &Lead) -> Result<Suspect<'a>, CampaignError> {
    let version = lead.tool.version();
    let trigger = lead.trigger().filter(|_| lead.reduced().is_none()).map(|(rewrites, _)| rewrites.to_vec());
    Ok(Suspect {
        pin: lead.pin.clone().into(),
        guesses: vec![version.to_owned(), format!("v{version}")],
        trigger: trigger.unwrap_or_default(),
        ..Suspect::new(lead.smallest(lab)?)
    })
}

/// `leads` are in the order of the suspects.
pub fn record_bisection(
    lab: &Lab,
    leads: &[Lead],
    range: &Range,
    ends: &[End],
    found: &Bisection,
) -> Result<(), CampaignError> {
    for (suspect, lead) in leads.iter().enumerate() {
        let mut missing = 0;
        for &end in ends {
            let commit = match found.turns.get(&(suspect, end)) {
                Some(Turn::At(commit)) => Some(commit.clone()),
                Some(Turn::Outside) => None,
                Some(Turn::Among { .. }) | None => {
                    missing += 1;
                    continue;
                }
            };
            lab.learn(
                &lead.failure(),
                if end == End::Fixed { Fact::Fixed { commit } } else { Fact::Introduced { commit } },
            )?;
        }
        if missing > 0 && !found.is_cut_short {
            lead.give_up(lab, &bisection_step(range), "no single commit turns it")?;
        }
    }
    Ok(())
}
