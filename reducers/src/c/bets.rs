//! The large edits that open and close the reduction of a C file, each tried once.

use nub_languages::c::SymbolKind;
use nub_languages::lexer::{Lexing, Span};
use nub_model::{OracleError, Verdict};

use super::observe::Watch;
use super::passes::{FORMAT, ISOLATE, LINKAGE, OUTPUT, PREPROCESS, PROBE, RENAME, STATEMENTS, UNUSED};
use super::sweep::{Leftovers, sweep};
use super::view::View;
use super::{C, isolate, layout, names, opening, output, statements, toolchain};
use crate::Execution;
use crate::document::{Document, Splice};
use crate::language::{Bet, Context, Language, Moment};

/// Below this size there is little to untangle.
const LARGE_TOKENS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wager {
    /// Expand headers and sweep; if that fails, only expand; if that fails, read them for names and types.
    Preprocess {
        sweeps: bool,
    },
    ReadHeaders,
    /// Does the test mind when there is no `main`?
    ProbeLinking,
    Sweep(Boldness),
    /// For a program that is only compiled.
    Globalise,
    /// These three are for a program that is run.
    Unexecuted,
    Isolate,
    Output,
    /// Does the test mind a syntax error?
    ProbeValidity,
    Polish {
        reorders: bool,
        renames: bool,
        formats: bool,
    },
}

/// What goes with the opening sweep. Each failure takes one step down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boldness {
    Linkage,
    Typedefs,
    Nothing,
}

pub const OPENING: [Wager; 7] = [
    Wager::Preprocess { sweeps: true },
    Wager::ProbeLinking,
    Wager::Sweep(Boldness::Linkage),
    Wager::Globalise,
    Wager::Unexecuted,
    Wager::Isolate,
    Wager::Output,
];
pub const CLOSING: [Wager; 2] = [Wager::ProbeValidity, Wager::Polish { reorders: true, renames: true, formats: true }];

impl C {
    pub(super) fn next_bet(&mut self, moment: Moment, context: Context<'_>) -> Result<Option<Bet>, OracleError> {
        loop {
            let queue = if moment == Moment::Closing { &mut self.closing } else { &mut self.opening };
            let Some(wager) = queue.pop_front() else { return Ok(None) };
            self.wager = Some(wager);
            if let Some(bet) = self.place(wager, context)?.filter(|bet| context.allows(bet.pass)) {
                return Ok(Some(bet));
            }
            if wager == (Wager::Preprocess { sweeps: true }) {
                self.opening.push_front(Wager::ReadHeaders);
            }
        }
    }

    pub(super) fn settle_bet(&mut self, verdict: Verdict) {
        let won = verdict == Verdict::Interesting;
        match self.wager.take() {
            Some(Wager::ProbeLinking) => self.runs = !won,
            Some(Wager::ProbeValidity) => self.accepts_invalid = won,
            _ if won => {}
            Some(Wager::Preprocess { sweeps: true }) => self.opening.push_front(Wager::Preprocess { sweeps: false }),
            Some(Wager::Preprocess { sweeps: false }) => self.opening.push_front(Wager::ReadHeaders),
            Some(Wager::Sweep(Boldness::Linkage)) => self.opening.push_front(Wager::Sweep(Boldness::Typedefs)),
            Some(Wager::Sweep(Boldness::Typedefs)) => self.opening.push_front(Wager::Sweep(Boldness::Nothing)),
            Some(Wager::Polish { reorders: true, renames, formats }) => {
                self.closing.push_back(Wager::Polish { reorders: false, renames, formats });
            }
            Some(Wager::Polish { reorders, renames: true, formats: true }) => {
                self.closing.extend([
                    Wager::Polish { reorders, renames: false, formats: true },
                    Wager::Polish { reorders, renames: true, formats: false },
                ]);
            }
            _ => {}
        }
    }

