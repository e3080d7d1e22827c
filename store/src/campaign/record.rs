//! What a journal holds. A kind of finding, or a field with a default, may be added; any other change needs a new
//! format number.

use std::collections::BTreeSet;

use nub_model::{Digest, Exit, Outcome};
use serde::{Deserialize, Serialize};

use super::Blob;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Case(Case),
    Run(Run),
    Finding(Finding),
    Decision(Decision),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredFile {
    pub path: String,
    pub content: Blob,
}

/// A program with one tool's directives and flags. A later record with the same id may add the sources.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub id: Digest,
    pub name: String,
    /// Equal for cases that tools are compared on: a hash of the sources, or an imported name.
    pub program: String,
    pub tool: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<StoredFile>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub directives: Vec<StoredFile>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// The function whose value is the result, in place of the profile's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub top: Option<String>,
    /// The case that this one was reduced from. Such a case is evidence, and is not counted in the campaign.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reduced_from: Option<Digest>,
    /// A hash of the generator command, seed and options, so that a resumed campaign need not generate it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recipe: Option<Digest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredExit {
    Code(i32),
    Signal(i32),
    TimedOut,
    OutOfMemory,
    NotStarted,
}

impl From<Exit> for StoredExit {
    fn from(exit: Exit) -> Self {
        match exit {
            Exit::Code(code) => Self::Code(code),
            Exit::Signal(signal) => Self::Signal(signal),
            Exit::TimedOut => Self::TimedOut,
            Exit::OutOfMemory => Self::OutOfMemory,
            Exit::NotStarted => Self::NotStarted,
        }
    }
}

impl From<StoredExit> for Exit {
    fn from(exit: StoredExit) -> Self {
        match exit {
            StoredExit::Code(code) => Self::Code(code),
            StoredExit::Signal(signal) => Self::Signal(signal),
            StoredExit::TimedOut => Self::TimedOut,
            StoredExit::OutOfMemory => Self::OutOfMemory,
            StoredExit::NotStarted => Self::NotStarted,
        }
    }
}

/// What was observed of a run, apart from which case and version it was. Signatures are not stored, so that better
/// patterns apply to old logs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observation {
    /// Absent when the log and the exit status are to decide.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit: Option<StoredExit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<Blob>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actual: Option<String>,
    /// The program was running when this was seen.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub executed: bool,
    /// The test suite expects this test to fail.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub xfail: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub milliseconds: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub case: Digest,
    pub version: String,
    /// Of the tool's binary and profile. An imported run has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<Digest>,
    /// Runs with different labels may disagree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeat: Option<String>,
    pub seen: Observation,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FailureRef {
    pub case: Digest,
    pub version: String,
}

/// Something learned about one failure, at the cost of tool runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub failure: FailureRef,
    pub fact: Fact,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    /// `curve` pairs tool runs with tokens left. A reduction that a budget cut short is not `finished`.
    Reduced {
        case: Digest,
        finished: bool,
        curve: Vec<(u64, usize)>,
    },
    /// Each of these rewrites ends the failure, as it does for the reduced case `like`.
    Trigger {
        rewrites: Vec<String>,
        like: Digest,
        /// The triggers that `like` has when a related operation takes the place of its own.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        related: Vec<Vec<String>>,
    },
    /// The failure outlives at least one of these rewrites.
    Survives {
        rewrites: Vec<String>,
    },
    /// The features of its language that the case uses. Once it is reduced, those that its reduced case uses.
    Features {
        names: BTreeSet<String>,
    },
    Pass {
        name: String,
    },
    /// The failure does not show in every run.
    Flaky {
        failures: u32,
        runs: u32,
    },
    /// An earlier pass without which a crash does not happen.
    EnabledBy {
        name: String,
    },
    /// The first wrong value and its source line, in words.
    WrongValue {
        text: String,
    },
    /// The fewest flags that show the failure.
    Flags {
        flags: Vec<String>,
    },
    /// No commit means that the oldest one tried already fails.
    Introduced {
        commit: Option<String>,
    },
    /// No commit means that the newest one tried still fails.
    Fixed {
        commit: Option<String>,
    },
    /// `step` was tried and gave nothing, so it is not tried again.
    Fruitless {
        step: String,
        reason: String,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    New,
    Reported,
    Confirmed,
    Fixed,
}

/// A user's word on bugs, which are named by id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Merge {
        bugs: Vec<String>,
    },
    Split {
        failures: Vec<FailureRef>,
        /// The failures are whole clusters, so later members of those clusters go with them.
        whole: bool,
        /// If the failure that gave the bug its id leaves: that id, and the id of the failure that inherits it.
        heir: Option<[String; 2]>,
    },
    Status {
        bug: String,
        status: Status,
        link: Option<String>,
        /// A failure in a later version means that a fixed bug is back.
        last_failing_version: String,
    },
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Reported => "reported",
            Self::Confirmed => "confirmed",
            Self::Fixed => "fixed",
        }
    }
}

impl std::str::FromStr for Status {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let all = [Self::New, Self::Reported, Self::Confirmed, Self::Fixed];
        let found = all.into_iter().find(|status| status.name().eq_ignore_ascii_case(text.trim()));
        found.ok_or_else(|| format!("`{text}` is not new, reported, confirmed or fixed"))
    }
}
