//! Hands commands to workers, starts workers as they are needed, and notices when one is lost.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use nub_model::OracleError;
use rustix::process::{Pid, Signal, kill_process};

use super::protocol::{self, HEARTBEAT, MOST_SILENT_BEATS, Reply, Request};
use crate::error::{LostNode, infrastructure};
use crate::interrupt;
use crate::process::{Invocation, Output};

const TICK: Duration = Duration::from_millis(50);
/// After this many workers in a row fail to start, none is asked for during `PAUSE`.
const MOST_REFUSALS: u32 = 3;
const PAUSE: Duration = Duration::from_secs(60);
/// A shorter wait for the first worker is not worth a note.
const LONG_WAIT: Duration = Duration::from_secs(5);
const TIME_TO_LEAVE: Duration = Duration::from_secs(5);
const LAST_WORDS: usize = 4;

type Launch = Box<dyn Fn() -> Command + Send + Sync>;

pub(super) struct Pool(Arc<Shared>);

struct Shared {
    launch: Launch,
    most_workers: usize,
    slots: usize,
    notify: fn(&str),
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    workers: BTreeMap<u64, Worker>,
    /// Numbers both workers and commands.
    serial: u64,
    /// Commands that have no slot yet.
    waiting: usize,
    refusals: u32,
    last_refusal: Option<(Instant, String)>,
    has_told_of_waiting: bool,
    is_closing: bool,
}

struct Worker {
    process: Child,
    /// `None` once it is asked to leave.
    requests: Option<Sender<Request>>,
    is_ready: bool,
    silent_beats: u32,
    running: HashMap<u64, Sender<Result<Output, OracleError>>>,
}

impl Worker {
    /// `srun` answers this by cancelling its job, or its place in the queue.
    fn terminate(&self) {
        let _ = kill_process(Pid::from_child(&self.process), Signal::TERM);
    }
}

impl Pool {
    pub(super) fn new(launch: Launch, most_workers: usize, slots: usize, notify: fn(&str)) -> Self {
        Self(Arc::new(Shared { launch, most_workers, slots, notify, state: Mutex::default(), changed: Condvar::new() }))
    }

    pub(super) fn run(&self, invocation: &Invocation) -> Result<Output, OracleError> {
        self.0.state().waiting += 1;
        let placed = self.place(invocation);
        let answer = placed.inspect_err(|_| self.0.state().waiting -= 1)?;
        loop {
            interrupt::check()?;
            match answer.recv_timeout(TICK) {
                Err(RecvTimeoutError::Timeout) => {}
                result => return result.unwrap_or(Err(OracleError::Interrupted)),
            }
        }
    }

    /// Waits for a free slot, and sends the command there.
    fn place(&self, invocation: &Invocation) -> Result<Receiver<Result<Output, OracleError>>, OracleError> {
        let (shared, start) = (&self.0, Instant::now());
        let mut state = shared.state();
        state.serial += 1;
        let id = state.serial;
        loop {
            interrupt::check()?;
            let free =
                state.workers.values_mut().filter(|worker| worker.is_ready && worker.running.len() < shared.slots);
            if let Some(worker) = free.min_by_key(|worker| worker.running.len()) {
                let (sender, answer) = mpsc::channel();
                worker.running.insert(id, sender);
                // If the connection has just closed, the worker's end answers for this command too.
                let _ = worker.requests.as_ref().map(|requests| requests.send(Request::Run(id, invocation.clone())));
                state.waiting -= 1;
                return Ok(answer);
            }
            self.grow(&mut state)?;
            let is_queued = start.elapsed() > LONG_WAIT && !state.workers.values().any(|worker| worker.is_ready);
            if is_queued && !std::mem::replace(&mut state.has_told_of_waiting, true) {
                (shared.notify)("waiting for Slurm to grant an allocation");
            }
            state = shared.changed.wait_timeout(state, TICK).unwrap().0;
        }
    }

    fn grow(&self, state: &mut State) -> Result<(), OracleError> {
        let refusal = state.last_refusal.as_ref().filter(|(when, _)| when.elapsed() < PAUSE);
        if let Some((_, reason)) = refusal.filter(|_| state.refusals >= MOST_REFUSALS) {
            return if state.workers.is_empty() {
                Err(infrastructure("Slurm started no worker", reason))
            } else {
                Ok(())
            };
        }
        let demand = state.waiting + state.workers.values().map(|worker| worker.running.len()).sum::<usize>();
        while state.workers.len() < demand.div_ceil(self.0.slots).min(self.0.most_workers) {
            self.start_worker(state).map_err(|error| infrastructure("cannot start srun", error))?;
        }
        Ok(())
    }

