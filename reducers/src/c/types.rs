//! Moves that simplify types: typedefs, widths and qualifiers.

use nub_languages::c::{Form, Keyword, Kind, Node, Rank, Role, Sign, Symbol, SymbolKind, Type, keyword};
use nub_languages::lexer::Span;

use super::cuts::{defines_type, delete_initialiser, delete_symbol, plain_declarator};
use super::layout;
use super::passes::{QUALIFIERS, TYPES};
use super::view::{View, name_of};
use crate::document::{Fragment, Splice};
use crate::language::Move;

/// The tokens of a list of specifiers that name the type, leaving out qualifiers and storage classes.
fn type_tokens(node: Node<'_>) -> Option<Span> {
    let source = &node.unit.source;
    let names_type =
        |index: &usize| !matches!(keyword(source.text(*index)), Some(Keyword::Qualifier | Keyword::Storage));
    Some(Span::new(node.span().indices().find(names_type)?, node.span().indices().rfind(names_type)? + 1))
}

/// Simpler types for one list of specifiers.
pub fn specifier_moves(view: &View<'_>, node: Node<'_>, moves: &mut Vec<Move>) -> Option<()> {
    let (owner, span) = (node.parent()?, type_tokens(node)?);
    let mut functions = [owner]
        .into_iter()
        .chain(owner.ancestors())
        .filter(|outer| matches!(outer.kind(), Kind::Declaration | Kind::Function))
        .take(1)
        .filter_map(|outer| outer.declared_name()?.symbol());
    let is_library =
        functions.any(|symbol| symbol.kind == SymbolKind::Function && view.unit.definition(symbol).is_none());
    let is_typedef =
        owner.declared_name().and_then(Node::symbol).is_some_and(|symbol| symbol.kind == SymbolKind::Typedef);
    if (is_library && view.runs) || is_typedef || node.ty().is_void() || super::padding::is_padding(owner) {
        return None;
    }
    let written = view.unit.source.slice(span);
    let neighbours = layout::neighbouring_specifiers(owner);
    let mut offer = |risk, worth: f32, text: &str| {
        if written != text.as_bytes() {
            let joins = neighbours.iter().any(|other| other.text() == text.as_bytes());
            let worth = worth + if joins { 0.7 } else { 0.0 };
            moves.push(Move::new(&TYPES, risk, vec![Splice::replace(span, text)]).keeping_meaning().worth(worth));
        }
    };
    let wide = if view.runs { 0.5 } else { 0.65 };
    match node.ty().form {
        Form::Integer(rank, sign) => {
            offer(if rank == Rank::Int { 0.25 } else { wide }, 0.6, "int");
            if rank == Rank::Int && neighbours.iter().any(|other| other.text() == b"unsigned") && sign == Sign::Signed {
                offer(0.3, 0.0, "unsigned");
            }
            let (short, is_same) = match rank {
                Rank::Char => ("char", sign != Sign::Unsigned),
                Rank::Short => ("short", sign == Sign::Signed),
                Rank::Int if sign == Sign::Unsigned => ("unsigned", true),
                Rank::Long | Rank::LongLong => ("long", sign == Sign::Signed && rank == Rank::Long),
                _ => return Some(()),
            };
            offer(if is_same { 0.03 } else { 0.25 }, 0.1, short);
            if rank == Rank::LongLong && sign == Sign::Unsigned {
                offer(0.25, 0.1, "unsigned long");
                offer(0.25, 0.1, "long long");
            }
        }
        _ => offer(0.7, 0.9, "int"),
    }
    Some(())
}

/// A type of several words inside a form that is not parsed, such as `va_arg`, becomes `int`.
pub fn opaque_moves(node: Node<'_>, moves: &mut Vec<Move>) {
    let is_type = |&index: &usize| keyword(node.unit.source.text(index)) == Some(Keyword::Type);
    let words: Vec<usize> = node.span().indices().filter(is_type).collect();
    for run in words.chunk_by(|left, right| left + 1 == *right).filter(|run| run.len() > 1) {
        let splice = Splice::replace(Span::new(run[0], run[0] + run.len()), "int");
        moves.push(Move::new(&TYPES, 0.3, vec![splice]).keeping_meaning());
    }
}

/// One variable becomes a plain `int`, whatever its declarator.
pub fn variable_move(view: &View<'_>, symbol: &Symbol) -> Option<Move> {
    let name =
        view.unit.declarations(symbol).next().filter(|_| symbol.declarations.len() == 1 && symbol.ty != Type::int())?;
    let declaration = name.declaration()?;
    let ty = declaration.child(Role::Type)?;
    let is_shared = declaration.declarators().count() > 1;
    if !is_shared && plain_declarator(name) == name {
        return None;
    }
    let splices = if is_shared {
        let own = Splice::insert(declaration.span().start, format!("int {}; ", name_of(symbol)));
        [vec![own], delete_symbol(view.unit, symbol)].concat()
    } else {
        let head = Splice::replace(
            Span::new(ty.span().start, plain_declarator(name).span().end),
            format!("int {}", name_of(symbol)),
        );
        [head].into_iter().chain(delete_initialiser(name)).collect()
    };
    Some(Move::new(&TYPES, 0.6, splices).keeping_meaning().worth(1.0))
}

