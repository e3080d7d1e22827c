//! Steps that run their program through GDB, on QEMU and gdbserver.

use std::process::{Child, Stdio};

use super::support::{Project, repository, wait_until};

/// clang for 32-bit Arm. `$FAULT` is a sed script for its assembly.
const CROSS_COMPILER: &str = r#"arm='clang --target=armv7a-none-eabi -g -w -O1'
    $arm -S "$1" -o good.s && sed "$FAULT" good.s >bad.s &&
    $arm -nostdlib -fuse-ld=lld bad.s "$(dirname "$0")/runtime.c" $EXTRA -o "$2""#;
const QEMU: &str = "server = 'qemu-arm -g {socket} {exe}', simulator = true";
const QUICK_GUARDS: &str = "--waive memory,aliasing";
const RETURNS_0X107: &str = "int main(void) { return 0x107; }\n";

fn project(source: &str, compare: &str, target: &str) -> Project {
    let project = Project::new();
    project.write("runtime.c", std::fs::read(repository("examples/embedded/runtime.c")).unwrap());
    project.script("cross", CROSS_COMPILER).write("input.c", source).write(
        "nub.toml",
        format!(
            "[tools.arm]\ndata_model = 'ilp32'\nplain_char = 'unsigned'\nretries = 0\nsteps = [
               {{ name = 'build', run = './cross {{source}} {{exe}}' }},
               {{ name = 'run', run = '{{exe}}', compare = '{compare}', target = {{ {target} }} }},\n]"
        ),
    );
    project
}

fn with_environment(project: &Project, setting: &str) {
    project.write("nub.toml", project.read("nub.toml") + "\nenvironment." + setting);
}

fn check() -> String {
    format!("nub check input.c --tool arm {QUICK_GUARDS}")
}

#[test]
fn a_cross_compiled_mismatch_reduces() {
    let source = "int idle[3];\nint value = -1024;\nint main(void) { return value >> 2; }\n";
    let project = project(source, "value", QEMU);
    with_environment(&project, "FAULT = 's/asr/lsr/'");
    let finished = project.run(&format!("nub reduce --budget 6 input.c --tool arm {QUICK_GUARDS}")).exits(0);
    finished.says("mismatch: wrong result").says("expected: 0xff");
    assert!(!project.read("input.c").contains("idle"));
}

#[test]
fn the_target_can_print_but_cannot_touch_the_host() {
    let project =
        project("int putchar(int);\nint main(void) { putchar('\\t'); putchar(200); return 9; }\n", "output", QEMU);
    let [created, precious] = ["created", "precious"].map(|name| project.outside(name));
    project.write("../precious", "").write(
        "meddler.c",
        format!(
            "int semihost(int, const void *), __real_main(void);
             #define CALL(operation, text, ...) semihost(operation, (int[]){{(int)text, __VA_ARGS__ sizeof text - 1}})
             int __wrap_main(void) {{
               CALL(0x01, {created:?}, 4,), CALL(0x0e, {precious:?},), CALL(0x12, \"touch \" {created:?},);
               return __real_main() + 1;
             }}"
        ),
    );
    std::fs::rename(project.path("meddler.c"), project.outside("meddler.c")).unwrap();
    with_environment(&project, "EXTRA = '-Wl,--wrap=main {env:OUTSIDE}/meddler.c'");
    // The changed status shows that the meddler ran.
    project.run(&check()).exits(3).says(r#"actual:   printed "\t\xc8" and exited with status 10"#);
    assert!(!created.exists() && precious.exists());
}

#[test]
fn the_reference_has_the_targets_sign_of_char() {
    let project = project("char all_ones = -1;\nint main(void) { return all_ones; }\n", "value", QEMU);
    project.run(&check()).exits(0).says("(0xff)");
    let profile = project.read("nub.toml");
    project.write("nub.toml", profile.replace("'unsigned'", "'signed'"));
    project.run("nub doctor --tool arm").exits(1).says("check `data_model` and `plain_char`");
    project.write("nub.toml", profile.replace("plain_char = 'unsigned'", ""));
    project.run(&check()).exits(1).says("needs `data_model` and `plain_char`");
}

#[test]
fn a_result_can_be_read_at_a_breakpoint() {
    let target = format!("{QEMU}, stop_at = 'main', result = '*(int *)&answer'");
    project("int answer = 0x107;\nint main(void) { return answer; }\n", "value", &target)
        .run(&check())
        .exits(0)
        .says("(0x107)");
}

#[test]
fn a_fault_on_the_target_is_a_mismatch_of_its_own() {
    let project = project(RETURNS_0X107, "value", QEMU);
    with_environment(&project, "FAULT = 's/bx.lr/udf #0/'");
    project.run(&check()).exits(3).says("mismatch: the built program was killed by SIGILL");
}

#[test]
fn gdbserver_works_over_pipes() {
    let project = project(RETURNS_0X107, "value", "server = 'gdbserver --once - {exe}'");
    project.script("cross", "gcc -m32 -g \"$1\" -o \"$2\"").run(&check()).exits(0).says("(0x107)");
}

#[test]
fn a_board_takes_one_test_at_a_time_and_is_reset_after_a_hang() {
    let project = project(RETURNS_0X107, "value", "server = './probe {socket} {exe}', reset = './reset'");
    project.script("reset", "echo reset >>\"$OUTSIDE/events\"").script(
        "probe",
        "echo start >>\"$OUTSIDE/events\"; sleep 1; echo end >>\"$OUTSIDE/events\"; exec qemu-arm -g \"$@\"",
    );
    for mut nub in [(); 2].map(|()| project.start(&check())) {
        assert!(nub.wait().unwrap().success());
    }
    assert_eq!(project.noted("events"), ["start", "end", "start", "end"]);

    with_environment(&project, "FAULT = 's/bx.lr/b ./'");
    project.write("nub.toml", project.read("nub.toml").replace("name = 'run',", "name = 'run', timeout = '3s',"));
    project.run(&check()).exits(3).says("ran out of time");
    assert_eq!(project.noted("events").last().unwrap(), "reset");
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn a_server_that_is_running_already_is_loaded_anew_for_each_test() {
    let project = project(RETURNS_0X107, "value", QEMU);
    let example = std::fs::read_to_string(repository("examples/embedded/nub.toml")).unwrap();
    let (start, end) = (example.find("server = ").unwrap(), example.find("load = true").unwrap());
    let profile = format!("{}address = '../board.socket'\n{}", &example[..start], &example[end..]);
    project.write("nub.toml", profile.replace("cortex-m3", "arm").replace("flags = ", "retries = 0\nflags = "));
    project.run(&check()).exits(1).says("the target is unusable: cannot connect");

    let board = "qemu-system-arm -machine lm3s6965evb -nic none -display none -monitor none -serial none -S \
                 -gdb unix:../board.socket,server=on,wait=off";
    let _board = Running(project.command(board).stderr(Stdio::null()).spawn().unwrap());
    wait_until(|| project.outside("board.socket").exists());
    project.run(&check()).exits(0).says("(0x107)");
    project.write("input.c", "int main(void) { return -2; }\n").run(&check()).exits(0).says("(0xfffffffe)");
}

#[test]
fn a_target_that_makes_no_sense_is_refused() {
    for (target, message) in
        [("load = true", "one of `target.server`"), ("server = 'a', stop_at = 'f'", "`target.result`")]
    {
        project("", "value", target).run(&check()).exits(1).says(message);
    }
    project("", "value", "server = 'absent-server'").run(&check()).exits(1).says("needs absent-server");
}
