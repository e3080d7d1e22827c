//! Where a failure starts and ends: among installed versions, or among the commits of a repository.

mod builder;
mod control;
pub(crate) mod gap;
mod repository;
mod search;
pub mod versions;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use nub_model::OracleError;
use nub_oracle::Run;

use self::builder::Builder;
use self::control::Controls;
use self::repository::{Line, Repository};
pub use self::search::{End, Turn};
use self::search::{Search, Trials};
use crate::campaign::CampaignError;
use crate::experiment::{Build, Change, Experiment, Pin, Sighting, Workbench};
use crate::reduction::Patience;

/// A range of commits, and how to build one.
#[derive(Clone, Debug)]
pub struct History {
    pub repository: PathBuf,
    /// Shell text.
    pub build: String,
    pub from: String,
    pub to: String,
    /// In place of a tool's program.
    pub program: Option<String>,
    pub build_timeout: Duration,
    pub cache_bytes: u64,
    pub store: PathBuf,
    /// Any wrong result counts as the failure, on any build.
    pub is_loose: bool,
}

/// A failure to look for.
pub struct Suspect<'a> {
    pub experiment: Experiment<'a>,
    /// If it is not known, the first failure seen.
    pub pin: OnceLock<Pin>,
    /// Revisions at which it may fail.
    pub guesses: Vec<String>,
    /// Rewrites that end it. Where they do not, the case hits another bug as well.
    pub trigger: Vec<String>,
    /// The first run, which explains why nothing failed.
    pub first_run: OnceLock<Run>,
    /// The first wrong result seen, if it repeats.
    pub result: OnceLock<Option<String>>,
    /// It failed on a build that fails on a trivial program too.
    pub met_broken_build: OnceLock<()>,
}

impl<'a> Suspect<'a> {
    pub fn new(experiment: Experiment<'a>) -> Self {
        Self {
            experiment,
            pin: OnceLock::new(),
            guesses: Vec::new(),
            trigger: Vec::new(),
            first_run: OnceLock::new(),
            result: OnceLock::new(),
            met_broken_build: OnceLock::new(),
        }
    }

    /// With `controls`, the failure counts only with its first wrong result, and on a build that is not broken.
    fn sight(&self, change: Change, controls: Option<&Controls<'a>>) -> Result<Sighting, CampaignError> {
        let experiment = &self.experiment;
        let (pin, run) = match self.pin.get() {
            Some(pin) => match experiment.sight(pin, change)? {
                (Sighting::Fails, run) => (pin.clone(), run),
                (other, _) => return Ok(other),
            },
            None => {
                let run = experiment.run(change)?;
                let Some(pin) = Pin::of(&run, &experiment.workbench.pin) else {
                    let sighting = Sighting::without_failure(&run)?;
                    self.first_run.get_or_init(|| run);
                    return Ok(sighting);
                };
                (pin, run)
            }
        };
        if controls.map_or(Ok(false), |controls| controls.fail_too(experiment, &pin, change))? {
            self.met_broken_build.get_or_init(|| ());
            self.first_run.get_or_init(|| run);
            return Ok(Sighting::Other);
        }
        if self.pin.set(pin.clone()).is_ok() {
            experiment.measure_flakiness(&pin, change)?;
        }
        if controls.is_some() && self.result.get().is_none() {
            let result = experiment.steady_result(&pin, &run, change)?;
            self.result.get_or_init(|| result);
        }
        let is_another = self.result.get().is_some_and(|result| is_another_result(result.as_deref(), &run));
        Ok(if is_another { Sighting::Other } else { Sighting::Fails })
    }
}

fn is_another_result(pinned: Option<&str>, run: &Run) -> bool {
    pinned.zip(run.actual.as_deref()).is_some_and(|(pinned, actual)| pinned != actual)
}

#[derive(Debug, Default)]
pub struct Bisection {
    /// By suspect and end. One that never failed has none, and neither has a turn that belongs to another bug.
    pub turns: BTreeMap<(usize, End), Turn>,
    /// The first line of the message of each commit at which something turns.
    pub subjects: BTreeMap<String, String>,
    pub builds: u64,
    /// The budget ended the search, so some turns are missing.
    pub is_cut_short: bool,
}

