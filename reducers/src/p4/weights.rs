//! Guesses how likely a failure is to need each token.

use nub_languages::lexer::words;
use nub_languages::p4::{Kind, Node};
use rustc_hash::FxHashSet;

use super::view::View;

/// How much more likely a name is to matter once the compiler's message quotes it.
const QUOTED: f32 = 6.0;

pub fn weights(view: &View, log: &[u8]) -> Vec<f32> {
    // p4c makes names unique with a suffix such as `_0`.
    let quoted: FxHashSet<&[u8]> =
        words(log).flat_map(|word| [word, word.strip_suffix(b"_0").unwrap_or(word)]).collect();
    let mut weights = vec![0.05; view.source.tokens.len()];
    let mut by_node: Vec<(Node, f32)> = Vec::new();
    for node in view.unit.nodes() {
        while by_node.pop_if(|(outer, _)| !outer.contains(node)).is_some() {}
        let inherited = by_node.last().map_or(0.05, |(_, weight)| *weight);
        let weight = match node.kind() {
            Kind::Identifier if quoted.contains(node.text()) => QUOTED * inherited.max(0.2),
            Kind::Extern | Kind::ExternFunction | Kind::Prototype | Kind::ConstantSet | Kind::Annotation => 0.03,
            Kind::Record | Kind::Enum | Kind::Typedef | Kind::Parser | Kind::Control => 0.1,
            Kind::Parameters => inherited.min(0.2),
            Kind::Instance if node.name() == b"main" => 0.2,
            Kind::Action | Kind::Function if view.is_unused(node) => 0.3,
            Kind::Constant | Kind::Variable | Kind::Instance | Kind::Table | Kind::State if inherited < 0.2 => 0.7,
            Kind::Action | Kind::Function | Kind::Unparsed => 1.0,
            Kind::Block if inherited < 0.2 && node.children().next().is_some() => 1.0,
            _ => continue,
        };
        weights[view.span(node).indices()].fill(weight);
        by_node.push((node, weight));
    }
    weights
}