    fn place(&mut self, wager: Wager, context: Context<'_>) -> Result<Option<Bet>, OracleError> {
        let Some(best) = self.best.clone() else { return Ok(None) };
        let (document, unit) = (&best.document, &best.unit);
        let view = View::new(unit, self.runs, context);
        let shows_crash = || super::is_crash(&super::classify(context.log));
        let probe = |splice: Splice| Bet { is_probe: true, ..Bet::new(&PROBE, document.spliced([&splice])) };
        Ok(match wager {
            Wager::Preprocess { .. } if !view.protected.is_empty() && context.settings.entry_points.is_empty() => None,
            Wager::Preprocess { sweeps } => toolchain::preprocess(context, &unit.source)?.map(|text| {
                let expanded = Document::unrelated(text, Lexing::Code);
                let leftovers = Leftovers::default();
                Bet::new(
                    &PREPROCESS,
                    sweep(expanded, sweeps.then_some(&leftovers), &mut self.parser, self.runs, context).0,
                )
            }),
            Wager::ReadHeaders => {
                if let Some(text) = toolchain::headers(context, &unit.source)? {
                    self.parser.read_headers(text);
                    self.read(document);
                }
                None
            }
            Wager::ProbeLinking => {
                let main = view
                    .symbols(SymbolKind::Function)
                    .find(|symbol| &*symbol.name == b"main" && unit.definition(symbol).is_some());
                let is_open = context.settings.execution == Execution::Unknown && !shows_crash();
                let name = main.filter(|_| is_open).and_then(|main| unit.declarations(main).last());
                name.map(|name| probe(Splice::replace(name.span(), view.fresh_name(0))))
            }
            Wager::Sweep(boldness) => {
                let comments = crate::text::noise(&unit.source).filter(|&index| !view.is_protected(Span::token(index)));
                let comments = comments.filter(|_| context.allows(&crate::text::COMMENTS));
                let splices: Vec<Splice> = comments.map(|index| Splice::delete(Span::token(index))).collect();
                let leftovers = Leftovers::none(unit);
                let (swept, swept_unit) =
                    sweep(document.spliced(&splices), Some(&leftovers), &mut self.parser, self.runs, context);
                let plainer =
                    swept.spliced(&opening::bold_rewrites(&View::new(&swept_unit, self.runs, context), boldness));
                let (plainer, plainer_unit) = sweep(plainer, Some(&leftovers), &mut self.parser, self.runs, context);
                if super::is_worse(&plainer_unit, unit) {
                    self.settle_bet(Verdict::Gated);
                    return Ok(None);
                }
                Some(Bet::new(&UNUSED, plainer))
            }
            Wager::Unexecuted | Wager::Isolate | Wager::Output if !self.runs => None,
            Wager::Globalise if self.runs || document.len() < LARGE_TOKENS => None,
            Wager::Globalise | Wager::Unexecuted | Wager::Isolate | Wager::Output => {
                let counts;
                let mut view = view;
                view.observed = if wager == Wager::Unexecuted {
                    counts = self.observe(&best, Watch::Statements, context)?;
                    counts.as_ref()
                } else {
                    self.observations(&best, context)?
                };
                let (pass, splices) = match wager {
                    Wager::Unexecuted => (&STATEMENTS, statements::delete_unexecuted(&view)),
                    Wager::Globalise => (&LINKAGE, opening::global_locals(&view)),
                    Wager::Isolate => (&ISOLATE, isolate::replay(&view).unwrap_or_default()),
                    _ => (&OUTPUT, output::print_directly(&view).into_iter().collect()),
                };
                let draft =
                    Some(splices).filter(|splices| !splices.is_empty()).map(|splices| document.spliced(&splices));
                draft.and_then(|draft| self.finish(draft, false, context)).map(|(document, _)| Bet::new(pass, document))
            }
            Wager::ProbeValidity if !unit.faults.is_empty() => {
                self.accepts_invalid = true;
                None
            }
            Wager::ProbeValidity => {
                let end = document.len();
                (!shows_crash() && !self.runs).then(|| probe(Splice::insert(end, " (")))
            }
            Wager::Polish { reorders, renames, formats } => {
                let renames = renames && !context.settings.keep_names && context.allows(&RENAME);
                let formats = formats && context.allows(&FORMAT) && !self.accepts_invalid;
                let mut polished = document.clone();
                let mut restyle = |wanted: bool, change: &dyn Fn(&View<'_>, &Document) -> Document| {
                    if wanted {
                        polished = change(
                            &View::new(&self.parser.parse(polished.source.clone()), self.runs, context),
                            &polished,
                        );
                    }
                };
                restyle(formats, &|view, document| document.spliced(&layout::joined_declarations(view)));
                restyle(reorders && renames, &|view, document| document.spliced(&names::in_order_of_use(view)));
                restyle(renames, &names::renamed);
                restyle(formats, &layout::formatted);
                Some(Bet::new(if renames { &RENAME } else { &FORMAT }, polished))
            }
        })
    }
}
