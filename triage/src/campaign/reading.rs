//! From what was observed of a run to its outcome and signature.

use std::collections::HashMap;
use std::sync::Arc;

use nub_model::{Digest, Exit, Outcome};
use nub_signatures::{Classification, Classifier, Signature};
use nub_store::campaign::{Observation, Store, StoreError};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Runs are indexed in chunks, so a store that has grown reads only its newest logs again.
const CHUNK: usize = 1024;

pub fn read(classifier: &Classifier, seen: &Observation, log: &[u8]) -> Classification {
    let found = match (seen.outcome, seen.exit.map(Exit::from)) {
        (Some(outcome), exit) => classifier.describe(log, exit, outcome),
        (None, Some(exit)) => classifier.classify(log, exit),
        (None, None) => Some(classifier.describe(log, None, Outcome::Fail))
            .filter(|found| *found != Classification::bare(Outcome::Fail))
            .unwrap_or_else(|| Classification::bare(Outcome::Pass)),
    };
    match (found.outcome, &seen.expected, &seen.actual) {
        (Outcome::Pass | Outcome::Fail, Some(expected), Some(actual)) if !same_value(expected, actual) => {
            Classification::bare(Outcome::Mismatch)
        }
        (Outcome::Pass, Some(_), None) if seen.outcome.is_none() => {
            Classification { signature: Signature::generic("no result"), ..Classification::bare(Outcome::Fail) }
        }
        _ => found,
    }
}

/// Testbenches print one checksum as `0x00AB`, `00ab` or `AB`, and spreadsheets drop its zeros.
pub fn same_value(left: &str, right: &str) -> bool {
    let number = |text: &str| u128::from_str_radix(text.trim_start_matches("0x").trim_start_matches("0X"), 16).ok();
    let (left, right) = (left.trim(), right.trim());
    left.lines().eq(right.lines()) || number(left).is_some_and(|value| Some(value) == number(right))
}

/// A run to read, with its tool's classifier and that classifier's fingerprint.
pub type Pending<'a> = (&'a Observation, &'a (Classifier, Digest));

#[derive(Default, Serialize, Deserialize)]
struct Chunk {
    distinct: Vec<Arc<Classification>>,
    of_run: Vec<usize>,
}

/// Reads every run, through the store's index. A lost log is reported, and its run is read without it.
pub fn read_all(store: &Store, runs: &[Pending]) -> (Vec<Arc<Classification>>, Vec<StoreError>) {
    let index = store.index();
    let keys: Vec<_> = runs.par_chunks(CHUNK).map(chunk_key).collect();
    let chunks: Vec<_> = (runs.par_chunks(CHUNK).zip(&keys))
        .map(|(runs, key)| {
            if let Some(chunk) = index.get(*key).and_then(|bytes| serde_json::from_slice::<Chunk>(&bytes).ok()) {
                return (chunk, None);
            }
            let (chunk, damage) = read_chunk(store, runs);
            if let (None, Ok(bytes)) = (&damage, serde_json::to_vec(&chunk)) {
                index.put(*key, &bytes);
            }
            (chunk, damage)
        })
        .collect();
    index.keep_only(&keys);
    let readings = chunks.iter().flat_map(|(chunk, _)| chunk.of_run.iter().map(|place| chunk.distinct[*place].clone()));
    (readings.collect(), chunks.into_iter().filter_map(|(_, damage)| damage).collect())
}

fn chunk_key(runs: &[Pending]) -> Digest {
    let mut inputs = Vec::new();
    for (seen, (_, fingerprint)) in runs {
        inputs.extend(fingerprint.0);
        inputs.extend(seen.log.as_ref().map_or([0; 32], |log| log.sha256.0));
        inputs.extend(format!("{:?}", (seen.outcome, seen.exit, &seen.expected, &seen.actual)).bytes());
    }
    Digest::of(&inputs)
}

fn read_chunk(store: &Store, runs: &[Pending]) -> (Chunk, Option<StoreError>) {
    let (mut chunk, mut damage, mut places) = (Chunk::default(), None, HashMap::new());
    for (seen, (classifier, _)) in runs {
        let log = seen.log.as_ref().map_or(Ok(Vec::new()), |log| store.read(log)).unwrap_or_else(|error| {
            damage = Some(error);
            Vec::new()
        });
        let place = places.entry(read(classifier, seen, &log)).or_insert_with_key(|found| {
            chunk.distinct.push(Arc::new(found.clone()));
            chunk.distinct.len() - 1
        });
        chunk.of_run.push(*place);
    }
    (chunk, damage)
}
