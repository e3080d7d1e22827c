//! Cases, runs, traces and decisions on disk.

pub mod reduction;
