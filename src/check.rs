//! `nub check`: the guards alone, or one run of a tool.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use nub_model::Outcome;
use nub_oracle::{Dialect, Guards, Run, Sandbox, SandboxOptions, flags};
use nub_store::reduction::WorkingFiles;
use serde_json::json;

use crate::failure::FINDING;
use crate::terminal;
use crate::test_arguments::MeaningArguments;

const LOG_LINES: usize = 12;

#[derive(Args)]
pub struct Arguments {
    /// The files of one program
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Compiler flags such as -I and -D
    #[arg(last = true, value_name = "FLAG")]
    flags: Vec<OsString>,
    #[command(flatten)]
    meaning: MeaningArguments,
}

pub fn run(arguments: &Arguments, global: &crate::Global) -> anyhow::Result<ExitCode> {
    let Arguments { paths, flags, meaning } = arguments;
    let files = WorkingFiles::load(paths, None, nub_reducers::MAX_INPUT_BYTES)?;
    let sandbox = global.sandbox(SandboxOptions { jobs: 1, memory: meaning.memory, ..SandboxOptions::default() })?;
    let Some(spec) = &meaning.tool else { return guard(arguments, &files, &sandbox, global) };
    let tool = global.toolbox()?.tool(spec)?;
    tool.check_installed()?;
    let subject = tool.with(&sandbox, meaning.tool_options(flags, files.homes()));
    let run = subject.examine_with(files.program(), meaning.guard_options()?, meaning.timeout)?;
    if global.json {
        terminal::print_json(&run_as_json(&run));
    } else {
        terminal::print(&format!("{tool}: {}", describe(&run)));
        if run.outcome != Outcome::Pass {
            terminal::print(&terminal::excerpt(&run.log, LOG_LINES));
        }
    }
    Ok(match run.outcome {
        Outcome::Pass => ExitCode::SUCCESS,
        Outcome::Infrastructure => ExitCode::FAILURE,
        _ => ExitCode::from(FINDING),
    })
}

pub fn describe(run: &Run) -> String {
    match (run.outcome, &run.actual) {
        (Outcome::Pass, Some(actual)) if actual.starts_with(nub_oracle::NOT_VALIDATED) => format!("pass; {actual}"),
        (Outcome::Pass, Some(actual)) => format!("pass, with the right result ({actual})"),
        (Outcome::Pass, None) => "pass; nothing was run or compared".to_owned(),
        (outcome, _) => format!("{outcome}: {}", run.signature.title),
    }
}

pub fn run_as_json(run: &Run) -> serde_json::Value {
    json!({
        "outcome": run.outcome, "title": run.signature.title, "expected": run.expected, "actual": run.actual,
        "seconds": run.elapsed().as_secs_f64(), "log": String::from_utf8_lossy(&run.log),
    })
}

fn guard(
    arguments: &Arguments,
    files: &WorkingFiles,
    sandbox: &Sandbox,
    global: &crate::Global,
) -> anyhow::Result<ExitCode> {
    let meaning = &arguments.meaning;
    let dialect = Dialect::new(&flags::group(&arguments.flags, |_| true), files.homes(), meaning.data_model);
    let dialect = Dialect { top: meaning.top.clone().map(|top| top.0), ..dialect };
    let (document, text, status) =
        match Guards::new(sandbox, meaning.guard_options()?).check(files.program(), &dialect)? {
            Ok(behaviour) => {
                let result = behaviour.describe();
                (json!({"verdict": "clean", "result": result}), format!("clean: {result}"), ExitCode::SUCCESS)
            }
            Err(finding) => {
                let document = json!({
                    "verdict": finding.fault.describe(), "guard": finding.guard, "message": finding.place_and_cause,
                    "waiver": finding.waiver, "log": String::from_utf8_lossy(&finding.log),
                });
                let has_more = finding.log.trim_ascii().contains(&b'\n');
                let more =
                    if has_more { format!("\n{}", terminal::excerpt(&finding.log, LOG_LINES)) } else { String::new() };
                (document, format!("{finding}{more}"), ExitCode::from(FINDING))
            }
        };
    if global.json {
        terminal::print_json(&document)
    } else {
        terminal::print(&text)
    }
    Ok(status)
}
