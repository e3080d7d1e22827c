//! Rewrites that repair a candidate or drop what has no meaning. They follow every edit without a test of their own.

use nub_languages::c::{Form, Kind, Node, Role, SymbolKind};
use nub_languages::lexer::{Span, TokenKind};
use rustc_hash::FxHashMap;

use super::cuts::{defines_type, delete_declarators, delete_statement, hoist};
use super::position::{gives_block_its_value, is_discarded, precedence, required_precedence};
use super::view::View;
use crate::document::Splice;

pub struct Tidier<'a> {
    view: &'a View<'a>,
    name_counts: FxHashMap<&'a [u8], u32>,
}

/// Each element is applied whole or not at all. Outer nodes come first.
pub fn rewrites(view: &View<'_>) -> Vec<Vec<Splice>> {
    let tidier = Tidier { view, name_counts: view.name_counts() };
    let mut rewrites: Vec<Vec<Splice>> = view.unit.nodes().filter_map(|node| tidier.rewrite(node)).collect();
    rewrites.extend(super::packing::rewrite(view.unit));
    rewrites.retain(|splices| !splices.is_empty() && !splices.iter().any(|splice| view.is_protected(splice.span)));
    rewrites
}

/// Jumps and labels that an edit left without their other half, and formats that no longer fit their values.
pub fn repairs(view: &View<'_>) -> Vec<Vec<Splice>> {
    let repair = |node: Node<'_>| {
        let is_inside = |allowed: fn(Kind) -> bool| node.ancestors().map(Node::kind).any(allowed);
        let is_stray = match node.kind() {
            Kind::Goto => node.first_child()?.symbol().is_none(),
            Kind::Break => !is_inside(|kind| kind.is_loop() || kind == Kind::Switch),
            Kind::Continue => !is_inside(Kind::is_loop),
            Kind::Call if view.runs => return Some(vec![super::output::repair(node)?]),
            Kind::Case if !is_inside(|kind| kind == Kind::Switch) => {
                let first = node.children().find(|child| child.role() != Role::Value);
                let end = first.map_or(node.span().end, |first| first.span().start);
                return Some(vec![Splice::delete(Span::new(node.span().start, end))]);
            }
            Kind::Case => {
                node.children().all(|child| child.role() == Role::Value) && node.following_siblings().next().is_none()
            }
            _ => false,
        };
        is_stray.then(|| vec![delete_statement(node)])
    };
    view.unit.nodes().filter_map(repair).collect()
}

pub fn is_empty_statement(node: Node<'_>) -> bool {
    node.is(Kind::ExpressionStatement) && node.first_child().is_none()
}

fn has_label(node: Node<'_>) -> bool {
    node.subtree().any(|inner| matches!(inner.kind(), Kind::Labelled | Kind::Case))
}

/// An `else` after this statement would attach to an `if` inside it.
fn ends_in_open_if(node: Node<'_>) -> bool {
    match node.kind() {
        Kind::If => node.child(Role::Alternative).is_none_or(ends_in_open_if),
        Kind::Else | Kind::For | Kind::While | Kind::Labelled => node.children().last().is_some_and(ends_in_open_if),
        _ => false,
    }
}

