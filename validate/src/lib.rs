//! The meaning of P4 programs as SMT terms: whether two agree, and what packets one puts out.
//!
//! Nothing here starts a process. The preprocessor and the solver run through the runner that it is handed.

mod black_box;
mod comparison;
mod counterexample;
mod dumps;
mod equivalence;
mod error;
mod loading;
mod meaning;
mod semantics;
mod solver;
mod switch;
mod term;

use std::time::Duration;

use nub_languages::p4::includes::Preprocessor;
use nub_model::SourceFile;

pub use crate::comparison::{Comparison, Verdict};
pub use crate::counterexample::{Counterexample, Values};
pub use crate::error::Error;
use crate::error::{Result, unsupported};
pub use crate::solver::PROGRAM as SOLVER;
use crate::solver::Solver;
pub use crate::switch::{PacketCheck, PacketTest};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
/// How many paths a derived packet test takes at most.
pub const DEFAULT_PATHS: usize = 32;
/// The semantics recurse as deeply as a program nests and calls.
const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Copy)]
pub struct Validator<'r> {
    pub preprocessor: Preprocessor<'r>,
    /// For a whole comparison or packet test.
    pub timeout: Duration,
}

impl Validator<'_> {
    /// `after` has its own preprocessor, since other files may lie beside it.
    pub fn compare(&self, before: &SourceFile, after: &SourceFile, beside_after: Preprocessor) -> Result<Comparison> {
        with_deep_stack(|| {
            let versions = [loading::load(self.preprocessor, before)?, loading::load(beside_after, after)?];
            comparison::compare(&versions, self.solver())
        })
    }

    /// Compares the source with the first of a compiler's dumps, and each dump with the next. They come in any order.
    pub fn compare_passes(&self, source: &SourceFile, files: &[SourceFile]) -> Result<Comparison> {
        let mut dumps: Vec<&SourceFile> = files.iter().filter(|file| dumps::order(&file.path).is_some()).collect();
        dumps.sort_by_key(|dump| dumps::order(&dump.path));
        if dumps.is_empty() {
            return Err(Error::Input(
                "the compiler left no dumps with names such as `a-FrontEnd_0_Pass.p4`".to_owned(),
            ));
        }
        with_deep_stack(|| {
            let mut versions = vec![loading::load(self.preprocessor, source)?];
            versions.extend(loading::load_dumps(self.preprocessor, dumps)?);
            comparison::compare(&versions, self.solver())
        })
    }

    /// Runs an STF test on nub's own model of a v1model switch. It needs no solver.
    pub fn check_packets(&self, program: &SourceFile, test: &[u8]) -> Result<PacketCheck> {
        self.on_parsed(program, |unit| switch::check(unit, test))
    }

    /// An STF test for a v1model program, with a packet for each of at most `paths` paths.
    pub fn derive_packets(&self, program: &SourceFile, paths: usize) -> Result<PacketTest> {
        self.on_parsed(program, |unit| switch::derive(unit, self.solver(), paths))
    }

    fn on_parsed<T: Send>(
        &self,
        program: &SourceFile,
        work: impl Fn(&nub_languages::p4::Unit) -> Result<T> + Sync,
    ) -> Result<T> {
        with_deep_stack(|| {
            let unit = loading::load(self.preprocessor, program)?.unit;
            loading::syntax_error(&unit).map_or_else(|| work(&unit), unsupported)
        })
    }

    fn solver(&self) -> Solver<'_> {
        Solver::new(self.preprocessor.runner, self.timeout)
    }
}

fn with_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| nub_model::OracleError::Infrastructure(error.into()))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
