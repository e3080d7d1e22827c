//! Moves on `main`, the instance of the package that holds an architecture's parsers and controls.

use bstr::ByteSlice;
use nub_languages::p4::{Kind, Node, Role};

use super::moves::Moves;
use super::passes::PACKAGE;
use super::view::{View, is_block};
use crate::document::Fragment;

pub fn offer(moves: &mut Moves<'_>) -> Option<()> {
    let view = moves.view;
    let main = view.unit.global("main").filter(|main| main.is(Kind::Instance))?;
    moves.remove(&PACKAGE, 0.7, main);
    let wiring = wiring(main);
    let blocks = || view.unit.nodes().filter(|&node| is_block(node));
    let is_wired_only = |block: Node| block.uses().all(|name| wiring.iter().any(|instance| instance.contains(name)));
    let is_plain =
        |block: &Node| block.list(Role::Constructor).chain(block.list(Role::TypeParameters)).next().is_none();
    for kept in blocks().filter(is_plain) {
        let Some(own) = own_package(view, kept) else { continue };
        moves.add(&PACKAGE, 0.2, |change| {
            change.replace(main, own);
            let others = blocks().filter(|&block| block != kept && is_wired_only(block));
            others.chain(wiring[1..].iter().copied()).for_each(|gone| _ = change.delete(gone));
        });
    }
    Some(())
}

/// `main`, then the instances that serve only to be passed to it, such as pipelines.
fn wiring(main: Node<'_>) -> Vec<Node<'_>> {
    let mut wiring = vec![main];
    let mut earlier: Vec<Node> =
        main.parent().into_iter().flat_map(|program| program.children_of(Kind::Instance)).collect();
    while let Some(instance) = earlier.pop() {
        let is_passed = |name: Node| wiring.iter().any(|outer| outer.contains(name));
        if instance.uses().next().is_some() && instance.uses().all(is_passed) {
            wiring.push(instance);
        }
    }
    wiring
}

/// A prototype, a package and its instance for one block.
fn own_package(view: &View, block: Node) -> Option<Vec<Fragment>> {
    let fresh = |stem: &str| (0..).map(|n| format!("{stem}{n}")).find(|name| view.unit.global(name).is_none());
    let (prototype, package, name) = (fresh("block")?, fresh("top")?, block.name().as_bstr());
    let keyword = if block.is(Kind::Parser) { "parser" } else { "control" };
    Some(vec![
        format!("{keyword} {prototype}").into(),
        view.span(block.child(Role::Parameters)?).into(),
        format!(";\npackage {package}({prototype} b);\n{package}({name}()) main;").into(),
    ])
}
