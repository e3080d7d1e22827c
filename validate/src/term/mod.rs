//! Bit-vector terms. Equal terms are one node, and a condition is a term of width 1.

mod model;
mod simplify;
#[cfg(test)]
mod tests;
mod twins;
mod undefined;

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};
use std::rc::Rc;

use num_bigint::{BigInt, BigUint};
use num_traits::{One, ToPrimitive, Zero};
use rustc_hash::{FxHashMap, FxHashSet};

pub use model::Model;
pub use twins::Twins;
pub use undefined::Taint;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Constant(BigUint),
    /// An unknown function of the operands, the same in every program.
    Input(Rc<str>),
    /// Any value. The number and the operands only tell it from others.
    Undefined(usize),
    Not,
    And,
    Or,
    Xor,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Equal,
    Less,
    Concat,
    /// Holds the lowest bit taken.
    Extract(u32),
    Choice,
}

#[derive(PartialEq, Eq, Hash)]
struct Definition {
    operation: Operation,
    width: u32,
    operands: Vec<u32>,
}

struct Entry {
    definition: Rc<Definition>,
    is_defined: bool,
    /// How many constants it chooses among, if that is all it does.
    alternatives: Option<u32>,
}

#[derive(Default)]
pub struct Terms {
    entries: RefCell<Vec<Entry>>,
    ids: RefCell<FxHashMap<Rc<Definition>, u32>>,
}

#[derive(Clone, Copy)]
pub struct Term<'a> {
    pub terms: &'a Terms,
    /// Greater than those of its operands.
    pub id: u32,
}

impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

pub fn ones(width: u32) -> BigUint {
    (BigUint::one() << width) - 1u8
}

impl Terms {
    pub fn count(&self) -> usize {
        self.entries.borrow().len()
    }

    /// Wraps around, as two's complement does.
    pub fn constant(&self, value: impl Into<BigInt>, width: u32) -> Term<'_> {
        let (_, wrapped) = (value.into() & BigInt::from(ones(width))).into_parts();
        self.intern(Operation::Constant(wrapped), width, &[])
    }

    pub fn truth(&self, holds: bool) -> Term<'_> {
        self.constant(u8::from(holds), 1)
    }

    pub fn input<'a>(&'a self, name: &str, width: u32, arguments: &[Term<'a>]) -> Term<'a> {
        let arguments: Vec<Term> = arguments.iter().copied().filter(|argument| argument.width() > 0).collect();
        self.make(Operation::Input(name.into()), width, &arguments)
    }

    pub fn undefined<'a>(&'a self, number: usize, width: u32, origin: &[Term<'a>]) -> Term<'a> {
        self.make(Operation::Undefined(number), width, origin)
    }

    pub fn all<'a>(&'a self, conditions: impl IntoIterator<Item = Term<'a>>) -> Term<'a> {
        conditions.into_iter().fold(self.truth(true), BitAnd::bitand)
    }

    pub fn any<'a>(&'a self, conditions: impl IntoIterator<Item = Term<'a>>) -> Term<'a> {
        conditions.into_iter().fold(self.truth(false), BitOr::bitor)
    }

    /// The first part is the most significant.
    pub fn join<'a>(&'a self, parts: impl IntoIterator<Item = Term<'a>>) -> Term<'a> {
        parts.into_iter().fold(self.constant(0, 0), Term::concat)
    }

    fn intern<'a>(&'a self, operation: Operation, width: u32, operands: &[Term<'a>]) -> Term<'a> {
        let definition = Definition { operation, width, operands: operands.iter().map(|term| term.id).collect() };
        if let Some(&id) = self.ids.borrow().get(&definition) {
            return Term { terms: self, id };
        }
        let is_defined =
            !matches!(definition.operation, Operation::Undefined(_)) && operands.iter().all(|term| term.is_defined());
        let alternatives = match (&definition.operation, operands) {
            (Operation::Constant(_), _) => Some(1),
            (Operation::Choice, [_, then, otherwise]) => {
                then.alternatives().zip(otherwise.alternatives()).map(|(left, right)| left.saturating_add(right))
            }
            _ => None,
        };
        let (definition, id) = (Rc::new(definition), self.count() as u32);
        self.entries.borrow_mut().push(Entry { definition: definition.clone(), is_defined, alternatives });
        self.ids.borrow_mut().insert(definition, id);
        Term { terms: self, id }
    }
}

/// Reading.
impl<'a> Term<'a> {
    fn entry<T>(self, read: impl FnOnce(&Entry) -> T) -> T {
        read(&self.terms.entries.borrow()[self.id as usize])
    }

    pub fn operation(self) -> Operation {
        self.entry(|entry| entry.definition.operation.clone())
    }

    pub fn width(self) -> u32 {
        self.entry(|entry| entry.definition.width)
    }

    /// Those on which its value depends.
    pub fn operands(self) -> Vec<Self> {
        self.entry(|entry| match entry.definition.operation {
            Operation::Undefined(_) => Vec::new(),
            _ => entry.definition.operands.iter().map(|&id| Self { id, ..self }).collect(),
        })
    }

    /// Whether nothing undefined goes into it.
    pub fn is_defined(self) -> bool {
        self.entry(|entry| entry.is_defined)
    }

    fn alternatives(self) -> Option<u32> {
        self.entry(|entry| entry.alternatives)
    }

    pub fn is_constant(self) -> bool {
        self.alternatives() == Some(1)
    }

    pub fn value(self) -> Option<BigUint> {
        if let Operation::Constant(value) = self.operation() { Some(value) } else { None }
    }

    pub fn small_value(self) -> Option<usize> {
        self.value()?.to_usize()
    }

    /// Whether it is the constant 0, and so for a condition never holds.
    pub fn is_zero(self) -> bool {
        self.entry(|entry| matches!(&entry.definition.operation, Operation::Constant(value) if value.is_zero()))
    }

    pub fn is_ones(self) -> bool {
        self.is_constant() && self.value() == Some(ones(self.width()))
    }

    /// This term and all below it, operands first. It does not go into what is `known`.
    pub fn cone(self, known: impl Fn(Self) -> bool) -> Vec<Self> {
        let (mut found, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![self]);
        while let Some(term) = pending.pop() {
            if !known(term) && seen.insert(term.id) {
                pending.extend(term.operands());
                found.push(term);
            }
        }
        found.sort_by_key(|term| term.id);
        found
    }
}

macro_rules! operators {
    ($($interface:ident $method:ident $operation:ident,)*) => {$(
        impl $interface for Term<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.paired(Operation::$operation, self.width(), other)
            }
        }
    )*};
}

