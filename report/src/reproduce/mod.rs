//! How to show a bug without nub: the commands, and what proves that it showed.

mod script;

use std::collections::BTreeMap;
use std::path::Path;

use nub_model::{Exit, Outcome, Program, SourceFile};
use nub_oracle::{Comparison, Recipe, RecipeStep, Toolbox, limits};
use nub_triage::campaign::ReadRun;
use nub_triage::campaign::overview::Bug;

use crate::entry::language;
use crate::log::Log;
use crate::privacy::Redactor;
use crate::text::one_line;
pub use script::script;

pub const SCRIPT: &str = "reproduce.sh";
pub const CASE_FOLDER: &str = "case";

pub struct Plan {
    pub origin: Origin,
    /// Its files have moved to the entry.
    recipe: Recipe,
    /// A source that the command names and the store lacks.
    pub missing: Option<String>,
    proof: Proof,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Recorded,
    Log,
    ProfileForImport,
    ChangedProfile,
    BuildOnly,
    Guess,
}

impl Origin {
    pub fn caveat(self) -> Option<&'static str> {
        match self {
            Self::Recorded => None,
            Self::Log => Some("This is the command that the log quotes."),
            Self::ProfileForImport => Some("The original command is not known. This is how nub would run the tool."),
            Self::ChangedProfile => {
                Some("The tool or its profile has changed since the run, so this may differ from it.")
            }
            Self::BuildOnly => Some("This only builds the program, which was then run on a board or simulator."),
            Self::Guess => Some("The original command is not known. This is a guess from the tool's name and flags."),
        }
    }
}

enum Proof {
    /// The log has the signature's words. Some tools exit 0 after a crash.
    Message {
        fails: bool,
    },
    /// As a shell reports it.
    Status(i32),
    AnyFailure,
    /// The last step's output differs from that of a reference build.
    Output,
    Value {
        expected: String,
    },
    Printed {
        actual: String,
    },
    None,
}

/// What is recorded of a bug's smallest case.
pub struct Evidence<'a> {
    pub bug: &'a Bug,
    pub read: Option<&'a ReadRun>,
    pub log: &'a Log,
    pub program: Program,
    pub top: Option<&'a str>,
    pub has_own_flags: bool,
}

impl Plan {
    /// Also returns the files that the commands need.
    pub fn new(evidence: &Evidence, toolbox: &Toolbox) -> (Option<Self>, Vec<SourceFile>) {
        let Evidence { bug, read, log, program, top, has_own_flags } = evidence;
        let example = &bug.smallest;
        let flags: Vec<_> = example.flags.iter().map(|flag| one_line(flag)).collect();
        let fingerprint = read.and_then(|read| read.run.fingerprint);
        let by_profile = || {
            let tool = toolbox.tool(&format!("{}@{}", bug.tool, example.version)).or_else(|_| toolbox.tool(&bug.tool));
            let tool = tool.ok().filter(|_| !program.files.is_empty())?;
            let origin = match fingerprint {
                Some(fingerprint) if fingerprint == tool.fingerprint() => Origin::Recorded,
                Some(_) => Origin::ChangedProfile,
                None => Origin::ProfileForImport,
            };
            let flags = if *has_own_flags { flags.clone() } else { tool.default_flags() };
            Some((origin, tool.recipe(program, &flags, *top), None))
        };
        let recorded =
            || Some((Origin::Recorded, single(shlex::split(&one_line(example.command.as_ref()?))?, program)?, None));
        let logged = || {
            let (words, missing) = quoted_command(log, &bug.tool, program)?;
            Some((Origin::Log, single(words, program)?, missing))
        };
        let guessed = || {
            let names: Vec<_> = sources(program).map(|file| operand(&file.path)).collect();
            let words = [bug.tool.replace('/', "_")].into_iter().chain(flags.clone()).chain(names.clone());
            Some((Origin::Guess, single(words.collect(), program).filter(|_| !names.is_empty())?, None))
        };
        let found = recorded()
            .or_else(|| fingerprint.is_none().then(logged)?)
            .or_else(by_profile)
            .or_else(logged)
            .or_else(guessed);
        let Some((origin, mut recipe, missing)) = found else { return (None, program.files.clone()) };
        // Running the program is no part of a compiler's crash, and a case reduced for one need not be runnable.
        if bug.kind != Outcome::Mismatch {
            let stage = read.and_then(|read| read.run.seen.stage.as_ref());
            let failed = recipe.steps.iter().position(|step| Some(&step.name) == stage);
            let building = recipe.steps.iter().take_while(|step| step.compare != Some(Comparison::Output)).count();
            recipe.steps.truncate(failed.map_or(building.max(1), |step| step + 1));
        }
        let remote = recipe.steps.iter().position(|step| step.is_remote);
        recipe.steps.truncate(remote.unwrap_or(usize::MAX));
        let files = distinct(std::mem::take(&mut recipe.files));
        let origin = if remote.is_some() { Origin::BuildOnly } else { origin };
        let proof =
            if remote.is_some() && bug.kind == Outcome::Mismatch { Proof::None } else { proof(evidence, &recipe) };
        (Some(Self { origin, recipe, missing, proof }), files)
    }

