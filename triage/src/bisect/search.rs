//! Finds where many failures start and end in one history, so that each build answers for all that it can split.
//!
//! The search runs along first parents, and enters a merged branch only when the merge is where a failure turns.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::gap::next_probe;
use super::repository::{Line, Repository};
use crate::campaign::CampaignError;
use crate::experiment::Sighting;
use crate::reduction::Patience;

/// Builds spent looking between the ends for a failure that shows at neither, and two more for each such failure.
const BLIND_PROBES: usize = 13;

pub(super) trait Trials {
    fn is_flaky(&self, suspect: usize) -> bool;

    /// For repeating the ends when neither fails.
    fn patience(&self) -> Patience;

    fn is_built(&self, commit: &str) -> bool;

    /// Builds a commit if need be, and tries each of these suspects on it.
    fn look(&mut self, commit: &str, suspects: &[usize]) -> Result<Vec<Sighting>, CampaignError>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    Introduced,
    Fixed,
}

impl End {
    /// What is seen before the turn, and after it.
    fn sides(self) -> [Sighting; 2] {
        match self {
            Self::Introduced => [Sighting::Passes, Sighting::Fails],
            Self::Fixed => [Sighting::Fails, Sighting::Passes],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Turn {
    /// The failure shows at that end of the range.
    Outside,
    At(String),
    /// Commits that cannot tell hide the turn. With `or_outside`, they reach the end of the range.
    Among {
        commits: Vec<String>,
        or_outside: bool,
    },
}

/// The search for one end of the stretch of failing commits that holds `anchor`.
#[derive(Clone, Copy)]
struct Hunt {
    suspect: usize,
    end: End,
    anchor: usize,
}

/// The nearest positions known to lie on each side of a turn, and those between that could not tell.
struct Bracket {
    low: usize,
    high: usize,
    skipped: Vec<usize>,
}

impl Bracket {
    fn is_open_at(&self, position: usize) -> bool {
        self.low < position && position < self.high && !self.skipped.contains(&position)
    }
}

pub(super) struct Search<'a> {
    pub repository: &'a Repository,
    pub trials: &'a mut dyn Trials,
    /// Commits where other failures turned.
    pub hints: &'a [String],
    /// For each suspect, by commit.
    pub seen: Vec<HashMap<String, Sighting>>,
    pub turns: BTreeMap<(usize, End), Turn>,
}

impl Search<'_> {
    /// `guesses` are commits at which each suspect may fail.
    pub fn run(&mut self, line: &Line, ends: &[End], guesses: &[Vec<String>]) -> Result<(), CampaignError> {
        let anchors = self.find_anchors(line, guesses)?;
        for &end in ends {
            let hunts: Vec<_> = anchors.iter().map(|(&suspect, &anchor)| Hunt { suspect, end, anchor }).collect();
            self.narrow(line, &hunts)?;
        }
        Ok(())
    }

    fn look(&mut self, commit: &str, suspects: impl IntoIterator<Item = usize>) -> Result<(), CampaignError> {
        let unseen: BTreeSet<_> =
            suspects.into_iter().filter(|suspect| !self.seen[*suspect].contains_key(commit)).collect();
        let unseen = Vec::from_iter(unseen);
        if !unseen.is_empty() {
            for (suspect, sighting) in unseen.iter().zip(self.trials.look(commit, &unseen)?) {
                self.seen[*suspect].insert(commit.to_owned(), sighting);
            }
        }
        Ok(())
    }

    /// A position at which each suspect fails: an end if possible, else a guess, else ever finer samples.
    fn find_anchors(&mut self, line: &Line, guesses: &[Vec<String>]) -> Result<BTreeMap<usize, usize>, CampaignError> {
        let length = line.commits.len();
        let mut anchors = BTreeMap::new();
        let (mut rounds, mut patience) = (0, None);
        while rounds == 0
            || anchors.len() < guesses.len() && patience.get_or_insert_with(|| self.trials.patience()).allows(rounds)
        {
            (0..guesses.len())
                .filter(|suspect| !anchors.contains_key(suspect))
                .for_each(|suspect| self.seen[suspect].clear());
            [length, 1].into_iter().try_for_each(|end| self.try_anchor(line, end, &mut anchors))?;
            rounds += 2;
        }
        let guessed: BTreeSet<_> = guesses.iter().flatten().filter_map(|commit| line.position(commit)).collect();
        guessed.into_iter().try_for_each(|position| self.try_anchor(line, position, &mut anchors))?;
        let levels = (1..=length.ilog2() + 1).map(|level| 1_usize << level);
        let samples = levels.flat_map(|parts| (1..parts).step_by(2).map(move |part| 1 + length * part / parts));
        for (spent, position) in samples.enumerate() {
            if spent >= BLIND_PROBES + 2 * (guesses.len() - anchors.len()) {
                break;
            }
            self.try_anchor(line, position, &mut anchors)?;
        }
        // A pass that was seen before the failure was known to be flaky rests on one run.
        for &suspect in anchors.keys().filter(|suspect| self.trials.is_flaky(**suspect)) {
            self.seen[suspect].retain(|_, sighting| *sighting == Sighting::Fails);
        }
        Ok(anchors)
    }

    fn try_anchor(
        &mut self,
        line: &Line,
        position: usize,
        anchors: &mut BTreeMap<usize, usize>,
    ) -> Result<(), CampaignError> {
        let (commit, open) =
            (line.at(position), Vec::from_iter((0..self.seen.len()).filter(|suspect| !anchors.contains_key(suspect))));
        self.look(commit, open.iter().copied())?;
        anchors.extend(
            open.into_iter()
                .filter(|suspect| self.seen[*suspect][commit] == Sighting::Fails)
                .map(|suspect| (suspect, position)),
        );
        Ok(())
    }

    fn bracket(&self, line: &Line, hunt: Hunt) -> Bracket {
        let seen =
            self.seen[hunt.suspect].iter().filter_map(|(commit, sighting)| Some((line.position(commit)?, *sighting)));
        let seen: BTreeMap<_, _> = seen.collect();
        let all = |wanted| seen.iter().filter(move |(_, sighting)| **sighting == wanted).map(|(position, _)| *position);
        let (low, high) = match hunt.end {
            End::Introduced => {
                let low = all(Sighting::Passes).rfind(|position| *position < hunt.anchor).unwrap_or(0);
                (low, all(Sighting::Fails).find(|position| *position > low).unwrap_or(hunt.anchor))
            }
            End::Fixed => {
                let high =
                    all(Sighting::Passes).find(|position| *position > hunt.anchor).unwrap_or(line.commits.len() + 1);
                (all(Sighting::Fails).rfind(|position| *position < high).unwrap_or(hunt.anchor), high)
            }
        };
        Bracket { low, high, skipped: all(Sighting::Other).filter(|position| (low..high).contains(position)).collect() }
    }

    /// An end of the line, else where another failure turned, else a commit that is already built, else the middle.
    fn choose(&self, line: &Line, bracket: &Bracket) -> Option<usize> {
        let ideal = next_probe(bracket.low, bracket.high, &bracket.skipped)?;
        let open = |position: &usize| bracket.is_open_at(*position);
        let hinted =
            self.hints.iter().filter_map(|commit| line.position(commit)).flat_map(|position| [position - 1, position]);
        let hinted = Vec::from_iter(hinted.filter(open).collect::<BTreeSet<_>>());
        let built =
            || (bracket.low..bracket.high).filter(open).filter(|position| self.trials.is_built(line.at(*position)));
        ([1, line.commits.len()].into_iter().find(open))
            .or(hinted.get(hinted.len() / 2).copied())
            .or_else(|| built().min_by_key(|position| position.abs_diff(ideal)))
            .or(Some(ideal))
    }

    fn narrow(&mut self, line: &Line, hunts: &[Hunt]) -> Result<(), CampaignError> {
        let mut brackets: Vec<_> = hunts.iter().map(|hunt| self.bracket(line, *hunt)).collect();
        let mut at_commits = BTreeMap::<usize, Vec<Hunt>>::new();
        for (current, hunt) in hunts.iter().enumerate() {
            while let Some(position) = self.choose(line, &brackets[current]) {
                let split: Vec<_> =
                    (current..hunts.len()).filter(|other| brackets[*other].is_open_at(position)).collect();
                self.look(line.at(position), split.iter().map(|other| hunts[*other].suspect))?;
                split.into_iter().for_each(|other| brackets[other] = self.bracket(line, hunts[other]));
            }
            let Bracket { low, high, .. } = brackets[current];
            let or_outside = low == 0 || high > line.commits.len();
            let turn = match high - low {
                1 if or_outside => Turn::Outside,
                1 => {
                    at_commits.entry(high).or_default().push(*hunt);
                    Turn::At(line.at(high).to_owned())
                }
                _ => {
                    Turn::Among { commits: line.commits[low.max(1)..high.min(line.commits.len())].to_vec(), or_outside }
                }
            };
            self.turns.insert((hunt.suspect, hunt.end), turn);
        }
        at_commits
            .into_iter()
            .try_for_each(|(position, hunts)| self.enter_merge(line.at(position - 1), line.at(position), hunts))
    }

    /// The merge itself stays the answer unless one of its branches shows the same turn.
    fn enter_merge(&mut self, before: &str, merge: &str, mut hunts: Vec<Hunt>) -> Result<(), CampaignError> {
        for tip in self.repository.parents(merge)?.into_iter().filter(|parent| parent != before) {
            let Some(fork) = self.repository.fork_point(before, &tip)? else { continue };
            let Some(branch) = self.repository.line(&fork, &tip)? else { continue };
            let mut inside = hunts.clone();
            for (commit, side) in [(&tip, 1), (&fork, 0)] {
                self.look(commit, inside.iter().map(|hunt| hunt.suspect))?;
                inside.retain(|hunt| self.seen[hunt.suspect][commit] == hunt.end.sides()[side]);
            }
            hunts.retain(|hunt| inside.iter().all(|entered| entered.suspect != hunt.suspect));
            inside
                .iter_mut()
                .for_each(|hunt| hunt.anchor = if hunt.end == End::Fixed { 1 } else { branch.commits.len() });
            self.narrow(&branch, &inside)?;
        }
        Ok(())
    }
}
