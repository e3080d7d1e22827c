//! Runs tree-sitter on outlines and keeps a compact copy of each tree.

use std::ops::ControlFlow;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::outline::Outline;

/// Items nested deeper than this are left unparsed, so that recursion over trees is bounded.
pub const MAX_DEPTH: usize = 1000;

/// Cached outlines are dropped once they hold this many bytes.
const CACHE_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An item that did not parse. It has no children.
    Unparsed,
    Function,
    Declaration,
    Parameter,
    Member,
    TypeName,

    Specifiers,
    Record,
    Members,
    BitWidth,
    Enum,
    Enumerators,
    Enumerator,

    /// An identifier that declares or refers to something other than a value in an expression.
    Name,
    InitDeclarator,
    PointerDeclarator,
    ArrayDeclarator,
    FunctionDeclarator,
    ParenDeclarator,
    Parameters,
    Ellipsis,
    InitList,
    Designated,
    Designator,

    Block,
    ExpressionStatement,
    If,
    Else,
    Switch,
    /// A `case` or `default` label with the statements up to the next one.
    Case,
    While,
    Do,
    For,
    Return,
    Break,
    Continue,
    Goto,
    Labelled,

    Identifier,
    Literal,
    /// An expression whose inside is not modelled, such as `asm` or `_Generic`.
    Opaque,
    Paren,
    Comma,
    Assign,
    Conditional,
    Binary,
    Unary,
    /// `*` or `&`.
    Indirect,
    /// `++` or `--`.
    Update,
    Cast,
    Sizeof,
    Index,
    Call,
    Arguments,
    Select,
    CompoundLiteral,
}

impl Kind {
    pub fn is_statement(self) -> bool {
        (Self::Block as u8..=Self::Labelled as u8).contains(&(self as u8)) && self != Self::Else
    }

    pub fn is_expression(self) -> bool {
        self as u8 >= Self::Identifier as u8 && self != Self::Arguments
    }

    pub fn is_loop(self) -> bool {
        matches!(self, Self::While | Self::Do | Self::For)
    }

    fn from_grammar(name: &str) -> Self {
        match name.strip_prefix("abstract_").unwrap_or(name) {
            "function_definition" => Self::Function,
            "declaration" => Self::Declaration,
            "parameter_declaration" => Self::Parameter,
            "field_declaration" => Self::Member,
            "type_descriptor" => Self::TypeName,
            "primitive_type" => Self::Specifiers,
            "struct_specifier" | "union_specifier" => Self::Record,
            "field_declaration_list" => Self::Members,
            "bitfield_clause" => Self::BitWidth,
            "enum_specifier" => Self::Enum,
            "enumerator_list" => Self::Enumerators,
            "enumerator" => Self::Enumerator,
            "type_identifier" | "field_identifier" | "statement_identifier" => Self::Name,
            "init_declarator" => Self::InitDeclarator,
            "pointer_declarator" => Self::PointerDeclarator,
            "array_declarator" => Self::ArrayDeclarator,
            "function_declarator" => Self::FunctionDeclarator,
            "parenthesized_declarator" => Self::ParenDeclarator,
            "parameter_list" => Self::Parameters,
            "variadic_parameter" => Self::Ellipsis,
            "initializer_list" => Self::InitList,
            "initializer_pair" => Self::Designated,
            "subscript_designator" | "field_designator" | "subscript_range_designator" => Self::Designator,
            "compound_statement" => Self::Block,
            "expression_statement" => Self::ExpressionStatement,
            "if_statement" => Self::If,
            "else_clause" => Self::Else,
            "switch_statement" => Self::Switch,
            "case_statement" => Self::Case,
            "while_statement" => Self::While,
            "do_statement" => Self::Do,
            "for_statement" => Self::For,
            "return_statement" => Self::Return,
            "break_statement" => Self::Break,
            "continue_statement" => Self::Continue,
            "goto_statement" => Self::Goto,
            "labeled_statement" => Self::Labelled,
            "identifier" => Self::Identifier,
            "number_literal" => Self::Literal,
            "parenthesized_expression" => Self::Paren,
            "comma_expression" => Self::Comma,
            "assignment_expression" => Self::Assign,
            "conditional_expression" => Self::Conditional,
            "binary_expression" => Self::Binary,
            "unary_expression" => Self::Unary,
            "pointer_expression" => Self::Indirect,
            "update_expression" => Self::Update,
            "cast_expression" => Self::Cast,
            "sizeof_expression" => Self::Sizeof,
            "subscript_expression" => Self::Index,
            "call_expression" => Self::Call,
            "argument_list" => Self::Arguments,
            "field_expression" => Self::Select,
            "compound_literal_expression" => Self::CompoundLiteral,
            _ => Self::Unparsed,
        }
    }
}

