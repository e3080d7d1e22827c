//! `nub init`: a commented `nub.toml` to start from.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Context;

use crate::terminal;

pub fn run(global: &crate::Global) -> anyhow::Result<ExitCode> {
    let path = global.config.as_deref().unwrap_or(Path::new(nub_oracle::PROFILE_FILE));
    let written = std::fs::File::create_new(path).and_then(|mut file| file.write_all(include_bytes!("nub.toml")));
    written.with_context(|| format!("cannot create {}", path.display()))?;
    match global.json {
        true => terminal::print_json(&serde_json::json!({"file": path.to_string_lossy()})),
        false => terminal::print(&format!("wrote {}; edit it, then try it with `nub doctor`", path.display())),
    }
    Ok(ExitCode::SUCCESS)
}
