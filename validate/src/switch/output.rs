//! What leaves the switch.

use super::externs::on_the_wire;
use super::{PORT_WIDTH, Switch};
use crate::error::{Result, unsupported};
use crate::semantics::{ExternCall, Packet};
use crate::term::{Model, Taint, Term};

pub(super) struct Output<'a> {
    pub is_dropped: Term<'a>,
    pub port: Term<'a>,
    pub emitted: Vec<ExternCall<'a>>,
    /// Where the parser stopped, in bits.
    pub payload: Term<'a>,
    pub beyond: Vec<(Term<'a>, String)>,
}

/// A packet in hexadecimal, with `*` for a digit that is undefined.
pub(super) struct Sent {
    pub port: usize,
    pub digits: String,
}

impl<'a> Output<'a> {
    /// Whether no undefined value decides if the packet leaves, where to, or with which headers.
    pub fn has_known_shape(&self, taint: &mut Taint<'a>) -> Term<'a> {
        let terms = self.port.terms;
        let mut is_defined = |term| taint.mask(term).is(0);
        let guards = self.emitted.iter().map(|call| call.guard);
        let when_sent = terms.all([self.port, self.payload].into_iter().chain(guards).map(&mut is_defined));
        let always = self.beyond.iter().map(|(happens, _)| *happens).chain([self.is_dropped]);
        terms.all(always.map(is_defined)) & (self.is_dropped | when_sent)
    }
}

impl Switch<'_> {
    /// The switch stays as it was if the result is not known.
    pub(super) fn inject(&mut self, port: usize, bytes: &[u8]) -> Result<Option<Sent>> {
        let terms = &self.context.terms;
        let (output, machine) = self.process(terms.constant(port, PORT_WIDTH), Packet::known(terms, bytes))?;
        let (mut model, mut taint) = (Model::default(), Taint::default());
        if !model.holds(output.has_known_shape(&mut taint)) {
            return unsupported("an undefined value decides where the packet goes or which headers it has");
        }
        if let Some((_, what)) = output.beyond.iter().find(|(happens, _)| model.holds(*happens)) {
            return unsupported(format!("nub's switch has no model of {what}"));
        }
        let sent = match model.holds(output.is_dropped) {
            true => None,
            false => {
                let valid = output.emitted.iter().filter(|call| model.holds(call.guard));
                let fields: Vec<Term> = valid
                    .flat_map(|call| &call.arguments)
                    .map(|field| on_the_wire(&field.value))
                    .collect::<Result<_>>()?;
                let (headers, start) = (terms.join(fields), model.constant(output.payload).small_value().unwrap_or(0));
                if headers.width() % 8 != 0 || start % 8 != 0 {
                    return unsupported("the headers are not a whole number of bytes");
                }
                let digits = model.hexadecimal(headers, &mut taint) + &hex::encode(&bytes[start / 8..]);
                Some(Sent { port: model.constant(output.port).small_value().unwrap_or(0), digits })
            }
        };
        *self = machine.device.switch;
        Ok(sent)
    }
}
