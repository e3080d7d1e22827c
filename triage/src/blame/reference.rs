//! Builds an instrumented program with the reference compiler, and runs it.

use std::ffi::OsString;
use std::time::Duration;

use nub_model::{Exit, OracleError, Program};
use nub_oracle::{Invocation, Language, Output, limits};

use crate::experiment::Experiment;

/// For a program whose usual time is not known.
pub const FIRST_LIMIT: Duration = Duration::from_secs(60);
const OUTPUT_LIMIT: usize = 64 << 20;

/// Every run's output, or the log of the step that failed.
pub(super) fn run(
    experiment: &Experiment,
    program: &Program,
    flags: &[&str],
    times: usize,
    limit: Duration,
) -> Result<Result<Vec<Output>, Vec<u8>>, OracleError> {
    let (dialect, workbench) = (experiment.dialect(), experiment.workbench);
    let mut files = program.files.clone();
    let sources: Vec<_> = (0..files.len()).filter(|file| Language::of(&files[*file].path).is_some()).collect();
    let compiler = Language::of_program(program).unwrap_or(Language::C).gcc();
    let mut words = workbench.pin.guards.reference.clone().unwrap_or_else(|| vec![compiler.into()]);
    if let (Some(top), Some(&first)) = (dialect.top.filter(|top| top != "main"), sources.first()) {
        let call = format!("\n#undef main\nint main(void) {{ {top}(); return 0; }}\n");
        files[first].bytes = [&files[first].bytes, call.as_bytes()].concat().into();
        words.push("-Dmain=nub_case_main".into());
    }
    words.extend(dialect.flags.into_iter().chain(flags.iter().map(Into::into)));
    words.extend(sources.iter().map(|file| OsString::from(std::path::Path::new(".").join(&files[*file].path))));
    words.extend(dialect.companions.into_iter().chain(["-pthread", "-lm", "-o", "nub-reference"].map(Into::into)));
    let folder = workbench.sandbox.folder(&files)?;
    let build = folder.run(&folder.invocation(words, limits::FIRST_TIMEOUT).in_english())?;
    if !build.succeeded() {
        return Ok(Err(build.log()));
    }
    let plain = folder.invocation(["./nub-reference"], workbench.pin.timeout.unwrap_or(limit));
    // A sanitizer's report must end the run by a signal, since any exit status may be the program's own.
    let plain = plain.with("ASAN_OPTIONS", "abort_on_error=1:detect_leaks=0").with("UBSAN_OPTIONS", "abort_on_error=1");
    let invocation = Invocation { separate_stderr: true, output_limit: OUTPUT_LIMIT, ..plain };
    let mut outputs = Vec::new();
    for _ in 0..times {
        match folder.run(&invocation)? {
            output @ Output { exit: Exit::Code(_), .. } => outputs.push(output),
            output => {
                return Ok(Err([
                    output.stderr,
                    format!("the reference build {}", nub_oracle::ending(output.exit)).into(),
                ]
                .concat()));
            }
        }
    }
    Ok(Ok(outputs))
}
