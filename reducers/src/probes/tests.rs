use std::process::Command;

use super::trace::{Watch, instrument, separate};
use super::*;

/// Uses every construct that has a rewrite, on values at the edges of each type.
fn sample() -> Program {
    let mut text = String::from(
        r#"int printf(const char *, ...);
struct pair { int a; unsigned b : 3; } one = {1, 5}, two;
static const long long edges[] = {0, 1, 2, -1, -2, 7, -7, 200, 40000, 0x7fffffff, -0x7fffffff, 0x80000000, 1LL << 40, -(1LL << 62)};
static unsigned long long sum;
static inline void add(register unsigned long long value) { sum = sum * 31 + value; }
static int pick(volatile int key, int *restrict count) {
  static int calls = 1 + 1;
  switch (key) { case 1 + 1: ++*count; case 7: calls--; break; default: return !key; case -1: return 9; }
  return calls;
}
int main(void) {
  int count = 0;
  for (int i = 0; i < 14; i++) for (int j = 0; j < 14; j++) {
"#,
    );
    for ty in [
        "char",
        "signed char",
        "unsigned char",
        "short",
        "unsigned short",
        "int",
        "unsigned",
        "long",
        "unsigned long long",
    ] {
        text += &format!(
            "    {{ {ty} a = edges[i], b = edges[j], c = a; long long wide = a; add(wide); add(-a); add(~a);\n"
        );
        for operator in ["+", "-", "*", "&", "|", "^", "<", ">", "<=", ">=", "==", "!=", "&&", "||"] {
            text += &format!("      add(a {operator} b);\n");
        }
        text += "      if (b && b != -1) { add(a / b); add(a % b); } add(a >> j); add(a << j); c >>= j; c ^= b; add(a ? c : b); }\n";
    }
    text += "    two = one; add(two.b - 6 < 0); add(pick(edges[j], &count));\n  }\n  printf(\"%llx %d\\n\", sum, count);\n}\n";
    Program::single("case.c", text)
}

fn apply_one(name: &str, program: &Program) -> Option<Program> {
    apply(&[name.to_owned()], program)
}

fn output(program: &Program) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("case.c"), &program.files[0].bytes).unwrap();
    let script = "ulimit -v 2000000; timeout 60 gcc -w -fwrapv case.c -o case && timeout 60 ./case";
    let run = Command::new("sh").args(["-c", script]).current_dir(folder.path()).output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    run.stdout
}

#[test]
fn every_rewrite_keeps_the_meaning() {
    let (program, expected) = (sample(), output(&sample()));
    let found = rewrites(&program);
    for name in [
        "`>>` on int",
        "`%` on unsigned long",
        "widening of signed char",
        "`switch`",
        "`?:`",
        "copies of structs",
        "`static`",
    ] {
        assert!(found.iter().any(|rewrite| rewrite.name == name), "{name} is missing from {found:?}");
    }
    // A family takes the same replacements as its narrow members.
    let covered = |rewrite: &&Rewrite| {
        rewrite.name.contains("` on ") || rewrite.reach == Reach::Narrow && rewrite.name.starts_with("widening")
    };
    for rewrite in found.iter().filter(|rewrite| !covered(rewrite)) {
        assert_eq!(output(&apply_one(&rewrite.name, &program).unwrap()), expected, "{}", rewrite.name);
    }
    let all: Vec<_> = found.into_iter().map(|rewrite| rewrite.name).collect();
    assert_eq!(output(&apply(&all, &program).unwrap()), expected);
}

#[test]
fn a_narrow_rewrite_leaves_other_types_and_constant_expressions() {
    let program = Program::single("a.c", "int t[8 >> 1]; int f(int32_t a, unsigned b) { return (a >> 1) + (b >> 1); }");
    let rewritten = apply_one("`>>` on int", &program).unwrap();
    let text = String::from_utf8_lossy(&rewritten.files[0].bytes);
    assert!(
        text.ends_with("int t[8 >> 1]; int f(int32_t a, unsigned b) { return (nub_shr_int(a, 1)) + (b >> 1); }"),
        "{text}"
    );
    assert_eq!(apply_one("`>>` on long", &program), None);
}

#[test]
fn second_spellings_keep_the_meaning() {
    let names: Vec<_> = rewrites(&sample()).iter().map(|rewrite| respelled(&rewrite.name)).collect();
    let (widenings, operators): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| name.starts_with("widening"));
    for names in [widenings, operators] {
        assert_eq!(output(&apply(&names, &sample()).unwrap()), output(&sample()));
    }
    assert_eq!(apply_one(&respelled("`switch`"), &sample()), None);
}

