//! `nub completions` and `nub manual`, both made from the definitions that give `--help`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::Args;
use clap_complete::Shell;

#[derive(Args)]
pub struct CompletionArguments {
    #[arg(ignore_case = true)]
    shell: Shell,
}

#[derive(Args)]
pub struct PageArguments {
    /// Such as ~/.local/share/man/man1
    folder: PathBuf,
}

pub fn completions(arguments: &CompletionArguments, mut nub: clap::Command) -> anyhow::Result<ExitCode> {
    // The generator panics if its output closes early.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut nub, "nub", &mut script);
    std::io::stdout().write_all(&script).context("cannot write the script")?;
    Ok(ExitCode::SUCCESS)
}

pub fn pages(PageArguments { folder }: &PageArguments, nub: clap::Command) -> anyhow::Result<ExitCode> {
    let written = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(nub, folder));
    written.with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(ExitCode::SUCCESS)
}
