//! `nub import`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use nub_store::campaign::Store;
use nub_triage::campaign::Catalog;
use nub_triage::campaign::import::{Options, import};
use nub_triage::campaign::overview::Overview;

use super::{Judging, output};
use crate::Global;

#[derive(Args)]
pub struct Arguments {
    /// CSV, DejaGnu .sum or .log, lit's text or JSON, or a folder of logs
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The tool, for results that do not name it
    #[arg(long, value_name = "NAME[@VERSION]", value_parser = NonEmptyStringValueParser::new())]
    tool: Option<String>,
    /// Keep these case names apart from equal names in other campaigns
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    campaign: Option<String>,
    /// Mark the results as a repeat, which may disagree with other repeats
    #[arg(long, value_name = "LABEL")]
    repeat: Option<String>,
    #[command(flatten)]
    judging: Judging,
}

pub fn run(arguments: Arguments, global: &Global) -> Result<ExitCode> {
    let Arguments { files, tool, campaign, repeat, judging } = arguments;
    let manifest = judging.manifest()?;
    let mut parts = tool.iter().flat_map(|tool| tool.splitn(2, '@')).map(str::to_owned);
    let options =
        Options { campaign, tool: parts.next(), version: parts.next().filter(|version| !version.is_empty()), repeat };
    let store = Store::open_or_create(&global.store)?;
    let summary = import(&store, &Catalog::new(global.toolbox()?), &files, &options).context("nothing was imported")?;
    if summary.assumed_passes > 0 {
        let logs = output::count(summary.assumed_passes, "log");
        output::note(&format!("note: {logs} with no exit status and no known message counted as passing"));
    }
    output::result(global, &summary, || {
        let known =
            Some(summary.already_known).filter(|known| *known > 0).map(|known| format!("; {known} already known"));
        format!(
            "Imported {}{}. `nub bugs` lists the bugs.",
            output::count(summary.added, "run"),
            known.unwrap_or_default()
        )
    })?;
    if !judging.fail_on_new {
        return Ok(ExitCode::SUCCESS);
    }
    Ok(judging.exit_code(&Overview::new(&super::open(global)?, &manifest)))
}
