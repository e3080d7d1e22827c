//! Finds compilers whose sanitizers really work here.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use nub_model::{OracleError, SourceFile};

use crate::dialect::Language;
use crate::programs;
use crate::sandbox::Sandbox;

pub(super) const ADDRESS_AND_UNDEFINED: &str = "-fsanitize=undefined,address,pointer-compare,pointer-subtract";
/// Needs clang 14. Without it an uninitialised value can be printed unnoticed.
pub(super) const MEMORY: [&str; 2] = ["-fsanitize=memory", "-fsanitize-memory-param-retval"];
/// Sanitizers before clang 18 crash at random on kernels that randomise 32 bits of each address.
const FIXED_ADDRESSES: [&str; 2] = ["setarch", "--addr-no-randomize"];
const PROBE_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot guard against undefined behaviour: {what}; on Debian or Ubuntu, install {packages}")]
pub struct MissingGuard {
    what: String,
    packages: String,
}

#[derive(Clone, Debug)]
pub struct Toolchain {
    pub clang: PathBuf,
    pub gcc: PathBuf,
    /// Goes before a sanitized program.
    pub(super) launcher: &'static [&'static str],
}

type Found = Result<Toolchain, MissingGuard>;

impl Toolchain {
    /// Probes once for each process.
    pub(super) fn find(sandbox: &Sandbox, language: Language, is_32_bit: bool) -> Result<Found, OracleError> {
        static KNOWN: LazyLock<Mutex<HashMap<(Language, bool), Found>>> = LazyLock::new(Mutex::default);
        let mut known = KNOWN.lock().unwrap();
        if let Some(found) = known.get(&(language, is_32_bit)) {
            return Ok(found.clone());
        }
        // Containers often forbid it.
        let folder = sandbox.folder(&[])?;
        let is_allowed =
            folder.run(&folder.invocation([&FIXED_ADDRESSES[..], &["true"]].concat(), PROBE_TIMEOUT))?.succeeded();
        let launcher = if is_allowed { &FIXED_ADDRESSES[..] } else { &[] };
        let found = Probe { sandbox, language, launcher, width: if is_32_bit { &["-m32"] } else { &[] } }.search()?;
        Ok(known.entry((language, is_32_bit)).or_insert(found).clone())
    }
}

struct Probe<'a> {
    sandbox: &'a Sandbox,
    language: Language,
    launcher: &'static [&'static str],
    width: &'a [&'a str],
}

impl Probe<'_> {
    fn search(&self) -> Result<Found, OracleError> {
        let missing = |what: String, packages: String| Ok(Err(MissingGuard { what, packages }));
        let gcc_name = self.language.gcc();
        let Some(gcc) = programs::versions_of(gcc_name).next() else {
            return missing(format!("{gcc_name} is not installed"), gcc_name.to_owned());
        };
        if !self.works(&gcc, self.width)? {
            return match self.width {
                [] => missing(format!("{gcc_name} cannot build a program"), "build-essential".to_owned()),
                _ => {
                    missing(format!("{gcc_name} cannot build and run a 32-bit program"), format!("{gcc_name}-multilib"))
                }
            };
        }
        let mut tried = Vec::new();
        for clang in programs::versions_of(self.language.clang()) {
            if self.works(&clang, &[self.width, &[ADDRESS_AND_UNDEFINED]].concat())? && self.works(&clang, &MEMORY)? {
                return Ok(Ok(Toolchain { clang, gcc, launcher: self.launcher }));
            }
            tried.push(clang.display().to_string());
        }
        let what = match &tried[..] {
            [] => "clang is not installed".to_owned(),
            _ => format!("the sanitizers of {} are missing or older than clang 14", tried.join(", ")),
        };
        missing(what, "clang and libclang-rt-dev".to_owned())
    }

    fn works(&self, compiler: &Path, flags: &[&str]) -> Result<bool, OracleError> {
        let name = if self.language == Language::C { "probe.c" } else { "probe.cpp" };
        let folder =
            self.sandbox.folder(&[SourceFile::new(name, "#include <errno.h>\nint main(void) { return 0; }\n")])?;
        let arguments = flags.iter().copied().chain([name, "-o", "probe"]).map(Path::new);
        let words: Vec<&Path> = [compiler].into_iter().chain(arguments).collect();
        Ok(folder.run(&folder.invocation(words, PROBE_TIMEOUT))?.succeeded()
            && folder
                .run(&super::bench::sanitized(
                    folder.invocation([self.launcher, &["./probe"]].concat(), PROBE_TIMEOUT),
                    false,
                ))?
                .succeeded())
    }
}
