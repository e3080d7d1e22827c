//! Keeps a valid program valid while a crash or a rejection is reduced.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use bstr::ByteSlice;
use nub_model::{OracleError, Program};

use crate::dialect::{self, Dialect, Language};
use crate::process::Output;
use crate::sandbox::Sandbox;
use crate::{limits, programs};

/// Constraint violations that compilers long accepted with a warning.
pub(crate) const NOT_C: [&str; 4] =
    ["implicit-function-declaration", "implicit-int", "int-conversion", "incompatible-pointer-types"];
/// The hang being reduced may be in this very front end.
const FIRST_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Validity {
    pub(crate) compiler: PathBuf,
    errors: Vec<&'static str>,
    uses_own_check: bool,
    timeout: Duration,
}

impl Validity {
    /// The strictest check that `original` passes, by the first installed compiler that accepts it.
    pub(crate) fn learn(sandbox: &Sandbox, original: &Program, dialect: &Dialect) -> Result<Option<Self>, OracleError> {
        let Some(language) = Language::of_program(original) else { return Ok(None) };
        let uses_own_check = dialect::own_check(original).is_none();
        for compiler in
            [language.gcc(), language.clang()].into_iter().filter_map(|name| programs::versions_of(name).next())
        {
            let errors = if language == Language::C { NOT_C.to_vec() } else { Vec::new() };
            let mut gate = Self { compiler, errors, uses_own_check, timeout: FIRST_TIMEOUT };
            let mut output = gate.compile(sandbox, original, dialect)?;
            if gate.errors.extract_if(.., |name| output.stdout.contains_str(format!("{name}]"))).count() > 0 {
                output = gate.compile(sandbox, original, dialect)?;
            }
            if output.succeeded() {
                return Ok(Some(Self { timeout: limits::timeout_after(output.elapsed), ..gate }));
            }
        }
        Ok(None)
    }

    /// The complaint, if there is one.
    pub(crate) fn check(
        &self,
        sandbox: &Sandbox,
        program: &Program,
        dialect: &Dialect,
    ) -> Result<Option<Vec<u8>>, OracleError> {
        if let Some(problem) = self.uses_own_check.then(|| dialect::own_check(program)).flatten() {
            return Ok(Some(problem.into()));
        }
        let output = self.compile(sandbox, program, dialect)?;
        Ok((!output.succeeded()).then_some(output.stdout))
    }

    fn compile(&self, sandbox: &Sandbox, program: &Program, dialect: &Dialect) -> Result<Output, OracleError> {
        let mut words: Vec<OsString> = vec![self.compiler.clone().into(), "-fsyntax-only".into()];
        let level = |name| if self.errors.contains(&name) { "error=" } else { "no-" };
        if Language::of_program(program) == Some(Language::C) {
            words.extend(NOT_C.map(|name| format!("-W{}{name}", level(name)).into()));
        }
        words.extend(dialect.flags_for(program));
        words.extend(dialect::sources(program).map(dialect::operand));
        let folder = sandbox.folder(&program.files)?;
        folder.run(&folder.invocation(words, self.timeout).in_english())
    }
}
