//! Fills in a profile for one case: its files, commands and environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use nub_model::{Program, SourceFile};

use super::profile::{Step, Words};
use super::{Recipe, Tool, template};
use crate::flags::{self, Flag};
use crate::guards::ReturnValue;
use crate::{includes, programs};

const EXE: &str = "./nub-built";
/// Files that are neither compiled nor included.
const DIRECTIVE_ENDINGS: &[&str] = &["tcl", "mk", "cfg", "xml", "stf"];
const HEADER_ENDINGS: &[&str] = &["h", "hh", "hpp", "inc", "def"];

pub(super) struct Stage<'a> {
    tool: &'a Tool,
    /// Under names that are safe in Tcl, make and shell text.
    files: Vec<SourceFile>,
    /// Included from beside the case's home.
    headers: Vec<SourceFile>,
    flags: Vec<OsString>,
    top: &'a str,
    pub(super) value: Option<ReturnValue>,
    /// For a [`Recipe`]: nothing is taken from this machine's environment or `PATH`.
    pub(super) is_portable: bool,
}

impl<'a> Stage<'a> {
    pub(super) fn bare(tool: &'a Tool) -> Self {
        let (files, headers, flags) = Default::default();
        Self { tool, files, headers, flags, top: "main", value: None, is_portable: false }
    }

