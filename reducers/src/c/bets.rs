//! The large edits that open and close the reduction of a C file, each tried once.

use nub_languages::c::{Form, Kind, Node, Role, SymbolKind, Type};
use nub_languages::lexer::{Lexing, Span, TokenKind};
use nub_model::{OracleError, Verdict};

use super::cuts::{delete_initialiser, initialiser};
use super::passes::{FORMAT, ISOLATE, LINKAGE, OUTPUT, PREPROCESS, PROBE, RENAME, STATEMENTS, UNUSED};
use super::sweep::{Leftovers, sweep};
use super::view::View;
use super::{C, isolate, layout, names, output, statements, toolchain, types};
use crate::Execution;
use crate::document::{Document, Splice};
use crate::language::{Bet, Context, Language, Moment};

/// Functions smaller than this are helpers, which are better left to vanish with their last call.
const HELPER_TOKENS: usize = 120;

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
    /// These three are for a program that is run.
    Unexecuted,
    Isolate,
    Output,
    /// Does the test mind a syntax error?
    ProbeValidity,
    Polish {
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

pub const OPENING: [Wager; 6] = [
    Wager::Preprocess { sweeps: true },
    Wager::ProbeLinking,
    Wager::Sweep(Boldness::Linkage),
    Wager::Unexecuted,
    Wager::Isolate,
    Wager::Output,
];
pub const CLOSING: [Wager; 2] = [Wager::ProbeValidity, Wager::Polish { renames: true, formats: true }];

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
            Some(Wager::Polish { renames: true, formats: true }) => {
                self.closing.extend([
                    Wager::Polish { renames: false, formats: true },
                    Wager::Polish { renames: true, formats: false },
                ]);
            }
            _ => {}
        }
    }

    fn place(&mut self, wager: Wager, context: Context<'_>) -> Result<Option<Bet>, OracleError> {
        if wager == Wager::Isolate {
            self.forget_old_observations();
        }
        let Some(best) = self.best.clone() else { return Ok(None) };
        let (document, unit) = (&best.document, &best.unit);
        let view = View::new(unit, self.runs, context);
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
                let is_open = context.settings.execution == Execution::Unknown && !super::shows_crash(context.log);
                let name = main.filter(|_| is_open).and_then(|main| unit.declarations(main).last());
                name.map(|name| probe(Splice::replace(name.span(), view.fresh_name(0))))
            }
            Wager::Sweep(boldness) => {
                let comments = unit.source.all().indices().filter(|&index| is_noise(&view, index));
                let comments = comments.filter(|_| context.allows(&crate::text::COMMENTS));
                let splices: Vec<Splice> = comments.map(|index| Splice::delete(Span::token(index))).collect();
                let leftovers = Leftovers::none(unit);
                let (swept, swept_unit) =
                    sweep(document.spliced(&splices), Some(&leftovers), &mut self.parser, self.runs, context);
                let plainer = swept.spliced(&bold_rewrites(&View::new(&swept_unit, self.runs, context), boldness));
                let (plainer, plainer_unit) = sweep(plainer, Some(&leftovers), &mut self.parser, self.runs, context);
                if plainer_unit.faults.len() > unit.faults.len() {
                    self.settle_bet(Verdict::Gated);
                    return Ok(None);
                }
                Some(Bet::new(&UNUSED, plainer))
            }
            Wager::Unexecuted | Wager::Isolate | Wager::Output if !self.runs => None,
            Wager::Unexecuted | Wager::Isolate | Wager::Output => {
                let mut view = view;
                view.observed = self.observations(&best, context)?;
                let (pass, splices) = match wager {
                    Wager::Unexecuted => (&STATEMENTS, statements::delete_unexecuted(&view)),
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
                (!super::shows_crash(context.log) && !self.runs).then(|| probe(Splice::insert(end, " (")))
            }
            Wager::Polish { renames, formats } => {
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
                restyle(renames, &names::renamed);
                restyle(formats, &layout::formatted);
                Some(Bet::new(if renames { &RENAME } else { &FORMAT }, polished))
            }
        })
    }
}

