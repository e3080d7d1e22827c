//! `nub run`.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use nub_model::Outcome;
use nub_oracle::{Identifier, Tool, Toolbox};
use nub_store::campaign::{Case, Store};
use nub_triage::campaign::overview::Overview;
use nub_triage::campaign::running::{self, Campaign, Generator, Origin, Progress, find_cases};
use nub_triage::campaign::{Catalog, Lab, ReadRun, Results};

use super::resources::RunLimits;
use super::{Judging, output};
use crate::Global;
use crate::failure::Usage;

/// Without a terminal, a line of progress is printed this often.
const HEARTBEAT: Duration = Duration::from_secs(30);

#[derive(Args)]
pub struct Arguments {
    /// Source files, or folders that hold them
    #[arg(value_name = "CASES", required_unless_present = "generate")]
    paths: Vec<PathBuf>,
    /// A profile; without a version, every installed one. May be repeated
    #[arg(long, required = true, value_name = "NAME[@VERSION]")]
    tool: Vec<String>,
    /// Flags for every tool, in place of its profile's
    #[arg(last = true, value_name = "FLAG")]
    flags: Vec<String>,
    /// Each folder is one case of several files
    #[arg(long)]
    folder_per_case: bool,
    /// The function whose return value is the result [default: the profile's]
    #[arg(long, value_name = "FUNCTION", value_parser = |name: &str| Identifier::try_from(name.to_owned()))]
    top: Option<Identifier>,
    /// Add flags, pragmas and Tcl lines drawn from the profile's `random` lists
    #[arg(long)]
    random_directives: bool,
    #[command(flatten)]
    judging: Judging,

    /// Shell text that prints the program for {seed}, or writes it to {file}
    #[arg(long, value_name = "COMMAND", requires = "count", help_heading = "Generated cases")]
    generate: Option<String>,
    /// How many programs
    #[arg(long, value_name = "N", requires = "generate", help_heading = "Generated cases")]
    count: Option<u32>,
    /// The first seed
    #[arg(long, value_name = "N", default_value = "1", help_heading = "Generated cases")]
    seed: u32,
    /// The ending of their file names [default: p4 for a P4 tool, else c]
    #[arg(long, value_name = "ENDING", requires = "generate", help_heading = "Generated cases")]
    ending: Option<String>,
    #[command(flatten)]
    limits: RunLimits,
}

pub fn run(arguments: Arguments, global: &Global) -> Result<ExitCode> {
    let (manifest, toolbox) = (arguments.judging.manifest()?, global.toolbox()?);
    let tools = tools(&toolbox, &arguments.tool)?;
    if let Some(plain) =
        tools.iter().flatten().find(|tool| arguments.random_directives && tool.profile().random.is_none())
    {
        bail!("the profile of {} has no `random` table to draw directives from", plain.name());
    }
    let generator = arguments.generator(&tools[0][0])?;
    let paths = find_cases(&arguments.paths, arguments.folder_per_case)?;
    let seeds = u64::from(arguments.seed)..u64::from(arguments.seed) + u64::from(arguments.count.unwrap_or(0));
    let total = (paths.len() as u64 + seeds.end - seeds.start) * tools.iter().flatten().count() as u64;
    let generated = generator.iter().flat_map(|generator| seeds.clone().map(move |seed| Origin::Seed(generator, seed)));
    let origins = paths.iter().map(|path| Origin::Path(path)).chain(generated);

    let flags = Some(arguments.flags).filter(|flags| !flags.is_empty());
    let campaign =
        Campaign { tools, flags, top: arguments.top.map(|top| top.0), random_directives: arguments.random_directives };
    let workbench = arguments.limits.workbench(global)?;
    let lab = Lab::new(&workbench, Results::load(Store::open_or_create(&global.store)?, Catalog::new(toolbox))?);
    let display = Display::new(total)?;
    let watch =
        |case: &Case, tool: &Tool, read: &ReadRun, progress: &Progress| display.show(case, tool, read, progress);
    let progress = running::run(&lab, &campaign, origins, &watch);
    display.bar.finish_and_clear();
    let progress = progress?;

    output::result(global, &progress, || summary(&progress))?;
    if let Some(lost) = progress.outcomes.get(&Outcome::Infrastructure) {
        progress.abandoned.iter().for_each(|(tool, cause)| output::note(&format!("error: gave up on {tool}: {cause}")));
        output::note(&format!(
            "error: {} gave no verdict; the same command tries again",
            output::count(*lost as usize, "run")
        ));
        return Ok(ExitCode::FAILURE);
    }
    let overview = Overview::new(&lab.results(), &manifest);
    Ok(arguments.judging.exit_code(&overview))
}

