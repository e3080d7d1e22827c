//! Bugs as text.

use std::collections::BTreeMap;

use anyhow::Result;
use nub_triage::campaign::Results;
use nub_triage::campaign::overview::{ASSUMPTIONS, Basis, Bug, Estimate, Overview, Tally};

use super::output::{count, table};

/// Longer lists are cut; `--json` has everything.
const LONGEST_LIST: usize = 20;
const LOG_LINES: usize = 12;
const LARGEST_SHOWN_SOURCE: u64 = 2000;

pub fn overview(overview: &Overview) -> String {
    if overview.estimates.is_empty() {
        return "The store holds no results yet.".to_owned();
    }
    let mut sections: Vec<_> = overview.estimates.iter().map(|estimate| tool_section(overview, estimate)).collect();
    if overview.estimates.len() > 1 && overview.overlaps.iter().any(|overlap| spans_tools(&overlap.tools)) {
        let rows = overview.overlaps.iter().map(|overlap| vec![overlap.cases.to_string(), by_tool(&overlap.tools)]);
        sections.push(format!("Programs that fail in exactly these tools\n{}", shortened(rows.collect())));
    }
    if !overview.unexpected_passes.is_empty() {
        let rows = overview.unexpected_passes.iter().map(|pass| {
            vec![
                format!("{}@{}", pass.tool, pass.version),
                format!("{} {}", pass.case, pass.flags.join(" ")),
                pass.reason.clone().unwrap_or_default(),
            ]
        });
        sections.push(format!("Unexpected passes\n{}", shortened(rows.collect())));
    }
    if overview.groups().next().is_some() {
        let rows = ASSUMPTIONS.map(|(figure, assumption)| vec![figure.to_owned(), assumption.to_owned()]);
        sections.push(format!("Each figure assumes\n{}", table(&rows)));
    }
    sections.join("\n")
}

fn spans_tools(labels: &[String]) -> bool {
    labels.iter().any(|label| label.split('@').next() != labels[0].split('@').next())
}

/// `clang@14,15 gcc@12`, for labels that come tool by tool.
fn by_tool(labels: &[String]) -> String {
    let labels: Vec<_> = labels.iter().filter_map(|label| label.split_once('@')).collect();
    let tools = labels.chunk_by(|left, right| left.0 == right.0).map(|same| {
        format!("{}@{}", same[0].0, same.iter().map(|(_, version)| *version).collect::<Vec<_>>().join(","))
    });
    tools.collect::<Vec<_>>().join(" ")
}

fn shortened(mut rows: Vec<Vec<String>>) -> String {
    let hidden = rows.len().saturating_sub(LONGEST_LIST);
    rows.truncate(LONGEST_LIST);
    table(&rows) + &if hidden > 0 { format!("  and {hidden} more, which --json lists\n") } else { String::new() }
}

fn tool_section(overview: &Overview, estimate: &Estimate) -> String {
    let Estimate { tool, at_least, ribbons, clusters, likely, interval: [low, high], .. } = estimate;
    let mut parts = vec![match (at_least, clusters) {
        (0, 0) if estimate.unsorted == 0 => format!("{tool}: no bugs\n"),
        (_, 0) => format!("{tool}: at least {}, none told apart yet\n", count(*at_least, "bug")),
        _ => format!(
            "{tool}: at least {}, {}, {}, likely {likely} ({low} to {high})\n",
            count(*at_least, "bug"),
            count(*ribbons, "ribbon"),
            count(*clusters, "cluster")
        ),
    }];
    parts[0] += &tallies(&overview.tools.iter().filter(|tally| tally.tool == *tool).collect::<Vec<_>>());
    if *clusters > 0 {
        parts.push(bug_table(overview.bugs.iter().filter(|bug| bug.tool == *tool)));
    }
    let unsorted = overview.unsorted.iter().filter(|group| group.tool == *tool).map(|group| {
        vec![
            group.id.clone(),
            format!("unsorted: {}, {}; `nub triage` tells their bugs apart", group.title, count(group.cases, "case")),
        ]
    });
    parts.push(table(&unsorted.collect::<Vec<_>>()));
    let aside = overview.set_aside.iter().filter(|entry| entry.tool == *tool && entry.title != entry.kind.name());
    parts.push(shortened(
        aside
            .map(|entry| vec![format!("not a bug: {}", entry.kind), count(entry.runs, "run"), entry.title.clone()])
            .collect(),
    ));
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn tallies(tallies: &[&Tally]) -> String {
    let mut rows = vec![
        std::iter::once("version")
            .chain(tallies.iter().map(|tally| tally.version.as_str()))
            .map(str::to_owned)
            .collect(),
    ];
    let mut add = |name: &str, figure: fn(&Tally) -> usize| {
        if name == "failures" || tallies.iter().any(|tally| figure(tally) > 0) {
            rows.push(
                std::iter::once(name.to_owned()).chain(tallies.iter().map(|tally| figure(tally).to_string())).collect(),
            );
        }
    };
    add("cases", |tally| tally.cases);
    add("failures", |tally| tally.failures);
    add("expected failures", |tally| tally.expected_failures);
    add("timeouts", |tally| tally.timeouts);
    add("unsupported", |tally| tally.unsupported);
    add("invalid", |tally| tally.invalid);
    add("infrastructure", |tally| tally.infrastructure);
    table(&rows)
}

pub fn bug_table<'a>(bugs: impl IntoIterator<Item = &'a Bug>) -> String {
    let heading = ["id", "status", "kind", "cases", "ribbon", "title"].map(str::to_owned).to_vec();
    let row = |bug: &Bug| {
        let notes: String = history(bug).iter().map(|note| format!("  <{note}>")).collect();
        let title = format!("{}{notes}", bug.title);
        vec![
            bug.id.clone(),
            bug.status.name().to_owned(),
            bug.kind.to_string(),
            bug.cases.to_string(),
            bug.ribbon.clone(),
            title,
        ]
    };
    table(&std::iter::once(heading).chain(bugs.into_iter().map(row)).collect::<Vec<_>>())
}

