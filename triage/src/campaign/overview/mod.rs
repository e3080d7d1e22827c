//! What a campaign found, as plain data: `nub bugs --json` prints it, and reports are drawn from it.
//!
//! Sources and logs stay in the store; [`Results::files`] and [`Results::log`] fetch them.

mod bug;
mod counting;
mod grouping;
mod symptoms;
mod table;

use std::collections::{BTreeMap, HashMap};

use nub_model::{Digest, Outcome};
use nub_signatures::Ribbon;
pub use nub_signatures::cluster::Basis;
use nub_signatures::cluster::Clues;
use nub_store::campaign::FailureRef;
pub use nub_store::campaign::Status;
use serde::Serialize;

use self::grouping::Grouping;
use self::table::Table;
use super::{CampaignError, Manifest, Results};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Overview {
    /// Each tool's versions, oldest first, which is the order of the letters in a ribbon.
    pub tools: Vec<Tally>,
    pub overlaps: Vec<Overlap>,
    pub ribbons: Vec<RibbonCount>,
    pub estimates: Vec<Estimate>,
    /// Within a tool, ordered so that the first few are the likeliest to be different bugs.
    pub bugs: Vec<Bug>,
    /// Failures that no evidence tells apart yet. Each group may hold any number of bugs.
    pub unsorted: Vec<Bug>,
    /// Runs that are neither passes nor bugs.
    pub set_aside: Vec<SetAside>,
    pub unexpected_passes: Vec<UnexpectedPass>,
    pub warnings: Vec<String>,
    /// Every id that a bug has had or could come to have, with its present one.
    #[serde(skip)]
    aliases: HashMap<String, String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Tally {
    pub tool: String,
    pub version: String,
    pub cases: usize,
    pub failures: usize,
    pub passes: usize,
    pub expected_failures: usize,
    pub timeouts: usize,
    pub unsupported: usize,
    pub invalid: usize,
    pub infrastructure: usize,
}

impl Tally {
    /// As an [`Overlap`] names it.
    pub fn label(&self) -> String {
        format!("{}@{}", self.tool, self.version)
    }
}

/// The programs that fail in exactly these tools, each written `NAME@VERSION`.
#[derive(Clone, Debug, Serialize)]
pub struct Overlap {
    pub tools: Vec<String>,
    pub cases: usize,
}

/// A ribbon with at least one `F`. `?` is a run that is missing, or neither passed nor failed.
#[derive(Clone, Debug, Serialize)]
pub struct RibbonCount {
    pub tool: String,
    pub pattern: String,
    pub cases: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Estimate {
    pub tool: String,
    /// Cases run on any of its versions.
    pub cases: usize,
    pub at_least: usize,
    pub ribbons: usize,
    pub clusters: usize,
    pub likely: f64,
    /// A 95% interval for `likely`.
    pub interval: [f64; 2],
    /// Cases that are in no cluster, and that `clusters` and `likely` know nothing about.
    pub unsorted: usize,
    /// The failures behind `at_least`: no two of them can share a bug.
    pub witnesses: Vec<Failure>,
}

/// What each figure of an [`Estimate`] assumes.
pub const ASSUMPTIONS: [(&str, &str); 4] = [
    (
        "at least",
        "a bug shows on its cases in every version that has it, and two messages from one version are two bugs",
    ),
    ("ribbons", "each case triggers one bug, which shows on it in every version that has it"),
    ("clusters", "the evidence listed for each bug is right"),
    ("likely", "the cases are a random sample; adds the bugs not yet seen (Chao1, 95% interval)"),
];

#[derive(Clone, Debug, Serialize)]
pub struct Bug {
    pub id: String,
    pub tool: String,
    pub kind: Outcome,
    pub title: String,
    pub status: Status,
    pub link: Option<String>,
    pub basis: Basis,
    /// Why these failures are one bug.
    pub evidence: Vec<String>,
    /// `F` for each version that has the bug, `P` where its cases pass, `?` where nothing shows either.
    pub ribbon: String,
    /// The versions that have it, oldest first.
    pub versions: Vec<String>,
    /// The first version to have it, if an earlier one is free of it: a regression.
    pub introduced: Option<String>,
    /// The first version after those in which its cases pass. A different failure proves no fix.
    pub fixed: Option<String>,
    /// The version in which it came back, after passing or after being marked fixed.
    pub reintroduced: Option<String>,
    /// It was marked fixed, and a version later than any that failed then has it.
    pub back_after_fix: bool,
    pub introducing_commit: Option<String>,
    pub correcting_commit: Option<String>,
    pub pass: Option<String>,
    /// For a crash, an earlier pass that sets it up.
    pub enabled_by: Option<String>,
    /// In words, with its source line.
    pub first_wrong_value: Option<String>,
    /// How often its reduced case fails, if not always.
    pub reproduction: Option<crate::reduction::Tally>,
    pub minimal_flags: Option<String>,
    pub trigger: Option<String>,
    /// The features that part it from other bugs with its signature.
    pub needs: Option<String>,
    pub cases: usize,
    /// How many of the tool's cases had been run when it was first hit.
    pub found_after: usize,
    pub smallest: Example,
    /// Oldest first.
    pub failures: Vec<Failure>,
}

impl Bug {
    /// The version that last brought it, if an earlier one was free of it and no later one is.
    pub fn regression(&self) -> Option<&String> {
        self.reintroduced.as_ref().or(self.introduced.as_ref()).filter(|_| self.fixed.is_none())
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    pub case: String,
    pub version: String,
    pub case_id: Digest,
    /// The whole case's ribbon, as in [`RibbonCount`].
    pub pattern: String,
    /// A repeat of the run passed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub flaky: bool,
    #[serde(skip)]
    pub inner: Provenance,
}

/// What triage and a user's split need to know of a failure.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    pub id: String,
    /// The cluster that it was in before the user's decisions, and that cluster's number of failures.
    pub cluster: (usize, usize),
    pub generic: bool,
    /// The opcode or node kind that its message names.
    pub subject: Option<String>,
    /// Where the case fails in this way.
    pub ribbon: Ribbon,
    pub clues: Clues,
}

impl Failure {
    pub fn reference(&self) -> FailureRef {
        FailureRef { case: self.case_id, version: self.version.clone() }
    }
}

/// The case to show for a bug, and its run on the newest version in which it has the bug.
#[derive(Clone, Debug, Serialize)]
pub struct Example {
    pub case: String,
    pub case_id: Digest,
    pub version: String,
    /// Absent if the case was imported without its source.
    pub bytes: Option<u64>,
    pub reduced: bool,
    /// Tool runs, and tokens left.
    pub reduction_curve: Vec<(u64, usize)>,
    /// For `nub replay`.
    pub trace: Option<std::path::PathBuf>,
    pub flags: Vec<String>,
    pub command: Option<String>,
    pub expected: Option<String>,
    pub actual: Option<String>,
    /// When that run was recorded, in RFC 3339.
    pub confirmed: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct SetAside {
    pub tool: String,
    pub kind: Outcome,
    pub title: String,
    pub runs: usize,
    pub example: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct UnexpectedPass {
    pub tool: String,
    pub version: String,
    pub case: String,
    pub flags: Vec<String>,
    pub reason: Option<String>,
}

impl Overview {
    pub fn new(results: &Results, manifest: &Manifest) -> Self {
        let mut overview = Self { warnings: results.warnings.clone(), ..Self::default() };
        let tables = Table::all(results, manifest);
        for table in &tables {
            let grouping = Grouping::new(table, results);
            let (unsorted, bugs): (Vec<_>, Vec<_>) = bug::describe_all(table, &grouping, results, manifest)
                .into_iter()
                .partition(|bug| bug.basis == Basis::Unsorted);
            overview.tools.extend(counting::tallies(table));
            overview.ribbons.extend(counting::ribbons(table));
            overview.estimates.push(counting::estimate(table, &bugs, &unsorted));
            overview.set_aside.extend(counting::set_aside(table));
            overview.unexpected_passes.extend(counting::unexpected_passes(table));
            overview.aliases.extend(grouping.aliases());
            overview.bugs.extend(bug::rank(bugs));
            overview.unsorted.extend(unsorted);
        }
        overview.overlaps = counting::overlaps(&tables);
        overview
    }

    pub fn groups(&self) -> impl Iterator<Item = &Bug> {
        self.bugs.iter().chain(&self.unsorted)
    }

    pub fn versions(&self, tool: &str) -> Vec<String> {
        self.tools.iter().filter(|tally| tally.tool == tool).map(|tally| tally.version.clone()).collect()
    }

    /// Finds a bug or an unsorted group by its id, the start of it, or an id that it had before a merge.
    pub fn bug(&self, id: &str) -> Result<&Bug, CampaignError> {
        let id = id.trim().to_lowercase();
        let id = self.aliases.get(&id).unwrap_or(&id);
        let found: BTreeMap<_, _> = self
            .groups()
            .filter(|bug| id.len() >= 3 && bug.id.starts_with(id))
            .map(|bug| (bug.id.as_str(), bug))
            .collect();
        match found.first_key_value() {
            Some((_, bug)) if found.len() == 1 => Ok(bug),
            Some(_) => Err(CampaignError::Refused(format!(
                "`{id}` could be {}",
                Vec::from_iter(found.into_keys()).join(" or ")
            ))),
            None => Err(CampaignError::Refused(format!("no bug has the id `{id}`; `nub bugs` lists them"))),
        }
    }

    /// What a nightly job should stop for: a new bug, a fixed one that is back, or failures that may be either.
    pub fn needs_attention(&self) -> impl Iterator<Item = &Bug> {
        self.groups().filter(|bug| bug.status == Status::New || bug.back_after_fix)
    }
}
