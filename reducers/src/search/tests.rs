//! The search on a toy language: words that can each be deleted, alone or in groups.

use std::sync::Mutex;

use bstr::ByteSlice;
use nub_languages::lexer::Span;
use nub_model::{Answer, Program, Step};

use super::*;
use crate::document::Splice;
use crate::language::{Move, Survey};
use crate::text::{LINES, TOKENS};
use crate::{Observer, PassTally, Settings};

#[derive(Default)]
struct Words {
    source: Option<Rc<Source>>,
    /// Each bet's text, and whether it is a probe. Last first.
    bets: Vec<(&'static str, bool)>,
    settled: Vec<Verdict>,
}

fn position(source: &Source, word: &str) -> Option<usize> {
    source.all().indices().find(|&index| source.text(index) == word.as_bytes())
}

fn cost(source: &Source) -> u64 {
    source.words(source.all()).filter(|word| *word != b"free").count() as u64
}

impl Language for Words {
    fn adopt(&mut self, best: &Document, _: Context<'_>) {
        self.source = Some(best.source.clone());
    }

    fn bet(&mut self, _: Moment, _: Context<'_>) -> Result<Option<Bet>, OracleError> {
        let bet = |(text, is_probe)| Bet { is_probe, ..Bet::new(&LINES, Document::unrelated(text, Lexing::Plain)) };
        Ok(self.bets.pop().map(bet))
    }

    fn settle(&mut self, _: &'static Pass, verdict: Verdict) {
        self.settled.push(verdict);
    }

    /// Single words are listed only at the second level of detail. The word `kept` is protected.
    fn survey(&mut self, context: Context<'_>) -> Result<Survey, OracleError> {
        let source = self.source.as_ref().unwrap();
        let (count, is_partial) = (source.tokens.len(), source.tokens.len() > 24 && context.detail == 0);
        let delete = |pass, start, end| Move::new(pass, 0.2, vec![Splice::delete(Span::new(start, end))]);
        let groups = (0..count / 8).map(|group| delete(&LINES, 8 * group, 8 * group + 8));
        let singles = (0..count).filter(|_| !is_partial).map(|word| delete(&TOKENS, word, word + 1));
        Ok(Survey {
            moves: groups.chain(singles).collect(),
            weights: vec![1.0; count],
            protected: position(source, "kept").map(Span::token).into_iter().collect(),
            cost: cost(source),
            is_partial,
            ..Survey::default()
        })
    }

    /// The word `use` is invalid without the word `def`, and `kept` is swept when `holder` goes. `free` costs nothing.
    fn finish(&mut self, draft: Document, _: bool, _: Context<'_>) -> Option<(Document, u64)> {
        let lost_holder =
            position(self.source.as_ref()?, "holder").is_some() && position(&draft.source, "holder").is_none();
        let swept =
            position(&draft.source, "kept").filter(|_| lost_holder).map(|kept| Splice::delete(Span::token(kept)));
        let draft = match swept {
            Some(splice) => draft.spliced([&splice]),
            None => draft,
        };
        let is_valid = position(&draft.source, "use").is_none() || position(&draft.source, "def").is_some();
        let cost = cost(&draft.source);
        is_valid.then_some((draft, cost))
    }
}

#[derive(Default)]
struct Outcome {
    result: String,
    asked: Vec<String>,
    steps: Vec<Step>,
    rounds: u64,
    tallies: Vec<PassTally>,
}

impl Observer for Outcome {
    fn improved(&mut self, step: &Step, _: &Program) -> Result<(), OracleError> {
        self.steps.push(step.clone());
        Ok(())
    }
}

fn spaced(program: &Program) -> String {
    bstr::join(" ", program.files[0].bytes.fields()).to_str_lossy().into_owned()
}

fn search(text: &str, language: &mut Words, settings: &Settings, test: impl Fn(&[&str]) -> Verdict + Sync) -> Outcome {
    let (program, none, asked) = (Program::single("a.txt", text), FxHashSet::default(), Mutex::new(Vec::new()));
    let oracle = |candidate: &Program| {
        asked.lock().unwrap().push(spaced(candidate));
        Ok(Answer::from(test(&Vec::from_iter(spaced(candidate).split(' ')))))
    };
    let mut outcome = Outcome::default();
    let mut session = Session::new(program.clone(), Vec::new(), settings.jobs, &oracle, &mut outcome).unwrap();
    Search::new(&mut session, language, Lexing::Plain, Context::alone(settings, &program, &none)).run().unwrap();
    let (result, rounds, tallies) = (spaced(&session.best), session.rounds, session.passes.into_values().collect());
    Outcome { result, rounds, tallies, asked: asked.into_inner().unwrap(), ..outcome }
}

fn needing<'a>(needed: &'a [&str]) -> impl Fn(&[&str]) -> Verdict + Sync + 'a {
    |words| if needed.iter().all(|word| words.contains(word)) { Verdict::Interesting } else { Verdict::Uninteresting }
}

