//! The user's files, reduced in place.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use nub_model::{Program, SourceFile};

use super::{Error, Staged, cannot};

const MOST_FILES: usize = 1000;

pub struct WorkingFiles {
    /// The files and folders that the user named, each with the range of files that it gave.
    roots: Vec<(PathBuf, std::ops::Range<usize>)>,
    homes: Vec<PathBuf>,
    /// With links resolved, so that a link stays a link.
    targets: Vec<PathBuf>,
    on_disk: Program,
}

impl WorkingFiles {
    /// Reads files and folders. In a folder it skips hidden entries, backups and `excluded`.
    ///
    /// A file or folder is tested under its last name, unless two share that.
    pub fn load(paths: &[PathBuf], excluded: Option<&Path>, byte_limit: usize) -> Result<Self, Error> {
        let excluded = excluded.and_then(|path| path.canonicalize().ok());
        let names_clash = paths.iter().map(|path| path.file_name()).collect::<HashSet<_>>().len() < paths.len();
        let mut this = Self { roots: Vec::new(), homes: Vec::new(), targets: Vec::new(), on_disk: Program::default() };
        for root in paths {
            let plain = root.components().filter(|part| matches!(part, Component::Normal(_)));
            let name: PathBuf = if names_clash { plain.collect() } else { root.file_name().unwrap_or_default().into() };
            let first = this.homes.len();
            if root.is_dir() {
                this.add_folder(root, &name, excluded.as_deref(), byte_limit)?;
            } else {
                this.add_file(root, name, byte_limit)?;
            }
            if first == this.homes.len() {
                return Err(Error::unusable(root, "there are no files in this folder"));
            }
            this.roots.push((root.clone(), first..this.homes.len()));
        }
        Ok(this)
    }

    fn add_folder(&mut self, folder: &Path, name: &Path, excluded: Option<&Path>, limit: usize) -> Result<(), Error> {
        let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
        let mut entries: Vec<_> = entries.map_err(cannot("read", folder))?;
        entries.sort();
        for entry in entries {
            let (home, text) = (folder.join(&entry), entry.to_string_lossy());
            let is_backup =
                text.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.').ends_with(".orig");
            if text.starts_with('.')
                || is_backup
                || excluded.is_some_and(|path| home.canonicalize().is_ok_and(|home| home == path))
            {
                continue;
            }
            if home.is_symlink() {
                return Err(Error::unusable(&home, "a link in a folder is not followed; copy its target in"));
            } else if home.is_dir() {
                self.add_folder(&home, &name.join(&entry), excluded, limit)?;
            } else {
                self.add_file(&home, name.join(&entry), limit)?;
            }
        }
        Ok(())
    }

    fn add_file(&mut self, home: &Path, name: PathBuf, limit: usize) -> Result<(), Error> {
        let target = home.canonicalize().map_err(cannot("read", home))?;
        let metadata = target.metadata().map_err(cannot("read", home))?;
        let problem = if !metadata.is_file() {
            "not a regular file".to_owned()
        } else if self.targets.contains(&target) || self.on_disk.files.iter().any(|file| file.path == name) {
            "this file, or one of the same name, is given twice".to_owned()
        } else if self.on_disk.byte_count() as u64 + metadata.len() > limit as u64 {
            format!("the input is over the limit of {} MiB", limit >> 20)
        } else if self.homes.len() == MOST_FILES {
            format!("the input is over the limit of {MOST_FILES} files")
        } else {
            self.on_disk.files.push(SourceFile::new(name, fs::read(&target).map_err(cannot("read", home))?));
            self.homes.push(home.to_owned());
            self.targets.push(target);
            return Ok(());
        };
        Err(Error::unusable(home, problem))
    }

    pub fn program(&self) -> &Program {
        &self.on_disk
    }

    /// Each file's path as the user would type it.
    pub fn homes(&self) -> &[PathBuf] {
        &self.homes
    }

    pub(super) fn targets(&self) -> &[PathBuf] {
        &self.targets
    }