/// A [`History`] whose revisions exist.
pub struct Range<'a> {
    history: &'a History,
    workbench: &'a Workbench,
    repository: Repository,
    line: Line,
}

impl<'a> Range<'a> {
    pub fn open(history: &'a History, workbench: &'a Workbench) -> Result<Self, CampaignError> {
        let repository = Repository::open(&history.repository, &workbench.sandbox)?;
        let (from, to) = (repository.resolve(&history.from)?, repository.resolve(&history.to)?);
        let Some(line) = repository.line(&from, &to)? else {
            let advice = match repository.fork_point(&from, &to)? {
                Some(fork) if fork == to => "swap them".to_owned(),
                Some(fork) => format!("start from {fork:.12}, where they part"),
                None => "they share no history".to_owned(),
            };
            return Err(CampaignError::Refused(format!(
                "--from {} is not an ancestor of --to {}; {advice}",
                history.from, history.to
            )));
        };
        Ok(Self { history, workbench, repository, line })
    }

    /// Refuses a revision that the repository lacks.
    pub fn check(&self, revision: &str) -> Result<(), CampaignError> {
        self.repository.resolve(revision).map(drop)
    }

    pub fn commits(&self) -> usize {
        self.line.commits.len()
    }

    /// Names the range, so that what was found in another is not taken for it.
    pub fn name(&self) -> String {
        format!("{:.12}..{:.12}", self.line.at(1), self.line.at(self.commits()))
    }

    /// `hints` are commits at which other failures turn.
    pub fn bisect(
        &self,
        suspects: &[Suspect],
        ends: &[End],
        hints: &[String],
        tell: &dyn Fn(&str),
    ) -> Result<Bisection, CampaignError> {
        if !suspects.iter().all(|suspect| suspect.experiment.harness.uses_build(self.history.program.as_deref())) {
            let advice = "name {build} in the command, or with a tool give --program '{build}/PATH'";
            return Err(CampaignError::Refused(format!("nothing that is run comes from the build; {advice}")));
        }
        let builder = Builder::new(self.history, &self.repository, self.workbench, tell)?;
        let remembered = builder.cache.turning_points();
        let hints = [hints, &remembered].concat();
        let controls = Controls::default();
        let mut trials = Builds { builder, suspects, range: self, controls: &controls };
        let seen = vec![HashMap::new(); suspects.len()];
        let mut search =
            Search { repository: &self.repository, trials: &mut trials, hints: &hints, seen, turns: BTreeMap::new() };
        let searched = search.run(&self.line, ends, &self.guesses(suspects)?);
        let mut found = Bisection { turns: search.turns, ..Bisection::default() };
        match searched.and_then(|()| trials.drop_turns_of_other_bugs(&mut found.turns)) {
            Err(CampaignError::Oracle(OracleError::BudgetSpent)) => {
                found.is_cut_short = true;
                found.turns.retain(|(suspect, _), _| suspects[*suspect].trigger.is_empty());
            }
            other => other?,
        }
        for turn in found.turns.values() {
            if let Turn::At(commit) = turn
                && !found.subjects.contains_key(commit)
            {
                found.subjects.insert(commit.clone(), self.repository.subject(commit)?);
                if !remembered.contains(commit) {
                    trials.builder.cache.add_turning_point(commit)?;
                }
            }
        }
        Ok(Bisection { builds: trials.builder.builds, ..found })
    }

    /// A guess off the line, such as a tag on a release branch, stands for the commit where it left the line.
    fn guesses(&self, suspects: &[Suspect]) -> Result<Vec<Vec<String>>, CampaignError> {
        let mut commits = HashMap::new();
        for name in suspects.iter().flat_map(|suspect| &suspect.guesses).collect::<BTreeSet<_>>() {
            if let Some(commit) = self.repository.find(name)? {
                commits.extend(
                    self.repository.fork_point(&commit, self.line.at(self.commits()))?.map(|commit| (name, commit)),
                );
            }
        }
        Ok(suspects
            .iter()
            .map(|suspect| suspect.guesses.iter().filter_map(|name| commits.get(name).cloned()).collect())
            .collect())
    }
}

