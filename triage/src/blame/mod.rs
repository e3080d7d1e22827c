//! The pass behind a failure, the flags that it needs, and the first value that goes wrong.

mod gcc;
pub mod invariants;
mod ladder;
mod llvm;
mod p4c;
mod reference;
mod switches;
pub mod values;

use nub_model::{OracleError, Outcome};
use nub_oracle::Refusal;
use nub_oracle::flags::{self, Flag};
use nub_reducers::keep_needed;
use serde::Serialize;

use crate::campaign::CampaignError;
use crate::experiment::{Change, Execution, Experiment, Pin, Sighting};
use crate::reduction::Patience;

/// A pass without which the failure does not happen.
#[derive(Clone, Debug)]
struct Culprit {
    name: String,
    method: &'static str,
    /// Flags with which the run passes, and flags that differ by this pass alone, with which it fails.
    /// A directive has none, and was confirmed when it was found.
    sides: Option<[Vec<String>; 2]>,
}

/// What a method can say of a tool.
enum Inquiry {
    NotThisTool,
    NoPassMatters,
    Found(Culprit),
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Blame {
    pub failure: String,
    pub pass: Option<String>,
    /// For a crash, an earlier pass without which it does not happen.
    pub enabled_by: Option<String>,
    /// How the pass was found. Absent if the tool gives nub no way to turn its passes off.
    pub method: Option<&'static str>,
    /// Whether a fresh run on each side agreed. Absent if only the log names the pass.
    pub confirmed: Option<bool>,
    /// Flags to add, with which the program passes.
    pub passes_with: Vec<String>,
    /// The fewest of the given flags that show the failure.
    pub flags: Option<Vec<String>>,
    /// For GCC, the fewest `-f` optimisations that show it, with all others turned off.
    pub optimisations: Option<Vec<String>>,
    pub values: Option<values::Spread>,
    pub notes: Vec<String>,
}

/// One pinned failure under questioning.
pub struct Questioning<'a> {
    pub experiment: &'a Experiment<'a>,
    pub pin: Pin,
    /// Passes that were guilty of other failures, which are tried first where that saves runs.
    pub hints: &'a [String],
}

/// Runs the program as it is, and pins its failure.
pub fn first_failure(experiment: &Experiment) -> Result<Pin, CampaignError> {
    let (patience, options) = (Patience::new(experiment.workbench.retries), &experiment.workbench.pin);
    let mut run = experiment.run(Change::default())?;
    while run.outcome == Outcome::Pass
        && Pin::of(&run, options).is_none()
        && patience.allows(experiment.workbench.runs())
    {
        run = experiment.run(Change::default())?;
    }
    match Pin::of(&run, options) {
        Some(pin) => experiment.measure_flakiness(&pin, Change::default()).map(|()| pin),
        None => {
            let reason = format!("the program does not fail: its outcome is {} {}", run.outcome, run.signature.title);
            Err(Refusal { log: run.log, ..Refusal::certain(reason.trim_end()) }.into())
        }
    }
}

