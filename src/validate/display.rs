//! Prints what `nub validate` found, and picks its exit status.

use std::process::ExitCode;

use nub_validate::{Comparison, PacketCheck, PacketTest, Values, Verdict};
use serde_json::{Value, json};

use crate::failure::FINDING;
use crate::{Global, terminal};

fn show(verdict: Verdict, mut document: Value, lines: &[String], global: &Global) -> ExitCode {
    document["verdict"] = json!(verdict);
    if global.json {
        terminal::print_json(&document)
    } else {
        terminal::print(&lines.join("\n"))
    }
    match verdict {
        Verdict::Equivalent => ExitCode::SUCCESS,
        Verdict::Differs => ExitCode::from(FINDING),
        Verdict::Unknown => ExitCode::FAILURE,
    }
}

pub fn unknown(reason: &str, global: &Global) -> ExitCode {
    let document = json!({"pass": null, "counterexample": null, "reason": reason});
    show(Verdict::Unknown, document, &[format!("unknown: {reason}")], global)
}

fn section(heading: &str, values: &Values) -> Vec<String> {
    let rows = values.iter().map(|(name, value)| format!("  {name} = {value}"));
    [format!("{heading}:{}", if values.is_empty() { " any" } else { "" })].into_iter().chain(rows).collect()
}

pub fn comparison(comparison: &Comparison, global: &Global) -> ExitCode {
    let Comparison { verdict, file, pass, counterexample, reason, pairs } = comparison;
    let file = file.as_ref().map_or_else(String::new, |file| file.display().to_string());
    let culprit = pass.as_ref().map_or_else(|| file.clone(), |pass| format!("the program after {pass} ({file})"));
    let lines = match (verdict, counterexample, reason.as_deref().unwrap_or_default()) {
        (Verdict::Equivalent, ..) if *pairs == 1 => vec!["equivalent".to_owned()],
        (Verdict::Equivalent, ..) => vec![format!("equivalent: {pairs} pairs compared")],
        (Verdict::Unknown, _, reason) => vec![format!("unknown: {reason}")],
        (Verdict::Differs, None, reason) => vec![format!("differs: {culprit} is broken: {reason}")],
        (Verdict::Differs, Some(example), reason) => [
            vec![format!("differs: {culprit} changes the meaning of {}", example.block)],
            section("input", &example.input),
            section("before", &example.before),
            section("after", &example.after),
            Vec::from_iter((!reason.is_empty()).then(|| format!("not everything before this was compared: {reason}"))),
        ]
        .concat(),
    };
    show(*verdict, json!(comparison), &lines, global)
}

pub fn packet_check(check: &PacketCheck, global: &Global) -> ExitCode {
    let PacketCheck { packets, compared_digits, undefined_digits, disagreements } = check;
    let (verdict, word) =
        if disagreements.is_empty() { (Verdict::Equivalent, "agrees") } else { (Verdict::Differs, "differs") };
    let summary =
        format!("{word}: {packets} packets, {compared_digits} digits compared, {undefined_digits} more undefined");
    show(verdict, json!(check), &[&[summary], &disagreements[..]].concat(), global)
}

pub fn packet_test(test: &PacketTest, global: &Global) -> ExitCode {
    if global.json {
        terminal::print_json(&json!(test))
    } else {
        terminal::print(test.text.trim_end())
    }
    if !test.is_exhaustive {
        terminal::say(&format!("{} packets, which do not take every path; --paths raises the limit", test.packets));
    }
    ExitCode::SUCCESS
}
