//! `nub mutate`: a random P4 program made from given ones.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::Args;
use nub_languages::p4::includes::Preprocessor;
use nub_oracle::SandboxOptions;

use super::{Preprocessing, preprocessor_flags, read};

#[derive(Args)]
pub struct Arguments {
    /// Valid P4-16 programs; seeds take them in turn
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// The same seed and files give the same program
    #[arg(long)]
    seed: u64,
    /// How many edits to make
    #[arg(long, value_name = "N", default_value_t = 6)]
    edits: usize,
    #[command(flatten)]
    preprocessing: Preprocessing,
}

pub fn run(arguments: &Arguments, global: &crate::Global) -> anyhow::Result<ExitCode> {
    let Arguments { paths, seed, edits, preprocessing } = arguments;
    let path = &paths[(seed % paths.len() as u64) as usize];
    let sandbox = global.sandbox(SandboxOptions { jobs: 1, ..SandboxOptions::default() })?;
    let flags = preprocessor_flags(&preprocessing.flags(), std::slice::from_ref(path));
    let preprocessor = Preprocessor { runner: &sandbox, flags: &flags, files: &[] };
    let mutant = nub_reducers::mutate_p4(&read(path)?, preprocessor, *seed, *edits)
        .with_context(|| format!("cannot mutate {}", path.display()))?;
    match global.json {
        true => crate::terminal::print_json(&serde_json::json!({"program": String::from_utf8_lossy(&mutant)})),
        false => std::io::stdout().write_all(&mutant)?,
    }
    Ok(ExitCode::SUCCESS)
}
