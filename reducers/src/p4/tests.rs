use std::path::PathBuf;
use std::sync::Mutex;

use bstr::ByteSlice;
use nub_languages::p4::Parser;
use nub_model::{Answer, OracleError, Program, SourceFile, Verdict};

use super::*;

const SWITCH: &str = include_str!("../../../tests/p4/programs/switch.p4");
const ARCHITECTURE: &str = include_str!("../../../tests/p4/programs/pipe.p4");

fn squeezed(text: &[u8]) -> String {
    text.to_str_lossy().split_whitespace().collect()
}

/// Every program that one move gives, finished as the search would, without white space.
fn candidates(text: &str, packet_test: &str) -> Vec<String> {
    let program = Program { files: vec![SourceFile::new("a.p4", text), SourceFile::new("a.stf", packet_test)] };
    let (settings, none) = (Settings::default(), FxHashSet::default());
    let context = Context::alone(&settings, &program, &none);
    let best = Document::new(Rc::new(Source::new(text, Lexing::Code)));
    let mut p4 = language(&settings).unwrap();
    p4.adopt(&best, context);
    let moves = p4.survey(context).unwrap().moves;
    let finished = moves.iter().filter_map(|step| p4.finish(best.spliced(&step.splices), false, context));
    finished.map(|(document, _)| squeezed(&document.source.bytes)).collect()
}

#[track_caller]
fn offers(before: &str, after: &str) {
    assert_eq!(Parser::default().parse(before.as_bytes()).faults.len(), 0, "the test's program is not valid");
    let candidates = candidates(before, "");
    assert!(candidates.contains(&squeezed(after.as_bytes())), "not among:\n{}", candidates.join("\n"));
}

#[test]
fn a_field_goes_with_its_uses_and_initialisers() {
    offers(
        "header h { bit<4> a; bit b; } action f(out h x) { x = { 1, 0 }; x = { b = 1, a = 2 }; x.a = 3; x.b = x.a[0:0]; }",
        "header h { bit b; } action f(out h x) { x = { 0 }; x = { b = 1 }; x.b = 0; }",
    );
}

fn with_table(table: &str, rest: &str) -> String {
    format!(
        "match_kind {{ exact }} control c(in bit x, in bit y) {{ {rest} table t {{ {table} }} apply {{ t.apply(); }} }}"
    )
}

#[test]
fn an_action_goes_with_its_entries() {
    let table = |b, entry| {
        format!("key = {{ x : exact; }} actions = {{ a; {b} }} entries = {{ 0 : a(); {entry} }} default_action = a;")
    };
    offers(
        &with_table(&table("b;", "1 : b(1);"), "action a() {} action b(bit v) {}"),
        &with_table(&table("", ""), "action a() {}"),
    );
}

#[test]
fn a_key_goes_with_its_column() {
    let table =
        |keys, row| format!("key = {{ {keys} }} actions = {{ a; }} entries = {{ {row} : a(); }} default_action = a;");
    let before = with_table(&table("x : exact; y : exact;", "(0, 1)"), "action a() {}");
    offers(&before, &with_table(&table("y : exact;", "1"), "action a() {}"));
    offers(
        &with_table(&table("y : exact;", "1"), "action a() {}"),
        "control c(in bit x, in bit y) { action a() {} table t { actions = { a; } default_action = a; } apply { t.apply(); } }",
    );
}

#[test]
fn a_table_goes_with_its_apply_or_becomes_a_call() {
    let control =
        |table, body| format!("control c(out bit x) {{ action a(bit v) {{ x = v; }} {table} apply {{ {body} }} }}");
    let table = "table t { actions = { a; } default_action = a(1); }";
    let uses = "if (t.apply().hit) x = 1; switch (t.apply().action_run) { a: { } }";
    offers(&control(table, uses), &control("", "if (true) x = 1;"));
    offers(&control(table, "t.apply();"), &control("", "a(0);"));
}

