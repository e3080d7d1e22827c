//! Built commits of a tool, kept within a disk budget. All of it can be made again.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use nub_model::Digest;

use super::{StoreError, at, lock};

/// Beside a folder, this says that its build succeeded. It holds the size, and its time is that of the last use.
const MARKER: &str = "built";

pub struct Builds {
    folder: PathBuf,
    /// Stands for the build command.
    recipe: String,
    _turn: File,
}

pub(super) fn folder_of(root: &Path) -> PathBuf {
    root.join("builds")
}

impl Builds {
    /// `None` while another command uses the builds, since it may remove any of them.
    pub fn open(root: &Path, recipe: Digest) -> Result<Option<Self>, StoreError> {
        let folder = std::path::absolute(folder_of(root)).map_err(at(root))?;
        fs::create_dir_all(&folder).map_err(at(&folder))?;
        let turn = lock(&folder.with_extension("lock"), false)?;
        Ok(turn.map(|turn| Self { folder, recipe: format!("{recipe:.8}"), _turn: turn }))
    }

    pub fn path(&self, commit: &str) -> PathBuf {
        self.folder.join(format!("{}-{commit}", self.recipe))
    }

    pub fn has(&self, commit: &str) -> bool {
        let path = self.path(commit);
        path.with_extension(MARKER).exists() && path.is_dir()
    }

    pub fn remove(&self, commit: &str) -> Result<(), StoreError> {
        remove_build(&self.path(commit))
    }

    /// Marks a build as good and just used.
    pub fn keep(&self, commit: &str) -> Result<(), StoreError> {
        let (path, marker) = (self.path(commit), self.path(commit).with_extension(MARKER));
        let size = recorded_size(&marker).unwrap_or_else(|| size_below(&path));
        fs::write(&marker, size.to_string()).map_err(at(&marker))
    }

    /// Removes unfinished builds, and the longest unused until the rest fit. The last one used always stays.
    pub fn trim(&self, most_bytes: u64) -> Result<(), StoreError> {
        let mut builds = Vec::new();
        for path in fs::read_dir(&self.folder).map_err(at(&self.folder))?.flatten().map(|entry| entry.path()) {
            let marker = path.with_extension(MARKER);
            match marker.metadata().and_then(|file| file.modified()).ok().zip(recorded_size(&marker)) {
                _ if !path.is_dir() => {}
                Some((used, size)) => builds.push((std::cmp::Reverse(used), size, path)),
                None => remove_build(&path)?,
            }
        }
        builds.sort();
        let mut total = 0;
        for (place, (_, size, path)) in builds.iter().enumerate() {
            total += size;
            if total > most_bytes && place > 0 {
                remove_build(path)?;
            }
        }
        Ok(())
    }

    /// Commits at which earlier searches saw a failure start or end.
    pub fn turning_points(&self) -> Vec<String> {
        fs::read_to_string(self.folder.join("turning-points")).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    pub fn add_turning_point(&self, commit: &str) -> Result<(), StoreError> {
        let path = self.folder.join("turning-points");
        File::options()
            .create(true)
            .append(true)
            .open(&path)
            .and_then(|mut file| writeln!(file, "{commit}"))
            .map_err(at(&path))
    }
}

fn recorded_size(marker: &Path) -> Option<u64> {
    fs::read_to_string(marker).ok()?.parse().ok()
}

/// The marker goes first, so that a half-removed build is never used.
fn remove_build(path: &Path) -> Result<(), StoreError> {
    let unless_missing = |result: io::Result<()>| {
        result.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
    };
    unless_missing(fs::remove_file(path.with_extension(MARKER)))
        .and_then(|()| unless_missing(fs::remove_dir_all(path)))
        .map_err(at(path))
}

pub(super) fn size_below(path: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(path).into_iter().flatten();
    entries.filter_map(|entry| entry.metadata().ok()).filter(|file| file.is_file()).map(|file| file.len()).sum()
}