    /// Keeps `original` in the first of `NAME.orig`, `NAME.orig.1` and so on that is free or already holds it.
    pub fn back_up(&self, original: &Program) -> Result<Vec<PathBuf>, Error> {
        let back_up_root = |(root, range): &(PathBuf, std::ops::Range<usize>)| {
            let named = if root.file_name().is_some() {
                root.components().collect()
            } else {
                root.canonicalize().map_err(cannot("read", root))?
            };
            for number in 0.. {
                let backup = backup_name(&named, number);
                let place = |index: usize| match self.homes[index].strip_prefix(root) {
                    Ok(inner) if !inner.is_empty() => backup.join(inner),
                    _ => backup.clone(),
                };
                let holds = |index: usize| {
                    let is_own_copy =
                        place(index).canonicalize().is_ok_and(|path| path.is_file() && path != self.targets[index]);
                    is_own_copy && fs::read(place(index)).is_ok_and(|bytes| *bytes == *original.files[index].bytes)
                };
                if backup.symlink_metadata().is_err() {
                    for index in range.clone() {
                        let place = place(index);
                        place.parent().map_or(Ok(()), fs::create_dir_all).map_err(cannot("create", &backup))?;
                        Staged::write(&place, &original.files[index].bytes, &self.targets[index])?.commit()?;
                    }
                } else if !range.clone().all(holds) {
                    continue;
                }
                return Ok(backup);
            }
            unreachable!("some number is free")
        };
        self.roots.iter().map(back_up_root).collect()
    }

    /// Writes every changed file in full before it replaces any. Refuses to overwrite someone else's change.
    pub fn replace(&mut self, program: &Program) -> Result<(), Error> {
        let mut staged = Vec::new();
        for ((target, old), new) in self.targets.iter().zip(&self.on_disk.files).zip(&program.files) {
            if old.bytes != new.bytes {
                if *fs::read(target).map_err(cannot("read", target))? != *old.bytes {
                    return Err(Error::unusable(target, "something else changed this file during the reduction"));
                }
                staged.push(Staged::write(target, &new.bytes, target)?);
            }
        }
        staged.into_iter().try_for_each(Staged::commit)?;
        self.on_disk = program.clone();
        Ok(())
    }
}

fn backup_name(path: &Path, number: u32) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(if number == 0 { ".orig".to_owned() } else { format!(".orig.{number}") });
    name.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            super::super::replace_file(&folder.path().join(name), text.as_bytes()).unwrap();
        }
        folder
    }

    fn load(folder: &Path, names: &[&str]) -> Result<WorkingFiles, Error> {
        WorkingFiles::load(&names.iter().map(|name| folder.join(name)).collect::<Vec<_>>(), None, 1 << 20)
    }

    #[test]
    fn a_backup_takes_the_first_name_that_is_free_or_equal() {
        let folder = folder_with(&[("a.c", "new"), ("a.c.orig", "old")]);
        let files = load(folder.path(), &["a.c"]).unwrap();
        for _ in 0..2 {
            assert_eq!(files.back_up(files.program()).unwrap(), [folder.path().join("a.c.orig.1")]);
        }
        assert_eq!(fs::read(folder.path().join("a.c.orig")).unwrap(), b"old");
        assert_eq!(fs::read(folder.path().join("a.c.orig.1")).unwrap(), b"new");
    }

    #[test]
    fn a_link_to_the_file_is_no_backup() {
        let folder = folder_with(&[("a.c", "text")]);
        std::os::unix::fs::symlink("a.c", folder.path().join("a.c.orig")).unwrap();
        let files = load(folder.path(), &["a.c"]).unwrap();
        assert_eq!(files.back_up(files.program()).unwrap(), [folder.path().join("a.c.orig.1")]);
    }

    #[test]
    fn a_folder_gives_its_visible_files_under_its_own_name() {
        let folder = folder_with(&[("d/b/x.c", "1"), ("d/a.c", "2"), ("d/.git/x", ""), ("d/a.c.orig.2", "")]);
        let files = load(folder.path(), &["d"]).unwrap();
        assert_eq!(files.program().files, [SourceFile::new("d/a.c", "2"), SourceFile::new("d/b/x.c", "1")]);
        files.back_up(files.program()).unwrap();
        assert_eq!(fs::read(folder.path().join("d.orig/b/x.c")).unwrap(), b"1");
    }

    #[test]
    fn an_edit_by_someone_else_is_not_overwritten() {
        let folder = folder_with(&[("a.c", "text")]);
        let mut files = load(folder.path(), &["a.c"]).unwrap();
        fs::write(folder.path().join("a.c"), "by hand").unwrap();
        assert!(files.replace(&Program::single("a.c", "t")).unwrap_err().to_string().contains("something else"));
        assert_eq!(fs::read(folder.path().join("a.c")).unwrap(), b"by hand");
    }

    #[test]
    fn a_file_given_twice_or_too_large_is_refused() {
        let folder = folder_with(&[("a.c", "text"), ("big.c", &"x".repeat(2 << 20))]);
        let error = |names| load(folder.path(), names).err().unwrap().to_string();
        assert!(error(&["a.c", "a.c"]).contains("given twice"));
        assert!(error(&["big.c"]).contains("limit of 1 MiB"));
    }
}
