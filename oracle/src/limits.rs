//! Default limits on a test's time and memory.

use std::fs;
use std::time::Duration;

/// For the first run of a command, whose usual time is not known yet. C-Reduce has the same default.
pub const FIRST_TIMEOUT: Duration = Duration::from_secs(300);

/// A limit that a candidate as slow as the original stays under even on a busy machine.
pub fn timeout_after(first_run: Duration) -> Duration {
    Duration::from_secs(10).max((first_run * 10).min(first_run * 3 + FIRST_TIMEOUT))
}

/// The same for a run of the program itself, which is quick, and which a candidate often turns into an endless loop.
pub fn run_limit_after(good_run: Duration) -> Duration {
    Duration::from_secs(1) + good_run * 10
}

/// An equal share of four fifths of the memory, but 2 GiB if there is that much: tests seldom all peak at once.
pub fn memory_per_test(jobs: usize) -> u64 {
    let usable = installed_memory() / 5 * 4;
    (usable / jobs.max(1) as u64).max(usable.min(2 << 30))
}

fn installed_memory() -> u64 {
    let machine = rustix::system::sysinfo();
    let container_limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let limits = container_limits.iter().filter_map(|path| fs::read_to_string(path).ok()?.trim().parse().ok());
    limits.fold(u64::from(machine.mem_unit) * machine.totalram as u64, u64::min)
}

pub fn available_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Seconds, as C-Reduce takes them, or a time with a unit.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = seconds.or_else(|| humantime::parse_duration(&text.to_ascii_lowercase()).ok());
    duration
        .filter(|time| !time.is_zero())
        .ok_or_else(|| "expected a time above zero, such as 30, 500ms or 5m".to_owned())
}

pub fn parse_bytes(text: &str) -> Result<u64, String> {
    let upper = text.to_ascii_uppercase();
    let bare = upper.trim_end_matches("IB").trim_end_matches('B');
    let scaled = [("M", 20), ("G", 30), ("T", 40)]
        .into_iter()
        .find_map(|(unit, shift)| Some(bare.strip_suffix(unit)?.trim().parse::<f64>().ok()? * (1u64 << shift) as f64));
    let bytes = scaled.filter(|bytes| *bytes >= 1.0).map(|bytes| bytes as u64);
    bytes.ok_or_else(|| "expected a size with a unit, such as 500M or 4G".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_sizes_take_their_usual_spellings() {
        assert_eq!(
            ["0.5", "500ms"].map(parse_duration),
            [Ok(Duration::from_millis(500)), Ok(Duration::from_millis(500))]
        );
        assert_eq!(["512M", "0.5g", "512 MiB"].map(parse_bytes), [Ok(1 << 29), Ok(1 << 29), Ok(1 << 29)]);
        assert!(parse_duration("0").is_err() && parse_duration("-1").is_err() && parse_bytes("512").is_err());
    }
}
