//! One file as tokens, and the splices that turn it into a candidate.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use bstr::ByteSlice;
use nub_languages::lexer::{Lexing, Source, Span, Token, TokenKind, is_word_byte};
use nub_model::Patch;

/// The origin of a token that an edit wrote.
pub const NEW: u32 = u32::MAX;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fragment {
    /// Tokens of the same document, which keep what the search has learned about them.
    Copy(Span),
    Text(String),
}

impl From<Span> for Fragment {
    fn from(span: Span) -> Self {
        Self::Copy(span)
    }
}

impl From<&str> for Fragment {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Fragment {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

/// Replaces a run of tokens.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Splice {
    pub span: Span,
    pub with: Vec<Fragment>,
}

impl Splice {
    pub fn delete(span: Span) -> Self {
        Self { span, with: Vec::new() }
    }

    pub fn replace(span: Span, with: impl Into<Fragment>) -> Self {
        Self { span, with: vec![with.into()] }
    }

    pub fn insert(before: usize, with: impl Into<Fragment>) -> Self {
        Self::replace(Span::before(before), with)
    }

    fn copies(&self) -> bool {
        self.with.iter().any(|fragment| matches!(fragment, Fragment::Copy(_)))
    }

    /// Replaces what lies around `inner` in `outer`, so that other splices can still change `inner`.
    pub fn around(outer: Span, inner: Span, before: &str, after: &str) -> Vec<Self> {
        let sides = [(Span::new(outer.start, inner.start), before), (Span::new(inner.end, outer.end), after)];
        let side = |(span, text): (Span, &str)| match text {
            "" => (!span.is_empty()).then(|| Self::delete(span)),
            _ => Some(Self::replace(span, text)),
        };
        sides.into_iter().filter_map(side).collect()
    }
}

/// The outermost spans that a set of splices changes, each with whether its replacement copies tokens.
#[derive(Default)]
pub struct Claims(BTreeMap<Span, bool>);

impl Claims {
    fn overlapping(&self, span: Span) -> impl Iterator<Item = (Span, bool)> {
        let earlier = self.0.range(..Span::before(span.end)).rev().map(|(other, copies)| (*other, *copies));
        earlier.take_while(move |(other, _)| other.end >= span.start).filter(move |(other, _)| other.overlaps(span))
    }

    /// Splices go together if they are apart, or if one lies well inside text that the other throws away.
    pub fn admit(&self, splices: &[Splice]) -> bool {
        let swallows = |outer: Span, inner: Span| outer.start < inner.start && inner.end < outer.end;
        splices.iter().all(|splice| {
            self.overlapping(splice.span).all(|(other, copies)| {
                !copies && !splice.copies() && (swallows(other, splice.span) || swallows(splice.span, other))
            })
        })
    }

