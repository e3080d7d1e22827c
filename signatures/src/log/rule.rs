//! One row of the table of messages.

use nub_model::Outcome;
use regex::bytes::Captures;
use serde::{Deserialize, Serialize};

use super::{frames, scrub, text};

/// A message that a tool prints, and what it means. A profile lists these as `[[signature]]` tables.
///
/// `title` and `key` refer to named groups of `pattern` as `$name` or `${name}`. Some names have a meaning:
/// `message` loses names, numbers and paths; `file` loses its folders; `symbol` loses its parameters; `line` joins the
/// key; `subject`, `pass` and `function` are reported as such; `unsupported`, if it takes part in the match, makes
/// that the outcome. Any other group is copied as it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// A regular expression, in which `^` and `$` match at each line.
    pub pattern: String,
    pub outcome: Outcome,
    /// By default the group `message`, or else the whole match, without names, numbers and paths.
    #[serde(default)]
    pub title: Option<String>,
    /// What identifies the failure, if the title holds text that the program can change.
    #[serde(default)]
    pub key: Option<String>,
    /// Many bugs print this message, so the pass and the top stack frames have to tell them apart.
    #[serde(default)]
    pub generic: bool,
    /// Whether the rule applies after exit status 0. By default only crashes and mismatches do.
    #[serde(default)]
    pub on_success: Option<bool>,
}

#[derive(Debug, thiserror::Error)]
pub enum RuleError {
    #[error("the signature pattern `{pattern}` is not a valid regular expression: {cause}")]
    Pattern { pattern: String, cause: regex::Error },
    #[error("`{template}` refers to the group `{group}`, which the pattern `{pattern}` does not have")]
    UnknownGroup { template: String, group: String, pattern: String },
}

impl Rule {
    pub(super) fn applies_on_success(&self) -> bool {
        self.on_success.unwrap_or(matches!(self.outcome, Outcome::Crash | Outcome::Mismatch))
    }

    pub(super) fn outcome_of(&self, captures: &Captures) -> Outcome {
        if captures.name("unsupported").is_some() { Outcome::Unsupported } else { self.outcome }
    }

    pub(super) fn check(&self) -> Result<(), RuleError> {
        let pattern = self.pattern.clone();
        let regex = super::compile(&pattern).map_err(|cause| RuleError::Pattern { pattern: pattern.clone(), cause })?;
        for template in self.title.iter().chain(&self.key) {
            let mut unknown = None;
            expand(template, |group| {
                if !regex.capture_names().any(|name| name == Some(group)) {
                    unknown = Some(group.to_owned());
                }
                String::new()
            });
            if let Some(group) = unknown {
                return Err(RuleError::UnknownGroup { template: template.clone(), group, pattern });
            }
        }
        Ok(())
    }

    pub(super) fn title_and_key(&self, captures: &Captures) -> (String, String) {
        let fill = |template: &str| expand(template, |name| group(captures, name).unwrap_or_default());
        let title = match &self.title {
            Some(template) => fill(template),
            None => group(captures, "message").unwrap_or_else(|| scrub::message(&text(&captures[0]))),
        };
        let key = self.key.as_deref().map_or_else(|| title.clone(), fill);
        match group(captures, "line") {
            Some(line) => (title, format!("{key} | line {line}")),
            None => (title, key),
        }
    }
}

/// A named group, cleaned as its name asks.
pub(super) fn group(captures: &Captures, name: &str) -> Option<String> {
    let raw = text(captures.name(name)?.as_bytes());
    Some(match name {
        "message" => scrub::message(&raw),
        "file" => raw.rsplit(['/', '\\']).next().unwrap_or_default().to_owned(),
        "symbol" => frames::bare_name(&raw),
        _ => raw,
    })
}

fn expand(template: &str, mut value: impl FnMut(&str) -> String) -> String {
    let mut pieces = template.split('$');
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let braced = piece.strip_prefix('{').and_then(|inner| inner.split_once('}'));
        let end = piece.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').unwrap_or(piece.len());
        let (name, rest) = braced.unwrap_or(piece.split_at(end));
        result += &if name.is_empty() { "$".to_owned() } else { value(name) };
        result += rest;
    }
    result.trim().to_owned()
}
