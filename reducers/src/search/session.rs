//! The best program so far, and the only place where the oracle is asked.

use std::collections::BTreeMap;

use nub_model::{Answer, Digest, Edit, Oracle, OracleError, Program, Step, Verdict};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::language::Pass;
use crate::{Observer, PassTally, count_tokens};

pub struct Candidate {
    pub pass: &'static Pass,
    pub edit: Edit,
    pub program: Program,
    pub digest: Digest,
}

pub struct Session<'a> {
    pub best: Program,
    /// The log of the best program's run.
    pub log: Vec<u8>,
    pub rounds: u64,
    pub passes: BTreeMap<&'static str, PassTally>,
    tokens: usize,
    runs: u64,
    failed: FxHashSet<Digest>,
    oracle: &'a dyn Oracle,
    observer: &'a mut dyn Observer,
    pool: Option<rayon::ThreadPool>,
}

impl<'a> Session<'a> {
    pub fn new(
        best: Program,
        log: Vec<u8>,
        jobs: usize,
        oracle: &'a dyn Oracle,
        observer: &'a mut dyn Observer,
    ) -> Result<Self, OracleError> {
        // Tests mostly wait on other processes, so the pool follows the job count and not the cores.
        let pool = (jobs > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(jobs).build()).transpose();
        let pool = pool.map_err(|error| OracleError::Infrastructure(error.into()))?;
        let (tokens, passes, failed) = (count_tokens(&best), BTreeMap::new(), FxHashSet::default());
        Ok(Self { best, log, rounds: 0, passes, tokens, runs: 0, failed, oracle, observer, pool })
    }

    pub fn candidate(&self, pass: &'static Pass, edit: Edit) -> Candidate {
        let program = edit.apply(&self.best).expect("patches come from the best program");
        Candidate { pass, digest: program.digest(), edit, program }
    }

    pub fn has_failed(&self, candidate: &Candidate) -> bool {
        self.failed.contains(&candidate.digest)
    }

    /// Tests candidates side by side. Answers are in the candidates' order, whichever ends first.
    pub fn test(&mut self, candidates: &[&Candidate]) -> Vec<Result<Answer, OracleError>> {
        self.rounds += 1;
        self.observer.trying(candidates[0].pass.name);
        let oracle = self.oracle;
        let ask = |candidate: &&Candidate| oracle.test(&candidate.program);
        let answers: Vec<_> = match &self.pool {
            Some(pool) => pool.install(|| candidates.par_iter().with_max_len(1).map(ask).collect()),
            None => candidates.iter().map(ask).collect(),
        };
        for (candidate, answer) in candidates.iter().zip(&answers) {
            let Ok(Answer { verdict, .. }) = answer else { continue };
            self.runs += 1;
            let tally = self.passes.entry(candidate.pass.name).or_default();
            tally.runs += 1;
            tally.gated += u64::from(*verdict == Verdict::Gated);
            if *verdict != Verdict::Interesting {
                self.failed.insert(candidate.digest);
            }
            self.observer.answered(candidate.pass.name, *verdict);
        }
        answers
    }

    pub fn accept(&mut self, candidate: Candidate, log: Vec<u8>) -> Result<(), OracleError> {
        let Candidate { pass, edit, program, digest } = candidate;
        let tokens = count_tokens(&program);
        let tally = self.passes.entry(pass.name).or_default();
        tally.wins += 1;
        tally.tokens_removed += self.tokens as i64 - tokens as i64;
        (self.best, self.log, self.tokens) = (program, log, tokens);
        let step = Step { pass: pass.name.to_owned(), edit, result: digest, tokens, runs: self.runs };
        self.observer.improved(&step, &self.best)
    }
}
