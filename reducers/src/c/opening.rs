//! Rewrites of a whole program that untangle its parts, so that each can then be deleted without the others.

use nub_languages::c::{Form, Kind, Node, Role, Symbol, SymbolKind, Type};
use nub_languages::lexer::Span;

use super::bets::Boldness;
use super::cuts::{delete_initialiser, delete_statement, initialiser};
use super::passes::LINKAGE;
use super::types;
use super::view::View;
use crate::document::Splice;

/// Functions smaller than this are helpers, which are better left to vanish with their last call.
const HELPER_TOKENS: usize = 120;

/// Rewrites that seldom matter to a failure and that clear the way for the search.
pub fn bold_rewrites(view: &View<'_>, boldness: Boldness) -> Vec<Splice> {
    let mut splices = match boldness {
        Boldness::Nothing => return Vec::new(),
        Boldness::Linkage if view.runs => zeroed_aggregates(view),
        Boldness::Linkage if view.context.allows(&LINKAGE) => external_linkage(view),
        _ => Vec::new(),
    };
    let typedefs =
        view.symbols(SymbolKind::Typedef).filter(|symbol| symbol.ty.is_arithmetic() && view.is_rewritable(symbol));
    let resolved =
        typedefs.filter_map(|symbol| types::typedef_move(view, symbol)).filter(|step| view.context.allows(step.pass));
    splices.extend(resolved.flat_map(|step| step.splices));
    splices.retain(|splice| !view.is_protected(splice.span));
    splices
}

/// Local arrays and structs start at zero, so that deleting a write cannot leave a read that few checks notice.
fn zeroed_aggregates(view: &View<'_>) -> Vec<Splice> {
    let is_aggregate = |ty: &Type| matches!(ty.form, Form::Array(_, Some(_)) | Form::Record(_));
    let locals = view
        .symbols(SymbolKind::Variable)
        .filter(|symbol| !symbol.is_global && !symbol.is_static && !symbol.is_extern && is_aggregate(&symbol.ty));
    let names = locals.flat_map(|symbol| view.unit.declarations(symbol)).filter(|name| initialiser(*name).is_none());
    names.map(|name| Splice::insert(name.declarator().span().end, " = {0}")).collect()
}

/// Deletes `static` from larger functions and from variables, whose values the compiler then cannot use.
fn external_linkage(view: &View<'_>) -> Vec<Splice> {
    let unit = view.unit;
    let stands_alone = |item: &Node<'_>| {
        item.declared_name().and_then(Node::symbol).is_some_and(|symbol| match symbol.kind {
            SymbolKind::Function => unit.definition(symbol).is_some_and(|body| {
                body.span().len() > HELPER_TOKENS || body.subtree().any(|node| node.kind().is_loop())
            }),
            kind => kind == SymbolKind::Variable && item.is(Kind::Declaration),
        })
    };
    let specifiers =
        unit.items().filter(stands_alone).filter_map(|item| item.child(Role::Type)).flat_map(|ty| ty.span().indices());
    let linkage = specifiers
        .filter(|&index| matches!(unit.source.text(index), b"static" | b"inline" | b"__inline" | b"__inline__"));
    let variables =
        view.symbols(SymbolKind::Variable).filter(|symbol| symbol.is_global && !is_constant_or_open(&symbol.ty));
    let values = variables.flat_map(|symbol| unit.declarations(symbol)).filter_map(delete_initialiser);
    linkage.map(Span::token).map(Splice::delete).chain(values).collect()
}

/// A constant's value is used even with external linkage, and an open array's gives its length.
fn is_constant_or_open(ty: &Type) -> bool {
    match &ty.form {
        Form::Array(element, length) => length.is_none() || is_constant_or_open(element),
        _ => ty.is_const && !ty.is_volatile,
    }
}

/// Locals of external functions become globals. Nothing is known of their values and every store is kept, so a
/// statement no longer needs those that feed it or read it.
pub fn global_locals(view: &View<'_>) -> Vec<Splice> {
    let unit = view.unit;
    let stands_alone = |item: &Node<'_>| {
        item.is(Kind::Function)
            && !view.is_protected(item.span())
            && item.declared_name().and_then(Node::symbol).is_some_and(|own| !own.is_static)
    };
    let is_plain = |node: &Node<'_>| {
        node.is(Kind::Declaration)
            && node.parent_is(Kind::Block)
            && node.subtree().all(|inner| !matches!(inner.kind(), Kind::Members | Kind::Enumerators))
    };
    let lift = |declaration: Node<'_>| {
        let (mut lifted, mut splices, mut effects) = (Vec::new(), Vec::new(), Vec::new());
        for name in declaration.declarators().map(Node::declared_name) {
            let is_local = |symbol: &&Symbol| {
                symbol.kind == SymbolKind::Variable && !symbol.is_global && view.is_rewritable(symbol)
            };
            let (name, symbol) = (name?, name?.symbol().filter(is_local)?);
            let fresh = view.fresh_name(name.span().start);
            lifted.push(view.new_global(declaration, &writable(&symbol.ty), &fresh, None)?);
            splices.extend(unit.uses(symbol).map(|user| Splice::replace(user.span(), fresh.clone())));
            effects.extend(
                initialiser(name).filter(|value| computes(*value) && symbol.ty.is_scalar()).map(|value| (fresh, value)),
            );
        }
        match &effects[..] {
            [] => splices.push(delete_statement(declaration)),
            [(name, value)] => {
                splices.extend(Splice::around(declaration.span(), value.span(), &format!("{name} = "), ";"))
            }
            _ => return None,
        }
        Some([lifted, splices].concat())
    };
    unit.items().filter(stands_alone).flat_map(Node::subtree).filter(is_plain).filter_map(lift).flatten().collect()
}

fn computes(value: Node<'_>) -> bool {
    !value.is(Kind::InitList) && value.constant().is_none() && !value.bare().is_address()
}

fn writable(ty: &Type) -> Type {
    Type { is_const: false, ..ty.clone() }
}
