//! Moves that turn elements, members and pointers into plain variables.

use nub_languages::c::{Form, Kind, Node, Role, Symbol, SymbolKind, Type};
use nub_languages::lexer::Span;
use rustc_hash::FxHashMap;

use super::cuts::{delete_initialiser, hoist, initialiser};
use super::passes::SCALARS;
use super::position::{is_base, is_written};
use super::view::View;
use crate::document::Splice;
use crate::language::Move;

/// For each access path, such as `a[1].b` or `*p`, one new variable in place of all its occurrences.
pub fn path_moves(view: &View<'_>, moves: &mut Vec<Move>) {
    let is_path = |node: &Node<'_>| {
        matches!(node.kind(), Kind::Index | Kind::Select) || (node.is(Kind::Indirect) && !node.is_address())
    };
    let mut groups: Vec<Vec<Node<'_>>> = Vec::new();
    let mut group_of = FxHashMap::default();
    for node in view.unit.nodes().filter(is_path) {
        let root = node.subtree().find_map(Node::symbol_index);
        let group = *group_of.entry((node.text(), root)).or_insert(groups.len());
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(node);
    }
    for group in groups {
        let first = group[0];
        let name = view.fresh_name(first.operator_token());
        let ty = Type { is_const: false, ..first.ty().clone() };
        let read = group.iter().find(|node| !is_written(**node));
        let value =
            view.observed.zip(read).and_then(|(observed, read)| observed.value(*read)).map(|seen| seen.literal(&ty));
        if view.runs && !ty.is_arithmetic() && read.is_some() {
            continue;
        }
        if !view.runs {
            moves.extend(through_pointer(view, &group, &name, &ty));
        }
        let Some(declaration) = view.new_global(first, &ty, &name, value).filter(|_| !ty.is_void() && !ty.is_array())
        else {
            continue;
        };
        let splices = [declaration]
            .into_iter()
            .chain(group.iter().map(|node| Splice::replace(node.span(), name.clone())))
            .collect();
        moves.push(Move::new(&SCALARS, 0.8, splices).worth(2.0).keeping_meaning().at(first.operator_token(), 0));
    }
}

/// A long path that is stored to through a pointer becomes `*p`, which may still be any other object.
fn through_pointer(view: &View<'_>, group: &[Node<'_>], name: &str, ty: &Type) -> Option<Move> {
    let first = group[0];
    let is_followed = |part: Node<'_>| is_base(part) && part.ty().is_pointer();
    let is_long = first.span().len() > 3 && first.subtree().any(is_followed);
    (is_long && ty.is_scalar() && group.iter().copied().any(is_written)).then_some(())?;
    let mut splices = vec![view.new_global(first, &ty.pointer(), name, None)?];
    splices.extend(group.iter().map(|node| Splice::replace(node.span(), format!("(*{name})"))));
    Some(Move::new(&SCALARS, 0.45, splices).worth(1.0).keeping_meaning().at(first.operator_token(), 4))
}

pub fn variable_moves(view: &View<'_>, symbol: &Symbol, moves: &mut Vec<Move>) {
    let [name] = symbol.declarations[..] else { return };
    let name = view.unit.node(name);
    match name.parent().map(Node::kind) {
        Some(Kind::ArrayDeclarator) => {
            moves.extend(drop_dimension(view, symbol, name));
            let dimensions = name.ancestors().take_while(|outer| outer.is(Kind::ArrayDeclarator)).enumerate().skip(1);
            moves.extend(dimensions.filter_map(|(depth, array)| drop_inner_dimension(view, symbol, array, depth)));
        }
        Some(Kind::PointerDeclarator) if symbol.kind != SymbolKind::Typedef => {
            moves.extend(drop_pointer(view, symbol, name))
        }
        _ => {}
    }
}

