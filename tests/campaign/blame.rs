//! `nub blame`, on the real GCC and clang wherever they can show the point.

use serde_json::json;

use crate::support::{Folder, SDIV, crash_on};

/// Well defined, but its result tells whether the compiler has propagated a constant. That stands in for a miscompilation.
const OBSERVES_THE_OPTIMISER: &str = "int printf(const char *, ...);
int total;
int main(void) {
  int width = 4;
  total = width + 1;
  int known = __builtin_constant_p(width);
  total += 10 * known;
  printf(\"%d\\n\", total);
  return 0;
}
";

#[test]
fn clang_is_bisected_by_its_pass_limit_and_the_first_wrong_value_is_shown() {
    let folder = Folder::new();
    folder.write("a.c", OBSERVES_THE_OPTIMISER);
    let found = folder.json("blame a.c --wrong-code --retries 0 -- clang -O3 -fno-inline a.c -o {exe}");
    assert!(found["pass"].as_str().unwrap().starts_with("SROA"), "{found}");
    assert_eq!(json!([found["confirmed"], found["flags"]]), json!([true, ["-O1"]]));
    let first = &found["values"]["first"];
    assert_eq!(json!([first["line"], first["expected"], first["actual"]]), json!([7, "5", "15"]), "{found}");
    assert_eq!(found["values"]["then"][0]["line"], 8);
}

#[test]
fn gcc_is_bisected_by_disabling_passes() {
    let folder = Folder::new();
    folder.write("a.c", OBSERVES_THE_OPTIMISER);
    let found = folder.json("blame a.c --wrong-code --pass-only --retries 0 -- gcc -O1 a.c -o {exe}");
    assert_eq!(json!([found["method"], found["confirmed"]]), json!(["-fdisable", true]));
    assert!(found["pass"].as_str().unwrap().starts_with("tree-"), "{found}");
}

#[test]
fn a_crash_is_blamed_on_the_pass_in_its_log_and_the_one_that_sets_it_up() {
    let folder = Folder::new();
    folder.write("a.c", "int f(int x) { return x / 3; }");
    // The real compiler lists the passes; the crash is seeded, and needs `tree-ccp1` to have run.
    let crash =
        "echo 'during RTL pass: combine'; echo 'a.c:1:1: internal compiler error: in subst, at combine.cc:5'; exit 1";
    folder.write(
        "cc",
        format!(
            "#!/bin/sh\ngcc \"$@\" || exit\ncase \"$* \" in *'-fdisable-tree-ccp1 '*|*'-fno-tree-ccp '*|*--help*) exit 0; esac\n{crash}\n"
        ),
    );
    let found = folder.json("blame a.c --retries 0 -- ./cc -O2 -S a.c");
    assert_eq!(
        json!([found["pass"], found["enabled_by"], found["passes_with"]]),
        json!(["combine", "tree-ccp1", ["-fdisable-tree-ccp1"]])
    );
    assert_eq!(found["optimisations"], json!(["-ftree-ccp"]));
}

#[test]
fn a_closed_tool_is_blamed_through_its_directives() {
    let folder = Folder::new();
    folder.scripted_tool("switches.inlining = '--no-inline'", &[("1", &crash_on("HLS pipeline", SDIV))]);
    folder.write("a.c", "void f(int n) {\n#pragma HLS inline\nwhile (n--) {\n#pragma HLS pipeline II=1\n} }\n");
    assert_eq!(folder.json("blame a.c --tool cc")["pass"], "#pragma HLS pipeline");
    folder.write("a.c", "int fine;");
    folder.refuses("blame a.c --tool cc --retries 0", &["does not fail"]);
}

#[test]
fn a_script_is_handed_the_flags() {
    let folder = Folder::new();
    folder.write("a.c", "int f(void) { int one = 1; return __builtin_constant_p(one); }");
    folder.write("test.sh", "#!/bin/sh\nclang -O1 $NUB_FLAGS -S -emit-llvm a.c && grep -q 'ret i32 1' a.ll\n");
    assert_eq!(folder.json("blame test.sh a.c --retries 0")["confirmed"], true);
}

#[test]
fn instrumenting_that_hides_the_bug_is_reported() {
    let folder = Folder::new();
    folder.write(
        "a.c",
        "int printf(const char *, ...);\nint g;\nint main(void) { g = 2; printf(\"%d\\n\", g); return 0; }\n",
    );
    folder.write("cc", "#!/bin/sh\nsed 's/{ g = 2;/{ g = 3;/' \"$1\" | gcc -w -xc - -o \"$2\"\n");
    let found = folder.json("blame a.c --wrong-code --retries 0 -- ./cc a.c {exe}");
    assert_eq!(json!([found["pass"], found["values"]]), json!([null, null]));
    assert!(found["notes"].to_string().contains("hides the bug"), "{found}");
}

#[test]
fn a_threaded_program_is_judged_by_its_invariants() {
    let folder = Folder::new();
    folder.write("bank.c", include_str!("../../examples/threads/bank.c"));
    folder.write("cc", "#!/bin/sh\nsed 's/int sum = 0/int sum = 1/' \"$1\" | gcc -w -pthread -xc - -o \"$2\"\n");
    let blame = "blame bank.c --invariants --wrong-code -- ./cc bank.c {exe}";
    let broken = &folder.json(blame)["broken"];
    assert_eq!(
        json!([broken["function"], broken["invariant"], broken["values"]]),
        json!(["total", "result == 400", "result = 401"])
    );
    folder.exits(2, "blame bank.c --invariants -- ./cc bank.c");

    let reduced = folder.json(
        "reduce bank.c --invariants --wrong-code --good-runs 3 --passes statements --budget 25 -n 1 --retries 0 -- ./cc bank.c {exe}",
    );
    assert!(reduced["after"]["tokens"].as_u64() < reduced["before"]["tokens"].as_u64(), "{reduced}");
    assert!(folder.read("bank.c").contains("total"));
}