fn numbered(count: usize) -> String {
    Vec::from_iter((0..count).map(|number| format!("w{number}"))).join(" ")
}

/// Runs and rounds, summed over searches for one to four words among 40 to 400.
fn cost_of_needles(jobs: usize) -> (usize, u64) {
    let mut dice = fastrand::Rng::with_seed(1);
    let outcomes = (0..12).map(|trial| {
        let count = [40, 120, 400][trial % 3];
        let mut places = dice.choose_multiple(0..count, 1 + trial / 3);
        places.sort_unstable();
        let needed = Vec::from_iter(places.iter().map(|place| format!("w{place}")));
        let needed = Vec::from_iter(needed.iter().map(String::as_str));
        let settings = Settings { jobs, ..Settings::default() };
        let outcome = search(&numbered(count), &mut Words::default(), &settings, needing(&needed));
        assert!(outcome.result.split(' ').count() <= needed.len() + 1, "{}", outcome.result);
        assert_eq!(FxHashSet::from_iter(&outcome.asked).len(), outcome.asked.len(), "a question was repeated");
        assert!(outcome.asked.len() <= outcome.rounds as usize * jobs);
        (outcome.asked.len(), outcome.rounds)
    });
    outcomes.fold((0, 0), |sum, cost| (sum.0 + cost.0, sum.1 + cost.1))
}

/// The information bound for these is 184 runs. The search also pays for doubting old answers, which here never change.
#[test]
fn needles_are_found_in_few_runs() {
    let (runs, _) = cost_of_needles(1);
    assert!(runs <= 320, "{runs} runs");
}

#[test]
fn more_jobs_take_fewer_rounds() {
    let (_, rounds) = cost_of_needles(4);
    assert!(rounds <= 120, "{rounds} rounds");
}

#[test]
fn an_exhaustive_search_tries_every_move_in_rounds_of_any_width() {
    let (settings, needed) = (Settings { jobs: 40, exhaustive: true, ..Settings::default() }, numbered(48));
    let outcome = search(&needed, &mut Words::default(), &settings, needing(&Vec::from_iter(needed.split(' '))));
    assert_eq!(outcome.asked.iter().filter(|text| text.split(' ').count() == 47).count(), 48);
    assert!(outcome.rounds <= 4, "{} rounds", outcome.rounds);
}

#[test]
fn an_invalid_or_protected_edit_is_never_tested() {
    let text = format!("def {} kept use last", numbered(30));
    let outcome = search(&text, &mut Words::default(), &Settings::default(), needing(&["use"]));
    assert_eq!(outcome.result, "def kept use");
    assert!(outcome.asked.iter().all(|text| text.contains("kept") && (text.contains("def") || !text.contains("use"))));
    // Once its use is gone, the definition gets another chance.
    let outcome = search("def use w1 w2", &mut Words::default(), &Settings::default(), needing(&["w2"]));
    assert_eq!(outcome.result, "w2");
}

