//! Seeded trials of flaky tests: `cargo bench --bench flaky`.

mod trials;

use nub_model::Program;
use nub_reducers::{Settings, count_tokens};
use rayon::prelude::*;
use trials::Simulated;

const TRIALS: u64 = 100;
/// Three places in two functions of the input.
const NEEDS: &[&str] = &["2654435761u", "<<=", "*31"];

fn main() {
    println!("with the pass `lines` alone");
    run_trials(&Settings { jobs: 1, only_passes: vec!["lines".to_owned()], text_only: true, ..Settings::default() });
    println!("with all passes, and a test that needs valid C");
    run_trials(&Settings { jobs: 1, ..Settings::default() });
}

fn run_trials(settings: &Settings) {
    let original = Program::single("input.c", include_bytes!("../examples/wrong-code/registers.c"));
    let simulated = |shows, false_yes, seed| {
        let mut test = Simulated::new(NEEDS, shows, false_yes, seed);
        test.needs_valid_c = !settings.text_only;
        test
    };
    let steady = simulated(1.0, 0.0, 0).reduce(&original, settings.clone()).expect("a steady test reduces");
    let steady_tokens = count_tokens(&steady.program);
    println!("steady: {} -> {steady_tokens} tokens in {} runs", count_tokens(&original), steady.counts.runs);

    for (name, shows, false_yes) in [("2% false yes", 1.0, 0.02), ("shows 30%", 0.3, 0.0)] {
        let (mut truly_failing, mut small, mut largest, mut runs) = (0, 0, 0, Vec::new());
        let trial = |seed| {
            let mut test = simulated(shows, false_yes, seed);
            (seed, test.reduce(&original, settings.clone()), test)
        };
        for (seed, result, test) in (0..TRIALS).into_par_iter().map(trial).collect::<Vec<_>>() {
            let Ok(summary) = result.inspect_err(|error| println!("  seed {seed}: {error}")) else {
                continue;
            };
            let tokens = count_tokens(&summary.program);
            truly_failing += u32::from(test.truly_fails(&summary.program));
            small += u32::from(tokens * 4 <= steady_tokens * 5);
            largest = largest.max(tokens);
            runs.push(summary.counts.runs);
        }
        runs.sort_unstable();
        println!(
            "{name}: of {TRIALS} trials, {} give a result, {truly_failing} truly fail and {small} are within 1.25 times \
             the steady size; largest {largest} tokens, median {} runs",
            runs.len(),
            runs[runs.len() / 2],
        );
    }
}
