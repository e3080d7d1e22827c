//! Runs stored cases on installed tools, and records what is seen.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use nub_model::{Digest, Outcome, Program, SourceFile};
use nub_oracle::{Identifier, NOT_VALIDATED, Run as ToolRun, Tool, ToolOptions};
use nub_store::campaign::{Case, Fact, FailureRef, Observation, Record, Run};

use super::results::{case_id, has_own_flags};
use super::{CampaignError, ReadRun, Results, files};
use crate::experiment::{Change, Execution, Experiment, Harness, Workbench};

/// A tool, and the fingerprint of its installation.
type Installed = (Tool, Digest);

/// A longer log keeps its two ends.
const LONGEST_LOG: usize = 2 << 20;

pub struct Lab<'a> {
    pub workbench: &'a Workbench,
    results: Mutex<Results>,
    /// By name and version, each tool that can run, with its fingerprint.
    installed: Mutex<HashMap<(String, String), Option<Installed>>>,
}

/// A case that is yet to be stored.
pub(super) struct Draft<'a> {
    pub name: &'a str,
    /// What tools are compared on, which is `files` before any directives are added.
    pub program: String,
    pub tool: &'a str,
    pub files: &'a Program,
    pub flags: Vec<String>,
    pub top: Option<String>,
    pub reduced_from: Option<Digest>,
    pub recipe: Option<Digest>,
}

/// The same text is the same program under any file name. Only the ending, which tells its language, counts.
pub(super) fn program_name(program: &Program) -> String {
    let parts = program
        .files
        .iter()
        .flat_map(|file| [file.path.extension().unwrap_or_default().as_encoded_bytes(), &file.bytes]);
    Digest::of_parts(parts).to_string()
}

pub(super) fn is_directive_file(file: &SourceFile) -> bool {
    file.path.extension().is_some_and(|ending| DIRECTIVE_ENDINGS.iter().any(|known| ending == *known))
}

pub(super) const DIRECTIVE_ENDINGS: [&str; 4] = ["tcl", "mk", "cfg", "stf"];

impl<'a> Lab<'a> {
    pub fn new(workbench: &'a Workbench, results: Results) -> Self {
        Self { workbench, results: Mutex::new(results), installed: Mutex::default() }
    }

