//! Values for inputs and undefined terms, and what other terms then come to.

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use super::{Operation, Taint, Term};

/// Whatever it has not been told is 0.
#[derive(Default)]
pub struct Model<'a> {
    /// By undefined term, or by input with constant arguments.
    given: FxHashMap<u32, Term<'a>>,
    derived: FxHashMap<u32, Term<'a>>,
}

impl<'a> Model<'a> {
    /// Sets an input or an undefined term, after those in its arguments and before anything that uses it is read.
    pub fn set(&mut self, unknown: Term<'a>, value: BigUint) {
        let point = self.with_constant_operands(unknown);
        self.given.insert(point.id, unknown.like(value));
    }

    /// A copy in which some unknowns have other values.
    pub fn changed(&self, changes: &[(Term<'a>, BigUint)]) -> Self {
        let mut copy = Self { given: self.given.clone(), derived: FxHashMap::default() };
        changes.iter().for_each(|(unknown, value)| copy.set(*unknown, value.clone()));
        copy.derived.clear();
        copy
    }

    pub fn constant(&mut self, term: Term<'a>) -> Term<'a> {
        for part in term.cone(|part| self.derived.contains_key(&part.id)) {
            let result = self.with_constant_operands(part);
            let fallback = if result.is_constant() { result } else { part.like(0) };
            self.derived.insert(part.id, self.given.get(&result.id).copied().unwrap_or(fallback));
        }
        self.derived[&term.id]
    }

    pub fn value(&mut self, term: Term<'a>) -> BigUint {
        self.constant(term).value().unwrap_or_default()
    }

    pub fn holds(&mut self, condition: Term<'a>) -> bool {
        !self.constant(condition).is_zero()
    }

    /// A digit for every four bits, or `*` if one of them is undefined.
    pub fn hexadecimal(&mut self, term: Term<'a>, taint: &mut Taint<'a>) -> String {
        let count = term.width().div_ceil(4) as usize;
        let [digits, mask] = [term, taint.mask(term)].map(|own| format!("{:0count$x}", self.value(own)));
        let shown = digits.chars().zip(mask.chars()).map(|(digit, mask)| if mask == '0' { digit } else { '*' });
        shown.take(count).collect()
    }

    fn with_constant_operands(&mut self, term: Term<'a>) -> Term<'a> {
        if matches!(term.operation(), Operation::Undefined(_)) {
            return term;
        }
        let operands: Vec<Term> = term.operands().into_iter().map(|operand| self.constant(operand)).collect();
        term.terms.make(term.operation(), term.width(), &operands)
    }
}
