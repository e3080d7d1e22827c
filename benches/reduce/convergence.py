#!/usr/bin/env python3
"""Reduce several programs for each of a campaign's commonest crashes, and count how often they end as the same text."""

import argparse
import csv
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from table import markdown

FLAGS = {"clang-gisel": "-O1 -mllvm -global-isel", "clang-m68k": "-O2 --target=m68k", "clang-bpf": "-O1 --target=bpf"}
OPCODE = re.compile(r"error in backend: .*?= (\w+)")


def reduced(nub: Path, shared: Path, case: str, command: str) -> str:
    profile, seed = case.split("-")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "input.c")
        source.write_bytes(subprocess.check_output([sys.executable, shared / "generate.py", seed, profile]))
        arguments = ["reduce", "--n=1", "input.c", "--", *command.split(), "-w", "-S", "input.c"]
        subprocess.run([nub, *arguments], cwd=folder, capture_output=True, check=True)
        return " ".join(source.read_text().split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder with generate.py and campaign/")
    parser.add_argument("nub", type=Path)
    parser.add_argument("--bugs", type=int, default=4)
    parser.add_argument("--programs", type=int, default=5, help="for each bug")
    args = parser.parse_args()
    failures: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    with (args.shared / "campaign" / "runs.csv").open(newline="") as file:
        for run in csv.DictReader(file):
            if opcode := OPCODE.search(run["log"]):
                failures[f"clang-{run['version']} {FLAGS[run['tool']]}", opcode[1]].append(run["case"])
    commonest = {key[1]: key[0] for key in sorted(failures, key=lambda key: len(failures[key]))}
    ranked = sorted(commonest.items(), key=lambda item: -len(failures[item[1], item[0]]))
    rows = []
    for name, command in ranked[: args.bugs]:
        chosen = failures[command, name][: args.programs]
        texts = Counter(reduced(args.nub.resolve(), args.shared.resolve(), case, command) for case in chosen)
        print(name, *(f"  {count} x {text}" for text, count in texts.most_common()), sep="\n", file=sys.stderr)
        shared_texts = sum(count for count in texts.values() if count > 1)
        rows.append([f"`{name}`", str(len(chosen)), str(len(texts)), str(shared_texts)])
    print(markdown(["Crash", "Programs", "Different results", "Results equal to another"], rows))


if __name__ == "__main__":
    main()