#[test]
fn a_state_goes_with_its_transitions_or_joins_the_one_before() {
    let parser = |states| format!("parser p(inout bit x) {{ state start {{ {states} }} }}");
    let before =
        parser("transition select(x) { 0: s; _: t; } } state t { transition s; } state s { x = 1; transition accept;");
    offers(&before, &parser("transition select(x) { _: t; } } state t { transition accept;"));
    offers(&parser("transition s; } state s { x = 1; transition reject;"), &parser("x = 1; transition reject;"));
}

#[test]
fn a_parameter_goes_from_a_prototype_and_all_its_blocks() {
    offers(
        "control b<T>(in T x); package p<T>(b<T> f, b<T> g); control c(in bit y) { apply {} } control d(in bit z) { apply {} } p(c(), d()) main;",
        "control b(); package p(b f, b g); control c() { apply {} } control d() { apply {} } p(c(), d()) main;",
    );
}

#[test]
fn a_block_goes_with_its_place_in_the_package_or_gets_its_own() {
    let before =
        "control b(); package p(b f, b g); control c() { apply {} } control d() { apply {} } p(c(), d()) main;";
    offers(before, "control b(); package p(b f); control c() { apply {} } p(c()) main;");
    offers(before, "control d() { apply {} } control block0(); package top0(block0 b); top0(d()) main;");
    offers(before, "control c() { apply {} } control d() { apply {} }");
}

#[test]
fn actions_functions_and_controls_are_inlined() {
    offers(
        "bit<8> f(in bit<8> v) { return v + 1; } action a(inout bit<8> x) { x = f(x - 2) * 3; }",
        "action a(inout bit<8> x) { x = ((x - 2) + 1) * 3; }",
    );
    offers("action a(out bit v) { v = 1; } action b(out bit x) { a(x); }", "action b(out bit x) { { x = 1; } }");
    offers(
        "control c(out bit v) { bit t; apply { v = t; } } control d(out bit x) { apply { c.apply(x); } }",
        "control d(out bit x) { bit t; apply { { x = t; } } }",
    );
}

#[test]
fn an_unused_control_gives_way_to_what_it_holds() {
    offers("control c() { action a() {} apply {} }", "action a() {}");
    offers("control c(out bit x) { apply { x = 1; } }", "action c(out bit x) { x = 1; }");
    offers("control c()(bit x) { apply {} }", "control c(bit x) { apply {} }");
}

#[test]
fn types_get_simpler() {
    offers("action a(out bit<16> x) { x = x + 16w300; }", "action a(out bit x) { x = x + 1w1; }");
    offers("typedef int<4> t; action a(t x) {}", "action a(int<4> x) {}");
    offers(
        "struct s { bool f; } action a(out s x) { x.f = true; x = { false }; }",
        "action a(out bool x) { x = true; x = false; }",
    );
    offers("header h {} action a(out h[2] s) { s[1].setValid(); }", "header h {} action a(out h s) { s.setValid(); }");
    offers("extern e<T> { e(T v); } e<bool>(true) x;", "extern e { e(bool v); } e(true) x;");
}

#[test]
fn a_constant_has_a_width_only_where_its_place_gives_none() {
    let action = |body| format!("action a(inout bit<4> x, out bit<8> y) {{ {body} }}");
    offers(&action("x = x * x;"), &action("x = 0;"));
    offers(&action("y = x ++ x;"), &action("y = x ++ 4w0;"));
    let candidates = candidates(&action("x = x / x;"), "");
    assert!(
        candidates.iter().any(|text| text.contains("x/4w1")) && !candidates.iter().any(|text| text.contains("/4w0"))
    );
}

#[test]
fn what_a_packet_test_names_stays() {
    let before = with_table(
        "key = { x : exact; } actions = { a; b; } default_action = a(0);",
        "action a(bit v) {} action b() {}",
    );
    let is_intact = |text: &String| {
        ["tablet{", "key={x:exact;}", "actions={a;", "actiona(bitv)", "t.apply()"]
            .iter()
            .all(|part| text.contains(part))
    };
    let pinned = candidates(&before, "add c.t x:1 c.a(v:1)\n");
    assert!(pinned.iter().all(is_intact), "{pinned:#?}");
    assert!(pinned.iter().any(|text| !text.contains("actionb")));
    assert!(!candidates(&before, "packet 0 00\n").iter().all(is_intact));
}

