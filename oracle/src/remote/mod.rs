//! Runs a program on a board or simulator through GDB.
//!
//! A [`Session`] runs in a process of its own, which ends as the program did. So it is limited, killed and sent to a
//! cluster like any other command.

mod filter;
mod link;
mod transcript;

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::net::UnixListener;
use std::process::{Command, Stdio};
use std::time::Duration;

use nub_model::OracleError;
use serde::{Deserialize, Serialize};

pub(crate) use link::{SERVER_SOCKET, Way};
use transcript::{End, READY, Transcript, VALUE};

use crate::error::infrastructure;
use crate::process::Output;
use crate::programs;

/// Relative, since the path of a socket may have only about 100 bytes.
const GDB_SOCKET: &str = "./nub-gdb.socket";
const SCRIPT: &str = "nub-session.gdb";
const UNUSABLE: &str = "nub: the target is unusable: ";
/// These keep GDB from reading, fetching or running anything that the program or the target names.
const SETTINGS: [&str; 5] = [
    "set auto-load off",
    "set auto-solib-add off",
    "set sysroot /nonexistent",
    "set backtrace past-main on",
    "set remotetimeout 20",
];

#[derive(Debug, Serialize, Deserialize)]
pub struct Session {
    pub(crate) gdb: OsString,
    pub(crate) program: OsString,
    pub(crate) way: Way,
    /// GDB commands for before and after loading.
    pub(crate) before_load: Vec<String>,
    pub(crate) load: bool,
    pub(crate) before_run: Vec<String>,
    pub(crate) goal: Goal,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Goal {
    Exit,
    ReturnOf(String),
    Breakpoint { location: String, result: String },
}

impl Session {
    pub(crate) fn command(&self) -> Result<Vec<OsString>, OracleError> {
        let description =
            serde_json::to_string(self).map_err(|error| infrastructure("cannot describe a run", error))?;
        Ok([programs::own_command("remote")?, vec![description.into()]].concat())
    }

    /// Prints the program's output and returns its exit status. A result is reported on stderr, and is the status too.
    pub fn run(&self) -> u8 {
        let end = self.debug().and_then(|transcript| {
            io::stdout().write_all(&transcript.console).and_then(|()| io::stdout().flush())?;
            transcript.end.ok_or_else(|| io::Error::other(transcript.complaint))
        });
        match end {
            Ok(End::Exit(status)) => status,
            Ok(End::Value(value)) => {
                eprintln!("\n{VALUE}{value:x}");
                value as u8
            }
            Ok(End::Signal(signal)) => {
                // Rust's handlers for these signals would ignore a raised one.
                let _ = signal_hook::low_level::emulate_default_handler(signal);
                std::process::abort()
            }
            Err(cause) => {
                eprintln!("\n{UNUSABLE}{cause}");
                1
            }
        }
    }

    fn debug(&self) -> io::Result<Transcript> {
        std::fs::write(SCRIPT, self.script().join("\n") + "\n")?;
        let _ = std::fs::remove_file(GDB_SOCKET);
        let listener = UnixListener::bind(GDB_SOCKET)?;
        let (mut from_target, mut to_target, mut server) = self.way.connect()?;
        std::thread::spawn(move || {
            let (mut to_gdb, _) = listener.accept()?;
            let mut from_gdb = to_gdb.try_clone()?;
            std::thread::spawn(move || filter::pass_on(&mut from_gdb, &mut to_target, &mut |bytes| bytes.to_vec()));
            let mut filter = filter::Filter::default();
            let _ = filter::pass_on(&mut from_target, &mut to_gdb, &mut |bytes| filter.push(bytes));
            to_gdb.shutdown(std::net::Shutdown::Both)
        });
        let mut gdb = Command::new(&self.gdb);
        gdb.args(["-nx", "-batch", "--interpreter=mi"]).args(SETTINGS.iter().flat_map(|setting| ["-iex", setting]));
        gdb.args(["-x", SCRIPT]).arg(&self.program).env_remove("DEBUGINFOD_URLS").stdin(Stdio::null());
        let output = gdb.output();
        server.iter_mut().for_each(|server| server.stop(Duration::from_millis(200)));
        Ok(Transcript::read(&output.map(|output| [output.stdout, output.stderr].concat())?))
    }

    /// GDB gives up on a script at its first error, as when the program has ended before a breakpoint.
    fn script(&self) -> Vec<String> {
        let mut lines = vec![format!("target remote {GDB_SOCKET}")];
        lines.extend(self.before_load.iter().cloned());
        lines.extend(self.load.then(|| "load".to_owned()));
        lines.extend(self.before_run.iter().cloned());
        let start = format!("printf \"{READY}\\n\"\ncontinue");
        let report = |result: &str| format!("printf \"{VALUE}%llx\\n\", (unsigned long long)({result})");
        lines.extend(match &self.goal {
            Goal::Exit => vec![start],
            Goal::ReturnOf(function) => vec![format!("tbreak *{function}"), start, "finish".to_owned(), report("$")],
            Goal::Breakpoint { location, result } => vec![format!("tbreak {location}"), start, report(result)],
        });
        // Quitting would kill a simulator that is meant to stay, or set a board running.
        lines.push("disconnect".to_owned());
        lines
    }
}

/// The result that a session reported.
pub(crate) fn value(output: &Output) -> Option<u64> {
    u64::from_str_radix(&last_report(output, VALUE)?, 16).ok()
}

/// Why a session could not run the program, if it could not.
pub(crate) fn trouble(output: &Output) -> Option<String> {
    last_report(output, UNUSABLE)
}

fn last_report(output: &Output, label: &str) -> Option<String> {
    let mut lines = output.stderr.rsplit(|&byte| byte == b'\n');
    lines.find_map(|line| Some(String::from_utf8_lossy(line.strip_prefix(label.as_bytes())?).into_owned()))
}
