//! Resolves functions and statements.

use std::rc::Rc;

use super::resolver::{BAD_RETURN, Resolver};
use super::syntax::{Kind, Role};
use super::types::Type;
use super::unit::{Node, SymbolKind};

impl Resolver<'_> {
    fn function(&mut self, node: u32) {
        let specifiers = self.specifiers(node);
        let Some(declarator) = self.child(node, Role::Declarator) else { return };
        let is_nested = !self.names.is_global();
        self.require(!is_nested, node, super::resolver::UNPARSED);
        let first_symbol = self.unit.symbols.len();
        let (name, ty) = self.declarator(declarator, specifiers.ty.clone(), true);
        let (Some(name), Some(signature)) = (name, ty.signature().filter(|_| !ty.is_pointer()).cloned()) else {
            return self.fault(node, super::resolver::UNPARSED);
        };
        // The function's name belongs outside the scope of its parameters.
        let is_parameter = |&index: &usize| {
            let symbol = &self.unit.symbols[index];
            symbol.kind == SymbolKind::Parameter && self.names.find_innermost(&symbol.name) == Some(index as u32)
        };
        let parameters: Vec<usize> = (first_symbol..self.unit.symbols.len()).filter(is_parameter).collect();
        self.close_scope();
        self.declare(name, SymbolKind::Function, ty, &specifiers);
        self.open_scope();
        for index in parameters {
            self.names.bind(self.unit.symbols[index].name.clone(), index as u32);
        }
        let outer_result = std::mem::replace(&mut self.result, signature.result.clone());
        let outer_labels = std::mem::take(&mut self.labels);
        self.declare_labels(node);
        for child in self.children(node) {
            match self.node(child).kind() {
                Kind::Declaration => self.declaration(child),
                Kind::Block => self.statements(child),
                _ => {}
            }
        }
        self.close_scope();
        (self.result, self.labels) = (outer_result, outer_labels);
    }

    fn declare_labels(&mut self, function: u32) {
        let labelled = self.node(function).subtree().filter(|node| node.is(Kind::Labelled));
        let names: Vec<u32> = labelled.filter_map(|node| node.child(Role::Name)).map(|name| name.index).collect();
        for node in names {
            let name: Rc<[u8]> = self.name(node).into();
            let symbol = self.new_symbol(SymbolKind::Label, name.clone(), Type::default());
            self.note_declaration(node, symbol);
            let is_new = self.labels.insert(name, symbol).is_none();
            self.require(is_new, node, "a label that is defined twice");
        }
    }

    fn statements(&mut self, parent: u32) {
        for child in self.children(parent) {
            match (self.node(child).kind(), self.node(child).role()) {
                (Kind::Name, _) => {}
                (_, Role::Condition) => self.condition(child),
                (kind, _) if kind.is_expression() => drop(self.expression(child)),
                _ => self.statement(child),
            }
            let has_effects = self.node(child).has_effects();
            self.unit.nodes[parent as usize].has_effects |= has_effects;
        }
    }

    pub fn statement(&mut self, node: u32) {
        let kind = self.node(node).kind();
        let is_inside = |allowed: fn(Kind) -> bool| self.node(node).ancestors().map(Node::kind).any(allowed);
        let is_placed = match kind {
            Kind::Break => is_inside(|kind| kind.is_loop() || kind == Kind::Switch),
            Kind::Continue => is_inside(Kind::is_loop),
            Kind::Case => is_inside(|kind| kind == Kind::Switch),
            Kind::Declaration => !self.node(node).parent_is(Kind::Labelled),
            _ => true,
        };
        self.require(is_placed, node, "a statement that is out of place");
        match kind {
            Kind::Function => self.function(node),
            Kind::Declaration => self.declaration(node),
            Kind::Record | Kind::Enum => drop(self.specifiers(node)),
            Kind::Block | Kind::For => {
                self.open_scope();
                self.statements(node);
                self.close_scope();
            }
            Kind::Goto => self.jump(node),
            Kind::Return => self.leave(node),
            Kind::Case => {
                self.statements(node);
                let case = self.node(node);
                let first = case.children().find(|child| child.role() != Role::Value);
                let is_followed =
                    first.map_or(case.following_siblings().next().is_some(), |first| !first.is(Kind::Declaration));
                self.require(is_followed, node, super::resolver::UNPARSED);
            }
            _ => self.statements(node),
        }
        let steers =
            matches!(kind, Kind::Return | Kind::Goto | Kind::Break | Kind::Continue | Kind::Labelled | Kind::Case);
        self.unit.nodes[node as usize].has_effects |= steers || kind.is_loop();
    }

    fn jump(&mut self, node: u32) {
        let Some(name) = self.child(node, Role::Name) else { return };
        match self.labels.get(self.name(name)) {
            Some(&label) => drop(self.note_use(name, label)),
            None => self.fault(node, "a jump to a label that does not exist"),
        }
    }

    fn leave(&mut self, node: u32) {
        let result = self.result.clone();
        match self.children(node).first() {
            Some(&value) => {
                let ty = self.expression(value);
                if result.is_void() {
                    self.require(ty.is_void(), node, BAD_RETURN);
                } else {
                    self.convert(value, &result);
                }
            }
            None => self.require(result.is_void() || result.is_unknown(), node, BAD_RETURN),
        }
    }
}
