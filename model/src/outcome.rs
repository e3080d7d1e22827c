//! What became of one case on one tool.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Pass,
    Crash,
    Mismatch,
    Reject,
    Timeout,
    /// Imported as a failure of unknown kind.
    Fail,
    Unsupported,
    /// The case has undefined behaviour.
    Invalid,
    /// Licence, disk or lost node: retried, never cached and never read as a verdict.
    Infrastructure,
}

impl Outcome {
    pub const ALL: [Self; 9] = [
        Self::Pass,
        Self::Crash,
        Self::Mismatch,
        Self::Reject,
        Self::Timeout,
        Self::Fail,
        Self::Unsupported,
        Self::Invalid,
        Self::Infrastructure,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Crash => "crash",
            Self::Mismatch => "mismatch",
            Self::Reject => "reject",
            Self::Timeout => "timeout",
            Self::Fail => "fail",
            Self::Unsupported => "unsupported",
            Self::Invalid => "invalid",
            Self::Infrastructure => "infrastructure",
        }
    }

    /// Whether this is evidence of a bug in the tool.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Crash | Self::Mismatch | Self::Reject | Self::Fail)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
