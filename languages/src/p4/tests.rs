use bstr::ByteSlice;

use super::stf::{self, Command};
use super::{Kind, MAX_DEPTH, Node, Parser, UNPARSED, Unit};

const DECLARATIONS: &str = "
    const int W = 2 * 4;
    typedef bit<W> byte_t;
    header h_t { byte_t a; int<4> b; }
    header_union u_t { h_t h; }
    struct pair<T> { T first; T second; }
    enum bit<2> colour { red = 0, blue = 1 }
    error { Bad }
    action NoAction() {}
    extern packet_out { void emit<T>(in T data); }
    match_kind { exact }
    extern cell<T> { cell(bit<8> size); T read(); void write(in T value); }
    extern T peek<T>();
    extern T same<T>(in T value);
    extern bool same(in bit a, in bit b);
";

fn parse(text: &str) -> Unit {
    Parser::default().parse(text.as_bytes())
}

fn in_control(locals: &str, statements: &str) -> Unit {
    parse(&format!(
        "{DECLARATIONS} control c(inout h_t[2] s, in u_t u, in pair<bool> p, packet_out o) {{ {locals} apply {{ {statements} }} }}"
    ))
}

fn faults(unit: &Unit) -> Vec<&'static str> {
    unit.faults.iter().map(|fault| fault.message).collect()
}

fn texts<'a>(nodes: impl Iterator<Item = Node<'a>>) -> Vec<&'a str> {
    nodes.map(|node| node.text().to_str().unwrap()).collect()
}

#[test]
fn expressions_have_their_types() {
    for (expression, ty) in [
        ("s[0].a", "bit<8>"),
        ("s.last.b", "int<4>"),
        ("u.h.isValid()", "bool"),
        ("p.first", "bool"),
        ("1 + s[1].a", "bit<8>"),
        ("s[0].a[W - 1:5]", "bit<3>"),
        ("s[0].a ++ 4w1", "bit<12>"),
        ("colour.red", "colour"),
        ("colour.red + 1", "bit<2>"),
        ("error.Bad", "error"),
        ("r.read()", "h_t"),
        ("peek<pair<bit<3>>>().second", "bit<3>"),
        ("peek<pair<h_t>>()", "pair<h_t>"),
        ("same(4s1)", "int<4>"),
        ("same(b = 1, a = 0)", "bool"),
        ("(byte_t) 4w1 >> 1", "bit<8>"),
        ("(W) - 1", "int"),
        ("W < 1 || W > (2)", "bool"),
        ("t.apply().hit ? 1 : 2w1", "bit<2>"),
        ("{ true, .W }", "tuple<bool, int>"),
    ] {
        let unit = in_control("cell<h_t>(1) r; table t { actions = {} }", &format!("same({expression});"));
        let argument =
            unit.all(Kind::CallStatement).flat_map(Node::subtree).find(|node| node.parent_is(Kind::Arguments));
        assert_eq!(argument.unwrap().ty().spell(&unit).as_deref(), Some(ty), "{expression}");
        assert_eq!(faults(&unit), [""; 0], "{expression}");
    }
}

#[test]
fn broken_rules_are_faults() {
    for (statement, fault) in [
        ("x = 1;", "a name that is not declared"),
        ("s[0].c = 1;", "a name that is not declared"),
        ("bit x; bool x;", "a name that is declared twice"),
        ("s[0].a = s[0].b;", "a value of the wrong type"),
        ("u.h.a = 1;", "an assignment to what cannot be written"),
        ("s[2].setValid();", "an index past the end"),
        ("s[0].a[8:1] = 0;", "a slice past the end"),
        ("s[0] = { 1 };", "the wrong number of fields"),
        ("peek<bit>(1);", "an argument too many"),
        ("o.emit(p);", "a packet's part that is not a header"),
        ("bit x = ;", UNPARSED),
    ] {
        assert_eq!(faults(&in_control("", statement)), [fault], "{statement}");
    }
}

#[test]
fn inner_names_hide_outer_ones_until_their_scope_ends() {
    let unit = in_control("", "bit x; { bool x = true; x = false; } x = 1;");
    let uses: Vec<usize> = unit.all(Kind::Variable).map(|variable| variable.uses().count()).collect();
    assert_eq!((uses, faults(&unit)), (vec![1, 1], vec![]));
}

