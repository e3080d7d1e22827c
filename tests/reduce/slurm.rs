//! `--executor slurm`, on a real one-node cluster.

use std::process::Command;

use rustix::process::Signal;

use super::support::{Finished, NUB, Project, is_running, repository, signal, wait_until};

const INSIDE: &str = "NUB_TEST_HAS_A_CLUSTER";
const CONDITION: &str = "grep -q 'line 7' input.txt && grep -q 'line 31' input.txt";
const REDUCE: &str = "nub reduce --json --n 4 --passes lines test.sh input.txt";
const ON_SLURM: &str = "--executor slurm --job-slots 2";
const TWO_VERSIONS: &str = "[tools.mine]
versions = [{ name = '1' }, { name = '2' }]
steps = [{ name = 'build', run = '{here}/cc {version} {source}' }]";

/// One test, so that one cluster serves every scenario. It runs itself again inside that cluster.
#[test]
fn on_a_cluster() {
    if std::env::var_os(INSIDE).is_none() {
        let mut again = Command::new(repository("scripts/with-slurm"));
        again.arg(std::env::current_exe().unwrap()).args(["--exact", "reduce::slurm::on_a_cluster"]).env(INSIDE, "1");
        super::support::finish(&mut again).exits(0).says("1 passed");
        return;
    }
    let local = Project::with_lines(CONDITION);
    let expected = trace(&local, local.run(REDUCE));
    a_few_jobs_give_the_local_result(&expected);
    a_cancelled_job_is_replaced(&expected);
    a_campaign_gives_the_local_result();
    options_reach_slurm_and_no_job_outlives_nub();
    a_queued_job_is_withdrawn();
    a_refusal_is_shown();
}

fn trace(project: &Project, finished: Finished) -> String {
    project.read(finished.exits(0).json()["trace"].as_str().unwrap())
}

fn queue(project: &Project, format: &str) -> String {
    project.run(&format!("squeue --noheader --format '{format}'")).exits(0).stdout
}

fn a_few_jobs_give_the_local_result(expected: &str) {
    let project = Project::with_lines(&format!("echo \"$SLURM_JOB_ID\" >>\"$OUTSIDE/jobs\"; {CONDITION}"));
    assert_eq!(trace(&project, project.run(&format!("{REDUCE} {ON_SLURM}"))), expected);
    let mut jobs = project.noted("jobs");
    assert!(jobs.len() > 10 && jobs.iter().all(|job| !job.is_empty()));
    jobs.sort();
    jobs.dedup();
    assert!(jobs.len() <= 2, "{jobs:?}");
    assert_eq!(project.path(".nub/scratch").read_dir().unwrap().count(), 0);
}

/// The test that is cut short is a win, which would be missed if its death were taken for a verdict.
fn a_cancelled_job_is_replaced(expected: &str) {
    let project = Project::with_lines(&format!(
        "{CONDITION} || exit
         if [ \"$(wc -l <input.txt)\" -lt 30 ] && mkdir \"$OUTSIDE/cancelled\"; then scancel \"$SLURM_JOB_ID\"; sleep 600; fi"
    ));
    let finished = project.run(&format!("{REDUCE} {ON_SLURM} --timeout 10m")).says("a Slurm job ended");
    assert_eq!(trace(&project, finished), expected);
}

fn a_campaign_gives_the_local_result() {
    let [local, on_slurm] = ["", ON_SLURM].map(|executor| {
        let project = Project::new();
        project.write("nub.toml", TWO_VERSIONS).write("cases/a.c", "int a, bad;\n").write("cases/b.c", "int b;\n");
        project
            .script("cc", "echo \"$SLURM_JOB_ID\" >>\"$OUTSIDE/jobs\"; [ $1 = 1 ] || ! grep -q , $2 || kill -SEGV $$");
        project.run(&format!("nub run cases --tool mine {executor}")).exits(0);
        project.run(&format!("nub triage --budget 60 {executor}")).exits(0);
        let found = project.run(&format!("nub bisect --json cases/a.c --tool mine {executor}")).exits(0).json();
        assert_eq!(found["introduced"], "2");
        assert!(project.noted("jobs").iter().all(|job| job.is_empty() == executor.is_empty()));
        let bugs = project.run("nub bugs --json").exits(0).json();
        (bugs["ribbons"].clone(), bugs["bugs"][0]["title"].clone())
    });
    assert_eq!(local, on_slurm);
}

fn options_reach_slurm_and_no_job_outlives_nub() {
    for sent in [Signal::INT, Signal::KILL] {
        let project = Project::with_lines("echo $$ >>\"$OUTSIDE/ids\"; sleep 600");
        let options = "--partition tests --account lab --job-time 90m --memory 450M --licences hls --srun=--comment=hi";
        let mut nub = project.start(&format!("{REDUCE} {ON_SLURM} {options}"));
        wait_until(|| !project.noted("ids").is_empty());
        assert!(queue(&project, "%P %a %l %m %W %C %k").contains("tests lab 1:30:00 1128M hls:2 2 hi\n"));
        signal(&nub, sent);
        nub.wait().unwrap();
        wait_until(|| queue(&project, "%i").is_empty() && !is_running(&project.noted("ids")[0]));
    }
}

fn a_queued_job_is_withdrawn() {
    let project = Project::with_lines(CONDITION);
    let mut nub = project.start(&format!("{REDUCE} {ON_SLURM} --srun=--hold"));
    wait_until(|| queue(&project, "%T").contains("PENDING"));
    signal(&nub, Signal::KILL);
    nub.wait().unwrap();
    wait_until(|| queue(&project, "%i").is_empty());
}

fn a_refusal_is_shown() {
    let project = Project::with_lines(CONDITION);
    project.run(&format!("{REDUCE} {ON_SLURM} --partition absent")).exits(1).says("Invalid partition name");
}

#[test]
fn slurm_must_be_asked_for_and_installed() {
    let project = Project::with_lines(CONDITION);
    project.run(&format!("{REDUCE} --partition long")).exits(2).says("need --executor slurm");
    project.run(&format!("{REDUCE} {ON_SLURM} --job-time 90")).exits(2).says("with a unit");
    project.run(&format!("env PATH=/absent '{NUB}' {} {ON_SLURM}", &REDUCE[4..])).exits(1).says("srun: not found");
}

#[test]
fn a_worker_leaves_when_its_input_closes_or_the_folder_is_not_shared() {
    let project = Project::new();
    project.run("nub worker . 1").exits(0);
    project.run("nub worker /absent 1").exits(1).says("must be a shared folder");
}
