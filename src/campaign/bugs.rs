//! `nub bugs`.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use nub_store::campaign::FailureRef;
use nub_triage::campaign::overview::{Overview, Status};
use nub_triage::campaign::{Results, decisions};

use super::{Judging, listing, output};
use crate::Global;

#[derive(Args)]
pub struct Arguments {
    /// Show this bug in full
    id: Option<String>,
    #[command(subcommand)]
    change: Option<Change>,
    #[command(flatten)]
    judging: Judging,
}

#[derive(Subcommand)]
enum Change {
    /// Make several bugs one
    Merge {
        #[arg(required = true, num_args = 2.., value_name = "ID")]
        ids: Vec<String>,
    },
    /// Move some of a bug's failures to a new bug
    Split {
        id: String,
        /// A case, CASE@VERSION, or the id of a bug that was merged into this one
        #[arg(required = true, value_name = "CASE")]
        parts: Vec<String>,
    },
    /// Mark a bug as new, reported, confirmed or fixed
    Status {
        id: String,
        status: Status,
        /// Where it is reported
        #[arg(long, value_name = "URL")]
        link: Option<String>,
    },
}

pub fn run(arguments: Arguments, global: &Global) -> Result<ExitCode> {
    let manifest = arguments.judging.manifest()?;
    let mut results = super::open(global)?;
    let mut overview = Overview::new(&results, &manifest);
    if let Some(change) = arguments.change {
        let member = apply(change, &mut results, &overview)?;
        overview = Overview::new(&results, &manifest);
        if let Some(bug) =
            overview.groups().find(|bug| bug.failures.iter().any(|failure| failure.reference() == member))
        {
            output::result(global, bug, || listing::bug_table([bug]))?;
        }
    } else if let Some(id) = &arguments.id {
        let bug = overview.bug(id)?;
        let details = listing::details(bug, &results)?;
        output::result(global, bug, || details)?;
    } else {
        output::result(global, &overview, || listing::overview(&overview))?;
    }
    Ok(arguments.judging.exit_code(&overview))
}

/// Records the change, and returns a failure of the bug that comes of it.
fn apply(change: Change, results: &mut Results, overview: &Overview) -> Result<FailureRef> {
    let id = match change {
        Change::Split { id, parts } => return Ok(decisions::split(results, overview, &id, &parts)?),
        Change::Merge { mut ids } => {
            decisions::merge(results, overview, &ids)?;
            ids.remove(0)
        }
        Change::Status { id, status, link } => {
            decisions::set_status(results, overview, &id, status, link)?;
            id
        }
    };
    Ok(overview.bug(&id)?.failures[0].reference())
}
