//! Everything in a store, in memory, with each run read.

use std::collections::HashMap;
use std::path::{Component, Path};
use std::sync::Arc;

use nub_model::{Digest, Outcome, Program, SourceFile};
use nub_signatures::{Classification, Classifier};
use nub_store::campaign::{
    Blob, Case, Decision, Entry, Fact, FailureRef, Finding, Record, Run, Store, StoredFile, Writer,
};

use super::{CampaignError, Catalog, reading};
use crate::reduction::Tally;

/// Starts the name of a program that is known by its name and not by its text.
pub(crate) const IMPORTED: &str = "name:";

#[derive(Clone, Debug)]
pub struct ReadRun {
    /// When it was recorded, in microseconds since 1970.
    pub at: u64,
    pub run: Run,
    pub reading: Arc<Classification>,
}

/// A case and all that is recorded of it, oldest first.
pub(crate) struct Dossier {
    pub case: Case,
    pub runs: Vec<ReadRun>,
    pub findings: Vec<Finding>,
}

impl Dossier {
    /// The run that counts for a version: one by the newest build. Among repeats, a failure outweighs a pass.
    pub fn current(&self, version: &str) -> Option<&ReadRun> {
        let runs = || self.runs.iter().filter(|read| read.run.version == version);
        let verdicts = || runs().filter(|read| read.reading.outcome != Outcome::Infrastructure);
        let Some(newest) = verdicts().next_back() else { return runs().next_back() };
        let repeats = verdicts().filter(|read| read.run.fingerprint == newest.run.fingerprint);
        let superseded = |read: &&ReadRun| read.run.repeat == newest.run.repeat && !std::ptr::eq(*read, newest);
        repeats.filter(|read| !superseded(read)).max_by_key(|read| read.reading.outcome.is_failure())
    }

    pub fn facts(&self, version: &str) -> impl DoubleEndedIterator<Item = &Fact> {
        self.findings.iter().filter(move |finding| finding.failure.version == version).map(|finding| &finding.fact)
    }
}

pub struct Results {
    store: Store,
    writer: Writer,
    catalog: Catalog,
    classifiers: HashMap<String, (Classifier, Digest)>,
    pub(crate) dossiers: HashMap<Digest, Dossier>,
    pub(crate) decisions: Vec<Decision>,
    /// Damage found in the store, in words.
    pub warnings: Vec<String>,
}

impl Results {
    pub fn load(store: Store, catalog: Catalog) -> Result<Self, CampaignError> {
        let history = store.history()?;
        let mut results = Self {
            writer: store.writer(),
            store,
            catalog,
            classifiers: HashMap::new(),
            dossiers: HashMap::new(),
            decisions: Vec::new(),
            warnings: history.damage.iter().map(ToString::to_string).collect(),
        };
        let runs = results.absorb(history.entries);
        let pending: Vec<_> = runs.iter().map(|(_, run)| results.pending(run)).collect();
        let (readings, damage) = reading::read_all(&results.store, &pending);
        results.warnings.extend(damage.iter().map(ToString::to_string));
        runs.into_iter().zip(readings).for_each(|((at, run), reading)| results.file(ReadRun { at, run, reading }));
        Ok(results)
    }

    /// Files all but the runs, which are returned to be read.
    fn absorb(&mut self, entries: Vec<Entry>) -> Vec<(u64, Run)> {
        let (mut runs, mut findings) = (Vec::new(), Vec::new());
        for Entry { at, record } in entries {
            match record {
                Record::Case(case) => {
                    self.classifier(&case.tool);
                    case.sources.iter().chain(&case.directives).for_each(|file| self.writer.reuse(&file.content));
                    match self.dossiers.get_mut(&case.id) {
                        Some(known) if known.case.sources.is_empty() => known.case = case,
                        Some(known) => known.case.recipe = case.recipe.or(known.case.recipe),
                        None => drop(
                            self.dossiers.insert(case.id, Dossier { case, runs: Vec::new(), findings: Vec::new() }),
                        ),
                    }
                }
                Record::Run(run) => runs.push((at, run)),
                Record::Finding(finding) => findings.push(finding),
                Record::Decision(decision) => self.decisions.push(decision),
            }
        }
        for finding in findings {
            if let Some(dossier) = self.dossiers.get_mut(&finding.failure.case) {
                dossier.findings.push(finding);
            }
        }
        let orphans = runs.extract_if(.., |(_, run)| !self.dossiers.contains_key(&run.case)).count();
        if orphans > 0 {
            self.warnings.push(format!("{orphans} runs are left out, because the records of their cases are lost"));
        }
        runs
    }

