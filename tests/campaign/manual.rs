//! The walk-throughs in the manual: each `$` line is run, and must print the lines below it.

use crate::support::Folder;

/// `...` stands for any text within a line, and a line of it alone for any lines.
fn pattern(expected: &str) -> regex::Regex {
    let line = |line: &str| match line {
        "..." => r"(?:.*\n)*".to_owned(),
        _ => {
            Vec::from_iter(line.split_whitespace().map(|word| regex::escape(word).replace(r"\.\.\.", ".*"))).join(" *")
                + r" *\n"
        }
    };
    regex::Regex::new(&format!("^{}$", expected.lines().map(|text| format!(" *{}", line(text))).collect::<String>()))
        .unwrap()
}

fn follow(page: &str) {
    let folder = Folder::new();
    std::os::unix::fs::symlink(concat!(env!("CARGO_MANIFEST_DIR"), "/benches"), folder.path("benches")).unwrap();
    let blocks = page.split("```console").skip(1).map(|block| block.split("\n```").next().unwrap());
    let steps: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert!(steps.len() > 2);
    let mut place = ".";
    for step in steps {
        let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
        let printed = folder.shell(&format!("export PYTHONDONTWRITEBYTECODE=1; cd {place}; {command}"));
        let printed = if printed.is_empty() { printed } else { printed + "\n" };
        assert!(pattern(expected).is_match(&printed), "{command}\nprinted\n{printed}");
        place = command.strip_prefix("cd ").unwrap_or(place);
    }
}

#[test]
fn triage_after_a_campaign() {
    follow(include_str!("../../docs/triage.md"));
}

#[test]
fn bisecting_a_regression() {
    follow(include_str!("../../docs/bisect.md"));
}
