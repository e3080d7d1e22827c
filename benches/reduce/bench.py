#!/usr/bin/env python3
"""Run reducers on the benchmark's cases and print how they compare.

With no --run it only writes out the cases and prints what has been measured.
"""

import argparse
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

import cases
import results
import table
from cases import Case
from results import PEERS, Row


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder with measure.py, generate.py and reduce/")
    parser.add_argument("work", type=Path, help="a folder outside the checkout, for the cases and new rows")
    parser.add_argument("--suite", choices=cases.SUITES, default="c")
    parser.add_argument("--run", nargs="+", default=[], metavar="REDUCER", help=f"{', '.join(PEERS)} or a nub binary")
    parser.add_argument("--cases", nargs="+", default=["*"], metavar="GLOB", help="names, `tuning` or `held-out`")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--limit", type=float, default=1500, help="seconds for one reduction")
    parser.add_argument("--again", action="store_true", help="also rerun peers that already have a row")
    parser.add_argument("--p4-include", type=Path, help="p4include/ of the p4c whose p4test is $P4TEST")
    parser.add_argument("--record", action="store_true", help="update the suite's committed results")
    return parser.parse_args()


def select(suite: str, patterns: list[str]) -> list[Case]:
    known = cases.load(suite)
    chosen: list[Case] = []
    for pattern in patterns:
        found = [c for c in known if fnmatch(c.name, pattern) or pattern == ("held-out" if c.held_out else "tuning")]
        if not found:
            sys.exit(f"no case matches {pattern}")
        chosen += sorted(found, key=lambda case: case.kind)
    return list(dict.fromkeys(chosen))


def measure(args: argparse.Namespace, case: Case, reducer: str) -> Row:
    folder = args.work / case.name
    keep = (folder / Path(reducer).name).with_suffix(Path(case.input_name).suffix)
    options = [f"--jobs={args.jobs}", f"--limit={args.limit}", f"--keep={keep}"]
    line = subprocess.check_output([sys.executable, args.shared / "measure.py", folder, reducer, *options], text=True)
    print(line, end="", file=sys.stderr)
    return results.parse(line.strip().split(","))


def main() -> None:
    args = arguments()
    args.work = args.work.resolve()
    chosen = select(args.suite, args.cases)
    committed = cases.SUITES[args.suite] / "results.csv"
    files = [args.shared / "reduce" / "peers.csv", committed, args.work / "peers.csv", args.work / "nub.csv"]
    for case in chosen:
        cases.materialise(case, args.shared, args.work, args.p4_include)
    for reducer in args.run:
        for case in chosen:
            if args.again or (case.name, reducer, args.jobs) not in results.read(files):
                results.append(args.work / "peers.csv", [measure(args, case, reducer)])
    measured = results.read(files)
    print(table.by_case(chosen, measured, args.jobs), table.means(chosen, measured, args.jobs), sep="\n\n")
    if args.record:
        names = {case.name for case in cases.load(args.suite)}
        results.write(committed, {key: row for key, row in measured.items() if row.case in names})


if __name__ == "__main__":
    main()
