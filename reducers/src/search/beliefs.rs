//! What the tests so far say about which edits will work.
//!
//! A candidate fails if it removes a token that the failure needs, or if one of its moves goes wrong in its own way.
//! Each such cause has a *mass*, `-ln` of the chance that it is harmless, so masses add. A failed test proves that at
//! least one cause in it is real. That one rule gives bisection, skips implied tests and outlives later edits.

use std::hash::{Hash, Hasher};

use nub_languages::lexer::Span;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use crate::document::{Document, Fragment, NEW};
use crate::language::{Move, Pass};

/// How many separate places a failure is expected to need before anything is known.
const FIRST_NEEDS: f64 = 1.5;
const FIRST_FRAGILITY: f64 = 0.35;
/// The most mass that an ordinary token can have.
const MAX_DENSITY: f64 = 0.12;
const LEARNING_RATE: f64 = 0.6;
/// Any edit dates a failure as much as removing this many more tokens would, since a new type can matter as much.
const CHURN: f64 = 4.0;
const MOMENTUM: f64 = 0.14;
const SMALL_TOKENS: f64 = 50.0;
/// What is left of a cause's mass once a candidate that held it has passed.
pub const CLEARED: f64 = 0.03;

/// Names a move across versions of the program.
pub type MoveKey = u64;

/// A candidate that failed.
#[derive(Clone)]
pub struct Failure {
    /// The tokens that it removed and that still exist, sorted.
    pub spans: Vec<Span>,
    /// Its moves that have not passed since, each with its mass at the time.
    pub moves: Vec<(MoveKey, f64)>,
    /// The size of the program at the time, raised by [`CHURN`] for each edit since.
    pub program_tokens: f64,
    /// The size of the failure in tokens and moves, at the time.
    pub extent: f64,
}

/// How a tested candidate's mass was made up.
#[derive(Clone, Default)]
pub struct Forecast {
    pub chance: f64,
    pub token_mass: f64,
    pub pass_mass: Vec<(&'static Pass, f64)>,
}

pub struct Beliefs {
    pub failures: Vec<Failure>,
    /// Tokens and moves of candidates that passed but lost to another in their round.
    pub cleared_tokens: Vec<bool>,
    pub cleared_moves: FxHashSet<MoveKey>,
    needs: f64,
    /// A factor on every move's mass, and how many tests in a row have ended as the last did.
    fragility: f64,
    streak: i32,
    pass_scale: FxHashMap<&'static str, f64>,
    token_ids: Vec<u32>,
    next_id: u32,
}

impl Beliefs {
    pub fn new(tokens: usize) -> Self {
        Self {
            failures: Vec::new(),
            cleared_tokens: vec![false; tokens],
            cleared_moves: FxHashSet::default(),
            needs: FIRST_NEEDS,
            fragility: FIRST_FRAGILITY,
            streak: 0,
            pass_scale: FxHashMap::default(),
            token_ids: (0..tokens as u32).collect(),
            next_id: tokens as u32,
        }
    }

    /// Mass per unit of weight.
    pub fn density(&self, total_weight: f64) -> f64 {
        (self.needs / total_weight.max(1e-9)).min(MAX_DENSITY)
    }

    pub fn scale(&self, pass: &Pass) -> f64 {
        self.fragility.powf(self.trust()) * self.pass_scale.get(pass.name).copied().unwrap_or(1.0)
    }

    /// What a large program tolerates says little about the last tokens of it.
    fn trust(&self) -> f64 {
        (self.token_ids.len() as f64 / SMALL_TOKENS).log10().clamp(0.0, 1.0)
    }

    /// A power to raise every chance to. Like results in a row speak against the old failures as well as the rates.
    pub fn caution(&self) -> f64 {
        (-MOMENTUM * self.trust() * f64::from(self.streak.clamp(-4, 4))).exp()
    }

    pub fn key(&self, step: &Move) -> MoveKey {
        let mut hasher = FxHasher::default();
        (step.pass.name, step.is_bare).hash(&mut hasher);
        let id = |token: usize| self.token_ids.get(token).copied();
        if let Some((token, variant)) = step.anchor {
            (id(token), variant).hash(&mut hasher);
            return hasher.finish();
        }
        for splice in step.splices.iter().filter(|splice| !splice.span.is_empty()).take(2) {
            (id(splice.span.start), id(splice.span.end - 1), splice.with.len()).hash(&mut hasher);
        }
        for fragment in step.splices.iter().take(4).flat_map(|splice| &splice.with).take(16) {
            // A made-up name has a number that differs from one survey to the next.
            if let Fragment::Text(text) = fragment {
                text.bytes().filter(|byte| !byte.is_ascii_digit()).for_each(|byte| byte.hash(&mut hasher));
            }
        }
        hasher.finish()
    }

