//! Runs a parser's states, joining the paths that meet in each.

use nub_languages::p4::{Kind, Node, Role};

use super::expressions::child;
use super::flow::Jump;
use super::{Device, ERROR, Machine};
use crate::error::{Result, cannot_model};
use crate::term::Term;

/// How often a path may go round loops, besides once for each element of a stack.
const SPARE_LAPS: usize = 8;
/// The same for a packet that is known, where a lap costs little.
const KNOWN_PACKET_LAPS: usize = 2000;

impl<'a, D: Device<'a>> Machine<'a, D> {
    pub(super) fn run_states(&mut self, parser: Node<'a>) -> Result<()> {
        let Some(start) = parser.children_of(Kind::State).find(|state| state.name() == b"start") else {
            return cannot_model(parser);
        };
        let (states, since, limit) = (in_flow_order(start), self.jumps.len(), self.lap_limit());
        self.jump(Jump::Transition(0));
        while let Some(jump @ Jump::Transition(rank)) = self.jumps[since..].iter().map(|(jump, _)| *jump).min() {
            self.land(jump, since);
            if self.state.laps > limit {
                self.give_up();
            }
            self.scoped(|machine| {
                let mut statements =
                    states[rank].children().filter(|own| own.role() == Role::Other && !own.is(Kind::Transition));
                statements.try_for_each(|statement| machine.execute(statement))?;
                machine.transition(&states, rank)
            })?;
        }
        Ok(())
    }

    fn lap_limit(&self) -> usize {
        let sizes = self.unit.all(Kind::Dimension).filter_map(|dimension| dimension.children().next()?.value());
        let elements = sizes.fold(0usize, |sum, size| sum.saturating_add(size.try_into().unwrap_or(0)));
        if self.packet.is_known() { KNOWN_PACKET_LAPS } else { elements.saturating_add(SPARE_LAPS) }
    }

    fn transition(&mut self, states: &[Node<'a>], rank: usize) -> Result<()> {
        let go = |machine: &mut Self, from: Option<Node<'a>>| {
            let target = from.map(|node| child(node, Role::Target)).transpose()?;
            let next = states.iter().position(|&state| Some(state) == target.and_then(Node::declaration));
            machine.state.laps += usize::from(next.is_some_and(|next| next <= rank));
            machine.jump(match (next, target.map(Node::text)) {
                (Some(next), _) => Jump::Transition(next),
                (_, Some(b"accept")) => Jump::Accept,
                (_, Some(b"reject") | None) => Jump::Reject,
                _ => return cannot_model(states[rank]),
            });
            Ok(())
        };
        let transition = states[rank].children_of(Kind::Transition).next().filter(|_| self.is_live());
        let Some(select) = transition.and_then(|own| own.children_of(Kind::Select).next()) else {
            return go(self, transition);
        };
        let keys: Vec<_> = select.list(Role::Arguments).map(|key| self.evaluate(key)).collect::<Result<_>>()?;
        let cases: Vec<Node> = select.children_of(Kind::SelectCase).collect();
        let conditions: Vec<Term> =
            cases.iter().map(|&case| self.matches(child(case, Role::Keys)?, &keys)).collect::<Result<_>>()?;
        self.branch(&conditions, |machine, arm| match cases.get(arm) {
            Some(&case) => go(machine, Some(case)),
            None => machine.reject_unless(machine.terms.truth(false), "NoMatch"),
        })
    }

    pub(super) fn reject_unless(&mut self, holds: Term<'a>, error: &str) -> Result<()> {
        self.reject_with(!holds, self.symbol(ERROR, error.as_bytes()))
    }

    pub(super) fn reject_with(&mut self, fails: Term<'a>, error: Term<'a>) -> Result<()> {
        self.when(fails, |machine| {
            machine.state.error = error;
            machine.jump(Jump::Reject);
            Ok(())
        })
    }
}

/// The states that `start` leads to. Each comes before those that it leads to, unless it closes a loop.
fn in_flow_order(start: Node<'_>) -> Vec<Node<'_>> {
    let (mut seen, mut finished, mut open) = (vec![start], Vec::new(), vec![start]);
    while let Some(&state) = open.last() {
        let mut targets = state.subtree().filter(|node| node.role() == Role::Target).filter_map(Node::declaration);
        match targets.find(|target| !seen.contains(target)) {
            Some(target) => [&mut seen, &mut open].into_iter().for_each(|list| list.push(target)),
            None => finished.extend(open.pop()),
        }
    }
    finished.reverse();
    finished
}
