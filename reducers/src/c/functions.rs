//! Moves that delete functions, or parts of their signatures.

use nub_languages::c::{Form, Kind, Node, Role, Symbol, SymbolKind, Type};
use nub_languages::lexer::Span;

use super::cuts::{child_spans, defines_type, delete_elements, delete_statement, delete_symbol, parameters, run_first};
use super::passes::{FUNCTIONS, SIGNATURES, TIDY};
use super::position::{is_base, is_discarded, operands};
use super::view::{View, name_of};
use crate::document::{Fragment, Splice};
use crate::language::Move;

pub fn moves(view: &View<'_>, symbol: &Symbol, is_detailed: bool, moves: &mut Vec<Move>) {
    let definition = view.unit.definition(symbol);
    let calls = view.calls(symbol);
    moves.extend(calls.as_deref().and_then(|calls| delete_with_calls(view, symbol, calls)));
    if view.is_anchored(symbol) && symbol.uses.is_empty() && !(view.runs && &*symbol.name == b"main") {
        moves.push(Move::new(&FUNCTIONS, 1.5, delete_symbol(view.unit, symbol)));
    }
    if let Some(definition) = definition {
        moves.extend(empty_body(symbol, definition));
        moves.extend(delete_body(view, symbol, definition));
    }
    if !is_detailed {
        return;
    }
    for name in view.unit.declarations(symbol) {
        moves.extend(shorten_parameter_list(view, name));
    }
    let Some(calls) = calls else { return };
    moves.extend(drop_result(view, symbol, definition, &calls));
    moves.extend(definition.and_then(|definition| make_result(view, symbol, definition)).into_iter().flatten());
    // A library function that is run must keep its real signature.
    if definition.is_some() || !view.runs {
        drop_parameters(view, symbol, definition, &calls, moves);
    }
    if definition.is_none() && !view.runs {
        moves.extend(share_declaration(view, symbol));
    }
    if definition.is_none() && has_builtin(&symbol.name) {
        let builtin = format!("__builtin_{}", name_of(symbol));
        let splices = view.unit.uses(symbol).map(|user| Splice::replace(user.span(), builtin.clone())).collect();
        moves.push(Move::new(&SIGNATURES, 0.5, splices).keeping_meaning());
    }
}

/// To a compiler, one function without a body is much like another of the same type.
fn share_declaration(view: &View<'_>, symbol: &Symbol) -> Option<Move> {
    let mut earlier = view.symbols(SymbolKind::Function).take_while(|other| !std::ptr::eq(*other, symbol)).take(8);
    let other = earlier.find(|other| other.ty == symbol.ty && view.unit.definition(other).is_none())?;
    let splices = view.unit.uses(symbol).map(|user| Splice::replace(user.span(), name_of(other))).collect();
    Some(Move::new(&FUNCTIONS, 0.25, [splices, delete_symbol(view.unit, symbol)].concat()).keeping_meaning())
}

/// Library functions that GCC and clang know without a declaration.
pub fn has_builtin(name: &[u8]) -> bool {
    matches!(
        name,
        b"printf"
            | b"abort"
            | b"memcpy"
            | b"memmove"
            | b"memset"
            | b"memcmp"
            | b"strlen"
            | b"strcmp"
            | b"malloc"
            | b"free"
    )
}

fn delete_with_calls(view: &View<'_>, symbol: &Symbol, calls: &[Node<'_>]) -> Option<Move> {
    let is_replaceable = |call: &Node<'_>| is_discarded(*call) || (call.ty().is_scalar() && !is_base(*call));
    let mut splices: Vec<Splice> = calls.iter().map(|call| Splice::replace(call.span(), "0")).collect();
    splices.extend(delete_symbol(view.unit, symbol));
    let is_worth_offering = calls.len() != 1 || !(symbol.is_static || view.runs);
    let risk = if calls.iter().all(|call| is_discarded(*call)) { 0.15 } else { 0.6 };
    (is_worth_offering && calls.iter().all(is_replaceable)).then(|| Move::new(&FUNCTIONS, risk, splices))
}

fn empty_body(symbol: &Symbol, definition: Node<'_>) -> Option<Move> {
    let body = definition.child(Role::Body).filter(|body| body.children().count() > 2 && !symbol.uses.is_empty())?;
    let result = &symbol.ty.signature()?.result;
    let text = if result.is_void() { "{}" } else { result.is_scalar().then_some("{ return 0; }")? };
    Some(Move::new(&FUNCTIONS, 0.4, vec![Splice::replace(body.span(), text)]))
}

