use super::*;

fn parse(text: &str) -> Unit {
    Parser::default().parse(Rc::new(Source::new(text, Lexing::Code)))
}

fn faults(text: &str) -> Vec<&'static str> {
    parse(text).faults.iter().map(|fault| fault.message).collect()
}

/// The type of the expression that the last function returns.
fn returned_type(text: &str) -> String {
    let unit = parse(text);
    let value = unit.nodes().rfind(|node| node.is(Kind::Return)).and_then(Node::first_child).unwrap();
    unit.spell(value.ty(), "").unwrap()
}

#[test]
fn valid_programs_have_no_faults() {
    for text in [
        "typedef signed char int8_t; static const int8_t *volatile p; int f(int a) { return (a) - (int8_t)-*p; }",
        "struct S { int a : 3; unsigned : 0; union { char b; }; } const s = {1}; int f(void) { return s.a + s.b; }",
        "struct __attribute__((packed)) S { int a; }; extern int f(int) __asm__(\"g\") __attribute__((const));",
        "int f(int a, int *p) { return -a++ + !*p-- + ~++a - (char)a-- + ++*p + sizeof a; }",
        "int f(a, b) char *a; int b; { return a[b]; }",
        "int f(int a) { switch (a) { case 1 ... 3: return __extension__ ({ int b = a; b; }); } return 0; }",
        "void f(int a) { void *p = &&end; __asm__ volatile(\"\" : \"+r\"(a)); goto *p; end:; }",
        "enum E { A, B = A + 1 }; int a[B], *p = &a[A]; int (*g(int b))(void) { return b ? 0 : g(b); }",
        "void f(void) {\n#pragma HLS inline\n  L: for (int i = 0; i < 2; i++) /* x */ continue; }",
        "typedef struct { int x; } T; T t = { .x = 1 }; int f(void) { T *T2 = &t; return (T2)->x * sizeof(T); }",
    ] {
        assert_eq!(faults(text), [""; 0], "{text}");
    }
}

#[test]
fn each_broken_constraint_is_one_fault() {
    for text in [
        "int f(void) { return a; }",
        "int *p; void f(char *q) { p = q; }",
        "volatile int *p; int **q = &p;",
        "const int a; void f(void) { a = 1; }",
        "void f(void) { 1 + 2; (1)++; }",
        "struct S { int a; } s; int f(void) { return s.b; }",
        "void g(int); void f(void) { g(); }",
        "void f(void) { break; }",
        "void f(void) { goto gone; }",
        "int a; int b = a;",
        "int a[1] = {1, 2};",
        "void f(int a) { int a; }",
        "void f(void) { return 1; }",
    ] {
        assert_eq!(faults(text).len(), 1, "{text}: {:?}", faults(text));
    }
}

#[test]
fn expressions_get_the_standard_types() {
    assert_eq!(returned_type("int f(char a, short b) { return a + b; }"), "int");
    assert_eq!(returned_type("int f(unsigned a) { return a + 1L; }"), "long");
    assert_eq!(returned_type("int f(long a) { return a * 1UL; }"), "unsigned long");
    assert_eq!(returned_type("int a[2][3]; void *f(void) { return &a[1]; }"), "int (*)[3]");
    assert_eq!(returned_type("int f(void) { return 0xFFFFFFFF; }"), "unsigned");
}

#[test]
fn inner_names_hide_outer_ones() {
    let unit = parse("int a; int f(void) { { int a; a = 1; a++; } return a; }");
    let uses: Vec<_> =
        unit.symbols.iter().filter(|symbol| &*symbol.name == b"a").map(|symbol| symbol.uses.len()).collect();
    assert_eq!(uses, [1, 2]);
}

#[test]
fn an_error_spoils_only_its_own_item() {
    let unit = parse("int a; int f(void) { a + ; } int g(void) { return a; }");
    assert_eq!(unit.items().map(Node::kind).collect::<Vec<_>>(), [Kind::Declaration, Kind::Unparsed, Kind::Function]);
    assert_eq!(unit.symbols[0].uses.len(), 2);
}

#[test]
fn headers_supply_names_and_types() {
    let mut parser = Parser::default();
    parser.read_headers(b"typedef struct { short x; } T; T *get(void);".to_vec());
    let unit = parser.parse(Rc::new(Source::new("int f(void) { T t = *get(); return t.y; }", Lexing::Code)));
    assert_eq!(unit.faults.iter().map(|fault| fault.message).collect::<Vec<_>>(), ["a member that does not exist"]);
}

#[test]
fn nesting_past_the_limit_is_left_unparsed() {
    let text = format!("int a = {}1{}; void f(void) {{ break; }}", "(".repeat(50_000), ")".repeat(50_000));
    assert_eq!(parse(&text).items().next().map(Node::kind), Some(Kind::Unparsed));
}

#[test]
fn problems_are_only_the_certain_faults() {
    let expected = Problem { line: 2, message: "a statement that is out of place".to_owned() };
    assert_eq!(problems(b"void f(void) {\n break; }"), [expected]);
    assert_eq!(problems(b"#include \"loop.h\"\nvoid f(void) { LOOP(1); break; }"), []);
}
