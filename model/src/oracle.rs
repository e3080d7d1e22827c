//! The question that a reduction asks: does this program still fail?

use serde::{Deserialize, Serialize};

use crate::Program;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The failure is still there.
    Interesting,
    /// The tool ran and the failure is gone.
    Uninteresting,
    /// A cheap gate refused the program before the tool ran, so this says nothing about the failure.
    Gated,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub verdict: Verdict,
    /// What the test printed, then any logs that it left in its folder. A cached answer has it only if it is
    /// interesting.
    pub log: Vec<u8>,
}

impl From<Verdict> for Answer {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, log: Vec::new() }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum OracleError {
    #[error("interrupted")]
    Interrupted,
    #[error("the budget is spent")]
    BudgetSpent,
    /// No verdict could be had: a full disk, a missing licence, a lost node.
    #[error(transparent)]
    Infrastructure(Box<dyn std::error::Error + Send + Sync>),
}

/// A predicate on programs. It is called from several threads at once.
pub trait Oracle: Sync {
    fn test(&self, program: &Program) -> Result<Answer, OracleError>;
}

impl<F: Fn(&Program) -> Result<Answer, OracleError> + Sync> Oracle for F {
    fn test(&self, program: &Program) -> Result<Answer, OracleError> {
        self(program)
    }
}