pub fn typedef_move(view: &View<'_>, symbol: &Symbol) -> Option<Move> {
    let name = view.unit.declarations(symbol).next()?;
    let declaration = name.declaration()?;
    let is_anonymous = defines_type(declaration) && declaration.child(Role::Type)?.child(Role::Name).is_none();
    let word = |user: Node<'_>| {
        user.span().indices().find(|&index| view.unit.source.text(index) == &*symbol.name).map(Span::token)
    };
    let splices = if is_anonymous && !symbol.ty.is_integer() {
        let &[user] = &symbol.uses[..] else { return None };
        let moved = Splice::replace(word(view.unit.node(user))?, type_tokens(declaration.child(Role::Type)?)?);
        vec![Splice::delete(declaration.span()), moved]
    } else {
        let spelled = view.unit.spell(&symbol.ty, "").filter(|text| !text.contains(['[', '('])).map(Fragment::Text);
        let copied = || {
            let written =
                declaration.child(Role::Type).filter(|_| name.declarator() == name && !defines_type(declaration));
            written.and_then(type_tokens).map(Fragment::Copy)
        };
        let with = spelled.or_else(copied)?;
        view.unit.uses(symbol).map(|user| Some(Splice::replace(word(user)?, with.clone()))).collect::<Option<_>>()?
    };
    let worth = 1.5 * symbol.uses.len() as f32;
    Some(Move::new(&TYPES, 0.02, splices).keeping_meaning().worth(worth))
}

/// A struct that one declaration uses is defined there, without a tag.
pub fn tag_move(view: &View<'_>, symbol: &Symbol) -> Option<Move> {
    let name = view.unit.declarations(symbol).next().filter(|_| symbol.declarations.len() == 1)?;
    let record = name.parent()?;
    let body = record.child(Role::Body)?;
    let splices = match symbol.uses[..] {
        [] if record.role() == Role::Type => vec![Splice::delete(name.span())],
        [user] if record.role() != Role::Type => {
            vec![Splice::delete(record.span()), Splice::replace(view.unit.node(user).span(), body.span())]
        }
        [user, ..]
            if record.role() != Role::Type
                && view
                    .unit
                    .node(user)
                    .ancestors()
                    .nth(1)
                    .is_some_and(|owner| owner.is(Kind::Declaration) && owner.parent().is_none()) =>
        {
            vec![Splice::delete(record.span()), Splice::insert(view.unit.node(user).span().end, body.span())]
        }
        _ => return None,
    };
    Some(Move::new(&TYPES, 0.03, splices).keeping_meaning())
}

pub fn qualifier_moves(view: &View<'_>, moves: &mut Vec<Move>) {
    let source = &view.unit.source;
    let mut everywhere = [(b"const".as_slice(), 0.1, Vec::new()), (b"volatile", 0.7, Vec::new())];
    for item in view.unit.items() {
        let declared = item.declared_name().and_then(Node::symbol);
        let is_library = declared
            .is_some_and(|symbol| symbol.kind == SymbolKind::Function && view.unit.definition(symbol).is_none());
        for index in item.span().indices() {
            let word = source.text(index);
            let (span, risk) = match keyword(word) {
                _ if word == b"typedef" || (is_library && view.runs && word == b"const") => continue,
                Some(Keyword::Qualifier | Keyword::Storage) => {
                    (Span::token(index), if word == b"volatile" { 0.6 } else { 0.15 })
                }
                Some(Keyword::Annotation) => (Span::new(index, source.closing(index + 1).unwrap_or(index) + 1), 0.15),
                Some(Keyword::Asm) if is_library => {
                    (Span::new(index, source.closing(index + 1).unwrap_or(index) + 1), 0.15)
                }
                _ => continue,
            };
            let repeats = declared
                .filter(|symbol| word == b"static" && index == item.span().start && symbol.declarations.len() > 1);
            let splices = match repeats {
                Some(symbol) => view
                    .unit
                    .declarations(symbol)
                    .map(|name| name.item().span().start)
                    .filter(|&start| source.text(start) == word)
                    .map(|start| Splice::delete(Span::token(start)))
                    .collect(),
                None => vec![Splice::delete(span)],
            };
            everywhere
                .iter_mut()
                .filter(|(wanted, ..)| *wanted == word)
                .for_each(|(.., all)| all.push(Splice::delete(span)));
            moves.push(Move::new(&QUALIFIERS, risk, splices).keeping_meaning().worth(0.3));
        }
    }
    // Pointers must agree on qualifiers, so some can only go together.
    let together = everywhere.into_iter().filter(|(.., all)| all.len() > 1);
    moves.extend(together.map(|(_, risk, all)| Move::new(&QUALIFIERS, risk, all).keeping_meaning()));
}
