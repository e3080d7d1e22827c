//! A user's merges, splits and statuses, and finding a stored case by what a user types.

use std::collections::{BTreeMap, BTreeSet};

use nub_store::campaign::{Case, Decision, FailureRef, Record, Status};

use super::overview::{Basis, Bug, Failure, Overview};
use super::{CampaignError, Results};

/// The shortest start of a case's id that is taken for one.
const SHORTEST_CASE_ID: usize = 6;

fn sorted_bug<'a>(overview: &'a Overview, id: &str) -> Result<&'a Bug, CampaignError> {
    let bug = overview.bug(id)?;
    if bug.basis == Basis::Unsorted {
        let advice = format!("`nub triage` sorts them, and `nub bugs split {id} CASE...` makes a bug of some");
        return Err(CampaignError::Refused(format!("{id} holds unsorted failures, not one bug; {advice}")));
    }
    Ok(bug)
}

pub fn set_status(
    results: &mut Results,
    overview: &Overview,
    id: &str,
    status: Status,
    link: Option<String>,
) -> Result<(), CampaignError> {
    let bug = sorted_bug(overview, id)?;
    let last_failing_version = bug.versions.last().cloned().unwrap_or_default();
    results.record(vec![Record::Decision(Decision::Status { bug: bug.id.clone(), status, link, last_failing_version })])
}

pub fn merge(results: &mut Results, overview: &Overview, ids: &[String]) -> Result<(), CampaignError> {
    let bugs = ids.iter().map(|id| sorted_bug(overview, id).map(|bug| (bug.id.clone(), &bug.tool)));
    let bugs = bugs.collect::<Result<BTreeMap<_, _>, _>>()?;
    if bugs.values().collect::<BTreeSet<_>>().len() > 1 {
        return Err(CampaignError::Refused("these bugs belong to different tools".to_owned()));
    }
    if bugs.len() < 2 {
        return Err(CampaignError::Refused("these ids already name one bug".to_owned()));
    }
    results.record(vec![Record::Decision(Decision::Merge { bugs: bugs.into_keys().collect() })])
}

/// Moves failures to a bug of their own. Each of `parts` is `CASE`, `CASE@VERSION`, or the id of a bug that was merged
/// into this one. Returns one of the failures moved.
pub fn split(
    results: &mut Results,
    overview: &Overview,
    id: &str,
    parts: &[String],
) -> Result<FailureRef, CampaignError> {
    let bug = overview.bug(id)?;
    let selects = |part: &str, failure: &Failure| {
        let merged = bug.failures.iter().find(|founder| founder.inner.id == part);
        let case = part.strip_suffix(&format!("@{}", failure.version)).unwrap_or(part);
        names_case(case, &failure.case, &failure.case_id)
            || merged.is_some_and(|founder| founder.inner.cluster == failure.inner.cluster)
    };
    if let Some(part) = parts.iter().find(|part| !bug.failures.iter().any(|failure| selects(part, failure))) {
        return Err(CampaignError::Refused(format!(
            "`{part}` is not among the cases of {0}; `nub bugs {0}` lists them",
            bug.id
        )));
    }
    let (leaving, staying): (Vec<_>, Vec<_>) =
        bug.failures.iter().partition(|failure| parts.iter().any(|part| selects(part, failure)));
    if staying.is_empty() && bug.basis != Basis::Unsorted {
        return Err(CampaignError::Refused(format!("that would leave nothing in {}", bug.id)));
    }
    let clusters: BTreeSet<_> = leaving.iter().map(|failure| failure.inner.cluster).collect();
    let whole = clusters.iter().map(|(_, size)| size).sum::<usize>() == leaving.len();
    let takes_the_id = !whole && leaving[0].inner.id == bug.id;
    let heir = staying.first().filter(|_| takes_the_id).map(|heir| [bug.id.clone(), heir.inner.id.clone()]);
    let failures = leaving.iter().map(|failure| failure.reference()).collect();
    results.record(vec![Record::Decision(Decision::Split { failures, whole, heir })])?;
    Ok(leaving[0].reference())
}

fn names_case(typed: &str, name: &str, id: &nub_model::Digest) -> bool {
    typed == name || typed.len() >= SHORTEST_CASE_ID && id.to_string().starts_with(typed)
}

/// A stored case that a user named, with the bug if it was named through one.
pub struct Named<'a> {
    pub case: Case,
    pub bug: Option<&'a Bug>,
}

/// Takes a case's name or id, or a bug's id for its smallest case.
pub fn find_case<'a>(
    results: &Results,
    overview: &'a Overview,
    typed: &str,
    tool: Option<&str>,
) -> Result<Named<'a>, CampaignError> {
    let mut cases: Vec<_> = (results.dossiers.values().map(|dossier| &dossier.case))
        .filter(|case| tool.is_none_or(|tool| tool == case.tool) && names_case(typed, &case.name, &case.id))
        .collect();
    // A reduced case has the name of its original.
    if cases.iter().any(|case| case.reduced_from.is_none()) {
        cases.retain(|case| case.reduced_from.is_none());
    }
    cases.sort_by_key(|case| (case.sources.is_empty(), case.id));
    let Some(first) = cases.first() else {
        let unknown =
            || CampaignError::Refused(format!("`{typed}` is not the id of a bug, nor the name or id of a stored case"));
        let bug = overview.bug(typed).map_err(|_| unknown())?;
        return Ok(Named { case: results.case(bug.smallest.case_id).ok_or_else(unknown)?.clone(), bug: Some(bug) });
    };
    let contents = |case: &Case| {
        (
            case.sources.iter().chain(&case.directives).map(|file| file.content.sha256).collect::<Vec<_>>(),
            case.flags.clone(),
        )
    };
    if cases.iter().any(|case| !case.sources.is_empty() && contents(case) != contents(first)) {
        let choices: Vec<_> =
            cases.iter().map(|case| format!("\n  {:.12}  {} {}", case.id, case.tool, case.flags.join(" "))).collect();
        return Err(CampaignError::Refused(format!(
            "several cases are called `{typed}`; give one's id:{}",
            choices.concat()
        )));
    }
    Ok(Named { case: (*first).clone(), bug: None })
}
