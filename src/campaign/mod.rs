//! The commands that work on a campaign: many cases, tools and versions.

mod bisect;
pub mod blame;
mod bugs;
mod export;
mod gc;
mod import;
mod listing;
pub mod output;
pub mod reduce;
mod resources;
mod run;
pub mod target;
mod triage;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use nub_store::campaign::Store;
use nub_triage::campaign::overview::Overview;
use nub_triage::campaign::{Catalog, Manifest, Results};

use crate::Global;

#[derive(Subcommand)]
pub enum Command {
    /// Run cases, or generated programs, on tools and their versions
    Run(Box<run::Arguments>),
    /// Take in results made elsewhere: CSV, folders of logs, DejaGnu, lit
    Import(import::Arguments),
    /// Reduce, blame and bisect what is worth it, to tell a campaign's bugs apart
    Triage(Box<triage::Arguments>),
    /// List the bugs and estimate how many there are; show, merge, split or mark one
    Bugs(bugs::Arguments),
    /// Find the versions or commits at which a failure starts and ends
    Bisect(Box<bisect::Arguments>),
    /// Find the pass behind a failure, and the first wrong value
    Blame(Box<blame::Arguments>),
    /// Write out a stored case, or a bug's smallest one
    Export(export::Arguments),
    /// Free the space taken by builds and the index; results stay
    Gc,
}

pub fn run(command: Command, global: &Global) -> Result<ExitCode> {
    match command {
        Command::Run(arguments) => run::run(*arguments, global),
        Command::Triage(arguments) => triage::run(*arguments, global),
        Command::Bisect(arguments) => bisect::run(&arguments, global),
        Command::Blame(arguments) => blame::run(&arguments, global),
        Command::Gc => gc::run(global),
        Command::Import(arguments) => import::run(arguments, global),
        Command::Bugs(arguments) => bugs::run(arguments, global),
        Command::Export(arguments) => export::run(arguments, global),
    }
}

pub fn open(global: &Global) -> Result<Results> {
    Ok(Results::load(Store::open(&global.store)?, Catalog::new(global.toolbox()?))?)
}

/// How results are judged.
#[derive(Args)]
struct Judging {
    /// Expected failures and known bugs [default: nub-manifest.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// Exit 3 if a bug is new, a fixed bug is back, or a failure is unsorted
    #[arg(long)]
    fail_on_new: bool,
}

impl Judging {
    fn manifest(&self) -> Result<Manifest> {
        Ok(Manifest::load(self.manifest.as_deref())?)
    }

    fn exit_code(&self, overview: &Overview) -> ExitCode {
        overview.warnings.iter().for_each(|warning| output::note(&format!("warning: {warning}")));
        let ids: Vec<_> = overview.needs_attention().map(|bug| bug.id.as_str()).collect();
        if !self.fail_on_new || ids.is_empty() {
            return ExitCode::SUCCESS;
        }
        output::note(&format!("new, back or unsorted: {}", ids.join(" ")));
        ExitCode::from(crate::failure::FINDING)
    }
}
