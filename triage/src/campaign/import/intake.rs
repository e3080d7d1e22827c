//! Checks rows against each other and against the store, and turns them into records.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use nub_model::{Digest, Outcome};
use nub_signatures::Classification;
use nub_store::campaign::{Batch, Case, Observation, Record, Run, Store, StoredFile};

use super::{Options, Row, Summary};
use crate::campaign::results::{IMPORTED, case_id};
use crate::campaign::{CampaignError, Catalog, Results, files, reading};

type RunKey = (Digest, String, Option<String>);

pub struct Intake<'a> {
    options: &'a Options,
    batch: Batch,
    stored: Results,
    cases: HashMap<Digest, (Case, String)>,
    runs: Vec<(Run, String)>,
    places: HashMap<RunKey, usize>,
    /// By [`loosely`], how each tool is spelled, and where.
    tools: HashMap<String, (String, String)>,
    summary: Summary,
}

fn loosely(tool: &str) -> String {
    tool.trim_end_matches('.').to_lowercase()
}

impl<'a> Intake<'a> {
    pub fn new(store: &Store, catalog: &Catalog, options: &'a Options) -> Result<Self, CampaignError> {
        let mut batch = store.batch()?;
        let stored = Results::load(store.clone(), catalog.clone())?;
        for dossier in stored.dossiers.values() {
            let files = dossier.case.sources.iter().chain(&dossier.case.directives).map(|file| &file.content);
            files
                .chain(dossier.runs.iter().filter_map(|read| read.run.seen.log.as_ref()))
                .for_each(|blob| batch.reuse(blob));
        }
        let tools = stored.dossiers.values().map(|dossier| &dossier.case.tool).collect::<BTreeSet<_>>();
        let tools = tools.into_iter().map(|tool| (loosely(tool), (tool.clone(), "the store".to_owned()))).collect();
        Ok(Self {
            options,
            tools,
            batch,
            stored,
            cases: HashMap::new(),
            runs: Vec::new(),
            places: HashMap::new(),
            summary: Summary::default(),
        })
    }

    pub fn add(&mut self, mut row: Row) -> Result<(), CampaignError> {
        self.check_spelling(&row)?;
        let case = self.add_case(&row).map_err(|error| match error {
            CampaignError::Io { .. } => CampaignError::bad_input(&row.place, error),
            other => other,
        })?;
        if !row.log.is_empty() {
            row.seen.log = Some(self.batch.put(&row.log)?);
        }
        let repeat = [row.repeat.as_deref(), self.options.repeat.as_deref()]
            .into_iter()
            .flatten()
            .map(str::to_owned)
            .reduce(|own, all| format!("{all}/{own}"));
        let run =
            Run { case, version: row.version.clone(), fingerprint: None, repeat, seen: std::mem::take(&mut row.seen) };
        let key = (case, run.version.clone(), run.repeat.clone());
        let earlier = self.places.get(&key).map(|index| self.runs[*index].clone()).or_else(|| {
            let mut runs = self.stored.dossiers.get(&case)?.runs.iter().map(|read| &read.run);
            let same =
                runs.rfind(|old| (&old.version, &old.repeat, old.fingerprint) == (&run.version, &run.repeat, None))?;
            Some((same.clone(), "an earlier import".to_owned()))
        });
        if let Some((old, place)) = earlier
            && !self.improves(&old, &place, &run, &row)?
        {
            self.summary.already_known += 1;
            return Ok(());
        }
        if run.seen.outcome.is_none() && run.seen.exit.is_none() && run.seen.actual.is_none() {
            self.summary.assumed_passes += usize::from(self.read(&row.tool, &run)?.outcome == Outcome::Pass);
        }
        match self.places.get(&key) {
            Some(index) => self.runs[*index] = (run, row.place),
            None => {
                self.places.insert(key, self.runs.len());
                self.runs.push((run, row.place));
            }
        }
        Ok(())
    }

    /// A slip of the keyboard would make a second tool, and cut ribbons in two.
    fn check_spelling(&mut self, row: &Row) -> Result<(), CampaignError> {
        let (known, place) =
            self.tools.entry(loosely(&row.tool)).or_insert_with(|| (row.tool.clone(), row.place.clone()));
        if *known == row.tool {
            return Ok(());
        }
        let problem = format!("the tool is `{}` here, but `{known}` in {place}; spell it one way", row.tool);
        Err(CampaignError::bad_input(&row.place, problem))
    }

