//! `nub reduce`.

mod compatibility;
mod display;
mod summary;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use nub_oracle::{SandboxOptions, Script, ScriptOptions, ScriptSource, Test, limits, programs};
use nub_reducers::Settings;
use nub_store::reduction::WorkingFiles;
use nub_triage::experiment::Workbench;
use nub_triage::reduction::{self, Budget, Options};

pub use compatibility::join_pass_names;

use crate::failure::Usage;
use crate::test_arguments::TestArguments;
use crate::{campaign, terminal};
use display::Display;

const USAGE: &str = "nub reduce [OPTIONS] TEST FILE...
       nub reduce [OPTIONS] FILE... -- COMMAND...
       nub reduce [OPTIONS] FILE... --wrong-code -- COMMAND...
       nub reduce [OPTIONS] FILE... --tool NAME[@VERSION]
       nub reduce [OPTIONS] ID";

#[derive(Args)]
#[command(override_usage = USAGE, infer_long_args = true, args_override_self = true)]
pub struct Arguments {
    /// The test, if there is one, then the files or folders to reduce
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,

    /// Tests to run at once [default: all cores]
    #[arg(short = 'n', long = "n", visible_alias = "jobs", short_alias = 'j', value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Stop after this many runs, or this long: 200, 90s, 2h
    #[arg(long, value_name = "RUNS|TIME")]
    budget: Option<Budget>,
    /// Try an original that does not fail this many more times; 0 also skips the checks for flakiness
    /// [default: up to 15 runs or a minute]
    #[arg(long, value_name = "N")]
    retries: Option<u32>,
    /// Keep no FILE.orig
    #[arg(long)]
    tidy: bool,
    /// Keep the folder of every test
    #[arg(long)]
    save_temps: bool,
    /// Show each change as a diff
    #[arg(long)]
    print_diff: bool,
    /// Show no progress
    #[arg(short, long)]
    quiet: bool,

    /// List the passes and exit
    #[arg(long, help_heading = "Passes")]
    list_passes: bool,
    /// Use only these passes
    #[arg(long, help_heading = "Passes", value_name = "PASS,...", value_delimiter = ',')]
    passes: Vec<String>,
    /// Leave out these passes
    #[arg(long, help_heading = "Passes", value_name = "PASS,...", value_delimiter = ',')]
    skip_passes: Vec<String>,
    /// Rename nothing
    #[arg(long, help_heading = "Passes")]
    keep_names: bool,
    /// Leave this function's text alone, like text between the comments `nub: keep` and `nub: end`
    #[arg(long, help_heading = "Passes", value_name = "FUNCTION", alias = "clang-delta-preserve-routine")]
    protect: Vec<String>,
    /// Treat every file as plain text
    #[arg(long, help_heading = "Passes")]
    not_c: bool,
    /// Try every edit in the last sweep, however poor its odds
    #[arg(long, help_heading = "Passes")]
    sllooww: bool,

    #[command(flatten)]
    test: TestArguments,
    #[command(flatten)]
    varying: campaign::blame::Varying,
    #[command(flatten)]
    compatibility: compatibility::Arguments,
}

