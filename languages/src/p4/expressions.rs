//! Types expressions and folds integer constants.

use super::literal::IntegerLiteral;
use super::resolver::{Resolver, set_type};
use super::syntax::{Kind, Role};
use super::types::Type;
use super::unit::Node;

const WRONG_TYPE: &str = "a value of the wrong type";
const INDEX: Type = Type::Bits { signed: false, width: 32 };

impl<'a> Resolver<'a> {
    pub fn expect(&mut self, node: Node<'a>, wanted: &Type) {
        self.expression(node);
        self.convert(node, wanted);
    }

    /// Checks a typed expression against its context. A list takes the wanted type, and follows its fields.
    pub fn convert(&mut self, node: Node<'a>, wanted: &Type) {
        if node.is(Kind::Parenthesized) {
            return node.children().for_each(|inner| self.convert(inner, wanted));
        }
        self.require(node.ty().converts_to(wanted, node.unit), node, WRONG_TYPE);
        let Some(fields) = wanted.fields(node.unit).filter(|_| node.is(Kind::List)) else { return };
        let fields: Vec<_> = fields.collect();
        set_type(node, wanted.clone());
        let is_complete = node.children().count() == fields.len() || node.children_of(Kind::Dots).next().is_some();
        self.require(is_complete, node, "the wrong number of fields");
        for (position, element) in node.children().filter(|element| !element.is(Kind::Dots)).enumerate() {
            let found = match element.child(Role::Name) {
                Some(name) => {
                    let found = fields.iter().find(|(field, _)| field.name() == name.text());
                    self.refer(name, found.map(|(field, _)| *field));
                    found
                }
                None => fields.get(position),
            };
            if let Some((field, ty)) = found {
                self.follow(element, *field);
                self.convert(element.unnamed(), ty);
            }
        }
    }

    pub fn operand(&mut self, node: Node<'a>, role: Role) -> Type {
        node.child(role).map_or(Type::Unknown, |child| self.expression(child))
    }

    pub fn expression(&mut self, node: Node<'a>) -> Type {
        let ty = match node.kind() {
            Kind::Identifier | Kind::GlobalName => self.look_up(node, |_| true).map_or(Type::Unknown, Node::ty),
            Kind::This => node.enclosing(Kind::Instance).map_or(Type::Unknown, Node::ty),
            Kind::Integer => IntegerLiteral::read(node.text()).ty,
            Kind::Boolean => Type::Bool,
            Kind::String => Type::String,
            Kind::Parenthesized => node.children().next().map_or(Type::Unknown, |inner| self.expression(inner)),
            Kind::NamedValue => self.operand(node, Role::Value),
            Kind::List => Type::Tuple(node.children().map(|element| self.expression(element)).collect()).bounded(),
            Kind::Member => self.member(node),
            Kind::Index => self.index(node),
            Kind::Slice => self.slice(node),
            Kind::Call => self.call(node),
            Kind::Unary => self.operand(node, Role::Value).underlying(node.unit),
            Kind::Cast => self.cast(node),
            Kind::Binary => self.binary(node),
            Kind::Conditional => {
                node.child(Role::Condition).into_iter().for_each(|condition| self.expect(condition, &Type::Bool));
                self.common_type(node, Role::Then, Role::Else)
            }
            Kind::SpecializedType => self.ty(node),
            _ => Type::Unknown,
        };
        node.facts().value.set(fold(node, &ty));
        set_type(node, ty)
    }

    fn member(&mut self, node: Node<'a>) -> Type {
        let name = node.text_of(Role::Member);
        if node.text_of(Role::Base) == b"error" {
            self.refer(node, self.errors.get(name).copied());
            return Type::Error;
        }
        let base = self.operand(node, Role::Base);
        if let Some(mut fields) = base.fields(node.unit) {
            let (field, ty) = fields.find(|(field, _)| field.name() == name).unzip();
            self.refer(node, field);
            return ty.unwrap_or_default();
        }
        if let Some(enumeration) = base.declaration(node.unit).filter(|declaration| declaration.is(Kind::Enum)) {
            self.refer(node, enumeration.children().find(|enumerator| enumerator.name() == name));
            return base;
        }
        match (base, name) {
            (Type::Array(element, _), b"next" | b"last") => (*element).clone(),
            (Type::Array(..), b"size" | b"lastIndex" | b"nextIndex") => INDEX,
            (Type::Applied(_), b"hit" | b"miss") => Type::Bool,
            (Type::Applied(table), b"action_run") => Type::ActionRun(table),
            (base, _) => {
                let is_open = base == Type::Unknown || base.declaration(node.unit).is_some();
                self.require(is_open, node, "a member of what has none");
                Type::Unknown
            }
        }
    }

    fn index(&mut self, node: Node<'a>) -> Type {
        let base = self.operand(node, Role::Base);
        self.operand(node, Role::Index);
        let position = node.child(Role::Index).and_then(Node::value).and_then(|value| u32::try_from(value).ok());
        match base {
            Type::Array(element, length) => {
                let is_inside = position.zip(length).is_none_or(|(position, length)| position < length);
                self.require(is_inside, node, "an index past the end");
                (*element).clone()
            }
            Type::Tuple(elements) => position.and_then(|at| elements.get(at as usize).cloned()).unwrap_or_default(),
            _ => {
                self.require(base.declaration(node.unit).is_none(), node, "an index into what is not an array");
                Type::Unknown
            }
        }
    }