impl Questioning<'_> {
    fn with(&self, extra: &[String]) -> Result<Sighting, OracleError> {
        Ok(self.experiment.sight(&self.pin, Change { extra, ..Change::default() })?.0)
    }

    /// What the tool prints when it is given flags that make it list something.
    fn listing(&self, flags: &str) -> Result<String, OracleError> {
        let run =
            self.experiment.run(Change { extra: &words(flags), execution: Execution::Skipped, ..Change::default() })?;
        Ok(String::from_utf8_lossy(&run.log).into_owned())
    }

    /// The pass alone, as cheaply as it can be had.
    pub fn pass(&self) -> Result<Blame, OracleError> {
        let mut blame = Blame { failure: self.pin.to_string(), ..Blame::default() };
        blame.pass = match &self.pin.signature.pass {
            Some(named) => Some(named.clone()),
            None => p4c::crashing_pass(self)?,
        };
        match blame.pass {
            Some(_) => blame.method = Some("the log"),
            None => self.find_culprit(&mut blame)?,
        }
        Ok(blame)
    }

    /// Everything that can be learned. What the budget leaves undone is noted.
    pub fn all(&self) -> Result<Blame, OracleError> {
        let mut blame = self.pass()?;
        let mut rest = || {
            if blame.method == Some("the log") {
                self.find_culprit(&mut blame)?;
            }
            blame.flags = self.minimal_flags()?;
            if blame.method == Some(gcc::METHOD) {
                blame.optimisations = gcc::minimal_optimisations(self)?;
            }
            if self.pin.outcome == Outcome::Mismatch && self.pin.needs_execution {
                blame.values = values::trace(self, &mut blame.notes)?;
            }
            Ok(())
        };
        match rest() {
            Err(OracleError::BudgetSpent) => blame.notes.push("the budget ended the search".to_owned()),
            other => other?,
        }
        Ok(blame)
    }

    fn find_culprit(&self, blame: &mut Blame) -> Result<(), OracleError> {
        let named = blame.pass.clone();
        let Some(culprit) = self.ask_each_method(named.as_deref(), blame)? else {
            let note = match blame.method {
                _ if named.is_some() => return Ok(()),
                Some(_) => {
                    "no optional pass is to blame: the fault is in the front end, or in a pass that cannot be turned off"
                }
                None => {
                    "the tool lists no passes, and its profile has no `switches`; a script must hand it $NUB_FLAGS and show its output"
                }
            };
            blame.notes.push(note.to_owned());
            return Ok(());
        };
        blame.method = Some(culprit.method);
        blame.confirmed = Some(match &culprit.sides {
            Some([good, bad]) => self.with(good)? == Sighting::Passes && self.with(bad)? == Sighting::Fails,
            None => true,
        });
        if blame.confirmed == Some(false) {
            blame
                .notes
                .push("fresh runs did not pass without this pass and fail with it, so it may be innocent".to_owned());
        }
        blame.passes_with = culprit.sides.map(|[good, _]| good).unwrap_or_default();
        match named {
            Some(named) if is_same_pass(&named, &culprit.name) => {}
            Some(_) => blame.enabled_by = Some(culprit.name),
            None => blame.pass = Some(culprit.name),
        }
        Ok(())
    }

    fn ask_each_method(&self, crashing: Option<&str>, blame: &mut Blame) -> Result<Option<Culprit>, OracleError> {
        let methods: [(_, &dyn Fn() -> _); 4] = [
            (switches::METHOD, &|| switches::inquire(self)),
            (p4c::METHOD, &|| p4c::inquire(self, crashing)),
            (llvm::METHOD, &|| llvm::inquire(self)),
            (gcc::METHOD, &|| gcc::inquire(self, crashing)),
        ];
        for (method, inquire) in methods {
            match inquire()? {
                Inquiry::NotThisTool => continue,
                Inquiry::NoPassMatters => blame.method = blame.method.or(Some(method)),
                Inquiry::Found(culprit) => return Ok(Some(culprit)),
            }
            break;
        }
        switches::guilty_directive(self)
    }

    /// `None` if there are no flags to leave out. An optimisation level is also lowered as far as it goes.
    pub fn minimal_flags(&self) -> Result<Option<Vec<String>>, OracleError> {
        let all = self.experiment.optional_flags();
        let fails = |kept: &[usize], extra: &[String]| {
            let without: Vec<Flag> =
                (0..all.len()).filter(|flag| !kept.contains(flag)).map(|flag| all[flag].clone()).collect();
            Ok(self.experiment.sight(&self.pin, Change { without: &without, extra, ..Change::default() })?.0
                == Sighting::Fails)
        };
        let kept = keep_needed(all.len(), |kept| fails(kept, &[]))?;
        let mut shown = Vec::new();
        for &flag in &kept {
            let mut text = flags::quote(&all[flag]);
            let others: Vec<_> = kept.iter().copied().filter(|other| *other != flag).collect();
            let lower: &[&str] = match text.as_str() {
                "-O3" | "-Os" | "-Oz" => &["-O1", "-O2"],
                "-O2" => &["-O1"],
                _ => &[],
            };
            for level in lower {
                if fails(&others, &words(level))? {
                    text = (*level).to_owned();
                    break;
                }
            }
            shown.push(text);
        }
        Ok((!all.is_empty()).then_some(shown))
    }
}

fn words(flags: &str) -> Vec<String> {
    flags.split_whitespace().map(str::to_owned).collect()
}

/// A log says `vrp` or `instcombine` where a listing says `tree-vrp1` or `InstCombinePass`.
fn is_same_pass(logged: &str, listed: &str) -> bool {
    let stem = |name: &str| {
        let name = ["tree-", "rtl-", "ipa-"].iter().find_map(|kind| name.strip_prefix(kind)).unwrap_or(name);
        let letters = name.trim_end_matches(|letter: char| letter.is_ascii_digit()).trim_end_matches("Pass");
        letters.replace(|letter: char| !letter.is_ascii_alphanumeric(), "").to_ascii_lowercase()
    };
    stem(logged) == stem(listed)
}
