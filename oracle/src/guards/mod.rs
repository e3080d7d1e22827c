//! Guards against undefined and unspecified behaviour, cheapest first. What passes them all has one meaning.

mod behaviour;
mod toolchain;
mod warnings;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::sync::LazyLock;
use std::time::Duration;

use bstr::ByteSlice;
use nub_model::{Exit, OracleError, Program};
use regex::bytes::Regex;

pub use behaviour::{Behaviour, ReturnValue};
pub use toolchain::{MissingGuard, Toolchain};

use crate::dialect::{self, Dialect, Language};
use crate::error::Retry;
use crate::limits;
use crate::process::{Invocation, Output};
use crate::sandbox::{Folder, Sandbox};

const FIRST_RUN_LIMIT: Duration = Duration::from_secs(10);
const SHORTEST_RUN_LIMIT: Duration = Duration::from_secs(1);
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It is not a valid program.
    Invalid,
    Undefined,
    /// Two correct builds differ.
    Unspecified,
    Endless,
    /// It compiles, but there is nothing to run.
    NotRunnable,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{} ({guard}): {place_and_cause}", fault.describe())]
pub struct Finding {
    pub fault: Fault,
    pub guard: &'static str,
    pub place_and_cause: String,
    /// The name under which this can be waived.
    pub waiver: Option<String>,
    pub log: Vec<u8>,
}

impl Fault {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Invalid => "does not compile",
            Self::Undefined => "undefined behaviour",
            Self::Unspecified => "unspecified behaviour",
            Self::Endless => "does not end",
            Self::NotRunnable => "cannot be run",
        }
    }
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
        options.run_limit = Some(SHORTEST_RUN_LIMIT.max(behaviour.elapsed * 10));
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

/// One program's pass through the guards.
struct Bench<'a> {
    guards: &'a Guards,
    toolchain: Toolchain,
    folder: Folder<'a>,
    program: &'a Program,
    dialect: &'a Dialect,
}

