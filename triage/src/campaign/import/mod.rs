//! Takes in results that were made elsewhere. An import happens whole or not at all.

mod dejagnu;
mod folder;
mod intake;
mod lit;
mod table;

use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use nub_store::campaign::{Observation, Store};
use serde::Serialize;

use self::intake::Intake;
use super::{CampaignError, Catalog, text};

/// The version of results that name none.
const UNVERSIONED: &str = "unknown";

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Keeps these case names apart from equal ones in other campaigns.
    pub campaign: Option<String>,
    /// For results that do not name their tool or version.
    pub tool: Option<String>,
    pub version: Option<String>,
    /// Marks all results as this repeat of their runs, so that they may disagree with other repeats.
    pub repeat: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Summary {
    pub added: usize,
    pub already_known: usize,
    /// Logs with no exit status and no known message, which are read as passes.
    pub assumed_passes: usize,
}

/// One result, as any format gives it.
#[derive(Default)]
struct Row {
    /// Its file and line.
    place: String,
    case: String,
    tool: String,
    version: String,
    flags: Vec<String>,
    source: Option<PathBuf>,
    directives: Vec<PathBuf>,
    repeat: Option<String>,
    log: Vec<u8>,
    seen: Observation,
}

/// Where a reader hands each row.
type Sink<'a> = &'a mut dyn FnMut(Row) -> Result<(), CampaignError>;

pub fn import(
    store: &Store,
    catalog: &Catalog,
    paths: &[PathBuf],
    options: &Options,
) -> Result<Summary, CampaignError> {
    let mut intake = Intake::new(store, catalog, options)?;
    for path in paths {
        let mut rows = 0;
        read(path, options, &mut |row| {
            rows += 1;
            intake.add(row)
        })?;
        if rows == 0 {
            return Err(CampaignError::bad_input(path.display(), "it holds no results"));
        }
    }
    intake.commit()
}

fn read(path: &Path, options: &Options, sink: Sink) -> Result<(), CampaignError> {
    if path.is_dir() {
        return folder::read(path, options, sink);
    }
    // A pipe can be read only once, so the start is put back in front of the rest.
    let (mut start, mut rest) = (Vec::new(), text::open(path)?);
    rest.by_ref().take(1 << 20).read_to_end(&mut start).map_err(CampaignError::io(path))?;
    let whole = &mut start.as_slice().chain(rest);
    if start.trim_start().starts_with(b"{") {
        lit::read_json(path, whole, options, sink)
    } else if let Some(layout) = table::Layout::find(&start) {
        table::read(path, whole, layout, options, sink)
    } else if lit::recognises(&start) {
        lit::read_text(path, whole, options, sink)
    } else if dejagnu::recognises(&start) {
        dejagnu::read(path, whole, options, sink)
    } else {
        let problem = "this is not DejaGnu's or lit's output, nor CSV with a header that names `case` and `outcome`, `exit` or `log`";
        Err(CampaignError::bad_input(path.display(), problem))
    }
}

/// Calls `each` with every line's number and text.
fn for_each_line(
    path: &Path,
    input: &mut dyn BufRead,
    mut each: impl FnMut(usize, &str) -> Result<(), CampaignError>,
) -> Result<(), CampaignError> {
    for (index, line) in input.split(b'\n').enumerate() {
        each(index + 1, line.map_err(CampaignError::io(path))?.to_str_lossy().trim_end())?;
    }
    Ok(())
}
