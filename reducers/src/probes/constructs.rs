//! C's constructs, each with a way to do without it.

use nub_languages::c::{Form, Kind, Node, Role, Unit};

use super::arithmetic::{self, is_repeatable};
use super::render::{Template, is_discarded, render, runs};
use super::{Reach, Rewrite, construct};

/// One way to replace a node, and the rewrites that take it.
pub struct Offer<'a> {
    pub names: Vec<Rewrite>,
    pub template: Template<'a>,
    /// Another spelling, in case the tool gets the first wrong.
    pub second: Option<Template<'a>>,
}

fn offer<'a>(reach: Reach, name: &str, template: Template<'a>) -> Option<Offer<'a>> {
    Some(Offer { names: vec![Rewrite::new(reach, name)], template, second: None })
}

/// Keywords that a closed program can lose.
const KEYWORDS: [&str; 5] = ["volatile", "restrict", "register", "inline", "static"];

pub fn offers(node: Node) -> Vec<Offer> {
    if !(node.kind().is_expression() || node.kind().is_statement()) || node.span().is_empty() || !runs(node) {
        return Vec::new();
    }
    let ways = [
        arithmetic::operator,
        arithmetic::widening,
        shorthand,
        logic,
        conditional,
        switch,
        record_copy,
        hidden_test,
        hidden_value,
    ];
    ways.into_iter().filter_map(|way| way(node)).collect()
}

pub fn apply(names: &[String], unit: &Unit) -> Vec<u8> {
    render(unit, |node| {
        offers(node).into_iter().find_map(|offer| {
            let names_it = |name: &str| offer.names.iter().any(|own| own.name == name);
            if names.iter().any(|name| names_it(name)) {
                Some(offer.template)
            } else {
                offer.second.filter(|_| names.iter().any(|name| names_it(construct(name))))
            }
        })
    })
}

pub fn without_keywords(names: &[String], unit: &Unit) -> Vec<u8> {
    let mut bytes = unit.source.bytes.clone();
    for keyword in KEYWORDS.into_iter().filter(|keyword| names.contains(&keyword_rewrite(keyword).name)) {
        droppable(unit, keyword).for_each(|token| bytes[unit.source.tokens[token].range()].fill(b' '));
    }
    bytes
}

pub fn keywords(unit: &Unit) -> impl Iterator<Item = Rewrite> {
    KEYWORDS.into_iter().filter(|keyword| droppable(unit, keyword).next().is_some()).map(keyword_rewrite)
}

fn keyword_rewrite(keyword: &str) -> Rewrite {
    Rewrite::new(if keyword == "static" { Reach::Broad } else { Reach::Family }, format!("`{keyword}`"))
}

/// Inside a function, `static` makes a variable outlive the call. Without it, an inline function has no definition.
fn droppable<'a>(unit: &'a Unit, keyword: &'a str) -> impl Iterator<Item = usize> {
    unit.items().filter(|item| !item.is(Kind::Unparsed)).flat_map(move |item| {
        let head = item.span().start..item.child(Role::Body).map_or(item.span().end, |body| body.span().start);
        let is_inline = head.clone().any(|token| unit.source.text(token).ends_with(b"inline"));
        let tokens = if keyword == "static" { head } else { item.span().indices() };
        tokens
            .filter(move |token| unit.source.text(*token) == keyword.as_bytes() && !(keyword == "static" && is_inline))
    })
}

fn shorthand(node: Node) -> Option<Offer> {
    let operator = String::from_utf8_lossy(node.operator());
    let place = node.first_child().filter(|place| is_repeatable(*place))?;
    match node.kind() {
        Kind::Assign if operator != "=" => {
            let text = format!("@0 = @0 {} (@1)", operator.strip_suffix('=')?);
            offer(Reach::Family, "compound assignment", Template::new(text, [place, node.child(Role::Right)?]))
        }
        Kind::Update if is_discarded(node) || place.span().start != node.span().start => {
            // A visible 1 would give the same instruction again.
            let text = format!("(@0 = @0 {} nub_hide_truth(1))", &operator[..1]);
            offer(Reach::Family, "`++` and `--`", Template::new(text, [place]).needing(HIDE_TRUTH))
        }
        _ => None,
    }
}

const HIDE_TRUTH: &str = "static int nub_hide_truth(int a) { volatile int x = a; return x; }";

/// Text for the truth of `@0`, as a value that an optimiser cannot follow.
fn hidden_truth(part: usize) -> String {
    format!("nub_hide_truth((@{part}) ? 1 : 0)")
}

fn logic(node: Node) -> Option<Offer> {
    let (first, second) = (hidden_truth(0), hidden_truth(1));
    let (name, text) = match (node.kind(), node.operator()) {
        (Kind::Binary, b"&&") => ("`&&`", format!("({first} ? {second} : 0)")),
        (Kind::Binary, b"||") => ("`||`", format!("({first} ? 1 : {second})")),
        (Kind::Unary, b"!") => ("`!`", format!("(1 - {first})")),
        _ => return None,
    };
    offer(Reach::Narrow, name, Template::new(text, node.children()).needing(HIDE_TRUTH))
}

