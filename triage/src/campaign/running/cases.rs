//! Where a campaign's programs come from: files, folders or a generator.

use std::path::{Path, PathBuf};
use std::time::Duration;

use nub_model::{Program, SourceFile};
use nub_oracle::{Invocation, Refusal, Retry, flags, headers_beside};

use crate::campaign::lab::DIRECTIVE_ENDINGS;
use crate::campaign::{CampaignError, files, text};
use crate::experiment::Workbench;

const SOURCE_ENDINGS: [&str; 9] = ["c", "i", "cc", "cpp", "cxx", "ii", "cl", "ll", "p4"];
const GENERATOR_LIMIT: Duration = Duration::from_secs(300);

pub struct Generator {
    /// Shell text that holds `{seed}`. It prints the program, or writes it to `{file}`.
    pub command: String,
    pub ending: String,
}

pub enum Origin<'a> {
    Path(&'a Path),
    Seed(&'a Generator, u64),
}

/// Each named file is a case. So is each source file below a named folder, or with `whole_folders` the folder itself.
pub fn find_cases(paths: &[PathBuf], whole_folders: bool) -> Result<Vec<PathBuf>, CampaignError> {
    let mut found = Vec::new();
    for path in paths {
        if !path.metadata().map_err(CampaignError::io(path))?.is_dir() || whole_folders {
            found.push(path.clone());
            continue;
        }
        let mut sources = files::below(path)?;
        sources.retain(|file| {
            file.extension().is_some_and(|ending| SOURCE_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)))
        });
        if sources.is_empty() {
            return Err(CampaignError::bad_input(
                path.display(),
                format!("no file in it ends in .{}", SOURCE_ENDINGS.join(", .")),
            ));
        }
        found.extend(sources);
    }
    Ok(found)
}

impl Origin<'_> {
    pub(super) fn name(&self) -> String {
        match self {
            Self::Path(path) => path.strip_prefix(".").unwrap_or(path).components().as_path().display().to_string(),
            Self::Seed(_, seed) => format!("seed-{seed}"),
        }
    }

    /// All that decides a generated program.
    pub(super) fn recipe(&self) -> Option<(&str, &str, u64)> {
        match self {
            Self::Path(_) => None,
            Self::Seed(generator, seed) => Some((&generator.command, &generator.ending, *seed)),
        }
    }

    pub(super) fn load(&self, workbench: &Workbench) -> Result<Program, CampaignError> {
        match self {
            Self::Path(path) if path.is_dir() => files::read(path),
            Self::Path(path) => with_companions(path),
            Self::Seed(generator, seed) => generator.generate(*seed, workbench),
        }
    }
}

/// A file, the headers beside it that it includes, and the directive files that share its name.
fn with_companions(path: &Path) -> Result<Program, CampaignError> {
    let mut program = files::read(path)?;
    program.files.extend(
        headers_beside(&program, &[path.to_owned()])
            .into_iter()
            .filter(|header| Some(header.path.as_os_str()) != path.file_name()),
    );
    for beside in DIRECTIVE_ENDINGS.map(|ending| path.with_extension(ending)) {
        if beside != path && beside.is_file() {
            program.files.push(SourceFile::new(beside.file_name().unwrap_or_default(), text::read_exactly(&beside)?));
        }
    }
    Ok(program)
}

impl Generator {
    /// It runs in the user's folder, where its own files are.
    fn generate(&self, seed: u64, workbench: &Workbench) -> Result<Program, CampaignError> {
        workbench.budget_left()?;
        let name = format!("case.{}", self.ending.trim_start_matches('.'));
        let command = self.command.replace("{seed}", &seed.to_string());
        let (output, bytes) = Retry::ONLY_LOST_NODES.run(|| {
            let scratch = workbench.sandbox.folder(&[])?;
            let file = scratch.path().join(&name);
            let text = command.replace("{file}", &flags::quote(&[file.clone().into()]));
            let (plain, output_limit) =
                (scratch.invocation(["sh", "-c", &text], GENERATOR_LIMIT), text::LARGEST_FILE as usize);
            let folder = std::env::current_dir().unwrap_or_default();
            let output = scratch.run(&Invocation { folder, separate_stderr: true, output_limit, ..plain })?;
            let bytes = if command.contains("{file}") {
                std::fs::read(&file).unwrap_or_default()
            } else {
                output.stdout.clone()
            };
            Ok((output, bytes))
        })?;
        let problem = match () {
            () if !output.succeeded() => nub_oracle::ending(output.exit),
            () if bytes.trim_ascii().is_empty() => {
                "gave no program; it must print one, or write it to {file}".to_owned()
            }
            () => return Ok(Program::single(name, bytes)),
        };
        Err(Refusal { log: output.stderr, ..Refusal::certain(format!("the generator, `{command}`, {problem}")) }.into())
    }
}
