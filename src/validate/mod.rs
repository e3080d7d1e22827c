//! `nub validate`: whether a P4 program keeps its meaning, and its packet tests.

mod display;
pub mod mutate;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail};
use clap::Args;
use nub_languages::p4::includes::Preprocessor;
use nub_model::{Program, SourceFile};
use nub_oracle::{Dialect, Refusal, Sandbox, SandboxOptions, Subject, ToolOptions, flags, limits};
use nub_store::reduction::WorkingFiles;
use nub_validate::{DEFAULT_PATHS, DEFAULT_TIMEOUT, Error, Validator};

use crate::failure::Usage;

#[derive(Args)]
#[command(override_usage = "nub validate BEFORE.p4 AFTER.p4
       nub validate FILE.p4 --tool NAME [-- FLAG...]
       nub validate FILE.p4 --dumps FOLDER
       nub validate FILE.p4 TEST.stf
       nub validate FILE.p4 --packets")]
pub struct Arguments {
    /// A P4-16 program
    #[arg(value_name = "FILE")]
    first: PathBuf,
    /// Another version of it, or a packet test to run on nub's model of a v1model switch
    #[arg(value_name = "OTHER", group = "against")]
    second: Option<PathBuf>,
    /// Compile it with this profile, and compare the program before and after each pass
    #[arg(long, value_name = "NAME[@VERSION]", group = "against")]
    tool: Option<String>,
    /// Compare the dumps that `--top4 FrontEnd,MidEnd --dump FOLDER` wrote
    #[arg(long, value_name = "FOLDER", group = "against")]
    dumps: Option<PathBuf>,
    /// Print an STF test with a packet for each path through a v1model program
    #[arg(long, group = "against")]
    packets: bool,
    /// The most paths to take
    #[arg(long, value_name = "N", requires = "packets", default_value_t = DEFAULT_PATHS)]
    paths: usize,
    /// Time limit for the comparison; one question to the solver gets a quarter [default: 2m]
    #[arg(long, value_name = "TIME", value_parser = limits::parse_duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    preprocessing: Preprocessing,
    /// Flags for the tool, in place of its profile's
    #[arg(last = true, value_name = "FLAG")]
    flags: Vec<OsString>,
}

#[derive(Args)]
pub struct Preprocessing {
    /// A folder of include files, such as p4c's p4include
    #[arg(short = 'I', value_name = "FOLDER")]
    folders: Vec<OsString>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    macros: Vec<OsString>,
}

impl Preprocessing {
    fn flags(&self) -> Vec<OsString> {
        let prefixed = |option: &str, value: &OsString| [option.as_ref(), value.as_os_str()].into_iter().collect();
        let folders = self.folders.iter().map(|folder| prefixed("-I", folder));
        folders.chain(self.macros.iter().map(|definition| prefixed("-D", definition))).collect()
    }
}

/// What the preprocessor needs for files that live at `homes`.
fn preprocessor_flags(words: &[OsString], homes: &[PathBuf]) -> Vec<OsString> {
    Dialect::new(&flags::group(words, |_| true), homes, None).flags
}

fn read(path: &Path) -> anyhow::Result<SourceFile> {
    if path.is_dir() {
        bail!("{} is a folder, and a file is needed", path.display());
    }
    let files = WorkingFiles::load(&[path.to_owned()], None, nub_reducers::MAX_INPUT_BYTES)?;
    Ok(SourceFile { path: path.file_name().unwrap_or_default().into(), ..files.program().files[0].clone() })
}

fn read_folder(folder: &Path) -> anyhow::Result<Vec<SourceFile>> {
    let entries = std::fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    entries.flatten().filter(|entry| entry.path().is_file()).map(|entry| read(&entry.path())).collect()
}

pub fn run(arguments: &Arguments, global: &crate::Global) -> anyhow::Result<ExitCode> {
    let Arguments { first, second, tool, dumps, packets, paths, .. } = arguments;
    if second.is_none() && tool.is_none() && dumps.is_none() && !packets {
        bail!(Usage("give a second file, --tool, --dumps or --packets".to_owned()));
    }
    let source = read(first)?;
    let sandbox = global.sandbox(SandboxOptions { jobs: 1, ..SandboxOptions::default() })?;
    let words = [arguments.preprocessing.flags(), arguments.flags.clone()].concat();
    let mut flags = preprocessor_flags(&words, std::slice::from_ref(first));
    let mut passes = dumps.as_deref().map(read_folder).transpose()?;
    if let Some(tool) = tool {
        (passes, flags) =
            compile(tool, arguments, &source, &sandbox, global).map(|(dumps, flags)| (Some(dumps), flags))?;
    }
    let timeout = arguments.timeout.unwrap_or(DEFAULT_TIMEOUT);
    let validator = |flags| Validator { preprocessor: Preprocessor { runner: &sandbox, flags, files: &[] }, timeout };
    match (passes, second) {
        (Some(passes), _) => Ok(display::comparison(&validator(&flags).compare_passes(&source, &passes)?, global)),
        (_, Some(test)) if test.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("stf")) => {
            match validator(&flags).check_packets(&source, &read(test)?.bytes) {
                Err(Error::Unsupported(reason)) => Ok(display::unknown(&reason, global)),
                check => Ok(display::packet_check(&check?, global)),
            }
        }
        (_, Some(second)) => {
            let after_flags = preprocessor_flags(&words, std::slice::from_ref(second));
            let comparison =
                validator(&flags).compare(&source, &read(second)?, validator(&after_flags).preprocessor)?;
            Ok(display::comparison(&comparison, global))
        }
        (None, None) => Ok(display::packet_test(&validator(&flags).derive_packets(&source, *paths)?, global)),
    }
}

/// The dumps, and the flags with which to preprocess them.
fn compile(
    spec: &str,
    arguments: &Arguments,
    source: &SourceFile,
    sandbox: &Sandbox,
    global: &crate::Global,
) -> anyhow::Result<(Vec<SourceFile>, Vec<OsString>)> {
    let tool = global.toolbox()?.tool(spec)?;
    tool.check_installed()?;
    let own = match arguments.flags.is_empty() {
        true => tool.default_flags().into_iter().map(Into::into).collect(),
        false => arguments.flags.clone(),
    };
    let flags = Some([arguments.preprocessing.flags(), own].concat());
    let subject =
        tool.with(sandbox, ToolOptions { flags, homes: vec![arguments.first.clone()], ..ToolOptions::default() });
    match subject.dumps(&Program { files: vec![source.clone()] })? {
        Some(Ok(dumps)) => Ok((dumps, subject.dialect(&subject.flags()).flags)),
        Some(Err(run)) => {
            let reason = format!("{tool} did not compile it: {}", crate::check::describe(&run));
            bail!(Refusal { log: run.log, ..Refusal::certain(reason) })
        }
        None => bail!("no step of {tool} has `dumps`; `nub check --tool` runs a profile that has `packets`"),
    }
}
