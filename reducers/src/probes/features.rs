//! The features of P4 that a program uses. Those of a reduced case are ones that its failure needs.
//!
//! Only features with a compiler pass of their own count. A control, action or parser may merely hold the faulty code.

use std::collections::BTreeSet;

use nub_languages::p4::{Kind, Node, Parser, Role};
use nub_model::Program;

/// `None` for a program that is not P4. Stores keep these names.
pub fn features(program: &Program) -> Option<BTreeSet<String>> {
    let file = program.files.iter().find(|file| file.path.extension().is_some_and(|extension| extension == "p4"))?;
    let found: BTreeSet<_> = stacker::grow(nub_languages::c::STACK_BYTES, || {
        Parser::default().parse(&file.bytes).nodes().filter_map(feature).map(str::to_owned).collect()
    });
    Some(if found.is_empty() { ["plain code".to_owned()].into() } else { found })
}

fn feature(node: Node<'_>) -> Option<&'static str> {
    let is_called = |function: Node<'_>| function.uses().next().is_some();
    Some(match node.kind() {
        Kind::Function if is_called(node) => "a function call",
        Kind::Jump if node.text().starts_with(b"exit") => "`exit`",
        Kind::Return if node.enclosing(Kind::Function).is_none_or(is_called) => "`return`",
        Kind::Table => "a table",
        Kind::Switch => "`switch`",
        Kind::For | Kind::ForIn => "a loop",
        Kind::ValueSet => "a value set",
        Kind::ArrayType => "a header stack",
        Kind::Record if node.text_of(Role::Keyword) == b"header_union" => "a header union",
        Kind::Parameter if node.child(Role::Value).is_some() => "a default argument",
        Kind::Parameters if node.role() == Role::Constructor && node.children_of(Kind::Parameter).next().is_some() => {
            "a constructor parameter"
        }
        Kind::NamedValue if node.parent_is(Kind::List) => "a struct expression",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_counts_only_if_it_is_called() {
        let of = |text: &str| Vec::from_iter(features(&Program::single("a.p4", text)).unwrap());
        assert_eq!(of("void f() { return; } action a() { exit; }"), ["`exit`"]);
        assert_eq!(of("void f() {} action a() { f(); return; }"), ["`return`", "a function call"]);
        assert_eq!(of("control C(in bit a)(bit b) { apply {} }"), ["a constructor parameter"]);
        assert_eq!(of("control C(in bit a)() { apply {} }"), ["plain code"]);
        assert_eq!(features(&Program::single("a.c", "int x;")), None);
    }
}
