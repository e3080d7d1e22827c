//! Reading files that people and their programs saved.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::CampaignError;

/// The limit for a source file, a log, or a file that is parsed whole.
pub const LARGEST_FILE: u64 = 256 << 20;

/// Drops a byte order mark and decodes UTF-16. Other bytes pass through.
pub fn open(path: &Path) -> Result<impl BufRead + use<>, CampaignError> {
    let file = File::open(path).map_err(CampaignError::io(path))?;
    Ok(BufReader::with_capacity(
        1 << 16,
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file),
    ))
}

pub fn read(path: &Path) -> Result<Vec<u8>, CampaignError> {
    check_size(path)?;
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).map_err(CampaignError::io(path))?;
    Ok(bytes)
}

/// Programs are bytes, and are never decoded.
pub fn read_exactly(path: &Path) -> Result<Vec<u8>, CampaignError> {
    check_size(path)?;
    std::fs::read(path).map_err(CampaignError::io(path))
}

fn check_size(path: &Path) -> Result<(), CampaignError> {
    match path.metadata().map_err(CampaignError::io(path))?.len() {
        0..=LARGEST_FILE => Ok(()),
        _ => {
            Err(CampaignError::bad_input(path.display(), format!("the limit for a file is {} MiB", LARGEST_FILE >> 20)))
        }
    }
}
