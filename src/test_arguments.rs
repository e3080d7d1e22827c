//! The options that describe a failure without a script.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::bail;
use clap::Args;
use nub_model::Program;
use nub_oracle::{
    Command, CommandOptions, DataModel, EXE, GuardOptions, Identifier, PinOptions, Pinned, Sandbox, Subject,
    ToolOptions, limits,
};
use regex::bytes::{Regex, RegexBuilder};

use crate::failure::Usage;

/// How a program is given its meaning, by a tool or by the guards.
#[derive(Args)]
#[group(id = "meaning")]
#[command(next_help_heading = "Tools and wrong code")]
pub struct MeaningArguments {
    /// A profile from nub.toml or a built-in one. Words after `--` are then its flags
    #[arg(long, value_name = "NAME[@VERSION]")]
    pub tool: Option<String>,
    /// Give the tool none of its profile's flags
    #[arg(long, requires = "tool")]
    no_flags: bool,
    /// The function whose return value is the result [default: the profile's]
    #[arg(long, value_name = "FUNCTION", value_parser = |name: &str| Identifier::try_from(name.to_owned()))]
    pub top: Option<Identifier>,
    /// The target's type sizes, ilp32 or lp64 [default: the profile's, or probed]
    #[arg(long, value_name = "MODEL")]
    pub data_model: Option<DataModel>,
    /// The compiler whose build must agree with clang's sanitized one [default: gcc]
    #[arg(long, value_name = "COMMAND", value_parser = parse_words)]
    reference: Option<Words>,
    /// Turn off a warning, or the guard `own`, `memory` or `aliasing`
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    waive: Vec<String>,
    /// Time limit for each test [default: ten times the first run, and at least 10s]
    #[arg(long, value_name = "TIME", value_parser = limits::parse_duration, help_heading = "Limits")]
    pub timeout: Option<Duration>,
    /// Memory limit for each test, such as 4G [default: a share of the machine]
    #[arg(long, value_name = "SIZE", value_parser = limits::parse_bytes, help_heading = "Limits")]
    pub memory: Option<u64>,
}

#[derive(Args)]
#[group(id = "failure")]
#[command(next_help_heading = "Without a script")]
pub struct TestArguments {
    /// The command that fails on FILE
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
    /// Look for this in the output, instead of the failure's signature
    #[arg(long = "match", value_name = "REGEX", value_parser = parse_pattern)]
    pattern: Option<Regex>,
    /// Look for this exit status, instead of the failure's signature; signal N is 128+N
    #[arg(long, value_name = "CODE")]
    exit: Option<u8>,
    /// Let a valid program become invalid while a crash is reduced
    #[arg(long)]
    allow_invalid: bool,
    /// COMMAND builds the program named {exe}; run it and compare with a reference
    #[arg(long)]
    wrong_code: bool,
    /// An emulator or simulator for {exe}
    #[arg(long, value_name = "COMMAND", value_parser = parse_words, requires = "wrong_code", conflicts_with = "tool")]
    run: Option<Words>,
    #[command(flatten)]
    pub meaning: MeaningArguments,
}

#[derive(Clone)]
struct Words(Vec<OsString>);

fn parse_words(line: &str) -> Result<Words, &'static str> {
    let words = shlex::split(line).filter(|words| !words.is_empty()).ok_or("expected a command with closed quotes")?;
    Ok(Words(words.into_iter().map(Into::into).collect()))
}

fn parse_pattern(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).multi_line(true).build()
}

impl MeaningArguments {
    pub fn guard_options(&self) -> anyhow::Result<GuardOptions> {
        let mut reference = self.reference.clone().map(|words| words.0);
        if let Some(name) = reference.as_mut().and_then(|words| words.first_mut()) {
            let Some(path) = nub_oracle::programs::find(&name) else {
                bail!("the reference compiler `{}` is not an installed program", name.display());
            };
            *name = path.into();
        }
        let waived = self.waive.iter().map(|name| name.trim_start_matches("-W").to_owned()).collect();
        Ok(GuardOptions { reference, waived, run_limit: self.timeout })
    }

    pub fn tool_options(&self, flags: &[OsString], homes: &[PathBuf]) -> ToolOptions {
        let flags = (self.no_flags || !flags.is_empty()).then(|| flags.to_vec());
        ToolOptions { flags, top: self.top.clone(), homes: homes.to_vec(), data_model: self.data_model }
    }
}

impl TestArguments {
    /// Whether these describe the failure, so that there is no script.
    pub fn are_given(&self) -> Result<bool, Usage> {
        let MeaningArguments { tool, top, data_model, reference, waive, .. } = &self.meaning;
        let compares = data_model.is_some() || reference.is_some() || !waive.is_empty();
        let refines = self.pattern.is_some() || self.exit.is_some() || self.allow_invalid || self.wrong_code;
        let builds_exe = self.command.iter().any(|word| word.to_string_lossy().contains(EXE));
        let problem = match () {
            _ if tool.is_some() => return Ok(true),
            _ if top.is_some() => "--top needs --tool",
            _ if self.command.is_empty() && (refines || compares) => "these options need `-- COMMAND...` or --tool",
            _ if self.wrong_code && !builds_exe => "with --wrong-code, the command must build {exe}: `-o {exe}`",
            _ if !self.wrong_code && builds_exe => "{exe} needs --wrong-code",
            _ if !self.wrong_code && compares => "--reference, --data-model and --waive need --wrong-code or --tool",
            _ => return Ok(!self.command.is_empty()),
        };
        Err(Usage(problem.to_owned()))
    }

    pub fn subject(
        &self,
        sandbox: &Sandbox,
        original: &Program,
        homes: &[PathBuf],
        global: &crate::Global,
    ) -> anyhow::Result<Box<dyn Subject>> {
        if let Some(spec) = &self.meaning.tool {
            let tool = global.toolbox()?.tool(spec)?;
            tool.check_installed()?;
            return Ok(Box::new(tool.with(sandbox, self.meaning.tool_options(&self.command, homes))));
        }
        Ok(Box::new(Command::new(sandbox, &self.command, original, self.command_options(homes))?))
    }

    pub fn command_options(&self, homes: &[PathBuf]) -> CommandOptions {
        CommandOptions {
            homes: homes.to_vec(),
            wrong_code: self.wrong_code,
            runner: self.run.clone().map_or_else(Vec::new, |words| words.0),
            data_model: self.meaning.data_model,
        }
    }

    pub fn pin(&self, sandbox: &Sandbox, subject: Box<dyn Subject>) -> anyhow::Result<Pinned> {
        Ok(Pinned::new(sandbox, subject, self.pin_options()?))
    }

    pub fn pin_options(&self) -> anyhow::Result<PinOptions> {
        Ok(PinOptions {
            pattern: self.pattern.clone(),
            exit: self.exit.map(Into::into),
            wrong_code: self.wrong_code,
            timeout: self.meaning.timeout,
            allow_invalid: self.allow_invalid,
            guards: self.meaning.guard_options()?,
        })
    }
}
