//! A step's `target` table: its program runs on a board or simulator that speaks GDB's remote protocol.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use nub_model::{Exit, OracleError};
use serde::Deserialize;

use super::board::Board;
use super::profile::{Comparison, Step, Words};
use super::staging::Stage;
use crate::error::infrastructure;
use crate::process::{Invocation, Output};
use crate::remote::{self, Goal, Session, Way};
use crate::sandbox::Folder;
use crate::{limits, programs};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Target {
    gdb: Option<String>,
    /// Started for each test. It listens on `{socket}`, or else speaks on its stdin and stdout.
    server: Option<Words>,
    /// A server that is running already: `host:port`, or the path of a Unix socket.
    address: Option<String>,
    /// Each server is a machine of its own, so tests may run side by side.
    simulator: bool,
    /// Steps that name one board take turns. By default it is named by `address` or `server`.
    board: Option<String>,
    before_load: Vec<String>,
    load: bool,
    before_run: Vec<String>,
    stop_at: Option<String>,
    /// A GDB expression for the value or exit status at `stop_at`.
    result: Option<String>,
    /// A command on the host that revives a hung board.
    reset: Option<Words>,
}

impl Target {
    pub(super) fn check(&self, step: &Step) -> Result<(), &'static str> {
        let is_empty = |command: &Option<Words>| command.as_ref().is_some_and(|words| words.0.is_empty());
        Err(match () {
            _ if self.server.is_some() == self.address.is_some() => "needs one of `target.server` and `target.address`",
            _ if is_empty(&self.server) || is_empty(&self.reset) => "has an empty `target.server` or `target.reset`",
            _ if self.simulator && (self.address.is_some() || self.board.is_some() || self.reset.is_some()) => {
                "starts a fresh simulator for each test, so it takes no `address`, `board` or `reset`"
            }
            _ if self.stop_at.is_some() != self.result.is_some() => "needs both `target.stop_at` and `target.result`",
            _ if step.run.0.len() != 1 => "must `run` just the program for the target, with no arguments",
            _ if step.value.is_some() || !matches!(step.compare, Some(Comparison::Value | Comparison::Output)) => {
                "needs `compare = \"value\"` or `\"output\"`, and no `value` pattern, since GDB reads the result"
            }
            _ => return Ok(()),
        })
    }

    /// Debian's plain `gdb` knows only the host's architecture.
    fn gdb(&self) -> &str {
        self.gdb.as_deref().unwrap_or(if programs::find("gdb-multiarch").is_some() { "gdb-multiarch" } else { "gdb" })
    }

    /// GDB, and each command that it may start on the host.
    pub(super) fn commands(&self) -> impl Iterator<Item = Words> {
        [Words(vec![self.gdb().to_owned()])].into_iter().chain(self.server.clone()).chain(self.reset.clone())
    }

    /// Runs the program that `plain` names. Trouble with the target itself is an error, so it is tried again.
    pub(super) fn run(
        &self,
        plain: Invocation,
        returning: Option<&str>,
        stage: &Stage,
        folder: &Folder,
    ) -> Result<Output, OracleError> {
        let words = self.session(plain.words[0].clone(), returning, stage).command()?;
        let invocation = Invocation { words, separate_stderr: true, ..plain };
        let output = if self.simulator { folder.run(&invocation)? } else { self.on_board(&invocation, stage, folder)? };
        remote::trouble(&output).map_or(Ok(output), |cause| Err(infrastructure("the target is unusable", cause)))
    }

    fn on_board(&self, invocation: &Invocation, stage: &Stage, folder: &Folder) -> Result<Output, OracleError> {
        let board = Board::take(&self.board.clone().unwrap_or_else(|| format!("{:?}", self.way(stage))))?;
        let reset_if_needed = || {
            if let Some(reset) = self.reset.as_ref().filter(|_| board.needs_reset()) {
                let words = stage.command(reset);
                let output = folder.run(&Invocation { words, timeout: limits::FIRST_TIMEOUT, ..invocation.clone() })?;
                if !output.succeeded() {
                    let context = format!("the board's reset command {}", crate::ending(output.exit));
                    return Err(infrastructure(context, String::from_utf8_lossy(output.log().trim_ascii())));
                }
            }
            board.set_needs_reset(false)
        };
        reset_if_needed()?;
        board.set_needs_reset(true)?;
        let output = folder.run(invocation)?;
        board.set_needs_reset(!matches!(output.exit, Exit::Code(_)) || remote::trouble(&output).is_some())?;
        reset_if_needed().map(|()| output)
    }

    fn way(&self, stage: &Stage) -> Way {
        let address = stage.text(self.address.as_deref().unwrap_or_default());
        match &self.server {
            Some(server) if server.0.iter().any(|word| word.contains("{socket}")) => {
                Way::OwnSocket(stage.command(server))
            }
            Some(server) => Way::Pipes(stage.command(server)),
            None if address.contains(&b':') && !address.contains(&b'/') => {
                Way::Tcp(String::from_utf8_lossy(&address).into_owned())
            }
            None => Way::Socket(stage.beside_profile(OsString::from_vec(address)).into()),
        }
    }

    fn session(&self, program: OsString, returning: Option<&str>, stage: &Stage) -> Session {
        let fill = |text: &String| String::from_utf8_lossy(&stage.text(text)).into_owned();
        let goal = match (&self.stop_at, &self.result, returning) {
            (Some(location), Some(result), _) => Goal::Breakpoint { location: fill(location), result: fill(result) },
            (_, _, Some(top)) => Goal::ReturnOf(top.to_owned()),
            _ => Goal::Exit,
        };
        Session {
            gdb: stage.command(&Words(vec![self.gdb().to_owned()])).remove(0),
            program,
            way: self.way(stage),
            before_load: self.before_load.iter().map(fill).collect(),
            load: self.load,
            before_run: self.before_run.iter().map(fill).collect(),
            goal,
        }
    }
}
