//! Reads a JSON list of logs, and prints for each the first log that CASR takes for the same crash.

use libcasr::asan::AsanStacktrace;
use libcasr::stacktrace::{ParseStacktrace, Stacktrace, dedup_stacktraces};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let logs: Vec<String> = serde_json::from_reader(std::io::stdin().lock())?;
    let parse = |log: &String| match AsanStacktrace::extract_stacktrace(&format!("{log}\n")) {
        Ok(lines) => AsanStacktrace::parse_stacktrace(&lines),
        Err(_) => Ok(Stacktrace::default()),
    };
    let traces = logs.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
    let is_first = dedup_stacktraces(&traces);
    let firsts: Vec<_> = (0..traces.len()).filter(|log| is_first[*log]).collect();
    let is_same = |one: usize, other: usize| !dedup_stacktraces(&[traces[one].clone(), traces[other].clone()])[1];
    let groups: Vec<_> = (0..traces.len()).map(|log| firsts.iter().find(|first| is_same(**first, log))).collect();
    Ok(serde_json::to_writer(std::io::stdout(), &groups)?)
}
