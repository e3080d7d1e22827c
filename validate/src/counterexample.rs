//! An input on which two blocks differ, as text for people.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::black_box::Lookup;
use crate::meaning::Block;
use crate::semantics::{Argument, Data, ExternCall, Leaf, Packet, Row, Sort, Value};
use crate::term::{Model, Taint, Term};

const UNDEFINED: &str = "undefined";

/// Values by name. Numbers are hexadecimal, with `*` for a digit that is undefined.
pub type Values = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Counterexample {
    /// The parser or control.
    pub block: String,
    /// Only what the outputs that differ can depend on.
    pub input: Values,
    pub before: Values,
    pub after: Values,
}

struct Reader<'a, 't> {
    model: Model<'a>,
    taint: &'t mut Taint<'a>,
    block: &'t Block<'a>,
}

impl Counterexample {
    /// `differences` has a condition for each output, and then those for the calls.
    pub(crate) fn new<'a>(
        before: &Block<'a>,
        after: &Block<'a>,
        differences: &[Term<'a>],
        model: Model<'a>,
        taint: &mut Taint<'a>,
    ) -> Self {
        let mut reader = Reader { model, taint, block: before };
        let mut example =
            Self { block: before.name.clone(), input: Values::new(), before: Values::new(), after: Values::new() };
        let shown: Vec<bool> = differences.iter().map(|&differs| reader.model.holds(differs)).collect();
        for ((old, new), _) in
            before.outputs.values().zip(after.outputs.values()).zip(&shown).filter(|(_, shown)| **shown)
        {
            example.before.insert(old.name.clone(), reader.leaf(old));
            example.after.insert(old.name.clone(), reader.leaf(new));
        }
        // A header that is invalid on one side has no fields to compare.
        let headers: Vec<String> =
            example.before.keys().filter_map(|name| Some(name.strip_suffix("isValid()")?.to_owned())).collect();
        for values in [&mut example.before, &mut example.after] {
            values.retain(|name, _| {
                name.ends_with("isValid()") || !headers.iter().any(|header| name.starts_with(header))
            });
        }
        if shown[before.outputs.len()..].contains(&true) {
            example.before.insert("calls".to_owned(), reader.calls(before));
            example.after.insert("calls".to_owned(), reader.calls(after));
        }
        let causes = differences.iter().zip(shown).filter(|(_, shown)| *shown).map(|(&differs, _)| differs);
        let cone = before.assumption.terms.any(causes).cone(|_| false);
        let relevant: FxHashSet<u32> = cone.iter().map(|term| term.id).collect();
        for leaf in before.inputs.iter().filter(|leaf| relevant.contains(&leaf.term.id)) {
            example.input.insert(leaf.name.clone(), reader.leaf(leaf));
        }
        reader.packet(&cone, &mut example.input);
        [before, after].into_iter().for_each(|block| reader.surroundings(block, &relevant, &mut example.input));
        example
    }
}

