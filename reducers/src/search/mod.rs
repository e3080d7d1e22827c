//! Reduces one file: bets when the language has one, and otherwise rounds of batched moves.

mod beliefs;
mod evidence;
mod footprint;
mod planner;
mod session;
mod suspects;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use nub_languages::lexer::{Lexing, Source};
use nub_model::{Edit, OracleError, Verdict};
use rustc_hash::FxHashSet;

use self::beliefs::{Beliefs, MoveKey};
use self::planner::{Batch, Choices, Planner};
use self::session::Candidate;
pub use self::session::Session;
use crate::directives;
use crate::document::{Document, NEW};
use crate::language::{Bet, Context, Language, Moment, Pass};

/// Each failure that a round assumes makes planning slower. Past this many, candidates only share no move.
const DEEPEST_SPECULATION: usize = 32;

struct Planned {
    batch: Batch,
    document: Document,
    cost: u64,
    candidate: Candidate,
}

pub struct Search<'a, 'b> {
    session: &'a mut Session<'b>,
    language: &'a mut dyn Language,
    context: Context<'a>,
    best: Document,
    beliefs: Beliefs,
    /// Moves that gave an invalid or no simpler program, and the size of the program when the first did.
    banned: FxHashSet<MoveKey>,
    banned_at: usize,
    has_stale_bans: bool,
}

impl<'a, 'b> Search<'a, 'b> {
    pub fn new(
        session: &'a mut Session<'b>,
        language: &'a mut dyn Language,
        lexing: Lexing,
        context: Context<'a>,
    ) -> Self {
        let best = Document::new(Rc::new(Source::new(&*session.best.files[context.file].bytes, lexing)));
        language.adopt(&best, context);
        let (beliefs, banned_at) = (Beliefs::new(best.len()), best.len());
        Self {
            session,
            language,
            context,
            best,
            beliefs,
            banned: FxHashSet::default(),
            banned_at,
            has_stale_bans: false,
        }
    }

    /// Asks whether the test needs this file at all, which the odds of single moves would never suggest.
    pub fn try_empty(mut self) -> Result<bool, OracleError> {
        let log = self.session.log.clone();
        let nothing = Document::unrelated("", self.best.source.lexing);
        let candidate = self.candidate(&crate::text::LINES, &nothing);
        let is_allowed = self.context.allows(candidate.pass) && self.survey(&log)?.survey.protected.is_empty();
        if !is_allowed || self.best.len() == 0 || self.session.has_failed(&candidate) || self.removes_too_much(&nothing)
        {
            return Ok(false);
        }
        let answer = self.session.test(&[&candidate]).remove(0)?;
        let is_needless = answer.verdict == Verdict::Interesting;
        if is_needless {
            self.session.accept(candidate, answer.log)?;
        }
        Ok(is_needless)
    }

    pub fn run(mut self) -> Result<(), OracleError> {
        loop {
            self.bets(Moment::Searching)?;
            let log = self.session.log.clone();
            let choices = self.survey(&log)?;
            if self.improve(&choices)? {
                continue;
            }
            if std::mem::take(&mut self.has_stale_bans) {
                self.banned.clear();
            } else if choices.survey.is_partial {
                self.context.detail += 1;
            } else {
                return self.bets(Moment::Closing);
            }
        }
    }

    fn survey(&mut self, log: &[u8]) -> Result<Choices, OracleError> {
        let mut survey = self.language.survey(Context { log, ..self.context })?;
        let protected = &survey.protected;
        survey.moves.retain(|step| {
            let is_protected =
                step.splices.iter().any(|splice| protected.iter().any(|span| span.overlaps(splice.span)));
            self.context.allows(step.pass) && !is_protected && !step.splices.is_empty()
        });
        Ok(Choices::new(survey, &self.beliefs))
    }

    fn bets(&mut self, moment: Moment) -> Result<(), OracleError> {
        loop {
            let log = self.session.log.clone();
            let Some(Bet { pass, document, is_probe }) =
                self.language.bet(moment, Context { log: &log, ..self.context })?
            else {
                return Ok(());
            };
            let candidate = self.candidate(pass, &document);
            if candidate.edit.patches.is_empty() {
                self.language.settle(pass, Verdict::Interesting);
            } else if self.session.has_failed(&candidate) || self.removes_too_much(&document) {
                self.language.settle(pass, Verdict::Uninteresting);
            } else {
                let answer = self.session.test(&[&candidate]).remove(0)?;
                self.language.settle(pass, answer.verdict);
                if answer.verdict == Verdict::Interesting && !is_probe {
                    self.accept(candidate, &document, answer.log)?;
                }
            }
        }
    }

    /// Runs rounds until one has a win, or no test is worth making.
    fn improve(&mut self, choices: &Choices) -> Result<bool, OracleError> {
        loop {
            let round = self.plan_round(choices);
            if round.is_empty() {
                return Ok(false);
            }
            let answers = self.session.test(&round.iter().map(|planned| &planned.candidate).collect::<Vec<_>>());
            let (mut wins, mut error) = (Vec::new(), None);
            for (planned, answer) in round.into_iter().zip(answers) {
                match answer {
                    Ok(answer) if answer.verdict == Verdict::Interesting => {
                        self.beliefs.learn(&planned.batch.forecast, true, choices.total_weight());
                        self.beliefs.acquit(&planned.batch.failure);
                        wins.push((planned, answer.log));
                    }
                    Ok(answer) => self.note_failure(planned.batch, answer.verdict, choices),
                    Err(cause) => error = error.or(Some(cause)),
                }
            }
            let has_win = !wins.is_empty();
            wins.sort_by_key(|(planned, _)| planned.cost);
            for (planned, _) in wins.iter().skip(1) {
                let failure = &planned.batch.failure;
                failure.spans.iter().for_each(|span| self.beliefs.cleared_tokens[span.indices()].fill(true));
                self.beliefs.cleared_moves.extend(failure.keys());
            }
            if let Some((planned, log)) = wins.into_iter().next() {
                self.accept(planned.candidate, &planned.document, log)?;
            }
            match error {
                Some(cause) => return Err(cause),
                None if has_win => return Ok(true),
                None => {}
            }
        }
    }

