//! `reproduce.sh`, run against stand-ins for a tool with the bug, with another bug, and with none.

use std::process::Command;

use crate::campaigns::{MARKUP, all_made_of, first_id, import, page_of, row};
use crate::support::{Folder, LOAD, SDIV};

/// Writes the first bug's folder as `bug/`.
fn write_bug(folder: &Folder) {
    folder.nub(&format!("report {} --out bug", first_id(folder)));
}

/// Runs the script with `tool`, which is shell text, and returns its exit status and output.
fn reproduce(folder: &Folder, tool: &str) -> (i32, String) {
    folder.write("tool", format!("#!/bin/sh\n{tool}\n"));
    // A file that was just written may still be open in a child that another test has forked.
    let copy = "cp tool stand-in && TOOL=./stand-in exec sh bug/reproduce.sh";
    let output = Command::new("sh").args(["-c", copy]).current_dir(folder.path("")).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

#[test]
fn a_crash_is_repeated_with_the_command_in_its_log() {
    let folder = Folder::new();
    folder.write("seed1.c", "int boom;\n");
    let log = format!("{SDIV}\nStack dump:\n0.\tProgram arguments: /opt/bin/cc-13 -O1 -o /tmp/x/out.s /tmp/x/case.c\n");
    import(&folder, "case tool exit log source", [row(["seed1", "cc-fast", "70", &log, "seed1.c"])]);
    write_bug(&folder);
    assert!(folder.read("bug/report.md").contains("\ncc-13 -O1 -o out.s seed1.c\n"));
    let crash = |message: &str| format!("touch \"$3\"; grep -q boom \"$4\" && echo '{message}' >&2 && exit 70");
    assert_eq!(reproduce(&folder, &crash(&SDIV.replace("t7", "0x55aa"))).0, 0);
    assert_eq!(reproduce(&folder, &crash(LOAD)).0, 1);
    assert_eq!(reproduce(&folder, "true").0, 1);
    assert_eq!(reproduce(&folder, "no-such-program").0, 2);
    assert!(!folder.path("bug/case/out.s").exists());
}

#[test]
fn a_log_cannot_choose_the_program_and_a_missing_source_is_asked_for() {
    let report_of = |command: &str| {
        let folder = Folder::new();
        folder.import(&[("a", "1", 70, &format!("{SDIV}\n0.\tProgram arguments: {command} case.c"))]);
        write_bug(&folder);
        folder
    };
    assert!(!report_of("touch").path("bug/reproduce.sh").exists());
    let folder = report_of("cc");
    let (status, output) = reproduce(&folder, "true");
    assert!(status == 2 && output.contains("save case a as case/case.c"), "{output}");
    folder.write("bug/case/case.c", "");
    assert_eq!(reproduce(&folder, &format!("echo '{SDIV}'; exit 1")).0, 0);
}

#[test]
fn names_and_flags_reach_the_tool_as_they_are() {
    let folder = all_made_of(MARKUP);
    write_bug(&folder);
    let (_, output) = reproduce(&folder, r#"printf '<%s>\n' "$1"; head -n 1 "$2"; ls"#);
    assert!(output.contains(&format!("<{MARKUP}>\n// {MARKUP}\n")), "{output}");
    assert!(!output.lines().any(|line| line == "hit") && !folder.path("hit").exists());
}

const PROFILE: &str = r#"
[tools.hls]
program = "hls"
top = "top"
environment.LM_LICENSE_FILE = "/site/keys.dat"
environment.PATH = "/opt/hls/bin:{env:PATH}"
files."run.tcl" = "{value_type} {top}\n{directives:tcl}"

[[tools.hls.steps]]
name = "synthesis"
run = "{program} build {flags}"
require = '^done'

[[tools.hls.steps]]
name = "simulation"
run = "{program} simulate"
logs = ["sim/*.log"]
compare = "value"
value = 'result=(?P<decimal>[-\w]+)'
"#;

#[test]
fn a_wrong_value_is_repeated_with_the_profile() {
    let folder = Folder::new();
    folder.write("nub.toml", PROFILE);
    folder.write("a.c", "typedef short word;\nword top(void) { return -2; }\n");
    folder.write("a.tcl", "unroll\n");
    let header = "case tool exit source directives expected actual";
    import(&folder, header, [row(["a", "hls", "0", "a.c", "a.tcl", "0xfffe", "0x7"])]);
    write_bug(&folder);
    assert_eq!(folder.read("bug/case/run.tcl"), "signed short top\nunroll\n");
    let script = folder.read("bug/reproduce.sh");
    assert!(script.contains("export PATH=/opt/hls/bin:\"$PATH\"\n") && !script.contains("keys.dat"), "{script}");
    let giving = |value: &str| format!("echo done; mkdir -p sim; [ $1 = build ] || echo result={value} > sim/1.log");
    for (value, status) in [("7", 0), ("x", 0), ("-2", 1), ("65534", 1), ("18446744073709551614", 1), ("", 2)] {
        assert_eq!(reproduce(&folder, &giving(value)).0, status, "{value}");
    }
    assert_eq!(reproduce(&folder, &giving("7").replace("echo done", "true")).0, 2);
}

#[test]
fn wrong_output_is_compared_with_a_reference_build() {
    let folder = Folder::new();
    folder.write("a.c", "int puts(const char *);\nint main(void) { puts(\"right\"); return N; }\n");
    import(&folder, "case tool outcome source flags", [row(["a", "gcc", "mismatch", "a.c", "-O2 -DN=3"])]);
    write_bug(&folder);
    for (fault, status) in [("", 1), ("-UN -DN=4", 0), ("'-Dputs=printf'", 0), ("--no-such-flag", 2)] {
        let (found, output) = reproduce(&folder, &format!("exec cc \"$@\" {fault}"));
        assert_eq!(found, status, "{output}");
    }
}

/// A compiler that crashes at `-O2` on any program with a `while`.
const CRASHER: &str = "#!/bin/sh\nfor source; do :; done\n\
    case $* in *-O2*) ! grep -q while \"$source\" || { echo 'LLVM ERROR: Cannot select: t1: i8 = loop t0'; exit 1; } ;; esac\n";

#[test]
fn a_bug_that_nub_found_and_reduced_is_reported_as_reduced() {
    let folder = Folder::new();
    folder.write("crasher", CRASHER);
    let profile = "[tools.cc]\nprogram = './crasher'\nflags = '-g -O2'\nversions = [{ name = '1' }]\n\
                   steps = [{ name = 'compilation', run = '{program} {flags} {source}' }]\n";
    folder.write("nub.toml", profile);
    folder.write("a.c", "int unused[4] = {1, 2, 3, 4};\nint main(void) { int n = 9; while (n) n--; return n; }\n");
    folder.nub("run a.c --tool cc");
    folder.nub(&format!("reduce {}", first_id(&folder)));
    write_bug(&folder);
    let report = folder.read("bug/report.md");
    assert!(
        report.contains(", reduced from ") && report.contains("crasher -O2 a.c\n```\n\n`reproduce.sh`"),
        "{report}"
    );
    assert!(report.contains(" UTC, on `1`") && !report.contains("unused"), "{report}");
    assert_eq!([CRASHER, "true"].map(|tool| reproduce(&folder, tool).0), [0, 1]);

    let mut page = page_of(&folder);
    page.click(".summary");
    assert_eq!(page.texts(".opened svg text")[..2], ["Tokens", "Tool runs"]);
    folder.write("nub.toml", profile.replace("{source}", "-c {source}"));
    assert!(folder.nub(&format!("report {}", first_id(&folder))).contains("profile has changed since"));
}
