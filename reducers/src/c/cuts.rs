//! Splices that several passes need.

use nub_languages::c::{Kind, Node, Role, Symbol, Unit};
use nub_languages::lexer::{Span, TokenKind, words};

use crate::document::{Fragment, Splice};

/// Replaces an expression by one inside it.
pub fn hoist(outer: Node<'_>, inner: Node<'_>) -> Vec<Splice> {
    Splice::around(outer.span(), inner.span(), "(", ")")
}

pub fn bracketed(span: Span) -> Vec<Fragment> {
    vec!["(".into(), span.into(), ")".into()]
}

/// Deletes a statement or declaration, leaving `;` where the syntax needs a statement.
pub fn delete_statement(node: Node<'_>) -> Splice {
    let span = with_leading_pragmas(node);
    match node.parent().map(Node::kind) {
        None | Some(Kind::Block | Kind::Members | Kind::Function) => Splice::delete(span),
        _ => Splice::replace(span, ";"),
    }
}

/// A loop with the pragmas before it. Vivado's pragmas apply to the block that they are in, so they are left out.
pub fn with_leading_pragmas(node: Node<'_>) -> Span {
    let source = &node.unit.source;
    let is_loop =
        node.kind().is_loop() || (node.is(Kind::Labelled) && node.children().any(|inner| inner.kind().is_loop()));
    let leads = |&index: &usize| {
        let line: Vec<&[u8]> = words(source.text(index)).take(3).collect();
        source.kind(index) == Some(TokenKind::Directive)
            && matches!(line[..], [b"pragma", tool, ..] if !tool.eq_ignore_ascii_case(b"HLS") || line.last() == Some(&&b"loop"[..]))
    };
    let span = node.span();
    let start = (0..span.start).rev().take_while(|index| is_loop && leads(index)).last();
    Span::new(start.unwrap_or(span.start), span.end)
}

/// Deletes elements of a comma-separated list.
pub fn delete_elements(elements: &[Span], is_deleted: impl Fn(usize) -> bool) -> Vec<Splice> {
    let last_kept = (0..elements.len()).rfind(|&index| !is_deleted(index));
    let cut = |index: usize| match elements.get(index + 1) {
        _ if last_kept.is_some_and(|kept| kept < index) => Span::new(elements[index - 1].end, elements[index].end),
        Some(next) => Span::new(elements[index].start, next.start),
        None => elements[index],
    };
    (0..elements.len()).filter(|&index| is_deleted(index)).map(|index| Splice::delete(cut(index))).collect()
}

pub fn child_spans(node: Node<'_>) -> Vec<Span> {
    node.children().map(Node::span).collect()
}

/// Whether a declaration's type defines a struct, union or enum.
pub fn defines_type(declaration: Node<'_>) -> bool {
    declaration.child(Role::Type).is_some_and(|ty| ty.child(Role::Body).is_some())
}

/// Deletes some declarators of a declaration, and the rest of it too unless `keeps_type`.
pub fn delete_declarators(
    declaration: Node<'_>,
    keeps_type: bool,
    is_deleted: impl Fn(Node<'_>) -> bool,
) -> Vec<Splice> {
    let declarators: Vec<Node<'_>> = declaration.declarators().collect();
    if !declarators.iter().all(|&declarator| is_deleted(declarator)) {
        let starts = declarators.iter().map(|declarator| declarator.span().start);
        // An element reaches to the next comma, so that a bit-field's width and attributes go with it.
        let ends = starts.clone().skip(1).map(|next| next - 1).chain([declaration.span().end - 1]);
        let spans: Vec<Span> = starts.zip(ends).map(|(start, end)| Span::new(start, end)).collect();
        return delete_elements(&spans, |index| is_deleted(declarators[index]));
    }
    let source = &declaration.unit.source;
    let ty = declaration.child(Role::Type).filter(|_| keeps_type).map(Node::span);
    let tag =
        ty.and_then(|ty| ty.indices().find(|&index| matches!(source.text(index), b"struct" | b"union" | b"enum")));
    match ty.zip(tag) {
        Some((ty, tag)) => {
            Splice::around(Span::new(ty.start, declaration.span().end - 1), Span::new(tag, ty.end), "", "")
        }
        None => vec![delete_statement(declaration)],
    }
}

/// Deletes every declaration of a symbol.
pub fn delete_symbol(unit: &Unit, symbol: &Symbol) -> Vec<Splice> {
    let delete = |name: Node<'_>| match name.declaration() {
        Some(owner) if matches!(owner.kind(), Kind::Declaration | Kind::Member) => {
            delete_declarators(owner, defines_type(owner), |declarator| declarator == name.declarator())
        }
        Some(owner) if owner.is(Kind::Function) => vec![delete_statement(owner)],
        _ => {
            let ty = name.ancestors().find(|outer| matches!(outer.kind(), Kind::Record | Kind::Enum));
            ty.filter(|ty| ty.role() != Role::Type).map(delete_statement).into_iter().collect()
        }
    };
    unit.declarations(symbol).flat_map(delete).collect()
}

/// A copy of `span` with some parts replaced. The parts are sorted and disjoint.
pub fn copy_with(span: Span, parts: &[(Span, Vec<Fragment>)]) -> Vec<Fragment> {
    let mut fragments = Vec::new();
    let mut next = span.start;
    for (part, replacement) in parts.iter().filter(|(part, _)| span.contains(*part)) {
        fragments.push(Span::new(next, part.start).into());
        fragments.extend_from_slice(replacement);
        next = part.end;
    }
    fragments.push(Span::new(next, span.end).into());
    fragments
}

/// The initial value of the variable that `name` declares.
pub fn initialiser(name: Node<'_>) -> Option<Node<'_>> {
    name.declarator().child(Role::Value)
}

/// A declarator without its initialiser.
pub fn plain_declarator(name: Node<'_>) -> Node<'_> {
    let whole = name.declarator();
    whole.inner_declarator().filter(|_| whole.is(Kind::InitDeclarator)).unwrap_or(whole)
}

pub fn delete_initialiser(name: Node<'_>) -> Option<Splice> {
    initialiser(name).map(|value| Splice::delete(Span::new(value.span().start - 1, value.span().end)))
}

/// The parameter list of the function that `name` declares.
pub fn parameters(name: Node<'_>) -> Option<Node<'_>> {
    name.parent().filter(|parent| parent.is(Kind::FunctionDeclarator))?.child(Role::Parameters)
}

/// Writes an expression as a statement of its own, before the one that holds it, unless that would repeat it less.
pub fn run_first(value: Node<'_>) -> Option<Splice> {
    let statement = value.ancestors().find(|outer| outer.kind().is_statement() || outer.is(Kind::Declaration))?;
    let with = vec![value.span().into(), ";\n".into()];
    (statement.parent_is(Kind::Block) && !statement.kind().is_loop())
        .then(|| Splice { span: Span::before(statement.span().start), with })
}