/// Reduces the example under a predicate on its text, and gives the result with all that was asked.
fn reduce_switch(settings: &Settings, is_interesting: impl Fn(&str) -> bool + Sync) -> (String, Vec<String>) {
    let text = SWITCH.replace("#include <pipe.p4>", ARCHITECTURE);
    let asked = Mutex::new(Vec::new());
    let oracle = |program: &Program| -> Result<Answer, OracleError> {
        let bytes = &program.files[0].bytes;
        asked.lock().unwrap().push(bytes.to_str_lossy().into_owned());
        Ok(if is_interesting(&squeezed(bytes)) { Verdict::Interesting } else { Verdict::Uninteresting }.into())
    };
    let result = crate::reduce(Program::single(PathBuf::from("a.p4"), text), &oracle, None, settings, &mut ()).unwrap();
    (result.program.files[0].bytes.to_str_lossy().into_owned(), asked.into_inner().unwrap())
}

#[test]
fn whole_reductions_ask_only_about_valid_programs() {
    for (needle, most_tokens) in [("|-|", 24), (".lastIndex", 30), ("action_run", 50), ("&&&", 40), ("lookahead<", 45)]
    {
        let (result, asked) = reduce_switch(&Settings::default(), |text| text.contains(needle));
        assert!(crate::count_tokens(&Program::single("a", &result)) <= most_tokens, "{needle}:\n{result}");
        assert!(asked.len() < 120, "{needle}: {} runs", asked.len());
        for text in asked {
            assert_eq!(
                Parser::default().parse(text.as_bytes()).faults.first().map(|fault| fault.message),
                None,
                "{text}"
            );
        }
    }
}

#[test]
fn layout_changes_only_white_space_and_names_keep_the_program_valid() {
    let only = |pass: &str| Settings { only_passes: vec![pass.into()], ..Settings::default() };
    let (laid_out, _) = reduce_switch(&only("p4-layout"), |_| true);
    assert_eq!(squeezed(laid_out.as_bytes()), squeezed(SWITCH.replace("#include <pipe.p4>", ARCHITECTURE).as_bytes()));
    assert!(
        laid_out.contains("\n            (0x800, _): ipv4;\n") && laid_out.contains("0x8100 &&& 0xefff"),
        "{laid_out}"
    );
    let (renamed, _) = reduce_switch(&only("p4-names"), |_| true);
    assert_eq!(Parser::default().parse(renamed.as_bytes()).faults.len(), 0, "{renamed}");
    assert!(!renamed.contains("ethernet") && renamed.contains("state start") && renamed.contains("main;"), "{renamed}");
}

#[test]
fn a_program_with_any_token_missing_is_still_reduced() {
    let text = "@a(1) header h { bit<8> f; } parser p<T>(in T x) { state start { transition select(x) { 1 .. 2: accept; } } }
        control c(inout h[2] s) { action a() {} table t { key = { s[0].f : exact; } actions = { a; } entries = { 1 : a(); } }
        apply { if (!t.apply().hit) s[1].f[3:0] = (bit<4>) g<bit<1>>(); switch (1) { 1: {} } } } top(c()) main;";
    let source = Source::new(text, Lexing::Code);
    let oracle = |program: &Program| -> Result<Answer, OracleError> {
        Ok(if program.files[0].bytes.contains_str("s") { Verdict::Interesting } else { Verdict::Uninteresting }.into())
    };
    for token in &source.tokens {
        let broken = [&text[..token.range().start], &text[token.range().end..]].concat();
        let view = View::new(Parser::default().parse(broken.as_bytes()), Rc::new(Source::new(&*broken, Lexing::Code)));
        assert_eq!(squeezed(&layout::formatted(&view, Renaming::Nothing)), squeezed(broken.as_bytes()));
        let result = crate::reduce(Program::single("a.p4", &broken), &oracle, None, &Settings::default(), &mut ());
        assert!(crate::count_tokens(&result.unwrap().program) < 30, "{broken}");
    }
}
