"""CSV text: its records are those of Python's parser, however the file is cut into pieces."""

import csv
import io
import random
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ambilearn._labels import cells
from ambilearn._labels.notes import Notes
from ambilearn.datasets import DataWarning, load
from ambilearn.datasets._options import Options
from ambilearn.datasets._tables import column as columns
from ambilearn.datasets._tables import delimited, long_csv, numbers, sources
from ambilearn.datasets._tables.column import Column
from ambilearn.ops import _jobs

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
CASES = {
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
    "a title": ("Survey\n\n" + text() + "\n\n", {}),
    "a late footnote": (text() + "Counted in the spring,,,,,\n", {}),
    "a total": (text() + "Total,1,2,3,,\n", {}),
    "a row of NA": (text(",NA,,NA,,"), {}),
    "a dash": (text("x,-,2,3,bog,2"), {}),
    "a category NA": (text("NA,1,,3,NA,2"), {}),
    "a padded category": (text("x, 1.5 ,2,3, bog ,2"), {}),
    "a point among commas": (GERMAN.replace("r120;", "x;1.5;2;3;bog;2\nr120;"), {}),
    "measurements as ids": (text("x,1.50,2,3,bog,2"), {"id": "mass", "ignore": "id"}),
    "measurements as categories": (text("x,1.50,2,3,bog,2"), {"categorical": "mass"}),
    "categories as groups": (text(), {"group": "site"}),
    "a late zero before digits": (text("x,007,2,3,bog,2"), {}),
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


def read_as_long(patch):
    patch.setattr(delimited, "PIECE_BYTES", 1000)
    patch.setattr(delimited, "BLOCK_BYTES", 150)
    patch.setattr(delimited, "HEAD_BYTES", 1000)
    patch.setattr(long_csv, "_FEWEST_SAMPLES", 1)
    patch.setattr(_jobs, "_BLOCK_CELLS", 1)
    patch.setattr(_jobs, "_FEWEST_ROWS", 70)
    patch.setattr(cells, "_MANY_CELLS", 1)


@pytest.fixture(autouse=True)
def short_heads(monkeypatch):
    for module in (columns, numbers, long_csv):
        monkeypatch.setattr(module, "HEAD_ROWS", 50)


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """Assert that a file is read alike as a short one, and in all the ways of a long one."""

    def compare(content, options):
        (path := tmp_path / "table.csv").write_bytes(content.encode())
        expected = outcome(path, options)
        with monkeypatch.context() as patch:
            read_as_long(patch)
            assert outcome(path, options) == expected

    return compare


def damaged(content, draw):
    slips = [*'",;.-e0 \t\n\r\xa0', "", '""', "NA", "\n\n", ',"', '"\n']
    for _ in range(draw.randint(1, 3)):
        at = draw.randrange(len(content))
        content = content[:at] + draw.choice(slips) + content[at + draw.randrange(2) :]
    return content


@pytest.mark.parametrize("case", CASES)
def test_a_long_file_is_read_as_a_short_one(compare, case):
    compare(*CASES[case])


@pytest.mark.parametrize(
    "case",
    ["plain", "windows", "tabs", "decimal comma", "quotes", "a title", "a byte-order mark", "like"],
)
def test_a_tidy_long_file_is_parsed_once(read, monkeypatch, case):
    read_as_long(monkeypatch)
    monkeypatch.setattr(sources, "_read_text", lambda *_: pytest.fail("It was read as text."))
    content, options = CASES[case]
    assert read(content, **options).feature_frame["mass"].iloc[-1] == float(ROWS[-1].split(",")[1])


def test_a_measurement_that_equals_a_label_needs_no_second_parse(read, monkeypatch):
    read_as_long(monkeypatch)
    monkeypatch.setattr(sources, "_read_text", lambda *_: pytest.fail("It was read as text."))
    X = read(column(lambda n: n / 7 if n % 3 else 0, label=lambda n: n % 2)).X
    assert X[:, 0].tolist() == [n / 7 if n % 3 else 0 for n in range(200)]


def test_bytes_that_are_not_text_are_found_in_the_middle(read, monkeypatch):
    read_as_long(monkeypatch)
    for row in ("é,1,2,3,bog,2", "x,1,2,3,é,2"):
        with pytest.raises(ValueError, match="Line 122 is not UTF-8"):
            read(text(row).encode("cp1252"))


def test_damaged_files_are_too(compare):
    draw = random.Random(0)
    for content, options in draw.choices(list(CASES.values()), k=60):
        compare(damaged(content, draw), options)


def python_records(content, sep):
    """Each record's line and cells, or the line of the record with a misplaced quote."""
    lines = io.StringIO(content, newline="")
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=True)
    found, line = [], 1
    try:
        for row in reader:
            found += [(line, [cell.strip() for cell in row])] if row else []
            line = reader.line_num + 1
    except csv.Error:
        return line
    return found