fn conditional(node: Node) -> Option<Offer> {
    if !node.is(Kind::Conditional) || !node.ty().is_arithmetic() {
        return None;
    }
    let parts = [node.child(Role::Condition)?, node.child(Role::Body)?, node.child(Role::Alternative)?];
    let chosen = format!("nub_chosen_{}", node.index);
    let helper = format!("static volatile {};", node.unit.spell(&node.ty().value(), &chosen)?);
    let text = format!("(((@0) && ({chosen} = (@1), 1)) || ({chosen} = (@2), 1), {chosen})");
    offer(Reach::Narrow, "`?:`", Template::new(text, parts).needing(helper))
}

fn nearest_switch(inner: Node) -> Option<Node> {
    inner.ancestors().find(|outer| outer.is(Kind::Switch))
}

/// A `switch` becomes tests and jumps inside `do ... while (0)`, which keeps the meaning of `break`.
fn switch(node: Node) -> Option<Offer> {
    let owner =
        if node.is(Kind::Case) { nearest_switch(node)? } else { Some(node).filter(|node| node.is(Kind::Switch))? };
    let subject = owner.child(Role::Condition).filter(|subject| subject.ty().is_integer())?;
    let continues_outside = |inner: Node| {
        inner.is(Kind::Continue)
            && !inner.ancestors().take_while(|outer| *outer != owner).any(|outer| outer.kind().is_loop())
    };
    if owner.subtree().any(continues_outside) {
        return None;
    }
    if node.is(Kind::Case) {
        let statements: Vec<_> = node.children().filter(|child| child.role() != Role::Value).collect();
        let places: String = (0..statements.len()).map(|place| format!(" @{place}")).collect();
        return offer(
            Reach::Narrow,
            "`switch`",
            Template::new(format!("nub_case_{}:;{places}", node.index), statements),
        );
    }
    let variable = format!("nub_subject_{}", node.index);
    let (mut parts, mut jumps, mut otherwise) =
        (vec![subject, owner.child(Role::Body)?], String::new(), "break".to_owned());
    for case in owner.subtree().filter(|inner| inner.is(Kind::Case) && nearest_switch(*inner) == Some(owner)) {
        match case.child(Role::Value) {
            Some(value) => {
                jumps += &format!("if ({variable} == (@{})) goto nub_case_{}; ", parts.len(), case.index);
                parts.push(value);
            }
            None => otherwise = format!("goto nub_case_{}", case.index),
        }
    }
    let declaration = node.unit.spell(&subject.ty().promoted(), &variable)?;
    offer(
        Reach::Narrow,
        "`switch`",
        Template::new(format!("do {{ volatile {declaration} = @0; {jumps}{otherwise}; @1 }} while (0);"), parts),
    )
}

fn record_copy(node: Node) -> Option<Offer> {
    const COPY: &str = "static void nub_copy(volatile void *to, const volatile void *from, unsigned size) { \
        while (size--) ((volatile char *)to)[size] = ((const volatile char *)from)[size]; }";
    let copies = node.is(Kind::Assign) && matches!(node.ty().form, Form::Record(_)) && is_discarded(node);
    let places = || node.children().all(|side| side.is_lvalue() && is_repeatable(side));
    let template = Template::new("nub_copy(&(@0), &(@1), sizeof(@0))", node.children()).needing(COPY);
    offer(Reach::Narrow, "copies of structs", template).filter(|_| copies && places())
}

/// A test that an optimiser cannot see through stops it from unrolling, threading or folding the statement.
fn hidden_test(node: Node) -> Option<Offer> {
    let statement = node.parent().filter(|_| node.role() == Role::Condition)?;
    let (reach, name) = match statement.kind() {
        Kind::If => (Reach::Broad, "what is known of `if` conditions"),
        kind if kind.is_loop() => (Reach::Family, "what is known of loop bounds"),
        _ => return None,
    };
    offer(reach, name, Template::new(format!("({})", hidden_truth(0)), [node]).needing(HIDE_TRUTH))
}

fn hidden_value(node: Node) -> Option<Offer> {
    // Zero may be a null pointer, which a call would not be.
    let is_operand = node.wrapped().parent_is(Kind::Binary)
        && node.is(Kind::Literal)
        && node.constant().is_some_and(|value| value != 0);
    let (reach, name) = match node.role() {
        Role::Index => (Reach::Family, "what is known of array indices"),
        _ if is_operand => (Reach::Broad, "constant operands"),
        _ => return None,
    };
    let ty = node.unit.spell(&node.ty().promoted(), "").filter(|_| node.ty().is_integer())?;
    let function = format!("nub_hide_{}", ty.replace(' ', "_"));
    let helper = format!("static {ty} {function}({ty} a) {{ volatile {ty} x = a; return x; }}");
    offer(reach, name, Template::new(format!("{function}(@0)"), [node]).needing(helper))
}
