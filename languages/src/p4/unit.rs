//! A parsed and resolved program, and a cursor for walking it.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::syntax::{Kind, Role, Shape, Tree};
use super::types::Type;
use crate::lexer::words;

/// What the resolver found out about a node.
#[derive(Default)]
pub(super) struct Facts {
    pub declaration: Cell<Option<u32>>,
    pub ty: RefCell<Type>,
    pub value: Cell<Option<i128>>,
}

/// A rule of the language that the program breaks.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub node: u32,
    pub message: &'static str,
}

pub(super) type Links = FxHashMap<u32, Vec<u32>>;

pub struct Unit {
    pub faults: Vec<Fault>,
    tree: Tree,
    /// The text before this offset comes from included files.
    included: usize,
    facts: Vec<Facts>,
    opaque_words: FxHashSet<Vec<u8>>,
    pub(super) uses: Links,
    pub(super) followers: Links,
    pub(super) leaders: Links,
}

impl Unit {
    pub(super) fn new(tree: Tree, included: usize) -> Self {
        let own = tree.opaque.iter().filter(|range| range.start >= included).map(|range| &tree.bytes[range.clone()]);
        // Quoted text names no declaration, and neither does an included file's name.
        let own = own.filter(|text| !text.starts_with(b"#include")).flat_map(|text| text.split_str("\"").step_by(2));
        Self {
            faults: Vec::new(),
            included,
            facts: tree.shapes.iter().map(|_| Facts::default()).collect(),
            opaque_words: own.flat_map(words).map(<[u8]>::to_vec).collect(),
            uses: Links::default(),
            followers: Links::default(),
            leaders: Links::default(),
            tree,
        }
    }

    pub fn node(&self, index: u32) -> Node<'_> {
        Node { unit: self, index }
    }

    /// The program's own text.
    pub fn bytes(&self) -> &[u8] {
        &self.tree.bytes[self.included..]
    }

    /// The included files, if any were read, and then the program.
    pub fn programs(&self) -> impl Iterator<Item = Node<'_>> {
        self.siblings(0, self.tree.shapes.len() as u32)
    }

    /// The program's own nodes, parents before their children.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        self.programs().last().into_iter().flat_map(Node::subtree)
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = Node<'_>> {
        self.nodes().filter(move |node| node.is(kind))
    }

    /// The top-level declaration with a name.
    pub fn global(&self, name: &str) -> Option<Node<'_>> {
        self.programs().flat_map(Node::children).find(|item| item.name() == name.as_bytes())
    }

    /// Whether a word occurs in a directive, in an annotation or in text that did not parse.
    pub fn is_opaque_word(&self, word: &[u8]) -> bool {
        self.opaque_words.contains(word)
    }

    fn siblings(&self, first: u32, limit: u32) -> impl Iterator<Item = Node<'_>> {
        let within = move |index: u32| (index < limit).then(|| self.node(index));
        std::iter::successors(within(first), move |node| within(node.shape().after))
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub unit: &'a Unit,
    pub index: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl std::fmt::Debug for Node<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:?} `{}`", self.kind(), self.text().as_bstr())
    }
}

/// Syntax.
impl<'a> Node<'a> {
    fn shape(self) -> &'a Shape {
        &self.unit.tree.shapes[self.index as usize]
    }

    pub fn kind(self) -> Kind {
        self.shape().kind
    }

    pub fn is(self, kind: Kind) -> bool {
        self.kind() == kind
    }

    pub fn role(self) -> Role {
        self.shape().role
    }

    pub fn is_included(self) -> bool {
        self.shape().bytes.start < self.unit.included
    }

    /// Where it lies in [`Unit::bytes`]. Empty for an included node.
    pub fn range(self) -> Range<usize> {
        let Range { start, end } = self.shape().bytes;
        start.saturating_sub(self.unit.included)..end.saturating_sub(self.unit.included)
    }

    pub fn text(self) -> &'a [u8] {
        &self.unit.tree.bytes[self.shape().bytes.clone()]
    }

    /// The text of the child with a role; empty if there is none.
    pub fn text_of(self, role: Role) -> &'a [u8] {
        self.child(role).map_or(&[], Self::text)
    }

    /// The name that it declares; empty if it declares none.
    pub fn name(self) -> &'a [u8] {
        if self.is_type_parameter() { self.text() } else { self.text_of(Role::Name) }
    }

    pub fn is_type_parameter(self) -> bool {
        self.parent_is(Kind::TypeParameters)
    }

    pub fn declares_type(self) -> bool {
        use Kind::{Control, Enum, Extern, Parser, Prototype, Record, Typedef};
        matches!(self.kind(), Record | Enum | Typedef | Extern | Prototype | Parser | Control)
            || self.is_type_parameter()
    }

    pub fn parent(self) -> Option<Self> {
        self.shape().parent.map(|index| self.unit.node(index))
    }

    pub fn parent_is(self, kind: Kind) -> bool {
        self.parent().is_some_and(|parent| parent.is(kind))
    }

    /// From the parent outwards.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    pub fn enclosing(self, kind: Kind) -> Option<Self> {
        self.ancestors().find(|node| node.is(kind))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.unit.siblings(self.index + 1, self.shape().after)
    }

    pub fn child(self, role: Role) -> Option<Self> {
        self.children().find(|child| child.role() == role)
    }

    pub fn children_of(self, kind: Kind) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.is(kind))
    }

    /// The members of the list with a role, such as a function's parameters.
    pub fn list(self, role: Role) -> impl Iterator<Item = Self> {
        self.child(role).into_iter().flat_map(Self::children)
    }

    pub fn next_sibling(self) -> Option<Self> {
        self.unit.siblings(self.shape().after, self.parent()?.shape().after).next()
    }

    /// This node and all below it.
    pub fn subtree(self) -> impl Iterator<Item = Self> {
        (self.index..self.shape().after).map(move |index| self.unit.node(index))
    }

    pub fn contains(self, other: Self) -> bool {
        (self.index..self.shape().after).contains(&other.index)
    }

    /// What stands between the brackets of the annotation `@name`, if the node has it.
    pub fn annotation(self, name: &str) -> Option<&'a [u8]> {
        let found = self.children_of(Kind::Annotation).find(|own| words(own.text()).next() == Some(name.as_bytes()))?;
        let body = found.text().split_once_str("(").and_then(|(_, rest)| rest.strip_suffix(b")"));
        Some(body.unwrap_or_default().trim())
    }

    /// The name that `@name` gives it, or else its own. A leading `.` makes it absolute.
    pub fn control_plane_name(self) -> &'a [u8] {
        self.annotation("name").map_or_else(|| self.name(), |quoted| quoted.trim_with(|letter| letter == '"'))
    }

    /// The value of `name = value` in a call or a list, or else this node.
    pub fn unnamed(self) -> Self {
        self.child(Role::Value).filter(|_| self.is(Kind::NamedValue)).unwrap_or(self)
    }

    /// Whether it is an expression. Most identifiers that are not have a role that says so.
    pub fn is_expression(self) -> bool {
        match self.kind() {
            Kind::Identifier | Kind::GlobalName => {
                !matches!(self.role(), Role::Name | Role::Member | Role::Target | Role::MatchKind)
                    && ![Kind::NamedType, Kind::GlobalName, Kind::TypeParameters].iter().any(|&k| self.parent_is(k))
            }
            Kind::NamedValue | Kind::Arguments => false,
            kind => kind as u8 > Kind::Identifier as u8,
        }
    }
}

