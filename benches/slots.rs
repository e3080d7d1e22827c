//! What parallel slots buy when a test takes five minutes, by a simulated clock: `cargo bench --bench slots`.

mod trials;

use nub_model::Program;
use nub_reducers::{Settings, count_tokens};
use trials::Simulated;

const MINUTES_PER_TEST: u64 = 5;
const CASES: [(&str, &[u8], &[&str]); 2] = [
    ("mixer.c", include_bytes!("../examples/crash/mixer.c"), &[">32767", "1664525u", ">>12"]),
    ("receiver.c", include_bytes!("reduce/kernels/receiver.c"), &["19898", "/16+64", "<<2|", "12539"]),
];

fn main() {
    for (name, text, needs) in CASES {
        let original = Program::single(name, text);
        let mut serial_minutes = None;
        for slots in [1, 8, 64, 256] {
            let settings = Settings { jobs: slots, ..Settings::default() };
            let summary =
                Simulated::new(needs, 1.0, 0.0, 0).reduce(&original, settings).expect("a steady test reduces");
            // A round's tests run side by side. The first runs and the confirmations go one at a time.
            let in_rounds = summary.passes.values().map(|pass| pass.runs).sum::<u64>() - summary.counts.cached;
            let minutes = (summary.rounds + summary.counts.runs - in_rounds) * MINUTES_PER_TEST;
            let speed_up = *serial_minutes.get_or_insert(minutes) as f64 / minutes as f64;
            let (tokens, runs) = (count_tokens(&summary.program), summary.counts.runs);
            println!(
                "{name}, {slots:3} slots: {tokens} tokens, {runs} runs, {minutes} minutes, {speed_up:.1} times as fast"
            );
        }
    }
}
