#!/usr/bin/env python3
"""Run reducers on the benchmark's cases and print how they compare.

With no --run it only writes out the cases and prints what has been measured.
"""

import argparse
import shutil
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

import cases
import plot
import results
import table
import traces
from cases import Case
from results import PEERS, Results, Row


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
    parser.add_argument("--record", action="store_true", help="update the suite's committed rows and plot")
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


def measure_nub(args: argparse.Namespace, case: Case, nub: Path) -> Row:
    kept = traces.details(args.work / case.name, args.jobs)
    row = measure(args, case, str(traces.wrapper(nub, kept)))
    if row.finished:
        traces.save_curve(nub, kept)
    return row


def report(args: argparse.Namespace, chosen: list[Case], measured: Results) -> None:
    print(table.by_case(chosen, measured, args.jobs), table.means(chosen, measured, args.jobs), sep="\n\n")
    panels = []
    for kind in sorted({case.kind for case in chosen}):
        names = [case.name for case in chosen if case.kind == kind]
        traced = [kept for name in names if traces.curve(kept := traces.details(args.work / name, args.jobs))]
        if traced:
            print(f"\nnub's runs by pass, over {len(traced)} {kind} cases.\n\n{traces.by_pass(traced)}")
        rows = [row for row in measured.values() if row.case in names and row.jobs == args.jobs]
        panels.append(plot.Panel(cases.KINDS[kind], [traces.curve(kept) for kept in traced], rows))
    picture = (cases.SUITES[args.suite] if args.record else args.work) / "plot.svg"
    picture.write_text(plot.svg(panels))
    print(f"Size against tool runs: {picture}", file=sys.stderr)


def main() -> None:
    args = arguments()
    args.work = args.work.resolve()
    chosen = select(args.suite, args.cases)
    committed = cases.SUITES[args.suite] / "results.csv"
    files = [args.shared / "reduce" / "peers.csv", committed, args.work / "peers.csv", args.work / "nub.csv"]
    for reducer in args.run:
        if not shutil.which("treereduce-c" if reducer == "treereduce" else reducer):
            sys.exit(f"cannot find the program {reducer}")
    for case in chosen:
        cases.materialise(case, args.shared, args.work, args.p4_include)
    for reducer in args.run:
        for case in chosen:
            if reducer not in PEERS:
                results.append(args.work / "nub.csv", [measure_nub(args, case, Path(shutil.which(reducer) or reducer))])
            elif args.again or (case.name, reducer, args.jobs) not in results.read(files):
                results.append(args.work / "peers.csv", [measure(args, case, reducer)])
    measured = results.read(files)
    report(args, chosen, measured)
    if args.record:
        names = {case.name for case in cases.load(args.suite)}
        results.write(committed, {key: row for key, row in measured.items() if row.case in names})


if __name__ == "__main__":
    main()
