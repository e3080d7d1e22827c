//! Asks Slurm for workers. Each is one `srun`, which holds one allocation for many tests.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use nub_model::OracleError;

use super::Executor;
use super::pool::Pool;
use crate::error::infrastructure;
use crate::janitor::Farewell;
use crate::process::{Invocation, Output};
use crate::programs;
use crate::sandbox::SandboxOptions;

/// Memory for the worker itself.
const WORKER_MEGABYTES: u64 = 128;
/// Slurm's variables that say how to reach it. Inside a job, the others would make `srun` a step of that job.
const SITE_VARIABLES: [&str; 4] = ["SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_CLUSTERS"];

#[derive(Clone, Debug)]
pub struct SlurmOptions {
    /// A folder that every node sees under the same path.
    pub scratch: PathBuf,
    /// The most tests that one allocation runs at once.
    pub slots: usize,
    pub partition: Option<String>,
    pub account: Option<String>,
    /// The time limit of each allocation.
    pub time: Option<Duration>,
    /// Slurm's licences by name, with the count that one test needs.
    pub licences: Vec<(String, usize)>,
    /// Given to `srun` last, so that they win.
    pub other: Vec<OsString>,
    /// Hears of jobs that wait or are lost.
    pub notify: fn(&str),
}

/// The fields are dropped in this order: workers are asked to leave, and then whatever remains is cancelled.
pub(crate) struct Slurm {
    pool: Pool,
    _cancellation: Farewell,
}

impl Slurm {
    pub(crate) fn new(options: &SlurmOptions, tests: &SandboxOptions, root: &Path) -> Result<Self, OracleError> {
        let find = |name| programs::find(name).ok_or_else(|| infrastructure(name, "not found; is this a Slurm host?"));
        let (srun, scancel) = (find("srun")?, find("scancel")?);
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        let (by_name, by_user) = (format!("--name={name}"), format!("--user={}", rustix::process::getuid().as_raw()));
        let cancellation = Farewell::arrange(&[scancel.as_os_str(), by_name.as_ref(), by_user.as_ref()])
            .map_err(|error| infrastructure("cannot start a shell", error))?;

        let allocations = tests.jobs.max(1).div_ceil(options.slots.max(1));
        let slots = tests.jobs.max(1).div_ceil(allocations);
        let mut words = arguments(options, &name, slots, tests.memory);
        words.extend(programs::own_command("worker")?.into_iter().chain([root.into(), slots.to_string().into()]));
        let launch = move || {
            let mut command = Command::new(&srun);
            command.args(&words);
            for name in variables_of_an_enclosing_job() {
                command.env_remove(name);
            }
            command
        };
        Ok(Self { pool: Pool::new(Box::new(launch), allocations, slots, options.notify), _cancellation: cancellation })
    }
}

impl Executor for Slurm {
    fn run(&self, invocation: &Invocation) -> Result<Output, OracleError> {
        self.pool.run(invocation)
    }
}

fn arguments(options: &SlurmOptions, name: &str, slots: usize, memory: Option<u64>) -> Vec<OsString> {
    // Tests get nine tenths of what the worker is granted.
    let megabytes = |bytes: u64| (bytes.div_ceil(1 << 20) * slots as u64 * 10).div_ceil(9) + WORKER_MEGABYTES;
    let licences: Vec<String> =
        options.licences.iter().map(|(name, count)| format!("{name}:{}", count * slots)).collect();
    let chosen = [
        options.partition.as_ref().map(|partition| format!("--partition={partition}")),
        options.account.as_ref().map(|account| format!("--account={account}")),
        options.time.map(|time| format!("--time={}", time.as_secs().div_ceil(60).max(1))),
        memory.map(|bytes| format!("--mem={}M", megabytes(bytes))),
        (!licences.is_empty()).then(|| format!("--licenses={}", licences.join(","))),
    ];
    let fixed = ["--nodes=1", "--ntasks=1", "--export=ALL", "--mpi=none"].map(str::to_owned);
    let own = [format!("--job-name={name}"), format!("--cpus-per-task={slots}")];
    let words = fixed.into_iter().chain(own).chain(chosen.into_iter().flatten());
    words.map(Into::into).chain(options.other.iter().cloned()).collect()
}

fn variables_of_an_enclosing_job() -> impl Iterator<Item = String> {
    let in_a_job = std::env::var_os("SLURM_JOB_ID").is_some();
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    names.filter(move |name| in_a_job && name.starts_with("SLURM_") && !SITE_VARIABLES.contains(&name.as_str()))
}
