use super::*;

/// A case number, a title (`wrong` is generic; a pass follows `@` and a subject `#`), a ribbon, and clues such as `fixed=a !shift`.
type Row = (usize, &'static str, &'static str, &'static str);

fn clustered(rows: &[Row]) -> Vec<Cluster> {
    let signature = |row: &Row| Signature {
        generic: row.1 == "wrong",
        pass: row.1.split_once('@').map(|(_, pass)| pass.to_owned()),
        title: row.1.split(':').next().unwrap().to_owned(),
        key: row.1.to_owned(),
        subject: row.1.split_once('#').map(|(_, subject)| subject.to_owned()),
    };
    let signatures: Vec<_> = rows.iter().map(signature).collect();
    let symptoms: Vec<_> = (rows.iter().zip(&signatures))
        .map(|(row, signature)| Symptom {
            case: row.0,
            outcome: Outcome::Crash,
            signature,
            ribbon: row.2.into(),
            clues: clues(row.3),
        })
        .collect();
    let versions: Vec<_> = (0..rows[0].2.len()).map(|version| version.to_string()).collect();
    cluster(&symptoms, &versions)
}

/// The rows of each cluster; the unsorted group is marked with `?`.
fn clusters(rows: &[Row]) -> String {
    let mut found: Vec<_> = (clustered(rows).into_iter())
        .map(|mut cluster| {
            cluster.members.sort_unstable();
            let members: String = cluster.members.iter().map(usize::to_string).collect();
            if cluster.basis == Basis::Unsorted { members + "?" } else { members }
        })
        .collect();
    found.sort();
    found.join(" ")
}

fn clues(text: &str) -> Clues {
    let mut clues = Clues::default();
    for word in text.split_whitespace() {
        match word.split_once('=') {
            Some(("text", text)) => clues.reduced = Some(text.to_owned()),
            Some(("uses", names)) => clues.features = Some(names.split_terminator(',').map(str::to_owned).collect()),
            Some(("related", trigger)) => drop(clues.related.insert(trigger.to_owned())),
            Some(("ribbon", ribbon)) => clues.reduced_ribbon = Some(ribbon.into()),
            Some((name, value)) => {
                let clue = Clue::ALL.into_iter().find(|clue| format!("{clue:?}").to_lowercase() == name).unwrap();
                clues.values.insert(clue, value.to_owned());
            }
            None if word == "named" => clues.named = true,
            None => drop(clues.survived.insert(word[1..].to_owned())),
        }
    }
    clues
}

#[test]
fn a_ribbon_splits_a_generic_failure_but_not_a_signature() {
    assert_eq!(clusters(&[(0, "wrong", "FP", ""), (1, "wrong", "PF", ""), (2, "wrong", "FP", "")]), "02 1");
    assert_eq!(clusters(&[(0, "bad fold", "FP", ""), (1, "bad fold", "PF", "")]), "01");
}

#[test]
fn a_gap_joins_only_the_one_ribbon_that_fits() {
    assert_eq!(
        clusters(&[(0, "wrong", "FPP", ""), (1, "wrong", "FP?", ""), (2, "wrong", "FFP", ""), (3, "wrong", "F?P", "")]),
        "01 2 3?"
    );
}

#[test]
fn one_version_is_no_evidence() {
    assert_eq!(clusters(&[(0, "wrong", "F", ""), (1, "wrong", "F", "")]), "01?");
    assert_eq!(
        clusters(&[(0, "wrong", "F", "trigger=a"), (1, "wrong", "F", "trigger=a"), (2, "wrong", "F", "")]),
        "01 2?"
    );
}

#[test]
fn a_reworded_message_stays_one_bug() {
    assert_eq!(clusters(&[(0, "cannot fold wide shift", "F?", ""), (0, "cannot fold a wide shift", "?F", "")]), "01");
    assert_eq!(clusters(&[(0, "moved:1", "F?", ""), (1, "moved:2", "?F", "")]), "01");
    let mut rows: Vec<Row> = (0..3).map(|case| (case, "old words", "F?", "")).collect();
    rows.extend((0..3).map(|case| (case, "quite another text", "?F", "")));
    assert_eq!(clusters(&rows), "012345");
}

#[test]
fn a_crash_behind_a_fixed_one_is_another_bug() {
    assert_eq!(clusters(&[(0, "old words", "F?", ""), (0, "quite another text", "?F", "")]), "0 1");
    assert_eq!(clusters(&[(0, "bad add @a", "F?", ""), (0, "bad add @b", "?F", "")]), "0 1");
    assert_eq!(
        clusters(&[(0, "bad wide add", "F?", ""), (1, "bad wide add", "FP", ""), (0, "bad wide sub", "?F", "")]),
        "01 2"
    );
    assert_eq!(clusters(&[(0, "same:1", "FF", ""), (1, "same:2", "FF", "")]), "0 1");
}

#[test]
fn reduced_cases_split_a_signature_that_two_bugs_share() {
    let rows = [(0, "bad", "FPP", "ribbon=FPP"), (1, "bad", "FPP", ""), (2, "bad", "PPF", "ribbon=PPF")];
    assert_eq!(clusters(&rows), "01 2");
    assert_eq!(clusters(&[rows[0], rows[1], rows[2], (3, "bad", "FPF", "")]), "0123");
}

#[test]
fn a_failure_that_survives_the_trigger_leaves_its_ribbon() {
    assert_eq!(clusters(&[(0, "wrong", "FP", "trigger=a"), (1, "wrong", "FP", ""), (2, "wrong", "FP", "!a")]), "01 2?");
}

#[test]
fn one_commit_can_fix_two_bugs() {
    assert_eq!(
        clusters(&[(0, "wrong", "F", "fixed=z introduced=a"), (1, "wrong", "F", "fixed=z introduced=b")]),
        "0 1"
    );
    assert_eq!(clusters(&[(0, "wrong", "F", "fixed=z trigger=a"), (1, "wrong", "F", "fixed=z trigger=b")]), "0 1");
}

#[test]
fn one_bug_can_need_two_commits() {
    let rows = [(0, "wrong", "FP", "fixed=y introduced=a pass=p"), (1, "wrong", "FF", "fixed=z introduced=a pass=p")];
    assert_eq!(clusters(&rows), "01");
    assert_eq!(
        clusters(&[(0, "wrong", "F", "fixed=y introduced= pass=p"), (1, "wrong", "F", "fixed=z introduced= pass=p")]),
        "0 1"
    );
}

#[test]
fn equal_reduced_text_merges_and_an_absent_commit_does_not() {
    assert_eq!(
        clusters(&[(0, "wrong", "F", "text=t"), (1, "wrong", "F", "text=t"), (2, "wrong", "F", "text=u")]),
        "01 2"
    );
    assert_eq!(clusters(&[(0, "wrong", "F", "fixed="), (1, "wrong", "F", "fixed=")]), "01?");
}

#[test]
fn related_triggers_join_unless_other_evidence_parts_them() {
    let with = |narrow, wide| clusters(&[(0, "wrong", "F", narrow), (1, "wrong", "F", wide)]);
    assert_eq!(with("trigger=int", "trigger=long !int"), "0 1");
    assert_eq!(with("trigger=int related=long", "trigger=long !int"), "01");
    assert_eq!(with("trigger=int related=long fixed=a", "trigger=long !int fixed=b"), "0 1");
}

#[test]
fn reduced_cases_that_need_different_features_split_a_signature() {
    let split = |clues: &[&'static str]| {
        clusters(&Vec::from_iter(clues.iter().enumerate().map(|(case, clues)| (case, "no definitions", "F", *clues))))
    };
    assert_eq!(
        split(&["text=a uses=call", "text=b uses=exit", "uses=exit,table", "uses=call,exit", "uses=exit"]),
        "0 1234"
    );
    assert_eq!(split(&["text=a uses=call", "text=b uses=exit", "uses=call", "uses=table", ""]), "0234 1");
    assert_eq!(split(&["text=a uses=call", "text=b uses=call,exit", "uses=exit"]), "012");
    assert_eq!(split(&["text=a uses=call fixed=1", "text=b uses=exit fixed=1"]), "01");
    assert_eq!(split(&["text=a uses=call fixed=1", "text=b uses=exit fixed=1", "text=c uses=table fixed=2"]), "01 2");
    assert_eq!(split(&["text=a uses=call fixed=", "text=b uses=exit fixed="]), "0 1");
}

#[test]
fn failures_that_the_user_named_keep_their_undecided_ribbon() {
    let rows =
        [(0, "wrong", "FPP", ""), (1, "wrong", "FFP", ""), (2, "wrong", "F?P", "named"), (3, "wrong", "F?P", "")];
    assert_eq!(clusters(&rows), "0 1 23");
}

#[test]
fn a_shared_clue_joins_ribbons_unless_something_disputes_it() {
    let with = |one, other| clusters(&[(0, "wrong", "FP?", one), (1, "wrong", "F?F", other)]);
    assert_eq!(with("fixed=z trigger=a", "fixed=z"), "01");
    assert_eq!(with("fixed=z pass=a", "fixed=z !a"), "01");
    assert_eq!(with("fixed=z trigger=a", "fixed=z !a"), "0 1");
    assert_eq!(with("fixed=z !a", "fixed=z trigger=a"), "0 1");
    let rivals = ["FP?", "FF?", "F?P"];
    for first in 0..3 {
        let rows = [0, 1, 2].map(|case| (case, "wrong", rivals[(first + case) % 3], "trigger=a"));
        assert_eq!(clusters(&rows), "0 1 2");
    }
}

#[test]
fn two_shared_commits_outweigh_triggers_but_not_passes() {
    let with = |one, other| clusters(&[(0, "wrong", "F", one), (1, "wrong", "F", other)]);
    assert_eq!(with("introduced=a fixed=z trigger=x", "introduced=a fixed=z trigger=y"), "01");
    assert_eq!(with("introduced=a fixed=z pass=p", "introduced=a fixed=z pass=q"), "0 1");
}

#[test]
fn commits_split_a_signature_only_if_both_differ() {
    let with = |third| {
        let same = "introduced=a fixed=y";
        clusters(&[(0, "bad", "F", third), (1, "bad", "F", same), (2, "bad", "F", same), (3, "bad", "F", "")])
    };
    assert_eq!(with("introduced=b fixed=z"), "0 123");
    assert_eq!(with("introduced=a fixed=z"), "0123");
    assert_eq!(with("introduced=b fixed=y"), "0123");
}

#[test]
fn each_era_needs_a_reduced_case_that_passes_in_the_others() {
    let with =
        |last| clusters(&[(0, "bad", "FPP", "ribbon=FPP"), (1, "bad", "FPP", "ribbon=FPP"), (2, "bad", "PPF", last)]);
    assert_eq!(with("ribbon=PPF"), "01 2");
    assert_eq!(with("ribbon=?PF"), "012");
}

#[test]
fn a_message_is_reworded_only_into_one_other() {
    let rows = [(0, "moved:1", "F?", ""), (1, "moved:2", "?F", ""), (2, "gone:1", "F?", ""), (3, "gone:2", "?F", "")];
    assert_eq!(clusters(&rows), "01 23");
    assert_eq!(clusters(&[rows[0], rows[1], (2, "moved:3", "?F", "")]), "0 1 2");
    assert_eq!(clusters(&[rows[0], rows[1], (2, "moved:3", "F?", "")]), "0 1 2");
}

/// Whether two messages are one bug, given how many cases show both, and the ribbons of the cases that show one.
fn is_reworded([old, new]: [&'static str; 2], shared: usize, others: &[&'static str]) -> bool {
    let both = (0..shared).flat_map(|case| [(case, old, "F?", ""), (case, new, "?F", "")]);
    let one = (shared..)
        .zip(others)
        .map(|(case, ribbon)| (case, if ribbon.starts_with('F') { old } else { new }, *ribbon, ""));
    clustered(&Vec::from_iter(both.chain(one))).len() == 1
}

#[test]
fn a_rewording_keeps_its_pass_and_subject() {
    assert!(is_reworded(["cannot fold wide shift @a", "cannot fold long wide shift @a"], 1, &[]));
    assert!(is_reworded(["cannot fold wide shift @a", "cannot fold long wide shift"], 1, &[]));
    assert!(is_reworded(["cannot fold wide shift", "cannot fold long wide shift @a"], 1, &[]));
    assert!(!is_reworded(["cannot fold wide shift @a", "cannot fold wide shift @b"], 3, &[]));
    assert!(!is_reworded(["cannot fold wide shift #a", "cannot fold wide shift #b"], 3, &[]));
}

#[test]
fn the_less_alike_two_messages_are_the_more_cases_must_agree() {
    let (same, alike, unlike) =
        (["moved:1", "moved:2"], ["bad wide add", "bad wide long add"], ["old words", "new text"]);
    assert!(is_reworded(same, 1, &["PF"]) && !is_reworded(same, 0, &["FP", "PF"]));
    assert!(is_reworded(alike, 4, &["PF"]) && !is_reworded(alike, 4, &["FP", "PF"]) && !is_reworded(alike, 3, &["PF"]));
    assert!(is_reworded(alike, 3, &["F?", "F?"]) && !is_reworded(alike, 1, &["F?"]));
    assert!(is_reworded(unlike, 3, &["F?"]) && !is_reworded(unlike, 3, &["F?", "F?"]));
}

#[test]
fn a_cluster_states_its_evidence() {
    let first =
        |rows: &[Row]| clustered(rows).into_iter().map(|cluster| (cluster.basis, cluster.evidence)).next().unwrap();
    let lines = |lines: &[&str]| Vec::from_iter(lines.iter().map(|line| line.to_string()));
    assert_eq!(first(&[(0, "wrong", "FP", "")]), (Basis::Ribbon, lines(&["ribbon FP: fails in 0; passes in 1"])));
    assert_eq!(
        first(&[(0, "wrong", "FF", "pass=p fixed= text=t"), (1, "wrong", "FF", ""), (2, "wrong", "FF", "")]),
        (Basis::Clues, lines(&["ribbon FF: fails in 0, 1", "guilty pass: p (1 of 3 cases)"]))
    );
    assert_eq!(
        first(&[(0, "wrong", "F", "text=t"), (1, "wrong", "F", "text=t")]).1,
        ["2 cases reduce to the same text"]
    );
    assert_eq!(first(&[(0, "wrong", "F", "text=t")]).1, ["reduced; nothing links it to another failure"]);
    let unsplit = [
        (0, "bad", "F", "introduced=a fixed=z text=a uses=x ribbon=F"),
        (1, "bad", "F", "introduced=a fixed=z text=b uses=y ribbon=F"),
    ];
    assert_eq!(first(&unsplit).1, ["signature: bad"]);
}
