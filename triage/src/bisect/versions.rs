//! A failure among a tool's installed versions. They are few, and a failure can come back, so each one is run.

use nub_model::Outcome;
use nub_oracle::{Refusal, Run, Tool};
use nub_signatures::{Mark, Ribbon};
use serde::Serialize;

use super::is_another_result;
use crate::campaign::CampaignError;
use crate::experiment::{Change, Experiment, Pin, Sighting};
use crate::reduction::Patience;

#[derive(Debug, Serialize)]
pub struct Story {
    pub failure: String,
    /// The start of the latest stretch of failing versions, if an earlier version passes.
    pub introduced: Option<String>,
    /// The first version to pass after that stretch.
    pub fixed: Option<String>,
    /// `F` for any failure, as in `nub bugs`.
    pub ribbon: String,
    /// Every version that differs from the last one before it to give a verdict on this failure.
    pub changes: Vec<Transition>,
    pub versions: Vec<Verdict>,
}

#[derive(Debug, Serialize)]
pub struct Transition {
    pub version: String,
    pub change: &'static str,
}

#[derive(Debug, Serialize)]
pub struct Verdict {
    pub version: String,
    pub outcome: Outcome,
    pub title: String,
    /// Whether it shows the failure in question.
    pub fails: bool,
}

/// Follows the failure of the version `pinned`, or else that of the newest version to fail. `first_run` may answer
/// from the store.
pub fn follow(
    experiment: &Experiment,
    tools: &[Tool],
    pinned: Option<&str>,
    is_loose: bool,
    first_run: impl Fn(&Tool) -> Result<Run, CampaignError> + Sync,
) -> Result<Story, CampaignError> {
    let workbench = experiment.workbench;
    let on = |place: usize| Change { version: Some(&tools[place]), ..Change::default() };
    let candidates: Vec<_> = (0..tools.len())
        .rev()
        .filter(|place| pinned.is_none_or(|version| version == tools[*place].version()))
        .collect();
    let runs_before = workbench.runs();
    let mut runs = workbench.each(tools, first_run)?;
    let (patience, mut repeats) = (Patience::new(workbench.retries), 1);
    let (failing, pin) = loop {
        if let Some(found) = candidates.iter().find_map(|place| Some((*place, Pin::of(&runs[*place], &workbench.pin)?)))
        {
            break found;
        }
        if !patience.allows(repeats) || candidates.is_empty() {
            let outcomes: Vec<_> =
                candidates.iter().map(|place| format!("{}: {}", tools[*place], runs[*place].outcome)).collect();
            let log = candidates.first().map(|place| runs[*place].log.clone()).unwrap_or_default();
            return Err(Refusal {
                log,
                ..Refusal::certain(format!("the program does not fail ({})", outcomes.join(", ")))
            }
            .into());
        }
        let place = candidates[(repeats as usize - 1) % candidates.len()];
        runs[place] = experiment.run(on(place))?;
        repeats += 1;
    };
    // Only a pass can be luck, and what the store already held has been checked or is the user's word.
    if workbench.runs() > runs_before && runs.iter().any(|run| run.outcome == Outcome::Pass) {
        experiment.measure_flakiness(&pin, on(failing))?;
    }
    if experiment.flakiness.get().is_some() {
        for (place, run) in runs.iter_mut().enumerate().filter(|(_, run)| run.outcome == Outcome::Pass) {
            *run = experiment.sight(&pin, on(place))?.1;
        }
    }
    let mut sightings = runs.iter().map(|run| pin.judge(run, &workbench.pin)).collect::<Result<Vec<_>, _>>()?;
    let differs = |place: &usize| {
        sightings[*place] == Sighting::Fails && is_another_result(runs[failing].actual.as_deref(), &runs[*place])
    };
    let others: Vec<_> = (0..runs.len()).filter(differs).collect();
    if !is_loose && !others.is_empty() && experiment.steady_result(&pin, &runs[failing], on(failing))?.is_some() {
        for place in others {
            sightings[place] = Sighting::Other;
            runs[place].signature.title = "another wrong result".to_owned();
        }
    }
    let own = Ribbon(sightings.iter().map(|sighting| Mark::from(*sighting)).collect());
    let name = |place: usize| tools[place].version().to_owned();
    let known: Vec<_> = (0..tools.len()).filter(|place| own.0[*place] != Mark::Unknown).collect();
    let turns = known.windows(2).filter(|pair| own.0[pair[0]] != own.0[pair[1]]).map(|pair| pair[1]);
    let change = |place| Transition {
        version: name(place),
        change: if own.0[place] == Mark::Fail { "introduced" } else { "fixed" },
    };
    let verdict = |(place, run): (usize, &Run)| Verdict {
        version: name(place),
        outcome: run.outcome,
        title: run.signature.title.clone(),
        fails: sightings[place] == Sighting::Fails,
    };
    Ok(Story {
        failure: pin.to_string(),
        introduced: own.reintroduced().or(own.introduced()).map(name),
        fixed: own.fixed().map(name),
        ribbon: Ribbon(runs.iter().map(|run| run.outcome.into()).collect()).to_string(),
        changes: turns.map(change).collect(),
        versions: runs.iter().enumerate().map(verdict).collect(),
    })
}
