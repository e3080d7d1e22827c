//! Completions and man pages.

use super::support::Project;

#[test]
fn bash_completes_a_flag() {
    let project = Project::new();
    project.write("nub.bash", project.run("nub completions bash").exits(0).stdout);
    let complete =
        ". ./nub.bash; COMP_WORDS=(nub reduce --wrong); COMP_CWORD=2; _nub nub --wrong reduce; echo $COMPREPLY";
    assert_eq!(project.run(&format!("bash -c '{complete}'")).exits(0).stdout, "--wrong-code\n");
}

#[test]
fn each_visible_command_has_a_page() {
    let project = Project::new();
    project.run("nub manual pages").exits(0);
    assert!(project.read("pages/nub.1").contains("nub\\-reduce(1)"));
    assert!(project.read("pages/nub-reduce.1").contains("wrong\\-code"));
    assert!(!project.path("pages/nub-worker.1").exists());
}
