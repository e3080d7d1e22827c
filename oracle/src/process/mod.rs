//! Runs one command on this machine under limits, and leaves nothing of it running.

mod capture;
mod family;

use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use nub_model::{Exit, OracleError};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use serde::{Deserialize, Serialize};

pub(crate) use capture::Capture;
use family::{Family, MEMORY_CHECK_INTERVAL};

use crate::error::infrastructure;

const TICK: Duration = Duration::from_millis(20);
const GRACE: Duration = Duration::from_secs(1);
/// Reading `/proc` is most of what a running test costs nub, so it waits while the memory limit is out of reach at this
/// many bytes a second.
const FASTEST_GROWTH: f64 = 16e9;
const LONGEST_UNWATCHED: Duration = Duration::from_secs(1);
/// A longer gap between two polls means that nub or the machine was suspended, which is not the command's time.
const LONGEST_COUNTED_GAP: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invocation {
    /// The program, then its arguments.
    pub words: Vec<OsString>,
    #[serde(with = "path_as_bytes")]
    pub folder: PathBuf,
    /// Added to nub's own environment.
    pub environment: Vec<(OsString, OsString)>,
    pub timeout: Duration,
    /// Resident bytes of all its processes together. An address-space limit would break sanitizers.
    pub memory: u64,
    /// Bytes kept of each stream.
    pub output_limit: usize,
    /// Keep stderr apart instead of interleaving it with stdout.
    pub separate_stderr: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Output {
    pub exit: Exit,
    /// For [`Exit::NotStarted`], the reason.
    #[serde(with = "hex")]
    pub stdout: Vec<u8>,
    #[serde(with = "hex")]
    pub stderr: Vec<u8>,
    pub elapsed: Duration,
}

/// serde refuses a path that is not UTF-8, but takes any `OsString`.
mod path_as_bytes {
    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(super) fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(serializer)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        OsString::deserialize(deserializer).map(Into::into)
    }
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.exit == Exit::Code(0)
    }

    /// Both streams.
    pub fn log(&self) -> Vec<u8> {
        [&self.stdout[..], &self.stderr].concat()
    }
}

/// `tag` names an environment variable that marks the command's processes. An error from `keep_going` ends them.
pub(crate) fn run(
    invocation: &Invocation,
    tag: &str,
    keep_going: &dyn Fn() -> Result<(), OracleError>,
) -> Result<Output, OracleError> {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    keep_going()?;
    family::note_elders();
    let serial = format!("{}.{}.", std::process::id(), SERIAL.fetch_add(1, Ordering::Relaxed));
    let (mut child, mut streams) = match spawn(invocation, (tag, &serial)) {
        Ok(started) => started,
        Err(error) => return not_started(invocation, error),
    };
    let mut family = Family::new(Pid::from_child(&child), format!("{tag}={serial}"));
    let mut elapsed = Duration::ZERO;
    let limit_hit = supervise(invocation, &child, &mut family, &mut streams, &mut elapsed, keep_going);
    family.end(if matches!(limit_hit, Ok(Some(Exit::OutOfMemory))) { Duration::ZERO } else { GRACE });
    let status = child.wait().map_err(|error| infrastructure("cannot wait for a test", error))?;
    let limit_hit = limit_hit?;
    // A scheduler or a shutdown signals nub and its tests together, and that death is no verdict.
    keep_going()?;

    let drain_start = Instant::now();
    while read_ready(&mut streams, Duration::ZERO) && drain_start.elapsed() < GRACE {}
    let natural = || status.code().map_or_else(|| Exit::Signal(status.signal().unwrap_or(0)), Exit::Code);
    let [stdout, stderr] = streams.map(|stream| stream.capture.into_bytes());
    Ok(Output { exit: limit_hit.unwrap_or_else(natural), stdout, stderr, elapsed })
}

struct Stream {
    pipe: Option<PipeReader>,
    capture: Capture,
}

fn spawn(invocation: &Invocation, marker: (&str, &str)) -> io::Result<(Child, [Stream; 2])> {
    let (program, arguments) = invocation.words.split_first().ok_or(Errno::NOENT)?;
    let in_folder = program.as_encoded_bytes().contains(&b'/');
    let mut command = Command::new(if in_folder { invocation.folder.join(program) } else { program.into() });
    let (stdout, stdout_writer) = io::pipe()?;
    let (stderr, stderr_writer) = match invocation.separate_stderr {
        true => io::pipe().map(|(reader, writer)| (Some(reader), writer))?,
        false => (None, stdout_writer.try_clone()?),
    };
    command.args(arguments).current_dir(&invocation.folder).env("PWD", &invocation.folder);
    command.envs(invocation.environment.iter().cloned()).env(marker.0, marker.1);
    command.stdin(Stdio::null()).stdout(stdout_writer).stderr(stderr_writer).process_group(0);

    // A program that one thread just wrote stays busy until another thread's child has called exec.
    let mut attempts = 0;
    let child = loop {
        match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy && attempts < 100 => attempts += 1,
            result => break result?,
        }
        std::thread::sleep(TICK);
    };
    Ok((child, [Some(stdout), stderr].map(|pipe| Stream { pipe, capture: Capture::new(invocation.output_limit) })))
}