#[test]
fn a_related_operation_keeps_the_meaning() {
    let main = "int main(void) { h >>= 1; printf(\"%d %d %d %d %u %d\", g >> 3, h, -g, g % 7, u * u, g < h); }";
    let program = Program::single(
        "a.c",
        format!("int printf(const char *, ...); int g = -900, h = -7; unsigned u = 99999; {main}"),
    );
    for (rewrite, expected) in [
        ("`>>` on int", &["`>>` on long"][..]),
        ("unary `-` on int", &["unary `-` on long", "unary `-` on unsigned"]),
        ("`%` on int", &["`%` on long", "`/` on int"]),
        ("`*` on unsigned", &["`*` on unsigned long"]),
        ("`<` on int", &["`<` on long"]),
    ] {
        let found = relatives(rewrite, &program);
        assert_eq!(Vec::from_iter(found.iter().map(|(name, _)| name)), expected);
        for (name, related) in found {
            assert_eq!(output(&related), output(&program), "{name}");
            assert!(apply_one(&name, &related).is_some() && apply_one(rewrite, &related).is_none(), "{name}");
        }
    }
}

#[test]
fn directives_go_by_kind() {
    let source = "#pragma pack(1)\nvoid f(void) {\n#pragma HLS pipeline II=2\n#pragma HLS unroll\n}\n";
    let tcl = SourceFile::new("directives.tcl", "# note\nset_directive_inline f\nset_directive_unroll f/a\n");
    let program = Program { files: vec![SourceFile::new("a.c", source), tcl] };
    let names: Vec<_> = rewrites(&program).into_iter().map(|rewrite| rewrite.name).collect();
    assert_eq!(
        names,
        ["`#pragma HLS pipeline`", "`#pragma HLS unroll`", "`set_directive_inline`", "`set_directive_unroll`"]
    );
    assert_eq!(
        *apply_one(&names[0], &program).unwrap().files[0].bytes,
        *source.replace("#pragma HLS pipeline II=2\n", "").as_bytes()
    );
    assert_eq!(*apply_one(&names[2], &program).unwrap().files[1].bytes, *b"# note\nset_directive_unroll f/a\n");
}

#[test]
fn a_trace_leaves_the_output_alone_and_finds_the_first_wrong_value() {
    for watch in [Watch::Everything, Watch::Globals] {
        assert_eq!(separate(&output(&instrument(&sample(), watch).program)).0, output(&sample()));
    }
    let program = |shift| {
        format!(
            "int printf(const char *, ...);\nint g = -8, h;\nint main(void) {{\n h = 1;\n h = {shift};\n printf(\"%d\", h + 1); }}"
        )
    };
    let [good, bad] =
        ["g >> 1", "g >> 2"].map(|shift| instrument(&Program::single("a.c", program(shift)), Watch::Everything));
    let found = good.differences(&separate(&output(&good.program)).1, &separate(&output(&bad.program)).1);
    let found: Vec<_> =
        found.iter().map(|wrong| (wrong.site.line, wrong.site.text.as_str(), wrong.expected, wrong.actual)).collect();
    assert_eq!(found, [(5, "h = g >> 1", -4, Some(-2)), (6, "h + 1", -3, Some(-1))]);
}

#[test]
fn directives_are_put_in_each_kind_of_place() {
    let file = SourceFile::new("a.c", "void f(int n) {while (n) {n--;}}");
    let sprinkled = directives::sprinkle(&file, |place| Some(format!("{place:?}")));
    assert_eq!(*sprinkled.bytes, *b"void f(int n) {\nInFunction\n\nBeforeLoop\nwhile (n) {\nInLoop\nn--;}}");
}

#[test]
fn a_faulty_run_breaks_an_invariant_that_good_runs_share() {
    let watched = |limit, step| {
        let clamp = format!("static int clamp(int value) {{ if (value > 9) return {limit}; return value; }}");
        let main = format!("int main(void) {{ for (int i = 0; i < 30; i += {step}) clamp(i); return 0; }}");
        invariants::instrument(&Program::single("a.c", clamp + &main))
    };
    let good: Vec<_> = (1..4).map(|step| output(&watched("9", step).program)).collect();
    let learned = watched("9", 1).infer(&good);
    assert_eq!(learned.first_broken(&output(&watched("9", 5).program)), None);
    let broken = learned.first_broken(&output(&watched("10", 1).program)).unwrap();
    assert_eq!(
        (&*broken.function, &*broken.invariant, &*broken.values),
        ("clamp", "result <= 9", "value = 10, result = 10")
    );
}
