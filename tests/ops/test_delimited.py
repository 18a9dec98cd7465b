"""The core's CSV reader against Python's `csv` and `float`."""

import csv
import io
import random

import numpy as np
import pytest

from ambilearn.ops import _delimited
from ambilearn.ops._delimited import (
    FRACTIONS,
    NUMBERS,
    SKIPPED,
    TEXTS,
    DelimitedText,
    Piece,
    cut_pieces,
)


def read(text, kinds, decimal="."):
    rows = DelimitedText(text, cut_pieces(text, 0, len(text)), ";", decimal, ["", "n/a", "-"])
    return rows.read(np.array(kinds))


@pytest.mark.parametrize("decimal", ".,")
def test_numbers_are_the_nearest_doubles(decimal):
    draw = random.Random(0)
    cells = ["-0", "+.5", "5.", "1E5", "9007199254740993", "5e-324", "1.7976931348623157e308"]
    for _ in range(5000):
        whole, fraction = (draw.randrange(10 ** draw.randrange(1, 13)) for _ in range(2))
        cells += [f"-{whole}.{fraction:05}", repr(draw.random() * 10.0 ** draw.randint(-300, 300))]
    found = read("\n".join(cells).replace(".", decimal), [NUMBERS], decimal)
    assert found.cells[0].tobytes() == np.array(list(map(float, cells))).tobytes()
    assert found.kinds.tolist() == [FRACTIONS]


@pytest.mark.parametrize(
    "cell", ["007", "1e", "1e+", "1e999", "+", "--1", "1.2.3", "1,5", "1_0", "inf", "0x1", "1 2"]
)
def test_a_column_with_another_cell_is_left_out(cell):
    found = read(f"1;1\n{cell};N/A\n1.5;-\n", [NUMBERS, NUMBERS])
    assert found.kinds.tolist() == [SKIPPED, NUMBERS]
    assert list(found.cells) == [1]
    np.testing.assert_array_equal(found.cells[1], [1, np.nan, np.nan])


def test_any_text_is_cut_as_csv_does_or_refused(monkeypatch):
    monkeypatch.setattr(_delimited, "_PIECE_CHARACTERS", 6)
    draw, accepted = random.Random(0), 0
    usual = ["a", "é", "", " 1 ", '"b;c"', '" d""e"', '"f\ng"', 'h"i']
    odd = ['"', ";", "\n", "\r", "\r\n", " ", "\t", "\xa0", "\0"]
    for _ in range(600):
        text = "\n".join(";".join(draw.choices(usual, k=2)) for _ in range(4))
        for _ in range(draw.randrange(3)):
            at = draw.randrange(len(text) + 1)
            text = text[:at] + draw.choice(odd) + text[at:]
        if (found := read(text, [TEXTS, TEXTS])) is None:
            continue
        accepted += 1
        lines = io.StringIO(text, newline="")
        reader, expected = csv.reader(lines, delimiter=";", skipinitialspace=True, strict=True), []
        line = 0
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                expected.append((line, *cells))
            line = reader.line_num
        assert list(zip(found.lines, *found.cells.values(), strict=True)) == expected
        assert read(text, [NUMBERS, SKIPPED]).lines.tolist() == found.lines.tolist()
    assert 240 < accepted < 560


def test_more_rows_than_were_announced_are_refused():
    with pytest.raises(ValueError, match="more rows"):
        DelimitedText("1\n2\n3\n", [Piece(0, 6, 2)], ",", ".", []).read(np.array([NUMBERS]))
