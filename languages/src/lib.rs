//! Parsing, name resolution and types. Nothing here proposes an edit.

pub mod c;
pub mod cxx;
pub mod lexer;
pub mod p4;
