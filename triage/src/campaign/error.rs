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
