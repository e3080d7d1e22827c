//! The built-in methods of headers, unions and stacks.

use nub_languages::p4::{Node, Role};
use num_traits::ToPrimitive;

use super::value::{Compound, Form, Value, mistyped};
use super::{Device, Machine};
use crate::error::{Result, cannot_model};

impl<'a, D: Device<'a>> Machine<'a, D> {
    pub(super) fn built_in_method(&mut self, call: Node<'a>, receiver: Node<'a>, name: &[u8]) -> Result<Value<'a>> {
        match (name, call.list(Role::Arguments).next()) {
            (b"isValid", None) => return Ok(Value::flag(self.evaluate(receiver)?.compound()?.validity())),
            (b"minSizeInBits" | b"minSizeInBytes" | b"maxSizeInBits" | b"maxSizeInBytes", None) => {
                let bits = size(&self.storage(&self.type_of(receiver), receiver)?, name.starts_with(b"max"));
                return Ok(Value::Integer(if name.ends_with(b"Bytes") { bits.div_ceil(8) } else { bits }.into()));
            }
            (b"setValid", None) => {
                let place = self.place(receiver)?;
                self.update(&place, &|old| {
                    let header = old.compound()?;
                    Ok(Compound { tag: header.tag.like(1), ..header.map(|position, _| header.readable(position)) }
                        .into())
                })?;
            }
            (b"setInvalid", None) => {
                let place = self.place(receiver)?;
                self.update(&place, &|old| Ok(old.invalidated()))?;
            }
            (b"push_front" | b"pop_front", Some(count)) => {
                let place = self.place(receiver)?;
                let count = self.evaluate(count.unnamed())?.number().and_then(|count| count.to_usize());
                let Some(count) = count else { return cannot_model(call) };
                self.update(&place, &|old| shifted(old.compound()?, count, name == b"push_front"))?;
            }
            _ => return cannot_model(call),
        }
        Ok(Value::Void)
    }
}

fn shifted<'a>(stack: &Compound<'a>, count: usize, is_push: bool) -> Result<Value<'a>> {
    if stack.form != Form::Stack {
        return mistyped();
    }
    let (length, next) = (stack.members.len(), stack.tag);
    let count = count.min(length);
    let moved = stack.map(|index, old| {
        let source = if is_push { index.checked_sub(count) } else { Some(index + count) };
        source.and_then(|source| stack.members.get(source)).map_or_else(|| old.invalidated(), |(_, own)| own.clone())
    });
    let tag = match is_push {
        true => next.less(next.like(length - count), false).choose(next + next.like(count), next.like(length)),
        false => next.less(next.like(count), false).choose(next.like(0), next - next.like(count)),
    };
    Ok(Compound { tag, ..moved }.into())
}

/// In bits, on the wire.
pub(super) fn size(value: &Value, counts_varbit: bool) -> u64 {
    match value {
        Value::Scalar(term, _) => term.width().into(),
        Value::Compound(compound) => {
            let sizes = compound.values().map(|member| size(member, counts_varbit));
            match compound.form {
                Form::Varbit if !counts_varbit => 0,
                Form::Union => sizes.max().unwrap_or(0),
                _ => sizes.sum(),
            }
        }
        _ => 0,
    }
}
