//! The formula of each parser and control that a program's package holds.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use nub_languages::p4::{Kind, Node, Role, Unit};
use rustc_hash::FxHashMap;

use crate::black_box::BlackBox;
use crate::error::{Result, unsupported};
use crate::semantics::{Context, ERROR, Form, Leaf, Machine, Object, Packet, Sort, Value};
use crate::term::Term;

pub struct Block<'a> {
    pub name: String,
    pub is_parser: bool,
    /// Two blocks can be compared only if they agree in this.
    pub interface: Vec<String>,
    pub inputs: Vec<Leaf<'a>>,
    /// What holds of any input.
    pub assumption: Term<'a>,
    /// By a key that is the same in every program.
    pub outputs: BTreeMap<String, Leaf<'a>>,
    pub trace: BTreeMap<String, Term<'a>>,
    pub cut_off: Term<'a>,
    pub device: BlackBox<'a>,
    pub packet: Packet<'a>,
}

/// Blocks by their place in the package, or why there is no formula.
pub type Meaning<'a> = Vec<(String, std::result::Result<Block<'a>, String>)>;

/// The names and widths of each parameter's leaves, in every form seen so far.
#[derive(Default)]
pub struct Layouts(FxHashMap<String, Vec<Vec<(String, u32)>>>);

impl Layouts {
    /// A key for each leaf. Leaves are matched by name, or by position once a pass has renamed them.
    fn keys(&mut self, parameter: &str, leaves: &[Leaf]) -> Vec<String> {
        let own: Vec<(String, u32)> = leaves.iter().map(|leaf| (leaf.name.clone(), leaf.term.width())).collect();
        let known = self.0.entry(parameter.to_owned()).or_default();
        let positions = |layout: &Vec<(String, u32)>| {
            let by_name: FxHashMap<_, usize> = layout.iter().zip(0..).collect();
            let named = own.iter().map(|leaf| by_name.get(leaf).copied()).collect::<Option<Vec<_>>>();
            let lines_up = layout.iter().map(|leaf| leaf.1).eq(own.iter().map(|leaf| leaf.1));
            named.filter(|_| layout.len() == own.len()).or_else(|| lines_up.then(|| (0..own.len()).collect()))
        };
        let found = known.iter().enumerate().find_map(|(form, layout)| Some((form, positions(layout)?)));
        let (form, positions) = found.unwrap_or_else(|| {
            known.push(own.clone());
            (known.len() - 1, (0..own.len()).collect())
        });
        positions.into_iter().map(|position| format!("{parameter} {form} {position}")).collect()
    }
}

pub fn meaning<'a>(context: &'a Context, layouts: &mut Layouts, unit: &'a Unit) -> Result<Meaning<'a>> {
    let blocks = match Machine::new(context, unit, BlackBox::new(context)).main()? {
        Some(main) => main.blocks("main"),
        None => unit
            .nodes()
            .filter(|&node| stands_alone(node))
            .map(|node| (node.name().to_str_lossy().into_owned(), Object::plain(node, String::new())))
            .collect(),
    };
    if blocks.is_empty() {
        return unsupported("the program has no parser or control to run");
    }
    let mut formula =
        |place: &str, object| block(context, layouts, unit, place, object).map_err(|error| error.to_string());
    Ok(blocks.iter().map(|(place, object)| (place.clone(), formula(place, object))).collect())
}

/// In a program with no package, whether a node is a block that can run by itself.
fn stands_alone(node: Node) -> bool {
    matches!(node.kind(), Kind::Parser | Kind::Control) && node.uses().next().is_none()
}

fn block<'a>(
    context: &'a Context,
    layouts: &mut Layouts,
    unit: &'a Unit,
    place: &str,
    object: &Object<'a>,
) -> Result<Block<'a>> {
    let terms = &context.terms;
    let mut machine = Machine::new(context, unit, BlackBox::new(context));
    let zeros = machine.zeros(object)?;
    let (mut interface, mut inputs, mut values, mut keys) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (position, zero) in zeros.iter().enumerate() {
        let mut own = layouts.keys(&format!("{place} {position}"), &zero.value.leaves(""));
        let mut unused = own.iter();
        let value = match zero.is_only_written() {
            true => machine.uninitialized(&zero.value),
            false => zero.value.map_leaves(&zero.parameter.name().to_str_lossy(), &mut |leaf| {
                let term = terms.input(unused.next().map_or("", String::as_str), leaf.term.width(), &[]);
                inputs.push(Leaf { term, ..leaf });
                term
            }),
        };
        values.push(value);
        keys.push(own.clone());
        own.sort();
        interface.push(format!("{} {own:?}", zero.parameter.text_of(Role::Direction).as_bstr()));
    }
    let is_member = |leaf: &Leaf<'a>| match leaf.sort {
        Sort::Symbol(family) => leaf.term.less(leaf.term.like(context.vocabulary.size(family)), false),
        _ => terms.truth(true),
    };
    let assumption = terms.all(inputs.iter().map(is_member).chain(values.iter().flat_map(well_formed)));

    let ending = machine.run(object, &values)?;
    let mut outputs = BTreeMap::new();
    for ((zero, value), keys) in
        zeros.iter().zip(&ending.values).zip(keys).filter(|((zero, _), _)| zero.parameter.is_written())
    {
        outputs.extend(keys.into_iter().zip(value.observable().leaves(&zero.parameter.name().to_str_lossy())));
    }
    let is_parser = object.declaration.is(Kind::Parser);
    if is_parser {
        let ends = [
            ("rejected", ending.is_rejected, Sort::Bool),
            ("parser error", machine.state.error, Sort::Symbol(ERROR)),
            ("bits consumed", machine.state.offset, Sort::Unsigned),
        ];
        outputs.extend(ends.map(|(name, term, sort)| (name.to_owned(), Leaf { name: name.to_owned(), term, sort })));
    }
    let Machine { device, cut_off, packet, .. } = machine;
    let name = object.declaration.name().to_str_lossy().into_owned();
    Ok(Block {
        name,
        is_parser,
        interface,
        inputs,
        assumption,
        outputs,
        trace: device.trace(),
        cut_off,
        device,
        packet,
    })
}

/// No union has two valid members, and no varbit is longer than it may be.
fn well_formed<'a>(value: &Value<'a>) -> Vec<Term<'a>> {
    let Value::Compound(compound) = value else { return Vec::new() };
    let (terms, tag) = (compound.tag.terms, compound.tag);
    let mut rules: Vec<Term> = compound.values().flat_map(well_formed).collect();
    match compound.form {
        Form::Union => {
            let valid = terms.join(compound.values().flat_map(Value::compound).map(|member| member.validity()));
            rules.push((valid & (valid - valid.like(1))).is(0));
        }
        Form::Varbit => {
            rules.extend(compound.values().flat_map(Value::term).map(|bits| !tag.like(bits.width()).less(tag, false)))
        }
        _ => {}
    }
    rules
}
