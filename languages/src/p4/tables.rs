//! Resolves tables.

use super::resolver::{Resolver, set_type};
use super::syntax::{Kind, Role};
use super::types::Type;
use super::unit::Node;

impl<'a> Resolver<'a> {
    pub fn table(&mut self, table: Node<'a>) {
        set_type(table, Type::declared(table));
        let members = |kind| table.children().flat_map(move |property| property.children_of(kind));
        let keys: Vec<Node> = members(Kind::Key).collect();
        for &key in &keys {
            set_type(key, self.operand(key, Role::Value));
            if let Some(match_kind) = key.child(Role::MatchKind) {
                self.look_up(match_kind, |declaration| declaration.is(Kind::Enumerator));
            }
        }
        members(Kind::ListedAction).for_each(|listed| drop(self.operand(listed, Role::Value)));
        for entry in members(Kind::Entry) {
            self.keyset(entry, &keys);
            entry.children_of(Kind::Priority).flat_map(Node::children).for_each(|rank| drop(self.expression(rank)));
            self.require(!keys.is_empty(), entry, "an entry in a table with no key");
        }
        for row in members(Kind::Entry).chain(table.children_of(Kind::Property)) {
            self.operand(row, Role::Value);
            if let Some(value) = row.child(Role::Value)
                && (row.is(Kind::Entry) || row.name() == b"default_action")
            {
                self.follow_listed_action(row, value, table);
            }
        }
        let has_default = table.children().any(|row| row.name() == b"default_action") || self.is_declared(b"NoAction");
        self.require(has_default, table, "a table with no default action");
        self.require(table.children_of(Kind::Actions).next().is_some(), table, "a table with no list of actions");
    }

    /// Ties an entry, a default action or a switch case to the line that lists its action.
    pub fn follow_listed_action(&mut self, row: Node<'a>, reference: Node<'a>, table: Node<'a>) {
        let Some(action) = reference.declaration() else { return };
        let mut listed = table.children_of(Kind::Actions).flat_map(Node::children);
        match listed.find(|listed| listed.child(Role::Value).and_then(Node::declaration) == Some(action)) {
            Some(listed) => self.follow(row, listed),
            None => self.require(action.name() == b"NoAction", row, "an action that the table does not list"),
        }
    }
}
