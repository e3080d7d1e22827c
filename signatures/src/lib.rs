//! Signatures from logs; ribbons, clusters and estimates.

pub mod cluster;
pub mod estimate;
mod log;
pub mod ranking;
mod ribbon;
mod versions;

pub use log::{Classification, Classifier, Rule, RuleError, Signature, classify};
pub use ribbon::{Mark, Ribbon};
pub use versions::natural_order;
