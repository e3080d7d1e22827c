//! What a caller can tell a reduction.

use std::ffi::OsString;

/// Whether the test runs the program under reduction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Execution {
    /// A script that gave no sign either way.
    #[default]
    Unknown,
    /// The tool only compiles it, as for a crash.
    Never,
    /// The test builds and runs it, so nub may run it too.
    Runs,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Tests per round; 0 counts as 1.
    pub jobs: usize,
    /// Treat every file as plain text.
    pub text_only: bool,
    /// Try every edit in the last sweep, however poor its odds.
    pub exhaustive: bool,
    /// Leave out the opening bets.
    pub skip_opening: bool,
    /// Use these passes alone, if any are named.
    pub only_passes: Vec<String>,
    pub skipped_passes: Vec<String>,
    /// Rename nothing.
    pub keep_names: bool,
    /// Functions whose text stays as it is. So does text between comments `nub: keep` and `nub: end`.
    pub protected_functions: Vec<String>,
    /// Functions that keep their name and signature while their body shrinks, such as an HLS top function.
    pub entry_points: Vec<String>,
    /// Refuse a step that removes more bytes than this.
    pub max_improvement: Option<usize>,
    /// `-I`, `-D`, `-U`, `-isystem`, `-include`, `-std=` and `-m32`, with absolute paths. They are passed to the
    /// system compiler when nub reads headers or watches the program run.
    pub compiler_flags: Vec<OsString>,
    pub execution: Execution,
    /// The log of the original's failing run, which may name the function at fault.
    pub first_log: Vec<u8>,
}
