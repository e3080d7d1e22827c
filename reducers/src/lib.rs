//! Passes that propose edits, and the search that chooses among them.

mod progress;
mod settings;

pub use progress::{Ending, Observer, PassTally, ReduceError, Reduction};
pub use settings::{Execution, Settings};
