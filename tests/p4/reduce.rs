use crate::{SWITCH, squeezed, workshop};

#[test]
fn a_crash_shrinks_to_a_few_lines_without_slipping_to_another() {
    let folder = workshop();
    let summary = folder.json("reduce --n 1 switch.p4 -- p4c/p4test -Ip4c switch.p4");
    assert!(summary["failure"].to_string().contains("saturation.cpp"), "{summary}");
    assert!(summary["runs"].as_u64() < Some(100) && summary["after"]["tokens"].as_u64() <= Some(50), "{summary}");
    let result = squeezed(&folder, "switch.p4");
    assert!(result.contains("|-|") && result.ends_with("main;") && !result.contains("lastIndex"), "{result}");
    assert_eq!(folder.read("switch.p4.orig"), SWITCH);
}

#[test]
fn an_include_stays_one_line_and_its_package_keeps_the_blocks_it_needs() {
    let folder = workshop();
    let test = "grep -q 'Pipe(' switch.p4 && grep -q pop_front switch.p4";
    folder.write("test.sh", format!("#!/bin/sh\ntrue -I{}\n{test}\n", folder.path("p4c").display()));
    folder.nub("reduce --n 1 --keep-names ./test.sh switch.p4");
    let result = squeezed(&folder, "switch.p4");
    assert!(result.starts_with("#include <pipe.p4> "), "{result}");
    assert!(result.contains("control Write(packet_out packet, in "), "{result}");
    assert!(result.ends_with("Pipe(Read(), Route(), Write()) main;") && !result.contains("table"), "{result}");
}

#[test]
fn a_macro_from_an_include_file_is_expanded_too() {
    let folder = workshop();
    folder.write("p4c/last.p4", "#define LAST(stack) stack.lastIndex\n");
    let program = SWITCH.replace("headers.tags.lastIndex", "LAST(headers.tags)").replace("|-|", "-");
    folder.write("switch.p4", format!("#include <last.p4>\n{program}"));
    folder.nub("reduce --n 1 switch.p4 -- p4c/p4test -Ip4c switch.p4");
    assert!(squeezed(&folder, "switch.p4").ends_with("{ bit<32> b = a.lastIndex; } }"));
}

#[test]
fn macros_are_expanded() {
    let folder = workshop();
    let text = "#define LAST(stack) stack.lastIndex\n#ifdef NEVER\n} broken {\n#endif\n";
    folder.write(
        "switch.p4",
        text.to_owned() + &SWITCH.replace("headers.tags.lastIndex", "LAST(headers.tags)").replace("|-|", "-"),
    );
    folder.nub("reduce --n 1 switch.p4 -- p4c/p4test -Ip4c switch.p4");
    assert_eq!(
        squeezed(&folder, "switch.p4"),
        "header A {} parser B(A[2] a) { state start { bit<32> b = a.lastIndex; } }"
    );
}

#[test]
fn a_packet_test_shrinks_and_names_only_what_the_program_has() {
    let folder = workshop();
    let entry = "add Route.routes headers.ipv4.destination:0x0a000000/8 Route.forward(port:1, next_hop:2)";
    folder.write(
        "switch.stf",
        format!("{entry}\nadd Route.routes headers.ipv4.destination:0/0 Route.punt()\npacket 0 00 11\nexpect 1 22\n"),
    );
    let test = format!("true -I{}\ngrep -qF '{entry}' switch.stf && grep -q . switch.p4", folder.path("p4c").display());
    folder.write("test.sh", format!("#!/bin/sh\n{test}\n"));
    folder.nub("reduce --n 1 ./test.sh switch.p4 switch.stf");
    assert_eq!(squeezed(&folder, "switch.stf"), entry);
    let result = squeezed(&folder, "switch.p4");
    for kept in [
        "control Route",
        "table routes",
        "headers.ipv4.destination : ",
        "action forward(bit port, bit next_hop)",
        "routes.apply()",
    ] {
        assert!(result.contains(kept), "{kept} in {result}");
    }
    assert!(!result.contains("punt"), "{result}");
}

#[test]
fn nesting_past_the_limit_is_reduced_as_text() {
    let folder = workshop();
    let depth = 600;
    folder
        .write("deep.p4", format!("const bit a = 1; const bit b = {}a |+| 1{};", "(".repeat(depth), ")".repeat(depth)));
    folder.write("test.sh", "#!/bin/sh\ngrep -qF '|+|' deep.p4\n");
    folder.nub("reduce --n 1 ./test.sh deep.p4");
    assert!(folder.read("deep.p4").len() < 40, "{}", folder.read("deep.p4"));
}

#[test]
fn triage_parts_two_causes_of_one_assertion() {
    let folder = workshop();
    let assertion = "printf 'In file: /p4c/def_use.h:412\\nCompiler Bug: x: no definitions\\n'; exit 1";
    folder.write("p4c/asserting", format!("#!/bin/sh\ngrep -q 'exit;\\|return;' \"$1\" || exit 0\n{assertion}\n"));
    folder.write(
        "nub.toml",
        "[tools.p4]\nprogram = 'p4c/asserting'\nsteps = [{ name = 'c', run = '{program} {source}' }]",
    );
    for (name, body) in [("a", "exit;"), ("b", "x = 1; exit;"), ("c", "x = x + 1; return;")] {
        folder.write(&format!("{name}.p4"), format!("control C(inout bit x) {{ apply {{ {body} }} }}\n"));
    }
    folder.nub("run a.p4 b.p4 c.p4 --tool p4");
    assert_eq!(folder.partition(), "a.p4 b.p4 c.p4");
    assert_eq!(folder.json("triage -n 1")["triage"]["reduced"], 2);
    assert_eq!(folder.partition(), "a.p4 b.p4 | c.p4");
    assert_eq!(folder.bug_of("a.p4")["title"], "compiler bug in def_use.h: no definitions with `exit`");
    assert_eq!(folder.json("bugs")["estimates"][0]["at_least"], 1);
}
