"""Tables and figures as one self-contained HTML page."""

import base64
import html
import io
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import pandas as pd

from ... import __version__
from .plots import require_matplotlib
from .text import to_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1b1f24; background: #fff;
       max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin: 2rem 0 0; } p { color: #4a525b; margin-top: .25rem; }
.scroll { overflow-x: auto; } img { max-width: max(100%, 44rem); }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .8rem; text-align: left; border-bottom: 1px solid #d8dde3; }
td:not(.key), td:first-child { white-space: nowrap; } th { border-bottom: 2px solid #1b1f24; }
.scroll + p { margin-top: 1.25rem; } tbody tr:hover { background: #f2f5f8; }
td.key:nth-child(3) { min-width: 20rem; } summary { cursor: pointer; margin-top: 1rem; }
"""


def page(
    title: str,
    tables: Mapping[str, pd.DataFrame],
    p_values: pd.DataFrame,
    figures: Iterable[tuple[str, str, "Figure"]],
) -> str:
    parts = [
        f"<h2>{name}</h2>\n" * (not table.attrs.get("continued")) + to_html(table)
        for name, table in tables.items()
    ]
    if len(p_values):
        parts.append(f"<details><summary>p-values</summary>{to_html(p_values)}</details>")
    for heading, explanation, figure in figures:
        parts.append(f"<h2>{heading}</h2>\n<p>{explanation}</p>\n{_image(figure, heading)}")
    title = html.escape(title)
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title><style>{_STYLE}</style></head>\n<body><h1>{title}</h1>",
            f"<p>ambilearn {__version__}</p>",
            *parts,
            "</body></html>\n",
        ]
    )


def _image(figure: "Figure", description: str) -> str:
    """As an image, an SVG shares no ids with the page and can run no script."""
    svg = io.BytesIO()
    # Text stays text, so the browser finds a font for any script that matplotlib's lacks.
    settings = {"svg.fonttype": "none", "svg.hashsalt": "ambilearn"}
    with require_matplotlib().rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator"]))
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
    return f'<div class="scroll"><img alt="{description}" src="{source}"></div>'
