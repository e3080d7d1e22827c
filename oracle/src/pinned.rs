//! The oracle "this command or tool still fails in the same way, on a program that is still sound".

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::Mutex;
use std::time::Duration;

use nub_model::{Answer, Digest, Exit, Oracle, OracleError, Outcome, Program, Verdict};
use regex::bytes::Regex;

use crate::dialect::Language;
use crate::error::{Retry, infrastructure};
use crate::flags::{self, Flag};
use crate::guards::{Behaviour, GuardError, GuardOptions, Guards};
use crate::limits;
use crate::sandbox::Sandbox;
use crate::subject::{Conditions, Run, Subject};
use crate::test::{Baseline, OtherFailure, Refusal, Test};
use crate::validity::Validity;

/// More steps than any subject has.
const ALL_STEPS: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct PinOptions {
    /// Look for this in the log, instead of the original's signature.
    pub pattern: Option<Regex>,
    /// Look for this exit status, instead of the original's signature. Death by signal N counts as 128+N.
    pub exit: Option<i32>,
    /// Accept only a failure that shows when the program runs.
    pub wrong_code: bool,
    /// For each step. By default derived from the first run.
    pub timeout: Option<Duration>,
    /// Let a valid program become invalid while a crash is reduced.
    pub allow_invalid: bool,
    pub guards: GuardOptions,
}

impl PinOptions {
    pub fn is_overridden(&self) -> bool {
        self.pattern.is_some() || self.exit.is_some()
    }

    pub fn fits_override(&self, run: &Run) -> bool {
        let has_exit = |wanted| run.exit == Exit::Code(wanted) || run.exit == Exit::Signal(wanted - 128);
        self.pattern.as_ref().is_none_or(|pattern| pattern.is_match(&run.log)) && self.exit.is_none_or(has_exit)
    }
}

enum Gate {
    Open,
    Valid(Validity),
    AcceptedBy(Box<dyn Subject>),
    WellDefined(Guards),
}

pub struct Pinned {
    sandbox: Sandbox,
    subject: Box<dyn Subject>,
    options: PinOptions,
    first: Run,
    gate: Gate,
    timeouts: Vec<Duration>,
    others: Mutex<BTreeMap<String, OtherFailure>>,
}

impl Pinned {
    pub fn new(sandbox: &Sandbox, subject: Box<dyn Subject>, options: PinOptions) -> Self {
        let (first, gate, timeouts, others) = (Run::default(), Gate::Open, Vec::new(), Mutex::default());
        Self { sandbox: sandbox.clone(), subject, options, first, gate, timeouts, others }
    }

    fn shows_the_failure(&self, run: &Run) -> bool {
        let first = &self.first;
        let same_outcome = run.outcome == first.outcome && run.times.len() == first.times.len();
        // A wrong status on top of the wrong output is a second fault, which would muddle the report.
        let adds_a_fault = run.wrong_status && !first.wrong_status;
        match self.options.is_overridden() {
            true => self.options.fits_override(run) && (same_outcome || !first.executed),
            false => same_outcome && run.signature.key == first.signature.key && !adds_a_fault,
        }
    }

    fn run(&self, program: &Program, flags: &[Flag], expected: Option<&Behaviour>) -> Result<Run, OracleError> {
        let validates = self.first.times.len() != 1 || self.first.executed;
        self.subject.run(
            program,
            &Conditions { flags, timeouts: &self.timeouts, expected: &|| Ok(expected.cloned()), validates },
        )
    }

    /// Why the original's run is not a failure to pin, if it is not.
    fn objection(&self, run: &Run) -> Option<Refusal> {
        let title = &run.signature.title;
        let refuse = |reason: String, cause: &str, may_be_flaky| {
            let likely_causes = (!cause.is_empty()).then(|| cause.to_owned()).into_iter().collect();
            Some(Refusal { reason, log: run.log.clone(), likely_causes, may_be_flaky })
        };
        let is_wrong_code = run.executed && run.outcome != Outcome::Pass;
        match run.outcome {
            _ if self.options.is_overridden()
                && self.options.fits_override(run)
                && (is_wrong_code || !self.options.wrong_code) =>
            {
                None
            }
            Outcome::Infrastructure | Outcome::Invalid => {
                refuse(format!("the first run gave no verdict: {title}"), "", false)
            }
            _ if self.options.wrong_code && !run.executed => {
                let reason = format!("the original did not get as far as running: {title}");
                refuse(reason, "if this is the bug, leave out --wrong-code", false)
            }
            Outcome::Pass if run.executed => {
                let result = run.actual.as_ref().map_or_else(String::new, |actual| format!(" ({actual})"));
                refuse(format!("the original does not fail: its result is right{result}"), "", true)
            }
            _ if self.options.is_overridden() => refuse(
                format!("the original does not fit --match or --exit; the run {}", crate::ending(run.exit)),
                "",
                true,
            ),
            Outcome::Pass => {
                let cause = "for a wrong result use --wrong-code, for a slow run --timeout, and for a message --match";
                refuse("the original does not fail: the run succeeded".to_owned(), cause, true)
            }
            _ => None,
        }
    }