    pub(super) fn new(tool: &'a Tool, program: &Program, flags: &[Flag], homes: &[PathBuf], top: &'a str) -> Self {
        let here = std::env::current_dir().unwrap_or_default();
        let absolute = |flag: &Flag| match flags::names_a_path(flag) {
            true => flags::semantic(std::slice::from_ref(flag), &here),
            false => flag.clone(),
        };
        let rename = |(index, file): (usize, &SourceFile)| SourceFile {
            path: safe_name(&file.path, index),
            bytes: file.bytes.clone(),
        };
        let files = program.files.iter().enumerate().map(rename).collect();
        let headers = includes::beside(program, homes);
        Self { tool, files, headers, flags: flags.iter().flat_map(absolute).collect(), top, ..Self::bare(tool) }
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = OsString> {
        let own = self.files.iter();
        own.filter(|file| !has_ending(&file.path, DIRECTIVE_ENDINGS) && !has_ending(&file.path, HEADER_ENDINGS))
            .map(|file| file.path.clone().into())
    }

    /// The case's files, then the generated ones.
    pub(super) fn files(&self) -> Vec<SourceFile> {
        let spelled = |text: Vec<u8>| if self.is_portable { spell_variables(&text) } else { text };
        let files = self.tool.profile().files.iter();
        let generated = files.map(|(name, text)| SourceFile::new(&name.0, spelled(self.fill(text, true))));
        self.headers.iter().chain(&self.files).cloned().chain(generated).collect()
    }

    pub(super) fn environment(&self) -> BTreeMap<OsString, OsString> {
        let pairs = self.tool.profile().environment.iter().chain(&self.tool.version.environment);
        pairs.map(|(name, value)| (name.into(), OsString::from_vec(self.fill(value, false)))).collect()
    }

    pub(super) fn words(&self, step: &Step) -> Vec<OsString> {
        self.command(&step.run)
    }

    pub(super) fn text(&self, text: &str) -> Vec<u8> {
        self.fill(text, true)
    }

    pub(super) fn beside_profile(&self, path: impl AsRef<Path>) -> PathBuf {
        self.tool.family.folder.join(path)
    }

    /// A placeholder that is a whole word and stands for a list becomes several words.
    pub(super) fn command(&self, command: &Words) -> Vec<OsString> {
        let expand = |word: &String| match word.as_str() {
            "{sources}" => self.sources().collect(),
            "{flags}" => self.flags.clone(),
            _ => vec![OsString::from_vec(self.fill(word, true))],
        };
        let mut words: Vec<OsString> = command.0.iter().flat_map(expand).collect();
        if let Some(first) = words.first_mut().filter(|first| !self.is_made_here(first)) {
            *first = self.locate(first).map_or_else(|| first.clone(), Into::into);
        }
        words
    }

    fn is_made_here(&self, program: &OsStr) -> bool {
        program == EXE || self.tool.profile().files.keys().any(|name| Path::new(".").join(&name.0) == program)
    }

    /// A relative path starts at the folder of `nub.toml`.
    fn locate(&self, program: &OsStr) -> Option<PathBuf> {
        let search_path = self.environment().remove(OsStr::new("PATH")).or_else(|| std::env::var_os("PATH"));
        match program.as_bytes().contains(&b'/') {
            true => programs::find(self.beside_profile(program)),
            false if self.is_portable => None,
            false => programs::find_on(program, &search_path.unwrap_or_default()),
        }
    }

    pub(super) fn programs(&self) -> Vec<(String, Option<PathBuf>)> {
        let named = self.tool.program().map(|_| "{program}".to_owned());
        let firsts = self
            .tool
            .profile()
            .steps
            .iter()
            .flat_map(Step::commands)
            .filter_map(|command| command.0.into_iter().next());
        let mut found: Vec<(String, Option<PathBuf>)> = Vec::new();
        for word in named.into_iter().chain(firsts) {
            let program = OsString::from_vec(self.fill(&word, false));
            let (name, path) = (program.to_string_lossy().into_owned(), self.locate(&program));
            // `./name` in a step may be the product of an earlier one.
            let is_product = self.is_made_here(&program) || word.starts_with("./") && path.is_none();
            if !is_product && !found.iter().any(|(known, _)| *known == name) {
                found.push((name, path));
            }
        }
        found
    }

    pub(super) fn lacking_files(&self) -> impl Iterator<Item = String> {
        let paths = self.tool.profile().needs.iter().flatten();
        let lacking = paths.filter(|path| !self.beside_profile(OsString::from_vec(self.fill(path, false))).exists());
        // The path is shown with the names of its environment variables, one of which may be unset.
        let unfilled = Self { is_portable: true, ..Self::bare(self.tool) };
        lacking.map(move |path| String::from_utf8_lossy(&spell_variables(&unfilled.fill(path, false))).into_owned())
    }

    pub(super) fn program(&self, is_located: bool) -> Option<OsString> {
        let program = OsString::from_vec(template::fill(self.tool.program()?, |name| self.setting(name)));
        let path = is_located.then(|| self.locate(&program)).flatten();
        Some(path.map_or(program, Into::into))
    }

    /// Lists are quoted as for a shell, so that a flag stays text inside a longer word or a file.
    fn fill(&self, text: &str, locates_program: bool) -> Vec<u8> {
        template::fill(text, |name| match name {
            "program" if self.is_portable => Some(Recipe::variable(Recipe::TOOL).into()),
            "program" => self.program(locates_program).map(OsString::into_vec),
            "source" => Some(self.sources().next().unwrap_or_default().into_vec()),
            "sources" => Some(flags::quote(&self.sources().collect::<Vec<_>>()).into()),
            "flags" => Some(flags::quote(&self.flags).into()),
            "exe" => Some(EXE.into()),
            "socket" => Some(crate::remote::SERVER_SOCKET.into()),
            "top" => Some(self.top.into()),
            "renamed_top" => Some(if self.top == "main" { "nub_top" } else { self.top }.into()),
            "value_type" => Some(self.value.map_or_else(|| "int".to_owned(), ReturnValue::c_type).into()),
            _ => match name.strip_prefix("directives:") {
                Some(ending) => {
                    let chosen = self.files.iter().filter(|file| has_ending(&file.path, &[ending]));
                    Some(chosen.map(|file| &file.bytes[..]).collect::<Vec<_>>().join(&b'\n'))
                }
                None => self.setting(name),
            },
        })
    }

    /// The placeholders that do not depend on the case.
    fn setting(&self, name: &str) -> Option<Vec<u8>> {
        let fixed = |name: &str| match name {
            "version" => Some(self.tool.version().into()),
            "here" => Some(self.tool.family.folder.as_os_str().as_bytes().to_vec()),
            _ if self.is_portable => Some(Recipe::variable(name.strip_prefix("env:")?).into()),
            _ => Some(std::env::var_os(name.strip_prefix("env:")?).unwrap_or_default().into_vec()),
        };
        let variable = self.tool.version.variables.get(name).or(self.tool.profile().variables.get(name));
        fixed(name).or_else(|| Some(template::fill(variable?, fixed)))
    }
}

/// Writes the variables of a portable text as `${NAME}`.
fn spell_variables(text: &[u8]) -> Vec<u8> {
    let pieces = text.split(|byte| char::from(*byte) == Recipe::VARIABLE).enumerate();
    pieces
        .flat_map(|(index, piece)| if index % 2 == 1 { [b"${", piece, b"}"].concat() } else { piece.to_vec() })
        .collect()
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|found| endings.iter().any(|ending| found.eq_ignore_ascii_case(ending)))
}

/// Headers keep their names, since they are included by them and never named in a command.
fn safe_name(path: &Path, index: usize) -> PathBuf {
    let is_safe = |byte: &u8| byte.is_ascii_alphanumeric() || b"._/+-".contains(byte);
    let bytes = path.as_os_str().as_bytes();
    if bytes.iter().all(is_safe) && !bytes.starts_with(b"-") || has_ending(path, HEADER_ENDINGS) {
        return path.to_owned();
    }
    let ending = path.extension().filter(|ending| ending.as_bytes().iter().all(is_safe));
    PathBuf::from(format!("case{index}")).with_extension(ending.unwrap_or_default())
}
