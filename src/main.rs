//! The `nub` command: picks a subcommand, prints its error and chooses the exit code.

mod campaign;
mod check;
mod doctor;
mod executor;
mod failure;
mod init;
mod manual;
mod reduce;
mod replay;
mod report;
mod terminal;
mod test_arguments;
mod validate;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand};
use nub_oracle::{ProfileError, RemoteSession, Sandbox, SandboxOptions, Toolbox, interrupt};

#[derive(Parser)]
#[command(name = "nub", version, about, propagate_version = true)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Command,
}

/// Options that every command takes.
#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Where nub keeps cases, runs and traces
    #[arg(long, global = true, value_name = "FOLDER", default_value = ".nub")]
    pub store: PathBuf,
    /// Print the result as one JSON document
    #[arg(long, global = true)]
    pub json: bool,
    /// The file of tool profiles [default: nub.toml]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    executor: executor::Arguments,
}

impl Global {
    pub fn toolbox(&self) -> Result<Toolbox, ProfileError> {
        self.config.as_deref().map_or_else(Toolbox::discover, |path| Toolbox::load(Some(path)))
    }

    pub fn sandbox(&self, options: SandboxOptions) -> anyhow::Result<Sandbox> {
        self.executor.sandbox(&options, &self.store)
    }
}

#[derive(Subcommand)]
enum Command {
    /// Shrink a failing program in place
    Reduce(Box<reduce::Arguments>),
    /// Apply and check a recorded reduction
    Replay(replay::Arguments),
    /// Check a program for undefined behaviour, or run it once on a tool
    Check(Box<check::Arguments>),
    #[command(flatten)]
    Campaign(campaign::Command),
    /// Write a page to explore the campaign, and a report for each bug
    Report(report::Arguments),
    /// Check that a P4 compiler's passes keep a program's meaning, or derive packet tests
    Validate(validate::Arguments),
    /// Print a random valid variant of a P4 program
    Mutate(validate::mutate::Arguments),
    /// List the guards and tools found, and try each on a known-good program
    Doctor(doctor::Arguments),
    /// Write a commented nub.toml
    Init,
    /// Print a script that completes nub's commands in a shell
    Completions(manual::CompletionArguments),
    /// Write the man pages into a folder
    Manual(manual::PageArguments),
    /// Run the tests that arrive on stdin, as one Slurm job
    #[command(hide = true)]
    Worker(executor::WorkerArguments),
    /// Run one program through GDB, for a step with a `target`
    #[command(hide = true)]
    Remote { session: String },
}

fn main() -> ExitCode {
    let Cli { global, command } = Cli::parse_from(command_line());
    let result = run(command, &global).unwrap_or_else(|error| failure::report(&error, &global));
    interrupt::signal().map_or(result, |signal| ExitCode::from(128 + signal))
}

fn run(command: Command, global: &Global) -> anyhow::Result<ExitCode> {
    interrupt::install()?;
    match command {
        Command::Reduce(arguments) => reduce::run(*arguments, global),
        Command::Replay(arguments) => replay::run(&arguments, global),
        Command::Check(arguments) => check::run(&arguments, global),
        Command::Campaign(command) => campaign::run(command, global),
        Command::Report(arguments) => report::run(arguments, global),
        Command::Validate(arguments) => validate::run(&arguments, global),
        Command::Mutate(arguments) => validate::mutate::run(&arguments, global),
        Command::Doctor(arguments) => doctor::run(&arguments, global),
        Command::Init => init::run(global),
        Command::Worker(arguments) => executor::serve(&arguments),
        Command::Remote { session } => Ok(serde_json::from_str::<RemoteSession>(&session)?.run().into()),
        Command::Completions(arguments) => manual::completions(&arguments, Cli::command()),
        Command::Manual(arguments) => manual::pages(&arguments, Cli::command()),
    }
}

/// Through a link named `creduce` or `cvise`, nub is `nub reduce`.
fn command_line() -> Vec<OsString> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let name = words.first().and_then(|program| Path::new(program).file_name());
    if name.is_some_and(|name| name == "creduce" || name == "cvise") {
        words.splice(..1, ["nub".into(), "reduce".into()]);
    }
    reduce::join_pass_names(words)
}
