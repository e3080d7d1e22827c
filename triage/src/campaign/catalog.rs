//! What the profiles say about reading a tool's results.

use nub_signatures::{Classifier, natural_order};

use super::CampaignError;

#[derive(Clone, Default)]
pub struct Catalog {}

impl Catalog {
    /// A tool with no profile is read with the built-in patterns.
    pub(crate) fn classifier(&self, _tool: &str) -> Result<Classifier, CampaignError> {
        Ok(Classifier::default())
    }

    /// Oldest first.
    pub(crate) fn sort_versions(&self, _tool: &str, versions: &mut [String]) {
        versions.sort_by(|left, right| natural_order(left, right));
    }
}
