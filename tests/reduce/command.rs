//! `nub reduce FILE -- COMMAND`.

use super::support::Project;

/// GCC cannot do without this pass, so any function with a body gives a real internal error.
const CRASHING_GCC: &str = "gcc -fdisable-rtl-expand";
const SUM: &str = "int table[8];\nint unused(void);\n\
    int sum(int count) {\n  int total = 0;\n  for (int i = 0; i < count; i++)\n    total += table[i];\n  return total;\n}\n";

fn command_of(result: &serde_json::Value) -> String {
    let words: Vec<&str> = result["command"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
    words.join(" ")
}

#[test]
fn a_gcc_crash_shrinks_with_its_flags_and_stays_valid() {
    let project = Project::new();
    project.write("input.c", SUM).write("input.o", "the user's");
    let line = format!("nub reduce --json input.c -- {CRASHING_GCC} -Wall -g -D UNUSED=1 -c input.c -o input.o");
    let result = project.run(&line).exits(0).says("failure: crash: ").json();
    assert_eq!(command_of(&result), format!("{CRASHING_GCC} input.c"));
    assert!(result["after"]["tokens"].as_u64().unwrap() <= 12, "{}", project.read("input.c"));
    project.run("gcc -fsyntax-only -Werror=implicit-int -Werror=implicit-function-declaration input.c").exits(0);
    project.run(&command_of(&result)).says("internal compiler error");
    assert_eq!(project.read("input.o"), "the user's");
}

#[test]
fn preprocessed_cxx_loses_its_library() {
    let project = Project::new();
    let source = "#include <utility>\nnamespace n { class A { std::pair<int, long> p; public: long f(long); };\n\
        long A::f(long x) { return std::move(p).second * x; } }\n";
    project.write("input.cpp", source).run("g++ -E input.cpp -o input.ii").exits(0);
    let result = project.run(&format!("nub reduce --json input.ii -- {CRASHING_GCC} -c input.ii")).exits(0).json();
    assert!(result["after"]["tokens"].as_u64().unwrap() <= 12, "{}", project.read("input.ii"));
    project.run("g++ -fsyntax-only input.ii").exits(0);
    project.run(&command_of(&result)).says("internal compiler error");
}

#[test]
fn a_clang_crash_does_not_slip_to_the_one_behind_it() {
    let project = Project::new();
    project.write("input.c", "int a;\n#pragma clang __debug llvm_fatal_error\nint b;\n");
    project.write("whole.c", "#include \"input.c\"\n#pragma clang __debug crash\n");
    let line = "nub reduce --json --not-c --passes lines input.c -- clang -fno-crash-diagnostics -c whole.c";
    let result = project.run(line).exits(0).json();
    assert_eq!(project.read("input.c").trim(), "#pragma clang __debug llvm_fatal_error");
    let other = result["other_failures"][0]["folder"].as_str().unwrap();
    assert!(project.read(&format!("{other}/failure.log")).contains("whole.c:2"));
}

#[test]
fn relative_paths_and_headers_beside_the_file_resolve() {
    let project = Project::new();
    project.write("src/a case.c", format!("#include \"near.h\"\n#include \"../up/far.h\"\n#include <lib.h>\n{SUM}"));
    project.write("src/near.h", "#include \"deep/inner.h\"\n").write("src/deep/inner.h", "").write("up/far.h", "");
    project.write("include/lib.h", "").write("options", "-O1").write("build/old", "");
    project.script("tools/cc", &format!("exec {CRASHING_GCC} @options \"$@\""));
    let line = "nub reduce --budget 8 'src/a case.c' -- tools/cc -Iinclude -c 'src/a case.c' -o build/case.o";
    project.run(line).exits(0).says("failure: crash: ");
    assert!(!project.path("build/case.o").exists());
}

#[test]
fn absolute_paths_reach_the_candidate_and_outputs_stay_in_the_scratch_folder() {
    let project = Project::with_lines("echo product >\"$3\"; grep -q 'line 7' \"$1\" && kill -SEGV $$; true");
    let (input, output) = (project.path("input.txt"), project.outside("output"));
    project.run(&format!("nub reduce input.txt -- ./test.sh {input:?} -o {output:?}")).exits(0).says("SIGSEGV");
    assert_eq!(project.read("input.txt").trim(), "line 7");
    assert!(!output.exists());
}

#[test]
fn a_wrongly_rejected_program_stays_valid() {
    let project = Project::new();
    project
        .write("input.c", SUM)
        .script("picky", "! grep -q 'table *\\[' \"$1\" || { echo \"$1:1:1: error: no arrays\"; exit 1; }");
    project
        .run("nub reduce input.c -- ./picky input.c")
        .exits(0)
        .says("failure: reject: no arrays")
        .says("accepts the program");
    project.run("gcc -fsyntax-only -Werror=implicit-int input.c").exits(0);
    project.run("./picky input.c").exits(1);
    let reduced = project.read("input.c");
    assert!(!reduced.contains("for") && !reduced.contains("unused"), "{reduced}");
}

#[test]
fn a_hang_and_runaway_memory_are_failures_of_their_own() {
    let body = "grep -q hang \"$1\" && exec sleep 600; grep -q hog \"$1\" && yes | tr -d '\\n' | sort; true";
    let project = Project::with_lines(body);
    let options = "--passes lines --retries 0 --memory 50M";
    project.write("hang.txt", "hang\nidle\n").write("hog.txt", "idle\nhog\n");
    project
        .run(&format!("nub reduce {options} --timeout 1 hang.txt -- ./test.sh hang.txt"))
        .exits(0)
        .says("still running after 1.0s");
    project.run(&format!("nub reduce {options} hog.txt -- ./test.sh hog.txt")).exits(0).says("failure: out of memory");
    assert_eq!((project.read("hang.txt").trim(), project.read("hog.txt").trim()), ("hang", "hog"));
}

#[test]
fn match_and_exit_override_the_pin() {
    let project = Project::with_lines("grep 'line 1' \"$1\"; grep -q 'line 25' \"$1\" && exit 7; true");
    project.write("copy.txt", project.read("input.txt"));
    project.run("nub reduce input.txt --match '^line 12$' -- ./test.sh input.txt").exits(0);
    project.run("nub reduce copy.txt --exit 7 -- ./test.sh copy.txt").exits(0);
    assert_eq!((project.read("input.txt").trim(), project.read("copy.txt").trim()), ("line 12", "line 25"));
    project.run("nub reduce copy.txt --retries 0 --exit 8 -- ./test.sh copy.txt").exits(1).says("exited with status 7");
}

#[test]
fn a_command_that_does_not_fail_or_exist_is_refused() {
    let project = Project::new();
    project.write("input.c", SUM);
    project.run("nub reduce --retries 0 input.c -- gcc -c input.c").exits(1).says("does not fail").says("--wrong-code");
    project.run("nub reduce input.c -- absent-cc input.c").exits(1).says("`absent-cc` is not an installed program");
    project.run("nub reduce input.c -- 'gcc -c input.c'").exits(1).says("leave out the quotes");
    project.run("nub reduce input.c -- LANG=C gcc input.c").exits(1).says("put `env` before");
    project.run("nub reduce input.c -- gcc --bogus-flag input.c").exits(1).says("accepts an empty file");
    assert_eq!(project.read("input.c"), SUM);
}
