//! A command as the user typed it, with no script around it.

mod probe;
mod surroundings;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use nub_model::{Digest, Exit, OracleError, Outcome, Program};
use nub_signatures::classify;

use crate::dialect::{DataModel, Dialect, Language, PlainChar};
use crate::error::Retry;
use crate::flags::{self, Flag};
use crate::guards::OUTPUT_LIMIT;
use crate::process::Invocation;
use crate::sandbox::Sandbox;
use crate::subject::{Conditions, Run, Subject};
use crate::test::Refusal;
use crate::{limits, programs};
use surroundings::Surroundings;

pub const EXE: &str = "{exe}";
const BUILT: &str = "./nub-built";

#[derive(Clone, Debug, Default)]
pub struct CommandOptions {
    /// Where each of the program's files lives, as the user typed it.
    pub homes: Vec<PathBuf>,
    /// The command builds [`EXE`], which is then run and compared with a reference.
    pub wrong_code: bool,
    /// An emulator or simulator for [`EXE`], which is appended if it is not among these words.
    pub runner: Vec<OsString>,
    /// By default found by building a probe with the command.
    pub data_model: Option<DataModel>,
}

pub struct Command {
    sandbox: Sandbox,
    program: PathBuf,
    /// The words in order, each group with whether it may be dropped.
    groups: Vec<(Flag, bool)>,
    surroundings: Surroundings,
    options: CommandOptions,
    plain_char: Option<PlainChar>,
}

impl Command {
    pub fn new(
        sandbox: &Sandbox,
        words: &[OsString],
        original: &Program,
        mut options: CommandOptions,
    ) -> Result<Self, Refusal> {
        let (name, arguments) = words.split_first().ok_or_else(|| Refusal::certain("the command is empty"))?;
        let program = find(name)?;
        if let Some(emulator) = options.runner.first_mut().filter(|word| *word != EXE) {
            *emulator = find(emulator)?.into();
        }
        if !options.runner.iter().any(mentions_exe) {
            options.runner.push(EXE.into());
        }
        let surroundings = Surroundings::survey(&[words, &options.runner].concat(), &options.homes, original)
            .map_err(|error| Refusal::certain(format!("cannot read the current folder: {error}")))?;
        let is_essential = |word: &OsStr| surroundings.is_named_in(word) || mentions_exe(word);
        let rest =
            flags::group(arguments, |word| is_essential(word) || Path::new(word).is_file()).into_iter().map(|group| {
                let is_droppable = flags::is_option(&group[0]) && !group.iter().any(|word| is_essential(word));
                (group, is_droppable)
            });
        let groups = [(vec![name.clone()], false)].into_iter().chain(rest).collect();
        Ok(Self { sandbox: sandbox.clone(), program, groups, surroundings, options, plain_char: None })
    }

    fn run_once(&self, program: &Program, conditions: &Conditions) -> Result<Run, OracleError> {
        let folder = self.sandbox.folder(&[])?;
        let here = self.surroundings.furnish(&folder, program)?;
        let invocation = |words: &[OsString], step: usize, timeout: Duration| {
            let words = words.iter().map(|word| with_exe(&self.surroundings.relocate(word, &folder), BUILT));
            let timeout = conditions.timeouts.get(step).copied().unwrap_or(timeout);
            Invocation { folder: here.clone(), ..folder.invocation(words, timeout).in_english() }
        };
        let mut words = self.groups_with(conditions.flags).concat();
        words[0] = self.program.clone().into();
        let build = folder.run(&invocation(&words, 0, limits::FIRST_TIMEOUT))?;
        let mut run = Run::default();
        run.add_step(&build);
        run.classify_as(classify(&run.log, build.exit));

        let runs_it = self.options.wrong_code && run.outcome == Outcome::Pass;
        if let Some(expected) = if runs_it { (conditions.expected)()? } else { None } {
            if !here.join(BUILT).exists() {
                run.conclude(Outcome::Fail, format!("the command did not write {EXE}"));
                return Ok(run);
            }
            let is_native = self.options.runner == [EXE];
            let timeout = if is_native { limits::timeout_after(expected.elapsed) } else { limits::FIRST_TIMEOUT };
            let plain = invocation(&self.options.runner, 1, timeout);
            let output = folder.run(&Invocation { separate_stderr: true, output_limit: OUTPUT_LIMIT, ..plain })?;
            run.add_step(&output);
            run.executed = output.exit != Exit::NotStarted;
            run.compare_output(&expected, output);
        }
        Ok(run)
    }

