//! For a program whose runs differ: the first likely invariant that the tool's build breaks.

use std::ffi::OsString;
use std::time::{Duration, Instant};

use nub_model::{Answer, Digest, Exit, Oracle, OracleError, Program, Verdict};
use nub_oracle::flags::Flag;
use nub_oracle::{Baseline, Behaviour, Refusal, Test};
use nub_reducers::probes::invariants::instrument;
use serde::Serialize;

use super::reference;
use crate::experiment::{Change, Execution, Experiment, Harness};

/// Good runs also guard against undefined behaviour. Data races are the user's to rule out.
const GUARDS: [&str; 6] = [
    "-fsanitize=address,undefined",
    "-fno-sanitize-recover=all",
    "-Werror=return-type",
    "-Werror=uninitialized",
    "-Werror=implicit-function-declaration",
    "-Werror=int-conversion",
];

#[derive(Clone, Debug, Serialize)]
pub struct Violation {
    pub function: String,
    pub line: usize,
    /// `entry` or `exit`.
    pub at: &'static str,
    pub invariant: String,
    pub values: String,
}

impl std::fmt::Display for Violation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { function, line, at, invariant, values } = self;
        write!(formatter, "`{invariant}` does not hold at the {at} of {function} (line {line}): {values}")
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Inspection {
    pub invariants: usize,
    pub good_runs: usize,
    pub broken: Option<Violation>,
    #[serde(skip)]
    slowest_run: Duration,
}

/// Learns from `good_runs` runs of the reference build, then runs the tool's build once.
pub fn inspect(experiment: &Experiment, good_runs: usize) -> Result<Result<Inspection, Refusal>, OracleError> {
    inspect_within(experiment, &experiment.program, good_runs, reference::FIRST_LIMIT)
}

fn inspect_within(
    experiment: &Experiment,
    program: &Program,
    good_runs: usize,
    limit: Duration,
) -> Result<Result<Inspection, Refusal>, OracleError> {
    let instrumented = instrument(program);
    let runs = match reference::run(experiment, &instrumented.program, &GUARDS, good_runs, limit)? {
        Ok(runs) => runs,
        Err(log) => {
            return Ok(Err(Refusal { log, ..Refusal::certain("the reference compiler's build gives no good runs") }));
        }
    };
    let slowest_run = runs.iter().map(|run| run.elapsed).max().unwrap_or_default();
    let outputs: Vec<_> = runs.into_iter().map(|run| run.stdout).collect();
    let invariants = instrumented.infer(&outputs);
    let anything = Behaviour { exit: Exit::Code(0), output: Vec::new(), value: None, elapsed: slowest_run };
    let execution = Execution::Against(&anything);
    let run = experiment.run(Change { program: Some(&instrumented.program), execution, ..Change::default() })?;
    if !run.executed || !invariants.can_judge(&run.log) {
        let reason = format!("the tool's build printed no values: {} {}", run.outcome, run.signature.title);
        return Ok(Err(Refusal { log: run.log, ..Refusal::certain(reason) }));
    }
    let broken = invariants.first_broken(&run.log).map(|broken| Violation {
        function: broken.function,
        line: broken.line,
        at: if broken.is_exit { "exit" } else { "entry" },
        invariant: broken.invariant,
        values: broken.values,
    });
    Ok(Ok(Inspection { invariants: invariants.count(), good_runs, broken, slowest_run }))
}

/// The oracle "the tool's build still breaks an invariant, first at the same place".
pub struct BreaksInvariant<'a> {
    experiment: Experiment<'a>,
    good_runs: usize,
    first: Option<Violation>,
    /// A candidate whose good run takes longer has an endless loop or a deadlock.
    limit: Duration,
}

impl<'a> BreaksInvariant<'a> {
    pub fn new(experiment: Experiment<'a>, good_runs: usize) -> Self {
        Self { experiment, good_runs, first: None, limit: reference::FIRST_LIMIT }
    }
}

impl Oracle for BreaksInvariant<'_> {
    fn test(&self, program: &Program) -> Result<Answer, OracleError> {
        let is_pinned = |found: &Violation| {
            self.first.as_ref().is_some_and(|first| (&first.function, first.at) == (&found.function, found.at))
        };
        let inspection = inspect_within(&self.experiment, program, self.good_runs, self.limit)?;
        Ok(match inspection.map(|inspection| inspection.broken) {
            Ok(Some(found)) if is_pinned(&found) => {
                Answer { verdict: Verdict::Interesting, log: format!("nub: {found}\n").into() }
            }
            Ok(_) => Verdict::Uninteresting.into(),
            Err(refusal) => Answer { verdict: Verdict::Gated, log: refusal.log },
        })
    }
}

impl Test for BreaksInvariant<'_> {
    fn establish(&mut self, original: &Program) -> Result<Result<Baseline, Refusal>, OracleError> {
        let began = Instant::now();
        let first = match inspect_within(&self.experiment, original, self.good_runs, reference::FIRST_LIMIT)? {
            Ok(Inspection { broken: Some(first), slowest_run, .. }) => {
                self.limit = nub_oracle::limits::run_limit_after(slowest_run);
                self.first.insert(first)
            }
            Ok(Inspection { invariants, .. }) => {
                return Ok(Err(Refusal {
                    may_be_flaky: true,
                    ..Refusal::certain(format!("the original breaks none of its {invariants} invariants"))
                }));
            }
            Err(refusal) => return Ok(Err(refusal)),
        };
        Ok(Ok(Baseline {
            failure: Some(format!("a broken invariant at the {} of {}", first.at, first.function)),
            elapsed: began.elapsed(),
            // One run's values say nothing of the next's, so the reducer must not build on them.
            executes: Some(false),
            compiler_flags: self.experiment.dialect().flags,
            entry_points: vec![first.function.clone()],
            ..Baseline::default()
        }))
    }

    fn fingerprint(&self) -> Digest {
        let place = self.first.as_ref().map(|first| (&first.function, first.at));
        Digest::of(format!("{:?}", (place, self.good_runs, self.command(&[]))).as_bytes())
    }

    fn command(&self, _: &[Flag]) -> Vec<OsString> {
        let (homes, rest) = match &self.experiment.harness {
            Harness::Command(words, options) => {
                (&options.homes[..], [&["--wrong-code".into(), "--".into()], &words[..]].concat())
            }
            Harness::Tool(tool, options) => {
                let flags =
                    options.flags.iter().flat_map(|flags| [OsString::from("--")].into_iter().chain(flags.clone()));
                (&options.homes[..], ["--tool".into(), tool.to_string().into()].into_iter().chain(flags).collect())
            }
            Harness::Script(_) => (&[][..], Vec::new()),
        };
        ["nub".into(), "blame".into()]
            .into_iter()
            .chain(homes.iter().map(Into::into))
            .chain(["--invariants".into()])
            .chain(rest)
            .collect()
    }
}
