//! Moves on whole declarations: delete one, empty it, or dissolve it into its surroundings.

use nub_languages::cxx::{Form, Item};
use nub_languages::lexer::Span;

use super::survey::Mentions;
use super::unused::is_emitted;
use super::view::View;
use super::{CLASSES, OVERLOADS};
use crate::c::passes::{FUNCTIONS, MEMBERS, TYPES};
use crate::document::Splice;
use crate::language::Move;

/// Leaves a function's declaration. A definition outside its class has one already.
fn without_body(view: &View<'_>, item: &Item) -> Option<Splice> {
    item.body.filter(|_| item.form == Form::Function)?;
    Some(match view.outline.is_qualified(item) {
        true => Splice::delete(item.span),
        false => Splice::replace(Span::new(item.head.end, item.span.end), ";"),
    })
}

/// A caller may need the body to compile at all.
fn is_evaluated(view: &View<'_>, item: &Item) -> bool {
    let deduces = view.outline.says(item, &[b"auto"])
        && !item.head.indices().any(|token| view.outline.source.text(token) == b"->");
    deduces || view.outline.says(item, &[b"constexpr", b"consteval"])
}

/// Deletes the bodies of all functions but those that the log blames and those that they name.
pub fn unsuspected_bodies(view: &View<'_>) -> Vec<Splice> {
    let (outline, suspects) = (view.outline, view.suspects());
    let named: rustc_hash::FxHashSet<&[u8]> =
        suspects.iter().flat_map(|item| outline.source.words(item.span)).collect();
    let is_spared = |item: &Item| {
        let is_called = named.contains(outline.name(item)) || outline.name(item) == b"operator";
        suspects.is_empty() || is_called || is_evaluated(view, item) || view.is_protected(item.span)
    };
    outline.items.iter().filter(|item| !is_spared(item)).filter_map(|item| without_body(view, item)).collect()
}

pub fn moves(view: &View<'_>, item: &Item, mentions: &Mentions<'_>, moves: &mut Vec<Move>) {
    let (outline, name) = (view.outline, view.outline.name(item));
    let deletion = |pass, risk| Move::new(pass, risk, vec![Splice::delete(item.span)]);
    let is_unnamed =
        mentions.get(name).is_none_or(|tokens| tokens.iter().all(|&token| item.span.contains(Span::token(token))));
    let is_shared = view.declarers_of(name).nth(1).is_some();
    let is_named_after = |class: Span| {
        mentions.get(name).is_some_and(|tokens| {
            tokens.get(tokens.partition_point(|&token| token < item.span.end)).is_some_and(|&token| token < class.end)
        })
    };
    let is_specialisation = item.names.first().is_some_and(|&own| outline.source.text(own + 1) == b"<");
    moves.extend(match item.form {
        Form::Access => Some(deletion(&MEMBERS, 0.5)),
        Form::Namespace => item.body.filter(|body| body.len() == 2).map(|_| deletion(&CLASSES, 0.05)),
        Form::Class if is_specialisation => Some(deletion(&OVERLOADS, 0.15)),
        Form::Alias
            if outline.is_member(item)
                && item.parent.is_some_and(|class| is_named_after(outline.items[class].span)) =>
        {
            None
        }
        _ if is_emitted(view, item) && is_unnamed => Some(deletion(&FUNCTIONS, 0.05)),
        _ if is_unnamed => Some(deletion(&MEMBERS, 0.05)),
        Form::Function if is_shared => Some(deletion(&OVERLOADS, 0.08)),
        _ if is_shared => Some(deletion(&MEMBERS, 0.4)),
        // Only an instantiation looks for it, and there may be none.
        _ if outline.is_member(item) => Some(deletion(&MEMBERS, 1.0)),
        _ => None,
    });
    let risk = if is_evaluated(view, item) { 0.2 } else { 0.02 };
    moves.extend(without_body(view, item).map(|splice| Move::new(&FUNCTIONS, risk, vec![splice])));
    if let Some(body) = item.body.filter(|_| item.form == Form::Class) {
        moves.push(Move::new(&CLASSES, 0.7, vec![Splice::delete(Span::new(item.head.end, body.end))]));
        moves.extend(
            (body.len() > 2)
                .then(|| Move::new(&CLASSES, 0.7, vec![Splice::delete(Span::new(body.start + 1, body.end - 1))])),
        );
    }
    moves.extend(item.clause.map(|clause| Move::new(&CLASSES, 0.6, vec![Splice::delete(clause)])));
    if let Some(target) = aliased(view, item).filter(|target| target.indices().any(|token| outline.is_name(token))) {
        moves.push(Move::new(&TYPES, 0.6, vec![Splice::replace(target, "int")]).worth(0.2));
    }
}

