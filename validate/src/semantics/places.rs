//! Reads and writes parts of variables.

use nub_languages::p4::{Kind, Node, Role};

use super::types::INDEX_WIDTH;
use super::value::{Compound, Form, Sort, Value, mistyped};
use super::{Device, Machine};
use crate::error::{Result, cannot_model};
use crate::term::Term;

/// An l-value whose indices have been evaluated.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub variable: usize,
    pub path: Vec<Step<'a>>,
}

#[derive(Clone, Copy)]
pub(super) enum Step<'a> {
    Member(usize),
    Element(Term<'a>),
    /// A stack's `next`, which an extract moves on.
    Next(Term<'a>),
    Bits {
        low: Term<'a>,
        width: u32,
    },
}

type Change<'c, 'a> = &'c dyn Fn(&Value<'a>) -> Result<Value<'a>>;

/// Operands that need not be in range. A negative one counts as too large.
fn index<'a>(value: &Value<'a>, model: Term<'a>) -> Result<Term<'a>> {
    match *value {
        Value::Scalar(term, Sort::Unsigned) => Ok(term),
        Value::Scalar(term, _) => Ok(term.resize(term.width().max(INDEX_WIDTH), true)),
        _ => value.conform(&Value::unsigned(model))?.term(),
    }
}

impl<'a, D: Device<'a>> Machine<'a, D> {
    pub(super) fn place(&mut self, node: Node<'a>) -> Result<Place<'a>> {
        match (node.kind(), node.child(Role::Base).or_else(|| node.children().next())) {
            (Kind::Identifier | Kind::GlobalName, _) => {
                let variable = node.declaration().and_then(|declaration| self.variable(declaration));
                variable.map_or_else(|| cannot_model(node), |variable| Ok(Place { variable, path: Vec::new() }))
            }
            (Kind::Parenthesized, Some(inner)) => self.place(inner),
            (Kind::Member | Kind::Index | Kind::Slice, Some(base)) => {
                let mut place = self.place(base)?;
                let whole = self.read(&place)?;
                place.path.push(self.step_into(&whole, node)?);
                Ok(place)
            }
            _ => cannot_model(node),
        }
    }

    /// The step that a member, index or slice takes into the value of its base.
    pub(super) fn step_into(&mut self, whole: &Value<'a>, node: Node<'a>) -> Result<Step<'a>> {
        let model = self.terms.constant(0, INDEX_WIDTH);
        if node.is(Kind::Slice) {
            let (left, right) = (self.operand(node, Role::Left)?, self.operand(node, Role::Right)?);
            let (low, width) = match node.text_of(Role::Operator) {
                b":" => (&right, left.number().zip(right.number()).map(|(high, low)| high - low + 1)),
                _ => (&left, right.number()),
            };
            let width = width.and_then(|width| width.try_into().ok()).filter(|&width| width <= super::MAX_WIDTH);
            return width.map_or_else(|| cannot_model(node), |width| Ok(Step::Bits { low: index(low, model)?, width }));
        }
        let Value::Compound(compound) = whole else { return cannot_model(node) };
        if node.is(Kind::Index) {
            let position = index(&self.operand(node, Role::Index)?, model)?;
            return match position.small_value().filter(|&known| known < compound.members.len()) {
                Some(known) => Ok(Step::Member(known)),
                None if compound.form == Form::Stack => Ok(Step::Element(position)),
                None => cannot_model(node),
            };
        }
        match (compound.form, node.text_of(Role::Member)) {
            (Form::Stack, name @ (b"next" | b"last")) => {
                let position = compound.tag - model.like(u8::from(name == b"last"));
                self.reject_unless(position.less(model.like(compound.members.len()), false), "StackOutOfBounds")?;
                Ok(if name == b"next" { Step::Next(position) } else { Step::Element(position) })
            }
            (_, name) => compound.position(name).map_or_else(|| cannot_model(node), |found| Ok(Step::Member(found))),
        }
    }

    pub(super) fn read(&mut self, place: &Place<'a>) -> Result<Value<'a>> {
        let whole = self.state.variables[place.variable].clone();
        place.path.iter().try_fold(whole, |value, &step| self.part(&value, step))
    }

    pub(super) fn part(&mut self, whole: &Value<'a>, step: Step<'a>) -> Result<Value<'a>> {
        match step {
            Step::Member(position) => Ok(whole.compound()?.readable(position)),
            Step::Element(position) | Step::Next(position) => {
                let stack = whole.compound()?;
                let Some((_, first)) = stack.members.first() else { return mistyped() };
                let outside = self.scrambled(first);
                let elements = stack.members.iter().enumerate().rev();
                Ok(elements.fold(outside, |later, (index, (_, own))| Value::choose(position.is(index), own, &later)))
            }
            Step::Bits { low, width } => Ok(Value::unsigned(match whole {
                Value::Integer(number) => {
                    let low = low.small_value().map_or_else(mistyped, Ok)?;
                    self.terms.constant(number >> low, width)
                }
                _ => whole.term()?.shift(false, low).resize(width, false),
            })),
        }
    }

    pub(super) fn write(&mut self, place: &Place<'a>, value: &Value<'a>) -> Result<()> {
        self.update(place, &|old| value.conform(old))
    }

    pub(super) fn update(&mut self, place: &Place<'a>, change: Change<'_, 'a>) -> Result<()> {
        let variable = &mut self.state.variables[place.variable];
        *variable = updated(variable, &place.path, change)?;
        Ok(())
    }
}

fn updated<'a>(whole: &Value<'a>, path: &[Step<'a>], change: Change<'_, 'a>) -> Result<Value<'a>> {
    let Some((&step, rest)) = path.split_first() else { return change(whole) };
    let (low, width) = match step {
        Step::Bits { low, width } => (low, width),
        Step::Member(position) => {
            let compound = whole.compound()?;
            // Only the member of a union that was last set as a whole can be valid.
            let displaces = compound.form == Form::Union && rest.is_empty();
            let replace = |index, member: &Value<'a>| match index == position {
                true => updated(member, rest, change),
                false => Ok(if displaces { member.invalidated() } else { member.clone() }),
            };
            return Ok(compound.try_map(replace)?.into());
        }
        Step::Element(position) | Step::Next(position) => {
            let replace =
                |index, old: &Value<'a>| Ok(Value::choose(position.is(index), &updated(old, rest, change)?, old));
            return Ok(whole.compound()?.try_map(replace)?.into());
        }
    };
    let old = whole.term()?;
    let part = updated(&Value::unsigned(old.shift(false, low).resize(width, false)), rest, change)?.term()?;
    let new = match low.small_value().filter(|&low| low.saturating_add(width as usize) <= old.width() as usize) {
        Some(low) => old.top(old.width() - low as u32 - width).concat(part).concat(old.bits(0, low as u32)),
        None => {
            let placed = |bits: Term<'a>| bits.resize(old.width(), false).shift(true, low);
            (old & !placed(part.like(-1))) | placed(part)
        }
    };
    Ok(whole.map_scalars(&mut |_| new))
}

impl<'a> Compound<'a> {
    /// A member as a program sees it: undefined while its header is invalid.
    pub(super) fn readable(&self, position: usize) -> Value<'a> {
        let (member, valid) = (&self.members[position].1, self.tag);
        if self.form != Form::Header || valid.is_ones() {
            return member.clone();
        }
        // Naming it after what is stored gives it the same name before and after a pass.
        member
            .map_scalars(&mut |stored| valid.choose(stored, valid.terms.undefined(position, stored.width(), &[stored])))
    }
}
