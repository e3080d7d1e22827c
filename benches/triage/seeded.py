#!/usr/bin/env python3
"""Scores nub's list of bugs on a compiler with seeded faults, beside three baselines. Needs pcc, tcc and cargo.

A second run in the same folder continues from the stores that are there.
"""

import json
import random
import re
import subprocess
import tempfile
from collections import Counter
from dataclasses import astuple
from functools import cached_property
from pathlib import Path
from statistics import mean
from typing import Any

from common import HERE, Nub, make_history, parser, print_table, write_files
from faults import COMMITS, FAULTS, VERSIONS, Crash, Fault, WrongCode, alive, passes
from programs import program
from scoring import Failure, Truth, group_by, score

DRIVER = (HERE / "seeded.sh").read_text()
CLOSED_VERSION = "3"
# A reduction's result depends on the number of jobs.
TRIAGE = ["triage", "--n", "1"]
REDUCED_SAMPLE = 30
UNBUILDABLE = {*range(100, 104), *range(203, 209), 300, 350}
HEADING = ["method", "entries", "precision", "recall", "wasted"]


def compiler(faults: list[Fault], commit: int) -> dict[str, str]:
    return {"cc": DRIVER, **passes(faults, commit)}


def profile(versions: list[str], with_switches: bool) -> str:
    stages = sorted({fault.stage for fault in FAULTS if isinstance(fault, WrongCode)})
    listed = ", ".join(f'{{ name = "{name}", variables.build = "{{here}}/versions/{name}" }}' for name in versions)
    switches = "".join(f'switches.{stage} = "--no-{stage}"\n' for stage in stages if with_switches)
    return f"""[tools.seeded]
program = "{{build}}/cc"
versions = [{listed}]
steps = [{{ name = "co-simulation", run = "{{program}} {{flags}} {{source}}" }}]
signature = [{{ pattern = "the results differ", outcome = "mismatch", generic = true }}]
{switches}"""


def prepare(folder: Path, seeds: range) -> None:
    write_files(folder, {f"cases/{seed}.c": program(seed) for seed in seeds})
    for name, commit in VERSIONS.items():
        write_files(folder / "versions" / name, compiler(alive(commit), commit))
    for index, fault in enumerate(FAULTS):
        write_files(folder / "alone" / str(index), compiler([fault], 0))
    builds = ["#!/bin/sh\nexit 1\n" if commit in UNBUILDABLE else "#!/bin/sh\n" for commit in range(COMMITS)]
    commits = make_history(folder / "history", ({"build": builds[n], **compiler(alive(n), n)} for n in range(COMMITS)))
    for name, commit in VERSIONS.items():
        subprocess.run(["git", "-C", folder / "history", "tag", "--force", f"v{name}", commits[commit]], check=True)


def output_of(compiler_folder: Path, source: Path) -> tuple[int, str]:
    with tempfile.TemporaryDirectory() as scratch:
        run = subprocess.run([compiler_folder / "cc", source], cwd=scratch, capture_output=True, text=True, check=False)
    # `sed -z` ends a message with a NUL.
    return run.returncode, run.stdout.rstrip("\0")


def find_truth(folder: Path, failures: list[Failure]) -> Truth:
    """A crash is the first crash fault that matches. Otherwise each fault is tried on its own."""
    causes: dict[str, list[Fault]] = {}
    for case in {case for case, _ in failures}:
        assembly = subprocess.check_output(["ccom", folder / case], text=True, stderr=subprocess.DEVNULL)
        causes[case] = [
            fault
            for index, fault in enumerate(FAULTS)
            if re.search(fault.pattern, assembly)
            and (isinstance(fault, Crash) or output_of(folder / "alone" / str(index), folder / case)[0] != 0)
        ]
    truth = {}
    for case, version in failures:
        present = [fault for fault in causes[case] if fault in alive(VERSIONS[version])]
        names = [fault.name for fault in [fault for fault in present if isinstance(fault, Crash)][:1] or present]
        if not names:
            raise SystemExit(f"no single fault explains {case} on {version}")
        truth[case, version] = names
    return truth


def failures_of(bug: dict[str, Any]) -> list[Failure]:
    return [(failure["case"], failure["version"]) for failure in bug["failures"]]


def baselines(folder: Path, overview: dict[str, Any], truth: Truth) -> dict[str, list[list[Failure]]]:
    groups = overview["bugs"] + overview["unsorted"]
    ribbons = {(one["case"], one["version"]): one["pattern"] for bug in groups for one in bug["failures"]}
    wrong = {failure for bug in groups if bug["kind"] == "mismatch" for failure in failures_of(bug)}
    crashes = [failure for failure in truth if failure not in wrong]
    logs = {(case, version): output_of(folder / "versions" / version, folder / case)[1] for case, version in crashes}
    stack_hash = ["cargo", "run", "--quiet", "--manifest-path", str(HERE / "stack_hash/Cargo.toml")]
    stack_hash += ["--target-dir", str(folder / "stack_hash")]
    stacks = json.loads(subprocess.check_output(stack_hash, input=json.dumps(list(logs.values())).encode()))
    unlogged = dict.fromkeys(wrong, "the results differ")
    return {
        "exact message": group_by({failure: log.split("\n")[0] for failure, log in logs.items()} | unlogged),
        "stack hash (CASR)": group_by(dict(zip(logs, map(str, stacks), strict=True)) | unlogged),
        "ribbon alone": group_by({failure: ribbons[failure] for failure in truth}),
    }