    /// Moves each rate in proportion to its share of the forecast and to the surprise.
    pub fn learn(&mut self, forecast: &Forecast, passed: bool, total_weight: f64) {
        let total = forecast.token_mass + forecast.pass_mass.iter().map(|(_, mass)| mass).sum::<f64>();
        // What bisects a known failure has even odds whatever the rates are.
        let relevance = (total / -forecast.chance.ln()).min(1.0);
        let surprise = relevance * (forecast.chance - f64::from(u8::from(passed)));
        let step = |mass: f64| (LEARNING_RATE * surprise * mass / total.max(1e-9)).exp();
        let sign = if passed { 1 } else { -1 };
        self.streak = if self.streak * sign > 0 { self.streak + sign } else { sign };
        // A run of like results is less and less likely to be luck.
        let haste = (0.25 * f64::from(self.streak.abs() - 1).min(3.0) * surprise).exp();
        self.fragility = (self.fragility * haste).clamp(0.05, 3.0);
        self.needs =
            (self.needs * haste * step(forecast.token_mass)).clamp(0.6, (MAX_DENSITY * total_weight).max(FIRST_NEEDS));
        for &(pass, mass) in &forecast.pass_mass {
            *self.pass_scale.entry(pass.name).or_insert(1.0) *= step(mass);
        }
    }

    /// Carries everything over to a new best program.
    pub fn follow(&mut self, best: &Document) {
        let mut survivor = vec![NEW; self.token_ids.len()];
        let mut token_ids = Vec::with_capacity(best.len());
        for (index, &origin) in best.origins.iter().enumerate() {
            if origin != NEW && survivor[origin as usize] == NEW {
                survivor[origin as usize] = index as u32;
                token_ids.push(self.token_ids[origin as usize]);
            } else {
                token_ids.push(self.next_id);
                self.next_id += 1;
            }
        }
        self.token_ids = token_ids;
        let was_cleared = |&origin: &u32| origin != NEW && self.cleared_tokens[origin as usize];
        self.cleared_tokens = best.origins.iter().map(was_cleared).collect();
        let heirs = heirs(best, &survivor);
        for failure in &mut self.failures {
            failure.program_tokens *= 1.0 + CHURN / survivor.len() as f64;
            let tokens = failure.spans.iter().flat_map(|span| &survivor[span.indices()]);
            let kept = tokens.filter(|&&token| token != NEW).map(|&token| Span::token(token as usize));
            let inherited = heirs.iter().filter(|(old, _)| {
                let first = failure.spans.partition_point(|span| span.end <= old.start);
                failure.spans.get(first).is_some_and(|span| span.overlaps(*old))
            });
            failure.spans = merged(kept.chain(inherited.map(|(_, new)| *new)));
        }
    }

