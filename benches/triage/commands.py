#!/usr/bin/env python3
"""Times every command on a small input, a usual one and ten times that. Needs gcc, clang, git and z3.

The tool under test is `grep` wherever it can be, so that the time is nub's own.
"""

import csv
import random
import shutil
from collections.abc import Callable
from pathlib import Path

from common import HERE, Finished, Nub, make_history, parser, print_table, write_files

VERSIONS = 5
TOOL = """#!/bin/sh
case $* in *--no-fold*) exit 0; esac
grep -q ' % 7' "$1" || exit 0
echo 'fatal error: error in backend: cannot select: %3:_(s32) = G_UREM %1:_, %2:_ (in function: main)'
exit 1
"""
PROFILE = """[tools.cc]
program = "./cc"
switches.folding = "--no-fold"
steps = [{ name = "compilation", run = "{program} {source} {flags}" }]
"""
Timings = dict[str, Finished]


def c_program(functions: int, dice: random.Random, fails: bool = True) -> str:
    """About 250 bytes for each function. One of them holds what the tool crashes on."""

    def term() -> str:
        return f"(cell[{dice.randrange(16)}] {dice.choice('+-*^|&')} x * {dice.randrange(3, 999)}u)"

    culprit = dice.randrange(functions) if fails else -1
    text = "int printf(const char *, ...);\nunsigned cell[16];\n"
    for number in range(functions):
        text += f"unsigned step{number}(unsigned x) {{\n  for (int i = 0; i < 3; i++)\n    x += {term()};\n"
        text += f"  if ({term()} > {term()})\n    cell[{dice.randrange(16)}] = {term()} ^ {term()};\n"
        text += f"  return x{' % 7' * (number == culprit)};\n}}\n"
    calls = "".join(f"  x += step{number}(x);\n" for number in range(functions))
    return f'{text}int main(void) {{\n  unsigned x = 1;\n{calls}  printf("%u\\n", x);\n  return 0;\n}}\n'


def write_table(folder: Path, runs: int) -> None:
    """Every run has a log of its own, from the corpus. Half of the cases crash in some versions."""
    samples = [log.read_text(errors="replace") for log in sorted((HERE / "../../corpus").rglob("*.log"))]
    logs = [sample.split("\n\n", 1)[-1] for sample in samples if "outcome: crash" in sample.split("\n\n")[0]]
    dice = random.Random(1)
    with (folder / "runs.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["case", "tool", "version", "exit", "log", "expected", "actual", "source"])
        for case in range(runs // VERSIONS):
            kind, log, source = dice.random(), dice.choice(logs), f"cases/{case}.c"
            write_files(folder, {source: c_program(8, dice)})
            for version in range(VERSIONS):
                fails = dice.random() < 0.6
                crashes = fails and kind < 0.5
                text = f"compiling case {case} with version {version}\n" + (log if crashes else "")
                table.writerow([case, "other", version, int(crashes), text, 1, 1 + (fails and kind > 0.9), source])


def stored_runs(nub: Nub, runs: int) -> Timings:
    write_table(nub.folder, runs)
    timings = {"import": nub("import", "runs.csv"), "bugs, first": nub("bugs"), "bugs, again": nub("bugs")}
    bug = timings["bugs, again"].document["bugs"][0]["id"]
    return timings | {
        "bugs ID": nub("bugs", bug),
        "bugs status": nub("bugs", "status", bug, "reported"),
        "export": nub("export", bug, "exported"),
        "report": nub("report", "--out", "report"),
        "gc": nub("gc"),
    }


def cases(nub: Nub, count: int) -> Timings:
    dice = random.Random(2)
    write_files(nub.folder, {f"cases/{case}.c": c_program(8, dice, case % 5 == 0) for case in range(count)})
    return {
        "run": nub("run", "cases", "--tool", "cc"),
        "triage --dry-run": nub("triage", "--dry-run"),
        "triage": nub("triage"),
    }


def c_functions(nub: Nub, functions: int) -> Timings:
    write_files(nub.folder, {"case.c": c_program(functions, random.Random(3))})
    timings = {
        "check": nub("check", "case.c"),
        "blame": nub("blame", "case.c", "--tool", "cc"),
        "reduce": nub("reduce", "--n=1", "case.c", "--tool", "cc"),
    }
    return timings | {"replay": nub("replay", timings["reduce"].document["trace"])}


def commits(nub: Nub, count: int) -> Timings:
    write_files(nub.folder, {"case.c": c_program(8, random.Random(4))})
    trees = ({"cc": TOOL if commit > count // 3 else "#!/bin/sh\n", "n": str(commit)} for commit in range(count))
    first, *_, last = make_history(nub.folder / "repo", trees)
    history = ["--repo", "repo", "--build", "true", "--from", first, "--to", last]
    return {"bisect": nub("bisect", "case.c", *history, "--", "{build}/cc", "case.c")}


def p4_tables(nub: Nub, count: int) -> Timings:
    def program(tripled: str) -> str:
        dice = random.Random(5)
        fields = "".join(f"bit<16> f{field}; " for field in range(32))
        text = f"match_kind {{ exact }}\nstruct S {{ {fields}}}\ncontrol C(inout S s) {{\n"
        for table in range(count):
            key, target, source = (f"s.f{dice.randrange(32)}" for _ in range(3))
            text += f"action a{table}(bit<16> v) {{ {target} = v + {tripled.format(source)}; }}\n"
            text += f"table t{table} {{ key = {{ {key} : exact; }} actions = {{ a{table}; }} "
            text += f"default_action = a{table}(0); }}\n"
        text += "apply {\n" + "".join(f"if (s.f{table % 32} != 0) t{table}.apply();\n" for table in range(count))
        return text + "s.f0 = s.f1 % 7; } }\ncontrol Stage(inout S s);\npackage Top(Stage c);\nTop(C()) main;\n"

    write_files(nub.folder, {"before.p4": program("{0} * 3"), "after.p4": program("({0} * 4 - {0})")})
    return {
        "validate": nub("validate", "before.p4", "after.p4"),
        "mutate": nub("mutate", "--seed=1", "before.p4"),
        "reduce": nub("reduce", "--n=1", "before.p4", "--tool", "cc"),
    }


INPUTS: dict[str, tuple[Callable[[Nub, int], Timings], int, int]] = {
    "stored runs": (stored_runs, 100, 30_000),
    "cases": (cases, 10, 1000),
    "C functions": (c_functions, 4, 400),
    "commits": (commits, 10, 10_000),
    "P4 tables": (p4_tables, 2, 100),
}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--inputs", nargs="+", choices=INPUTS, default=INPUTS)
    arguments = options.parse_args()
    nub = Nub(arguments.nub, arguments.folder / "commands")
    rows = []
    for unit in arguments.inputs:
        measure, small, usual = INPUTS[unit]
        sizes, columns = (small, usual, 10 * usual), []
        for size in sizes:
            shutil.rmtree(nub.folder, ignore_errors=True)
            write_files(nub.folder, {"cc": TOOL, "nub.toml": PROFILE})
            columns.append(measure(nub, size))
        label = f"{' / '.join(f'{size:,}' for size in sizes)} {unit}"
        for command in columns[0]:
            seconds = [f"{column[command].cpu_seconds:.2f}" for column in columns]
            rows.append([label, f"`{command}`", *seconds, f"{columns[-1][command].peak_megabytes:.0f}"])
            label = ""
    print_table(["Input", "Command", "Small, CPU s", "Usual", "Ten times", "Peak MB"], rows)


if __name__ == "__main__":
    main()
