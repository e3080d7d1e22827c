#!/usr/bin/env python3
"""Counts the builds that bisecting 200 cases from 10 bugs in 1,000 commits takes, beside `git bisect run`."""

import random
import subprocess
from pathlib import Path

from common import Nub, make_history, parser, print_table, write_files

COMMITS, BUGS, CASES = 1000, 10, 200
# A case is the name of its bug, and the compiler fails on the names that it lists.
COMPILER = '#!/bin/sh\nread -r bug rest <"$1"\ncase " {} " in *" $bug "*) echo "error: cannot compile"; exit 1; esac\n'


def git_bisect(folder: Path, old: str, new: str, case: str, new_fails: bool) -> list[str]:
    """The commits that `git bisect run` tests, each of which it would build."""
    log = folder / "tested"
    log.write_text("")
    test = f'git rev-parse HEAD >>"$0"; {"" if new_fails else "!"} ./cc "$1"'
    for words in (["start", new, old], ["run", "sh", "-c", test, str(log), str(folder / case)], ["reset"]):
        subprocess.run(["git", "-C", folder / "history", "bisect", *words], check=True, capture_output=True)
    return log.read_text().split()


def measure(nub: Nub, seed: int, both_ends: bool) -> list[object]:
    dice = random.Random(seed)
    lives = [
        sorted(dice.sample(range(1, COMMITS), 2)) if both_ends else [0, dice.randrange(1, COMMITS)] for _ in range(BUGS)
    ]
    alive = [
        [f"bug{bug}" for bug, (start, end) in enumerate(lives) if start <= commit < end] for commit in range(COMMITS)
    ]
    commits = make_history(nub.folder / "history", ({"cc": COMPILER.format(" ".join(bugs))} for bugs in alive))
    subprocess.run(["git", "-C", nub.folder / "history", "reset", "--quiet", "--hard"], check=True)
    cases = {f"{case}.c": case % BUGS for case in range(CASES)}
    write_files(nub.folder, {name: f"bug{bug} {name}\n" for name, bug in cases.items()})

    history = ["--repo", "history", "--build", "true", "--from", commits[0], "--to", commits[-1]]
    found = nub(
        "bisect", *cases, *history, *([] if both_ends else ["--only", "fixed"]), "--", "{build}/cc", "{file}"
    ).document
    right = 0
    for answer in found["cases"]:
        start, end = lives[cases[answer["case"]]]
        right += (answer["introduced"], answer["fixed"]) == (commits[start] if both_ends else None, commits[end])

    # The cases of one bug take the same path. git is told a failing commit, which nub has to find.
    tested: list[str] = []
    for bug, (start, end) in enumerate(lives):
        failing = commits[dice.randrange(start, end) if both_ends else 0]
        tested += git_bisect(nub.folder, failing, commits[-1], f"{bug}.c", new_fails=False)
        tested += git_bisect(nub.folder, commits[0], failing, f"{bug}.c", new_fails=True) if both_ends else []
    ends = "both" if both_ends else "correcting"
    return [ends, seed, right, found["builds"], found["runs"], len(tested) * CASES // BUGS, len(set(tested))]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--histories", type=int, default=3)
    arguments = options.parse_args()
    trials = [(seed, both) for both in (False, True) for seed in range(arguments.histories)]
    rows = [measure(Nub(arguments.nub, arguments.folder / f"{seed}-{both}"), seed, both) for seed, both in trials]
    print_table(
        ["commits sought", "history", "cases right", "nub builds", "nub runs", "git builds", "git with a cache"], rows
    )


if __name__ == "__main__":
    main()
