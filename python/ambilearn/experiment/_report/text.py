"""Tables as Markdown and LaTeX, in which users' text stays text."""

import html
import re
from collections.abc import Callable
from dataclasses import replace

from .layout import LONG_CELL, TextTable

# Characters and lines: a wide screen, and the text block of LaTeX's article class in a small font.
SCREEN, LATEX_PAGE = (130, None), (78, 36)
_LATEX = str.maketrans(
    {character: rf"\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        # At the start of a row, these would be read as part of the \\ before them.
        "[": "{[}",
        "*": "{*}",
        "±": r"$\pm$",
        "•": r"$\bullet$",
        "◦": r"$\circ$",
    }
)


def printable(table: TextTable, escape: Callable[[str], str] = str, bold: str = "{}") -> TextTable:
    """The table with each text escaped and on one line, and the bold cells in the format `bold`."""

    def clean(text: str) -> str:
        # A control character would stop LaTeX, and a line break could start a block of Markdown.
        return escape(re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip())

    header, *rows = ([clean(cell) for cell in row] for row in [table.header, *table.rows])
    for row, column in table.bold:
        rows[row][column] = bold.format(rows[row][column])
    return replace(table, caption=clean(table.caption), header=header, rows=rows)


def to_markdown(table: TextTable) -> str:
    table = printable(table, _escape_markdown, "**{}**")
    rule = ["---"] * len(table.header)
    lines = [f"| {' | '.join(cells)} |" for cells in (table.header, rule, *table.rows)]
    return "\n".join([table.caption, "", *lines, ""])


def _escape_markdown(text: str) -> str:
    return html.escape(re.sub(r"([\\`*_\[\]|~$])", r"\\\1", text), quote=False)


def _escape_latex(text: str) -> str:
    """Some pairs, such as two hyphens, would be set as one other character."""
    return re.sub(r"([-',])(?=\1)", r"\1{}", text.translate(_LATEX))


def to_latex(table: TextTable) -> str:
    """A table environment that needs no package."""
    widths, table = table.widths(stacked=True), printable(table, _escape_latex, r"\textbf{{{}}}")
    headings = [
        r"\shortstack[l]{" + heading.replace(", ", r",\\ ") + "}" if ", " in heading else heading
        for heading in table.header
    ]
    header, *rows = (" & ".join(row) + r" \\" for row in [headings, *table.rows])
    share = 0.36 if sum(width > LONG_CELL for width in widths) < 3 else 0.28
    columns = "".join(rf"p{{{share}\linewidth}}" if width > LONG_CELL else "l" for width in widths)
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{table.caption}}}", r"\smallskip"]
    if sum(widths) + 3 * len(widths) > 60:
        lines += [r"\footnotesize", r"\setlength{\tabcolsep}{3pt}"]
    lines += [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", r"\end{table}", ""])
