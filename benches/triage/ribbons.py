#!/usr/bin/env python3
"""Checks that `nub bisect` on the installed clangs gives the ribbons of an imported campaign. Needs csmith."""

import subprocess
import sys
from pathlib import Path

from common import Nub, parser, print_table, write_files

FLAGS = {"clang-gisel": "-O1 -mllvm -global-isel", "clang-m68k": "-O2 --target=m68k", "clang-bpf": "-O1 --target=bpf"}


def profile(tool: str, versions: list[str]) -> str:
    listed = ", ".join(f'{{ name = "{name}", program = "clang-{name}" }}' for name in versions)
    return f"""[tools.{tool}]
program = "clang"
flags = "{FLAGS[tool]}"
versions = [{listed}]
steps = [{{ name = "compilation", run = "{{program}} {{flags}} -w -fno-crash-diagnostics -S {{source}}", timeout = "20s" }}]
"""


def main() -> None:
    options = parser(__doc__)
    options.add_argument(
        "bench", type=lambda text: Path(text).resolve(), help="holds generate.py and campaign/runs.csv"
    )
    options.add_argument("--each", type=int, help="only this many cases of each ribbon of each tool")
    arguments = options.parse_args()
    nub = Nub(arguments.nub, arguments.folder)
    nub.folder.mkdir(parents=True, exist_ok=True)
    nub("import", str(arguments.bench / "campaign/runs.csv"))
    overview = nub("bugs").document
    versions = {tool: [tally["version"] for tally in overview["tools"] if tally["tool"] == tool] for tool in FLAGS}
    write_files(nub.folder, {"nub.toml": "\n".join(profile(tool, versions[tool]) for tool in FLAGS)})
    cases: dict[tuple[str, str], set[str]] = {}
    for bug in overview["bugs"] + overview["unsorted"]:
        for failure in bug["failures"]:
            cases.setdefault((bug["tool"], failure["pattern"]), set()).add(failure["case"])
    rows = []
    for (tool, ribbon), names in sorted(cases.items()):
        found = {}
        for name in sorted(names)[: arguments.each]:
            kind, seed = name.split("-")
            source = subprocess.check_output([sys.executable, arguments.bench / "generate.py", seed, kind], text=True)
            write_files(nub.folder, {f"{name}.c": source})
            found[name] = nub("bisect", f"{name}.c", "--tool", tool, "--retries", "0").document["ribbon"]
        others = [f"{name}: {own}" for name, own in found.items() if own != ribbon]
        rows.append([tool, ribbon, len(names), len(found), len(found) - len(others), ", ".join(others)])
    print_table(["tool", "ribbon", "cases", "bisected", "the same", "others"], rows)


if __name__ == "__main__":
    main()
