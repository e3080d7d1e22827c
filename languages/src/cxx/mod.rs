//! The declarations of a C++ file and the names that they declare, found from tokens alone.
//!
//! Resolving C++ takes a compiler, so a name here is only a spelling. Any bytes give an outline.

mod brackets;
mod keywords;
mod scan;
#[cfg(test)]
mod tests;

use std::rc::Rc;

pub use self::brackets::Brackets;
pub use self::keywords::{is_reserved, takes_group};
use crate::lexer::{Source, Span, TokenKind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// A namespace or an `extern "C"` block.
    Namespace,
    Class,
    Enum,
    Function,
    /// `typedef` or `using`.
    Alias,
    Variable,
    /// `public:` and its like.
    Access,
    #[default]
    Other,
}

#[derive(Clone, Debug, Default)]
pub struct Item {
    pub form: Form,
    pub span: Span,
    /// The index of the class or namespace around it, which comes earlier in the outline.
    pub parent: Option<usize>,
    /// The tokens that it declares. For an operator this is the word `operator`.
    pub names: Vec<usize>,
    /// The last template parameter list, with its angle brackets.
    pub template: Option<Span>,
    /// From after the template heads to the body, the initialiser or the end.
    pub head: Span,
    /// With the parentheses.
    pub parameters: Option<Span>,
    /// Base classes or member initialisers, with the colon.
    pub clause: Option<Span>,
    /// With the braces.
    pub body: Option<Span>,
}

pub struct Outline {
    pub source: Rc<Source>,
    pub brackets: Brackets,
    pub items: Vec<Item>,
}

impl Outline {
    pub fn new(source: Rc<Source>) -> Self {
        let brackets = Brackets::new(&source);
        let items = scan::items(&source, &brackets);
        Self { source, brackets, items }
    }

    pub fn name(&self, item: &Item) -> &[u8] {
        item.names.first().map_or(&[], |&name| self.source.text(name))
    }

    pub fn is_name(&self, token: usize) -> bool {
        is_name(&self.source, token)
    }

    pub fn says(&self, item: &Item, words: &[&[u8]]) -> bool {
        let end = item.parameters.map_or(item.head.end, |list| list.start);
        (item.head.start..end).any(|token| words.contains(&self.source.text(token)))
    }

    pub fn is_member(&self, item: &Item) -> bool {
        item.parent.is_some_and(|parent| self.items[parent].form == Form::Class)
    }

    /// Whether it defines something that was declared elsewhere, as `A::f` does.
    pub fn is_qualified(&self, item: &Item) -> bool {
        let before = |name: usize| self.source.slice(Span::new(name.saturating_sub(2), name));
        item.names.first().is_some_and(|&name| before(name).ends_with(b"::") || before(name).ends_with(b"::~"))
    }

    /// The angle brackets after a word, unless they share a `>>` with another pair.
    pub fn arguments(&self, word: usize) -> Option<Span> {
        let close = self.brackets.closing(word + 1).filter(|_| self.source.text(word + 1) == b"<")?;
        (self.source.text(close) == b">").then(|| Span::new(word + 1, close + 1))
    }

    /// The comma-separated parts inside a pair of brackets.
    pub fn elements(&self, list: Span) -> Vec<Span> {
        let (mut elements, mut start, mut token) = (Vec::new(), list.start + 1, list.start + 1);
        while token + 1 < list.end {
            if self.source.text(token) == b"," {
                elements.push(Span::new(start, token));
                start = token + 1;
            }
            token = self.brackets.after(token);
        }
        elements.extend((start + 1 < list.end).then(|| Span::new(start, list.end - 1)));
        elements
    }
}

fn is_name(source: &Source, token: usize) -> bool {
    source.kind(token) == Some(TokenKind::Word) && !is_reserved(source.text(token))
}

/// Whether the text has something that a C parser cannot read.
pub fn goes_beyond_c(source: &Source) -> bool {
    let is_foreign = |token: usize| match source.text(token) {
        b"extern" => source.kind(token + 1) == Some(TokenKind::String),
        text => matches!(text, b"template" | b"namespace" | b"class" | b"::" | b"operator" | b"using" | b"virtual"),
    };
    source.all().indices().any(is_foreign)
}
