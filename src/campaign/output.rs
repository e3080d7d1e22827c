//! Printing text that came from logs and file names.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use serde::Serialize;

use crate::Global;
use crate::terminal::printable;
pub use crate::terminal::say as note;

/// Prints a command's result: `value` with `--json`, else `text`. A reader that has left, such as `head`, is no error.
pub fn result(global: &Global, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    let written = match global.json {
        true => serde_json::to_writer_pretty(&mut stdout, value).map_err(io::Error::from),
        false => stdout.write_all(printable(text().trim_end()).as_bytes()),
    };
    match written.and_then(|()| writeln!(stdout)).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn count(number: usize, noun: &str) -> String {
    let ending = if noun.ends_with('s') { "es" } else { "s" };
    format!("{number} {noun}{}", if number == 1 { "" } else { ending })
}

/// Lines up columns, two spaces in from the margin.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<_> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells: String = row.iter().zip(&widths).map(|(cell, width)| format!("  {cell:width$}")).collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}
