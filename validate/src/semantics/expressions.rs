//! Evaluates expressions, from left to right.

use bstr::ByteSlice;
use nub_languages::p4::{IntegerLiteral, Kind, Node, Role, Type};
use num_bigint::BigInt;

use super::value::{Form, Sort, Value, mistyped};
use super::{Device, ERROR, Machine, operators};
use crate::error::{Result, cannot_model};
use crate::term::Term;

pub(super) fn child(node: Node<'_>, role: Role) -> Result<Node<'_>> {
    node.child(role).map_or_else(|| cannot_model(node), Ok)
}

impl<'a, D: Device<'a>> Machine<'a, D> {
    pub(super) fn operand(&mut self, node: Node<'a>, role: Role) -> Result<Value<'a>> {
        self.evaluate(child(node, role)?)
    }

    pub(super) fn condition(&mut self, node: Node<'a>, role: Role) -> Result<Term<'a>> {
        self.operand(node, role)?.conform(&Value::flag(self.terms.truth(false)))?.term()
    }

    pub(super) fn evaluate(&mut self, node: Node<'a>) -> Result<Value<'a>> {
        self.step(|machine| match node.kind() {
            Kind::Integer => machine.integer(node),
            Kind::Boolean => Ok(Value::flag(machine.terms.truth(node.text() == b"true"))),
            Kind::String => Ok(Value::Text(node.text())),
            Kind::Dots => Ok(Value::Rest),
            Kind::Invalid => Ok(Value::Invalid),
            Kind::Identifier | Kind::GlobalName => machine.named(node),
            Kind::Parenthesized => node.children().next().map_or_else(mistyped, |inner| machine.evaluate(inner)),
            Kind::List => {
                let members = node.children().map(|element| Ok((element.name(), machine.evaluate(element.unnamed())?)));
                let members = members.collect::<Result<_>>()?;
                Ok(machine.compound(Form::List, members))
            }
            Kind::Member if node.declaration().is_some_and(|own| own.is(Kind::Enumerator)) => machine.named(node),
            Kind::Member | Kind::Index | Kind::Slice => machine.selection(node),
            Kind::Call => machine.call(node),
            Kind::Unary => operators::unary(node.text_of(Role::Operator), &machine.operand(node, Role::Value)?),
            Kind::Cast => {
                let value = machine.operand(node, Role::Value)?;
                machine.cast(&value, node)
            }
            Kind::Binary => machine.binary(node),
            Kind::Conditional => machine.conditional(node),
            _ => cannot_model(node),
        })
    }

    /// The value of `node`, with the declared type of `owner`.
    pub(super) fn initializer(&mut self, node: Node<'a>, owner: Node<'a>) -> Result<Value<'a>> {
        let model = self.zero(&self.type_of(owner))?;
        self.evaluate(node)?.conform(&model)
    }

    fn integer(&mut self, node: Node<'a>) -> Result<Value<'a>> {
        let IntegerLiteral { ty, radix, digits } = IntegerLiteral::read(node.text());
        let Some(number) = BigInt::parse_bytes(digits.as_bytes(), radix) else { return cannot_model(node) };
        Value::Integer(number).conform(&self.zero(&ty)?)
    }

    fn named(&mut self, node: Node<'a>) -> Result<Value<'a>> {
        let Some(declaration) = node.declaration() else { return cannot_model(node) };
        if let Some(variable) = self.variable(declaration) {
            return Ok(self.state.variables[variable].clone());
        }
        if let Some(known) = self.constants.get(&declaration.index) {
            return Ok(known.clone());
        }
        let value = match (declaration.kind(), declaration.child(Role::Value), declaration.enclosing(Kind::Enum)) {
            (Kind::Constant | Kind::Enumerator, Some(value), _) => self.initializer(value, declaration)?,
            (Kind::Enumerator, None, owner) => {
                let family = owner.map_or(ERROR, Node::name);
                self.zero(&declaration.ty())?;
                Value::Scalar(self.symbol(family, declaration.name()), Sort::Symbol(family))
            }
            (Kind::Instance, ..) if declaration.parent_is(Kind::Program) => self.instantiate(declaration, "")?,
            _ => return cannot_model(node),
        };
        self.constants.insert(declaration.index, value.clone());
        Ok(value)
    }

    fn selection(&mut self, node: Node<'a>) -> Result<Value<'a>> {
        let whole = self.operand(node, Role::Base)?;
        Ok(match (&whole, node.text_of(Role::Member)) {
            (&Value::Applied(hit, _), b"hit") => Value::flag(hit),
            (&Value::Applied(hit, _), b"miss") => Value::flag(!hit),
            (Value::Applied(..), b"action_run") => whole,
            (Value::Compound(stack), name @ (b"size" | b"nextIndex" | b"lastIndex")) if stack.form == Form::Stack => {
                let next = stack.tag;
                Value::unsigned(match name {
                    b"size" => next.like(stack.members.len()),
                    b"nextIndex" => next,
                    _ => next.is(0).choose(self.undefined(next.width()), next - next.like(1)),
                })
            }
            _ => {
                let step = self.step_into(&whole, node)?;
                self.part(&whole, step)?
            }
        })
    }

    /// To the type of `node`.
    fn cast(&mut self, value: &Value<'a>, node: Node<'a>) -> Result<Value<'a>> {
        let ty = self.type_of(node);
        operators::cast(value, &if ty == Type::Integer { Value::Void } else { self.storage(&ty, node)? })
    }

    fn binary(&mut self, node: Node<'a>) -> Result<Value<'a>> {
        let (left, operator, right) =
            (child(node, Role::Left)?, node.text_of(Role::Operator), child(node, Role::Right)?);
        if let b"&&" | b"||" = operator {
            let (first, mut second) = (self.condition(node, Role::Left)?, self.terms.truth(false));
            let mut evaluate = |machine: &mut Self| machine.condition(node, Role::Right).map(|found| second = found);
            match has_effects(right) {
                true => self.when(if operator == b"&&" { first } else { !first }, evaluate)?,
                false => evaluate(self)?,
            }
            return Ok(Value::flag(if operator == b"&&" { first & second } else { first | second }));
        }
        // The grammar reads the cast `(T) -x` as a subtraction.
        let inner = left.children().next().filter(|_| left.is(Kind::Parenthesized) && !right.is(Kind::Binary));
        if inner.is_some_and(|name| name.is(Kind::Identifier) && name.declaration().is_some_and(Node::declares_type)) {
            let value = operators::unary(operator, &self.evaluate(right)?)?;
            return self.cast(&value, left);
        }
        let first = self.evaluate(left)?;
        operators::binary(self.terms, operator, &first, &self.evaluate(right)?)
    }

    fn conditional(&mut self, node: Node<'a>) -> Result<Value<'a>> {
        let condition = self.condition(node, Role::Condition)?;
        let mut results = [None, None];
        let mut evaluate = |machine: &mut Self, arm: usize| {
            machine.operand(node, [Role::Then, Role::Else][arm]).map(|value| results[arm] = Some(value))
        };
        match has_effects(node) && self.is_live() {
            true => self.branch(&[condition], evaluate)?,
            false => (0..2).try_for_each(|arm| evaluate(self, arm))?,
        }
        match results {
            [Some(then), Some(otherwise)] => match then.agree(&otherwise)? {
                (then, otherwise) if condition.is_constant() => Ok(if condition.is_zero() { otherwise } else { then }),
                (Value::Text(_), _) => cannot_model(node),
                (then, otherwise) => Ok(Value::choose(condition, &then, &otherwise)),
            },
            [Some(only), None] | [None, Some(only)] => only.conform(&self.zero(&self.type_of(node))?),
            [None, None] => cannot_model(node),
        }
    }

    /// Whether `keys` are in the set that a select case or a table entry gives.
    pub(super) fn matches(&mut self, keyset: Node<'a>, keys: &[Value<'a>]) -> Result<Term<'a>> {
        let terms = self.terms;
        let is_row = keyset.is(Kind::KeyTuple) || (keyset.is(Kind::List) && keys.len() != 1);
        let patterns: Vec<Node> = keyset.children().collect();
        let is_value_set = keyset.declaration().is_some_and(|declaration| declaration.is(Kind::ValueSet));
        match (keyset.kind(), keys) {
            (Kind::Default | Kind::DontCare, _) => Ok(terms.truth(true)),
            (Kind::Parenthesized | Kind::KeyTuple, _) if patterns.len() == 1 => self.matches(patterns[0], keys),
            _ if is_value_set => {
                let name = self.qualified(keyset.declaration().unwrap_or(keyset), &self.scope);
                self.device.in_value_set(&name, terms.join(keys.iter().flat_map(Value::terms)))
            }
            _ if is_row && patterns.len() == keys.len() => {
                let each = patterns.iter().zip(keys).map(|(&own, key)| self.matches(own, std::slice::from_ref(key)));
                Ok(terms.all(each.collect::<Result<Vec<_>>>()?))
            }
            (Kind::KeyTuple | Kind::List, [Value::Compound(tuple)])
                if tuple.members.len() == patterns.len() && patterns.len() > 1 =>
            {
                self.matches(keyset, &tuple.values().cloned().collect::<Vec<_>>())
            }
            (Kind::List, [Value::Scalar(..)]) if patterns.len() == 1 => self.matches(patterns[0], keys),
            (Kind::KeyRange, [key]) => {
                let (left, right) = (self.operand(keyset, Role::Left)?, self.operand(keyset, Role::Right)?);
                let apply = |operator: &[u8], first: &Value<'a>, second: &Value<'a>| {
                    operators::binary(terms, operator, first, second)
                };
                match is_mask(keyset) {
                    true => operators::equal(terms, &apply(b"&", key, &right)?, &apply(b"&", &left, &right)?),
                    false => Ok(apply(b"<=", &left, key)?.term()? & apply(b"<=", key, &right)?.term()?),
                }
            }
            (_, [key]) => operators::equal(terms, key, &self.evaluate(keyset)?),
            _ => {
                let row = self.compound(Form::List, keys.iter().map(|key| (&b""[..], key.clone())).collect());
                operators::equal(terms, &row, &self.evaluate(keyset)?)
            }
        }
    }
}

/// Whether a key range is `value &&& mask`, and not `low .. high`.
pub(super) fn is_mask(range: Node) -> bool {
    range.is(Kind::KeyRange) && range.text().contains_str("&&&")
}

/// Whether evaluating it may change the state. Using a stack's `next` or `last` may end a parser.
fn has_effects(node: Node) -> bool {
    node.subtree().any(|part| match part.kind() {
        Kind::Call => part.child(Role::Base).is_none_or(|callee| callee.text_of(Role::Member) != b"isValid"),
        _ => matches!(part.text_of(Role::Member), b"next" | b"last"),
    })
}
