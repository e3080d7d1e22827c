//! Passes that propose edits, and the search that chooses among them. Nothing here starts a process.

mod c;
mod cxx;
mod directives;
mod document;
mod language;
mod lists;
mod p4;
pub mod probes;
mod progress;
mod reduce;
mod search;
mod settings;
mod text;

pub use lists::keep_needed;
pub use p4::{MutationError, mutate as mutate_p4};
pub use progress::{Ending, Observer, PassTally, ReduceError, Reduction};
pub use reduce::{MAX_INPUT_BYTES, count_tokens, passes, reduce};
pub use settings::{Execution, Settings};
