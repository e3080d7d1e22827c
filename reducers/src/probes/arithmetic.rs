//! Each integer operator and widening, computed without itself.
//!
//! The helpers pass their values through `volatile` variables, or an optimiser would put the operator back.

use nub_languages::c::{Form, Kind, Node, Rank, Role, Sign, Type};

use super::Rewrite;
use super::constructs::Offer;
use super::render::Template;

/// An operator, a word for its helper's name, its family, and the helper's body for signed and for unsigned operands.
///
/// `T` is the operation's type and `U` its unsigned twin. The operands are `a` and `b`; `x` and `y` are those as `U`, `r`
/// is a `U` that starts at 0, and `top` is the sign bit.
const OPERATORS: [(&str, &str, &str, &str, &str); 18] = [
    (">>", "shr", "right shifts", "r = x ^ top; r = r >> y; return r - (top >> y);", "r = 1; return x / (r << y);"),
    ("<<", "shl", "left shifts", "", "for (; y; y = y - 1) x = x + x; return x;"),
    (
        "/",
        "div",
        "division",
        "if (x & top) x = 0 - x; if (y & top) y = 0 - y; r = x / y; if ((a ^ b) & top) r = 0 - r; return r;",
        "DIVIDE return x;",
    ),
    (
        "%",
        "rem",
        "division",
        "if (x & top) x = 0 - x; if (y & top) y = 0 - y; r = x % y; if (a & top) r = 0 - r; return r;",
        "DIVIDE return r;",
    ),
    ("*", "mul", "multiplication", "", "for (; y; y = y >> 1) { if (y & 1) r = r + x; x = x + x; } return r;"),
    ("+", "add", "addition and subtraction", "", "r = r - y; return x - r;"),
    ("-", "sub", "addition and subtraction", "", "r = ~y; r = r + 1; return x + r;"),
    ("&", "and", "bitwise operators", "", "r = x | y; return x + y - r;"),
    ("|", "or", "bitwise operators", "", "r = x & y; return x + y - r;"),
    ("^", "xor", "bitwise operators", "", "r = x & y; return (x | y) - r;"),
    ("<", "lt", "ordered comparisons", "BIAS return BELOW(x, y);", "return BELOW(x, y);"),
    (">", "gt", "ordered comparisons", "BIAS return BELOW(y, x);", "return BELOW(y, x);"),
    ("<=", "le", "ordered comparisons", "BIAS return 1 - BELOW(y, x);", "return 1 - BELOW(y, x);"),
    (">=", "ge", "ordered comparisons", "BIAS return 1 - BELOW(x, y);", "return 1 - BELOW(x, y);"),
    ("==", "eq", "equality tests", "", "x = x - y; r = r - x; return 1 - (int)((x | r) >> (sizeof(U) * 8 - 1));"),
    ("!=", "ne", "equality tests", "", "x = x - y; r = r - x; return (x | r) >> (sizeof(U) * 8 - 1);"),
    ("unary -", "neg", "negation", "", "return r - x;"),
    ("unary ~", "not", "bitwise operators", "", "r = r - 1; return r - x;"),
];

/// Long division, which leaves the quotient in `x` and the remainder in `r`.
const DIVIDE: &str = "{ unsigned n; for (n = sizeof(U) * 8; n; n = n - 1) { U carry = r & top; r = r + r; \
    if (x & top) r = r + 1; x = x + x; if (carry || !BELOW(r, y)) { r = r - y; x = x + 1; } } }";

/// Writes out the words that several bodies share. `BELOW` compares by the borrow of a subtraction.
fn expand(body: &str) -> String {
    let body = body.replace("DIVIDE", DIVIDE).replace("BIAS", "x = x + top; y = y + top;");
    [("x", "y"), ("y", "x"), ("r", "y")].into_iter().fold(body, |body, (left, right)| {
        let borrow = format!("({left} >> 1) - ({right} >> 1) - ({right} & 1 & ({left} + 1))");
        body.replace(&format!("BELOW({left}, {right})"), &format!("(int)(({borrow}) >> (sizeof(U) * 8 - 1))"))
    })
}