#[test]
fn a_sweep_spares_protected_text() {
    let outcome = search("w0 holder kept w1", &mut Words::default(), &Settings::default(), needing(&[]));
    assert_eq!(outcome.result, "holder kept");
}

#[test]
fn a_move_must_lower_the_cost_and_belong_to_an_allowed_pass() {
    assert!(search("free free", &mut Words::default(), &Settings::default(), needing(&[])).asked.is_empty());
    let settings = Settings { skipped_passes: vec!["tokens".to_owned()], ..Settings::default() };
    assert_eq!(search(&numbered(16), &mut Words::default(), &settings, needing(&["w0"])).result, numbered(8));
}

#[test]
fn a_file_is_emptied_only_if_it_may_be() {
    let empties = |text: &str, settings: Settings, verdict: Verdict| {
        let (program, none, mut observer) = (Program::single("a.txt", text), FxHashSet::default(), ());
        let oracle = |_: &Program| Ok(Answer::from(verdict));
        let mut session = Session::new(program.clone(), Vec::new(), 1, &oracle, &mut observer).unwrap();
        let context = Context::alone(&settings, &program, &none);
        let emptied = Search::new(&mut session, &mut Words::default(), Lexing::Plain, context).try_empty().unwrap();
        assert_eq!(emptied, session.best != program);
        emptied
    };
    let (plain, yes) = (Settings::default, Verdict::Interesting);
    assert!(empties("a b", plain(), yes));
    assert!(
        !empties("a b", plain(), Verdict::Uninteresting)
            && !empties("a kept", plain(), yes)
            && !empties("", plain(), yes)
    );
    assert!(!empties("a b", Settings { max_improvement: Some(2), ..plain() }, yes));
    assert!(!empties("a b", Settings { skipped_passes: vec!["lines".to_owned()], ..plain() }, yes));
}

#[test]
fn no_step_removes_more_than_allowed() {
    let settings = Settings { max_improvement: Some(4), ..Settings::default() };
    let mut language = Words { bets: vec![("w11", false)], ..Words::default() };
    let outcome = search(&numbered(12), &mut language, &settings, needing(&["w11"]));
    assert_eq!(outcome.result, "w11");
    assert_eq!(Vec::from_iter(outcome.steps.iter().map(|step| step.tokens)), Vec::from_iter((1..12).rev()));
}

#[test]
fn a_bet_is_tested_once_and_a_probe_is_not_kept() {
    let bets = vec![("b c", false), ("b c", false), ("c", true), ("a", false), ("a", false)];
    let mut language = Words { bets, ..Words::default() };
    let outcome = search("a b c", &mut language, &Settings::default(), needing(&["c"]));
    let [no, yes] = [Verdict::Uninteresting, Verdict::Interesting];
    assert_eq!(language.settled, [no, no, yes, yes, yes]);
    assert_eq!(outcome.asked[..3], ["a", "c", "b c"]);
    assert_eq!((outcome.steps[0].tokens, outcome.steps[0].runs), (2, 3));
}

#[test]
fn tallies_add_up() {
    let test = |words: &[&str]| if words.contains(&"w3") { needing(&["w20"])(words) } else { Verdict::Gated };
    let outcome = search(&numbered(40), &mut Words::default(), &Settings::default(), test);
    assert_eq!(outcome.result, "w3 w20");
    let sum = |field: fn(&PassTally) -> u64| outcome.tallies.iter().map(field).sum::<u64>() as usize;
    let gated = outcome.asked.iter().filter(|text| !text.split(' ').any(|word| word == "w3")).count();
    assert_eq!([sum(|tally| tally.runs), sum(|tally| tally.gated)], [outcome.asked.len(), gated]);
    assert_eq!([sum(|tally| tally.wins), sum(|tally| tally.tokens_removed as u64)], [outcome.steps.len(), 38]);
    assert_eq!(outcome.rounds as usize, outcome.asked.len());
}
