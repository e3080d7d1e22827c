//! One program under one harness, run again and again with one thing changed: the version, the build, a flag, its text.

mod pin;
mod workbench;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use nub_model::{Digest, Exit, OracleError, Outcome, Program};
use nub_oracle::flags::{self, Flag};
use nub_oracle::{
    Behaviour, Command, CommandOptions, Conditions, Dialect, Finding, Guards, Refusal, Retry, Run, Subject, Tool,
    ToolOptions, examine, infrastructure, limits,
};
use nub_reducers::probes;
use nub_signatures::{Signature, classify};

pub use pin::{Pin, Sighting};
pub use workbench::Workbench;

use crate::campaign::CampaignError;
use crate::reduction::{Reliability, Repetition, Tally};

/// In a command or a profile, the folder of a build.
pub const BUILD: &str = "{build}";
/// With this status a script says that it cannot tell, as it does to `git bisect run`.
const CANNOT_TELL: i32 = 125;
/// More steps than any harness has.
const ALL_STEPS: usize = 64;

/// How a program is put to the test.
#[derive(Clone)]
pub enum Harness {
    Tool(Box<Tool>, ToolOptions),
    Command(Vec<OsString>, CommandOptions),
    /// It exits 0 if the failure shows. A build is in `$NUB_BUILD`, and further flags in `$NUB_FLAGS`.
    Script(PathBuf),
}

impl Harness {
    /// Whether it runs something of a build. If not, every commit would give the same answer.
    pub fn uses_build(&self, program: Option<&str>) -> bool {
        let mentions = |words: &[OsString]| words.iter().any(|word| word.to_string_lossy().contains(BUILD));
        match self {
            Self::Tool(tool, options) => {
                tool.in_build("", program).mentions_build() || options.flags.as_deref().is_some_and(mentions)
            }
            Self::Command(words, options) => mentions(words) || mentions(&options.runner),
            Self::Script(_) => true,
        }
    }
}

/// A built commit.
#[derive(Clone, Copy)]
pub struct Build<'a> {
    pub folder: &'a str,
    /// In place of a tool's program.
    pub program: Option<&'a str>,
}

/// What a run does once the tool has built the program.
#[derive(Clone, Copy, Default)]
pub enum Execution<'a> {
    /// Check the program with the guards, run it, and compare.
    #[default]
    Guarded,
    Skipped,
    /// Run it and compare with this.
    Against(&'a Behaviour),
}

#[derive(Clone, Copy, Default)]
pub struct Change<'a> {
    pub program: Option<&'a Program>,
    pub version: Option<&'a Tool>,
    pub build: Option<Build<'a>>,
    pub without: &'a [Flag],
    pub extra: &'a [String],
    pub execution: Execution<'a>,
}

type Checked = Result<Behaviour, Box<Finding>>;

pub struct Experiment<'a> {
    pub workbench: &'a Workbench,
    pub program: Program,
    pub harness: Harness,
    /// Learned by the first run that compares results.
    dialect: OnceLock<Dialect>,
    /// What the guards said of each text, which no version or build changes.
    checked: Mutex<HashMap<Digest, Checked>>,
    /// How often the failure shows, if not always.
    pub flakiness: OnceLock<Tally>,
}

impl<'a> Experiment<'a> {
    pub fn new(workbench: &'a Workbench, program: Program, harness: Harness) -> Self {
        Self {
            workbench,
            program,
            harness,
            dialect: OnceLock::new(),
            checked: Mutex::default(),
            flakiness: OnceLock::new(),
        }
    }

    /// One run, paid for from the budget.
    pub fn run(&self, change: Change) -> Result<Run, OracleError> {
        self.workbench.spend()?;
        let program = change.program.unwrap_or(&self.program);
        if let Harness::Script(path) = &self.harness {
            return Retry::ONLY_LOST_NODES.run(|| self.run_script(path, program, change));
        }
        let mut subject = match self.subject(change) {
            Ok(subject) => subject,
            Err(reason) => return Ok(could_not_start(reason)),
        };
        let mut flags = subject.flags();
        flags.retain(|flag| !change.without.contains(flag));
        let timeouts = self.workbench.pin.timeout.map_or_else(Vec::new, |timeout| vec![timeout; ALL_STEPS]);
        if subject.compares() && !matches!(change.execution, Execution::Skipped) && self.dialect.get().is_none() {
            subject.prepare_to_compare(&self.program)?;
            // Other compilers must not read the headers of one build of the tool.
            let is_in_build =
                |word: &OsString| change.build.is_some_and(|build| word.to_string_lossy().contains(build.folder));
            let portable: Vec<_> = subject.flags().into_iter().filter(|flag| !flag.iter().any(is_in_build)).collect();
            self.dialect.get_or_init(|| subject.dialect(&portable));
        }
        let expected = match change.execution {
            Execution::Guarded => return examine(&*subject, program, &flags, &timeouts, &|| self.check(program)),
            Execution::Skipped => None,
            Execution::Against(behaviour) => Some(behaviour),
        };
        let validates = expected.is_some();
        subject.run(
            program,
            &Conditions { flags: &flags, timeouts: &timeouts, expected: &|| Ok(expected.cloned()), validates },
        )
    }

