#!/usr/bin/env python3
"""Count the samples in which nub's parser and checker find no fault.

Each is read once preprocessed. One whose only directives are #include lines is also read as it stands.
"""

import argparse
import json
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

OTHER_DIRECTIVE = re.compile(rb"^[ \t]*#(?![ \t]*include\b)", re.MULTILINE)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="a folder of P4 programs, apart from those in folders named include")
    parser.add_argument("--nub", type=Path, required=True)
    parser.add_argument("--p4-include", type=Path, required=True)
    return parser.parse_args()


def fault(nub: Path, program: Path, flags: list[str]) -> str:
    """The mutator refuses a program with a syntax, name or type error, and names the first."""
    command = [str(nub), "--json", "mutate", "--seed=0", "--edits=0", *flags, str(program)]
    return str(json.loads(subprocess.run(command, capture_output=True, check=False).stdout).get("error", ""))


def main() -> None:
    args = arguments()
    flags = [f"-I{args.p4_include.resolve()}"]
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        whole = Path(scratch, "whole.p4")
        for sample in sorted(path for path in args.samples.rglob("*.p4") if "include" not in path.parent.parts):
            cpp = ["cc", "-E", "-P", "-undef", "-nostdinc", "-x", "assembler-with-cpp", *flags, sample, "-o", whole]
            if subprocess.run([str(word) for word in cpp], capture_output=True, check=False).returncode != 0:
                counts["cannot be preprocessed"] += 1
                print(f"{sample.name}: cannot be preprocessed", flush=True)
                continue
            forms = {"preprocessed": whole}
            if not OTHER_DIRECTIVE.search(sample.read_bytes()):
                forms["as it stands"] = sample
            for form, program in forms.items():
                found = fault(args.nub, program, flags)
                counts[f"{form}, {'with a fault' if found else 'clean'}"] += 1
                if found:
                    print(f"{sample.name}, {form}: {found}", flush=True)
    print("\n".join(f"{count} {what}" for what, count in sorted(counts.items())))


if __name__ == "__main__":
    main()
