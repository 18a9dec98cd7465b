"""A comparison as the text of a file: CSV, Markdown, LaTeX or a self-contained HTML report."""

import base64
import html
import io
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ... import __version__
from .._result import Comparison
from . import plots as _plots
from . import text as _text
from .tables import summary_with_tests, tables

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1b1f24; background: #fff;
       max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin: 2rem 0 0; } p { color: #4a525b; margin-top: .25rem; }
.scroll { overflow-x: auto; } img { max-width: 100%; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .8rem; text-align: left; border-bottom: 1px solid #d8dde3; }
td:not(.key) { white-space: nowrap; } th { border-bottom: 2px solid #1b1f24; }
summary { cursor: pointer; margin-top: 1rem; }
"""


def renderer(path: Path) -> Callable[[Comparison], str]:
    """The function that makes the text for `path`. What it would lack is refused here."""
    match path.suffix.lower():
        case ".csv":
            return lambda result: _text.to_csv(summary_with_tests(result))
        case ".md":
            return lambda result: "\n".join(map(_text.to_markdown, tables(result).values()))
        case ".tex":
            return lambda result: "\n".join(map(_text.to_latex, tables(result).values()))
        case ".html" | ".htm":
            _plots.require_matplotlib()
            return _html
    raise ValueError(f"Cannot tell the format of {path}: end it in .csv, .md, .tex or .html.")


def _html(result: Comparison) -> str:
    parts = [f"<h2>{name}</h2>\n{_text.to_html(table)}" for name, table in tables(result).items()]
    if len(result.tests):
        parts.append(f"<details><summary>p-values</summary>{_p_values(result)}</details>")
    for heading, explanation, figure in _figures(result):
        parts.append(f"<h2>{heading}</h2>\n<p>{explanation}</p>\n{_image(figure, heading)}")
    title = html.escape(f"Comparison of {result.measure}")
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title><style>{_STYLE}</style></head>\n<body><h1>{title}</h1>",
            f"<p>ambilearn {__version__}. Every method ran on the same folds.</p>",
            *parts,
            "</body></html>\n",
        ]
    )


def _p_values(result: Comparison) -> str:
    rows = [
        [f"{test.dataset!s} {test.setting!s}", str(test.method), format(test.difference, "+.4f")]
        + [format(p_value, ".2g") for p_value in (test.p_value, test.corrected_p_value)]
        for test in result.tests.itertuples()
    ]
    header = ["data set", "against", "difference", "paired t-test", "corrected t-test"]
    caption = f"The mean of {result.reference} minus that of each method, with two-sided p-values."
    return _text.to_html(_text.Table(caption, header, rows, 2))


def _figures(result: Comparison) -> Iterator[tuple[str, str, "Figure"]]:
    details = result._details
    if _plots.ambiguity_panels(result):
        yield "Ambiguity", "The mean over folds as labels get worse.", _plots.plot_ambiguity(result)
    if _plots.sensitivity_panels(result):
        explanation = "The mean over folds, settings and any other swept parameter."
        yield "Parameter sensitivity", explanation, _plots.plot_sensitivity(result)
    if details.movements:
        explanation = "How far the label confidences moved in each round, in the first fold."
        yield "Convergence", explanation, _plots.draw_convergence(details.movements)
    if details.confidences:
        explanation = (
            "The first fold's training rows with several candidates, grouped by confidence. "
            "On the diagonal, a confidence is the chance of being right."
        )
        yield "Confidence and correctness", explanation, _plots.draw_confidence(details.confidences)
    if details.cooccurrences:
        explanation = "Of the rows with the label on the left, the share with the label below too."
        yield "Label co-occurrence", explanation, _plots.draw_cooccurrence(details.cooccurrences)


def _image(figure: "Figure", description: str) -> str:
    """As an image, an SVG shares no ids with the page and can run no script."""
    svg = io.BytesIO()
    # Text stays text, so the browser finds a font for any script that matplotlib's lacks.
    settings = {"svg.fonttype": "none", "svg.hashsalt": "ambilearn"}
    with _plots.require_matplotlib().rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator"]))
    data = base64.b64encode(svg.getvalue()).decode()
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{data}">'
