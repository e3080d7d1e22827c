//! One program's pass through the compilers and sanitizers.

use std::ffi::OsString;
use std::sync::LazyLock;
use std::time::Duration;

use bstr::ByteSlice;
use nub_model::{Exit, OracleError, Program};
use regex::bytes::Regex;

use super::finding::{finding, first_report};
use super::{Behaviour, Fault, GuardError, Guards, OUTPUT_LIMIT, Toolchain, behaviour, toolchain, warnings};
use crate::dialect::{self, Dialect};
use crate::limits;
use crate::process::{Invocation, Output};
use crate::sandbox::Folder;

const FIRST_RUN_LIMIT: Duration = Duration::from_secs(10);

pub(super) struct Bench<'a> {
    pub(super) guards: &'a Guards,
    pub(super) toolchain: Toolchain,
    pub(super) folder: Folder<'a>,
    pub(super) program: &'a Program,
    pub(super) dialect: &'a Dialect,
}

impl Bench<'_> {
    pub(super) fn warnings(&self) -> Result<Vec<String>, GuardError> {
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

    pub(super) fn address_and_undefined(&self) -> Result<Behaviour, GuardError> {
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
    pub(super) fn reference(&self, expected: &Behaviour) -> Result<(), GuardError> {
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
    pub(super) fn memory(&self) -> Result<(), GuardError> {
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
    pub(super) fn aliasing(&self, expected: &Behaviour) -> Result<(), GuardError> {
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
pub(super) fn sanitized(invocation: Invocation, with_lines: bool) -> Invocation {
    let common = format!("symbolize={}:allow_addr2line=1:color=never", u8::from(with_lines));
    let address = format!("{common}:detect_leaks=0:detect_stack_use_after_return=1:detect_invalid_pointer_pairs=2");
    invocation.in_english().with("ASAN_OPTIONS", address).with("UBSAN_OPTIONS", &common).with("MSAN_OPTIONS", common)
}

fn has_sanitizer_report(output: &Output) -> bool {
    !output.succeeded() && ["runtime error: ", "Sanitizer"].iter().any(|sign| output.stderr.contains_str(sign))
}