    pub fn add(&mut self, splices: &[Splice]) {
        for splice in splices {
            let others: Vec<Span> = self.overlapping(splice.span).map(|(other, _)| other).collect();
            if !others.iter().any(|other| other.contains(splice.span)) {
                for other in others {
                    self.0.remove(&other);
                }
                self.0.insert(splice.span, splice.copies());
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Document {
    pub source: Rc<Source>,
    /// For each token, its index in the best program so far, or [`NEW`].
    pub origins: Vec<u32>,
}

impl Document {
    /// A document that is its own origin.
    pub fn new(source: Rc<Source>) -> Self {
        Self { origins: (0..source.tokens.len() as u32).collect(), source }
    }

    /// Text that owes nothing to the best program so far.
    pub fn unrelated(bytes: impl Into<Vec<u8>>, lexing: Lexing) -> Self {
        let source = Rc::new(Source::new(bytes, lexing));
        Self { origins: vec![NEW; source.tokens.len()], source }
    }

    pub fn len(&self) -> usize {
        self.origins.len()
    }

    /// Applies splices. One that overlaps an earlier one is dropped; insertions at one place keep their order.
    pub fn spliced<'a>(&self, splices: impl IntoIterator<Item = &'a Splice>) -> Self {
        let mut splices: Vec<&Splice> = splices.into_iter().collect();
        splices.sort_by_key(|splice| (splice.span.start, !splice.span.is_empty(), Reverse(splice.span.end)));
        let mut writer = Writer::new(self);
        let mut next = 0;
        for splice in splices {
            if splice.span.start < next {
                continue;
            }
            writer.copy(Span::new(next, splice.span.start));
            writer.offer_gap(self.source.gap(splice.span.start));
            for fragment in &splice.with {
                match fragment {
                    Fragment::Copy(span) => writer.copy_from_elsewhere(*span),
                    Fragment::Text(text) => writer.write(text),
                }
            }
            next = splice.span.end;
        }
        writer.copy(Span::new(next, self.len()));
        writer.finish(self.source.gap(self.len()))
    }

    /// The same tokens with other spellings and white space.
    pub fn restyled(&self, mut style: impl FnMut(usize) -> (Vec<u8>, Vec<u8>), ending: &[u8]) -> Self {
        let mut writer = Writer::new(self);
        for index in 0..self.len() {
            let (gap, text) = style(index);
            writer.gap = Some(gap);
            writer.token(&text, self.source.tokens[index].kind, self.origins[index], true);
        }
        writer.finish(ending)
    }

    /// The byte patches that turn `base`, the origin of this document, into it.
    pub fn patches_from(&self, base: &Source, file: usize) -> Vec<Patch> {
        let (old, new) = (&base.bytes, &self.source.bytes);
        let mut patches = Vec::new();
        let (mut old_at, mut new_at) = (0, 0);
        let mut align = |old_range: std::ops::Range<usize>, new_range: std::ops::Range<usize>| {
            if old_range.start < old_at || old[old_range.clone()] != new[new_range.clone()] {
                return;
            }
            let replacement = &new[new_at..new_range.start];
            if &old[old_at..old_range.start] != replacement {
                patches.push(Patch { file, range: old_at..old_range.start, replacement: replacement.to_vec() });
            }
            (old_at, new_at) = (old_range.end, new_range.end);
        };
        for (token, &origin) in self.source.tokens.iter().zip(&self.origins).filter(|(_, origin)| **origin != NEW) {
            align(base.tokens[origin as usize].range(), token.range());
        }
        align(old.len()..old.len(), new.len()..new.len());
        patches
    }
}

/// Joins tokens, keeping the old white space where it can and never letting two tokens fuse.
struct Writer<'a> {
    from: &'a Document,
    bytes: Vec<u8>,
    tokens: Vec<Token>,
    origins: Vec<u32>,
    /// White space for before the next token.
    gap: Option<Vec<u8>>,
}

impl<'a> Writer<'a> {
    fn new(from: &'a Document) -> Self {
        let (bytes, tokens) = (Vec::with_capacity(from.source.bytes.len()), Vec::with_capacity(from.len()));
        Self { from, bytes, tokens, origins: Vec::with_capacity(from.len()), gap: None }
    }

    /// Of the gaps on both sides of a deletion, a line break wins, and otherwise the shorter.
    fn offer_gap(&mut self, gap: &[u8]) {
        let stays = |earlier: &Vec<u8>| {
            self.tokens.is_empty()
                || (!gap.contains(&b'\n') && (earlier.contains(&b'\n') || earlier.len() <= gap.len()))
        };
        if !self.gap.as_ref().is_some_and(stays) {
            self.gap = Some(gap.to_vec());
        }
    }

    fn copy(&mut self, span: Span) {
        if !span.is_empty() {
            self.offer_gap(self.from.source.gap(span.start));
            self.copy_from_elsewhere(span);
        }
    }

    fn copy_from_elsewhere(&mut self, span: Span) {
        let Document { source, origins } = self.from;
        if span.is_empty() {
            return;
        }
        let first = source.tokens[span.start];
        self.token(source.text(span.start), first.kind, origins[span.start], true);
        let shift = (self.bytes.len() as u32).wrapping_sub(first.end);
        let moved = |token: &Token| Token {
            start: token.start.wrapping_add(shift),
            end: token.end.wrapping_add(shift),
            ..*token
        };
        self.tokens.extend(source.tokens[span.start + 1..span.end].iter().map(moved));
        self.origins.extend_from_slice(&origins[span.start + 1..span.end]);
        self.bytes.extend_from_slice(&source.bytes[first.end as usize..source.tokens[span.end - 1].end as usize]);
    }

    fn write(&mut self, text: &str) {
        let written = Source::new(text, self.from.source.lexing);
        for (index, token) in written.tokens.iter().enumerate() {
            if !written.gap(index).is_empty() {
                self.gap.get_or_insert_with(|| written.gap(index).to_vec());
            }
            self.token(written.text(index), token.kind, NEW, index == 0);
        }
        let trailing = written.gap(written.tokens.len());
        if !trailing.is_empty() {
            self.gap = Some(trailing.to_vec());
        }
    }

    fn token(&mut self, text: &[u8], kind: TokenKind, origin: u32, is_seam: bool) {
        let gap = self.gap.take().unwrap_or_default();
        if let Some(last) = self.tokens.last().filter(|_| is_seam) {
            let last_text = &self.bytes[last.range()];
            let ends_line =
                last.kind == TokenKind::Directive || (last.kind == TokenKind::Comment && last_text.starts_with(b"//"));
            if (ends_line || kind == TokenKind::Directive) && !gap.contains(&b'\n') {
                self.bytes.push(b'\n');
            } else if gap.is_empty() && would_fuse(last_text, last.kind, text) {
                self.bytes.push(b' ');
            }
        }
        self.bytes.extend_from_slice(&gap);
        let start = self.bytes.len() as u32;
        self.bytes.extend_from_slice(text);
        self.tokens.push(Token { kind, start, end: self.bytes.len() as u32 });
        self.origins.push(origin);
    }

    fn finish(mut self, ending: &[u8]) -> Document {
        if !self.tokens.is_empty() {
            let ending = if ending.is_empty() { self.gap.as_deref().unwrap_or_default() } else { ending };
            self.bytes.extend_from_slice(ending.trim_end_with(|space| space == ' '));
        }
        let source = Source { bytes: self.bytes, tokens: self.tokens, lexing: self.from.source.lexing };
        Document { source: Rc::new(source), origins: self.origins }
    }
}

fn would_fuse(left: &[u8], left_kind: TokenKind, right: &[u8]) -> bool {
    let (Some(&last), Some(&first)) = (left.last(), right.first()) else { return false };
    match (last, first) {
        (b'e' | b'E' | b'p' | b'P', b'+' | b'-') | (_, b'.') if left_kind == TokenKind::Number => true,
        (b'+' | b'-' | b'<' | b'>' | b'&' | b'|' | b':' | b'/' | b'.', _) if last == first => true,
        (b'-', b'>') | (b'/', b'*') | (b'.', b'0'..=b'9') => true,
        (_, b'=') => b"+-*/%&|^<>=!".contains(&last),
        _ => is_word_byte(last) && (is_word_byte(first) || matches!(first, b'"' | b'\'')),
    }
}

#[cfg(test)]
mod tests {
    use nub_model::{Edit, Program};

    use super::*;

    fn spliced(text: &str, splices: &[Splice]) -> String {
        let base = Document::new(Rc::new(Source::new(text, Lexing::Code)));
        let result = base.spliced(splices);
        let patched = Edit { patches: result.patches_from(&base.source, 0) }.apply(&Program::single("a", text));
        assert_eq!(patched, Ok(Program::single("a", &result.source.bytes)));
        assert_eq!(result.source.tokens, Source::new(result.source.bytes.clone(), Lexing::Code).tokens);
        result.source.bytes.to_str_lossy().into_owned()
    }

    #[test]
    fn deleting_a_line_leaves_no_blank() {
        assert_eq!(spliced("{\n  a;\n  b;\n}\n", &[Splice::delete(Span::new(3, 5))]), "{\n  a;\n}\n");
    }

    #[test]
    fn tokens_do_not_fuse() {
        let unwrap = Splice::around(Span::new(1, 5), Span::new(2, 4), "", "");
        assert_eq!(spliced("-(-a)", &unwrap), "- -a");
        assert_eq!(spliced("return(a+b)", &unwrap[..1]), "return a+b)");
    }

    #[test]
    fn directives_keep_their_own_line() {
        let moved = [Splice::replace(Span::token(2), Span::token(0))];
        assert_eq!(spliced("#pragma p\na b c", &moved), "#pragma p\na\n #pragma p\n c");
    }
}
