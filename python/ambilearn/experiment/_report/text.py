"""Tables as CSV, Markdown, LaTeX and HTML, in which users' text stays text."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_LATEX = str.maketrans(
    {character: rf"\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these would be read as part of the \\ before them.
        "[": "{[}",
        "*": "{*}",
        "±": r"$\pm$",
        "•": r"$\bullet$",
        "◦": r"$\circ$",
    }
)


@dataclass(frozen=True)
class Table:
    """Cells of plain text. The first `n_keys` columns name the row; the rest hold figures."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    n_keys: int = 1
    bold: set[tuple[int, int]] = field(default_factory=set)

    def cells(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        """The header and the rows, escaped, with the bold cells put into the format `bold`."""
        return [
            [
                (bold if (row, column) in self.bold else "{}").format(
                    escape(" ".join(cell.split()))
                )
                for column, cell in enumerate(cells)
            ]
            for row, cells in enumerate([self.header, *self.rows], -1)
        ]


def to_csv(frame: pd.DataFrame) -> str:
    """An apostrophe goes before text that a spreadsheet would run as a formula."""
    safe = frame.rename(columns=_defuse)
    for name in safe.select_dtypes(exclude="number"):
        safe[name] = safe[name].map(_defuse)
    text = safe.to_csv(index=False, lineterminator="\n")
    # Excel takes a file without a byte-order mark for a legacy encoding.
    return text if text.isascii() else "\ufeff" + text


def _defuse(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    cell = cell.replace("\r\n", "\n").replace("\r", "\n")  # the writer would not quote a lone CR
    formula = cell.lstrip().startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if formula else cell


def to_markdown(table: Table) -> str:
    header, *rows = table.cells(_escape_markdown, "**{}**")
    rule = ["---"] * len(header)
    lines = [f"| {' | '.join(cells)} |" for cells in (header, rule, *rows)]
    return "\n".join([_escape_markdown(table.caption), "", *lines, ""])


def _escape_markdown(text: str) -> str:
    return html.escape(re.sub(r"([\\`*_\[\]|~$])", r"\\\1", text), quote=False)


def to_latex(table: Table) -> str:
    """A table environment that needs no package."""
    cells = table.cells(lambda text: text.translate(_LATEX), r"\textbf{{{}}}")
    header, *rows = (" & ".join(row) + r" \\" for row in cells)
    columns = "l" * len(table.header)
    caption = " ".join(table.caption.split()).translate(_LATEX)
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}"]
    lines += [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", r"\end{table}", ""])


def to_html(table: Table) -> str:
    def line(tag: str, cells: list[str]) -> str:
        kinds = [' class="key"'] * table.n_keys + [""] * (len(cells) - table.n_keys)
        parts = (f"<{tag}{kind}>{cell}</{tag}>" for kind, cell in zip(kinds, cells, strict=True))
        return f"<tr>{''.join(parts)}</tr>"

    header, *rows = table.cells(html.escape, "<strong>{}</strong>")
    body = "\n".join(line("td", cells) for cells in rows)
    return (
        f'<p>{html.escape(table.caption)}</p>\n<div class="scroll"><table>\n'
        f"<thead>{line('th', header)}</thead>\n<tbody>\n{body}\n</tbody></table></div>"
    )
