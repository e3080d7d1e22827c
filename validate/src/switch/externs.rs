//! The externs of `v1model.p4`.

use bstr::ByteSlice;

use super::{DROP_PORT, Passage, hashes};
use crate::error::{Error, Result, unsupported};
use crate::semantics::{EMIT, ExternCall, Form, Sort, Value};
use crate::term::Term;

#[derive(Clone)]
pub(super) struct Write<'a> {
    register: String,
    guard: Term<'a>,
    index: Term<'a>,
    value: Value<'a>,
}

/// Wider than any index or hash.
const WIDE: u32 = 64;

/// The bits of fields one after another.
pub(super) fn on_the_wire<'a>(value: &Value<'a>) -> Result<Term<'a>> {
    let Value::Compound(compound) = value else { return value.term() };
    let bits = compound.tag.terms.join(compound.values().map(on_the_wire).collect::<Result<Vec<_>>>()?);
    match (compound.form, compound.tag.small_value()) {
        (Form::Varbit, Some(length)) => Ok(bits.top(bits.width().min(length as u32))),
        (Form::Varbit, None) => unsupported("a varbit of unknown length"),
        _ => Ok(bits),
    }
}

impl<'a> Passage<'a> {
    /// What is not modelled matters only for the packets that reach it.
    pub(super) fn call_extern(&mut self, call: &mut ExternCall<'a>) -> Result<()> {
        match self.outputs(call) {
            Ok(outputs) => {
                let written = call.arguments.iter_mut().filter(|argument| argument.parameter.is_written());
                written.zip(outputs).for_each(|(argument, output)| argument.value = output);
            }
            Err(Error::Unsupported(_)) => self.beyond.push((call.guard, format!("this call of {}", call.name))),
            Err(other) => return Err(other),
        }
        Ok(())
    }

    /// New values for the arguments that are copied out. Those that it leaves out stay undefined.
    fn outputs(&mut self, call: &ExternCall<'a>) -> Result<Vec<Value<'a>>> {
        let terms = call.guard.terms;
        let wide = |value: &Value<'a>| match value {
            Value::Integer(number) => Ok(terms.constant(number.clone(), WIDE)),
            other => other.term().map(|term| term.resize(WIDE, false)),
        };
        let fitted = |model: &Value<'a>, term: Term<'a>| model.map_scalars(&mut |old| term.resize(old.width(), false));
        let owner = call.object.as_ref().map_or(&b""[..], |object| object.declaration.name());
        let arguments: Vec<&Value> = call.arguments.iter().map(|argument| &argument.value).collect();
        Ok(match (owner, call.declaration.name(), &arguments[..]) {
            _ if call.name == EMIT => {
                self.emitted.push(call.clone());
                Vec::new()
            }
            (b"", b"mark_to_drop", [standard]) => {
                let dropped = standard.with_field("egress_spec", terms.constant(DROP_PORT, WIDE))?;
                vec![dropped.with_field("mcast_grp", terms.constant(0, WIDE))?]
            }
            (b"", b"hash", [result, algorithm, base, data, count]) => {
                let (hash, count) = (self.hash(algorithm, data)?.resize(WIDE, false), wide(count)?);
                vec![fitted(result, wide(base)? + count.is(0).choose(count, hash.remainder(count)))]
            }
            (b"", b"update_checksum", [wanted, data, checksum, algorithm]) => {
                vec![Value::choose(wanted.term()?, &fitted(checksum, self.hash(algorithm, data)?), checksum)]
            }
            (b"", b"verify_checksum", [wanted, data, checksum, algorithm]) => {
                let is_right = fitted(checksum, self.hash(algorithm, data)?).term()?.equals(checksum.term()?);
                self.checksum_error = self.checksum_error | (call.guard & wanted.term()? & !is_right);
                Vec::new()
            }
            (b"", b"assert" | b"assume", [holds]) => {
                self.beyond.push((call.guard & !holds.term()?, "an assertion that fails".to_owned()));
                Vec::new()
            }
            (b"register", b"write", [index, value]) => {
                let (register, guard) = (register(call), call.guard);
                self.switch.registers.push(Write { register, guard, index: wide(index)?, value: (*value).clone() });
                Vec::new()
            }
            (b"register", b"read", [undefined, index]) => {
                let (register, index) = (register(call), wide(index)?);
                let size = call
                    .object
                    .iter()
                    .flat_map(|object| &object.arguments)
                    .next()
                    .map_or(Ok(index), |size| wide(&size.value))?;
                let mut stored = undefined.map_scalars(&mut |old| old.like(0));
                for write in self.switch.registers.iter().filter(|write| write.register == register) {
                    stored =
                        Value::choose(write.guard & write.index.equals(index), &write.value.conform(&stored)?, &stored);
                }
                vec![Value::choose(index.less(size, false), &stored, undefined)]
            }
            (b"counter" | b"direct_counter" | b"meter" | b"direct_meter", ..)
            | (b"", b"log_msg" | b"digest" | b"random", _) => Vec::new(),
            (_, name, _) => return unsupported(name.to_str_lossy()),
        })
    }

    fn hash(&self, algorithm: &Value<'a>, data: &Value<'a>) -> Result<Term<'a>> {
        let &Value::Scalar(code, Sort::Symbol(family)) = algorithm else { return unsupported("an unknown algorithm") };
        let name = code.small_value().and_then(|code| self.switch.context.vocabulary.name(family, code));
        hashes::hash(&name.unwrap_or_default(), on_the_wire(data)?)
    }
}

/// Two blocks may each declare a register of one name.
fn register(call: &ExternCall) -> String {
    call.object.as_ref().map_or_else(String::new, |object| format!("{} {}", object.name, object.origin.index))
}
