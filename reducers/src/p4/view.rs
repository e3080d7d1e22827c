//! A program as both nodes and tokens, with what may not be taken from it.

use std::collections::BTreeSet;
use std::rc::Rc;

use nub_languages::lexer::{Source, Span};
use nub_languages::p4::{Kind, Node, Role, Unit};

use crate::document::{Fragment, Splice};

pub struct View {
    pub unit: Unit,
    pub source: Rc<Source>,
    /// Tokens that other files rely on.
    pins: BTreeSet<usize>,
    /// Names that p4c looks up although the program does not write them.
    implied: Vec<&'static [u8]>,
}

impl View {
    pub fn new(unit: Unit, source: Rc<Source>) -> Self {
        let mut implied: Vec<&[u8]> = vec![b"main", b"start"];
        if unit.all(Kind::Table).any(|table| table.children().all(|row| row.name() != b"default_action")) {
            implied.push(b"NoAction");
        }
        let is_default = |case: Node| matches!(case.text_of(Role::Keys), b"default" | b"_");
        if unit.all(Kind::Select).any(|select| !select.children().any(is_default)) {
            implied.extend([&b"verify"[..], b"NoMatch"]);
        }
        Self { unit, source, pins: BTreeSet::new(), implied }
    }

    pub fn pin(&mut self, nodes: Vec<u32>) {
        self.pins = nodes.into_iter().map(|index| self.name_token(self.unit.node(index))).collect();
    }

    /// Whether changing these tokens would break another file.
    pub fn holds_a_pin(&self, span: Span) -> bool {
        self.pins.range(span.indices()).next().is_some()
    }

    /// The token that stands for a node: its name, or else its first.
    pub fn name_token(&self, node: Node) -> usize {
        self.span(node.child(Role::Name).unwrap_or(node)).start
    }

    /// Whether it may have uses that the resolver does not see.
    pub fn has_hidden_uses(&self, node: Node) -> bool {
        node.is_included()
            || self.pins.contains(&self.name_token(node))
            || self.implied.contains(&node.name())
            || self.unit.is_opaque_word(node.name())
    }

    pub fn is_unused(&self, declaration: Node) -> bool {
        let is_needed_method = declaration.is(Kind::Method) && declaration.followers().next().is_some();
        !self.has_hidden_uses(declaration) && outside_uses(declaration).next().is_none() && !is_needed_method
    }

    pub fn span(&self, node: Node) -> Span {
        self.source.span_of(node.range())
    }

    /// A node's first token that is not part of an annotation.
    pub fn after_annotations(&self, node: Node) -> usize {
        let last = node.children().take_while(|child| child.is(Kind::Annotation)).last();
        last.map_or(self.span(node).start, |last| self.span(last).end)
    }

    /// The tokens between a node's braces.
    pub fn inside_braces(&self, node: Node) -> Span {
        let span = self.span(node);
        let open = (self.after_annotations(node)..span.end).find(|&index| self.source.text(index) == b"{");
        open.map_or(Span::before(span.end), |open| Span::new(open + 1, (span.end - 1).max(open + 1)))
    }

    /// A copy of `span` with those of the sorted `splices` that lie inside it applied.
    pub fn copy(&self, span: Span, splices: &[Splice]) -> Vec<Fragment> {
        let (mut fragments, mut next) = (Vec::new(), span.start);
        for splice in splices.iter().filter(|splice| span.contains(splice.span)) {
            if splice.span.start >= next {
                fragments.push(Span::new(next, splice.span.start).into());
                fragments.extend(splice.with.iter().cloned());
                next = splice.span.end;
            }
        }
        fragments.push(Span::new(next, span.end).into());
        fragments
    }

    /// A copy of an expression that can stand anywhere. Brackets that are not needed are swept later.
    pub fn operand(&self, node: Node, splices: &[Splice]) -> Vec<Fragment> {
        let copy = self.copy(self.span(node), splices);
        if is_compound(node) { [vec!["(".into()], copy, vec![")".into()]].concat() } else { copy }
    }
}

pub fn is_compound(node: Node) -> bool {
    matches!(node.kind(), Kind::Binary | Kind::Conditional | Kind::Unary | Kind::Cast)
}

pub fn is_block(node: Node) -> bool {
    matches!(node.kind(), Kind::Parser | Kind::Control)
}

pub fn outside_uses(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    declaration.uses().filter(move |&name| !declaration.contains(name))
}

/// The expression or type that an identifier completes: `a.b` for `b`, and `.a` for `a`.
pub fn reference(name: Node<'_>) -> Node<'_> {
    let completes = |outer: &Node| matches!(outer.kind(), Kind::GlobalName | Kind::NamedType);
    match name.parent() {
        Some(member) if name.role() == Role::Member => member,
        _ => name.ancestors().take_while(completes).last().unwrap_or(name),
    }
}

/// The longest chain of members, indices, slices and calls that starts with `node`.
pub fn chain(mut node: Node<'_>) -> Node<'_> {
    while let Some(outer) = node.parent().filter(|outer| node.role() == Role::Base && outer.is_expression()) {
        node = outer;
    }
    node
}

/// The parameter that an expression is the argument of.
pub fn parameter_of(node: Node<'_>) -> Option<Node<'_>> {
    let argument = node.parent().filter(|outer| outer.is(Kind::NamedValue)).unwrap_or(node);
    argument.leaders().find(|leader| leader.is(Kind::Parameter))
}

/// Whether an expression, or a part of it, is assigned to or passed for output.
pub fn is_written(node: Node) -> bool {
    let whole = chain(node);
    (whole.role() == Role::Left && whole.parent_is(Kind::Assignment))
        || parameter_of(whole).is_some_and(Node::is_written)
        || (whole != node && whole.is(Kind::Call))
}
