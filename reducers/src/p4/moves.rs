//! Lists the moves of every pass in one walk over the program.

use nub_languages::p4::{Kind, Node};

use super::change::Change;
use super::view::View;
use super::{blocks, declarations, expressions, inline, package, parsers, statements, types};
use crate::language::{Move, Pass};

pub struct Moves<'a> {
    pub view: &'a View,
    pub list: Vec<Move>,
}

impl<'a> Moves<'a> {
    /// Nodes of fewer than `least` tokens are passed over, apart from top-level ones.
    pub fn of(view: &'a View, least: usize) -> Vec<Move> {
        let mut moves = Self { view, list: Vec::new() };
        for node in view.unit.nodes().filter(|&node| node.parent_is(Kind::Program) || view.span(node).len() >= least) {
            let passes = [
                declarations::offer,
                blocks::offer,
                parsers::offer,
                statements::offer,
                expressions::offer,
                inline::offer,
                types::offer,
            ];
            passes.into_iter().for_each(|pass| _ = pass(&mut moves, node));
        }
        package::offer(&mut moves);
        types::offer_widths(&mut moves);
        moves.list
    }

    /// Adds the move that `build` makes, unless it is blocked. See [`Move::risk`].
    pub fn add(&mut self, pass: &'static Pass, risk: f32, build: impl FnOnce(&mut Change<'a>)) -> Option<&mut Move> {
        let mut change = Change::new(self.view);
        build(&mut change);
        self.list.push(Move::new(pass, risk, change.splices()?));
        self.list.last_mut()
    }

    /// Adds a move that keeps the program's meaning.
    pub fn rewrite(&mut self, pass: &'static Pass, risk: f32, build: impl FnOnce(&mut Change<'a>)) {
        if let Some(step) = self.add(pass, risk, build) {
            (step.keeps_meaning, step.bonus) = (true, 1.0);
        }
    }

    pub fn remove(&mut self, pass: &'static Pass, risk: f32, node: Node<'a>) {
        self.add(pass, risk, |change| _ = change.remove(node));
    }
}
