//! Scratch folders, and commands run in them.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use nub_model::{Exit, Finished, Job, OracleError, Runner, SourceFile};

use crate::error::{Retry, infrastructure};
use crate::executor::{Executor, Local, SHARE_OF_THE_NODE, Slurm, SlurmOptions};
use crate::interrupt::Deferral;
use crate::janitor::Janitor;
use crate::limits;
use crate::process::{Invocation, Output};

pub(crate) const LOG_LIMIT: usize = 2 << 20;
const RUNNER_OUTPUT_LIMIT: usize = 256 << 20;
/// With less room than this, a failed test may have failed for want of it.
const MINIMUM_FREE_BYTES: u64 = 256 << 10;

#[derive(Clone, Debug, Default)]
pub struct SandboxOptions {
    /// How many tests run at once, which sets the default memory limit.
    pub jobs: usize,
    /// Bytes for each test.
    pub memory: Option<u64>,
    pub keep_folders: bool,
}

/// One scratch folder that holds the folder of each test. Clones share it; the last one removes it.
#[derive(Clone)]
pub struct Sandbox(Arc<Shared>);

/// The fields are dropped in this order, so that nothing runs any more when the folder goes.
struct Shared {
    executor: Box<dyn Executor>,
    root: Root,
    memory: u64,
    serial: AtomicU64,
    _deferral: Deferral,
}

struct Root {
    path: PathBuf,
    /// Marks the processes of this sandbox.
    tag: String,
    is_kept: bool,
    _janitor: Janitor,
}

impl Root {
    fn create(parent: &Path, is_kept: bool) -> Result<Self, OracleError> {
        let create = || {
            let mut builder = tempfile::Builder::new();
            builder.prefix("nub-").rand_bytes(10).permissions(fs::Permissions::from_mode(0o700));
            let folder = builder.tempdir_in(parent.canonicalize()?)?;
            let tag = folder.path().file_name().unwrap_or_default().to_string_lossy().replace("nub-", "NUB_RUN_");
            let janitor = Janitor::hire(&tag, (!is_kept).then_some(folder.path()))?;
            Ok::<_, io::Error>(Self { path: folder.keep(), tag, is_kept, _janitor: janitor })
        };
        create().map_err(|error| infrastructure(format!("cannot make a scratch folder in {}", parent.display()), error))
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        if !self.is_kept {
            remove_tree(&self.path);
        }
    }
}

impl Sandbox {
    /// Runs tests on this machine, under `TMPDIR`.
    pub fn new(options: &SandboxOptions) -> Result<Self, OracleError> {
        let deferral = Deferral::new();
        let root = Root::create(&std::env::temp_dir(), options.keep_folders)?;
        let memory = options.memory.unwrap_or_else(|| limits::memory_per_test(options.jobs));
        Ok(Self::of(Box::new(Local::new(&root.tag)), root, memory, deferral))
    }

    /// Runs tests in Slurm allocations, under a folder that the nodes share with this machine.
    pub fn on_slurm(options: &SandboxOptions, slurm: &SlurmOptions) -> Result<Self, OracleError> {
        let deferral = Deferral::new();
        fs::create_dir_all(&slurm.scratch).map_err(|error| cannot_write(&slurm.scratch, error))?;
        let root = Root::create(&slurm.scratch, options.keep_folders)?;
        let executor = Box::new(Slurm::new(slurm, options, &root.path)?);
        Ok(Self::of(executor, root, options.memory.unwrap_or(SHARE_OF_THE_NODE), deferral))
    }

    fn of(executor: Box<dyn Executor>, root: Root, memory: u64, deferral: Deferral) -> Self {
        Self(Arc::new(Shared { executor, root, memory, serial: AtomicU64::new(0), _deferral: deferral }))
    }

    pub fn root(&self) -> &Path {
        &self.0.root.path
    }

