//! Seeded damage to programs and packet tests must cause neither a panic nor a hang, in the parsers or after them.

use nub_languages::lexer::{Lexing, Source};
use nub_languages::p4::includes::Preprocessor;
use nub_model::{Exit, Finished, Job, OracleError, Runner, SourceFile};
use nub_validate::{DEFAULT_TIMEOUT, Validator, Verdict};
use proptest::prelude::*;
use proptest::sample::Index;

const V1MODEL: &str = include_str!("../../tests/p4/programs/v1model.p4");
const METER: &str = include_str!("../../tests/p4/programs/meter.p4");
const PIPE: &str = include_str!("../../tests/p4/programs/pipe.p4");
const SWITCH: &str = include_str!("../../tests/p4/programs/switch.p4");
const TEST: &str = include_str!("../../tests/p4/programs/meter.stf");

struct NothingInstalled;

impl Runner for NothingInstalled {
    fn run(&self, _job: &Job) -> Result<Finished, OracleError> {
        Ok(Finished { command: 0, exit: Exit::NotStarted, stdout: Vec::new(), stderr: Vec::new() })
    }
}

fn validator() -> Validator<'static> {
    let preprocessor = Preprocessor { runner: &NothingInstalled, flags: &[], files: &[] };
    Validator { preprocessor, timeout: DEFAULT_TIMEOUT }
}

fn whole(architecture: &str, program: &str) -> Vec<u8> {
    [architecture, &program.replace("#include", "//")].concat().into_bytes()
}

/// What to do, where, and where to take something from.
type Damage = Vec<(u8, Index, Index)>;

fn damage() -> impl Strategy<Value = Damage> {
    prop::collection::vec((0u8..8, any::<Index>(), any::<Index>()), 1..4)
}

/// Mostly swaps a token for another of its kind, since that gets past the grammar.
fn damaged(mut text: Vec<u8>, damage: &Damage) -> Vec<u8> {
    for (how, place, origin) in damage {
        let source = Source::new([&text[..], b" "].concat(), Lexing::Code);
        let Some(token) = source.tokens.get(place.index(source.tokens.len().max(1))) else { break };
        let alike: Vec<usize> =
            source.all().indices().filter(|&other| source.kind(other) == Some(token.kind)).collect();
        let range = token.range().start..token.range().end.min(text.len());
        let replacement = match how {
            0 => Vec::new(),
            1 => vec![origin.index(256) as u8],
            2 => origin.get(&["0", "4294967295", "65535", "0w0", "(", "{}", "...", "_"]).as_bytes().to_vec(),
            3 => text[origin.index(text.len())..].iter().copied().take(40).collect(),
            _ => source.text(*origin.get(&alike)).to_vec(),
        };
        text.splice(range, replacement);
    }
    text
}

#[test]
fn the_undamaged_inputs_are_sound() {
    let check = validator().check_packets(&SourceFile::new("a.p4", whole(V1MODEL, METER)), TEST.as_bytes()).unwrap();
    assert_eq!((check.packets, check.disagreements.len()), (3, 0));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_program_never_differs_from_itself(damage in damage(), is_meter: bool) {
        let text = if is_meter { whole(V1MODEL, METER) } else { whole(PIPE, SWITCH) };
        let program = SourceFile::new("a.p4", damaged(text, &damage));
        if let Ok(comparison) = validator().compare(&program, &program, validator().preprocessor) {
            prop_assert_ne!(comparison.verdict, Verdict::Differs);
        }
        if let Ok(check) = validator().check_packets(&program, TEST.as_bytes()) {
            prop_assert_eq!(check.packets, 3);
        }
    }

    #[test]
    fn a_damaged_packet_test_is_run_or_refused_with_a_reason(damage in damage()) {
        match validator().check_packets(&SourceFile::new("a.p4", whole(V1MODEL, METER)), &damaged(TEST.into(), &damage)) {
            Ok(check) => prop_assert!(check.packets > 0),
            Err(error) => prop_assert!(!error.to_string().is_empty()),
        }
    }
}
