"""The report's pictures, as plain HTML and SVG, so that they need no plotting library."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..._utils.types import Array, Floats, Indices
from .frame import text

# Paul Tol's "muted" colours and one more, which colour-blind readers can tell apart.
_COLOURS = "332288 cc6677 117733 88ccee ddcc77 882255 44aa99 999933 aa4499 e66100".split()  # noqa: SIM905
_MOST_CONFUSED = 25


def table(header: Sequence[str], rows: Iterable[Sequence[str]], kind: str = "") -> str:
    """The cells are HTML already."""
    head = "".join(f"<th>{name}</th>" for name in header)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    inner = f"<thead><tr>{head}</tr></thead>{body}"
    return f'<div class="scroll"><table class="{kind}">{inner}</table></div>'


def bar(share: float, label: str, kind: str = "") -> str:
    return (
        f'<span class="bar {kind}" style="width:{14 * np.nan_to_num(share):.2f}rem"></span>{label}'
    )


def class_counts(classes: Array, before: Floats, after: Floats) -> str:
    most = max(before.max(), after.max())
    rows = (
        [
            text(classes[n]),
            bar(before[n] / most, f"{before[n]:,.0f}", "before"),
            bar(after[n] / most, f"{after[n]:,.0f}"),
        ]
        for n in np.argsort(-after, kind="stable")
    )
    return table(["class", "before", "after"], rows)


def confusions(classes: Array, counts: Floats) -> str:
    """The diagonal is not shaded, or it would outshine the rest."""
    mixed = counts * (1 - np.eye(len(counts)))
    kept = np.sort(
        np.argsort(-(mixed.sum(axis=0) + mixed.sum(axis=1)), kind="stable")[:_MOST_CONFUSED]
    )
    head = "".join(f"<th>{text(classes[column])}</th>" for column in kept)
    lines = []
    for row in kept:
        shades = 0.6 * mixed[row] / (mixed.max() or 1)
        figures = [f"{count:,.0f}" if count > 0.5 else "" for count in counts[row]]
        cells = (
            f'<td style="background:rgba(31,95,191,{shades[n]:.2f})">{figures[n]}</td>'
            for n in kept
        )
        lines.append(f"<tr><th>{text(classes[row])}</th>{''.join(cells)}</tr>")
    header = f"<thead><tr><th>given ↓ answer →</th>{head}</tr></thead>"
    return f'<div class="scroll"><table class="matrix">{header}{"".join(lines)}</table></div>'


def sources(frame: pd.DataFrame) -> str:
    rows = (
        [
            text(str(name)),
            f"{votes:,.0f}",
            "" if pd.isna(accuracy) else bar(accuracy, f"{accuracy:.2f}"),
        ]
        for name, votes, accuracy in frame.sort_values("accuracy")[
            ["votes", "accuracy"]
        ].itertuples()
    )
    return table(["source", "votes", "estimated accuracy"], rows)


def scatter(
    points: Floats, labels: Indices, classes: Array, tips: list[str], links: list[Any]
) -> str:
    """A point with a link is ringed, and drawn last. The commonest classes get a colour."""
    spans = np.ptp(points, axis=0)
    places = (points - points.min(axis=0)) / np.where(spans > 0, spans, 1) * [860, 500] + 20
    common = np.argsort(-np.bincount(labels), kind="stable")[: min(len(set(labels)), len(_COLOURS))]
    colours = dict(zip(common.tolist(), _COLOURS, strict=False))
    dots = []
    for n in sorted(range(len(points)), key=lambda n: bool(links[n])):
        size = 'r="6" stroke="#000" stroke-width="2"' if links[n] else 'r="3.5" opacity="0.75"'
        dot = (
            f'<circle cx="{places[n, 0]:.0f}" cy="{places[n, 1]:.0f}" {size} '
            f'fill="#{colours.get(int(labels[n]), "bbb")}"><title>{text(tips[n])}</title></circle>'
        )
        dots.append(f'<a href="#{links[n]}">{dot}</a>' if links[n] else dot)
    named = [(text(classes[label]), colour) for label, colour in colours.items()]
    named += [("other classes", "bbb")] * (len(set(labels)) > len(colours))
    legend = "".join(
        f'<span><b style="color:#{colour}">●</b> {name}</span>' for name, colour in named
    )
    picture = (
        f'<svg viewBox="0 0 900 540" role="img" aria-label="Map of the rows">{"".join(dots)}</svg>'
    )
    return f'<p class="legend">{legend}</p>{picture}'
