//! `nub doctor`: what is installed, and whether each profile works on a known-good program.

use std::process::ExitCode;

use clap::Args;
use nub_model::{OracleError, Outcome};
use nub_oracle::{GuardOptions, Guards, Sandbox, SandboxOptions, Tool, ToolOptions, Toolchain};
use serde_json::{Value, json};

use crate::{check, terminal};

#[derive(Args)]
pub struct Arguments {
    /// Try only this tool, in all its versions or in one [default: one version of each tool that is installed]
    #[arg(long = "tool", value_name = "NAME[@VERSION]")]
    tools: Vec<String>,
}

/// One line of the answer.
struct Row {
    name: String,
    text: String,
    works: bool,
    details: Value,
}

pub fn run(arguments: &Arguments, global: &crate::Global) -> anyhow::Result<ExitCode> {
    let toolbox = global.toolbox()?;
    let tools: Vec<Tool> = match &arguments.tools[..] {
        [] => toolbox.names().map(|name| toolbox.tool(name)).collect::<Result<_, _>>()?,
        specs => specs.iter().map(|spec| toolbox.versions(spec)).collect::<Result<Vec<_>, _>>()?.concat(),
    };
    let sandbox = global.sandbox(SandboxOptions { jobs: 1, ..SandboxOptions::default() })?;
    let show = |row: Row| {
        if !global.json {
            terminal::print(&format!("{:24} {}", row.name, row.text));
        }
        json!({"name": row.name, "works": row.works, "message": row.text, "details": row.details})
    };
    let guards = [show(try_guards(&sandbox, false)?), show(try_guards(&sandbox, true)?)];
    let (mut tried, mut all_wanted_work) = (Vec::new(), true);
    for tool in &tools {
        let mut row = try_tool(tool, &sandbox)?;
        let versions: Vec<String> =
            toolbox.versions(tool.name())?.iter().map(|tool| tool.version().to_owned()).collect();
        if arguments.tools.is_empty() && versions.len() > 1 && row.works {
            row.text += &format!("; versions {}", versions.join(", "));
        }
        row.details["versions"] = json!(versions);
        all_wanted_work &= row.works || arguments.tools.is_empty() && !tool.is_configured();
        tried.push(show(row));
    }
    if global.json {
        terminal::print_json(
            &json!({"profiles": toolbox.path.map(|path| path.display().to_string()), "guards": guards, "tools": tried}),
        );
    }
    Ok(if all_wanted_work { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn try_guards(sandbox: &Sandbox, is_32_bit: bool) -> Result<Row, OracleError> {
    let found = Guards::new(sandbox, GuardOptions::default()).toolchain(is_32_bit)?;
    let text = match &found {
        Ok(Toolchain { clang, gcc, .. }) => format!("{} and {}", clang.display(), gcc.display()),
        Err(missing) => missing.to_string(),
    };
    let name = format!("guards, {}-bit", if is_32_bit { 32 } else { 64 });
    Ok(Row { name, text, works: found.is_ok(), details: Value::Null })
}

fn try_tool(tool: &Tool, sandbox: &Sandbox) -> Result<Row, OracleError> {
    let unusable = |name: String, text: String| Ok(Row { name, text, works: false, details: json!({}) });
    if let Err(missing) = tool.check_installed() {
        let name = if tool.is_configured() { tool.to_string() } else { tool.name().to_owned() };
        return unusable(name, format!("not found: {}", missing.lacking.join(", ")));
    }
    let run = match tool.with(sandbox, ToolOptions::default()).examine(&tool.known_good()) {
        Err(OracleError::Infrastructure(cause)) => return unusable(tool.to_string(), cause.to_string()),
        other => other?,
    };
    let works = run.outcome == Outcome::Pass;
    let mut text = format!("{} in {}", check::describe(&run), terminal::format_duration(run.elapsed()));
    if !works {
        text += &format!("\n{}", terminal::excerpt(&run.log, 10));
    }
    if run.outcome == Outcome::Mismatch {
        text +=
            "\nhint: the result depends on the size of long and the sign of char; check `data_model` and `plain_char`";
    }
    Ok(Row { name: tool.to_string(), text, works, details: check::run_as_json(&run) })
}