def report(title: str, lists: dict[str, list[list[Failure]]], truth: Truth) -> None:
    sizes = Counter(fault for faults in truth.values() for fault in faults)
    print(
        f"{title}: {len(truth)} failures from {len(sizes)} faults, {min(sizes.values())} to {max(sizes.values())} each\n"
    )
    print_table(HEADING, [[name, *astuple(score(clusters, truth))] for name, clusters in lists.items()])


class Campaign:
    def __init__(self, nub: Nub, store: str, versions: list[str]) -> None:
        self.nub, self.store, self.versions = nub, store, versions
        self.first = self.stage("nub run", ["run", "cases", "--tool", "seeded"])

    @cached_property
    def truth(self) -> Truth:
        groups = self.first["bugs"] + self.first["unsorted"]
        return find_truth(self.nub.folder, [failure for bug in groups for failure in failures_of(bug)])

    @property
    def wrong_code(self) -> Truth:
        crashes = {fault.name for fault in FAULTS if isinstance(fault, Crash)}
        return {failure: names for failure, names in self.truth.items() if names[0] not in crashes}

    def stage(self, name: str, words: list[str], with_switches: bool = False) -> dict[str, Any]:
        """Runs a command, unless an earlier run did, and returns the bugs after it."""
        saved = self.nub.folder / f"{self.store}, {name}.json"
        write_files(self.nub.folder, {"nub.toml": profile(self.versions, with_switches)})
        if not saved.exists():
            done = self.nub("--store", self.store, *words)
            cost = {
                "runs": done.document["runs"],
                "cpu": round(done.cpu_seconds),
                "triage": done.document.get("triage"),
            }
            saved.write_text(json.dumps(self.nub("--store", self.store, "bugs").document | {"cost": cost}))
        overview: dict[str, Any] = json.loads(saved.read_text())
        figures = {key: value for key, value in overview["estimates"][0].items() if key != "witnesses"}
        print(f"{name}: {overview['cost']}\n  {figures}\n", flush=True)
        return overview


def listed(overview: dict[str, Any]) -> list[list[Failure]]:
    return [failures_of(bug) for bug in overview["bugs"]]


def wrong_code_ids(overview: dict[str, Any]) -> list[str]:
    return [group["id"] for group in overview["bugs"] + overview["unsorted"] if group["kind"] == "mismatch"]


def with_versions(nub: Nub, with_history: bool) -> None:
    campaign = Campaign(nub, "five-versions", list(VERSIONS))
    lists = {"nub run": listed(campaign.first)}
    triaged = campaign.stage("nub triage", TRIAGE)
    lists["nub triage"] = listed(triaged)
    if with_history:
        history = ["--repo", "history", "--build", "./build", "--from", f"main~{COMMITS - 1}", "--to", "main"]
        words = [*TRIAGE, *wrong_code_ids(triaged), *history]
        lists["wrong code with switches and history"] = listed(
            campaign.stage("with history", words, with_switches=True)
        )
    lists = baselines(nub.folder, campaign.first, campaign.truth) | lists
    report("All failures", lists, campaign.truth)
    report("Wrong code", lists, campaign.wrong_code)


def runs_to_reduce(nub: Nub, case: str) -> int:
    write_files(nub.folder, {"sample.c": (nub.folder / case).read_text()})
    summary = nub("--store", "sample", "reduce", "--n=1", "--tidy", "sample.c", "--tool", "seeded").document
    return int(summary["tool_runs"])


def closed_tool(nub: Nub) -> None:
    campaign = Campaign(nub, "one-version", [CLOSED_VERSION])
    overview = campaign.stage("nub triage", [*TRIAGE, *wrong_code_ids(campaign.first)])
    report("Wrong code on one version", {"nub triage": listed(overview)}, campaign.wrong_code)
    cases = sorted(case for case, _ in campaign.wrong_code)
    each = mean(runs_to_reduce(nub, case) for case in random.Random(0).sample(cases, min(len(cases), REDUCED_SAMPLE)))
    print(f"Reducing every case would take about {each:.0f} runs each, {each * len(cases):.0f} in all.\n")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--cases", type=int, default=2000)
    options.add_argument("--seed", type=int, default=0, help="of the first case")
    options.add_argument("--only", choices=["versions", "history", "closed"], help="history includes versions")
    arguments = options.parse_args()
    if not (arguments.folder / "history").exists():
        prepare(arguments.folder, range(arguments.seed, arguments.seed + arguments.cases))
    nub = Nub(arguments.nub, arguments.folder)
    if arguments.only != "closed":
        with_versions(nub, with_history=arguments.only != "versions")
    if arguments.only in (None, "closed"):
        closed_tool(nub)


if __name__ == "__main__":
    main()
