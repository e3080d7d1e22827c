//! The values of a running program.

use std::rc::Rc;

use bstr::ByteSlice;
use num_bigint::BigInt;

use super::Object;
use crate::error::{Result, unsupported};
use crate::term::Term;

/// Holds a choice between values of type `int` until its context gives it a width.
const LOOSE_WIDTH: u32 = 256;

#[derive(Clone)]
pub enum Value<'a> {
    Void,
    Integer(BigInt),
    Text(&'a [u8]),
    Scalar(Term<'a>, Sort<'a>),
    Compound(Rc<Compound<'a>>),
    Object(Rc<Object<'a>>),
    /// Of a table: whether it hit, and when each action ran, by its declaration.
    Applied(Term<'a>, Rc<[(u32, Term<'a>)]>),
    /// `{#}`
    Invalid,
    /// `...`
    Rest,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort<'a> {
    Bool,
    Unsigned,
    Signed,
    /// An `int` that is not known when compiling.
    Loose,
    /// A member of a family in the vocabulary.
    Symbol(&'a [u8]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Also a tuple.
    Struct,
    Header,
    Union,
    Stack,
    /// Its one member holds the bits from the left.
    Varbit,
    /// Written in braces, and not yet given a type.
    List,
}

#[derive(Clone)]
pub struct Compound<'a> {
    pub form: Form,
    /// Those of a stack or tuple have empty names.
    pub members: Vec<(&'a [u8], Value<'a>)>,
    /// A header's validity, a stack's next index or a varbit's length. Others have no bits here.
    pub tag: Term<'a>,
}

/// One term of a value, with the path to it.
#[derive(Clone)]
pub struct Leaf<'a> {
    pub name: String,
    pub term: Term<'a>,
    pub sort: Sort<'a>,
}

pub fn mistyped<T>() -> Result<T> {
    unsupported("a value does not have the type that its context needs")
}

impl<'a> From<Compound<'a>> for Value<'a> {
    fn from(compound: Compound<'a>) -> Self {
        Self::Compound(Rc::new(compound))
    }
}

impl<'a> Compound<'a> {
    pub fn position(&self, name: &[u8]) -> Option<usize> {
        self.members.iter().position(|(own, _)| *own == name)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value<'a>> {
        self.members.iter().map(|(_, value)| value)
    }

    /// A copy with each member replaced.
    pub fn map(&self, mut replace: impl FnMut(usize, &Value<'a>) -> Value<'a>) -> Self {
        let members = self.members.iter().enumerate().map(|(index, (name, value))| (*name, replace(index, value)));
        Self { members: members.collect(), ..*self }
    }

    pub fn try_map(&self, mut replace: impl FnMut(usize, &Value<'a>) -> Result<Value<'a>>) -> Result<Self> {
        let members = self.members.iter().enumerate().map(|(index, (name, value))| Ok((*name, replace(index, value)?)));
        Ok(Self { members: members.collect::<Result<_>>()?, ..*self })
    }

    /// Of a header or a union.
    pub fn validity(&self) -> Term<'a> {
        match self.form {
            Form::Union => self.tag.terms.any(self.values().flat_map(Value::compound).map(Self::validity)),
            _ => self.tag,
        }
    }
}

impl<'a> Value<'a> {
    pub fn flag(term: Term<'a>) -> Self {
        Self::Scalar(term, Sort::Bool)
    }

    pub fn unsigned(term: Term<'a>) -> Self {
        Self::Scalar(term, Sort::Unsigned)
    }

    pub fn term(&self) -> Result<Term<'a>> {
        if let Self::Scalar(term, _) = self { Ok(*term) } else { mistyped() }
    }