/// Leaves a declaration, whose calls the compiler cannot see through.
fn delete_body(view: &View<'_>, symbol: &Symbol, definition: Node<'_>) -> Option<Move> {
    let body = definition.child(Role::Body).filter(|_| !view.runs && !symbol.uses.is_empty())?;
    let source = &view.unit.source;
    let types = view.unit.declarations(symbol).filter_map(|name| name.declaration()?.child(Role::Type));
    let is_local_linkage =
        |index: &usize| matches!(source.text(*index), b"static" | b"inline" | b"__inline" | b"__inline__");
    let mut splices: Vec<Splice> = types
        .flat_map(|ty| ty.span().indices())
        .filter(is_local_linkage)
        .map(|index| Splice::delete(Span::token(index)))
        .collect();
    splices.push(Splice::replace(body.span(), ";"));
    Some(Move::new(&FUNCTIONS, 0.5, splices))
}

/// `(void)` becomes `()`, and a prototype loses its parameter names or all its parameters.
fn shorten_parameter_list(view: &View<'_>, name: Node<'_>) -> Vec<Move> {
    let Some(list) = parameters(name) else { return Vec::new() };
    let inside = Splice::delete(Span::new(list.span().start + 1, list.span().end - 1));
    let is_definition = name.declaration().is_some_and(|owner| owner.is(Kind::Function));
    if view.unit.source.slice(inside.span) == b"void" {
        let step = Move::new(&TIDY, 0.01, vec![inside]).keeping_meaning();
        return (!needs_prototype(view, name)).then_some(step).into_iter().collect();
    }
    if is_definition || inside.span.is_empty() {
        return Vec::new();
    }
    let names = list.children().filter_map(Node::declared_name).map(|name| Splice::delete(name.span()));
    let mut moves = vec![Move::new(&TIDY, 0.01, names.collect()).keeping_meaning()];
    moves.extend((!view.runs).then(|| Move::new(&SIGNATURES, 0.2, vec![inside]).keeping_meaning()));
    moves
}

/// Tests that run a program often refuse a call that the compiler cannot check.
fn needs_prototype(view: &View<'_>, name: Node<'_>) -> bool {
    view.runs && name.symbol().is_some_and(|symbol| !symbol.uses.is_empty())
}

/// Changes the result type in every declaration.
pub fn with_result(view: &View<'_>, symbol: &Symbol, result: &Type) -> Option<Vec<Splice>> {
    let head = format!("{}{} ", if symbol.is_static { "static " } else { "" }, view.unit.spell(result, "")?);
    let change = |name: Node<'_>| {
        let owner = name.declaration().filter(|owner| owner.declarators().count() == 1 && !defines_type(*owner))?;
        Some(Splice::replace(Span::new(owner.span().start, name.span().start), head.clone()))
    };
    view.unit.declarations(symbol).map(change).collect()
}

fn drop_result(view: &View<'_>, symbol: &Symbol, definition: Option<Node<'_>>, calls: &[Node<'_>]) -> Option<Move> {
    if symbol.ty.signature()?.result.is_void()
        || !calls.iter().all(|call| is_discarded(*call))
        || (view.runs && definition.is_none())
    {
        return None;
    }
    let mut splices = with_result(view, symbol, &Form::Void.into())?;
    for exit in definition.into_iter().flat_map(Node::subtree).filter(|node| node.is(Kind::Return)) {
        match exit.first_child() {
            Some(value) if value.has_effects() => {
                splices.extend(Splice::around(exit.span(), value.span(), "{", "; return; }"))
            }
            Some(value) => splices.push(Splice::delete(value.span())),
            None => {}
        }
    }
    // Without its result, a function that does nothing else is empty.
    let is_all = definition.and_then(|definition| definition.child(Role::Body)).is_some_and(|body| {
        !view.runs && body.subtree().all(|node| !node.kind().is_expression() || !node.has_effects())
    });
    Some(Move::new(&SIGNATURES, if is_all { 1.2 } else { 0.2 }, splices).worth(2.0))
}

/// What a function last stores, tests or passes on becomes its result, which needs nothing to keep the value alive.
/// Other statements that only kept it alive can go at the same time.
fn make_result<'a>(view: &View<'_>, symbol: &Symbol, definition: Node<'a>) -> Option<Vec<Move>> {
    let body = definition.child(Role::Body)?;
    let statement =
        body.children().last().filter(|last| matches!(last.kind(), Kind::ExpressionStatement | Kind::If))?;
    let sink = if statement.is(Kind::If) { statement } else { statement.first_child()? };
    // The result's type does the work of a cast.
    let tested =
        |test: Node<'a>| (test.child(Role::Value).filter(|_| test.is(Kind::Cast)).unwrap_or(test), test.ty().value());
    let (value, ty) = match sink.kind() {
        Kind::If => tested(sink.child(Role::Condition)?.bare()),
        Kind::Binary if matches!(sink.operator(), b"&&" | b"||") => tested(sink.child(Role::Left)?.bare()),
        Kind::Assign => (sink.child(Role::Right)?, sink.ty().value()),
        Kind::Call if operands(sink).len() == 1 => (operands(sink)[0], operands(sink)[0].ty().value()),
        Kind::Opaque if sink.text().starts_with(b"__builtin") => (sink, Type::int()),
        _ => return None,
    };
    let name = definition.declared_name().filter(|_| !view.runs && symbol.declarations.len() == 1)?;
    value.constant().is_none().then_some(())?;
    let has_exits = definition.subtree().any(|node| node.is(Kind::Return));
    let splices = vec![
        Splice::replace(Span::new(definition.span().start, name.span().start), view.unit.spell(&ty, "")? + " "),
        Splice::replace(Span::new(statement.span().start, value.span().start), "return "),
        Splice::replace(Span::new(value.span().end, statement.span().end), ";"),
    ];
    let earlier: Vec<Node<'_>> =
        body.children().filter(|child| child.kind().is_statement() && *child != statement).collect();
    let alone = match earlier[..] {
        [only] if sink == value => Some([splices.clone(), vec![delete_statement(only)]].concat()),
        _ => None,
    };
    let risk = if sink.operator() == b"=" { 0.35 } else { 0.7 };
    let step = |splices| Move::new(&SIGNATURES, risk, splices).keeping_meaning().worth(1.5);
    (symbol.ty.signature()?.result.is_void() && !has_exits)
        .then(|| [splices].into_iter().chain(alone).map(step).collect())
}

