//! Moves that need no grammar: comments, bracketed groups, lines and tokens.

use bstr::ByteSlice;
use nub_languages::lexer::{Source, Span, TokenKind, words};
use nub_model::OracleError;

use crate::document::{Document, Splice};
use crate::language::{Context, Language, Move, Pass, Survey};

pub static COMMENTS: Pass = Pass { name: "comments", description: "Delete comments" };
pub static DIRECTIVES: Pass =
    Pass { name: "directives", description: "Delete preprocessor lines, pragmas and their options" };
pub static SEGMENTS: Pass =
    Pass { name: "segments", description: "Delete text up to a semicolon, comma or closing brace" };
pub static BRACKETS: Pass = Pass { name: "brackets", description: "Empty, unwrap or delete bracketed groups" };
pub static LINES: Pass = Pass { name: "lines", description: "Delete lines" };
pub static TOKENS: Pass = Pass { name: "tokens", description: "Delete one or two tokens" };
pub static PASSES: [&Pass; 6] = [&COMMENTS, &DIRECTIVES, &SEGMENTS, &BRACKETS, &LINES, &TOKENS];

/// Moves per survey at the lowest detail. Each level allows four times as many.
const FIRST_MOVES: usize = 4000;
const EVERY_LEVEL: usize = 24;

/// The least size of a move worth listing in a program of this many tokens.
pub fn least_size(tokens: usize, detail: u32) -> usize {
    (tokens / FIRST_MOVES).checked_shr(2 * detail).unwrap_or(0)
}

/// Regions between a comment that says `nub: keep` and one that says `nub: end`, or the end of the file.
pub fn marked_regions(source: &Source) -> Vec<Span> {
    let mut regions = Vec::new();
    let mut from = 0;
    while let Some(start) = source.bytes[from..].find("nub: keep").map(|at| from + at) {
        let end = source.bytes[start..].find("nub: end").map_or(source.bytes.len(), |at| start + at);
        let line_start = source.bytes[..start].rfind_byte(b'\n').map_or(0, |at| at + 1);
        from = source.bytes[end..].find_byte(b'\n').map_or(source.bytes.len(), |at| end + at);
        regions.push(source.span_of(line_start..from));
    }
    regions
}

/// Comments and line markers.
pub fn noise(source: &Source) -> impl Iterator<Item = usize> {
    let is_marker = |word: &[u8]| word == b"line" || word[0].is_ascii_digit();
    source.all().indices().filter(move |&index| match source.tokens[index].kind {
        TokenKind::Comment => true,
        TokenKind::Directive => words(source.text(index)).next().is_some_and(is_marker),
        _ => false,
    })
}

/// Deletions of comments and of preprocessor lines, a conditional's lines together.
pub fn trivia_moves(source: &Source, moves: &mut Vec<Move>) {
    let mut open: Vec<Vec<usize>> = Vec::new();
    for (index, token) in source.tokens.iter().enumerate().filter(|(_, token)| token.is_trivia()) {
        let delete = |pass, risk, span| Move::new(pass, risk, vec![Splice::delete(span)]);
        if token.kind == TokenKind::Comment {
            moves.push(delete(&COMMENTS, 0.01, Span::token(index)).keeping_meaning());
            continue;
        }
        let size = words(source.text(index)).count() as f32;
        match words(source.text(index)).next().unwrap_or_default() {
            b"if" | b"ifdef" | b"ifndef" => open.push(vec![index]),
            b"elif" | b"else" => open.last_mut().into_iter().for_each(|lines| lines.push(index)),
            b"endif" => {
                let Some(mut lines) = open.pop() else { continue };
                lines.push(index);
                let whole = Span::new(lines[0], index + 1);
                moves.push(delete(&DIRECTIVES, 0.5, whole).worth(size));
                let branch = |pair: &[usize]| Splice::around(whole, Span::new(pair[0] + 1, pair[1]), "", "");
                moves.extend(lines.windows(2).map(|pair| Move::new(&DIRECTIVES, 0.5, branch(pair)).worth(size)));
            }
            _ => {
                moves.push(delete(&DIRECTIVES, 0.4, Span::token(index)).worth(size));
                moves.extend(without_each_option(source.text(index)).map(|line| {
                    Move::new(&DIRECTIVES, 0.6, vec![Splice::replace(Span::token(index), line)]).worth(2.0)
                }));
            }
        }
    }
}

