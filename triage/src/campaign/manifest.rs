//! The manifest: which tests are expected to fail, and which bugs are already known.

use std::path::Path;

use globset::{Glob, GlobMatcher};
use nub_store::campaign::{Case, Run, Status};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::{CampaignError, text};

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    #[serde(default)]
    expect: Vec<Expect>,
    #[serde(default)]
    bug: Vec<KnownBug>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Expectation {
    Pass,
    Xfail,
    Unsupported,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Expect {
    #[serde(deserialize_with = "expectation")]
    pub status: Expectation,
    test: Option<Pattern>,
    tool: Option<Pattern>,
    version: Option<Pattern>,
    /// The case must have every one of these.
    #[serde(default)]
    flags: Vec<Pattern>,
    stage: Option<Pattern>,
    pub reason: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct KnownBug {
    id: Option<String>,
    /// Whole words of the title, in any letter case.
    title: Option<String>,
    tool: Option<Pattern>,
    #[serde(default = "reported", deserialize_with = "status")]
    pub status: Status,
    pub link: Option<String>,
}

/// A shell pattern. Test names may hold brackets, so the text also matches itself.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct Pattern(GlobMatcher);

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self(Glob::new(text.trim())?.compile_matcher()))
    }
}

impl Pattern {
    fn matches(&self, text: &str) -> bool {
        self.0.glob().glob() == text || self.0.is_match(text)
    }
}

fn allows(pattern: &Option<Pattern>, text: &str) -> bool {
    pattern.as_ref().is_none_or(|pattern| pattern.matches(text))
}

/// Only whole words count, or a known bug in `sdiv` would hide a new one in `sdivrem`.
fn has_words(title: &str, part: &str) -> bool {
    let plain = |text: &str| text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
    let (title, part) = (plain(title), plain(part));
    let in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let joins = |left: &str, right: &str| left.ends_with(in_word) && right.starts_with(in_word);
    title.match_indices(&part).any(|(at, _)| !joins(&title[..at], &part) && !joins(&part, &title[at + part.len()..]))
}

fn reported() -> Status {
    Status::Reported
}

fn status<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Status, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
}

fn expectation<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Expectation, D::Error> {
    match String::deserialize(deserializer)?.trim().to_uppercase().as_str() {
        "PASS" => Ok(Expectation::Pass),
        "XFAIL" => Ok(Expectation::Xfail),
        "UNSUPPORTED" => Ok(Expectation::Unsupported),
        other => Err(D::Error::custom(format!("`{other}` is not PASS, XFAIL or UNSUPPORTED"))),
    }
}

impl Manifest {
    pub const DEFAULT_NAME: &str = "nub-manifest.toml";

    /// With no path, reads [`Self::DEFAULT_NAME`] if the current folder has it.
    pub fn load(path: Option<&Path>) -> Result<Self, CampaignError> {
        let Some(path) = path.or(Some(Path::new(Self::DEFAULT_NAME)).filter(|path| path.exists())) else {
            return Ok(Self::default());
        };
        let bad = |problem: String| CampaignError::bad_input(path.display(), problem);
        let manifest: Self =
            toml::from_str(&String::from_utf8_lossy(&text::read(path)?)).map_err(|error| bad(error.to_string()))?;
        let blank = |text: &Option<String>| text.as_deref().is_none_or(|text| text.trim().is_empty());
        match manifest.bug.iter().position(|bug| blank(&bug.id) && blank(&bug.title)) {
            Some(index) => Err(bad(format!("[[bug]] number {} needs an `id` or a `title`", index + 1))),
            None => Ok(manifest),
        }
    }

    /// The last entry that fits wins. A run that passed went through every stage.
    pub(crate) fn expectation(&self, case: &Case, run: &Run, passed: bool) -> Option<&Expect> {
        self.expect.iter().rfind(|entry| {
            allows(&entry.test, &case.name)
                && allows(&entry.tool, &case.tool)
                && allows(&entry.version, &run.version)
                && entry.flags.iter().all(|wanted| case.flags.iter().any(|flag| wanted.matches(flag)))
                && (passed || allows(&entry.stage, run.seen.stage.as_deref().unwrap_or_default()))
        })
    }

    /// A generic title names no one bug, so only an id can match one.
    pub(crate) fn known(&self, tool: &str, has_id: impl Fn(&str) -> bool, titles: &[&str]) -> Option<&KnownBug> {
        let has_title = |part: &str| titles.iter().any(|title| has_words(title, part));
        self.bug.iter().rfind(|bug| {
            allows(&bug.tool, tool)
                && bug.id.as_deref().is_none_or(&has_id)
                && bug.title.as_deref().is_none_or(has_title)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::has_words;

    #[test]
    fn a_known_title_matches_whole_words_only() {
        assert!(has_words("cannot select sdiv [ISel]", "Select  SDIV"));
        assert!(!has_words("cannot select sdivrem", "cannot select sdiv"));
        assert!(!has_words("unable to legalize G_FADD", "add"));
    }
}