impl<'a> Reader<'a, '_> {
    fn leaf(&mut self, leaf: &Leaf<'a>) -> String {
        let digits = self.model.hexadecimal(leaf.term, self.taint);
        match leaf.sort {
            _ if digits.chars().all(|digit| digit == '*') => UNDEFINED.to_owned(),
            Sort::Bool => self.model.holds(leaf.term).to_string(),
            Sort::Symbol(family) => {
                let name = usize::from_str_radix(&digits, 16)
                    .ok()
                    .and_then(|code| self.block.device.context.vocabulary.name(family, code));
                name.map_or_else(|| format!("0x{digits}"), |name| format!("{}.{name}", family.as_bstr()))
            }
            _ => format!("0x{digits}"),
        }
    }

    fn value(&mut self, value: &Value<'a>) -> String {
        match value {
            &Value::Scalar(term, sort) => self.leaf(&Leaf { name: String::new(), term, sort }),
            Value::Compound(header) if header.tag.width() == 1 && !self.model.holds(header.tag) => "{#}".to_owned(),
            Value::Compound(compound) => format!("{{{}}}", self.list(compound.values())),
            Value::Integer(number) => number.to_string(),
            Value::Text(text) => text.to_str_lossy().into_owned(),
            Value::Object(object) => object.name.clone(),
            _ => String::new(),
        }
    }

    fn list<'v>(&mut self, values: impl Iterator<Item = &'v Value<'a>>) -> String
    where
        'a: 'v,
    {
        values.map(|value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn call(&mut self, call: &ExternCall<'a>) -> String {
        let given = call.arguments.iter().filter(|argument| !argument.is_only_written());
        format!("{}({})", call.name, self.list(given.map(|argument| &argument.value)))
    }

    fn calls(&mut self, block: &Block<'a>) -> String {
        let made: Vec<_> =
            block.device.calls.iter().filter(|call| call.has_effects() && self.model.holds(call.guard)).collect();
        if made.is_empty() {
            "none".to_owned()
        } else {
            made.into_iter().map(|call| self.call(call)).collect::<Vec<_>>().join("; ")
        }
    }

    /// Up to the last byte that is read.
    fn packet(&mut self, cone: &[Term<'a>], input: &mut Values) {
        let packet = &self.block.packet;
        let length = self.model.constant(packet.length).small_value().unwrap_or(0);
        let reads = cone.iter().filter_map(|&term| Packet::index_of(term));
        let last = reads.filter_map(|index| self.model.constant(index).small_value()).max();
        let bytes =
            (0..last.map_or(0, |last| length.min(last + 1))).map(|index| packet.byte(packet.length.like(index)));
        let digits: String = bytes.map(|byte| self.model.hexadecimal(byte, self.taint)).collect();
        if self.block.is_parser {
            let rest = if digits.len() < 2 * length { "..." } else { "" };
            input.insert("packet".to_owned(), format!("{digits}{rest} ({length} bytes)"));
        }
    }

    /// What tables, value sets and externs answered.
    fn surroundings(&mut self, block: &Block<'a>, relevant: &FxHashSet<u32>, input: &mut Values) {
        let matters = |term: &Term| relevant.contains(&term.id);
        for Lookup { table, rows } in &block.device.lookups {
            if rows.iter().any(|row| matters(&row.matches)) && self.model.holds(table.guard) {
                let keys: Vec<Value> = table.keys.iter().map(|key| Value::unsigned(key.term)).collect();
                let answer = match rows.iter().find(|row| self.model.holds(row.matches)) {
                    Some(row @ Row { data: Data::Supplied(data), .. }) => {
                        let data = self.list(data.iter().map(|argument| &argument.value));
                        let how = if row.is_hit { "hit" } else { "default action set to" };
                        format!("{how} {}({data})", table.actions[row.action].name)
                    }
                    _ => "no entry from the control plane".to_owned(),
                };
                input.insert(format!("table {}[{}]", table.name, self.list(keys.iter())), answer);
            }
        }
        for (name, holds) in block.device.memberships.iter().filter(|(_, holds)| matters(holds)) {
            let keys: Vec<Value> = holds.operands().into_iter().map(Value::unsigned).collect();
            input.insert(format!("value set {name}[{}]", self.list(keys.iter())), self.model.holds(*holds).to_string());
        }
        for (call, answer) in block.device.calls.iter().zip(&block.device.answers) {
            let written =
                answer.arguments.iter().filter(|own| own.parameter.is_written()).map(|own: &Argument| &own.value);
            let results: Vec<&Value> =
                written.chain([&answer.result]).filter(|value| !value.terms().is_empty()).collect();
            if results.iter().flat_map(|value| value.terms()).any(|term| matters(&term)) && self.model.holds(call.guard)
            {
                let name = format!("call {}: {}", self.model.value(call.position) + 1u8, self.call(call));
                input.insert(name, self.list(results.into_iter()));
            }
        }
    }
}
