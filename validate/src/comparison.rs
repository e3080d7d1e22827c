//! Compares each version of a program with the one before it.

use std::path::PathBuf;

use nub_languages::p4::Unit;
use serde::Serialize;

use crate::counterexample::Counterexample;
use crate::dumps;
use crate::equivalence::Checker;
use crate::error::{Doubt, Result, unsupported};
use crate::loading::{Version, syntax_error};
use crate::meaning::{Layouts, Meaning, meaning};
use crate::semantics::Context;
use crate::solver::Solver;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Equivalent,
    Differs,
    Unknown,
}

#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub verdict: Verdict,
    /// The first version that differs from the one before it, and the pass that wrote it.
    pub file: Option<PathBuf>,
    pub pass: Option<String>,
    /// Absent from a difference if that version does not parse.
    pub counterexample: Option<Counterexample>,
    /// The syntax error, or the first thing that kept nub from comparing a pair.
    pub reason: Option<String>,
    /// How many pairs of different texts were looked at.
    pub pairs: usize,
}

pub fn compare(versions: &[Version], solver: Solver) -> Result<Comparison> {
    let (context, mut layouts, mut doubt) = (Context::default(), Layouts::default(), Doubt::default());
    let mut checker = Checker::new(solver);
    let mut previous: Option<(&Unit, Option<Meaning>)> = None;
    for (pairs, Version { path, unit }) in versions.iter().enumerate() {
        let (pass, error) = (dumps::pass(path), syntax_error(unit));
        let place = pass.as_ref().map_or_else(|| path.display().to_string(), |pass| format!("after {pass}"));
        let differs = |counterexample, reason| {
            Ok(Comparison {
                verdict: Verdict::Differs,
                file: Some(path.clone()),
                pass: pass.clone(),
                counterexample,
                reason,
                pairs,
            })
        };
        if error.is_some() && previous.as_ref().is_some_and(|(unit, _)| syntax_error(unit).is_none()) {
            return differs(None, error);
        }
        if doubt.absorb(&place, solver.time_left())?.is_none() {
            break;
        }
        let current = doubt.absorb(&place, error.map_or_else(|| meaning(&context, &mut layouts, unit), unsupported))?;
        if let (Some((_, Some(before))), Some(after)) = (&previous, &current)
            && let Some(example) = difference(&mut checker, before, after, &place, &mut doubt)?
        {
            return differs(Some(example), doubt.0);
        }
        for (block, formula) in current.iter().flatten() {
            doubt.absorb(&format!("{place}, in {block}"), formula.as_ref().map(drop).or_else(unsupported))?;
        }
        previous = Some((unit, current));
    }
    let verdict = if doubt.0.is_some() { Verdict::Unknown } else { Verdict::Equivalent };
    Ok(Comparison { verdict, file: None, pass: None, counterexample: None, reason: doubt.0, pairs: versions.len() - 1 })
}

fn difference<'a>(
    checker: &mut Checker<'a, '_>,
    before: &Meaning<'a>,
    after: &Meaning<'a>,
    place: &str,
    doubt: &mut Doubt,
) -> Result<Option<Counterexample>> {
    for (block, old) in before {
        let found = match (old, after.iter().find(|(own, _)| own == block)) {
            (Ok(old), Some((_, Ok(new)))) => checker.difference(old, new),
            (_, None) => unsupported("the block is gone"),
            _ => continue,
        };
        if let Some(example) = doubt.absorb(&format!("{place}, in {block}"), found)?.flatten() {
            return Ok(Some(example));
        }
    }
    Ok(None)
}
