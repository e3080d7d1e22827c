//! The user's git repository, which is only ever read.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nub_oracle::{Invocation, Sandbox};

use crate::campaign::CampaignError;

const TIME_LIMIT: Duration = Duration::from_secs(3600);
const LONGEST_LISTING: usize = 1 << 30;

pub struct Repository {
    /// Its `.git` folder.
    path: PathBuf,
    sandbox: Sandbox,
}

/// Commits of which each is a parent of the next.
pub struct Line {
    pub commits: Vec<String>,
    positions: HashMap<String, usize>,
}

impl Line {
    /// Counted from 1, so that 0 stands for all that came before.
    pub fn position(&self, commit: &str) -> Option<usize> {
        self.positions.get(commit).copied()
    }

    pub fn at(&self, position: usize) -> &str {
        &self.commits[position - 1]
    }
}

impl Repository {
    pub fn open(path: &Path, sandbox: &Sandbox) -> Result<Self, CampaignError> {
        let given = Self { path: path.canonicalize().map_err(CampaignError::io(path))?, sandbox: sandbox.clone() };
        let common = given.git(["rev-parse", "--git-common-dir"]);
        let common = common.map_err(|error| match error {
            CampaignError::Refused(problem) => CampaignError::bad_input(path.display(), problem),
            other => other,
        })?;
        // `HEAD` is that of the worktree that was named, so the path stays as given if it holds the history itself.
        let is_root = given.path.join(".git").exists();
        Ok(Self { path: if is_root { given.path.clone() } else { given.path.join(common) }, ..given })
    }

    fn git_in(&self, place: &Path, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<String, CampaignError> {
        let folder = self.sandbox.folder(&[])?;
        // Inside a git hook, these would point every command at the user's own checkout.
        let git = "env -u GIT_DIR -u GIT_WORK_TREE -u GIT_INDEX_FILE git -c core.hooksPath=/dev/null -C"
            .split(' ')
            .map(OsStr::new);
        let words = git
            .chain([place.as_os_str()])
            .map(OsStr::to_owned)
            .chain(words.into_iter().map(|word| word.as_ref().to_owned()));
        let plain = folder.invocation(words, TIME_LIMIT);
        let output = folder.run(&Invocation { separate_stderr: true, output_limit: LONGEST_LISTING, ..plain })?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        match output.succeeded() {
            true => Ok(text(&output.stdout)),
            false => {
                Err(CampaignError::Refused(format!("git {}: {}", nub_oracle::ending(output.exit), text(&output.log()))))
            }
        }
    }

    fn git(&self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<String, CampaignError> {
        self.git_in(&self.path, words)
    }

    /// For a question to which git answers "none" by failing.
    fn ask(&self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Option<String>, CampaignError> {
        match self.git(words) {
            Err(CampaignError::Refused(_)) => Ok(None),
            other => other.map(Some),
        }
    }

    pub fn find(&self, revision: &str) -> Result<Option<String>, CampaignError> {
        self.ask(["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
    }

    pub fn resolve(&self, revision: &str) -> Result<String, CampaignError> {
        self.find(revision)?
            .ok_or_else(|| CampaignError::bad_input(self.path.display(), format!("there is no commit `{revision}`")))
    }

    pub fn subject(&self, commit: &str) -> Result<String, CampaignError> {
        self.git(["log", "-1", "--no-show-signature", "--format=%s", commit, "--"])
    }

    pub fn parents(&self, commit: &str) -> Result<Vec<String>, CampaignError> {
        Ok(self.git(["rev-parse", &format!("{commit}^@")])?.lines().map(str::to_owned).collect())
    }

    pub fn fork_point(&self, one: &str, other: &str) -> Result<Option<String>, CampaignError> {
        self.ask(["merge-base", one, other])
    }

    /// The way from `from` to `to` that keeps to first parents wherever it can. `None` if there is no way.
    pub fn line(&self, from: &str, to: &str) -> Result<Option<Line>, CampaignError> {
        let listing = self.git(["rev-list", "--parents", "--ancestry-path", &format!("{from}..{to}"), "--"])?;
        let parents: HashMap<_, _> = listing.lines().filter_map(|line| line.split_once(' ')).collect();
        let earlier = |commit: &&str| {
            parents.get(commit)?.split(' ').find(|parent| *parent == from || parents.contains_key(parent))
        };
        let mut commits: Vec<_> = std::iter::successors(Some(to), earlier).map(str::to_owned).collect();
        commits.reverse();
        let positions = commits.iter().cloned().zip(1..).collect();
        Ok((commits[0] == from).then_some(Line { commits, positions }))
    }

    /// A clone that borrows the objects. `git worktree` would write to the user's repository.
    pub fn check_out(&self, commit: &str, folder: &Path) -> Result<(), CampaignError> {
        let clone = ["clone", "--quiet", "--shared", "--no-checkout", "--template=", "--"].map(OsStr::new);
        self.git(clone.into_iter().chain([self.path.as_os_str(), folder.as_os_str()]))?;
        self.git_in(folder, ["checkout", "--quiet", "--detach", commit]).map(drop)
    }
}
