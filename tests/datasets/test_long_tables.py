"""A long CSV file, whose rows the core reads, must be read exactly as a short one is."""

import random
import warnings

import numpy as np
import pandas as pd
import pytest

from ambilearn._labels import cells
from ambilearn.datasets import load
from ambilearn.datasets._tables import long_text, sources
from ambilearn.ops import _delimited

RANDOM = np.random.default_rng(0)
ROWS = [
    f"r{n},{RANDOM.normal():.4f},{RANDOM.integers(5)},{RANDOM.random() / 1e5!r},"
    f"{RANDOM.choice(['bog', 'wood'])},{RANDOM.choice(['1|2', '2', '3'])}"
    for n in range(200)
]


def text(row=None, head="id,mass,eggs,tiny,site,label\n"):
    return head + "\n".join(ROWS if row is None else [*ROWS[:120], row, *ROWS[120:]]) + "\n"


def column(cell, middle=None, label=lambda n: "ab"[n % 2], sep=","):
    """A feature whose cell in row n is `cell(n)`, except perhaps in one middle row."""
    texts = [middle if n == 120 and middle else cell(n) for n in range(200)]
    rows = [("x", "y", "label"), *((c, n % 7 + 1000, label(n)) for n, c in enumerate(texts))]
    return "".join(sep.join(map(str, row)) + "\n" for row in rows)


GERMAN = text().replace(",", ";").replace(".", ",")
QUICK = {
    "plain": (text(), {}),
    "windows": (text().replace("\n", "\r\n"), {}),
    "tabs": (text().replace(",", "\t"), {}),
    "spaces": (text().replace(",", ", "), {}),
    "decimal comma": (GERMAN, {}),
    "title and total": ("Survey\n\n" + text() + "Total,1,2,3,,\n", {}),
    "no header": (text(head=""), {"header_row": 0, "labels": "6", "id": "1", "group": "3"}),
    "quotes": (text('"x,""y","1.5",2,3,"bog",2'), {}),
    "blanks": (text("x,,NA,#DIV/0!,NA,"), {}),
    "a word for blank": (text("x,Unknown,2,3,bog,2"), {}),
    "a word": (text("x,heavy,2,3,bog,2"), {}),
    "a code": (text("x,1,007,3,bog,2"), {}),
    "a padded code": (text("x,1,  007,3,bog,2"), {}),
    "a quoted code": (text('x,1,"007",3,bog,2'), {}),
    "a boolean": (text("x,1,True,3,bog,2"), {}),
    "an underscore": (text("x,1_0,2,3,bog,2"), {}),
    "infinity": (text("x,-inf,2,3,bog,2"), {}),
    "a huge number": (text(f"x,1,{2**64 + 1},3,bog,2"), {}),
    "thousands": (text('x,"1,300",2,3,bog,2'), {"thousands": ","}),
    "a late comma": (text('x,"1,5",2,3,bog,2'), {}),
    "a doubtful point": (text("x,1,1.250,3,bog,2").replace(",", ";"), {"features": "eggs"}),
    "categorical": (text(), {"categorical": "eg*"}),
    "like": (text(), {"like": ["tiny", "mass"]}),
    "a counter": (text().replace("\nr", "\n").replace("id,", "n,"), {}),
    "a counter of floats": (column("{}.0".format), {}),
    "a byte-order mark": ("\ufeff" + text(), {}),
    "no last line end": (text().rstrip(), {}),
    "a separator at each end": (text().replace("\n", ",\n"), {}),
    "row names": (text(head="mass,eggs,tiny,site,label\n"), {}),
    "a blank line": (text("\n\nx,heavy,2,3,bog,2"), {}),
    "a row of blanks": (text(",,,,,"), {}),
    "two lines": (text('x,1,2,3,"bog\nedge",2\nx,heavy,2,3,bog,2'), {}),
    "two lines throughout": (
        text().replace("bog", '"bog\nedge"').replace('"bog\nedge"', "bog", 15),
        {},
    ),
    "untidy labels": (
        column(str, label=lambda n: ["Cat| cat|", "|", "1.0|a  b", "1|cat", "?"][n % 5]),
        {},
    ),
    "printed lists": (column(str, label=lambda n: ["['a']", "b|c", "oak (red)"][n % 3]), {}),
    "a truth": (text(), {"truth": "eggs"}),
    "minus zero": (column(lambda n: n % 3, "-0"), {}),
    "a column of NA": (column(lambda n: "NA"), {}),
    "an empty column": (column(lambda n: ""), {}),
    "a lone thousand": (column(lambda n: n % 3, "1.000", sep=";"), {}),
    "a lone comma": (column(lambda n: n % 3, "1,0", sep=";"), {}),
    "commas in one column": (text().replace("bog", '"1,5"').replace("wood", '"2,5"'), {}),
    "a leak": (column(lambda n: n % 3, label=lambda n: n % 3), {}),
    "a leak with a fraction": (column(lambda n: n % 3, "0.5", lambda n: n % 3), {}),
    "a leak of fractions": (column(lambda n: f"{n % 3}.50", label=lambda n: f"{n % 3}.50"), {}),
    "no leak as written": (column(lambda n: f"{n % 3}.00", label=lambda n: n % 3), {}),
    "labels joined by points": (column(lambda n: f"{n % 3}.5"), {"label_separator": "."}),
}
CAREFUL = {
    "a short row": (text("x,1,2,3,bog"), {}),
    "a long row": (text("x,1,2,3,bog,2,9"), {}),
    "a row of wide spaces": (text(",,\u3000,,,"), {}),
    "a cell with no name": (
        text("x,1,2,3,bog,2,9").replace("\n", ",\n").replace("9,\nr120", "9\nr120"),
        {},
    ),
    "row names and a blank": (text("x,1,2,3,bog,", "mass,eggs,tiny,site,label\n"), {}),
    "an unclosed quote": (text('x,1,2,3,"bog,2'), {}),
    "a stray quote": (text('x,1,2,3,"bog"s,2'), {}),
    "joined rows": (text('x,1,2,3,",2\ny,1,2,3,",2'), {}),
    "a return": (text("x,1,2,3,b\rog,2"), {}),
    "a NUL": (text("x,1,2,3,b\0og,2"), {}),
}