    pub fn compound(&self) -> Result<&Compound<'a>> {
        if let Self::Compound(compound) = self { Ok(compound) } else { mistyped() }
    }

    pub fn field(&self, name: &str) -> Result<&Self> {
        let compound = self.compound()?;
        compound.position(name.as_bytes()).map_or_else(mistyped, |index| Ok(&compound.members[index].1))
    }

    /// A copy of a struct in which a field has `term`, cut or extended to fit.
    pub fn with_field(&self, name: &str, term: Term<'a>) -> Result<Self> {
        let replaced = self.field(name)?.map_scalars(&mut |old| term.resize(old.width(), false));
        let compound = self.compound()?;
        let position = compound.position(name.as_bytes());
        Ok(compound.map(|index, old| if Some(index) == position { &replaced } else { old }.clone()).into())
    }

    /// The value of a number that is known.
    pub fn number(&self) -> Option<BigInt> {
        match self {
            Self::Integer(number) => Some(number.clone()),
            Self::Scalar(term, sort) => {
                let is_negative = matches!(sort, Sort::Signed | Sort::Loose) && !term.sign().is_zero();
                Some(BigInt::from(term.value()?) - (BigInt::from(u8::from(is_negative)) << term.width()))
            }
            _ => None,
        }
    }

    /// Whether it takes its type from its context.
    pub fn is_loose(&self) -> bool {
        match self {
            Self::Compound(compound) => compound.form == Form::List,
            other => matches!(other, Self::Integer(_) | Self::Scalar(_, Sort::Loose) | Self::Invalid | Self::Rest),
        }
    }

    /// Leaves validity, lengths and next indices as they are.
    pub fn map_scalars(&self, replace: &mut impl FnMut(Term<'a>) -> Term<'a>) -> Self {
        match self {
            Self::Scalar(term, sort) => Self::Scalar(replace(*term), *sort),
            Self::Compound(compound) => compound.map(|_, member| member.map_scalars(replace)).into(),
            other => other.clone(),
        }
    }

    /// Replaces all that can be seen outside a parser, which leaves out next indices.
    pub fn map_leaves(&self, name: &str, replace: &mut impl FnMut(Leaf<'a>) -> Term<'a>) -> Self {
        let compound = match self {
            &Self::Scalar(term, sort) => {
                return Self::Scalar(replace(Leaf { name: name.to_owned(), term, sort }), sort);
            }
            Self::Compound(compound) => compound,
            other => return other.clone(),
        };
        let term = compound.tag;
        let tag = match compound.form {
            Form::Header => replace(Leaf { name: format!("{name}.isValid()"), term, sort: Sort::Bool }),
            Form::Varbit => replace(Leaf { name: format!("{name}.length"), term, sort: Sort::Unsigned }),
            _ => term,
        };
        let replaced = compound.map(|index, member| match compound.members[index].0 {
            _ if compound.form == Form::Varbit => member.map_leaves(name, replace),
            b"" => member.map_leaves(&format!("{name}[{index}]"), replace),
            field => member.map_leaves(&format!("{name}.{}", field.as_bstr()), replace),
        });
        Compound { tag, ..replaced }.into()
    }

    pub fn leaves(&self, name: &str) -> Vec<Leaf<'a>> {
        let mut leaves = Vec::new();
        self.map_leaves(name, &mut |leaf| {
            let term = leaf.term;
            leaves.push(leaf);
            term
        });
        leaves
    }

    pub fn terms(&self) -> Vec<Term<'a>> {
        self.leaves("").into_iter().map(|leaf| leaf.term).collect()
    }

    /// A copy with zeros in the fields of invalid headers, since those are no part of the value.
    pub fn observable(&self) -> Self {
        let Self::Compound(compound) = self else { return self.clone() };
        let seen = |member: &Self| match compound.form {
            Form::Header => member.map_leaves("", &mut |leaf| compound.tag.choose(leaf.term, leaf.term.like(0))),
            _ => member.observable(),
        };
        compound.map(|_, member| seen(member)).into()
    }

    /// A copy in which every header is invalid.
    pub fn invalidated(&self) -> Self {
        match self {
            Self::Compound(header) if header.form == Form::Header => {
                Compound { tag: header.tag.like(0), ..Compound::clone(header) }.into()
            }
            Self::Compound(compound) => compound.map(|_, member| member.invalidated()).into(),
            other => other.clone(),
        }
    }

    /// This value with the type of `model`. A void model takes anything.
    pub fn conform(&self, model: &Self) -> Result<Self> {
        Ok(match (self, model) {
            (_, Self::Void) => self.clone(),
            (Self::Integer(number), &Self::Scalar(term, sort)) => Self::Scalar(term.like(number.clone()), sort),
            (&Self::Scalar(own, Sort::Loose), &Self::Scalar(term, sort)) => {
                Self::Scalar(own.resize(term.width(), true), sort)
            }
            (&Self::Scalar(own, _), &Self::Scalar(term, sort)) if own.width() == term.width() => {
                Self::Scalar(own, sort)
            }
            (Self::Invalid, Self::Compound(_)) => model.invalidated(),
            (Self::Rest, _) => model.invalidated().map_scalars(&mut |term| term.like(0)),
            (Self::Compound(own), Self::Compound(wanted)) => own.conform(wanted)?.into(),
            _ => return mistyped(),
        })
    }

    /// Two operands with the type that they share.
    pub fn agree(&self, other: &Self) -> Result<(Self, Self)> {
        Ok(match (self, other) {
            (Self::Integer(_), Self::Integer(_)) | (Self::Text(_), Self::Text(_)) => (self.clone(), other.clone()),
            (Self::Compound(left), Self::Compound(right)) if self.is_loose() && other.is_loose() => {
                let pairs: Vec<_> =
                    left.values().zip(right.values()).map(|(a, b)| a.agree(b)).collect::<Result<_>>()?;
                if left.members.len() != right.members.len()
                    || left.members.iter().zip(&right.members).any(|(a, b)| a.0 != b.0)
                {
                    return mistyped();
                }
                (
                    left.map(|index, _| pairs[index].0.clone()).into(),
                    right.map(|index, _| pairs[index].1.clone()).into(),
                )
            }
            _ if self.is_loose() && !matches!(other, Self::Integer(_)) => (self.conform(other)?, other.clone()),
            _ => (self.clone(), other.conform(self)?),
        })
    }

    /// Joins two values of one type.
    pub fn choose(condition: Term<'a>, then: &Self, otherwise: &Self) -> Self {
        match (then, otherwise) {
            (&Self::Scalar(first, sort), &Self::Scalar(second, _)) => {
                Self::Scalar(condition.choose(first, second), sort)
            }
            (Self::Integer(first), Self::Integer(second)) if first != second => {
                let [first, second] = [first, second].map(|own| condition.terms.constant(own.clone(), LOOSE_WIDTH));
                Self::Scalar(condition.choose(first, second), Sort::Loose)
            }
            (Self::Compound(first), Self::Compound(second)) if !Rc::ptr_eq(first, second) => {
                let joined = first.map(|index, member| Self::choose(condition, member, &second.members[index].1));
                Compound { tag: condition.choose(first.tag, second.tag), ..joined }.into()
            }
            _ => then.clone(),
        }
    }
}

impl<'a> Compound<'a> {
    fn conform(&self, model: &Self) -> Result<Self> {
        let is_list = self.form == Form::List;
        let rest = self.values().find(|value| matches!(value, Value::Rest));
        let is_whole = rest.is_some() || self.members.len() == model.members.len();
        if !is_whole || !(is_list || self.tag.width() == model.tag.width()) {
            return mistyped();
        }
        let by_name = is_list && self.members.first().is_some_and(|(name, _)| !name.is_empty());
        let filled = model.try_map(|index, wanted| {
            let position = if by_name { self.position(model.members[index].0) } else { Some(index) };
            let given = position.and_then(|position| self.values().nth(position)).or(rest);
            given.map_or_else(mistyped, |given| given.conform(wanted))
        })?;
        let tag = match model.form {
            _ if !is_list => self.tag,
            Form::Stack => model.tag.like(self.members.len() - usize::from(rest.is_some())),
            _ => model.tag.like(1),
        };
        Ok(Self { tag, ..filled })
    }
}
