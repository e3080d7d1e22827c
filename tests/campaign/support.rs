//! A scratch folder in which to run nub.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), &content).unwrap();
        if content.as_ref().starts_with(b"#!") {
            fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` is split as a shell would split it.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nub"));
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path());
        command
    }

    /// Runs shell text that must succeed, with nub on the path, and returns what it printed.
    pub fn shell(&self, text: &str) -> String {
        let output = self.shell_command(text).output().unwrap();
        assert!(output.status.success(), "{text}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }

    pub fn shell_command(&self, text: &str) -> Command {
        let folder = std::path::Path::new(env!("CARGO_BIN_EXE_nub")).parent().unwrap();
        let mut command = Command::new("sh");
        command.args(["-ec", text]).current_dir(self.0.path()).env("GIT_CONFIG_GLOBAL", "/dev/null");
        command.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
        command
    }

    /// Commits everything in the repository `repo`, and returns the commit.
    pub fn commit(&self, message: &str) -> String {
        let commit = format!("git -c user.name=nub -c user.email=nub@localhost commit -q --allow-empty -m '{message}'");
        self.shell(&format!("git init -q -b main repo 2>&1; cd repo; git add -A; {commit}; git rev-parse HEAD"))
            .lines()
            .last()
            .unwrap()
            .to_owned()
    }

    /// A profile named `cc`. Each version is a shell script that is given the flags and then the source.
    pub fn scripted_tool(&self, extra: &str, versions: &[(&str, &str)]) {
        let mut profile = format!(
            "[tools.cc]\nsteps = [{{ name = 'compile', run = '{{program}} {{flags}} {{source}}' }}]\n{extra}\n"
        );
        for (name, script) in versions {
            let log = self.path("calls");
            self.write(
                &format!("cc-{name}"),
                format!("#!/bin/sh\nfor source; do :; done\necho {name} >>'{}'\n{script}\n", log.display()),
            );
            profile += &format!("[[tools.cc.versions]]\nname = '{name}'\nprogram = './cc-{name}'\n");
        }
        self.write("nub.toml", profile);
    }

    /// How often the scripted tool has run.
    pub fn calls(&self) -> usize {
        fs::read_to_string(self.path("calls")).unwrap_or_default().lines().count()
    }

    pub fn exits(&self, code: i32, line: &str) -> Output {
        let output = self.command(line).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "nub {line}\n{}", String::from_utf8_lossy(&output.stderr));
        output
    }

    pub fn nub(&self, line: &str) -> String {
        String::from_utf8(self.exits(0, line).stdout).unwrap()
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.nub(&format!("--json {line}"))).unwrap()
    }

    /// Asserts exit status 1, and a message with each of `words`.
    pub fn refuses(&self, line: &str, words: &[&str]) {
        let message = String::from_utf8(self.exits(1, line).stderr).unwrap();
        assert!(words.iter().all(|word| message.contains(word)), "expected {words:?} in: {message}");
    }

    /// Imports rows of case, version, exit status and log, for the tool `cc`.
    pub fn import(&self, rows: &[(&str, &str, i32, &str)]) {
        let rows: String =
            rows.iter().map(|(case, version, exit, log)| format!("{case},cc,{version},{exit},\"{log}\"\n")).collect();
        self.write("runs.csv", format!("case,tool,version,exit,log\n{rows}"));
        self.nub("import runs.csv");
    }

    pub fn bugs(&self) -> Vec<Value> {
        self.json("bugs")["bugs"].as_array().unwrap().clone()
    }

    /// The one bug that holds a case.
    pub fn bug_of(&self, case: &str) -> Value {
        let found: Vec<_> = self.bugs().into_iter().filter(|bug| cases(bug).iter().any(|own| own == case)).collect();
        assert_eq!(found.len(), 1, "{case} is in {found:?}");
        found[0].clone()
    }

    pub fn id_of(&self, case: &str) -> String {
        self.bug_of(case)["id"].as_str().unwrap().to_owned()
    }

    /// The cases of each bug, such as `a b | c`.
    pub fn partition(&self) -> String {
        let mut groups: Vec<_> = self.bugs().iter().map(|bug| cases(bug).join(" ")).collect();
        groups.sort();
        groups.join(" | ")
    }
}

pub fn cases(bug: &Value) -> Vec<String> {
    let mut cases = column(&bug["failures"], "case");
    cases.sort();
    cases.dedup();
    cases
}

/// One field of each object in a list, as text.
pub fn column(list: &Value, field: &str) -> Vec<String> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|entry| entry[field].as_str().map_or_else(|| entry[field].to_string(), str::to_owned))
        .collect()
}

pub const SDIV: &str = "LLVM ERROR: Cannot select: t7: i64 = sdiv t2, t4";
pub const LOAD: &str = "LLVM ERROR: Cannot select: t9: i8,ch = load t0, t1";

/// Shell text for a scripted tool: it crashes with `message` if the source holds `word`.
pub fn crash_on(word: &str, message: &str) -> String {
    format!("if grep -q -e '{word}' \"$source\"; then echo '{message}'; exit 1; fi\n")
}
