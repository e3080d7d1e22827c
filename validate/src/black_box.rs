//! A device of which nothing is known: a table holds any entries, and an extern gives any result.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use nub_languages::p4::Role;

use crate::error::Result;
use crate::semantics::{Action, Argument, CODE_WIDTH, Context, Data, Device, ExternCall, Row, Table, Value};
use crate::term::Term;

/// Families in the vocabulary that no enum can clash with.
const ACTIONS: &[u8] = b" actions";
const CALLS: &[u8] = b" calls";

pub struct BlackBox<'a> {
    pub context: &'a Context,
    pub lookups: Vec<Lookup<'a>>,
    /// As they were made, and as they returned.
    pub calls: Vec<ExternCall<'a>>,
    pub answers: Vec<ExternCall<'a>>,
    /// The names of value sets, with whether they held a key.
    pub memberships: Vec<(String, Term<'a>)>,
}

pub struct Lookup<'a> {
    pub table: Table<'a>,
    pub rows: Vec<Row<'a>>,
}

/// A row for each action, of which the keys choose at most one. With no `is_hit`, these are default actions.
pub fn unknown_rows<'a>(context: &'a Context, table: &Table<'a>, is_hit: bool) -> Vec<Row<'a>> {
    let Context { terms, vocabulary } = context;
    let keys = table.keys.iter().filter(|_| is_hit);
    let kinds = bstr::join(" ", keys.clone().map(|key| key.declaration.text_of(Role::MatchKind)));
    let keys: Vec<Term> = keys.map(|key| key.term).collect();
    let name = format!("table {} ({})", table.name, kinds.as_bstr());
    let choice = terms.input(&name, CODE_WIDTH, &keys);
    let row = |(index, action): (usize, &Action<'a>)| {
        let mut data = action.data.clone();
        fill(data.iter_mut().map(|argument| &mut argument.value), &format!("{name} {}", action.name), &keys);
        let matches = choice.is(1 + vocabulary.code(ACTIONS, action.name.as_bytes()));
        Row { matches, action: index, data: Data::Supplied(data), is_hit }
    };
    table.actions.iter().enumerate().map(row).collect()
}

/// Makes each leaf an unknown function of `arguments`. Leaves go by position, since passes flatten and rename them.
fn fill<'v, 'a: 'v>(values: impl Iterator<Item = &'v mut Value<'a>>, name: &str, arguments: &[Term<'a>]) {
    let mut position = 0;
    for value in values {
        *value = value.map_leaves("", &mut |leaf| {
            position += 1;
            leaf.term.terms.input(&format!("{name} #{position}"), leaf.term.width(), arguments)
        });
    }
}

/// The parts of a value that are not bits.
fn fixed_parts(value: &Value) -> String {
    match value {
        Value::Integer(number) => format!(" {number}"),
        Value::Text(text) => format!(" {}", text.as_bstr()),
        Value::Object(object) => format!(" {}", object.name),
        Value::Compound(compound) => compound.values().map(fixed_parts).collect(),
        _ => String::new(),
    }
}

/// What an extern is given, with its constructor's arguments: text that tells it from other calls, and bits.
fn given<'a>(call: &ExternCall<'a>) -> (String, Term<'a>) {
    let constructor = call.object.iter().flat_map(|object| &object.arguments);
    let inputs: Vec<&Argument> = constructor.chain(&call.arguments).filter(|own| !own.is_only_written()).collect();
    let bits = call.guard.terms.join(inputs.iter().flat_map(|input| input.value.observable().terms()));
    let texts: String = inputs.iter().map(|input| fixed_parts(&input.value)).collect();
    (format!("call {} {}{texts}", call.name, bits.width()), bits)
}

impl<'a> BlackBox<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, lookups: Vec::new(), calls: Vec::new(), answers: Vec::new(), memberships: Vec::new() }
    }

    /// Terms that agree for all inputs only if two programs make the same calls in the same order. One of the inputs
    /// picks a position; the terms tell which extern was called there, and with what.
    pub fn trace(&self) -> BTreeMap<String, Term<'a>> {
        let Context { terms, vocabulary } = self.context;
        let mut trace = BTreeMap::new();
        for call in self.calls.iter().filter(|call| call.has_effects()) {
            let is_picked = call.guard & call.position.equals(terms.input("position", call.position.width(), &[]));
            let (name, bits) = given(call);
            let code = terms.constant(1 + vocabulary.code(CALLS, name.as_bytes()), CODE_WIDTH);
            for (key, term) in [("callee".to_owned(), code), (name, bits)] {
                let seen = trace.entry(key).or_insert_with(|| term.like(0));
                *seen = is_picked.choose(term, *seen);
            }
        }
        trace
    }
}

impl<'a> Device<'a> for BlackBox<'a> {
    const NEEDS_WHOLE_BYTES: bool = false;

    fn rows(&mut self, table: &Table<'a>) -> Result<Vec<Row<'a>>> {
        let sorts = [(table.takes_entries, true), (table.takes_default, false)];
        let open = sorts.into_iter().filter(|(is_open, _)| *is_open);
        let rows: Vec<Row> = open.flat_map(|(_, is_hit)| unknown_rows(self.context, table, is_hit)).collect();
        self.lookups.push(Lookup { table: table.clone(), rows: rows.clone() });
        Ok(rows)
    }

    fn in_value_set(&mut self, name: &str, key: Term<'a>) -> Result<Term<'a>> {
        let holds = key.terms.input(&format!("set {name}"), 1, &[key]);
        self.memberships.push((name.to_owned(), holds));
        Ok(holds)
    }

    /// A call with effects need not depend on its arguments: if those differ, the traces differ already.
    fn call(&mut self, call: &mut ExternCall<'a>) -> Result<()> {
        self.calls.push(call.clone());
        let (name, bits) = given(call);
        let causes = match call.has_effects() {
            true => vec![call.position],
            false if call.is_pure() => vec![bits],
            false => vec![call.position, bits],
        };
        let written = call.arguments.iter_mut().filter(|argument| argument.parameter.is_written());
        fill(written.map(|argument| &mut argument.value).chain([&mut call.result]), &name, &causes);
        self.answers.push(call.clone());
        Ok(())
    }
}