@pytest.mark.parametrize("sep", [",", "§"])
def test_records_and_their_lines_are_those_of_pythons_parser(monkeypatch, sep):
    monkeypatch.setattr(delimited, "PIECE_BYTES", 20)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 5)
    clean = (
        'Title\n\na,b,c\r\n1,"x,y",\n,,\n"2","say ""no""",5" nail\n3, "two\nlines","\r\n"\n4,é,z'
    )
    draw, refused = random.Random(0), 0
    for content in [clean, clean[:38], *(damaged(clean, draw) for _ in range(400))]:
        expected = python_records(content := content.replace(",", sep), sep)
        if isinstance(expected, int):
            refused += 1
            with pytest.raises(ValueError, match=f"Row {expected} has a misplaced or unclosed"):
                delimited.read_delimited(memoryview(content.encode()), Options(sep=sep), Notes())
        else:
            records = delimited.read_delimited(
                memoryview(content.encode()), Options(sep=sep), Notes()
            )
            assert list(zip(records.numbers, records.lists(), strict=True)) == expected
    assert 20 < refused < 300


@pytest.mark.parametrize(
    ("cell", "number"),
    [(" 1e3 ", 1000), ("+.5", 0.5), ("NA", np.nan), ("True", 1), (str(2**64 + 1), 2.0**64)],
)
def test_a_late_cell_is_read_as_an_early_one(read, cell, number):
    X = np.asarray(read("x,label\n" + "0.25,a\n" * 1500 + f"{cell},b\n").X)
    np.testing.assert_array_equal(X[-2:, 0], [0.25, number])


def test_a_late_code_or_decimal_comma_decides_for_the_whole_column(read):
    assert read("x,label\n" + "7,a\n" * 1500 + "007,b\n").X["x"].tolist()[-2:] == ["7", "007"]
    assert read("x;label\n" + "7;a\n" * 1500 + "0,5;b\n").X[-2:, 0].tolist() == [7, 0.5]


def test_among_measurements_only_an_early_code_makes_categories(read):
    rows = [f"{n % 30}.5,a\n" for n in range(300)]
    assert read("".join(["x,label\n", *rows, "007,b\n"])).X[-1, 0] == 7
    assert read("".join(["x,label\n", "007,b\n", *rows])).X["x"][0] == "007"


@pytest.mark.parametrize("blank", ["-", "."])
def test_a_late_dash_is_a_blank_and_needs_no_second_reading(blank, tmp_path, monkeypatch):
    values = np.random.default_rng(0).random(3000).round(4)
    cells = [*values[:2000], blank, *values[2001:]]
    (path := tmp_path / "table.csv").write_text("x,labels\n" + "".join(f"{x},a|b\n" for x in cells))
    read_as_long(monkeypatch)
    monkeypatch.setattr(sources, "_read_text", lambda *_: pytest.fail("It was read as text."))
    with pytest.warns(DataWarning, match="blank"):
        found = load(path).X["x"]
    np.testing.assert_array_equal(found, np.where(np.arange(3000) == 2000, np.nan, values))


def test_a_column_that_keeps_each_text_once_reads_as_before():
    cells = ["a|b", None, " a|b", "", "é", "é"] * 3
    column = Column(pa.chunked_array([cells[:7], cells[7:]]))
    assert column.distinct.texts.tolist() == ["a|b", "", "é"]
    assert "cells" not in vars(column)
    assert column.blank.tolist() == [not cell for cell in cells]
    assert (len(column), column.contains("|"), column.contains(";")) == (18, True, False)
    assert column.take(np.array([2, 1])).cells.to_pylist() == [" a|b", None]
    assert column.cells.to_pylist() == cells
