//! One bug, with all that its report shows.

use std::path::{Path, PathBuf};

use nub_model::{Outcome, Program, SourceFile};
use nub_triage::campaign::overview::{Basis, Bug};
use nub_triage::campaign::{CampaignError, has_own_flags};

use crate::Campaign;
use crate::log::Log;
use crate::privacy::Redactor;
use crate::reproduce::{Evidence, Plan};
use crate::text::count;

pub struct Entry {
    pub bug: Bug,
    /// Every version of the tool, in the order of the bug's ribbon.
    pub versions: Vec<String>,
    /// Sources, directives, and the files that the tool's profile adds.
    pub files: Vec<SourceFile>,
    pub log: Log,
    pub plan: Option<Plan>,
    pub is_imported: bool,
    /// Redaction changed the files or the commands.
    pub is_altered: bool,
}

/// A piece of a sentence. Only nub's own words are prose, so a renderer knows what to keep literal.
pub enum Piece {
    Prose(String),
    Literal(String),
}

fn prose(text: impl Into<String>) -> Piece {
    Piece::Prose(text.into())
}

fn literal(text: impl Into<String>) -> Piece {
    Piece::Literal(text.into())
}

impl Entry {
    pub fn read(bug: &Bug, campaign: &Campaign) -> Result<Self, CampaignError> {
        let (results, example) = (campaign.results, &bug.smallest);
        let case = results.case(example.case_id).filter(|_| example.bytes.is_some());
        let program = case.map_or(Ok(Program::default()), |case| results.files(case))?;
        // A reduction that was interrupted has no run of its own.
        let read = [Some(example.case_id), case.and_then(|case| case.reduced_from)]
            .into_iter()
            .find_map(|case| results.run(case?, &example.version));
        let log = match read {
            Some(read) => Log::new(&results.log(&read.run)?, &read.reading.signature.title),
            None => Log::default(),
        };
        let has_own_flags = case.is_some_and(has_own_flags);
        let top = case.and_then(|case| case.top.as_deref());
        let (plan, files) =
            Plan::new(&Evidence { bug, read, log: &log, program, top, has_own_flags }, campaign.toolbox);
        Ok(Self {
            bug: bug.clone(),
            versions: campaign.overview.versions(&bug.tool),
            files,
            log,
            plan,
            is_imported: read.is_some_and(|read| read.run.fingerprint.is_none()),
            is_altered: false,
        })
    }

    pub fn redact(&mut self, redactor: &Redactor) {
        let files: Vec<_> = self.files.iter().map(|file| redactor.file(file)).collect();
        let changed_plan = self.plan.as_mut().is_some_and(|plan| plan.redact(redactor));
        self.is_altered = changed_plan || files != self.files;
        self.files = files;
        self.log.redact(redactor);
        redactor.bug(&mut self.bug);
        redactor.lines(&mut self.versions);
    }

    pub fn folder(&self) -> PathBuf {
        Path::new("bugs").join(&self.bug.id)
    }

    pub fn is_unsorted(&self) -> bool {
        self.bug.basis == Basis::Unsorted
    }

