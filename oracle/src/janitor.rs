//! Shells that outlive nub, to clean up after SIGKILL.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// Waits for a line. End of input in its place means that nub died, so it kills every process whose environment has
/// the variable `$1`, with the group it leads, and removes the folder `$2`.
const SCRIPT: &str = r#"
trap '' HUP INT TERM
read -r _ && exit
for _ in 1 2 3; do
    for file in $(grep -lsz "^$1=" /proc/[0-9]*/environ); do
        id=${file#/proc/}
        kill -s KILL -- "-${id%/*}" "${id%/*}"
    done
done
[ -z "$2" ] || { chmod -R u+rwX -- "$2"; rm -rf -- "$2"; }
"#;

const FAREWELL: &str = r#"trap '' HUP INT TERM; read -r _; exec "$@""#;

pub(crate) struct Janitor(Child);

impl Janitor {
    pub(crate) fn hire(tag: &str, folder: Option<&Path>) -> io::Result<Self> {
        let mut command = Command::new("/bin/sh");
        start(command.args(["-c", SCRIPT, "nub-janitor", tag]).args(folder).env("PATH", "/usr/bin:/bin")).map(Self)
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        if let Some(mut input) = self.0.stdin.take() {
            let _ = input.write_all(b"\n");
        }
        let _ = self.0.wait();
    }
}

/// A command that runs when this is dropped or nub dies, whichever comes first.
pub(crate) struct Farewell(Child);

impl Farewell {
    pub(crate) fn arrange(words: &[&OsStr]) -> io::Result<Self> {
        start(Command::new("/bin/sh").args(["-c", FAREWELL, "nub-farewell"]).args(words)).map(Self)
    }
}

impl Drop for Farewell {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.0.wait();
    }
}

fn start(shell: &mut Command) -> io::Result<Child> {
    shell.current_dir("/").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn()
}