fn not_started(invocation: &Invocation, error: io::Error) -> Result<Output, OracleError> {
    let program = invocation.words.first().cloned().unwrap_or_default();
    let context = format!("cannot start {}", program.display());
    match Errno::from_io_error(&error) {
        Some(Errno::NOENT | Errno::ACCESS | Errno::NOEXEC | Errno::NOTDIR | Errno::ISDIR | Errno::LIBBAD) => {
            let stdout = format!("{context}: {error}\n").into_bytes();
            Ok(Output { exit: Exit::NotStarted, stdout, stderr: Vec::new(), elapsed: Duration::ZERO })
        }
        _ => Err(infrastructure(context, error)),
    }
}

/// Reads output until the command exits (`None`) or passes a limit.
fn supervise(
    invocation: &Invocation,
    child: &Child,
    family: &mut Family,
    streams: &mut [Stream],
    elapsed: &mut Duration,
    keep_going: &dyn Fn() -> Result<(), OracleError>,
) -> Result<Option<Exit>, OracleError> {
    let (mut last_poll, mut next_memory_check) = (Instant::now(), Instant::now() + MEMORY_CHECK_INTERVAL);
    // Closed pipes usually mean that the exit is microseconds away.
    let mut wait_when_closed = Duration::from_micros(50);
    loop {
        if streams.iter().any(|stream| stream.pipe.is_some()) {
            read_ready(streams, TICK);
        } else {
            std::thread::sleep(wait_when_closed);
            wait_when_closed = TICK.min(wait_when_closed * 2);
        }
        *elapsed += LONGEST_COUNTED_GAP.min(std::mem::replace(&mut last_poll, Instant::now()).elapsed());
        let unreaped = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        if !matches!(waitid(WaitId::Pid(Pid::from_child(child)), unreaped), Ok(None) | Err(Errno::INTR)) {
            return Ok(None);
        }
        keep_going()?;
        if *elapsed >= invocation.timeout {
            return Ok(Some(Exit::TimedOut));
        }
        if Instant::now() >= next_memory_check {
            let Some(headroom) = invocation.memory.checked_sub(family.resident_bytes()) else {
                return Ok(Some(Exit::OutOfMemory));
            };
            let time_to_fill = Duration::from_secs_f64(headroom as f64 / FASTEST_GROWTH);
            next_memory_check = Instant::now() + time_to_fill.clamp(MEMORY_CHECK_INTERVAL, LONGEST_UNWATCHED);
        }
    }
}

/// Whether any stream had data or closed within `wait`.
fn read_ready(streams: &mut [Stream], wait: Duration) -> bool {
    let pipes = streams.iter().filter_map(|stream| stream.pipe.as_ref());
    let mut polled: Vec<PollFd> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    if !matches!(poll(&mut polled, Timespec::try_from(wait).ok().as_ref()), Ok(1..)) {
        return false;
    }
    let ready: Vec<bool> = polled.iter().map(|pipe| !pipe.revents().is_empty()).collect();
    let open = streams.iter_mut().filter(|stream| stream.pipe.is_some());
    let mut buffer = [0; 1 << 16];
    for (stream, _) in open.zip(ready).filter(|(_, ready)| *ready) {
        match stream.pipe.as_mut().map(|pipe| pipe.read(&mut buffer)) {
            Some(Ok(count @ 1..)) => stream.capture.push(&buffer[..count]),
            Some(Err(error)) if error.kind() == io::ErrorKind::Interrupted => {}
            _ => stream.pipe = None,
        }
    }
    true
}

/// How a command ended, as the rest of a sentence that starts with its name.
pub fn ending(exit: Exit) -> String {
    match exit {
        Exit::Code(code) => format!("exited with status {code}"),
        Exit::Signal(signal) => match signal_hook::low_level::signal_name(signal) {
            Some(name) => format!("was killed by {name}"),
            None => format!("was killed by signal {signal}"),
        },
        Exit::TimedOut => "ran out of time".to_owned(),
        Exit::OutOfMemory => "ran out of memory".to_owned(),
        Exit::NotStarted => "could not be started".to_owned(),
    }
}
