//! Moves inside one declaration: statements, operands, types and specifiers.

use nub_languages::cxx::{Form, Item, Outline, takes_group};
use nub_languages::lexer::{Span, TokenKind};

use super::TEMPLATES;
use super::lists::delete_element;
use super::view::View;
use crate::c::passes::{CONSTANTS, OPERANDS, QUALIFIERS, TYPES};
use crate::document::Splice;
use crate::language::Move;
use crate::text;

/// A name with the plain qualifiers before it.
pub fn path_to(outline: &Outline, name: usize) -> Span {
    let mut start = name;
    while start >= 2 && outline.source.text(start - 1) == b"::" && outline.is_name(start - 2) {
        start -= 2;
    }
    Span::new(start, name + 1)
}

/// All of `typename a::b<c>::d`, given the token `a` or `b`.
pub fn type_at(outline: &Outline, name: usize) -> Span {
    let (source, start) = (&outline.source, path_to(outline, name).start);
    let mut end = outline.arguments(name).map_or(name + 1, |list| list.end);
    while source.text(end) == b"::" {
        let next = end + 1 + usize::from(source.text(end + 1) == b"template");
        end = outline.arguments(next).map_or(next + 1, |list| list.end);
    }
    Span::new(start - usize::from(source.text(start.wrapping_sub(1)) == b"typename"), end.min(source.tokens.len()))
}

/// A name or literal with the calls, subscripts and members after it.
fn operand_at(outline: &Outline, start: usize, limit: usize) -> Span {
    let mut end = if outline.is_name(start) { type_at(outline, start).end } else { outline.brackets.after(start) };
    loop {
        end = match outline.source.text(end) {
            b"(" | b"[" => outline.brackets.after(end),
            b"." | b"->" => type_at(outline, end + 1).end.max(end + 1),
            _ => return Span::new(start, end.min(limit)),
        };
    }
}

/// Moves of at least `least` tokens. The members of a class or namespace are items of their own.
pub fn moves(view: &View<'_>, item: &Item, least: usize, moves: &mut Vec<Move>) {
    let (outline, source) = (view.outline, &view.outline.source);
    let is_scope = matches!(item.form, Form::Class | Form::Namespace);
    let own = Span::new(item.span.start, item.body.filter(|_| is_scope).map_or(item.span.end, |body| body.start));
    let code = match item.form {
        Form::Function | Form::Variable | Form::Enum | Form::Other => Span::new(item.head.end, item.span.end),
        _ => Span::default(),
    };
    let mut found = Vec::new();
    if let Some(body) = item.body.filter(|_| !is_scope) {
        text::structure_moves(source, Span::new(body.start + 1, body.end - 1), least, &mut found);
    }
    if source.text(item.head.end) == b"=" && item.form != Form::Alias && item.head.end + 1 < item.span.end {
        found.push(Move::new(&CONSTANTS, 0.5, vec![Splice::delete(Span::new(item.head.end, item.span.end - 1))]));
    }
    for list in [item.template, item.clause.map(|clause| Span::new(clause.start, clause.end + 1))].into_iter().flatten()
    {
        for (position, element) in outline.elements(list).into_iter().enumerate() {
            let default = element.indices().find(|&token| source.text(token) == b"=");
            found.extend(
                default.map(|equals| Move::new(&TEMPLATES, 0.9, vec![Splice::delete(Span::new(equals, element.end))])),
            );
            found.extend(
                delete_element(outline, list, position)
                    .filter(|splice| splice.span != element)
                    .map(|splice| Move::new(&TEMPLATES, 1.2, vec![splice])),
            );
        }
    }
    for token in own.indices().filter(|token| !item.names.contains(token)) {
        token_moves(outline, token, own.end, code.contains(Span::token(token)), &mut found);
    }
    moves.extend(
        found.into_iter().filter(|step| step.splices.iter().map(|splice| splice.span.len()).sum::<usize>() >= least),
    );
}

fn token_moves(outline: &Outline, token: usize, limit: usize, is_code: bool, moves: &mut Vec<Move>) {
    let source = &outline.source;
    let mut delete = |pass, risk, span| moves.push(Move::new(pass, risk, vec![Splice::delete(span)]));
    let (text, previous) = (source.text(token), source.text(token.wrapping_sub(1)));
    let with_group =
        Span::new(token, if source.text(token + 1) == b"(" { outline.brackets.after(token + 1) } else { token + 1 });
    match text {
        b"[" if source.text(token + 1) == b"[" => {
            delete(&QUALIFIERS, 0.05, Span::new(token, outline.brackets.after(token)))
        }
        b"inline" | b"__extension__" | b"final" | b"override" | b"mutable" => {
            delete(&QUALIFIERS, 0.1, Span::token(token))
        }
        b"const" | b"constexpr" | b"volatile" | b"static" | b"virtual" | b"unsigned" | b"public" => {
            delete(&QUALIFIERS, 0.4, Span::token(token))
        }
        b"&" | b"&&" | b"*" if !is_code => delete(&TYPES, 0.7, Span::token(token)),
        b"decltype" | b"__decltype" | b"typeof" | b"__typeof__" => {
            moves.push(Move::new(&TYPES, 0.7, vec![Splice::replace(with_group, "int")]))
        }
        _ if takes_group(text) && !is_code => delete(&QUALIFIERS, 0.1, with_group),
        b"+" | b"-" | b"*" | b"/" | b"%" | b"&" | b"|" | b"^" | b"&&" | b"||" | b"<<" | b"==" | b"!=" if is_code => {
            delete(&OPERANDS, 0.7, Span::new(token, operand_at(outline, token + 1, limit).end.max(token + 1)));
        }
        _ if !outline.is_name(token) || matches!(previous, b"::" | b"." | b"->") => {}
        _ if is_code && source.kind(token.wrapping_sub(1)) == Some(TokenKind::Word) && previous != b"return" => {}
        _ if is_code && !outline.is_name(type_at(outline, token).end) => {
            moves.push(
                Move::new(&CONSTANTS, 0.9, vec![Splice::replace(operand_at(outline, token, limit), "0")]).worth(0.2),
            );
        }
        // The name of a parameter.
        _ if matches!(source.text(token + 1), b"," | b")" | b"=")
            && !matches!(previous, b"(" | b"," | b"<" | b"const") =>
        {
            let is_used = (token + 1..limit).any(|later| source.text(later) == text);
            (!is_used).then(|| delete(&QUALIFIERS, 0.1, Span::token(token)));
        }
        _ if matches!(previous, b"class" | b"struct" | b"namespace") => {}
        _ => moves.push(Move::new(&TYPES, 0.8, vec![Splice::replace(type_at(outline, token), "int")]).worth(0.2)),
    }
}
