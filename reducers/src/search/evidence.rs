//! The chance that a candidate passes, given the masses of one survey and the failures so far.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use nub_languages::lexer::Span;
use rustc_hash::FxHashMap;

use super::beliefs::{Failure, MoveKey};
use super::suspects::{Suspect, Verdicts, still_explained};

/// How often a candidate fails only through the combination of its parts.
const INTERACTION: f64 = 0.08;
/// A failure is doubted by `1 - (size now / size then) ^ STALENESS`.
const STALENESS: f64 = 0.25;
/// Needed tokens cluster, so a large removal passes more often than independent causes would allow.
const CLUSTERING: f64 = 2.5;

/// The causes that a candidate holds.
#[derive(Clone, Default)]
pub struct Exposure {
    pub token_mass: f64,
    /// The mass that no failure has held.
    untried_tokens: f64,
    untried_moves: f64,
    /// The mass within each suspect.
    within: Vec<(usize, f64)>,
}

impl Exposure {
    fn hold(&mut self, suspect: usize, mass: f64) {
        match self.within.iter_mut().find(|(other, _)| *other == suspect) {
            Some((_, total)) => *total += mass,
            None => self.within.push((suspect, mass)),
        }
    }
}

/// Which suspect each token and move belongs to, and what the failures say about them.
struct Inquiry {
    /// Sorted and disjoint.
    segments: Vec<(Span, usize)>,
    moves: FxHashMap<MoveKey, usize>,
    verdicts: Verdicts,
}

pub struct Evidence {
    /// The mass of all tokens before each index.
    mass_before: Vec<f64>,
    density: f64,
    move_mass: FxHashMap<MoveKey, f64>,
    failures: Vec<Failure>,
    inquiry: OnceCell<Inquiry>,
}

impl Evidence {
    pub fn new(weights: impl Iterator<Item = f64>, density: f64, move_mass: FxHashMap<MoveKey, f64>) -> Self {
        let mut mass_before = vec![0.0];
        mass_before.extend(weights.scan(0.0, |sum, weight| {
            *sum += weight * density;
            Some(*sum)
        }));
        Self { mass_before, density, move_mass, failures: Vec::new(), inquiry: OnceCell::new() }
    }

    pub fn tokens(&self) -> usize {
        self.mass_before.len() - 1
    }

    fn span_mass(&self, span: Span) -> f64 {
        self.mass_before[span.end] - self.mass_before[span.start]
    }

    pub fn move_mass(&self, key: MoveKey) -> f64 {
        self.move_mass.get(&key).copied().unwrap_or(0.0)
    }

    /// A measure of a failure's size that does not change as rates are learned.
    pub fn extent(&self, spans: &[Span], moves: usize) -> f64 {
        let tokens: f64 = spans.iter().map(|&span| self.span_mass(span)).sum();
        tokens / self.density + moves as f64
    }

    pub fn add(&mut self, failure: &Failure) {
        if !failure.spans.is_empty() || failure.keys().any(|key| self.move_mass.contains_key(&key)) {
            self.failures.push(failure.clone());
            self.inquiry.take();
        }
    }

    /// The chance that a failure no longer holds, as the program has changed since.
    fn doubt(&self, failure: &Failure) -> f64 {
        let left = self.extent(&failure.spans, failure.moves.len());
        let lost = INTERACTION * (failure.extent - left).max(0.0);
        let holds = (self.tokens() as f64 / failure.program_tokens).min(1.0).powf(STALENESS);
        1.0 - holds * left / (left + lost).max(1e-12)
    }

