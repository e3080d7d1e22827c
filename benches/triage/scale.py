#!/usr/bin/env python3
"""Times `nub import` and `nub bugs` on ever larger tables of runs, whose logs are those of the corpus."""

import csv
import random
import shutil
from pathlib import Path

from common import HERE, Nub, parser, print_table

VERSIONS = 5


def write_table(path: Path, runs: int) -> None:
    """Every run has a log of its own. Half of the cases crash in some versions, and a tenth give a wrong result."""
    samples = [log.read_text(errors="replace") for log in sorted((HERE / "../../corpus").rglob("*.log"))]
    logs = [sample.split("\n\n", 1)[-1] for sample in samples if "outcome: crash" in sample.split("\n\n")[0]]
    dice = random.Random(1)
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["case", "tool", "version", "exit", "log", "expected", "actual"])
        for case in range(runs // VERSIONS):
            kind, log = dice.random(), dice.choice(logs)
            for version in range(VERSIONS):
                fails = dice.random() < 0.6
                crashes = fails and kind < 0.5
                text = f"compiling case {case} with version {version}\n" + (log if crashes else "")
                table.writerow([case, "cc", version, int(crashes), text, 1, 1 + (fails and kind > 0.9)])


def main() -> None:
    arguments = parser(__doc__).parse_args()
    nub = Nub(arguments.nub, arguments.folder)
    nub.folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for runs in (10_000, 100_000, 200_000):
        shutil.rmtree(nub.folder / ".nub", ignore_errors=True)
        table = nub.folder / "runs.csv"
        write_table(table, runs)
        steps = [nub("import", "runs.csv"), nub("bugs"), nub("bugs")]
        times = [f"{step.cpu_seconds:.1f}" for step in steps]
        rows.append([runs, table.stat().st_size >> 20, *times, round(max(step.peak_megabytes for step in steps))])
    print_table(["runs", "CSV, MB", "import, CPU s", "first `bugs`", "next `bugs`", "peak MB"], rows)


if __name__ == "__main__":
    main()
