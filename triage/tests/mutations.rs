//! Damaged logs and result files give an answer or an error, never a panic. The damage is seeded, and so repeats.

use std::fs;
use std::path::{Path, PathBuf};

use nub_model::{Digest, Exit, Outcome};
use nub_signatures::Classifier;
use nub_store::campaign::Store;
use nub_triage::campaign::import::{Options, import};
use nub_triage::campaign::overview::Overview;
use nub_triage::campaign::{Catalog, Manifest, Results, files};

const SPLINTERS: [&[u8]; 12] = [
    b"\n",
    b"\r",
    b"\"",
    b"(",
    b")",
    b" :: ",
    b": ",
    b"\xff",
    b"\xe2\x80",
    "é".as_bytes(),
    b"\x1b[",
    b"99999999999999999999",
];

/// `NUB_TRIALS` sets how many mutants each sample gets.
fn mutants(sample: &[u8], usual: u64) -> impl Iterator<Item = Vec<u8>> {
    (0..std::env::var("NUB_TRIALS").map_or(usual, |trials| trials.parse().unwrap())).map(move |seed| {
        let mut bytes = sample.to_vec();
        for dice in Digest::of_parts([sample, &seed.to_le_bytes()]).0.chunks(4).take(1 + seed as usize % 8) {
            let start = usize::from(u16::from_le_bytes([dice[0], dice[1]])) % (bytes.len() + 1);
            let end = bytes.len().min(start + usize::from(dice[2]) % 24);
            match dice[3] % 8 {
                0 => bytes.truncate(start),
                1 => bytes.extend_from_within(start..end),
                2 | 3 => drop(bytes.drain(start..end)),
                _ => {
                    drop(bytes.splice(start..start, SPLINTERS[usize::from(dice[2]) % SPLINTERS.len()].iter().copied()))
                }
            }
        }
        bytes
    })
}

fn corpus(folder: &str) -> Vec<PathBuf> {
    files::below(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus").join(folder)).unwrap()
}

#[test]
fn a_damaged_log_of_a_failed_run_is_never_a_pass_and_has_a_title_of_one_line() {
    let classifier = Classifier::default();
    for path in corpus("logs") {
        for log in mutants(&fs::read(&path).unwrap(), 10) {
            for found in [classifier.classify(&log, Exit::Code(1)), classifier.describe(&log, None, Outcome::Fail)] {
                assert!(
                    found.outcome != Outcome::Pass && !found.signature.title.contains('\n'),
                    "{}: {found:?}",
                    path.display()
                );
            }
        }
    }
}

#[test]
fn a_damaged_result_file_is_imported_whole_or_not_at_all() {
    let options = Options { tool: Some("cc".to_owned()), ..Options::default() };
    for path in corpus("results") {
        let mut imported = 0;
        for text in mutants(&fs::read(&path).unwrap(), 60) {
            let folder = tempfile::tempdir().unwrap();
            let (store, file) = (Store::open_or_create(folder.path()).unwrap(), folder.path().join("results"));
            fs::write(&file, text).unwrap();
            let added = import(&store, &Catalog::default(), &[file], &options).map_or(0, |summary| summary.added);
            let overview = Overview::new(&Results::load(store, Catalog::default()).unwrap(), &Manifest::default());
            assert_eq!(overview.tools.iter().map(|tally| tally.cases).sum::<usize>(), added, "{}", path.display());
            imported += usize::from(added > 0);
        }
        assert!(imported > 0, "no mutant of {} could be read", path.display());
    }
}
