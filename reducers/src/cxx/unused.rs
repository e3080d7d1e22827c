//! Finds the declarations whose names nothing live spells.

use nub_languages::cxx::{Form, Item};
use nub_languages::lexer::{Span, TokenKind, words};
use rustc_hash::{FxHashMap, FxHashSet};

use super::view::View;
use crate::document::Splice;

/// The language itself looks these up.
const IMPLICIT: [(&[u8], &[&[u8]]); 5] = [
    (b"for", &[b"begin", b"end"]),
    (b"typeid", &[b"type_info"]),
    (b"new", &[b"size_t"]),
    (b"co_return", &[b"coroutine_traits", b"coroutine_handle", b"promise_type"]),
    (b"co_await", &[b"coroutine_traits", b"coroutine_handle", b"promise_type"]),
];

/// What must be spelled for an item to be needed, given that the class around it is.
#[derive(Default)]
struct Condition<'a> {
    /// One of these, if there are any.
    names: Vec<&'a [u8]>,
    /// All of these.
    classes: Vec<&'a [u8]>,
    is_never_met: bool,
}

pub struct Liveness<'a> {
    view: &'a View<'a>,
    conditions: Vec<Condition<'a>>,
    watchers: FxHashMap<&'a [u8], Vec<usize>>,
    children: Vec<Vec<usize>>,
    spelled: FxHashSet<&'a [u8]>,
    is_live: Vec<bool>,
}

/// Whether a compiler generates code for it even if nothing uses it.
pub fn is_emitted(view: &View<'_>, item: &Item) -> bool {
    let outline = view.outline;
    let is_definition = item.form == Form::Function && item.body.is_some() && item.template.is_none();
    let is_lazy = || outline.says(item, &[b"inline", b"__inline", b"__inline__", b"constexpr", b"static"]);
    (is_definition && !outline.is_member(item) && !is_lazy()) || outline.source.text(item.head.start) == b"template"
}

fn condition<'a>(view: &View<'a>, item: &Item, is_bold: bool) -> Condition<'a> {
    let (outline, source) = (view.outline, &view.outline.source);
    let names: Vec<&[u8]> =
        item.names.iter().map(|&name| source.text(name)).filter(|name| *name != b"operator").collect();
    let is_anchored =
        view.is_protected(item.span) || names.iter().any(|name| view.context.foreign_words.contains(*name));
    if is_anchored || is_emitted(view, item) {
        return Condition::default();
    }
    if item.form == Form::Namespace {
        // The first block of a name declares it; later ones only hold things.
        let is_first = view.declarers_of(outline.name(item)).next().is_some_and(|first| first.span == item.span);
        return Condition { names, is_never_met: !is_first, ..Condition::default() };
    }
    let first = source.text(item.span.start);
    let is_idle = match item.form {
        Form::Access => matches!(source.text(item.span.end), b"}" | b"public" | b"private" | b"protected"),
        _ => {
            is_bold
                && (first == b"static_assert"
                    || (first == b"extern" && source.text(item.span.start + 1) == b"template"))
        }
    };
    if is_idle || first == b";" {
        return Condition { is_never_met: true, ..Condition::default() };
    }
    if outline.is_member(item) {
        let shapes_class = (item.form == Form::Variable && !outline.says(item, &[b"static"]))
            || outline.says(item, &[b"virtual", b"friend"]);
        return Condition { names: if shapes_class || !is_bold { Vec::new() } else { names }, ..Condition::default() };
    }
    // An operator, a specialisation or a member's definition is of no use without the classes that it is about.
    let about = match item.names.first() {
        Some(_) if outline.is_qualified(item) => {
            Span::new(item.head.start, item.parameters.map_or(item.head.end, |list| list.start))
        }
        Some(&name) if source.text(name) == b"operator" || source.text(name + 1) == b"<" => item.head,
        _ => Span::default(),
    };
    let is_class = |word: &&[u8]| view.declarers_of(word).next().is_some_and(|first| first.form == Form::Class);
    let spelled_operator =
        item.names.iter().map(|&name| source.text(name + 1)).filter(|word| matches!(*word, b"new" | b"delete"));
    let names = names.into_iter().chain(spelled_operator).collect();
    Condition { names, classes: source.words(about).filter(is_class).collect(), is_never_met: false }
}

