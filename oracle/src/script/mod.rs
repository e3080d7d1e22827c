//! A user's test, run as C-Reduce runs it: no arguments, a fresh folder, and exit status 0 for "still fails".

mod diagnosis;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use nub_model::{Answer, Digest, Exit, Oracle, OracleError, Outcome, Program, Verdict};
use nub_signatures::{Classification, Classifier, classify};

use crate::error::{Retry, infrastructure};
use crate::flags::{self, Flag};
use crate::leftovers::{Leftovers, is_elf};
use crate::process::Output;
use crate::sandbox::{Folder, Sandbox};
use crate::test::{Baseline, Refusal, Test};
use crate::{limits, programs, words};

#[derive(Clone, Debug)]
pub enum ScriptSource {
    File(PathBuf),
    Text { shell: OsString, text: OsString },
}

#[derive(Clone, Debug, Default)]
pub struct ScriptOptions {
    /// Where each of the program's files lives, as the user typed it.
    pub homes: Vec<PathBuf>,
    /// By default derived from the first run.
    pub timeout: Option<Duration>,
    /// Candidates on which the script exits with this status are saved in `nub_extra_<n>` in the current folder.
    pub also_interesting: Option<i32>,
    /// Take the original as failing without running it.
    pub trust_original: bool,
}

pub struct Script {
    sandbox: Sandbox,
    source: ScriptSource,
    words: Vec<OsString>,
    /// Empty for a compiled test.
    text: Vec<u8>,
    options: ScriptOptions,
    timeout: Duration,
    first: FirstRun,
    /// The script has failed after leaving all that the original left, so leaving less means that it stopped early.
    failed_at_the_end: AtomicBool,
    failed_at_the_end_before_this_round: AtomicBool,
}

#[derive(Default)]
struct FirstRun {
    left: BTreeSet<PathBuf>,
    had_compile_errors: bool,
}

struct Trial {
    output: Output,
    log: Vec<u8>,
    left: BTreeSet<PathBuf>,
    left_executable: bool,
}

impl Script {
    pub fn new(sandbox: &Sandbox, source: ScriptSource, options: ScriptOptions) -> Result<Self, Refusal> {
        let (words, text) = match &source {
            ScriptSource::File(path) => load(path)?,
            ScriptSource::Text { shell, text } => {
                (vec![shell.clone(), "-c".into(), text.clone()], text.as_encoded_bytes().to_vec())
            }
        };
        if !options.trust_original {
            diagnosis::check_for_absolute_paths(&text, &options.homes)?;
        }
        Ok(Self {
            sandbox: sandbox.clone(),
            source,
            words,
            text,
            timeout: options.timeout.unwrap_or(if options.trust_original {
                limits::FIRST_TIMEOUT
            } else {
                Duration::MAX
            }),
            options,
            first: FirstRun::default(),
            failed_at_the_end: AtomicBool::new(false),
            failed_at_the_end_before_this_round: AtomicBool::new(false),
        })
    }

    fn run(&self, program: &Program) -> Result<Trial, OracleError> {
        let folder = self.sandbox.folder(&program.files)?;
        self.furnish(&folder, program).map_err(|error| infrastructure("cannot prepare a test folder", error))?;
        let output = folder.run(&folder.invocation(&self.words, self.timeout))?;
        let leftovers = Leftovers::list(folder.path(), program);
        let mut log = output.log();
        leftovers.append_logs(&mut log);
        Ok(Trial { output, log, left_executable: leftovers.has_native_executable(), left: leftovers.names })
    }

    /// C-Reduce puts `sub/a.c` at `a.c` and C-Vise at `sub/a.c`. A link serves scripts written for either.
    fn furnish(&self, folder: &Folder, program: &Program) -> std::io::Result<()> {
        for (file, home) in program.files.iter().zip(&self.options.homes) {
            let (placed, as_typed) = (folder.path().join(&file.path), folder.path().join(home));
            if programs::is_executable(home) {
                fs::set_permissions(&placed, fs::Permissions::from_mode(0o755))?;
            }
            let stays_inside = home.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
            if stays_inside && !as_typed.exists() && as_typed.parent().is_some_and(|up| fs::create_dir_all(up).is_ok())
            {
                std::os::unix::fs::symlink(placed, as_typed)?;
            }
        }
        Ok(())
    }

    fn judge(&self, trial: &Trial) -> Result<Verdict, OracleError> {
        if trial.output.succeeded() {
            return Ok(Verdict::Interesting);
        }
        let found = classify(&trial.log, Exit::Code(1));
        if found.outcome == Outcome::Infrastructure || trial.output.exit == Exit::NotStarted {
            let cause = if found.outcome == Outcome::Infrastructure { &found.signature.title } else { "it is gone" };
            return Err(infrastructure("the test could not do its work", cause));
        }
        if trial.left.is_superset(&self.first.left) {
            self.failed_at_the_end.store(true, Relaxed);
        }
        let left_less = trial.left.len() < self.first.left.len() && trial.left.is_subset(&self.first.left);
        let stopped_early = left_less && self.failed_at_the_end_before_this_round.load(Relaxed);
        let did_not_compile = found.outcome == Outcome::Reject && !self.first.had_compile_errors;
        Ok(if stopped_early || did_not_compile { Verdict::Gated } else { Verdict::Uninteresting })
    }

