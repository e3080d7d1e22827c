"""Markdown tables: every case, and geometric means of the ratios between peers and nub."""

from collections.abc import Callable, Sequence
from statistics import geometric_mean

from cases import Case
from results import PEERS, Results, Row

MEASURES: dict[str, Callable[[Row], float]] = {
    "Script runs": lambda row: row.script_runs,
    "Tool runs": lambda row: row.tool_runs,
    "Tokens": lambda row: row.tokens,
    "CPU time": lambda row: row.cpu_s,
    "Wall time": lambda row: row.wall_s,
}
RIVALS = {
    "better of creduce, cvise": ("creduce", "cvise"),
    "treereduce": ("treereduce",),
    "shrinkray": ("shrinkray",),
}


def markdown(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(head, *rows, strict=True)]
    lines = [head, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def split(case: Case) -> str:
    return "held out" if case.held_out else "tuning"


def cell(row: Row | None) -> str:
    if row is None:
        return "-"
    note = "" if row.complete else " (unfinished)" if row.reproduces else " (lost the bug)"
    return f"{row.script_runs} / {row.tool_runs} / {row.tokens}{note}"


def by_case(cases: Sequence[Case], results: Results, jobs: int) -> str:
    reducers = [name for name in ("nub", *PEERS) if any((case.name, name, jobs) in results for case in cases)]
    rows = [[case.name, split(case), *(cell(results.get((case.name, r, jobs))) for r in reducers)] for case in cases]
    legend = "Script runs / tool runs / tokens. A dash is not measured; an unfinished run is a lower bound on runs."
    return f"{legend}\n\n{markdown(['Case', 'Set', *reducers], rows)}"


def comparison(cases: Sequence[Case], results: Results, jobs: int, rivals: Sequence[str]) -> list[str] | None:
    """The cells that compare nub with the best of `rivals`, measure by measure, where both finished."""
    pairs: list[tuple[Row, list[Row]]] = []
    for case in cases:
        ours, *theirs = (results.get((case.name, reducer, jobs)) for reducer in ("nub", *rivals))
        finished = [row for row in theirs if row and row.complete]
        if ours and ours.complete and finished:
            pairs.append((ours, finished))
    if not pairs:
        return None
    ratios = {
        name: [max(min(map(measure, theirs)), 0.1) / max(measure(ours), 0.1) for ours, theirs in pairs]
        for name, measure in MEASURES.items()
    }
    partial = sum(len(theirs) < len(rivals) for _, theirs in pairs)
    count = f"{len(pairs)} of {len(cases)}" + (f" ({partial} with one peer)" if partial else "")
    return [count, *(f"{geometric_mean(values):.2f}" for values in ratios.values()), f"{min(ratios['Tokens']):.2f}"]


def means(cases: Sequence[Case], results: Results, jobs: int) -> str:
    rows = []
    for title, rivals in RIVALS.items():
        for group in sorted({(case.kind, case.held_out) for case in cases}):
            members = [case for case in cases if (case.kind, case.held_out) == group]
            if cells := comparison(members, results, jobs, rivals):
                rows.append([title, members[0].kind, split(members[0]), *cells])
    if not rows:
        return "No case has a finished run of both nub and a peer."
    legend = "Geometric means of the peer's figure divided by nub's, over finished runs. Above 1, nub is ahead."
    return f"{legend}\n\n{markdown(['Against', 'Kind', 'Set', 'Cases', *MEASURES, 'Tokens, worst case'], rows)}"