    fn pending<'a>(&'a self, run: &'a Run) -> reading::Pending<'a> {
        (&run.seen, &self.classifiers[&self.dossiers[&run.case].case.tool])
    }

    fn file(&mut self, read: ReadRun) {
        if let Some(dossier) = self.dossiers.get_mut(&read.run.case) {
            dossier.runs.push(read);
        }
    }

    pub(crate) fn classifier(&mut self, tool: &str) -> &Classifier {
        if !self.classifiers.contains_key(tool) {
            let classifier = self.catalog.classifier(tool);
            let fingerprint = classifier.fingerprint();
            self.classifiers.insert(tool.to_owned(), (classifier, fingerprint));
        }
        &self.classifiers[tool].0
    }

    /// Writes records to the disk, and takes them in.
    pub(crate) fn record(&mut self, records: Vec<Record>) -> Result<(), CampaignError> {
        let entries = self.writer.append(records)?;
        for (at, run) in self.absorb(entries) {
            let (seen, (classifier, _)) = self.pending(&run);
            let reading = Arc::new(reading::read(classifier, seen, &self.log(&run)?));
            self.file(ReadRun { at, run, reading });
        }
        Ok(())
    }

    pub fn learn(&mut self, failure: &FailureRef, fact: Fact) -> Result<(), CampaignError> {
        self.record(vec![Record::Finding(Finding { failure: failure.clone(), fact })])
    }

    pub fn put(&mut self, bytes: &[u8]) -> Result<Blob, CampaignError> {
        Ok(self.writer.put(bytes)?)
    }

    /// All that is known of a failure, oldest first.
    pub fn facts(&self, failure: &FailureRef) -> Vec<Fact> {
        self.dossiers.get(&failure.case).iter().flat_map(|dossier| dossier.facts(&failure.version)).cloned().collect()
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn case(&self, id: Digest) -> Option<&Case> {
        self.dossiers.get(&id).map(|dossier| &dossier.case)
    }

    /// The run that counts for a case on a version.
    pub fn run(&self, case: Digest, version: &str) -> Option<&ReadRun> {
        self.dossiers.get(&case)?.current(version)
    }

    pub fn log(&self, run: &Run) -> Result<Vec<u8>, CampaignError> {
        Ok(run.seen.log.as_ref().map_or(Ok(Vec::new()), |log| self.store.read(log))?)
    }

    /// The commits that are known to correct or to introduce some failure.
    pub fn turning_points(&self) -> Vec<String> {
        let commits =
            self.dossiers.values().flat_map(|dossier| &dossier.findings).filter_map(|finding| match &finding.fact {
                Fact::Fixed { commit } | Fact::Introduced { commit } => commit.clone(),
                _ => None,
            });
        Vec::from_iter(commits.collect::<std::collections::BTreeSet<_>>())
    }

    /// A case's sources, then its directives.
    pub fn files(&self, case: &Case) -> Result<Program, CampaignError> {
        if case.sources.is_empty() {
            let advice = "import it again with a `source` column";
            return Err(CampaignError::Refused(format!(
                "the case {} was imported without its source; {advice}",
                case.name
            )));
        }
        let read = |file: &StoredFile| {
            // A store may come from someone else, and its files are written out under these names.
            if !Path::new(&file.path).components().all(|part| matches!(part, Component::Normal(_))) {
                return Err(CampaignError::Refused(format!("the stored name `{}` leaves its folder", file.path)));
            }
            Ok(SourceFile::new(&file.path, self.store.read(&file.content)?))
        };
        Ok(Program { files: case.sources.iter().chain(&case.directives).map(read).collect::<Result<_, _>>()? })
    }
}

/// An imported case that lists no flags was run with its tool's usual ones.
pub fn has_own_flags(case: &Case) -> bool {
    !case.flags.is_empty() || !case.program.starts_with(IMPORTED)
}

/// The same program, tool, flags and directives are the same case, whoever records them.
pub(crate) fn case_id(program: &str, tool: &str, flags: &[String], directives: &[StoredFile]) -> Digest {
    let flags = Digest::of_parts(flags.iter().map(String::as_bytes));
    let directives = Digest::of_parts(directives.iter().map(|file| file.content.sha256.0.as_slice()));
    Digest::of_parts([program.as_bytes(), tool.as_bytes(), &flags.0, &directives.0])
}

pub(crate) fn flakiness(fact: &Fact) -> Option<Tally> {
    match *fact {
        Fact::Flaky { failures, runs } => Some(Tally { failures, runs }),
        _ => None,
    }
}
