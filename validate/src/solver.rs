//! Asks Z3, in SMT-LIB, whether a condition can hold.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use nub_model::{Exit, Job, Runner, SourceFile};
use num_bigint::BigUint;
use regex::Regex;

use crate::error::{Error, Result, unsupported};
use crate::term::{Model, Operation, Term};

pub const PROGRAM: &str = "z3";
const QUERY: &str = "query.smt2";

static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\(u(\d+)\s+#([xb])([0-9a-f]+)\)").expect("valid pattern"));

#[derive(Clone, Copy)]
pub struct Solver<'r> {
    runner: &'r dyn Runner,
    began: Instant,
    /// For all its questions together.
    timeout: Duration,
}

impl<'r> Solver<'r> {
    pub fn new(runner: &'r dyn Runner, timeout: Duration) -> Self {
        Self { runner, began: Instant::now(), timeout }
    }

    pub fn time_left(&self) -> Result<Duration> {
        let left = self.timeout.checked_sub(self.began.elapsed());
        left.map_or_else(|| unsupported(format!("the time limit of {:?} is spent", self.timeout)), Ok)
    }

    /// Values with which `condition` holds, if there are any.
    pub fn satisfy<'a>(&self, condition: Term<'a>) -> Result<Option<Model<'a>>> {
        if condition.is_constant() {
            return Ok((!condition.is_zero()).then(Model::default));
        }
        // One hard question must leave time for the others, which may show a difference.
        let timeout = self.time_left()?.min(self.timeout / 4);
        let files = vec![SourceFile::new(QUERY, query(condition))];
        let commands = vec![vec![PROGRAM.into(), QUERY.into()]];
        let finished = self.runner.run(&Job { files, commands, timeout })?;
        let answer = finished.stdout.to_str_lossy();
        match (finished.exit, answer.lines().next().unwrap_or_default()) {
            (Exit::NotStarted, _) => Err(Error::NoSolver),
            (Exit::TimedOut, _) => unsupported(format!("the solver gave no answer in {timeout:.1?}")),
            (Exit::OutOfMemory, _) => unsupported("the solver ran out of memory"),
            (_, "unsat") => Ok(None),
            (_, "sat") => {
                let mut model = read_model(&answer, condition);
                if model.holds(condition) { Ok(Some(model)) } else { unsupported("the solver's example does not hold") }
            }
            (_, other) => unsupported(format!("the solver answered `{other}`")),
        }
    }
}

fn is_unknown(term: Term) -> bool {
    matches!(term.operation(), Operation::Input(_) | Operation::Undefined(_))
}

fn read_model<'a>(answer: &str, condition: Term<'a>) -> Model<'a> {
    let read = |[id, base, digits]: [&str; 3]| {
        Some((id.parse().ok()?, BigUint::parse_bytes(digits.as_bytes(), if base == "x" { 16 } else { 2 })?))
    };
    let mut values: BTreeMap<u32, BigUint> =
        ASSIGNMENT.captures_iter(answer).filter_map(|found| read(found.extract().1)).collect();
    let mut model = Model::default();
    for unknown in condition.cone(|_| false).into_iter().filter(|&term| is_unknown(term)) {
        model.set(unknown, values.remove(&unknown.id).unwrap_or_default());
    }
    model
}

/// Term N is `tN`, a Boolean if its width is 1. An unknown is also the constant `uN`, so that it can be asked for.
fn query(condition: Term) -> String {
    let sort = |term: &Term| format!("(_ BitVec {})", term.width());
    let cone = condition.cone(|_| false);
    let (mut declarations, mut bindings, mut links, mut unknowns) =
        (String::new(), String::new(), String::new(), String::new());
    let mut functions = BTreeMap::new();
    for &term in &cone {
        let (id, operands) = (term.id, term.operands());
        _ = writeln!(bindings, "(let ((t{id} {}))", definition(term));
        if is_unknown(term) {
            _ = writeln!(declarations, "(declare-const u{id} {})", sort(&term));
            _ = write!(unknowns, " u{id}");
        }
        if let (Operation::Input(name), false) = (term.operation(), operands.is_empty()) {
            let signature = format!("({}) {}", operands.iter().map(sort).collect::<String>(), sort(&term));
            let function = functions.entry((name, signature)).or_insert_with_key(|(_, signature)| {
                _ = writeln!(declarations, "(declare-fun f{id} {signature})");
                id
            });
            _ = writeln!(links, "(= u{id} (f{function} {}))", vectors(&operands));
        }
    }
    let (id, closing) = (condition.id, ")".repeat(cone.len()));
    let logic = if functions.is_empty() { "QF_BV" } else { "QF_UFBV" };
    format!(
        "(set-logic {logic})\n{declarations}(assert {bindings}(and t{id} {links}){closing})\n\
         (check-sat)\n(get-value ({unknowns}))\n"
    )
}

fn vectors(terms: &[Term]) -> String {
    let vector = |term: &Term| match term.width() {
        1 => format!("(ite t{} #b1 #b0) ", term.id),
        _ => format!("t{} ", term.id),
    };
    terms.iter().map(vector).collect()
}

fn definition(term: Term) -> String {
    let (operands, width) = (term.operands(), term.width());
    let plain =
        |name: &str| format!("({name}{})", operands.iter().map(|own| format!(" t{}", own.id)).collect::<String>());
    let on_vectors = |name: &str| format!("({name} {})", vectors(&operands));
    let vector = match term.operation() {
        Operation::Choice => return plain("ite"),
        Operation::Equal => return plain("="),
        Operation::Less => return on_vectors("bvult"),
        Operation::Not if width == 1 => return plain("not"),
        Operation::And if width == 1 => return plain("and"),
        Operation::Or if width == 1 => return plain("or"),
        Operation::Constant(value) => format!("(_ bv{value} {width})"),
        Operation::Input(_) | Operation::Undefined(_) => format!("u{}", term.id),
        Operation::Extract(low) => on_vectors(&format!("(_ extract {} {low})", low + width - 1)),
        Operation::Not => on_vectors("bvnot"),
        Operation::And => on_vectors("bvand"),
        Operation::Or => on_vectors("bvor"),
        Operation::Xor => on_vectors("bvxor"),
        Operation::Add => on_vectors("bvadd"),
        Operation::Subtract => on_vectors("bvsub"),
        Operation::Multiply => on_vectors("bvmul"),
        Operation::Divide => on_vectors("bvudiv"),
        Operation::Remainder => on_vectors("bvurem"),
        Operation::ShiftLeft => on_vectors("bvshl"),
        Operation::ShiftRight => on_vectors("bvlshr"),
        Operation::Concat => on_vectors("concat"),
    };
    if width == 1 { format!("(= {vector} #b1)") } else { vector }
}
