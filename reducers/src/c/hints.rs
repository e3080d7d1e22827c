//! Where the failure is likely to lie, going by the tool's log and by what ran.

use nub_languages::c::{Kind, Node, Role, SymbolKind, Unit};
use nub_signatures::Classification;

use super::view::View;

/// Parts of the names that LLVM and GCC give to operations, and the operator that usually gives rise to them.
const OPERATORS: [(&[&str], &str); 6] = [
    (&["div"], "/"),
    (&["rem", "mod"], "%"),
    (&["mul"], "*"),
    (&["shl", "ashift", "rot"], "<<"),
    (&["shr", "sra", "srl", "shiftrt"], ">>"),
    (&["select", "min", "max", "cmov", "if_then_else"], "?"),
];
/// The weight of the operators that the log speaks of, relative to all other code.
const OPERATOR_SHARE: f32 = 0.35;

/// For each token, how likely the failure is to need it.
pub fn weights(view: &View<'_>, failure: &Classification) -> Vec<f32> {
    // A test that looks at the text or at diagnostics may need a declaration for its own sake.
    let is_about_code = view.runs || super::is_crash(failure);
    let mut weights = code_weights(view, failure.function.as_deref(), if is_about_code { 0.1 } else { 0.3 });
    let subject = failure.signature.subject.as_deref().unwrap_or_default().to_ascii_lowercase();
    let Some((_, operator)) = OPERATORS.iter().find(|(names, _)| names.iter().any(|name| subject.contains(name)))
    else {
        return weights;
    };
    let applies = |node: &Node<'_>| {
        let written = node.operator();
        matches!(node.kind(), Kind::Binary | Kind::Assign | Kind::Conditional)
            && written.strip_suffix(b"=").unwrap_or(written) == operator.as_bytes()
    };
    let tokens: Vec<usize> = view.unit.nodes().filter(applies).map(Node::operator_token).collect();
    let scale = weights.iter().sum::<f32>() / tokens.iter().map(|&token| weights[token]).sum::<f32>().max(1.0);
    tokens.into_iter().for_each(|token| weights[token] *= 1.0 + OPERATOR_SHARE * scale);
    weights
}

/// Code weighs 1 a token. Declarations weigh less, and so does code that the log or a run speaks against.
fn code_weights(view: &View<'_>, suspect: Option<&str>, declarations: f32) -> Vec<f32> {
    let unit = view.unit;
    let mut weights = vec![declarations; unit.source.tokens.len()];
    let suspicion = suspicion(unit, suspect);
    for item in unit.items() {
        let scale = item.declared_name().and_then(Node::symbol_index).map_or(1.0, |symbol| suspicion[symbol]);
        for node in item.subtree() {
            let size = node.span().len() as f32;
            let never_ran = || view.observed.is_some_and(|observed| observed.never_ran(node));
            let weight = match node.kind() {
                Kind::Unparsed => 1.0,
                Kind::Block if node.parent_is(Kind::Function) && !never_ran() => scale,
                kind if (kind.is_statement() || kind.is_expression()) && never_ran() => 0.02,
                Kind::Declaration if node != item => 1.5 * declarations * weights[node.span().start],
                Kind::InitList if node.role() == Role::Value => weights[node.span().start] * (10.0 / size).min(1.0),
                _ if node.role() == Role::Value
                    && node.parent_is(Kind::InitDeclarator)
                    && node.constant().is_none()
                    && !node.bare().is_address() =>
                {
                    scale
                }
                _ => continue,
            };
            weights[node.span().indices()].fill(weight);
        }
    }
    weights
}

/// For each symbol: 1 for the function that the log names, less for what it calls, and little for other functions.
fn suspicion(unit: &Unit, suspect: Option<&str>) -> Vec<f32> {
    let is_suspect = |symbol: &nub_languages::c::Symbol| {
        suspect.is_some_and(|name| name.as_bytes() == &*symbol.name) && unit.definition(symbol).is_some()
    };
    let Some(first) = unit.symbols.iter().position(is_suspect) else { return vec![1.0; unit.symbols.len()] };
    let mut suspicion = vec![0.02; unit.symbols.len()];
    suspicion[first] = 1.0;
    let mut pending = vec![first];
    while let Some(caller) = pending.pop() {
        let body = unit.definition(&unit.symbols[caller]).into_iter().flat_map(Node::subtree);
        for callee in
            body.filter_map(Node::symbol_index).filter(|&callee| unit.symbols[callee].kind == SymbolKind::Function)
        {
            if suspicion[callee] < 0.1 {
                suspicion[callee] = if unit.symbols[callee].is_static { 0.7 } else { 0.15 };
                pending.push(callee);
            }
        }
    }
    suspicion
}