/// How C spells an integer type of at least `int`'s rank, and its unsigned twin.
fn spelling(ty: &Type) -> Option<(&'static str, &'static str)> {
    let Form::Integer(rank, sign) = ty.form else { return None };
    let (signed, unsigned) = match rank {
        Rank::Int => ("int", "unsigned"),
        Rank::Long => ("long", "unsigned long"),
        Rank::LongLong => ("long long", "unsigned long long"),
        _ => return None,
    };
    Some((if sign == Sign::Unsigned { unsigned } else { signed }, unsigned))
}

/// A bit-field's value has a type that its declaration does not show.
fn has_plain_type(node: Node) -> bool {
    let is_bit_field = |inner: Node| {
        let name = inner.child(Role::Name).map(Node::text);
        let mut members = inner.unit.records.iter().flat_map(|record| record.members.as_deref().unwrap_or_default());
        members.any(|member| member.is_bit_field && Some(&*member.name) == name)
    };
    match node.kind() {
        Kind::Select => !is_bit_field(node),
        Kind::Cast | Kind::Call | Kind::Index | Kind::Indirect => true,
        _ => node.children().all(has_plain_type),
    }
}

/// For a binary or unary operator, or a compound assignment.
pub fn operator(node: Node) -> Option<Offer> {
    let written = std::str::from_utf8(node.operator()).ok()?;
    let (symbol, left, right) = match node.kind() {
        Kind::Binary => (written.to_owned(), node.child(Role::Left)?, node.child(Role::Right)),
        Kind::Assign => (
            written.strip_suffix('=')?.to_owned(),
            node.child(Role::Left).filter(|left| is_repeatable(*left))?,
            node.child(Role::Right),
        ),
        Kind::Unary => (
            format!("unary {written}"),
            node.child(Role::Operand).filter(|operand| operand.constant().is_none())?,
            None,
        ),
        _ => return None,
    };
    let (_, word, family, for_signed, for_unsigned) = OPERATORS.iter().find(|row| row.0 == symbol)?;
    let operands = || [left].into_iter().chain(right);
    if !operands().all(|operand| operand.ty().is_integer() && has_plain_type(operand)) {
        return None;
    }
    let ty = right
        .filter(|_| !family.ends_with("shifts"))
        .map_or_else(|| left.ty().promoted(), |right| left.ty().common(right.ty()));
    let (own, unsigned) = spelling(&ty)?;
    let body = expand(if own == unsigned || for_signed.is_empty() { for_unsigned } else { for_signed });
    let result = if family.ends_with("comparisons") || family.ends_with("tests") { "int" } else { own };
    let name = format!("nub_{word}_{}", own.replace(' ', "_"));
    let helper = format!(
        "static {result} {name}({own} a, {own} b) {{ volatile U x = a, y = b, r = 0, top = (U)-1 / 2 + 1; {body} }}"
    );
    let call = format!("{name}(@0, {})", if right.is_some() { "@1" } else { "0" });
    let text = if node.is(Kind::Assign) { format!("@0 = {call}") } else { call };
    let shown = symbol.strip_prefix("unary ").map_or_else(|| format!("`{symbol}`"), |sign| format!("unary `{sign}`"));
    // `long` and `long long` are one machine type on most targets, and a reduction turns one into the other.
    let narrow = format!("{shown} on {}", own.replace("long long", "long"));
    let names = Rewrite::with_family(narrow, (*family).to_owned());
    Some(Offer { names, template: Template::new(text, operands()).needing(helper.replace('U', unsigned)) })
}

