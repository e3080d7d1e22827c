//! A parsed and resolved translation unit, and a cursor for walking it.

use std::rc::Rc;

use bstr::ByteSlice;

use super::literal;
use super::syntax::{Kind, Role};
use super::types::{Form, Rank, Sign, Type};
use crate::lexer::{Source, Span, TokenKind};

pub(super) const NONE: u32 = u32::MAX;

pub(super) struct NodeData {
    pub kind: Kind,
    pub role: Role,
    pub start: u32,
    pub end: u32,
    pub parent: u32,
    /// The node after the last descendant.
    pub after: u32,
    pub symbol: u32,
    /// An index into the unit's distinct types.
    pub ty: u32,
    /// Whether evaluating it writes, calls or touches something volatile.
    pub has_effects: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Variable,
    Parameter,
    Function,
    Typedef,
    Tag,
    Enumerator,
    Member,
    Label,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub kind: SymbolKind,
    pub name: Rc<[u8]>,
    pub ty: Type,
    pub is_global: bool,
    pub is_static: bool,
    pub is_extern: bool,
    /// The name nodes that declare it. Empty for what comes from a header.
    pub declarations: Vec<u32>,
    /// The nodes that refer to it. One of kind `Opaque` or `Unparsed` does so somewhere inside.
    pub uses: Vec<u32>,
}

#[derive(Clone, Debug)]
pub struct Member {
    /// Empty for padding and for an anonymous struct or union.
    pub name: Rc<[u8]>,
    pub ty: Type,
    pub is_bit_field: bool,
    pub(super) symbol: u32,
}

impl Member {
    /// An unnamed bit-field, which initialisers skip.
    pub fn is_padding(&self) -> bool {
        self.is_bit_field && self.name.is_empty()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub is_union: bool,
    /// `struct S`, or the name of a typedef; `None` if the type cannot be written.
    pub spelling: Option<String>,
    /// `None` until the record is defined.
    pub members: Option<Rc<[Member]>>,
}

/// A constraint of the language that the unit breaks.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub token: usize,
    pub message: &'static str,
}

pub struct Unit {
    pub source: Rc<Source>,
    pub symbols: Vec<Symbol>,
    pub records: Vec<Record>,
    pub faults: Vec<Fault>,
    pub(super) nodes: Vec<NodeData>,
    pub(super) types: Vec<Type>,
}

impl Unit {
    pub fn node(&self, index: u32) -> Node<'_> {
        Node { unit: self, index }
    }

    /// Every node, parents before their children.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node<'_>> {
        (0..self.nodes.len() as u32).map(|index| self.node(index))
    }

    /// The top-level declarations and functions.
    pub fn items(&self) -> impl Iterator<Item = Node<'_>> {
        self.siblings(0, self.nodes.len() as u32)
    }

    fn siblings(&self, first: u32, limit: u32) -> impl Iterator<Item = Node<'_>> {
        let within = move |index: u32| (index < limit).then(|| self.node(index));
        std::iter::successors(within(first), move |node| within(node.data().after))
    }

    pub fn uses<'a>(&'a self, symbol: &'a Symbol) -> impl Iterator<Item = Node<'a>> {
        symbol.uses.iter().map(|&index| self.node(index))
    }

    pub fn declarations<'a>(&'a self, symbol: &'a Symbol) -> impl Iterator<Item = Node<'a>> {
        symbol.declarations.iter().map(|&index| self.node(index))
    }

    /// The `Function` node that gives a function its body.
    pub fn definition<'a>(&'a self, symbol: &'a Symbol) -> Option<Node<'a>> {
        self.declarations(symbol).filter_map(Node::declaration).find(|node| node.is(Kind::Function))
    }

    pub fn members(&self, ty: &Type) -> Option<&[Member]> {
        let Form::Record(index) = ty.form else { return None };
        self.records[index].members.as_deref()
    }

    /// C text that declares `name` with a type, or names the type if `name` is empty.
    pub fn spell(&self, ty: &Type, name: &str) -> Option<String> {
        let qualifiers = [(ty.is_const, "const "), (ty.is_volatile, "volatile ")];
        let qualifiers: String = qualifiers.iter().filter(|(present, _)| *present).map(|(_, word)| *word).collect();
        let base = match &ty.form {
            Form::Unknown => return None,
            Form::Pointer(target) if matches!(target.form, Form::Array(..) | Form::Function(_)) => {
                return self.spell(target, &format!("(*{qualifiers}{name})"));
            }
            Form::Pointer(target) => return self.spell(target, &format!("*{qualifiers}{name}")),
            Form::Array(element, length) => return self.spell(element, &format!("{name}[{}]", (*length)?)),
            Form::Function(signature) => return self.spell(&signature.result, &format!("{name}()")),
            Form::Void => "void",
            Form::Float(width) => ["float", "double", "long double"][usize::from(*width).min(2)],
            Form::Record(index) => self.records[*index].spelling.as_deref()?,
            Form::Integer(rank, sign) => match (rank, sign) {
                (Rank::Bool, _) => "_Bool",
                (Rank::Char, Sign::Plain) => "char",
                (Rank::Char, Sign::Signed) => "signed char",
                (Rank::Char, Sign::Unsigned) => "unsigned char",
                (Rank::Short, Sign::Unsigned) => "unsigned short",
                (Rank::Short, _) => "short",
                (Rank::Int, Sign::Unsigned) => "unsigned",
                (Rank::Int, _) => "int",
                (Rank::Long, Sign::Unsigned) => "unsigned long",
                (Rank::Long, _) => "long",
                (Rank::LongLong, Sign::Unsigned) => "unsigned long long",
                (Rank::LongLong, _) => "long long",
                (Rank::Int128, Sign::Unsigned) => "unsigned __int128",
                (Rank::Int128, _) => "__int128",
            },
        };
        Some(format!("{qualifiers}{base} {name}").trim_end().to_owned())
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub unit: &'a Unit,
    pub index: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl std::fmt::Debug for Node<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:?}({})", self.kind(), self.text().as_bstr())
    }
}

