//! `nub export`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use nub_triage::campaign::decisions::find_case;
use nub_triage::campaign::overview::Overview;
use nub_triage::campaign::{Manifest, files};
use serde_json::json;

use super::output;
use crate::Global;

#[derive(Args)]
pub struct Arguments {
    /// A bug's id, or a case's name or id
    id: String,
    folder: PathBuf,
}

pub fn run(arguments: Arguments, global: &Global) -> Result<ExitCode> {
    let results = super::open(global)?;
    let overview = Overview::new(&results, &Manifest::load(None)?);
    let case = find_case(&results, &overview, &arguments.id, None)?.case;
    let paths = files::write(&results.files(&case)?, &arguments.folder)?;
    let paths: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
    if !case.flags.is_empty() {
        output::note(&format!("flags: {}", case.flags.join(" ")));
    }
    output::result(global, &json!({"case": case.name, "files": paths, "flags": case.flags}), || paths.join("\n"))?;
    Ok(ExitCode::SUCCESS)
}