impl Arguments {
    fn generator(&self, tool: &Tool) -> Result<Option<Generator>, Usage> {
        let Some(command) = self.generate.clone() else { return Ok(None) };
        if !command.contains("{seed}") {
            return Err(Usage(
                "--generate needs {seed} in its command, so that each case can be made again".to_owned(),
            ));
        }
        let usual = || tool.known_good().files[0].path.extension().map(|ending| ending.to_string_lossy().into_owned());
        let ending = self.ending.clone().or_else(usual).unwrap_or_else(|| "c".to_owned());
        match ending.contains('/') {
            true => Err(Usage(format!("`{ending}` is not the ending of a file name"))),
            false => Ok(Some(Generator { command, ending })),
        }
    }
}

/// The versions of each tool, without repeats.
fn tools(toolbox: &Toolbox, specs: &[String]) -> Result<Vec<Vec<Tool>>> {
    let mut by_name = BTreeMap::<String, Vec<Tool>>::new();
    for tool in
        specs.iter().map(|spec| installed_versions(toolbox, spec)).collect::<Result<Vec<_>>>()?.into_iter().flatten()
    {
        let versions = by_name.entry(tool.name().to_owned()).or_default();
        if versions.iter().all(|known| known.version() != tool.version()) {
            versions.push(tool);
        }
    }
    Ok(by_name.into_values().collect())
}

/// A version that is listed but absent is left out with a note, unless that leaves none.
pub fn installed_versions(toolbox: &Toolbox, spec: &str) -> Result<Vec<Tool>> {
    let (installed, absent): (Vec<_>, Vec<_>) =
        toolbox.versions(spec)?.into_iter().partition(|tool| tool.check_installed().is_ok());
    for lack in absent.iter().filter_map(|tool| tool.check_installed().err()) {
        if installed.is_empty() {
            return Err(lack.into());
        }
        output::note(&format!("note: {lack}"));
    }
    Ok(installed)
}

fn outcomes(progress: &Progress) -> String {
    Vec::from_iter(progress.outcomes.iter().map(|(outcome, runs)| format!("{runs} {outcome}"))).join(", ")
}

fn summary(progress: &Progress) -> String {
    let known =
        if progress.already_done > 0 { format!(", and {} already done", progress.already_done) } else { String::new() };
    let next = if progress.budget_spent {
        "The budget is spent; the same command goes on."
    } else {
        "`nub bugs` lists the bugs."
    };
    format!("{}{known}: {}. {next}", output::count(progress.runs as usize, "run"), outcomes(progress))
}

struct Display {
    bar: ProgressBar,
    /// The failures that have been announced, and when the last line was printed.
    said: Mutex<(HashSet<String>, Instant)>,
}

impl Display {
    fn new(total: u64) -> Result<Self> {
        let style = ProgressStyle::with_template("{bar:24} {pos}/{len} runs, {eta} left: {wide_msg}")?;
        Ok(Self { bar: ProgressBar::new(total).with_style(style), said: Mutex::new((HashSet::new(), Instant::now())) })
    }

    fn show(&self, case: &Case, tool: &Tool, read: &ReadRun, progress: &Progress) {
        let (announced, last_line) = &mut *self.said.lock().unwrap();
        self.bar.inc(1);
        self.bar.set_message(outcomes(progress));
        let (outcome, title) = (read.reading.outcome, &read.reading.signature.title);
        let is_notable = outcome.is_failure() || outcome == Outcome::Infrastructure;
        if is_notable && announced.insert(format!("{} {title}", tool.name())) {
            self.bar.suspend(|| output::note(&format!("{} on {tool}: {outcome}: {title}", case.name)));
        } else if let Some(gap) =
            read.run.seen.actual.as_ref().filter(|actual| actual.starts_with(nub_oracle::NOT_VALIDATED))
            && announced.insert(tool.to_string())
        {
            self.bar.suspend(|| output::note(&format!("note: {} on {tool} is the first that is {gap}", case.name)));
        } else if self.bar.is_hidden() && last_line.elapsed() >= HEARTBEAT {
            output::note(&format!(
                "{}/{} runs: {}",
                self.bar.position(),
                self.bar.length().unwrap_or(0),
                outcomes(progress)
            ));
            *last_line = Instant::now();
        }
    }
}