    /// The gate for a failure that shows before the program runs, and what the user should know of it.
    fn gate_for_building(&self, original: &Program, flags: &[Flag]) -> Result<(Gate, Option<String>), OracleError> {
        if self.options.allow_invalid {
            return Ok((Gate::Open, None));
        }
        let is_rejection = self.first.outcome == Outcome::Reject;
        let stays_valid = |judge: &dyn std::fmt::Display| {
            is_rejection.then(|| format!("{judge} accepts the program, and must go on doing so"))
        };
        if let Some(validity) = Validity::learn(&self.sandbox, original, &self.subject.dialect(flags))? {
            let note = stays_valid(&validity.compiler.display());
            return Ok((Gate::Valid(validity), note));
        }
        for (name, peer) in self.subject.peers().into_iter().filter(|_| is_rejection) {
            if builds(&*peer, original, flags)?.outcome == Outcome::Pass {
                return Ok((Gate::AcceptedBy(peer), stays_valid(&name)));
            }
        }
        let note = "no other compiler here accepts the original, so candidates are not checked for validity";
        Ok((Gate::Open, (is_rejection || Language::of_program(original).is_some()).then(|| note.to_owned())))
    }

    /// What the program should do, if the gate learns that; or the gate's complaint.
    fn pass_gate(&self, program: &Program, flags: &[Flag]) -> Result<Result<Option<Behaviour>, Vec<u8>>, OracleError> {
        let dialect = self.subject.dialect(flags);
        Ok(match &self.gate {
            Gate::Open => Ok(None),
            Gate::Valid(validity) => validity.check(&self.sandbox, program, &dialect)?.map_or(Ok(None), Err),
            Gate::AcceptedBy(peer) => {
                let run = builds(&**peer, program, flags)?;
                if run.outcome == Outcome::Pass { Ok(None) } else { Err(run.log) }
            }
            Gate::WellDefined(guards) => guards.check(program, &dialect)?.map(Some).map_err(|finding| finding.log),
        })
    }

    /// `kept`, and the subject's flags that may not be dropped, in their order.
    fn with_fixed(&self, kept: &[Flag]) -> Vec<Flag> {
        let droppable = self.flags();
        let mut kept = kept.iter().peekable();
        let stays = |flag: &Flag| !droppable.contains(flag) || kept.next_if_eq(&flag).is_some();
        self.subject.flags().into_iter().filter(stays).collect()
    }

    fn describe_pin(&self) -> String {
        let pattern = self.options.pattern.iter().map(|pattern| format!("output matches `{pattern}`"));
        let parts: Vec<String> = pattern.chain(self.options.exit.map(|code| format!("exit status {code}"))).collect();
        let Run { outcome, signature, .. } = &self.first;
        match self.first.exit {
            _ if self.options.is_overridden() => parts.join(", "),
            Exit::TimedOut if *outcome == Outcome::Timeout => {
                format!("still running after {:.1?}", self.timeouts[self.first.times.len() - 1])
            }
            _ if *outcome == Outcome::Timeout => signature.title.clone(),
            _ => format!("{outcome}: {}", signature.title),
        }
    }

    fn keep_if_new(&self, run: &Run, program: &Program) {
        if matches!(run.outcome, Outcome::Crash | Outcome::Mismatch) && run.signature.key != self.first.signature.key {
            let found =
                OtherFailure { title: run.signature.title.clone(), program: program.clone(), log: run.log.clone() };
            let rank = |other: &OtherFailure| (other.program.byte_count(), other.program.digest());
            let mut others = self.others.lock().unwrap();
            if others.get(&found.title).is_none_or(|known| rank(&found) < rank(known)) {
                others.insert(found.title.clone(), found);
            }
        }
    }
}

fn builds(subject: &dyn Subject, program: &Program, flags: &[Flag]) -> Result<Run, OracleError> {
    subject.run(program, &Conditions { flags, timeouts: &[], expected: &|| Ok(None), validates: false })
}

fn refusal_for(error: GuardError) -> Result<Refusal, OracleError> {
    match error {
        GuardError::Oracle(error) => Err(error),
        GuardError::Missing(missing) => Ok(Refusal::certain(missing)),
        GuardError::Found(finding) => Ok(Refusal {
            likely_causes: finding
                .waiver
                .iter()
                .map(|name| format!("if the guard is wrong, add `--waive {name}`"))
                .collect(),
            reason: format!("the original is unfit for comparing results: {finding}"),
            log: finding.log,
            may_be_flaky: false,
        }),
    }
}

