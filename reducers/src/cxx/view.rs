//! An outline with where each name occurs, and what the user and the log say about it.

use nub_languages::cxx::{Form, Item, Outline};
use nub_languages::lexer::{Span, words};
use rustc_hash::FxHashMap;

use crate::language::Context;
use crate::text::marked_regions;

pub struct View<'a> {
    pub outline: &'a Outline,
    pub context: Context<'a>,
    pub protected: Vec<Span>,
    /// The indices of the items that declare each name.
    pub declarers: FxHashMap<&'a [u8], Vec<usize>>,
}

impl<'a> View<'a> {
    pub fn new(outline: &'a Outline, context: Context<'a>) -> Self {
        let mut protected = marked_regions(&outline.source);
        let mut declarers: FxHashMap<&[u8], Vec<usize>> = FxHashMap::default();
        for (index, item) in outline.items.iter().enumerate() {
            item.names.iter().for_each(|&name| declarers.entry(outline.source.text(name)).or_default().push(index));
            let Some(body) = item.body.filter(|_| item.form == Form::Function) else { continue };
            let is_in = |names: &[String]| names.iter().any(|wanted| wanted.as_bytes() == outline.name(item));
            if is_in(&context.settings.protected_functions) {
                protected.push(item.span);
            } else if is_in(&context.settings.entry_points) {
                protected.push(Span::new(item.span.start, body.start));
            }
        }
        Self { outline, context, protected, declarers }
    }

    pub fn is_protected(&self, span: Span) -> bool {
        self.protected.iter().any(|region| region.overlaps(span))
    }

    pub fn declarers_of(&self, name: &[u8]) -> impl Iterator<Item = &'a Item> {
        self.declarers.get(name).into_iter().flatten().map(|&index| &self.outline.items[index])
    }

    /// The tokens that spell each declared name, in order.
    pub fn mentions(&self) -> FxHashMap<&'a [u8], Vec<usize>> {
        let source = &self.outline.source;
        let mut mentions: FxHashMap<&[u8], Vec<usize>> = FxHashMap::default();
        for token in source.all().indices().filter(|&token| self.declarers.contains_key(source.text(token))) {
            mentions.entry(source.text(token)).or_default().push(token);
        }
        mentions
    }

    /// The functions whose name is part of the one that the log blames, which may be mangled.
    pub fn suspects(&self) -> Vec<&'a Item> {
        let blamed = crate::c::classify(self.context.log).function.unwrap_or_default();
        let is_named = |item: &&Item| {
            let name = String::from_utf8_lossy(self.outline.name(item));
            blamed.contains(&format!("{}{name}", name.len()))
                || words(blamed.as_bytes()).any(|word| word == name.as_bytes())
        };
        self.outline
            .items
            .iter()
            .filter(|item| item.form == Form::Function && item.body.is_some())
            .filter(is_named)
            .collect()
    }
}
