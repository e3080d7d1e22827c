//! Errors as the user sees them.

use std::process::ExitCode;

use nub_oracle::{Refusal, interrupt};
use nub_triage::campaign::CampaignError;
use nub_triage::reduction;
use serde_json::json;

use crate::terminal;

/// The exit status of a command that did its job and found something.
pub const FINDING: u8 = 3;
/// Lines of a test's output shown from each end.
const LOG_LINES: usize = 15;

/// A command line that parses but makes no sense. It ends in exit status 2, as one that does not parse.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

pub fn report(error: &anyhow::Error, global: &crate::Global) -> ExitCode {
    let refusal = error.chain().find_map(|cause| match cause.downcast_ref() {
        Some(reduction::Error::Refused(refusal)) => Some(refusal),
        _ => match cause.downcast_ref() {
            Some(CampaignError::Unfit(refusal)) => Some(refusal),
            _ => cause.downcast_ref::<Refusal>(),
        },
    });
    let Refusal { log, likely_causes, .. } = refusal.cloned().unwrap_or_default();
    let message = if interrupt::signal().is_some() { "interrupted".to_owned() } else { format!("{error:#}") };
    terminal::say(&format!("error: {message}"));
    if !log.trim_ascii().is_empty() {
        terminal::say(&format!("output:\n{}", terminal::excerpt(&log, LOG_LINES)));
    }
    for cause in &likely_causes {
        terminal::say(&format!("likely cause: {cause}"));
    }
    if global.json {
        let output = String::from_utf8_lossy(&log);
        terminal::print_json(&json!({"error": message, "likely_causes": likely_causes, "output": output}));
    }
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}
