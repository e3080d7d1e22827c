//! Profiles that users write, `nub init` and `nub doctor`.

use super::support::{Project, lines};

const VERSIONED: &str = r#"
[tools.mine]
flags = "-a -b -c"
versions = [{ name = "1", program = "./old" }, { name = "2", program = "./new" }]
steps = [{ name = "build", run = "{program} {source} {flags}" }]
signature = [{ pattern = '^OOPS (?P<message>.*)', outcome = "crash" }]
"#;

fn with_profile(profile: &str) -> Project {
    let project = Project::new();
    project.write("nub.toml", profile).write("input.txt", lines());
    project
}

#[test]
fn a_profile_gives_versions_flags_and_patterns() {
    let project = with_profile(VERSIONED);
    project
        .script("old", "true")
        .script("new", "grep -q 'line 7' \"$1\" && case \"$*\" in *-b*) echo OOPS bad; exit 1; esac; true");
    project.run("nub check input.txt --tool mine@1").exits(0);
    project.run("nub check input.txt --tool mine@3").exits(1).says("it has 1, 2");
    project.run("nub check input.txt --tool theirs").exits(1).says("no tool named `theirs`");
    project
        .run("nub reduce input.txt --tool mine")
        .exits(0)
        .says("crash: bad")
        .says("nub check input.txt --tool mine@2 -- -b\n");
    assert_eq!(project.read("input.txt").trim(), "line 7");
    project.run("nub check input.txt --tool mine@2 -- -b").exits(3);
    project.run("nub check input.txt --tool mine@2 --no-flags").exits(0);
}

#[test]
fn a_rejection_must_stay_accepted_by_another_version() {
    let project = with_profile(VERSIONED);
    project
        .script("old", "grep -q 'line 30' \"$1\"")
        .script("new", "! grep -q 'line 7' \"$1\" || { echo 'error: no'; false; }");
    project.run("nub reduce --passes lines input.txt --tool mine").exits(0).says("mine@1 accepts the program");
    assert_eq!(project.read("input.txt"), "line 7\nline 30\n");
}

#[test]
fn runs_stay_within_the_licence_count() {
    let project = with_profile(&VERSIONED.replace("flags = \"-a -b -c\"", "licences = 1"));
    project.script(
        "new",
        "mkdir \"$OUTSIDE/seat\" || echo >>\"$OUTSIDE/overbooked\"; sleep 0.02; rmdir \"$OUTSIDE/seat\"
         ! grep -q 'line 7' \"$1\" || { echo OOPS bad; false; }",
    );
    project.run("nub reduce --n 4 --budget 20 input.txt --tool mine").exits(0);
    assert!(project.noted("overbooked").is_empty());
}

#[test]
fn a_step_has_its_own_time_limit() {
    let project = with_profile("[tools.slow]\nsteps = [{ name = 'wait', run = 'sleep 600', timeout = '100ms' }]");
    project.run("nub check input.txt --tool slow").exits(3).says("timeout");
}

#[test]
fn a_file_name_is_never_read_as_shell_text() {
    let project =
        with_profile("[tools.shell]\nsteps = [{ name = 'read', run = ['sh', '-c', 'cat {source} {flags}'] }]");
    project.write("$(exit 1); x.txt", "text").run("nub check '$(exit 1); x.txt' --tool shell").exits(0);
    project.run("nub check input.txt --tool shell -- '; true'").exits(3);
}

#[test]
fn mistakes_in_a_profile_are_named() {
    let faults = [
        ("[tools.gcc]\n\nflag = '-O1'", "line 3"),
        ("[tools.gcc]\ndata_model = 'llp64'", "`lp64`"),
        ("[tools.a]\nsteps = [{ name = 's', run = '{compiler} x' }]", "`{compiler}`, which is not defined"),
        ("[tools.a]\nsteps = [{ name = 's', run = 'a && b' }]", "needs a shell"),
        ("[tools.a]\nsteps = [{ name = 's', run = 'a', timeout = 'long' }]", "expected a time"),
        ("[tools.a]\nsteps = [{ name = 's', run = 'a', require = '(' }]", "unclosed group"),
        ("[tools.a]\nsteps = [{ name = 's', run = 'a', compare = 'value' }]", "`hex` or `decimal`"),
        ("[tools.gcc]\nfiles.'../x' = ''", "not a name inside"),
        ("[tools.a]\nprogram = 'a'", "has no steps"),
        ("[tools.a]\nextends = 'b'\n[tools.b]\nextends = 'a'", "circle"),
    ];
    for (profile, message) in faults {
        with_profile(profile).run("nub doctor").exits(1).says("nub.toml").says(message);
    }
}

#[test]
fn a_profile_saved_on_windows_reads_the_same() {
    let project = with_profile(&format!("\u{feff}{}", VERSIONED.replace('\n', "\r\n")));
    project.script("old", "true").run("nub check input.txt --tool Mine@1").exits(0);
}

#[test]
fn the_file_that_init_writes_works_as_it_is_and_uncommented() {
    let project = Project::new();
    project.run("nub init").exits(0);
    project.run("nub init").exits(1).says("cannot create nub.toml");
    project.run("nub doctor --tool vivado-hls").exits(1).says("not found: vivado_hls");
    project.write("nub.toml", project.read("nub.toml").replace("\n#", "\n"));
    project.run("nub doctor --tool my-compiler").exits(0).says("pass, with the right result");
}

#[test]
fn the_compiler_profiles_pass_a_good_program_and_see_a_crash() {
    let project = Project::new();
    project.write("good.c", "int main(void) { return 3; }\n").write("crash.c", "#pragma clang __debug crash\n");
    project.write("unsound.c", "int main(void) { int x; return x; }\n").write("part.c", "int f(void) { return 1; }\n");
    for tool in ["gcc", "clang"] {
        project.run(&format!("nub check good.c --tool {tool}")).exits(0).says("exited with status 3");
    }
    project.run("nub check crash.c --tool clang").exits(3).says("crash: ");
    project.run("nub check unsound.c --tool gcc").exits(3).says("invalid: undefined behaviour");
    project.run("nub check part.c --tool gcc").exits(0).says("nothing was run");
}
