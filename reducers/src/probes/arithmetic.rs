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
type Operator = (&'static str, &'static str, &'static str, &'static str, &'static str);

static OPERATORS: [Operator; 18] = [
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

/// A second body for each operator, for a tool that gets the first one wrong. It has few operators in common with the
/// first: most work one bit at a time, by doubling a value and testing its `TOP` bit.
fn second_body(symbol: &str, is_signed: bool) -> String {
    let by_sign = |text: &str| if is_signed { text.to_owned() } else { String::new() };
    let each_bit = |step: &str| format!("for (n = sizeof(U) * 8; n; n = n - 1) {{ {step} }}");
    let next_bit = "r = r + r; if (TOP(x)) r = r + 1; x = x + x;";
    let below =
        |left: &str, right: &str| format!("(TOP({left}) == TOP({right}) ? TOP({left} - {right}) : TOP({right}))");
    let bitwise = |test: &str| {
        each_bit(&format!("r = r + r; if (TOP(x) {test} TOP(y)) r = r + 1; x = x + x; y = y + y;")) + " return r;"
    };
    let ordered = |not: &str, left, right| format!("{} return {not}{};", by_sign("BIAS"), below(left, right));
    let divide = |result: &str, is_negative: &str| {
        let magnitudes = by_sign("if (TOP(x)) x = r - x; if (TOP(y)) y = r - y;");
        let step =
            format!("int carry = TOP(r); {next_bit} if (carry || !{}) {{ r = r - y; x = x + 1; }}", below("r", "y"));
        let sign = by_sign(&format!("y = 0; if ({is_negative}) return y - {result};"));
        format!("{magnitudes} {} {sign} return {result};", each_bit(&step))
    };
    let body = match symbol {
        ">>" => {
            let fill = by_sign("if (TOP(x)) r = r - 1;");
            format!("{fill} for (n = sizeof(U) * 8 - y; n; n = n - 1) {{ {next_bit} }} return r;")
        }
        "<<" => "for (r = 1, n = y; n; n = n - 1) r = r + r; return x * r;".to_owned(),
        "/" => divide("x", "TOP(a) != TOP(b)"),
        "%" => divide("r", "TOP(a)"),
        "*" => each_bit("r = r + r; if (TOP(y)) r = r + x; y = y + y;") + " return r;",
        "+" => "while (y) { r = x & y; x = x ^ y; y = r << 1; } return x;".to_owned(),
        "-" => "r = (U)-1; return x + y * r;".to_owned(),
        "&" => bitwise("&&"),
        "|" => bitwise("||"),
        "^" => bitwise("!="),
        "<" => ordered("", "x", "y"),
        ">" => ordered("", "y", "x"),
        "<=" => ordered("!", "y", "x"),
        ">=" => ordered("!", "x", "y"),
        "==" => "r = x ^ y; return r < 1;".to_owned(),
        "!=" => "r = x ^ y; return r > 0;".to_owned(),
        "unary -" => "r = (U)-1; return x * r;".to_owned(),
        _ => "r = (U)-1; return x ^ r;".to_owned(),
    };
    format!("unsigned n; {body}")
}

/// Writes out the words that several bodies share. `BELOW` compares by the borrow of a subtraction.
fn expand(body: &str, unsigned: &str) -> String {
    let body = body.replace("DIVIDE", DIVIDE).replace("BIAS", "x = x + top; y = y + top;");
    let body = [("x", "y"), ("y", "x"), ("r", "y")].into_iter().fold(body, |body, (left, right)| {
        let borrow = format!("({left} >> 1) - ({right} >> 1) - ({right} & 1 & ({left} + 1))");
        body.replace(&format!("BELOW({left}, {right})"), &format!("(int)(({borrow}) >> (sizeof(U) * 8 - 1))"))
    });
    let signed = unsigned.replace("unsigned", "signed");
    let body = ["a", "b", "x", "y", "r", "x - y", "y - x", "r - y"]
        .into_iter()
        .fold(body, |body, value| body.replace(&format!("TOP({value})"), &format!("(({signed})({value}) < 0)")));
    body.replace('U', unsigned)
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

/// A binary or unary operator, or a compound assignment, on integers.
pub struct Operation<'a> {
    node: Node<'a>,
    operands: Vec<Node<'a>>,
    row: &'static Operator,
    pub symbol: &'static str,
    /// The type that it computes in, and that type's unsigned twin.
    pub own: &'static str,
    pub unsigned: &'static str,
}

impl<'a> Operation<'a> {
    pub fn of(node: Node<'a>) -> Option<Self> {
        let written = || std::str::from_utf8(node.operator()).ok();
        let (symbol, left, right) = match node.kind() {
            Kind::Binary => (written()?.to_owned(), node.child(Role::Left)?, node.child(Role::Right)),
            Kind::Assign => (
                written()?.strip_suffix('=')?.to_owned(),
                node.child(Role::Left).filter(|left| is_repeatable(*left))?,
                node.child(Role::Right),
            ),
            Kind::Unary => (
                format!("unary {}", written()?),
                node.child(Role::Operand).filter(|operand| operand.constant().is_none())?,
                None,
            ),
            _ => return None,
        };
        let row = OPERATORS.iter().find(|row| row.0 == symbol)?;
        let operands: Vec<_> = [left].into_iter().chain(right).collect();
        if !operands.iter().all(|operand| operand.ty().is_integer() && has_plain_type(*operand)) {
            return None;
        }
        let ty = right
            .filter(|_| !row.2.ends_with("shifts"))
            .map_or_else(|| left.ty().promoted(), |right| left.ty().common(right.ty()));
        let (own, unsigned) = spelling(&ty)?;
        Some(Self { node, operands, row, symbol: row.0, own, unsigned })
    }

    /// The narrow rewrite for an operator on a type.
    pub fn named(symbol: &str, ty: &str) -> String {
        let shown =
            symbol.strip_prefix("unary ").map_or_else(|| format!("`{symbol}`"), |sign| format!("unary `{sign}`"));
        // `long` and `long long` are one machine type on most targets, and a reduction turns one into the other.
        format!("{shown} on {}", ty.replace("long long", "long"))
    }

    pub fn name(&self) -> String {
        Self::named(self.symbol, self.own)
    }

    pub fn is_shift(&self) -> bool {
        self.row.2.ends_with("shifts")
    }

    pub fn ignores_sign(&self) -> bool {
        self.row.3.is_empty()
    }

    pub fn result(&self) -> &'static str {
        if self.row.2.ends_with("comparisons") || self.row.2.ends_with("tests") { "int" } else { self.own }
    }

    /// `value` computes the result from `@0` and `@1`.
    pub fn replaced_by(&self, value: &str) -> Template<'a> {
        let text = if self.node.is(Kind::Assign) { format!("@0 = {value}") } else { value.to_owned() };
        Template::new(text, self.operands.clone())
    }

    fn by_helper(&self, word: &str, body: &str) -> Template<'a> {
        let (own, result) = (self.own, self.result());
        let name = format!("nub_{word}_{}", own.replace(' ', "_"));
        let helper = format!(
            "static {result} {name}({own} a, {own} b) {{ volatile U x = a, y = b, r = 0, top = (U)-1 / 2 + 1; {body} }}"
        );
        let call = format!("{name}(@0, {})", if self.operands.len() > 1 { "@1" } else { "0" });
        self.replaced_by(&call).needing(expand(&helper, self.unsigned))
    }
}

