//! Splits the state at branches, sets it aside at jumps, and joins it again.

use super::{CODE_WIDTH, Device, Machine, OFFSET_WIDTH, Value};
use crate::error::Result;
use crate::term::{Term, Terms};

const CALL_COUNT_WIDTH: u32 = 24;

#[derive(Clone)]
pub struct State<'a> {
    /// The inputs that lead here.
    pub guard: Term<'a>,
    pub(super) variables: Vec<Value<'a>>,
    /// How many bits of the packet have been consumed.
    pub offset: Term<'a>,
    pub error: Term<'a>,
    /// How many extern calls have had an effect.
    pub(super) calls: Term<'a>,
    /// The most times that a path to here has gone round a parser's loops.
    pub(super) laps: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Jump {
    /// To the parser state of this rank.
    Transition(usize),
    Accept,
    Reject,
    Return,
    Exit,
    Break,
    Continue,
}

impl<'a> State<'a> {
    pub(super) fn new(terms: &'a Terms) -> Self {
        let [offset, error, calls] = [OFFSET_WIDTH, CODE_WIDTH, CALL_COUNT_WIDTH].map(|width| terms.constant(0, width));
        Self { guard: terms.truth(true), variables: Vec::new(), offset, error, calls, laps: 0 }
    }

    /// `condition` holds in this state and not in the other. Variables that only one has are dropped.
    fn join(self, condition: Term<'a>, other: Self) -> Self {
        if self.guard.is_zero() || other.guard.is_zero() {
            return if self.guard.is_zero() { other } else { self };
        }
        let pairs = self.variables.iter().zip(&other.variables);
        Self {
            guard: self.guard | other.guard,
            variables: pairs.map(|(own, theirs)| Value::choose(condition, own, theirs)).collect(),
            offset: condition.choose(self.offset, other.offset),
            error: condition.choose(self.error, other.error),
            calls: condition.choose(self.calls, other.calls),
            laps: self.laps.max(other.laps),
        }
    }
}

impl<'a, D: Device<'a>> Machine<'a, D> {
    pub(super) fn is_live(&self) -> bool {
        !self.state.guard.is_zero()
    }

    /// Runs the arm of the first condition that holds, or the arm after the last.
    pub fn branch(
        &mut self,
        conditions: &[Term<'a>],
        mut arm: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        let entry = self.state.clone();
        let (mut remaining, mut ends, mut all_return) = (entry.guard, Vec::new(), true);
        for (index, &condition) in conditions.iter().chain([&self.terms.truth(true)]).enumerate() {
            let guard = remaining & condition;
            remaining = remaining & !condition;
            if !guard.is_zero() {
                self.arms.push(guard);
                self.state = State { guard, ..entry.clone() };
                self.scoped(|machine| arm(machine, index))?;
                all_return &= self.state.guard == guard;
                ends.push((condition, self.state.clone()));
            }
        }
        let nowhere = State { guard: self.terms.truth(false), ..entry.clone() };
        self.state = ends.into_iter().rev().fold(nowhere, |later, (condition, end)| end.join(condition, later));
        if all_return {
            self.state.guard = entry.guard;
        }
        Ok(())
    }

    pub fn when(&mut self, condition: Term<'a>, mut work: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.branch(&[condition], |machine, arm| if arm == 0 { work(machine) } else { Ok(()) })
    }

    pub(super) fn jump(&mut self, jump: Jump) {
        if self.is_live() {
            self.jumps.push((jump, self.state.clone()));
            self.state.guard = self.terms.truth(false);
        }
    }

    /// Stops following the inputs that lead here.
    pub(super) fn give_up(&mut self) {
        self.cut_off = self.cut_off | self.state.guard;
        self.state.guard = self.terms.truth(false);
    }

    /// Joins in the states that took `jump`, apart from the first `since` of all jumps. Tells when one did.
    pub(super) fn land(&mut self, jump: Jump, since: usize) -> Term<'a> {
        let landing: Vec<_> = self.jumps.extract_if(since.., |(kind, _)| *kind == jump).collect();
        let taken = self.terms.any(landing.iter().map(|(_, state)| state.guard));
        for (_, mut state) in landing.into_iter().rev() {
            state.variables.truncate(self.declarations.len());
            let guard = state.guard;
            self.state = state.join(guard, self.state.clone());
        }
        taken
    }

    /// Runs `work`, and goes on from its end and from wherever it took one of `jumps`.
    pub(super) fn catch(&mut self, jumps: &[Jump], work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (since, guard, cut_off) = (self.jumps.len(), self.state.guard, self.cut_off);
        self.scoped(work)?;
        jumps.iter().for_each(|&jump| _ = self.land(jump, since));
        if self.jumps.len() == since && self.cut_off == cut_off {
            self.state.guard = guard;
        }
        Ok(())
    }

    /// Does `work` in the states that have taken `jump`, which then go on their way.
    pub(super) fn intercept(
        &mut self,
        jump: Jump,
        since: usize,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.jumps[since..].iter().any(|(kind, _)| *kind == jump) {
            let usual = self.state.clone();
            self.state.guard = self.terms.truth(false);
            self.land(jump, since);
            work(self)?;
            self.jump(jump);
            self.state = usual;
        }
        Ok(())
    }
}
