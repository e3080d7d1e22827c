//! `nub replay`: applies a trace to its original and checks every step.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail};
use clap::Args;
use nub_model::{Program, Step};
use nub_store::reduction::{Trace, replace_file};
use serde_json::json;

use crate::failure::Usage;
use crate::terminal;

#[derive(Args)]
pub struct Arguments {
    /// The trace that `nub reduce` named at its end. It holds the original too
    trace: PathBuf,
    /// Show each step as a diff
    #[arg(long)]
    diff: bool,
    /// Print the reduction as a Graphviz graph
    #[arg(long, visible_alias = "dot", conflicts_with_all = ["diff", "json"])]
    graph: bool,
    /// Stop after this step; 0 is the original
    #[arg(long, value_name = "N")]
    step: Option<usize>,
    /// Write the resulting files into this folder, which must not hold them yet
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, global: &crate::Global) -> anyhow::Result<ExitCode> {
    if arguments.trace.is_dir() {
        bail!(Usage(format!("{} is a folder; name a trace.jsonl file", arguments.trace.display())));
    }
    let mut trace = Trace::read(&arguments.trace)?;
    if arguments.step > Some(trace.steps.len()) {
        bail!(Usage(format!("the trace has only {} steps", trace.steps.len())));
    }
    trace.steps.truncate(arguments.step.unwrap_or(usize::MAX));

    let mut program = trace.original.clone();
    let mut steps = Vec::new();
    for ((next, step), number) in trace.replay().zip(&trace.steps).zip(1..) {
        let next = next.with_context(|| arguments.trace.display().to_string())?;
        let diff = arguments.diff.then(|| terminal::diff(&program, &next));
        if !global.json && !arguments.graph {
            let Step { pass, tokens, runs, .. } = step;
            terminal::print(&format!("step {number}: {pass}, {tokens} tokens after {runs} runs"));
            diff.iter().for_each(|diff| terminal::print(diff));
        }
        steps.push(json!({
            "pass": step.pass, "tokens": step.tokens, "bytes": next.byte_count(), "runs": step.runs,
            "hash": step.result, "diff": diff,
        }));
        program = next;
    }
    if let Some(folder) = &arguments.out {
        write_out(folder, &program)?;
    }
    if global.json {
        terminal::print_json(&json!({"steps": steps, "hash": program.digest(), "result": terminal::listing(&program)}));
    } else if arguments.graph {
        terminal::print(&graph(&trace));
    } else {
        terminal::print(&format!("\n{}\n\nall {} steps match their hashes", terminal::listing(&program), steps.len()));
    }
    Ok(ExitCode::SUCCESS)
}

fn write_out(folder: &std::path::Path, program: &Program) -> anyhow::Result<()> {
    let mut paths = program.files.iter().map(|file| folder.join(&file.path));
    if let Some(taken) = paths.find(|path| path.symlink_metadata().is_ok()) {
        bail!("{} exists already", taken.display());
    }
    Ok(program.files.iter().try_for_each(|file| replace_file(&folder.join(&file.path), &file.bytes))?)
}

/// One node for each accepted program; each edge tells the pass and the runs that it took to find.
fn graph(trace: &Trace) -> String {
    let mut lines = vec!["digraph reduction {".to_owned(), "  node [shape=box];".to_owned()];
    lines.push(format!("  0 [label=\"original\\n{} tokens\"];", nub_reducers::count_tokens(&trace.original)));
    let mut runs_before = 0;
    for (index, Step { pass, tokens, runs, .. }) in trace.steps.iter().enumerate() {
        let pass = pass.replace('\\', "\\\\").replace('"', "\\\"");
        // A resumed search counts from zero again.
        let cost = runs.checked_sub(runs_before).unwrap_or(*runs);
        lines.push(format!("  {} [label=\"{tokens} tokens\"];", index + 1));
        lines.push(format!("  {index} -> {} [label=\" {pass} ({cost} runs)\"];", index + 1));
        runs_before = *runs;
    }
    lines.join("\n") + "\n}"
}
