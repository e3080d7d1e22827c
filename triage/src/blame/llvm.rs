//! LLVM numbers its optional passes, and runs those up to a limit.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use nub_model::OracleError;
use regex::Regex;

use super::{Inquiry, Questioning, ladder, words};
use crate::experiment::Harness;

pub(super) const METHOD: &str = "-opt-bisect-limit";

static RUNNING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^BISECT: running pass \((\d+)\) (.+?) on ").expect("valid pattern"));

pub(super) fn inquire(questioning: &Questioning) -> Result<Inquiry, OracleError> {
    let prefix = if takes_llvm_options(&questioning.experiment.harness) { "" } else { "-mllvm " };
    let listing = questioning.listing(&format!("{prefix}{METHOD}=-1"))?;
    // Each source file counts from 1 again, and a very long log loses its middle.
    let mut names = BTreeMap::new();
    for found in RUNNING.captures_iter(&listing) {
        if let Ok(number) = found[1].parse::<usize>() {
            names.entry(number).or_insert_with(|| found[2].to_owned());
        }
    }
    let Some(&count) = names.keys().next_back() else { return Ok(Inquiry::NotThisTool) };
    let name = |number| names.get(&number).cloned().unwrap_or_else(|| format!("pass number {number}"));
    ladder::climb(questioning, count, METHOD, name, |limit| words(&format!("{prefix}{METHOD}={limit}")))
}

/// `opt` and `llc` take them as they are, and a compiler driver after `-mllvm`.
fn takes_llvm_options(harness: &Harness) -> bool {
    let program = match harness {
        Harness::Command(words, _) => words.first().map(|word| word.to_string_lossy().into_owned()),
        Harness::Tool(tool, _) => tool.programs().into_iter().next().map(|(name, _)| name),
        Harness::Script(_) => None,
    };
    program.is_some_and(|path| {
        matches!(path.rsplit('/').next().and_then(|name| name.split('-').next()), Some("opt" | "llc"))
    })
}
