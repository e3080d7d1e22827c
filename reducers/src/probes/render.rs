//! Prints a C unit with some of its nodes replaced.

use std::collections::BTreeSet;
use std::ops::Range;

use nub_languages::c::{Kind, Node, Role, Unit};

/// The text that replaces a node.
pub struct Template<'a> {
    /// `@0`, `@1` and so on stand for the parts, which are themselves rewritten. The node may be a part of its own template.
    text: String,
    parts: Vec<Node<'a>>,
    /// Definitions that the text needs at the top of the file.
    helpers: Vec<String>,
}

impl<'a> Template<'a> {
    pub fn new(text: impl Into<String>, parts: impl IntoIterator<Item = Node<'a>>) -> Self {
        Self { text: text.into(), parts: parts.into_iter().collect(), helpers: Vec::new() }
    }

    pub fn needing(mut self, helper: impl Into<String>) -> Self {
        self.helpers.push(helper.into());
        self
    }
}

pub fn render<'a>(unit: &'a Unit, rule: impl FnMut(Node<'a>) -> Option<Template<'a>>) -> Vec<u8> {
    let mut printer = Printer { unit, rule, body: Vec::new(), helpers: BTreeSet::new() };
    printer.between(0..unit.source.bytes.len(), unit.items());
    let mut text: Vec<u8> = printer.helpers.into_iter().flat_map(|helper| (helper + "\n").into_bytes()).collect();
    // A byte order mark is legal only at the start.
    text.extend(printer.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&printer.body));
    text
}

/// Whether the program evaluates a node as it runs, so that a call may stand in its place.
pub fn runs(node: Node) -> bool {
    let is_static = |outer: Node| {
        outer.is(Kind::Declaration)
            && outer.declared_name().and_then(Node::symbol).is_none_or(|symbol| symbol.is_static)
    };
    let is_constant = |outer: Node| {
        matches!(
            outer.kind(),
            Kind::Sizeof
                | Kind::ArrayDeclarator
                | Kind::BitWidth
                | Kind::Enumerator
                | Kind::Designator
                | Kind::TypeName
                | Kind::InitList
        ) || outer.role() == Role::Value && outer.parent_is(Kind::Case)
            || is_static(outer)
            // A built-in function may look at how its argument is written.
            || outer.is(Kind::Arguments) && outer.parent().is_some_and(|call| call.text().starts_with(b"__builtin_"))
    };
    node.item().is(Kind::Function) && !is_constant(node) && !node.ancestors().any(is_constant)
}

/// Whether an expression's value is thrown away.
pub fn is_discarded(node: Node) -> bool {
    let outer = node.wrapped();
    match outer.parent() {
        Some(parent) if parent.is(Kind::Comma) => outer.role() == Role::Left || is_discarded(parent),
        Some(parent) if parent.is(Kind::For) => matches!(outer.role(), Role::Initialiser | Role::Step),
        _ => outer.parent_is(Kind::ExpressionStatement),
    }
}

struct Printer<'a, Rule> {
    unit: &'a Unit,
    rule: Rule,
    body: Vec<u8>,
    helpers: BTreeSet<String>,
}

impl<'a, Rule: FnMut(Node<'a>) -> Option<Template<'a>>> Printer<'a, Rule> {
    fn bytes_of(&self, node: Node) -> Range<usize> {
        let (tokens, span) = (&self.unit.source.tokens, node.span());
        tokens[span.start].start as usize..tokens[span.end - 1].end as usize
    }

    fn between(&mut self, bytes: Range<usize>, children: impl Iterator<Item = Node<'a>>) {
        let mut copied = bytes.start;
        for child in children.filter(|child| !child.span().is_empty()) {
            let inner = self.bytes_of(child);
            if inner.start >= copied {
                self.body.extend(&self.unit.source.bytes[copied..inner.start]);
                self.node(child);
                copied = inner.end;
            }
        }
        self.body.extend(&self.unit.source.bytes[copied.min(bytes.end)..bytes.end]);
    }

    fn node(&mut self, node: Node<'a>) {
        let Some(template) = (self.rule)(node) else { return self.between(self.bytes_of(node), node.children()) };
        self.helpers.extend(template.helpers);
        let mut pieces = template.text.split('@');
        self.body.extend(pieces.next().unwrap_or_default().bytes());
        for piece in pieces {
            let rest = piece.trim_start_matches(|letter: char| letter.is_ascii_digit());
            match template.parts[piece[..piece.len() - rest.len()].parse::<usize>().expect("a number after `@`")] {
                part if part == node => self.between(self.bytes_of(node), node.children()),
                part => self.node(part),
            }
            self.body.extend(rest.bytes());
        }
    }
}