/// Whether a place can be written out twice: naming it does nothing, though reading it may be volatile.
pub fn is_repeatable(place: Node) -> bool {
    !place.subtree().any(|inner| matches!(inner.kind(), Kind::Assign | Kind::Update | Kind::Call | Kind::Opaque))
}

/// For an expression whose value is extended to a wider type.
pub fn widening(node: Node) -> Option<Offer> {
    let Form::Integer(rank, sign) = node.ty().form else { return None };
    if matches!(node.kind(), Kind::Paren | Kind::Literal) || node.constant().is_some() || !has_plain_type(node) {
        return None;
    }
    let Form::Integer(wider @ (Rank::Int | Rank::Long | Rank::LongLong), _) = converted_to(node)?.form else {
        return None;
    };
    let (word, mask, result) = match rank {
        Rank::Char => ("char", "0xff", "int"),
        Rank::Short => ("short", "0xffff", "int"),
        // A `long` may be no wider, and then the result has to keep its sign.
        Rank::Int if wider == Rank::LongLong => ("int", "0xffffffffLL", "long long"),
        Rank::Int if wider == Rank::Long => {
            ("int", "0xffffffffL", if sign == Sign::Signed { "long" } else { "unsigned long" })
        }
        _ => return None,
    };
    // The value travels with the opposite sign, and so by the opposite extension.
    let (from, carrier, body) = match sign {
        Sign::Signed => (
            "signed",
            "unsigned",
            format!("volatile {result} top = {mask} / 2 + 1, x = a; x = x ^ top; return x - top;"),
        ),
        Sign::Unsigned => ("unsigned", "signed", format!("volatile {result} x = a; return x & {mask};")),
        // A reduction drops the word `signed`, so plain `char` goes by the same name.
        Sign::Plain => (
            "signed",
            "unsigned",
            "volatile int top = (char)-1 < 0 ? 0x80 : 0, x = a; x = x ^ top; return x - top;".to_owned(),
        ),
    };
    let name = format!("nub_widen_{sign:?}_{word}_{}", result.replace(' ', "_"));
    let helper = format!("static {result} {name}({carrier} {word} a) {{ {body} }}");
    let names = Rewrite::with_family(format!("widening of {from} {word}"), format!("widening of {from} values"));
    Some(Offer { names, template: Template::new(format!("{name}(({carrier} {word})(@0))"), [node]).needing(helper) })
}

/// The type to which an expression's context converts its value, if the value is read.
fn converted_to(node: Node) -> Option<Type> {
    let outer = node.wrapped();
    let parent = outer.parent()?;
    let other = || parent.children().find(|child| *child != outer).map(Node::ty);
    let ty = match (parent.kind(), outer.role()) {
        (Kind::Cast, _) => parent.ty().value(),
        (Kind::Binary, _) if matches!(parent.operator(), b"<<" | b">>" | b"&&" | b"||") => node.ty().promoted(),
        (Kind::Binary, _) => node.ty().common(other()?),
        (Kind::Assign, Role::Right) if matches!(parent.operator(), b"=" | b"<<=" | b">>=") => parent.ty().value(),
        (Kind::Assign, Role::Right) => node.ty().common(other()?),
        (Kind::InitDeclarator, _) => parent.declared_name()?.symbol()?.ty.value(),
        (Kind::Return, _) => node.item().declared_name()?.symbol()?.ty.signature()?.result.value(),
        (Kind::Arguments, _) => {
            let signature = parent.parent()?.child(Role::Callee)?.ty().signature()?;
            let place = parent.children().position(|argument| argument == outer)?;
            signature
                .parameters
                .as_ref()
                .and_then(|all| all.get(place))
                .map_or_else(|| node.ty().promoted(), Type::value)
        }
        (Kind::Unary, _) | (Kind::Index, Role::Index) => node.ty().promoted(),
        (Kind::Conditional, Role::Body | Role::Alternative) => parent.ty().value(),
        _ => return None,
    };
    Some(ty).filter(|ty| *ty != node.ty().value())
}
