//! Builds commits in folders of nub's own.

use std::collections::HashMap;
use std::time::Duration;

use bstr::ByteSlice;
use nub_model::{Digest, Exit, OracleError};
use nub_oracle::{Invocation, Output, Refusal, Retry, flags, infrastructure, interrupt, limits};
use nub_store::campaign::Builds;

use super::History;
use super::repository::Repository;
use crate::campaign::CampaignError;
use crate::experiment::{BUILD, Workbench};

pub(super) struct Builder<'a> {
    history: &'a History,
    repository: &'a Repository,
    workbench: &'a Workbench,
    tell: &'a dyn Fn(&str),
    pub cache: Builds,
    /// Their logs. A later command tries them again, since the cause may have been the machine's.
    broken: HashMap<String, Vec<u8>>,
    pub builds: u64,
}

impl<'a> Builder<'a> {
    pub fn new(
        history: &'a History,
        repository: &'a Repository,
        workbench: &'a Workbench,
        tell: &'a dyn Fn(&str),
    ) -> Result<Self, CampaignError> {
        let open = || Builds::open(&history.store, Digest::of(history.build.as_bytes()));
        let mut cache = open()?;
        if cache.is_none() {
            tell("waiting for another bisection in this store to finish");
        }
        loop {
            if let Some(cache) = cache {
                return Ok(Self { history, repository, workbench, tell, cache, broken: HashMap::new(), builds: 0 });
            }
            interrupt::sleep(Duration::from_millis(200))?;
            cache = open()?;
        }
    }

    /// The folder of a commit's build, unless it does not build. It lasts until the next call.
    pub fn build(&mut self, commit: &str) -> Result<Option<String>, CampaignError> {
        let path = self.cache.path(commit);
        let folder =
            path.to_str().ok_or_else(|| CampaignError::bad_input(path.display(), "a build needs a UTF-8 path"))?;
        if self.broken.contains_key(commit) {
            return Ok(None);
        }
        if !self.cache.has(commit) {
            self.workbench.budget_left()?;
            (self.tell)(&format!("building {commit:.12}"));
            self.cache.remove(commit)?;
            self.repository.check_out(commit, &path)?;
            self.builds += 1;
            let output = Retry::ONLY_LOST_NODES.run(|| self.run_build_command(folder))?;
            if !output.succeeded() {
                self.cache.remove(commit)?;
                if output.stdout.contains_str("No space left on device") || output.exit == Exit::OutOfMemory {
                    return Err(
                        infrastructure(format!("cannot build {commit:.12}"), "the disk or the memory is full").into()
                    );
                }
                (self.tell)(&format!("skipping {commit:.12}: its build {}", nub_oracle::ending(output.exit)));
                self.broken.insert(commit.to_owned(), output.log());
                return Ok(None);
            }
        }
        self.cache.keep(commit)?;
        self.cache.trim(self.history.cache_bytes)?;
        Ok(Some(folder.to_owned()))
    }

    fn run_build_command(&self, folder: &str) -> Result<Output, OracleError> {
        let scratch = self.workbench.sandbox.folder(&[])?;
        let text = self.history.build.replace(BUILD, &flags::quote(&[folder.into()]));
        let plain = scratch.invocation(["sh", "-c", &text], self.history.build_timeout).with("NUB_BUILD", folder);
        // A parallel build of a compiler needs far more than one test's share of the memory.
        scratch.run(&Invocation { folder: folder.into(), memory: limits::memory_per_test(1), ..plain })
    }

    /// If no commit at all builds, the command is at fault.
    pub fn refusal_if_both_are_broken(&self, from: &str, to: &str) -> Option<Refusal> {
        let log = self.broken.get(to).filter(|_| self.broken.contains_key(from))?.clone();
        Some(Refusal { log, ..Refusal::certain("the build command fails at both ends of the range") })
    }
}