impl Tidier<'_> {
    fn rewrite(&self, node: Node<'_>) -> Option<Vec<Splice>> {
        match node.kind() {
            Kind::Block => self.block(node),
            Kind::ExpressionStatement => expression_statement(node, self.view.runs),
            Kind::If => branch(node),
            Kind::For => for_loop(node),
            Kind::While => (node.child(Role::Condition)?.constant() == Some(0) && !has_label(node))
                .then(|| vec![delete_statement(node)]),
            Kind::Else => node.first_child().is_some_and(is_empty_statement).then(|| vec![Splice::delete(node.span())]),
            Kind::Labelled => self.label(node),
            Kind::Return | Kind::Goto | Kind::Break | Kind::Continue => jump(node),
            Kind::Function => self.result_type(node),
            Kind::Declaration => prototype(node).or_else(|| repetition(node)),
            Kind::Member
                if node.children().count() == 1 && node.first_child()?.ty().is_scalar() && !defines_type(node) =>
            {
                Some(vec![delete_statement(node)])
            }
            Kind::Members => super::padding::rewrite(node),
            kind if kind.is_expression() => expression(node).or_else(|| super::fold::rewrite(node)),
            _ => None,
        }
    }

    fn block(&self, block: Node<'_>) -> Option<Vec<Splice>> {
        let parent =
            block.parent().filter(|parent| !matches!(parent.kind(), Kind::Function | Kind::Switch | Kind::Paren))?;
        let span = block.span();
        let inside = Span::new(span.start + 1, span.end - 1);
        if inside.is_empty() {
            return Some(vec![delete_statement(block)]);
        }
        let source = &self.view.unit.source;
        let mut declarations = block.children().filter(|child| !child.kind().is_statement());
        let can_unwrap = if parent.is(Kind::Block) {
            let is_unique = |name: Node<'_>| self.name_counts.get(name.text()) == Some(&1);
            declarations.all(|declaration| declaration.declarators().filter_map(Node::declared_name).all(is_unique))
        } else {
            let only = block.first_child().filter(|only| only.span() == inside && only.kind().is_statement())?;
            let else_follows = source.text(span.end) == b"else" || parent.is(Kind::Do);
            !(else_follows && ends_in_open_if(only))
        };
        let starts_with_pragma = source.kind(inside.start) == Some(TokenKind::Directive);
        (can_unwrap && !starts_with_pragma).then(|| Splice::around(span, inside, "", ""))
    }

    fn label(&self, node: Node<'_>) -> Option<Vec<Splice>> {
        let label = node.first_child()?.symbol()?;
        let is_named = self.view.is_anchored(label) || self.view.context.directive_words.contains(&*label.name);
        (label.uses.is_empty() && !is_named)
            .then(|| Splice::around(node.span(), node.children().last().unwrap_or(node).span(), "", ""))
    }

    /// A function that returns nothing, and whose result nobody reads, is `void`, unless that changes how it is called.
    fn result_type(&self, function: Node<'_>) -> Option<Vec<Splice>> {
        let symbol = function.declared_name()?.symbol()?;
        let result = &symbol.ty.signature()?.result;
        if !result.is_scalar() || &*symbol.name == b"main" || function.subtree().any(|node| node.is(Kind::Return)) {
            return None;
        }
        self.view
            .calls(symbol)?
            .into_iter()
            .all(is_discarded)
            .then(|| super::functions::with_result(self.view, symbol, &Form::Void.into()))?
    }
}

fn expression_statement(statement: Node<'_>, runs: bool) -> Option<Vec<Splice>> {
    let is_needless = match statement.first_child() {
        _ if gives_block_its_value(statement) => false,
        Some(value) if runs && super::output::prints_only_constants(value) => true,
        Some(value) if value.operator() == b"&&" && value.has_effects() => return as_branch(statement, value),
        // A name that is not declared may be a macro.
        Some(value) => {
            !value.has_effects() && !value.subtree().any(|node| node.is(Kind::Identifier) && node.symbol().is_none())
        }
        None if statement.parent_is(Kind::Case) => {
            let is_statement = |next: Node<'_>| next.kind().is_statement();
            let next =
                statement.following_siblings().next().or_else(|| statement.parent()?.following_siblings().next());
            return next.is_some_and(is_statement).then(|| vec![Splice::delete(statement.span())]);
        }
        None => statement.parent().is_none_or(|parent| parent.is(Kind::Block)),
    };
    is_needless.then(|| vec![delete_statement(statement)])
}

/// `a && (b);` becomes `if (a) b;`, which is no longer and which the passes for statements can work on.
fn as_branch(statement: Node<'_>, both: Node<'_>) -> Option<Vec<Splice>> {
    let action = both.child(Role::Right).filter(|action| action.is(Kind::Paren) && action.has_effects())?;
    Some(vec![
        Splice::insert(statement.span().start, "{ if ("),
        Splice::replace(Span::new(both.operator_token(), action.span().start), ") "),
        Splice::replace(Span::new(action.span().end, statement.span().end), "; }"),
    ])
}

fn branch(node: Node<'_>) -> Option<Vec<Splice>> {
    let (test, body) = (node.child(Role::Condition)?, node.child(Role::Body)?);
    let alternative = node.child(Role::Alternative).and_then(Node::first_child);
    match (test.constant(), alternative) {
        (Some(0), None) if !has_label(body) => Some(vec![delete_statement(node)]),
        (Some(0), Some(other)) if !has_label(body) => Some(Splice::around(node.span(), other.span(), "{", "}")),
        (Some(value), _) if value != 0 && !alternative.is_some_and(has_label) => {
            Some(Splice::around(node.span(), body.span(), "{", "}"))
        }
        (_, None) if is_empty_statement(body) => Some(Splice::around(node.span(), test.span(), "", ";")),
        _ => None,
    }
}

