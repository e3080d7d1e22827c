//! Gives short names in order of appearance, so that programs that hit one bug tend to the same text.

use bstr::ByteSlice;
use nub_languages::c::{Node, Symbol, SymbolKind, keyword};
use nub_languages::lexer::{TokenKind, words};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cuts::initialiser;
use super::position::is_place;
use super::view::{View, name_of};
use crate::directives;
use crate::document::{Document, Splice};

/// `a` to `z`, then `aa` and so on.
pub fn short_name(number: usize) -> Vec<u8> {
    let mut name = if number >= 26 { short_name(number / 26 - 1) } else { Vec::new() };
    name.push(b'a' + (number % 26) as u8);
    name
}

/// Gives interchangeable variables one another's uses, so that the first to be declared is the first to be used.
pub fn in_order_of_use(view: &View<'_>) -> Vec<Splice> {
    let unit = view.unit;
    let is_input = |symbol: &Symbol, name: Node<'_>| {
        let is_uncalled = name.item().declared_name().and_then(Node::symbol).is_some_and(|own| own.uses.is_empty());
        symbol.kind == SymbolKind::Parameter && is_uncalled && !view.runs
    };
    let is_interchangeable = |symbol: &&Symbol| {
        let [name] = symbol.declarations[..] else { return false };
        let is_blank =
            symbol.kind == SymbolKind::Variable && symbol.is_global && initialiser(unit.node(name)).is_none();
        (is_blank || is_input(symbol, unit.node(name)))
            && !symbol.uses.is_empty()
            && view.is_rewritable(symbol)
            && !view.context.directive_words.contains(&*symbol.name)
            && !unit.uses(symbol).any(|user| view.is_protected(user.span()))
    };
    let name_counts = view.name_counts();
    let mut groups: FxHashMap<_, Vec<&Symbol>> = FxHashMap::default();
    for symbol in unit.symbols.iter().filter(is_interchangeable).filter(|symbol| name_counts[&*symbol.name] == 1) {
        let users: FxHashSet<u32> = unit.uses(symbol).map(|user| user.item().index).collect();
        // A write to a global is seen outside, and one to a parameter is not.
        let written = unit.uses(symbol).any(is_place).then_some(symbol.is_global);
        if let [user] = Vec::from_iter(users)[..] {
            groups.entry((&symbol.ty, symbol.is_static, symbol.is_extern, written, user)).or_default().push(symbol);
        }
    }
    let mut splices = Vec::new();
    for mut declared in groups.into_values() {
        declared.sort_by_key(|symbol| symbol.declarations[0]);
        let mut used = declared.clone();
        used.sort_by_key(|symbol| symbol.uses[0]);
        for (old, new) in used.into_iter().zip(declared).filter(|(old, new)| old.name != new.name) {
            splices.extend(unit.uses(old).map(|user| Splice::replace(user.span(), name_of(new))));
        }
    }
    splices
}

pub fn renamed(view: &View<'_>, document: &Document) -> Document {
    let (unit, source) = (view.unit, &view.unit.source);
    let must_stay = |symbol: &Symbol| {
        let is_undefined =
            symbol.is_extern || (symbol.kind == SymbolKind::Function && unit.definition(symbol).is_none());
        let has_result = symbol.ty.signature().is_some_and(|signature| !signature.result.is_void());
        let is_built_in = symbol.name.starts_with(b"_") || (has_result && super::functions::has_builtin(&symbol.name));
        let is_library = is_undefined && (view.runs || is_built_in);
        let is_protected = unit.uses(symbol).any(|user| view.is_protected(user.span()));
        symbol.declarations.is_empty()
            || symbol.name.is_empty()
            || view.is_anchored(symbol)
            || is_library
            || is_protected
    };
    let mut free: FxHashSet<&[u8]> = unit.symbols.iter().map(|symbol| &*symbol.name).collect();
    for symbol in unit.symbols.iter().filter(|symbol| must_stay(symbol)) {
        free.remove(&*symbol.name);
    }
    let taken: FxHashSet<&[u8]> = source.words(source.all()).filter(|word| !free.contains(word)).collect();
    let is_available = |name: &Vec<u8>| {
        keyword(name).is_none() && !taken.contains(&name[..]) && !view.context.foreign_words.contains(name)
    };
    let short_names: Vec<Vec<u8>> = (0..).map(short_name).filter(is_available).take(free.len()).collect();
    let mut names: FxHashMap<&[u8], &[u8]> = FxHashMap::default();
    for word in source.all().indices().map(|index| source.text(index)).filter(|word| free.contains(word)) {
        let next = names.len();
        names.entry(word).or_insert_with(|| &short_names[next]);
    }
    let respell = |index: usize| {
        let text = source.text(index);
        let text = match source.tokens[index].kind {
            TokenKind::Directive if words(text).next() == Some(b"pragma") && !text.contains_str("__debug") => {
                directives::renamed(text, 3, &names)
            }
            _ => names.get(text).copied().unwrap_or(text).to_vec(),
        };
        (source.gap(index).to_vec(), text)
    };
    document.restyled(respell, source.gap(source.tokens.len()))
}
