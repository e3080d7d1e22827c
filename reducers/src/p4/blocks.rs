//! Moves on a parser or control that nothing instantiates, which p4c checks all the same.

use nub_languages::lexer::Span;
use nub_languages::p4::{Kind, Node, Role};

use super::moves::Moves;
use super::passes::{INLINE, PARAMETERS};
use super::view::{View, is_block};

/// The declarations of a block, before its states or its `apply`.
pub fn locals(view: &View, block: Node) -> Option<Span> {
    let start = view.span(block.child(Role::Constructor).or(block.child(Role::Parameters))?).end + 1;
    let end = match block.child(Role::Body) {
        Some(body) => view.span(body).start - 1,
        None => view.span(block.children_of(Kind::State).next()?).start,
    };
    (start <= end).then(|| Span::new(start, end))
}

pub fn offer<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    let view = moves.view;
    if !is_block(node) || !view.is_unused(node) {
        return None;
    }
    let (locals, parameters) = (locals(view, node)?, view.span(node.child(Role::Parameters)?));
    let can_be_global = |child: Node| !matches!(child.kind(), Kind::Variable | Kind::Table | Kind::ValueSet);
    if !locals.is_empty() && node.children().all(can_be_global) {
        moves.add(&INLINE, 0.4, |change| _ = change.unwrap(node, locals, "", ""));
    }
    if node.child(Role::Constructor).is_some() {
        let joint = Span::new(parameters.end - 1, parameters.end + 1);
        moves.rewrite(&PARAMETERS, 0.5, |change| _ = change.splice(joint, vec![", ".into()]));
    } else if locals.is_empty() && node.child(Role::TypeParameters).is_none() {
        let (body, keyword) = (view.span(node.child(Role::Body)?), Span::token(view.after_annotations(node)));
        moves.rewrite(&INLINE, 0.5, |change| {
            change.splice(keyword, vec!["action".into()]).splice(Span::new(parameters.end, body.start), Vec::new());
            change.splice(Span::new(body.end, view.span(node).end), Vec::new());
        });
    }
    Some(())
}
