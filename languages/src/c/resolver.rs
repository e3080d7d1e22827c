//! Builds a unit item by item, so that each item is outlined with the typedefs before it known.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::outline::{Outline, outline};
use super::scopes::Scopes;
use super::syntax::{Kind, Role, Shape, Syntax};
use super::types::Type;
use super::unit::{Fault, NONE, Node, NodeData, Record, Symbol, SymbolKind, Unit};
use crate::lexer::{Source, Span};

pub const UNPARSED: &str = "text that does not parse";
pub const UNDECLARED: &str = "a name that is not declared";
pub const INCOMPATIBLE: &str = "a value of the wrong type";
pub const NOT_CONSTANT: &str = "an initialiser that is not constant";
pub const BAD_RETURN: &str = "a return that does not match the function's type";
pub const EXCESS: &str = "an initialiser with too many elements";

/// Faults that some compiler accepts, or that a predefined name may explain.
pub const DOUBTFUL: [&str; 6] = [UNPARSED, UNDECLARED, INCOMPATIBLE, NOT_CONSTANT, BAD_RETURN, EXCESS];

/// The global names of a program's headers.
#[derive(Default)]
pub struct Headers {
    names: FxHashMap<Rc<[u8]>, Symbol>,
    tags: FxHashMap<Rc<[u8]>, Symbol>,
    records: Vec<Record>,
}

impl Headers {
    pub fn of(unit: Unit) -> Self {
        let mut headers = Self { records: unit.records, ..Self::default() };
        for record in &mut headers.records {
            let detach = |member: &super::Member| super::Member { symbol: NONE, ..member.clone() };
            record.members = record.members.take().map(|members| members.iter().map(detach).collect());
        }
        for symbol in unit.symbols.into_iter().filter(|symbol| symbol.is_global) {
            let table = if symbol.kind == SymbolKind::Tag { &mut headers.tags } else { &mut headers.names };
            table.insert(symbol.name.clone(), Symbol { declarations: Vec::new(), uses: Vec::new(), ..symbol });
        }
        headers
    }
}

pub struct Resolver<'a> {
    pub unit: Unit,
    pub names: Scopes,
    pub tags: Scopes,
    pub labels: FxHashMap<Rc<[u8]>, u32>,
    /// The result type of the function being walked.
    pub result: Type,
    headers: &'a Headers,
    type_indices: FxHashMap<Type, u32>,
}

pub fn resolve(source: Rc<Source>, syntax: &mut Syntax, headers: &Headers) -> Unit {
    let unit = Unit {
        source: source.clone(),
        symbols: Vec::new(),
        records: headers.records.clone(),
        faults: Vec::new(),
        nodes: Vec::new(),
        types: vec![Type::default()],
    };
    let mut resolver = Resolver {
        unit,
        names: Scopes::default(),
        tags: Scopes::default(),
        labels: FxHashMap::default(),
        result: Type::default(),
        headers,
        type_indices: FxHashMap::from_iter([(Type::default(), 0)]),
    };
    let mut next = 0;
    while let Some(start) = (next..source.tokens.len()).find(|&index| !source.tokens[index].is_trivia()) {
        let outline = outline(&source, start, &|name| resolver.is_typedef(name));
        next = outline.end.clamp(start + 1, source.tokens.len());
        let shapes = syntax.parse(&outline);
        resolver.item(Span::new(start, next), &outline, shapes.as_deref().unwrap_or_default());
    }
    resolver.unit
}

