//! Colours source text.

use maud::{Markup, html};
use nub_languages::c::{Keyword, keyword};
use nub_languages::lexer::{Lexing, Source, TokenKind};

use crate::entry::Language;

/// Those that C lacks.
const P4_KEYWORDS: &str = "action actions apply control entries exit extern header header_union in inout key out \
                           package parser select state table transition";
const P4_TYPES: &str = "bit bool error tuple varbit";

pub fn render(text: &str, language: Language) -> Markup {
    if !language.is_code() {
        let is_comment = |line: &str| line.trim_start().starts_with(if language.0 == "verilog" { "//" } else { "#" });
        return html! { @for line in text.split_inclusive('\n') { (coloured(line, is_comment(line).then_some("comment"))) } };
    }
    let source = Source::new(text, Lexing::Code);
    let is_in = |list: &str, word: &[u8]| language.0 == "p4" && list.split(' ').any(|known| known.as_bytes() == word);
    let class = |index: usize| match (source.kind(index)?, source.text(index)) {
        (TokenKind::Comment, _) => Some("comment"),
        (TokenKind::Directive, _) => Some("directive"),
        (TokenKind::Number | TokenKind::String | TokenKind::Character, _) => Some("literal"),
        (_, word) if keyword(word) == Some(Keyword::Type) || word.ends_with(b"_t") || is_in(P4_TYPES, word) => {
            Some("type")
        }
        (_, word) => (keyword(word).is_some() || is_in(P4_KEYWORDS, word)).then_some("keyword"),
    };
    html! {
        @for index in 0..=source.tokens.len() {
            (String::from_utf8_lossy(source.gap(index)))
            (coloured(&String::from_utf8_lossy(source.text(index)), class(index)))
        }
    }
}

fn coloured(text: &str, class: Option<&str>) -> Markup {
    html! { @if let Some(class) = class { span class=(class) { (text) } } @else { (text) } }
}
