//! Cases, runs, traces and decisions on disk.

pub mod campaign;
pub mod reduction;
