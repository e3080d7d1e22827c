//! Resolves declarations and the types written in them.

use super::resolver::{Resolver, set_type};
use super::syntax::{Kind, Role};
use super::types::Type;
use super::unit::Node;

impl<'a> Resolver<'a> {
    pub fn visit(&mut self, node: Node<'a>) {
        match node.kind() {
            Kind::Constant | Kind::Variable | Kind::Parameter | Kind::Field | Kind::ValueSet => self.value(node),
            Kind::Typedef => {
                let ty = self.declared_type(node);
                set_type(node, if node.text_of(Role::Keyword) == b"type" { Type::declared(node) } else { ty });
            }
            Kind::Enum => self.enumeration(node),
            Kind::ConstantSet => return self.constant_set(node),
            Kind::Instance => self.instance(node),
            Kind::Table => self.table(node),
            Kind::Extern => {
                self.declare(node);
                return self.generic(node);
            }
            Kind::Method => return self.generic(node),
            Kind::Record | Kind::Prototype | Kind::Parser | Kind::Control => self.generic(node),
            Kind::Function | Kind::ExternFunction | Kind::Action => self.generic(node),
            _ => return self.statement(node),
        }
        if !node.is(Kind::Field) {
            self.declare(node);
        }
    }

    /// A declaration with its own scope, which may start with type parameters and parameters.
    fn generic(&mut self, node: Node<'a>) {
        self.scoped(|resolver| {
            for parameter in node.list(Role::TypeParameters) {
                set_type(parameter, Type::declared(parameter));
                resolver.declare(parameter);
            }
            let result = node.child(Role::Type).map_or(Type::Void, |result| resolver.ty(result));
            set_type(node, if node.declares_type() { Type::declared(node) } else { result });
            node.list(Role::Parameters).chain(node.list(Role::Constructor)).for_each(|child| resolver.visit(child));
            resolver.scoped(|resolver| {
                node.children_of(Kind::State).for_each(|state| resolver.declare(state));
                let contents = node.children().filter(|child| matches!(child.role(), Role::Other | Role::Body));
                contents.for_each(|child| resolver.visit(child));
            });
        });
        match node.kind() {
            Kind::Parser => {
                let starts = node.children_of(Kind::State).any(|state| state.name() == b"start");
                self.require(starts, node, "a parser with no start state");
            }
            Kind::Function if node.ty() != Type::Void => {
                let returns = node.child(Role::Body).is_none_or(|body| !body.can_complete());
                self.require(returns, node, "a function that may not return its value");
            }
            _ => {}
        }
    }

    fn value(&mut self, node: Node<'a>) {
        let ty = set_type(node, self.declared_type(node));
        if let Some(size) = node.child(Role::Size) {
            self.expression(size);
        }
        if let Some(value) = node.child(Role::Value) {
            self.expect(value, &ty);
            node.facts().value.set(value.value().filter(|_| node.is(Kind::Constant)));
        }
    }

    /// The declaration's type with the dimensions that follow its name.
    pub fn declared_type(&mut self, node: Node<'a>) -> Type {
        let base = node.child(Role::Type).map_or(Type::Unknown, |ty| self.ty(ty));
        self.with_dimensions(base, node)
    }

    pub fn with_dimensions(&mut self, base: Type, node: Node<'a>) -> Type {
        let dimensions: Vec<Node> = node.children_of(Kind::Dimension).collect();
        dimensions.iter().rev().fold(base, |element, dimension| {
            Type::Array(element.into(), self.size(dimension.children().next())).bounded()
        })
    }

    fn size(&mut self, expression: Option<Node<'a>>) -> Option<u32> {
        self.expression(expression?);
        expression?.value()?.try_into().ok()
    }

    fn enumeration(&mut self, node: Node<'a>) {
        let underlying = self.declared_type(node);
        let ty = set_type(node, Type::declared(node));
        self.scoped(|resolver| {
            for enumerator in node.children_of(Kind::Enumerator) {
                if let Some(value) = enumerator.child(Role::Value) {
                    resolver.expect(value, &underlying);
                    enumerator.facts().value.set(value.value());
                }
                set_type(enumerator, ty.clone());
                resolver.declare(enumerator);
            }
        });
    }

    fn constant_set(&mut self, node: Node<'a>) {
        for enumerator in node.children_of(Kind::Enumerator) {
            if node.text_of(Role::Keyword) == b"error" {
                set_type(enumerator, Type::Error);
                self.errors.insert(enumerator.name(), enumerator);
            } else {
                set_type(enumerator, Type::MatchKind);
                self.declare(enumerator);
            }
        }
    }

    /// Resolves a written type.
    pub fn ty(&mut self, node: Node<'a>) -> Type {
        let ty = match node.kind() {
            Kind::BaseType => match node.text() {
                b"bool" => Type::Bool,
                b"error" => Type::Error,
                b"match_kind" => Type::MatchKind,
                b"string" => Type::String,
                b"int" => Type::Integer,
                b"bit" => Type::Bits { signed: false, width: 1 },
                _ => Type::Void,
            },
            Kind::SizedType => match (node.text_of(Role::Keyword), self.size(node.child(Role::Width))) {
                (_, None) => Type::Unknown,
                (b"varbit", Some(width)) => Type::Varbit(width),
                (keyword, Some(width)) => Type::Bits { signed: keyword == b"int", width },
            },
            Kind::NamedType => self.named_type(node),
            Kind::SpecializedType => self.specialized_type(node),
            Kind::ArrayType => {
                let element = node.child(Role::Base).map_or(Type::Unknown, |base| self.ty(base));
                self.with_dimensions(element, node)
            }
            Kind::Record | Kind::Enum => {
                self.visit(node);
                node.ty()
            }
            _ => Type::Unknown,
        };
        set_type(node, ty)
    }

    fn named_type(&mut self, node: Node<'a>) -> Type {
        let name = node.children().next().unwrap_or(node);
        let found = self.candidates(name).find(|&declaration| declaration.declares_type());
        if found.is_none() && node.role() == Role::Base && name.text() == b"list" {
            return Type::Unknown;
        }
        self.refer(node, found).map_or(Type::Unknown, Node::ty)
    }

    fn specialized_type(&mut self, node: Node<'a>) -> Type {
        let Some(base) = node.child(Role::Base) else { return Type::Unknown };
        let generic = self.ty(base).declaration(node.unit);
        let arguments = self.type_arguments(node, generic).into();
        match generic {
            Some(generic) => Type::Declared(generic.index, arguments),
            None if base.is(Kind::Keyword) => Type::Tuple(arguments),
            None => Type::Unknown,
        }
        .bounded()
    }

    /// Resolves the type arguments of a type or a call.
    pub fn type_arguments(&mut self, node: Node<'a>, generic: Option<Node<'a>>) -> Vec<Type> {
        let types: Vec<Type> = node.list(Role::TypeArguments).map(|argument| self.ty(argument)).collect();
        if let Some(generic) = generic.filter(|_| !types.is_empty()) {
            let parameters = || generic.list(Role::TypeParameters);
            self.require(parameters().count() == types.len(), node, "the wrong number of type arguments");
            node.list(Role::TypeArguments).zip(parameters()).for_each(|(argument, to)| self.follow(argument, to));
        }
        types
    }
}
