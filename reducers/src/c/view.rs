//! A parsed program with what the user and the other files require of it.

use std::cell::OnceCell;
use std::rc::Rc;

use bstr::ByteSlice;
use nub_languages::c::{Kind, Node, Role, Symbol, SymbolKind, Type, Unit};
use nub_languages::lexer::{Span, TokenKind, words};
use rustc_hash::{FxHashMap, FxHashSet};

use super::observe::Observations;
use crate::document::Splice;
use crate::language::Context;
use crate::text::marked_regions;

pub struct View<'a> {
    pub unit: &'a Unit,
    pub context: Context<'a>,
    /// The test runs the program, so it must link and keep a defined meaning.
    pub runs: bool,
    pub observed: Option<&'a Observations>,
    pub protected: Vec<Span>,
    macro_words: FxHashSet<&'a [u8]>,
    names: OnceCell<FxHashSet<Rc<[u8]>>>,
}

impl<'a> View<'a> {
    pub fn new(unit: &'a Unit, runs: bool, context: Context<'a>) -> Self {
        let source = &unit.source;
        let directives = source.tokens.iter().filter(|token| token.kind == TokenKind::Directive);
        let macros =
            directives.map(|token| &source.bytes[token.range()]).filter(|line| words(line).next() == Some(b"define"));
        let mut protected = marked_regions(source);
        for function in unit.items().filter(|item| item.is(Kind::Function)) {
            let is_in = |names: &[String]| {
                function.declared_name().is_some_and(|name| names.iter().any(|wanted| wanted.as_bytes() == name.text()))
            };
            if is_in(&context.settings.protected_functions) {
                protected.push(function.span());
            } else if is_in(&context.settings.entry_points) {
                protected
                    .extend(function.child(Role::Body).map(|body| Span::new(function.span().start, body.span().start)));
            }
        }
        Self {
            unit,
            context,
            runs,
            observed: None,
            protected,
            macro_words: macros.flat_map(words).collect(),
            names: OnceCell::new(),
        }
    }

    pub fn is_protected(&self, span: Span) -> bool {
        self.protected.iter().any(|region| region.overlaps(span))
    }

    /// Whether something outside the parsed text depends on the symbol.
    pub fn is_anchored(&self, symbol: &Symbol) -> bool {
        let is_shared = symbol.is_global || symbol.kind == SymbolKind::Member;
        (symbol.is_global && &*symbol.name == b"main" && self.runs)
            || (is_shared && self.context.foreign_words.contains(&*symbol.name))
            || self.macro_words.contains(&*symbol.name)
            || (!self.protected.is_empty() && self.unit.declarations(symbol).any(|name| self.is_protected(name.span())))
    }

    /// Whether a rewrite can reach the symbol's declaration and every use.
    pub fn is_rewritable(&self, symbol: &Symbol) -> bool {
        let is_plain = |node: Node<'_>| node.symbol_index().is_some();
        !symbol.declarations.is_empty() && !self.is_anchored(symbol) && self.unit.uses(symbol).all(is_plain)
    }

    pub fn symbols(&self, kind: SymbolKind) -> impl Iterator<Item = &'a Symbol> {
        self.unit.symbols.iter().filter(move |symbol| symbol.kind == kind && !symbol.declarations.is_empty())
    }

    /// How many symbols have each name.
    pub fn name_counts(&self) -> FxHashMap<&'a [u8], u32> {
        let mut counts = FxHashMap::default();
        for symbol in &self.unit.symbols {
            *counts.entry(&*symbol.name).or_default() += 1;
        }
        counts
    }

    /// A name that nothing has yet. Different tokens give different names.
    pub fn fresh_name(&self, token: usize) -> String {
        let names = self.names.get_or_init(|| self.unit.symbols.iter().map(|symbol| symbol.name.clone()).collect());
        let mut name = format!("v{token}");
        while names.contains(name.as_bytes()) || self.context.foreign_words.contains(name.as_bytes()) {
            name.push('_');
        }
        name
    }

    /// Declares a global variable before the item that holds `user`.
    pub fn new_global(&self, user: Node<'_>, ty: &Type, name: &str, value: Option<String>) -> Option<Splice> {
        let initialiser = value.filter(|value| value != "0").map(|value| format!(" = {value}")).unwrap_or_default();
        Some(Splice::insert(user.item().span().start, format!("{}{initialiser};\n", self.unit.spell(ty, name)?)))
    }

    /// The calls of a function that is only ever called directly.
    pub fn calls(&self, function: &'a Symbol) -> Option<Vec<Node<'a>>> {
        let call = |name: Node<'a>| Some(name.wrapped()).filter(|callee| callee.role() == Role::Callee)?.parent();
        self.is_rewritable(function).then(|| self.unit.uses(function).map(call).collect())?
    }
}

pub fn name_of(symbol: &Symbol) -> String {
    symbol.name.to_str_lossy().into_owned()
}
