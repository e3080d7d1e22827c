//! The options that say where tests run, and the command that a Slurm job runs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, ValueEnum};
use nub_oracle::{Sandbox, SandboxOptions, SlurmOptions};

use crate::failure::Usage;
use crate::terminal;

const DEFAULT_SLOTS: u16 = 8;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    Local,
    Slurm,
}

#[derive(Args)]
#[group(id = "where")]
pub struct Arguments {
    /// Where tests run; --help lists the options for Slurm
    #[arg(long, global = true, value_name = "KIND", default_value = "local", ignore_case = true)]
    executor: Kind,
    #[command(flatten)]
    slurm: SlurmArguments,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Slurm")]
struct SlurmArguments {
    /// The partition of nub's jobs
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    partition: Option<String>,
    /// The account that they are charged to
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    account: Option<String>,
    /// The time limit of each job, such as 4h; one that expires is replaced [default: the partition's]
    #[arg(long, global = true, hide_short_help = true, value_name = "TIME", value_parser = parse_job_time)]
    job_time: Option<Duration>,
    /// The most tests that one job runs at once, on one CPU each [default: 8]
    #[arg(long, global = true, hide_short_help = true, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    job_slots: Option<u16>,
    /// Slurm's licences that each test needs
    #[arg(long, global = true, hide_short_help = true, alias = "licenses", value_name = "NAME[:COUNT],...")]
    #[arg(value_delimiter = ',', value_parser = parse_licence)]
    licences: Vec<(String, usize)>,
    /// Any other option for srun, such as --srun=--qos=long
    #[arg(long, global = true, hide_short_help = true, value_name = "OPTION", allow_hyphen_values = true)]
    srun: Vec<OsString>,
    /// A folder for tests that all nodes share [default: scratch/ in the store]
    #[arg(long, global = true, hide_short_help = true, value_name = "FOLDER")]
    scratch: Option<PathBuf>,
}

/// A bare number is minutes to Slurm and seconds to nub's other options, so it is refused.
fn parse_job_time(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(&text.to_ascii_lowercase()).map_err(|_| "expected a time with a unit, such as 90m or 4h")
}

fn parse_licence(text: &str) -> Result<(String, usize), &'static str> {
    let (name, count) = text.split_once(':').unwrap_or((text, "1"));
    let count = count.parse::<u16>().ok().filter(|&count| count > 0 && !name.is_empty());
    Ok((name.to_owned(), count.ok_or("expected a name, and perhaps a colon and a count above zero")?.into()))
}

impl Arguments {
    pub fn sandbox(&self, options: &SandboxOptions, store: &Path) -> anyhow::Result<Sandbox> {
        let slurm = &self.slurm;
        if self.executor == Kind::Local {
            anyhow::ensure!(*slurm == SlurmArguments::default(), Usage("Slurm's options need --executor slurm".into()));
            return Ok(Sandbox::new(options)?);
        }
        let slurm = SlurmOptions {
            scratch: slurm.scratch.clone().unwrap_or_else(|| store.join("scratch")),
            slots: slurm.job_slots.unwrap_or(DEFAULT_SLOTS).into(),
            partition: slurm.partition.clone(),
            account: slurm.account.clone(),
            time: slurm.job_time,
            licences: slurm.licences.clone(),
            other: slurm.srun.clone(),
            notify: |note| terminal::say(&format!("note: {note}")),
        };
        Ok(Sandbox::on_slurm(options, &slurm)?)
    }
}

#[derive(Args)]
pub struct WorkerArguments {
    root: PathBuf,
    slots: usize,
}

pub fn serve(arguments: &WorkerArguments) -> anyhow::Result<ExitCode> {
    nub_oracle::serve_as_worker(&arguments.root, arguments.slots)?;
    Ok(ExitCode::SUCCESS)
}