    /// Runs as far and as often as the pinned failure needs, and says whether it shows.
    pub fn sight(&self, pin: &Pin, change: Change) -> Result<(Sighting, Run), OracleError> {
        let once = || {
            let run = self.run(Change { execution: pin.execution(), ..change })?;
            Ok::<_, OracleError>((pin.judge(&run, &self.workbench.pin)?, run))
        };
        let Some(seen) = self.flakiness.get() else { return once() };
        let mut tries = Vec::new();
        let (fails, _) =
            Repetition { rate: f64::from(seen.failures) / (f64::from(seen.runs) + 0.5) }.confirm(|| {
                tries.push(once()?);
                Ok::<_, OracleError>(tries[tries.len() - 1].0 == Sighting::Fails)
            })?;
        Ok(tries.into_iter().rfind(|(sighting, _)| (*sighting == Sighting::Fails) == fails).expect("a run decided it"))
    }

    /// Repeats a failure that has just shown, so that one lucky run is not later taken for a fix.
    pub fn measure_flakiness(&self, pin: &Pin, change: Change) -> Result<(), CampaignError> {
        let fails = || Ok::<_, OracleError>(self.sight(pin, change)?.0 == Sighting::Fails);
        match Reliability::of_failure(self.workbench.retries, fails)? {
            Reliability::Steady => {}
            Reliability::Flaky { seen, .. } => drop(self.flakiness.set(seen)),
            Reliability::Unrepeatable(Tally { failures, runs }) => {
                let reason = format!(
                    "the failure showed again in {failures} of {runs} runs, too rarely to tell where it is absent"
                );
                return Err(Refusal::certain(reason).into());
            }
        }
        Ok(())
    }

    /// The wrong result of a run, if it comes again. One made of addresses or stale memory identifies nothing.
    pub fn steady_result(&self, pin: &Pin, run: &Run, change: Change) -> Result<Option<String>, OracleError> {
        let is_telling = run.outcome == Outcome::Mismatch && run.executed && !self.workbench.pin.is_overridden();
        if !is_telling || run.actual.is_none() || self.flakiness.get().is_some() {
            return Ok(None);
        }
        let repeats = self.workbench.retries == Some(0) || self.sight(pin, change)?.1.actual == run.actual;
        Ok(run.actual.clone().filter(|_| repeats))
    }

    /// Whether the program passes once it is rewritten. `None` if it has nothing to rewrite.
    pub fn cured_by(&self, pin: &Pin, rewrites: &[String], change: Change) -> Result<Option<Sighting>, OracleError> {
        match rewrites {
            [name] => Ok(self.in_either_spelling(pin, name, change, &[Sighting::Other])?.map(|(_, sighting)| sighting)),
            _ => self.rewritten(pin, rewrites, change),
        }
    }

    /// What the program does after one rewrite, and the spelling that gave that. What a rewrite puts in can meet another
    /// bug of the tool, so the second spelling is tried if the first gives one of the sightings in `doubtful`.
    pub fn in_either_spelling(
        &self,
        pin: &Pin,
        name: &str,
        change: Change,
        doubtful: &[Sighting],
    ) -> Result<Option<(String, Sighting)>, OracleError> {
        let spelled = |name: String| {
            let sighting = self.rewritten(pin, std::slice::from_ref(&name), change)?;
            Ok::<_, OracleError>(sighting.map(|sighting| (name, sighting)))
        };
        let first = spelled(name.to_owned())?;
        let is_doubtful = first.as_ref().is_some_and(|(_, sighting)| doubtful.contains(sighting));
        Ok(if is_doubtful { spelled(probes::respelled(name))?.or(first) } else { first })
    }