fn for_loop(node: Node<'_>) -> Option<Vec<Splice>> {
    let is_clause = |child: &Node<'_>| matches!(child.role(), Role::Initialiser | Role::Step);
    if let Some(clause) =
        node.children().filter(is_clause).find(|clause| clause.kind().is_expression() && !clause.has_effects())
    {
        return Some(vec![Splice::delete(clause.span())]);
    }
    let head = Span::new(node.span().start, node.child(Role::Body)?.span().start);
    let head = Span::new(head.start, head.indices().rfind(|&index| node.unit.source.text(index) == b")")? + 1);
    node.children().all(|child| !is_clause(&child)).then(|| match node.child(Role::Condition) {
        Some(test) => Splice::around(head, test.span(), "while (", ")"),
        None => vec![Splice::replace(head, "while (1)")],
    })
}

fn jump(node: Node<'_>) -> Option<Vec<Splice>> {
    let block = node.parent().filter(|parent| parent.is(Kind::Block));
    let Some(next) = node.following_siblings().next().filter(|_| block.is_some()) else {
        let owner = block.map_or(node.parent(), Node::parent)?;
        let is_implied = (node.is(Kind::Continue) && owner.kind().is_loop())
            || (node.is(Kind::Return) && node.span().len() == 2 && owner.is(Kind::Function));
        return is_implied.then(|| vec![delete_statement(node)]);
    };
    if node.is(Kind::Goto) && next.is(Kind::Labelled) && next.first_child()?.text() == node.first_child()?.text() {
        return Some(vec![delete_statement(node)]);
    }
    let unreachable = node.following_siblings().take_while(|later| !has_label(*later));
    Some(unreachable.filter(|later| later.kind().is_statement()).map(delete_statement).collect())
}

/// A declaration of a function that is defined before any use.
fn prototype(declaration: Node<'_>) -> Option<Vec<Splice>> {
    let unit = declaration.unit;
    let name = declaration.declared_name()?;
    let symbol = name.symbol().filter(|symbol| symbol.kind == SymbolKind::Function)?;
    let definition = unit.definition(symbol)?;
    let is_static = |owner: Node<'_>| {
        owner.child(Role::Type).is_some_and(|ty| unit.source.words(ty.span()).any(|word| word == b"static"))
    };
    let is_needless =
        symbol.uses.first().is_none_or(|&first| first > definition.index) && is_static(definition) == symbol.is_static;
    is_needless.then(|| {
        delete_declarators(declaration, defines_type(declaration), |declarator| declarator == name.declarator())
    })
}

/// A global declaration that only repeats the first.
fn repetition(declaration: Node<'_>) -> Option<Vec<Splice>> {
    let symbol = declaration.declared_name()?.symbol().filter(|_| declaration.parent().is_none())?;
    let first = declaration.unit.declarations(symbol).next()?.item();
    (first != declaration && first.text() == declaration.text()).then(|| vec![delete_statement(declaration)])
}

fn expression(node: Node<'_>) -> Option<Vec<Splice>> {
    let operand = || node.child(Role::Operand).map(Node::bare);
    match node.kind() {
        Kind::Paren if !node.is_syntax_paren() => {
            let inner = node.first_child().filter(|inner| inner.kind().is_expression())?;
            let may_be_macro = inner.is(Kind::Identifier) && inner.symbol().is_none();
            let is_needless = precedence(node.bare()) >= required_precedence(node) && !may_be_macro;
            is_needless.then(|| Splice::around(node.span(), inner.span(), "", ""))
        }
        Kind::Comma if !node.child(Role::Left)?.has_effects() => Some(hoist(node, node.child(Role::Right)?)),
        Kind::Comma if is_discarded(node) && !node.child(Role::Right)?.has_effects() => {
            Some(hoist(node, node.child(Role::Left)?))
        }
        Kind::Indirect => {
            let inner = operand().filter(|inner| inner.is(Kind::Indirect) && inner.operator() != node.operator())?;
            Some(hoist(node, inner.first_child()?))
        }
        Kind::Select if node.operator() == b"->" => {
            let base = node.child(Role::Operand)?;
            let object = operand().filter(|base| base.is_address())?.first_child()?;
            Some(Splice::around(Span::new(base.span().start, node.operator_token() + 1), object.span(), "(", ")."))
        }
        Kind::Cast => {
            let value = node.child(Role::Value)?;
            let is_bit_field = value.bare().is(Kind::Select);
            (node.ty().is_arithmetic() && *node.ty() == value.ty().value() && !is_bit_field).then(|| hoist(node, value))
        }
        Kind::Conditional => {
            let taken = if node.child(Role::Condition)?.constant()? == 0 { Role::Alternative } else { Role::Body };
            node.child(taken).filter(|branch| branch.ty().promoted() == *node.ty()).map(|branch| hoist(node, branch))
        }
        _ => None,
    }
}
