//! A folder of logs: `CASE.log`, with `CASE.exit` and a source such as `CASE.c` beside it if there are any.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use nub_store::campaign::Observation;

use super::{Options, Row, Sink, UNVERSIONED, dejagnu, table};
use crate::campaign::{CampaignError, files, text};

const SOURCES: [&str; 6] = ["c", "i", "cc", "cpp", "p4", "ll"];

pub fn read(folder: &Path, options: &Options, sink: Sink) -> Result<(), CampaignError> {
    for path in files::below(folder)? {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if extension != "log" && extension != "sum" {
            continue;
        }
        let log = text::read(&path)?;
        if dejagnu::recognises(&log) {
            dejagnu::read(&path, &mut log.as_slice(), options, sink)?;
        } else if extension == "log" {
            sink(row(folder, &path, log, options)?)?;
        }
    }
    Ok(())
}

fn row(folder: &Path, path: &Path, log: Vec<u8>, options: &Options) -> Result<Row, CampaignError> {
    let stem = path.with_extension("");
    let mut names = stem.strip_prefix(folder).unwrap_or(&stem).iter().map(|name| name.to_string_lossy().into_owned());
    let (tool, version) = match &options.tool {
        Some(tool) => (tool.clone(), options.version.clone().unwrap_or_else(|| UNVERSIONED.to_owned())),
        None => (names.next().unwrap_or_default(), names.next().unwrap_or_default()),
    };
    let case = names.collect::<Vec<_>>().join("/");
    if case.is_empty() {
        return Err(CampaignError::bad_input(
            path.display(),
            "pass --tool NAME@VERSION, or lay the logs out as TOOL/VERSION/CASE.log",
        ));
    }
    let status = path.with_extension("exit");
    let read_exit = || {
        table::exit(text::read(&status)?.to_str_lossy().trim())
            .map_err(|problem| CampaignError::bad_input(status.display(), problem))
    };
    let exit = status.exists().then(read_exit).transpose()?;
    let beside = SOURCES.iter().map(|extension| path.with_extension(extension));
    let source: Option<PathBuf> = beside.chain(stem.extension().map(|_| stem.clone())).find(|source| source.is_file());
    Ok(Row {
        place: path.display().to_string(),
        case,
        tool,
        version,
        source,
        log,
        seen: Observation { exit, ..Observation::default() },
        ..Row::default()
    })
}
