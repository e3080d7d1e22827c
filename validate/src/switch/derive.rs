//! Derives an STF test. The solver finds a packet and entries for each path; the model then says what comes out.

use std::fmt::Write;
use std::hash::BuildHasher;

use nub_languages::p4::Unit;
use num_bigint::BigUint;
use rustc_hash::FxBuildHasher;

use super::entries::Entry;
use super::{PORT_WIDTH, Switch};
use crate::black_box::{Lookup, unknown_rows};
use crate::error::{Doubt, Result, unsupported};
use crate::semantics::{Context, Data, Key, Packet, Row, Table};
use crate::solver::Solver;
use crate::term::{Model, Taint, Term};

/// Packets come in on ports below 2 to this power.
const INPUT_PORT_WIDTH: u32 = 2;
/// The most bytes that a packet has beyond those that are parsed.
const MAX_PAYLOAD: usize = 48;
/// How often to evaluate a path's condition while looking for bytes that it leaves free.
const VARIATION_TRIES: usize = 48;

#[derive(Clone, Debug, serde::Serialize)]
pub struct PacketTest {
    pub text: String,
    pub packets: usize,
    /// Whether the search for paths ended by itself.
    pub is_exhaustive: bool,
}

struct Search<'a> {
    context: &'a Context,
    /// What every later packet must satisfy. It grows, since entries stay in their tables.
    rules: Term<'a>,
    entries: Vec<Entry>,
    inputs: Vec<(usize, Vec<u8>)>,
}

pub fn derive(unit: &Unit, solver: Solver, limit: usize) -> Result<PacketTest> {
    let context = Context::default();
    let terms = &context.terms;
    let (port, packet) = (terms.input("port", INPUT_PORT_WIDTH, &[]).resize(PORT_WIDTH, false), Packet::unknown(terms));
    let (output, machine) = Switch::new(&context, unit, None).process(port, packet.clone())?;
    let (length, parsed) = (packet.length, output.payload >> output.payload.like(3));
    let is_modelled = !terms.any(output.beyond.iter().map(|(happens, _)| *happens));
    let is_short = !length.is(0) & length.less(parsed + parsed.like(MAX_PAYLOAD), false);
    let rules = is_short & is_modelled & output.has_known_shape(&mut Taint::default());
    let mut search = Search { context: &context, rules, entries: Vec::new(), inputs: Vec::new() };

    // New arms come first, so that a test that is cut short is still broad.
    let (mut unseen, mut is_new_path, mut doubt) = (machine.arms.clone(), terms.truth(true), Doubt::default());
    let (mut paths, mut is_exhaustive) = (0, false);
    while paths < limit && !is_exhaustive {
        let goal = if unseen.is_empty() { is_new_path } else { terms.any(unseen.iter().copied()) };
        let Some(answer) = doubt.absorb("finding a path", solver.satisfy(search.rules & goal))? else { break };
        let Some(mut model) = answer else {
            is_exhaustive = std::mem::take(&mut unseen).is_empty();
            continue;
        };
        let path = terms.all(machine.arms.iter().copied().filter(|&arm| model.holds(arm)));
        unseen.retain(|&arm| !model.holds(arm));
        (is_new_path, paths) = (is_new_path & !path, paths + 1);
        let count = model.constant(length).small_value().unwrap_or(0);
        let bytes: Vec<Term> = (0..count).map(|index| packet.byte(length.like(index))).collect();
        let lookups: Vec<_> =
            machine.device.lookups.iter().filter(|(_, lookup)| model.holds(lookup.table.guard)).collect();
        let data = lookups
            .iter()
            .flat_map(|(_, lookup)| &lookup.rows)
            .filter(|row| model.holds(row.matches))
            .flat_map(data_of);
        let free: Vec<Term> = bytes.iter().copied().chain(data).collect();
        let mut model = varied(model, &free, search.rules & path, paths);
        lookups.into_iter().for_each(|(name, lookup)| search.install(name, lookup, &mut model));
        let mut number = |term| model.constant(term).small_value().unwrap_or(0);
        search.inputs.push((number(port), bytes.into_iter().map(|byte| number(byte) as u8).collect()));
    }
    search.into_test(unit, is_exhaustive, doubt)
}

fn data_of<'a>(row: &Row<'a>) -> Vec<Term<'a>> {
    let Data::Supplied(data) = &row.data else { return Vec::new() };
    data.iter().flat_map(|argument| argument.value.terms()).collect()
}

/// A solver answers with zeros wherever it can, and those hide most wrong arithmetic.
fn varied<'a>(mut model: Model<'a>, unknowns: &[Term<'a>], condition: Term<'a>, seed: usize) -> Model<'a> {
    let noise = |(index, &unknown): (usize, &Term<'a>)| {
        let words =
            (0..unknown.width().div_ceil(32)).map(|word| (FxBuildHasher.hash_one((seed, index, word)) >> 20) as u32);
        (unknown, BigUint::new(words.collect()))
    };
    let changes: Vec<_> = unknowns.iter().enumerate().map(noise).collect();
    let mut groups = std::collections::VecDeque::from([&changes[..]]);
    for _ in 0..VARIATION_TRIES {
        let Some(group) = groups.pop_front() else { break };
        let mut candidate = model.changed(group);
        if candidate.holds(condition) {
            model = candidate;
        } else if group.len() > 1 {
            groups.extend(group.chunks(group.len().div_ceil(2)));
        }
    }
    model
}

impl<'a> Search<'a> {
    /// Adds the entry that a lookup hit, and holds later packets to the same answer for the same keys.
    fn install(&mut self, name: &str, lookup: &Lookup<'a>, model: &mut Model<'a>) {
        let keys = lookup.table.keys.iter().map(|key| Key { term: model.constant(key.term), ..*key }).collect();
        let table = Table { keys, ..lookup.table.clone() };
        for row in unknown_rows(self.context, &table, true) {
            let is_hit = model.holds(row.matches);
            for term in data_of(&row).into_iter().filter(|_| is_hit).chain([row.matches]) {
                self.rules = self.rules & term.equals(model.constant(term));
            }
            if let (true, Data::Supplied(mut data)) = (is_hit, row.data) {
                data.iter_mut().for_each(|own| own.value = own.value.map_scalars(&mut |term| model.constant(term)));
                let entry = Entry::exact(&table, name, &table.actions[row.action], &data);
                if !self.entries.contains(&entry) {
                    self.entries.push(entry);
                }
            }
        }
    }

    fn into_test(self, unit: &'a Unit, is_exhaustive: bool, mut doubt: Doubt) -> Result<PacketTest> {
        let mut text = String::from("# Derived by nub. A * is a digit that the program leaves undefined.\n");
        self.entries.iter().for_each(|entry| _ = writeln!(text, "{entry}"));
        let (mut switch, mut packets) = (Switch::new(self.context, unit, Some(self.entries)), 0);
        for (port, bytes) in &self.inputs {
            let Some(sent) = doubt.absorb("running a packet", switch.inject(*port, bytes))? else { continue };
            packets += 1;
            _ = writeln!(text, "\npacket {port} {}", hex::encode(bytes));
            _ = match sent {
                Some(sent) => writeln!(text, "expect {} {} $", sent.port, sent.digits),
                None => writeln!(text, "# dropped"),
            };
        }
        match (packets, doubt.0) {
            (0, reason) => {
                unsupported(reason.unwrap_or_else(|| "no packet has an outcome that nub can tell".to_owned()))
            }
            (_, reason) => Ok(PacketTest { text, packets, is_exhaustive: is_exhaustive && reason.is_none() }),
        }
    }
}