pub fn run(arguments: Arguments, global: &crate::Global) -> anyhow::Result<ExitCode> {
    if arguments.list_passes {
        list_passes(global);
        return Ok(ExitCode::SUCCESS);
    }
    let mut options = arguments.options()?;
    let mut display = Display::new(arguments.compatibility.style(arguments.quiet, arguments.print_diff))?;
    for note in arguments.compatibility.apply(&mut options)? {
        display.note(&note);
    }

    if let [id] = &arguments.paths[..]
        && campaign::target::are_stored(&arguments.paths, &arguments.test, global)
    {
        let result = campaign::reduce::run(id, &arguments.test, &options, &mut |event| display.show(event), global);
        drop(display);
        return result.and_then(|(reduced, runs)| campaign::reduce::print(&reduced, runs, global));
    }
    let (script, paths) = arguments.script_and_paths()?;
    let script_path = arguments.paths.first().filter(|_| matches!(script, Some(ScriptSource::File(_))));
    let files = WorkingFiles::load(paths, script_path.map(PathBuf::as_path), nub_reducers::MAX_INPUT_BYTES)?;
    let homes = files.homes().to_vec();
    let (jobs, memory) = (options.settings.jobs, arguments.test.meaning.memory);
    let sandbox = global.sandbox(SandboxOptions { jobs, memory, keep_folders: arguments.save_temps })?;
    if arguments.save_temps {
        display.note(&format!("the tests' folders are kept in {}", sandbox.root().display()));
    }
    let workbench;
    let mut test: Box<dyn Test> = match script {
        _ if arguments.varying.good_runs().is_some() => {
            workbench = Workbench::new(sandbox.clone(), arguments.test.pin_options()?, 1, None)?;
            Box::new(campaign::blame::invariant_oracle(
                &workbench,
                &arguments.paths,
                &arguments.test,
                &arguments.varying,
                global,
            )?)
        }
        Some(source) => {
            let script_options = ScriptOptions {
                homes: homes.clone(),
                timeout: arguments.test.meaning.timeout,
                also_interesting: arguments.compatibility.also_interesting,
                trust_original: options.skip_empty_check,
            };
            Box::new(Script::new(&sandbox, source, script_options)?)
        }
        None => {
            let subject = arguments.test.subject(&sandbox, files.program(), &homes, global)?;
            Box::new(arguments.test.pin(&sandbox, subject)?)
        }
    };

    let watch = &mut |event: reduction::Event| display.show(event);
    let result =
        reduction::reduce_in_place(files, &global.store, !arguments.tidy, &mut *test, Some(&sandbox), &options, watch);
    drop(display);
    let (summary, kept) = result?;
    match global.json {
        true => terminal::print_json(&summary::json(&summary, &kept, &homes)),
        false => terminal::print(&summary::text(&summary, &kept, &homes)),
    }
    Ok(ExitCode::SUCCESS)
}

impl Arguments {
    fn script_and_paths(&self) -> Result<(Option<ScriptSource>, &[PathBuf]), Usage> {
        match (self.test.are_given()?, self.compatibility.inline_script(), &self.paths[..]) {
            (true, None, paths @ [_, ..]) => Ok((None, paths)),
            (false, _, [_, rest @ ..]) if rest.iter().any(|word| !word.exists() && programs::find(word).is_some()) => {
                Err(Usage("a command needs `--` before it: nub reduce FILE -- COMMAND...".to_owned()))
            }
            (false, Some(source), paths @ [_, ..]) => Ok((Some(source), paths)),
            (false, None, [test, paths @ ..]) if !paths.is_empty() => {
                Ok((Some(ScriptSource::File(test.clone())), paths))
            }
            _ => Err(Usage(format!("name a test and a file, or a file and a command or tool\n\nUsage: {USAGE}"))),
        }
    }

    fn options(&self) -> Result<Options, Usage> {
        if let Some(unknown) = self.passes.iter().chain(&self.skip_passes).find(|name| !is_pass(name)) {
            return Err(Usage(format!("there is no pass named `{unknown}`; see `nub reduce --list-passes`")));
        }
        let settings = Settings {
            jobs: self.jobs.map_or_else(limits::available_cores, usize::from),
            text_only: self.not_c,
            exhaustive: self.sllooww,
            only_passes: self.passes.clone(),
            skipped_passes: self.skip_passes.clone(),
            keep_names: self.keep_names,
            protected_functions: self.protect.clone(),
            ..Settings::default()
        };
        Ok(Options { settings, budget: self.budget, retries: self.retries, ..Options::default() })
    }
}

fn is_pass(name: &str) -> bool {
    nub_reducers::passes().iter().any(|(pass, _)| *pass == name)
}

fn list_passes(global: &crate::Global) {
    let passes = nub_reducers::passes();
    if global.json {
        let entries = passes.iter().map(|(name, about)| serde_json::json!({"name": name, "description": about}));
        return terminal::print_json(&entries.collect());
    }
    let width = passes.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    passes.iter().for_each(|(name, about)| terminal::print(&format!("{name:width$}  {about}")));
}
