//! Runs parsers and controls on terms. Both arms of a branch are run, and their states are then joined.

mod arguments;
mod calls;
mod device;
mod expressions;
mod flow;
mod headers;
mod instances;
mod operators;
mod packets;
mod parsers;
mod places;
mod statements;
mod tables;
mod types;
mod value;
mod vocabulary;

use nub_languages::p4::{Kind, Node, Substitution, Unit};
use rustc_hash::FxHashMap;

pub use self::arguments::Argument;
pub use self::device::{Action, Data, Device, ExternCall, Key, Row, Table};
use self::flow::Jump;
pub use self::flow::State;
pub use self::instances::Object;
pub use self::packets::{EMIT, OFFSET_WIDTH, Packet};
pub use self::value::{Form, Leaf, Sort, Value};
pub use self::vocabulary::{CODE_WIDTH, ERROR, Vocabulary};
use crate::error::{Result, unsupported};
use crate::term::{Term, Terms};

/// Limits on one machine's work, past which a program is unsupported.
const MAX_STEPS: usize = 2_000_000;
const MAX_TERMS: usize = 2_000_000;
const MAX_DEPTH: usize = 1000;
pub const MAX_WIDTH: u32 = 1 << 16;

/// What the programs in one comparison share.
#[derive(Default)]
pub struct Context {
    pub terms: Terms,
    pub vocabulary: Vocabulary,
}

pub struct Machine<'a, D> {
    pub terms: &'a Terms,
    pub vocabulary: &'a Vocabulary,
    pub unit: &'a Unit,
    pub device: D,
    pub packet: Packet<'a>,
    pub state: State<'a>,
    /// The inputs on which a loop ran longer than it was followed. Nothing is known of those.
    pub cut_off: Term<'a>,
    /// For each arm of each branch, when it is taken.
    pub arms: Vec<Term<'a>>,
    /// The declarations of the state's variables.
    declarations: Vec<u32>,
    /// States that have left the usual order, until they reach where they are going.
    jumps: Vec<(Jump, State<'a>)>,
    constants: FxHashMap<u32, Value<'a>>,
    generics: Substitution,
    /// The control-plane name of the running parser or control.
    scope: String,
    undefined_count: usize,
    first_term: usize,
    steps: usize,
    depth: usize,
}

impl<'a, D: Device<'a>> Machine<'a, D> {
    pub fn new(context: &'a Context, unit: &'a Unit, device: D) -> Self {
        let Context { terms, vocabulary } = context;
        let sets = unit.programs().flat_map(|program| program.children_of(Kind::ConstantSet));
        for error in sets.filter(|set| set.text().starts_with(ERROR)).flat_map(|set| set.children_of(Kind::Enumerator))
        {
            vocabulary.code(ERROR, error.name());
        }
        Self {
            terms,
            vocabulary,
            unit,
            device,
            packet: Packet::unknown(terms),
            state: State::new(terms),
            cut_off: terms.truth(false),
            arms: Vec::new(),
            declarations: Vec::new(),
            jumps: Vec::new(),
            constants: FxHashMap::default(),
            generics: Substitution::new(),
            scope: String::new(),
            undefined_count: 0,
            first_term: terms.count(),
            steps: 0,
            depth: 0,
        }
    }

    /// Counts one step of work against the limits.
    fn step<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.terms.count() - self.first_term > MAX_TERMS || self.depth > MAX_DEPTH {
            return unsupported("the formula is too large");
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn declare(&mut self, declaration: Node, value: Value<'a>) {
        self.declarations.push(declaration.index);
        self.state.variables.push(value);
    }

    fn variable(&self, declaration: Node) -> Option<usize> {
        self.declarations.iter().rposition(|&index| index == declaration.index)
    }

    /// What `work` declares is gone afterwards.
    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let count = self.declarations.len();
        let result = work(self);
        self.declarations.truncate(count);
        self.state.variables.truncate(count);
        result
    }

    fn undefined(&mut self, width: u32) -> Term<'a> {
        self.undefined_count += 1;
        self.terms.undefined(self.undefined_count, width, &[])
    }

    fn symbol(&self, family: &'a [u8], name: &[u8]) -> Term<'a> {
        self.terms.constant(self.vocabulary.code(family, name), CODE_WIDTH)
    }
}
