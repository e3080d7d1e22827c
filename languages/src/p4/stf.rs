//! STF, the packet tests that p4c runs beside a program: one command a line.

use std::ops::Range;

use bstr::ByteSlice;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    /// `packet PORT DATA` or `expect PORT [DATA]`.
    Packet { is_expected: bool, port: Range<usize>, data: Range<usize> },
    /// `add TABLE [PRIORITY] KEY:VALUE... ACTION(PARAMETER:VALUE, ...)`, or `setdefault`, which has no keys.
    Entry(Entry),
    /// A comment, or a command for one target.
    Other,
}

/// Each key and argument is the whole `name:value`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub table: Range<usize>,
    pub is_default: bool,
    pub priority: Option<Range<usize>>,
    pub keys: Vec<Range<usize>>,
    pub action: Range<usize>,
    pub arguments: Vec<Range<usize>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// With its line ending.
    pub range: Range<usize>,
    pub command: Command,
}

pub fn parse(bytes: &[u8]) -> Vec<Line> {
    let mut start = 0;
    let line = |text: &[u8]| {
        let range = start..start + text.len();
        start = range.end;
        let code = range.start..text.find_byte(b'#').map_or(range.end, |comment| range.start + comment);
        Line { range, command: command(bytes, code).unwrap_or(Command::Other) }
    };
    bytes.lines_with_terminator().map(line).collect()
}

fn command(bytes: &[u8], code: Range<usize>) -> Option<Command> {
    let open = bytes[code.clone()].find_byte(b'(').map_or(code.end, |offset| code.start + offset);
    let head = fields(bytes, code.start..open);
    match bytes[head.first()?.clone()].trim_start_with(|letter| letter == '\u{feff}').to_ascii_lowercase().as_slice() {
        keyword @ (b"packet" | b"expect") => {
            let (port, end) = (head.get(1)?.clone(), head.last()?.end);
            let data = head.get(2).map_or(end, |first| first.start)..end;
            Some(Command::Packet { is_expected: keyword == b"expect", port, data })
        }
        keyword @ (b"add" | b"setdefault") => {
            let [_, table, middle @ .., action] = head.as_slice() else { return None };
            let close = open + bytes[open..code.end].find_byte(b')')?;
            let (keys, others): (Vec<_>, Vec<_>) =
                middle.iter().cloned().partition(|field| bytes[field.clone()].contains(&b':'));
            Some(Command::Entry(Entry {
                table: table.clone(),
                is_default: keyword == b"setdefault",
                priority: others.into_iter().next(),
                keys,
                action: action.clone(),
                arguments: fields(bytes, open + 1..close),
            }))
        }
        _ => None,
    }
}

/// Splits at white space and commas, but keeps `name : value` together.
fn fields(bytes: &[u8], range: Range<usize>) -> Vec<Range<usize>> {
    let mut fields: Vec<Range<usize>> = Vec::new();
    for at in range.filter(|&at| !bytes[at].is_ascii_whitespace() && bytes[at] != b',') {
        match fields.last_mut() {
            Some(last) if last.end == at || bytes[at] == b':' || bytes[last.end - 1] == b':' => last.end = at + 1,
            _ => fields.push(at..at + 1),
        }
    }
    fields
}

/// Whether a name in a packet test can mean a declaration. The control plane puts the enclosing controls before it,
/// joined by `.` or, for eBPF, by `_`.
pub fn names(written: &[u8], declared: &[u8]) -> bool {
    written.strip_suffix(declared).is_some_and(|prefix| matches!(prefix.last(), None | Some(b'.' | b'_')))
}