/// The type that a plain `typedef` or `using` names.
fn aliased(view: &View<'_>, item: &Item) -> Option<Span> {
    let (source, &[name]) = (&view.outline.source, &item.names[..]) else { return None };
    match source.text(item.head.start) {
        b"typedef" if name + 2 == item.span.end => Some(Span::new(item.head.start + 1, name)),
        b"using" if source.text(name + 1) == b"=" && name + 3 < item.span.end => {
            Some(Span::new(name + 2, item.span.end - 1))
        }
        _ => None,
    }
}

/// Moves that change every spelling of the name that `item` is the first to declare.
pub fn rewrites(view: &View<'_>, item: &Item, spellings: &[usize], moves: &mut Vec<Move>) {
    let (outline, source) = (view.outline, &view.outline.source);
    let uses = || spellings.iter().copied().filter(|&token| !item.span.contains(Span::token(token)));
    if let Some(target) = aliased(view, item).filter(|_| item.template.is_none()) {
        let inlined = uses().map(|token| Splice::replace(super::pieces::path_to(outline, token), target));
        moves.push(Move::new(&TYPES, 0.3, inlined.chain([Splice::delete(item.span)]).collect()).keeping_meaning());
    }
    let scopes = || view.declarers_of(outline.name(item)).filter(|other| other.form == item.form);
    let qualifiers = spellings.iter().filter(|&&token| source.text(token + 1) == b"::");
    let qualifiers = qualifiers.map(|&token| Splice::delete(Span::new(token, token + 2)));
    let dissolve = |scope: &Item| match scope.body {
        Some(body) => Splice::around(scope.span, Span::new(body.start + 1, body.end - 1), "", ""),
        None => vec![Splice::delete(scope.span)],
    };
    match item.form {
        Form::Namespace => {
            let directives = uses()
                .filter(|&token| token >= 2 && source.text(token - 2) == b"using" && source.text(token + 1) == b";");
            let directives = directives.map(|token| Splice::delete(Span::new(token - 2, token + 2)));
            moves.push(
                Move::new(&CLASSES, 0.15, scopes().flat_map(dissolve).chain(qualifiers).chain(directives).collect())
                    .keeping_meaning(),
            );
        }
        Form::Class => {
            let is_inside = |label: &&Item| {
                label.parent.is_some_and(|parent| scopes().any(|scope| scope.span == outline.items[parent].span))
            };
            let labels = || {
                outline
                    .items
                    .iter()
                    .filter(|label| label.form == Form::Access)
                    .filter(is_inside)
                    .map(|label| Splice::delete(label.span))
            };
            let keys = scopes().map(|scope| scope.head.start).filter(|&key| source.text(key) == b"class");
            let opened = keys.map(|key| Splice::replace(Span::token(key), "struct")).chain(labels());
            moves.push(Move::new(&CLASSES, 0.05, opened.collect()).keeping_meaning());
            if item.template.is_none() {
                moves.push(Move::new(
                    &CLASSES,
                    0.8,
                    scopes().flat_map(dissolve).chain(qualifiers).chain(labels()).collect(),
                ));
            }
            let as_int = uses().filter(|&token| !scopes().any(|scope| scope.span.contains(Span::token(token))));
            let as_int = as_int.map(|token| Splice::replace(super::pieces::type_at(outline, token), "int"));
            moves.push(Move::new(&TYPES, 0.9, as_int.collect()));
        }
        _ => {}
    }
}
