//! Workflows that join the oracle, the reducers, signatures and the store.

pub mod bisect;
pub mod blame;
pub mod campaign;
pub mod experiment;
pub mod reduction;
