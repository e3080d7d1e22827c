//! A failure among a tool's installed versions. They are few, and a failure can come back, so each one is run.

use nub_model::Outcome;
use nub_oracle::{Refusal, Run, Tool};
use nub_signatures::{Mark, Ribbon};
use serde::Serialize;

use crate::campaign::CampaignError;
use crate::experiment::{Pin, Sighting, Workbench};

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

/// Follows the failure of the version `pinned`, or else that of the newest version to fail.
pub fn follow(
    workbench: &Workbench,
    tools: &[Tool],
    pinned: Option<&str>,
    run: impl Fn(&Tool) -> Result<Run, CampaignError> + Sync,
) -> Result<Story, CampaignError> {
    let runs = workbench.each(tools, run)?;
    let candidates =
        || tools.iter().zip(&runs).rev().filter(|(tool, _)| pinned.is_none_or(|version| version == tool.version()));
    let Some(pin) = candidates().find_map(|(_, run)| Pin::of(run, &workbench.pin)) else {
        let outcomes: Vec<_> = candidates().map(|(tool, run)| format!("{tool}: {}", run.outcome)).collect();
        let log = candidates().next().map(|(_, run)| run.log.clone()).unwrap_or_default();
        return Err(Refusal {
            log,
            ..Refusal::certain(format!("the program does not fail ({})", outcomes.join(", ")))
        }
        .into());
    };
    let sightings = runs.iter().map(|run| pin.judge(run, &workbench.pin)).collect::<Result<Vec<_>, _>>()?;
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
