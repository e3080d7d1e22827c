//! What another compiler must know to read and run a program as the tool under test does.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use nub_model::{Program, SourceFile};
use serde::Deserialize;

use crate::flags::{self, Flag};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DataModel {
    /// `long` and pointers have 32 bits.
    #[serde(alias = "ILP32")]
    Ilp32,
    #[serde(alias = "LP64")]
    Lp64,
}

impl DataModel {
    pub(crate) fn name(self) -> &'static str {
        if self == Self::Ilp32 { "ilp32" } else { "lp64" }
    }
}

impl std::str::FromStr for DataModel {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "ilp32" | "32" => Ok(Self::Ilp32),
            "lp64" | "64" => Ok(Self::Lp64),
            _ => Err("expected ilp32 or lp64"),
        }
    }
}

/// The sign of `char` on a target: signed on x86, unsigned on Arm and RISC-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PlainChar {
    Signed,
    Unsigned,
}

#[derive(Clone, Debug, Default)]
pub struct Dialect {
    /// Include folders, macros, the standard and the data model.
    pub flags: Vec<OsString>,
    /// Further sources and libraries to link.
    pub companions: Vec<OsString>,
    /// Judge the value that this function returns, instead of what `main` prints.
    pub top: Option<String>,
}

impl Dialect {
    /// Reads a compiler's flags, typed in the current folder for files that live at `homes`.
    pub fn new(flags: &[Flag], homes: &[PathBuf], model: Option<DataModel>) -> Self {
        let here = std::env::current_dir().unwrap_or_default();
        let beside: BTreeSet<PathBuf> =
            homes.iter().filter_map(|home| Some(here.join(home).parent()?.into())).collect();
        let mut words: Vec<OsString> =
            beside.into_iter().flat_map(|folder| ["-iquote".into(), folder.into()]).collect();
        // Last wins, so a flag that the user gave outranks the profile's data model.
        words.extend((model == Some(DataModel::Ilp32) && usize::BITS == 64).then(|| "-m32".into()));
        words.extend(flags::semantic(flags, &here));
        Self { flags: words, ..Self::default() }
    }

    /// The sign goes first, so that a flag that the user gave outranks it.
    pub(crate) fn with_char(mut self, sign: Option<PlainChar>) -> Self {
        match (sign, std::ffi::c_char::MIN == 0) {
            (Some(PlainChar::Unsigned), false) => self.flags.insert(0, "-funsigned-char".into()),
            (Some(PlainChar::Signed), true) => self.flags.insert(0, "-fsigned-char".into()),
            _ => {}
        }
        self
    }

    pub(crate) fn is_32_bit(&self) -> bool {
        self.flags.iter().rfind(|flag| *flag == "-m32" || *flag == "-m64").is_some_and(|flag| flag == "-m32")
    }

    /// The flags for compiling `program` in a folder of its own. Its own headers come before any on disk.
    pub(crate) fn flags_for(&self, program: &Program) -> Vec<OsString> {
        let folders: BTreeSet<&Path> = program.files.iter().filter_map(|file| file.path.parent()).collect();
        let own = folders.into_iter().flat_map(|folder| ["-I".into(), Path::new(".").join(folder).into()]);
        own.chain(self.flags.iter().cloned()).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    C,
    Cpp,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "c" | "i" => Some(Self::C),
            "C" | "cc" | "cpp" | "CPP" | "cxx" | "c++" | "ii" => Some(Self::Cpp),
            _ => None,
        }
    }

    /// C++ if any source is.
    pub fn of_program(program: &Program) -> Option<Self> {
        sources(program).filter_map(|file| Self::of(&file.path)).max_by_key(|language| *language == Self::Cpp)
    }

    pub fn gcc(self) -> &'static str {
        if self == Self::C { "gcc" } else { "g++" }
    }

    pub(crate) fn clang(self) -> &'static str {
        if self == Self::C { "clang" } else { "clang++" }
    }
}

/// The C and C++ files that are compiled, as opposed to included.
pub(crate) fn sources(program: &Program) -> impl Iterator<Item = &SourceFile> {
    program.files.iter().filter(|file| Language::of(&file.path).is_some())
}

/// A file's name as an argument that no program takes for an option or a response file.
pub(crate) fn operand(file: &SourceFile) -> OsString {
    match file.path.as_os_str().as_encoded_bytes().first() {
        Some(b'-' | b'@') => Path::new(".").join(&file.path).into(),
        _ => file.path.clone().into(),
    }
}

/// The first fault that nub's own check finds in a C source.
pub(crate) fn own_check(program: &Program) -> Option<String> {
    sources(program).filter(|file| Language::of(&file.path) == Some(Language::C)).find_map(|file| {
        let problem = nub_languages::c::problems(&file.bytes).into_iter().next()?;
        Some(format!("{}:{}: {}", file.path.display(), problem.line, problem.message))
    })
}
