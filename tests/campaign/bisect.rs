//! `nub bisect`.

use serde_json::{Value, json};

use crate::support::{Folder, LOAD, SDIV, column, crash_on};

const HISTORY: &str = "--repo repo --build 'sh -n source && cp source cc && chmod +x cc' --from first --to main";

impl Folder {
    /// A commit whose compiler runs this shell text.
    fn change(&self, script: &str) -> String {
        self.write("repo/source", format!("#!/bin/sh\nsource=$1\n{script}"));
        let commit = self.commit("change");
        self.shell("git -C repo rev-parse -q --verify first || git -C repo tag first");
        commit
    }

    /// One commit for each letter: `P` passes, `F` fails, `O` fails in another way and `x` does not build.
    fn history(&self, letters: &str) -> Vec<String> {
        self.write("a.c", "int divide;");
        let script = |letter| match letter {
            'P' => String::new(),
            'F' => crash_on("divide", SDIV),
            'O' => crash_on("divide", LOAD),
            _ => "if".to_owned(),
        };
        letters.chars().map(|letter| self.change(&script(letter))).collect()
    }

    fn bisect(&self) -> Value {
        self.json(&format!("bisect a.c {HISTORY} -- {{build}}/cc a.c"))
    }
}

fn ends(found: &Value) -> Value {
    json!([found["introduced"], found["fixed"]])
}

#[test]
fn a_failure_may_come_back_and_another_is_no_fix() {
    let folder = Folder::new();
    let (fails, other) = (crash_on("divide", SDIV), crash_on("divide", LOAD));
    folder.scripted_tool("", &[("1", &fails), ("2", ""), ("3", &fails), ("4", &other), ("5", "")]);
    folder.write("a.c", "int divide;");
    let story = folder.json("bisect a.c --tool cc@3 --retries 0");
    assert_eq!(json!([ends(&story), story["ribbon"], story["runs"]]), json!([["3", "5"], "FPFFP", 5]));
    assert_eq!(column(&story["changes"], "change"), ["fixed", "introduced", "fixed"]);
    assert_eq!(folder.json("bisect a.c --tool cc")["failure"], "crash: cannot select load");
    folder.write("a.c", "int fine;");
    folder.refuses("bisect a.c --tool cc --retries 0", &["does not fail", "cc@5: pass"]);
    folder.exits(2, "bisect a.c -- ./cc-1 a.c");
}

#[test]
fn both_commits_are_found_without_touching_the_repository() {
    let folder = Folder::new();
    let commits = folder.history("PPxPFFFxFFPP");
    folder.write("repo/source", "work in progress");
    let state = || folder.shell("find repo -type f | sort | xargs cksum");
    let before = state();
    let found = folder.bisect();
    assert_eq!(ends(&found), json!([commits[4], commits[10]]));
    assert_eq!(state(), before);

    assert_eq!(ends(&folder.bisect()), ends(&found));
    assert!(folder.bisect()["builds"].as_u64().unwrap() <= 2, "only what does not build is tried again");
    assert!(folder.json("gc")["bytes"].as_u64().unwrap() > 0);
    let tight = folder.json(&format!("bisect a.c {HISTORY} --cache-size 0.000001M -- {{build}}/cc a.c"));
    assert_eq!(ends(&tight), ends(&found));
    assert_eq!(folder.shell("ls -d .nub/builds/*/ | wc -l"), "1");
}

#[test]
fn broken_commits_and_other_failures_give_a_range() {
    let folder = Folder::new();
    let commits = folder.history("PPxOFF");
    let found = folder.bisect();
    assert_eq!(ends(&found), json!([null, null]));
    assert_eq!(found["introduced_among"], json!({"commits": commits[2..5], "or_outside": false}));
    assert!(found.get("fixed_among").is_none());
}

/// A compiler whose programs print 1 for `answer.c` and 42 for a trivial one, if it is right.
fn printing(answer: &str, trivial: &str) -> String {
    format!(
        "grep -q answer \"$source\" && text='{answer}' || text='{trivial}'\n\
         printf '#!/bin/sh\\necho %s\\n' \"$text\" >\"$3\"; chmod +x \"$3\""
    )
}

fn bisect_wrong_code(folder: &Folder, options: &str) -> String {
    folder.write(
        "a.c",
        "int printf(const char *, ...);\nint answer = 1;\nint main(void) { printf(\"%d\\n\", answer); }\n",
    );
    format!("bisect a.c {HISTORY} {options} --wrong-code --data-model lp64 -- {{build}}/cc a.c -o {{exe}}")
}

#[test]
fn another_wrong_result_is_skipped() {
    let folder = Folder::new();
    let commits = ["2", "2", "3", "3", "1"].map(|answer| folder.change(&printing(answer, "42")));
    let found = folder.json(&bisect_wrong_code(&folder, ""));
    assert_eq!(json!([found["fixed"], found["fixed_among"]["commits"]]), json!([null, commits[2..]]));
    assert_eq!(folder.json(&bisect_wrong_code(&folder, "--loose"))["fixed"], commits[4]);
}