    /// `CREDUCE_INCLUDE_PATH`, and the include folders that the script spells out.
    fn include_flags(&self) -> Vec<OsString> {
        let listed = std::env::var_os("CREDUCE_INCLUDE_PATH").unwrap_or_default();
        let listed = std::env::split_paths(&listed).filter_map(|folder| std::path::absolute(folder).ok());
        let spelled: Vec<OsString> = words::split(&self.text).map(Into::into).collect();
        let spelled =
            flags::group(&spelled, |_| true).into_iter().filter(|flag| flag[0].as_encoded_bytes().starts_with(b"-I"));
        let mut flags: Vec<Flag> = listed.map(|folder| vec!["-I".into(), folder.into()]).chain(spelled).collect();
        flags.dedup();
        let mut words = flags::semantic(&flags, self.sandbox.root());
        words.retain(|word| word.as_encoded_bytes().starts_with(b"-I/"));
        words
    }
}

fn load(typed: &Path) -> Result<(Vec<OsString>, Vec<u8>), Refusal> {
    let path = if typed.is_file() { std::path::absolute(typed).ok() } else { programs::find(typed) };
    let path = path.ok_or_else(|| Refusal::certain(format!("there is no test named {}", typed.display())))?;
    if !programs::is_executable(&path) {
        return Err(diagnosis::not_executable(typed));
    }
    if is_elf(&path) {
        return Ok((vec![path.into()], Vec::new()));
    }
    let text =
        fs::read(&path).map_err(|error| Refusal::certain(format!("cannot read {}: {error}", typed.display())))?;
    diagnosis::check_encoding(typed, &text)?;
    // C-Reduce starts the test from a shell, which runs a file with no `#!` itself.
    let shell = (!text.starts_with(b"#!")).then(|| "/bin/sh".into());
    Ok((shell.into_iter().chain([path.into()]).collect(), text))
}

fn save_extra(program: &Program) -> std::io::Result<()> {
    for number in 0.. {
        let folder = PathBuf::from(format!("nub_extra_{number:05}"));
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => continue,
            result => result?,
        }
        for file in &program.files {
            let path = folder.join(&file.path);
            fs::create_dir_all(path.parent().unwrap_or(&folder))?;
            fs::write(path, &file.bytes)?;
        }
        break;
    }
    Ok(())
}

impl Oracle for Script {
    fn test(&self, program: &Program) -> Result<Answer, OracleError> {
        Retry::default().run(|| {
            let trial = self.run(program)?;
            if self.options.also_interesting.map(Exit::Code) == Some(trial.output.exit) {
                save_extra(program).map_err(|error| infrastructure("cannot save a variant", error))?;
            }
            Ok(Answer { verdict: self.judge(&trial)?, log: trial.log })
        })
    }
}

impl Test for Script {
    fn establish(&mut self, original: &Program) -> Result<Result<Baseline, Refusal>, OracleError> {
        let unknown = Baseline { compiler_flags: self.include_flags(), ..Baseline::default() };
        if self.options.trust_original {
            return Ok(Ok(unknown));
        }
        let Trial { output, log, left, left_executable } = Retry::default().run(|| self.run(original))?;
        if !output.succeeded() {
            return Ok(Err(diagnosis::explain(&self.text, original, output.exit, log)));
        }
        self.timeout = self.options.timeout.unwrap_or(limits::timeout_after(output.elapsed));
        let rejected = Classifier::default().describe(&log, None, Outcome::Reject);
        self.first = FirstRun { left, had_compile_errors: rejected != Classification::bare(Outcome::Reject) };
        Ok(Ok(Baseline { log, elapsed: output.elapsed, executes: left_executable.then_some(true), ..unknown }))
    }

    fn fingerprint(&self) -> Digest {
        let stamp = if self.text.is_empty() { programs::stamp(Path::new(&self.words[0])) } else { String::new() };
        let settings = format!("{stamp} {:?}", self.options.timeout);
        Digest::of_parts(self.words.iter().map(|word| word.as_encoded_bytes()).chain([&self.text, settings.as_bytes()]))
    }

    fn start_round(&self) {
        self.failed_at_the_end_before_this_round.store(self.failed_at_the_end.load(Relaxed), Relaxed);
    }

    fn command(&self, _flags: &[Flag]) -> Vec<OsString> {
        match &self.source {
            ScriptSource::File(path) if path.is_file() && path.components().count() == 1 => {
                vec![Path::new(".").join(path).into()]
            }
            ScriptSource::File(path) => vec![path.into()],
            ScriptSource::Text { .. } => self.words.clone(),
        }
    }
}