impl Resolver<'_> {
    fn item(&mut self, span: Span, outline: &Outline, shapes: &[Shape]) {
        let root = self.unit.nodes.len() as u32;
        let parsed = match shapes.first().map(|shape| shape.kind) {
            Some(Kind::Function | Kind::Declaration | Kind::Record | Kind::Enum) => true,
            Some(Kind::ExpressionStatement) => matches!(&outline.text[..], b"; " | b"0 ; "),
            _ => false,
        };
        if !parsed {
            self.push(Kind::Unparsed, Role::Other, span, NONE, root + 1);
            self.fault(root, UNPARSED);
            return self.mention_words(root, span);
        }
        for shape in shapes {
            let piece = |index: u32| outline.pieces[index as usize].span;
            let span = Span::new(piece(shape.first_piece).start, piece(shape.last_piece).end);
            self.push(
                shape.kind,
                shape.role,
                span,
                shape.parent.map_or(NONE, |parent| root + parent),
                root + shape.after,
            );
        }
        // A lone struct, union or enum has its semicolon outside the node.
        self.unit.nodes[root as usize].end = span.end as u32;
        self.statement(root);
    }

    fn push(&mut self, kind: Kind, role: Role, span: Span, parent: u32, after: u32) {
        let (start, end) = (span.start as u32, span.end as u32);
        self.unit.nodes.push(NodeData {
            kind,
            role,
            start,
            end,
            parent,
            after,
            symbol: NONE,
            ty: 0,
            has_effects: false,
        });
    }

    fn is_typedef(&self, name: &[u8]) -> bool {
        let own = self.names.find(name).map(|symbol| &self.unit.symbols[symbol as usize]);
        own.or_else(|| self.headers.names.get(name)).is_some_and(|symbol| symbol.kind == SymbolKind::Typedef)
    }

    pub fn node(&self, index: u32) -> Node<'_> {
        self.unit.node(index)
    }

    pub fn child(&self, index: u32, role: Role) -> Option<u32> {
        self.node(index).child(role).map(|child| child.index)
    }

    pub fn children(&self, index: u32) -> Vec<u32> {
        self.node(index).children().map(|child| child.index).collect()
    }

    pub fn fault(&mut self, node: u32, message: &'static str) {
        self.unit.faults.push(Fault { token: self.node(node).span().start, message });
    }

    pub fn require(&mut self, holds: bool, node: u32, message: &'static str) {
        if !holds {
            self.fault(node, message);
        }
    }

    pub fn set_type(&mut self, node: u32, ty: &Type) {
        let index = self.type_indices.get(ty).copied().unwrap_or_else(|| {
            self.unit.types.push(ty.clone());
            self.type_indices.insert(ty.clone(), self.unit.types.len() as u32 - 1);
            self.unit.types.len() as u32 - 1
        });
        self.unit.nodes[node as usize].ty = index;
    }

    /// Skips marks such as `__extension__`, which may come first.
    pub fn name(&self, node: u32) -> &[u8] {
        let span = self.node(node).span();
        let source = &self.unit.source;
        span.indices().map(|index| source.text(index)).find(|word| super::keyword(word).is_none()).unwrap_or_default()
    }

    pub fn new_symbol(&mut self, kind: SymbolKind, name: Rc<[u8]>, ty: Type) -> u32 {
        let is_global = self.names.is_global() && kind != SymbolKind::Member;
        let (declarations, uses) = (Vec::new(), Vec::new());
        self.unit.symbols.push(Symbol {
            kind,
            name,
            ty,
            is_global,
            is_static: false,
            is_extern: false,
            declarations,
            uses,
        });
        self.unit.symbols.len() as u32 - 1
    }

    pub fn note_declaration(&mut self, node: u32, symbol: u32) {
        let data = &mut self.unit.nodes[node as usize];
        (data.kind, data.symbol) = (Kind::Name, symbol);
        self.unit.symbols[symbol as usize].declarations.push(node);
    }

    pub fn note_use(&mut self, node: u32, symbol: u32) -> Type {
        self.unit.nodes[node as usize].symbol = symbol;
        let symbol = &mut self.unit.symbols[symbol as usize];
        symbol.uses.push(node);
        symbol.ty.clone()
    }

    pub fn find_name(&mut self, name: &[u8]) -> Option<u32> {
        self.names.find(name).or_else(|| {
            let symbol = self.headers.names.get(name)?;
            self.unit.symbols.push(symbol.clone());
            self.names.bind(symbol.name.clone(), self.unit.symbols.len() as u32 - 1);
            self.names.find(name)
        })
    }

    pub fn find_tag(&mut self, name: &[u8]) -> Option<u32> {
        self.tags.find(name).or_else(|| {
            let symbol = self.headers.tags.get(name)?;
            self.unit.symbols.push(symbol.clone());
            self.tags.bind(symbol.name.clone(), self.unit.symbols.len() as u32 - 1);
            self.tags.find(name)
        })
    }

    /// Counts each word of text that is not modelled as a use of whatever has that name.
    pub fn mention_words(&mut self, node: u32, span: Span) {
        let source = self.unit.source.clone();
        for word in source.words(span) {
            for symbol in
                [self.names.find(word), self.tags.find(word), self.labels.get(word).copied()].into_iter().flatten()
            {
                let uses = &mut self.unit.symbols[symbol as usize].uses;
                if uses.last() != Some(&node) {
                    uses.push(node);
                }
            }
        }
    }

    pub fn open_scope(&mut self) {
        self.names.open();
        self.tags.open();
    }

    pub fn close_scope(&mut self) {
        self.names.close();
        self.tags.close();
    }
}