/// The expression that a use of a variable or member forms.
fn access(user: Node<'_>) -> Node<'_> {
    if user.is(Kind::Name) { user.parent().unwrap_or(user) } else { user }
}

/// `a[n]` becomes `a`, and keeps the element that its first constant index names.
fn drop_dimension(view: &View<'_>, symbol: &Symbol, name: Node<'_>) -> Option<Move> {
    let array = name.parent()?;
    let mut splices = vec![Splice::delete(Span::new(name.span().end, array.span().end))];
    let mut kept = None;
    for user in view.unit.uses(symbol).map(access) {
        let outer = user.wrapped();
        match outer.parent().filter(|_| outer.role() == Role::Operand) {
            Some(element) if element.is(Kind::Index) => {
                let index = element.child(Role::Index)?;
                let seen = || view.observed?.value(index.bare()).map(|seen| i128::from(seen.bits));
                kept = kept.or_else(|| index.constant().or_else(seen).filter(|_| !is_written(element)));
                splices.push(Splice::delete(Span::new(outer.span().end, element.span().end)));
            }
            Some(first) if first.is(Kind::Indirect) && !first.is_address() => splices.extend(hoist(first, outer)),
            _ => splices.extend(Splice::around(user.span(), user.span(), "(&", ")")),
        }
    }
    if let Some(list) = initialiser(name) {
        let element = list
            .children()
            .nth(usize::try_from(kept.unwrap_or(0)).ok()?)
            .or(list.first_child().filter(|_| !view.runs))
            .filter(|element| !element.is(Kind::Designated));
        splices.extend(element.map_or_else(
            || delete_initialiser(name).into_iter().collect(),
            |element| Splice::around(list.span(), element.span(), "", ""),
        ));
    }
    Some(Move::new(&SCALARS, 0.55, splices).keeping_meaning().at(name.span().end, 1))
}

/// `a[m][n]` becomes `a[m]`, if every use picks a fixed element of the dimension that goes.
fn drop_inner_dimension<'a>(view: &View<'a>, symbol: &'a Symbol, array: Node<'a>, depth: usize) -> Option<Move> {
    let element = |whole: Node<'a>| {
        let picks = |parent: &Node<'_>| parent.is(Kind::Index) || (parent.is(Kind::Indirect) && !parent.is_address());
        whole.wrapped().parent().filter(|parent| picks(parent) && whole.wrapped().role() == Role::Operand)
    };
    let mut splices = vec![Splice::delete(Span::new(array.inner_declarator()?.span().end, array.span().end))];
    for user in view.unit.uses(symbol).map(access) {
        let whole = (0..depth).try_fold(user, |whole, _| element(whole))?;
        let picked =
            element(whole).filter(|picked| picked.child(Role::Index).is_none_or(|at| at.constant().is_some()))?;
        splices.extend(Splice::around(picked.span(), whole.wrapped().span(), "", ""));
    }
    splices.extend(delete_initialiser(array.declared_name()?));
    let is_single = array.child(Role::Size).and_then(Node::constant) == Some(1);
    Some(Move::new(&SCALARS, if is_single { 0.1 } else { 0.55 }, splices).keeping_meaning().at(array.span().end - 1, 3))
}

/// `T *p` becomes `T p`.
fn drop_pointer(view: &View<'_>, symbol: &Symbol, name: Node<'_>) -> Option<Move> {
    let target = symbol.ty.target().filter(|target| !target.is_void() && !matches!(target.form, Form::Function(_)))?;
    let mut splices = vec![Splice::delete(Span::new(name.parent()?.span().start, name.span().start))];
    let follow = |value: Node<'_>| match value.constant() {
        Some(_) if target.is_scalar() => vec![Splice::replace(value.span(), "0")],
        _ => Splice::around(value.span(), value.span(), "*(", ")"),
    };
    if symbol.is_global {
        splices.extend(delete_initialiser(name));
    } else {
        splices.extend(initialiser(name).into_iter().flat_map(follow));
    }
    for user in view.unit.uses(symbol).map(access) {
        let outer = user.wrapped();
        let parent = outer.parent()?;
        match parent.kind() {
            Kind::Indirect if !parent.is_address() => splices.push(Splice::delete(Span::token(parent.span().start))),
            Kind::Index if outer.role() == Role::Operand => {
                splices.push(Splice::delete(Span::new(outer.span().end, parent.span().end)))
            }
            Kind::Select => splices.push(Splice::replace(Span::token(parent.operator_token()), ".")),
            Kind::Assign if outer.role() == Role::Left && parent.operator() == b"=" => {
                splices.extend(follow(parent.child(Role::Right)?))
            }
            Kind::Assign | Kind::InitDeclarator | Kind::Arguments | Kind::Return if !is_written(user) => {
                splices.extend(Splice::around(user.span(), user.span(), "&", ""));
            }
            _ => {}
        }
    }
    Some(Move::new(&SCALARS, 0.5, splices).keeping_meaning().worth(0.5).at(name.span().start - 1, 2))
}
