//! The sole use of one board, across threads and processes, with a note of whether it was left hung.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use nub_model::{Digest, OracleError};
use rustix::fs::{FlockOperation, flock};
use rustix::io::Errno;

use crate::error::infrastructure;
use crate::interrupt;

const TICK: Duration = Duration::from_millis(20);

/// The locked file is empty only while the board is in order, so a killed nub leaves word for the next.
pub(super) struct Board(File);

impl Board {
    pub(super) fn take(name: &str) -> Result<Self, OracleError> {
        let file = open(name).map_err(cannot_lock)?;
        loop {
            match flock(&file, FlockOperation::NonBlockingLockExclusive) {
                Err(Errno::WOULDBLOCK | Errno::INTR) => interrupt::sleep(TICK)?,
                result => return result.map(|()| Self(file)).map_err(|error| cannot_lock(error.into())),
            }
        }
    }

    pub(super) fn needs_reset(&self) -> bool {
        self.0.metadata().is_ok_and(|file| file.len() > 0)
    }

    pub(super) fn set_needs_reset(&self, needs_it: bool) -> Result<(), OracleError> {
        self.0.set_len(needs_it.into()).map_err(cannot_lock)
    }
}

fn open(name: &str) -> io::Result<File> {
    let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from);
    let state = state.or_else(|| Some(std::env::home_dir()?.join(".local/state"))).ok_or(io::ErrorKind::NotFound)?;
    let folder = state.join("nub/boards");
    fs::create_dir_all(&folder)?;
    File::options().create(true).append(true).open(folder.join(format!("{:.16}", Digest::of(name.as_bytes()))))
}

fn cannot_lock(error: io::Error) -> OracleError {
    infrastructure("cannot lock the board in $XDG_STATE_HOME or ~/.local/state", error)
}
