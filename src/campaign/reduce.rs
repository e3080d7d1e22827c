//! `nub reduce` on a bug or a stored case.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use nub_reducers::count_tokens;
use nub_triage::campaign::investigation::{self, Reduced};
use nub_triage::experiment::Workbench;
use nub_triage::reduction::{Event, Options};
use serde_json::json;

use super::{output, target};
use crate::test_arguments::TestArguments;
use crate::{Global, terminal};

/// Also returns the number of tool runs.
pub fn run(
    id: &Path,
    test: &TestArguments,
    options: &Options,
    watch: &mut dyn FnMut(Event),
    global: &Global,
) -> Result<(Reduced, u64)> {
    let jobs = options.settings.jobs;
    let sandbox =
        global.sandbox(nub_oracle::SandboxOptions { jobs, memory: test.meaning.memory, ..Default::default() })?;
    let workbench = Workbench::new(sandbox, test.pin_options()?, jobs, options.budget)?;
    let (lab, overview) = target::lab(&workbench, global)?;
    let lead = target::lead(&lab, &overview, id, test)?;
    let reduced = investigation::reduce(&lab, &lead, options, watch)?;
    Ok((reduced, workbench.runs()))
}

pub fn print(reduced: &Reduced, runs: u64, global: &Global) -> Result<ExitCode> {
    let Reduced { case, summary, trigger, finished, filed } = reduced;
    let size = |program| json!({"tokens": count_tokens(program), "bytes": nub_model::Program::byte_count(program)});
    let (before, after) = (size(&summary.trace.original), size(&summary.program));
    let rows = [
        (
            "result",
            Some(format!("{}: {} -> {} tokens in {runs} tool runs", case.name, before["tokens"], after["tokens"])),
        ),
        ("failure", summary.failure.clone()),
        ("flags", Some(case.flags.join(" ")).filter(|flags| !flags.is_empty())),
        ("trigger", trigger.as_ref().map(|rewrites| rewrites.join(", "))),
        ("also met", Some(filed.join(" ")).filter(|names| !names.is_empty())),
        ("stored", Some(format!("`nub export {:.12} FOLDER` writes it out", case.id))),
        ("stopped", (!finished).then(|| "before the end; the same command goes on".to_owned())),
    ];
    let rows: Vec<_> = rows.into_iter().filter_map(|(label, value)| Some(vec![label.to_owned(), value?])).collect();
    let document = json!({
        "case": case.name, "case_id": case.id, "finished": finished, "before": before, "after": after, "tool_runs": runs,
        "failure": summary.failure, "flags": case.flags, "trigger": trigger, "other_failures": filed,
    });
    output::result(global, &document, || {
        format!("{}\n\n{}", terminal::listing(&summary.program), output::table(&rows))
    })?;
    Ok(ExitCode::SUCCESS)
}