    /// Returns whether a command changed.
    pub fn redact(&mut self, redactor: &Redactor) -> bool {
        let Recipe { program, environment, steps, reference_arguments, .. } = &mut self.recipe;
        // Where to find a licence is the business of whoever runs the script.
        environment.retain(|(name, _)| !(redactor.is_on && names_a_secret(name)));
        let arguments = steps.iter_mut().flat_map(|step| &mut step.words).chain(reference_arguments);
        let mut is_changed = false;
        for word in arguments.chain(program).chain(environment.iter_mut().map(|(_, value)| value)) {
            let pieces = word.split(Recipe::VARIABLE).enumerate().map(|(index, piece)| match index % 2 {
                1 => piece.to_owned(),
                _ if piece.contains('~') => redactor.text(piece),
                _ => redactor.text(piece).replace('~', &Recipe::variable("HOME")),
            });
            let redacted = pieces.collect::<Vec<_>>().join(&Recipe::VARIABLE.to_string());
            is_changed |= redacted != *word;
            *word = redacted;
        }
        if let Proof::Value { expected: text } | Proof::Printed { actual: text } = &mut self.proof {
            redactor.lines([text]);
        }
        redactor.lines(&mut self.missing);
        is_changed
    }

    /// Whether the script can tell if the bug shows.
    pub fn is_judged(&self) -> bool {
        !matches!(self.proof, Proof::None)
    }

    /// The steps as a person would type them.
    pub fn commands(&self) -> String {
        let (variable, program) = (Recipe::variable(Recipe::TOOL), self.recipe.program.as_deref().unwrap_or_default());
        let line = |step: &RecipeStep| script::line(step.words.iter().map(|word| word.replace(&variable, program)));
        script::exports(&self.recipe).chain(self.recipe.steps.iter().map(line)).collect::<Vec<_>>().join("\n")
    }
}

fn names_a_secret(variable: &str) -> bool {
    let name = variable.to_ascii_uppercase();
    ["LICEN", "TOKEN", "SECRET", "PASSW", "CREDENTIAL"].iter().any(|part| name.contains(part))
        || name.split('_').any(|part| matches!(part, "KEY" | "LIC"))
}

fn proof(Evidence { bug, read, log, .. }: &Evidence, recipe: &Recipe) -> Proof {
    let example = &bug.smallest;
    let status = match read.and_then(|read| read.run.seen.exit).map(Exit::from) {
        Some(Exit::Code(code)) => Some(code),
        Some(Exit::Signal(signal)) => Some(128 + signal),
        _ => None,
    };
    let is_specific = read.is_some_and(|read| !read.reading.signature.generic) && !log.marks.is_empty();
    let compares = recipe.steps.last().and_then(|step| step.compare).filter(|_| bug.kind == Outcome::Mismatch);
    match (compares, example.expected.as_deref().and_then(as_hex), &example.actual, status) {
        (Some(Comparison::Output), ..) => Proof::Output,
        (Some(Comparison::Value), Some(expected), ..) => Proof::Value { expected },
        _ if is_specific => Proof::Message { fails: status.is_some_and(|status| status != 0) },
        (None, _, Some(actual), _) if bug.kind == Outcome::Mismatch => Proof::Printed { actual: actual.clone() },
        (.., Some(status @ 1..=255)) => Proof::Status(status),
        _ if compares == Some(Comparison::Tool) || bug.kind != Outcome::Mismatch => Proof::AnyFailure,
        _ => Proof::None,
    }
}

fn as_hex(number: &str) -> Option<String> {
    let value =
        number.strip_prefix("0x").map_or_else(|| number.parse().ok(), |digits| u64::from_str_radix(digits, 16).ok());
    Some(format!("{:#x}", value?))
}

fn single(mut words: Vec<String>, program: &Program) -> Option<Recipe> {
    let tool = std::mem::replace(words.first_mut()?, Recipe::variable(Recipe::TOOL));
    let step = RecipeStep { words, timeout: limits::FIRST_TIMEOUT, ..RecipeStep::default() };
    Some(Recipe { program: Some(tool), files: program.files.clone(), steps: vec![step], ..Recipe::default() })
}

fn is_source(path: &Path) -> bool {
    language(path).is_code() && !path.extension().is_some_and(|ending| ending.as_encoded_bytes().starts_with(b"h"))
}

fn sources(program: &Program) -> impl Iterator<Item = &SourceFile> {
    program.files.iter().filter(|file| is_source(&file.path))
}

/// So that a name is never read as an option or a response file.
fn operand(path: &Path) -> String {
    let name = path.to_string_lossy();
    format!("{}{name}", if name.starts_with(['-', '@']) { "./" } else { "" })
}

/// The command in an LLVM stack dump, made to read the stored source and to write beside it.
///
/// Anything can print to a log, so the command is taken only if it starts the tool, and starts it from `PATH`.
fn quoted_command(log: &Log, tool: &str, program: &Program) -> Option<(Vec<String>, Option<String>)> {
    let line =
        log.lines.iter().find_map(|line| line.strip_prefix("0.")?.trim_start().strip_prefix("Program arguments: "))?;
    let mut words = shlex::split(line)?;
    let name = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
    let family =
        |name: &str| name.split(|letter: char| !letter.is_ascii_alphabetic()).next().map(str::to_ascii_lowercase);
    *words.first_mut()? = name(words.first()?);
    if family(&words[0]) != family(tool) {
        return None;
    }
    if let Some(output) = words.iter().position(|word| word == "-o").and_then(|option| words.get_mut(option + 1)) {
        *output = name(output);
    }
    let input = words.iter_mut().rfind(|word| !word.starts_with('-') && is_source(Path::new(word)))?;
    let stored = sources(program).find(|file| file.path.ends_with(name(input))).or(sources(program).next());
    *input = operand(stored.map_or(Path::new(&name(input)), |file| &file.path));
    let missing = stored.is_none().then(|| input.clone());
    Some((words, missing))
}

/// Of two files with one name, the later is the one that the tool sees.
fn distinct(files: Vec<SourceFile>) -> Vec<SourceFile> {
    let last: BTreeMap<_, _> = files.iter().enumerate().map(|(index, file)| (file.path.clone(), index)).collect();
    files.into_iter().enumerate().filter(|(index, file)| last[&file.path] == *index).map(|(_, file)| file).collect()
}
