//! `nub reduce FILE --wrong-code`.

use super::support::{Project, finish};

/// A compiler with a seeded fault: 32-bit arithmetic right shifts become logical ones.
const FAULTY: &str = "gcc -w $2 -S input.c -o good.s && sed s/sarl/shrl/ good.s >bad.s && gcc $2 bad.s -o \"$1\"";
const SHIFT: &str = "int printf(const char *, ...);\nint idle = 3;\n\
    int main(void) {\n  int value = -8;\n  printf(\"%d\\n\", value >> 1);\n  return 0;\n}\n";

fn project_with(source: &str) -> Project {
    let project = Project::new();
    project.write("input.c", source).script("faulty", FAULTY);
    project
}

#[test]
fn a_mismatch_shrinks_and_stays_well_defined() {
    let project = project_with(SHIFT);
    let finished = project.run("nub reduce --budget 12 input.c --wrong-code -- ./faulty {exe}").exits(0);
    finished.says("mismatch: wrong result").says("expected: printed").says("reproduce  ./faulty a.out");
    assert!(!project.read("input.c").contains("idle"));
    project.run("nub check input.c").exits(0);
    project.run("./faulty bad").exits(0);
    project.run("gcc input.c -o good").exits(0);
    assert_ne!(project.run("sh -c ./good").stdout, project.run("sh -c ./bad").stdout);
}

/// pcc returns whatever is in a register from a `main` that has no `return`.
#[test]
fn a_wrong_output_does_not_gain_a_wrong_status() {
    let project = project_with(&SHIFT.replace("int idle = 3;\n", ""));
    project.script("faulty", "pcc -S input.c -o good.s && sed s/sarl/shrl/ good.s >bad.s && pcc bad.s -o \"$1\"");
    project.run("nub reduce --passes statements input.c --wrong-code -- ./faulty {exe}").exits(0);
    assert!(project.read("input.c").contains("return"));
}

#[test]
fn an_original_with_undefined_behaviour_never_reaches_the_tool() {
    let project = project_with(&SHIFT.replace("value >> 1", "value >> (idle * 20)"));
    let finished = project.run("nub reduce input.c --wrong-code -- ./faulty {exe}").exits(1);
    finished.says("undefined behaviour").says("input.c:5:").says("shift exponent 60");
    assert!(!project.path("input.c.orig").exists());
}

#[test]
fn the_reference_takes_the_targets_type_sizes() {
    let project = project_with(&SHIFT.replace("value >> 1", "(int)sizeof(long) + (char)value"));
    let line =
        "nub reduce --retries 0 input.c --wrong-code --run 'env {exe}' -- ./faulty {exe} ' -m32 -funsigned-char'";
    project.run(line).exits(1).says("its result is right").says("252");
}

#[test]
fn a_target_whose_types_cannot_be_imitated_or_learned_is_refused() {
    // The first status is what the probe gives where `int` has 16 bits.
    for (status, message) in [(69, "int does not have 32 bits"), (0, "give them with --data-model")] {
        let project = project_with(SHIFT);
        project.script("emulator", &format!("exit {status}"));
        project.run("nub reduce input.c --wrong-code --run ./emulator -- gcc input.c -o {exe}").exits(1).says(message);
    }
}

#[test]
fn a_missing_guard_stops_the_reduction_and_names_its_package() {
    let project = project_with(SHIFT);
    for program in ["gcc", "as", "ld", "sed"] {
        project.install(program, nub_oracle::programs::find(program).unwrap());
    }
    let mut command = project.command("nub reduce input.c --wrong-code -- ./faulty {exe}");
    finish(command.env("PATH", project.outside("bin"))).exits(1).says("install clang and libclang-rt-dev");
    assert_eq!(project.read("input.c"), SHIFT);
}
