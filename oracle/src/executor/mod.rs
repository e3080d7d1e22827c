//! Where commands run: on this machine, or in Slurm allocations that share its file system.

mod pool;
mod protocol;
mod slurm;
mod worker;

use nub_model::OracleError;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

pub(crate) use slurm::Slurm;
pub use slurm::SlurmOptions;
pub use worker::serve_as_worker;

use crate::interrupt;
use crate::process::{self, Invocation, Output};

/// In place of a memory limit: the worker sets it, from what its allocation has.
pub(crate) const SHARE_OF_THE_NODE: u64 = u64::MAX;

/// Called from as many threads as there are tests at once.
pub(crate) trait Executor: Send + Sync {
    fn run(&self, invocation: &Invocation) -> Result<Output, OracleError>;
}

pub(crate) struct Local {
    tag: String,
}

impl Local {
    /// `tag` marks the processes for a janitor.
    pub(crate) fn new(tag: &str) -> Self {
        // Tests crash by the thousand, and each core file costs time and disk. Lowering a limit cannot fail.
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), ..getrlimit(Resource::Core) });
        Self { tag: tag.to_owned() }
    }
}

impl Executor for Local {
    fn run(&self, invocation: &Invocation) -> Result<Output, OracleError> {
        process::run(invocation, &self.tag, &interrupt::check)
    }
}