    fn rewritten(&self, pin: &Pin, rewrites: &[String], change: Change) -> Result<Option<Sighting>, OracleError> {
        let Some(program) = probes::apply(rewrites, change.program.unwrap_or(&self.program)) else { return Ok(None) };
        Ok(Some(self.sight(pin, Change { program: Some(&program), ..change })?.0))
    }

    /// What the guards say that a program does.
    pub fn check(&self, program: &Program) -> Result<Checked, OracleError> {
        // The lock is held throughout, so that parallel runs of one text wait for one check.
        let mut checked = self.checked.lock().unwrap();
        if let Some(known) = checked.get(&program.digest()) {
            return Ok(known.clone());
        }
        let guards = Guards::new(&self.workbench.sandbox, self.workbench.pin.guards.clone());
        let verdict = guards.check(program, &self.dialect())?;
        checked.insert(program.digest(), verdict.clone());
        Ok(verdict)
    }

    /// What another compiler needs to read the program as the tool does.
    pub fn dialect(&self) -> Dialect {
        let plain = || self.subject(Change::default()).ok().map(|subject| subject.dialect(&subject.flags()));
        self.dialect.get().cloned().or_else(plain).unwrap_or_default()
    }

    /// The flags that can be left out without changing what the program means.
    pub fn optional_flags(&self) -> Vec<Flag> {
        let mut flags = self.subject(Change::default()).map(|subject| subject.flags()).unwrap_or_default();
        flags.retain(|flag| {
            !flags::sets_data_model(flag) && flags::semantic(std::slice::from_ref(flag), Path::new("")).is_empty()
        });
        flags
    }

    fn subject(&self, change: Change) -> Result<Box<dyn Subject>, String> {
        let sandbox = &self.workbench.sandbox;
        let fill = |word: &OsString| match (word.to_str(), change.build) {
            (Some(text), Some(build)) => text.replace(BUILD, build.folder).into(),
            _ => word.clone(),
        };
        let completed =
            |words: &[OsString]| words.iter().map(fill).chain(change.extra.iter().map(Into::into)).collect::<Vec<_>>();
        match &self.harness {
            Harness::Tool(own, options) => {
                let tool = change.version.unwrap_or(own);
                let defaults = || tool.default_flags().into_iter().map(Into::into).collect();
                let flags = Some(completed(&options.flags.clone().unwrap_or_else(defaults)));
                let tool =
                    change.build.map_or_else(|| tool.clone(), |build| tool.in_build(build.folder, build.program));
                Ok(Box::new(tool.with(sandbox, ToolOptions { flags, ..options.clone() })))
            }
            Harness::Command(words, options) => {
                let options = CommandOptions { runner: options.runner.iter().map(fill).collect(), ..options.clone() };
                let command = Command::new(sandbox, &completed(words), &self.program, options);
                Ok(Box::new(command.map_err(|refusal| refusal.reason)?))
            }
            Harness::Script(_) => Err("a script has no flags that nub can see".to_owned()),
        }
    }

    fn run_script(&self, path: &Path, program: &Program, change: Change) -> Result<Run, OracleError> {
        let folder = self.workbench.sandbox.folder(&program.files)?;
        let path = std::path::absolute(path).map_err(|error| infrastructure(path.display(), error))?;
        // The shell also starts a script that has no `#!` line.
        let words = [OsString::from("sh"), "-c".into(), "exec \"$0\"".into(), path.into()];
        let invocation = folder.invocation(words, self.workbench.pin.timeout.unwrap_or(limits::FIRST_TIMEOUT));
        let build = change.build.map_or("", |build| build.folder);
        let output = folder.run(&invocation.with("NUB_BUILD", build).with("NUB_FLAGS", change.extra.join(" ")))?;
        let log = output.log();
        let outcome = match output.exit {
            Exit::Code(0) => Outcome::Fail,
            Exit::Code(CANNOT_TELL..=127) => Outcome::Unsupported,
            Exit::Code(_) => Outcome::Pass,
            _ => Outcome::Invalid,
        };
        let pass = classify(&log, Exit::Code(1)).signature.pass;
        let signature =
            Signature { pass, ..Signature::generic(format!("the test {}", nub_oracle::ending(output.exit))) };
        Ok(Run { outcome, signature, exit: output.exit, log, times: vec![output.elapsed], ..Run::default() })
    }
}

fn could_not_start(reason: String) -> Run {
    Run {
        outcome: Outcome::Infrastructure,
        signature: Signature::generic(reason),
        exit: Exit::NotStarted,
        ..Run::default()
    }
}
