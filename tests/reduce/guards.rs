//! `nub check`, on a table of programs that have no single meaning.

use super::support::Project;

const PRELUDE: &str = "int printf(const char *, ...);\nvolatile int zero, one = 1;\n";

/// The verdict on `source`, and the guard that gave it.
fn check(source: &str, options: &str) -> String {
    let project = Project::new();
    let answer =
        project.write("input.c", format!("{PRELUDE}{source}\n")).run(&format!("nub check --json input.c {options}"));
    let code = answer.code;
    let answer = answer.json();
    assert_eq!(code, Some(if answer["verdict"] == "clean" { 0 } else { 3 }), "{answer}");
    format!("{}: {}", answer["verdict"].as_str().unwrap(), answer["guard"].as_str().unwrap_or(""))
}

macro_rules! table {
    ($($name:ident: $verdict:literal $(with $options:literal)?, $source:literal;)*) => {$(
        #[test]
        fn $name() {
            let found = check($source, concat!($($options)?));
            assert!(found.starts_with($verdict), "{found}");
        }
    )*};
}

table! {
    sound_program: "clean", "int main(void) { int a[2] = {1}; void *p = a; printf(\"%d\\n\", ((int *)p)[one]); return 3; }";
    uninitialised_scalar: "undefined", "int main(void) { int x; if (zero) x = 1; printf(\"%d\\n\", x); }";
    uninitialised_member: "un", "struct S { int a, b; }; int main(void) { struct S s; s.a = 1; return s.b; }";
    uninitialised_element: "un", "int main(void) { int a[2]; a[0] = 1; printf(\"%d\\n\", a[one]); }";
    uninitialised_with_no_visible_effect: "undefined behaviour: memory" with "--data-model ilp32",
        "int main(void) { int a[2]; a[0] = 1; if (a[one] == 12345) printf(\"rare\"); }";
    signed_overflow: "undefined", "int main(void) { return 2147483647 + one > 0; }";
    overflow_only_in_32_bits: "undefined" with "--data-model ilp32", "int main(void) { return 2147483647L + one > 0; }";
    no_overflow_in_64_bits: "clean", "int main(void) { return 2147483647L + one > 0; }";
    overflow_made_defined: "clean" with "-- -fwrapv", "int main(void) { return 2147483647 + one > 0; }";
    division_by_zero: "undefined", "int main(void) { return 1 / zero; }";
    wide_shift: "undefined", "int main(void) { return 1 << (32 * one); }";
    shift_of_a_negative: "undefined", "int main(void) { return -one << 1; }";
    past_an_array: "undefined", "int a[2]; int main(void) { int *p = a; return p[2 * one]; }";
    past_an_inner_array: "undefined", "int a[2][2]; int main(void) { return a[0][2 * one]; }";
    dangling_after_return: "undefined", "int *p; void f(void) { int x = 1; p = &x; } int main(void) { f(); return *p; }";
    dangling_after_a_block: "undefined", "int main(void) { int *p; { int x = 1; p = &x; } return *p; }";
    write_to_a_constant: "undefined", "const int c = 1; int main(void) { *(int *)&c = 2; return c; }";
    unsequenced_writes: "undefined behaviour: strict", "int main(void) { int i = 0; return i++ + i++; }";
    missing_return: "undefined behaviour: strict", "int f(void) { if (zero) return 1; } int main(void) { return f(); }";
    mismatched_printf: "undefined behaviour: strict", "int main(void) { printf(\"%lld\\n\", one); }";
    too_few_printf_arguments: "undefined behaviour: strict", "int main(void) { printf(\"%d\\n\"); }";
    aliasing_by_a_cast: "undefined", "int main(void) { float f = one; return *(int *)&f > 0; }";
    aliasing_through_void: "undefined behaviour: aliasing",
        "__attribute__((noinline)) int f(int *i, float *x) { *i = 1; *x = 0; return *i; }
         int main(void) { int n; void *volatile p = &n; return f(&n, p); }";
    argument_order: "unspecified",
        "int n; int next(void) { return ++n; } int main(void) { printf(\"%d %d\\n\", next(), next()); }";
    printed_address: "unspecified", "int main(void) { int x; printf(\"%p\\n\", (void *)&x); }";
    order_of_unrelated_objects: "undefined", "int a[4], b[4]; int *p = a, *q = b; int main(void) { return p < q; }";
    endless_loop: "does not end" with "--timeout 1", "int main(void) { while (one) {} }";
    undeclared_name: "does not compile", "int main(void) { return absent; }";
    no_main: "cannot be run", "int f(void) { return 1; }";
    waived_warning: "clean" with "--waive return-type", "int f(void) {} int main(void) { f(); }";
}

/// docs/wrong-code.md lists these as getting through. When a guard learns one, move it to the table above.
mod unguarded {
    use super::check;

    #[test]
    fn kinds_are_those_that_the_manual_lists() {
        let source = "int n; int next(void) { return ++n; }
            void both(int *restrict p, int *restrict q) { *p = 1; *q = 1; }
            struct { int a[2], b; } s;
            int main(void) {
              int *p = &n, *q = &n, *inner = s.a, unset[2], copy;
              const int constant = one;
              float real = 1;
              void *volatile pun = &real;
              *p = (*q)++;
              n = 0;
              *(int *)&constant = 1;
              both(&copy, &copy);
              if (sizeof(long) == 4 && unset[one] == 12345) copy = 2;
              printf(\"%d %d %d\\n\", next() - next(), inner[2 * one], *(int *)pun);
            }";
        assert_eq!(check(source, "--data-model ilp32"), "clean: ");
    }
}

#[test]
fn a_top_function_gives_its_whole_value() {
    let project = Project::new();
    project.write("input.c", "long long top(void) { return -256; }\nint main(void) { return 0x100; }\n");
    project.run("nub check input.c --top top").exits(0).says("clean: 0xffffffffffffff00");
    project.run("nub check input.c --top main").exits(0).says("clean: 0x100");
}
