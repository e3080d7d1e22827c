//! Moves that remove a variable or its initial value.

use nub_languages::c::{Kind, Node, Role, Symbol, SymbolKind};
use nub_languages::lexer::Span;

use super::cuts::{
    bracketed, child_spans, delete_elements, delete_initialiser, delete_symbol, hoist, initialiser, parameters,
    plain_declarator,
};
use super::passes::{INITIALISERS, PROPAGATE, SIGNATURES, STATEMENTS};
use super::position::{is_discarded, is_place, is_written, whole_path};
use super::view::{View, name_of};
use crate::document::{Fragment, Splice};
use crate::language::Move;

/// Merging is offered only among this many variables.
const MERGE_LIMIT: usize = 16;

pub fn moves(view: &View<'_>, symbol: &Symbol, moves: &mut Vec<Move>) {
    let Some(name) = view.unit.declarations(symbol).last() else { return };
    let uses: Vec<Node<'_>> = view.unit.uses(symbol).collect();
    if symbol.kind == SymbolKind::Variable {
        initial_value(view, symbol, name, moves);
        moves.extend(propagate_initialiser(view, symbol, name, &uses));
        moves.extend(propagate_assignment(view, symbol, &uses));
        moves.extend(assign_at_declaration(view, symbol, name, &uses));
        moves.extend(make_global(view, symbol, name));

        moves.extend(make_parameter(view, symbol, name, &uses));
    }
    moves.extend(drop_writes(view, symbol, &uses));
}

fn initial_value(view: &View<'_>, symbol: &Symbol, name: Node<'_>, moves: &mut Vec<Move>) {
    let Some(value) = initialiser(name) else { return };
    let is_zero = value.subtree().all(|node| {
        node.is(Kind::InitList) || node.is(Kind::TypeName) || node.constant() == Some(0) || !node.kind().is_expression()
    });
    if symbol.is_global || symbol.is_static {
        let risk = match (is_zero, view.runs) {
            (true, _) => 0.01,
            (false, true) => 0.6,
            (false, false) if symbol.is_static || symbol.ty.is_const => 0.4,
            (false, false) => 0.03,
        };
        moves.extend(delete_initialiser(name).map(|splice| Move::new(&INITIALISERS, risk, vec![splice])));
        moves.extend(make_unknown(view, name).filter(|_| symbol.is_global && !view.runs));
    } else if symbol.uses.first().is_some_and(|&first| assignment_to(view.unit.node(first)).is_some()) {
        moves.extend(delete_initialiser(name).map(|splice| Move::new(&INITIALISERS, 0.3, vec![splice])));
    }
    if symbol.uses.is_empty() && value.has_effects() && !value.is(Kind::InitList) {
        let declaration = name.declaration().filter(|declaration| declaration.declarators().count() == 1);
        moves.extend(
            declaration.map(|declaration| {
                Move::new(&PROPAGATE, 0.05, Splice::around(declaration.span(), value.span(), "", ";"))
            }),
        );
    }
    for list in value.subtree().filter(|node| node.is(Kind::InitList)).take(8) {
        let elements = child_spans(list);
        if elements.len() > 1 || list.first_child().is_some_and(|first| first.is(Kind::InitList)) {
            moves.push(Move::new(&INITIALISERS, 0.4, vec![Splice::replace(list.span(), "{0}")]));
        }
        for kept in [1, elements.len() / 2].into_iter().filter(|kept| (1..elements.len()).contains(kept)) {
            moves.push(Move::new(&INITIALISERS, 0.3, delete_elements(&elements, |index| index >= kept)));
        }
    }
}

/// A static variable may have a value only so that it is not known to be zero. An external one needs none.
fn make_unknown(view: &View<'_>, name: Node<'_>) -> Option<Move> {
    let mut specifiers = name.declaration()?.child(Role::Type)?.span().indices();
    let linkage = specifiers.find(|&index| view.unit.source.text(index) == b"static")?;
    let splices = vec![Splice::delete(Span::token(linkage)), delete_initialiser(name)?];
    Some(Move::new(&INITIALISERS, 0.4, splices).keeping_meaning())
}

