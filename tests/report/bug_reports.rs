use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::campaigns::{MARKUP, all_made_of, files_below, first_id, import, row};
use crate::support::{Folder, SDIV};

#[test]
fn a_report_has_what_a_maintainer_needs() {
    let folder = Folder::new();
    folder.write("a.c", "int main(void) { return 1; }\n");
    let run = |version, actual| row(["a", "hls", version, "0", "a.c", "--fast", "0x1", actual]);
    import(&folder, "case tool version exit source flags expected actual", [run("1", "0x1"), run("2", "0x7")]);
    let id = first_id(&folder);
    let report = folder.nub(&format!("report {}", &id[..4]));
    for part in [
        "- **Expected:** `0x1`\n- **Actual:** `0x7`\n- **Fails in:** `2`\n- **Passes in:** `1`\n",
        "**Last confirmed:** by a run on `2` that was imported on 20",
        "`a.c`:\n\n```c\nint main(void) { return 1; }\n```",
        "```sh\nhls --fast a.c\n```\n\nThe original command is not known.",
    ] {
        assert!(report.contains(part), "{part}\nis not in\n{report}");
    }
    assert_eq!(folder.json(&format!("report {id}"))["markdown"], report);
    folder.nub(&format!("report {id} --out one"));
    assert_eq!(folder.read("one/report.md"), report);
    folder.refuses("report fffffff", &["no bug has the id"]);
}

#[test]
fn markup_and_fences_stay_code() {
    let folder = all_made_of(MARKUP);
    let report = folder.nub(&format!("report {}", first_id(&folder)));
    let (mut prose, mut blocks, mut is_code) = (String::new(), Vec::<String>::new(), false);
    for event in Parser::new_ext(&report, Options::all()) {
        match event {
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
                panic!("{event:?}")
            }
            Event::Start(tag) => {
                is_code = matches!(tag, Tag::CodeBlock(_));
                blocks.extend(is_code.then(String::new));
            }
            Event::Text(text) if is_code => *blocks.last_mut().unwrap() += &text,
            Event::Text(text) => prose += &text,
            _ => {}
        }
    }
    assert!(!prose.contains(['@', '<', '`']), "{prose}");
    assert_eq!(blocks.len(), 3);
    assert_eq!(blocks[0], format!("// {MARKUP}\n```\n````\nint x;\n"));
    assert_eq!(blocks[2], format!("LLVM ERROR: {MARKUP}\n```\n{MARKUP}\n"));
}

#[test]
fn a_large_case_fits_in_an_issue_and_is_attached_whole() {
    let folder = Folder::new();
    let source = [b"// \xff\n", "int x;\n".repeat(100_000).as_bytes()].concat();
    folder.write("big.c", &source);
    let noise = "elaborating\n".repeat(200_000);
    import(&folder, "case tool exit log source", [row(["a", "cc", "1", &format!("{noise}{SDIV}\n{noise}"), "big.c"])]);
    folder.nub(&format!("report {} --out one", first_id(&folder)));
    let report = folder.read("one/report.md");
    assert!(report.len() < 65_536 && report.contains(SDIV) && report.contains("Attached: `case/big.c` (700 kB)"));
    assert_eq!(std::fs::read(folder.path("one/case/big.c")).unwrap(), source);
}

#[test]
fn no_file_names_a_person_a_machine_or_a_licence_server() {
    let folder = Folder::new();
    folder.write("quokka.c", "# 1 \"/home/wombat/a.c\"\n// by quokka for Zephyr\nint x;\n");
    let log = "INFO: [HLS 200-10] For user 'numbat' on host 'dingo.lab.example' (Linux_x86_64)\n\
               checked out from 2100@platypus\nin /proj/eda/q7/work and /scratch/numbat\n\
               LLVM ERROR: quokka broke dingo\n";
    let run = |case, version, exit| row([case, "cc", version, exit, log, "quokka.c", "-I/home/wombat/include"]);
    let runs = [run("quokka-1", "1", "1"), run("quokka-1", "quokka-dev", "1"), run("wombat-2", "1", "124")];
    import(&folder, "case tool version exit log source flags", runs);
    let secrets = ["quokka", "wombat", "numbat", "dingo", "platypus", "/proj/eda/q7", "zephyr"];
    let leaks = |options: &str, out: &str| {
        let mut command = folder.command(&format!("report --out {out} {options}"));
        assert!(command.env("USER", "quokka").env("HOME", "/proj/eda/q7").output().unwrap().status.success());
        let with_name =
            |path: std::path::PathBuf| format!("{} {}", path.display(), std::fs::read_to_string(&path).unwrap());
        let everything: String = files_below(folder.path(out)).into_iter().map(with_name).collect();
        secrets.into_iter().filter(|secret| everything.to_lowercase().contains(secret)).collect::<Vec<_>>()
    };
    assert_eq!(leaks("--hide zephyr", "public"), [""; 0]);
    assert_eq!(leaks("--no-redact", "private"), secrets);
    let report = folder.read(&format!("public/bugs/{}/report.md", first_id(&folder)));
    assert!(report.contains("-I\"$HOME\"/include USER2.c") && report.contains("were replaced since"), "{report}");
}
