//! Respells one top-level item for tree-sitter.
//!
//! tree-sitter cannot know which names are types and lacks some GNU forms. So it reads an outline in which every list
//! of specifiers is `int`, every name `x` and every literal `0`, and annotations are left out. Outlines repeat, so
//! their trees can be cached.

use super::keywords::{Keyword, keyword};
use crate::lexer::{Source, Span, TokenKind};

/// One word of the outline and the tokens that it stands for.
#[derive(Clone, Copy)]
pub struct Piece {
    pub offset: usize,
    pub span: Span,
}

#[derive(Default)]
pub struct Outline {
    pub text: Vec<u8>,
    pub pieces: Vec<Piece>,
    /// The token after the item.
    pub end: usize,
}

struct Outliner<'a> {
    source: &'a Source,
    is_type: &'a dyn Fn(&[u8]) -> bool,
    outline: Outline,
    /// Left-out tokens that belong to the next piece start here.
    pending: Option<usize>,
    depth: usize,
}

/// Outlines the item that starts at token `start`, which is not trivia.
pub fn outline(source: &Source, start: usize, is_type: &dyn Fn(&[u8]) -> bool) -> Outline {
    let mut outliner = Outliner { source, is_type, outline: Outline::default(), pending: None, depth: 0 };
    let (mut index, mut initialised, mut old_style, mut in_body) = (start, false, false, false);
    while index < source.tokens.len() {
        let after_parenthesis = outliner.spelled(0) == b")";
        let pieces = outliner.outline.pieces.len();
        let next = outliner.step(index);
        let was_outside = outliner.depth == 0;
        index = next;
        if outliner.outline.pieces.len() == pieces {
            continue;
        }
        match outliner.spelled(0) {
            b"{" if was_outside => {
                in_body = !initialised && !outliner.opens_record();
                outliner.depth += 1;
            }
            b"(" | b"[" | b"{" => outliner.depth += 1,
            b")" | b"]" | b"}" if was_outside => break,
            b")" | b"]" | b"}" => {
                outliner.depth -= 1;
                if outliner.depth == 0 && in_body {
                    break;
                }
            }
            b"=" if was_outside => initialised = true,
            b"int" | b"struct" | b"union" | b"enum" if was_outside && after_parenthesis && !initialised => {
                old_style = outliner.spelled(2) == b"x";
            }
            b";" if was_outside && !old_style => break,
            _ => {}
        }
    }
    Outline { end: index, ..outliner.outline }
}