    fn inquiry(&self) -> &Inquiry {
        self.inquiry.get_or_init(|| {
            let (mut borders, mut by_move) = (Vec::new(), BTreeMap::<MoveKey, (Vec<usize>, f64)>::new());
            for (index, failure) in self.failures.iter().enumerate() {
                borders.extend(failure.spans.iter().flat_map(|span| [(span.start, index), (span.end, index)]));
                for &(key, mass) in &failure.moves {
                    // A move that is no longer offered may still have been the cause.
                    let mass = self.move_mass.get(&key).copied().unwrap_or(mass);
                    by_move.entry(key).or_insert((Vec::new(), mass)).0.push(index);
                }
            }
            borders.sort_unstable();
            let (mut suspects, mut numbers) = (Vec::<Suspect>::new(), FxHashMap::default());
            let mut accuse = |failures: Vec<usize>, mass: f64| {
                let number = *numbers.entry(failures.clone()).or_insert(suspects.len());
                suspects.extend((number == suspects.len()).then_some(Suspect { mass: 0.0, failures }));
                suspects[number].mass += mass;
                number
            };
            let (mut segments, mut open, mut start) = (Vec::new(), BTreeSet::new(), 0);
            for (border, failure) in borders {
                let span = Span::new(std::mem::replace(&mut start, border), border);
                if !span.is_empty() && !open.is_empty() {
                    segments.push((span, accuse(open.iter().copied().collect(), self.span_mass(span))));
                }
                if !open.remove(&failure) {
                    open.insert(failure);
                }
            }
            let moves = by_move.into_iter().map(|(key, (failures, mass))| (key, accuse(failures, mass))).collect();
            let doubts: Vec<f64> = self.failures.iter().map(|failure| self.doubt(failure)).collect();
            Inquiry { segments, moves, verdicts: Verdicts::sample(&suspects, &doubts) }
        })
    }

    pub fn expose_tokens(&self, exposure: &mut Exposure, spans: &[Span]) {
        let segments = &self.inquiry().segments;
        for &span in spans {
            exposure.token_mass += self.span_mass(span);
            exposure.untried_tokens += self.span_mass(span);
            let from = &segments[segments.partition_point(|(segment, _)| segment.end <= span.start)..];
            for &(segment, suspect) in from.iter().take_while(|(segment, _)| segment.start < span.end) {
                let mass = self.span_mass(Span::new(span.start.max(segment.start), span.end.min(segment.end)));
                exposure.untried_tokens -= mass;
                exposure.hold(suspect, mass);
            }
        }
    }

    pub fn expose_move(&self, exposure: &mut Exposure, key: MoveKey) {
        match self.inquiry().moves.get(&key) {
            Some(&suspect) => exposure.hold(suspect, self.move_mass(key)),
            None => exposure.untried_moves += self.move_mass(key),
        }
    }

    pub fn chance(&self, exposure: &Exposure) -> f64 {
        let untried = (1.0 + exposure.untried_tokens / CLUSTERING).powf(-CLUSTERING) * (-exposure.untried_moves).exp();
        // The empty program does not fail.
        let something_stays = still_explained(self.mass_before[self.tokens()], exposure.token_mass).max(0.002);
        untried * something_stays * self.inquiry().verdicts.innocence(&exposure.within)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_failure(failed: Span) -> impl Fn(Span) -> f64 {
        let mut evidence = Evidence::new(std::iter::repeat_n(1.0, 1000), 0.003, FxHashMap::default());
        let extent = evidence.extent(&[failed], 0);
        evidence.add(&Failure { spans: vec![failed], moves: Vec::new(), program_tokens: 1000.0, extent });
        move |span| {
            let mut exposure = Exposure::default();
            evidence.expose_tokens(&mut exposure, &[span]);
            evidence.chance(&exposure)
        }
    }

    #[test]
    fn a_superset_of_a_failure_is_implied() {
        assert!(after_failure(Span::new(100, 120))(Span::new(90, 130)) < 1e-6);
    }

    #[test]
    fn half_of_a_small_failure_has_even_odds() {
        let chance = after_failure(Span::new(100, 120));
        assert!((chance(Span::new(100, 110)) - 0.5).abs() < 0.02);
        assert!(chance(Span::new(200, 210)) > 0.95);
    }
}
