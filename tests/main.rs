//! End-to-end tests of reducing: each runs the real `nub` in a folder of its own.

mod reduce {
    mod command;
    mod compatibility;
    mod diagnosis;
    mod embedded;
    mod examples;
    mod flaky;
    mod guards;
    mod hls;
    mod manual;
    mod processes;
    mod profiles;
    mod replay;
    mod resuming;
    mod script;
    mod slurm;
    mod support;
    mod wrong_code;
}
