//! `nub run`.

use serde_json::json;

use crate::support::{Folder, LOAD, SDIV, column, crash_on};

#[test]
fn a_finished_run_is_never_repeated_until_the_tool_changes() {
    let folder = Folder::new();
    folder.scripted_tool("", &[("old", &crash_on("divide", SDIV)), ("new", "")]);
    folder.write("cases/a.c", "int divide;");
    folder.write("cases/deep/b.c", "int b;");
    folder.write("cases/copy of a.c", "int divide;");
    folder.write("cases/notes.txt", "divide");
    assert_eq!(folder.json("run cases --tool cc -n 1 --budget 3")["budget_spent"], true);
    let rest = folder.json("run cases --tool cc");
    assert_eq!(json!([rest["runs"], rest["already_done"], rest["outcomes"]]), json!([1, 3, {"pass": 3, "crash": 1}]));
    assert_eq!(folder.calls(), 4);
    // The profile's order of versions outranks the alphabet's.
    assert_eq!(folder.bug_of("cases/a.c")["fixed"], "new");
    folder.exits(3, "run cases --tool cc --fail-on-new");
    assert_eq!(folder.calls(), 4);

    folder.write("cc-new", format!("#!/bin/sh\necho '{LOAD}'; exit 1\n"));
    assert_eq!(folder.json("run cases --tool cc")["runs"], 2);
    assert_eq!(folder.partition(), "cases/a.c | cases/a.c cases/deep/b.c");
}

#[test]
fn gcc_passes_crashes_and_is_excused_by_undefined_behaviour() {
    let folder = Folder::new();
    folder.write("good.c", "#include \"limit.h\"\nint main(void) { return LIMIT; }\n");
    folder.write("limit.h", "#define LIMIT 3\n");
    folder.write("overflow.c", "int main(void) { volatile int big = 2147483647; return big + 1 > 0; }\n");
    folder.write("nub.toml", "[tools.gcc]\nversions = [{ name = 'system' }]\n");
    assert_eq!(folder.json("run good.c overflow.c --tool gcc")["outcomes"], json!({"pass": 1, "invalid": 1}));
    assert_eq!(folder.json("run good.c --tool gcc -- -O2 -fdisable-rtl-expand")["outcomes"], json!({"crash": 1}));
    assert_eq!(
        folder.json(&format!("export {} out", folder.id_of("good.c")))["files"],
        json!(["out/good.c", "out/limit.h"])
    );
}

#[test]
fn a_generated_campaign_resumes_without_generating_again() {
    let folder = Folder::new();
    folder.scripted_tool("", &[("1", &crash_on("x[23]", SDIV))]);
    let generate = "run --tool cc --generate 'echo {seed} >>seeds; echo int x{seed}\\;'";
    folder.nub(&format!("{generate} --count 2"));
    folder.nub(&format!("{generate} --count 4"));
    assert_eq!(folder.shell("sort seeds"), "1\n2\n3\n4");
    assert_eq!(folder.partition(), "seed-2 seed-3");

    folder.nub("run --tool cc --generate 'echo x{seed} >{file}' --count 1 --seed 33 --ending p4");
    assert_eq!(folder.nub("export seed-33 out"), "out/case.p4\n");
    folder.refuses(
        "run --tool cc --generate 'echo no seed {seed} >&2; exit 4' --count 9 -n 1",
        &["generator", "no seed 1"],
    );
    folder.exits(2, "run --tool cc --generate 'echo same' --count 2");
}

#[test]
fn random_directives_leave_tools_comparable_and_come_out_the_same_again() {
    let folder = Folder::new();
    let random =
        "random = { flags = [['-O1', '-O3']], in_loop = ['#pragma HLS pipeline'], lines.'a.tcl' = ['unroll'] }";
    folder.scripted_tool(random, &[("1", &crash_on("pragma HLS pipeline", SDIV))]);
    folder
        .write("nub.toml", folder.read("nub.toml") + "[tools.other]\nextends = 'cc'\nrandom = { flags = [['-O0']] }\n");
    let run = "run --tool cc --tool other --random-directives --count 12 --generate 'echo void f\\(int n\\) { while \\(n\\) { n -= {seed}\\; } }'";
    folder.nub(run);
    let failures = column(&folder.json("bugs")["tools"], "failures");
    assert!((1..12).contains(&failures[0].parse::<u32>().unwrap()) && failures[1] == "0", "{failures:?}");
    assert_eq!(folder.json(&format!("{run} --store again"))["runs"], 24);
    assert_eq!(
        column(&folder.json("bugs --store again")["bugs"][0]["failures"], "case_id").len().to_string(),
        failures[0]
    );
    assert_eq!(folder.json(run)["runs"], 0);
}

#[test]
fn licences_limit_runs_and_a_lost_one_is_no_verdict() {
    let folder = Folder::new();
    let (seat, server) = (folder.path("seat"), folder.path("server"));
    let script = format!(
        "[ -e '{1}' ] || {{ echo 'no licence today'; exit 1; }}\nmkdir '{0}' || exit 1; sleep 0.02; rmdir '{0}'",
        seat.display(),
        server.display()
    );
    let profile = "licences = 1\nretries = 0\nsignature = [{ pattern = 'no licence', outcome = 'infrastructure' }]";
    folder.scripted_tool(profile, &[("1", &script)]);
    let run = "run --tool cc --generate 'echo {seed}' --count 20 -n 4";
    folder.refuses(run, &["gave up on cc@1", "no licence"]);
    assert!(folder.calls() < 10);
    assert_eq!(folder.bugs(), [] as [serde_json::Value; 0]);
    folder.write("server", "");
    assert_eq!(folder.json(run)["outcomes"], json!({"pass": 20}));
}

#[test]
fn retries_catch_a_version_that_passed_by_luck() {
    let folder = Folder::new();
    let third_time =
        format!("[ $(grep -c 2 '{}') = 3 ] || exit 0\n{}", folder.path("calls").display(), crash_on("divide", SDIV));
    folder.scripted_tool("", &[("1", &crash_on("divide", SDIV)), ("2", &third_time), ("3", "")]);
    folder.write("a.c", "int divide;");
    assert_eq!(folder.json("run a.c --tool cc --retries 4")["repeats"], 2 + 4);
    let bug = folder.bug_of("a.c");
    assert_eq!(json!([bug["ribbon"], bug["failures"][1]["flaky"]]), json!(["FFP", true]));
    assert_eq!(folder.json("run a.c --tool cc --retries 4")["repeats"], 0);
}

#[test]
fn a_profiles_patterns_apply_to_logs_that_are_already_stored() {
    let folder = Folder::new();
    folder.import(&[
        ("a", "1", 1, "gave up on mul at step 4"),
        ("b", "1", 1, "gave up on div at step 4"),
        ("c", "1", 1, "gave up on mul at step 9"),
    ]);
    assert_eq!(folder.partition(), "");
    let rule =
        "signature = [{ pattern = 'gave up on (?P<subject>\\w+)', outcome = 'crash', title = 'no slot for $subject' }]";
    folder.scripted_tool(rule, &[("1", "")]);
    assert_eq!(folder.partition(), "a c | b");
    assert_eq!(folder.bug_of("b")["title"], "no slot for div");
}
