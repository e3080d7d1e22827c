//! Edits as plain data. A reduction is a list of steps that can be replayed.

use std::ops::Range;

use crate::{Digest, Program};

/// Replaces a byte range of one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patch {
    /// An index into [`Program::files`].
    pub file: usize,
    pub range: Range<usize>,
    pub replacement: Vec<u8>,
}

/// Patches applied as one unit, ordered by file and then by position.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Edit {
    pub patches: Vec<Patch>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    #[error("the edit names file {0}, which the program does not have")]
    NoSuchFile(usize),
    #[error("bytes {}..{} lie outside the file or overlap an earlier patch", .0.start, .0.end)]
    BadRange(Range<usize>),
}

impl Edit {
    pub fn apply(&self, program: &Program) -> Result<Program, EditError> {
        let mut result = program.clone();
        for patches in self.patches.chunk_by(|left, right| left.file == right.file) {
            let index = patches[0].file;
            let file = result.files.get_mut(index).ok_or(EditError::NoSuchFile(index))?;
            let mut bytes = Vec::with_capacity(file.bytes.len());
            let mut copied = 0;
            for Patch { range, replacement, .. } in patches {
                if range.start < copied || range.start > range.end || range.end > file.bytes.len() {
                    return Err(EditError::BadRange(range.clone()));
                }
                bytes.extend_from_slice(&file.bytes[copied..range.start]);
                bytes.extend_from_slice(replacement);
                copied = range.end;
            }
            bytes.extend_from_slice(&file.bytes[copied..]);
            file.bytes = bytes.into();
        }
        Ok(result)
    }
}

/// One accepted edit of a reduction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The pass that contributed most to the edit.
    pub pass: String,
    pub edit: Edit,
    /// The program after the edit.
    pub result: Digest,
    pub tokens: usize,
    /// Tests asked for so far, this one included.
    pub runs: u64,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(patches: &[(Range<usize>, &str)]) -> Edit {
        let patch = |(range, text): &(Range<usize>, &str)| Patch {
            file: 0,
            range: range.clone(),
            replacement: text.as_bytes().to_vec(),
        };
        Edit { patches: patches.iter().map(patch).collect() }
    }

    #[test]
    fn patches_use_positions_in_the_old_text() {
        let result = edit(&[(0..1, "long"), (2..3, "")]).apply(&Program::single("a", "abcd"));
        assert_eq!(result, Ok(Program::single("a", "longbd")));
    }

    #[test]
    fn overlapping_and_outside_ranges_are_refused() {
        let program = Program::single("a", "abcd");
        assert_eq!(edit(&[(0..2, ""), (1..3, "")]).apply(&program), Err(EditError::BadRange(1..3)));
        assert_eq!(edit(&[(3..5, "")]).apply(&program), Err(EditError::BadRange(3..5)));
    }
}
