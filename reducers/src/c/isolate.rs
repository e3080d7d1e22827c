//! Replaces `main` by the program's integer operations, each on its own with operands that it had.
//!
//! A compiler that gets one operation wrong often does so anywhere. Then the operations are independent statements,
//! and finding the faulty one is a plain bisection with nothing left to untangle.

use nub_languages::c::{Kind, Node, Role, SymbolKind};
use nub_languages::lexer::Span;
use rustc_hash::FxHashSet;

use super::cuts::copy_with;
use super::observe::Value;
use super::output::{length_modifier, printer};
use super::view::View;
use crate::document::{Fragment, Splice};

const MOST_OPERATIONS: usize = 1500;
/// A larger formula is taken one operator at a time.
const FORMULA_TOKENS: usize = 40;

/// The one or two watched values that an operation is computed from.
pub fn inputs(node: Node<'_>) -> Option<Vec<Node<'_>>> {
    let formula = matches!(node.kind(), Kind::Binary | Kind::Conditional).then(|| formula_variables(node)).flatten();
    let inputs = match node.kind() {
        _ if formula.is_some() => formula?,
        Kind::Binary if !matches!(node.operator(), b"&&" | b"||") => node.children().map(Node::bare).collect(),
        Kind::Unary => vec![node.child(Role::Operand)?.bare()],
        Kind::Cast => vec![node.child(Role::Value)?.bare()],
        _ => return None,
    };
    let varying: Vec<Node<'_>> = inputs.into_iter().filter(|input| input.constant().is_none()).collect();
    Some(varying).filter(|varying| !varying.is_empty() && varying.iter().all(|input| input.ty().is_integer()))
}

/// The first use of each variable in plain arithmetic on at most two, such as a rotation or a minimum.
fn formula_variables(node: Node<'_>) -> Option<Vec<Node<'_>>> {
    use Kind::{Binary, Cast, Conditional, Identifier, Literal, Paren, Specifiers, TypeName, Unary};
    if node.span().len() > FORMULA_TOKENS {
        return None;
    }
    let mut variables: Vec<Node<'_>> = Vec::new();
    for part in node.subtree() {
        match part.kind() {
            Identifier if variables.iter().all(|known| known.text() != part.text()) => variables.push(part),
            Identifier | Binary | Cast | Conditional | Literal | Paren | Specifiers | TypeName | Unary => {}
            _ => return None,
        }
    }
    (variables.len() <= 2).then_some(variables)
}

pub fn replay(view: &View<'_>) -> Option<Vec<Splice>> {
    let (unit, observed) = (view.unit, view.observed?);
    let main = unit.definition(view.symbols(SymbolKind::Function).find(|symbol| &*symbol.name == b"main")?)?;
    let body = main.child(Role::Body).filter(|body| !view.is_protected(body.span()))?;
    let print = printer(view).map(|(name, _)| name);
    let total = view.fresh_name(0);
    let (mut variables, mut statements) = (String::new(), Vec::<Fragment>::new());
    let mut seen = FxHashSet::default();
    for node in unit.nodes() {
        let (Some(inputs), Some(length)) = (inputs(node), length_modifier(node)) else { continue };
        let Some(types) = inputs.iter().map(|input| unit.spell(&input.ty().value(), "")).collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        let places = places(node, &inputs);
        let is_input = |index: &usize| places.iter().any(|(place, _)| place.indices().contains(index));
        let is_number = |text: &&[u8]| text.first().is_some_and(u8::is_ascii_digit);
        let rest = node.span().indices().filter(|index| !is_input(index)).map(|index| unit.source.text(index));
        let shape: Vec<&[u8]> = rest.filter(|text| !is_number(text) && !matches!(*text, b"(" | b")")).collect();
        // Compilers have special code for some operators with a constant on the right.
        let has_special_cases = inputs.len() == 2 && matches!(node.operator(), b"/" | b"%" | b"*" | b"<<" | b">>");
        let variants = observed.samples(node).iter().flat_map(|sample| [(sample, false), (sample, true)]);
        for (&(kind, operands), is_fixed) in variants.filter(|&(_, is_fixed)| has_special_cases || !is_fixed) {
            if seen.len() >= MOST_OPERATIONS || !seen.insert((shape.clone(), types.clone(), kind, is_fixed)) {
                continue;
            }
            let mut operand = |index: usize| {
                let (ty, name) = (&types[index], view.fresh_name(2 * seen.len() + index));
                let value = Value { bits: operands[index], is_steady: true }.literal(inputs[index].ty());
                if is_fixed && index == 1 {
                    return format!("(({ty}){value})");
                }
                variables += &format!("{ty} {name} = {value};\n");
                name
            };
            let operands: Vec<String> = (0..inputs.len()).map(&mut operand).collect();
            let parts: Vec<_> =
                places.iter().map(|&(place, input)| (place, vec![operands[input].as_str().into()])).collect();
            let opening = match print {
                Some(print) => format!("\n{print}(\"%{length}d\\n\", "),
                None => format!("\n{total} = {total} * 3 + ("),
            };
            statements.extend([vec![opening.into()], copy_with(node.span(), &parts), vec![");".into()]].concat());
        }
    }
    let ending = if print.is_some() { "0".to_owned() } else { format!("{total} ^ {total} >> 32") };
    let with = [vec!["{".into()], statements, vec![format!("\nreturn {ending};\n}}").into()]].concat();
    let globals = Splice::insert(main.span().start, format!("unsigned long long {total};\n{variables}"));
    (!seen.is_empty()).then(|| vec![globals, Splice { span: body.span(), with }])
}

/// Where each input stands in an operation, in order.
fn places(node: Node<'_>, inputs: &[Node<'_>]) -> Vec<(Span, usize)> {
    let is_formula = inputs.iter().all(|input| input.is(Kind::Identifier));
    let place = |part: Node<'_>| {
        let is_input = |input: &Node<'_>| {
            *input == part || (is_formula && part.is(Kind::Identifier) && part.text() == input.text())
        };
        Some((part.span(), inputs.iter().position(is_input)?))
    };
    node.subtree().filter_map(place).collect()
}