/// Meaning.
impl<'a> Node<'a> {
    pub(super) fn facts(self) -> &'a Facts {
        &self.unit.facts[self.index as usize]
    }

    fn linked(self, links: &'a Links) -> impl Iterator<Item = Self> {
        links.get(&self.index).into_iter().flatten().map(move |&index| self.unit.node(index))
    }

    /// The type of an expression or a declared value, the result of a function, or what a type names.
    pub fn ty(self) -> Type {
        self.facts().ty.borrow().clone()
    }

    /// The value of an integer that is known when compiling.
    pub fn value(self) -> Option<i128> {
        self.facts().value.get()
    }

    /// What a name, a member or a named type refers to, or what a call or an instance invokes.
    pub fn declaration(self) -> Option<Self> {
        self.facts().declaration.get().map(|index| self.unit.node(index))
    }

    /// The identifiers that refer to this declaration.
    pub fn uses(self) -> impl Iterator<Item = Self> {
        self.linked(&self.unit.uses)
    }

    /// The nodes that exist only to match this one: a parameter's arguments, a field's initialisers, a key's column,
    /// a listed action's entries, the parameter of a control that is passed for a prototype.
    pub fn followers(self) -> impl Iterator<Item = Self> {
        self.linked(&self.unit.followers)
    }

    /// The nodes that this one follows.
    pub fn leaders(self) -> impl Iterator<Item = Self> {
        self.linked(&self.unit.leaders)
    }

    /// Whether a table's property or entries are marked `const`.
    pub fn is_const(self) -> bool {
        let start = self.children().take_while(|child| child.is(Kind::Annotation)).last();
        let skipped = start.map_or(0, |last| last.shape().bytes.end - self.shape().bytes.start);
        words(&self.text()[skipped..]).next() == Some(b"const")
    }

    /// Whether a parameter is `out` or `inout`.
    pub fn is_written(self) -> bool {
        self.text_of(Role::Direction).ends_with(b"out")
    }

    /// Whether a call may leave out a parameter's argument.
    pub fn is_optional(self) -> bool {
        self.child(Role::Value).is_some() || self.annotation("optional").is_some()
    }

    /// Whether it can be assigned to. It errs towards yes.
    pub fn is_lvalue(self) -> bool {
        match self.kind() {
            Kind::Identifier | Kind::GlobalName => {
                self.declaration().is_none_or(|declaration| match declaration.kind() {
                    Kind::Parameter => declaration.is_written(),
                    kind => kind == Kind::Variable,
                })
            }
            Kind::Member | Kind::Index | Kind::Slice => self.child(Role::Base).is_none_or(Self::is_lvalue),
            Kind::Parenthesized => self.children().all(Self::is_lvalue),
            kind => matches!(kind, Kind::DontCare | Kind::Unparsed),
        }
    }

    /// Whether control can leave a statement by its end.
    pub fn can_complete(self) -> bool {
        match self.kind() {
            Kind::Return => false,
            Kind::Block => self.children().all(Self::can_complete),
            Kind::If => [Role::Then, Role::Else].iter().any(|&role| self.child(role).is_none_or(Self::can_complete)),
            Kind::Switch => {
                !self.children().any(|case| case.text_of(Role::Label) == b"default")
                    || self.children().filter_map(|case| case.child(Role::Body)).any(Self::can_complete)
            }
            _ => true,
        }
    }
}
