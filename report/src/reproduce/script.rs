//! A plan as a POSIX shell script. Every word that came from a campaign is quoted.

use std::ffi::OsString;

use nub_oracle::{Comparison, Recipe, RecipeStep, flags};

use super::{Plan, Proof};
use crate::entry::Entry;
use crate::text::clip;

/// The functions that every script calls.
const RUNNER: &str = include_str!("runner.sh");
/// Those that read a log with a profile's patterns.
const PATTERNS: &str = include_str!("patterns.sh");
const REFERENCE_SECONDS: u32 = 120;

pub fn script(plan: &Plan, entry: &Entry) -> String {
    let (bug, recipe) = (&entry.bug, &plan.recipe);
    let mut lines = vec![
        "#!/bin/sh".to_owned(),
        format!("# {} {}: {}", bug.tool, bug.smallest.version, clip(&bug.title, 200)),
        "# Exits 0 if the bug shows, 1 if it does not, and 2 if that cannot be told.".to_owned(),
    ];
    lines.extend(plan.origin.caveat().map(|caveat| format!("# {caveat}")));
    if let Some(program) = &recipe.program {
        lines.push("# Set TOOL to try another build.".to_owned());
        lines.push(format!("[ -n \"$TOOL\" ] || TOOL={}", word(program)));
    }
    lines.push(format!("\n{}", without_directive(RUNNER)));
    if matches!(plan.proof, Proof::Value { .. }) || recipe.steps.iter().any(|step| step.require.is_some()) {
        lines.push(without_directive(PATTERNS).to_owned());
    }
    if let Some(name) = &plan.missing {
        let advice = format!("the source was not imported; save case {} as case/{name}", bug.smallest.case);
        lines.push(format!("[ -f \"$here\"/case/{} ] || undecided {}", word(name), word(&advice)));
    }
    lines.push("enter_copy_of_case".to_owned());
    lines.extend(exports(recipe));
    lines.extend(recipe.steps.iter().flat_map(step));
    lines.extend(proof(plan, entry));
    lines.join("\n") + "\n"
}

fn without_directive(functions: &str) -> &str {
    functions.split_once('\n').map_or(functions, |(_, rest)| rest)
}

fn step(step: &RecipeStep) -> Vec<String> {
    let runner = if step.compare == Some(Comparison::Output) { "run_program" } else { "step" };
    let mut lines = vec![format!("{runner} {} {}", step.timeout.as_secs().max(1), line(&step.words))];
    let glob = |pattern: &String| {
        pattern
            .split('*')
            .map(|part| if part.is_empty() { String::new() } else { word(part) })
            .collect::<Vec<_>>()
            .join("*")
    };
    lines.extend(step.logs.iter().map(|pattern| format!("add_logs ./{}", glob(pattern))));
    lines.extend(step.require.iter().map(|pattern| format!("require {}", word(pattern))));
    lines
}

fn proof(plan: &Plan, entry: &Entry) -> Vec<String> {
    let recipe = &plan.recipe;
    let mut lines = Vec::new();
    let test = match &plan.proof {
        Proof::Message { fails } if !entry.log.marks.is_empty() => {
            let messages = entry.log.marks.iter().map(|mark| format!("log_has {}", word(&mark.words.join(".*"))));
            fails.then(|| "failed".to_owned()).into_iter().chain(messages).collect::<Vec<_>>().join(" && ")
        }
        Proof::Message { .. } | Proof::AnyFailure => "failed".to_owned(),
        Proof::Status(status) => format!("[ \"$status\" -eq {status} ]"),
        Proof::Printed { actual } => format!("grep -Fqw -e {} \"$log\"", word(actual)),
        Proof::Value { expected } => {
            let pattern = recipe.steps.last().and_then(|step| step.value.as_deref()).unwrap_or_default();
            format!("value_differs {} {} {expected}", word(pattern), recipe.value_bytes)
        }
        Proof::Output => {
            lines.push("# Set REFERENCE to a compiler that you trust.".to_owned());
            let arguments = line(&recipe.reference_arguments);
            lines.push(format!("build_reference {REFERENCE_SECONDS} \"${{REFERENCE:-cc}}\" -w {arguments} -lm"));
            "differs_from_reference".to_owned()
        }
        Proof::None => return vec!["undecided 'compare the result with report.md by hand'".to_owned()],
    };
    lines.extend([test, "conclude $?".to_owned()]);
    lines
}

pub(super) fn exports(recipe: &Recipe) -> impl Iterator<Item = String> {
    recipe.environment.iter().map(|(name, value)| format!("export {}={}", word(name), word(value)))
}

pub(super) fn line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|text| word(text.as_ref())).collect::<Vec<_>>().join(" ")
}

fn word(text: &str) -> String {
    let is_name = |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let piece = |(index, piece): (usize, &str)| match piece {
        "" if !text.is_empty() => String::new(),
        name if index % 2 == 1 && is_name(name) => format!("\"${name}\""),
        _ => flags::quote(&[OsString::from(piece)]),
    };
    text.split(Recipe::VARIABLE).enumerate().map(piece).collect()
}
