//! The process that fills one allocation, and runs whatever nub sends it.

use std::io::{stdin, stdout};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use nub_model::{Exit, OracleError};
use signal_hook::consts::{SIGKILL, SIGTERM};

use super::protocol::{self, HEARTBEAT, MOST_SILENT_BEATS, Reply, Request};
use super::{Local, SHARE_OF_THE_NODE};
use crate::error::infrastructure;
use crate::interrupt::{self, Deferral};
use crate::janitor::Janitor;
use crate::limits;
use crate::process::{self, Invocation, Output};

const TICK: Duration = Duration::from_millis(100);

/// Returns when nub closes the connection or falls silent, or when Slurm ends the job.
pub fn serve_as_worker(scratch: &Path, slots: usize) -> Result<(), OracleError> {
    let _deferral = Deferral::new();
    scratch.metadata().map_err(|error| {
        infrastructure(format!("this node cannot see {}; --scratch must be a shared folder", scratch.display()), error)
    })?;
    let local = Local::new(&format!("NUB_WORKER_{}", std::process::id()));
    let _janitor = Janitor::hire(&local.tag, None).map_err(|error| infrastructure("cannot start a shell", error))?;
    let memory = granted_memory().map_or_else(|| limits::memory_per_test(slots), |bytes| bytes / slots.max(1) as u64);
    let worker = Worker { local, memory, is_stopping: AtomicBool::new(false) };

    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || protocol::receive(stdin()).try_for_each(|request| sender.send(request).ok()));
    reply(&Reply::Ready);
    std::thread::scope(|scope| {
        let (worker, mut silence) = (&worker, Duration::ZERO);
        while interrupt::signal().is_none() && silence < HEARTBEAT * MOST_SILENT_BEATS {
            let request = requests.recv_timeout(TICK);
            silence = if request.is_ok() { Duration::ZERO } else { silence + TICK };
            match request {
                Ok(Request::Run(id, invocation)) => drop(scope.spawn(move || worker.answer(id, invocation))),
                Ok(Request::Ping) => reply(&Reply::Ready),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        worker.is_stopping.store(true, Relaxed);
    });
    Ok(())
}

struct Worker {
    local: Local,
    memory: u64,
    is_stopping: AtomicBool,
}

impl Worker {
    fn answer(&self, id: u64, mut invocation: Invocation) {
        if invocation.memory == SHARE_OF_THE_NODE {
            invocation.memory = self.memory;
        }
        let keep_going =
            || if self.is_stopping.load(Relaxed) { Err(OracleError::Interrupted) } else { interrupt::check() };
        let result = process::run(&invocation, &self.local.tag, &keep_going)
            .and_then(|output| interrupt::sleep(time_for_doubt(&output)).and_then(|()| keep_going()).map(|()| output));
        if !matches!(result, Err(OracleError::Interrupted)) {
            reply(&Reply::Ran(id, result.map_err(|error| error.to_string())));
        }
    }
}

/// Slurm signals a job's processes one by one, so a test may die of that before the worker hears of it.
fn time_for_doubt(output: &Output) -> Duration {
    let died_of = |signal| output.exit == Exit::Signal(signal) || output.exit == Exit::Code(128 + signal);
    match output.succeeded() {
        true => Duration::ZERO,
        false if died_of(SIGTERM) || died_of(SIGKILL) => Duration::from_secs(2),
        false => Duration::from_millis(10),
    }
}

/// A closed connection also ends the input, which is what stops the worker.
fn reply(message: &Reply) {
    let _ = protocol::send(&mut stdout().lock(), message);
}

/// Nine tenths of it, so that nub stops a runaway test before the kernel picks a victim.
fn granted_memory() -> Option<u64> {
    let number = |name| std::env::var(name).ok()?.parse::<u64>().ok().filter(|&number| number > 0);
    let by_cpu = || Some(number("SLURM_MEM_PER_CPU")? * number("SLURM_CPUS_ON_NODE")?);
    number("SLURM_MEM_PER_NODE").or_else(by_cpu).map(|megabytes| (megabytes << 20) / 10 * 9)
}
