//! What the profiles say about reading a tool's results.

use std::sync::Arc;

use nub_oracle::{Tool, Toolbox};
use nub_signatures::{Classifier, natural_order};

#[derive(Clone, Default)]
pub struct Catalog {
    toolbox: Option<Arc<Toolbox>>,
}

impl Catalog {
    pub fn new(toolbox: Toolbox) -> Self {
        Self { toolbox: Some(Arc::new(toolbox)) }
    }

    /// The versions in a tool's profile, oldest first, whether or not they are installed.
    pub fn versions(&self, tool: &str) -> Vec<Tool> {
        self.toolbox.as_ref().and_then(|toolbox| toolbox.versions(tool).ok()).unwrap_or_default()
    }

    /// A tool with no profile is read with the built-in patterns.
    pub(crate) fn classifier(&self, tool: &str) -> Classifier {
        self.versions(tool).first().map(|tool| tool.classifier().clone()).unwrap_or_default()
    }

    /// Oldest first. Versions that the profile lists take its order, in the places that they would have had.
    pub(crate) fn sort_versions(&self, tool: &str, versions: &mut [String]) {
        versions.sort_by(|left, right| natural_order(left, right));
        let mut listed: Vec<_> = self.versions(tool).iter().map(|tool| tool.version().to_owned()).collect();
        listed.retain(|version| versions.contains(version));
        let places = versions.iter_mut().filter(|version| listed.contains(version));
        places.zip(&listed).for_each(|(place, version)| place.clone_from(version));
    }
}
