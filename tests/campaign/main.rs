//! The campaign commands, run as a user runs them.

mod decisions;
mod durability;
mod formats;
mod import;
mod listing;
mod support;
