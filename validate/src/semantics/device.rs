//! What a program leaves to its surroundings: the contents of tables, and externs.

use std::rc::Rc;

use nub_languages::p4::Node;

use super::{Argument, Object, Value};
use crate::error::Result;
use crate::term::Term;

pub trait Device<'a> {
    /// The specification lets a target refuse to extract or skip other amounts.
    const NEEDS_WHOLE_BYTES: bool;

    /// What the control plane has put into a table. The first row that matches is taken.
    fn rows(&mut self, table: &Table<'a>) -> Result<Vec<Row<'a>>>;

    fn in_value_set(&mut self, name: &str, key: Term<'a>) -> Result<Term<'a>>;

    /// Sets the result, and the values of the arguments that are copied out.
    fn call(&mut self, call: &mut ExternCall<'a>) -> Result<()>;
}

/// One application of a table.
#[derive(Clone)]
pub struct Table<'a> {
    pub declaration: Node<'a>,
    pub name: String,
    pub guard: Term<'a>,
    pub keys: Vec<Key<'a>>,
    pub actions: Vec<Action<'a>>,
    pub takes_entries: bool,
    pub takes_default: bool,
}

#[derive(Clone)]
pub struct Key<'a> {
    pub declaration: Node<'a>,
    pub term: Term<'a>,
}

#[derive(Clone)]
pub struct Action<'a> {
    pub declaration: Node<'a>,
    /// The line of the table that lists it. Only `NoAction` may have none.
    pub listing: Option<Node<'a>>,
    /// Unique in the table.
    pub name: String,
    /// A zero for each parameter that the control plane sets.
    pub data: Vec<Argument<'a>>,
}

#[derive(Clone)]
pub struct Row<'a> {
    pub matches: Term<'a>,
    /// An index into [`Table::actions`].
    pub action: usize,
    pub data: Data<'a>,
    /// Otherwise it is a default action, which any entry goes before.
    pub is_hit: bool,
}

#[derive(Clone)]
pub enum Data<'a> {
    Supplied(Vec<Argument<'a>>),
    /// In a call that the program holds.
    Written(Node<'a>),
}

#[derive(Clone)]
pub struct ExternCall<'a> {
    /// With that of the instance, for a method.
    pub name: String,
    pub declaration: Node<'a>,
    pub object: Option<Rc<Object<'a>>>,
    /// In the order of the parameters.
    pub arguments: Vec<Argument<'a>>,
    pub result: Value<'a>,
    pub guard: Term<'a>,
    /// How many calls with effects came before.
    pub position: Term<'a>,
}

impl ExternCall<'_> {
    pub fn is_pure(&self) -> bool {
        self.declaration.annotation("pure").is_some()
    }

    pub fn has_effects(&self) -> bool {
        !self.is_pure() && self.declaration.annotation("noSideEffects").is_none()
    }
}