impl<'a> Node<'a> {
    fn data(self) -> &'a NodeData {
        &self.unit.nodes[self.index as usize]
    }

    pub fn kind(self) -> Kind {
        self.data().kind
    }

    pub fn is(self, kind: Kind) -> bool {
        self.kind() == kind
    }

    pub fn role(self) -> Role {
        self.data().role
    }

    pub fn span(self) -> Span {
        Span::new(self.data().start as usize, self.data().end as usize)
    }

    pub fn text(self) -> &'a [u8] {
        self.unit.source.slice(self.span())
    }

    pub fn ty(self) -> &'a Type {
        &self.unit.types[self.data().ty as usize]
    }

    pub fn has_effects(self) -> bool {
        self.data().has_effects
    }

    /// An index into [`Unit::symbols`], for a name.
    pub fn symbol_index(self) -> Option<usize> {
        (self.data().symbol != NONE).then_some(self.data().symbol as usize)
    }

    pub fn symbol(self) -> Option<&'a Symbol> {
        self.symbol_index().map(|index| &self.unit.symbols[index])
    }

    pub fn parent(self) -> Option<Self> {
        (self.data().parent != NONE).then(|| self.unit.node(self.data().parent))
    }

    pub fn parent_is(self, kind: Kind) -> bool {
        self.parent().is_some_and(|parent| parent.is(kind))
    }

    /// From the parent outwards.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    /// The top-level node that holds this one.
    pub fn item(self) -> Self {
        self.ancestors().last().unwrap_or(self)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.unit.siblings(self.index + 1, self.data().after)
    }

    pub fn child(self, role: Role) -> Option<Self> {
        self.children().find(|child| child.role() == role)
    }

    pub fn first_child(self) -> Option<Self> {
        self.children().next()
    }

    pub fn following_siblings(self) -> impl Iterator<Item = Self> {
        let limit = self.parent().map_or(self.unit.nodes.len() as u32, |parent| parent.data().after);
        self.unit.siblings(self.data().after, limit)
    }

    /// This node and all below it.
    pub fn subtree(self) -> impl DoubleEndedIterator<Item = Self> {
        (self.index..self.data().after).map(move |index| self.unit.node(index))
    }

    /// The expression inside any parentheses.
    pub fn bare(self) -> Self {
        match self.first_child() {
            Some(inner) if self.is(Kind::Paren) && inner.kind().is_expression() => inner.bare(),
            _ => self,
        }
    }

    /// This expression with any parentheses around it, apart from those that a statement's syntax requires.
    pub fn wrapped(self) -> Self {
        match self.parent() {
            Some(outer) if outer.is(Kind::Paren) && !outer.is_syntax_paren() => outer.wrapped(),
            _ => self,
        }
    }

    /// The parentheses of `if`, `while` and `switch`.
    pub fn is_syntax_paren(self) -> bool {
        let owner = self.parent().map(Self::kind);
        self.is(Kind::Paren) && matches!(owner, Some(Kind::If | Kind::While | Kind::Do | Kind::Switch))
    }

    /// The token of an expression's operator.
    pub fn operator_token(self) -> usize {
        let span = self.span();
        let start = match self.first_child() {
            Some(first) if first.span().start == span.start => first.span().end,
            _ => span.start,
        };
        (start..span.end).find(|&index| !self.unit.source.tokens[index].is_trivia()).unwrap_or(span.start)
    }

    pub fn operator(self) -> &'a [u8] {
        self.unit.source.text(self.operator_token())
    }

    /// Whether this is the expression `&operand`.
    pub fn is_address(self) -> bool {
        self.is(Kind::Indirect) && self.operator() == b"&"
    }

    /// For a declared name: the whole declarator, with its initialiser.
    pub fn declarator(self) -> Self {
        use Kind::{ArrayDeclarator, FunctionDeclarator, InitDeclarator, ParenDeclarator, PointerDeclarator};
        let wraps = |node: &Self| {
            matches!(
                node.kind(),
                InitDeclarator | PointerDeclarator | ArrayDeclarator | FunctionDeclarator | ParenDeclarator
            )
        };
        self.ancestors().take_while(wraps).last().unwrap_or(self)
    }

    /// For a declared name: the declaration, parameter, member or function that declares it.
    pub fn declaration(self) -> Option<Self> {
        self.declarator().parent()
    }

    pub fn declarators(self) -> impl Iterator<Item = Self> {
        self.children().filter(|child| child.role() == Role::Declarator)
    }

    /// The declarator one level nearer to the name.
    pub fn inner_declarator(self) -> Option<Self> {
        if self.is(Kind::ParenDeclarator) { self.first_child() } else { self.child(Role::Declarator) }
    }

    /// The name inside a declarator, or inside the first declarator of a declaration or function.
    pub fn declared_name(self) -> Option<Self> {
        if self.is(Kind::Name) { Some(self) } else { self.inner_declarator()?.declared_name() }
    }

    /// The value of an integer constant expression made of literals, signs and casts.
    pub fn constant(self) -> Option<i128> {
        let operand = |role| self.child(role)?.constant();
        match self.kind() {
            Kind::Literal if self.unit.source.kind(self.span().start) == Some(TokenKind::Number) => {
                literal::integer(self.text()).map(|(value, _)| value.into())
            }
            Kind::Paren => self.first_child()?.constant(),
            Kind::Unary if self.operator() == b"-" => Some(-operand(Role::Operand)?),
            Kind::Cast => operand(Role::Value).filter(|value| matches!(value, 0 | 1)),
            _ => None,
        }
    }

    pub fn is_lvalue(self) -> bool {
        let node = self.bare();
        match node.kind() {
            Kind::Identifier => node.symbol().is_none_or(|symbol| symbol.kind != SymbolKind::Enumerator),
            Kind::Indirect => !node.is_address(),
            Kind::Select => node.operator() == b"->" || node.child(Role::Operand).is_some_and(Self::is_lvalue),
            Kind::Index | Kind::CompoundLiteral | Kind::Opaque => true,
            // It may be a macro.
            Kind::Call => node.ty().is_unknown(),
            _ => false,
        }
    }

    /// Whether control can leave a statement by its end. It errs towards yes.
    pub fn can_complete(self) -> bool {
        match self.kind() {
            Kind::Return | Kind::Goto | Kind::Break | Kind::Continue => false,
            Kind::Block | Kind::Labelled | Kind::Else => self.children().last().is_none_or(Self::can_complete),
            Kind::If => {
                [Role::Body, Role::Alternative].iter().any(|&role| self.child(role).is_none_or(Self::can_complete))
            }
            Kind::For | Kind::While => {
                let is_endless =
                    self.child(Role::Condition).is_none_or(|test| test.constant().is_some_and(|value| value != 0));
                !is_endless || self.subtree().any(|node| node.is(Kind::Break))
            }
            _ => true,
        }
    }
}
