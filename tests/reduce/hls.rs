//! The built-in HLS profiles, against stand-ins that print each tool's documented messages.

use super::support::{Finished, Project, finish, repository};

/// Its low byte is right even when the rest is lost, so an exit status would hide the fault.
const RETURNS_0X100: &str = "int shift = 8;\nint main(void) { return 1 << shift; }\n";

fn installed() -> Project {
    let project = Project::new();
    for (name, stand_in) in [
        ("vivado_hls", "vivado"),
        ("vitis_hls", "vivado"),
        ("catapult", "catapult"),
        ("i++", "intel"),
        ("shls", "shls"),
        ("bambu", "bambu"),
    ] {
        project.install(name, repository("tests/stand_ins").join(stand_in));
    }
    project.write("input.c", RETURNS_0X100);
    project
}

/// The stand-ins misbehave as `STAND_IN` says.
fn run(project: &Project, behaviour: &str, line: &str) -> Finished {
    finish(project.command(line).env("STAND_IN", behaviour).env("LEGUP_EXAMPLES", repository("tests/stand_ins/legup")))
}

#[track_caller]
fn expect(tool: &str, outcomes: &[(&str, &str)]) {
    let project = installed();
    project.write("nub.toml", format!("[tools.{tool}]\nretry_wait = '1ms'\ntop = 'main'"));
    for (behaviour, expected) in outcomes {
        let answer = run(&project, behaviour, &format!("nub check --json input.c --tool {tool}")).json();
        let found = format!("{}: {}", answer["outcome"].as_str().unwrap(), answer["title"].as_str().unwrap());
        assert!(found.starts_with(expected), "{tool} when {behaviour}: {answer:#}");
        if *behaviour == "truncate" {
            assert_eq!([&answer["expected"], &answer["actual"]], ["0x100", "0x0"]);
        }
    }
}

#[test]
fn vivado_hls() {
    let outcomes = [
        ("pass", "pass"),
        ("truncate", "mismatch"),
        ("crash", "crash: SIGSEGV [Loop Rotation]"),
        ("silent", "fail: synthesis ended without"),
        ("unsupported", "unsupported"),
        ("licence", "infrastructure: no licence"),
        ("bad-rtl", "crash: invalid RTL"),
    ];
    expect("vivado-hls", &outcomes);
}

#[test]
fn vitis_hls() {
    expect("vitis-hls", &[("pass", "pass")]);
}

#[test]
fn legup() {
    expect(
        "legup",
        &[("pass", "pass"), ("truncate", "mismatch"), ("unsupported", "unsupported"), ("licence", "infrastructure")],
    );
}

#[test]
fn smarthls() {
    expect("smarthls", &[("pass", "pass"), ("truncate", "mismatch")]);
}

#[test]
fn intel_hls() {
    expect("intel-hls", &[("pass", "pass"), ("truncate", "mismatch"), ("crash", "crash: broken IR")]);
}

#[test]
fn catapult() {
    expect("catapult", &[("pass", "pass"), ("truncate", "mismatch"), ("reject", "reject: [CRD-20]")]);
}

#[test]
fn bambu() {
    let outcomes = [
        ("pass", "pass"),
        ("truncate", "mismatch: wrong result"),
        ("unknown", "mismatch: unknown bits"),
        ("crash", "crash"),
    ];
    expect("bambu", &outcomes);
}

#[test]
fn a_licence_that_comes_free_is_waited_for() {
    let project = installed();
    project.write("nub.toml", "[tools.vivado-hls]\nretry_wait = '1ms'");
    run(&project, "licence-once", "nub check input.c --tool vivado-hls").exits(0);
    assert_eq!(project.noted("commands"), ["csynth_design", "csynth_design", "cosim_design"]);
}

#[test]
fn a_crash_keeps_the_make_variable_that_it_needs() {
    let project = installed();
    project.write(
        "input.c",
        "int idle[2];\nint cube[1][2][1] = {{{1}, {2}}};\nint main(void) { return cube[0][1][0] + idle[0]; }\n",
    );
    project.write("options.mk", "NO_OPT=1\nNO_INLINE=1\nUNROLL=-unroll-threshold=8\n");
    let finished = run(&project, "pass", "nub reduce input.c options.mk --tool legup -- SEED=4");
    finished.exits(0).says("failure: crash: assertion").says("--tool legup@installed\n");
    assert_eq!(project.read("options.mk").trim(), "NO_INLINE=1");
    let reduced = project.read("input.c");
    assert!(reduced.contains("main") && !reduced.contains("idle"), "{reduced}");
}

#[test]
fn tcl_directives_shrink_with_the_source_and_a_crash_skips_simulation() {
    let project = installed();
    project.write(
        "input.c",
        "int table[4];\nint top(void) {\n  first: for (int i = 0; i < 4; i++) table[i] = i;\n  \
         second: for (int i = 0; i < 4; i++) table[0] += i;\n  return table[0];\n}\n",
    );
    project.write("directives.tcl", "set_directive_pipeline \"top/first\"\nset_directive_unroll \"top/second\"\n");
    run(&project, "crash-on-unroll", "nub reduce input.c directives.tcl --tool vitis-hls --top top").exits(0);
    let (source, directives) = (project.read("input.c"), project.read("directives.tcl"));
    assert!(directives.contains("unroll") && !directives.contains("pipeline"), "{directives}");
    assert!(source.contains("top(void)") && source.matches("for").count() == 1, "{source}");
    assert_eq!(project.noted("commands").iter().filter(|command| *command == "cosim_design").count(), 0);
}

#[test]
fn a_mismatch_reduces_on_the_whole_return_value() {
    let project = installed();
    project.write("input.c", format!("int idle[3];\n{RETURNS_0X100}"));
    run(&project, "truncate", "nub reduce --budget 8 input.c --tool bambu").exits(0).says("mismatch: wrong result");
    assert!(!project.read("input.c").contains("idle"));
    run(&project, "truncate", "nub check input.c --tool bambu").exits(3);
}

#[test]
fn doctor_tries_what_is_installed() {
    let project = Project::new();
    project.install("vitis_hls", repository("tests/stand_ins/vivado"));
    let answer = run(&project, "pass", "nub doctor --json").exits(0).json();
    let works = |name: &str| {
        let rows = answer["tools"].as_array().unwrap();
        rows.iter().find(|row| row["name"].as_str().unwrap().starts_with(name)).unwrap()["works"] == true
    };
    assert!(works("vitis-hls") && works("gcc") && !works("catapult"), "{answer:#}");
    run(&project, "truncate", "nub doctor --tool vitis-hls").exits(1).says("mismatch");
    let mut unset = project.command("nub doctor --tool legup");
    finish(unset.env_remove("LEGUP_EXAMPLES")).exits(1).says("${LEGUP_EXAMPLES}/Makefile.common");
}
