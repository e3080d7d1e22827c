//! Moves that put a function's body in place of its calls.

use nub_languages::c::{Kind, Node, Role, Symbol, Type};
use nub_languages::lexer::Span;

use super::cuts::{bracketed, copy_with, delete_symbol, parameters};
use super::passes::INLINE;
use super::position::{enclosing_statement, is_discarded, is_place, operands};
use super::view::View;
use crate::document::{Fragment, Splice};
use crate::language::Move;

struct Callee<'a> {
    view: &'a View<'a>,
    definition: Node<'a>,
    body: Node<'a>,
    parameters: Vec<Node<'a>>,
    result: Type,
}

pub fn moves<'a>(view: &'a View<'a>, symbol: &'a Symbol, moves: &mut Vec<Move>) -> Option<()> {
    let definition = view.unit.definition(symbol)?;
    let calls =
        view.calls(symbol).filter(|calls| !calls.is_empty() && calls.iter().all(|call| call.item() != definition))?;
    let list = parameters(definition.declared_name()?)?;
    let callee = Callee {
        view,
        definition,
        body: definition.child(Role::Body)?,
        parameters: list.children().filter(|parameter| !parameter.ty().is_void()).collect(),
        result: symbol.ty.signature()?.result.clone(),
    };
    if !callee.parameters.iter().all(|parameter| parameter.is(Kind::Parameter))
        || calls.iter().any(|call| operands(*call).len() != callee.parameters.len())
    {
        return None;
    }
    let name = definition.declared_name()?.span().start;
    let mut offer = |risk, variant, splices: Vec<Splice>| {
        moves.push(
            Move::new(&INLINE, risk, [splices, delete_symbol(view.unit, symbol)].concat())
                .keeping_meaning()
                .worth(3.0)
                .at(name, variant),
        );
    };
    if let Some(value) = callee.only_expression() {
        for (risk, casts) in [(0.08, true), (0.45, false)] {
            offer(
                risk,
                usize::from(casts),
                calls.iter().map(|call| callee.substitute(*call, value, casts, &calls)).collect(),
            );
        }
    } else if let [call] = calls[..] {
        offer(if symbol.is_static || view.runs { 0.12 } else { 0.3 }, 2, callee.expand(call)?);
    }
    Some(())
}