impl Outliner<'_> {
    /// The piece that lies `back` places before the last one.
    fn spelled(&self, back: usize) -> &[u8] {
        let Outline { text, pieces, .. } = &self.outline;
        let Some(index) = pieces.len().checked_sub(back + 1) else { return &[] };
        &text[pieces[index].offset..pieces.get(index + 1).map_or(text.len(), |next| next.offset) - 1]
    }

    fn opens_record(&self) -> bool {
        let is_tag = |back| keyword(self.spelled(back)) == Some(Keyword::Tag);
        is_tag(1) || is_tag(2)
    }

    fn push(&mut self, text: &[u8], start: usize, end: usize) -> usize {
        let span = Span::new(self.pending.take().unwrap_or(start), end);
        self.outline.pieces.push(Piece { offset: self.outline.text.len(), span });
        self.outline.text.extend_from_slice(text);
        self.outline.text.push(b' ');
        end
    }

    fn extend_last(&mut self, end: usize) -> usize {
        if let Some(last) = self.outline.pieces.last_mut() {
            last.span.end = end;
        }
        end
    }

    /// The token after the word at `index` and its parenthesised list, if it has one.
    fn after_group(&self, index: usize) -> usize {
        if self.source.text(index + 1) != b"(" {
            return index + 1;
        }
        self.source.closing(index + 1).map_or(self.source.tokens.len(), |close| close + 1)
    }

    fn is_name(&self, index: usize) -> bool {
        self.source.kind(index) == Some(TokenKind::Word) && keyword(self.source.text(index)).is_none()
    }

    /// Handles the token at `index` and returns the next one to look at.
    fn step(&mut self, index: usize) -> usize {
        let source = self.source;
        let text = source.text(index);
        match source.tokens[index].kind {
            TokenKind::Comment | TokenKind::Directive => index + 1,
            TokenKind::String if self.spelled(0) == b"0" => self.extend_last(index + 1),
            TokenKind::Number | TokenKind::Character | TokenKind::String => self.push(b"0", index, index + 1),
            TokenKind::Punctuation => match text {
                b"&&" if matches!(self.spelled(0), b"=" | b"(" | b"," | b"{" | b"?" | b":" | b"return") => {
                    self.push(b"0", index, (index + 2).min(source.tokens.len()))
                }
                // The grammar wants a name before the width of a bit-field.
                b":" if matches!(self.spelled(0), b"int" | b",") && self.depth > 0 => {
                    self.push(b"x", index, index);
                    self.push(text, index, index + 1)
                }
                b"..." if self.spelled(0) == b"0" => self.push(b"+", index, index + 1),
                _ => self.push(text, index, index + 1),
            },
            TokenKind::Word => self.word(index),
        }
    }

    fn word(&mut self, index: usize) -> usize {
        let source = self.source;
        let text = source.text(index);
        let previous = self.spelled(0);
        match keyword(text) {
            Some(Keyword::Grammar) if text == b"goto" && source.text(index + 1) == b"*" => {
                self.pending = Some(index);
                index + 2
            }
            Some(Keyword::Grammar | Keyword::Tag) => self.push(text, index, index + 1),
            Some(Keyword::SpecialForm) => self.push(b"0", index, self.after_group(index)),
            Some(Keyword::Asm) => {
                let modifiers = (index + 1..).take_while(|&next| source.kind(next) == Some(TokenKind::Word)).count();
                let end = self.after_group(index + modifiers);
                let names_symbol = matches!(previous, b"x" | b"]") || (previous == b")" && self.depth == 0);
                if names_symbol { end } else { self.push(b"0", index, end) }
            }
            Some(Keyword::Annotation) if !matches!(previous, b"" | b";" | b"{" | b"(") => self.after_group(index),
            Some(_) => self.specifiers(index),
            None if self.follows_type() || matches!(previous, b"." | b"->" | b"goto") => {
                self.push(b"x", index, index + 1)
            }
            None if (self.is_type)(text) && source.text(index + 1) != b":" => self.specifiers(index),
            // As a literal, `(name)` before an operator cannot be taken for a cast.
            None if previous == b"("
                && source.text(index + 1) == b")"
                && matches!(source.text(index + 2), b"-" | b"+" | b"*" | b"&" | b"(" | b"++" | b"--")
                && !matches!(self.spelled(1), b"int" | b"x") =>
            {
                self.push(if text.ends_with(b"_t") { b"int" } else { b"0" }, index, index + 1)
            }
            None => self.push(b"x", index, index + 1),
        }
    }

    fn follows_type(&self) -> bool {
        let is_tag = |back| keyword(self.spelled(back)) == Some(Keyword::Tag);
        self.spelled(0) == b"int" || is_tag(0) || (self.spelled(0) == b"x" && is_tag(1))
    }

    fn specifiers(&mut self, start: usize) -> usize {
        let source = self.source;
        let continues_type = self.follows_type() || self.spelled(0) == b"*";
        let (mut end, mut has_type) = (start, false);
        loop {
            let text = source.text(end);
            match keyword(text) {
                Some(Keyword::Type) => has_type = true,
                Some(Keyword::Typeof) => (has_type, end) = (true, self.after_group(end) - 1),
                Some(Keyword::Annotation) => end = self.after_group(end) - 1,
                Some(Keyword::Qualifier | Keyword::Storage) => {}
                None if source.kind(end) == Some(TokenKind::Comment) => {}
                None if self.is_name(end) && !has_type && (end == start || !continues_type) => {
                    let leads_declarator = self.is_name(end + 1) || source.text(end + 1) == b"*";
                    if !(self.is_type)(text) && !leads_declarator {
                        break;
                    }
                    has_type = true;
                }
                _ => break,
            }
            end += 1;
        }
        let only_marks = matches!(source.text(start), b"__extension__" | b"__attribute__" | b"_Pragma");
        if has_type {
            self.push(b"int", start, end)
        } else if keyword(source.text(end)) == Some(Keyword::Tag) || (only_marks && !continues_type) {
            self.pending.get_or_insert(start);
            end
        } else if continues_type || matches!(self.spelled(0), b"}" | b"[") {
            self.extend_last(end)
        } else {
            self.push(b"int", start, end)
        }
    }
}
