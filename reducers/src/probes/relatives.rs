//! An operation written as a closely related one. A failure that follows it there is one bug with two triggers.

use nub_languages::c::{Node, Unit};

use super::arithmetic::Operation;
use super::render::{Template, render, runs};

#[derive(Clone, Copy)]
pub enum Relation {
    /// The same operator on 64 bits.
    Wider,
    /// The same operator on the unsigned type, where the sign makes no difference to the bits.
    Unsigned,
    /// A remainder, from the quotient.
    Quotient,
}

impl Relation {
    pub const ALL: [Self; 3] = [Self::Wider, Self::Unsigned, Self::Quotient];
}

/// The unit with every operation that `rewrite` names in its related form, and the rewrite that names that form.
pub fn transpose(unit: &Unit, rewrite: &str, relation: Relation) -> (Vec<u8>, Option<String>) {
    let mut relative = None;
    let text = render(unit, |node: Node| {
        let operation = Operation::of(node).filter(|operation| runs(node) && operation.name() == rewrite)?;
        let (name, template) = related(&operation, relation)?;
        relative = Some(name);
        Some(template)
    });
    (text, relative)
}

fn related<'a>(operation: &Operation<'a>, relation: Relation) -> Option<(String, Template<'a>)> {
    let Operation { symbol, own, unsigned, .. } = *operation;
    // The operator stays in place, so that a constant operand is still one.
    let computed_as = |ty: &str| match symbol.strip_prefix("unary ") {
        Some(sign) => format!("({sign}({ty})(@0))"),
        None if operation.is_shift() => format!("(({ty})(@0) {symbol} (@1))"),
        None => format!("(({ty})({own})(@0) {symbol} ({ty})({own})(@1))"),
    };
    let narrowed = |ty| (Operation::named(symbol, ty), format!("(({}){})", operation.result(), computed_as(ty)));
    let ((name, text), helper) = match relation {
        // The result of a signed operation fits, so a fault in the upper half is made to show.
        Relation::Wider if own == "int" => (
            (Operation::named(symbol, "long long"), format!("nub_narrow({})", computed_as("long long"))),
            "static int nub_narrow(long long a) { volatile int x = a; return x == a ? x : x ^ 1; }".to_owned(),
        ),
        Relation::Wider if own == "unsigned" => (narrowed("unsigned long long"), String::new()),
        Relation::Unsigned if own != unsigned && operation.ignores_sign() => (narrowed(unsigned), String::new()),
        Relation::Quotient if symbol == "%" => {
            let function = format!("nub_by_quotient_{}", own.replace(' ', "_"));
            (
                (Operation::named("/", own), format!("{function}(@0, @1)")),
                format!("static {own} {function}({own} a, {own} b) {{ volatile {own} q = a / b; return a - q * b; }}"),
            )
        }
        _ => return None,
    };
    Some((name, operation.replaced_by(&text).needing(helper)))
}