    fn start_worker(&self, state: &mut State) -> io::Result<()> {
        let mut command = (self.0.launch)();
        // In a group of its own it does not hear Ctrl-C, which is for nub to pass on in order.
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let mut process = command.spawn()?;
        let pipes = (process.stdin.take(), process.stdout.take(), process.stderr.take());
        let (Some(input), Some(output), Some(errors)) = pipes else { unreachable!("all three are piped") };
        let (sender, requests) = mpsc::channel();
        state.serial += 1;
        let id = state.serial;
        let worker =
            Worker { process, requests: Some(sender), is_ready: false, silent_beats: 0, running: HashMap::new() };
        state.workers.insert(id, worker);

        let (writer, reader) = (self.0.clone(), self.0.clone());
        thread::spawn(move || writer.forward_requests(id, &requests, input));
        thread::spawn(move || {
            let last_words = thread::spawn(|| last_lines(errors));
            reader.deliver_replies(id, output);
            reader.bury(id, &last_words.join().unwrap_or_default());
        });
        Ok(())
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn forward_requests(&self, id: u64, requests: &Receiver<Request>, mut input: ChildStdin) -> io::Result<()> {
        loop {
            match requests.recv_timeout(HEARTBEAT) {
                Ok(request) => protocol::send(&mut input, &request)?,
                Err(RecvTimeoutError::Timeout) if self.needs_a_ping(id) => protocol::send(&mut input, &Request::Ping)?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }

    /// Ends a worker that has ignored too many.
    fn needs_a_ping(&self, id: u64) -> bool {
        let mut state = self.state();
        let Some(worker) = state.workers.get_mut(&id).filter(|worker| worker.is_ready) else { return false };
        worker.silent_beats += 1;
        if worker.silent_beats > MOST_SILENT_BEATS {
            let _ = worker.process.kill();
        }
        true
    }

    fn deliver_replies(&self, id: u64, output: ChildStdout) {
        for reply in protocol::receive(output) {
            let state = &mut *self.state();
            let Some(worker) = state.workers.get_mut(&id) else { return };
            worker.silent_beats = 0;
            if !std::mem::replace(&mut worker.is_ready, true) {
                (state.refusals, state.has_told_of_waiting) = (0, false);
            }
            if let Reply::Ran(command, result) = reply {
                let result = result.map_err(|cause| infrastructure("on a Slurm node", cause));
                let _ = worker.running.remove(&command).map(|answer| answer.send(result));
            }
            self.changed.notify_all();
        }
    }

    fn bury(&self, id: u64, last_words: &str) {
        let mut state = self.state();
        let Some(mut worker) = state.workers.remove(&id) else { return };
        if !worker.is_ready {
            state.refusals += 1;
            state.last_refusal = Some((Instant::now(), last_words.to_owned()));
        }
        let others_go_on = state.refusals == MOST_REFUSALS && !state.workers.is_empty();
        if !state.is_closing && (worker.is_ready || others_go_on) {
            let event = if worker.is_ready {
                "a Slurm job ended, and its tests go elsewhere"
            } else {
                "Slurm refuses more jobs"
            };
            (self.notify)(&format!("{event}: {last_words}"));
        }
        drop(state);
        self.changed.notify_all();
        for answer in worker.running.values() {
            let _ = answer.send(Err(OracleError::Infrastructure(LostNode(last_words.to_owned()).into())));
        }
        let _ = worker.process.wait();
    }
}

fn last_lines(stream: impl Read) -> String {
    let lines = BufReader::new(stream).split(b'\n').map_while(Result::ok);
    let lines: Vec<String> = lines.map(|line| String::from_utf8_lossy(&line).into_owned()).collect();
    match &lines[lines.len().saturating_sub(LAST_WORDS)..] {
        [] => "srun gave no reason".to_owned(),
        last => last.join("; "),
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.is_closing = true;
        for worker in state.workers.values_mut() {
            worker.requests = None;
            if !worker.is_ready {
                worker.terminate();
            }
        }
        let (state, _) =
            self.0.changed.wait_timeout_while(state, TIME_TO_LEAVE, |state| !state.workers.is_empty()).unwrap();
        state.workers.values().for_each(Worker::terminate);
    }
}