    fn note_failure(&mut self, mut batch: Batch, verdict: Verdict, choices: &Choices) {
        if verdict == Verdict::Gated {
            batch.failure.spans.clear();
            batch.failure.extent = batch.failure.moves.len() as f64;
            batch.forecast.token_mass = 0.0;
        }
        // A checked move seldom fails at a gate, and says nothing about its pass when it does.
        if verdict != Verdict::Gated || choices.survey.moves[batch.moves[0]].is_unchecked {
            self.beliefs.learn(&batch.forecast, false, choices.total_weight());
        }
        self.beliefs.failures.push(batch.failure);
    }

    /// Up to one candidate per job, each chosen as if those before it will fail.
    fn plan_round(&mut self, choices: &Choices) -> Vec<Planned> {
        let least_value = if self.context.settings.exhaustive { 0.0 } else { self.language.least_value() };
        let mut planner = Planner::new(choices, &self.beliefs);
        let mut round: Vec<Planned> = Vec::new();
        let mut known = Vec::new();
        let (slots, mut left_out) = (self.context.settings.jobs.max(1), self.banned.clone());
        while round.len() < slots {
            let Some(batch) = planner.plan(&left_out, least_value) else {
                break;
            };
            let Some((document, cost)) = self.build(choices, &batch.moves) else {
                let valid =
                    batch.moves[..batch.moves.len() - 1].iter().enumerate().map(|(index, _)| index).collect::<Vec<_>>();
                let culprit = valid.partition_point(|&last| self.build(choices, &batch.moves[..=last]).is_some());
                self.banned.insert(choices.key(batch.moves[culprit]));
                left_out.insert(choices.key(batch.moves[culprit]));
                continue;
            };
            // That says nothing about the failure, so it must not count as evidence.
            if self.removes_too_much(&document) {
                match batch.moves[..] {
                    [only] => drop(left_out.insert(choices.key(only))),
                    _ => planner.most_moves = batch.moves.len() / 2,
                }
                continue;
            }
            let leader =
                batch.moves.iter().max_by(|&&left, &&right| choices.gain(left).total_cmp(&choices.gain(right)));
            let candidate = self.candidate(choices.survey.moves[*leader.unwrap_or(&batch.moves[0])].pass, &document);
            if round.len() < DEEPEST_SPECULATION {
                planner.assume(&batch.failure);
            } else {
                left_out.extend(batch.failure.keys());
            }

            let is_nothing = document.len() == 0 && self.session.best.files.len() == 1;
            if is_nothing || self.session.has_failed(&candidate) {
                let alone = batch.failure.keys().next().filter(|_| batch.moves.len() == 1);
                self.banned.extend(alone);
                left_out.extend(alone);
                known.push(batch.failure);
            } else if round.iter().any(|other| other.candidate.digest == candidate.digest) {
                left_out.extend(batch.failure.keys());
            } else {
                round.push(Planned { batch, document, cost, candidate });
            }
        }
        self.beliefs.failures.extend(known);
        round
    }

    fn build(&mut self, choices: &Choices, moves: &[usize]) -> Option<(Document, u64)> {
        let survey = &choices.survey;
        let draft = self.best.spliced(moves.iter().flat_map(|&index| &survey.moves[index].splices));
        let (document, cost) = self.language.finish(draft, survey.moves[moves[0]].is_bare, self.context)?;
        let is_intact = |span: &nub_languages::lexer::Span| {
            let kept =
                document.origins.iter().filter(|&&origin| origin != NEW && span.indices().contains(&(origin as usize)));
            kept.count() >= span.len()
        };
        (cost < survey.cost && survey.protected.iter().all(is_intact)).then_some((document, cost))
    }

    fn removes_too_much(&self, document: &Document) -> bool {
        let removed = self.best.source.bytes.len().saturating_sub(document.source.bytes.len());
        self.context.settings.max_improvement.is_some_and(|most| removed > most)
    }

    fn candidate(&self, pass: &'static Pass, document: &Document) -> Candidate {
        let mut patches = document.patches_from(&self.best.source, self.context.file);
        patches.extend(directives::follow(&self.session.best, self.context.file, &self.best.source, document));
        patches.sort_by_key(|patch| patch.file);
        self.session.candidate(pass, Edit { patches })
    }

    fn accept(&mut self, candidate: Candidate, document: &Document, log: Vec<u8>) -> Result<(), OracleError> {
        self.session.accept(candidate, log)?;
        self.beliefs.follow(document);
        self.best = Document::new(document.source.clone());
        self.language.adopt(document, self.context);
        self.has_stale_bans = !self.banned.is_empty();
        if self.best.len() * 10 < self.banned_at * 9 {
            (self.banned_at, self.has_stale_bans) = (self.best.len(), false);
            self.banned.clear();
        }
        Ok(())
    }
}
