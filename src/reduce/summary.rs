//! What `nub reduce` prints at the end.

use std::path::{Path, PathBuf};

use nub_oracle::flags;
use nub_reducers::{Ending, count_tokens};
use nub_triage::reduction::{Kept, Summary, Tally};
use serde_json::{Value, json};

use crate::terminal;

/// A larger result is left for the user to open.
const MOST_BYTES_SHOWN: usize = 2 << 10;

pub fn text(summary: &Summary, kept: &Kept, homes: &[PathBuf]) -> String {
    let Summary { program, trace, counts, .. } = summary;
    let names = |paths: &[PathBuf]| flags::quote(&paths.iter().map(Into::into).collect::<Vec<_>>());
    let (tokens, bytes) = (count_tokens(program), program.byte_count());
    let (first_tokens, first_bytes) = (count_tokens(&trace.original), trace.original.byte_count());
    let time = terminal::format_duration(summary.elapsed);
    let mut rows = vec![
        ("result", format!("{}: {first_tokens} -> {tokens} tokens, {first_bytes} -> {bytes} bytes", names(homes))),
        (
            "runs",
            format!(
                "{} in {time}; {} ended at a gate and {} more came from the cache",
                counts.runs, counts.gated, counts.cached
            ),
        ),
    ];
    rows.extend(summary.failure.clone().map(|failure| ("failure", failure)));
    rows.extend(summary.failure.iter().flat_map(|_| nub_oracle::remarks(&summary.log)).map(|remark| ("", remark)));
    rows.extend(
        summary.reproduction.map(|Tally { failures, runs }| ("flaky", format!("failed in {failures} of {runs} runs"))),
    );
    rows.push(("reproduce", flags::quote(&summary.command)));
    rows.extend((!kept.backups.is_empty()).then(|| ("original", names(&kept.backups))));
    rows.push(("trace", names(std::slice::from_ref(&kept.trace))));
    for (other, folder) in summary.other_failures.iter().zip(&kept.other_failures) {
        rows.push(("also met", format!("{} (in {})", other.title, folder.display())));
    }
    match summary.ending {
        Ending::Finished => {}
        Ending::BudgetSpent => rows.push(("stopped", "the budget is spent; the same command resumes".to_owned())),
        Ending::Interrupted => rows.push(("stopped", "interrupted; the same command resumes".to_owned())),
    }
    let listing = (bytes <= MOST_BYTES_SHOWN).then(|| terminal::listing(program) + "\n");
    listing
        .into_iter()
        .chain(rows.iter().map(|(label, value)| format!("{label:10} {value}")))
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn json(summary: &Summary, kept: &Kept, homes: &[PathBuf]) -> Value {
    let Summary { program, trace, counts, .. } = summary;
    let name = |path: &Path| path.to_string_lossy().into_owned();
    let size = |program| json!({"tokens": count_tokens(program), "bytes": nub_model::Program::byte_count(program)});
    let words = |words: &[std::ffi::OsString]| words.iter().map(|word| name(word.as_ref())).collect::<Vec<_>>();
    let passes = summary.passes.iter().map(|(pass, tally)| {
        let tally = json!({"runs": tally.runs, "wins": tally.wins, "gated": tally.gated, "tokens_removed": tally.tokens_removed});
        ((*pass).to_owned(), tally)
    });
    let others = summary.other_failures.iter().zip(&kept.other_failures);
    json!({
        "ending": match summary.ending {
            Ending::Finished => "finished",
            Ending::BudgetSpent => "budget_spent",
            Ending::Interrupted => "interrupted",
        },
        "files": homes.iter().map(|path| name(path)).collect::<Vec<_>>(),
        "backups": kept.backups.iter().map(|path| name(path)).collect::<Vec<_>>(),
        "trace": name(&kept.trace),
        "before": size(&trace.original),
        "after": size(program),
        "steps": trace.steps.len(),
        "runs": counts.runs,
        "tool_runs": counts.tool_runs(),
        "cached": counts.cached,
        "rounds": summary.rounds,
        "seconds": summary.elapsed.as_secs_f64(),
        "failure": summary.failure,
        "reproduction": summary.reproduction,
        "command": words(&summary.command),
        "flags": words(&summary.flags.concat()),
        "passes": passes.collect::<serde_json::Map<_, _>>(),
        "other_failures": others.map(|(other, folder)| json!({"title": other.title, "folder": name(folder)})).collect::<Vec<_>>(),
    })
}
