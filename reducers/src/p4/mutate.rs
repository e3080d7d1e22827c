//! Random valid variants of a program, for testing a compiler.

use std::rc::Rc;

use bstr::ByteSlice;
use fastrand::Rng;
use nub_languages::lexer::{Lexing, Source};
use nub_languages::p4::includes::{Preprocessor, preamble};
use nub_languages::p4::{Kind, Node, Parser, Role, Type};
use nub_model::{OracleError, SourceFile};

use super::constants::{number, replacements, shapes_a_type};
use super::moves::Moves;
use super::passes::{BRANCHES, CONSTANTS, INLINE, OPERANDS};
use super::view::{View, is_written};
use super::{includes, sweep};
use crate::document::{Document, Fragment, Splice};

/// For each edit that is asked for.
const TRIES: usize = 60;
/// Operators that can stand for each other.
const OPERATORS: [&[&str]; 4] =
    [&["+", "-", "*", "&", "|", "^", "|+|", "|-|"], &["<", ">", "<=", ">=", "==", "!="], &["&&", "||"], &["<<", ">>"]];

#[derive(Debug, thiserror::Error)]
pub enum MutationError {
    #[error("{0}; -I names a folder of include files")]
    Preprocessor(String),
    #[error("line {line} has {fault}")]
    Invalid { line: usize, fault: &'static str },
    #[error("it has no statements to change")]
    NothingToChange,
    #[error(transparent)]
    Runner(#[from] OracleError),
}

pub fn mutate(
    file: &SourceFile,
    preprocessor: Preprocessor,
    seed: u64,
    edits: usize,
) -> Result<Vec<u8>, MutationError> {
    let preprocess = |text: &[u8]| preprocessor.run(&file.path, text)?.map_err(MutationError::Preprocessor);
    let written = Source::new(file.bytes.to_vec(), Lexing::Code);
    let marked = includes::with_lines_marked(&written, includes::EarlyMacros::Stay);
    let expanded = includes::with_lines_restored(&written, &preprocess(&marked)?);
    let source = Source::new(expanded, Lexing::Code);
    let mut parser = Parser::default();
    parser.read_includes(&preprocess(&preamble(&source))?);
    let mut view = View::new(parser.parse(&source.bytes), Rc::new(source));
    if let Some(fault) = view.unit.faults.first() {
        let line = view.source.line(view.span(view.unit.node(fault.node)).start);
        return Err(MutationError::Invalid { line, fault: fault.message });
    }
    let (mut random, mut made) = (Rng::with_seed(seed), 0);
    for _ in 0..edits.saturating_mul(TRIES) {
        let Some(splices) = (made < edits).then(|| edit(&view, &mut random)).flatten() else { continue };
        let draft = Document::new(view.source.clone()).spliced(&splices);
        let draft = draft.spliced(&sweep::stray_punctuation(&draft.source));
        let candidate = View::new(parser.parse(&draft.source.bytes), draft.source);
        if candidate.unit.faults.is_empty() && candidate.source.bytes != view.source.bytes {
            (view, made) = (candidate, made + 1);
        }
    }
    if made == 0 && edits > 0 { Err(MutationError::NothingToChange) } else { Ok(view.source.bytes.to_vec()) }
}

/// The action, function or control body whose variables a node can use. Parsers allow too little to be worth it.
fn body(node: Node<'_>) -> Option<Node<'_>> {
    node.ancestors().filter(|outer| outer.is(Kind::Block)).last().filter(|_| node.enclosing(Kind::Parser).is_none())
}

/// A value that is computed when the program runs, so that another can take its place.
fn is_operand(node: Node) -> bool {
    let is_fixed = |part: Node| {
        let is_directionless = |leader: Node| leader.is(Kind::Parameter) && leader.child(Role::Direction).is_none();
        let divides =
            part.parent().is_some_and(|outer| matches!(outer.text_of(Role::Operator), b"/" | b"%" | b"<<" | b">>"));
        part.role() == Role::Label
            || part.is(Kind::Constant)
            || part.parent_is(Kind::Index) && part.role() == Role::Index
            || divides
            || part.leaders().any(is_directionless)
    };
    let names_a_value = node.role() != Role::Base && !node.parent_is(Kind::CallStatement);
    node.is_expression() && names_a_value && !shapes_a_type(node) && !node.ancestors().chain([node]).any(is_fixed)
}

fn pick<'a>(random: &mut Rng, nodes: impl Iterator<Item = Node<'a>>) -> Option<Node<'a>> {
    random.choice(nodes.collect::<Vec<_>>())
}

fn edit(view: &View, random: &mut Rng) -> Option<Vec<Splice>> {
    let statement = view.unit.nodes().filter(|&node| node.kind().is_statement() && node.parent_is(Kind::Block));
    let statement = pick(random, statement.filter(|&node| body(node).is_some()))?;
    match random.u8(..10) {
        0 => {
            let passes = [&INLINE, &BRANCHES, &CONSTANTS, &OPERANDS];
            let pass = random.choice(passes)?;
            let moves = Moves::of(view, 0).into_iter().filter(|step| step.pass == pass);
            random.choice(moves.collect::<Vec<_>>()).map(|step| step.splices)
        }
        1..5 => {
            let node = pick(random, statement.subtree().filter(|&node| is_operand(node)))?;
            Some(vec![Splice { span: view.span(node), with: expression(view, node, random)? }])
        }
        _ => Some(vec![Splice { span: view.span(statement), with: statements(view, statement, random)? }]),
    }
}

/// Another expression of the same type.
fn expression(view: &View, node: Node, random: &mut Rng) -> Option<Vec<Fragment>> {
    let ty = node.ty();
    let peers = body(node)?.subtree().filter(|&peer| is_operand(peer) && peer.ty() == ty && !peer.is(Kind::List));
    let peer = pick(random, peers.filter(|peer| peer.is_lvalue() || !is_written(node)))?;
    let (own, other) = (view.operand(node, &[]), view.operand(peer, &[]));
    let joined = |operator: &str| {
        Some(
            [vec!["(".into()], own.clone(), vec![format!(" {operator} ").into()], other.clone(), vec![")".into()]]
                .concat(),
        )
    };
    let operator = node.text_of(Role::Operator).to_str().ok().filter(|_| node.is(Kind::Binary));
    let family = operator.and_then(|operator| OPERATORS.iter().find(|family| family.contains(&operator)));
    match (random.u8(..4), ty, family, node.child(Role::Left).zip(node.child(Role::Right))) {
        _ if is_written(node) => Some(other),
        (0, _, Some(family), Some((left, right)))
            if left.ty().is_number() || left.ty() == Type::Bool && family.len() == 2 =>
        {
            let operator = format!(" {} ", random.choice(family.iter())?);
            Some(
                [
                    vec!["(".into()],
                    view.operand(left, &[]),
                    vec![operator.into()],
                    view.operand(right, &[]),
                    vec![")".into()],
                ]
                .concat(),
            )
        }
        (1, Type::Bits { width, signed }, ..) if !replacements(node).is_empty() => {
            let most = i128::MAX >> (127 - width.saturating_sub(signed.into()).min(127));
            Some(vec![number(node, random.choice([0, 1.min(most), most / 2, most])?)?.into()])
        }
        (2, Type::Bits { .. }, ..) => joined(random.choice(OPERATORS[0])?),
        (2, Type::Bool, ..) => joined(random.choice(OPERATORS[2])?),
        _ => Some(other),
    }
}

/// What replaces a statement: itself, with something before or around it.
fn statements(view: &View, statement: Node, random: &mut Rng) -> Option<Vec<Fragment>> {
    let (body, own) = (body(statement)?, Fragment::from(view.span(statement)));
    let copy = |node: Node| Fragment::from(view.span(node));
    let values = || body.subtree().filter(|&node| is_operand(node) && node.is_lvalue() && node.ty().is_number());
    let condition = |random: &mut Rng| {
        let test = format!(" {} {}) ", random.choice(OPERATORS[1])?, random.u8(..2));
        Some(vec!["if (".into(), copy(pick(random, values())?), test.into()])
    };
    let in_function = body.parent_is(Kind::Function);
    let before = match random.u8(..5) {
        0 => return Some([condition(random)?, vec!["{ ".into(), own, " }".into()]].concat()),
        1 if !in_function => {
            [condition(random)?, vec![(*random.choice(&["{ exit; }", "{ return; }"])?).into()]].concat()
        }
        2 => {
            let is_header =
                |node: &Node| node.ty().declaration(node.unit).is_some_and(|ty| ty.text_of(Role::Keyword) == b"header");
            let names = body.subtree().filter(|node| node.is_expression() && node.is_lvalue());
            let header = pick(random, names.filter(is_header))?;
            vec![copy(header), (*random.choice(&[".setValid();", ".setInvalid();"])?).into()]
        }
        _ => {
            // Most targets apply a table only once.
            let is_plain = |node: &Node| node.subtree().all(|part| part.text() != b"apply" && !part.is(Kind::Jump));
            let others =
                body.subtree().filter(|node| matches!(node.kind(), Kind::Assignment | Kind::CallStatement | Kind::If));
            vec![copy(pick(random, others.filter(|node| is_plain(node) && !node.parent_is(Kind::For)))?)]
        }
    };
    Some([before, vec![" ".into(), own]].concat())
}
