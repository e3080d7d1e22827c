//! Finds and ends everything that one command started.
//!
//! A process group is not enough: `timeout` and `setsid` leave it. A process also belongs to the family if its parent
//! does, or if its environment holds the marker that the command was given.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::DirEntryExt;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// Processes that ran before nub started any. The inode tells a reused process id apart.
static ELDERS: LazyLock<HashSet<(i32, u64)>> = LazyLock::new(|| list_processes().collect());

pub(super) const MEMORY_CHECK_INTERVAL: Duration = Duration::from_millis(50);
/// How long a process that cannot take signals, say on a dead network disk, may hold nub up.
const KILL_PATIENCE: Duration = Duration::from_secs(2);

/// Must be called before a command is started.
pub(super) fn note_elders() {
    LazyLock::force(&ELDERS);
}

fn list_processes() -> impl Iterator<Item = (i32, u64)> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.ino())))
}

fn young_processes() -> Vec<Status> {
    list_processes().filter(|process| !ELDERS.contains(process)).filter_map(|(id, _)| Status::of(id)).collect()
}

/// All running tests share one reading, or the cost of watching them would grow with the square of their number.
fn recent_young_processes() -> Arc<[Status]> {
    static LATEST: Mutex<Option<(Instant, Arc<[Status]>)>> = Mutex::new(None);
    let mut latest = LATEST.lock().unwrap();
    latest.take_if(|(when, _)| when.elapsed() >= MEMORY_CHECK_INTERVAL);
    latest.get_or_insert_with(|| (Instant::now(), young_processes().into())).1.clone()
}

struct Status {
    id: i32,
    parent: i32,
    group: i32,
    started: u64,
    resident_pages: u64,
    environment: Vec<u8>,
}

impl Status {
    /// `None` for a process that has ended.
    fn of(id: i32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
        let fields: Vec<&str> = stat.rsplit_once_str(")")?.1.to_str().ok()?.split_whitespace().collect();
        (!matches!(*fields.first()?, "Z" | "X")).then_some(())?;
        Some(Self {
            id,
            parent: fields.get(1)?.parse().ok()?,
            group: fields.get(2)?.parse().ok()?,
            started: fields.get(19)?.parse().ok()?,
            resident_pages: fields.get(21)?.parse().ok()?,
            environment: fs::read(format!("/proc/{id}/environ")).unwrap_or_default(),
        })
    }
}

pub(super) struct Family {
    leader: Pid,
    marker: String,
    /// The start time of each member seen so far.
    known: HashMap<i32, u64>,
}

impl Family {
    /// The leader must not be reaped while this is in use, so that its id names no other group.
    pub(super) fn new(leader: Pid, marker: String) -> Self {
        Self { leader, marker, known: HashMap::new() }
    }

    fn members_among<'a>(&mut self, processes: &'a [Status]) -> Vec<&'a Status> {
        let (mut members, mut others): (Vec<_>, Vec<_>) = processes.iter().partition(|process| self.claims(process));
        let mut next = 0;
        while let Some(&&Status { id, .. }) = members.get(next) {
            members.extend(others.extract_if(.., |process| process.parent == id));
            next += 1;
        }
        self.known.extend(members.iter().map(|member| (member.id, member.started)));
        members
    }

    fn claims(&self, process: &Status) -> bool {
        process.group == self.leader.as_raw_nonzero().get()
            || self.known.get(&process.id) == Some(&process.started)
            || process.environment.contains_str(&self.marker)
    }

    pub(super) fn resident_bytes(&mut self) -> u64 {
        let pages: u64 = self.members_among(&recent_young_processes()).iter().map(|member| member.resident_pages).sum();
        pages * rustix::param::page_size() as u64
    }

    /// Whether anyone was left to get the signal.
    fn signal(&mut self, signal: Signal) -> bool {
        let processes = young_processes();
        let members = self.members_among(&processes);
        // A member may end at any moment, so failures mean nothing here.
        let _ = kill_process_group(self.leader, signal);
        for id in members.iter().filter_map(|member| Pid::from_raw(member.id)) {
            let _ = kill_process(id, signal);
        }
        !members.is_empty()
    }

    /// Gives the members `grace` to return licences and locks, then kills them.
    pub(super) fn end(&mut self, grace: Duration) {
        let start = Instant::now();
        if !self.signal(if grace.is_zero() { Signal::KILL } else { Signal::TERM }) {
            return;
        }
        while start.elapsed() < grace && !self.members_among(&young_processes()).is_empty() {
            std::thread::sleep(Duration::from_millis(2));
        }
        while self.signal(Signal::KILL) && start.elapsed() < grace + KILL_PATIENCE {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
