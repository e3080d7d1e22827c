//! Packet tests: run on nub's model, derived, and used to catch a compiler that leaves no dumps.

use crate::support::Folder;
use crate::{answer, squeezed, workshop};

const METER: &str = include_str!("programs/meter.p4");
const CHECK: &str = "validate meter.p4 test.stf -Ip4c/p4include";
const TEST: &str = include_str!("programs/meter.stf");

fn with_meter() -> Folder {
    let folder = workshop();
    folder.write("meter.p4", METER);
    folder
}

#[test]
fn the_model_runs_a_test_with_tables_registers_and_undefined_bits() {
    let folder = with_meter();
    for test in [TEST.to_owned(), format!("\u{feff}{}", TEST.replace('\n', "\r\n").replace("packet", "PACKET"))] {
        folder.write("test.stf", test);
        assert_eq!(folder.nub(CHECK), "agrees: 3 packets, 19 digits compared, 1 more undefined\n");
    }
    for (right, wrong, complaint) in [
        ("00 75", "00 05", "port 2, packet 1: expected 2ac10005**, got 2ac100750*"),
        ("07 ff $", "07 $", "port 1, packet 1"),
        ("packet 0 00 01", "expect 1 00", "port 1: expected 2 packets, got 1"),
    ] {
        folder.write("test.stf", TEST.replace(right, wrong));
        assert!(String::from_utf8(folder.exits(3, CHECK).stdout).unwrap().contains(complaint), "{complaint}");
    }
}

#[test]
fn a_faulty_test_is_named_and_an_unmodelled_one_is_unknown() {
    let folder = with_meter();
    for (right, wrong, cause) in
        [("00 01", "00 0", "line 7"), ("port:1", "gate:1", "no parameter gate"), ("address:", "name:", "no key name")]
    {
        folder.write("test.stf", TEST.replace(right, wrong));
        folder.refuses(CHECK, &[cause]);
    }
    folder.write("test.stf", format!("mirroring_add 1 2\n{TEST}"));
    assert_eq!(answer(&folder, CHECK)["verdict"], "unknown");
    folder.write("test.stf", TEST);
    folder.write("meter.p4", METER.replace("routes.apply();", "truncate(2);"));
    assert!(answer(&folder, CHECK)["reason"].to_string().contains("truncate"));
}

#[test]
fn a_derived_test_fits_its_program_and_no_variant_of_it() {
    let folder = with_meter();
    let derived = answer(&folder, "validate meter.p4 --packets -Ip4c/p4include");
    let text = derived["text"].as_str().unwrap();
    assert_eq!(derived["is_exhaustive"], true);
    assert!(text.contains("add Route.routes headers.label.address:") && text.contains("# dropped"), "{text}");
    assert!(text.lines().any(|line| line.starts_with("expect") && line.contains('*')), "{text}");
    folder.write("test.stf", text);
    folder.nub(CHECK);
    for (right, wrong) in [("0x2a", "0x2b"), ("total + ", "total - "), ("|-| 100", "|+| 100"), ("= port", "= port + 1")]
    {
        folder.write("meter.p4", METER.replace(right, wrong));
        folder.exits(3, CHECK);
    }
}

/// The closed compiler turns `|-|` into `|+|`, and nub's own model stands in for the switch.
#[test]
fn a_compiler_with_no_dumps_is_caught_and_reduced_by_packets() {
    let folder = with_meter();
    let switch = format!("'{}' validate built.p4 \"$1\" -I\"$(dirname \"$0\")/p4include\"", env!("CARGO_BIN_EXE_nub"));
    folder.write("p4c/closed", "#!/bin/sh\nsed 's/|-|/|+|/' \"$1\" >built.p4\n");
    folder.write("p4c/switch", format!("#!/bin/sh\n{switch} || {{ echo 'Packet 0 on port 0 differs'; exit 1; }}\n"));
    let steps = "{ name = 'build', run = 'p4c/closed {source}' }, { name = 'test', run = 'p4c/switch t.stf', packets = 't.stf' }";
    folder.write("nub.toml", format!("[tools.closed]\nsteps = [{steps}]\n"));
    assert_eq!(answer(&folder, "check meter.p4 --tool closed")["outcome"], "mismatch");
    folder.nub("reduce --n 1 --budget 25 meter.p4 --tool closed");
    let result = squeezed(&folder, "meter.p4");
    assert!(result.contains("|-|") && !result.contains("table"), "{result}");
    assert_eq!(answer(&folder, "check meter.p4 --tool closed")["outcome"], "mismatch");
}
