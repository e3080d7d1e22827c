//! Chooses the moves for the next test: the most gain for the risk, until the odds are even.

use std::cmp::Reverse;

use nub_languages::lexer::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::beliefs::{Beliefs, CLEARED, Failure, Forecast, MoveKey, merged};
use super::evidence::{Evidence, Exposure};
use super::footprint::{Footprint, added_tokens};
use crate::document::Claims;
use crate::language::{Move, Survey};

/// A batch grows while its chance is above the first of these, and never falls below the second.
const AIM: f64 = 0.56;
const FLOOR: f64 = 0.42;
/// Long shots win less often than forecast, since one need defeats edits that share no token. A chance counts
/// only above this multiple of the least value.
const HOPELESS: f64 = 0.27;
/// A move carries its whole risk once it touches this share of the program, and less below that.
const FULL_RISK_SHARE: f64 = 1.0 / 12.0;
/// Results have about this many tokens, so rewriting a much larger program is mostly wasted on doomed code.
const RESULT_TOKENS: f64 = 80.0;
/// Token visits allowed for sizing up all the moves of a survey.
const EFFORT: usize = 20_000_000;
/// A batch is closed after this many moves in a row did not fit.
const PATIENCE: usize = 60;

struct Choice {
    key: MoveKey,
    removed: Vec<Span>,
    gain: f64,
    /// The share of its risk that it carries.
    exposure: f64,
}

/// The moves of one survey, sized up.
pub struct Choices {
    pub survey: Survey,
    choices: Vec<Choice>,
}

#[derive(Clone)]
pub struct Batch {
    /// Indices into the survey's moves, best first.
    pub moves: Vec<usize>,
    pub gain: f64,
    pub forecast: Forecast,
    /// What is learned if it fails.
    pub failure: Failure,
}

impl Choices {
    pub fn new(survey: Survey, beliefs: &Beliefs) -> Self {
        let tokens = survey.weights.len();
        let mut footprint = Footprint::new(tokens, &survey.definitions);
        let reach = EFFORT / survey.moves.len().max(1);
        let size_up = |step: &Move| {
            footprint.truncate(0);
            footprint.add(step, reach);
            let removed = footprint.removed().to_vec();
            let count: usize = removed.iter().map(|span| span.len()).sum();
            let touched: usize = step.splices.iter().map(|splice| splice.span.len().max(1)).sum();
            let share = (touched.max(count.min(4 * touched)) + 3) as f64 / tokens as f64;
            Choice {
                key: beliefs.key(step),
                removed,
                gain: count as f64 - added_tokens(step) as f64 + f64::from(step.bonus),
                exposure: if step.is_unchecked { 1.0 } else { (share / FULL_RISK_SHARE).min(1.0) },
            }
        };
        let choices = survey.moves.iter().map(size_up).collect();
        Self { survey, choices }
    }

    pub fn key(&self, index: usize) -> MoveKey {
        self.choices[index].key
    }

    pub fn gain(&self, index: usize) -> f64 {
        self.choices[index].gain
    }

    pub fn total_weight(&self) -> f64 {
        self.survey.weights.iter().copied().map(f64::from).sum()
    }
}

pub struct Planner<'a> {
    choices: &'a Choices,
    evidence: Evidence,
    caution: f64,
    footprint: Footprint<'a>,
    /// In one batch.
    pub most_moves: usize,
}

impl<'a> Planner<'a> {
    pub fn new(choices: &'a Choices, beliefs: &Beliefs) -> Self {
        let survey = &choices.survey;
        let discount = |is_cleared: bool| if is_cleared { CLEARED } else { 1.0 };
        let mass = |(step, choice): (&Move, &Choice)| {
            let scale = beliefs.scale(step.pass) * discount(beliefs.cleared_moves.contains(&choice.key));
            (choice.key, f64::from(step.risk) * choice.exposure * scale)
        };
        let move_mass: FxHashMap<MoveKey, f64> = survey.moves.iter().zip(&choices.choices).map(mass).collect();
        let weights = survey
            .weights
            .iter()
            .zip(&beliefs.cleared_tokens)
            .map(|(&weight, &is_cleared)| f64::from(weight) * discount(is_cleared));
        let mut evidence = Evidence::new(weights, beliefs.density(choices.total_weight()), move_mass);
        beliefs.failures.iter().for_each(|failure| evidence.add(failure));
        Self {
            choices,
            evidence,
            caution: beliefs.caution(),
            footprint: Footprint::new(survey.weights.len(), &survey.definitions),
            most_moves: usize::MAX,
        }
    }

    /// Plans on as if a test had failed.
    pub fn assume(&mut self, failure: &Failure) {
        self.evidence.add(failure);
    }

    /// Moves worth a look, best first. Near-equal ones are in program order, so that batches are contiguous.
    fn ranking(&self, banned: &FxHashSet<MoveKey>, least_value: f64) -> Vec<usize> {
        let survival = (RESULT_TOKENS / self.evidence.tokens() as f64).min(1.0);
        let tries_all = least_value == 0.0 && !self.choices.survey.is_partial;
        let rank = |(index, (step, choice)): (usize, (&Move, &Choice))| {
            if choice.gain <= 0.0 || banned.contains(&choice.key) {
                return None;
            }
            let mut exposure = Exposure::default();
            self.evidence.expose_move(&mut exposure, choice.key);
            if !step.keeps_meaning {
                self.evidence.expose_tokens(&mut exposure, &choice.removed);
            }
            let chance = self.evidence.chance(&exposure);
            let gain = choice.gain * if step.keeps_meaning { survival } else { 1.0 };
            let merit = gain * chance / (1.0 - chance).max(1e-9);
            let end = step.splices.iter().map(|splice| splice.span.end).max();
            ((chance > 1e-4 || tries_all) && is_worth(choice.gain / (1.0 - chance).max(1e-9), chance, least_value))
                .then(|| Reverse(((merit.ln() * 3.0).floor() as i64, end, choice.gain as u64, index)))
        };
        let mut ranked: Vec<_> =
            self.choices.survey.moves.iter().zip(&self.choices.choices).enumerate().filter_map(rank).collect();
        ranked.sort_unstable();
        ranked.into_iter().map(|Reverse((.., index))| index).collect()
    }