impl<'a> Callee<'a> {
    /// The one expression of a body that leaves its parameters alone.
    fn only_expression(&self) -> Option<Node<'a>> {
        let statement = self.body.first_child().filter(|only| only.following_siblings().next().is_none())?;
        let symbols = self.parameters.iter().filter_map(|parameter| parameter.declared_name()?.symbol());
        let changes_parameter =
            symbols.flat_map(|symbol| self.view.unit.uses(symbol)).any(|user| is_place(user) && user.ty().is_scalar());
        statement
            .first_child()
            .filter(|_| matches!(statement.kind(), Kind::Return | Kind::ExpressionStatement) && !changes_parameter)
    }

    fn converted(&self, inner: Vec<Fragment>, from: &Type, to: &Type, casts: bool) -> Vec<Fragment> {
        let cast =
            self.view.unit.spell(&to.value(), "").filter(|_| casts && to.is_scalar() && from.value() != to.value());
        [vec![cast.map_or("((".to_owned(), |cast| format!("(({cast})(")).into()], inner, vec!["))".into()]].concat()
    }

    /// The call replaced by `value`, with calls among its arguments replaced likewise.
    fn substitute(&self, call: Node<'a>, value: Node<'a>, casts: bool, calls: &[Node<'a>]) -> Splice {
        let mut parts = Vec::new();
        for (parameter, argument) in self.parameters.iter().zip(operands(call)) {
            let mut nested: Vec<(Span, Vec<Fragment>)> = Vec::new();
            for inner in calls.iter().filter(|inner| argument.span().contains(inner.span())).take(4) {
                if nested.last().is_none_or(|(last, _)| last.end <= inner.span().start) {
                    nested.push((inner.span(), self.substitute(*inner, value, casts, calls).with));
                }
            }
            let is_small = argument.constant().is_some_and(|constant| (0..128).contains(&constant))
                && parameter.ty().promoted() == Type::int();
            let with =
                self.converted(copy_with(argument.span(), &nested), argument.ty(), parameter.ty(), casts && !is_small);
            let uses = parameter
                .declared_name()
                .and_then(Node::symbol)
                .into_iter()
                .flat_map(|symbol| self.view.unit.uses(symbol));
            parts.extend(uses.map(|user| (user.span(), with.clone())));
        }
        parts.sort_by_key(|(span, _)| *span);
        let is_stored_alike = call
            .wrapped()
            .parent()
            .is_some_and(|parent| parent.is(Kind::Assign) && parent.operator() == b"=" && *parent.ty() == self.result);
        let with = self.converted(
            copy_with(value.span(), &parts),
            value.ty(),
            &self.result,
            casts && !is_discarded(call) && !is_stored_alike,
        );
        Splice { span: call.span(), with }
    }

    /// The body placed before the statement that holds the call.
    fn expand(&self, call: Node<'a>) -> Option<Vec<Splice>> {
        let statement = enclosing_statement(call).filter(|statement| {
            !statement.kind().is_loop() && !statement.parent_is(Kind::For)
                || statement.role() == Role::Body && !statement.kind().is_loop()
        })?;
        let caller = call.item();
        let last = self.body.children().last().filter(|last| last.is(Kind::Return));
        let mut parts = self.renames(caller);
        for exit in self.body.subtree().filter(|node| node.is(Kind::Return) && Some(*node) != last) {
            let is_tail =
                statement.following_siblings().next().is_none() && statement.parent()?.parent() == Some(caller);
            let returns_alike = caller.declared_name()?.ty().signature()?.result == self.result;
            if !(is_tail && returns_alike) {
                // The rest of the caller is skipped, which a test that only compiles does not mind.
                let is_void = caller.declared_name()?.ty().signature()?.result.is_void();
                parts.retain(|(span, _)| !exit.span().contains(*span));
                parts.push((
                    exit.span(),
                    vec![(!self.view.runs).then_some(if is_void { "return;" } else { "return 0;" })?.into()],
                ));
            }
        }
        parts.sort_by_key(|(span, _)| *span);
        let is_scoped = !statement.is(Kind::Declaration);
        let mut before: Vec<Fragment> = vec![if is_scoped { "{ " } else { "" }.into()];
        for (parameter, argument) in self.parameters.iter().zip(operands(call)) {
            before.extend(
                [
                    copy_with(parameter.span(), &parts),
                    vec![" = ".into()],
                    bracketed(argument.span()),
                    vec!["; ".into()],
                ]
                .concat(),
            );
        }
        let inside = self.body.span();
        before.extend(copy_with(
            Span::new(inside.start + 1, last.map_or(inside.end - 1, |last| last.span().start)),
            &parts,
        ));
        let value = match last.and_then(Node::first_child) {
            Some(value) => {
                self.converted(copy_with(value.span(), &parts), value.ty(), &self.result, !is_discarded(call))
            }
            None => vec!["0".into()],
        };
        let mut splices = vec![
            Splice { span: Span::before(statement.span().start), with: before },
            Splice { span: call.span(), with: value },
        ];
        splices.extend(is_scoped.then(|| Splice::insert(statement.span().end, " }")));
        Some(splices)
    }

    /// New names for the callee's own variables and labels where the caller has the same.
    fn renames(&self, caller: Node<'a>) -> Vec<(Span, Vec<Fragment>)> {
        let taken: rustc_hash::FxHashSet<&[u8]> = self.view.unit.source.words(caller.span()).collect();
        let rename = |node: Node<'a>| {
            let symbol = node
                .symbol()
                .filter(|symbol| node.span().len() == 1 && !symbol.is_global && taken.contains(&*symbol.name))?;
            let declared = self.view.unit.declarations(symbol).next().filter(|name| name.item() == self.definition)?;
            Some((node.span(), vec![self.view.fresh_name(declared.span().start).into()]))
        };
        self.definition.subtree().filter_map(rename).collect()
    }
}
