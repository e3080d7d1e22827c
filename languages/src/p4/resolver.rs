//! The state of one walk over a program: scopes, links and faults.

use rustc_hash::FxHashMap;

use super::syntax::{Kind, Role};
use super::types::Type;
use super::unit::{Fault, Links, Node, Unit};

pub const UNPARSED: &str = "text that does not parse";

#[derive(Default)]
pub(super) struct Resolver<'a> {
    /// For each name, its visible declarations with their scope's depth, innermost last.
    visible: FxHashMap<&'a [u8], Vec<(usize, Node<'a>)>>,
    /// The names that each open scope declares.
    scopes: Vec<Vec<&'a [u8]>>,
    pub errors: FxHashMap<&'a [u8], Node<'a>>,
    faults: Vec<Fault>,
    uses: Links,
    followers: Links,
    leaders: Links,
}

pub(super) fn resolve(mut unit: Unit) -> Unit {
    let mut resolver = Resolver::default();
    // Syntax errors come first, since they cause other faults.
    unit.all(Kind::Unparsed).for_each(|node| resolver.require(false, node, UNPARSED));
    resolver.scoped(|resolver| unit.programs().flat_map(Node::children).for_each(|item| resolver.visit(item)));
    let Resolver { faults, uses, followers, leaders, .. } = resolver;
    (unit.faults, unit.uses, unit.followers, unit.leaders) = (faults, uses, followers, leaders);
    unit
}

impl<'a> Resolver<'a> {
    pub fn scoped<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.push(Vec::new());
        let result = walk(self);
        for name in self.scopes.pop().unwrap_or_default() {
            self.visible.get_mut(name).and_then(Vec::pop);
        }
        result
    }

    pub fn declare(&mut self, declaration: Node<'a>) {
        let (name, depth) = (declaration.name(), self.scopes.len());
        let known = self.visible.entry(name).or_default();
        let overloads = |node: Node| node.child(Role::Parameters).is_some() && !node.is(Kind::Action);
        let clashes = known.last().is_some_and(|&(scope, other)| {
            scope == depth && !(overloads(other) && overloads(declaration)) && !other.is(Kind::Extern)
        });
        known.push((depth, declaration));
        if let Some(scope) = self.scopes.last_mut() {
            scope.push(name);
        }
        self.require(!clashes, declaration, "a name that is declared twice");
    }

    /// The declarations that an identifier or a `.name` may mean, innermost first.
    pub fn candidates(&self, name: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        let deepest = if name.is(Kind::GlobalName) { 1 } else { usize::MAX };
        let known = self.visible.get(identifier(name).text()).into_iter().flatten();
        known.rev().filter(move |(depth, _)| *depth <= deepest).map(|(_, declaration)| *declaration)
    }

    pub fn is_declared(&self, name: &[u8]) -> bool {
        self.visible.get(name).is_some_and(|declarations| !declarations.is_empty())
    }

    /// Records what an identifier, a `.name`, a member or a named type means.
    pub fn refer(&mut self, reference: Node<'a>, declaration: Option<Node<'a>>) -> Option<Node<'a>> {
        self.require(declaration.is_some(), reference, "a name that is not declared");
        let (name, index) = (identifier(reference), declaration?.index);
        name.facts().declaration.set(Some(index));
        reference.facts().declaration.set(Some(index));
        self.uses.entry(index).or_default().push(name.index);
        declaration
    }

    /// Refers to the innermost declaration that `fits`.
    pub fn look_up(&mut self, name: Node<'a>, fits: impl Fn(Node<'a>) -> bool) -> Option<Node<'a>> {
        let found = self.candidates(name).find(|&declaration| fits(declaration));
        self.refer(name, found)
    }

    pub fn follow(&mut self, follower: Node<'a>, leader: Node<'a>) {
        self.followers.entry(leader.index).or_default().push(follower.index);
        self.leaders.entry(follower.index).or_default().push(leader.index);
    }

    pub fn require(&mut self, holds: bool, node: Node<'a>, message: &'static str) {
        if !holds && !node.is_included() {
            self.faults.push(Fault { node: node.index, message });
        }
    }
}

pub(super) fn set_type(node: Node, ty: Type) -> Type {
    node.facts().ty.replace(ty.clone());
    ty
}

/// The identifier that does the naming in a reference.
fn identifier(reference: Node) -> Node {
    match reference.kind() {
        Kind::Member => reference.child(Role::Member),
        _ => reference.subtree().find(|node| node.is(Kind::Identifier)),
    }
    .unwrap_or(reference)
}