    /// A fresh folder that holds `files`.
    pub fn folder(&self, files: &[SourceFile]) -> Result<Folder<'_>, OracleError> {
        let base = self.root().join(self.0.serial.fetch_add(1, Ordering::Relaxed).to_string());
        let folder = Folder { sandbox: self, work: base.join("work"), base };
        for path in [&folder.work, &folder.base.join("tmp")] {
            fs::create_dir_all(path).map_err(|error| cannot_write(path, error))?;
        }
        files.iter().try_for_each(|file| folder.write(&file.path, &file.bytes))?;
        Ok(folder)
    }

    fn run_job(&self, job: &Job) -> Result<Finished, OracleError> {
        let folder = self.folder(&job.files)?;
        let mut last = Finished { command: 0, exit: Exit::Code(0), stdout: Vec::new(), stderr: Vec::new() };
        for (command, words) in job.commands.iter().enumerate() {
            let plain = folder.invocation(words, job.timeout).in_english();
            let invocation = Invocation { output_limit: RUNNER_OUTPUT_LIMIT, separate_stderr: true, ..plain };
            let Output { exit, stdout, stderr, .. } = folder.run(&invocation)?;
            last = Finished { command, exit, stdout, stderr };
            if exit != Exit::Code(0) {
                break;
            }
        }
        Ok(last)
    }
}

impl Runner for Sandbox {
    fn run(&self, job: &Job) -> Result<Finished, OracleError> {
        Retry::ONLY_LOST_NODES.run(|| self.run_job(job))
    }
}

/// The folder of one test, removed when dropped.
pub struct Folder<'a> {
    sandbox: &'a Sandbox,
    base: PathBuf,
    work: PathBuf,
}

impl Folder<'_> {
    pub fn path(&self) -> &Path {
        &self.work
    }

    pub fn write(&self, relative: &Path, bytes: &[u8]) -> Result<(), OracleError> {
        let path = self.work.join(relative);
        let parent = path.parent().unwrap_or(&self.work);
        fs::create_dir_all(parent).and_then(|()| fs::write(&path, bytes)).map_err(|error| cannot_write(&path, error))
    }

    /// `words` in this folder, with its own `TMPDIR` and the default limits.
    pub fn invocation(&self, words: impl IntoIterator<Item = impl Into<OsString>>, timeout: Duration) -> Invocation {
        Invocation {
            words: words.into_iter().map(Into::into).collect(),
            folder: self.work.clone(),
            environment: vec![("TMPDIR".into(), self.base.join("tmp").into())],
            timeout,
            memory: self.sandbox.0.memory,
            output_limit: LOG_LIMIT,
            separate_stderr: false,
        }
    }

    pub fn run(&self, invocation: &Invocation) -> Result<Output, OracleError> {
        let output = self.sandbox.0.executor.run(invocation)?;
        let room = rustix::fs::statvfs(&self.base).ok().filter(|disk| disk.f_blocks > 0);
        if !output.succeeded() && room.is_some_and(|disk| disk.f_bavail * disk.f_frsize < MINIMUM_FREE_BYTES) {
            return Err(cannot_write(self.sandbox.root(), io::ErrorKind::StorageFull.into()));
        }
        Ok(output)
    }
}

impl Drop for Folder<'_> {
    fn drop(&mut self) {
        if !self.sandbox.0.root.is_kept {
            remove_tree(&self.base);
        }
    }
}

impl Invocation {
    /// Log patterns know English messages with ASCII quotes.
    pub fn in_english(self) -> Self {
        self.with("LC_ALL", "C")
    }

    pub fn with(mut self, variable: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.environment.push((variable.into(), value.into()));
        self
    }
}

fn cannot_write(path: &Path, error: io::Error) -> OracleError {
    infrastructure(format!("cannot write {}", path.display()), error)
}

fn remove_tree(path: &Path) {
    if fs::remove_dir_all(path).is_err() {
        unlock_folders(path);
        let _ = fs::remove_dir_all(path);
    }
}

/// Some tools leave read-only folders behind.
fn unlock_folders(path: &Path) {
    if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
        let _ = fs::set_permissions(path, fs::Permissions::from_mode(0o700));
        fs::read_dir(path).into_iter().flatten().flatten().for_each(|entry| unlock_folders(&entry.path()));
    }
}
