//! `nub bisect`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, ValueEnum};
use nub_oracle::{Refusal, Run};
use nub_triage::bisect::versions::{self, Story};
use nub_triage::bisect::{Bisection, End, History, Range, Suspect, Turn};
use nub_triage::campaign::investigation::{self, Lead};
use nub_triage::campaign::{CampaignError, Lab};
use nub_triage::experiment::{Change, Experiment, Harness, Workbench};
use serde_json::{Value, json};

use super::output::{count, table};
use super::resources::{Effort, HistoryArguments};
use super::{output, target};
use crate::Global;
use crate::failure::Usage;
use crate::test_arguments::TestArguments;

const USAGE: &str = "nub bisect [OPTIONS] FILE... --tool NAME
       nub bisect [OPTIONS] FILE... --repo PATH --build COMMAND --from REV --to REV -- COMMAND...
       nub bisect [OPTIONS] TEST FILE... --repo PATH --build COMMAND --from REV --to REV
       nub bisect [OPTIONS] ID...";

#[derive(Args)]
#[command(override_usage = USAGE)]
pub struct Arguments {
    /// The test, if there is one, then the program's files; or ids of bugs and stored cases
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Each file is a case of its own, and they share builds. {file} in COMMAND implies this
    #[arg(long)]
    each: bool,
    #[command(flatten)]
    history: HistoryArguments,
    /// Look for one of the two commits only
    #[arg(long, value_name = "END", requires = "repo", help_heading = "Commits")]
    only: Option<Only>,
    /// A commit that fails, when neither end does. May be repeated
    #[arg(long, value_name = "REV", requires = "repo", help_heading = "Commits")]
    failing: Vec<String>,
    #[command(flatten)]
    effort: Effort,
    #[command(flatten)]
    test: TestArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum Only {
    Introduced,
    Fixed,
}

/// What was found for one case.
struct Answer {
    json: Value,
    rows: Vec<Vec<String>>,
}

pub fn run(arguments: &Arguments, global: &Global) -> Result<ExitCode> {
    let Arguments { paths, test, .. } = arguments;
    let workbench = arguments.effort.workbench(test.pin_options()?, test.meaning.memory, global)?;
    let history = arguments.history.history(global);
    let (mut names, mut suspects, mut stored) = (Vec::new(), Vec::new(), None);
    if target::are_stored(paths, test, global) {
        let (lab, overview) = target::lab(&workbench, global)?;
        let leads = paths.iter().map(|id| target::lead(&lab, &overview, id, test)).collect::<Result<Vec<_>>>()?;
        for lead in &leads {
            names.push(lead.case.name.clone());
            suspects.push(investigation::suspect(&lab, lead)?);
        }
        stored = Some((lab, leads));
    } else {
        let (script, files) = target::script_and_files(paths, test)?;
        let is_each = arguments.each || test.command.iter().any(|word| word.to_string_lossy().contains(target::FILE));
        for files in files.chunks(if is_each { 1 } else { files.len() }) {
            names.push(files[0].display().to_string());
            suspects.push(Suspect::new(target::experiment(&workbench, script, files, test, global)?));
        }
    }
    suspects.iter_mut().for_each(|suspect| suspect.guesses.extend(arguments.failing.clone()));
    let stored = stored.as_ref().map(|(lab, leads)| (lab, leads.as_slice()));
    let (mut answers, builds) = match &history {
        Some(history) => among_commits(arguments, history, &workbench, &suspects, stored)?,
        None => {
            let lead = |place: usize| stored.map(|(lab, leads)| (lab, &leads[place]));
            let stories = suspects
                .iter()
                .enumerate()
                .map(|(place, suspect)| among_versions(&suspect.experiment, lead(place), arguments, global));
            (stories.collect::<Result<Vec<_>>>()?, 0)
        }
    };
    for (answer, suspect) in answers.iter_mut().zip(&suspects) {
        if let (Ok(answer), Some(seen)) = (answer, suspect.experiment.flakiness.get()) {
            answer.json["reproduction"] = serde_json::to_value(seen)?;
            answer.rows.push(vec!["flaky".to_owned(), format!("failed in {} of {} runs", seen.failures, seen.runs)]);
        }
    }
    print(&names, answers, workbench.runs(), builds, global)
}

fn print(
    names: &[String],
    answers: Vec<Result<Answer, Refusal>>,
    runs: u64,
    builds: u64,
    global: &Global,
) -> Result<ExitCode> {
    if answers.iter().all(Result::is_err) {
        return Err(answers.into_iter().find_map(Result::err).unwrap_or_default().into());
    }
    let (mut cases, mut text) = (Vec::new(), String::new());
    for (name, answer) in names.iter().zip(answers) {
        let Answer { mut json, rows } = answer.unwrap_or_else(|refusal| Answer {
            json: json!({"introduced": null, "fixed": null, "error": refusal.reason}),
            rows: vec![vec![refusal.reason]],
        });
        json["case"] = name.as_str().into();
        cases.push(json);
        text += &format!("{name}\n{}", table(&rows));
    }
    let mut document = if names.len() == 1 { cases.remove(0) } else { json!({"cases": cases}) };
    (document["runs"], document["builds"]) = (runs.into(), builds.into());
    let builds = if builds > 0 { format!(", {}", count(builds as usize, "build")) } else { String::new() };
    output::result(global, &document, || format!("{text}{}{builds}", count(runs as usize, "run")))?;
    Ok(ExitCode::SUCCESS)
}

fn among_versions(
    experiment: &Experiment,
    stored: Option<(&Lab, &Lead)>,
    arguments: &Arguments,
    global: &Global,
) -> Result<Result<Answer, Refusal>> {
    let Arguments { test, history, .. } = arguments;
    let Harness::Tool(own, _) = &experiment.harness else {
        return Err(
            Usage("a command or a script has no versions; give --tool NAME, or --repo and --build".to_owned()).into()
        );
    };
    let tools = super::run::installed_versions(&global.toolbox()?, own.name())?;
    let is_pinned = stored.is_some() || test.meaning.tool.as_ref().is_some_and(|spec| spec.contains('@'));
    let story =
        versions::follow(experiment, &tools, is_pinned.then(|| own.version()), history.loose, |tool| match stored {
            Some((lab, lead)) => investigation::run_on(lab, lead, experiment, tool),
            None => Ok(experiment.run(Change { version: Some(tool), ..Change::default() })?),
        });
    let story = match story {
        Err(CampaignError::Unfit(refusal)) => return Ok(Err(refusal)),
        other => other?,
    };
    Ok(Ok(Answer { rows: story_rows(&story), json: serde_json::to_value(story)? }))
}

fn story_rows(story: &Story) -> Vec<Vec<String>> {
    let or = |version: &Option<String>, otherwise: &str| version.clone().unwrap_or_else(|| otherwise.to_owned());
    let mut rows = vec![
        vec!["failure".to_owned(), story.failure.clone()],
        vec!["ribbon".to_owned(), story.ribbon.clone()],
        vec!["introduced".to_owned(), or(&story.introduced, "no earlier version is known to pass")],
        vec!["fixed".to_owned(), or(&story.fixed, "no later version is known to pass")],
    ];
    rows.extend(story.versions.iter().map(|verdict| {
        let change = story.changes.iter().find(|change| change.version == verdict.version);
        let remark = match change {
            Some(change) => format!(" ({})", change.change),
            None if !verdict.fails && !verdict.title.is_empty() => format!(": {}", verdict.title),
            None => String::new(),
        };
        vec![format!("  {}", verdict.version), format!("{}{remark}", verdict.outcome)]
    }));
    rows
}

fn among_commits(
    arguments: &Arguments,
    history: &History,
    workbench: &Workbench,
    suspects: &[Suspect],
    stored: Option<(&Lab, &[Lead])>,
) -> Result<(Vec<Result<Answer, Refusal>>, u64)> {
    let ends: &[End] = match arguments.only {
        Some(Only::Introduced) => &[End::Introduced],
        Some(Only::Fixed) => &[End::Fixed],
        None => &[End::Fixed, End::Introduced],
    };
    let range = Range::open(history, workbench)?;
    arguments.failing.iter().try_for_each(|revision| range.check(revision))?;
    let hints = stored.map(|(lab, _)| lab.results().turning_points()).unwrap_or_default();
    let found = range.bisect(suspects, ends, &hints, &output::note)?;
    if let Some((lab, leads)) = stored {
        investigation::record_bisection(lab, leads, &range, ends, &found)?;
    }
    if found.is_cut_short {
        anyhow::bail!("the budget ended the search; the builds are kept, so the same command goes further");
    }
    Ok((
        suspects.iter().enumerate().map(|(place, suspect)| commit_answer(place, suspect, &found)).collect(),
        found.builds,
    ))
}

fn commit_answer(place: usize, suspect: &Suspect, found: &Bisection) -> Result<Answer, Refusal> {
    let turn = |end| found.turns.get(&(place, end));
    let Some(pin) = suspect.pin.get().filter(|_| turn(End::Introduced).or(turn(End::Fixed)).is_some()) else {
        let Run { outcome, signature, log, .. } = suspect.first_run.get().cloned().unwrap_or_default();
        if suspect.met_broken_build.get().is_some() {
            let reason = "the program fails only on builds that fail on a trivial program too";
            let likely_causes = [
                "the build or the command lacks something, such as a run-time library",
                "the failure sought does affect every program; give --loose",
            ];
            return Err(Refusal {
                log,
                likely_causes: likely_causes.map(str::to_owned).into(),
                ..Refusal::certain(reason)
            });
        }
        let reason = format!(
            "the failure shows at neither end, nor at the commits tried between (first outcome: {outcome} {})",
            signature.title
        );
        let likely_causes = vec!["it fails in a short stretch only; name a commit there with --failing".to_owned()];
        return Err(Refusal { reason: reason.replace(" )", ")"), log, likely_causes, may_be_flaky: false });
    };
    let mut answer =
        Answer { json: json!({"failure": pin.to_string()}), rows: vec![vec!["failure".to_owned(), pin.to_string()]] };
    for (end, name, outside) in
        [(End::Introduced, "introduced", "it already fails at --from"), (End::Fixed, "fixed", "it still fails at --to")]
    {
        answer.json[name] = Value::Null;
        let text = match turn(end) {
            None => continue,
            Some(Turn::Outside) => outside.to_owned(),
            Some(Turn::At(commit)) => {
                answer.json[name] = commit.as_str().into();
                format!("{commit} {}", found.subjects[commit])
            }
            Some(Turn::Among { commits, or_outside }) => {
                answer.json[format!("{name}_among")] = json!({"commits": commits, "or_outside": or_outside});
                let (first, last) = (&commits[0], &commits[commits.len() - 1]);
                let beyond = if *or_outside { ", or outside the range" } else { "" };
                format!(
                    "one of {} from {first:.12} to {last:.12}{beyond}; they do not build, or fail in another way or with another result",
                    count(commits.len(), "commit")
                )
            }
        };
        answer.rows.push(vec![name.to_owned(), text]);
    }
    Ok(answer)
}
