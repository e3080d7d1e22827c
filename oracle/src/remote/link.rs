//! The connection to a GDB server.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

/// What `{socket}` stands for.
pub(crate) const SERVER_SOCKET: &str = "./nub-target.socket";
const TICK: Duration = Duration::from_millis(5);
const TIME_TO_LISTEN: Duration = Duration::from_secs(60);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Way {
    /// A command to start, which speaks on its stdin and stdout.
    Pipes(Vec<OsString>),
    /// A command to start, which listens on [`SERVER_SOCKET`]. Its stdout is the program's.
    OwnSocket(Vec<OsString>),
    /// A server that is running already.
    Socket(OsString),
    Tcp(String),
}

/// What the server says, what it hears, and its process if it was started here.
type Link = (Box<dyn Read + Send>, Box<dyn Write + Send>, Option<Server>);

pub(super) struct Server(Child);

impl Way {
    pub(super) fn connect(&self) -> io::Result<Link> {
        let over = |stream: UnixStream, server| Ok((Box::new(stream.try_clone()?) as _, Box::new(stream) as _, server));
        let at =
            |place: String| move |error: io::Error| io::Error::other(format!("cannot connect to {place}: {error}"));
        match self {
            Self::Pipes(words) => {
                let mut server = Server::start(words, Stdio::piped(), Stdio::piped())?;
                let pipes = server.0.stdout.take().zip(server.0.stdin.take());
                let (output, input) = pipes.expect("both are piped");
                Ok((Box::new(output), Box::new(input), Some(server)))
            }
            Self::OwnSocket(words) => {
                let _ = std::fs::remove_file(SERVER_SOCKET);
                let mut server = Server::start(words, Stdio::null(), Stdio::inherit())?;
                over(server.await_socket()?, Some(server))
            }
            Self::Socket(path) => over(UnixStream::connect(path).map_err(at(path.display().to_string()))?, None),
            Self::Tcp(address) => {
                let stream = TcpStream::connect(address).map_err(at(address.clone()))?;
                stream.set_nodelay(true)?;
                Ok((Box::new(stream.try_clone()?), Box::new(stream), None))
            }
        }
    }
}

impl Server {
    fn start(words: &[OsString], input: Stdio, output: Stdio) -> io::Result<Self> {
        let (program, arguments) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let started = Command::new(program).args(arguments).stdin(input).stdout(output).spawn();
        started.map(Self).map_err(|error| io::Error::other(format!("cannot start {}: {error}", program.display())))
    }

    fn await_socket(&mut self) -> io::Result<UnixStream> {
        let start = Instant::now();
        loop {
            match (UnixStream::connect(SERVER_SOCKET), self.0.try_wait()?) {
                (Ok(stream), _) => return Ok(stream),
                (_, Some(status)) => return Err(io::Error::other(format!("the server ended early ({status})"))),
                _ if start.elapsed() > TIME_TO_LISTEN => return Err(io::Error::other("the server does not listen")),
                _ => std::thread::sleep(TICK),
            }
        }
    }

    /// Gives it `grace` to write what it holds and leave by itself.
    pub(super) fn stop(&mut self, grace: Duration) {
        let start = Instant::now();
        while matches!(self.0.try_wait(), Ok(None)) && start.elapsed() < grace {
            std::thread::sleep(TICK);
        }
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
