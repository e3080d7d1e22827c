//! The values that a type starts with.

use nub_languages::p4::{Kind, Node, Role, Type};

use super::value::{Compound, Form, Sort, Value};
use super::{CODE_WIDTH, Device, ERROR, MAX_WIDTH, Machine};
use crate::error::{Result, quote, unsupported};

pub(super) const INDEX_WIDTH: u32 = 32;

impl<'a, D: Device<'a>> Machine<'a, D> {
    /// The type of a node, in the instance that is running.
    pub(super) fn type_of(&self, node: Node) -> Type {
        node.ty().substitute(&self.generics)
    }

    /// Zeros and invalid headers. Void for a type with no bits of its own, such as `int` or an extern.
    pub(super) fn zero(&mut self, ty: &Type) -> Result<Value<'a>> {
        self.step(|machine| match *ty {
            Type::Bool => Ok(Value::flag(machine.terms.truth(false))),
            Type::Error => machine.zero_scalar(CODE_WIDTH, Sort::Symbol(ERROR)),
            Type::Bits { signed, width } => {
                machine.zero_scalar(width, if signed { Sort::Signed } else { Sort::Unsigned })
            }
            Type::Varbit(width) => {
                let bits = machine.zero_scalar(width, Sort::Unsigned)?;
                Ok(machine.compound(Form::Varbit, vec![(b"", bits)]))
            }
            Type::Array(ref element, Some(length @ ..MAX_WIDTH)) => {
                let elements = (0..length).map(|_| Ok((&b""[..], machine.zero(element)?))).collect::<Result<_>>()?;
                Ok(machine.compound(Form::Stack, elements))
            }
            Type::Tuple(ref types) => {
                let elements = types.iter().map(|ty| Ok((&b""[..], machine.zero(ty)?))).collect::<Result<_>>()?;
                Ok(machine.compound(Form::Struct, elements))
            }
            Type::Declared(index, _) => machine.zero_declared(ty, machine.unit.node(index)),
            _ => Ok(Value::Void),
        })
    }

    fn zero_scalar(&self, width: u32, sort: Sort<'a>) -> Result<Value<'a>> {
        match width {
            ..=MAX_WIDTH => Ok(Value::Scalar(self.terms.constant(0, width), sort)),
            _ => unsupported(format!("a type has more than {MAX_WIDTH} bits")),
        }
    }

    fn zero_declared(&mut self, ty: &Type, declaration: Node<'a>) -> Result<Value<'a>> {
        match (declaration.kind(), declaration.child(Role::Type)) {
            (Kind::Enum | Kind::Typedef, Some(underlying)) => self.zero(&underlying.ty()),
            (Kind::Enum, None) => {
                let family = declaration.name();
                let codes: Vec<_> =
                    declaration.children_of(Kind::Enumerator).map(|own| self.symbol(family, own.name())).collect();
                Ok(codes.first().map_or(Value::Void, |&first| Value::Scalar(first, Sort::Symbol(family))))
            }
            (Kind::Record, _) => {
                let form = match declaration.text_of(Role::Keyword) {
                    b"header" => Form::Header,
                    b"header_union" => Form::Union,
                    _ => Form::Struct,
                };
                let fields = ty.fields(self.unit).into_iter().flatten();
                let members =
                    fields.map(|(field, ty)| Ok((field.name(), self.storage(&ty, field)?))).collect::<Result<_>>()?;
                Ok(self.compound(form, members))
            }
            _ => Ok(Value::Void),
        }
    }

    /// The zero of a type that must have bits, for the sake of `owner`.
    pub(super) fn storage(&mut self, ty: &Type, owner: Node) -> Result<Value<'a>> {
        match self.zero(ty)? {
            Value::Void => unsupported(format!("the type of `{}` is not known", quote(owner))),
            value => Ok(value),
        }
    }

    pub(super) fn compound(&self, form: Form, members: Vec<(&'a [u8], Value<'a>)>) -> Value<'a> {
        let width = match form {
            Form::Header => 1,
            Form::Stack | Form::Varbit => INDEX_WIDTH,
            _ => 0,
        };
        Compound { form, members, tag: self.terms.constant(0, width) }.into()
    }

    /// What a variable holds before it is set, given its zero.
    pub fn uninitialized(&mut self, zero: &Value<'a>) -> Value<'a> {
        match zero {
            Value::Scalar(term, sort) => Value::Scalar(self.undefined(term.width()), *sort),
            // Reading an invalid header gives undefined values by itself.
            Value::Compound(compound) if compound.form != Form::Header => {
                compound.map(|_, member| self.uninitialized(member)).into()
            }
            other => other.clone(),
        }
    }

    /// A value of the same type of which nothing is defined, not even validity.
    pub(super) fn scrambled(&mut self, value: &Value<'a>) -> Value<'a> {
        value.map_leaves("", &mut |leaf| self.undefined(leaf.term.width()))
    }
}
