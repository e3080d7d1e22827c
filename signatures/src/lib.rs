//! Signatures from logs; ribbons, clusters and estimates.

mod log;

pub use log::{Classification, Classifier, Rule, RuleError, Signature, classify};
