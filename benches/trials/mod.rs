//! Whole reductions against a test that runs in memory, so that thousands of runs cost seconds.

use std::ffi::OsString;
use std::sync::Mutex;

use nub_model::{Answer, Digest, Oracle, OracleError, Program, Verdict};
use nub_oracle::flags::Flag;
use nub_oracle::{Baseline, Refusal, Test};
use nub_reducers::Settings;
use nub_triage::reduction::{self, Error, Options, Summary};

/// A program truly fails while it holds all of `needs`.
pub struct Simulated {
    /// It must also be valid C, as for a crash in a compiler's back end.
    pub needs_valid_c: bool,
    needs: &'static [&'static str],
    /// How often a true failure shows, and how often any other program seems to fail.
    rates: (f64, f64),
    /// The seed, and the runs so far.
    draws: Mutex<(u64, u64)>,
}

impl Simulated {
    pub fn new(needs: &'static [&'static str], shows: f64, false_yes: f64, seed: u64) -> Self {
        Self { needs_valid_c: false, needs, rates: (shows, false_yes), draws: Mutex::new((seed, 0)) }
    }

    pub fn truly_fails(&self, program: &Program) -> bool {
        let text: String = String::from_utf8_lossy(&program.files[0].bytes).split_whitespace().collect();
        self.needs.iter().all(|needed| text.contains(needed))
            && (!self.needs_valid_c || nub_languages::c::problems(&program.files[0].bytes).is_empty())
    }

    pub fn reduce(&mut self, original: &Program, settings: Settings) -> Result<Summary, Error> {
        let options = Options { settings, ..Options::default() };
        reduction::reduce(original.clone(), self, None, &options, &mut |_| {})
    }

    fn draw(&self) -> f64 {
        let (seed, runs) = &mut *self.draws.lock().unwrap();
        *runs += 1;
        let [first, second, ..] = Digest::of(&[seed.to_le_bytes(), runs.to_le_bytes()].concat()).0;
        f64::from(u16::from_le_bytes([first, second])) / 65536.0
    }
}

impl Oracle for Simulated {
    fn test(&self, program: &Program) -> Result<Answer, OracleError> {
        let rate = if self.truly_fails(program) { self.rates.0 } else { self.rates.1 };
        Ok(if self.draw() < rate { Verdict::Interesting } else { Verdict::Uninteresting }.into())
    }
}

impl Test for Simulated {
    fn establish(&mut self, original: &Program) -> Result<Result<Baseline, Refusal>, OracleError> {
        Ok(match self.test(original)?.verdict {
            Verdict::Interesting => Ok(Baseline::default()),
            _ => Err(Refusal { may_be_flaky: true, ..Refusal::certain("the original does not fail") }),
        })
    }

    fn fingerprint(&self) -> Digest {
        Digest::of(b"simulated")
    }

    fn command(&self, _: &[Flag]) -> Vec<OsString> {
        Vec::new()
    }
}
