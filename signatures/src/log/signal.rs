//! Signals, as an exit status or a log tells of them.

use std::sync::LazyLock;

use nub_model::Exit;
use regex::bytes::Regex;

use super::{built_in, text};

/// The signals that a program brings on itself: Linux's number, the name, and the shell's words.
const FAULTS: [(i32, &str, &str); 6] = [
    (4, "SIGILL", "Illegal instruction"),
    (5, "SIGTRAP", "Trace/breakpoint trap"),
    (6, "SIGABRT", "Aborted"),
    (7, "SIGBUS", "Bus error"),
    (8, "SIGFPE", "Floating point exception"),
    (11, "SIGSEGV", "Segmentation fault"),
];

/// SIGHUP, SIGINT, SIGKILL and SIGTERM come from a user, a scheduler or a kernel short of memory.
const FROM_OUTSIDE: [i32; 4] = [1, 2, 9, 15];

/// A driver or a shell that outlives the process reports its death in one of these ways.
static REPORTED: LazyLock<Regex> = LazyLock::new(|| {
    let words = FAULTS.map(|(_, _, words)| words).join("|");
    built_in(&format!(r"failed with exit code (1[23]\d)|Abnormal program termination \((\d+)\)|({words})"))
});

/// A shell reports death by signal N as 128+N.
fn number(exit: Exit) -> Option<i32> {
    match exit {
        Exit::Signal(signal) => Some(signal),
        Exit::Code(code @ 129..=159) => Some(code - 128),
        _ => None,
    }
}

fn fault_name(signal: i32) -> Option<&'static str> {
    FAULTS.iter().find(|(number, ..)| *number == signal).map(|(_, name, _)| *name)
}

pub fn killed_from_outside(exit: Exit) -> bool {
    number(exit).is_some_and(|signal| FROM_OUTSIDE.contains(&signal))
}

pub fn of_exit(exit: Exit) -> Option<&'static str> {
    fault_name(number(exit)?)
}

pub fn in_log(log: &[u8]) -> Option<&'static str> {
    let found = text(REPORTED.captures(log)?.iter().skip(1).flatten().next()?.as_bytes());
    match found.parse::<i32>() {
        Ok(code) => fault_name(code % 128),
        Err(_) => FAULTS.iter().find(|(.., words)| *words == found).map(|(_, name, _)| *name),
    }
}