/// Suspects tried on real builds.
struct Builds<'a, 'bench> {
    builder: Builder<'a>,
    suspects: &'a [Suspect<'bench>],
    controls: &'a Controls<'bench>,
    range: &'a Range<'a>,
}

impl<'bench> Builds<'_, 'bench> {
    fn on_build(
        &mut self,
        commit: &str,
        suspects: &[usize],
        test: impl Fn(&Suspect<'bench>, Change) -> Result<Sighting, CampaignError> + Sync,
    ) -> Result<Vec<Sighting>, CampaignError> {
        let Range { line, history, workbench, .. } = self.range;
        let Some(folder) = self.builder.build(commit)? else {
            let refusal = self.builder.refusal_if_both_are_broken(line.at(1), line.at(line.commits.len()));
            return refusal.map_or(Ok(vec![Sighting::Other; suspects.len()]), |refusal| Err(refusal.into()));
        };
        let (all, build) = (self.suspects, Some(Build { folder: &folder, program: history.program.as_deref() }));
        workbench.each(suspects, |suspect| test(&all[*suspect], Change { build, ..Change::default() }))
    }

    /// A case that hits two bugs fails from the start of one to the end of the other. The trigger tells whose turn it is.
    fn drop_turns_of_other_bugs(&mut self, turns: &mut BTreeMap<(usize, End), Turn>) -> Result<(), CampaignError> {
        let mut by_turn = BTreeMap::<(End, Option<String>), Vec<usize>>::new();
        for (&(suspect, end), turn) in
            turns.iter().filter(|((suspect, _), _)| !self.suspects[*suspect].trigger.is_empty())
        {
            match turn {
                Turn::At(commit) => by_turn.entry((end, Some(commit.clone()))).or_default().push(suspect),
                Turn::Outside => by_turn.entry((end, None)).or_default().push(suspect),
                Turn::Among { .. } => {}
            }
        }
        let line = &self.range.line;
        for ((end, turn), suspects) in by_turn {
            let failing = match (end, turn) {
                (End::Introduced, turn) => turn.unwrap_or_else(|| line.at(1).to_owned()),
                (End::Fixed, None) => line.at(line.commits.len()).to_owned(),
                (End::Fixed, Some(commit)) => match line.position(&commit) {
                    Some(position) => line.at(position - 1).to_owned(),
                    None => self.range.repository.parents(&commit)?.swap_remove(0),
                },
            };
            let rewritten = |suspect: &Suspect, change: Change| match suspect.pin.get() {
                Some(pin) => {
                    Ok(suspect.experiment.cured_by(pin, &suspect.trigger[..1], change)?.unwrap_or(Sighting::Other))
                }
                None => Ok(Sighting::Other),
            };
            for (suspect, sighting) in suspects.iter().zip(self.on_build(&failing, &suspects, rewritten)?) {
                if sighting != Sighting::Passes {
                    turns.remove(&(*suspect, end));
                }
            }
        }
        Ok(())
    }
}

impl Trials for Builds<'_, '_> {
    fn is_flaky(&self, suspect: usize) -> bool {
        self.suspects[suspect].experiment.flakiness.get().is_some()
    }

    /// Among many suspects, some are expected to fail at neither end, so those are repeated only on request.
    fn patience(&self) -> Patience {
        Patience::new(self.range.workbench.retries.or((self.suspects.len() > 1).then_some(0)))
    }

    fn is_built(&self, commit: &str) -> bool {
        self.builder.cache.has(commit)
    }

    fn look(&mut self, commit: &str, suspects: &[usize]) -> Result<Vec<Sighting>, CampaignError> {
        let controls = (!self.range.history.is_loose).then_some(self.controls);
        self.on_build(commit, suspects, |suspect, change| suspect.sight(change, controls))
    }
}
