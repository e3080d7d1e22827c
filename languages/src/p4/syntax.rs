//! Runs tree-sitter and keeps a compact copy of its tree.

use std::ops::Range;

use tree_sitter_language::LanguageFn;

/// What is nested deeper than this is left unparsed, so that recursion over trees is bounded.
pub const MAX_DEPTH: usize = 256;

unsafe extern "C" {
    fn tree_sitter_p4() -> *const ();
}

// SAFETY: the function is the one that tree-sitter generated, compiled by build.rs.
const GRAMMAR: LanguageFn = unsafe { LanguageFn::from_raw(tree_sitter_p4) };

/// Declares an enum whose variants are the grammar's names in camel case.
macro_rules! grammar_names {
    ($(#[$doc:meta])* $name:ident, or else $other:ident: $($variant:ident)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $other, $($variant),* }

        impl $name {
            fn from_grammar(name: &str) -> Self {
                let name = name.replace('_', "");
                let variants = [$((stringify!($variant), Self::$variant)),*];
                variants.iter().find(|(known, _)| known.eq_ignore_ascii_case(&name)).map_or(Self::$other, |found| found.1)
            }
        }
    };
}

grammar_names! {
    /// The rules of `grammar.js`. An `Unparsed` node has no children, and a `Keyword` is a keyword or operator.
    Kind, or else Unparsed:
    Program Keyword Annotation Direction Dimension
    BaseType SizedType NamedType SpecializedType ArrayType TypeArguments TypeParameters
    Record Field Enum ConstantSet Enumerator Typedef Constant Variable Instance Methods Parameters Parameter
    Function Action ExternFunction Extern Method Prototype
    Parser ValueSet State Transition Select SelectCase KeyTuple KeyRange Default DontCare
    Control Table Keys Key Actions ListedAction Entries Entry Priority Property
    Block Assignment CallStatement If Switch SwitchCase For ForIn Return Jump Empty
    Identifier GlobalName This Integer Boolean String Dots Invalid Parenthesized List NamedValue Arguments
    Member Index Slice Call Unary Cast Binary Conditional
}

grammar_names! {
    /// The fields of `grammar.js`: what a node is to its parent.
    Role, or else Other:
    Name Type Keyword Operator Direction Width TypeParameters TypeArguments Parameters Constructor Arguments
    Body Value Size Target Keys Label MatchKind Base Member Index Left Right Condition Then Else
}

impl Kind {
    pub fn is_type(self) -> bool {
        matches!(self, Self::BaseType | Self::SizedType | Self::NamedType | Self::SpecializedType | Self::ArrayType)
    }

    pub fn is_statement(self) -> bool {
        (Self::Block as u8..=Self::Empty as u8).contains(&(self as u8)) && self != Self::SwitchCase
    }
}

/// A node, in pre-order.
#[derive(Clone)]
pub struct Shape {
    pub kind: Kind,
    pub role: Role,
    pub bytes: Range<usize>,
    pub parent: Option<u32>,
    /// The node after the last descendant.
    pub after: u32,
}

/// One text after another, each under a `Program` node.
#[derive(Clone, Default)]
pub struct Tree {
    pub bytes: Vec<u8>,
    pub shapes: Vec<Shape>,
    /// Text that may name declarations in ways the tree does not show: directives, annotations, what did not parse.
    pub opaque: Vec<Range<usize>>,
}

pub struct Syntax {
    parser: tree_sitter::Parser,
    kinds: Vec<Kind>,
    roles: Vec<Role>,
}

impl Default for Syntax {
    fn default() -> Self {
        let language = tree_sitter::Language::new(GRAMMAR);
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&language).expect("the P4 parser is generated for this version of tree-sitter");
        let kind = |id| language.node_kind_for_id(id).map_or(Kind::Unparsed, Kind::from_grammar);
        let role = |id| language.field_name_for_id(id).map_or(Role::Other, Role::from_grammar);
        Self {
            parser,
            kinds: (0..language.node_kind_count() as u16).map(kind).collect(),
            roles: (0..=language.field_count() as u16).map(role).collect(),
        }
    }
}

impl Syntax {
    /// Appends `bytes` and their nodes to `tree`.
    pub fn parse(&mut self, mut tree: Tree, bytes: &[u8]) -> Tree {
        let offset = tree.bytes.len();
        tree.bytes.extend_from_slice(bytes);
        let parsed = self.parser.parse(bytes, None).expect("the parser has a language and no time limit");
        let mut cursor = parsed.walk();
        let mut open: Vec<u32> = Vec::new();
        loop {
            let node = cursor.node();
            let bytes = node.start_byte() + offset..node.end_byte() + offset;
            let role = cursor.field_id().map_or(Role::Other, |id| self.roles[usize::from(id.get())]);
            let kind = if open.is_empty() { Some(Kind::Program) } else { self.kind(node, role, open.len()) };
            match kind {
                Some(Kind::Unparsed | Kind::Annotation) => tree.opaque.push(bytes.clone()),
                None if node.is_extra() && node.kind() == "directive" => tree.opaque.push(bytes.clone()),
                _ => {}
            }
            if let Some(kind) = kind {
                let index = tree.shapes.len() as u32;
                tree.shapes.push(Shape { kind, role, bytes, parent: open.last().copied(), after: index + 1 });
                if !matches!(kind, Kind::Unparsed | Kind::Annotation) && cursor.goto_first_child() {
                    open.push(index);
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                let Some(finished) = open.pop() else { return tree };
                tree.shapes[finished as usize].after = tree.shapes.len() as u32;
                cursor.goto_parent();
            }
        }
    }

    /// `None` for comments, directives and punctuation.
    fn kind(&self, node: tree_sitter::Node, role: Role, depth: usize) -> Option<Kind> {
        if node.is_error() || node.is_missing() {
            Some(Kind::Unparsed)
        } else if node.is_extra() {
            None
        } else if !node.is_named() {
            (role != Role::Other).then_some(Kind::Keyword)
        } else {
            Some(if depth < MAX_DEPTH { self.kinds[usize::from(node.kind_id())] } else { Kind::Unparsed })
        }
    }
}
