//! Which bits of a term may depend on an undefined value.

use rustc_hash::FxHashMap;

use super::Operation::*;
use super::Term;

#[derive(Default)]
pub struct Taint<'a> {
    masks: FxHashMap<u32, Term<'a>>,
}

impl<'a> Taint<'a> {
    /// Where this has a 0, `term` has the same bit whatever its undefined values are.
    pub fn mask(&mut self, term: Term<'a>) -> Term<'a> {
        for part in term.cone(|part| part.is_defined() || self.masks.contains_key(&part.id)) {
            self.masks.insert(part.id, self.derive(part));
        }
        self.known(term)
    }

    fn known(&self, term: Term<'a>) -> Term<'a> {
        self.masks.get(&term.id).copied().unwrap_or_else(|| term.like(0))
    }

    fn derive(&self, term: Term<'a>) -> Term<'a> {
        let values = term.operands();
        let masks: Vec<Term> = values.iter().map(|&operand| self.known(operand)).collect();
        let any = || term.terms.any(masks.iter().map(|mask| !mask.is(0)));
        match (term.operation(), &values[..], &masks[..]) {
            (Undefined(_), ..) => term.like(-1),
            (Not, _, &[mask]) => mask,
            (And, &[left, right], &[of_left, of_right]) => (of_left & (of_right | right)) | (of_right & left),
            (Or, &[left, right], &[of_left, of_right]) => (of_left & (of_right | !right)) | (of_right & !left),
            (Xor, _, &[of_left, of_right]) => of_left | of_right,
            // A carry goes only upwards.
            (Add | Subtract | Multiply, _, &[of_left, of_right]) => {
                of_left | of_right | (term.like(0) - (of_left | of_right))
            }
            (operation @ (ShiftLeft | ShiftRight), &[_, amount], &[of_value, of_amount]) => {
                of_amount.is(0).choose(of_value.shift(operation == ShiftLeft, amount), term.like(-1))
            }
            (Equal, &[left, right], &[of_left, of_right]) => any() & ((left ^ right) & !(of_left | of_right)).is(0),
            (operation @ (Concat | Extract(_)), ..) => term.terms.make(operation, term.width(), &masks),
            (Choice, &[condition, then, otherwise], &[of_condition, of_then, of_otherwise]) => {
                let chosen = condition.choose(of_then, of_otherwise);
                match of_condition.is_zero() {
                    true => chosen,
                    false => of_condition.choose(of_then | of_otherwise | (then ^ otherwise), chosen),
                }
            }
            _ => any().spread(term.width()),
        }
    }
}
