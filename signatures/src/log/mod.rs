//! From a log and an exit status to an outcome and a signature.

mod classifier;
mod context;
mod frames;
mod rule;
mod scrub;
mod signal;

use std::sync::LazyLock;

use nub_model::{Exit, Outcome};
use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

pub use classifier::Classifier;
pub use rule::{Rule, RuleError};

/// What identifies a failure once the case's own names, constants and paths are gone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    /// Equal for the same failure on one build of a tool, however the program changes. Empty for a pass.
    pub key: String,
    /// One line for people. It leaves out the tool's line numbers, so it also survives most new builds.
    pub title: String,
    /// The compiler pass that the log names.
    pub pass: Option<String>,
    /// The opcode or node kind at fault. Failures with different subjects are never one bug.
    pub subject: Option<String>,
    /// Unrelated bugs are likely to share this key, as they do for a bare signal or a mismatch.
    pub generic: bool,
}

impl Signature {
    /// The signature of a failure that says no more than `title`.
    pub fn generic(title: impl Into<String>) -> Self {
        let title = title.into();
        Self { key: title.clone(), title, generic: true, ..Self::default() }
    }

    /// Whether another build of the tool shows this failure, allowing for moved lines.
    pub fn matches_across_builds(&self, other: &Self) -> bool {
        self.key == other.key || self.title == other.title
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Classification {
    pub outcome: Outcome,
    pub signature: Signature,
    /// The function of the program under test that the log names.
    pub function: Option<String>,
}

impl Classification {
    /// An outcome with no log to say more.
    pub fn bare(outcome: Outcome) -> Self {
        let signature = match outcome {
            Outcome::Pass => Signature::default(),
            Outcome::Mismatch => Signature::generic("wrong result"),
            Outcome::Fail => Signature::generic("failure"),
            other => Signature::generic(other.name()),
        };
        Self { outcome, signature, function: None }
    }
}

/// Reads a log with the built-in patterns alone.
pub fn classify(log: &[u8], exit: Exit) -> Classification {
    static BUILT_IN: LazyLock<Classifier> = LazyLock::new(Classifier::default);
    BUILT_IN.classify(log, exit)
}

/// Logs are bytes, and ASCII classes keep the automata small.
fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).multi_line(true).unicode(false).build()
}

fn built_in(pattern: &str) -> Regex {
    compile(pattern).expect("built-in patterns are valid")
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim().to_owned()
}
