use nub_model::Program;
use rustc_hash::FxHashSet;

use super::*;

fn squeezed(text: &[u8]) -> String {
    String::from_utf8_lossy(text).split_whitespace().collect()
}

fn with_language<T>(text: &str, execution: Execution, look: impl Fn(&mut C, &Document, Context<'_>) -> T) -> T {
    let program = Program::single("a.c", text);
    let (settings, none) = (Settings { execution, ..Settings::default() }, FxHashSet::default());
    let context = Context::alone(&settings, &program, &none);
    let best = Document::new(Rc::new(Source::new(text, Lexing::Code)));
    let mut language = C::new(&settings);
    language.adopt(&best, context);
    look(&mut language, &best, context)
}

#[track_caller]
fn offers_when(execution: Execution, before: &str, after: &str) {
    assert_eq!(nub_languages::c::problems(before.as_bytes()), [], "the test's program is not valid");
    let candidates: Vec<String> = with_language(before, execution, |language, best, context| {
        let moves = language.survey(Context { detail: 1, ..context }).unwrap().moves;
        let finish = |step: &crate::language::Move| language.finish(best.spliced(&step.splices), step.is_bare, context);
        moves.iter().filter_map(finish).map(|(document, _)| squeezed(&document.source.bytes)).collect()
    });
    assert!(candidates.contains(&squeezed(after.as_bytes())), "not among:\n{}", candidates.join("\n"));
}

#[track_caller]
fn offers(before: &str, after: &str) {
    offers_when(Execution::Never, before, after);
}

#[track_caller]
fn sweeps(before: &str, after: &str) {
    let swept = with_language(before, Execution::Never, |language, best, context| {
        let leftovers = Leftovers::default();
        squeezed(&sweep(best.clone(), Some(&leftovers), &mut language.parser, false, context).0.source.bytes)
    });
    assert_eq!(swept, squeezed(after.as_bytes()));
}

#[test]
fn what_a_deletion_leaves_unused_goes_with_it() {
    offers(
        "typedef int t; static t g; static t h(void) { return g; } int x; void f() { x = h(); x++; }",
        "int x; void f() { x++; }",
    );
    offers("int x; void f() { x++; a: x--; if (x) goto a; }", "int x; void f() { x++; x--; }");
}

#[test]
fn a_loop_gives_way_to_its_body() {
    offers("int x; void f() { while (x) { x--; break; } }", "int x; void f() { x--; }");
    offers("int x; void f() { for (; x; x /= 3); }", "int x; void f() { x /= 3; }");
}

#[test]
fn interchangeable_variables_are_used_in_the_order_of_their_declarations() {
    let reordered = |text| {
        with_language(text, Execution::Never, |language, best, context| {
            let unit = language.parser.parse(best.source.clone());
            squeezed(&best.spliced(&names::in_order_of_use(&View::new(&unit, false, context))).source.bytes)
        })
    };
    assert_eq!(reordered("int a; int f(int b) { return b / a; }"), squeezed(b"int a; int f(int b) { return a / b; }"));
    for settled in ["int a; void f(int b) { b = a++; }", "int a = 1, b; int f() { return b / a; }"] {
        assert_eq!(reordered(settled), squeezed(settled.as_bytes()));
    }
}

#[test]
fn a_struct_of_one_member_gives_way_to_its_type() {
    offers("void f(struct { short m; } *p) { p->m++; }", "void f(short *p) { (*p)++; }");
    offers(
        "struct s { long m; }; struct s a, b[2]; void f() { a.m = b[1].m; }",
        "long a, b[2]; void f() { a = b[1]; }",
    );
}

#[test]
fn a_loop_that_never_turns_goes() {
    sweeps("int x; void f() { while (0) x--; x++; }", "int x; void f() { x++; }");
}

#[test]
fn functions_are_inlined_with_their_conversions() {
    offers(
        "static char g(char a) { return a + 1; } int x; int f() { return g(x); }",
        "int x; int f() { return (char)((char)x + 1); }",
    );
}

#[test]
fn a_parameter_goes_from_every_declaration_and_call() {
    offers("int g(int, int); int f() { return g(1, 2); }", "int g(int); int f() { return g(2); }");
    offers_when(
        Execution::Runs,
        "int x; void g(int a) { x++; } int main() { g(1); return x; }",
        "int x; void g(void) { x++; } int main() { g(); return x; }",
    );
}

#[test]
fn a_last_store_or_test_becomes_the_result() {
    offers("int x, y; void f() { if ((char)(y * y)) x++; }", "int y; char f() { return y * y; }");
    offers("int x; long y; void f() { y || x++; }", "long y; long f() { return y; }");
    offers("int x, y; void f() { x = y / 3; }", "int y; int f() { return y / 3; }");
}

#[test]
fn a_discarded_built_in_becomes_the_result_and_its_type_shrinks() {
    offers(
        "int x; void f(__builtin_va_list l) { x = 1; __builtin_va_arg(l, int); }",
        "int f(__builtin_va_list l) { return __builtin_va_arg(l, int); }",
    );
    offers(
        "int f(__builtin_va_list l) { return __builtin_va_arg(l, unsigned long); }",
        "int f(__builtin_va_list l) { return __builtin_va_arg(l, int); }",
    );
}

#[test]
fn enumerators_become_numbers_and_empty_cases_fall_through() {
    let choosing = |cases: &str| format!("int f(int x) {{ switch (x) {{ {cases} return 1; }} return x; }}");
    offers(&format!("enum {{ a = 4, b }}; {}", choosing("case b:")), &choosing("case 5:"));
    sweeps(&choosing("case 1: ; case 2:"), &choosing("case 1: case 2:"));
}

#[test]
fn effects_leave_the_expressions_that_hide_them() {
    offers("int g(int), h(); int f() { return g(h()); }", "int g(), h(); int f() { h(); return g(); }");
    offers("int x, h(); int f() { return -(h(), x); }", "int x, h(); int f() { h(); return -x; }");
}

#[test]
fn a_number_shrinks_to_what_its_variable_holds() {
    offers("char c = 2661553225u; int f() { return c; }", "char c = 73; int f() { return c; }");
}

#[test]
fn an_unnamed_bit_field_may_follow_a_comma() {
    offers("struct { int a, : 26; } s; int f() { return s.a; }", "struct { int a; } s; int f() { return s.a; }");
}

#[test]
fn arrays_and_pointers_become_scalars() {
    offers("int a[2] = {4, 5}; int f() { return a[1]; }", "int a = 5; int f() { return a; }");
    offers("int *p; int f() { return *p; }", "int p; int f() { return p; }");
}

#[test]
fn members_go_with_their_initial_values_and_structs_flatten() {
    offers(
        "struct { int a; int b; } s = {1, 2}; int f() { return s.b; }",
        "struct { int b; } s = {2}; int f() { return s.b; }",
    );
    offers(
        "struct { struct { int a; } b; char c; } s; int f() { return s.b.a; }",
        "struct { int a; char c; } s; int f() { return s.a; }",
    );
}

#[test]
fn typedefs_are_resolved_even_to_unknown_types() {
    offers(
        "typedef __builtin_va_list t; t *f(t *a) { return a; }",
        "__builtin_va_list *f(__builtin_va_list *a) { return a; }",
    );
}

#[test]
fn a_format_follows_its_values() {
    let program = |declaration, call| format!("{declaration} int main() {{ __builtin_printf({call}); }}");
    offers_when(Execution::Runs, &program("long a;", r#""%lx", a"#), &program("int a;", r#""%x", a"#));
    offers_when(Execution::Runs, &program("int a, b;", r#""a=%d b=%u", a, b"#), &program("int b;", r#""%u\n", b"#));
}

#[test]
fn constants_fold_only_where_every_target_agrees() {
    let returning = |value: &str| format!("int x; long long f() {{ return {value}; }}");
    let folds =
        |before: &str, after: &str| sweeps(&returning(&format!("x - ({before})")), &returning(&format!("x - {after}")));
    folds("3 * 4 + 1", "13");
    folds("0u - 1", "4294967295U");
    folds("-1 < 1u || 7 / 2 == 3", "1");
    folds("(unsigned char)300", "44");
    folds("(x ^ 0) * 1", "x");
    for kept in ["(char)200", "(unsigned long)-1", "(2147483647 + 1)", "1 / 0", "(1 << 40)"] {
        folds(kept, kept);
    }
}

#[test]
fn pack_pragmas_stay_only_where_they_change_a_layout() {
    let pack = |what: &str| format!("\n#pragma pack({what})\n");
    let (open, close) = (pack("push") + &pack("1"), pack("pop"));
    let (first, second, user) = ("struct s { int a; } x;", "struct t { int b; } y;", "int f() { return x.a + y.b; }");
    sweeps(&format!("{open}{first}{close}{open}{second}{close}{user}"), &format!("{}{first}{second}{user}", pack("1")));
    sweeps(&format!("{open}{first}{close}{second}{user}"), &format!("{}{first}{}{second}{user}", pack("1"), pack("")));
}

#[test]
fn a_cast_goes_where_the_value_is_converted_anyway() {
    let storing = |value: &str| format!("long x; short y; void f() {{ y ^= {value}; }}");
    sweeps(&storing("(unsigned)(long long)x"), &storing("x"));
    sweeps(&storing("(char)x"), &storing("(char)x"));
    sweeps("long x; int f() { return (int)x; }", "long x; int f() { return x; }");
    for kept in ["long x; _Bool f() { return (char)x; }", "long x; int y; void f() { y /= (int)x; }"] {
        sweeps(kept, kept);
    }
}

#[test]
fn a_truth_value_is_known_to_be_zero_or_one() {
    let returning = |value: &str| format!("int x; int f() {{ return x - {value}; }}");
    sweeps(&returning("((x > 3) >= 0)"), &returning("1"));
    sweeps(&returning("(1 & !x)"), &returning("!x"));
    for kept in ["(x++ > 3 >= 0)", "(!x > -1U - x)", "(!x & 1L)"] {
        sweeps(&returning(kept), &returning(kept));
    }
    offers(&returning("(-3 && x)"), &returning("!!x"));
}

#[test]
fn a_guarded_store_becomes_a_branch_that_keeps_clear_of_an_else() {
    let function = |body: &str| format!("int x, y; void f() {{ {body} }}");
    sweeps(&function("x++ && (y = 0);"), &function("if (x++) y = 0;"));
    sweeps(&function("if (y) x && (y = 0); else x--;"), &function("if (y) { if (x) y = 0; } else x--;"));
}

#[test]
fn repeated_and_empty_declarations_go() {
    sweeps("int x; int x; int f() { return x; }", "int x; int f() { return x; }");
    sweeps("struct { long; int m; } s; int f() { return s.m; }", "struct { int m; } s; int f() { return s.m; }");
    offers("void g(); void h(); void f() { g(); h(); }", "void g(); void f() { g(); g(); }");
}

#[test]
fn unused_bit_fields_become_one_that_ends_at_the_same_bit() {
    let program = |members: &str| format!("struct {{ {members} unsigned m : 9; }} s; int f() {{ return s.m; }}");
    offers(&program("int a : 30; signed : 7;"), &program("unsigned : 5;"));
    offers(&program("int : 16; int : 16;"), &program("unsigned : 32;"));
}

#[test]
fn an_array_loses_a_dimension_whose_index_is_fixed() {
    let program = |array: &str, element: &str| format!("char a{array}; int f(int i) {{ return {element}; }}");
    offers(&program("[4][5][1]", "*a[i][i]"), &program("[4][5]", "a[i][i]"));
    offers(&program("[4][5][6]", "a[i][2][i]"), &program("[4][6]", "a[i][i]"));
}

#[test]
fn a_store_through_a_pointer_keeps_only_a_pointer() {
    offers("struct { int m[8]; } *p; int i; void f() { p->m[i] = 1; }", "int *v23; void f() { *v23 = 1; }");
}

#[test]
fn a_static_variable_trades_its_value_for_linkage() {
    offers("static int a[2] = {1}; int f(int i) { return a[i]; }", "int a[2]; int f(int i) { return a[i]; }");
}

#[test]
fn a_long_number_becomes_a_small_negative_one() {
    let program = |number: &str| format!("int x; int f() {{ return x < {number}; }}");
    offers(&program("18446744073709551607UL"), &program("-9ULL"));
    offers(&program("0xFFFFFFFEU"), &program("-2U"));
}

#[test]
fn a_function_is_rebuilt_around_one_value() {
    offers("int x, y; void g(); void f() { x ^= y / 3; g(x); }", "int y; int f() { return y / 3; }");
    let program = |body: &str| format!("int x = 5; int main() {{ {body} }}");
    offers_when(
        Execution::Runs,
        &program(r#"if (x / 3) x |= 8; __builtin_printf("%d", x);"#),
        &program(r#"__builtin_printf("%d", x / 3);"#),
    );
}

#[test]
fn two_stores_become_one() {
    offers("int x, y, *p; void f() { x ^= y / 3; *p |= x; }", "int y, *p; void f() { *p = y / 3; }");
}

#[test]
fn a_counting_loop_keeps_its_last_turns() {
    let program = |body: &str| format!("int x; int main() {{ {body} return x; }}");
    let counting = program("for (int i = 0; i <= 7; i++) x ^= i;");
    offers(&counting, &program("x ^= 6; x ^= 7;"));
    offers_when(Execution::Runs, &counting, &program("x ^= 7;"));
}

#[test]
fn a_syntax_error_cannot_take_the_place_of_another_fault() {
    let is_refused = with_language("void f() { missing++; }", Execution::Never, |language, _, context| {
        language.finish(Document::unrelated("void f() { (1; }", Lexing::Code), true, context).is_none()
    });
    assert!(is_refused);
}
