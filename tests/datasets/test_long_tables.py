"""A long CSV file, whose middle pandas parses, must be read exactly as a short one is."""

import numpy as np
import pandas as pd
import pytest

from ambilearn.datasets._tables import long_text, sources

RANDOM = np.random.default_rng(0)
ROWS = [
    f"r{n},{RANDOM.normal():.4f},{RANDOM.integers(5)},{RANDOM.random() / 1e5!r},"
    f"{RANDOM.choice(['bog', 'wood'])},{RANDOM.choice(['1|2', '2', '3'])}"
    for n in range(200)
]


def text(row=None, head="id,mass,eggs,tiny,site,label\n"):
    return head + "\n".join(ROWS if row is None else [*ROWS[:120], row, *ROWS[120:]]) + "\n"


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
}
CAREFUL = {
    "a short row": (text("x,1,2,3,bog"), {}),
    "a long row": (text("x,1,2,3,bog,2,9"), {}),
    "a blank line": (text(""), {}),
    "a row of blanks": (text(",,,,,"), {}),
    "a stray quote": (text('x,1,2,3,"bog"s,2'), {}),
    "two lines": (text('x,1,2,3,"bog\nedge",2'), {}),
    "a return": (text("x,1,2,3,b\rog,2"), {}),
    "a NUL": (text("x,1,2,3,b\0og,2"), {}),
}


def outcome(read, content, options):
    try:
        data = read(content, **options)
    except ValueError as error:
        return str(error)
    arrays = (pd.DataFrame(data.X).astype(str), data.Y, data.ids, data.groups)
    return str([np.asarray(array).tolist() for array in arrays]), data.label_names, data.notes


@pytest.mark.parametrize("case", [*QUICK, *CAREFUL])
def test_both_readers_agree(read, monkeypatch, case):
    content, options = (QUICK | CAREFUL)[case]
    expected, grids = outcome(read, content, options), []

    def watched(*arguments):
        grids.append(long_text.read_long_text(*arguments))
        return grids[-1]

    monkeypatch.setattr(long_text, "_HEAD_CHARACTERS", 500)
    monkeypatch.setattr(long_text, "_BLOCK_CHARACTERS", 2000)
    monkeypatch.setattr(sources, "read_long_text", watched)
    assert outcome(read, content, options) == expected
    assert (grids[0] is not None) == (case in QUICK)
