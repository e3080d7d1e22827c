//! A case's files, between the user's folders and the store.

use std::fs;
use std::path::{Path, PathBuf};

use nub_model::{Program, SourceFile};
use nub_store::campaign::{Blob, StoredFile};
use walkdir::WalkDir;

use super::{CampaignError, text};

/// Every file below a folder, in order of name, except hidden ones.
pub fn below(folder: &Path) -> Result<Vec<PathBuf>, CampaignError> {
    let visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(visible) {
        let entry = entry.map_err(|error| CampaignError::io(folder)(error.into()))?;
        paths.extend(entry.file_type().is_file().then(|| entry.into_path()));
    }
    Ok(paths)
}

/// One file, or a folder of them.
pub fn read(path: &Path) -> Result<Program, CampaignError> {
    if !path.is_dir() {
        return Ok(Program::single(path.file_name().unwrap_or_default(), text::read_exactly(path)?));
    }
    let mut program = Program::default();
    for file in below(path)? {
        program.files.push(SourceFile::new(file.strip_prefix(path).unwrap_or(&file), text::read_exactly(&file)?));
        if program.byte_count() as u64 > text::LARGEST_FILE {
            return Err(CampaignError::bad_input(
                path.display(),
                format!("the limit for a case is {} MiB", text::LARGEST_FILE >> 20),
            ));
        }
    }
    Ok(program)
}

pub(crate) fn stored(
    files: &[SourceFile],
    mut put: impl FnMut(&[u8]) -> Result<Blob, CampaignError>,
) -> Result<Vec<StoredFile>, CampaignError> {
    files
        .iter()
        .map(|file| Ok(StoredFile { path: file.path.to_string_lossy().into_owned(), content: put(&file.bytes)? }))
        .collect()
}

/// Writes a program into a folder, unless that would replace a file that holds something else.
pub fn write(program: &Program, folder: &Path) -> Result<Vec<PathBuf>, CampaignError> {
    let paths: Vec<_> = program.files.iter().map(|file| folder.join(&file.path)).collect();
    for (path, file) in paths.iter().zip(&program.files) {
        if path.symlink_metadata().is_ok() && !fs::read(path).is_ok_and(|bytes| *bytes == *file.bytes) {
            return Err(CampaignError::Refused(format!(
                "{} holds something else; choose another folder",
                path.display()
            )));
        }
    }
    for (path, file) in paths.iter().zip(&program.files) {
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(path, &file.bytes))
            .map_err(CampaignError::io(path))?;
    }
    Ok(paths)
}
