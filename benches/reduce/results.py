"""Rows of measurements, in the columns that measure.py prints."""

import csv
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from pathlib import Path

PEERS = ("creduce", "cvise", "treereduce", "shrinkray")


@dataclass(frozen=True)
class Row:
    case: str
    reducer: str
    jobs: int
    finished: bool
    reproduces: bool
    tool_runs: int
    script_runs: int
    tokens: int
    bytes: int
    cpu_s: float
    wall_s: float

    @property
    def complete(self) -> bool:
        return self.finished and self.reproduces


Results = dict[tuple[str, str, int], Row]
"""By case, reducer and number of jobs."""

COLUMNS = [field.name for field in fields(Row)]


def parse(cells: list[str]) -> Row:
    case, reducer, jobs, finished, reproduces, tool_runs, script_runs, tokens, size, cpu_s, wall_s = cells
    counts = int(tool_runs), int(script_runs), int(tokens), int(size)
    return Row(case, reducer, int(jobs), finished == "True", reproduces == "True", *counts, float(cpu_s), float(wall_s))


def read(paths: Iterable[Path]) -> Results:
    """A later row replaces an earlier one. Missing files are empty."""
    lines = [line for path in paths if path.exists() for line in path.read_text().splitlines()[1:]]
    return {(row.case, row.reducer, row.jobs): row for row in map(parse, csv.reader(lines))}


def append(path: Path, rows: Iterable[Row]) -> None:
    with path.open("a", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        if file.tell() == 0:
            writer.writerow(COLUMNS)
        writer.writerows(map(astuple, rows))


def write(path: Path, results: Results) -> None:
    path.unlink(missing_ok=True)
    append(path, (results[key] for key in sorted(results)))
