//! The `nub` command: picks a subcommand, prints its error and chooses the exit code.

mod campaign;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

#[derive(Parser)]
#[command(version, about)]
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
}

#[derive(Subcommand)]
enum Command {
    /// Print the version
    Version,
    #[command(flatten)]
    Campaign(campaign::Command),
}

fn main() -> ExitCode {
    let Cli { global, command } = Cli::parse();
    let result = match command {
        Command::Version => {
            println!("nub {}", env!("CARGO_PKG_VERSION"));
            Ok(ExitCode::SUCCESS)
        }
        Command::Campaign(command) => campaign::run(command, &global),
    };
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}