#[test]
fn a_build_that_gets_every_program_wrong_is_skipped() {
    let folder = Folder::new();
    // The wrong result changes from run to run, so only the trivial program can tell these builds apart.
    let builds = [("1", "42"), ("$$", "42"), ("$$", "42"), ("1", "42"), ("1", "42"), ("$$", "0")];
    let commits = builds.map(|(answer, trivial)| folder.change(&printing(answer, trivial)));
    assert_eq!(ends(&folder.json(&bisect_wrong_code(&folder, ""))), json!([commits[1], commits[3]]));
    let only_broken = bisect_wrong_code(&folder, "--retries 0").replace("first", &commits[3]);
    folder.refuses(&only_broken, &["trivial program", "--loose"]);
}

#[test]
fn a_merge_is_entered_only_if_its_branch_holds_the_change() {
    let folder = Folder::new();
    let git = |words: &str| folder.shell(&format!("git -C repo -c user.name=nub -c user.email=nub@localhost {words}"));
    folder.history("P");
    git("branch feature");
    git("branch older");
    folder.history("PP");
    git("checkout -q feature");
    let feature = folder.history("PFF");
    git("checkout -q older");
    folder.write("repo/unrelated", "");
    folder.history("PP");
    git("checkout -q main");
    git("merge -q --no-ff feature -m merge");
    // This branch passes only because it left before the bug came.
    git("merge -q --no-ff older -m merge");
    git("checkout -q -b repair");
    let repair = folder.history("FPP");
    git("checkout -q main");
    git("merge -q --no-ff repair -m merge");
    let found = folder.json(&format!("bisect a.c {HISTORY} --failing repair~3 -- {{build}}/cc a.c"));
    assert_eq!(ends(&found), json!([feature[1], repair[1]]));
}

#[test]
fn cases_share_builds_and_a_known_commit_is_tried_first() {
    let folder = Folder::new();
    let script = |commit: usize| {
        [(5, "early"), (27, "late")]
            .map(|(fix, word)| if commit < fix { crash_on(word, SDIV) } else { String::new() })
            .concat()
    };
    let commits: Vec<_> = (0..32).map(|commit| folder.change(&script(commit))).collect();
    ["early", "late"]
        .iter()
        .for_each(|word| (0..3).for_each(|case| folder.write(&format!("{word}{case}.c"), format!("{word} {case}"))));
    let bisect = |files: &str| folder.json(&format!("bisect {files} {HISTORY} --retries 0 -- {{build}}/cc {{file}}"));
    let found = bisect("early0.c early1.c late0.c late1.c");
    assert_eq!(column(&found["cases"], "fixed"), [5, 5, 27, 27].map(|fix| commits[fix].clone()));
    assert!(found["builds"].as_u64().unwrap() <= 2 + 9, "{found}");
    let next = bisect("late2.c");
    assert_eq!(json!([next["fixed"], next["builds"], next["runs"]]), json!([commits[27], 0, 4]));
}

#[test]
fn a_script_or_a_profile_can_be_the_test() {
    let folder = Folder::new();
    let commits = folder.history("FFPP");
    folder.write("test.sh", "#!/bin/sh\n\"$NUB_BUILD/cc\" a.c | grep -q sdiv\n");
    assert_eq!(ends(&folder.json(&format!("bisect test.sh a.c {HISTORY}"))), json!([null, commits[2]]));
    folder.scripted_tool("", &[("1", "")]);
    folder.refuses(&format!("bisect a.c --tool cc {HISTORY}"), &["--program"]);
    assert_eq!(folder.json(&format!("bisect a.c --tool cc {HISTORY} --program {{build}}/cc"))["fixed"], commits[2]);
}

#[test]
fn a_flaky_failure_is_repeated_until_its_absence_means_something() {
    let folder = Folder::new();
    let counter = folder.path("counter");
    let sometimes = format!(
        "echo >>'{0}'; [ $(($(wc -l <'{0}') % 3)) = 0 ] || exit 0\n{1}",
        counter.display(),
        crash_on("divide", SDIV)
    );
    folder.history("PP");
    let commits = [(); 4].map(|()| folder.change(&sometimes));
    let found = folder.bisect();
    assert_eq!(ends(&found), json!([commits[0], null]));
    assert_eq!(found["reproduction"]["failures"], 12);
}

#[test]
fn mistakes_are_named() {
    let folder = Folder::new();
    folder.history("PP");
    let refuses = |history: &str, words: &[&str]| {
        folder.refuses(&format!("bisect a.c {history} --retries 0 -- {{build}}/cc a.c"), words)
    };
    refuses(HISTORY, &["neither end", "--failing"]);
    refuses("--repo repo --build 'echo no makefile; false' --from first", &["both ends", "no makefile"]);
    refuses("--repo repo --build true --from main --to first", &["swap them"]);
    refuses("--repo repo --build true --from nowhere", &["no commit `nowhere`"]);
    refuses("--repo absent --build true --from first", &["absent"]);
    folder.refuses(&format!("bisect a.c {HISTORY} -- cat a.c"), &["{build}"]);
}
