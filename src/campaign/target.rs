//! What `bisect`, `blame` and `reduce` are pointed at: files with a test, or a stored failure.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use nub_model::Program;
use nub_store::campaign::Store;
use nub_store::reduction::WorkingFiles;
use nub_triage::campaign::decisions::find_case;
use nub_triage::campaign::investigation::Lead;
use nub_triage::campaign::overview::Overview;
use nub_triage::campaign::{Lab, Manifest};
use nub_triage::experiment::{Experiment, Harness, Workbench};

use crate::Global;
use crate::failure::Usage;
use crate::test_arguments::TestArguments;

/// In a command, the file of the case at hand.
pub const FILE: &str = "{file}";

/// Whether these are ids in the store. A file of the same name comes first, and a command needs files.
pub fn are_stored(paths: &[PathBuf], test: &TestArguments, global: &Global) -> bool {
    let could_be_id = |path: &PathBuf| path.symlink_metadata().is_err();
    let has_command = !test.command.is_empty() && test.meaning.tool.is_none();
    !paths.is_empty() && !has_command && paths.iter().all(could_be_id) && Store::open(&global.store).is_ok()
}

/// A bug's smallest failure, or a case's newest. `--tool` narrows the choice to a tool or a version.
pub fn lead(lab: &Lab, overview: &Overview, typed: &Path, test: &TestArguments) -> Result<Lead> {
    if !test.command.is_empty() {
        return Err(
            Usage("a stored case has its own flags; `nub export` writes it out to try others".to_owned()).into()
        );
    }
    let typed = typed.to_string_lossy();
    let mut spec = test.meaning.tool.iter().flat_map(|spec| spec.splitn(2, '@'));
    let (tool, version) = (spec.next(), spec.next());
    let named = find_case(&lab.results(), overview, &typed, tool).context(format!("there is no file `{typed}`"))?;
    lab.results().files(&named.case)?;
    let original = named.case.reduced_from.unwrap_or(named.case.id);
    let versions = overview.versions(&named.case.tool);
    let bugs = overview.groups().filter(|bug| named.bug.is_none_or(|own| own.id == bug.id));
    let leads = bugs.filter_map(|bug| {
        let failures = bug
            .failures
            .iter()
            .filter(|failure| failure.case_id == original && version.is_none_or(|version| version == failure.version));
        Lead::new(lab, &bug.tool, &failures.collect::<Vec<_>>(), &versions)
    });
    let newest = leads.max_by_key(|lead| versions.iter().position(|version| version == lead.tool.version()));
    newest.ok_or_else(|| {
        anyhow!("{} is not known to fail on an installed version of {}", named.case.name, named.case.tool)
    })
}

/// Opens the store for work on the failures in it.
pub fn lab<'a>(workbench: &'a Workbench, global: &Global) -> Result<(Lab<'a>, Overview)> {
    let results = super::open(global)?;
    let overview = Overview::new(&results, &Manifest::load(None)?);
    Ok((Lab::new(workbench, results), overview))
}

/// The script, if the options describe no test, and the files.
pub fn script_and_files<'a>(
    paths: &'a [PathBuf],
    test: &TestArguments,
) -> Result<(Option<&'a Path>, &'a [PathBuf]), Usage> {
    match paths {
        _ if test.are_given()? => Ok((None, paths)),
        [script, files @ ..] if !files.is_empty() => Ok((Some(script), files)),
        _ => Err(Usage(
            "name a test and a file, a file and a command or --tool, or the id of a bug or a stored case".to_owned(),
        )),
    }
}

/// The program in `paths`, under the test that the options describe.
pub fn experiment<'a>(
    workbench: &'a Workbench,
    script: Option<&Path>,
    paths: &[PathBuf],
    test: &TestArguments,
    global: &Global,
) -> Result<Experiment<'a>> {
    let files = WorkingFiles::load(paths, script, nub_reducers::MAX_INPUT_BYTES)?;
    Ok(Experiment::new(workbench, Program::clone(files.program()), harness(script, files.homes(), test, global)?))
}

fn harness(script: Option<&Path>, homes: &[PathBuf], test: &TestArguments, global: &Global) -> Result<Harness> {
    if let Some(script) = script {
        let found = nub_oracle::programs::find(Path::new(".").join(script));
        let Some(path) = found else { bail!("the test `{}` is not an executable file", script.display()) };
        return Ok(Harness::Script(path));
    }
    if let Some(spec) = &test.meaning.tool {
        return Ok(Harness::Tool(
            Box::new(global.toolbox()?.tool(spec)?),
            test.meaning.tool_options(&test.command, homes),
        ));
    }
    let fill = |word: &OsString| match word.to_str() {
        Some(FILE) => homes[0].clone().into(),
        // Inside a longer word, the name is part of shell text.
        Some(text) => text.replace(FILE, &nub_oracle::flags::quote(&[homes[0].clone().into()])).into(),
        None => word.clone(),
    };
    Ok(Harness::Command(test.command.iter().map(fill).collect(), test.command_options(homes)))
}
