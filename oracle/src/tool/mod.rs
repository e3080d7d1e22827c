//! Tools: a profile at one version.

mod board;
mod profile;
mod recipe;
mod seats;
mod staging;
mod steps;
mod target;
mod template;
mod toolbox;
mod validation;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use nub_model::{Digest, OracleError, Program, SourceFile};
use nub_signatures::Classifier;

pub use profile::{Comparison, Identifier, Profile, RandomDirectives, Words};
pub use recipe::{Recipe, RecipeStep};
pub use toolbox::{FILE_NAME, ProfileError, Toolbox};
pub use validation::NOT_VALIDATED;

use crate::dialect::{DataModel, Dialect};
use crate::flags::{self, Flag};
use crate::guards::{GuardOptions, Guards};
use crate::sandbox::Sandbox;
use crate::subject::{Conditions, Run, Subject, examine};
use crate::{p4include, programs};
use profile::Version;

/// Its result needs more than 8 bits, and it has a loop and a memory. It also shows a profile with the wrong types.
const KNOWN_GOOD: &str = "\
unsigned table[4] = {3, 5, 7, 11};
int TOP(void) {
  unsigned product = 1;
  for (int i = 0; i < 4; i++)
    product *= table[i];
  return (int)product + (sizeof(long) == 4) * 0x10000 + ((char)-1 > 0) * 0x100000;
}
";

/// What the versions of a tool share.
struct Family {
    name: String,
    profile: Profile,
    versions: Vec<Version>,
    classifier: Classifier,
    seats: seats::Seats,
    /// The folder of `nub.toml`.
    folder: PathBuf,
    is_configured: bool,
}

#[derive(Clone)]
pub struct Tool {
    family: Arc<Family>,
    version: Version,
}

#[derive(Debug, thiserror::Error)]
#[error("{tool} needs {}, which cannot be found; put it on PATH or name it in {FILE_NAME}", lacking.join(" and "))]
pub struct NotInstalled {
    tool: String,
    pub lacking: Vec<String>,
}

/// What one run is given besides the program.
#[derive(Clone, Debug, Default)]
pub struct ToolOptions {
    /// In place of the profile's flags, if there are any.
    pub flags: Option<Vec<OsString>>,
    /// In place of the profile's top function.
    pub top: Option<Identifier>,
    /// Where the program's files live, if they do, so that headers beside them are found.
    pub homes: Vec<PathBuf>,
    /// In place of the profile's data model.
    pub data_model: Option<DataModel>,
}

impl Tool {
    fn all_of(family: &Arc<Family>) -> Vec<Self> {
        family.versions.iter().map(|version| Self { family: family.clone(), version: version.clone() }).collect()
    }

    pub fn name(&self) -> &str {
        &self.family.name
    }

    pub fn version(&self) -> &str {
        &self.version.name
    }

    pub fn profile(&self) -> &Profile {
        &self.family.profile
    }

    /// The profile's patterns, then the built-in ones.
    pub fn classifier(&self) -> &Classifier {
        &self.family.classifier
    }

    /// Whether `nub.toml` mentions it.
    pub fn is_configured(&self) -> bool {
        self.family.is_configured
    }

    pub fn default_flags(&self) -> Vec<String> {
        self.profile().flags.clone().unwrap_or_default().0
    }

    fn program(&self) -> Option<&String> {
        self.version.program.as_ref().or(self.profile().program.as_ref())
    }

    /// Each program that the steps start, with where it was found.
    pub fn programs(&self) -> Vec<(String, Option<PathBuf>)> {
        staging::Stage::bare(self).programs()
    }

    pub fn check_installed(&self) -> Result<(), NotInstalled> {
        let programs = self.programs().into_iter().filter(|(_, path)| path.is_none()).map(|(name, _)| name);
        let lacking: Vec<String> = programs.chain(staging::Stage::bare(self).lacking_files()).collect();
        if lacking.is_empty() { Ok(()) } else { Err(NotInstalled { tool: self.to_string(), lacking }) }
    }

    /// Changes when a binary, or a part of the profile that bears on results, does.
    pub fn fingerprint(&self) -> Digest {
        let Profile { variables, environment, flags, data_model, plain_char, top, files, steps, signature, .. } =
            self.profile();
        let solver = self.validates().then(|| programs::find(nub_validate::SOLVER)).flatten();
        let paths = self.programs().into_iter().filter_map(|(_, path)| path).chain(solver);
        let stamps: Vec<String> = paths.map(|path| programs::stamp(&path)).collect();
        let types = (data_model, plain_char);
        let parts = (&self.version, variables, environment, flags, types, top, files, steps, signature, stamps);
        Digest::of(format!("{parts:?}").as_bytes())
    }

    fn validates(&self) -> bool {
        self.profile().steps.iter().any(profile::Step::validates)
    }

    pub fn known_good(&self) -> Program {
        let own: Vec<_> = self.profile().known_good.iter().map(|(name, text)| SourceFile::new(&name.0, text)).collect();
        let top = self.profile().top.as_ref().map_or("main", |top| &top.0);
        if own.is_empty() { Program::single("good.c", KNOWN_GOOD.replace("TOP", top)) } else { Program { files: own } }
    }

