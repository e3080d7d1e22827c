//! Spelling and layout: short names, one statement to a line, and `>>` as one token or two.

use nub_languages::cxx::{Form, Outline, is_reserved};
use nub_languages::lexer::{Span, TokenKind, words};
use rustc_hash::{FxHashMap, FxHashSet};

use super::view::View;
use crate::c::names::short_name;
use crate::document::{Document, Splice};

/// The compiler knows these by name.
const KNOWN: [&[u8]; 7] = [b"main", b"std", b"initializer_list", b"begin", b"end", b"type_info", b"printf"];

/// Gives each template argument list a `>` of its own, so that edits can reach the inner one.
pub fn parted_angles(outline: &Outline) -> Vec<Splice> {
    let source = &outline.source;
    let mut closers: Vec<usize> = source.all().indices().filter_map(|open| outline.brackets.closing(open)).collect();
    closers.sort_unstable();
    let shared = closers.windows(2).filter(|pair| pair[0] == pair[1]);
    shared.map(|pair| Splice::replace(Span::token(pair[0]), "> >")).collect()
}

pub fn renamed(view: &View<'_>, document: &Document) -> Document {
    let (outline, source) = (view.outline, &view.outline.source);
    let directives = source.all().indices().filter(|&token| source.kind(token) == Some(TokenKind::Directive));
    let mut fixed: FxHashSet<&[u8]> = directives.flat_map(|token| words(source.text(token))).chain(KNOWN).collect();
    fixed.extend(view.protected.iter().flat_map(|&region| source.words(region)));
    for token in source.all().indices().filter(|&token| source.text(token).starts_with(b"__attribute")) {
        fixed.extend(source.words(Span::new(token, outline.brackets.after(token + 1).min(source.tokens.len()))));
    }
    // Headers declare names that the outline does not see.
    let has_headers = fixed.contains(&b"include"[..]);
    let is_free = |&token: &usize| {
        let word = source.text(token);
        let is_own = view.declarers.contains_key(word)
            || !(has_headers || word.starts_with(b"__builtin") || source.text(token + 1) == b"(");
        outline.is_name(token) && is_own && !fixed.contains(word) && !view.context.foreign_words.contains(word)
    };
    let free: FxHashSet<&[u8]> = source.all().indices().filter(is_free).map(|token| source.text(token)).collect();
    let taken: FxHashSet<&[u8]> = source.words(source.all()).filter(|word| !free.contains(word)).collect();
    let mut fresh = (0..).map(short_name).filter(|name| !is_reserved(name) && !taken.contains(&name[..]));
    let mut names: FxHashMap<&[u8], Vec<u8>> = FxHashMap::default();
    let respell = |token: usize| {
        let word = source.text(token);
        let text = if free.contains(word) {
            names.entry(word).or_insert_with(|| fresh.next().unwrap_or_default())
        } else {
            word
        };
        (source.gap(token).to_vec(), text.to_vec())
    };
    document.restyled(respell, source.gap(source.tokens.len()))
}

pub fn formatted(outline: &Outline, document: &Document) -> Document {
    let source = &outline.source;
    let starts: FxHashSet<usize> = outline.items.iter().map(|item| item.span.start).collect();
    let bodies = outline
        .items
        .iter()
        .filter(|item| item.form != Form::Enum)
        .filter_map(|item| item.body)
        .filter(|body| body.len() > 2);
    let mut blocks: FxHashSet<usize> = bodies.map(|body| body.start).collect();
    let holds_statements =
        |open: &usize| source.text(*open) == b"{" && source.text(outline.brackets.after(*open).wrapping_sub(2)) == b";";
    blocks.extend(source.all().indices().filter(holds_statements));
    let (mut open, mut breaks): (Vec<usize>, bool) = (Vec::new(), false);
    let style = |token: usize| {
        let text = source.text(token);
        let closes = open
            .pop_if(|opener| outline.brackets.closing(*opener) == Some(token))
            .is_some_and(|opener| blocks.contains(&opener));
        let depth = open.iter().filter(|opener| blocks.contains(opener)).count();
        let is_trivia = source.tokens[token].is_trivia();
        let gap = match text {
            _ if token == 0 => String::new(),
            b";" | b"," | b")" | b"]" if source.text(token - 1) != b";" => String::new(),
            _ if breaks || closes || is_trivia || starts.contains(&token) => format!("\n{}", "  ".repeat(depth)),
            _ => " ".repeat(source.gap(token).len().min(1)),
        };
        let is_between_statements = open.last().is_none_or(|opener| blocks.contains(opener));
        breaks = is_trivia || blocks.contains(&token) || ((text == b";" || closes) && is_between_statements);
        open.extend(outline.brackets.closing(token).filter(|_| text != b"<").map(|_| token));
        (gap.into_bytes(), text.to_vec())
    };
    let laid_out = document.restyled(style, b"\n");
    let mut closers = source.all().indices().filter(|&token| source.text(token) == b">").peekable();
    let mut joined = Vec::new();
    while let Some(first) = closers.next() {
        joined.extend(closers.next_if_eq(&(first + 1)).map(|_| Splice::replace(Span::new(first, first + 2), ">>")));
    }
    laid_out.spliced(&joined)
}