/// Comments and line markers.
fn is_noise(view: &View<'_>, index: usize) -> bool {
    let source = &view.unit.source;
    let is_marker = || {
        nub_languages::lexer::words(source.text(index))
            .next()
            .is_some_and(|word| word == b"line" || word[0].is_ascii_digit())
    };
    let is_noise = match source.tokens[index].kind {
        TokenKind::Comment => true,
        TokenKind::Directive => is_marker(),
        _ => false,
    };
    is_noise && !view.is_protected(Span::token(index))
}

/// Rewrites that seldom matter to a failure and that clear the way for the search.
fn bold_rewrites(view: &View<'_>, boldness: Boldness) -> Vec<Splice> {
    let mut splices = match boldness {
        Boldness::Nothing => return Vec::new(),
        Boldness::Linkage if view.runs => zeroed_aggregates(view),
        Boldness::Linkage if view.context.allows(&LINKAGE) => external_linkage(view),
        _ => Vec::new(),
    };
    let typedefs =
        view.symbols(SymbolKind::Typedef).filter(|symbol| symbol.ty.is_arithmetic() && view.is_rewritable(symbol));
    let resolved =
        typedefs.filter_map(|symbol| types::typedef_move(view, symbol)).filter(|step| view.context.allows(step.pass));
    splices.extend(resolved.flat_map(|step| step.splices));
    splices.retain(|splice| !view.is_protected(splice.span));
    splices
}

/// Local arrays and structs start at zero, so that deleting a write cannot leave a read that few checks notice.
fn zeroed_aggregates(view: &View<'_>) -> Vec<Splice> {
    let is_aggregate = |ty: &Type| matches!(ty.form, Form::Array(_, Some(_)) | Form::Record(_));
    let locals = view
        .symbols(SymbolKind::Variable)
        .filter(|symbol| !symbol.is_global && !symbol.is_static && !symbol.is_extern && is_aggregate(&symbol.ty));
    let names = locals.flat_map(|symbol| view.unit.declarations(symbol)).filter(|name| initialiser(*name).is_none());
    names.map(|name| Splice::insert(name.declarator().span().end, " = {0}")).collect()
}

/// Deletes `static` from larger functions and from variables, whose values the compiler then cannot use.
fn external_linkage(view: &View<'_>) -> Vec<Splice> {
    let unit = view.unit;
    let stands_alone = |item: &Node<'_>| {
        item.declared_name().and_then(Node::symbol).is_some_and(|symbol| match symbol.kind {
            SymbolKind::Function => unit.definition(symbol).is_some_and(|body| {
                body.span().len() > HELPER_TOKENS || body.subtree().any(|node| node.kind().is_loop())
            }),
            kind => kind == SymbolKind::Variable && item.is(Kind::Declaration),
        })
    };
    let specifiers =
        unit.items().filter(stands_alone).filter_map(|item| item.child(Role::Type)).flat_map(|ty| ty.span().indices());
    let linkage = specifiers
        .filter(|&index| matches!(unit.source.text(index), b"static" | b"inline" | b"__inline" | b"__inline__"));
    let variables =
        view.symbols(SymbolKind::Variable).filter(|symbol| symbol.is_global && !is_constant_or_open(&symbol.ty));
    let values = variables.flat_map(|symbol| unit.declarations(symbol)).filter_map(delete_initialiser);
    linkage.map(Span::token).map(Splice::delete).chain(values).collect()
}

/// A constant's value is used even with external linkage, and an open array's gives its length.
fn is_constant_or_open(ty: &Type) -> bool {
    match &ty.form {
        Form::Array(element, length) => length.is_none() || is_constant_or_open(element),
        _ => ty.is_const && !ty.is_volatile,
    }
}
