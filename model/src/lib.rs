//! The nouns of nub, and its oracle and runner traits.

mod edit;
mod oracle;
mod outcome;
mod program;
mod runner;

pub use edit::{Edit, EditError, Patch, Step};
pub use oracle::{Answer, Oracle, OracleError, Verdict};
pub use outcome::Outcome;
pub use program::{Digest, Program, SourceFile};
pub use runner::{Exit, Finished, Job, Runner};
