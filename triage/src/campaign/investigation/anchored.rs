//! Keeps a reduction from slipping to another bug that has the same message, or none.

use std::ffi::OsString;

use nub_model::{Answer, Digest, Oracle, OracleError, Program, Verdict};
use nub_oracle::flags::Flag;
use nub_oracle::{Baseline, OtherFailure, Pinned, Refusal, Test, Tool};

use crate::experiment::{Change, Experiment, Pin, Sighting};

/// What else must stay true of a failing program.
#[derive(Default)]
pub(super) struct Anchor {
    pub passes_on: Vec<Tool>,
    /// A rewrite that ends the failure.
    pub cured_by: Option<String>,
}

impl Anchor {
    pub fn is_set(&self) -> bool {
        !self.passes_on.is_empty() || self.cured_by.is_some()
    }
}

pub(super) struct Anchored<'a> {
    pub test: Pinned,
    pub anchor: &'a Anchor,
    pub experiment: &'a Experiment<'a>,
    pub pin: &'a Pin,
}

impl Anchored<'_> {
    fn holds(&self, program: &Program) -> Result<bool, OracleError> {
        let change = Change { program: Some(program), ..Change::default() };
        for tool in &self.anchor.passes_on {
            if self.experiment.sight(self.pin, Change { version: Some(tool), ..change })?.0 == Sighting::Fails {
                return Ok(false);
            }
        }
        let cures = |name| {
            Ok(self.experiment.cured_by(self.pin, std::slice::from_ref(name), change)? == Some(Sighting::Passes))
        };
        self.anchor.cured_by.as_ref().map_or(Ok(true), cures)
    }
}

impl Oracle for Anchored<'_> {
    fn test(&self, program: &Program) -> Result<Answer, OracleError> {
        self.test_with(program, &self.test.flags())
    }
}

impl Test for Anchored<'_> {
    fn establish(&mut self, original: &Program) -> Result<Result<Baseline, Refusal>, OracleError> {
        self.experiment.workbench.spend()?;
        self.test.establish(original)
    }

    fn fingerprint(&self) -> Digest {
        self.test.fingerprint()
    }

    fn start_round(&self) {
        self.test.start_round();
    }

    fn gates_are_free(&self) -> bool {
        true
    }

    /// Without its flags, a program may pass or fail on other versions for other reasons.
    fn flags(&self) -> Vec<Flag> {
        if self.anchor.is_set() { Vec::new() } else { self.test.flags() }
    }

    fn test_with(&self, program: &Program, flags: &[Flag]) -> Result<Answer, OracleError> {
        let workbench = self.experiment.workbench;
        workbench.spend()?;
        let flags = if self.anchor.is_set() { &self.test.flags() } else { flags };
        let answer = self.test.test_with(program, flags).inspect_err(|_| workbench.refund())?;
        match answer.verdict {
            Verdict::Gated => workbench.refund(),
            Verdict::Interesting if !self.holds(program)? => return Ok(Verdict::Uninteresting.into()),
            _ => {}
        }
        Ok(answer)
    }

    fn command(&self, flags: &[Flag]) -> Vec<OsString> {
        self.test.command(flags)
    }

    fn other_failures(&self) -> Vec<OtherFailure> {
        self.test.other_failures()
    }
}
