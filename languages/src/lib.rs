//! Parsing, name resolution and types.

pub mod c;
pub mod p4;
