//! `nub triage`.

use std::collections::{BTreeSet, HashSet};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use nub_reducers::Settings;
use nub_triage::bisect::Range;
use nub_triage::campaign::Lab;
use nub_triage::campaign::investigation::{Achievements, Investigation, Lead, PlannedStep};
use nub_triage::campaign::overview::{Bug, Overview};
use nub_triage::reduction::Options;
use serde_json::json;

use super::output::{count, table};
use super::resources::{HistoryArguments, RunLimits};
use super::{Judging, listing, output};
use crate::failure::Usage;
use crate::{Global, terminal};

#[derive(Args)]
pub struct Arguments {
    /// Work only on these bugs or unsorted groups
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Work only on this tool's bugs
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// Print the plan and its likely cost, and run nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    limits: RunLimits,
    #[command(flatten)]
    history: HistoryArguments,
}

pub fn run(arguments: Arguments, global: &Global) -> Result<ExitCode> {
    let (manifest, results) = (arguments.judging.manifest()?, super::open(global)?);
    let before = Overview::new(&results, &manifest);
    let tools: BTreeSet<_> = before.tools.iter().map(|tally| tally.tool.as_str()).collect();
    if let Some(unknown) = arguments.tool.as_deref().filter(|tool| !tools.contains(tool)) {
        bail!("the store has no results for `{unknown}`; it has {}", Vec::from_iter(tools).join(", "));
    }
    // Ids change as groups are split, so the choice is kept as failures.
    let named = arguments.ids.iter().map(|id| before.bug(id)).collect::<Result<Vec<_>, _>>()?;
    let named: HashSet<_> = named.iter().flat_map(|bug| &bug.failures).map(|failure| failure.reference()).collect();
    let chosen = |bug: &Bug| {
        arguments.tool.as_ref().is_none_or(|tool| *tool == bug.tool)
            && (named.is_empty() || bug.failures.iter().any(|failure| named.contains(&failure.reference())))
    };

    let workbench = arguments.limits.workbench(global)?;
    let lab = Lab::new(&workbench, results);
    let history = arguments.history.history(global);
    let range = history.as_ref().map(|history| Range::open(history, &workbench)).transpose()?;
    let wanted = || before.groups().filter(|bug| chosen(bug));
    let runnable = wanted().filter(|bug| !Lead::all(&lab, bug, &before.versions(&bug.tool)).is_empty());
    let failing: BTreeSet<_> = runnable.map(|bug| bug.tool.as_str()).collect();
    if range.is_some() && failing.len() > 1 {
        return Err(
            Usage(format!("say with --tool whose history this is: {}", Vec::from_iter(failing).join(" or "))).into()
        );
    }
    for tool in wanted().map(|bug| bug.tool.as_str()).collect::<BTreeSet<_>>().difference(&failing) {
        let needs = "the case's source, and a profile in which a failing version is installed";
        output::note(&format!("note: no failure of {tool} can be run again: that needs {needs}"));
    }
    let settings = Settings { jobs: workbench.jobs(), ..Settings::default() };
    let investigation = Investigation {
        lab: &lab,
        manifest: &manifest,
        chosen: &chosen,
        history: failing.first().copied().zip(range.as_ref()),
        reduction: Options { settings, retries: workbench.retries, ..Options::default() },
        tell: &output::note,
    };
    if arguments.dry_run {
        let steps = investigation.plan();
        let likely_runs: u64 = steps.iter().map(|step| step.likely_runs).sum();
        output::result(global, &json!({"plan": steps, "likely_runs": likely_runs}), || plan(&steps, likely_runs))?;
        return Ok(ExitCode::SUCCESS);
    }
    let done = investigation.run()?;
    let after = investigation.overview();
    let mut document = serde_json::to_value(&after)?;
    document["runs"] = done.runs.into();
    document["triage"] = serde_json::to_value(&done)?;
    output::result(global, &document, || format!("{}\n{}", listing::overview(&after), summary(&done)))?;
    Ok(arguments.judging.exit_code(&after))
}

fn plan(steps: &[PlannedStep], likely_runs: u64) -> String {
    if steps.is_empty() {
        return "There is nothing to do.".to_owned();
    }
    let time = |seconds: f64| terminal::format_duration(Duration::from_secs_f64(seconds));
    let row = |step: &PlannedStep| {
        let time = step.likely_seconds.map_or_else(|| "?".to_owned(), time);
        vec![step.action.to_owned(), step.cases.to_string(), step.likely_runs.to_string(), time, step.about.clone()]
    };
    let heading = ["step", "cases", "runs", "time", "for"].map(str::to_owned).to_vec();
    let rows: Vec<_> = [heading].into_iter().chain(steps.iter().map(row)).collect();
    format!(
        "{}\nAbout {likely_runs} tool runs. Each further bug among the same failures adds a reduction.",
        table(&rows)
    )
}

fn summary(done: &Achievements) -> String {
    let Achievements { runs, builds, reduced, sorted_by_rewrite, blamed, bisected, budget_spent } = *done;
    let builds = if builds > 0 { format!(" and {}", count(builds as usize, "build")) } else { String::new() };
    let end = if budget_spent { " The budget is spent; the same command goes on." } else { "" };
    format!(
        "Reduced {reduced}, sorted {sorted_by_rewrite} by rewriting, blamed {blamed} and bisected {bisected}, in {}{builds}.{end}",
        count(runs as usize, "tool run")
    )
}
