"""An SVG plot of size against tool runs, on logarithmic axes, with one panel for each kind of case."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, log10

from results import Row
from traces import Curve

COLOURS = {"nub": "#0072b2", "creduce": "#d55e00", "cvise": "#e69f00", "treereduce": "#009e73", "shrinkray": "#cc79a7"}
WIDTH, HEIGHT, MARGIN = 340, 280, 64


@dataclass(frozen=True)
class Panel:
    title: str
    curves: Sequence[Curve]
    rows: Sequence[Row]


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def dot(x: float, y: float, colour: str, filled: bool, title: str) -> str:
    paint = f'stroke="{colour}" fill="{colour if filled else "white"}"'
    return f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3.5" {paint}><title>{title}</title></circle>'


def draw(panel: Panel, run_decades: int, token_decades: int) -> list[str]:
    def x(runs: int) -> float:
        return log10(max(runs, 1)) / run_decades * WIDTH

    def y(tokens: int) -> float:
        return HEIGHT - (log10(max(tokens, 10)) - 1) / (token_decades - 1) * HEIGHT

    parts = [
        text(WIDTH / 2, -12, panel.title),
        text(WIDTH / 2, HEIGHT + 36, "tool runs"),
        text(-6, -12, "tokens", "end"),
    ]
    for runs in (10**decade for decade in range(run_decades + 1)):
        parts += [f'<path d="M{x(runs):.0f} 0V{HEIGHT}" stroke="#ddd"/>', text(x(runs), HEIGHT + 18, f"{runs:,}")]
    for tokens in (10**decade for decade in range(1, token_decades + 1)):
        parts += [
            f'<path d="M0 {y(tokens):.0f}H{WIDTH}" stroke="#ddd"/>',
            text(-6, y(tokens) + 4, f"{tokens:,}", "end"),
        ]
    for curve in panel.curves:
        stairs = "".join(f"H{x(runs):.0f}V{y(tokens):.0f}" for runs, tokens in curve)
        paint = f'fill="none" stroke="{COLOURS["nub"]}" opacity="0.4"'
        parts.append(f'<path d="M0 {y(curve[0][1]):.0f}{stairs}" {paint}/>')
    return parts + [dot(x(r.tool_runs), y(r.tokens), COLOURS[r.reducer], r.complete, r.case) for r in panel.rows]


def svg(panels: Sequence[Panel]) -> str:
    points = [(row.tool_runs, row.tokens) for panel in panels for row in panel.rows]
    points += [point for panel in panels for curve in panel.curves for point in curve]
    run_decades, token_decades = (ceil(log10(max(axis))) for axis in zip((100, 100), *points, strict=True))
    width, height = max(len(panels), 2) * (WIDTH + MARGIN) + MARGIN, HEIGHT + 2 * MARGIN
    size = f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12"'
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', '<rect width="100%" height="100%" fill="white"/>']
    for column, panel in enumerate(panels):
        origin = f"{MARGIN + column * (WIDTH + MARGIN)} {MARGIN / 2:.0f}"
        parts += [f'<g transform="translate({origin})">', *draw(panel, run_decades, token_decades), "</g>"]
    legend = [(name, colour, True) for name, colour in COLOURS.items()] + [("unfinished", "#555", False)]
    for column, (name, colour, filled) in enumerate(legend):
        left = MARGIN + column * 110
        parts += [dot(left, height - 24, colour, filled, name), text(left + 10, height - 20, name, "start")]
    return "\n".join([*parts, "</svg>", ""])
