//! Options for the commands that run tools: how many at once, for how long, and on which commits.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use nub_oracle::{GuardOptions, PinOptions, SandboxOptions, limits};
use nub_triage::bisect::History;
use nub_triage::experiment::Workbench;
use nub_triage::reduction::Budget;

use crate::Global;

#[derive(Args)]
pub struct Effort {
    /// Runs at once [default: all cores]
    #[arg(
        short = 'n',
        long = "n",
        visible_alias = "jobs",
        short_alias = 'j',
        value_name = "N",
        help_heading = "Limits"
    )]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Stop after this many tool runs, or this long: 200, 90s, 2h
    #[arg(long, value_name = "RUNS|TIME", help_heading = "Limits")]
    budget: Option<Budget>,
    /// Repeat a run that should fail and does not this often; 0 also skips the checks for flakiness
    #[arg(long, value_name = "N", help_heading = "Limits")]
    retries: Option<u32>,
}

impl Effort {
    pub fn workbench(&self, pin: PinOptions, memory: Option<u64>, global: &Global) -> Result<Workbench> {
        let jobs = self.jobs.map_or_else(limits::available_cores, usize::from);
        let sandbox = global.sandbox(SandboxOptions { jobs, memory, ..SandboxOptions::default() })?;
        let mut workbench = Workbench::new(sandbox, pin, jobs, self.budget)?;
        workbench.retries = self.retries;
        Ok(workbench)
    }
}

/// For a command that takes its failures from the store.
#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct RunLimits {
    #[command(flatten)]
    effort: Effort,
    /// Time limit for each step of a run [default: the profile's]
    #[arg(long, value_name = "TIME", value_parser = limits::parse_duration)]
    timeout: Option<Duration>,
    /// Memory limit for each run, such as 4G [default: a share of the machine]
    #[arg(long, value_name = "SIZE", value_parser = limits::parse_bytes)]
    memory: Option<u64>,
    /// Turn off a warning, or the guard `own`, `memory` or `aliasing`
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    waive: Vec<String>,
}

impl RunLimits {
    pub fn workbench(&self, global: &Global) -> Result<Workbench> {
        let waived = self.waive.iter().map(|name| name.trim_start_matches("-W").to_owned()).collect();
        let guards = GuardOptions { waived, run_limit: self.timeout, ..GuardOptions::default() };
        self.effort.workbench(
            PinOptions { timeout: self.timeout, guards, ..PinOptions::default() },
            self.memory,
            global,
        )
    }
}

#[derive(Args)]
#[command(next_help_heading = "Commits")]
pub struct HistoryArguments {
    /// The tool's git repository, which is only read
    #[arg(long, value_name = "PATH", requires_all = ["build", "from"])]
    repo: Option<PathBuf>,
    /// Shell text that builds the commit in the current folder, which is {build} elsewhere
    #[arg(long, value_name = "COMMAND", requires = "repo")]
    build: Option<String>,
    /// The oldest commit to try
    #[arg(long, value_name = "REV", requires = "repo")]
    from: Option<String>,
    /// The newest commit to try
    #[arg(long, value_name = "REV", default_value = "HEAD", requires = "repo")]
    to: String,
    /// With --tool, what to run in place of the profile's program, such as {build}/bin/clang
    #[arg(long, value_name = "PATH", requires = "repo")]
    program: Option<String>,
    /// A build that takes longer is skipped
    #[arg(long, value_name = "TIME", default_value = "6h", value_parser = limits::parse_duration)]
    build_timeout: Duration,
    /// Disk space for keeping builds
    #[arg(long, value_name = "SIZE", default_value = "10G", value_parser = limits::parse_bytes)]
    cache_size: u64,
    /// Count every wrong result as the failure: another value too, and on a build that gets a trivial program wrong
    #[arg(long)]
    pub loose: bool,
}

impl HistoryArguments {
    pub fn history(&self, global: &Global) -> Option<History> {
        Some(History {
            repository: self.repo.clone()?,
            build: self.build.clone()?,
            from: self.from.clone()?,
            to: self.to.clone(),
            program: self.program.clone(),
            build_timeout: self.build_timeout,
            cache_bytes: self.cache_size,
            store: global.store.clone(),
            is_loose: self.loose,
        })
    }
}
