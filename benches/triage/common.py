"""What the triage benchmarks share: running nub, making a git history, and printing tables."""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent


@dataclass
class Finished:
    document: dict[str, Any]
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


@dataclass
class Nub:
    program: Path
    folder: Path

    def __call__(self, *words: str) -> Finished:
        """CPU time includes the tools that nub runs."""
        began = time.monotonic()
        child = subprocess.Popen([self.program, "--json", *words], cwd=self.folder, stdout=subprocess.PIPE)
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        document = json.loads(output)
        if "error" in document:
            raise SystemExit(f"nub {words[0]}: {document['error']}")
        return Finished(document, usage.ru_utime + usage.ru_stime, time.monotonic() - began, usage.ru_maxrss / 1024)


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    result.add_argument("nub", type=lambda text: Path(text).resolve(), help="a release build of nub")
    result.add_argument("folder", type=lambda text: Path(text).resolve(), help="a scratch folder")
    return result


def write_files(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        if text.startswith("#!"):
            path.chmod(0o755)


def make_history(folder: Path, trees: Iterable[dict[str, str]]) -> list[str]:
    """A repository with one commit for each tree. Returns the commits, oldest first."""
    stream = ""
    for number, tree in enumerate(trees):
        stream += f"commit refs/heads/main\ncommitter nub <> {number + 1} +0000\ndata <<END\nChange {number}\nEND\ndeleteall\n"
        for name, text in tree.items():
            stream += f"M {'100755' if text.startswith('#!') else '100644'} inline {name}\ndata {len(text.encode())}\n{text}\n"
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], check=True)
    subprocess.run(["git", "-C", folder, "fast-import", "--quiet", "--force"], input=stream.encode(), check=True)
    return subprocess.check_output(["git", "-C", folder, "rev-list", "--reverse", "main"], text=True).split()


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in [heading, ["---"] * len(heading), *rows]:
        print("| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
    print(flush=True)
