//! Applies the table of messages to a log.

use std::sync::{LazyLock, OnceLock};

use nub_model::{Digest, Exit, Outcome};
use regex::bytes::{Captures, Regex, RegexSet, RegexSetBuilder};
use serde::Deserialize;

use super::rule::{Rule, RuleError, group};
use super::{Classification, Signature, built_in, context, frames, signal};

/// The first rule that matches decides, so the tables go from causes to their symptoms.
const TABLES: [&str; 7] = [
    include_str!("rules/infrastructure.toml"),
    include_str!("rules/llvm.toml"),
    include_str!("rules/gcc.toml"),
    include_str!("rules/p4c.toml"),
    include_str!("rules/runtime.toml"),
    include_str!("rules/hls.toml"),
    include_str!("rules/diagnostics.toml"),
];

static BUILT_IN: LazyLock<Table> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        signature: Vec<Rule>,
    }
    let rules = TABLES.iter().flat_map(|table| toml::from_str::<File>(table).expect("valid table").signature);
    Table::new(rules.collect()).expect("built-in patterns are valid")
});

static COLOUR: LazyLock<Regex> = LazyLock::new(|| built_in(r"\x1b\[[0-9;]*[A-Za-z]"));

#[derive(Clone, Debug)]
struct Table {
    rules: Vec<(Rule, OnceLock<Regex>)>,
    any: RegexSet,
}

impl Table {
    fn new(rules: Vec<Rule>) -> Result<Self, regex::Error> {
        let patterns = rules.iter().map(|rule| &rule.pattern);
        let any = RegexSetBuilder::new(patterns).multi_line(true).unicode(false).dfa_size_limit(32 << 20).build()?;
        Ok(Self { rules: rules.into_iter().map(|rule| (rule, OnceLock::new())).collect(), any })
    }

    fn matches<'a>(&'a self, log: &'a [u8]) -> impl Iterator<Item = (&'a Rule, Captures<'a>)> {
        self.any.matches(log).into_iter().filter_map(move |index| {
            let (rule, regex) = &self.rules[index];
            Some((rule, regex.get_or_init(|| built_in(&rule.pattern)).captures(log)?))
        })
    }
}

/// A profile's own rules, then the built-in ones.
#[derive(Clone, Debug, Default)]
pub struct Classifier {
    own: Option<Table>,
}

impl Classifier {
    pub fn new(rules: &[Rule]) -> Result<Self, RuleError> {
        rules.iter().try_for_each(Rule::check)?;
        let Some(last) = rules.last() else { return Ok(Self::default()) };
        let table = Table::new(rules.to_vec());
        Ok(Self { own: Some(table.map_err(|cause| RuleError::Pattern { pattern: last.pattern.clone(), cause })?) })
    }

    /// Changes whenever the same log might be read differently.
    pub fn fingerprint(&self) -> Digest {
        let own =
            format!("{:?}", self.own.iter().flat_map(|table| &table.rules).map(|rule| &rule.0).collect::<Vec<_>>());
        Digest::of_parts([env!("CARGO_PKG_VERSION"), &own].into_iter().chain(TABLES).map(str::as_bytes))
    }

    pub fn classify(&self, log: &[u8], exit: Exit) -> Classification {
        let fault = signal::of_exit(exit);
        let cut_short = matches!(exit, Exit::TimedOut | Exit::OutOfMemory) || signal::killed_from_outside(exit);
        let own = |rule: &Rule| match exit {
            Exit::Code(0) => rule.applies_on_success(),
            _ if cut_short => matches!(rule.outcome, Outcome::Crash | Outcome::Infrastructure) && !rule.generic,
            _ => true,
        };
        // An error message does not excuse the signal that follows it.
        let outranked = |rule: &Rule| fault.is_some() && matches!(rule.outcome, Outcome::Reject | Outcome::Fail);
        let log = Log::new(log);
        if let Some(found) = self.first_match(&log, fault, |rule, _| own(rule) && !outranked(rule)) {
            return found;
        }
        let (outcome, title) = match exit {
            Exit::Code(0) => return Classification::bare(Outcome::Pass),
            Exit::TimedOut => return Classification::bare(Outcome::Timeout),
            Exit::OutOfMemory => (Outcome::Timeout, "out of memory".to_owned()),
            Exit::NotStarted | Exit::Code(126 | 127) => {
                (Outcome::Infrastructure, "a program could not be started".to_owned())
            }
            _ if cut_short => (Outcome::Infrastructure, "killed from outside".to_owned()),
            _ if fault.is_some() => {
                return log.locate(Outcome::Crash, Signature::generic(fault.unwrap_or_default()), 0);
            }
            Exit::Signal(number) => (Outcome::Crash, format!("signal {number}")),
            Exit::Code(code) => (Outcome::Fail, format!("exit status {code}")),
        };
        Classification { outcome, signature: Signature::generic(title), function: None }
    }

    /// Finds the signature of a run whose outcome someone else has decided. Only `fail` gives way to what the log says.
    pub fn describe(&self, log: &[u8], exit: Option<Exit>, outcome: Outcome) -> Classification {
        if outcome == Outcome::Pass {
            return Classification::bare(outcome);
        }
        let fault = exit.and_then(signal::of_exit);
        let fits = |found: Outcome| found == outcome || outcome == Outcome::Fail && found != Outcome::Pass;
        let log = Log::new(log);
        let found = self.first_match(&log, fault, |rule, found| fits(found) || fits(rule.outcome));
        let found =
            found.map(|found| if outcome == Outcome::Fail { found } else { Classification { outcome, ..found } });
        found.unwrap_or_else(|| match fault {
            _ if outcome == Outcome::Crash || fault.is_some() && fits(Outcome::Crash) => {
                log.locate(Outcome::Crash, Signature::generic(fault.unwrap_or("crash")), 0)
            }
            _ => Classification::bare(outcome),
        })
    }

