//! Every log under `corpus/logs` gives the outcome and signature written at its top.
//!
//! `NUB_UPDATE_CORPUS=1` rewrites the expectations, for review with `git diff`.

use std::fs;
use std::path::Path;

use nub_model::Exit;
use nub_signatures::classify;

/// The headers that describe the log; the rest are computed from it.
const GIVEN: [&str; 2] = ["origin: ", "exit: "];

fn expected_header(given: &[&str], log: &str) -> String {
    let code = given.iter().find_map(|line| line.strip_prefix("exit: ")).expect("an `exit` header");
    let found = classify(log.as_bytes(), Exit::Code(code.parse().expect("an exit status")));
    let signature = found.signature;
    let computed = [
        ("outcome", Some(found.outcome.to_string())),
        ("title", Some(signature.title.clone()).filter(|title| !title.is_empty())),
        ("key", Some(signature.key).filter(|key| *key != signature.title)),
        ("generic", signature.generic.then(|| "yes".to_owned())),
        ("pass", signature.pass),
        ("function", found.function),
    ];
    let computed = computed.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}", value?)));
    given.iter().map(|line| (*line).to_owned()).chain(computed).collect::<Vec<_>>().join("\n")
}

#[test]
fn every_log_gives_its_signature() {
    let mut checked = 0;
    for family in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus/logs")).unwrap() {
        for file in fs::read_dir(family.unwrap().path()).unwrap() {
            let path = file.unwrap().path();
            let content = fs::read_to_string(&path).unwrap();
            let (header, log) = content.split_once("\n\n").expect("a blank line after the header");
            let given: Vec<_> = header.lines().filter(|line| GIVEN.iter().any(|name| line.starts_with(name))).collect();
            assert_eq!(given.len(), GIVEN.len(), "{} needs an origin and an exit status", path.display());
            let expected = expected_header(&given, log);
            if std::env::var_os("NUB_UPDATE_CORPUS").is_some() {
                fs::write(&path, format!("{expected}\n\n{log}")).unwrap();
            } else {
                assert_eq!(expected, header, "{}", path.display());
                assert_eq!(expected_header(&given, &log.replace('\n', "\r\n")), header, "{} with CRLF", path.display());
            }
            checked += 1;
        }
    }
    assert!(checked > 40, "only {checked} logs were found");
}
