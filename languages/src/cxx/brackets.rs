//! Pairs brackets, and guesses which `<` and `>` are brackets too.

use crate::lexer::{Source, TokenKind};

pub struct Brackets {
    /// For each opening bracket, the token that closes it; otherwise 0.
    closers: Vec<u32>,
}

impl Brackets {
    pub(super) fn new(source: &Source) -> Self {
        let mut closers = vec![0; source.tokens.len()];
        let mut open: Vec<usize> = Vec::new();
        let is_angle = |token: &mut usize| source.text(*token) == b"<";
        for token in source.all().indices() {
            let previous = token.wrapping_sub(1);
            let text = source.text(token);
            match text {
                b"(" | b"[" | b"{" => open.push(token),
                b"<" if source.kind(previous) == Some(TokenKind::Word) && source.text(previous) != b"operator" => {
                    open.push(token);
                }
                b">" | b">>" if source.text(previous) != b"operator" => {
                    for _ in text {
                        open.pop_if(is_angle).into_iter().for_each(|opener| closers[opener] = token as u32);
                    }
                }
                b")" | b"]" | b"}" | b";" => {
                    // A `<` that is still open was a comparison.
                    while open.pop_if(is_angle).is_some() {}
                    open.pop_if(|_| text != b";").into_iter().for_each(|opener| closers[opener] = token as u32);
                }
                _ => {}
            }
        }
        Self { closers }
    }

    pub fn closing(&self, open: usize) -> Option<usize> {
        self.closers.get(open).filter(|&&close| close != 0).map(|&close| close as usize)
    }

    /// The token after this one, or after the group that it opens.
    pub fn after(&self, token: usize) -> usize {
        self.closing(token).unwrap_or(token) + 1
    }
}
