//! Finds the include files that come with a P4 compiler.

use std::ffi::OsString;
use std::path::Path;

/// Where a built p4c looks, and where an installed one has them, from the folder of its program.
const PLACES: [&str; 3] = ["p4include", "../p4include", "../share/p4c/p4include"];

/// The `-I` with which a preprocessor reads what `compiler` would.
pub(crate) fn flag(compiler: &Path) -> Option<OsString> {
    let program = compiler.canonicalize().ok()?;
    let folder =
        PLACES.iter().map(|place| program.with_file_name(place)).find(|path| path.join("core.p4").is_file())?;
    Some(["-I".into(), folder.into_os_string()].into_iter().collect::<OsString>())
}
