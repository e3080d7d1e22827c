//! Times `nub report` and its page on a made-up campaign: `cargo bench --bench report -- [SCALE]`.
//!
//! At scale 1 there are 100,000 runs and 500 bugs, each with an unreduced source. `NUB` names another build to time.

#[expect(dead_code, reason = "shared with the tests")]
#[path = "../../tests/report/browser.rs"]
mod browser;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use browser::Browser;
use serde_json::json;

const TOOLS: usize = 4;
const VERSIONS: usize = 5;
const PROGRAMS: usize = 5_000;
const BUGS_PER_TOOL: usize = 125;
/// Failures are on one program in this many.
const RARITY: usize = 5;
const TRIALS: usize = 3;
const TARGET_WRITING_SECONDS: f64 = 5.0;
const TARGET_OPENING_SECONDS: f64 = 2.0;

fn write_campaign(folder: &Path, scale: usize) {
    let bugs = BUGS_PER_TOOL * scale;
    let frames: String = (0..24).map(|frame| format!(" #{frame} 0x7f51ba3e{frame:04} llvm::Frame{frame}::run(llvm::Function&) (/home/ann/llvm/lib/libLLVM.so+0xdee501)\n")).collect();
    let body: String = (0..500)
        .map(|line| format!("static int g_{line}[2] = {{{line}, 0x{line}UL}}; /* the {line}th of many globals */\n"))
        .collect();
    let mut table = csv::Writer::from_path(folder.join("runs.csv")).unwrap();
    table.write_record(["case", "tool", "version", "exit", "log", "source"]).unwrap();
    for (program, tool) in (0..PROGRAMS * scale).flat_map(|program| (0..TOOLS).map(move |tool| (program, tool))) {
        // Every bug is hit once, and then some far more often than others.
        let turn = program / RARITY;
        let bug = if turn < bugs { turn } else { turn * (tool + 3) % (1 + turn % bugs) };
        let is_hit = program % RARITY == 0 && (turn < bugs || !turn.is_multiple_of(tool + 2));
        let source = if program % RARITY == 0 { format!("{program}.c") } else { String::new() };
        if tool == 0 && !source.is_empty() {
            fs::write(folder.join(&source), format!("{body}int seed = {program};\n")).unwrap();
        }
        for version in 0..VERSIONS {
            let fails = is_hit && (bug % 31 + 1) >> version & 1 == 1;
            let log = if fails {
                format!("LLVM ERROR: Cannot select: t{program}: i64 = op{bug} t2\n{frames}")
            } else {
                String::new()
            };
            let cells = [
                format!("seed{program}"),
                format!("tool{tool}"),
                version.to_string(),
                u8::from(fails).to_string(),
                log,
                source.clone(),
            ];
            table.write_record(cells).unwrap();
        }
    }
}

/// User and system time of the children that have ended.
fn cpu_seconds() -> f64 {
    let status = fs::read_to_string("/proc/self/stat").unwrap();
    let ticks = status.rsplit(')').next().unwrap().split_whitespace().skip(13).take(2);
    ticks.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / rustix::param::clock_ticks_per_second() as f64
}

/// Returns wall and CPU seconds.
fn nub(folder: &Path, arguments: &[&str]) -> [f64; 2] {
    let program = env::var("NUB").unwrap_or(env!("CARGO_BIN_EXE_nub").to_owned());
    let (start, cpu) = (Instant::now(), cpu_seconds());
    assert!(
        Command::new(program).args(arguments).current_dir(folder).stdout(Stdio::null()).status().unwrap().success()
    );
    [start.elapsed().as_secs_f64(), cpu_seconds() - cpu]
}

/// Returns wall seconds and the renderer's CPU seconds, until a frame has been drawn after `action`.
fn in_page(browser: &mut Browser, action: impl FnOnce(&mut Browser)) -> [f64; 2] {
    let cpu = |browser: &mut Browser| {
        let reply = browser.call("Performance.getMetrics", json!({}));
        let metric = reply["metrics"].as_array().unwrap().iter().find(|metric| metric["name"] == "ProcessTime");
        metric.unwrap()["value"].as_f64().unwrap()
    };
    let (start, before) = (Instant::now(), cpu(browser));
    action(browser);
    browser.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))");
    [start.elapsed().as_secs_f64(), cpu(browser) - before]
}

fn print(name: &str, target: Option<f64>, mut trial: impl FnMut(usize) -> [f64; 2]) {
    let trials: Vec<_> = (0..TRIALS).map(&mut trial).collect();
    let [wall, cpu] = [0, 1].map(|kind| {
        let mut seconds: Vec<_> = trials.iter().map(|trial| trial[kind]).collect();
        seconds.sort_by(f64::total_cmp);
        seconds[TRIALS / 2]
    });
    let target = target.map_or(String::new(), |seconds| format!("  target {seconds} s"));
    println!("{name:<10}{wall:6.2} s wall {cpu:6.2} s CPU{target}");
}

fn main() {
    let scale = env::args().find_map(|word| word.parse().ok()).unwrap_or(1);
    let target = |seconds| (scale == 1).then_some(seconds);
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    write_campaign(folder, scale);
    nub(folder, &["import", "runs.csv"]);
    print("nub bugs", None, |_| nub(folder, &["bugs"]));
    print("write", target(TARGET_WRITING_SECONDS), |trial| nub(folder, &["report", "--out", &format!("out{trial}")]));

    let page = |trial: usize| folder.join(format!("out{trial}/index.html"));
    // The first page from a file starts a new renderer, whose CPU time would not be comparable.
    let mut browser = Browser::open(&folder.join("out0/figures/growth.svg"));
    browser.call("Performance.enable", json!({}));
    print("open", target(TARGET_OPENING_SECONDS), |trial| {
        in_page(&mut browser, |browser| browser.visit(&format!("file://{}", page(trial).display())))
    });
    print("search", None, |trial| in_page(&mut browser, |browser| browser.search(&format!("op{trial}"))));
    print("sort", None, |_| in_page(&mut browser, |browser| browser.click("th.title button")));
    let megabytes = fs::metadata(page(0)).unwrap().len() as f64 / 1e6;
    println!("{} The page has {megabytes:.1} MB.", browser.texts("#headline > *").join(". ").trim());
}
