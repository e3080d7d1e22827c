//! The flags of C-Reduce and C-Vise that nub has no spelling of its own for.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use nub_oracle::ScriptSource;
use nub_triage::reduction::Options;

use super::display::{Clock, Style, Verbosity};
use crate::failure::Usage;

#[derive(Args)]
#[group(id = "compatibility")]
#[command(next_help_heading = "From C-Reduce and C-Vise (their other flags are accepted too)")]
pub struct Arguments {
    /// The test as shell text; every FILE is then a file to reduce
    #[arg(short, long, value_name = "TEXT")]
    commands: Option<OsString>,
    /// The shell for --commands
    #[arg(long, default_value = "bash")]
    shell: OsString,
    /// Save candidates on which the test exits with this status, in nub_extra_N
    #[arg(long, value_name = "CODE", allow_negative_numbers = true)]
    pub also_interesting: Option<i32>,
    /// Do not run the test on the original or on an empty file first
    #[arg(short, long)]
    skip_interestingness_test_check: bool,
    /// Leave out the opening bets
    #[arg(long)]
    skip_initial_passes: bool,
    /// Refuse a step that removes more than this
    #[arg(long, value_name = "BYTES")]
    max_improvement: Option<usize>,
    /// Stop once this share of the bytes is gone
    #[arg(long, value_name = "FRACTION")]
    stopping_threshold: Option<f64>,
    /// Do not resume an earlier run
    #[arg(long)]
    no_cache: bool,
    /// Append progress to this file instead of showing it
    #[arg(long, value_name = "FILE")]
    log_file: Option<PathBuf>,
    /// Show every round of tests
    #[arg(long)]
    debug: bool,

    #[arg(long, hide = true, ignore_case = true)]
    log_level: Option<LogLevel>,
    #[arg(long, hide = true)]
    timing: bool,
    #[arg(long, hide = true)]
    no_timing: bool,
    #[arg(long, hide = true, alias = "abs-timing")]
    timestamp: bool,
    #[arg(long, hide = true, value_delimiter = ',')]
    remove_pass: Vec<String>,
    #[arg(long, hide = true)]
    pass_group: Option<String>,
    #[arg(long, hide = true)]
    action: Option<String>,

    #[arg(long, hide = true)]
    renaming: bool,
    #[arg(long, hide = true)]
    no_give_up: bool,
    #[arg(long, hide = true)]
    no_kill: bool,
    #[arg(long, hide = true)]
    shaddap: bool,
    #[arg(long, hide = true)]
    die_on_pass_bug: bool,
    #[arg(long, hide = true)]
    skip_key_off: bool,
    #[arg(long, hide = true)]
    no_default_passes: bool,
    #[arg(long, hide = true)]
    to_utf8: bool,
    #[arg(long, hide = true, num_args = 3)]
    add_pass: Vec<String>,
    #[arg(long, hide = true)]
    pass_group_file: Option<OsString>,
    #[arg(long, hide = true)]
    start_with_pass: Option<OsString>,
    #[arg(long, hide = true)]
    skip_after_n_transforms: Option<OsString>,
    #[arg(long, hide = true)]
    clang_delta_std: Option<OsString>,
    #[arg(long, hide = true)]
    hints_file: Option<OsString>,
    #[arg(long, hide = true)]
    hint_begin_index: Option<OsString>,
    #[arg(long, hide = true)]
    hint_end_index: Option<OsString>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum LogLevel {
    Debug,
    Info,
    Warning,
    Error,
}

/// C-Reduce's `--remove-pass pass_NAME SUB` takes two words where C-Vise's takes one, so the two become one.
pub fn join_pass_names(mut words: Vec<OsString>) -> Vec<OsString> {
    let mut index = 0;
    while let Some([flag, pass, sub_pass]) = words.get(index..index + 3).filter(|next| next[0] != "--") {
        let is_flag = flag.len() >= "--rem".len() && "--remove-pass".starts_with(&*flag.to_string_lossy());
        if is_flag && pass.as_encoded_bytes().starts_with(b"pass_") {
            let joined = [pass.as_os_str(), " ".as_ref(), sub_pass].into_iter().collect();
            words.splice(index + 1..index + 3, [joined]);
        }
        index += 1;
    }
    words
}

impl Arguments {
    pub fn inline_script(&self) -> Option<ScriptSource> {
        self.commands.clone().map(|text| ScriptSource::Text { shell: self.shell.clone(), text })
    }

