//! Typed passes for C. Every candidate is swept and checked, so the tool sees only valid programs.

mod bets;
mod cuts;
mod expressions;
mod fold;
mod functions;
mod hints;
mod inline;
mod isolate;
mod layout;
mod literals;
mod members;
pub mod names;
mod observe;
mod opening;
mod output;
mod packing;
mod padding;
pub mod passes;
mod position;
mod rebuild;
mod scalars;
mod statements;
mod survey;
mod sweep;
#[cfg(test)]
mod tests;
mod tidy;
mod toolchain;
mod types;
mod unused;
mod variables;
mod view;

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::rc::Rc;

use nub_languages::c::{Kind, Parser, Unit};
use nub_languages::lexer::{Lexing, Source};
use nub_model::{Exit, OracleError, Outcome, Verdict};
use nub_signatures::Classification;

use self::bets::Wager;
use self::observe::{Observations, Watch};
pub use self::passes::PASSES;
use self::sweep::{Leftovers, sweep};
use self::view::View;
use crate::document::Document;
use crate::language::{Bet, Context, Language, Moment, Pass, Survey};
use crate::{Execution, Settings};

struct Best {
    document: Document,
    unit: Unit,
    leftovers: OnceCell<Leftovers>,
    observed: OnceCell<Option<Observations>>,
}

impl Best {
    fn has_old_observations(&self) -> bool {
        self.observed.get().and_then(Option::as_ref).is_some_and(|observed| !observed.is_fresh())
    }
}

pub struct C {
    parser: Parser,
    best: Option<Rc<Best>>,
    runs: bool,
    detail: u32,
    accepts_invalid: bool,
    opening: VecDeque<Wager>,
    closing: VecDeque<Wager>,
    wager: Option<Wager>,
}

impl C {
    pub fn new(settings: &Settings) -> Self {
        Self {
            parser: Parser::default(),
            best: None,
            runs: settings.execution == Execution::Runs,
            detail: 0,
            accepts_invalid: false,
            opening: if settings.skip_opening {
                [Wager::ReadHeaders, Wager::ProbeLinking].into()
            } else {
                bets::OPENING.into()
            },
            closing: bets::CLOSING.into(),
            wager: None,
        }
    }

    fn read(&mut self, document: &Document) {
        let earlier = self.best.take().filter(|best| best.observed.get().is_some_and(Option::is_some));
        let unit = self.parser.parse(document.source.clone());
        let carry = |best: Rc<Best>| best.observed.get()?.as_ref()?.carried(&best.unit, &unit, document);
        let observed = earlier.and_then(carry).map_or_else(OnceCell::new, |carried| Some(carried).into());
        self.best = Some(Rc::new(Best {
            document: Document::new(document.source.clone()),
            unit,
            leftovers: OnceCell::new(),
            observed,
        }));
    }

    fn forget_old_observations(&mut self) {
        if let Some(best) = self.best.as_mut().and_then(Rc::get_mut).filter(|best| best.has_old_observations()) {
            best.observed.take();
        }
    }

    fn observe(&self, best: &Best, watch: Watch, context: Context<'_>) -> Result<Option<Observations>, OracleError> {
        let may_run = self.runs && (context.settings.execution == Execution::Runs || observe::is_closed(&best.unit));
        if may_run { observe::observe(&best.unit, &best.document, watch, context) } else { Ok(None) }
    }

    fn observations<'a>(&self, best: &'a Best, context: Context<'_>) -> Result<Option<&'a Observations>, OracleError> {
        if best.observed.get().is_none() {
            let observed = self.observe(best, Watch::Values, context)?;
            best.observed.get_or_init(|| observed);
        }
        Ok(best.observed.get().and_then(Option::as_ref))
    }
}

impl Language for C {
    fn adopt(&mut self, best: &Document, _: Context<'_>) {
        self.read(best);
    }

    fn bet(&mut self, moment: Moment, context: Context<'_>) -> Result<Option<Bet>, OracleError> {
        self.next_bet(moment, context)
    }

    fn settle(&mut self, _: &'static Pass, verdict: Verdict) {
        self.settle_bet(verdict);
    }

    fn survey(&mut self, context: Context<'_>) -> Result<Survey, OracleError> {
        // Nothing was left to try on old observations, so the program is watched again.
        if std::mem::replace(&mut self.detail, context.detail) != context.detail {
            self.forget_old_observations();
        }
        let Some(best) = &self.best else { return Ok(Survey::default()) };
        let mut view = View::new(&best.unit, self.runs, context);
        view.observed = self.observations(best, context)?;
        let mut survey = survey::survey(&view, &classify(context.log));
        survey.is_partial |= best.has_old_observations();
        Ok(survey)
    }

    fn finish(&mut self, draft: Document, is_bare: bool, context: Context<'_>) -> Option<(Document, u64)> {
        let best = self.best.as_ref()?;
        let leftovers = best.leftovers.get_or_init(|| Leftovers::of(&View::new(&best.unit, self.runs, context)));
        let sweeps = !is_bare && context.allows(&passes::UNUSED);
        let (document, unit) = sweep(draft, sweeps.then_some(leftovers), &mut self.parser, self.runs, context);
        (is_opaque(&best.unit) || !is_worse(&unit, &best.unit)).then(|| (document, survey::cost(&unit)))
    }

    fn leaves_work_for_text(&self) -> bool {
        self.accepts_invalid
    }
}

/// Text that does not parse hides names, so any number of faults may come and go with it.
fn is_opaque(unit: &Unit) -> bool {
    unit.items().any(|item| item.is(Kind::Unparsed))
}

fn is_worse(edited: &Unit, before: &Unit) -> bool {
    edited.faults.len() > before.faults.len() || (is_opaque(edited) && !is_opaque(before))
}

pub fn classify(log: &[u8]) -> Classification {
    nub_signatures::classify(log, Exit::Code(1))
}

/// Whether the tool failed while it generated code or in some other way of its own.
fn is_crash(found: &Classification) -> bool {
    found.outcome == Outcome::Crash || found.function.is_some()
}

/// The text of each of these functions that `bytes` defines.
pub fn function_texts(bytes: &[u8], names: &[String]) -> Vec<Vec<u8>> {
    let unit = Parser::default().parse(Rc::new(Source::new(bytes, Lexing::Code)));
    let wanted = unit.symbols.iter().filter(|symbol| names.iter().any(|name| name.as_bytes() == &*symbol.name));
    wanted.filter_map(|symbol| unit.definition(symbol)).map(|function| function.text().to_vec()).collect()
}
