//! Watches a program run, through the system compiler: which code ran, and with what values.

use bstr::ByteSlice;
use nub_languages::c::{Form, Kind, Node, Rank, Role, Sign, SymbolKind, Type, Unit};
use nub_model::OracleError;
use rustc_hash::FxHashMap;

use super::position::{is_discarded, is_place};
use super::{isolate, toolchain};
use crate::document::{Document, Splice};
use crate::language::Context;

/// Larger programs have only their statements watched, since each watched expression slows the compiler.
const VALUE_TOKENS: usize = 15_000;
const MOST_TOKENS: usize = 200_000;
/// A program is watched again once it has shrunk to this share, or if it is small, after this many edits.
const SHRINKAGE: f64 = 0.6;
const SMALL_TOKENS: usize = 1000;
const OLDEST: usize = 4;

/// Appended to the program. Its names are reserved, and it declares nothing that the program might declare too.
const RECORDER: &str = include_str!("recorder.c");

#[derive(Clone, Copy, Debug)]
pub struct Value {
    /// The first value, sign-extended.
    pub bits: u64,
    /// It never had another.
    pub is_steady: bool,
}

impl Value {
    /// A literal that has this value and, where that matters, the promoted type.
    pub fn literal(self, ty: &Type) -> String {
        let signed = self.bits as i64;
        match ty.promoted().form {
            _ if self.bits < 1 << 31 => self.bits.to_string(),
            Form::Integer(Rank::Int, Sign::Unsigned) => format!("{}u", self.bits as u32),
            Form::Integer(_, Sign::Unsigned) => format!("{}ull", self.bits),
            _ if signed == i64::MIN || signed == i64::from(i32::MIN) => format!("({} - 1)", signed + 1),
            _ => format!("({signed})"),
        }
    }
}

/// Inputs that an operation was given, with a number for their mix of signs and sizes.
pub type Sample = (u64, [u64; 2]);

#[derive(Clone, Debug, Default)]
struct Record {
    count: u64,
    first: u64,
    is_steady: bool,
    /// Hashes of all its values in order, and of their truth.
    values: u64,
    truths: u64,
    samples: Vec<Sample>,
}

pub struct Observations {
    records: FxHashMap<u32, Record>,
    /// The size of the program that was watched, and the edits since.
    tokens: usize,
    age: usize,
}

impl Observations {
    /// What is known about the nodes that outlived an edit, if that is still good enough to spare a compilation.
    pub fn carried(&self, old: &Unit, new: &Unit, edited: &Document) -> Option<Self> {
        let is_small = edited.len() < SMALL_TOKENS;
        if (edited.len() as f64) < self.tokens as f64 * SHRINKAGE
            || edited.len() > self.tokens
            || (is_small && self.age + 1 >= OLDEST)
        {
            return None;
        }
        let anchor =
            |node: Node<'_>| if node.kind().is_expression() { node.operator_token() } else { node.span().start };
        let name = |node: Node<'_>, token: usize| (node.kind() as u8, token);
        let known: FxHashMap<_, &Record> = self
            .records
            .iter()
            .map(|(&index, record)| (name(old.node(index), anchor(old.node(index))), record))
            .collect();
        let mut records: FxHashMap<u32, Record> = FxHashMap::default();
        for node in new.nodes() {
            let origin = edited.origins.get(anchor(node)).map_or(usize::MAX, |&origin| origin as usize);
            let of_parent = || records.get(&node.parent()?.index).filter(|_| node.kind().is_statement());
            if let Some(record) = known.get(&name(node, origin)).copied().or_else(of_parent).cloned() {
                records.insert(node.index, record);
            }
        }
        Some(Self { records, tokens: self.tokens, age: self.age + 1 })
    }

    pub fn is_fresh(&self) -> bool {
        self.age == 0
    }

    /// How often a watched node ran.
    pub fn count(&self, node: Node<'_>) -> u64 {
        self.records.get(&node.index).map_or(0, |record| record.count)
    }

    pub fn never_ran(&self, node: Node<'_>) -> bool {
        let watched = [node].into_iter().chain(node.ancestors()).find_map(|outer| self.records.get(&outer.index));
        watched.is_some_and(|record| record.count == 0)
            && !node.subtree().any(|inner| inner.is(Kind::Labelled) && self.count(inner) > 0)
    }

    pub fn value(&self, node: Node<'_>) -> Option<Value> {
        let record = self.records.get(&node.index).filter(|record| record.count > 0 && node.kind().is_expression())?;
        Some(Value { bits: record.first, is_steady: record.is_steady })
    }

    /// At most one for each mix.
    pub fn samples(&self, node: Node<'_>) -> &[Sample] {
        self.records.get(&node.index).map_or(&[], |record| &record.samples)
    }

    /// Whether two expressions always had the same value, or the same truth.
    pub fn agree(&self, left: Node<'_>, right: Node<'_>, only_truth: bool) -> bool {
        match (self.records.get(&left.index), self.records.get(&right.index)) {
            (Some(left), Some(right)) => left.values == right.values || (only_truth && left.truths == right.truths),
            (Some(left), None) => left.is_steady && right.constant().is_some_and(|value| value as u64 == left.first),
            _ => self.never_ran(left),
        }
    }
}

