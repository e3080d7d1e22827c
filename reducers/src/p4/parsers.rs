//! Moves on the transitions of parser states.

use nub_languages::p4::{Kind, Node, Role};

use super::moves::Moves;
use super::passes::{INLINE, TRANSITIONS};
use crate::document::Fragment;

pub fn offer<'a>(moves: &mut Moves<'a>, node: Node<'a>) -> Option<()> {
    let view = moves.view;
    match node.kind() {
        Kind::State if node.name() != b"start" => {
            let start = node.parent()?.children().find(|state| state.name() == b"start")?;
            moves.add(&TRANSITIONS, 0.2, |change| {
                node.uses().chain(node.child(Role::Name)).for_each(|name| _ = change.write(name, "start"));
                change.delete(start);
            });
        }
        Kind::SelectCase => moves.remove(&TRANSITIONS, 0.1, node),
        Kind::Select => {
            let mut targets: Vec<Node> = node.children().filter_map(|case| case.child(Role::Target)).collect();
            targets.sort_by_key(|target| target.text());
            targets.dedup_by_key(|target| target.text());
            for target in targets {
                moves.add(&TRANSITIONS, 0.2, |change| _ = change.unwrap(node, view.span(target), "", ";"));
            }
            if node.list(Role::Arguments).count() > 1 {
                node.list(Role::Arguments).for_each(|key| moves.remove(&TRANSITIONS, 0.2, key));
            }
        }
        Kind::Transition => {
            moves.remove(&TRANSITIONS, 0.4, node);
            let next = node.child(Role::Target)?.declaration()?;
            if next.uses().count() == 1 && next.name() != b"start" && !next.contains(node) {
                moves.rewrite(&INLINE, 0.2, |change| _ = change.write(node, view.inside_braces(next)).delete(next));
            }
        }
        Kind::KeyRange | Kind::KeyTuple if !node.parent_is(Kind::ForIn) => {
            let first: Fragment = view.span(node.children().next()?).into();
            let simpler = if node.is(Kind::KeyRange) { first } else { "_".into() };
            moves.add(&TRANSITIONS, 0.4, |change| _ = change.write(node, simpler));
        }
        _ => {}
    }
    Some(())
}