    /// This tool with `{build}` standing for `folder`, and with `program` in place of its own.
    pub fn in_build(&self, folder: &str, program: Option<&str>) -> Self {
        let mut tool = self.clone();
        tool.version.variables.insert("build".to_owned(), folder.to_owned());
        tool.version.program = program.map(str::to_owned).or(tool.version.program);
        tool
    }

    /// The step in which a run of this tool ended.
    pub fn last_step(&self, run: &Run) -> Option<&str> {
        Some(&self.profile().steps.get(run.times.len().checked_sub(1)?)?.name)
    }

    /// Whether [`Tool::in_build`] changes what is run.
    pub fn mentions_build(&self) -> bool {
        let Profile { environment, files, steps, .. } = self.profile();
        format!("{:?}", (self.program(), environment, files, steps)).contains("{build}")
    }

    /// This tool, ready to run cases or to be [`Pinned`](crate::Pinned).
    pub fn with(&self, sandbox: &Sandbox, options: ToolOptions) -> ToolSubject {
        ToolSubject { tool: self.clone(), sandbox: sandbox.clone(), options }
    }
}

impl std::fmt::Display for Tool {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&format!("{}@{}", self.name(), self.version()))
    }
}

pub struct ToolSubject {
    tool: Tool,
    sandbox: Sandbox,
    options: ToolOptions,
}

impl ToolSubject {
    /// Builds the program and, if it can be run, compares its result with a reference.
    ///
    /// A crash counts whatever the program. Otherwise one with undefined behaviour is `invalid`, and one with nothing
    /// to run passes. `infrastructure` comes back only after the profile's retries. A missing guard is an error.
    pub fn examine(&self, program: &Program) -> Result<Run, OracleError> {
        self.examine_with(program, GuardOptions::default(), None)
    }

    /// `timeout` replaces the limit of every step.
    pub fn examine_with(
        &self,
        program: &Program,
        guards: GuardOptions,
        timeout: Option<Duration>,
    ) -> Result<Run, OracleError> {
        let guards = Guards::new(&self.sandbox, guards);
        let timeouts = timeout.map_or_else(Vec::new, |timeout| vec![timeout; self.tool.profile().steps.len()]);
        let flags = self.flags();
        examine(self, program, &flags, &timeouts, &|| guards.check(program, &self.dialect(&flags)))
    }

    /// Only the steps that do not run the program. Enough for a crash, and it needs no guards.
    pub fn build(&self, program: &Program) -> Result<Run, OracleError> {
        self.run(program, &Conditions { flags: &self.flags(), timeouts: &[], expected: &|| Ok(None), validates: false })
    }

    fn top(&self) -> Option<&str> {
        let by_value = self.tool.profile().steps.iter().any(|step| step.compare == Some(Comparison::Value));
        let named = self.options.top.as_ref().or(self.tool.profile().top.as_ref());
        named.map(|top| top.0.as_str()).or(by_value.then_some("main"))
    }
}

impl Subject for ToolSubject {
    fn run(&self, program: &Program, conditions: &Conditions) -> Result<Run, OracleError> {
        steps::run(self, program, conditions)
    }

    fn compares(&self) -> bool {
        self.tool.profile().steps.iter().any(|step| step.compare.is_some())
    }

    fn dialect(&self, flags: &[Flag]) -> Dialect {
        let model = self.options.data_model.or(self.tool.profile().data_model);
        let prints = self.tool.profile().steps.iter().any(|step| step.compare == Some(Comparison::Output));
        let mut dialect = Dialect::new(flags, &self.options.homes, model).with_char(self.tool.profile().plain_char);
        if self.tool.validates() {
            dialect.flags.extend(self.tool.programs().into_iter().find_map(|(_, path)| p4include::flag(&path?)));
        }
        Dialect { top: self.top().filter(|_| !prints).map(str::to_owned), ..dialect }
    }

    fn flags(&self) -> Vec<Flag> {
        let defaults = || self.tool.default_flags().into_iter().map(Into::into).collect();
        flags::group(&self.options.flags.clone().unwrap_or_else(defaults), |word| {
            word.as_encoded_bytes().contains(&b'=')
        })
    }

    fn command(&self, flags: &[Flag]) -> Vec<OsString> {
        let mut words: Vec<OsString> = ["nub", "check"].map(Into::into).to_vec();
        words.extend(self.options.homes.iter().map(Into::into));
        words.extend(["--tool".into(), self.tool.to_string().into()]);
        words.extend(self.options.top.iter().flat_map(|top| ["--top".into(), top.0.clone().into()]));
        words.extend(self.options.data_model.iter().flat_map(|model| ["--data-model".into(), model.name().into()]));
        match flags {
            [] if self.tool.default_flags().is_empty() => {}
            [] => words.push("--no-flags".into()),
            _ => words.extend(["--".into()].into_iter().chain(flags.concat())),
        }
        words
    }

    fn fingerprint(&self) -> Digest {
        Digest::of(format!("{} {:?}", self.tool.fingerprint(), self.options).as_bytes())
    }

    fn licences(&self) -> Option<usize> {
        self.tool.profile().licences.map(usize::from)
    }

    fn peers(&self) -> Vec<(String, Box<dyn Subject>)> {
        let others =
            Tool::all_of(&self.tool.family).into_iter().rev().filter(|tool| tool.version() != self.tool.version());
        others.map(|tool| (tool.to_string(), Box::new(tool.with(&self.sandbox, self.options.clone())) as _)).collect()
    }
}
