//! `nub blame`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use nub_triage::blame::invariants::{self, BreaksInvariant, Inspection};
use nub_triage::blame::{Blame, Questioning, first_failure};
use nub_triage::campaign::investigation;
use nub_triage::experiment::{Experiment, Harness, Workbench};
use serde::Serialize;

use super::output::{count, table};
use super::resources::Effort;
use super::{output, target};
use crate::Global;
use crate::failure::Usage;
use crate::test_arguments::TestArguments;

const USAGE: &str = "nub blame [OPTIONS] FILE... [--wrong-code] -- COMMAND...
       nub blame [OPTIONS] FILE... --tool NAME[@VERSION]
       nub blame [OPTIONS] TEST FILE...
       nub blame [OPTIONS] ID";

#[derive(Args)]
#[command(override_usage = USAGE)]
pub struct Arguments {
    /// The test, if there is one, then the program's files; or the id of a bug or a stored case
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Find the pass and nothing else
    #[arg(long, conflicts_with = "invariants")]
    pass_only: bool,
    #[command(flatten)]
    varying: Varying,
    #[command(flatten)]
    effort: Effort,
    #[command(flatten)]
    test: TestArguments,
}

#[derive(Args)]
#[command(next_help_heading = "Programs whose runs differ")]
pub struct Varying {
    /// Judge the tool's build by the invariants of several good runs, not by its output
    #[arg(long)]
    invariants: bool,
    /// How many runs of the reference build to learn from
    #[arg(long, value_name = "N", default_value = "20", requires = "invariants")]
    #[arg(value_parser = clap::value_parser!(u16).range(2..=1000))]
    good_runs: u16,
}

impl Varying {
    /// How many good runs to learn from, if invariants are asked for.
    pub fn good_runs(&self) -> Option<usize> {
        self.invariants.then_some(self.good_runs.into())
    }
}

/// The oracle of `nub reduce --invariants`.
pub fn invariant_oracle<'a>(
    workbench: &'a Workbench,
    paths: &[PathBuf],
    test: &TestArguments,
    varying: &Varying,
    global: &Global,
) -> Result<BreaksInvariant<'a>> {
    let (script, files) = target::script_and_files(paths, test)?;
    let experiment = target::experiment(workbench, script, files, test, global)?;
    check_runs_the_program(&experiment.harness)?;
    Ok(BreaksInvariant::new(experiment, varying.good_runs.into()))
}

fn check_runs_the_program(harness: &Harness) -> Result<(), Usage> {
    match harness {
        Harness::Tool(..) => Ok(()),
        Harness::Command(_, options) if options.wrong_code => Ok(()),
        _ => Err(Usage("--invariants needs --wrong-code or --tool, so that nub can run the program".to_owned())),
    }
}

#[derive(Serialize)]
struct Document<T> {
    #[serde(flatten)]
    found: T,
    runs: u64,
}

pub fn run(arguments: &Arguments, global: &Global) -> Result<ExitCode> {
    let Arguments { paths, test, .. } = arguments;
    let workbench = arguments.effort.workbench(test.pin_options()?, test.meaning.memory, global)?;
    let mut stored = None;
    let experiment = if paths.len() == 1 && target::are_stored(paths, test, global) {
        let (lab, overview) = target::lab(&workbench, global)?;
        let lead = target::lead(&lab, &overview, &paths[0], test)?;
        let (lab, lead) = stored.insert((lab, lead));
        lead.smallest(lab)?
    } else {
        let (script, files) = target::script_and_files(paths, test)?;
        target::experiment(&workbench, script, files, test, global)?
    };
    if let Harness::Tool(tool, _) = &experiment.harness {
        tool.check_installed()?;
    }
    if let Some(good_runs) = arguments.varying.good_runs() {
        return inspect(&experiment, good_runs, global);
    }
    let pin = first_failure(&experiment)?;
    output::note(&format!("failure: {pin}"));
    let questioning = Questioning { experiment: &experiment, pin, hints: &[] };
    let blame = if arguments.pass_only { questioning.pass() } else { questioning.all() }?;
    if let Some((lab, lead)) = &stored {
        investigation::record_blame(lab, lead, &blame)?;
    }
    let runs = workbench.runs();
    output::result(global, &Document { found: &blame, runs }, || text(&blame, runs))?;
    Ok(ExitCode::SUCCESS)
}

fn inspect(experiment: &Experiment, good_runs: usize, global: &Global) -> Result<ExitCode> {
    check_runs_the_program(&experiment.harness)?;
    let inspection = invariants::inspect(experiment, good_runs)??;
    let Inspection { invariants, broken, .. } = &inspection;
    let mut document = serde_json::to_value(&inspection)?;
    document["pass"] = serde_json::Value::Null;
    let learned = format!("{} from {good_runs} good runs", count(*invariants, "invariant"));
    output::result(global, &document, || match broken {
        Some(broken) => format!("{broken}\nIt is the first to break of {learned}."),
        None => format!("The tool's build breaks none of {learned}."),
    })?;
    Ok(if broken.is_some() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn text(blame: &Blame, runs: u64) -> String {
    let list = |flags: &Vec<String>| if flags.is_empty() { "none".to_owned() } else { flags.join(" ") };
    let how = blame.method.map(|method| match blame.confirmed {
        Some(true) => format!("{method}, confirmed on both sides"),
        Some(false) => format!("{method}, NOT confirmed"),
        None => method.to_owned(),
    });
    let mut rows = vec![
        ("failure", Some(blame.failure.clone())),
        ("pass", Some(blame.pass.clone().unwrap_or_else(|| "not found".to_owned()))),
        ("enabled by", blame.enabled_by.clone()),
        ("found by", how.filter(|_| blame.pass.is_some())),
        ("passes with", Some(blame.passes_with.join(" ")).filter(|flags| (1..100).contains(&flags.len()))),
        ("flags needed", blame.flags.as_ref().map(list)),
        ("optimisations needed", blame.optimisations.as_ref().map(list)),
    ];
    if let Some(spread) = &blame.values {
        rows.push(("first wrong value", Some(spread.first.to_string())));
        for (place, value) in spread.then.iter().enumerate() {
            let is_at_the_gap = spread.omitted > 0 && place == spread.then.len() / 2;
            rows.push(("", is_at_the_gap.then(|| format!("({} more)", spread.omitted))));
            rows.push((if place == 0 { "spreads to" } else { "" }, Some(value.to_string())));
        }
    }
    rows.extend(blame.notes.iter().map(|note| ("note", Some(note.clone()))));
    rows.push(("runs", Some(runs.to_string())));
    table(&rows.into_iter().filter_map(|(label, value)| Some(vec![label.to_owned(), value?])).collect::<Vec<_>>())
}
