//! The campaign commands, run as a user runs them.

mod bisect;
mod blame;
mod decisions;
mod durability;
mod formats;
mod import;
mod listing;
mod manual;
mod running;
mod seeded;
mod support;
mod triage;