    /// Nothing else of the lab may be called while this is held.
    pub fn results(&self) -> MutexGuard<'_, Results> {
        self.results.lock().unwrap()
    }

    fn installed(&self, name: &str, version: &str) -> Option<(Tool, Digest)> {
        let find = || {
            let versions = self.results().catalog().versions(name);
            let tool = versions.into_iter().find(|tool| tool.version() == version && tool.check_installed().is_ok())?;
            let fingerprint = tool.fingerprint();
            Some((tool, fingerprint))
        };
        self.installed.lock().unwrap().entry((name.to_owned(), version.to_owned())).or_insert_with(find).clone()
    }

    pub fn tool(&self, name: &str, version: &str) -> Option<Tool> {
        self.installed(name, version).map(|(tool, _)| tool)
    }

    pub fn case(&self, id: Digest) -> Result<Case, CampaignError> {
        self.results()
            .case(id)
            .cloned()
            .ok_or_else(|| CampaignError::Refused(format!("the record of the case {id:.12} is lost")))
    }

    pub fn read(&self, case: Digest, version: &str) -> Option<ReadRun> {
        self.results().run(case, version).cloned()
    }

    pub fn learn(&self, failure: &FailureRef, fact: Fact) -> Result<(), CampaignError> {
        self.results().learn(failure, fact)
    }

    pub fn experiment(&self, case: &Case, tool: &Tool) -> Result<Experiment<'a>, CampaignError> {
        let options = ToolOptions {
            flags: has_own_flags(case).then(|| case.flags.iter().map(Into::into).collect()),
            top: case.top.clone().and_then(|name| Identifier::try_from(name).ok()),
            ..ToolOptions::default()
        };
        let program = self.results().files(case)?;
        Ok(Experiment::new(self.workbench, program, Harness::Tool(Box::new(tool.clone()), options)))
    }

    /// Stores a case, unless it is already there.
    pub(super) fn add(&self, draft: Draft) -> Result<Case, CampaignError> {
        let Draft { name, program, tool, files, flags, top, reduced_from, recipe } = draft;
        let id = case_id(&format!("{program} {} {top:?} {reduced_from:?}", program_name(files)), tool, &flags, &[]);
        let mut results = self.results();
        let known = results.case(id).cloned();
        if let Some(known) = known.as_ref().filter(|known| recipe.is_none() || known.recipe == recipe) {
            return Ok(known.clone());
        }
        let (directives, sources): (Vec<_>, Vec<_>) = files.files.iter().cloned().partition(is_directive_file);
        let sources = files::stored(&sources, |bytes| results.put(bytes))?;
        let directives = files::stored(&directives, |bytes| results.put(bytes))?;
        let (name, tool) = (known.map_or_else(|| name.to_owned(), |known| known.name), tool.to_owned());
        let case = Case { id, name, program, tool, sources, directives, flags, top, reduced_from, recipe };
        results.record(vec![Record::Case(case.clone())])?;
        Ok(case)
    }

    /// A verdict from this very build of the tool. A timeout stands unless the limit has been raised.
    pub fn finished_run(&self, case: &Case, tool: &Tool) -> Option<ReadRun> {
        let (_, fingerprint) = self.installed(&case.tool, tool.version())?;
        let has_more_time = |read: &ReadRun| {
            let limit = self.workbench.pin.timeout.map(|limit| limit.as_millis());
            read.reading.outcome == Outcome::Timeout && limit > read.run.seen.milliseconds.map(u128::from)
        };
        let stands = |read: &ReadRun| {
            read.run.fingerprint == Some(fingerprint) && read.reading.outcome != Outcome::Infrastructure
        };
        self.read(case.id, tool.version()).filter(|read| stands(read) && !has_more_time(read))
    }

    /// Runs a case on a version and records the run, unless that has been done.
    pub fn observe(
        &self,
        case: &Case,
        experiment: &Experiment,
        tool: &Tool,
        execution: Execution,
    ) -> Result<ReadRun, CampaignError> {
        if let Some(read) = self.finished_run(case, tool) {
            return Ok(read);
        }
        let run = experiment.run(Change { version: Some(tool), execution, ..Change::default() })?;
        self.record(case, tool, &run, None)
    }

    /// Runs a case that passed again, until it fails or has had this many repeats. Returns the runs made.
    pub fn repeat(
        &self,
        case: &Case,
        experiment: &Experiment,
        tool: &Tool,
        repeats: u32,
    ) -> Result<Vec<ReadRun>, CampaignError> {
        let mut made = Vec::new();
        for label in (1..=repeats).map(|number| Some(number.to_string())) {
            let Some(counted) = self.finished_run(case, tool).filter(|read| read.reading.outcome == Outcome::Pass)
            else {
                break;
            };
            let is_it = |run: &Run| {
                (&run.version, run.fingerprint, &run.repeat) == (&counted.run.version, counted.run.fingerprint, &label)
            };
            if !self.results().dossiers[&case.id].runs.iter().any(|read| is_it(&read.run)) {
                let run = experiment.run(Change { version: Some(tool), ..Change::default() })?;
                made.push(self.record(case, tool, &run, label)?);
            }
        }
        Ok(made)
    }

    pub fn record(
        &self,
        case: &Case,
        tool: &Tool,
        run: &ToolRun,
        repeat: Option<String>,
    ) -> Result<ReadRun, CampaignError> {
        let fingerprint = self.installed(&case.tool, tool.version()).map(|(_, fingerprint)| fingerprint);
        let mut log = run.log.clone();
        if log.len() > LONGEST_LOG {
            log.splice(LONGEST_LOG / 2..log.len() - LONGEST_LOG / 2, *b"\nnub: the middle of this log is left out\n");
        }
        let mut results = self.results();
        let is_telling = run.outcome != Outcome::Pass;
        let seen = Observation {
            outcome: Some(run.outcome),
            exit: Some(run.exit.into()),
            log: (is_telling && !log.is_empty()).then(|| results.put(&log)).transpose()?,
            stage: tool.last_step(run).filter(|_| is_telling).map(str::to_owned),
            expected: run.expected.clone().filter(|_| is_telling),
            actual: run.actual.clone().filter(|actual| is_telling || actual.starts_with(NOT_VALIDATED)),
            executed: run.executed,
            milliseconds: Some(run.elapsed().as_millis() as u64),
            ..Observation::default()
        };
        let version = tool.version().to_owned();
        results.record(vec![Record::Run(Run { case: case.id, version, fingerprint, repeat, seen })])?;
        let recorded = results.dossiers.get(&case.id).and_then(|dossier| dossier.runs.last());
        Ok(recorded.expect("the run was just recorded").clone())
    }
}
