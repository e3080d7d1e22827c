//! Makes a program print the values that it computes, and compares what two runs print.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use nub_languages::c::{Form, Kind, Node, Rank, Role, Sign, Type};
use nub_model::{Program, SourceFile};

use super::render::{Template, render, runs};
use super::{is_c, with_unit};

/// A run prints no more values than this.
pub const LONGEST_TRACE: usize = 50_000;
const MARKER: &str = "~nub~";

/// How much is watched. Watching can hide a bug, and less watching hides fewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watch {
    /// Integer assignments, initialisers, arguments, results and conditions.
    Everything,
    /// Assignments to global integers.
    Globals,
}

/// An expression that is watched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub file: String,
    pub line: usize,
    pub function: String,
    pub text: String,
    is_signed: bool,
}

pub struct Instrumented {
    pub program: Program,
    sites: Vec<Site>,
}

/// A value that differs between two runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub site: Site,
    /// Counted from 1, among the times that the site is reached.
    pub occurrence: usize,
    pub expected: i128,
    /// Absent if the faulty run never gets there.
    pub actual: Option<i128>,
}

/// Whether an integer type is signed, if its values fit 64 bits.
pub(super) fn signedness(ty: &Type) -> Option<bool> {
    match ty.form {
        Form::Integer(rank, sign) if rank != Rank::Int128 => Some(sign != Sign::Unsigned),
        _ => None,
    }
}

pub(super) fn number(bits: u64, is_signed: bool) -> i128 {
    if is_signed { i128::from(bits as i64) } else { i128::from(bits) }
}

fn is_watched(node: Node, watch: Watch) -> bool {
    let stores = matches!(node.kind(), Kind::Assign | Kind::Update);
    if watch == Watch::Globals {
        let base = || node.subtree().find(|inner| inner.is(Kind::Identifier))?.symbol();
        return stores && base().is_some_and(|symbol| symbol.is_global);
    }
    let outer = node.wrapped();
    let in_test = |place: Node| place.role() == Role::Condition && !place.parent_is(Kind::Conditional);
    let is_passed = outer.parent().is_some_and(|parent| {
        matches!(parent.kind(), Kind::Return | Kind::InitDeclarator | Kind::Arguments)
            || parent.is_syntax_paren()
            || in_test(outer)
    });
    stores || is_passed && !node.is(Kind::Paren) && node.constant().is_none()
}

/// Values are printed in halves, since a tool may lack `%llx`.
fn printer() -> String {
    format!(
        "#ifdef __cplusplus\nextern \"C\"\n#endif\nint printf(const char *, ...);\nstatic unsigned nub_seen;\n\
         static unsigned long long nub_see(int site, unsigned long long value) {{ if (nub_seen < {LONGEST_TRACE}) {{ nub_seen++; \
         printf(\"{MARKER}%d %x %x\\n\", site, (unsigned)(value >> 32), (unsigned)value); }} return value; }}"
    )
}

pub fn instrument(program: &Program, watch: Watch) -> Instrumented {
    let mut sites = Vec::new();
    let mut watch_file = |file: &SourceFile| {
        with_unit(file, |unit| {
            render(unit, |node| {
                let is_signed = signedness(node.ty())?;
                if !node.kind().is_expression() || !is_watched(node, watch) || !runs(node) {
                    return None;
                }
                let text = format!("(({})nub_see({}, (@0)))", unit.spell(&node.ty().value(), "")?, sites.len());
                sites.push(Site {
                    file: file.path.display().to_string(),
                    line: unit.source.line(node.span().start),
                    function: node
                        .item()
                        .declared_name()
                        .map(|name| name.text().to_str_lossy().into_owned())
                        .unwrap_or_default(),
                    text: node.text().to_str_lossy().split_whitespace().collect::<Vec<_>>().join(" "),
                    is_signed,
                });
                Some(Template::new(text, [node]).needing(printer()))
            })
        })
    };
    let files = program
        .files
        .iter()
        .map(|file| if is_c(file) { SourceFile::new(&file.path, watch_file(file)) } else { file.clone() });
    Instrumented { program: Program { files: files.collect() }, sites }
}

/// Splits what an instrumented program printed into its own output and its values, each with its site.
pub fn separate(output: &[u8]) -> (Vec<u8>, Vec<(usize, u64)>) {
    let mut pieces = output.split_str(MARKER);
    let (mut own, mut values) = (pieces.next().unwrap_or_default().to_vec(), Vec::new());
    for piece in pieces {
        let (line, rest) = piece.split_once_str("\n").unwrap_or((piece, b""));
        let value = || {
            let mut fields = line.to_str().ok()?.split_whitespace();
            let site = fields.next()?.parse().ok()?;
            let mut half = || u64::from_str_radix(fields.next()?, 16).ok();
            Some((site, half()? << 32 | half()?))
        };
        values.extend(value());
        own.extend(rest);
    }
    (own, values)
}

impl Instrumented {
    /// The first wrong value of each site, in the order in which the reference computes them.
    ///
    /// Sites are compared one by one, since two compilers may evaluate the operands of one expression in either order.
    pub fn differences(&self, reference: &[(usize, u64)], faulty: &[(usize, u64)]) -> Vec<Difference> {
        let mut actual = HashMap::<usize, Vec<u64>>::new();
        faulty.iter().for_each(|(site, value)| actual.entry(*site).or_default().push(*value));
        let (mut reached, mut reported, mut differences) = (HashMap::<usize, usize>::new(), HashSet::new(), Vec::new());
        for &(index, expected) in reference {
            let occurrence = *reached.entry(index).and_modify(|count| *count += 1).or_insert(1);
            let found = actual.get(&index).and_then(|values| values.get(occurrence - 1)).copied();
            let is_cut_off = found.is_none() && faulty.len() >= LONGEST_TRACE;
            if let Some(site) =
                self.sites.get(index).filter(|_| found != Some(expected) && !is_cut_off && reported.insert(index))
            {
                let number = |bits| number(bits, site.is_signed);
                differences.push(Difference {
                    site: site.clone(),
                    occurrence,
                    expected: number(expected),
                    actual: found.map(number),
                });
            }
        }
        differences
    }
}
