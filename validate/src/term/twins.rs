//! Merges terms that are written differently but always equal, operands first.
//!
//! A pass changes a program in many small places. The solver can prove each alone at once, but not all of them through
//! everything that follows. Random values suggest the pairs, and each is proved with its shared operands left open.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use num_bigint::BigUint;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::simplify::fold;
use super::{Operation, Term, ones};

const SAMPLES: usize = 8;
/// Originals with the same samples that a term is compared with.
const CANDIDATES: usize = 256;
/// The most operations in which twins differ.
const MOST_OPERATIONS: usize = 40;
const MOST_FAILED_PROOFS: usize = 8;

type Samples = [BigUint; SAMPLES];

#[derive(Default)]
pub struct Twins<'a> {
    merged: FxHashMap<u32, Term<'a>>,
    samples: FxHashMap<u32, Samples>,
    alike: FxHashMap<(u32, Samples), Vec<Term<'a>>>,
    /// Whether a condition is impossible. Most pairs come to one of a few.
    proofs: FxHashMap<u32, bool>,
    failed_proofs: usize,
}

impl<'a> Twins<'a> {
    /// Looks for twins among these terms and their parts.
    pub fn among(originals: impl Iterator<Item = Term<'a>>) -> Self {
        let mut twins = Self::default();
        for original in originals {
            for part in original.cone(|part| twins.merged.contains_key(&part.id)) {
                twins.merged.insert(part.id, part);
                if let Some(key) = twins.key(part) {
                    twins.alike.entry(key).or_default().push(part);
                }
            }
        }
        twins
    }

    /// A term that always equals this one, with originals in place of their twins.
    pub fn merged(&mut self, term: Term<'a>, is_impossible: &dyn Fn(Term<'a>) -> bool) -> Term<'a> {
        for part in term.cone(|part| self.merged.contains_key(&part.id)) {
            let own = rebuilt(part, &self.merged);
            let alike = self.key(own).and_then(|key| self.alike.get(&key)).filter(|alike| !alike.contains(&own));
            let candidates = Vec::from_iter(alike.into_iter().flatten().take(CANDIDATES).copied());
            let twin = candidates.into_iter().find(|&other| self.are_equal(own, other, is_impossible));
            self.merged.insert(part.id, twin.unwrap_or(own));
        }
        self.merged[&term.id]
    }

    /// Samples tell conditions apart too seldom, and two reads of an undefined value need not agree.
    fn key(&mut self, term: Term<'a>) -> Option<(u32, Samples)> {
        (term.width() > 1 && term.is_defined()).then(|| (term.width(), self.samples(term)))
    }

    fn are_equal(&mut self, one: Term<'a>, other: Term<'a>, is_impossible: &dyn Fn(Term<'a>) -> bool) -> bool {
        let Some([one, other]) = with_shared_parts_open([one, other]) else { return false };
        let differ = !one.equals(other);
        if !self.proofs.contains_key(&differ.id) {
            let is_likely = self.failed_proofs < MOST_FAILED_PROOFS && self.samples(one) == self.samples(other);
            let is_proved = is_likely && is_impossible(differ);
            self.failed_proofs += usize::from(is_likely && !is_proved);
            self.proofs.insert(differ.id, is_proved);
        }
        self.proofs[&differ.id]
    }

    fn samples(&mut self, term: Term<'a>) -> Samples {
        for part in term.cone(|part| self.samples.contains_key(&part.id)) {
            let operands = part.operands();
            let sample = |round: usize| {
                let values = Vec::from_iter(operands.iter().map(|operand| self.samples[&operand.id][round].clone()));
                let value = match part.operation() {
                    Operation::Constant(value) => value,
                    unknown @ (Operation::Input(_) | Operation::Undefined(_)) => {
                        let mut dice = fastrand::Rng::with_seed(FxBuildHasher.hash_one((unknown, values, round)));
                        BigUint::new((0..part.width().div_ceil(32)).map(|_| dice.u32(..)).collect())
                    }
                    operation => fold(&operation, &values, operands[operands.len() - 1].width()),
                };
                value & ones(part.width())
            };
            let samples = std::array::from_fn(sample);
            self.samples.insert(part.id, samples);
        }
        self.samples[&term.id].clone()
    }
}

fn rebuilt<'a>(term: Term<'a>, replacements: &FxHashMap<u32, Term<'a>>) -> Term<'a> {
    let operands = Vec::from_iter(term.operands().iter().map(|operand| replacements[&operand.id]));
    if operands.is_empty() { term } else { term.terms.make(term.operation(), term.width(), &operands) }
}

/// Both terms, with a new input in place of each condition and each part that they share. `None` if they differ too widely.
fn with_shared_parts_open(pair: [Term<'_>; 2]) -> Option<[Term<'_>; 2]> {
    const BOTH: u8 = 3;
    let terms = pair[0].terms;
    let mut reached = BTreeMap::from([(pair[0].id, 1), (pair[1].id, 2)]);
    let (mut own, mut replacements) = (Vec::new(), FxHashMap::default());
    // A term's users all come after it, so its sides are known by the time it is the last.
    while let Some((id, sides)) = reached.pop_last() {
        let term = Term { terms, id };
        // Samples seldom meet a condition as it stands, but often an open one.
        let is_open = sides == BOTH || term.width() == 1 || matches!(term.operation(), Operation::Input(_));
        if is_open && !term.is_constant() {
            replacements.insert(id, terms.input(&format!("part {}", replacements.len()), term.width(), &[]));
        } else if own.len() < MOST_OPERATIONS {
            term.operands().iter().for_each(|operand| *reached.entry(operand.id).or_default() |= sides);
            own.push(term);
        } else {
            return None;
        }
    }
    for term in own.into_iter().rev() {
        replacements.insert(term.id, rebuilt(term, &replacements));
    }
    Some(pair.map(|term| replacements[&term.id]))
}