fn drop_parameters(
    view: &View<'_>,
    symbol: &Symbol,
    definition: Option<Node<'_>>,
    calls: &[Node<'_>],
    moves: &mut Vec<Move>,
) {
    let lists: Vec<Node<'_>> = view.unit.declarations(symbol).filter_map(parameters).collect();
    let arguments: Vec<Node<'_>> = calls.iter().filter_map(|call| call.child(Role::Arguments)).collect();
    let declared: Vec<Node<'_>> =
        definition.and_then(Node::declared_name).and_then(parameters).into_iter().flat_map(Node::children).collect();
    let count = lists
        .iter()
        .chain(&arguments)
        .map(|list| list.children().filter(|child| !child.ty().is_void()).count())
        .max()
        .unwrap_or(0);
    let without = |is_dropped: &dyn Fn(usize) -> bool| -> Vec<Splice> {
        let cut = |list: &Node<'_>| {
            let keeps_prototype = list.is(Kind::Parameters) && view.runs && (0..count).all(is_dropped);
            match Span::new(list.span().start + 1, list.span().end - 1) {
                inside if keeps_prototype => vec![Splice::replace(inside, "void")],
                _ => delete_elements(&child_spans(*list), is_dropped),
            }
        };
        lists.iter().chain(&arguments).flat_map(cut).collect()
    };
    let used = |position: usize| {
        declared.get(position)?.declared_name()?.symbol().filter(|parameter| !parameter.uses.is_empty())
    };
    if (0..count).filter(|&position| used(position).is_none()).count() > 1 {
        moves.push(Move::new(&SIGNATURES, 0.2, without(&|position| used(position).is_none())));
    }
    for position in 0..count {
        let mut splices = without(&|dropped| dropped == position);
        let Some((parameter, definition)) = used(position).zip(definition) else {
            let arguments = calls.iter().filter_map(|call| operands(*call).get(position).copied());
            let effects: Option<Vec<Splice>> =
                arguments.filter(|argument| argument.has_effects()).map(run_first).collect();
            if let Some(effects) = effects.filter(|effects| !effects.is_empty()) {
                let step = Move::new(&SIGNATURES, 0.2, [splices.clone(), effects].concat());
                moves.push(step.keeping_meaning().worth(3.0));
            }
            moves.push(Move::new(&SIGNATURES, 0.15, splices));
            continue;
        };
        let Some(&own) = declared.get(position) else { continue };
        let passed: Vec<Node<'_>> = calls.iter().filter_map(|call| operands(*call).get(position).copied()).collect();
        let is_portable = |value: &Node<'_>| value.subtree().filter_map(Node::symbol).all(|used| used.is_global);
        if let (Some(value), Some(body)) =
            (passed.first().filter(|value| is_portable(value)), definition.child(Role::Body))
        {
            let with = vec![own.span().into(), " = ".into(), value.span().into(), ";".into()];
            let as_local = [splices.clone(), vec![Splice { span: Span::before(body.span().start + 1), with }]].concat();
            let is_steady = passed.iter().all(|other| other.text() == value.text());
            moves
                .push(Move::new(&SIGNATURES, if is_steady { 0.2 } else { 0.6 }, as_local).keeping_meaning().worth(3.0));
        }
        if !view.runs && own.is(Kind::Parameter) {
            let is_taken = view.unit.symbols.iter().any(|other| other.is_global && other.name == parameter.name);
            let with: Vec<Fragment> = vec![own.span().into(), ";\n".into()];
            splices.push(Splice { span: Span::before(definition.span().start), with });
            moves.extend((!is_taken).then(|| Move::new(&SIGNATURES, 0.5, splices).worth(0.5)));
        }
    }
}
