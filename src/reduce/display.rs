//! Progress: a live view on a terminal, plain lines anywhere else.

use std::fs::File;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use nub_model::Program;
use nub_oracle::Baseline;
use nub_reducers::count_tokens;
use nub_triage::reduction::{Counts, Event};

use crate::terminal;

/// Plain output says that nub is still at work after this long without a win.
const HEARTBEAT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Verbosity {
    Quiet,
    Steps,
    Rounds,
}

pub enum Clock {
    Hidden,
    Elapsed,
    Wall,
}

pub struct Style {
    pub verbosity: Verbosity,
    pub clock: Clock,
    pub diffs: bool,
    pub log_file: Option<PathBuf>,
}

pub struct Display {
    style: Style,
    log_file: Option<File>,
    live: Option<ProgressBar>,
    began: Instant,
    last_line: Instant,
    program: Program,
    tokens: usize,
    first_tokens: usize,
}

impl Display {
    pub fn new(style: Style) -> anyhow::Result<Self> {
        let open = |path: &PathBuf| {
            File::options()
                .create(true)
                .append(true)
                .open(path)
                .with_context(|| format!("cannot open {}", path.display()))
        };
        let log_file = style.log_file.as_ref().map(open).transpose()?;
        let is_live = std::io::stderr().is_terminal() && log_file.is_none() && style.verbosity == Verbosity::Steps;
        let live = is_live.then(ProgressBar::new_spinner).filter(|bar| !bar.is_hidden());
        if let Some(bar) = &live {
            bar.set_style(ProgressStyle::with_template("{prefix}{spinner} {elapsed_precise} {msg}")?);
            bar.set_message("running the original");
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        let now = Instant::now();
        Ok(Self {
            style,
            log_file,
            live,
            began: now,
            last_line: now,
            program: Program::default(),
            tokens: 0,
            first_tokens: 0,
        })
    }

    pub fn note(&mut self, note: &str) {
        self.line(&format!("note: {note}"));
    }

    pub fn show(&mut self, event: Event) {
        match event {
            Event::Note(note) => self.note(note),
            Event::Started { baseline, program } => {
                self.first_tokens = count_tokens(program);
                self.set_program(program, self.first_tokens);
                self.announce(baseline);
            }
            Event::Trying { pass, counts } => {
                let status = format!("{}; trying {pass}", self.status(counts));
                if let Some(bar) = &self.live {
                    bar.set_message(status);
                } else if self.style.verbosity == Verbosity::Rounds || self.last_line.elapsed() >= HEARTBEAT {
                    self.progress_line(&status);
                }
            }
            Event::Improved { step, program, counts } => {
                if self.style.diffs {
                    self.line(&terminal::diff(&self.program, program));
                }
                self.set_program(program, step.tokens);
                if self.live.is_none() {
                    self.progress_line(&format!("{}: {}", self.status(counts), step.pass));
                }
            }
        }
    }

    fn announce(&mut self, baseline: &Baseline) {
        if let Some(failure) = baseline.failure.as_ref().filter(|_| self.style.verbosity > Verbosity::Quiet) {
            self.line(&format!("failure: {failure}"));
        }
        baseline.notes.iter().for_each(|note| self.note(note));
        let (tokens, bytes, time) =
            (self.tokens, self.program.byte_count(), terminal::format_duration(baseline.elapsed));
        self.progress_line(&format!("{tokens} tokens, {bytes} bytes; the first run took {time}"));
    }

    fn status(&self, counts: Counts) -> String {
        let share = 100.0 * self.tokens as f64 / self.first_tokens.max(1) as f64;
        format!("{} tokens ({share:.1}%), {} bytes, {} runs", self.tokens, self.program.byte_count(), counts.runs)
    }

    fn set_program(&mut self, program: &Program, tokens: usize) {
        (self.program, self.tokens) = (program.clone(), tokens);
        let Some(bar) = &self.live else { return };
        let (rows, columns) = console::Term::stderr().size();
        let (rows, columns) = (usize::from(rows).saturating_sub(4), usize::from(columns).max(1));
        let could_fit = program.byte_count() <= rows * columns;
        let listing = could_fit.then(|| terminal::printable(&terminal::listing(program)));
        let height =
            |text: &str| text.lines().map(|line| console::measure_text_width(line) / columns + 1).sum::<usize>();
        bar.set_prefix(
            listing.filter(|text| height(text) <= rows).map_or_else(String::new, |text| format!("\n{text}\n\n")),
        );
    }

    fn progress_line(&mut self, text: &str) {
        let stamp = match self.style.clock {
            Clock::Hidden => String::new(),
            Clock::Elapsed => format!("[{:>7}] ", terminal::format_duration(self.began.elapsed())),
            Clock::Wall => format!("[{}] ", humantime::format_rfc3339_seconds(SystemTime::now())),
        };
        if self.style.verbosity > Verbosity::Quiet {
            self.line(&(stamp + text));
        }
    }

    fn line(&mut self, text: &str) {
        self.last_line = Instant::now();
        match (&mut self.log_file, &self.live) {
            (Some(file), _) => drop(writeln!(file, "{}", terminal::printable(text))),
            (None, Some(bar)) => bar.suspend(|| terminal::say(text)),
            (None, None) => terminal::say(text),
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.live.iter().for_each(ProgressBar::finish_and_clear);
    }
}