#[test]
fn columns_and_arguments_follow_what_they_match() {
    let table = "action a(bit v) {}
        table t { key = { u.h.a : exact; u.h.b : exact; } actions = { a; } entries = { (7, _) : a(0); } default_action = a(1); }";
    let unit = in_control(table, "s[0] = { 5, 6 }; s[1] = { b = 3, a = 4 };");
    let followers =
        |kind, name: &str| texts(unit.all(kind).find(|node| node.text().contains_str(name)).unwrap().followers());
    assert_eq!(followers(Kind::Key, "u.h.a"), ["7"]);
    assert_eq!(followers(Kind::Parameter, "bit v"), ["0", "1"]);
    assert_eq!(followers(Kind::Field, "int<4> b"), ["6", "b = 3"]);
    assert_eq!(followers(Kind::ListedAction, "a;"), ["(7, _) : a(0);", "default_action = a(1);"]);
}

#[test]
fn included_declarations_are_known_but_not_part_of_the_program() {
    let mut parser = Parser::default();
    parser.read_includes(b"control block<T>(inout T data); package top<T>(block<T> b);");
    let unit = parser.parse(b"#include <top.p4>\ncontrol c(inout bit x) { apply {} } top(c()) main;");
    assert_eq!(faults(&unit), [""; 0]);
    assert_eq!(unit.global("main").unwrap().ty().spell(&unit).as_deref(), Some("top<bit>"));
    let parameters: Vec<Node> = unit.all(Kind::Parameter).collect();
    assert_eq!(texts(parameters.iter().copied()), ["inout bit x"]);
    assert_eq!(&unit.bytes()[parameters[0].range()], b"inout bit x");
    assert!(parameters[0].leaders().all(Node::is_included) && parameters[0].leaders().count() == 1);
}

#[test]
fn the_less_common_forms_parse() {
    let unit = parse(
        r#"@pragma note "two
        lines"
        @tag[a = 1] @free(x, (y) + "z") type bit<2 + 2> id_t;
        typedef struct inner { varbit<8> v; tuple<bit, bool> t; } outer_t;
        extern hook { hook(); abstract bit run(@optional in bit x); }
        hook() state = { bit run(in bit x) { return x |+| 1; } };
        parser p(out inner apply)(bool key) {
            value_set<bit<4>>(2) set;
            state start { transition select(4w1, key) { (set, _): start; (1 .. 2, true): reject; (1 &&& 3, default): accept; } }
        }
        void f(inout bit<8> type) {
            for (bit<8> i = 0, type = 1; i < 4; i += 1) { if (i == 2) continue; else break; }
            for (bit<8> i in 0 .. 3) type[i +: 2] = 0b1_0;
            switch (type) { 1: 2: { exit; } default: {} }
            inner x = { ... };
        }"#,
    );
    assert_eq!(faults(&unit), [""; 0]);
}

#[test]
fn deep_nesting_is_left_unparsed() {
    for (open, close) in [("(", ")"), ("same(", ")"), ("{", "}"), ("~", ""), ("", " + 1")] {
        let nested = |depth| in_control("", &format!("same({}8w1{});", open.repeat(depth), close.repeat(depth)));
        assert_eq!(faults(&nested(MAX_DEPTH / 3)), [""; 0], "{open}");
        assert!(faults(&nested(20_000)).contains(&UNPARSED), "{open}");
    }
    let blocks = in_control("", &format!("{}{}", "{".repeat(20_000), "}".repeat(20_000)));
    assert_eq!(faults(&blocks), [UNPARSED]);
}

#[test]
fn typedefs_cannot_build_a_huge_type() {
    let chain: String = (0..200).map(|n| format!("typedef tuple<t{n}, t{n}> t{};", n + 1)).collect();
    let unit = parse(&format!("typedef bit t0; {chain}"));
    assert!(unit.all(Kind::Typedef).filter_map(|node| node.ty().spell(&unit)).all(|text| text.len() < 1000));
}

#[test]
fn packet_tests_are_split_into_commands() {
    let text = "add c.t 10 h.a:0x1* h.b : 2 c.set(v:1, w: 2) # why\nexpect 1 0a 0b$\nwait";
    let lines = stf::parse(text.as_bytes());
    let Command::Entry(entry) = &lines[0].command else { panic!("not an entry: {lines:?}") };
    let fields = [&entry.table].into_iter().chain(&entry.keys).chain([&entry.action]).chain(&entry.arguments);
    let fields: Vec<&str> = fields.map(|range| &text[range.clone()]).collect();
    assert_eq!(fields, ["c.t", "h.a:0x1*", "h.b : 2", "c.set", "v:1", "w: 2"]);
    assert!(
        matches!(&lines[1].command, Command::Packet { is_expected: true, data, .. } if &text[data.clone()] == "0a 0b$")
    );
    assert_eq!(lines[2].command, Command::Other);
    assert!(stf::names(b"c.t", b"t") && !stf::names(b"c.at", b"t"));
}
