//! Reducing one failure.