pub fn operator(node: Node) -> Option<Offer> {
    let operation = Operation::of(node)?;
    let (symbol, word, family, for_signed, for_unsigned) = *operation.row;
    let is_signed = operation.own != operation.unsigned;
    Some(Offer {
        names: Rewrite::with_family(operation.name(), family.to_owned()),
        template: operation
            .by_helper(word, if is_signed && !operation.ignores_sign() { for_signed } else { for_unsigned }),
        second: Some(operation.by_helper(&format!("{word}2"), &second_body(symbol, is_signed))),
    })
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
    let second_body = match sign {
        Sign::Unsigned => format!("volatile {result} x = a; return a < 0 ? x + {mask} + 1 : x;"),
        Sign::Signed => format!("volatile {result} x = a; return x > {mask} / 2 ? x - {mask} - 1 : x;"),
        Sign::Plain => "volatile int x = a; return (char)-1 < 0 && x > 127 ? x - 256 : x;".to_owned(),
    };
    let by_helper = |prefix: &str, body: &str| {
        let name = format!("nub_{prefix}_{sign:?}_{word}_{}", result.replace(' ', "_"));
        let helper = format!("static {result} {name}({carrier} {word} a) {{ {body} }}");
        Template::new(format!("{name}(({carrier} {word})(@0))"), [node]).needing(helper)
    };
    let names = Rewrite::with_family(format!("widening of {from} {word}"), format!("widening of {from} values"));
    Some(Offer { names, template: by_helper("widen", &body), second: Some(by_helper("widen2", &second_body)) })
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
