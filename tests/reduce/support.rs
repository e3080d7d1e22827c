//! A folder in which to run `nub` as a user would.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

/// Only a broken run waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub const NUB: &str = env!("CARGO_BIN_EXE_nub");

pub struct Project {
    root: tempfile::TempDir,
}

pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// The folder's name has a space, so that every test covers that.
    pub fn new() -> Self {
        let project = Self { root: tempfile::tempdir().unwrap() };
        for folder in [project.path(""), project.outside("tmp"), project.outside("bin")] {
            fs::create_dir_all(folder).unwrap();
        }
        project
    }

    /// `input.txt` holds the lines `line 0` to `line 39`, and `test.sh` runs `body`.
    pub fn with_lines(body: &str) -> Self {
        let project = Self::new();
        project.write("input.txt", lines()).script("test.sh", body);
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.outside("my cases").join(name)
    }

    /// Scripts find this place as `$OUTSIDE`.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn executable(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        self.write(name, bytes);
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    pub fn script(&self, name: &str, body: &str) -> &Self {
        self.executable(name, format!("#!/bin/sh\n{body}\n"))
    }

    /// Puts `target` first on `PATH` under `name`.
    pub fn install(&self, name: &str, target: impl AsRef<Path>) -> &Self {
        std::os::unix::fs::symlink(target, self.outside("bin").join(name)).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    /// The lines that scripts appended to `$OUTSIDE/name`.
    pub fn noted(&self, name: &str) -> Vec<String> {
        fs::read_to_string(self.outside(name)).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    pub fn temporary_files(&self) -> usize {
        fs::read_dir(self.outside("tmp")).unwrap().count()
    }

    /// `line` is split as a shell would. `nub` is the binary under test.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut command = Command::new(if words[0] == "nub" { NUB } else { &words[0] });
        let search_path = format!("{}:{}", self.outside("bin").display(), std::env::var("PATH").unwrap());
        command.args(&words[1..]).current_dir(self.path("")).stdin(Stdio::null());
        command.env("TMPDIR", self.outside("tmp")).env("OUTSIDE", self.root.path()).env("PATH", search_path);
        command.env("XDG_STATE_HOME", self.outside("state"));
        command
    }

    pub fn run(&self, line: &str) -> Finished {
        finish(&mut self.command(line))
    }

    pub fn start(&self, line: &str) -> Child {
        self.command(line).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
    }
}

pub fn finish(command: &mut Command) -> Finished {
    command.output().unwrap().into()
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let found = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(found, "no `{text}` in\nstdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

pub fn lines() -> String {
    (0..40).map(|number| format!("line {number}\n")).collect()
}

pub fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

pub fn is_running(id: &str) -> bool {
    fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[track_caller]
pub fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "the condition never held");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