/// A program that calls nothing but output functions can do no harm by running.
pub fn is_closed(unit: &Unit) -> bool {
    let is_output = |name: &[u8]| {
        matches!(
            name.strip_prefix(b"__builtin_").unwrap_or(name),
            b"printf" | b"puts" | b"putchar" | b"abort" | b"exit"
        )
    };
    let is_inside = |node: Node<'_>| match (node.kind(), node.symbol()) {
        (Kind::Unparsed | Kind::Opaque, _) => false,
        (Kind::Identifier, None) => is_output(node.text()),
        (Kind::Identifier, Some(symbol)) if symbol.kind == SymbolKind::Function => {
            is_output(&symbol.name) || unit.definition(symbol).is_some()
        }
        (Kind::Call, _) => node.child(Role::Callee).is_some_and(|callee| !callee.ty().is_pointer()),
        _ => true,
    };
    unit.nodes().all(is_inside)
        && !unit.source.words(unit.source.all()).any(|word| matches!(word, b"asm" | b"__asm" | b"__asm__"))
}

fn is_watched_value(node: Node<'_>) -> bool {
    let needs_constant = |outer: Node<'_>| match outer.kind() {
        Kind::Sizeof | Kind::TypeName | Kind::ArrayDeclarator | Kind::Designator | Kind::Enum | Kind::Record => true,
        Kind::Declaration => {
            outer.declared_name().and_then(Node::symbol).is_none_or(|symbol| symbol.is_static || symbol.is_global)
        }
        _ => outer.role() == Role::Value && outer.parent_is(Kind::Case),
    };
    node.kind().is_expression()
        && !node.is(Kind::Paren)
        && matches!(node.ty().form, Form::Integer(rank, _) if rank < Rank::Int128)
        && node.constant().is_none()
        && !is_place(node)
        && (!is_discarded(node) || node.is(Kind::Assign))
        && ![node].into_iter().chain(node.ancestors()).any(needs_constant)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Watch {
    Statements,
    Values,
}

pub fn observe(
    unit: &Unit,
    document: &Document,
    watch: Watch,
    context: Context<'_>,
) -> Result<Option<Observations>, OracleError> {
    if document.len() > MOST_TOKENS {
        return Ok(None);
    }
    let is_statement = |node: Node<'_>| {
        node.kind().is_statement()
            && !node.is(Kind::Case)
            && !node.parent_is(Kind::Switch)
            && node.parent().is_some_and(|parent| !parent.is(Kind::Paren))
    };
    let is_watched = |node: &Node<'_>| {
        (is_statement(*node) && !super::position::gives_block_its_value(*node))
            || (watch == Watch::Values && document.len() <= VALUE_TOKENS && is_watched_value(*node))
    };
    let watched: Vec<Node<'_>> = unit.nodes().filter(is_watched).collect();
    let slot_of = |node: Option<Node<'_>>| {
        node.and_then(|node| watched.binary_search_by_key(&node.bare().index, |other| other.index).ok())
            .map_or(0, |slot| slot + 1)
    };
    let (mut openings, mut closings) = (Vec::new(), Vec::new());
    for (slot, node) in (1..).zip(&watched) {
        let span = node.span();
        if node.kind().is_expression() {
            let inputs = isolate::inputs(*node).unwrap_or_default();
            let [left, right] = [0, 1].map(|index| slot_of(inputs.get(index).copied()));
            openings.push(Splice::insert(span.start, "({ register __auto_type __nub_value = +("));
            closings.push(Splice::insert(
                span.end,
                format!("); __nub_note({slot}, __nub_value, {left}, {right}); __nub_value; }})"),
            ));
        } else if node.is(Kind::Labelled) {
            openings.push(Splice::insert(span.start + 2, format!("{{ __nub_count[{slot}]++; ")));
            closings.push(Splice::insert(span.end, " }"));
        } else {
            openings.push(Splice::insert(span.start, format!("{{ __nub_count[{slot}]++; ")));
            closings.push(Splice::insert(span.end, " }"));
        }
    }
    let instrumented = document.spliced(closings.iter().rev().chain(&openings));
    let prelude = format!("#define __NUB_SLOTS {}\n{RECORDER}\n", watched.len() + 1);
    let text = [prelude.as_bytes(), instrumented.source.bytes.trim_start_with(|mark| mark == '\u{feff}')].concat();
    let Some(finished) = toolchain::compile(context, &text, &["-O0", "-o", "nub-watched"], Some("./nub-watched"))?
    else {
        return Ok(None);
    };
    let mut records: FxHashMap<u32, Record> = watched.iter().map(|node| (node.index, Record::default())).collect();
    let mut is_complete = false;
    for line in finished.stderr.lines().filter_map(|line| line.strip_prefix(b"nub-watch")) {
        let numbers: Vec<u64> = line.fields().filter_map(|field| field.to_str().ok()?.parse().ok()).collect();
        let [slot, count, first, changes, values, truths, ref samples @ ..] = numbers[..] else {
            is_complete = true;
            continue;
        };
        let samples = samples.as_chunks().0.iter().map(|&[kind, left, right]| (kind, [left, right])).collect();
        if let Some(node) = watched.get((slot as usize).wrapping_sub(1)) {
            records.insert(node.index, Record { count, first, is_steady: changes == 0, values, truths, samples });
        }
    }
    Ok(is_complete.then_some(Observations { records, tokens: document.len(), age: 0 }))
}
