//! A bug's trigger is the construct whose rewrite, with the meaning kept, ends the failure. The rewrite then does the
//! work of a correcting commit: other failures that it ends are the same bug.

use nub_model::{Digest, OracleError};
use nub_reducers::keep_needed;
use nub_reducers::probes::{self, Reach, Rewrite};
use nub_signatures::{Mark, Ribbon};
use nub_store::campaign::Fact;

use super::lead::Lead;
use crate::campaign::{CampaignError, Lab};
use crate::experiment::{Change, Experiment, Pin, Sighting};
use crate::reduction::Tally;

/// The trigger of one reduced case.
#[derive(Clone)]
pub(super) struct Lesson {
    pub rewrites: Vec<String>,
    pub like: Digest,
    pub ribbon: Ribbon,
    pub pin: Pin,
    flakiness: Option<Tally>,
}

impl Lesson {
    pub fn taught_by(lab: &Lab, lead: &Lead) -> Option<Self> {
        let (rewrites, like) = lead.trigger().filter(|(_, like)| lead.reduced() == Some(*like))?;
        Some(Self {
            rewrites: rewrites.to_vec(),
            like,
            ribbon: lead.ribbon_of(lab, like),
            pin: lead.pin.clone(),
            flakiness: lead.flakiness,
        })
    }

    /// Whether the lead's message and versions leave room for this bug.
    pub fn fits(&self, lead: &Lead) -> bool {
        let is_present = |place: usize| lead.versions[place] == lead.tool.version();
        (self.pin.outcome, &self.pin.signature.key) == (lead.pin.outcome, &lead.pin.signature.key)
            && self.ribbon.versions(Mark::Fail).any(is_present)
            && !self.ribbon.fails_where_passes(&lead.ribbon)
    }

    pub fn was_tried_on(&self, lead: &Lead) -> bool {
        let survived = |fact: &Fact| matches!(fact, Fact::Survives { rewrites } if *rewrites == self.rewrites);
        lead.facts.iter().any(survived) || lead.has_given_up(&self.step())
    }

    fn step(&self) -> String {
        format!("rewrite {}", self.rewrites.join(", "))
    }

    fn fact(&self) -> Fact {
        Fact::Trigger { rewrites: self.rewrites.clone(), like: self.like, related: Vec::new() }
    }

    /// Records whether each of the rewrites ends the lead's failure, and returns whether they do.
    pub fn try_on(&self, lab: &Lab, lead: &Lead) -> Result<bool, CampaignError> {
        let experiment =
            Lead { flakiness: lead.flakiness.or(self.flakiness), ..lead.clone() }.experiment(lab, &lead.case)?;
        let present = probes::rewrites(&experiment.program);
        let mut sighting = Sighting::Fails;
        if self.rewrites.iter().all(|name| present.iter().any(|rewrite| rewrite.name == probes::construct(name))) {
            for name in &self.rewrites {
                sighting = experiment
                    .cured_by(&lead.pin, std::slice::from_ref(name), Change::default())?
                    .unwrap_or(Sighting::Fails);
                if sighting != Sighting::Passes {
                    break;
                }
            }
        }
        match sighting {
            // An imported failure may not show here at all, and then any rewrite would seem to end it.
            Sighting::Passes if !still_fails(lab, lead, &experiment)? => {
                lead.give_up(lab, super::REDUCTION, "the case does not fail here")?;
                return Ok(false);
            }
            Sighting::Passes => lab.learn(&lead.failure(), self.fact())?,
            Sighting::Fails => lab.learn(&lead.failure(), Fact::Survives { rewrites: self.rewrites.clone() })?,
            Sighting::Other => {
                lead.give_up(lab, &self.step(), "the rewritten case neither passes nor fails as before")?
            }
        }
        Ok(sighting == Sighting::Passes)
    }
}

pub(super) fn still_fails(lab: &Lab, lead: &Lead, experiment: &Experiment) -> Result<bool, OracleError> {
    Ok(lab.finished_run(&lead.case, &lead.tool).is_some()
        || experiment.sight(&lead.pin, Change::default())?.0 == Sighting::Fails)
}

