"""`ambilearn review`: a sheet of rows for somebody to verify."""

from pathlib import Path
from typing import Any

import click

from . import _inputs, _methods, _options, _output, _reading, _verified
from ._disambiguate import prepare
from ._options import Choice


@click.command(cls=_reading.DataCommand)
@click.argument("path", metavar="DATA", type=_options.INPUT)
@_options.output("SHEET", "The .csv, .xlsx or .html sheet to write.")
@click.option("--rows", type=click.IntRange(1), default=50, metavar="N", help="50 by default.")
@click.option("--random", is_flag=True, help="Draw the rows at random, for an audit.")
@_verified.option
@_options.choice("auto")
@_options.as_json
@_reading.options()
def review(
    path: Path,
    output: Path,
    rows: int,
    random: bool,
    sheets: tuple[Path, ...],
    choice: Choice,
    as_json: bool,
    **reading: Any,
) -> None:
    """Write the least sure rows, or random ones, for somebody to verify.

    \b
    Examples:
      ambilearn review items.csv --votes votes.csv -o first.html
      ambilearn review items.csv --votes votes.csv --verified first.csv --random -o audit.html
    """
    import numpy as np
    import pandas as pd

    from ..review import least_sure, write_sheet

    _inputs.check_outputs()
    if output.suffix.lower() not in (".csv", ".xlsx", ".html", ".htm"):
        raise ValueError(f"Cannot tell the format of {output}: end it in .csv, .xlsx or .html.")
    data, name, method = prepare(path, reading, choice)
    verified = _verified.read(sheets, data, method)
    if verified.known.all():
        raise ValueError("Every row is verified already, so there is nothing to ask.")
    if (repeated := pd.Index(_inputs.row_ids(data)).duplicated()).any():
        raise ValueError(
            f"Data row {repeated.argmax() + 1} repeats an id, so an answer could not find its row. "
            "Name a column of distinct values with --id."
        )
    _methods.fit_all_rows(name, method, data, choice, group=reading["group"], **verified.for_fit())
    if random:
        order = np.random.default_rng(choice.seed).permutation(len(data.Y))
    else:
        order = least_sure(method).astype(np.int64)
    asked = order[~verified.known[order]][:rows]
    left_out = int(pd.notna(verified.chosen).sum()) - len(verified.correcting) if random else 0
    write_sheet(output, method, data, asked, random=random, left_out=left_out)

    if as_json:
        result = {"method": name, "output": str(output), "asked": len(asked), "random": random}
        _output.show_json(_output.describe(data) | result)
        return
    _output.show_data(path, data)
    _output.show(f"Wrote {len(asked)} {'random' if random else 'least sure'} rows to {output}.")
    how = "from the top, skipping none" if random else "where you can"
    _output.show(f"Give the true label {how}, and pass the saved sheet with --verified.")