    /// Takes the moves of a candidate that passed out of every failure.
    pub fn acquit(&mut self, passed: &Failure) {
        let keys: FxHashSet<MoveKey> = passed.keys().collect();
        self.failures.iter_mut().for_each(|failure| failure.moves.retain(|(key, _)| !keys.contains(key)));
    }
}

impl Failure {
    pub fn keys(&self) -> impl Iterator<Item = MoveKey> {
        self.moves.iter().map(|(key, _)| *key)
    }
}

/// Old tokens, each with the tokens written or copied in their place. What a failure needed may have passed to these.
fn heirs(best: &Document, survivor: &[u32]) -> Vec<(Span, Span)> {
    let mut heirs = Vec::new();
    let mut index = 0;
    for run in best.origins.chunk_by(|left, right| *left == NEW && *right == NEW) {
        let new = Span::new(index, index + run.len());
        index = new.end;
        if run[0] == NEW {
            let start = new.start.checked_sub(1).map_or(0, |before| best.origins[before] as usize + 1);
            let end = best.origins.get(new.end).map_or(survivor.len(), |&after| after as usize);
            heirs.extend((start < end).then(|| (Span::new(start, end), new)));
        } else if survivor[run[0] as usize] as usize != new.start {
            heirs.push((Span::token(run[0] as usize), new));
        }
    }
    heirs
}

/// Sorts disjoint spans and joins neighbours.
pub fn merged(spans: impl Iterator<Item = Span>) -> Vec<Span> {
    let join = |mut joined: Vec<Span>, span: Span| {
        match joined.last_mut() {
            Some(last) if last.end == span.start => last.end = span.end,
            _ => joined.push(span),
        }
        joined
    };
    let mut runs = spans.fold(Vec::new(), join);
    runs.sort();
    runs.into_iter().fold(Vec::new(), join)
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use nub_languages::lexer::{Lexing, Source};

    use super::*;
    use crate::document::Splice;
    use crate::text::{LINES, TOKENS};

    fn edited(splices: &[Splice]) -> Document {
        Document::new(Rc::new(Source::new("a b c d e f", Lexing::Plain))).spliced(splices)
    }

    fn failure(span: Span, moves: &[MoveKey]) -> Failure {
        Failure {
            spans: vec![span],
            moves: moves.iter().map(|key| (*key, 0.1)).collect(),
            program_tokens: 6.0,
            extent: 1.0,
        }
    }

    #[test]
    fn a_failure_follows_its_tokens_and_what_takes_their_place() {
        let followed = |splices: &[Splice]| {
            let mut beliefs = Beliefs::new(6);
            beliefs.failures.push(failure(Span::new(2, 4), &[]));
            beliefs.follow(&edited(splices));
            Vec::from_iter(beliefs.failures[0].spans.iter().flat_map(|span| span.indices()))
        };
        assert_eq!(followed(&[Splice::delete(Span::token(0)), Splice::delete(Span::token(3))]), [1]);
        assert_eq!(followed(&[Splice::replace(Span::token(3), "x y")]), [2, 3, 4]);
        assert_eq!(followed(&[Splice::replace(Span::token(1), "x y"), Splice::replace(Span::token(4), "z")]), [3, 4]);
        assert_eq!(followed(&[Splice::insert(3, "x")]), [2, 4]);
        assert_eq!(followed(&[Splice::replace(Span::token(5), Span::token(2))]), [2, 3, 5]);
    }

    #[test]
    fn neighbouring_spans_become_one() {
        let spans = [Span::new(4, 5), Span::new(0, 2), Span::new(5, 7), Span::new(2, 3)];
        assert_eq!(merged(spans.into_iter()), [Span::new(0, 3), Span::new(4, 7)]);
    }

    #[test]
    fn a_move_keeps_its_key_while_its_tokens_last() {
        let replace = |token, text: &str| Move::new(&TOKENS, 0.1, vec![Splice::replace(Span::token(token), text)]);
        let mut beliefs = Beliefs::new(6);
        let key = beliefs.key(&replace(5, "v1"));
        assert!([replace(5, "w1"), replace(4, "v1")].iter().all(|other| beliefs.key(other) != key));
        beliefs.cleared_tokens[5] = true;
        beliefs.follow(&edited(&[Splice::replace(Span::new(0, 3), "x y")]));
        assert_eq!(beliefs.key(&replace(4, "v2")), key);
        assert_eq!(FxHashSet::from_iter((0..5).map(|token| beliefs.key(&replace(token, "v")))).len(), 5);
        assert_eq!(beliefs.cleared_tokens, [false, false, false, false, true]);
    }

    #[test]
    fn a_move_that_has_passed_is_no_longer_suspected() {
        let mut beliefs = Beliefs::new(6);
        beliefs.failures.push(failure(Span::token(0), &[7, 8]));
        beliefs.acquit(&failure(Span::token(0), &[7]));
        assert_eq!(Vec::from_iter(beliefs.failures[0].keys()), [8]);
    }

    #[test]
    fn a_surprise_moves_the_rates_that_made_the_forecast() {
        let after = |results: &[bool]| {
            let mut beliefs = Beliefs::new(500);
            let forecast = Forecast { chance: 0.5, token_mass: 0.2, pass_mass: vec![(&TOKENS, 0.6)] };
            results.iter().for_each(|&passed| beliefs.learn(&forecast, passed, 500.0));
            [beliefs.density(500.0), beliefs.scale(&TOKENS), beliefs.scale(&LINES)]
        };
        let ratios = |results: &[bool]| [0, 1, 2].map(|rate| after(results)[rate] / after(&[])[rate]);
        let [needs, own, other] = ratios(&[false]);
        assert!(own > needs && needs > 1.0 && other == 1.0);
        assert!(ratios(&[false, true]).iter().all(|ratio| (ratio - 1.0).abs() < 1e-9));
        // Like results in a row move every pass.
        assert!(ratios(&[false, false])[2] > 1.0 && ratios(&[true, true])[2] < 1.0);
    }
}