def outcome(path, options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            data = load(path, **options)
        except ValueError as error:
            return str(error)
    frame = pd.DataFrame(data.X)
    arrays = (frame, frame.dtypes, data.Y, data.ids, data.groups)
    values = repr([np.asarray(array).tolist() for array in arrays])
    names = data.feature_names, data.label_names
    return type(data.X), values, names, data.notes, [str(one.message) for one in caught]


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """Assert that both readers agree, and return whether the quick one took the file."""
    monkeypatch.setattr(long_text, "_HEAD_CHARACTERS", 300)
    monkeypatch.setattr(_delimited, "_PIECE_CHARACTERS", 1000)

    def compare(content, options):
        path, grids = tmp_path / "table.csv", []
        path.write_bytes(content.encode())

        def watched(*arguments):
            grids.append(long_text.read_long_text(*arguments))
            return grids[-1]

        monkeypatch.setattr(sources, "read_long_text", lambda *arguments: None)
        monkeypatch.setattr(cells, "_MANY_CELLS", np.inf)
        expected = outcome(path, options)
        monkeypatch.setattr(sources, "read_long_text", watched)
        monkeypatch.setattr(cells, "_MANY_CELLS", 1)
        assert outcome(path, options) == expected
        return grids[0] is not None

    return compare


@pytest.mark.parametrize("case", [*QUICK, *CAREFUL])
def test_both_readers_agree(compare, case):
    assert compare(*(QUICK | CAREFUL)[case]) == (case in QUICK)


def test_both_readers_agree_on_damaged_files(compare):
    draw, cases = random.Random(0), list(QUICK.values())
    slips = [*'",;.-e0 \t\n\r\xa0', "", '""', "NA", "\n\n"]
    quick = 0
    for _ in range(100):
        content, options = draw.choice(cases)
        for _ in range(draw.randint(1, 2)):
            at = draw.randrange(len(content))
            content = content[:at] + draw.choice(slips) + content[at + draw.randrange(2) :]
        quick += compare(content, options)
    assert 30 < quick < 90