    fn read(&mut self, tool: &str, run: &Run) -> Result<Classification, CampaignError> {
        let log = self.stored.log(run)?;
        Ok(reading::read(self.stored.classifier(tool), &run.seen, &log))
    }

    /// Whether `new` says more than `old` about the same run. If they disagree, that is an error.
    fn improves(&mut self, old: &Run, old_place: &str, new: &Run, row: &Row) -> Result<bool, CampaignError> {
        if old.seen == new.seen {
            return Ok(false);
        }
        let (before, after) = (self.read(&row.tool, old)?, self.read(&row.tool, new)?);
        // A lost licence is no verdict, and a retry replaces it.
        if before.outcome == Outcome::Infrastructure || after.outcome == Outcome::Infrastructure {
            return Ok(after.outcome != Outcome::Infrastructure);
        }
        let detail = |seen: &Observation| usize::from(seen.log.is_some()) + usize::from(seen.exit.is_some());
        let vague = |found: &Classification, other: &Classification| {
            found.outcome == Outcome::Fail && other.outcome.is_failure()
        };
        let same_words = before.signature.key == after.signature.key || detail(&old.seen) != detail(&new.seen);
        if before.outcome == after.outcome && same_words || vague(&before, &after) || vague(&after, &before) {
            let rank = |found: &Classification, seen| (found.outcome != Outcome::Fail, detail(seen));
            return Ok(rank(&after, &new.seen) > rank(&before, &old.seen));
        }
        let say = |found: &Classification| match found.signature.generic || found.outcome == Outcome::Pass {
            true if before.outcome != after.outcome => found.outcome.to_string(),
            _ => format!("{} ({})", found.outcome, found.signature.title),
        };
        let problem = format!(
            "{} on {}@{} is {} here, but {} in {old_place}\nFor repeats of a run, add a `repeat` column or pass --repeat LABEL. \
             For another case of the same name, pass --campaign NAME.",
            row.case,
            row.tool,
            row.version,
            say(&after),
            say(&before)
        );
        Err(CampaignError::bad_input(&row.place, problem))
    }

    fn add_case(&mut self, row: &Row) -> Result<Digest, CampaignError> {
        let name = self
            .options
            .campaign
            .as_ref()
            .map_or_else(|| row.case.clone(), |campaign| format!("{campaign}/{}", row.case));
        let program = format!("{IMPORTED}{name}");
        let directives =
            row.directives.iter().map(|path| self.store_files(path)).collect::<Result<Vec<_>, _>>()?.concat();
        let id = case_id(&program, &row.tool, &row.flags, &directives);
        let sources = row.source.as_deref().map_or(Ok(Vec::new()), |path| self.store_files(path))?;
        let known = self
            .cases
            .get(&id)
            .map(|(case, place)| (case, place.as_str()))
            .or_else(|| Some((self.stored.case(id)?, "an earlier import")));
        if let Some((known, place)) = known {
            let contents = |files: &[StoredFile]| files.iter().map(|file| file.content.sha256).collect::<Vec<_>>();
            if sources.is_empty() || contents(&sources) == contents(&known.sources) {
                return Ok(id);
            }
            if !known.sources.is_empty() {
                let problem = format!("{name} has another source in {place}; --campaign NAME keeps equal names apart");
                return Err(CampaignError::bad_input(&row.place, problem));
            }
        }
        let (tool, flags) = (row.tool.clone(), row.flags.clone());
        let case =
            Case { id, name, program, tool, sources, directives, flags, top: None, reduced_from: None, recipe: None };
        self.cases.insert(id, (case, row.place.clone()));
        Ok(id)
    }

    fn store_files(&mut self, path: &Path) -> Result<Vec<StoredFile>, CampaignError> {
        files::stored(&files::read(path)?.files, |bytes| Ok(self.batch.put(bytes)?))
    }

    pub fn commit(self) -> Result<Summary, CampaignError> {
        let summary = Summary { added: self.runs.len(), ..self.summary };
        let mut cases: Vec<_> = self.cases.into_values().map(|(case, _)| case).collect();
        cases.sort_by_key(|case| case.id);
        let runs = self.runs.into_iter().map(|(run, _)| Record::Run(run));
        self.batch.commit(cases.into_iter().map(Record::Case).chain(runs).collect())?;
        Ok(summary)
    }
}