/// What a bug's versions say. Capitals mark what is worse now than it was.
fn history(bug: &Bug) -> Vec<String> {
    let notes = match bug.regression() {
        Some(version) if bug.reintroduced.is_some() => Some(format!("BACK in {version}")),
        Some(version) => Some(format!("REGRESSION in {version}")),
        None => bug.fixed.as_ref().map(|version| format!("gone in {version}")),
    };
    notes.into_iter().chain(bug.link.clone()).collect()
}

pub fn details(bug: &Bug, results: &Results) -> Result<String> {
    let example = &bug.smallest;
    let size = example.bytes.map(|bytes| format!(", {bytes} bytes{}", if example.reduced { ", reduced" } else { "" }));
    let facts = [
        ("tool", Some(bug.tool.clone())),
        (
            "kind",
            Some(if bug.basis == Basis::Unsorted {
                format!("{}, unsorted: not known to be one bug", bug.kind)
            } else {
                bug.kind.to_string()
            }),
        ),
        ("status", Some(format!("{} {}", bug.status.name(), bug.link.as_deref().unwrap_or_default()))),
        ("versions", Some(bug.versions.join(", "))),
        ("introduced in", bug.introduced.clone()),
        ("back in", bug.reintroduced.clone()),
        ("gone in", bug.fixed.clone()),
        ("introducing commit", bug.introducing_commit.clone()),
        ("correcting commit", bug.correcting_commit.clone()),
        ("pass", bug.pass.clone()),
        ("enabled by", bug.enabled_by.clone()),
        ("first wrong value", bug.first_wrong_value.clone()),
        ("flaky", bug.reproduction.map(|seen| format!("failed in {} of {} runs", seen.failures, seen.runs))),
        ("trace", example.trace.as_ref().map(|path| path.display().to_string())),
        ("smallest case", Some(format!("{} ({:.12}{})", example.case, example.case_id, size.unwrap_or_default()))),
        ("flags", Some(example.flags.join(" ")).filter(|flags| !flags.is_empty())),
        ("command", example.command.clone()),
        ("expected", example.expected.clone()),
        ("actual", example.actual.clone()),
        ("last seen", Some(format!("{} on {}", example.confirmed, example.version))),
    ];
    let facts = facts.into_iter().chain(bug.evidence.iter().map(|line| ("evidence", Some(line.clone()))));
    let rows: Vec<_> =
        facts.filter_map(|(name, value)| Some(vec![name.to_owned(), value?.trim().to_owned()])).collect();
    let mut sections = vec![format!("{}  {}\n{}", bug.id, bug.title, table(&rows))];
    let indented = |bytes: &[u8], lines| {
        String::from_utf8_lossy(bytes).lines().take(lines).map(|line| format!("  {line:.200}\n")).collect::<String>()
    };
    if let Some(case) =
        results.case(example.case_id).filter(|_| example.bytes.is_some_and(|bytes| bytes <= LARGEST_SHOWN_SOURCE))
    {
        sections.extend(
            results
                .files(case)?
                .files
                .iter()
                .map(|file| format!("{}\n{}", file.path.display(), indented(&file.bytes, usize::MAX))),
        );
    }
    if let Some(read) = results.run(example.case_id, &example.version).filter(|read| read.run.seen.log.is_some()) {
        sections.push(format!("The log begins\n{}", indented(&results.log(&read.run)?, LOG_LINES)));
    }
    sections.push(format!("{}\n{}", count(bug.cases, "case"), cases(bug)));
    Ok(sections.join("\n"))
}

fn cases(bug: &Bug) -> String {
    let (mut rows, mut places) = (Vec::new(), BTreeMap::new());
    for failure in &bug.failures {
        let place = *places.entry(failure.case_id).or_insert_with(|| {
            rows.push(vec![failure.case.clone(), format!("{:.12}", failure.case_id), String::new()]);
            rows.len() - 1
        });
        rows[place][2] += &format!("{}{} ", failure.version, if failure.flaky { " (flaky)" } else { "" });
    }
    shortened(rows)
}