/// A pragma with one `key=value` left out, for each that it has.
fn without_each_option(line: &[u8]) -> impl Iterator<Item = String> {
    let is_pragma = words(line).next() == Some(b"pragma");
    let fields: Vec<&str> = line.to_str().ok().filter(|_| is_pragma).unwrap_or_default().split_whitespace().collect();
    (2..fields.len()).filter_map(move |skipped| {
        let is_option = fields[skipped].trim_matches('=').contains('=');
        is_option.then(|| [&fields[..skipped], &fields[skipped + 1..]].concat().join(" "))
    })
}

/// Deep levels hold much the same text, so listing each would take quadratic time.
fn is_sampled(depth: usize) -> bool {
    depth <= EVERY_LEVEL || depth.is_power_of_two()
}

/// An open bracket, and where its current segment and list element began.
struct Level {
    open: usize,
    segment: usize,
    element: usize,
}

/// Moves inside `span` that keep brackets balanced, of at least `least` tokens unless they are outermost.
pub fn structure_moves(source: &Source, span: Span, least: usize, moves: &mut Vec<Move>) {
    let mut levels = vec![Level { open: span.start, segment: span.start, element: span.start }];
    for index in span.indices() {
        let (is_outermost, depth) = (levels.len() == 1, levels.len());
        let mut delete = |pass, risk, span: Span| {
            if span.len() >= if is_outermost { 1 } else { least.max(1) } && is_sampled(depth) {
                moves.push(Move::new(pass, risk, vec![Splice::delete(span)]));
            }
        };
        let text = source.text(index);
        let mut ends_segment = text == b";";
        match text {
            b"(" | b"[" | b"{" => levels.push(Level { open: index, segment: index + 1, element: index + 1 }),
            b")" | b"]" | b"}" if !is_outermost => {
                let Some(Level { open, segment, element }) = levels.pop() else { continue };
                let (whole, inside) = (Span::new(open, index + 1), Span::new(open + 1, index));
                delete(&BRACKETS, 0.6, inside);
                delete(&BRACKETS, 2.0, whole);
                if element > segment {
                    delete(&SEGMENTS, 1.2, Span::new(element - 1, index));
                }
                if depth > EVERY_LEVEL && is_sampled(depth) {
                    let outer = levels[depth / 2].open;
                    let around = |close: usize| Splice::around(Span::new(outer, close + 1), whole, "", "");
                    moves.extend(source.closing(outer).map(|close| Move::new(&BRACKETS, 0.5, around(close))));
                } else if whole.len() >= least && is_sampled(depth) {
                    let head = levels.last().map_or(open, |level| level.element);
                    moves.push(Move::new(&BRACKETS, 1.5, Splice::around(whole, inside, "", "")));
                    moves.push(Move::new(&BRACKETS, 1.5, Splice::around(Span::new(head, index + 1), inside, "", "")));
                    moves.push(Move::new(
                        &BRACKETS,
                        1.5,
                        vec![Splice::replace(whole, if text == b"}" { ";" } else { "0" })],
                    ));
                }
                ends_segment = text == b"}" && !matches!(source.text(index + 1), b";" | b"," | b")" | b"else");
            }
            b"," => {
                let Some(level) = levels.last_mut() else { continue };
                delete(&SEGMENTS, 1.2, Span::new(level.element, index + 1));
                level.element = index + 1;
            }
            _ => {}
        }
        let is_outermost = levels.len() == 1;
        let Some(level) = levels.last_mut() else { continue };
        let segment = Span::new(level.segment, index + 1);
        if ends_segment && (is_outermost || segment.len() >= least) && is_sampled(depth) {
            moves.push(Move::new(&SEGMENTS, 0.4, vec![Splice::delete(segment)]));
        }
        if ends_segment || (source.tokens[index].is_trivia() && level.segment == index) {
            (level.segment, level.element) = (index + 1, index + 1);
        }
    }
}

