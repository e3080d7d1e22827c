//! Runs more and more of a tool's optional passes, to find the one with which the failure appears.

use nub_model::OracleError;

use super::{Culprit, Inquiry, Questioning};
use crate::bisect::gap::next_probe;
use crate::experiment::Sighting;

/// `allowing(n)` gives the flags with which only the first `n` of the `count` passes run. Names count from 1.
pub(super) fn climb(
    questioning: &Questioning,
    count: usize,
    method: &'static str,
    name: impl Fn(usize) -> String,
    allowing: impl Fn(usize) -> Vec<String>,
) -> Result<Inquiry, OracleError> {
    if count == 0 || questioning.with(&allowing(0))? == Sighting::Fails {
        return Ok(Inquiry::NoPassMatters);
    }
    let (mut low, mut high, mut skipped) = (0, count, Vec::new());
    while let Some(rung) = next_probe(low, high, &skipped) {
        match questioning.with(&allowing(rung))? {
            Sighting::Passes => low = rung,
            Sighting::Fails => high = rung,
            Sighting::Other => skipped.push(rung),
        }
        skipped.retain(|rung| (low..high).contains(rung));
        skipped.sort_unstable();
    }
    Ok(Inquiry::Found(Culprit { name: name(high), method, sides: Some([allowing(high - 1), allowing(high)]) }))
}
