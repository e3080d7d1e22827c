//! Why there is no answer.

use bstr::ByteSlice;
use nub_languages::p4::Node;
use nub_model::OracleError;

/// How much of a construct a message quotes, in characters.
pub const QUOTED: usize = 60;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The program is beyond nub or the solver. A comparison turns this into an unknown verdict.
    #[error("{0}")]
    Unsupported(String),
    /// A file is not what it should be.
    #[error("{0}")]
    Input(String),
    #[error("this needs the Z3 solver, and `z3` is not on PATH; Debian's package is z3")]
    NoSolver,
    #[error(transparent)]
    Runner(#[from] OracleError),
}

pub type Result<T> = std::result::Result<T, Error>;

pub fn unsupported<T>(reason: impl Into<String>) -> Result<T> {
    Err(Error::Unsupported(reason.into()))
}

pub fn cannot_model<T>(node: Node) -> Result<T> {
    unsupported(format!("nub has no model of `{}`", quote(node)))
}

/// The start of a node's text, on one line.
pub fn quote(node: Node) -> String {
    let text = node.text().to_str_lossy();
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(QUOTED).collect()
}

/// Keeps the first reason why a part of the work was beyond nub, so that the other parts can go on.
#[derive(Default)]
pub struct Doubt(pub Option<String>);

impl Doubt {
    pub fn absorb<T>(&mut self, place: &str, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(Error::Unsupported(reason)) => {
                self.0.get_or_insert_with(|| format!("{place}: {reason}"));
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}