pub fn token_moves(span: Span, moves: &mut Vec<Move>) {
    for (length, risk) in [(1, 1.0), (2, 1.6)] {
        let runs = span.indices().map(|start| Span::new(start, start + length)).filter(|run| run.end <= span.end);
        moves.extend(runs.map(|run| Move::new(&TOKENS, risk, vec![Splice::delete(run)])));
    }
}

/// Deletions of lines, in runs of at least `least` tokens, and of lines with all that is indented under them.
fn line_moves(source: &Source, least: usize, moves: &mut Vec<Move>) {
    let starts = source.all().indices().filter(|&index| index == 0 || source.gap(index).contains(&b'\n'));
    let mut run_start = 0;
    let mut blocks: Vec<(usize, usize)> = Vec::new();
    for start in starts.chain([source.tokens.len()]) {
        if start - run_start >= least.max(1) || (start == source.tokens.len() && start > run_start) {
            let run = Span::new(run_start, start);
            let count =
                |brackets: &[u8]| run.indices().filter(|&index| brackets.contains(&source.text(index)[0])).count();
            moves.push(Move::new(
                &LINES,
                if count(b"([{") == count(b")]}") { 0.4 } else { 2.5 },
                vec![Splice::delete(run)],
            ));
            run_start = start;
        }
        let gap = source.gap(start);
        let indent =
            if start == source.tokens.len() { 0 } else { gap.len() - gap.rfind_byte(b'\n').map_or(0, |at| at + 1) };
        let mut is_parent = false;
        while let Some((_, first)) = blocks.pop_if(|(open, _)| *open >= indent) {
            if std::mem::replace(&mut is_parent, true) && start - first >= least {
                moves.push(Move::new(&LINES, 1.0, vec![Splice::delete(Span::new(first, start))]));
            }
        }
        blocks.push((indent, start));
    }
}

/// Any file, taken as text.
#[derive(Default)]
pub struct Text {
    best: Option<Document>,
    /// Spans of these functions stay, where the text can be read as C.
    pub protected: Vec<Vec<u8>>,
    pub whole_lines_only: bool,
}

fn cost(source: &Source) -> u64 {
    source.tokens.iter().map(|token| 16 + token.range().len() as u64).sum()
}

impl Language for Text {
    fn adopt(&mut self, best: &Document, _: Context<'_>) {
        self.best = Some(Document::new(best.source.clone()));
    }

    fn survey(&mut self, context: Context<'_>) -> Result<Survey, OracleError> {
        let Some(Document { source, .. }) = &self.best else { return Ok(Survey::default()) };
        let least = least_size(source.tokens.len(), context.detail);
        let mut moves = Vec::new();
        trivia_moves(source, &mut moves);
        line_moves(source, least, &mut moves);
        if !self.whole_lines_only {
            structure_moves(source, source.all(), least, &mut moves);
            if least == 0 {
                token_moves(source.all(), &mut moves);
            }
        }
        let mut protected = marked_regions(source);
        let found = self.protected.iter().filter_map(|text| source.bytes.find(text).map(|at| at..at + text.len()));
        protected.extend(found.map(|bytes| source.span_of(bytes)));
        let weights = vec![1.0; source.tokens.len()];
        Ok(Survey { moves, weights, definitions: Vec::new(), protected, cost: cost(source), is_partial: least > 0 })
    }

    /// The odds of blind edits are known too poorly to rule many out.
    fn least_value(&self) -> f64 {
        0.06
    }

    fn finish(&mut self, draft: Document, _: bool, _: Context<'_>) -> Option<(Document, u64)> {
        let cost = cost(&draft.source);
        Some((draft, cost))
    }
}
