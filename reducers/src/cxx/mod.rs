//! Passes for C++ that go by names alone. Their candidates are often invalid, which the search learns.

mod declarations;
mod lists;
mod pieces;
mod polish;
mod survey;
#[cfg(test)]
mod tests;
mod unused;
mod view;

use std::collections::VecDeque;
use std::rc::Rc;

use nub_languages::cxx::{Form, Outline, goes_beyond_c};
use nub_languages::lexer::{Lexing, Source, Span, words};
use nub_model::{OracleError, Verdict};
use rustc_hash::FxHashSet;

use self::unused::Liveness;
use self::view::View;
use crate::c::passes::{FORMAT, FUNCTIONS, RENAME, UNUSED};
use crate::document::{Document, Splice};
use crate::language::{Bet, Context, Language, Moment, Pass, Survey};
use crate::text;

pub static OVERLOADS: Pass =
    Pass { name: "overloads", description: "Delete one of the C++ overloads or specialisations of a name" };
pub static CLASSES: Pass =
    Pass { name: "classes", description: "Empty or dissolve a C++ class or namespace, or drop its bases" };
pub static TEMPLATES: Pass =
    Pass { name: "templates", description: "Drop a C++ template parameter, or put a type in its place" };
pub static PASSES: [&Pass; 3] = [&OVERLOADS, &CLASSES, &TEMPLATES];

#[derive(Clone, Copy, Debug)]
enum Wager {
    /// Delete comments and what is unused. With `is_bold`, also unnamed members, assertions and GCC's pragmas.
    Sweep {
        is_bold: bool,
    },
    /// Delete the bodies of functions that the log does not name.
    Bodies,
    Rename,
    Format,
}

pub struct Cxx {
    best: Option<(Document, Outline)>,
    /// The first tokens of unused items in the best program, which the failure may need.
    leftovers: FxHashSet<u32>,
    opening: VecDeque<Wager>,
    closing: VecDeque<Wager>,
    wager: Option<Wager>,
}

impl Cxx {
    pub fn new(skips_opening: bool) -> Self {
        let opening = [Wager::Sweep { is_bold: true }, Wager::Bodies].into_iter().filter(|_| !skips_opening).collect();
        let closing = [Wager::Rename, Wager::Format].into();
        Self { best: None, leftovers: FxHashSet::default(), opening, closing, wager: None }
    }

    fn place(&self, wager: Wager, context: Context<'_>) -> Option<Bet> {
        let (document, outline) = self.best.as_ref().filter(|(document, _)| goes_beyond_c(&document.source))?;
        let view = View::new(outline, context);
        Some(match wager {
            Wager::Sweep { is_bold } => {
                let noise = text::noise(&outline.source).filter(|_| context.allows(&text::COMMENTS));
                let is_pragma = |&token: &usize| {
                    let line: Vec<&[u8]> = words(outline.source.text(token)).take(3).collect();
                    matches!(line[..], [b"pragma", b"GCC", b"visibility" | b"diagnostic" | b"system_header"])
                };
                let noise = noise.chain(outline.source.all().indices().filter(is_pragma).filter(|_| is_bold));
                let splices = noise.map(Span::token).map(Splice::delete).chain(polish::parted_angles(outline));
                let splices: Vec<Splice> = splices.filter(|splice| !view.is_protected(splice.span)).collect();
                Bet::new(&UNUSED, swept(document.spliced(&splices), &FxHashSet::default(), is_bold, context))
            }
            Wager::Bodies => {
                let draft = document.spliced(&declarations::unsuspected_bodies(&view));
                Bet::new(&FUNCTIONS, swept(draft, &self.leftovers, true, context))
            }
            Wager::Rename if context.settings.keep_names => return None,
            Wager::Rename => Bet::new(&RENAME, polish::renamed(&view, document)),
            Wager::Format if !view.protected.is_empty() => return None,
            Wager::Format => Bet::new(&FORMAT, polish::formatted(outline, document)),
        })
    }
}

fn swept(draft: Document, leftovers: &FxHashSet<u32>, is_bold: bool, context: Context<'_>) -> Document {
    if !context.allows(&UNUSED) {
        return draft;
    }
    let outline = Outline::new(draft.source.clone());
    let view = View::new(&outline, context);
    let mut liveness = Liveness::new(&view, is_bold);
    for (index, item) in outline.items.iter().enumerate() {
        if leftovers.contains(&draft.origins[item.span.start]) {
            liveness.mark(index);
        }
    }
    draft.spliced(&liveness.delete_dead())
}

impl Language for Cxx {
    fn adopt(&mut self, best: &Document, context: Context<'_>) {
        let outline = Outline::new(best.source.clone());
        let dead = Liveness::new(&View::new(&outline, context), true).revive_all();
        self.leftovers = dead.into_iter().map(|index| outline.items[index].span.start as u32).collect();
        self.best = Some((Document::new(best.source.clone()), outline));
    }

    fn bet(&mut self, moment: Moment, context: Context<'_>) -> Result<Option<Bet>, OracleError> {
        loop {
            let queue = if moment == Moment::Closing { &mut self.closing } else { &mut self.opening };
            self.wager = queue.pop_front();
            let Some(wager) = self.wager else { return Ok(None) };
            if let Some(bet) = self.place(wager, context).filter(|bet| context.allows(bet.pass)) {
                return Ok(Some(bet));
            }
        }
    }

    fn settle(&mut self, _: &'static Pass, verdict: Verdict) {
        if matches!(self.wager, Some(Wager::Sweep { is_bold: true })) && verdict != Verdict::Interesting {
            self.opening.push_front(Wager::Sweep { is_bold: false });
        }
    }

    fn survey(&mut self, context: Context<'_>) -> Result<Survey, OracleError> {
        let Some((_, outline)) = &self.best else { return Ok(Survey::default()) };
        let mut survey = survey::survey(&View::new(outline, context), &self.leftovers);
        // The typed passes do better with what has become C.
        if !goes_beyond_c(&outline.source) {
            (survey.moves, survey.is_partial) = (Vec::new(), false);
        }
        Ok(survey)
    }

    fn finish(&mut self, draft: Document, is_bare: bool, context: Context<'_>) -> Option<(Document, u64)> {
        let document = if is_bare { draft } else { swept(draft, &self.leftovers, true, context) };
        let cost = survey::cost(&document.source);
        Some((document, cost))
    }

    fn least_value(&self) -> f64 {
        0.12
    }
}

/// The text of each of these functions that `bytes` defines, members included.
pub fn function_texts(bytes: &[u8], names: &[String]) -> Vec<Vec<u8>> {
    let outline = Outline::new(Rc::new(Source::new(bytes, Lexing::Code)));
    let defined = outline.items.iter().filter(|item| item.form == Form::Function && item.body.is_some());
    let wanted = defined.filter(|item| names.iter().any(|name| name.as_bytes() == outline.name(item)));
    wanted.map(|item| outline.source.slice(item.span).to_vec()).collect()
}
