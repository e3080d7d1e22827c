//! C: a tolerant parse, with names resolved and expressions typed.

mod declarations;
mod expressions;
mod keywords;
pub mod literal;
mod outline;
mod resolver;
mod scopes;
mod statements;
mod syntax;
#[cfg(test)]
mod tests;
mod types;
mod unit;

use std::rc::Rc;

pub use keywords::{Keyword, keyword};
pub use syntax::{Kind, MAX_DEPTH, Role};
pub use types::{Form, Rank, Sign, Signature, Type};
pub use unit::{Fault, Member, Node, Record, Symbol, SymbolKind, Unit};

use crate::lexer::{Lexing, Source, TokenKind};

/// Stack that is enough for any walk over a tree of [`MAX_DEPTH`].
pub const STACK_BYTES: usize = 64 << 20;

/// Parses many versions of a program quickly: an item whose outline was seen before is not parsed again.
#[derive(Default)]
pub struct Parser {
    syntax: syntax::Syntax,
    headers: resolver::Headers,
}

impl Parser {
    /// Makes the names and types of preprocessed headers known to later parses.
    pub fn read_headers(&mut self, preprocessed: Vec<u8>) {
        self.headers = resolver::Headers::default();
        let unit = self.parse(Rc::new(Source::new(preprocessed, Lexing::Code)));
        self.headers = resolver::Headers::of(unit);
    }

    pub fn parse(&mut self, source: Rc<Source>) -> Unit {
        resolver::resolve(source, &mut self.syntax, &self.headers)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub line: usize,
    pub message: String,
}

/// The constraints that a program certainly breaks. Macros and unparsed text leave nothing certain.
pub fn problems(bytes: &[u8]) -> Vec<Problem> {
    let check = || {
        let unit = Parser::default().parse(Rc::new(Source::new(bytes, Lexing::Code)));
        let source = &unit.source;
        let is_macro_line = |index| {
            source.kind(index) == Some(TokenKind::Directive)
                && crate::lexer::words(source.text(index)).next() != Some(b"pragma")
        };
        if source.all().indices().any(is_macro_line) || unit.items().any(|item| item.is(Kind::Unparsed)) {
            return Vec::new();
        }
        let certain = unit.faults.iter().filter(|fault| !resolver::DOUBTFUL.contains(&fault.message));
        certain
            .take(20)
            .map(|fault| Problem { line: source.line(fault.token), message: fault.message.to_owned() })
            .collect()
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, check);
        thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_default()
    })
}