    fn slice(&mut self, node: Node<'a>) -> Type {
        let [base, ..] = [Role::Base, Role::Left, Role::Right].map(|role| self.operand(node, role));
        let [left, right] = [Role::Left, Role::Right].map(|role| u32::try_from(node.child(role)?.value()?).ok());
        let (width, high) = match node.text_of(Role::Operator) {
            b":" => (left.zip(right).and_then(|(high, low)| high.checked_sub(low)?.checked_add(1)), left),
            _ => (right, None),
        };
        if let (Type::Bits { width, .. }, Some(high)) = (&base, high) {
            self.require(high < *width, node, "a slice past the end");
        }
        match base {
            Type::Array(..) => Type::Unknown,
            _ => width.map_or(Type::Unknown, |width| Type::Bits { signed: false, width }),
        }
    }

    fn cast(&mut self, node: Node<'a>) -> Type {
        let ty = node.child(Role::Type).map_or(Type::Unknown, |ty| self.ty(ty));
        let from = self.operand(node, Role::Value);
        if let Some(list) = node.child(Role::Value).filter(|value| value.is(Kind::List)) {
            self.convert(list, &ty);
        }
        let is_allowed = match (&from, &ty) {
            (Type::Bits { signed, width }, Type::Bits { signed: to_signed, width: to_width }) => {
                signed == to_signed || width == to_width
            }
            (Type::Bool, Type::Bits { width, .. }) | (Type::Bits { width, .. }, Type::Bool) => *width == 1,
            _ => true,
        };
        self.require(is_allowed, node, "a cast that is not allowed");
        ty
    }

    fn binary(&mut self, node: Node<'a>) -> Type {
        match node.text_of(Role::Operator) {
            operator @ (b"<<" | b">>" | b"++") => {
                let [left, right] =
                    [Role::Left, Role::Right].map(|role| self.operand(node, role).underlying(node.unit));
                match (operator, left, right) {
                    (b"++", Type::Bits { signed, width }, Type::Bits { width: low, .. }) => {
                        Type::Bits { signed, width: width.saturating_add(low) }
                    }
                    (b"++", left, right) => {
                        self.require(left != Type::Integer && right != Type::Integer, node, WRONG_TYPE);
                        Type::Unknown
                    }
                    (_, left, _) => left,
                }
            }
            b"==" | b"!=" | b"<" | b">" | b"<=" | b">=" | b"&&" | b"||" => {
                self.common_type(node, Role::Left, Role::Right);
                Type::Bool
            }
            _ => self.common_type(node, Role::Left, Role::Right).underlying(node.unit),
        }
    }

    /// The type of two operands that must agree.
    fn common_type(&mut self, node: Node<'a>, first: Role, second: Role) -> Type {
        let (left, right) = (self.operand(node, first), self.operand(node, second));
        let adapts = matches!(left, Type::Integer | Type::Tuple(_)) || left.underlying(node.unit) == right;
        let (ty, other) = if adapts { (right, first) } else { (left, second) };
        if let Some(other) = node.child(other) {
            let both_convert = other.ty().underlying(node.unit) == ty.underlying(node.unit);
            self.convert(other, if both_convert { &Type::Unknown } else { &ty });
        }
        ty
    }
}

/// The value of an expression whose operands are folded already.
fn fold(node: Node, ty: &Type) -> Option<i128> {
    let operand = |role| node.child(role)?.value();
    let value = match node.kind() {
        Kind::Integer => IntegerLiteral::read(node.text()).value()?,
        Kind::Identifier | Kind::GlobalName | Kind::Member => node.declaration()?.value()?,
        Kind::Parenthesized => node.children().next()?.value()?,
        Kind::Cast => operand(Role::Value)?,
        Kind::Unary if node.text_of(Role::Operator) == b"-" => operand(Role::Value)?.checked_neg()?,
        Kind::Binary => {
            let (left, right) = (operand(Role::Left)?, operand(Role::Right)?);
            match node.text_of(Role::Operator) {
                b"+" => left.checked_add(right)?,
                b"-" => left.checked_sub(right)?,
                b"*" => left.checked_mul(right)?,
                b"/" => left.checked_div(right)?,
                b"%" => left.checked_rem(right)?,
                b"<<" => left.checked_mul(2i128.checked_pow(right.try_into().ok()?)?)?,
                b">>" => left.checked_shr(right.try_into().ok()?)?,
                b"&" => left & right,
                b"|" => left | right,
                b"^" => left ^ right,
                _ => return None,
            }
        }
        _ => return None,
    };
    match *ty {
        Type::Bits { signed: false, width: width @ ..127 } => Some(value & ((1 << width) - 1)),
        Type::Bits { signed: true, width: width @ 1..128 } => Some(value << (128 - width) >> (128 - width)),
        _ => Some(value),
    }
}
