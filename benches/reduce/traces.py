"""What nub says about its own reductions: runs by pass, and size after each step."""

import json
import shlex
import shutil
import subprocess
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from table import markdown

TALLIES = ("runs", "gated", "wins", "tokens_removed")
Curve = list[tuple[int, int]]
"""Tool runs so far, and tokens."""


def details(folder: Path, jobs: int) -> Path:
    return folder / f"nub-{jobs}"


def wrapper(nub: Path, kept: Path) -> Path:
    """Writes a stand-in for nub that leaves its summary, its store and the test's counts in an emptied `kept`."""
    shutil.rmtree(kept, ignore_errors=True)
    kept.mkdir()
    binary, folder = shlex.quote(str(nub.resolve())), shlex.quote(str(kept))
    script = kept / "nub"
    script.write_text(
        f'#!/bin/sh\n{binary} "$@" --json --store {folder}/store >{folder}/summary.json 2>{folder}/progress.log\n'
        f'status=$?\ncp "$BENCH_LOG" {folder}/counts\nexit $status\n'
    )
    script.chmod(0o755)
    return script


def save_curve(nub: Path, kept: Path) -> None:
    """A step knows how many tests came before it; the test's counts say how many of those reached the tool."""
    summary = json.loads((kept / "summary.json").read_text())
    steps = json.loads(subprocess.check_output([nub.resolve(), "replay", summary["trace"], "--json"]))["steps"]
    tests = (kept / "counts").read_text().split("script")[1:]
    tool_runs = list(accumulate(test.count("tool") for test in tests))
    points = [(1, summary["before"]["tokens"])]
    points += [(tool_runs[min(step["runs"], len(tool_runs) - 1)], step["tokens"]) for step in steps]
    (kept / "curve.json").write_text(json.dumps([*points, (tool_runs[-1], summary["after"]["tokens"])]))


def curve(kept: Path) -> Curve:
    path = kept / "curve.json"
    return [(runs, tokens) for runs, tokens in json.loads(path.read_text())] if path.exists() else []


def by_pass(finished: Sequence[Path]) -> str:
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for kept in finished:
        for name, tally in json.loads((kept / "summary.json").read_text())["passes"].items():
            totals[name].update(tally)
    ranked = sorted(totals.items(), key=lambda item: -item[1]["runs"])
    rows = [[name, *(str(tally[column]) for column in TALLIES)] for name, tally in ranked]
    return markdown(["Pass", *(column.replace("_", " ").capitalize() for column in TALLIES)], rows)