impl Oracle for Pinned {
    fn test(&self, program: &Program) -> Result<Answer, OracleError> {
        self.test_with(program, &self.flags())
    }
}

impl Test for Pinned {
    fn establish(&mut self, original: &Program) -> Result<Result<Baseline, Refusal>, OracleError> {
        let flags = self.subject.flags();
        let mut notes = Vec::new();
        let (mut guarded, mut incomparable) = (None, None);
        if self.subject.compares() {
            incomparable = self.subject.prepare_to_compare(original)?;
            let guards = Guards::new(&self.sandbox, self.options.guards.clone());
            guarded = Some(match guards.learn(original, &self.subject.dialect(&flags)) {
                Ok(learned) => Ok(learned),
                Err(error) if self.options.wrong_code => return refusal_for(error).map(Err),
                Err(error) => Err(refusal_for(error)?),
            });
        }
        self.timeouts = self.options.timeout.map_or_else(Vec::new, |timeout| vec![timeout; ALL_STEPS]);
        let expected = guarded.as_ref().and_then(|learned| learned.as_ref().ok()).map(|(behaviour, _)| behaviour);
        let run = self.run(original, &flags, expected)?;
        let guards = match (self.objection(&run).or(incomparable), guarded) {
            (Some(_), Some(Err(unfit))) if run.outcome == Outcome::Pass => return Ok(Err(unfit)),
            (Some(refusal), _) => return Ok(Err(refusal)),
            (None, guarded) => guarded.and_then(Result::ok).map(|(_, guards)| guards).filter(|_| run.executed),
        };

        if self.options.timeout.is_none() {
            self.timeouts = run.times.iter().map(|&time| limits::timeout_after(time)).collect();
            if let (Exit::TimedOut, Some(limit), Some(&time)) = (run.exit, self.timeouts.last_mut(), run.times.last()) {
                *limit = time;
                notes.push("every win will wait out this limit; a shorter --timeout is faster".to_owned());
            }
        }
        self.first = run;
        let (gate, note) = match guards {
            Some(guards) => (Gate::WellDefined(guards), None),
            None => self.gate_for_building(original, &flags)?,
        };
        self.gate = gate;
        notes.extend(note);
        if self.first.signature.generic
            && !self.first.executed
            && self.first.outcome != Outcome::Timeout
            && !self.options.is_overridden()
        {
            notes.push("this failure says little about its cause; --match can pin it more tightly".to_owned());
        }
        let dialect = self.subject.dialect(&flags);
        Ok(Ok(Baseline {
            failure: Some(self.describe_pin()),
            log: self.first.log.clone(),
            elapsed: self.first.elapsed(),
            executes: Some(self.first.executed),
            compiler_flags: dialect.flags,
            entry_points: dialect.top.into_iter().collect(),
            licences: self.subject.licences(),
            notes,
        }))
    }

    fn fingerprint(&self) -> Digest {
        let settings = format!("{:?} {:?} {}", self.options, self.subject.flags(), self.first.signature.key);
        Digest::of_parts([&self.subject.fingerprint().0[..], settings.as_bytes()])
    }

    fn gates_are_free(&self) -> bool {
        true
    }

    fn flags(&self) -> Vec<Flag> {
        // Without such a flag the tool and the reference would be running different programs.
        self.subject.flags().into_iter().filter(|flag| !(self.first.executed && flags::sets_data_model(flag))).collect()
    }

    fn test_with(&self, program: &Program, kept: &[Flag]) -> Result<Answer, OracleError> {
        let flags = self.with_fixed(kept);
        let expected = match Retry::default().run(|| self.pass_gate(program, &flags))? {
            Ok(expected) => expected,
            Err(log) => return Ok(Answer { verdict: Verdict::Gated, log }),
        };
        let run = self.run(program, &flags, expected.as_ref())?;
        if self.shows_the_failure(&run) {
            return Ok(Answer { verdict: Verdict::Interesting, log: run.log });
        }
        if run.outcome == Outcome::Infrastructure {
            return Err(infrastructure("the tool could not do its work", &run.signature.title));
        }
        if flags == self.subject.flags() {
            self.keep_if_new(&run, program);
        }
        Ok(Answer { verdict: Verdict::Uninteresting, log: run.log })
    }

    fn command(&self, kept: &[Flag]) -> Vec<OsString> {
        self.subject.command(&self.with_fixed(kept))
    }

    fn other_failures(&self) -> Vec<OtherFailure> {
        self.others.lock().unwrap().values().cloned().collect()
    }
}
