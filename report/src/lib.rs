//! A page to explore a campaign, its figures and tables, and a report for each bug. Nothing here runs a tool.
//!
//! Private names are replaced once, as a [`Report`] is made, so no renderer ever sees one.

mod entry;
mod figures;
mod folder;
mod log;
mod markdown;
mod outlook;
mod overlaps;
mod page;
mod privacy;
mod reproduce;
mod tables;
mod text;

use std::path::{Path, PathBuf};

use nub_model::SourceFile;
use nub_oracle::Toolbox;
use nub_triage::campaign::overview::{Bug, Overview};
use nub_triage::campaign::{CampaignError, Results};
use rayon::prelude::*;

use entry::Entry;
use figures::Figures;
pub use folder::{FolderError, Replace, write};
use overlaps::Overlaps;
pub use privacy::Privacy;
use privacy::Redactor;

pub const PAGE: &str = "index.html";
pub const BUG_REPORT: &str = "report.md";
const LOG: &str = "log.txt";
const REDUCTION_CURVE: &str = "reduction.svg";

/// What a report is made from.
pub struct Campaign<'a> {
    pub results: &'a Results,
    pub overview: &'a Overview,
    pub toolbox: &'a Toolbox,
    pub privacy: Privacy,
}

impl Campaign<'_> {
    fn entries(&self, bugs: &[&Bug]) -> Result<(Vec<Entry>, Redactor), CampaignError> {
        let mut entries = bugs.par_iter().map(|bug| Entry::read(bug, self)).collect::<Result<Vec<_>, _>>()?;
        let redactor = Redactor::new(&self.privacy, self.overview, &entries);
        entries.par_iter_mut().for_each(|entry| entry.redact(&redactor));
        Ok((entries, redactor))
    }
}

pub struct BugReport(Entry);

impl BugReport {
    pub fn new(campaign: &Campaign, bug: &Bug) -> Result<Self, CampaignError> {
        Ok(Self(campaign.entries(&[bug])?.0.remove(0)))
    }

    pub fn markdown(&self) -> String {
        markdown::report(&self.0)
    }

    pub fn files(&self) -> Vec<SourceFile> {
        bug_files(&self.0, Path::new(""))
    }
}

pub struct Report {
    /// Its bugs and unsorted groups have moved to `entries`.
    overview: Overview,
    entries: Vec<Entry>,
    /// Between versions, then between tools if that is another picture.
    overlaps: Vec<Overlaps>,
}

impl Report {
    pub fn new(campaign: &Campaign) -> Result<Self, CampaignError> {
        let (entries, redactor) = campaign.entries(&Vec::from_iter(campaign.overview.groups()))?;
        let overview = redactor.totals(campaign.overview);
        let overlaps = Overlaps::all(&overview, &entries, campaign.results);
        Ok(Self { overview, entries, overlaps })
    }

    pub fn files(&self) -> Vec<SourceFile> {
        let figures = Figures::new(self);
        let mut files = vec![SourceFile::new(PAGE, page::render(self, &figures))];
        files.extend(figures.all().map(|figure| SourceFile::new(&figure.path, figure.svg.document())));
        files.extend(tables::files(self));
        files.par_extend(self.entries.par_iter().flat_map_iter(|entry| bug_files(entry, &entry.folder())));
        files
    }

    fn groups_of<'a>(&'a self, tool: &'a str) -> impl Iterator<Item = &'a Entry> + Clone {
        self.entries.iter().filter(move |entry| entry.bug.tool == tool)
    }

    fn bugs_of<'a>(&'a self, tool: &'a str) -> impl Iterator<Item = &'a Entry> + Clone {
        self.groups_of(tool).filter(|entry| !entry.is_unsorted())
    }
}

fn bug_files(entry: &Entry, folder: &Path) -> Vec<SourceFile> {
    let texts = [
        (BUG_REPORT, Some(markdown::report(entry))),
        (reproduce::SCRIPT, entry.plan.as_ref().map(|plan| reproduce::script(plan, entry))),
        (LOG, (!entry.log.is_empty()).then(|| entry.log.text())),
        (REDUCTION_CURVE, figures::reduction(&entry.bug.smallest.reduction_curve).map(|svg| svg.document())),
    ];
    let in_case = |path: &PathBuf| folder.join(reproduce::CASE_FOLDER).join(path);
    (texts.into_iter().filter_map(|(name, text)| Some(SourceFile::new(folder.join(name), text?))))
        .chain(entry.files.iter().map(|file| SourceFile { path: in_case(&file.path), bytes: file.bytes.clone() }))
        .collect()
}
