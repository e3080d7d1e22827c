//! Gives a command, in its own scratch folder, the view that it has from the user's.
//!
//! The scratch folder repeats the absolute path of the user's, so `..` works. It holds the candidate and only what the
//! command names or includes: the user's folder may have ten thousand other cases, and stale outputs must not be seen.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use nub_model::{OracleError, Program};
use regex::bytes::Regex;

use crate::error::infrastructure;
use crate::includes::{self, normal};
use crate::leftovers::is_elf;
use crate::sandbox::Folder;
use crate::words;

/// Smaller files are copied, so that a command cannot write to the user's. Larger ones and folders are linked.
const LARGEST_COPY: u64 = 1 << 20;
/// Files that a command may read without naming them.
const IMPLICIT_NAMES: &[&str] = &["Makefile", "makefile", "GNUmakefile"];
const IMPLICIT_ENDINGS: &[&str] = &["h", "hh", "hpp", "inc", "def", "mk", "tcl"];
const MOST_IMPLICIT: usize = 200;

static OUTPUT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)(?:(?:^|\s)-o\s*|>\s*)["']?([^\s"';&|<>)]+)"#).expect("valid pattern"));

pub(super) struct Surroundings {
    here: PathBuf,
    /// For each file of the program, every absolute path that leads to it.
    places: Vec<BTreeSet<PathBuf>>,
    outputs: BTreeSet<PathBuf>,
    carried: BTreeSet<PathBuf>,
}

impl Surroundings {
    pub(super) fn survey(words: &[OsString], homes: &[PathBuf], original: &Program) -> io::Result<Self> {
        let here = std::env::current_dir()?;
        let spellings = |home: &PathBuf| [normal(&here.join(home))].into_iter().chain(home.canonicalize()).collect();
        let places = homes.iter().map(spellings).collect();
        let mut this = Self { here, places, outputs: BTreeSet::new(), carried: BTreeSet::new() };

        let after_o = words.windows(2).filter(|pair| pair[0] == "-o").map(|pair| normal(&this.here.join(&pair[1])));
        this.outputs = after_o.collect();
        for word in words {
            this.carry(words::as_path(word));
            this.read_as_shell(word.as_bytes());
        }
        let mut folders: BTreeSet<PathBuf> =
            this.all_places().filter_map(|place| Some(place.parent()?.into())).collect();
        folders.insert(this.here.clone());
        this.carried.extend(folders.iter().flat_map(|folder| implicit_files(folder)));
        // A wrapper script, a response file or a Makefile names further files.
        for path in this.carried.clone().iter().filter(|path| !this.is_place(path)).cloned().collect::<Vec<_>>() {
            if crate::dialect::Language::of(&path).is_none() && path.extension().is_none_or(|ending| ending != "h") {
                this.read_as_shell(&small_text(&path));
            }
        }
        folders.extend(this.carried.iter().filter(|path| path.is_dir()).cloned());
        this.carry_includes(original, &folders);
        this.outputs.retain(|output| !["/dev/stdout", "/dev/stderr"].iter().any(|stream| output == Path::new(stream)));
        this.drop_what_must_be_real();
        Ok(this)
    }

    fn all_places(&self) -> impl Iterator<Item = &PathBuf> {
        self.places.iter().flatten()
    }

    fn is_place(&self, path: &Path) -> bool {
        self.all_places().any(|place| place == path)
    }

    /// Whether a word of the command names a file under reduction.
    pub(super) fn is_named_in(&self, word: &OsStr) -> bool {
        let mut parts = [word].into_iter().chain(words::split(word.as_bytes()));
        parts.any(|part| self.is_place(&normal(&self.here.join(words::as_path(part)))))
    }

    fn carry(&mut self, path: &OsStr) {
        if Path::new(path).is_relative() && self.here.join(path).exists() {
            self.carried.insert(normal(&self.here.join(path)));
        }
    }

    fn read_as_shell(&mut self, text: &[u8]) {
        let outputs = OUTPUT.captures_iter(text).map(|found| normal(&self.here.join(OsStr::from_bytes(&found[1]))));
        self.outputs.extend(outputs.collect::<Vec<_>>());
        words::split(text).for_each(|word| self.carry(words::as_path(word)));
    }

    fn carry_includes(&mut self, original: &Program, search_path: &BTreeSet<PathBuf>) {
        let own = self
            .places
            .iter()
            .zip(&original.files)
            .filter_map(|(places, file)| Some((places.first()?.clone(), file.bytes.to_vec())));
        let texts = own.chain(self.carried.iter().map(|path| (path.clone(), small_text(path)))).collect();
        self.carried.extend(includes::reached_from(texts, search_path));
    }

    /// A link must not stand where the candidate or an output goes, and nothing is put inside a linked folder.
    fn drop_what_must_be_real(&mut self) {
        let real: Vec<PathBuf> = self.all_places().chain(&self.outputs).chain([&self.here]).cloned().collect();
        self.carried.retain(|path| !real.iter().any(|inner| inner.starts_with(path)));
        let all = self.carried.clone();
        self.carried.retain(|path| !path.ancestors().skip(1).any(|folder| all.contains(folder)));
    }

    /// Fills `folder`, and returns the place in it that stands for the user's folder.
    pub(super) fn furnish(&self, folder: &Folder, program: &Program) -> Result<PathBuf, OracleError> {
        let inside = |path: &Path| folder.path().join(path.strip_prefix("/").unwrap_or(path));
        let fill = || {
            fs::create_dir_all(inside(&self.here))?;
            let existing =
                self.outputs.iter().chain(&self.carried).filter_map(|path| path.parent()).filter(|up| up.is_dir());
            existing.map(inside).try_for_each(fs::create_dir_all)?;
            self.carried.iter().try_for_each(|path| copy_or_link(path, &inside(path)))
        };
        fill().map_err(|error| infrastructure("cannot prepare a test folder", error))?;
        for (places, file) in self.places.iter().zip(&program.files) {
            places.iter().try_for_each(|place| folder.write(&inside(place), &file.bytes))?;
        }
        Ok(inside(&self.here))
    }

    /// Points absolute paths of the candidate and of outputs into `folder`. So `-o /dev/null` harms no device.
    pub(super) fn relocate(&self, word: &OsStr, folder: &Folder) -> OsString {
        let paths = self.all_places().chain(&self.outputs);
        let starts: BTreeSet<usize> = paths.flat_map(|path| words::find_path(word.as_bytes(), path)).collect();
        let mut bytes = word.as_bytes().to_vec();
        for &start in starts.iter().rev() {
            bytes.splice(start..start, folder.path().as_os_str().as_bytes().iter().copied());
        }
        OsString::from_vec(bytes)
    }
}

fn is_small_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_COPY) && !is_elf(path)
}

fn small_text(path: &Path) -> Vec<u8> {
    is_small_file(path).then(|| fs::read(path).ok()).flatten().filter(|text| !text.contains(&0)).unwrap_or_default()
}

fn implicit_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_implicit = |path: &PathBuf| {
        IMPLICIT_NAMES.iter().any(|name| path.ends_with(name))
            || path.extension().is_some_and(|ending| IMPLICIT_ENDINGS.iter().any(|implicit| ending == *implicit))
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.filter(is_implicit).collect::<BTreeSet<_>>().into_iter().take(MOST_IMPLICIT)
}

fn copy_or_link(source: &Path, destination: &Path) -> io::Result<()> {
    if !is_small_file(source) {
        return std::os::unix::fs::symlink(source, destination);
    }
    fs::copy(source, destination)?;
    // Or `make` would take a product of the original for newer than the candidate.
    fs::File::open(destination)?.set_modified(source.metadata()?.modified()?)
}
