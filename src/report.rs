//! `nub report`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use nub_report::{BUG_REPORT, BugReport, Campaign, PAGE, Privacy, Replace, Report};
use nub_triage::campaign::Manifest;
use nub_triage::campaign::overview::Overview;
use serde_json::json;

use crate::Global;
use crate::campaign::{self, output};

#[derive(Args)]
pub struct Arguments {
    /// Print this bug's report; with --out, write only its folder
    id: Option<String>,
    /// Where to write the page, figures, tables and bug reports
    #[arg(long, value_name = "FOLDER", required_unless_present = "id")]
    out: Option<PathBuf>,
    /// Replace files in that folder even if they were edited, or nub did not write them
    #[arg(long, requires = "out")]
    force: bool,
    /// A further name to leave out, such as that of a product
    #[arg(long, value_name = "WORD", value_parser = word)]
    hide: Vec<String>,
    /// Keep home paths, user and host names, and licence servers
    #[arg(long, conflicts_with = "hide")]
    no_redact: bool,
    /// Expected failures and known bugs [default: nub-manifest.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
}

fn word(text: &str) -> Result<String, &'static str> {
    if text.trim().len() < 3 { Err("a word this short would be replaced everywhere") } else { Ok(text.to_owned()) }
}

pub fn run(arguments: Arguments, global: &Global) -> Result<ExitCode> {
    let results = campaign::open(global)?;
    let overview = Overview::new(&results, &Manifest::load(arguments.manifest.as_deref())?);
    overview.warnings.iter().for_each(|warning| output::note(&format!("warning: {warning}")));
    let privacy = Privacy { is_off: arguments.no_redact, words: arguments.hide, ..Privacy::of_this_machine() };
    let campaign = Campaign { results: &results, overview: &overview, toolbox: &global.toolbox()?, privacy };
    let bug = arguments.id.map(|id| overview.bug(&id)).transpose()?;
    let (files, first) = match bug {
        Some(bug) => {
            let report = BugReport::new(&campaign, bug)?;
            if arguments.out.is_none() {
                let markdown = report.markdown();
                output::result(global, &json!({"id": bug.id, "markdown": markdown}), || markdown)?;
            }
            (report.files(), BUG_REPORT)
        }
        None if overview.tools.is_empty() => {
            anyhow::bail!("the store holds no results; `nub run` and `nub import` add some")
        }
        None => (Report::new(&campaign)?.files(), PAGE),
    };
    if let Some(folder) = arguments.out {
        nub_report::write(&folder, &files, if arguments.force { Replace::AnyFile } else { Replace::OwnFiles })?;
        let path = folder.join(first).display().to_string();
        output::result(global, &json!({"report": path, "files": files.len()}), || path)?;
    }
    Ok(ExitCode::SUCCESS)
}
