//! Drops a parameter of a function or template from every declaration and use of its name.

use nub_languages::cxx::{Form, Item, Outline};
use nub_languages::lexer::Span;

use super::TEMPLATES;
use super::view::View;
use crate::c::passes::SIGNATURES;
use crate::document::{Fragment, Splice};
use crate::language::Move;

/// An element with one of its commas.
pub fn delete_element(outline: &Outline, list: Span, position: usize) -> Option<Splice> {
    let elements = outline.elements(list);
    let element = elements.get(position)?;
    Some(Splice::delete(match position {
        _ if elements.len() == 1 => *element,
        0 => Span::new(element.start, element.end + 1),
        _ => Span::new(element.start - 1, element.end),
    }))
}

/// `item` is the first to declare its name, and `spellings` are the tokens that spell it.
pub fn moves(view: &View<'_>, item: &Item, spellings: &[usize], moves: &mut Vec<Move>) {
    let (outline, source) = (view.outline, &view.outline.source);
    if let Some(parameters) = item.parameters.filter(|_| item.form == Form::Function) {
        let opens = spellings.iter().map(|&name| outline.arguments(name).map_or(name + 1, |list| list.end));
        let lists =
            opens.filter(|&open| source.text(open) == b"(").map(|open| Span::new(open, outline.brackets.after(open)));
        for (position, parameter) in outline.elements(parameters).into_iter().enumerate() {
            let splices = lists.clone().filter_map(|list| delete_element(outline, list, position)).collect();
            let name = source.text(parameter.end - 1);
            let is_used = outline.is_name(parameter.end - 1)
                && item.body.is_some_and(|body| source.words(body).any(|word| word == name));
            moves.push(Move::new(&SIGNATURES, if is_used { 2.0 } else { 0.4 }, splices));
        }
    }
    let count = item.template.map_or(0, |list| outline.elements(list).len());
    moves.extend(
        (0..count)
            .map(|position| Move::new(&TEMPLATES, 0.6, without_template_parameter(view, item, spellings, position))),
    );
}

/// The parameter gives way to the last argument that is written for it, or to `int`.
fn without_template_parameter(view: &View<'_>, item: &Item, spellings: &[usize], position: usize) -> Vec<Splice> {
    let (outline, source) = (view.outline, &view.outline.source);
    let is_last = item.template.is_some_and(|list| outline.elements(list).len() == 1);
    let arguments: Vec<Span> = spellings.iter().filter_map(|&name| outline.arguments(name)).collect();
    let written = arguments.iter().rev().find_map(|&list| outline.elements(list).get(position).copied());
    let is_built_in = |argument: &Span| !argument.indices().any(|token| outline.is_name(token));
    let value = written.filter(is_built_in).map_or_else(|| Fragment::from("int"), Fragment::from);
    let without =
        |list: Span| if is_last { Some(Splice::delete(list)) } else { delete_element(outline, list, position) };
    let mut splices: Vec<Splice> = arguments.into_iter().filter_map(without).collect();
    for declarer in view.declarers_of(outline.name(item)) {
        let Some(list) = declarer.template else { continue };
        let Some(&parameter) = outline.elements(list).get(position) else { continue };
        splices.extend(without(if is_last { Span::new(list.start - 1, list.end) } else { list }));
        let declared = parameter.indices().take_while(|&token| source.text(token) != b"=").last();
        let name = declared.filter(|&token| outline.is_name(token)).map(|token| source.text(token));
        let uses = (list.end..declarer.span.end).filter(|&token| Some(source.text(token)) == name);
        splices.extend(uses.map(|token| Splice::replace(Span::token(token), value.clone())));
    }
    splices
}
