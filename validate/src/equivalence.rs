//! Whether one block does all that another promises.

use rustc_hash::FxHashMap;

use crate::counterexample::Counterexample;
use crate::error::{Result, unsupported};
use crate::meaning::Block;
use crate::solver::Solver;
use crate::term::{Taint, Term, Twins};

/// In terms. Such a question goes to the solver whole, which takes one process and not one for each part.
const SMALL_QUESTION: usize = 200;

pub struct Checker<'a, 'r> {
    solver: Solver<'r>,
    taint: Taint<'a>,
    /// Whether the inputs that a loop was cut off on exist, by their term. Most passes leave that term alone.
    possible: FxHashMap<u32, bool>,
}

impl<'a, 'r> Checker<'a, 'r> {
    pub fn new(solver: Solver<'r>) -> Self {
        Self { solver, taint: Taint::default(), possible: FxHashMap::default() }
    }

    /// An input on which a bit that `before` defines can be otherwise in `after`.
    pub fn difference(&mut self, before: &Block<'a>, after: &Block<'a>) -> Result<Option<Counterexample>> {
        if before.interface != after.interface || before.is_parser != after.is_parser {
            return unsupported("its parameters have changed");
        }
        let terms = before.assumption.terms;
        let outputs = before.outputs.values().zip(after.outputs.values()).map(|(old, new)| (old.term, new.term));
        let in_trace =
            |block: &Block<'a>, key, model: Term<'a>| block.trace.get(key).copied().unwrap_or_else(|| model.like(0));
        let calls = before
            .trace
            .iter()
            .chain(&after.trace)
            .map(|(key, &own)| (in_trace(before, key, own), in_trace(after, key, own)));
        let pairs: Vec<_> = outputs.chain(calls).collect();
        let differences: Vec<Term> = pairs.iter().map(|&(old, new)| self.differs(old, new)).collect();
        let cut_off = before.cut_off | after.cut_off;
        let any_difference = before.assumption & !cut_off & terms.any(differences.iter().copied());
        let is_settled = any_difference.cone(|_| false).len() > SMALL_QUESTION && self.are_twins(&pairs);
        if !is_settled && let Some(model) = self.solver.satisfy(any_difference)? {
            return Ok(Some(Counterexample::new(before, after, &differences, model, &mut self.taint)));
        }
        let unexplored = before.assumption & cut_off;
        if !self.possible.contains_key(&unexplored.id) {
            self.possible.insert(unexplored.id, self.solver.satisfy(unexplored)?.is_some());
        }
        if self.possible[&unexplored.id] {
            unsupported("a loop can go on for longer than nub follows it")
        } else {
            Ok(None)
        }
    }

    /// A proof that fails, for whatever reason, only leaves the whole question to the solver.
    fn are_twins(&self, pairs: &[(Term<'a>, Term<'a>)]) -> bool {
        let mut twins = Twins::among(pairs.iter().map(|&(old, _)| old));
        let is_impossible = |condition| matches!(self.solver.satisfy(condition), Ok(None));
        pairs.iter().all(|&(old, new)| twins.merged(new, &is_impossible) == old)
    }

    fn differs(&mut self, old: Term<'a>, new: Term<'a>) -> Term<'a> {
        if old == new {
            return old.terms.truth(false);
        }
        let mask = self.taint.mask(old);
        !(old | mask).equals(new | mask)
    }
}
