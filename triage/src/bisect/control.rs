//! A wrong result or a bare signal says nothing of its cause, and a broken build gives one for any program. So a build
//! that shows such a failure must first get a trivial program right.

use std::collections::HashMap;
use std::sync::Mutex;

use nub_model::{OracleError, Outcome, Program, SourceFile};
use nub_oracle::flags::Flag;
use nub_oracle::{Language, ToolOptions};

use crate::experiment::{Change, Execution, Experiment, Harness, Pin};

const TRIVIAL: &str = "#ifdef __cplusplus
extern \"C\"
#endif
int printf(const char *, ...);
int main(void) { printf(\"%d\\n\", 42); return 0; }
";

/// One for each set of flags, shared by all the cases that have them.
#[derive(Default)]
pub(super) struct Controls<'a>(Mutex<HashMap<Vec<Flag>, Option<Control<'a>>>>);

struct Control<'a> {
    experiment: Experiment<'a>,
    /// By the build's folder, and whether the program was run.
    outcomes: HashMap<(String, bool), Outcome>,
}

impl<'a> Controls<'a> {
    /// Whether a trivial program fails as `case` does. One that the test cannot take proves nothing.
    pub fn fail_too(&self, case: &Experiment<'a>, pin: &Pin, change: Change) -> Result<bool, OracleError> {
        let is_vague = pin.outcome == Outcome::Mismatch || pin.outcome == Outcome::Crash && pin.signature.generic;
        let Some(build) = change.build.filter(|_| is_vague && !case.workbench.pin.is_overridden()) else {
            return Ok(false);
        };
        let mut controls = self.0.lock().unwrap();
        let make = || Some(Control { experiment: trivial_like(case)?, outcomes: HashMap::new() });
        let Some(Control { experiment, outcomes }) = controls.entry(case.optional_flags()).or_insert_with(make) else {
            return Ok(false);
        };
        let key = (build.folder.to_owned(), matches!(pin.execution(), Execution::Guarded));
        if !outcomes.contains_key(&key) {
            outcomes.insert(key.clone(), experiment.run(Change { execution: pin.execution(), ..change })?.outcome);
        }
        Ok(outcomes[&key] == pin.outcome)
    }
}

/// A script may know its program's right answer, so it is given no other.
fn trivial_like<'a>(case: &Experiment<'a>) -> Option<Experiment<'a>> {
    let (program, harness) = match &case.harness {
        Harness::Script(_) => return None,
        Harness::Tool(tool, options) => {
            let options = ToolOptions { top: None, homes: Vec::new(), ..options.clone() };
            (tool.known_good(), Harness::Tool(tool.clone(), options))
        }
        // The command names the files, so they all stay.
        Harness::Command(..) => {
            let (mut files, mut text) = (case.program.files.clone(), Some(TRIVIAL));
            for file in files.iter_mut().filter(|file| Language::of(&file.path).is_some()) {
                *file = SourceFile::new(&file.path, text.take().unwrap_or("typedef int nothing;\n"));
            }
            (text.is_none().then_some(Program { files })?, case.harness.clone())
        }
    };
    Some(Experiment::new(case.workbench, program, harness))
}