/// A case that hits several known bugs outlives each rewrite alone, but not all of them together. It joins one of them.
pub(super) fn explain_by_several(lab: &Lab, lead: &Lead, lessons: &[Lesson]) -> Result<bool, CampaignError> {
    let experiment = lab.experiment(&lead.case, &lead.tool)?;
    let present = probes::rewrites(&experiment.program);
    let applies = |lesson: &&Lesson| {
        lesson.flakiness.is_none()
            && lesson.fits(lead)
            && present.iter().any(|rewrite| rewrite.name == probes::construct(&lesson.rewrites[0]))
    };
    let lessons: Vec<_> = lessons.iter().filter(applies).collect();
    let passes_after = |kept: &[usize]| {
        let names: Vec<_> = kept.iter().map(|lesson| lessons[*lesson].rewrites[0].clone()).collect();
        Ok(kept.len() > 1 && experiment.cured_by(&lead.pin, &names, Change::default())? == Some(Sighting::Passes))
    };
    if !passes_after(&Vec::from_iter(0..lessons.len()))? || !still_fails(lab, lead, &experiment)? {
        return Ok(false);
    }
    let needed = keep_needed(lessons.len(), passes_after)?;
    let needed: Vec<_> = needed.into_iter().map(|lesson| lessons[lesson]).collect();
    // A lesson's further rewrites are what tells it from others that share the first.
    let holds = |lesson: &Lesson| {
        let others = needed.iter().filter(|other| other.like != lesson.like).map(|other| other.rewrites[0].clone());
        lesson.rewrites[1..].iter().try_fold(true, |holds, name| {
            let names: Vec<_> = others.clone().chain([name.clone()]).collect();
            Ok::<_, OracleError>(
                holds && experiment.cured_by(&lead.pin, &names, Change::default())? == Some(Sighting::Passes),
            )
        })
    };
    for lesson in &needed {
        if holds(lesson)? {
            lab.learn(&lead.failure(), lesson.fact())?;
            return Ok(true);
        }
    }
    Ok(false)
}

/// Those of `rewrites` that each end the failure, named in the spelling that does. The second is tried if the first
/// gives one of the sightings in `doubtful`.
pub(super) fn cures(
    experiment: &Experiment,
    pin: &Pin,
    rewrites: Vec<Rewrite>,
    doubtful: &[Sighting],
) -> Result<Vec<Rewrite>, OracleError> {
    let tried = experiment.workbench.each(rewrites, |rewrite| {
        let tried = experiment.in_either_spelling(pin, &rewrite.name, Change::default(), doubtful)?;
        let cure = tried.filter(|(_, sighting)| *sighting == Sighting::Passes);
        Ok::<_, OracleError>(cure.map(|(name, _)| Rewrite { name, ..rewrite }))
    })?;
    Ok(tried.into_iter().flatten().collect())
}

/// Every rewrite that ends a reduced case's failure, narrowest first, without families whose member already does.
pub(super) fn all_cures(experiment: &Experiment, pin: &Pin) -> Result<Vec<Rewrite>, OracleError> {
    let (narrow, mut wider): (Vec<_>, Vec<_>) =
        probes::rewrites(&experiment.program).into_iter().partition(|rewrite| rewrite.reach == Reach::Narrow);
    // The tool may miscompile what a rewrite puts in, which looks like the failure itself.
    let narrow = cures(experiment, pin, narrow, &[Sighting::Other, Sighting::Fails])?;
    wider.retain(|wide| narrow.iter().all(|member| member.family.as_ref() != Some(&wide.name)));
    Ok([narrow, cures(experiment, pin, wider, &[Sighting::Other])?].concat())
}

/// Other triggers of a reduced case's bug: with a related operation in place of its own, the case still fails, and
/// rewriting that operation ends it.
pub(super) fn related_triggers(
    experiment: &Experiment,
    pin: &Pin,
    trigger: &[String],
) -> Result<Vec<Vec<String>>, OracleError> {
    let mut found = Vec::new();
    for (relative, program) in probes::relatives(&trigger[0], &experiment.program) {
        let change = Change { program: Some(&program), ..Change::default() };
        if experiment.sight(pin, change)?.0 == Sighting::Fails
            && let Some((_, Sighting::Passes)) =
                experiment.in_either_spelling(pin, &relative, change, &[Sighting::Other, Sighting::Fails])?
        {
            found.push([&[relative], &trigger[1..]].concat());
        }
    }
    Ok(found)
}

/// What nearly every program has can sharpen a trigger, but cannot be one.
pub(super) fn as_trigger(cures: &[Rewrite]) -> Option<Vec<String>> {
    cures
        .iter()
        .any(|rewrite| rewrite.reach != Reach::Broad)
        .then(|| cures.iter().map(|rewrite| rewrite.name.clone()).collect())
}
