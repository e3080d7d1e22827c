#!/usr/bin/env python3
"""Measure what share of nub's candidates a real p4test accepts.

Each sample that the compiler accepts is reduced under a test that wants it accepted and wants three of its names,
chosen at random, to stay. So the candidates are those of real reductions, from the first to the last.
"""

import argparse
import random
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

ACCEPTED = "accepted"


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="a folder of P4 programs")
    parser.add_argument("--nub", type=Path, required=True)
    parser.add_argument("--p4test", type=Path, required=True)
    parser.add_argument("--p4-include", type=Path, required=True)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="copy rejected candidates and their logs here")
    return parser.parse_args()


def test_script(args: argparse.Namespace, names: list[str], folder: Path) -> str:
    compiler = shlex.join([str(args.p4test.resolve()), f"-I{args.p4_include.resolve()}", "input.p4"])
    return f"""#!/bin/sh
ulimit -v 8000000
if ! GC_MARKERS=1 timeout 20 {compiler} >tool.log 2>&1; then
    echo rejected >>{shlex.quote(str(folder / "verdicts"))}
    cat tool.log input.p4 >{shlex.quote(str(folder / "rejected"))}/$$.txt
    exit 1
fi
echo {ACCEPTED} >>{shlex.quote(str(folder / "verdicts"))}
{" && ".join(f"grep -qw {name} input.p4" for name in names)}
"""


def verdicts(args: argparse.Namespace, sample: Path, chooser: random.Random) -> list[str]:
    """One word for each candidate; none if the compiler rejects the sample."""
    code = re.sub(r"/\*.*?\*/|//[^\n]*|#[^\n]*", "", sample.read_text(errors="replace"), flags=re.DOTALL)
    names = sorted(set(re.findall(r"\b[A-Za-z]\w{2,}", code)))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "rejected").mkdir()
        shutil.copyfile(sample, folder / "input.p4")
        test = folder / "test.sh"
        test.write_text(test_script(args, chooser.sample(names, min(3, len(names))), folder))
        test.chmod(0o755)
        command = ["env", f"P4C_16_INCLUDE_PATH={args.p4_include.resolve()}", str(args.nub.resolve()), "reduce"]
        done = subprocess.run([*command, "--n", "1", test, "input.p4"], cwd=folder, capture_output=True, check=False)
        if done.returncode != 0:
            return []
        if args.keep:
            shutil.copytree(folder / "rejected", args.keep / sample.stem, dirs_exist_ok=True)
        # The first and last tests are of the original and the result.
        return (folder / "verdicts").read_text().split()[1:-1]


def main() -> None:
    args = arguments()
    chooser = random.Random(args.seed)
    samples = sorted(args.samples.glob("*.p4"))
    chooser.shuffle(samples)
    measured: list[list[str]] = []
    for sample in samples:
        if len(measured) < args.count and (words := verdicts(args, sample, chooser)):
            measured.append(words)
            print(f"{sample.name}: {words.count(ACCEPTED)} of {len(words)}", flush=True)
    accepted, total = sum(words.count(ACCEPTED) for words in measured), sum(map(len, measured))
    print(f"{len(measured)} programs: {accepted} of {total} candidates accepted, {accepted / max(total, 1):.1%}")


if __name__ == "__main__":
    main()