impl<'a> Liveness<'a> {
    pub fn new(view: &'a View<'a>, is_bold: bool) -> Self {
        let (items, source) = (&view.outline.items, &view.outline.source);
        let conditions: Vec<_> = items.iter().map(|item| condition(view, item, is_bold)).collect();
        let (mut watchers, mut children) = (FxHashMap::<&[u8], Vec<usize>>::default(), vec![Vec::new(); items.len()]);
        for (index, (item, condition)) in items.iter().zip(&conditions).enumerate() {
            condition
                .names
                .iter()
                .chain(&condition.classes)
                .for_each(|name| watchers.entry(name).or_default().push(index));
            item.parent.into_iter().for_each(|parent| children[parent].push(index));
        }
        let directives = source.all().indices().filter(|&token| source.kind(token) == Some(TokenKind::Directive));
        let spelled = directives
            .map(|token| source.text(token))
            .filter(|line| words(line).next() == Some(b"define"))
            .flat_map(words)
            .collect();
        let mut liveness = Self { view, conditions, watchers, children, spelled, is_live: vec![false; items.len()] };
        for index in 0..items.len() {
            if liveness.is_needed(index) {
                liveness.mark(index);
            }
        }
        liveness
    }

    fn is_needed(&self, index: usize) -> bool {
        let (outline, condition) = (self.view.outline, &self.conditions[index]);
        let item = &outline.items[index];
        let is_spelled = |name: &&[u8]| self.spelled.contains(name);
        !condition.is_never_met
            && (!outline.is_member(item)
                || self.view.is_protected(item.span)
                || item.parent.is_some_and(|class| self.is_live[class]))
            && (condition.names.is_empty() || condition.names.iter().any(is_spelled))
            && condition.classes.iter().all(is_spelled)
    }

    pub fn mark(&mut self, index: usize) {
        let outline = self.view.outline;
        let mut pending = vec![index];
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut self.is_live[index], true) {
                continue;
            }
            let item = &outline.items[index];
            let members = item
                .body
                .filter(|_| matches!(item.form, Form::Class | Form::Namespace))
                .unwrap_or(Span::before(item.span.end));
            let own = [Span::new(item.span.start, members.start), Span::new(members.end, item.span.end)];
            let mut affected = self.children[index].clone();
            for word in own.into_iter().flat_map(|span| outline.source.words(span)) {
                if self.spelled.insert(word) {
                    let implied = IMPLICIT.iter().filter(|(cause, _)| *cause == word).flat_map(|(_, names)| *names);
                    self.spelled.extend(implied.clone());
                    affected.extend(implied.chain([&word]).filter_map(|name| self.watchers.get(name)).flatten());
                }
            }
            pending.extend(item.parent);
            pending.extend(affected.into_iter().filter(|&other| !self.is_live[other] && self.is_needed(other)));
        }
    }

    /// Marks the dead items that no other dead one needs, and so in the end everything, and returns them.
    pub fn revive_all(&mut self) -> Vec<usize> {
        let outline = self.view.outline;
        let (members, others): (Vec<usize>, Vec<usize>) =
            (0..outline.items.len()).rev().partition(|&index| outline.is_member(&outline.items[index]));
        let mut revived = Vec::new();
        for index in others.into_iter().chain(members.into_iter().rev()) {
            if !self.is_live[index] {
                self.mark(index);
                revived.push(index);
            }
        }
        revived
    }

    pub fn delete_dead(&self) -> Vec<Splice> {
        let items = self.view.outline.items.iter().zip(&self.is_live);
        let dead = items.filter(|(item, is_live)| !**is_live && item.parent.is_none_or(|parent| self.is_live[parent]));
        dead.map(|(item, _)| Splice::delete(item.span)).collect()
    }
}