/// The part that a node plays in its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Other,
    Type,
    Declarator,
    Name,
    Parameters,
    /// A function's, loop's or record's body, or the first branch of `if` or `?:`.
    Body,
    Alternative,
    Condition,
    Initialiser,
    Step,
    Value,
    Size,
    Left,
    Right,
    /// The operand of a unary operator, or the base of a subscript or member access.
    Operand,
    Index,
    Callee,
    Arguments,
}

impl Role {
    fn from_grammar(name: &str) -> Self {
        match name {
            "type" => Self::Type,
            "declarator" => Self::Declarator,
            "name" | "label" | "field" => Self::Name,
            "parameters" => Self::Parameters,
            "body" | "consequence" => Self::Body,
            "alternative" => Self::Alternative,
            "condition" => Self::Condition,
            "initializer" => Self::Initialiser,
            "update" => Self::Step,
            "value" => Self::Value,
            "size" => Self::Size,
            "left" => Self::Left,
            "right" => Self::Right,
            "argument" => Self::Operand,
            "index" => Self::Index,
            "function" => Self::Callee,
            "arguments" => Self::Arguments,
            _ => Self::Other,
        }
    }
}

/// A node of an outline's tree, in pre-order. Positions count pieces and nodes from the start of the item.
#[derive(Clone, Copy)]
pub struct Shape {
    pub kind: Kind,
    pub role: Role,
    pub first_piece: u32,
    pub last_piece: u32,
    pub parent: Option<u32>,
    /// The node after the last descendant.
    pub after: u32,
}

pub struct Syntax {
    parser: tree_sitter::Parser,
    kinds: Vec<Kind>,
    roles: Vec<Role>,
    cache: FxHashMap<Vec<u8>, Option<Rc<[Shape]>>>,
    cached_bytes: usize,
}

impl Default for Syntax {
    fn default() -> Self {
        let language = tree_sitter::Language::new(tree_sitter_c::LANGUAGE);
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&language).expect("tree-sitter-c is built for this version of tree-sitter");
        let kind = |id| language.node_kind_for_id(id).map_or(Kind::Unparsed, Kind::from_grammar);
        let role = |id| language.field_name_for_id(id).map_or(Role::Other, Role::from_grammar);
        Self {
            parser,
            kinds: (0..language.node_kind_count() as u16).map(kind).collect(),
            roles: (0..=language.field_count() as u16).map(role).collect(),
            cache: FxHashMap::default(),
            cached_bytes: 0,
        }
    }
}

impl Syntax {
    /// `None` unless the outline is exactly one item without errors.
    pub fn parse(&mut self, outline: &Outline) -> Option<Rc<[Shape]>> {
        if let Some(known) = self.cache.get(&outline.text) {
            return known.clone();
        }
        if self.cached_bytes > CACHE_BYTES {
            self.cache.clear();
            self.cached_bytes = 0;
        }
        let shapes = self.shapes(outline).map(Rc::<[Shape]>::from);
        self.cached_bytes += outline.text.len() + shapes.as_deref().map_or(0, size_of_val);
        self.cache.insert(outline.text.clone(), shapes.clone());
        shapes
    }

    fn shapes(&mut self, outline: &Outline) -> Option<Vec<Shape>> {
        // Recovery from errors is slow, and its result would be thrown away.
        let mut stop_at_error = |state: &tree_sitter::ParseState| {
            if state.has_error() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let options = tree_sitter::ParseOptions::new().progress_callback(&mut stop_at_error);
        self.parser.reset();
        let mut read = |offset: usize, _| outline.text.get(offset..).unwrap_or_default();
        let tree = self.parser.parse_with_options(&mut read, None, Some(options))?;
        let root = tree.root_node();
        if root.has_error() || root.named_child_count() != 1 {
            return None;
        }
        let mut shapes: Vec<Shape> = Vec::new();
        let mut open: Vec<u32> = Vec::new();
        let mut piece = 0;
        let mut cursor = root.named_child(0)?.walk();
        loop {
            let node = cursor.node();
            while outline.pieces.get(piece + 1).is_some_and(|next| next.offset <= node.start_byte()) {
                piece += 1;
            }
            let mut is_open = node.is_named();
            if is_open {
                let kind = *self.kinds.get(usize::from(node.kind_id()))?;
                if kind == Kind::Unparsed || open.len() >= MAX_DEPTH {
                    return None;
                }
                let role = cursor.field_id().map_or(Role::Other, |id| self.roles[usize::from(id.get())]);
                let parent = open.last().copied();
                open.push(shapes.len() as u32);
                shapes.push(Shape { kind, role, first_piece: piece as u32, last_piece: 0, parent, after: 0 });
                if cursor.goto_first_child() {
                    continue;
                }
            }
            loop {
                if is_open {
                    let after = shapes.len() as u32;
                    let finished = &mut shapes[open.pop()? as usize];
                    (finished.last_piece, finished.after) = (piece as u32, after);
                }
                if cursor.goto_next_sibling() {
                    break;
                }
                if !cursor.goto_parent() {
                    return Some(shapes);
                }
                is_open = true;
            }
        }
    }
}
