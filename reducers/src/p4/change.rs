//! Builds one move. Removing a node also removes or repairs all that depends on it.
//!
//! Commas between list elements are left for the sweep, so that moves on neighbours do not overlap.

use std::cmp::Reverse;

use nub_languages::lexer::Span;
use nub_languages::p4::{Kind, Node, Role};
use rustc_hash::FxHashSet;

use super::constants::{number, replacements};
use super::view::{View, chain, is_block, parameter_of, reference};
use crate::document::{Fragment, Splice};

/// A removal that spreads to more nodes than this is given up.
const MAX_SPREAD: usize = 2000;

pub struct Change<'a> {
    view: &'a View,
    splices: Vec<Splice>,
    removed: FxHashSet<u32>,
    /// Removed nodes whose dependants are still to be dealt with.
    pending: Vec<Node<'a>>,
    is_blocked: bool,
}

impl<'a> Change<'a> {
    pub fn new(view: &'a View) -> Self {
        Self { view, splices: Vec::new(), removed: FxHashSet::default(), pending: Vec::new(), is_blocked: false }
    }

    pub fn splice(&mut self, span: Span, with: Vec<Fragment>) -> &mut Self {
        self.splices.push(Splice { span, with });
        self
    }

    /// Replaces a node and nothing else; the caller sees to its uses.
    pub fn replace(&mut self, node: Node<'a>, with: Vec<Fragment>) -> &mut Self {
        self.is_blocked |= node.is_included();
        self.removed.insert(node.index);
        self.splice(self.view.span(node), with)
    }

    pub fn write(&mut self, node: Node<'a>, text: impl Into<Fragment>) -> &mut Self {
        self.replace(node, vec![text.into()])
    }

    /// Keeps only `inner` of `outer`, between two texts. Other moves can still change `inner`.
    pub fn unwrap(&mut self, outer: Node<'a>, inner: Span, before: &str, after: &str) -> &mut Self {
        self.splices.extend(Splice::around(self.view.span(outer), inner, before, after));
        self
    }

    /// Deletes a node and nothing else, leaving valid syntax.
    pub fn delete(&mut self, node: Node<'a>) -> &mut Self {
        self.is_blocked |= node.is_included();
        let span = self.view.span(node);
        match (node.role(), node.parent().map(Node::kind)) {
            (Role::Else, Some(Kind::If)) | (Role::Value, Some(Kind::Variable | Kind::Parameter)) => {
                let lead = (0..span.start).rfind(|&index| !self.view.source.tokens[index].is_trivia());
                self.splice(Span::new(lead.unwrap_or(span.start), span.end), Vec::new())
            }
            (Role::Then, _) | (Role::Body, Some(Kind::For | Kind::ForIn)) => self.write(node, ";"),
            (Role::Body, _) => self.splice(self.view.inside_braces(node), Vec::new()),
            _ => self.replace(node, Vec::new()),
        }
    }

    /// Deletes a node with its uses and followers.
    pub fn remove(&mut self, node: Node<'a>) -> &mut Self {
        if !self.removed.contains(&node.index) {
            self.delete(node).removed.insert(node.index);
            self.pending.push(node);
        }
        self
    }

    /// `None` if something that must stay depends on what is removed.
    pub fn splices(&mut self) -> Option<Vec<Splice>> {
        while let Some(node) = self.pending.pop().filter(|_| !self.is_blocked) {
            self.is_blocked |= self.removed.len() > MAX_SPREAD;
            self.spread(node);
        }
        let mut splices = std::mem::take(&mut self.splices);
        splices.sort_by_key(|splice| (splice.span.start, !splice.span.is_empty(), Reverse(splice.span.end)));
        splices.dedup_by(|later, earlier| later.span.start < earlier.span.end);
        (!self.is_blocked && !splices.iter().any(|splice| self.view.holds_a_pin(splice.span))).then_some(splices)
    }

    fn is_removed(&self, node: Node) -> bool {
        node.ancestors().chain([node]).any(|outer| self.removed.contains(&outer.index))
    }

