//! Resolves statements and parser states.

use super::resolver::Resolver;
use super::syntax::{Kind, Role};
use super::types::Type;
use super::unit::Node;

impl<'a> Resolver<'a> {
    pub fn statement(&mut self, node: Node<'a>) {
        match node.kind() {
            Kind::Block | Kind::State | Kind::If | Kind::For | Kind::ForIn | Kind::CallStatement => {
                self.scoped(|resolver| node.children().for_each(|child| resolver.part(child)));
            }
            Kind::Assignment => self.assignment(node),
            Kind::Return => self.return_statement(node),
            Kind::Switch => self.switch(node),
            Kind::Transition => node.children().for_each(|child| self.part(child)),
            Kind::Select => self.select(node),
            _ => {}
        }
    }

    fn part(&mut self, node: Node<'a>) {
        match node.role() {
            Role::Condition => self.expect(node, &Type::Bool),
            Role::Target if !matches!(node.text(), b"accept" | b"reject") => {
                self.look_up(node, |state| state.is(Kind::State));
            }
            _ if node.is(Kind::KeyRange) => self.pattern(node, &Type::Unknown),
            _ if node.is_expression() => drop(self.expression(node)),
            _ => self.visit(node),
        }
    }

    fn assignment(&mut self, node: Node<'a>) {
        let (Some(left), Some(right)) = (node.child(Role::Left), node.child(Role::Right)) else { return };
        let ty = self.expression(left);
        self.require(left.is_lvalue(), left, "an assignment to what cannot be written");
        let is_shift = matches!(node.text_of(Role::Operator), b"<<=" | b">>=");
        self.expect(right, if is_shift { &Type::Unknown } else { &ty });
    }

    fn return_statement(&mut self, node: Node<'a>) {
        let result = node.enclosing(Kind::Function).map_or(Type::Void, Node::ty);
        match node.child(Role::Value) {
            Some(value) => self.expect(value, &result),
            None => self.require(result == Type::Void, node, "a return with no value"),
        }
    }

    fn switch(&mut self, node: Node<'a>) {
        let ty = node.child(Role::Value).map_or(Type::Unknown, |value| self.expression(value));
        for case in node.children_of(Kind::SwitchCase) {
            if let Some(label) = case.child(Role::Label).filter(|label| label.is_expression()) {
                if let Type::ActionRun(table) = ty {
                    self.expression(label);
                    self.follow_listed_action(case, label, node.unit.node(table));
                } else {
                    self.expect(label, &ty);
                }
            }
            case.child(Role::Body).into_iter().for_each(|body| self.statement(body));
        }
    }

    fn select(&mut self, node: Node<'a>) {
        let keys: Vec<Node> = node.list(Role::Arguments).collect();
        keys.iter().for_each(|&key| drop(self.expression(key)));
        for case in node.children_of(Kind::SelectCase) {
            self.keyset(case, &keys);
            case.child(Role::Target).into_iter().for_each(|target| self.part(target));
        }
    }

    /// Matches the patterns of a select case or a table entry to their keys.
    pub fn keyset(&mut self, row: Node<'a>, keys: &[Node<'a>]) {
        let Some(keyset) = row.child(Role::Keys) else { return };
        let is_row = keyset.is(Kind::KeyTuple) || (keyset.is(Kind::List) && keys.len() > 1);
        let patterns: Vec<Node> = if is_row { keyset.children().collect() } else { vec![keyset] };
        if patterns.len() != keys.len() {
            // One pattern may cover all keys, and one key may be a tuple.
            self.require(patterns.len() == 1 || keys.len() == 1, row, "the wrong number of keys");
            return patterns.into_iter().for_each(|pattern| self.pattern(pattern, &Type::Unknown));
        }
        for (pattern, &key) in patterns.into_iter().zip(keys) {
            self.pattern(pattern, &key.ty().underlying(key.unit));
            self.follow(pattern, key);
        }
    }

    fn pattern(&mut self, node: Node<'a>, ty: &Type) {
        if node.is(Kind::KeyRange) {
            node.children().for_each(|bound| self.expect(bound, ty));
        } else {
            self.expression(node);
            let is_set = node.declaration().is_some_and(|declaration| declaration.is(Kind::ValueSet));
            self.convert(node, if is_set { &Type::Unknown } else { ty });
        }
    }
}
