//! What nub and its workers say to each other: JSON lines on the worker's stdin and stdout, which `srun` carries.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::process::{Invocation, Output};

/// A machine that loses power closes no connection, so each side gives up on the other after this many silent beats.
pub(super) const HEARTBEAT: Duration = Duration::from_secs(10);
pub(super) const MOST_SILENT_BEATS: u32 = 12;

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Run(u64, Invocation),
    Ping,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// Sent at the start, and for each ping.
    Ready,
    Ran(u64, Result<Output, String>),
}

pub(super) fn send(stream: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    stream.write_all(&line)?;
    stream.flush()
}

/// Other lines are skipped, since a site's prolog may print some.
pub(super) fn receive<Message: DeserializeOwned>(stream: impl Read) -> impl Iterator<Item = Message> {
    BufReader::new(stream).split(b'\n').map_while(Result::ok).filter_map(|line| serde_json::from_slice(&line).ok())
}