/// The plain assignment that this use is the target of.
fn assignment_to(user: Node<'_>) -> Option<Node<'_>> {
    user.wrapped().parent().filter(|parent| is_written(user) && parent.operator() == b"=")
}

/// `value` as it is after assignment to `symbol`.
fn converted(view: &View<'_>, symbol: &Symbol, value: Node<'_>) -> Vec<Fragment> {
    let ty = symbol.ty.value();
    let is_small = value.constant().is_some_and(|constant| (0..128).contains(&constant));
    let needs_cast = ty.is_scalar() && ty != value.ty().value() && !(is_small && ty.is_arithmetic());
    match view.unit.spell(&ty, "").filter(|_| needs_cast) {
        Some(cast) => [vec![format!("(({cast})").into()], bracketed(value.span()), vec![")".into()]].concat(),
        None => bracketed(value.span()),
    }
}

/// A variable that keeps its first value is replaced by that value.
fn propagate_initialiser(view: &View<'_>, symbol: &Symbol, name: Node<'_>, uses: &[Node<'_>]) -> Option<Move> {
    let value =
        initialiser(name).filter(|value| !value.is(Kind::InitList) && (uses.len() == 1 || !value.has_effects()))?;
    if uses.is_empty() || uses.iter().any(|user| is_place(*user) && symbol.ty.is_scalar()) {
        return None;
    }
    let with = converted(view, symbol, value);
    let mut splices: Vec<Splice> = uses.iter().map(|user| Splice { span: user.span(), with: with.clone() }).collect();
    splices.extend(delete_symbol(view.unit, symbol));
    let is_opaque = symbol.ty.is_volatile || (symbol.is_global && !symbol.is_static && !symbol.ty.is_const);
    Some(
        Move::new(
            &PROPAGATE,
            if is_opaque {
                0.9
            } else if view.runs {
                0.25
            } else {
                0.08
            },
            splices,
        )
        .keeping_meaning(),
    )
}

/// `a = value; ... a` becomes `... value`.
fn propagate_assignment(view: &View<'_>, symbol: &Symbol, uses: &[Node<'_>]) -> Option<Move> {
    let (&target, reads) = uses.split_first()?;
    let assignment = assignment_to(target).filter(|assignment| is_discarded(*assignment))?;
    let value = assignment.child(Role::Right).filter(|value| reads.len() == 1 || !value.has_effects())?;
    if reads.is_empty() || reads.iter().any(|read| is_place(*read) || assignment.span().contains(read.span())) {
        return None;
    }
    let with = converted(view, symbol, value);
    let reads = reads.iter().map(|read| Splice { span: read.span(), with: with.clone() });
    let splices = [Splice::replace(assignment.span(), "0")].into_iter().chain(reads).collect();
    Some(Move::new(&PROPAGATE, if symbol.is_global { 0.5 } else { 0.2 }, splices).keeping_meaning().worth(2.0))
}

/// The first assignment to a variable becomes its initialiser.
fn assign_at_declaration(view: &View<'_>, symbol: &Symbol, name: Node<'_>, uses: &[Node<'_>]) -> Option<Move> {
    let assignment = assignment_to(*uses.first()?).filter(|assignment| is_discarded(*assignment) && uses.len() > 1)?;
    let value = assignment.child(Role::Right)?;
    if symbol.is_global {
        let is_fixed = value.constant().is_some() || value.bare().is_address();
        let whole = name.declarator().span();
        let declared = Splice {
            span: Span::new(plain_declarator(name).span().end, whole.end),
            with: vec![" = ".into(), value.span().into()],
        };
        let splices = vec![declared, Splice::replace(assignment.span(), "0")];
        return (is_fixed && view.runs).then(|| Move::new(&PROPAGATE, 0.25, splices).keeping_meaning().worth(2.0));
    }
    let declaration = name.declaration()?;
    let statement = assignment.parent().filter(|statement| match statement.kind() {
        Kind::For => {
            assignment.role() == Role::Initialiser && uses.iter().all(|user| statement.span().contains(user.span()))
        }
        kind => kind == Kind::ExpressionStatement && statement.parent() == declaration.parent(),
    });
    statement.filter(|_| !value.subtree().any(|inner| uses.contains(&inner)) && !symbol.is_static)?;
    let with = vec![declaration.child(Role::Type)?.span().into(), " ".into(), plain_declarator(name).span().into()];
    let mut splices = delete_symbol(view.unit, symbol);
    splices.push(Splice { span: Span::new(assignment.span().start, uses[0].wrapped().span().end), with });
    Some(Move::new(&PROPAGATE, 0.03, splices).keeping_meaning())
}

/// A variable that is never read loses its assignments.
fn drop_writes(view: &View<'_>, symbol: &Symbol, uses: &[Node<'_>]) -> Option<Move> {
    let mut splices = Vec::new();
    let mut covered = Span::default();
    for user in uses {
        let target = whole_path(*user);
        let Some(write) = target.wrapped().parent().filter(|_| is_written(target)) else {
            if covered.contains(user.span()) {
                continue;
            }
            return None;
        };
        match write.child(Role::Right) {
            Some(value) if value.has_effects() || !is_discarded(write) => splices.extend(hoist(write, value)),
            _ if is_discarded(write) => {
                splices.push(Splice::replace(write.span(), "0"));
                covered = write.span();
            }
            _ => return None,
        }
    }
    let is_visible = symbol.ty.is_volatile || (symbol.is_global && !symbol.is_static && !view.runs);
    let step = Move::new(&STATEMENTS, 0.06, splices);
    (!uses.is_empty() && !is_visible).then(|| step.keeping_meaning().worth(1.0))
}

/// A global starts at zero and can share a declaration, so it is often shorter than a local.
fn make_global(view: &View<'_>, symbol: &Symbol, name: Node<'_>) -> Option<Move> {
    if symbol.is_global || symbol.is_extern {
        return None;
    }
    let value = initialiser(name);
    let keeps_value = view.runs && value.is_some_and(|value| value.constant() != Some(0));
    let is_fixed =
        |value: Node<'_>| value.subtree().filter_map(Node::symbol).all(|used| used.is_global) && !value.has_effects();
    if value.is_some_and(|value| view.runs && !is_fixed(value)) {
        return None;
    }
    let declarator = if keeps_value { name.declarator() } else { plain_declarator(name) };
    let with =
        vec![name.declaration()?.child(Role::Type)?.span().into(), " ".into(), declarator.span().into(), ";\n".into()];
    let mut splices = delete_symbol(view.unit, symbol);
    splices.push(Splice { span: Span::before(name.item().span().start), with });
    Some(Move::new(&INITIALISERS, if view.runs { 0.3 } else { 0.75 }, splices).worth(0.8))
}

/// A variable that one uncalled function uses becomes its only parameter, which needs no semicolon.
fn make_parameter(view: &View<'_>, symbol: &Symbol, name: Node<'_>, uses: &[Node<'_>]) -> Option<Move> {
    let function = uses.first()?.item();
    let own = function
        .declared_name()
        .filter(|_| function.is(Kind::Function) && uses.iter().all(|user| user.item() == function))?;
    let list = parameters(own).filter(|list| {
        list.span().len() == 2 && own.symbol().is_some_and(|own| own.uses.is_empty() && &*own.name != b"main")
    })?;
    let alike = view.symbols(SymbolKind::Variable).filter(|other| other.is_global && other.ty == symbol.ty).count();
    if view.runs || !symbol.ty.is_scalar() || (symbol.is_global && alike > 1) {
        return None;
    }
    let mut splices = delete_symbol(view.unit, symbol);
    let with =
        vec![name.declaration()?.child(Role::Type)?.span().into(), " ".into(), plain_declarator(name).span().into()];
    splices.push(Splice { span: Span::before(list.span().start + 1), with });
    let is_stored = symbol.is_global && uses.iter().any(|user| is_place(*user));
    Some(Move::new(&SIGNATURES, if is_stored { 1.5 } else { 0.25 }, splices).keeping_meaning())
}

/// Moves that give one variable's uses to another of the same type.
pub fn merge_moves(view: &View<'_>, moves: &mut Vec<Move>) {
    let is_variable = |symbol: &&Symbol| {
        matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Parameter) && !symbol.uses.is_empty()
    };
    let variables: Vec<&Symbol> =
        view.unit.symbols.iter().filter(is_variable).filter(|symbol| !symbol.declarations.is_empty()).collect();
    if variables.len() > MERGE_LIMIT {
        return;
    }
    for (index, &symbol) in variables.iter().enumerate().filter(|(_, symbol)| view.is_rewritable(symbol)) {
        let reaches = |other: &Symbol| {
            let name = view.unit.node(other.declarations[0]);
            let scope = name.ancestors().find(|outer| matches!(outer.kind(), Kind::Block | Kind::For | Kind::Function));
            view.unit
                .uses(symbol)
                .all(|user| user.index > name.index && scope.is_none_or(|scope| scope.span().contains(user.span())))
        };
        // Sharing an expression with the other variable makes a merge likely to fold.
        let closeness = |other: &Symbol| {
            let statements =
                |symbol| view.unit.uses(symbol).filter_map(super::position::enclosing_statement).collect::<Vec<_>>();
            statements(symbol).iter().filter(|statement| statements(other).contains(statement)).count()
        };
        let is_alike = |other: &Symbol| other.ty == symbol.ty || (other.ty.is_integer() && symbol.ty.is_integer());
        let others = variables.iter().enumerate().filter(|&(position, other)| {
            let comes_first = position < index || other.ty != symbol.ty || other.is_global != symbol.is_global;
            position != index && comes_first && is_alike(other) && reaches(other)
        });
        let risk =
            |other: &Symbol| 0.7 + 0.5 * closeness(other).min(2) as f32 + if other.ty == symbol.ty { 0.0 } else { 0.5 };
        let mut others: Vec<&Symbol> = others.map(|(_, other)| *other).collect();
        others.sort_by(|left, right| risk(left).total_cmp(&risk(right)));
        for other in others.into_iter().take(2) {
            let splices = view.unit.uses(symbol).map(|user| Splice::replace(user.span(), name_of(other))).collect();
            moves.push(Move::new(&PROPAGATE, risk(other) + if view.runs { 0.3 } else { 0.0 }, splices).worth(-0.5));
        }
    }
}
