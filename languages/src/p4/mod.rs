//! P4-16: a tolerant parse, with names resolved and expressions typed.

mod calls;
mod declarations;
mod expressions;
pub mod includes;
mod literal;
mod resolver;
mod statements;
pub mod stf;
mod syntax;
mod tables;
#[cfg(test)]
mod tests;
mod types;
mod unit;

pub use literal::IntegerLiteral;
pub use resolver::UNPARSED;
pub use syntax::{Kind, MAX_DEPTH, Role};
pub use types::{Substitution, Type};
pub use unit::{Fault, Node, Unit};

/// Parses many versions of a program against the same included files.
#[derive(Default)]
pub struct Parser {
    syntax: syntax::Syntax,
    included: syntax::Tree,
}

impl Parser {
    /// Makes the declarations of preprocessed include files known to later parses.
    pub fn read_includes(&mut self, preprocessed: &[u8]) {
        self.included = self.syntax.parse(syntax::Tree::default(), preprocessed);
    }

    pub fn parse(&mut self, bytes: &[u8]) -> Unit {
        let tree = self.syntax.parse(self.included.clone(), bytes);
        resolver::resolve(Unit::new(tree, self.included.bytes.len()))
    }
}
