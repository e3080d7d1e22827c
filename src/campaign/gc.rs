//! `nub gc`.

use std::process::ExitCode;

use anyhow::Result;
use indicatif::HumanBytes;
use nub_store::campaign::collect_garbage;

use super::output;
use crate::Global;

pub fn run(global: &Global) -> Result<ExitCode> {
    let collected = collect_garbage(&global.store)?;
    for folder in &collected.in_use {
        output::note(&format!("note: {} is in use, and stays", folder.display()));
    }
    output::result(global, &collected, || format!("Freed {}.", HumanBytes(collected.bytes)))?;
    Ok(ExitCode::SUCCESS)
}
