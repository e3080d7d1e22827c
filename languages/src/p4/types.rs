//! Types, and how to write them and their simplest values.

use std::rc::Rc;

use bstr::ByteSlice;

use super::syntax::{Kind, Role};
use super::unit::{Node, Unit};

/// A type with more parts than this is unknown, so that chains of typedefs cannot build deep or huge ones.
const MAX_PARTS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Type {
    #[default]
    Unknown,
    Void,
    Bool,
    Error,
    MatchKind,
    String,
    /// `int`, which has no width.
    Integer,
    Bits {
        signed: bool,
        width: u32,
    },
    Varbit(u32),
    /// A declaration's node with its type arguments. Typedefs are looked through; `type` declarations are not.
    Declared(u32, Rc<[Type]>),
    Array(Rc<Type>, Option<u32>),
    Tuple(Rc<[Type]>),
    /// The result of applying a table, and its `action_run`.
    Applied(u32),
    ActionRun(u32),
}

/// Type parameters, by node, with what they stand for.
pub type Substitution = Vec<(u32, Type)>;

impl Type {
    pub(super) fn declared(node: Node) -> Self {
        Self::Declared(node.index, Rc::new([]))
    }

    fn inner(&self) -> &[Type] {
        match self {
            Self::Declared(_, inner) | Self::Tuple(inner) => inner,
            Self::Array(element, _) => std::slice::from_ref(element),
            _ => &[],
        }
    }

    fn parts(&self) -> usize {
        1 + self.inner().iter().map(Self::parts).sum::<usize>()
    }

    pub(super) fn bounded(self) -> Self {
        if self.parts() > MAX_PARTS { Self::Unknown } else { self }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Integer | Self::Bits { .. })
    }

    pub fn declaration<'a>(&self, unit: &'a Unit) -> Option<Node<'a>> {
        if let Self::Declared(index, _) = self { Some(unit.node(*index)) } else { None }
    }

    pub fn substitute(&self, substitution: &Substitution) -> Self {
        let all = |types: &[Type]| types.iter().map(|ty| ty.substitute(substitution)).collect();
        match self {
            _ if substitution.is_empty() => self.clone(),
            Self::Declared(index, arguments) => match substitution.iter().find(|(parameter, _)| parameter == index) {
                Some((_, ty)) => ty.clone(),
                None => Self::Declared(*index, all(arguments)),
            },
            Self::Array(element, length) => Self::Array(element.substitute(substitution).into(), *length),
            Self::Tuple(elements) => Self::Tuple(all(elements)),
            _ => self.clone(),
        }
        .bounded()
    }

    /// What the declaration's type parameters stand for in this type.
    pub fn substitution(&self, unit: &Unit) -> Substitution {
        let parameters = self.declaration(unit).into_iter().flat_map(|node| node.list(Role::TypeParameters));
        let arguments = self.inner().iter().cloned().chain(std::iter::repeat(Self::Unknown));
        parameters.map(|parameter| parameter.index).zip(arguments).collect()
    }

    /// Fills in the unknowns of `substitution` by matching this type against `actual`.
    pub fn infer(&self, actual: &Type, substitution: &mut Substitution) {
        if let Self::Declared(index, _) = self
            && let Some((_, found)) = substitution.iter_mut().find(|(parameter, _)| parameter == index)
        {
            if matches!(found, Self::Unknown | Self::Integer) && *actual != Self::Unknown {
                *found = actual.clone();
            }
        } else {
            self.inner().iter().zip(actual.inner()).for_each(|(formal, actual)| formal.infer(actual, substitution));
        }
    }

    /// The fields of a header, union or struct, with their types.
    pub fn fields<'a>(&self, unit: &'a Unit) -> Option<impl Iterator<Item = (Node<'a>, Type)> + use<'a>> {
        let record = self.declaration(unit).filter(|node| node.is(Kind::Record))?;
        let substitution = self.substitution(unit);
        Some(record.children_of(Kind::Field).map(move |field| (field, field.ty().substitute(&substitution))))
    }

    /// The type that an enum such as `enum bit<8> E` converts to by itself.
    pub fn underlying(&self, unit: &Unit) -> Self {
        let enumeration = self.declaration(unit).filter(|node| node.is(Kind::Enum));
        enumeration.and_then(|node| node.child(Role::Type)).map_or_else(|| self.clone(), Node::ty)
    }

    /// Whether a value of this type can stand where `wanted` is needed, with no cast. It errs towards yes.
    pub fn converts_to(&self, wanted: &Type, unit: &Unit) -> bool {
        let is_open = |ty: &Type| *ty == Self::Unknown || ty.declaration(unit).is_some_and(Node::is_type_parameter);
        match (self, wanted) {
            _ if self == wanted || is_open(self) || is_open(wanted) => true,
            (Self::Integer, _) => {
                wanted.underlying(unit).is_number()
                    || wanted.declaration(unit).is_some_and(|node| node.is(Kind::Typedef))
            }
            (Self::Bits { .. }, Self::Integer) | (Self::Tuple(_), _) | (Self::Array(..), Self::Array(..)) => true,
            (Self::Declared(ours, _), Self::Declared(theirs, _)) => {
                ours == theirs || unit.node(*theirs).is(Kind::Prototype)
            }
            _ => self.underlying(unit) == *wanted,
        }
    }

    pub fn spell(&self, unit: &Unit) -> Option<String> {
        let arguments = || {
            let spelled: Vec<String> = self.inner().iter().map(|ty| ty.spell(unit)).collect::<Option<_>>()?;
            Some(format!("<{}>", spelled.join(", ")))
        };
        Some(match self {
            Self::Unknown | Self::Applied(_) | Self::ActionRun(_) | Self::Array(_, None) => return None,
            Self::Void => "void".into(),
            Self::Bool => "bool".into(),
            Self::Error => "error".into(),
            Self::MatchKind => "match_kind".into(),
            Self::String => "string".into(),
            Self::Integer => "int".into(),
            Self::Bits { signed: false, width: 1 } => "bit".into(),
            Self::Bits { signed, width } => format!("{}<{width}>", if *signed { "int" } else { "bit" }),
            Self::Varbit(width) => format!("varbit<{width}>"),
            Self::Array(element, Some(length)) => format!("{}[{length}]", element.spell(unit)?),
            Self::Tuple(_) => format!("tuple{}", arguments()?),
            Self::Declared(index, inner) => {
                let arguments = if inner.is_empty() { String::new() } else { arguments()? };
                format!("{}{arguments}", unit.node(*index).name().to_str().ok()?)
            }
        })
    }

    /// A literal for a parameter of this type.
    pub fn zero(&self) -> Option<String> {
        match self {
            Self::Bool => Some("false".into()),
            _ => self.is_number().then(|| "0".into()),
        }
    }
}