    pub fn style(&self, quiet: bool, diffs: bool) -> Style {
        let verbosity = match self.log_level {
            _ if quiet => Verbosity::Quiet,
            _ if self.debug => Verbosity::Rounds,
            Some(LogLevel::Debug) => Verbosity::Rounds,
            Some(LogLevel::Warning | LogLevel::Error) => Verbosity::Quiet,
            Some(LogLevel::Info) | None => Verbosity::Steps,
        };
        let clock = match (self.timestamp, self.no_timing && !self.timing) {
            (true, _) => Clock::Wall,
            (_, true) => Clock::Hidden,
            _ => Clock::Elapsed,
        };
        Style { verbosity, clock, diffs, log_file: self.log_file.clone() }
    }

    /// Returns a note for each flag that has no effect.
    pub fn apply(&self, options: &mut Options) -> Result<Vec<String>, Usage> {
        if self.action.as_ref().is_some_and(|action| action != "reduce") {
            return Err(Usage("nub has no C-Vise hints to apply; `nub replay` applies its own traces".to_owned()));
        }
        if self.stopping_threshold.is_some_and(|share| !(0.0..=1.0).contains(&share)) {
            return Err(Usage("--stopping-threshold takes a fraction from 0 to 1".to_owned()));
        }
        options.stop_at_share_removed = self.stopping_threshold;
        options.skip_empty_check = self.skip_interestingness_test_check;
        options.start_afresh = self.no_cache;
        let settings = &mut options.settings;
        settings.skip_opening = self.skip_initial_passes;
        settings.max_improvement = self.max_improvement;
        let text_group = matches!(self.pass_group.as_deref(), Some("delta" | "binary"));
        settings.text_only |= text_group;

        let mut notes = self.idle_flags(self.pass_group.is_some() && !text_group);
        for pass in &self.remove_pass {
            if super::is_pass(pass) {
                settings.skipped_passes.push(pass.clone());
            } else if pass.contains("rename") {
                settings.keep_names = true;
            } else {
                notes.push(format!("--remove-pass {pass} has no effect: nub has no such pass (see --list-passes)"));
            }
        }
        Ok(notes)
    }

    fn idle_flags(&self, unknown_group: bool) -> Vec<String> {
        const OWN_PASSES: &str = "nub orders its own passes (see --list-passes)";
        const NO_HINTS: &str = "nub reads no C-Vise hints";
        let flags = [
            (self.renaming, "--renaming", "nub renames unless given --keep-names"),
            (self.no_give_up, "--no-give-up", "nub abandons no pass; --sllooww tries every edit"),
            (self.no_kill, "--no-kill", "nub lets every test finish"),
            (self.shaddap, "--shaddap", "passes print nothing"),
            (self.die_on_pass_bug, "--die-on-pass-bug", "passes are not separate programs"),
            (self.skip_key_off, "--skip-key-off", "nub reads no keys"),
            (self.to_utf8, "--to-utf8", "nub reduces bytes in any encoding"),
            (self.clang_delta_std.is_some(), "--clang-delta-std", "nub does not use clang_delta"),
            (self.no_default_passes, "--no-default-passes", OWN_PASSES),
            (!self.add_pass.is_empty(), "--add-pass", OWN_PASSES),
            (unknown_group, "--pass-group", OWN_PASSES),
            (self.pass_group_file.is_some(), "--pass-group-file", OWN_PASSES),
            (self.start_with_pass.is_some(), "--start-with-pass", OWN_PASSES),
            (self.skip_after_n_transforms.is_some(), "--skip-after-n-transforms", OWN_PASSES),
            (self.hints_file.is_some(), "--hints-file", NO_HINTS),
            (self.hint_begin_index.is_some(), "--hint-begin-index", NO_HINTS),
            (self.hint_end_index.is_some(), "--hint-end-index", NO_HINTS),
        ];
        flags.iter().filter(|(given, ..)| *given).map(|(_, flag, why)| format!("{flag} has no effect: {why}")).collect()
    }
}
