//! Guards against undefined and unspecified behaviour, cheapest first. What passes them all has one meaning.

mod behaviour;
mod bench;
mod finding;
mod toolchain;
mod warnings;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::time::Duration;

use nub_model::{OracleError, Program};

pub use behaviour::{Behaviour, ReturnValue};
pub use finding::{Fault, Finding};
pub use toolchain::{MissingGuard, Toolchain};

use crate::dialect::{self, Dialect, Language};
use crate::error::Retry;
use crate::sandbox::Sandbox;
use bench::Bench;
use finding::finding;

pub(crate) const OUTPUT_LIMIT: usize = 64 << 20;

#[derive(Clone, Debug, Default)]
pub struct GuardOptions {
    /// A compiler command whose build must agree with the sanitized one. By default gcc.
    pub reference: Option<Vec<OsString>>,
    /// Warnings by name, and the guards `own`, `memory` and `aliasing`.
    pub waived: BTreeSet<String>,
    /// Longer than this is an endless loop.
    pub run_limit: Option<Duration>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum GuardError {
    #[error(transparent)]
    Found(#[from] Box<Finding>),
    #[error(transparent)]
    Missing(#[from] MissingGuard),
    #[error(transparent)]
    Oracle(#[from] OracleError),
}

#[derive(Clone)]
pub struct Guards {
    sandbox: Sandbox,
    options: GuardOptions,
    /// Set once the original is known, to hold candidates to its standard.
    strict: bool,
}

impl Guards {
    pub fn new(sandbox: &Sandbox, options: GuardOptions) -> Self {
        Self { sandbox: sandbox.clone(), options, strict: false }
    }

    /// The compilers that guard C programs.
    pub fn toolchain(&self, is_32_bit: bool) -> Result<Result<Toolchain, MissingGuard>, OracleError> {
        Toolchain::find(&self.sandbox, Language::C, is_32_bit)
    }

    /// A missing guard is an error.
    pub fn check(&self, program: &Program, dialect: &Dialect) -> Result<Result<Behaviour, Box<Finding>>, OracleError> {
        Retry::ONLY_LOST_NODES.run(|| match self.inspect(program, dialect) {
            Ok((behaviour, _)) => Ok(Ok(behaviour)),
            Err(GuardError::Found(finding)) => Ok(Err(finding)),
            Err(GuardError::Missing(missing)) => Err(OracleError::Infrastructure(missing.into())),
            Err(GuardError::Oracle(error)) => Err(error),
        })
    }

    /// Checks an original, and returns guards for its candidates: quicker to give up on a loop, and refusing any
    /// doubtful warning that the original does not draw.
    pub(crate) fn learn(&self, original: &Program, dialect: &Dialect) -> Result<(Behaviour, Self), GuardError> {
        let (behaviour, doubts) = self.inspect(original, dialect)?;
        let mut options = self.options.clone();
        options.waived.extend(doubts);
        options.run_limit = Some(crate::limits::run_limit_after(behaviour.elapsed));
        Ok((behaviour, Self { sandbox: self.sandbox.clone(), options, strict: true }))
    }

    fn inspect(&self, program: &Program, dialect: &Dialect) -> Result<(Behaviour, Vec<String>), GuardError> {
        let Some(language) = Language::of_program(program) else {
            return Err(finding(Fault::NotRunnable, "file name", b"only C and C++ files can be run natively", None));
        };
        let wanted = |guard: &str| !self.options.waived.contains(guard);
        if let Some(problem) = wanted("own").then(|| dialect::own_check(program)).flatten() {
            return Err(finding(Fault::Invalid, "nub's own check", problem.as_bytes(), Some("own")));
        }
        let toolchain = Toolchain::find(&self.sandbox, language, dialect.is_32_bit())??;
        let whole = dialect.top.as_ref().map_or_else(|| program.clone(), |top| behaviour::with_harness(program, top));
        let folder = self.sandbox.folder(&whole.files)?;
        let bench = Bench { guards: self, toolchain, folder, program: &whole, dialect };

        let doubts = bench.warnings()?;
        let expected = bench.address_and_undefined()?;
        bench.reference(&expected)?;
        if wanted("memory") {
            bench.memory()?;
        }
        if wanted("aliasing") {
            bench.aliasing(&expected)?;
        }
        Ok((expected, doubts))
    }
}
