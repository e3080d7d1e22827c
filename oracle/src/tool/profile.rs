//! A tool's description, as written in TOML.

use std::collections::BTreeMap;
use std::time::Duration;

use nub_signatures::Rule;
use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Deserializer, de::Error as _};

use super::target::Target;
use super::template;
use crate::dialect::{DataModel, PlainChar};

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    #[serde(default)]
    pub(super) tools: BTreeMap<String, Profile>,
}

/// Every key is optional, so that a profile can change a few keys of the one that it extends.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Profile {
    pub(super) extends: Option<String>,
    pub description: Option<String>,
    pub(super) program: Option<String>,
    /// Also look for `program-13`, `program-14` and so on.
    pub(super) numbered_programs: Option<bool>,
    /// Files without which the tool counts as not installed.
    pub(super) needs: Option<Vec<String>>,
    /// Oldest first.
    pub(super) versions: Vec<Version>,
    pub(super) variables: BTreeMap<String, String>,
    pub(super) environment: BTreeMap<String, String>,
    /// For a case that has no flags of its own.
    pub(super) flags: Option<Words>,
    pub(super) data_model: Option<DataModel>,
    pub(super) plain_char: Option<PlainChar>,
    pub(super) top: Option<Identifier>,
    /// How many runs may go at once.
    #[serde(alias = "licenses")]
    pub licences: Option<std::num::NonZeroUsize>,
    pub(super) retries: Option<u32>,
    pub(super) retry_wait: Option<Time>,
    pub(super) files: BTreeMap<FileName, String>,
    pub(super) steps: Vec<Step>,
    /// Tried before the built-in patterns.
    pub signature: Vec<Rule>,
    /// For each pass, the flags that turn it off.
    pub switches: BTreeMap<String, Words>,
    pub random: Option<RandomDirectives>,
    /// A program on which the tool must pass, by file name. By default a small C program.
    pub(super) known_good: BTreeMap<FileName, String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Version {
    pub(super) name: String,
    pub(super) program: Option<String>,
    #[serde(default)]
    pub(super) variables: BTreeMap<String, String>,
    #[serde(default)]
    pub(super) environment: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Step {
    pub(super) name: String,
    pub(super) run: Words,
    pub(super) timeout: Option<Time>,
    /// Files to add to the step's log. `*` matches within one name.
    #[serde(default)]
    pub(super) logs: Vec<String>,
    /// Without this in its log the step has failed, whatever its exit status.
    pub(super) require: Option<Pattern>,
    /// Set on the steps that need a runnable program.
    pub(super) compare: Option<Comparison>,
    /// Finds the top function's result, in a group named `hex` or `decimal`.
    pub(super) value: Option<Pattern>,
    /// Run the program on a board or simulator.
    pub(super) target: Option<Target>,
    /// The files in which the step leaves a P4 program after each pass. They must keep its meaning.
    pub(super) dumps: Option<String>,
    /// Where to write a packet test, derived from the P4 program, before the step runs.
    pub(super) packets: Option<FileName>,
}

impl Step {
    pub(super) fn limit(&self) -> Duration {
        self.timeout.map_or(crate::limits::FIRST_TIMEOUT, |time| time.0)
    }

    pub(super) fn validates(&self) -> bool {
        self.dumps.is_some() || self.packets.is_some()
    }

    pub(super) fn commands(&self) -> impl Iterator<Item = Words> {
        [self.run.clone()].into_iter().chain(self.target.iter().flat_map(Target::commands))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Comparison {
    /// Standard output and exit status, with those of the reference.
    Output,
    /// The top function's return value, with that of the reference.
    Value,
    /// The tool compares, and patterns read its verdict; or the step prepares for a later one.
    Tool,
}

/// What a campaign may add to a case at random.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct RandomDirectives {
    /// One entry is drawn from each list; an empty entry adds nothing.
    pub flags: Vec<Vec<Words>>,
    /// Lines to put before a loop.
    pub before_loop: Vec<String>,
    /// Lines to put first in a loop's body.
    pub in_loop: Vec<String>,
    /// Lines to put first in a function's body.
    pub in_function: Vec<String>,
    /// Lines for a directive file, by the file's name.
    pub lines: BTreeMap<String, Vec<String>>,
}

/// A list of words, or one string that is split as a shell would. No shell ever sees it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Words(pub Vec<String>);

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a string or a list of strings")]
        enum Spelling {
            Line(String),
            List(Vec<String>),
        }
        let words = match Spelling::deserialize(deserializer)? {
            Spelling::List(words) => return Ok(Self(words)),
            Spelling::Line(line) => shlex::split(&line).ok_or_else(|| D::Error::custom("a quote is not closed"))?,
        };
        match words.iter().find(|word| ["&&", "||", "|", ";", ">", ">>", "<", "2>&1"].contains(&word.as_str())) {
            Some(word) => Err(D::Error::custom(format!("`{word}` needs a shell; use two steps, or `sh -c '...'`"))),
            None => Ok(Self(words)),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(super) struct Time(pub(super) Duration);

impl TryFrom<toml::Value> for Time {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        crate::limits::parse_duration(&value.as_str().map_or_else(|| value.to_string(), str::to_owned)).map(Self)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Pattern(pub(super) Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(text: String) -> Result<Self, regex::Error> {
        RegexBuilder::new(&text).multi_line(true).crlf(true).unicode(false).build().map(Self)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Identifier(pub String);

impl TryFrom<String> for Identifier {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_name = text.starts_with(|first: char| !first.is_ascii_digit())
            && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        if is_name { Ok(Self(text)) } else { Err(format!("`{text}` is not the name of a C function")) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct FileName(pub(super) String);

impl TryFrom<String> for FileName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let stays_inside = text.split('/').all(|part| !matches!(part, "" | "." | ".."));
        if stays_inside { Ok(Self(text)) } else { Err(format!("`{text}` is not a name inside the test's folder")) }
    }
}

impl Profile {
    /// Tables are merged key by key, patterns go before those of `base`, and any other key replaces.
    pub(super) fn over(self, base: Self) -> Self {
        fn merged<K: Ord, V>(mut base: BTreeMap<K, V>, own: BTreeMap<K, V>) -> BTreeMap<K, V> {
            base.extend(own);
            base
        }
        Self {
            extends: None,
            description: self.description.or(base.description),
            numbered_programs: self.numbered_programs.or(base.numbered_programs.filter(|_| self.program.is_none())),
            program: self.program.or(base.program),
            needs: self.needs.or(base.needs),
            versions: if self.versions.is_empty() { base.versions } else { self.versions },
            variables: merged(base.variables, self.variables),
            environment: merged(base.environment, self.environment),
            flags: self.flags.or(base.flags),
            data_model: self.data_model.or(base.data_model),
            plain_char: self.plain_char.or(base.plain_char),
            top: self.top.or(base.top),
            licences: self.licences.or(base.licences),
            retries: self.retries.or(base.retries),
            retry_wait: self.retry_wait.or(base.retry_wait),
            files: merged(base.files, self.files),
            steps: if self.steps.is_empty() { base.steps } else { self.steps },
            signature: [self.signature, base.signature].concat(),
            switches: merged(base.switches, self.switches),
            random: self.random.or(base.random),
            known_good: if self.known_good.is_empty() { base.known_good } else { self.known_good },
        }
    }

    /// Faults that show only once the whole profile is known.
    pub(super) fn check(&self) -> Result<(), String> {
        if self.steps.is_empty() {
            return Err("it has no steps, and extends no profile that has".to_owned());
        }
        for (index, version) in self.versions.iter().enumerate() {
            if self.versions[..index].iter().any(|earlier| earlier.name == version.name) {
                return Err(format!("version `{}` is listed twice", version.name));
            }
        }
        self.steps
            .iter()
            .try_for_each(|step| self.check_step(step).map_err(|fault| format!("step `{}` {fault}", step.name)))
    }

    fn check_step(&self, step: &Step) -> Result<(), String> {
        let has_group =
            |value: &Pattern| value.0.capture_names().flatten().any(|name| matches!(name, "hex" | "decimal"));
        if step.run.0.is_empty() {
            return Err("runs nothing".to_owned());
        }
        if let Some(target) = &step.target {
            target.check(step)?;
            if self.data_model.is_none() || self.plain_char.is_none() {
                return Err("has a `target`, so the tool needs `data_model` and `plain_char` for the reference; \
                            32-bit Arm and RISC-V have \"ilp32\" and \"unsigned\""
                    .to_owned());
            }
        } else if step.value.as_ref().is_some_and(has_group) != (step.compare == Some(Comparison::Value)) {
            return Err(
                "needs both `compare = \"value\"` and a `value` with a group named `hex` or `decimal`".to_owned()
            );
        }
        let in_every_version =
            |has: &dyn Fn(&Version) -> bool| !self.versions.is_empty() && self.versions.iter().all(has);
        let is_defined = |name: &str| match name {
            "program" => self.program.is_some() || in_every_version(&|version| version.program.is_some()),
            _ if template::is_built_in(name) || self.variables.contains_key(name) => true,
            _ => in_every_version(&|version| version.variables.contains_key(name)),
        };
        let words: Vec<String> = step.commands().flat_map(|command| command.0).collect();
        let unknown = words.iter().flat_map(|word| template::names(word)).find(|name| !is_defined(name));
        unknown.map_or(Ok(()), |name| Err(format!("uses `{{{name}}}`, which is not defined")))
    }
}
