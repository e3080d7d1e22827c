//! Lays a program out the way a person would write it.

use nub_languages::c::{Kind, Node, Role, Symbol, SymbolKind, Unit};
use nub_languages::lexer::{Span, TokenKind};
use rustc_hash::FxHashSet;

use super::cuts::{defines_type, delete_statement, initialiser};
use super::tidy::is_empty_statement;
use super::view::View;
use crate::document::{Document, Splice};

/// Only this many declarations of a scope are compared.
const NEIGHBOURS: usize = 40;

/// The specifiers of the declarations that this one could be joined with if its own were the same.
pub fn neighbouring_specifiers(declaration: Node<'_>) -> Vec<Node<'_>> {
    let siblings: Vec<Node<'_>> = match declaration.parent() {
        Some(parent) => parent.children().take(NEIGHBOURS).collect(),
        None => declaration.unit.items().take(NEIGHBOURS).collect(),
    };
    let is_adjacent =
        |other: &Node<'_>| other.span().start == declaration.span().end || other.span().end == declaration.span().start;
    let can_join = |other: &Node<'_>| match declaration.kind() {
        Kind::Member => is_adjacent(other),
        kind => kind == Kind::Declaration && other.is(kind) && *other != declaration,
    };
    siblings.into_iter().filter(can_join).filter_map(|other| other.child(Role::Type)).collect()
}

/// About how many tokens joining declarations will save.
pub fn repeated_specifiers(unit: &Unit) -> usize {
    let mut seen = FxHashSet::default();
    let declarations = unit.nodes().filter(|node| matches!(node.kind(), Kind::Declaration | Kind::Member));
    let specifiers = declarations.filter_map(|declaration| declaration.child(Role::Type));
    specifiers.filter(|ty| !seen.insert((ty.ancestors().nth(1).map(|scope| scope.index), ty.text()))).count()
}

/// Splices that join declarations of variables or members with the same specifiers.
pub fn joined_declarations(view: &View<'_>) -> Vec<Splice> {
    let unit = view.unit;
    let declares_variables = |node: &Node<'_>| {
        let mut symbols = node.declarators().map(|declarator| declarator.declared_name().and_then(Node::symbol));
        let is_object = |symbol: &Symbol| {
            matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Member) && symbol.declarations.len() == 1
        };
        matches!(node.kind(), Kind::Declaration | Kind::Member)
            && !node.parent_is(Kind::For)
            && !node.parent_is(Kind::Function)
            && node.declarators().next().is_some()
            && symbols.all(|symbol| symbol.is_some_and(is_object))
            && !view.is_protected(node.span())
    };
    let mut groups: Vec<(Node<'_>, usize)> = Vec::new();
    let mut splices = Vec::new();
    for declaration in unit.nodes().filter(declares_variables).take(500) {
        let Some(ty) = declaration.child(Role::Type) else { continue };
        let can_join = |(first, end): &&mut (Node<'_>, usize)| {
            let is_declared_earlier = |symbol: &Symbol| {
                unit.declarations(symbol)
                    .next()
                    .is_none_or(|name| name.span().start < first.span().end || declaration.span().contains(name.span()))
            };
            let is_fixed = |name: Node<'_>| initialiser(name).is_none_or(|value| value.constant().is_some());
            let can_move = declaration.parent().is_none()
                || (declaration.parent_is(Kind::Block)
                    && declaration.declarators().filter_map(Node::declared_name).all(is_fixed));
            first.parent() == declaration.parent()
                && first
                    .child(Role::Type)
                    .is_some_and(|other| unit.source.words(other.span()).eq(unit.source.words(ty.span())))
                && (*end == declaration.span().start
                    || (can_move && declaration.subtree().filter_map(Node::symbol).all(is_declared_earlier)))
        };
        match groups.iter_mut().find(can_join).filter(|_| !defines_type(declaration)) {
            Some((first, end)) => {
                let declarators = Span::new(ty.span().end, declaration.span().end - 1);
                splices.push(Splice {
                    span: Span::before(first.span().end - 1),
                    with: vec![", ".into(), declarators.into()],
                });
                splices.push(delete_statement(declaration));
                if *end == declaration.span().start {
                    *end = declaration.span().end;
                }
            }
            None => groups.push((declaration, declaration.span().end)),
        }
    }
    splices
}

