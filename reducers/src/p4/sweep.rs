//! Tidies a draft: stray commas, needless brackets, and declarations that have lost their last use.

use nub_languages::lexer::{Source, Span};
use nub_languages::p4::{Kind, Node, Role};

use super::change::Change;
use super::declarations::is_declaration;
use super::view::{View, is_compound, outside_uses};
use crate::document::Splice;
use crate::language::Definition;

/// Deletions of the commas and angle brackets that the removal of list elements leaves behind.
pub fn stray_punctuation(source: &Source) -> Vec<Splice> {
    let code: Vec<usize> = source.all().indices().filter(|&index| !source.tokens[index].is_trivia()).collect();
    let mut stray = Vec::new();
    let mut kept: Option<usize> = None;
    for (position, &index) in code.iter().enumerate() {
        let (before, text) = (kept.map_or(&b""[..], |kept| source.text(kept)), source.text(index));
        let after = code.get(position + 1).map_or(&b""[..], |&next| source.text(next));
        if text == b"," && (matches!(before, b"(" | b"{" | b"<") || matches!(after, b"," | b")" | b"}" | b">")) {
            stray.push(index);
            continue;
        }
        if (before, text) == (b"<", b">") {
            stray.extend(kept.into_iter().chain([index]));
        }
        kept = Some(index);
    }
    stray.into_iter().map(|index| Splice::delete(Span::token(index))).collect()
}

/// Whether a declaration goes by itself with its last use. One that holds code does not: p4c fails in unused code too.
fn goes_with_last_use(node: Node) -> bool {
    use Kind::{
        Constant, Enum, Extern, ExternFunction, Instance, Method, Prototype, Record, Typedef, ValueSet, Variable,
    };
    let is_plain = match node.kind() {
        Record | Enum | Typedef | Extern | ExternFunction | Method | Prototype | ValueSet => true,
        Constant | Variable | Instance => {
            node.subtree().all(|inner| !matches!(inner.kind(), Kind::Call | Kind::Methods))
        }
        Kind::Enumerator => node.parent_is(Kind::ConstantSet),
        _ => node.is_type_parameter(),
    };
    is_plain && is_declaration(node)
}

/// The declarations that [`sweep`] may come to remove.
pub fn collectable(view: &View) -> impl Iterator<Item = Node<'_>> {
    view.unit
        .nodes()
        .filter(|&node| goes_with_last_use(node) && !view.has_hidden_uses(node) && outside_uses(node).next().is_some())
}

pub fn definitions(view: &View) -> Vec<Definition> {
    let definition = |node| Definition {
        spans: vec![view.span(node)],
        uses: outside_uses(node).filter(|name| !name.is_included()).map(|name| view.span(name).start).collect(),
    };
    collectable(view).map(definition).collect()
}

/// One round of tidying. `was_used` tells, by its first token, whether a declaration had a use before the edit.
pub fn sweep(view: &View, was_used: impl Fn(usize) -> bool) -> Vec<Splice> {
    let mut change = Change::new(view);
    for node in view.unit.nodes() {
        let is_empty = || node.children().all(|child| matches!(child.kind(), Kind::Annotation | Kind::Keyword));
        match node.kind() {
            Kind::Keys | Kind::Entries | Kind::ConstantSet if is_empty() => _ = change.delete(node),
            Kind::Parameters if node.role() == Role::Constructor && is_empty() => _ = change.delete(node),
            Kind::Parenthesized => {
                if let Some(inner) = node.children().next().filter(|&inner| needs_no_brackets(inner, node)) {
                    change.unwrap(node, view.span(inner), "", "");
                }
            }
            // The lexer reads `>>` as one token, which would leave the inner type without a span of its own.
            Kind::TypeArguments
                if view.source.text(view.span(node).end - 1) == b">>" && node.text().ends_with(b">>") =>
            {
                change.splice(Span::token(view.span(node).end - 1), vec!["> >".into()]);
            }
            _ if goes_with_last_use(node) && view.is_unused(node) && was_used(view.name_token(node)) => {
                _ = change.remove(node)
            }
            _ => {}
        }
    }
    change.splices().unwrap_or_default()
}

fn needs_no_brackets(inner: Node, brackets: Node) -> bool {
    let Some(outer) = brackets.parent() else { return false };
    match outer.kind() {
        Kind::SizedType | Kind::Priority => inner.is(Kind::Integer),
        _ if !is_compound(inner) => !inner.is(Kind::Unparsed),
        Kind::Binary | Kind::Conditional | Kind::Unary | Kind::Cast => matches!(inner.kind(), Kind::Unary | Kind::Cast),
        _ => brackets.role() != Role::Base,
    }
}
