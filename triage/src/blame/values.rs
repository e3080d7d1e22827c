//! The first value that a faulty build computes wrongly, and the way from there to the output.

use bstr::ByteSlice;
use nub_model::{OracleError, Outcome};
use nub_oracle::{Behaviour, Run};
use nub_reducers::probes::trace::{Difference, LONGEST_TRACE, Watch, instrument, separate};
use serde::Serialize;

use super::{Questioning, reference};
use crate::experiment::{Change, Execution};

/// The wrong values shown from each end of a longer list.
const SHOWN_FROM_EACH_END: usize = 6;

#[derive(Clone, Debug, Serialize)]
pub struct WrongValue {
    pub file: String,
    pub line: usize,
    pub function: String,
    pub expression: String,
    /// Counted from 1, among the times that the expression is evaluated.
    pub occurrence: usize,
    pub expected: String,
    /// Absent if the faulty run never gets there.
    pub actual: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Spread {
    pub first: WrongValue,
    /// Each other expression that goes wrong, in order.
    pub then: Vec<WrongValue>,
    /// How many are left out of the middle of `then`.
    pub omitted: usize,
}

impl From<Difference> for WrongValue {
    fn from(Difference { site, occurrence, expected, actual }: Difference) -> Self {
        let (expected, actual) = (expected.to_string(), actual.map(|value| value.to_string()));
        Self {
            file: site.file,
            line: site.line,
            function: site.function,
            expression: site.text,
            occurrence,
            expected,
            actual,
        }
    }
}

impl std::fmt::Display for WrongValue {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { file, line, function, expression, occurrence, expected, actual } = self;
        let time = if *occurrence > 1 { format!(" (evaluation {occurrence})") } else { String::new() };
        let actual = actual.as_deref().unwrap_or("never reached");
        write!(
            formatter,
            "{file}:{line} in {function}: `{expression:.100}`{time} is {actual}, and should be {expected}"
        )
    }
}

/// Watches less if watching everything hides the failure. `notes` says why there is no answer, or only a coarse one.
pub(super) fn trace(questioning: &Questioning, notes: &mut Vec<String>) -> Result<Option<Spread>, OracleError> {
    let experiment = questioning.experiment;
    let Ok(expected) = experiment.check(&experiment.program)? else { return Ok(None) };
    for (watch, what) in [(Watch::Everything, "every value"), (Watch::Globals, "global variables")] {
        let instrumented = instrument(&experiment.program, watch);
        let Ok(good) = reference::run(experiment, &instrumented.program, &["-w"], 1, reference::FIRST_LIMIT)? else {
            notes.push(format!("the reference compiler cannot build and run the program with {what} printed"));
            continue;
        };
        let execution = Execution::Against(&expected);
        let run = experiment.run(Change { program: Some(&instrumented.program), execution, ..Change::default() })?;
        let (good_values, (own_output, values)) = (separate(&good[0].stdout).1, separate(&run.log));
        let problem = match () {
            () if !run.executed => "the tool does not build the program",
            () if !still_fails(&run, &own_output, &expected) => {
                "instrumenting hides the bug: the program no longer fails"
            }
            () => {
                let mut wrong = instrumented.differences(&good_values, &values).into_iter().map(WrongValue::from);
                match wrong.next() {
                    Some(_) if values.is_empty() => "the tool's run prints no values",
                    Some(first) => {
                        let mut then: Vec<_> = wrong.collect();
                        let omitted = then.len().saturating_sub(2 * SHOWN_FROM_EACH_END);
                        then.splice(
                            then.len().min(SHOWN_FROM_EACH_END)..then.len().min(SHOWN_FROM_EACH_END) + omitted,
                            [],
                        );
                        return Ok(Some(Spread { first, then, omitted }));
                    }
                    None if good_values.len() >= LONGEST_TRACE => {
                        "the trace reaches its limit before any value differs"
                    }
                    None => "no integer differs, though the program still fails",
                }
            }
        };
        notes.push(format!("{problem} with {what} printed"));
    }
    Ok(None)
}

/// The printed values make every output differ, so only the program's own part of it is compared.
fn still_fails(run: &Run, own_output: &[u8], expected: &Behaviour) -> bool {
    let before_remarks = own_output.split_str("nub: expected: ").next().unwrap_or_default();
    // The compiler's messages come first. The right output must start a line, or `15` would pass for `5`.
    let starts_line = |at: usize| at == 0 || before_remarks[at - 1] == b'\n';
    match expected.value {
        Some(_) => run.outcome != Outcome::Pass,
        None => run.exit != expected.exit || !before_remarks.find_iter(&expected.output).any(starts_line),
    }
}
