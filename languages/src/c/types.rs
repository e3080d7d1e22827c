//! C types, and the conversions between them.

use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rank {
    Bool,
    Char,
    Short,
    Int,
    Long,
    LongLong,
    Int128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    Signed,
    Unsigned,
    /// Only for `char`, whose sign the target chooses.
    Plain,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: Type,
    /// `None` for `()`, which says nothing about the arguments.
    pub parameters: Option<Vec<Type>>,
    pub variadic: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Form {
    /// Not modelled, or declared in a header that was not read. It converts to and from everything.
    #[default]
    Unknown,
    Void,
    Integer(Rank, Sign),
    /// 0 is `float`, 1 `double` and 2 `long double`.
    Float(u8),
    Pointer(Rc<Type>),
    Array(Rc<Type>, Option<u32>),
    /// An index into the unit's records.
    Record(usize),
    Function(Rc<Signature>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Type {
    pub form: Form,
    pub is_const: bool,
    pub is_volatile: bool,
}

impl From<Form> for Type {
    fn from(form: Form) -> Self {
        Self { form, is_const: false, is_volatile: false }
    }
}

impl Type {
    pub fn int() -> Self {
        Form::Integer(Rank::Int, Sign::Signed).into()
    }

    /// The built-in type that a list of specifiers names. Other words are ignored.
    pub fn from_keywords<'a>(words: impl Iterator<Item = &'a [u8]>) -> Self {
        let (mut rank, mut sign, mut float) = (Rank::Int, Sign::Plain, None);
        for word in words {
            match word {
                b"void" => return Form::Void.into(),
                b"_Bool" => (rank, sign) = (Rank::Bool, Sign::Unsigned),
                b"char" => rank = Rank::Char,
                b"short" => rank = Rank::Short,
                b"long" => rank = if rank == Rank::Long { Rank::LongLong } else { Rank::Long },
                b"__int128" | b"__int128_t" => rank = Rank::Int128,
                b"__uint128_t" => (rank, sign) = (Rank::Int128, Sign::Unsigned),
                b"unsigned" => sign = Sign::Unsigned,
                b"signed" | b"__signed__" | b"__signed" => sign = Sign::Signed,
                b"float" => float = Some(0),
                b"double" => float = Some(1),
                b"_Complex" | b"__complex__" | b"__float128" | b"_Float16" | b"__builtin_va_list" | b"__auto_type" => {
                    return Self::default();
                }
                _ => {}
            }
        }
        match float {
            Some(width) => Form::Float(width + u8::from(rank == Rank::Long)),
            None if sign == Sign::Plain && rank != Rank::Char => Form::Integer(rank, Sign::Signed),
            None => Form::Integer(rank, sign),
        }
        .into()
    }

    pub fn is_unknown(&self) -> bool {
        self.form == Form::Unknown
    }

    pub fn is_void(&self) -> bool {
        self.form == Form::Void
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.form, Form::Integer(..))
    }

    pub fn is_arithmetic(&self) -> bool {
        matches!(self.form, Form::Integer(..) | Form::Float(_))
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.form, Form::Pointer(_))
    }

    pub fn is_array(&self) -> bool {
        matches!(self.form, Form::Array(..))
    }

    pub fn is_scalar(&self) -> bool {
        self.is_arithmetic() || self.is_pointer()
    }

    /// What a pointer points at, or an array holds.
    pub fn target(&self) -> Option<&Type> {
        match &self.form {
            Form::Pointer(target) | Form::Array(target, _) => Some(target),
            _ => None,
        }
    }

    /// The signature of a function, or of the function that this points at.
    pub fn signature(&self) -> Option<&Rc<Signature>> {
        match &self.target().unwrap_or(self).form {
            Form::Function(signature) => Some(signature),
            _ => None,
        }
    }

    pub fn pointer(&self) -> Type {
        Form::Pointer(Rc::new(self.clone())).into()
    }

    /// Qualifiers of an array belong to its elements.
    pub fn qualified(mut self, is_const: bool, is_volatile: bool) -> Type {
        match &mut self.form {
            Form::Array(element, _) if is_const || is_volatile => {
                *element = Rc::new(Type::clone(element).qualified(is_const, is_volatile));
            }
            _ => (self.is_const, self.is_volatile) = (self.is_const || is_const, self.is_volatile || is_volatile),
        }
        self
    }

    /// The type of the value that reading an object of this type gives.
    pub fn value(&self) -> Type {
        match &self.form {
            Form::Array(element, _) => Form::Pointer(element.clone()).into(),
            Form::Function(_) => self.pointer(),
            form => form.clone().into(),
        }
    }

    pub fn promoted(&self) -> Type {
        match self.form {
            Form::Integer(rank, _) if rank < Rank::Int => Self::int(),
            _ => self.value(),
        }
    }

    /// The usual arithmetic conversions, for a 64-bit `long`.
    pub fn common(&self, other: &Type) -> Type {
        match (self.promoted().form, other.promoted().form) {
            (Form::Float(left), Form::Float(right)) => Form::Float(left.max(right)),
            (float @ Form::Float(_), Form::Integer(..)) | (Form::Integer(..), float @ Form::Float(_)) => float,
            (Form::Integer(left, left_sign), Form::Integer(right, right_sign)) => {
                let rank = left.max(right);
                let decides = |own: Rank, sign| sign == Sign::Unsigned && own.bits() == rank.bits();
                let unsigned = decides(left, left_sign) || decides(right, right_sign);
                Form::Integer(rank, if unsigned { Sign::Unsigned } else { Sign::Signed })
            }
            _ => Form::Unknown,
        }
        .into()
    }

    /// Compatibility in the standard's sense, apart from the outermost qualifiers.
    pub fn is_compatible(&self, other: &Type) -> bool {
        let same = |left: &Type, right: &Type| {
            let qualified_alike = (left.is_const, left.is_volatile) == (right.is_const, right.is_volatile);
            left.is_compatible(right) && (qualified_alike || left.is_unknown() || right.is_unknown())
        };
        match (&self.form, &other.form) {
            (Form::Unknown, _) | (_, Form::Unknown) => true,
            (Form::Pointer(left), Form::Pointer(right)) => same(left, right),
            (Form::Array(left, left_length), Form::Array(right, right_length)) => {
                same(left, right) && left_length.zip(*right_length).is_none_or(|(left, right)| left == right)
            }
            (Form::Function(left), Form::Function(right)) => {
                let agree = |(ours, theirs): (&Vec<Type>, &Vec<Type>)| {
                    left.variadic == right.variadic
                        && ours.len() == theirs.len()
                        && ours.iter().zip(theirs).all(|(ours, theirs)| ours.is_compatible(theirs))
                };
                left.result.is_compatible(&right.result)
                    && left.parameters.as_ref().zip(right.parameters.as_ref()).is_none_or(agree)
            }
            (left, right) => left == right,
        }
    }

    /// Whether a value of type `source` may be assigned to this. Null pointer constants are the caller's concern.
    pub fn accepts(&self, source: &Type) -> bool {
        let source = source.value();
        match (&self.form, &source.form) {
            (Form::Unknown, _) | (_, Form::Unknown) => !source.is_void(),
            (Form::Pointer(to), Form::Pointer(from)) => to.is_void() || from.is_void() || to.is_compatible(from),
            (Form::Integer(Rank::Bool, _), Form::Pointer(_)) => true,
            (Form::Record(to), Form::Record(from)) => to == from,
            _ => self.is_arithmetic() && source.is_arithmetic(),
        }
    }
}

impl Rank {
    /// For a 64-bit `long`.
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Char => 8,
            Self::Short => 16,
            Self::Int => 32,
            Self::Long | Self::LongLong => 64,
            Self::Int128 => 128,
        }
    }
}
