//! Splits any bytes into C-like tokens. It never fails, and only white space lies between tokens.

use std::ops::Range;

use bstr::ByteSlice;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Number,
    String,
    Character,
    Punctuation,
    Comment,
    /// A whole preprocessor line, with its continuations.
    Directive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub start: u32,
    pub end: u32,
}

impl Token {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Comments and directives, which a parser does not see.
    pub fn is_trivia(self) -> bool {
        matches!(self.kind, TokenKind::Comment | TokenKind::Directive)
    }
}

/// A run of tokens, by index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    pub fn token(index: usize) -> Self {
        Self::new(index, index + 1)
    }

    /// The empty span just before a token.
    pub fn before(index: usize) -> Self {
        Self::new(index, index)
    }

    pub fn len(self) -> usize {
        self.end - self.start
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn indices(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn contains(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// An empty span overlaps a span that it lies strictly inside.
    pub fn overlaps(self, other: Span) -> bool {
        self.start < other.end && other.start < self.end
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lexing {
    /// Comments, literals and preprocessor lines are one token each.
    Code,
    /// Only words and punctuation, for text in an unknown language.
    Plain,
}

/// Bytes with their tokens. Offsets are 32 bits, so callers refuse larger input first.
#[derive(Clone, Debug)]
pub struct Source {
    pub bytes: Vec<u8>,
    pub tokens: Vec<Token>,
    pub lexing: Lexing,
}

impl Source {
    pub fn new(bytes: impl Into<Vec<u8>>, lexing: Lexing) -> Self {
        let bytes = bytes.into();
        let tokens = lex(&bytes, lexing);
        Self { bytes, tokens, lexing }
    }

    /// Empty past the last token, so that callers can look ahead freely.
    pub fn text(&self, index: usize) -> &[u8] {
        self.tokens.get(index).map_or(&[], |token| &self.bytes[token.range()])
    }

    pub fn kind(&self, index: usize) -> Option<TokenKind> {
        self.tokens.get(index).map(|token| token.kind)
    }

    pub fn all(&self) -> Span {
        Span::new(0, self.tokens.len())
    }

    pub fn slice(&self, span: Span) -> &[u8] {
        if span.is_empty() {
            return &[];
        }
        &self.bytes[self.tokens[span.start].start as usize..self.tokens[span.end - 1].end as usize]
    }

    /// The white space before a token, or after the last one.
    pub fn gap(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |previous| self.tokens[previous].end as usize);
        &self.bytes[start..self.tokens.get(index).map_or(self.bytes.len(), |token| token.start as usize)]
    }

    /// The tokens that start inside a byte range.
    pub fn span_of(&self, bytes: Range<usize>) -> Span {
        let first_at = |offset: usize| self.tokens.partition_point(|token| (token.start as usize) < offset);
        Span::new(first_at(bytes.start), first_at(bytes.end))
    }

    /// Counted from 1.
    pub fn line(&self, index: usize) -> usize {
        let offset = self.tokens.get(index).map_or(self.bytes.len(), |token| token.start as usize);
        self.bytes[..offset].find_iter("\n").count() + 1
    }

    /// The bracket that closes the one at `open`, whatever its shape.
    pub fn closing(&self, open: usize) -> Option<usize> {
        let mut depth = 0usize;
        (open..self.tokens.len()).find(|&index| {
            match self.text(index) {
                b"(" | b"[" | b"{" => depth += 1,
                b")" | b"]" | b"}" => depth = depth.saturating_sub(1),
                _ => {}
            }
            depth == 0
        })
    }

    /// Every identifier in a span, those inside directives included.
    pub fn words(&self, span: Span) -> impl Iterator<Item = &[u8]> {
        span.indices()
            .filter(|&index| matches!(self.tokens[index].kind, TokenKind::Word | TokenKind::Directive))
            .flat_map(|index| words(self.text(index)))
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_word_byte(byte)).filter(|word| !word.is_empty())
}

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

fn lex(bytes: &[u8], lexing: Lexing) -> Vec<Token> {
    let mut tokens = Vec::with_capacity(bytes.len() / 4);
    let mut position = if lexing == Lexing::Code && bytes.starts_with(BYTE_ORDER_MARK) { 3 } else { 0 };
    let mut starts_line = true;
    while let Some(&byte) = bytes.get(position) {
        if byte.is_ascii_whitespace() {
            starts_line |= byte == b'\n';
            position += 1;
            continue;
        }
        let rest = &bytes[position..];
        let special = if lexing == Lexing::Code { code_token(rest, starts_line) } else { None };
        let (kind, length) = special.unwrap_or_else(|| plain_token(rest));
        tokens.push(Token { kind, start: position as u32, end: (position + length) as u32 });
        position += length;
        starts_line &= kind == TokenKind::Comment;
    }
    tokens
}

fn code_token(rest: &[u8], starts_line: bool) -> Option<(TokenKind, usize)> {
    match rest {
        [b'#', ..] if starts_line => Some((TokenKind::Directive, logical_line(rest))),
        [b'/', b'/', ..] => Some((TokenKind::Comment, rest.lines().next()?.len())),
        [b'/', b'*', ..] => Some((TokenKind::Comment, block_comment(rest))),
        [b'"' | b'\'', ..] => quoted(rest, 0),
        [b'L' | b'u' | b'U', b'"' | b'\'', ..] => quoted(rest, 1),
        [b'u', b'8', b'"', ..] => quoted(rest, 2),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => Some((TokenKind::Number, number(rest))),
        _ => None,
    }
}

fn plain_token(rest: &[u8]) -> (TokenKind, usize) {
    let length = match rest {
        [first, ..] if is_word_byte(*first) => {
            let kind = if first.is_ascii_digit() { TokenKind::Number } else { TokenKind::Word };
            return (kind, rest.iter().take_while(|&&byte| is_word_byte(byte)).count());
        }
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] | [b'.', b'.', b'.', ..] => 3,
        [b'-', b'>', ..] => 2,
        [first @ (b'+' | b'-' | b'<' | b'>' | b'&' | b'|' | b':'), second, ..] if first == second => 2,
        [b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'<' | b'>' | b'=' | b'!', b'=', ..] => 2,
        _ => 1,
    };
    (TokenKind::Punctuation, length)
}

fn block_comment(rest: &[u8]) -> usize {
    rest[2..].find("*/").map_or(rest.len(), |end| end + 4)
}

fn logical_line(rest: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += match &rest[length..] {
            [] | [b'\n', ..] | [b'\r', b'\n', ..] => return length,
            [b'\\', b'\n', ..] => 2,
            [b'\\', b'\r', b'\n', ..] => 3,
            tail @ [b'/', b'*', ..] => block_comment(tail),
            tail @ [b'"', ..] => quoted(tail, 0).map_or(1, |(_, length)| length),
            _ => 1,
        };
    }
}

/// `None` for a quote that its line does not close, which is then mere punctuation.
fn quoted(rest: &[u8], prefix: usize) -> Option<(TokenKind, usize)> {
    let quote = rest[prefix];
    let mut length = prefix + 1;
    loop {
        match *rest.get(length)? {
            b'\n' => return None,
            b'\\' => length += 2,
            byte if byte == quote => {
                return Some((if quote == b'"' { TokenKind::String } else { TokenKind::Character }, length + 1));
            }
            _ => length += 1,
        }
    }
}

fn number(rest: &[u8]) -> usize {
    let continues =
        |pair: &[u8]| is_word_byte(pair[1]) || matches!(pair, [_, b'.'] | [b'e' | b'E' | b'p' | b'P', b'+' | b'-']);
    1 + rest.windows(2).take_while(|pair| continues(pair)).count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn texts(text: &str, lexing: Lexing) -> Vec<String> {
        let source = Source::new(text, lexing);
        source.all().indices().map(|index| source.text(index).to_str_lossy().into_owned()).collect()
    }

    #[test]
    fn code_keeps_literals_comments_and_directives_whole() {
        let text = "#define A \\\r\n 1\r\nx>>=1e-3+L'\\''/* ; */\"a b\"// c\r\n";
        let expected = ["#define A \\\r\n 1", "x", ">>=", "1e-3", "+", "L'\\''", "/* ; */", "\"a b\"", "// c"];
        assert_eq!(texts(text, Lexing::Code), expected);
    }

    #[test]
    fn plain_text_is_split_inside_quotes() {
        assert_eq!(texts("#a \"b c\"", Lexing::Plain), ["#", "a", "\"", "b", "c", "\""]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn tokens_and_gaps_give_back_the_bytes(bytes in prop::collection::vec(prop::sample::select(b"a1.e+/*\"'\\\n\r #\0\xE9".to_vec()), 0..40)) {
            let source = Source::new(bytes.clone(), Lexing::Code);
            let joined: Vec<u8> = (0..=source.tokens.len()).flat_map(|index| [source.gap(index), source.text(index)].concat()).collect();
            prop_assert_eq!(joined, bytes);
        }
    }
}
