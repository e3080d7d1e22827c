//! Resolves declarations: specifiers, declarators, records and initialisers.

use std::rc::Rc;

use bstr::ByteSlice;

use super::keywords::{Keyword, keyword};
use super::resolver::{EXCESS, NOT_CONSTANT, Resolver, UNDECLARED};
use super::syntax::{Kind, Role};
use super::types::{Form, Signature, Type};
use super::unit::{Member, NONE, Node, Record, SymbolKind};
use crate::lexer::{Span, TokenKind};

#[derive(Clone, Default)]
pub struct Specifiers {
    pub ty: Type,
    is_static: bool,
    is_extern: bool,
    is_typedef: bool,
}

impl Resolver<'_> {
    /// Resolves the type child of a declaration, or a lone struct, union or enum.
    pub fn specifiers(&mut self, owner: u32) -> Specifiers {
        let is_lone = matches!(self.node(owner).kind(), Kind::Record | Kind::Enum);
        let Some(node) = (if is_lone { Some(owner) } else { self.child(owner, Role::Type) }) else {
            return Specifiers::default();
        };
        let source = self.unit.source.clone();
        let span = self.node(node).span();
        let mut specifiers = Specifiers::default();
        let (mut is_const, mut is_volatile, mut named, mut keywords) = (false, false, None, Vec::new());
        let mut index = span.start;
        while index < span.end {
            let word = source.text(index);
            match (word, keyword(word)) {
                (b"{" | b"(", _) => index = source.closing(index).unwrap_or(span.end),
                (b"static", _) => specifiers.is_static = true,
                (b"extern", _) => specifiers.is_extern = true,
                (b"typedef", _) => specifiers.is_typedef = true,
                (b"const" | b"__const", _) => is_const = true,
                (b"volatile" | b"__volatile__" | b"__volatile", _) => is_volatile = true,
                (_, Some(Keyword::Type)) => keywords.push(word),
                (_, Some(Keyword::Typeof)) => keywords.push(b"__auto_type"),
                (_, None) if source.kind(index) == Some(TokenKind::Word) => named = Some(word),
                _ => {}
            }
            index += 1;
        }
        let ty = match (self.node(node).kind(), named) {
            (Kind::Record, _) => self.record(node),
            (Kind::Enum, _) => self.enumeration(node),
            (_, Some(name)) => self.named_type(node, name),
            (_, None) => {
                if keywords.contains(&&b"__auto_type"[..]) {
                    self.mention_words(node, span);
                }
                Type::from_keywords(keywords.into_iter())
            }
        };
        specifiers.ty = ty.qualified(is_const, is_volatile);
        self.set_type(node, &specifiers.ty);
        specifiers
    }

    fn named_type(&mut self, node: u32, name: &[u8]) -> Type {
        let Some(symbol) = self.find_name(name) else {
            self.fault(node, UNDECLARED);
            return Type::default();
        };
        let ty = self.note_use(node, symbol);
        // `sizeof(name)` may have been parsed as a type.
        let is_type = self.unit.symbols[symbol as usize].kind == SymbolKind::Typedef;
        self.require(is_type || self.node(node).parent_is(Kind::TypeName), node, UNDECLARED);
        ty
    }

    /// Finds or makes the symbol of a struct, union or enum's tag.
    fn tag(&mut self, node: u32, fresh: impl FnOnce(&mut Self) -> Type) -> Type {
        let Some(name_node) = self.child(node, Role::Name) else { return fresh(self) };
        let name: Rc<[u8]> = self.name(name_node).into();
        let defines = self.child(node, Role::Body).is_some();
        let known = if defines { self.tags.find_innermost(&name) } else { self.find_tag(&name) };
        let symbol = known.unwrap_or_else(|| {
            let ty = fresh(self);
            let symbol = self.new_symbol(SymbolKind::Tag, name.clone(), ty);
            self.tags.bind(name, symbol);
            symbol
        });
        if defines || self.node(node).role() != Role::Type {
            self.note_declaration(name_node, symbol);
            return self.unit.symbols[symbol as usize].ty.clone();
        }
        self.note_use(name_node, symbol)
    }

    fn record(&mut self, node: u32) -> Type {
        let source = self.unit.source.clone();
        let word =
            source.words(self.node(node).span()).find(|word| keyword(word) == Some(Keyword::Tag)).unwrap_or_default();
        let spelling =
            self.child(node, Role::Name).map(|name| format!("{} {}", word.as_bstr(), self.name(name).as_bstr()));
        let ty = self.tag(node, |resolver| {
            resolver.unit.records.push(Record { is_union: word == b"union", spelling, members: None });
            Form::Record(resolver.unit.records.len() - 1).into()
        });
        if let (Some(body), Form::Record(index)) = (self.child(node, Role::Body), &ty.form) {
            let mut members = Vec::new();
            for declaration in self.children(body) {
                self.members(declaration, &mut members);
            }
            self.unit.records[*index].members = Some(members.into());
        }
        ty
    }

    fn members(&mut self, declaration: u32, members: &mut Vec<Member>) {
        let base = self.specifiers(declaration).ty;
        let count = members.len();
        for child in self.children(declaration) {
            if self.node(child).is(Kind::BitWidth) {
                self.children(child).into_iter().for_each(|width| drop(self.expression(width)));
                if let Some(member) = members[count..].last_mut() {
                    member.is_bit_field = true;
                    let fits = match (&member.ty.form, self.node(child).first_child().and_then(Node::constant)) {
                        (Form::Integer(rank, _), Some(width)) => {
                            width <= rank.bits().into() && (width > 0 || member.name.is_empty())
                        }
                        (form, _) => matches!(form, Form::Integer(..) | Form::Unknown),
                    };
                    self.require(fits, child, "a bit-field that does not fit its type");
                }
            } else if self.node(child).role() == Role::Declarator {
                let (Some(name_node), ty) = self.declarator(child, base.clone(), false) else { continue };
                let name: Rc<[u8]> = self.name(name_node).into();
                self.require(self.is_complete(&ty), child, "a member of incomplete type");
                let symbol = self.new_symbol(SymbolKind::Member, name.clone(), ty.clone());
                self.note_declaration(name_node, symbol);
                self.set_type(name_node, &ty);
                members.push(Member { name, ty, is_bit_field: false, symbol });
            }
        }
        if members.len() == count {
            members.push(Member { name: Rc::default(), ty: base, is_bit_field: false, symbol: NONE });
        }
    }

    fn enumeration(&mut self, node: u32) -> Type {
        self.tag(node, |_| Type::int());
        for enumerator in self.child(node, Role::Body).map(|body| self.children(body)).unwrap_or_default() {
            if let Some(value) = self.child(enumerator, Role::Value) {
                self.expression(value);
            }
            if let Some(name) = self.child(enumerator, Role::Name) {
                self.declare(name, SymbolKind::Enumerator, Type::int(), &Specifiers::default());
            }
        }
        Type::int()
    }

    fn is_complete(&self, ty: &Type) -> bool {
        match &ty.form {
            Form::Void => false,
            Form::Record(index) => self.unit.records[*index].members.is_some(),
            Form::Array(element, _) => self.is_complete(element),
            _ => true,
        }
    }

    pub fn type_name(&mut self, node: u32) -> Type {
        let mut ty = self.specifiers(node).ty;
        if let Some(declarator) = self.child(node, Role::Declarator) {
            ty = self.declarator(declarator, ty, false).1;
        }
        self.set_type(node, &ty);
        ty
    }

    /// Gives the declared name and its type. With `defines`, the scope of the function's parameters is left open.
    pub fn declarator(&mut self, node: u32, base: Type, defines: bool) -> (Option<u32>, Type) {
        let inner = self.node(node).inner_declarator().map(|inner| inner.index);
        let ty = match self.node(node).kind() {
            Kind::Identifier | Kind::Name => {
                self.unit.nodes[node as usize].kind = Kind::Name;
                return (Some(node), base);
            }
            Kind::PointerDeclarator => {
                let span = self.node(node).span();
                let marks = Span::new(span.start, inner.map_or(span.end, |inner| self.node(inner).span().start));
                let has = |word: &[u8]| self.unit.source.words(marks).any(|mark| mark == word);
                base.pointer().qualified(has(b"const"), has(b"volatile"))
            }
            Kind::ArrayDeclarator => {
                let size = self.child(node, Role::Size);
                if let Some(size) = size {
                    let ty = self.expression(size);
                    self.require(ty.is_integer() || ty.is_unknown(), size, "an array size that is not an integer");
                }
                let length = size.and_then(|size| u32::try_from(self.node(size).constant()?).ok());
                Form::Array(Rc::new(base), length).into()
            }
            Kind::FunctionDeclarator => {
                let keeps_scope = defines
                    && !self.node(node).subtree().skip(1).any(|below| {
                        below.is(Kind::FunctionDeclarator)
                            && inner.is_some_and(|inner| self.node(inner).span().contains(below.span()))
                    });
                self.open_scope();
                let signature = self.parameters(node, base.value());
                if !keeps_scope {
                    self.close_scope();
                }
                Form::Function(Rc::new(signature)).into()
            }
            _ => base,
        };
        inner.map_or((None, ty.clone()), |inner| self.declarator(inner, ty, defines))
    }

    fn parameters(&mut self, declarator: u32, result: Type) -> Signature {
        let list = self.child(declarator, Role::Parameters).map(|list| self.children(list)).unwrap_or_default();
        let mut signature = Signature { result, parameters: None, variadic: false };
        for parameter in list {
            match self.node(parameter).kind() {
                Kind::Ellipsis => {
                    signature.variadic = true;
                    self.require(signature.parameters.is_some(), parameter, super::resolver::UNPARSED);
                }
                Kind::Parameter => {
                    let specifiers = self.specifiers(parameter);
                    let (name, ty) = match self.child(parameter, Role::Declarator) {
                        Some(declarator) => self.declarator(declarator, specifiers.ty.clone(), false),
                        None => (None, specifiers.ty.clone()),
                    };
                    let ty = if matches!(ty.form, Form::Array(..) | Form::Function(_)) { ty.value() } else { ty };
                    self.set_type(parameter, &ty);
                    signature.parameters.get_or_insert_default().extend((!ty.is_void()).then(|| ty.value()));
                    if let Some(name) = name {
                        self.require(!ty.is_void(), name, "a parameter of type void");
                        self.declare(name, SymbolKind::Parameter, ty, &specifiers);
                    }
                }
                Kind::Identifier => {
                    self.declare(parameter, SymbolKind::Parameter, Type::int(), &Specifiers::default());
                }
                _ => {}
            }
        }
        signature
    }

    pub fn declare(&mut self, node: u32, kind: SymbolKind, ty: Type, specifiers: &Specifiers) -> u32 {
        let name: Rc<[u8]> = self.name(node).into();
        let links = kind == SymbolKind::Function || specifiers.is_extern;
        let outer = self.names.find(&name).filter(|&known| links && self.unit.symbols[known as usize].is_global);
        let symbol = match self.names.find_innermost(&name).or(outer) {
            Some(known) => {
                let earlier = &self.unit.symbols[known as usize];
                let is_old_style = self.node(node).declaration().is_some_and(|owner| owner.parent_is(Kind::Function));
                let may_repeat = earlier.is_global || links || kind == SymbolKind::Typedef;
                let qualified_alike = (earlier.ty.is_const, earlier.ty.is_volatile) == (ty.is_const, ty.is_volatile);
                let linked_alike = links || earlier.is_static == specifiers.is_static;
                let agrees = earlier.kind == kind && earlier.ty.is_compatible(&ty) && qualified_alike && linked_alike;
                let becomes_static = specifiers.is_static && !earlier.is_static;
                let is_allowed = (may_repeat && agrees && !becomes_static)
                    || (is_old_style && earlier.kind == SymbolKind::Parameter);
                self.require(is_allowed, node, "a name that is declared twice");
                known
            }
            None => self.new_symbol(kind, name.clone(), ty.clone()),
        };
        self.names.bind(name, symbol);
        self.note_declaration(node, symbol);
        self.set_type(node, &ty);
        let entry = &mut self.unit.symbols[symbol as usize];
        entry.is_static |= specifiers.is_static;
        entry.is_extern = specifiers.is_extern && (entry.is_extern || entry.declarations.len() == 1);
        if ty.signature().is_none_or(|signature| signature.parameters.is_some()) {
            entry.ty = if entry.kind == SymbolKind::Parameter && ty.is_array() { ty.value() } else { ty };
        }
        symbol
    }

    pub fn declaration(&mut self, node: u32) {
        let specifiers = self.specifiers(node);
        let declarators: Vec<u32> = self.node(node).declarators().map(|declarator| declarator.index).collect();
        let source = self.unit.source.clone();
        // Attributes such as `vector_size` and `mode` make a type that is not modelled.
        let reshapes = |word: &[u8]| word.contains_str("vector_") || word == b"__mode__";
        let is_reshaped = specifiers.is_typedef && source.words(self.node(node).span()).any(reshapes);
        for declarator in declarators {
            let (Some(name), ty) = self.declarator(declarator, specifiers.ty.clone(), false) else { continue };
            let ty = if is_reshaped { Type::default() } else { ty };
            let kind = match &ty.form {
                Form::Record(index) if specifiers.is_typedef => {
                    let spelling = self.name(name).to_str_lossy().into_owned();
                    self.unit.records[*index].spelling.get_or_insert(spelling);
                    SymbolKind::Typedef
                }
                _ if specifiers.is_typedef => SymbolKind::Typedef,
                Form::Function(_) => SymbolKind::Function,
                _ => SymbolKind::Variable,
            };
            if kind == SymbolKind::Variable && !specifiers.is_extern && !self.names.is_global() {
                self.require(self.is_complete(&ty), name, "a variable of incomplete type");
            }
            self.declare(name, kind, ty.clone(), &specifiers);
            if let Some(value) = self.child(declarator, Role::Value) {
                self.initialiser(value, &ty, false);
                if self.names.is_global() || specifiers.is_static {
                    self.require(is_constant(self.node(value)), value, NOT_CONSTANT);
                }
                let has_effects = self.node(value).has_effects();
                self.unit.nodes[node as usize].has_effects |= has_effects;
            }
        }
    }

    /// Inside a list, braces may be left out, so a scalar may start an aggregate.
    pub fn initialiser(&mut self, node: u32, ty: &Type, in_list: bool) {
        if !self.node(node).is(Kind::InitList) {
            let value = self.expression(node);
            let fills_aggregate = (in_list && !ty.is_scalar()) || (ty.is_array() && value.is_array());
            if !fills_aggregate {
                self.convert(node, ty);
            }
            return;
        }
        self.set_type(node, ty);
        let members: Option<Vec<Member>> = self
            .unit
            .members(ty)
            .map(|members| members.iter().filter(|member| !member.is_padding()).cloned().collect());
        let mut is_positional = true;
        for (position, element) in self.children(node).into_iter().enumerate() {
            let mut value = element;
            let mut expected = match (&ty.form, &members) {
                _ if !is_positional => Some(Type::default()),
                (Form::Array(element, length), _) => {
                    length.is_none_or(|length| position < length as usize).then(|| Type::clone(element))
                }
                (_, Some(members)) => members.get(position).map(|member| member.ty.clone()),
                (Form::Unknown, _) => Some(Type::default()),
                _ => (position == 0).then(|| ty.clone()),
            };
            if self.node(element).is(Kind::Designated) {
                value = self.child(element, Role::Value).unwrap_or(element);
                expected = Some(self.designators(element, ty.clone()));
                is_positional = false;
            }
            self.require(expected.is_some(), element, EXCESS);
            let expected = expected.unwrap_or_default();
            is_positional &= expected.is_scalar() || self.node(value).is(Kind::InitList);
            if value != element || !self.node(element).is(Kind::Designated) {
                self.initialiser(value, &expected, true);
            }
            let has_effects = self.node(value).has_effects();
            self.unit.nodes[node as usize].has_effects |= has_effects;
        }
    }

    fn designators(&mut self, pair: u32, mut ty: Type) -> Type {
        for designator in self.children(pair) {
            if !self.node(designator).is(Kind::Designator) {
                continue;
            }
            for key in self.children(designator) {
                ty = if self.node(key).is(Kind::Name) {
                    self.member(key, &ty)
                } else {
                    self.expression(key);
                    ty.target().cloned().unwrap_or_default()
                };
            }
        }
        ty
    }
}

/// Whether an initialiser can be worked out before the program runs.
fn is_constant(node: Node<'_>) -> bool {
    match node.kind() {
        Kind::Sizeof | Kind::TypeName | Kind::Opaque | Kind::Designator | Kind::Literal => true,
        Kind::Indirect if node.is_address() => node.first_child().is_some_and(has_constant_address),
        Kind::Identifier | Kind::Index | Kind::Select | Kind::Indirect => match node.ty().form {
            Form::Array(..) | Form::Function(_) => has_constant_address(node),
            Form::Unknown => true,
            _ => node.symbol().is_some_and(|symbol| symbol.kind == SymbolKind::Enumerator),
        },
        Kind::Call => node.ty().is_unknown(),
        Kind::Assign | Kind::Update | Kind::Comma => false,
        _ => node.children().all(is_constant),
    }
}

fn has_constant_address(node: Node<'_>) -> bool {
    let node = node.bare();
    match node.kind() {
        Kind::Identifier => node.symbol().is_none_or(|symbol| symbol.is_global || symbol.is_static),
        Kind::Select if node.operator() == b"." => node.first_child().is_some_and(has_constant_address),
        _ => node.children().filter(|child| !child.is(Kind::Name)).all(is_constant),
    }
}