    /// The next batch, if one is expected to remove at least `least_value` tokens.
    pub fn plan(&mut self, banned: &FxHashSet<MoveKey>, least_value: f64) -> Option<Batch> {
        let ranking = self.ranking(banned, least_value);
        // A safe but tiny move may lead the ranking and hide a long shot that is worth a run.
        (0..ranking.len().min(PATIENCE))
            .map(|skipped| self.fill(&ranking[skipped..]))
            .find(|batch| is_worth(batch.gain, batch.forecast.chance, least_value))
    }

    fn fill(&mut self, ranking: &[usize]) -> Batch {
        let survey = &self.choices.survey;
        self.footprint.truncate(0);
        let (mut claimed, mut exposure) = (Claims::default(), Exposure::default());
        let (mut moves, mut risked, mut gain, mut chance) = (Vec::<usize>::new(), Vec::new(), 0.0, 1.0);
        let mut misses = 0;
        for &index in ranking {
            let (step, key) = (&survey.moves[index], self.choices.key(index));
            let mixes = moves.first().is_some_and(|&first| survey.moves[first].is_bare != step.is_bare);
            if mixes || !claimed.admit(&step.splices) {
                continue;
            }
            let before = self.footprint.removed().len();
            self.footprint.add(step, usize::MAX);
            let removed = &self.footprint.removed()[before..];
            let is_moot = removed.is_empty() && !self.choices.choices[index].removed.is_empty();
            let mut tried = exposure.clone();
            self.evidence.expose_move(&mut tried, key);
            let risks: &[Span] = if step.keeps_meaning { &[] } else { removed };
            self.evidence.expose_tokens(&mut tried, risks);
            let new_chance = self.evidence.chance(&tried).powf(self.caution);
            if !moves.is_empty() && (is_moot || new_chance < FLOOR) {
                self.footprint.truncate(before);
                misses += usize::from(!is_moot);
                if misses > PATIENCE {
                    break;
                }
                continue;
            }
            gain += removed.iter().map(|span| span.len() as f64).sum::<f64>() - added_tokens(step) as f64
                + f64::from(step.bonus);
            risked.extend_from_slice(risks);
            claimed.add(&step.splices);
            moves.push(index);
            (exposure, chance) = (tried, new_chance);
            if chance < AIM || moves.len() >= self.most_moves {
                break;
            }
        }
        let keys = moves.iter().map(|&index| self.choices.key(index));
        let keys: Vec<(MoveKey, f64)> = keys.map(|key| (key, self.evidence.move_mass(key))).collect();
        let pass_mass = moves.iter().zip(&keys).map(|(&index, &(_, mass))| (survey.moves[index].pass, mass)).collect();
        let spans = merged(risked.into_iter());
        let extent = self.evidence.extent(&spans, keys.len());
        Batch {
            moves,
            gain,
            forecast: Forecast { chance, token_mass: exposure.token_mass, pass_mass },
            failure: Failure { spans, moves: keys, program_tokens: self.evidence.tokens() as f64, extent },
        }
    }
}

fn is_worth(gain: f64, chance: f64, least_value: f64) -> bool {
    gain * (chance - HOPELESS * least_value) >= least_value
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Splice;
    use crate::text::TOKENS;

    fn deleting(start: usize, end: usize) -> Move {
        Move::new(&TOKENS, 0.01, vec![Splice::delete(Span::new(start, end))])
    }

    fn first_batch(moves: Vec<Move>) -> Batch {
        let beliefs = Beliefs::new(100);
        let choices = Choices::new(Survey { moves, weights: vec![1.0; 100], ..Survey::default() }, &beliefs);
        Planner::new(&choices, &beliefs).plan(&FxHashSet::default(), 0.26).unwrap()
    }

    #[test]
    fn a_batch_leaves_out_moves_that_overlap_or_are_swept_differently() {
        let batch =
            first_batch(vec![deleting(0, 8).worth(2.0), deleting(6, 9), deleting(20, 24).bare(), deleting(30, 33)]);
        assert_eq!((batch.moves, batch.gain), (vec![0, 3], 13.0));
        assert_eq!(batch.failure.spans, [Span::new(0, 8), Span::new(30, 33)]);
    }

    #[test]
    fn a_batch_that_is_assumed_to_fail_is_halved() {
        let (beliefs, none) = (Beliefs::new(100), FxHashSet::default());
        let survey =
            Survey { moves: vec![deleting(0, 9), deleting(20, 29)], weights: vec![1.0; 100], ..Survey::default() };
        let choices = Choices::new(survey, &beliefs);
        let mut planner = Planner::new(&choices, &beliefs);
        let first = planner.plan(&none, 0.26).unwrap();
        planner.assume(&first.failure);
        assert_eq!([first.moves.len(), planner.plan(&none, 0.26).unwrap().moves.len()], [2, 1]);
    }

    #[test]
    fn a_move_that_keeps_the_meaning_risks_no_tokens() {
        let batch = first_batch(vec![deleting(0, 40), deleting(50, 90).keeping_meaning()]);
        assert_eq!((batch.moves, batch.failure.spans), (vec![1, 0], vec![Span::new(0, 40)]));
    }
}
