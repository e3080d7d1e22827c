//! The chance that a candidate passes, given the masses of one survey and the failures so far.

use nub_languages::lexer::Span;
use rustc_hash::FxHashMap;

use super::beliefs::{Failure, MoveKey};

const BLOCK: usize = 64;
/// How often a candidate fails only through the combination of its parts.
const INTERACTION: f64 = 0.08;
/// A failure is doubted by `1 - (size now / size then) ^ STALENESS`.
const STALENESS: f64 = 0.25;
/// Needed tokens cluster, so a large removal passes more often than independent causes would allow.
const CLUSTERING: f64 = 2.5;

struct Clue {
    mass: f64,
    /// The chance that it no longer holds.
    doubt: f64,
    explained: f64,
}

/// The causes that a candidate holds: their mass in all, and within each failure.
#[derive(Clone, Default)]
pub struct Exposure {
    pub token_mass: f64,
    pub move_mass: f64,
    within: FxHashMap<usize, f64>,
}

impl Exposure {
    pub fn mass(&self) -> f64 {
        self.token_mass + self.move_mass
    }

    /// The failures that it touches, each with the share of its own mass that lies in them.
    pub fn shares(&self) -> impl Iterator<Item = (usize, f64)> {
        self.within.iter().map(|(&failure, mass)| (failure, (mass / self.mass().max(1e-12)).min(1.0)))
    }
}

pub struct Evidence {
    /// The mass of all tokens before each index.
    mass_before: Vec<f64>,
    density: f64,
    move_mass: FxHashMap<MoveKey, f64>,
    clues: Vec<Clue>,
    by_block: Vec<Vec<(usize, Span)>>,
    by_move: FxHashMap<MoveKey, Vec<usize>>,
}

impl Evidence {
    pub fn new(weights: impl Iterator<Item = f64>, density: f64, move_mass: FxHashMap<MoveKey, f64>) -> Self {
        let mut mass_before = vec![0.0];
        mass_before.extend(weights.scan(0.0, |sum, weight| {
            *sum += weight * density;
            Some(*sum)
        }));
        let by_block = vec![Vec::new(); mass_before.len() / BLOCK + 1];
        Self { mass_before, density, move_mass, clues: Vec::new(), by_block, by_move: FxHashMap::default() }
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
    pub fn extent(&self, spans: &[Span], moves: &[MoveKey]) -> f64 {
        let tokens: f64 = spans.iter().map(|&span| self.span_mass(span)).sum();
        tokens / self.density + moves.iter().filter(|key| self.move_mass.contains_key(key)).count() as f64
    }

    /// Failures must be added in the order that [`Exposure::shares`] is to number them.
    pub fn add(&mut self, failure: &Failure) {
        let index = self.clues.len();
        let mut mass = 0.0;
        for &span in &failure.spans {
            mass += self.span_mass(span);
            for (block, part) in by_block(span) {
                self.by_block[block].push((index, part));
            }
        }
        for &key in &failure.moves {
            mass += self.move_mass(key);
            self.by_move.entry(key).or_default().push(index);
        }
        let left = self.extent(&failure.spans, &failure.moves);
        let lost = INTERACTION * (failure.extent - left).max(0.0);
        let holds = (self.tokens() as f64 / failure.program_tokens as f64).min(1.0).powf(STALENESS);
        let doubt = 1.0 - holds * left / (left + lost).max(1e-12);
        self.clues.push(Clue { mass, doubt, explained: failure.explained });
    }

    pub fn expose_tokens(&self, exposure: &mut Exposure, spans: &[Span]) {
        for &span in spans {
            exposure.token_mass += self.span_mass(span);
            for (block, part) in by_block(span) {
                for &(failure, other) in self.by_block[block].iter().filter(|(_, other)| other.overlaps(part)) {
                    let shared = Span::new(part.start.max(other.start), part.end.min(other.end));
                    *exposure.within.entry(failure).or_default() += self.span_mass(shared);
                }
            }
        }
    }

    pub fn expose_move(&self, exposure: &mut Exposure, key: MoveKey) {
        let mass = self.move_mass(key);
        exposure.move_mass += mass;
        for &failure in self.by_move.get(&key).into_iter().flatten() {
            *exposure.within.entry(failure).or_default() += mass;
        }
    }

    pub fn chance(&self, exposure: &Exposure) -> f64 {
        let prior = (1.0 + exposure.token_mass / CLUSTERING).powf(-CLUSTERING) * (-exposure.move_mass).exp();
        // The empty program does not fail.
        let whole = self.mass_before[self.tokens()];
        let something_stays = still_explained(whole, exposure.token_mass).max(0.02);
        let survives = |(&failure, &covered): (&usize, &f64)| {
            let clue = &self.clues[failure];
            let rest = still_explained(clue.mass, covered);
            clue.doubt + (1.0 - clue.doubt) * if rest > 1e-6 { rest.powf(1.0 - clue.explained) } else { 0.0 }
        };
        prior * something_stays * exposure.within.iter().map(survives).product::<f64>()
    }
}

/// How likely a real cause is among `mass` once `covered` is ruled out, relative to before.
fn still_explained(mass: f64, covered: f64) -> f64 {
    if mass <= 0.0 { 1.0 } else { (covered.min(mass) - mass).exp_m1() / (-mass).exp_m1() }
}

fn by_block(span: Span) -> impl Iterator<Item = (usize, Span)> {
    (span.start / BLOCK..span.end.div_ceil(BLOCK))
        .map(move |block| (block, Span::new(span.start.max(block * BLOCK), span.end.min((block + 1) * BLOCK))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_failure(failed: Span) -> impl Fn(Span) -> f64 {
        let mut evidence = Evidence::new(std::iter::repeat_n(1.0, 1000), 0.003, FxHashMap::default());
        let extent = evidence.extent(&[failed], &[]);
        evidence.add(&Failure { spans: vec![failed], moves: Vec::new(), program_tokens: 1000, extent, explained: 0.0 });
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