    fn spread(&mut self, node: Node<'a>) {
        match node.kind() {
            Kind::Parameter => node.leaders().for_each(|leader| _ = self.remove(leader)),
            Kind::Key => self.remove_if_emptied(node, |table| table.children_of(Kind::Entries).next()),
            Kind::Enumerator if node.parent_is(Kind::Enum) => self.remove_if_emptied(node, |_| node.parent()),
            _ => {}
        }
        // The parameters of a whole block that goes are not dropped from its prototype.
        let leaders = node.subtree().filter(|&inner| inner == node || !inner.is(Kind::Parameter));
        for (leader, follower) in leaders.flat_map(|leader| leader.followers().map(move |follower| (leader, follower)))
        {
            match follower.kind() {
                _ if self.is_removed(follower) => {}
                Kind::Call if leader.is(Kind::Method) => self.discard(chain(follower)),
                _ if follower.role() == Role::Keys => _ = self.write(follower, "_"),
                _ => _ = self.remove(follower),
            }
        }
        for name in node.subtree().flat_map(Node::uses) {
            if !self.is_removed(name) {
                self.lose(name);
            }
        }
    }

    /// Once the last node of a kind has gone from its list, removes what `dependant` finds in the list's owner.
    fn remove_if_emptied(&mut self, node: Node<'a>, dependant: impl Fn(Node<'a>) -> Option<Node<'a>>) {
        let Some(list) = node.parent() else { return };
        if list.children_of(node.kind()).all(|member| self.is_removed(member)) {
            list.parent().and_then(dependant).into_iter().for_each(|dependant| _ = self.remove(dependant));
        }
    }

    /// Deals with an identifier whose declaration goes.
    fn lose(&mut self, name: Node<'a>) {
        let whole = reference(name);
        match (name.role(), whole.parent()) {
            (Role::Target, Some(transition)) if transition.is(Kind::Transition) => _ = self.write(name, "accept"),
            (Role::Target | Role::MatchKind | Role::Name, Some(owner)) => _ = self.remove(owner),
            _ if whole.is(Kind::NamedType) => match whole.ancestors().find(|outer| !outer.kind().is_type()) {
                Some(instance) if instance.is(Kind::Instance) => _ = self.remove(instance),
                _ => self.is_blocked = true,
            },
            _ => self.discard(chain(whole)),
        }
    }

    /// Replaces an expression by a constant, or else gives up the smallest thing around it that can go.
    fn discard(&mut self, expression: Node<'a>) {
        let constants = replacements(expression);
        let same_value = expression.value().and_then(|value| number(expression, value));
        if let Some(simplest) = constants.into_iter().next() {
            self.write(expression, same_value.unwrap_or(simplest));
            return;
        }
        let Some(parent) = expression.parent() else { return };
        match parent.kind() {
            Kind::Variable | Kind::Parameter => _ = self.remove(expression),
            Kind::Arguments => self.discard_argument(expression, parent),
            Kind::NamedValue | Kind::KeyTuple | Kind::KeyRange => self.discard(parent),
            Kind::Dimension | Kind::SizedType => self.is_blocked = true,
            _ if parent.is_expression() => self.discard(chain(parent)),
            _ => _ = self.remove(parent),
        }
    }

    fn discard_argument(&mut self, argument: Node<'a>, list: Node<'a>) {
        let Some(call) = list.parent() else { return };
        let passes_block =
            argument.ty().declaration(argument.unit).is_some_and(|ty| is_block(ty) || ty.is(Kind::Prototype));
        match (call.kind(), parameter_of(argument).filter(|_| passes_block)) {
            (_, Some(parameter)) => _ = self.remove(parameter),
            (Kind::Select, _) if list.children().count() > 1 => _ = self.remove(argument),
            (Kind::Select, _) => {
                let first = call.children().find_map(|case| case.child(Role::Target));
                let target = first.map_or("accept".into(), |target| self.view.span(target).into());
                self.replace(call, vec![target, ";".into()]);
            }
            (Kind::Call, _) => self.discard(chain(call)),
            _ => {
                self.is_blocked |= call.name() == b"main";
                self.remove(call);
            }
        }
    }
}
