//! Ctrl-C and its relatives only set a flag, which everything that waits on a process polls.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use nub_model::OracleError;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;

static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
/// Set while there is nothing to clean up, and after a first signal.
static DIE_AT_ONCE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));
static DEFERRALS: Mutex<usize> = Mutex::new(0);

/// Makes a first signal end the running tests instead of the process.
pub fn install() -> std::io::Result<()> {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        if signal == SIGHUP && is_ignored(signal) {
            continue; // Under nohup.
        }
        flag::register_conditional_default(signal, DIE_AT_ONCE.clone())?;
        flag::register_usize(signal, SIGNAL.clone(), signal as usize)?;
        flag::register(signal, DIE_AT_ONCE.clone())?;
    }
    Ok(())
}

fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// The signal that asked nub to stop, if one came.
pub fn signal() -> Option<u8> {
    Some(SIGNAL.load(SeqCst) as u8).filter(|&signal| signal != 0)
}

pub fn check() -> Result<(), OracleError> {
    signal().map_or(Ok(()), |_| Err(OracleError::Interrupted))
}

pub fn sleep(duration: Duration) -> Result<(), OracleError> {
    let start = Instant::now();
    while let Some(left) = duration.checked_sub(start.elapsed()) {
        check()?;
        std::thread::sleep(left.min(Duration::from_millis(20)));
    }
    Ok(())
}

/// While one of these lives, a first signal is only recorded.
pub(crate) struct Deferral(());

impl Deferral {
    pub(crate) fn new() -> Self {
        let mut count = DEFERRALS.lock().unwrap();
        *count += 1;
        DIE_AT_ONCE.store(signal().is_some(), SeqCst);
        Self(())
    }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        let mut count = DEFERRALS.lock().unwrap();
        *count -= 1;
        if *count == 0 {
            DIE_AT_ONCE.store(true, SeqCst);
        }
    }
}