    pub fn kind(&self) -> &'static str {
        match self.bug.kind {
            Outcome::Mismatch => "wrong result",
            Outcome::Reject => "rejection",
            Outcome::Fail => "failure",
            other => other.name(),
        }
    }

    pub fn status(&self) -> &'static str {
        if self.is_unsorted() { "unsorted" } else { self.bug.status.name() }
    }

    /// What is known, as names and values. Expected and actual results come first.
    pub fn facts(&self) -> Vec<(&'static str, Vec<Piece>)> {
        let (bug, example) = (&self.bug, &self.bug.smallest);
        let known = |value: &Option<String>| Vec::from_iter(value.clone().map(literal));
        let versions = |letter| {
            let chosen = self.versions.iter().zip(bug.ribbon.chars()).filter(|(_, mark)| *mark == letter);
            chosen.flat_map(|(version, _)| [prose(", "), literal(version)]).skip(1).collect()
        };
        let (expected, actual) = match bug.kind {
            Outcome::Mismatch => ("the result that the program defines", "a different result"),
            Outcome::Reject => ("the program is accepted", "it is rejected"),
            Outcome::Crash => ("the program is compiled, or an error says why not", "the tool crashes"),
            _ => ("the test passes", "it fails"),
        };
        let facts = [
            ("Expected", vec![example.expected.clone().map_or(prose(expected), literal)]),
            ("Actual", vec![example.actual.clone().map_or(prose(actual), literal)]),
            ("Fails in", versions('F')),
            ("Passes in", versions('P')),
            ("Not known in", versions('?')),
            ("Introduced in", known(&bug.introduced)),
            ("Back in", known(&bug.reintroduced)),
            ("Gone in", known(&bug.fixed)),
            ("First bad commit", known(&bug.introducing_commit)),
            ("Fixed by commit", known(&bug.correcting_commit)),
            ("Pass", known(&bug.pass)),
            ("Set up by pass", known(&bug.enabled_by)),
            ("First wrong value", known(&bug.first_wrong_value)),
            ("Trigger", known(&bug.trigger)),
            ("Flags needed", known(&bug.minimal_flags)),
            ("Last confirmed", self.confirmation()),
        ];
        facts.into_iter().filter(|(_, value)| !value.is_empty()).collect()
    }

    fn confirmation(&self) -> Vec<Piece> {
        let example = &self.bug.smallest;
        let time = format!("{:.16} UTC", example.confirmed.replace('T', " "));
        let mut pieces = match (self.is_imported, time.starts_with("1970")) {
            (_, true) => return vec![prose("no run of this case is recorded")],
            (true, _) => vec![
                prose("by a run on "),
                literal(&example.version),
                prose(format!(" that was imported on {time}; nub has not repeated it")),
            ],
            (false, _) => vec![prose(format!("{time}, on ")), literal(&example.version)],
        };
        pieces
            .extend(self.is_altered.then(|| prose(". Private names and paths in the reproducer were replaced since")));
        pieces
    }

    /// Which case is shown, and how far it is reduced.
    pub fn about_reproducer(&self) -> Vec<Piece> {
        let example = &self.bug.smallest;
        let state = match (example.bytes, example.reduction_curve.first().zip(example.reduction_curve.last())) {
            (None, _) => " was imported without its source.".to_owned(),
            (_, Some(((_, before), (runs, after)))) => {
                format!(
                    ", reduced from {} to {after} in {}.",
                    count(*before, "token"),
                    count(*runs as usize, "tool run")
                )
            }
            _ if example.reduced => ", reduced.".to_owned(),
            _ => ", not reduced.".to_owned(),
        };
        vec![prose("Case "), literal(&example.case), prose(state)]
    }

    pub fn about_grouping(&self) -> String {
        let cases = count(self.bug.cases, "case");
        let is_flaky = self.bug.failures.iter().any(|failure| failure.flaky);
        let claim = match self.bug.basis {
            Basis::Unsorted => format!("Nothing tells apart these {cases} yet, so they may hold several bugs."),
            Basis::Ribbon if self.bug.cases > 1 => {
                format!("Seen on {cases}. They share only the versions that fail, so they may hold several bugs.")
            }
            _ => format!("Seen on {cases}."),
        };
        claim + if is_flaky { " Some pass when they are repeated." } else { "" }
    }
}

/// By the name that Markdown gives it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Language(pub &'static str);

impl Language {
    /// Whether it has C's tokens.
    pub fn is_code(self) -> bool {
        matches!(self.0, "c" | "cpp" | "p4")
    }
}

pub fn language(path: &Path) -> Language {
    Language(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("c" | "h" | "i" | "cl") => "c",
        Some("cc" | "cpp" | "cxx" | "hh" | "hpp" | "ii") => "cpp",
        Some("p4") => "p4",
        Some("tcl") => "tcl",
        Some("v" | "sv") => "verilog",
        Some("mk") => "makefile",
        _ if path.ends_with("Makefile") => "makefile",
        _ => "text",
    })
}
