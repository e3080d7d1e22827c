//! Learns a target's types from a program that the command builds. A reference with other types would differ for no
//! fault of the tool's.

use std::time::Duration;

use nub_model::{Exit, OracleError, Program, SourceFile};

use crate::dialect::{self, DataModel, PlainChar};
use crate::guards::Behaviour;
use crate::subject::{Conditions, Subject};

const PROBE: &str =
    "int main(void) { return 64 + (sizeof(long) == 4) + 2 * ((char)-1 > 0) + 4 * (sizeof(int) != 4); }\n";

pub(super) struct Types {
    /// `None` if `int` does not have 32 bits, which no reference here can imitate.
    pub(super) model: Option<DataModel>,
    pub(super) plain_char: PlainChar,
}

/// `None` if the probe, in place of `original`, cannot be built and run.
pub(super) fn types(subject: &dyn Subject, original: &Program) -> Result<Option<Types>, OracleError> {
    let first_source = dialect::sources(original).next();
    let text = |file| if Some(file) == first_source { PROBE } else { "typedef int nub_unused;\n" };
    let probe = Program { files: original.files.iter().map(|file| SourceFile::new(&file.path, text(file))).collect() };
    let anything = Behaviour { exit: Exit::Code(0), output: Vec::new(), value: None, elapsed: Duration::ZERO };
    let expected = &|| Ok(Some(anything.clone()));
    let run =
        subject.run(&probe, &Conditions { flags: &subject.flags(), timeouts: &[], expected, validates: false })?;
    Ok(match run.exit {
        Exit::Code(answer @ 64..72) if run.executed => Some(Types {
            model: (answer & 4 == 0).then_some(if answer & 1 == 1 { DataModel::Ilp32 } else { DataModel::Lp64 }),
            plain_char: if answer & 2 == 2 { PlainChar::Unsigned } else { PlainChar::Signed },
        }),
        _ => None,
    })
}
