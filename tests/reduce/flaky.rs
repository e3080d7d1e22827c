//! Tests that do not always give the same answer.

use super::support::Project;

const REDUCE: &str = "nub reduce --n 1 --passes lines test.sh input.txt";

/// `$run` counts the runs from 1.
fn counting(body: &str) -> Project {
    Project::with_lines(&format!("echo >>\"$OUTSIDE/runs\"; run=$(wc -l <\"$OUTSIDE/runs\")\n{body}"))
}

#[test]
fn a_failure_that_shows_every_third_time_still_reduces() {
    let project = counting("[ $((run % 3)) = 0 ] && grep -q 'line 7' input.txt");
    project.run(REDUCE).exits(0).says("the test is flaky").says("failed in ");
    assert_eq!(project.read("input.txt").trim(), "line 7");
}

#[test]
fn a_false_win_is_taken_back() {
    let project = counting("grep -q 'line 7' input.txt || { [ -s input.txt ] && mkdir \"$OUTSIDE/lied\"; }");
    let result = project.run(&format!("{REDUCE} --json")).exits(0).says("does not really fail; going back").json();
    assert_eq!(project.read("input.txt").trim(), "line 7");
    project.run(&format!("nub replay {} --out again", result["trace"])).exits(0);
    assert_eq!(project.read("again/input.txt"), project.read("input.txt"));
}

#[test]
fn a_steady_test_pays_at_most_five_runs() {
    let [careful, trusting] = ["", "--retries 0"].map(|option| {
        let project = counting("grep -q 'line 7' input.txt && grep -q 'line 31' input.txt");
        project.run(&format!("{REDUCE} {option}")).exits(0);
        project.noted("runs").len()
    });
    assert!(careful <= trusting + 5, "{careful} runs against {trusting}");
}

#[test]
fn a_failure_that_stops_showing_leaves_the_original() {
    let project = counting("[ $run != 2 ] && [ $run -le 6 ]");
    project.run(REDUCE).exits(1).says("the failure does not repeat");
    assert_eq!(project.read("input.txt"), super::support::lines());
}
