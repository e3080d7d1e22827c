//! How code that starts no process asks for one.

use std::ffi::OsString;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{OracleError, SourceFile};

/// Commands to run one after another in a fresh folder that holds `files`. The first to fail ends the job.
#[derive(Clone, Debug)]
pub struct Job {
    pub files: Vec<SourceFile>,
    /// A program name that starts with `./` is looked up in the job's folder.
    pub commands: Vec<Vec<OsString>>,
    /// For each command.
    pub timeout: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
    OutOfMemory,
    /// The program is missing or cannot be executed.
    NotStarted,
}

/// The last command of a job that was tried.
#[derive(Clone, Debug)]
pub struct Finished {
    /// An index into [`Job::commands`].
    pub command: usize,
    pub exit: Exit,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Runs helper programs, such as the system compiler, under time and memory limits. Output is kept up to 256 MiB.
pub trait Runner: Sync {
    fn run(&self, job: &Job) -> Result<Finished, OracleError>;
}
