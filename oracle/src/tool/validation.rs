//! The steps that judge a P4 compiler by what the program means: pass dumps and derived packet tests.

use std::path::Path;

use nub_languages::p4::includes::Preprocessor;
use nub_model::{OracleError, Outcome, Program, SourceFile};
use nub_validate::{Comparison, DEFAULT_PATHS, DEFAULT_TIMEOUT, Error, Validator, Values, Verdict};

use super::ToolSubject;
use super::staging::Stage;
use super::steps::{matching_files, run_alone};
use crate::error::infrastructure;
use crate::flags::Flag;
use crate::sandbox::Folder;
use crate::subject::{Run, Subject, wrong_result};

/// Starts the actual result of a P4 run that passed without being judged. The reason follows.
pub const NOT_VALIDATED: &str = "not validated: ";
const SAME: &str = "the same meaning after each pass";

/// The dumps that a step has left in its folder.
fn read_dumps(folder: &Folder, pattern: &str) -> Result<Vec<SourceFile>, OracleError> {
    let read = |name| match std::fs::read(folder.path().join(&name)) {
        Ok(bytes) => Ok(SourceFile::new(name, bytes)),
        Err(error) => Err(infrastructure("cannot read a dump", error)),
    };
    matching_files(folder.path(), pattern).into_iter().map(read).collect()
}

impl ToolSubject {
    /// Runs only the step that dumps each pass. `None` if the profile has none; the run if that step fails.
    pub fn dumps(&self, program: &Program) -> Result<Option<Result<Vec<SourceFile>, Run>>, OracleError> {
        let mut steps = self.tool.profile().steps.iter();
        let Some((step, pattern)) = steps.find_map(|step| Some((step, step.dumps.as_ref()?))) else { return Ok(None) };
        let (run, folder) = run_alone(self, program, step)?;
        Ok(Some(if run.outcome == Outcome::Pass { Ok(read_dumps(&folder, pattern)?) } else { Err(run) }))
    }
}

pub(super) struct Judge<'a> {
    pub subject: &'a ToolSubject,
    pub stage: &'a Stage<'a>,
    pub folder: &'a Folder<'a>,
    pub flags: &'a [Flag],
}

impl Judge<'_> {
    fn consult<T>(
        &self,
        run: &mut Run,
        ask: impl FnOnce(Validator, &SourceFile) -> Result<T, Error>,
    ) -> Result<Option<T>, OracleError> {
        let (flags, files) = (self.subject.dialect(self.flags).flags, self.stage.files());
        let name = self.stage.sources().next().unwrap_or_default();
        let Some(source) = files.iter().find(|file| file.path == name) else { return Ok(None) };
        let preprocessor = Preprocessor { runner: &self.subject.sandbox, flags: &flags, files: &files };
        match ask(Validator { preprocessor, timeout: DEFAULT_TIMEOUT }, source) {
            Ok(answer) => Ok(Some(answer)),
            Err(Error::Runner(error)) => Err(error),
            Err(error) => {
                leave_unjudged(run, &error.to_string());
                Ok(None)
            }
        }
    }

    /// Whether there is a test.
    pub fn write_packets(&self, name: &str, run: &mut Run) -> Result<bool, OracleError> {
        let test = self.consult(run, |validator, source| validator.derive_packets(source, DEFAULT_PATHS))?;
        test.map_or(Ok(false), |test| self.folder.write(Path::new(name), test.text.as_bytes()).map(|()| true))
    }

    pub fn compare_dumps(&self, pattern: &str, run: &mut Run) -> Result<(), OracleError> {
        let dumps = read_dumps(self.folder, pattern)?;
        let found = self.consult(run, |validator, source| validator.compare_passes(source, &dumps))?;
        let Some(Comparison { verdict, pass, counterexample, reason, .. }) = found else { return Ok(()) };
        let reason = reason.unwrap_or_default();
        run.executed = verdict != Verdict::Unknown;
        let title = match (verdict, counterexample) {
            (Verdict::Equivalent, _) => {
                run.compared(SAME.to_owned(), SAME.to_owned(), None);
                return Ok(());
            }
            (Verdict::Unknown, _) => {
                leave_unjudged(run, &reason);
                return Ok(());
            }
            (Verdict::Differs, Some(example)) => {
                run.remark(&format!("input of {}: {}", example.block, listed(&example.input)));
                run.compared(listed(&example.before), listed(&example.after), Some(&wrong_result()));
                wrong_result()
            }
            (Verdict::Differs, None) => {
                run.remark(&format!("in the dump, {reason}"));
                "dump that does not parse".to_owned()
            }
        };
        // A stored log is read again later, so the signature comes from the log.
        let start = run.log.len();
        run.remark(&format!("{title} after pass: {}", pass.unwrap_or_default()));
        run.classify_as(self.subject.tool.classifier().classify(&run.log[start..], run.exit));
        Ok(())
    }
}

fn listed(values: &Values) -> String {
    values.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
}

/// What nub cannot judge is no failure of the tool.
fn leave_unjudged(run: &mut Run, reason: &str) {
    let text = format!("{NOT_VALIDATED}{reason}");
    run.remark(&text);
    run.actual = Some(text);
}
