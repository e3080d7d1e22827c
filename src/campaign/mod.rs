//! The commands that work on a campaign: many cases, tools and versions.

use std::process::ExitCode;

use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {}

pub fn run(command: Command, _global: &crate::Global) -> anyhow::Result<ExitCode> {
    match command {}
}
