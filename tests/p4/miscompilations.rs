//! Validation of each pass, as a command and as the oracle of other commands.

use crate::support::{Folder, column};
use crate::{SWITCH, answer, squeezed, workshop};

const METER: &str = include_str!("programs/meter.p4");

/// The stand-in is the tool `p4test`. It keeps the meaning of `right.p4` and breaks the others.
fn with_cases() -> Folder {
    let folder = workshop();
    folder.write("nub.toml", "[tools.p4test]\nprogram = 'p4c/p4test'\n");
    let with = |operation| METER.replace("|-| 100", operation);
    folder.write("right.p4", with("* 2"));
    folder.write("sum.p4", with("|+| 100"));
    folder.write("other-sum.p4", with("|+| headers.label.kind"));
    folder.write("exit.p4", with("* 2").replace("= port;", "= port; exit;"));
    folder.write("print.p4", with("^ 1"));
    folder
}

#[test]
fn the_first_pass_that_differs_is_named() {
    let folder = with_cases();
    assert_eq!(folder.nub("validate right.p4 --tool p4test"), "equivalent\n");
    folder.write("both.p4", folder.read("exit.p4").replace("* 2", "|+| 100"));
    let found = answer(&folder, "validate both.p4 --tool p4test");
    assert_eq!((&found["verdict"], &found["pass"]), (&"differs".into(), &"Unsaturate".into()));
    assert!(found["counterexample"]["input"]["headers.reading.level"].is_string(), "{found}");
    assert_eq!(found["counterexample"]["before"]["headers.reading.level"], "0xff");

    let text = String::from_utf8(folder.exits(3, "validate print.p4 --tool p4test").stdout).unwrap();
    assert!(text.contains("after Print") && text.contains("does not parse"), "{text}");
    folder.refuses("validate switch.p4 --tool p4test", &["did not compile", "saturation.cpp", "[Saturate]"]);
}

#[test]
fn a_miscompilation_shrinks_with_its_pass_pinned() {
    let folder = with_cases();
    folder.write("sum.p4", folder.read("exit.p4").replace("* 2", "|+| 100"));
    let summary = folder.json("reduce --n 1 sum.p4 --tool p4test");
    assert_eq!(summary["failure"], "mismatch: wrong result [Unsaturate]");
    let result = squeezed(&folder, "sum.p4");
    assert!(
        result.contains("|+|") && !result.contains("exit") && summary["after"]["tokens"].as_u64() < Some(60),
        "{result}"
    );
}

#[test]
fn a_campaign_has_one_bug_for_each_guilty_pass() {
    let folder = with_cases();
    folder.write("crash.p4", SWITCH);
    folder.nub("run right.p4 sum.p4 other-sum.p4 exit.p4 print.p4 crash.p4 --tool p4test");
    let mut titles = column(&folder.json("bugs")["bugs"], "title");
    titles.sort();
    let crash = "compiler bug in saturation.cpp: unexpected operator [Saturate]";
    assert_eq!(
        titles,
        [crash, "dump that does not parse [Print]", "wrong result [RemoveExits]", "wrong result [Unsaturate]"]
    );
}

#[test]
fn a_run_that_cannot_be_validated_passes_and_says_so() {
    let folder = with_cases();
    folder.write("types.p4", "struct nothing {}");
    let notes = String::from_utf8(folder.exits(0, "run types.p4 --tool p4test").stderr).unwrap();
    assert!(notes.contains("not validated") && notes.contains("no parser or control"), "{notes}");
    assert!(folder.bugs().is_empty());
}

#[test]
fn a_rejection_shrinks_while_another_version_accepts_it() {
    let folder = workshop();
    folder.write(
        "p4c/picky",
        "#!/bin/sh\nfor f; do :; done\n! grep -q pop_front \"$f\" || { echo \"$f(1): error: no\"; exit 1; }\n",
    );
    folder.write("p4c/needy", "#!/bin/sh\nfor f; do :; done\ngrep -qw table \"$f\"\n");
    folder.write(
        "nub.toml",
        "[tools.p4test]\nversions = [{ name = '1', program = 'p4c/needy' }, { name = '2', program = 'p4c/picky' }]",
    );
    folder.nub("reduce --n 1 switch.p4 --tool p4test@2 -- -Ip4c");
    let result = squeezed(&folder, "switch.p4");
    assert!(result.contains("pop_front") && result.contains("table") && !result.contains("parser"), "{result}");
}

#[test]
fn mutants_are_valid_repeatable_and_varied() {
    let folder = with_cases();
    let mutant = |seed| folder.nub(&format!("mutate right.p4 -Ip4c/p4include --seed {seed}"));
    let mut mutants: Vec<String> = (0..6).map(mutant).collect();
    assert_eq!(mutants[0], mutant(0));
    for text in &mutants {
        assert!(text.contains("#include <v1model.p4>"));
        folder.write("mutant.p4", text);
        assert_eq!(folder.nub("validate mutant.p4 mutant.p4 -Ip4c/p4include"), "equivalent\n", "{text}");
    }
    mutants.push(folder.read("right.p4"));
    mutants.sort();
    mutants.dedup();
    assert_eq!(mutants.len(), 7);
    folder.write("bad.p4", "control c() {\napply { x = 1; } }");
    folder.refuses("mutate bad.p4 --seed 1", &["bad.p4", "line 2", "not declared"]);
}

#[test]
fn a_mutant_may_use_the_macros_of_its_include_files() {
    let folder = with_cases();
    folder.write("sizes.p4", "#define WIDTH (2 * HALF)\ntypedef bit<WIDTH> word;\n");
    let control = "control c(inout word x) { apply { x = x + WIDTH; } }";
    folder.write("macros.p4", format!("#define HALF 4\n#include \"sizes.p4\"\n{control}\n"));
    let mutant = folder.nub("mutate macros.p4 --seed 1");
    assert!(mutant.contains("#define HALF 4\n#include \"sizes.p4\"\n") && !mutant.contains("typedef"), "{mutant}");
}