    fn groups_with(&self, kept: &[Flag]) -> Vec<Flag> {
        let mut kept = kept.iter().peekable();
        let stays = |(group, is_droppable): &&(Flag, bool)| !is_droppable || kept.next_if_eq(&group).is_some();
        self.groups.iter().filter(stays).map(|(group, _)| group.clone()).collect()
    }

    /// Other sources, objects and libraries in the command, which the reference needs too.
    fn companions(&self, groups: &[Flag]) -> Vec<OsString> {
        let is_source = |word: &OsStr| Language::of(Path::new(word)).is_some() && !self.surroundings.is_named_in(word);
        let companion = |group: &Flag| match &group[..] {
            [word] if is_source(word) => Path::new(word).canonicalize().ok().map(Into::into),
            [word] if word.as_bytes().starts_with(b"-l") => Some(word.clone()),
            _ => None,
        };
        groups.iter().filter_map(companion).collect()
    }
}

fn find(name: &OsStr) -> Result<PathBuf, Refusal> {
    programs::find(name).ok_or_else(|| {
        let cause = match name.as_bytes() {
            text if text.contains(&b' ') => Some("no shell reads the command; leave out the quotes, or use `sh -c`"),
            text if text.contains(&b'=') => Some("no shell reads the command; put `env` before a variable"),
            _ => None,
        };
        let likely_causes = cause.map(str::to_owned).into_iter().collect();
        Refusal { likely_causes, ..Refusal::certain(format!("`{}` is not an installed program", name.display())) }
    })
}

fn mentions_exe(word: impl AsRef<OsStr>) -> bool {
    word.as_ref().as_bytes().contains_str(EXE)
}

fn with_exe(word: &OsStr, name: &str) -> OsString {
    OsString::from_vec(word.as_bytes().replace(EXE, name))
}

impl Subject for Command {
    fn run(&self, program: &Program, conditions: &Conditions) -> Result<Run, OracleError> {
        Retry::default().until_verdict(|| self.run_once(program, conditions))
    }

    fn compares(&self) -> bool {
        self.options.wrong_code
    }

    fn prepare_to_compare(&mut self, original: &Program) -> Result<Option<Refusal>, OracleError> {
        let types = probe::types(self, original)?;
        self.plain_char = types.as_ref().map(|types| types.plain_char);
        self.options.data_model = self.options.data_model.or(types.as_ref().and_then(|types| types.model));
        let (reason, advice) = match types {
            _ if self.options.data_model.is_some() => return Ok(None),
            Some(_) => (
                "the target's int does not have 32 bits and the reference's does, so results can differ for no fault",
                "to go on anyway, give --data-model, and check the result for arithmetic that needs 32 bits",
            ),
            None => (
                "the target's type sizes are unknown: the command could not build and run a `main` that reports them",
                "give them with --data-model ilp32 or --data-model lp64",
            ),
        };
        Ok(Some(Refusal { likely_causes: vec![advice.to_owned()], ..Refusal::certain(reason) }))
    }

    fn dialect(&self, flags: &[Flag]) -> Dialect {
        let groups = self.groups_with(flags);
        // The flags may sit inside shell text, as in `sh -c 'cc -Iinclude a.c'`.
        let texts = groups
            .iter()
            .filter(|group| group[0] == "-c")
            .filter_map(|group| shlex::bytes::split(group.get(1)?.as_bytes()));
        let inner: Vec<OsString> = texts.flatten().map(OsString::from_vec).collect();
        let all = [groups.clone(), flags::group(&inner, |_| true)].concat();
        let mut dialect = Dialect::new(&all, &self.options.homes, self.options.data_model).with_char(self.plain_char);
        let is_p4 = self.options.homes.iter().any(|home| home.extension().is_some_and(|ending| ending == "p4"));
        dialect.flags.extend(is_p4.then(|| crate::p4include::flag(&self.program)).flatten());
        Dialect { companions: self.companions(&groups), ..dialect }
    }

    fn flags(&self) -> Vec<Flag> {
        self.groups.iter().filter(|(_, is_droppable)| *is_droppable).map(|(group, _)| group.clone()).collect()
    }

    fn command(&self, flags: &[Flag]) -> Vec<OsString> {
        self.groups_with(flags).concat().iter().map(|word| with_exe(word, "a.out")).collect()
    }

    fn fingerprint(&self) -> Digest {
        Digest::of(format!("{:?} {:?} {}", self.groups, self.options, programs::stamp(&self.program)).as_bytes())
    }
}
