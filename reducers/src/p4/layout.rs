//! Formats a program and gives it short names.

use bstr::ByteSlice;
use nub_languages::p4::{Kind, Node, Role};
use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::is_declaration;
use super::view::View;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Renaming {
    Everything,
    /// Leaves externs, errors and match kinds, some of which p4c knows by name.
    UserCode,
    Nothing,
}

/// New names by token. Values of one name keep sharing a name, and so do types, so overloads and shadowing stay.
fn names(view: &View, renaming: Renaming) -> FxHashMap<usize, String> {
    let is_architecture = |node: Node| matches!(node.kind(), Kind::Extern | Kind::ExternFunction | Kind::ConstantSet);
    let is_free = |declaration: &Node| {
        let is_known = declaration.ancestors().chain([*declaration]).any(is_architecture);
        !view.has_hidden_uses(*declaration) && (renaming == Renaming::Everything || !is_known)
    };
    let (mut free, mut fixed) = (Vec::new(), FxHashSet::default());
    for name in view.unit.all(Kind::Identifier).filter(|_| renaming != Renaming::Nothing) {
        let owner = if name.role() == Role::Name { name.parent() } else { Some(name) };
        let declared = owner.filter(|&owner| is_declaration(owner) || owner.is(Kind::Variable));
        match name.declaration().or(declared).filter(is_free) {
            Some(declaration) => {
                let is_constructor = declaration.is(Kind::Method) && declaration.child(Role::Type).is_none();
                free.push((name, declaration.declares_type() || is_constructor));
            }
            None => _ = fixed.insert(name.text()),
        }
    }
    let is_available = |name: &String| !fixed.contains(name.as_bytes()) && !view.unit.is_opaque_word(name.as_bytes());
    let mut fresh = ['a', 'A'].map(|first| short_names(first).filter(is_available));
    let mut chosen = FxHashMap::default();
    let mut rename = |(name, is_type): (Node<'_>, bool)| {
        let next = || fresh[usize::from(is_type)].next().unwrap_or_default();
        (view.span(name).start, chosen.entry((name.text().to_vec(), is_type)).or_insert_with(next).clone())
    };
    free.into_iter().filter(|(name, _)| !fixed.contains(name.text())).map(&mut rename).collect()
}

/// `a` to `z`, then `a1` and so on, none of which is a keyword.
fn short_names(first: char) -> impl Iterator<Item = String> {
    let suffix = |round: usize| if round == 0 { String::new() } else { round.to_string() };
    (0..).flat_map(move |round| (first..).take(26).map(move |letter| format!("{letter}{}", suffix(round))))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Gap {
    None,
    Space,
    Line,
    Original,
}

/// The gap before each token, and after the last.
fn gaps(view: &View) -> Vec<Gap> {
    let source = &view.source;
    let by_neighbours = |index: usize| match (source.text(index.wrapping_sub(1)), source.text(index)) {
        (b"(" | b"[", _) | (_, b")" | b"]" | b"," | b";") | (b"{", b"}") => Gap::None,
        _ => Gap::Space,
    };
    let mut gaps: Vec<Gap> = (0..=source.tokens.len()).map(by_neighbours).collect();
    for node in view.unit.nodes() {
        let span = view.span(node);
        let inner = span.start + 1..span.end.max(span.start + 1);
        let after = |role| node.child(role).map_or(span.start, |child| view.span(child).end);
        match node.kind() {
            _ if span.is_empty() => continue,
            Kind::Unparsed | Kind::Annotation => gaps[inner].fill(Gap::Original),
            Kind::Keyword | Kind::Invalid | Kind::GlobalName | Kind::SizedType => gaps[inner].fill(Gap::None),
            Kind::KeyRange => gaps[(after(Role::Left) + 1).min(span.end)] = Gap::None,
            Kind::Arguments | Kind::Parameters | Kind::Dimension => gaps[span.start] = Gap::None,
            Kind::TypeArguments | Kind::TypeParameters => {
                [span.start, span.start + 1, span.end - 1].iter().for_each(|&at| gaps[at] = Gap::None)
            }
            Kind::Member => gaps[after(Role::Base)..span.end].fill(Gap::None),
            Kind::Index => gaps[after(Role::Base)] = Gap::None,
            Kind::Slice => [after(Role::Base), after(Role::Left), after(Role::Operator)]
                .iter()
                .for_each(|&at| gaps[at] = Gap::None),
            Kind::Unary => gaps[span.start + 1] = Gap::None,
            Kind::SelectCase | Kind::Entry => gaps[after(Role::Keys)] = Gap::None,
            Kind::SwitchCase => gaps[after(Role::Label)] = Gap::None,
            Kind::Control => {
                gaps[node.child(Role::Body).map_or(span.end, |body| view.span(body).start - 1)] = Gap::Line
            }
            _ => {}
        }
        if starts_a_line(node) || node.text().starts_with(b"@pragma") {
            gaps[span.end] = Gap::Line;
        }
        if starts_a_line(node) || (node.is(Kind::Block) && node.parent_is(Kind::Control)) {
            gaps[if starts_a_line(node) { span.start } else { span.end }] = Gap::Line;
        }
    }
    for index in source.all().indices().filter(|&index| source.tokens[index].is_trivia()) {
        gaps[index..=index + 1].fill(Gap::Line);
    }
    gaps
}

fn starts_a_line(node: Node) -> bool {
    use Kind::{
        Actions, Block, Control, Entries, Extern, Keys, Methods, Parser, Program, Record, Select, State, Switch, Table,
    };
    let holds_lines = |outer: Node| {
        matches!(
            outer.kind(),
            Program
                | Record
                | Extern
                | Methods
                | Parser
                | State
                | Select
                | Control
                | Table
                | Keys
                | Actions
                | Entries
                | Block
                | Switch
        )
    };
    node.role() == Role::Other && !node.is(Kind::Annotation) && node.parent().is_some_and(holds_lines)
}

pub fn formatted(view: &View, renaming: Renaming) -> Vec<u8> {
    let source = &view.source;
    let names = names(view, renaming);
    let (mut text, mut depth) = (Vec::new(), 0usize);
    for (index, gap) in source.all().indices().zip(gaps(view)) {
        let token = source.text(index);
        depth = depth.saturating_sub(usize::from(token == b"}"));
        match gap {
            _ if index == 0 => {}
            Gap::None => {}
            Gap::Space => text.push(b' '),
            Gap::Line => text.extend([&b"\n"[..], &b"    ".repeatn(depth.min(16))].concat()),
            Gap::Original => text.extend(source.gap(index)),
        }
        depth += usize::from(token == b"{");
        text.extend(names.get(&index).map_or(token, String::as_bytes));
    }
    text.push(b'\n');
    text
}
