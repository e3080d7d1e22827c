#!/usr/bin/env python3
"""Measure what nub itself costs: its own CPU time, large inputs, and how well it uses more jobs."""

import argparse
import json
import re
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import cases
from table import markdown

MARK = "31337"
SLEEP_SECONDS = 2
JOBS = (1, 8, 32)
KEYWORDS = re.compile(
    "typedef|signed|unsigned|char|short|int|long|static|const|volatile|struct|union|void|if|else|for|return|goto"
    "|break|continue|while|pragma|pack|push|pop|printf"
)


@dataclass(frozen=True)
class Cost:
    runs: int
    rounds: int
    tokens: int
    own_cpu: float
    """Seconds in nub and the compilers that it starts for itself, but not in the test."""
    wall: float
    peak_megabytes: float


def reduce(nub: Path, source: bytes, test: str, jobs: int = 1) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        times, peak, script = folder / "times", folder / "peak", folder / "test.sh"
        (folder / "input.c").write_bytes(source)
        script.write_text(f"#!/bin/bash\ntrap 'times >>{times}' EXIT\n{test}\n")
        script.chmod(0o755)
        command = ["time", "-f%M", "-o", str(peak), str(nub), "reduce", "--json", f"--n={jobs}", "test.sh", "input.c"]
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        summary = json.loads(subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL))
        after, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic() - started
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        spent = re.findall(r"(\d+)m([\d.]+)s", times.read_text())
        own = cpu - sum(60 * int(minutes) + float(seconds) for minutes, seconds in spent)
        tokens = summary["after"]["tokens"]
        return Cost(summary["runs"], summary["rounds"], tokens, own, wall, int(peak.read_text()) / 1024)


def large_program(shared: Path, size: int) -> bytes:
    """Csmith programs with their names kept apart, and one marked loop in the middle."""
    generate = [sys.executable, str(shared / "generate.py")]
    programs = [subprocess.check_output([*generate, str(seed)], text=True) for seed in (12, 15, 16, 11)]
    parts: list[str] = []
    while sum(map(len, parts)) < size:

        def rename(word: re.Match[str]) -> str:
            return word[0] if KEYWORDS.fullmatch(word[0]) else f"{word[0]}_{len(parts)}"

        parts.append(re.sub(r"\b[A-Za-z_]\w*", rename, programs[len(parts) % len(programs)]))
    text = "".join(parts)
    loops = [loop.end() for loop in re.finditer(r"for \(g_\w+ = ", text)]
    middle = loops[len(loops) // 2]
    return f"{text[:middle]}{MARK} + {text[middle:]}".encode()


def own_cpu(nub: Path, folders: list[Path]) -> str:
    rows = []
    for folder in folders:
        source = (folder / "input.c").read_bytes()
        cost = reduce(nub, source, shlex.quote(str(folder / "test.sh")))
        rows.append([folder.name, f"{len(source) / 1000:.0f}", f"{cost.own_cpu:.1f}"])
    return markdown(["Case", "KB", "Own CPU, s"], rows)


def large_inputs(nub: Path, shared: Path) -> str:
    rows = []
    for size in (10**5, 10**6, 10**7):
        source = large_program(shared, size)
        cost = reduce(nub, source, f"{{ grep -q '= *{MARK}' input.c && ! grep -q ' ($' input.c; }}")
        figures = [f"{cost.own_cpu:.1f}", f"{cost.peak_megabytes:.0f}", str(cost.runs), str(cost.tokens)]
        rows.append([f"{len(source) / 1e6:.1f}", *figures])
    return markdown(["MB", "Own CPU, s", "Peak MB", "Runs", "Tokens left"], rows)


def parallel(nub: Path, folders: list[Path]) -> str:
    def slowed(folder: Path, jobs: int) -> Cost:
        test = f"{{ sleep {SLEEP_SECONDS}; {shlex.quote(str(folder / 'test.sh'))}; }}"
        return reduce(nub, (folder / "input.c").read_bytes(), test, jobs)

    rows = []
    for jobs in JOBS:
        costs = [slowed(folder, jobs) for folder in folders]
        columns = zip(*((cost.rounds, cost.runs, cost.tokens, cost.wall) for cost in costs), strict=True)
        rows.append([str(jobs), *(f"{geometric_mean(column):.1f}" for column in columns)])
    return markdown(["Jobs", "Rounds", "Runs", "Tokens", "Wall, s"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder with generate.py and reduce/")
    parser.add_argument("work", type=Path, help="a folder outside the checkout, for the cases")
    parser.add_argument("nub", type=Path)
    parser.add_argument("measure", choices=["cpu", "large", "parallel"])
    args = parser.parse_args()
    nub, shared = args.nub.resolve(), args.shared.resolve()
    folders = [cases.materialise(case, shared, args.work.resolve(), None) for case in cases.load("c") if case.shared]
    if args.measure == "cpu":
        print(own_cpu(nub, folders))
    elif args.measure == "large":
        print(large_inputs(nub, shared))
    else:
        print(parallel(nub, [folder for folder in folders if folder.name.startswith("crash")]))


if __name__ == "__main__":
    main()
