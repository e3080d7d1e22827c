//! Splits the file, its namespaces and its classes into declarations.

use super::{Brackets, Form, Item, is_name, takes_group};
use crate::lexer::{Source, Span, TokenKind};

/// Scopes that lie deeper stay in one piece.
const DEEPEST: usize = 64;

struct Scanner<'a> {
    source: &'a Source,
    brackets: &'a Brackets,
    items: Vec<Item>,
}

pub fn items(source: &Source, brackets: &Brackets) -> Vec<Item> {
    let mut scanner = Scanner { source, brackets, items: Vec::new() };
    scanner.scope(source.all(), None, 0);
    scanner.items
}

impl Scanner<'_> {
    fn scope(&mut self, inside: Span, parent: Option<usize>, depth: usize) {
        let mut token = inside.start;
        while token < inside.end {
            if self.source.tokens[token].is_trivia() {
                token += 1;
                continue;
            }
            let mut item = Item { parent, ..self.item(Span::new(token, inside.end)) };
            let members = item.body.filter(|_| matches!(item.form, Form::Namespace | Form::Class));
            if depth == DEEPEST && members.is_some() {
                item.form = Form::Other;
            }
            token = item.span.end;
            self.items.push(item);
            if let Some(body) = members.filter(|_| depth < DEEPEST) {
                self.scope(Span::new(body.start + 1, body.end - 1), Some(self.items.len() - 1), depth + 1);
            }
        }
    }

    fn group(&self, open: usize) -> Span {
        Span::new(open, self.brackets.after(open))
    }

    /// The tokens of a span that lie outside its brackets, and each opening bracket.
    fn outermost(&self, span: Span) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(span.start), |&token| Some(self.brackets.after(token)))
            .take_while(move |&token| token < span.end)
    }

    /// The first item of `rest`, which is not empty.
    fn item(&self, rest: Span) -> Item {
        let text = |token: usize| self.source.text(token);
        if matches!(text(rest.start), b"public" | b"private" | b"protected") && text(rest.start + 1) == b":" {
            let span = Span::new(rest.start, rest.start + 2);
            return Item { form: Form::Access, span, head: span, ..Item::default() };
        }
        let (mut item, mut start) = (Item::default(), rest.start);
        while text(start) == b"template" && text(start + 1) == b"<" {
            item.template = Some(self.group(start + 1));
            start = self.brackets.after(start + 1);
        }
        let is_block = text(start) == b"extern" && text(start + 2) == b"{";
        if is_block && self.source.kind(start + 1) == Some(TokenKind::String) {
            item.form = Form::Namespace;
        }
        let (head_end, end) = self.read(&mut item, Span::new(start.min(rest.end), rest.end));
        item.span = Span::new(rest.start, end.clamp(rest.start + 1, rest.end));
        item.head = Span::new(start.min(item.span.end), head_end.unwrap_or(end).min(item.span.end));
        if self.outermost(item.head).any(|token| text(token) == b"typedef") && item.body.is_none() {
            item.form = Form::Alias;
        }
        item
    }

    /// Fills in an item from its tokens. Gives the end of its head, if something follows that, and its own end.
    fn read(&self, item: &mut Item, rest: Span) -> (Option<usize>, usize) {
        let text = |token: usize| self.source.text(token);
        let (mut head_end, mut word, mut key) = (None, None, None);
        let (mut is_initialised, mut clause, mut in_operator) = (false, None, false);
        for token in self.outermost(rest) {
            let previous = text(token.wrapping_sub(1));
            let is_declarator = !is_initialised && clause.is_none() && item.parameters.is_none() && !in_operator;
            match text(token) {
                b";" => {
                    item.names.extend(word);
                    let is_bare_tag = word.zip(key).is_some_and(|(word, (at, _))| self.follows(at, word));
                    item.form = match (item.form, key) {
                        (Form::Other, Some((_, form))) if is_bare_tag => form,
                        (Form::Other, _) if !item.names.is_empty() => Form::Variable,
                        (form, _) => form,
                    };
                    return (head_end.or(Some(token)), token + 1);
                }
                b"{" if is_initialised || self.brackets.closing(token).is_none() => {}
                // A member initialiser in braces.
                b"{" if clause.is_some() && item.parameters.is_some() && !matches!(previous, b")" | b"}" | b"...") => {}
                b"{" => {
                    head_end = head_end.or(Some(token));
                    item.names.extend(word.take());
                    item.clause = clause.take().map(|colon| Span::new(colon, token));
                    if matches!(item.form, Form::Function | Form::Namespace) {
                        item.body = Some(self.group(token));
                        return (head_end, self.brackets.after(token));
                    }
                    if let Some((_, form)) = key.take().filter(|_| item.body.is_none()) {
                        (item.form, item.body) = (form, Some(self.group(token)));
                        item.names.extend(self.enumerators(item));
                    }
                }
                b"(" if in_operator && previous == b"operator" => {}
                b"(" if in_operator || (is_declarator && !takes_group(previous)) => {
                    if !in_operator && matches!(text(token + 1), b"*" | b"&") {
                        let inside = Span::new(token + 1, self.brackets.after(token));
                        word = self.outermost(inside).find(|&inner| is_name(self.source, inner));
                        is_initialised = true;
                    } else if word.is_some() && item.body.is_none() {
                        item.names.extend(word.take());
                        (item.form, item.parameters, in_operator) = (Form::Function, Some(self.group(token)), false);
                    }
                }
                _ if in_operator => {}
                b"operator" if is_declarator && item.form == Form::Alias => word = Some(token),
                b"operator" if is_declarator => (word, in_operator) = (Some(token), true),
                b"=" if !is_initialised => {
                    (is_initialised, head_end) = (true, head_end.or(Some(token)));
                    if item.form == Form::Namespace {
                        item.form = Form::Alias;
                    }
                }
                b":" if !is_initialised && clause.is_none() => {
                    (clause, head_end) = (Some(token), head_end.or(Some(token)));
                }
                b"," if item.parameters.is_none() && (clause.is_none() || key.is_none()) => {
                    item.names.extend(word.take());
                    (is_initialised, clause) = (false, None);
                }
                b"namespace" if item.form == Form::Other => item.form = Form::Namespace,
                b"using" if text(token + 1) == b"namespace" => (item.form, is_initialised) = (Form::Alias, true),
                b"using" => item.form = Form::Alias,
                b"enum" if is_declarator => key = Some((token, Form::Enum)),
                b"class" | b"struct" | b"union" if is_declarator => key = key.or(Some((token, Form::Class))),
                _ if is_declarator && is_name(self.source, token) => word = Some(token),
                _ => {}
            }
        }
        (head_end, rest.end)
    }

    /// Whether `word` is the first name after the token `key`.
    fn follows(&self, key: usize, word: usize) -> bool {
        self.outermost(Span::new(key, word)).all(|token| !is_name(self.source, token))
    }

    fn enumerators(&self, item: &Item) -> Vec<usize> {
        let Some(body) = item.body.filter(|_| item.form == Form::Enum) else { return Vec::new() };
        let starts_element = |&token: &usize| matches!(self.source.text(token - 1), b"{" | b",");
        let tokens = self.outermost(Span::new(body.start + 1, body.end - 1));
        tokens.filter(starts_element).filter(|&token| is_name(self.source, token)).collect()
    }
}
