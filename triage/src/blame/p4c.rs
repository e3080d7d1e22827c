//! p4c's crashes name no pass, but its pass manager logs each one that it starts.

use std::sync::LazyLock;

use nub_model::{Exit, OracleError, Outcome, SourceFile};
use nub_signatures::classify;
use regex::Regex;

use super::{Culprit, Inquiry, Questioning, words};
use crate::experiment::Sighting;

pub(super) const METHOD: &str = "--exclude*Passes";

/// Groups 1 and 2 are the manager and the pass.
static INVOKING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^(\S+) invoking (\S.*?)\s*$").expect("valid pattern"));

fn log_of_passes(questioning: &Questioning) -> Result<String, OracleError> {
    let is_p4 = |file: &SourceFile| file.path.extension().is_some_and(|ending| ending == "p4");
    match questioning.experiment.program.files.iter().any(is_p4) {
        true => questioning.listing("-Tpass_manager:1"),
        false => Ok(String::new()),
    }
}

/// The passes that the front end and the mid end start themselves, each with the option that excludes it.
fn started(listing: &str) -> Vec<(&'static str, String)> {
    let passes = INVOKING.captures_iter(listing).filter_map(|found| {
        let option = match &found[1] {
            "FrontEnd" => "--excludeFrontendPasses",
            manager if manager.ends_with("MidEnd") => "--excludeMidendPasses",
            _ => return None,
        };
        Some((option, found[2].to_owned()))
    });
    passes.collect()
}

/// A wrong result shows after the last pass, which is not to blame for that.
pub(super) fn crashing_pass(questioning: &Questioning) -> Result<Option<String>, OracleError> {
    if questioning.pin.outcome == Outcome::Mismatch {
        return Ok(None);
    }
    let listing = log_of_passes(questioning)?;
    let innermost = classify(listing.as_bytes(), Exit::Code(1)).signature.pass;
    Ok(innermost.or_else(|| started(&listing).pop().map(|(_, pass)| pass)))
}

/// Later passes rely on earlier ones, so they are excluded one at a time, latest first.
pub(super) fn inquire(questioning: &Questioning, named: Option<&str>) -> Result<Inquiry, OracleError> {
    let passes = started(&log_of_passes(questioning)?);
    // Validation has shown that the program was right before the pass that it names.
    let is_suspect = |name: &str| match (questioning.pin.outcome, named) {
        (Outcome::Mismatch, Some(guilty)) => name.rsplit("::").next() == Some(guilty),
        _ => Some(name) != named,
    };
    let mut tried = std::collections::BTreeSet::new();
    for (option, name) in passes.iter().rev().filter(|pass| is_suspect(&pass.1) && tried.insert(*pass)) {
        let excluding = [words(option), vec![name.clone()]].concat();
        if questioning.with(&excluding)? == Sighting::Passes {
            return Ok(Inquiry::Found(Culprit {
                name: name.clone(),
                method: METHOD,
                sides: Some([excluding, Vec::new()]),
            }));
        }
    }
    Ok(if passes.is_empty() { Inquiry::NotThisTool } else { Inquiry::NoPassMatters })
}
