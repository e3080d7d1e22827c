//! `nub replay`.

use super::support::{Project, lines};

fn reduced() -> Project {
    let project = Project::with_lines("grep -q 'line 7' input.txt");
    let result = project.run("nub reduce --json test.sh input.txt").exits(0).json();
    project.write("trace", project.read(result["trace"].as_str().unwrap()));
    project
}

#[test]
fn a_trace_rebuilds_the_result_or_any_step() {
    let project = reduced();
    project.run("nub replay trace --diff --out last").exits(0).says("-line 39").says("match their hashes");
    project.run("nub replay trace --step 0 --out first").exits(0);
    assert_eq!((project.read("first/input.txt"), project.read("last/input.txt")), (lines(), project.read("input.txt")));
    project.run("nub replay trace --step 0 --out .").exits(1).says("exists already");
}

#[test]
fn the_graph_has_an_edge_for_each_step() {
    let project = reduced();
    let steps = project.run("nub replay trace --json").exits(0).json()["steps"].as_array().unwrap().len();
    let graph = project.run("nub replay trace --graph").exits(0).stdout;
    let edges =
        project.write("graph.dot", graph).run("dot -Tplain graph.dot").exits(0).stdout.matches("\nedge ").count();
    assert_eq!(edges, steps);
}

#[test]
fn a_damaged_trace_or_another_file_is_refused() {
    let project = reduced();
    project.write("edited", project.read("trace").replace("line 7", "line 8"));
    project.run("nub replay edited").exits(1).says("hash is not the recorded one");
    project.run("nub replay input.txt").exits(1).says("not a nub trace");
}
