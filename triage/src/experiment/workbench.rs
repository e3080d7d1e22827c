//! What the runs of one command share: a sandbox, threads and a budget.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use nub_model::OracleError;
use nub_oracle::{PinOptions, Sandbox, infrastructure, interrupt};
use rayon::prelude::*;

use crate::reduction::Budget;

pub struct Workbench {
    pub sandbox: Sandbox,
    pub pin: PinOptions,
    /// How often to repeat a run that should fail and does not. Zero declares every failure steady.
    pub retries: Option<u32>,
    threads: rayon::ThreadPool,
    budget: Option<Budget>,
    began: Instant,
    runs: AtomicU64,
}

impl Workbench {
    pub fn new(sandbox: Sandbox, pin: PinOptions, jobs: usize, budget: Option<Budget>) -> Result<Self, OracleError> {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(jobs).build();
        let threads = threads.map_err(|error| infrastructure("cannot start threads", error))?;
        Ok(Self { sandbox, pin, retries: None, threads, budget, began: Instant::now(), runs: AtomicU64::new(0) })
    }

    pub fn jobs(&self) -> usize {
        self.threads.current_num_threads()
    }

    /// Runs of the tool so far.
    pub fn runs(&self) -> u64 {
        self.runs.load(Relaxed)
    }

    /// What is left of the budget. It is an error if nothing is.
    pub fn budget_left(&self) -> Result<Option<Budget>, OracleError> {
        interrupt::check()?;
        let left = |budget| match budget {
            Budget::Runs(most) => most.checked_sub(self.runs()).filter(|left| *left > 0).map(Budget::Runs),
            Budget::Time(most) => most.checked_sub(self.began.elapsed()).map(Budget::Time),
        };
        self.budget.map(|budget| left(budget).ok_or(OracleError::BudgetSpent)).transpose()
    }

    /// Takes one run from the budget.
    pub fn spend(&self) -> Result<(), OracleError> {
        self.budget_left()?;
        let most = if let Some(Budget::Runs(most)) = self.budget { most } else { u64::MAX };
        let taken = self.runs.try_update(Relaxed, Relaxed, |runs| (runs < most).then_some(runs + 1));
        taken.map(drop).map_err(|_| OracleError::BudgetSpent)
    }

    /// Gives back a run that a gate made needless.
    pub fn refund(&self) {
        self.runs.fetch_sub(1, Relaxed);
    }

    /// Works on the items in parallel, starting them in order. The first error stops further ones from starting.
    pub fn each<Item: Send, Done: Send, Error: Send>(
        &self,
        items: impl IntoIterator<Item = Item, IntoIter: Send>,
        work: impl Fn(Item) -> Result<Done, Error> + Sync,
    ) -> Result<Vec<Done>, Error> {
        let items = items.into_iter().enumerate().par_bridge();
        let numbered = || items.map(|(place, item)| Ok((place, work(item)?))).collect::<Result<Vec<_>, Error>>();
        let mut done = self.threads.install(numbered)?;
        done.sort_by_key(|(place, _)| *place);
        Ok(done.into_iter().map(|(_, done)| done).collect())
    }
}
