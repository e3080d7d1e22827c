//! The profiles that nub knows: its own, and those of `nub.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nub_signatures::Classifier;

use super::profile::{File, Profile, Version};
use super::seats::Seats;
use super::{Family, Tool};
use crate::programs;

pub const FILE_NAME: &str = "nub.toml";
/// The version of a tool whose profile lists none.
const INSTALLED: &str = "installed";
const LARGEST_FILE: u64 = 1 << 20;

const BUILT_IN: [&str; 7] = [
    include_str!("built_in/compilers.toml"),
    include_str!("built_in/bambu.toml"),
    include_str!("built_in/vivado.toml"),
    include_str!("built_in/legup.toml"),
    include_str!("built_in/intel.toml"),
    include_str!("built_in/catapult.toml"),
    include_str!("built_in/p4c.toml"),
];

#[derive(Debug, thiserror::Error)]
pub enum ProfileError {
    #[error("{}: {problem}", path.display())]
    File { path: PathBuf, problem: String },
    #[error("there is no tool named `{name}`; the known ones are {}", known.join(", "))]
    UnknownTool { name: String, known: Vec<String> },
    #[error("{name} has no version `{version}`; it has {} (list others in {FILE_NAME})", known.join(", "))]
    UnknownVersion { name: String, version: String, known: Vec<String> },
}

pub struct Toolbox {
    families: BTreeMap<String, Arc<Family>>,
    /// The file that was read, if there was one.
    pub path: Option<PathBuf>,
}

impl Toolbox {
    /// Reads `nub.toml` in the current folder, if there is one. Profiles run commands, so no other folder is searched.
    pub fn discover() -> Result<Self, ProfileError> {
        Self::load(Some(Path::new(FILE_NAME)).filter(|path| path.symlink_metadata().is_ok()))
    }

    pub fn load(path: Option<&Path>) -> Result<Self, ProfileError> {
        let parse = |text: &&str| toml::from_str::<File>(text).expect("built-in profiles are valid").tools;
        let built_in =
            resolve(BUILT_IN.iter().flat_map(parse).collect(), BTreeMap::new()).expect("built-in profiles are whole");
        let at_fault =
            |problem: String| ProfileError::File { path: path.unwrap_or(Path::new(FILE_NAME)).to_owned(), problem };
        let own = path.map(read).transpose().map_err(at_fault)?.unwrap_or_default().tools;
        let configured: Vec<String> = own.keys().cloned().collect();
        let folder = path.and_then(|path| Some(std::path::absolute(path).ok()?.parent()?.to_owned()));
        let folder = folder.or_else(|| std::env::current_dir().ok()).unwrap_or_default();

        let mut families = BTreeMap::new();
        for (name, profile) in resolve(own, built_in).map_err(at_fault)? {
            let faulty = |problem: String| at_fault(format!("tool `{name}`: {problem}"));
            profile.check().map_err(faulty)?;
            let classifier = Classifier::new(&profile.signature).map_err(|error| faulty(error.to_string()))?;
            let family = Family {
                seats: Seats::new(profile.licences.map_or(usize::MAX, usize::from)),
                is_configured: configured.contains(&name),
                name: name.clone(),
                versions: versions(&profile),
                profile,
                classifier,
                folder: folder.clone(),
            };
            families.insert(name, Arc::new(family));
        }
        Ok(Self { families, path: path.map(Path::to_owned) })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.families.keys().map(String::as_str)
    }

    /// For `NAME`, every version, oldest first. For `NAME@VERSION`, that one.
    pub fn versions(&self, spec: &str) -> Result<Vec<Tool>, ProfileError> {
        let (name, wanted) = spec.split_once('@').map_or((spec, None), |(name, version)| (name, Some(version)));
        let family =
            self.families.get(name).or_else(|| self.families.get(&name.to_ascii_lowercase().replace('_', "-")));
        let unknown =
            || ProfileError::UnknownTool { name: name.to_owned(), known: self.families.keys().cloned().collect() };
        let mut tools = Tool::all_of(family.ok_or_else(unknown)?);
        let Some(version) = wanted else { return Ok(tools) };
        match tools.iter().position(|tool| tool.version() == version) {
            Some(index) => Ok(vec![tools.swap_remove(index)]),
            None => {
                let known = tools.iter().map(|tool| tool.version().to_owned()).collect();
                Err(ProfileError::UnknownVersion { name: name.to_owned(), version: version.to_owned(), known })
            }
        }
    }

    /// For `NAME`, the last version listed, or the one that the plain command runs if nub found the versions itself.
    pub fn tool(&self, spec: &str) -> Result<Tool, ProfileError> {
        let mut tools = self.versions(spec)?;
        let profile = tools[0].profile();
        let plain = profile.program.as_ref().filter(|_| profile.versions.is_empty()).and_then(real_path);
        let index = tools.iter().position(|tool| plain.is_some() && tool.program().and_then(real_path) == plain);
        Ok(tools.swap_remove(index.unwrap_or(tools.len() - 1)))
    }
}

fn real_path(program: impl AsRef<std::ffi::OsStr>) -> Option<PathBuf> {
    programs::find(program)?.canonicalize().ok()
}

fn read(path: &Path) -> Result<File, String> {
    if !path.metadata().map(|file| file.is_file() && file.len() <= LARGEST_FILE).map_err(|error| error.to_string())? {
        return Err("a profile is a regular file of at most 1 MiB".to_owned());
    }
    let text = std::fs::read_to_string(path).map_err(|error| format!("{error}; TOML must be saved as UTF-8"))?;
    toml::from_str(&text.replace("\r\n", "\n")).map_err(|error| error.to_string().trim_end().to_owned())
}

/// Adds `own` to `known`. A profile extends the one that it names, or else a known one of its own name.
fn resolve(
    mut own: BTreeMap<String, Profile>,
    mut known: BTreeMap<String, Profile>,
) -> Result<BTreeMap<String, Profile>, String> {
    while let Some(first) = own.keys().next() {
        let is_ready =
            |name: &&String| own[*name].extends.as_ref().is_none_or(|base| base == *name || !own.contains_key(base));
        let name =
            own.keys().find(is_ready).ok_or_else(|| format!("tool `{first}`: `extends` goes in a circle"))?.clone();
        if name.is_empty() || name.contains(['@', ' ', ',']) {
            return Err(format!("`{name}` cannot name a tool: it is empty or holds `@`, a comma or a space"));
        }
        let profile = own.remove(&name).unwrap_or_default();
        let base = match &profile.extends {
            Some(base) => {
                known.get(base).cloned().ok_or_else(|| format!("tool `{name}` extends `{base}`, which is unknown"))?
            }
            None => known.get(&name).cloned().unwrap_or_default(),
        };
        known.insert(name, profile.over(base));
    }
    Ok(known)
}

fn versions(profile: &Profile) -> Vec<Version> {
    let mut versions = profile.versions.clone();
    if !versions.is_empty() {
        return versions;
    }
    let numbered = profile.program.as_ref().filter(|_| profile.numbered_programs == Some(true));
    for (number, path) in numbered.into_iter().flat_map(|name| programs::numbered(name)) {
        let program = path.to_str().map(str::to_owned);
        versions.push(Version { name: number.to_string(), program, ..Version::default() });
    }
    let plain = profile.program.as_ref().and_then(real_path);
    let is_listed = versions.iter().any(|version| version.program.as_ref().and_then(real_path) == plain);
    if versions.is_empty() || plain.is_some() && !is_listed {
        versions.push(Version { name: INSTALLED.to_owned(), ..Version::default() });
    }
    versions
}