    fn first_match(
        &self,
        log: &Log,
        fault: Option<&str>,
        applies: impl Fn(&Rule, Outcome) -> bool,
    ) -> Option<Classification> {
        if log.messages.is_empty() {
            return None;
        }
        let tables = self.own.iter().chain(std::iter::once_with(|| &*BUILT_IN));
        let (rule, captures) = tables
            .flat_map(|table| table.matches(&log.messages))
            .find(|(rule, captures)| applies(rule, rule.outcome_of(captures)))?;
        if rule.outcome == Outcome::Pass {
            return Some(Classification::bare(Outcome::Pass));
        }
        let (mut title, mut key) = rule.title_and_key(&captures);
        if title == "crash"
            && let Some(name) = signal::in_log(&log.messages).or(fault)
        {
            (title, key) = (name.to_owned(), name.to_owned());
        }
        let (pass, subject) = (group(&captures, "pass"), group(&captures, "subject"));
        let signature = Signature { key, title, pass, subject, generic: rule.generic };
        let mut found = log.locate(rule.outcome_of(&captures), signature, captures.get_match().start());
        found.function = group(&captures, "function").or(found.function);
        Some(found)
    }
}

struct Log<'a> {
    whole: std::borrow::Cow<'a, [u8]>,
    /// Without stack frames and quoted source, either of which can hold any words.
    messages: Vec<u8>,
}

impl<'a> Log<'a> {
    fn new(raw: &'a [u8]) -> Self {
        let whole = if raw.contains(&0x1b) { COLOUR.replace_all(raw, b"") } else { raw.into() };
        let mut messages = Vec::new();
        for line in whole.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end) {
            if !line.is_empty() && !frames::is_numbered_frame(line) && !is_quoted_source(line) {
                messages.extend_from_slice(line);
                messages.push(b'\n');
            }
        }
        Self { whole, messages }
    }

    /// Adds where the failure happened, which is what tells apart crashes with a generic message.
    fn locate(&self, outcome: Outcome, mut signature: Signature, message_start: usize) -> Classification {
        if outcome == Outcome::Crash {
            if signature.generic {
                let frames = frames::top(&self.whole);
                if let Some(innermost) = frames.first() {
                    signature.title += &format!(" in {innermost}");
                    signature.key += &format!(" | {}", frames.join(" < "));
                    signature.generic = false;
                }
            }
            signature.pass = signature.pass.or_else(|| context::pass(&self.messages));
            if let Some(pass) = &signature.pass {
                signature.title += &format!(" [{pass}]");
                signature.key += &format!(" | {pass}");
                signature.generic = false;
            }
        }
        Classification { outcome, signature, function: context::function(&self.messages, message_start) }
    }
}

/// Such as `   12 | int x;`.
fn is_quoted_source(line: &[u8]) -> bool {
    let margin = line.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b' ').count();
    margin > 1 && line[margin - 1..].starts_with(b" |")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(table: &str) -> Rule {
        toml::from_str(table).unwrap()
    }

    #[test]
    fn built_in_templates_name_only_their_own_groups() {
        for (rule, _) in &BUILT_IN.rules {
            rule.check().unwrap();
        }
    }

    #[test]
    fn a_profile_rule_comes_before_the_built_in_ones() {
        let own = rule(
            "pattern = 'error: scheduler gave up on (?P<subject>\\w+)'\noutcome = 'crash'\ntitle = 'no slot for $subject'",
        );
        let log = b"a.c:1:1: error: scheduler gave up on mul at step 7";
        let found = Classifier::new(&[own]).unwrap().classify(log, Exit::Code(1));
        assert_eq!((found.outcome, found.signature.title.as_str()), (Outcome::Crash, "no slot for mul"));
        assert_eq!(Classifier::default().classify(log, Exit::Code(1)).outcome, Outcome::Reject);
    }

    #[test]
    fn a_faulty_rule_is_named() {
        let error = |table| Classifier::new(&[rule(table)]).unwrap_err().to_string();
        assert!(error("pattern = '(('\noutcome = 'crash'").contains("`((` is not a valid"));
        assert!(error("pattern = 'x'\noutcome = 'crash'\ntitle = '$what'").contains("the group `what`"));
    }

    #[test]
    fn the_exit_status_decides_when_the_log_is_silent() {
        let outcome = |exit| Classifier::default().classify(b"", exit).outcome;
        assert_eq!(outcome(Exit::Code(0)), Outcome::Pass);
        assert_eq!(outcome(Exit::Code(3)), Outcome::Fail);
        assert_eq!(outcome(Exit::Code(139)), Outcome::Crash);
        assert_eq!(outcome(Exit::Signal(9)), Outcome::Infrastructure);
        assert_eq!(outcome(Exit::Code(127)), Outcome::Infrastructure);
        assert_eq!(outcome(Exit::TimedOut), Outcome::Timeout);
    }

    #[test]
    fn a_signal_outranks_an_earlier_error_and_quoted_source_is_ignored() {
        let classifier = Classifier::default();
        assert_eq!(classifier.classify(b"a.c:1:2: error: bad\n", Exit::Signal(11)).signature.title, "SIGSEGV");
        let quoted = b"a.c:1:2: warning: unused\n    1 | char *s = \"a.c:1: internal compiler error: x\";\n";
        assert_eq!(classifier.classify(quoted, Exit::Code(0)).outcome, Outcome::Pass);
    }
}
