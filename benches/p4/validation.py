#!/usr/bin/env python3
"""Measure `nub validate` on the v1model programs in a folder of samples.

passes:  validate each pass of a real p4test, and report differences that differences.toml does not explain.
packets: run each sample's own packet test on nub's model.
derived: derive a packet test for each sample that has one of its own.
mutants: validate each pass on mutants of the samples that have packet tests.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

EXPLAINED = tomllib.loads((Path(__file__).parent / "differences.toml").read_text())
NOT_COMPILED = "not compiled"
TOTALLED = ("pairs", "packets", "compared_digits", "undefined_digits")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["passes", "packets", "derived", "mutants"])
    parser.add_argument("samples", type=Path)
    parser.add_argument("--nub", type=Path, required=True)
    parser.add_argument("--p4-include", type=Path, help="for all but `passes`; the p4test on PATH finds its own")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth sample")
    parser.add_argument("--keep", type=Path, help="write the mutants here")
    return parser.parse_args()


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def ask(nub: Path, *words: str | Path) -> dict[str, object]:
    done = subprocess.run([nub, "--json", *words], capture_output=True, check=False)
    answer: dict[str, object] = json.loads(done.stdout)
    return answer


def questions(args: argparse.Namespace, scratch: Path) -> Iterator[tuple[Path, list[str | Path]]]:
    """Each program, with the rest of its `nub validate` command."""
    samples = [path for path in sorted(args.samples.glob("*.p4")) if b"v1model" in path.read_bytes()]
    tested = [path for path in samples if path.with_suffix(".stf").exists()]
    include = f"-I{args.p4_include}"
    for seed, sample in enumerate((samples if args.measure == "passes" else tested)[:: args.every]):
        if args.measure == "packets":
            yield sample, [sample.with_suffix(".stf"), include]
        elif args.measure == "derived":
            yield sample, ["--packets", include]
        elif args.measure == "passes":
            yield sample, ["--tool", "p4test"]
        elif text := ask(args.nub, "mutate", sample, include, f"--seed={seed}").get("program"):
            mutant = (args.keep or scratch) / f"mutant-{sample.name}"
            mutant.write_text(str(text))
            yield mutant, ["--tool", "p4test", f"-I{args.samples}"]


def describe(name: str, answer: dict[str, object]) -> tuple[str, str]:
    """A word to count, and what else to print."""
    if "error" in answer:
        return NOT_COMPILED if "did not compile" in str(answer["error"]) else "error", str(answer["error"])
    if "is_exhaustive" in answer:
        return "every path" if answer["is_exhaustive"] else "some paths", f"{answer['packets']} packets"
    if guilty := answer.get("pass"):
        return "differs", f"{guilty}: {EXPLAINED.get(str(guilty), {}).get(name, 'NOT EXPLAINED')}"
    return str(answer["verdict"]), str(answer.get("reason") or answer.get("disagreements") or "")


def main() -> None:
    args = arguments()
    if args.measure != "passes" and args.p4_include is None:
        sys.exit(f"{args.measure} needs --p4-include")
    counts: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    times: list[float] = []
    with tempfile.TemporaryDirectory() as scratch:
        for program, words in questions(args, Path(scratch)):
            start = cpu_seconds()
            answer = ask(args.nub, "validate", program, *words)
            word, detail = describe(program.stem, answer)
            totals.update({key: int(str(answer[key])) for key in TOTALLED if key in answer})
            counts[word] += 1
            if word != NOT_COMPILED:
                times.append(cpu_seconds() - start)
            print(f"{program.stem}: {word}, {cpu_seconds() - start:.2f} s  {detail}".rstrip(), flush=True)
    for counter in (counts, totals):
        print(", ".join(f"{count} {word}" for word, count in counter.most_common()))
    print(f"CPU seconds with all child processes: median {statistics.median(times):.2f}, most {max(times):.1f}")


if __name__ == "__main__":
    main()
