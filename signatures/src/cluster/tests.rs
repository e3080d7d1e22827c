use super::*;

/// A case number, a title (`wrong` is generic; a pass follows `@`), a ribbon, and clues such as `fixed=a !shift`.
type Row = (usize, &'static str, &'static str, &'static str);

/// The rows of each cluster; the unsorted group is marked with `?`.
fn clusters(rows: &[Row]) -> String {
    let signature = |row: &Row| Signature {
        generic: row.1 == "wrong",
        pass: row.1.split_once('@').map(|(_, pass)| pass.to_owned()),
        title: row.1.split(':').next().unwrap().to_owned(),
        key: row.1.to_owned(),
        subject: None,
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
    let mut found: Vec<_> = (cluster(&symptoms, &versions).into_iter())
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