operators! {
    BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor,
    Add add Add, Sub sub Subtract, Mul mul Multiply, Shl shl ShiftLeft, Shr shr ShiftRight,
}

impl Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.terms.make(Operation::Not, self.width(), &[self])
    }
}

/// Building.
impl<'a> Term<'a> {
    fn paired(self, operation: Operation, width: u32, other: Self) -> Self {
        assert_eq!(self.width(), other.width(), "the operands of {operation:?}");
        self.terms.make(operation, width, &[self, other])
    }

    /// A constant of the same width.
    pub fn like(self, value: impl Into<BigInt>) -> Self {
        self.terms.constant(value, self.width())
    }

    pub fn quotient(self, divisor: Self) -> Self {
        self.paired(Operation::Divide, self.width(), divisor)
    }

    pub fn remainder(self, divisor: Self) -> Self {
        self.paired(Operation::Remainder, self.width(), divisor)
    }

    pub fn equals(self, other: Self) -> Self {
        self.paired(Operation::Equal, 1, other)
    }

    /// Whether it equals a number, which need not fit its width.
    pub fn is(self, number: usize) -> Self {
        let fits = BigUint::from(number).bits() <= self.width().into();
        if fits { self.equals(self.like(number)) } else { self.terms.truth(false) }
    }

    pub fn less(self, other: Self, signed: bool) -> Self {
        let bias = self.like(BigInt::from(u8::from(signed)) << self.width().saturating_sub(1));
        (self ^ bias).paired(Operation::Less, 1, other ^ bias)
    }

    pub fn concat(self, low: Self) -> Self {
        self.terms.make(Operation::Concat, self.width() + low.width(), &[self, low])
    }

    pub fn bits(self, low: u32, width: u32) -> Self {
        assert!(low + width <= self.width(), "bits past the end");
        self.terms.make(Operation::Extract(low), width, &[self])
    }

    pub fn top(self, width: u32) -> Self {
        self.bits(self.width() - width, width)
    }

    pub fn sign(self) -> Self {
        self.top(self.width().min(1)).resize(1, false)
    }

    /// For a condition: `then` if it holds.
    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        assert_eq!((self.width(), then.width()), (1, otherwise.width()), "the operands of a choice");
        self.terms.make(Operation::Choice, then.width(), &[self, then, otherwise])
    }

    /// For a condition: itself, `width` times.
    pub fn spread(self, width: u32) -> Self {
        self.choose(self.terms.constant(-1, width), self.terms.constant(0, width))
    }

    pub fn resize(self, width: u32, signed: bool) -> Self {
        match width.checked_sub(self.width()) {
            Some(extra) if signed => self.sign().spread(extra).concat(self),
            Some(extra) => self.terms.constant(0, extra).concat(self),
            None => self.bits(0, width),
        }
    }

    /// Shifts by an unsigned amount of any width, filling with zeros.
    pub fn shift(self, is_left: bool, amount: Self) -> Self {
        let width = self.width().max(amount.width());
        let (wide, amount) = (self.resize(width, false), amount.resize(width, false));
        if is_left { wide << amount } else { wide >> amount }.bits(0, self.width())
    }
}