#[derive(Clone, Copy, PartialEq)]
enum Gap {
    Kept,
    None,
    Space,
    Line(usize),
}

pub fn formatted(view: &View<'_>, document: &Document) -> Document {
    let source = &view.unit.source;
    let plain = |index: usize| match (index.checked_sub(1).map(|previous| source.text(previous)), source.text(index)) {
        (Some(b"(" | b"[" | b"." | b"->"), _) | (_, b")" | b"]" | b"[" | b"," | b";" | b"." | b"->") => Gap::None,
        _ => Gap::Space,
    };
    let mut gaps: Vec<Gap> = source.all().indices().map(plain).chain([Gap::None]).collect();
    for item in view.unit.items() {
        gaps[item.span().start] = Gap::Line(0);
        lay_out(item, 0, &mut gaps);
    }
    for (index, token) in source.tokens.iter().enumerate().filter(|(_, token)| token.is_trivia()) {
        gaps[index] = if token.kind == TokenKind::Directive { Gap::Line(0) } else { Gap::Kept };
    }
    for region in &view.protected {
        gaps[(region.start + 1).min(region.end)..region.end].fill(Gap::Kept);
    }
    let style = |index: usize| {
        let gap = match gaps[index] {
            _ if index == 0 => Vec::new(),
            Gap::Kept => source.gap(index).to_vec(),
            Gap::None => Vec::new(),
            Gap::Space => b" ".to_vec(),
            Gap::Line(depth) => format!("\n{}", "  ".repeat(depth)).into_bytes(),
        };
        (gap, source.text(index).to_vec())
    };
    document.restyled(style, b"\n")
}

fn lay_out(node: Node<'_>, depth: usize, gaps: &mut [Gap]) {
    let Span { start, end } = node.span();
    let source = &node.unit.source;
    match node.kind() {
        Kind::Unparsed | Kind::Opaque => gaps[start + 1..end].fill(Gap::Kept),
        Kind::Block | Kind::Members => gaps[end - 1] = if end - start == 2 { Gap::None } else { Gap::Line(depth) },
        Kind::InitList => (gaps[start + 1], gaps[end - 1]) = (Gap::None, Gap::None),
        Kind::Parameters | Kind::Arguments => gaps[start] = Gap::None,
        Kind::Update if node.operator_token() > start => gaps[end - 1] = Gap::None,
        Kind::Unary | Kind::Indirect | Kind::Update | Kind::PointerDeclarator => gaps[start + 1] = Gap::None,
        Kind::Cast | Kind::CompoundLiteral => {
            node.child(Role::Value).into_iter().for_each(|value| gaps[value.span().start] = Gap::None)
        }
        Kind::Sizeof if source.text(start + 1) == b"(" => gaps[start + 1] = Gap::None,
        Kind::Labelled | Kind::Case => {
            gaps[node.child(Role::Value).map_or(start + 1, |value| value.span().end)] = Gap::None
        }
        Kind::Else if source.text(start - 1) != b"}" => gaps[start] = Gap::Line(depth),
        _ => {}
    }
    for child in node.children() {
        let is_statement = child.kind().is_statement() || child.is(Kind::Declaration);
        let indent = match node.kind() {
            Kind::Block if child.is(Kind::Case) => Some(0),
            Kind::Block | Kind::Members => Some(1),
            Kind::Labelled if is_statement => Some(0),
            Kind::Case if is_statement => Some(1),
            Kind::Else if child.is(Kind::If) => None,
            _ if child.is(Kind::Block) || is_empty_statement(child) || child.role() == Role::Initialiser => None,
            _ => is_statement.then_some(1),
        };
        if let Some(indent) = indent {
            gaps[child.span().start] = Gap::Line(depth + indent);
        }
        lay_out(child, depth + indent.unwrap_or(0), gaps);
    }
}
