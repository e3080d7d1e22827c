//! Workflows that join the oracle, the reducers, signatures and the store.

pub mod campaign;
pub mod reduction;
