//! The scripts in `examples/`.

use super::support::{Finished, NUB, Project, finish, repository};

fn run(example: &str, arguments: &str) -> Finished {
    let script = repository("examples").join(example).join("run.sh");
    finish(Project::new().command(&format!("{script:?} {arguments}")).env("NUB", NUB)).exits(0)
}

#[test]
fn crash() {
    let result = run("crash", "--json").json();
    assert!(result["failure"].as_str().unwrap().contains("unable to legalize"), "{result}");
    assert!(result["after"]["tokens"].as_u64().unwrap() < 60, "{result}");
}

#[test]
fn wrong_code() {
    let result = run("wrong-code", "--json --budget 8").json();
    assert_eq!(result["failure"], "mismatch: wrong result");
    assert!(result["after"]["bytes"].as_u64() < result["before"]["bytes"].as_u64(), "{result}");
}

#[test]
fn embedded() {
    run("embedded", "").says("pass, with the right result (0x110483)");
}
