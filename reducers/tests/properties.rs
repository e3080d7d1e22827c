//! What holds for every reduction, checked on random programs against random tests.

use std::sync::Mutex;

use bstr::ByteSlice;
use nub_model::{Answer, Digest, OracleError, Program, Step, Verdict};
use nub_reducers::{Ending, Observer, Settings, count_tokens, reduce};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed};

const KERNEL: &str = include_str!("../../benches/reduce/kernels/edges.c");

#[derive(Default)]
struct Steps(Vec<Step>);

impl Observer for Steps {
    fn improved(&mut self, step: &Step, _: &Program) -> Result<(), OracleError> {
        self.0.push(step.clone());
        Ok(())
    }
}

/// Reduces, checks the result and its trace, and returns the result and every question.
fn checked(original: &Program, jobs: usize, test: impl Fn(&[u8]) -> bool + Sync) -> (Program, Vec<Program>) {
    let asked = Mutex::new(Vec::new());
    let oracle = |program: &Program| {
        asked.lock().unwrap().push(program.clone());
        Ok(Answer::from(if test(&program.files[0].bytes) { Verdict::Interesting } else { Verdict::Uninteresting }))
    };
    let (settings, mut steps) = (Settings { jobs, ..Settings::default() }, Steps::default());
    let reduction = reduce(original.clone(), &oracle, None, &settings, &mut steps).unwrap();
    assert_eq!(reduction.ending, Ending::Finished);
    assert!(test(&reduction.program.files[0].bytes));
    let replayed = steps.0.iter().fold(original.clone(), |program, step| {
        let next = step.edit.apply(&program).unwrap();
        assert_eq!(next.digest(), step.result);
        next
    });
    assert_eq!(replayed, reduction.program);
    (reduction.program, asked.into_inner().unwrap())
}

fn expression() -> impl Strategy<Value = String> {
    let leaves = ["a", "b", "p[1]", "*p", "s.m", "s.n[a]", "(&s)->m", "7", "0x100u", "K", "sizeof s"];
    prop::sample::select(leaves.to_vec()).prop_map(str::to_owned).prop_recursive(3, 12, 2, |inner| {
        let forms =
            ["(L + R)", "(L << R)", "(L && R)", "(L, R)", "(b ? L : R)", "g(L, R)", "(t)L", "(a = R)", "(s.m ^= L)"];
        (prop::sample::select(forms.to_vec()), inner.clone(), inner).prop_map(filled)
    })
}

fn filled((form, left, right): (&str, String, String)) -> String {
    form.chars()
        .map(|letter| match letter {
            'L' => left.clone(),
            'R' => right.clone(),
            other => other.to_string(),
        })
        .collect()
}

fn statement() -> impl Strategy<Value = String> {
    let simple = prop::sample::select(vec!["b = L;", "*p += L;", "{ t c = L; a -= c * R; }", "if (L) goto end;"]);
    (simple, expression(), expression()).prop_map(filled).prop_recursive(3, 10, 2, |inner| {
        let forms = [
            "{ L R }",
            "if (a) { L } else R",
            "for (a = 0; a < 3; a++) { L if (b) break; R }",
            "switch (b) { case K: L default: R }",
            "do L while (--b);",
        ];
        (prop::sample::select(forms.to_vec()), inner.clone(), inner).prop_map(filled)
    })
}

fn c_program() -> impl Strategy<Value = String> {
    prop::collection::vec(statement(), 1..5).prop_map(|statements| {
        format!(
            "typedef unsigned char t;\nenum {{ J, K }};\nstruct r {{ int m : 5; t n[4]; }} s = {{1, {{2}}}};\n\
             static int a, b = 3;\nstatic long g(long x, int y) {{ return x / y; }}\n\
             int f(int *p) {{\n{}\nend: return a % 31337;\n}}\n",
            statements.join("\n")
        )
    })
}

fn compiles(text: &[u8]) -> bool {
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    let strict = ["implicit-function-declaration", "implicit-int", "int-conversion", "incompatible-pointer-types"];
    let mut gcc = std::process::Command::new("prlimit");
    gcc.args(["--cpu=20", "--as=2000000000", "gcc", "-fsyntax-only"])
        .args(strict.map(|name| format!("-Werror={name}")));
    gcc.arg(file.path()).output().unwrap().status.success()
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_c_program_shrinks_to_what_the_test_needs(text in c_program(), jobs in 1..5usize) {
        let test = |bytes: &[u8]| bytes.contains_str("31337") && bytes.ends_with(b"}\n") && nub_languages::c::problems(bytes).is_empty();
        let (result, _) = checked(&Program::single("a.c", &text), jobs, test);
        prop_assert!(count_tokens(&result) <= 20, "{}", result.files[0].bytes.as_bstr());
    }

    #[test]
    fn an_arbitrary_test_gets_the_same_questions_each_time(text in c_program(), jobs in 1..5usize, odds in 20..240u8) {
        let original = Program::single("a.c", &text);
        let test = |bytes: &[u8]| bytes == text.as_bytes() || Digest::of(bytes).0[0] < odds;
        let questions = || {
            let mut digests: Vec<_> = checked(&original, jobs, test).1.iter().map(|asked| asked.digest().0).collect();
            digests.sort_unstable();
            digests
        };
        prop_assert_eq!(questions(), questions());
    }

    #[test]
    fn damaged_input_still_shrinks(
        damage in prop::collection::vec((any::<prop::sample::Index>(), 0..40usize, any::<u8>()), 1..12),
        name in prop::sample::select(vec!["a.c", "a.cpp", "a.p4", "a.txt"]),
    ) {
        let mut bytes = KERNEL.as_bytes()[..2500].to_vec();
        for (place, length, byte) in damage {
            let start = place.index(bytes.len());
            bytes.splice(start..(start + length).min(bytes.len()), [byte]);
        }
        bytes.splice(1200..1200, *b" needle ");
        let (result, _) = checked(&Program::single(name, &bytes), 1, |bytes| bytes.contains_str("needle"));
        prop_assert_eq!(result.files[0].bytes.trim(), b"needle");
    }
}

#[test]
fn nearly_every_typed_candidate_compiles() {
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let (mut valid, mut all) = (0, 0);
    for _ in 0..6 {
        let text = c_program().new_tree(&mut runner).unwrap().current();
        let test = |bytes: &[u8]| bytes.contains_str("%") && Digest::of(bytes).0[0] < 200 && compiles(bytes);
        let (_, asked) = checked(&Program::single("a.c", &text), 1, |bytes| bytes == text.as_bytes() || test(bytes));
        valid += asked.iter().filter(|program| compiles(&program.files[0].bytes)).count();
        // One question asks whether the test minds a syntax error.
        all += asked.len() - 1;
    }
    assert!(valid * 100 >= all * 95, "{valid} of {all}");
}

#[test]
fn nesting_past_the_limit_is_reduced_as_text() {
    let depth = 20 * nub_languages::c::MAX_DEPTH;
    let text = format!("int f(int a) {{ return {}a + 31337{}; }}\n", "(".repeat(depth), ")".repeat(depth));
    let (result, _) = checked(&Program::single("a.c", text), 1, |bytes| bytes.contains_str("31337"));
    assert_eq!(count_tokens(&result), 1);
}
