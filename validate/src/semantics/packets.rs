//! The methods of `packet_in` and `packet_out`.

use std::rc::Rc;

use nub_languages::p4::Node;

use super::headers::size;
use super::places::{Place, Step};
use super::value::{Compound, Form, Value, mistyped};
use super::{Argument, Device, Machine};
use crate::error::{Result, cannot_model};
use crate::term::{Operation, Term, Terms};

/// Wide enough that adding a 32-bit length to an offset cannot wrap.
pub const OFFSET_WIDTH: u32 = 36;
/// The name of the call that appends one valid header. Its arguments are the header's fields.
pub const EMIT: &str = "emit";
/// The input that gives the byte at an index.
const BYTES: &str = "packet";
/// Of a packet's length in bytes.
const LENGTH_WIDTH: u32 = 16;

#[derive(Clone)]
pub struct Packet<'a> {
    /// In bytes.
    pub length: Term<'a>,
    bytes: Option<Rc<[u8]>>,
}

impl<'a> Packet<'a> {
    pub fn unknown(terms: &'a Terms) -> Self {
        Self { length: terms.input("packet length", LENGTH_WIDTH, &[]).resize(OFFSET_WIDTH, false), bytes: None }
    }

    pub fn known(terms: &'a Terms, bytes: &[u8]) -> Self {
        Self { length: terms.constant(bytes.len(), OFFSET_WIDTH), bytes: Some(bytes.into()) }
    }

    pub(super) fn is_known(&self) -> bool {
        self.bytes.is_some()
    }

    pub fn byte(&self, index: Term<'a>) -> Term<'a> {
        let terms = index.terms;
        match (&self.bytes, index.small_value()) {
            (Some(bytes), Some(index)) => terms.constant(bytes.get(index).copied().unwrap_or(0), 8),
            // Only an undefined value can hide an offset into a known packet.
            (Some(_), None) => terms.undefined(0, 8, &[index]),
            (None, _) => terms.input(BYTES, 8, &[index.resize(LENGTH_WIDTH, false)]),
        }
    }

    /// If a term is a byte of an unknown packet, which one.
    pub fn index_of(term: Term<'a>) -> Option<Term<'a>> {
        term.operands().pop().filter(|_| term.operation() == Operation::Input(BYTES.into()))
    }

    fn bits(&self, offset: Term<'a>, width: u32) -> Term<'a> {
        let (first, skipped) = (offset.top(OFFSET_WIDTH - 3), offset.bits(0, 3));
        let count = (width + skipped.small_value().map_or(7, |known| known as u32)).div_ceil(8);
        offset.terms.join((0..count).map(|index| self.byte(first + first.like(index)))).shift(true, skipped).top(width)
    }
}

impl<'a, D: Device<'a>> Machine<'a, D> {
    /// `result` is the zero of what the method returns.
    pub(super) fn read_packet(
        &mut self,
        call: Node<'a>,
        method: &[u8],
        arguments: &[Argument<'a>],
        result: &Value<'a>,
    ) -> Result<Value<'a>> {
        let wide = |argument: &Argument<'a>| Ok::<_, crate::Error>(argument.value.term()?.resize(OFFSET_WIDTH, false));
        let none = self.terms.constant(0, OFFSET_WIDTH);
        match (method, arguments) {
            (b"length", []) => {
                return Ok(result.map_scalars(&mut |zero| self.packet.length.resize(zero.width(), false)));
            }
            (b"lookahead", []) => {
                self.require_bits(none.like(size(result, false)))?;
                return Ok(self.filled(result, &mut self.state.offset.clone(), none));
            }
            (b"advance", [count]) => {
                self.require_whole_bytes(wide(count)?)?;
                self.require_bits(wide(count)?)?;
                self.state.offset = self.state.offset + wide(count)?;
            }
            (b"extract", [header]) => self.extract(header, none)?,
            (b"extract", [header, length]) => self.extract(header, wide(length)?)?,
            _ => return cannot_model(call),
        }
        Ok(Value::Void)
    }

    fn require_bits(&mut self, count: Term<'a>) -> Result<()> {
        let available = self.packet.length * count.like(8);
        self.reject_unless(!available.less(self.state.offset + count, false), "PacketTooShort")
    }

    fn require_whole_bytes(&mut self, count: Term<'a>) -> Result<()> {
        if D::NEEDS_WHOLE_BYTES { self.reject_unless(count.bits(0, 3).is(0), "ParserInvalidArgument") } else { Ok(()) }
    }

    fn extract(&mut self, header: &Argument<'a>, extra: Term<'a>) -> Result<()> {
        let [least, most] = [false, true].map(|counts_varbit| size(&header.value, counts_varbit));
        self.require_whole_bytes(extra)?;
        self.require_bits(extra + extra.like(least))?;
        self.reject_unless(!extra.like(most - least).less(extra, false), "HeaderTooShort")?;
        let mut offset = self.state.offset;
        let value = self.filled(&header.value, &mut offset, extra);
        self.state.offset = offset;
        let Some(place) = &header.place else { return Ok(()) };
        self.write(place, &value)?;
        let Some(stack) = place.path.iter().position(|step| matches!(step, Step::Next(_))) else { return Ok(()) };
        self.update(&Place { variable: place.variable, path: place.path[..stack].to_vec() }, &|old| {
            let old = old.compound()?;
            Ok(Compound { tag: old.tag + old.tag.like(1), ..old.clone() }.into())
        })
    }

    /// A value like `model` from the bits at `offset`, which moves past them. A varbit takes `extra` bits.
    fn filled(&self, model: &Value<'a>, offset: &mut Term<'a>, extra: Term<'a>) -> Value<'a> {
        let Value::Compound(compound) = model else {
            return model.map_scalars(&mut |field| {
                let bits = self.packet.bits(*offset, field.width());
                *offset = *offset + offset.like(field.width());
                bits
            });
        };
        if compound.form != Form::Varbit {
            let filled = compound.map(|_, member| self.filled(member, offset, extra));
            return Compound { tag: compound.tag.like(u8::from(compound.form == Form::Header)), ..filled }.into();
        }
        let taken = |bits: Term<'a>| self.packet.bits(*offset, bits.width()) & !bits.like(-1).shift(false, extra);
        let filled = compound.map(|_, member| member.map_scalars(&mut { taken }));
        *offset = *offset + extra;
        Compound { tag: extra.resize(compound.tag.width(), false), ..filled }.into()
    }

    pub(super) fn emit(&mut self, method: Node<'a>, value: &Value<'a>) -> Result<()> {
        let compound = value.compound()?;
        match compound.form {
            Form::Varbit => mistyped(),
            Form::Header => {
                let mut call = self.extern_call(EMIT.to_owned(), method);
                call.arguments = compound.values().map(|field| Argument::new(method, field.clone())).collect();
                self.perform(&mut call, compound.tag)
            }
            _ => compound.values().try_for_each(|member| self.emit(method, member)),
        }
    }
}
