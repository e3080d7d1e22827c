//! Types expressions and checks their constraints.

use std::rc::Rc;

use super::keywords::keyword;
use super::literal;
use super::resolver::{INCOMPATIBLE, Resolver, UNDECLARED};
use super::syntax::{Kind, Role};
use super::types::{Form, Rank, Sign, Type};
use super::unit::{Member, NONE, Node, SymbolKind, Unit};
use crate::lexer::TokenKind;

const BAD_OPERAND: &str = "an operand of the wrong type";

impl Resolver<'_> {
    pub fn expression(&mut self, node: u32) -> Type {
        self.bind_postfix_first(node);
        let ty = match self.node(node).kind() {
            Kind::Identifier | Kind::Literal => self.leaf(node),
            Kind::Paren => self.parenthesised(node),
            Kind::Comma => {
                self.operand(node, Role::Left);
                self.operand(node, Role::Right).value()
            }
            Kind::Assign => self.assignment(node),
            Kind::Conditional => self.conditional(node),
            Kind::Binary => {
                self.operand(node, Role::Left);
                self.operand(node, Role::Right);
                self.binary(node, false)
            }
            Kind::Unary | Kind::Indirect | Kind::Update => self.unary(node),
            Kind::Cast | Kind::CompoundLiteral | Kind::Sizeof => self.with_type_name(node),
            Kind::Index => {
                let (base, index) = (self.operand(node, Role::Operand), self.operand(node, Role::Index));
                let (base, index) = if base.is_integer() { (index, base) } else { (base, index) };
                self.require(index.is_integer() || index.is_unknown(), node, BAD_OPERAND);
                self.target(node, &base)
            }
            Kind::Call => self.call(node),
            Kind::Select => {
                let mut base = self.operand(node, Role::Operand);
                if self.node(node).operator() == b"->" {
                    base = self.target(node, &base);
                }
                self.child(node, Role::Name).map(|name| self.member(name, &base)).unwrap_or_default()
            }
            _ => {
                self.statement(node);
                Type::default()
            }
        };
        self.set_type(node, &ty);
        let view = self.node(node);
        let has_effects = match view.kind() {
            Kind::Assign | Kind::Update | Kind::Call | Kind::Opaque => true,
            Kind::Sizeof => false,
            _ if view.is_address() => {
                view.subtree().any(|below| matches!(below.kind(), Kind::Assign | Kind::Update | Kind::Call))
            }
            _ => ty.is_volatile || view.children().any(|child| child.has_effects()),
        };
        self.unit.nodes[node as usize].has_effects = has_effects;
        ty
    }

    /// The grammar reads `-a++` as `(-a)++`.
    fn bind_postfix_first(&mut self, node: u32) {
        let outer = self.node(node);
        let is_misread = |inner: &Node<'_>| inner.is(Kind::Unary) && inner.span().start == outer.span().start;
        let Some(inner) = outer.first_child().filter(|inner| outer.is(Kind::Update) && is_misread(inner)) else {
            return;
        };
        let (inner, start, end) = (inner.index as usize, inner.span().start as u32 + 1, outer.span().end as u32);
        self.unit.nodes[node as usize].kind = Kind::Unary;
        let update = &mut self.unit.nodes[inner];
        (update.kind, update.start, update.end) = (Kind::Update, start, end);
    }

    fn operand(&mut self, node: u32, role: Role) -> Type {
        self.child(node, role).map(|child| self.expression(child)).unwrap_or_default()
    }

    pub fn condition(&mut self, node: u32) {
        let ty = self.expression(node).value();
        self.require(ty.is_scalar() || ty.is_unknown(), node, "a condition that is not a scalar");
    }

    /// Checks that an already typed expression may be assigned to `target`.
    pub fn convert(&mut self, node: u32, target: &Type) {
        let value = self.node(node);
        let fits = target.accepts(value.ty()) || (target.is_pointer() && value.constant() == Some(0));
        self.require(fits, node, INCOMPATIBLE);
    }

    fn leaf(&mut self, node: u32) -> Type {
        let source = self.unit.source.clone();
        let span = self.node(node).span();
        let text = source.text(span.start);
        let (kind, ty) = match source.kind(span.start) {
            Some(TokenKind::Number) => (Kind::Literal, literal::number_type(text)),
            Some(TokenKind::Character) => (Kind::Literal, Type::int()),
            Some(TokenKind::String) if text.starts_with(b"\"") => {
                (Kind::Literal, Form::Array(Rc::new(Form::Integer(Rank::Char, Sign::Plain).into()), None).into())
            }
            Some(TokenKind::String) => (Kind::Literal, Type::default()),
            Some(TokenKind::Word) if span.len() == 1 && keyword(text).is_none() => {
                (Kind::Identifier, self.identifier(node, text))
            }
            _ => {
                self.mention_words(node, span);
                (Kind::Opaque, Type::default())
            }
        };
        self.unit.nodes[node as usize].kind = kind;
        ty
    }

    fn identifier(&mut self, node: u32, name: &[u8]) -> Type {
        let Some(symbol) = self.find_name(name) else {
            self.require(name.starts_with(b"__"), node, UNDECLARED);
            return Type::default();
        };
        self.note_use(node, symbol)
    }

    fn parenthesised(&mut self, node: u32) -> Type {
        let Some(&inner) = self.children(node).first() else { return Type::default() };
        if !self.node(inner).is(Kind::Block) {
            return self.expression(inner);
        }
        self.statement(inner);
        let last = self.node(inner).children().last().filter(|last| last.is(Kind::ExpressionStatement));
        last.and_then(|last| last.first_child()).map_or(Form::Void.into(), |value| value.ty().value())
    }

    fn target(&mut self, node: u32, pointer: &Type) -> Type {
        let target = pointer.value().target().cloned();
        self.require(target.is_some() || pointer.is_unknown(), node, BAD_OPERAND);
        target.unwrap_or_default()
    }

    pub fn member(&mut self, name: u32, record: &Type) -> Type {
        let Some(member) = find_member(&self.unit, record, self.name(name)).cloned() else {
            self.require(record.is_unknown(), name, "a member that does not exist");
            return Type::default();
        };
        if member.symbol != NONE {
            self.note_use(name, member.symbol);
        }
        member.ty.qualified(record.is_const, record.is_volatile)
    }

    fn require_modifiable(&mut self, node: u32) {
        let target = self.node(node);
        let ty = target.ty();
        let is_object = !matches!(ty.form, Form::Array(..) | Form::Function(_) | Form::Void);
        let holds = target.is_lvalue() && is_object && !has_const(&self.unit, ty);
        self.require(holds, node, "a write to something that cannot be modified");
    }

    fn assignment(&mut self, node: u32) -> Type {
        let ty = self.operand(node, Role::Left).value();
        self.operand(node, Role::Right);
        if let (Some(left), Some(right)) = (self.child(node, Role::Left), self.child(node, Role::Right)) {
            self.require_modifiable(left);
            if self.node(node).operator() == b"=" {
                self.convert(right, &ty);
            } else {
                let result = self.binary(node, true);
                self.require(ty.accepts(&result), node, INCOMPATIBLE);
            }
        }
        ty
    }

    fn conditional(&mut self, node: u32) -> Type {
        if let Some(test) = self.child(node, Role::Condition) {
            self.condition(test);
        }
        let (first, second) = (self.operand(node, Role::Body).value(), self.operand(node, Role::Alternative).value());
        let is_null = |role| self.node(node).child(role).is_some_and(|branch| branch.constant() == Some(0));
        if first.is_arithmetic() && second.is_arithmetic() {
            first.common(&second)
        } else if first.is_unknown() || second.is_unknown() {
            Type::default()
        } else if first.is_pointer() && is_null(Role::Alternative) {
            first
        } else if second.is_pointer() && is_null(Role::Body) {
            second
        } else {
            self.require(first.accepts(&second) || first.is_void() || second.is_void(), node, INCOMPATIBLE);
            if second.target().is_some_and(Type::is_void) { second } else { first }
        }
    }

    fn binary(&mut self, node: u32, assigns: bool) -> Type {
        let view = self.node(node);
        let (Some(left_node), Some(right_node)) = (view.child(Role::Left), view.child(Role::Right)) else {
            return Type::default();
        };
        let (left, right) = (left_node.ty().value(), right_node.ty().value());
        let operator = &view.operator()[..view.operator().len() - usize::from(assigns)];
        let arithmetic = left.is_arithmetic() && right.is_arithmetic();
        let integers = left.is_integer() && right.is_integer();
        let (holds, ty) = match operator {
            b"&&" | b"||" => (left.is_scalar() && right.is_scalar(), Type::int()),
            b"==" | b"!=" | b"<" | b">" | b"<=" | b">=" => {
                let with_null = (left.is_pointer() && right_node.constant() == Some(0))
                    || (right.is_pointer() && left_node.constant() == Some(0));
                let pointers = left.is_pointer() && left.accepts(&right);
                if left.is_scalar() && right.is_scalar() {
                    self.require(arithmetic || pointers || with_null, node, INCOMPATIBLE);
                }
                (left.is_scalar() && right.is_scalar(), Type::int())
            }
            b"+" | b"-" if left.is_pointer() && right.is_integer() => (true, left.clone()),
            b"+" if left.is_integer() && right.is_pointer() => (true, right.clone()),
            b"-" if left.is_pointer() => {
                (right.is_pointer() && left.accepts(&right), Form::Integer(Rank::Long, Sign::Signed).into())
            }
            b"+" | b"-" | b"*" | b"/" => (arithmetic, left.common(&right)),
            b"<<" | b">>" => (integers, left.promoted()),
            _ => (integers, left.common(&right)),
        };
        if left.is_unknown() || right.is_unknown() {
            return Type::default();
        }
        self.require(holds, node, BAD_OPERAND);
        ty
    }

    fn unary(&mut self, node: u32) -> Type {
        let Some(operand) = self.child(node, Role::Operand) else { return Type::default() };
        let ty = self.expression(operand);
        let value = ty.value();
        let (holds, result) = match self.node(node).operator() {
            b"*" => return self.target(node, &ty),
            b"&" => {
                let operand = self.node(operand).bare();
                let member = operand.child(Role::Name).and_then(|name| name.symbol());
                let is_bit_field =
                    member.and_then(|member| self.unit.declarations(member).next()).is_some_and(|name| {
                        name.declarator().following_siblings().next().is_some_and(|next| next.is(Kind::BitWidth))
                    });
                ((operand.is_lvalue() || ty.is_array()) && !is_bit_field, ty.pointer())
            }
            b"++" | b"--" => {
                self.require_modifiable(operand);
                (value.is_scalar(), value)
            }
            b"!" => (value.is_scalar(), Type::int()),
            b"~" => (value.is_integer(), value.promoted()),
            _ => (value.is_arithmetic(), value.promoted()),
        };
        self.require(holds || ty.is_unknown(), node, BAD_OPERAND);
        result
    }

    fn with_type_name(&mut self, node: u32) -> Type {
        let ty = self.child(node, Role::Type).map(|name| self.type_name(name)).unwrap_or_default();
        match (self.node(node).kind(), self.child(node, Role::Value)) {
            (Kind::CompoundLiteral, Some(list)) => {
                self.initialiser(list, &ty, false);
                ty
            }
            (Kind::Cast, Some(value)) => {
                let from = self.expression(value).value();
                let mixes_float = matches!(
                    (&ty.form, &from.form),
                    (Form::Float(_), Form::Pointer(_)) | (Form::Pointer(_), Form::Float(_))
                );
                let holds = if ty.is_scalar() {
                    (from.is_scalar() && !mixes_float) || from.is_unknown()
                } else {
                    !ty.is_array()
                };
                self.require(holds, node, BAD_OPERAND);
                ty.value()
            }
            _ => {
                self.operand(node, Role::Value);
                Form::Integer(Rank::Long, Sign::Unsigned).into()
            }
        }
    }

    fn call(&mut self, node: u32) -> Type {
        let callee = self.operand(node, Role::Callee);
        let arguments = self.child(node, Role::Arguments).map(|list| self.children(list)).unwrap_or_default();
        for &argument in &arguments {
            let ty = self.expression(argument);
            self.require(!ty.is_void(), argument, BAD_OPERAND);
        }
        let Some(signature) = callee.signature() else {
            // A cast to a type that is not known looks like a call.
            let names_type = self
                .node(node)
                .first_child()
                .and_then(|callee| callee.bare().symbol())
                .is_some_and(|symbol| symbol.kind == SymbolKind::Typedef);
            self.require(callee.is_unknown() || names_type, node, "a call of something that is not a function");
            return Type::default();
        };
        if let Some(parameters) = &signature.parameters {
            let counts_agree =
                arguments.len() == parameters.len() || (signature.variadic && arguments.len() > parameters.len());
            self.require(counts_agree, node, "a call with the wrong number of arguments");
            for (&argument, parameter) in arguments.iter().zip(parameters) {
                self.convert(argument, parameter);
            }
        }
        signature.result.clone()
    }
}

fn find_member<'a>(unit: &'a Unit, record: &Type, name: &[u8]) -> Option<&'a Member> {
    unit.members(record)?.iter().find_map(|member| match &*member.name {
        [] if member.ty.form != record.form => find_member(unit, &member.ty, name),
        own => (own == name).then_some(member),
    })
}

fn has_const(unit: &Unit, ty: &Type) -> bool {
    let in_member = |member: &Member| member.ty.form != ty.form && has_const(unit, &member.ty);
    ty.is_const || unit.members(ty).is_some_and(|members| members.iter().any(in_member))
}