impl Bench<'_> {
    fn warnings(&self) -> Result<Vec<String>, GuardError> {
        let flags = warnings::flags(self.guards.strict, &self.guards.options.waived);
        let flags: Vec<&str> = flags.iter().map(String::as_str).chain(["-fsyntax-only"]).collect();
        let output = self.compile(&[self.toolchain.clang.clone().into()], &flags, false)?;
        if output.succeeded() {
            return Ok(warnings::named_in(&output.stdout).collect());
        }
        let error = first_report(&output.stdout);
        let name = warnings::named_in(error).next();
        let fault = match name {
            _ if error.starts_with(b"<nub's call") => Fault::NotRunnable,
            Some(_) => Fault::Undefined,
            None => Fault::Invalid,
        };
        Err(finding(fault, "strict warnings", &output.stdout, name.as_deref()))
    }

    fn address_and_undefined(&self) -> Result<Behaviour, GuardError> {
        const GUARD: &str = "undefined-behaviour and address sanitizers";
        let flags = [toolchain::ADDRESS_AND_UNDEFINED, "-fno-sanitize-recover=all", "-ftrivial-auto-var-init=pattern"];
        let output = self.with_clang(&flags)?.map_err(|log| finding(Fault::NotRunnable, "linker", &log, None))?;
        let (fault, report) = match output.exit {
            _ if has_sanitizer_report(&output) => (Fault::Undefined, output.stderr),
            Exit::Code(_) => return Ok(Behaviour::of(output)),
            Exit::TimedOut | Exit::OutOfMemory => (Fault::Endless, format!("it {}", crate::ending(output.exit)).into()),
            other => (Fault::Undefined, format!("it {}", crate::ending(other)).into()),
        };
        Err(finding(fault, GUARD, &report, None))
    }

    /// gcc evaluates arguments in the other order and lays out memory differently, which shows up dependence on either.
    fn reference(&self, expected: &Behaviour) -> Result<(), GuardError> {
        let options = &self.guards.options;
        let mut flags = Vec::new();
        if options.reference.is_none() && !options.waived.contains("aliasing") {
            flags.extend(["-fstrict-aliasing", "-Werror=strict-aliasing", "-Wstrict-aliasing=2"]);
        }
        if self.dialect.flags.iter().any(|flag| flag == "-fno-strict-aliasing") {
            flags.clear();
        }
        let compiler = options.reference.clone().unwrap_or_else(|| vec![self.toolchain.gcc.clone().into()]);
        let output =
            self.build_and_run(&compiler, &flags, &[])?.map_err(|log| match log.contains_str("=strict-aliasing]") {
                true => finding(Fault::Undefined, "strict warnings", &log, Some("aliasing")),
                false => finding(Fault::Invalid, "reference compiler", &log, None),
            })?;
        let second = Behaviour::of(output);
        if second.agrees_with(expected) {
            return Ok(());
        }
        let (name, first, second) = (compiler[0].display(), expected.describe(), second.describe());
        let report = format!("clang's sanitized build and that of {name} differ: {first} against {second}");
        Err(finding(Fault::Unspecified, "reference compiler", report.as_bytes(), None))
    }

    /// This sanitizer exists only for 64 bits, where a 32-bit program may mean something else. So only its reports count.
    fn memory(&self) -> Result<(), GuardError> {
        let width = self.dialect.is_32_bit().then_some("-m64");
        match self.with_clang(&toolchain::MEMORY.into_iter().chain(width).collect::<Vec<_>>())? {
            Ok(output) if output.stderr.contains_str("WARNING: MemorySanitizer") => {
                Err(finding(Fault::Undefined, "memory sanitizer", &output.stderr, Some("memory")))
            }
            Ok(Output { exit: Exit::Code(_), .. }) => Ok(()),
            _ if width.is_some() => Ok(()),
            Ok(output) => Err(finding(Fault::Undefined, "memory sanitizer", &output.stderr, Some("memory"))),
            Err(log) => Err(finding(Fault::Invalid, "memory sanitizer", &log, Some("memory"))),
        }
    }

    /// No sanitizer sees type punning. An optimised build that is wrong only under the aliasing rules does.
    fn aliasing(&self, expected: &Behaviour) -> Result<(), GuardError> {
        static CAN_PUN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\*\s*\)|void\s*\*|\bunion\b|_cast\s*<").expect("valid pattern"));
        let agrees = |flags: &[&str]| {
            Ok::<_, OracleError>(
                self.with_clang(flags)?.is_ok_and(|output| Behaviour::of(output).agrees_with(expected)),
            )
        };
        let can_pun = self.program.files.iter().any(|file| CAN_PUN.is_match(&file.bytes));
        if can_pun && !agrees(&["-O2"])? && agrees(&["-O2", "-fno-strict-aliasing"])? {
            let report = b"its result at -O2 changes with -fno-strict-aliasing, so it reads an object as another type";
            return Err(finding(Fault::Undefined, "aliasing", report, Some("aliasing")));
        }
        Ok(())
    }

    fn with_clang(&self, flags: &[&str]) -> Result<Result<Output, Vec<u8>>, OracleError> {
        let lines = (!self.guards.strict).then_some("-gdwarf-4");
        let lenient = crate::validity::NOT_C.map(|name| format!("-Wno-{name}"));
        let flags =
            ["-w"].into_iter().chain(lines).chain(lenient.iter().map(String::as_str)).chain(flags.iter().copied());
        self.build_and_run(&[self.toolchain.clang.clone().into()], &flags.collect::<Vec<_>>(), self.toolchain.launcher)
    }

    /// The run, or the log of a build that failed.
    fn build_and_run(
        &self,
        compiler: &[OsString],
        flags: &[&str],
        launcher: &[&str],
    ) -> Result<Result<Output, Vec<u8>>, OracleError> {
        let build = self.compile(compiler, flags, true)?;
        if !build.succeeded() {
            return Ok(Err(build.stdout));
        }
        let plain = self.folder.invocation(
            [launcher, &["./nub-guarded"]].concat(),
            self.guards.options.run_limit.unwrap_or(FIRST_RUN_LIMIT),
        );
        let invocation = Invocation { separate_stderr: true, output_limit: OUTPUT_LIMIT, ..plain };
        self.folder.run(&sanitized(invocation, !self.guards.strict)).map(Ok)
    }

    fn compile(&self, compiler: &[OsString], flags: &[&str], links: bool) -> Result<Output, OracleError> {
        let mut words = compiler.to_vec();
        words.extend(self.dialect.flags_for(self.program));
        words.extend(self.dialect.top.is_some().then(|| behaviour::RENAME_MAIN.into()));
        words.extend(flags.iter().map(Into::into));
        words.extend(dialect::sources(self.program).map(dialect::operand));
        if links {
            words.extend(self.dialect.companions.iter().cloned());
            words.extend(["-lm", "-o", "nub-guarded"].map(Into::into));
        }
        self.folder.run(&self.folder.invocation(words, limits::FIRST_TIMEOUT).in_english())
    }
}

/// Source lines in a report cost a tenth of a second, so only a person gets them.
fn sanitized(invocation: Invocation, with_lines: bool) -> Invocation {
    let common = format!("symbolize={}:allow_addr2line=1:color=never", u8::from(with_lines));
    let address = format!("{common}:detect_leaks=0:detect_stack_use_after_return=1:detect_invalid_pointer_pairs=2");
    invocation.in_english().with("ASAN_OPTIONS", address).with("UBSAN_OPTIONS", &common).with("MSAN_OPTIONS", common)
}

fn has_sanitizer_report(output: &Output) -> bool {
    !output.succeeded() && ["runtime error: ", "Sanitizer"].iter().any(|sign| output.stderr.contains_str(sign))
}

/// The line of a log that says what is wrong and where.
fn first_report(log: &[u8]) -> &[u8] {
    let signs = ["runtime error: ", "SUMMARY: ", "undefined reference", "error: "];
    let found = signs.iter().find_map(|sign| log.lines().find(|line| line.contains_str(sign)));
    found.or(log.lines().next()).map_or(log, |line| line.strip_prefix(b"SUMMARY: ").unwrap_or(line))
}

fn finding(fault: Fault, guard: &'static str, log: &[u8], waiver: Option<&str>) -> GuardError {
    static SCRATCH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"/\S*/nub-\w+/\d+/work/(?:\./)?").expect("valid pattern"));
    let log = SCRATCH.replace_all(log, b"");
    let place_and_cause = first_report(&log).to_str_lossy().into_owned();
    Box::new(Finding { fault, guard, place_and_cause, waiver: waiver.map(str::to_owned), log: log.into_owned() }).into()
}
