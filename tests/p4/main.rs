//! P4 from end to end, against a stand-in for p4test.

mod meanings;
mod miscompilations;
mod packets;
mod reduce;
#[allow(dead_code, reason = "these tests use a part of it")]
#[path = "../campaign/support.rs"]
mod support;

use support::Folder;

const SWITCH: &str = include_str!("programs/switch.p4");

/// A folder with the example as `switch.p4`, and the stand-in with its include file in `p4c/`.
fn workshop() -> Folder {
    let folder = Folder::new();
    folder.write("switch.p4", SWITCH);
    folder.write("p4c/pipe.p4", include_str!("programs/pipe.p4"));
    folder.write("p4c/p4test", include_str!("programs/p4test"));
    folder.write("p4c/p4include/core.p4", "");
    folder.write("p4c/p4include/v1model.p4", include_str!("programs/v1model.p4"));
    folder
}

/// The JSON that a command prints, whatever its exit status.
fn answer(folder: &Folder, line: &str) -> serde_json::Value {
    let output = folder.command(&format!("--json {line}")).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("nub {line}: {output:?}"))
}

fn squeezed(folder: &Folder, name: &str) -> String {
    folder.read(name).split_whitespace().collect::<Vec<_>>().join(" ")
}
