"""Tables as Markdown, LaTeX and HTML, in which users' text stays text."""

import html
import re
from collections.abc import Callable

import pandas as pd

# In characters: a wide screen, and the text block of LaTeX's article class in a small font.
SCREEN_WIDTH = 130
LATEX_PAGE = (78, 36)  # with the most lines
LONG_CELL = 32  # a longer one is wrapped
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


def text_table(
    caption: str, header: list[str], rows: list[list[str]], n_keys: int = 1
) -> pd.DataFrame:
    """Cells of text, whose first `n_keys` columns name the row. `attrs["bold"]` may list cells."""
    table = pd.DataFrame(rows, columns=header, dtype=object)
    table.attrs.update(caption=caption, n_keys=n_keys, bold=[])
    return table


def column_widths(table: pd.DataFrame, *, stacked: bool) -> list[int]:
    """A `stacked` heading, such as a data set with its setting, breaks after each comma."""
    return [
        max(len(str(cell)) for cell in [*(heading.split(", ") if stacked else [heading]), *cells])
        for heading, *cells in zip(table, *table.to_numpy(), strict=True)
    ]


def _one_line(text: object) -> str:
    """A control character would stop LaTeX, and a line break could start a block of Markdown."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", str(text)).strip()


def _cells(table: pd.DataFrame, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """The header and the rows, escaped, with the bold cells put into the format `bold`."""
    cells = [[escape(_one_line(cell)) for cell in row] for row in [table, *table.to_numpy()]]
    for row, column in table.attrs["bold"]:
        cells[row + 1][column] = bold.format(cells[row + 1][column])
    return cells


def to_markdown(table: pd.DataFrame) -> str:
    header, *rows = _cells(table, _escape_markdown, "**{}**")
    rule = ["---"] * len(header)
    lines = [f"| {' | '.join(cells)} |" for cells in (header, rule, *rows)]
    return "\n".join([_escape_markdown(_one_line(table.attrs["caption"])), "", *lines, ""])


def _escape_markdown(text: str) -> str:
    return html.escape(re.sub(r"([\\`*_\[\]|~$])", r"\\\1", text), quote=False)


def _escape_latex(text: str) -> str:
    """Some pairs, such as two hyphens, would be set as one other character."""
    return re.sub(r"([-',])(?=\1)", r"\1{}", text.translate(_LATEX))


def to_latex(table: pd.DataFrame) -> str:
    """A table environment that needs no package."""
    cells = _cells(table, _escape_latex, r"\textbf{{{}}}")
    for column, heading in enumerate(cells[0]):
        if ", " in heading:
            cells[0][column] = r"\shortstack[l]{" + heading.replace(", ", r",\\ ") + "}"
    header, *rows = (" & ".join(row) + r" \\" for row in cells)
    widths = column_widths(table, stacked=True)
    share = 0.36 if sum(width > LONG_CELL for width in widths) < 3 else 0.28
    columns = "".join(rf"p{{{share}\linewidth}}" if width > LONG_CELL else "l" for width in widths)
    caption = _escape_latex(_one_line(table.attrs["caption"]))
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", r"\smallskip"]
    if sum(widths) + 3 * len(widths) > 60:
        lines += [r"\footnotesize", r"\setlength{\tabcolsep}{3pt}"]
    lines += [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", r"\end{table}", ""])


def to_html(table: pd.DataFrame) -> str:
    def line(tag: str, cells: list[str]) -> str:
        kinds = [' class="key"' * (place < table.attrs["n_keys"]) for place in range(len(cells))]
        parts = (f"<{tag}{kind}>{cell}</{tag}>" for kind, cell in zip(kinds, cells, strict=True))
        return f"<tr>{''.join(parts)}</tr>"

    header, *rows = _cells(table, html.escape, "<strong>{}</strong>")
    body = "\n".join(line("td", cells) for cells in rows)
    caption = html.escape(_one_line(table.attrs["caption"]))
    return (
        f'<p>{caption}</p>\n<div class="scroll"><table>\n'
        f"<thead>{line('th', header)}</thead>\n<tbody>\n{body}\n</tbody></table></div>"
    )
