//! Why a campaign command could not be done.

use std::io;
use std::path::{Path, PathBuf};

use nub_store::campaign::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum CampaignError {
    /// `place` is a file, with a line where one is known.
    #[error("{place}: {problem}")]
    BadInput { place: String, problem: String },
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    /// The request does not fit what the store holds.
    #[error("{0}")]
    Refused(String),
    /// The program does not fail, or not as it should.
    #[error(transparent)]
    Unfit(#[from] nub_oracle::Refusal),
    #[error(transparent)]
    Profile(#[from] nub_oracle::ProfileError),
    #[error(transparent)]
    Reduction(crate::reduction::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Oracle(#[from] nub_model::OracleError),
}

impl CampaignError {
    pub(crate) fn bad_input(place: impl ToString, problem: impl ToString) -> Self {
        Self::BadInput { place: place.to_string(), problem: problem.to_string() }
    }

    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

impl From<crate::reduction::Error> for CampaignError {
    fn from(error: crate::reduction::Error) -> Self {
        match error {
            crate::reduction::Error::Refused(refusal) => Self::Unfit(refusal),
            crate::reduction::Error::Oracle(error) => Self::Oracle(error),
            other => Self::Reduction(other),
        }
    }
}
