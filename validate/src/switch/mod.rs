//! A whole v1model switch, as BMv2's `simple_switch` runs it, for packet tests.

mod check;
mod derive;
mod entries;
mod externs;
mod hashes;
mod output;

use bstr::ByteSlice;
use nub_languages::p4::Unit;

pub use self::check::{PacketCheck, check};
pub use self::derive::{PacketTest, derive};
use self::entries::Entry;
use self::externs::Write;
use self::output::Output;
use crate::black_box::{Lookup, unknown_rows};
use crate::error::{Result, unsupported};
use crate::semantics::{Context, Device, ExternCall, Machine, Object, Packet, Row, Table, Value};
use crate::term::Term;

const PORT_WIDTH: u32 = 9;
const DROP_PORT: usize = 511;
/// Fields of the standard metadata that depend on timing.
const TIMED: [&str; 6] = [
    "enq_timestamp",
    "enq_qdepth",
    "deq_timedelta",
    "deq_qdepth",
    "ingress_global_timestamp",
    "egress_global_timestamp",
];

/// What lasts from one packet to the next.
#[derive(Clone)]
struct Switch<'a> {
    context: &'a Context,
    unit: &'a Unit,
    /// With `None`, tables hold anything that a test could add.
    entries: Option<Vec<Entry>>,
    registers: Vec<Write<'a>>,
}

/// The switch during one packet.
struct Passage<'a> {
    switch: Switch<'a>,
    /// The name of the running block.
    block: String,
    /// Each with the table's name in a test.
    lookups: Vec<(String, Lookup<'a>)>,
    emitted: Vec<ExternCall<'a>>,
    checksum_error: Term<'a>,
    /// When something that is not modelled happens, and what.
    beyond: Vec<(Term<'a>, String)>,
}

impl<'a> Device<'a> for Passage<'a> {
    const NEEDS_WHOLE_BYTES: bool = true;

    fn rows(&mut self, table: &Table<'a>) -> Result<Vec<Row<'a>>> {
        let name = entries::table_name(table, &self.block);
        let rows = match &self.switch.entries {
            Some(entries) => return entries::rows(entries, table, &name),
            None if entries::can_add_to(table) => unknown_rows(self.switch.context, table, true),
            None => return Ok(Vec::new()),
        };
        self.lookups.push((name, Lookup { table: table.clone(), rows: rows.clone() }));
        Ok(rows)
    }

    /// A test cannot add to one.
    fn in_value_set(&mut self, _name: &str, key: Term<'a>) -> Result<Term<'a>> {
        Ok(key.terms.truth(false))
    }

    fn call(&mut self, call: &mut ExternCall<'a>) -> Result<()> {
        self.call_extern(call)
    }
}

impl<'a> Switch<'a> {
    fn new(context: &'a Context, unit: &'a Unit, entries: Option<Vec<Entry>>) -> Self {
        Self { context, unit, entries, registers: Vec::new() }
    }

    fn process(&self, port: Term<'a>, packet: Packet<'a>) -> Result<(Output<'a>, Machine<'a, Passage<'a>>)> {
        let terms = &self.context.terms;
        let passage = Passage {
            switch: self.clone(),
            block: String::new(),
            lookups: Vec::new(),
            emitted: Vec::new(),
            checksum_error: terms.truth(false),
            beyond: Vec::new(),
        };
        let mut machine = Machine::new(self.context, self.unit, passage);
        machine.packet = packet.clone();
        let main = machine.main()?.filter(|main| main.declaration.name() == b"V1Switch");
        let blocks: Vec<Object> = main.iter().flat_map(|main| main.blocks("")).map(|(_, block)| block).collect();
        let [parser, verify, ingress, egress, update, deparser] = &blocks[..] else {
            return unsupported("packet tests need a program whose package is v1model's V1Switch");
        };
        // BMv2 starts all metadata at zero.
        let mut values: Vec<Value> = machine.zeros(parser)?.into_iter().map(|zero| zero.value).collect();
        if values.len() != 4 {
            return unsupported("the parser does not have v1model's four parameters");
        }
        let mut standard = values[3].with_field("ingress_port", port)?.with_field("packet_length", packet.length)?;
        for (number, name) in TIMED.iter().enumerate() {
            standard = standard.with_field(name, terms.undefined(number, 64, &[port])).unwrap_or(standard);
        }
        values[3] = standard;
        run(&mut machine, parser, &mut values)?;
        let payload = machine.state.offset;
        values[3] = values[3].with_field("parser_error", machine.state.error)?;
        run(&mut machine, verify, &mut values[1..3])?;
        values[3] = values[3].with_field("checksum_error", machine.device.checksum_error)?;
        run(&mut machine, ingress, &mut values[1..])?;

        let port = values[3].field("egress_spec")?.term()?;
        let is_multicast = !values[3].field("mcast_grp")?.term()?.is(0);
        machine.device.beyond.push((is_multicast, "multicast".to_owned()));
        values[3] = values[3].with_field("egress_port", port)?.with_field("egress_spec", port.like(0))?;
        let mut is_dropped = port.is(DROP_PORT);
        machine.when(!is_dropped, |machine| {
            run(machine, egress, &mut values[1..])?;
            is_dropped = is_dropped | values[3].field("egress_spec")?.term()?.is(DROP_PORT);
            run(machine, update, &mut values[1..3])?;
            run(machine, deparser, &mut values[..2])
        })?;
        machine.device.beyond.push((machine.cut_off, "a loop that goes on for so long".to_owned()));
        let Passage { emitted, beyond, .. } = &machine.device;
        Ok((Output { is_dropped, port, emitted: emitted.clone(), payload, beyond: beyond.clone() }, machine))
    }
}

fn run<'a>(machine: &mut Machine<'a, Passage<'a>>, block: &Object<'a>, values: &mut [Value<'a>]) -> Result<()> {
    machine.device.block = block.declaration.control_plane_name().to_str_lossy().into_owned();
    let ending = machine.run(block, values)?;
    values.iter_mut().zip(ending.values).for_each(|(old, new)| *old = new);
    Ok(())
}
