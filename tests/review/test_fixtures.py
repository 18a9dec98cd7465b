"""Sheets from earlier releases. If one fails, mend the reader: never replace the file."""

import json

import pandas as pd
import pytest

from ambilearn import review
from tests.cli.running import read_answers
from tests.review.make_fixtures import FIXTURES, TABLES, disambiguate

RELEASED = FIXTURES / "v1"
each_suffix = pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
each_table = pytest.mark.parametrize("table", TABLES)


@each_table
@each_suffix
@pytest.mark.parametrize("kind", ["chosen", "random"])
def test_a_released_sheet_opens_whole(table, kind, suffix):
    cells = pd.read_csv(RELEASED / f"{table}-{kind}-filled.csv", dtype=str, keep_default_na=False)
    blank, filled = (
        review.read_sheet(RELEASED / f"{table}-{kind}{state}{suffix}") for state in ("", "-filled")
    )
    assert blank.answers == [None] * len(cells)
    assert filled.answers == [answer or None for answer in cells["verified"]]
    shown = cells["votes" if table == "votes" else "candidates"]
    for sheet in blank, filled:
        assert sheet.ids == cells["id"].tolist()
        assert list(map(len, sheet.given)) == [cell.count("|") + 1 for cell in shown]
        draw = (True, 6, 60) if kind == "random" else (False, 0, None)
        assert (sheet.random, sheet.left_out, sheet.n_rows) == draw


@each_table
@each_suffix
def test_released_sheets_give_the_same_answers_and_audit(table, suffix, tmp_path, monkeypatch):
    monkeypatch.chdir(RELEASED)
    found = disambiguate(table, suffix, tmp_path / "out.csv")
    expected = json.loads((RELEASED / "results.json").read_text(encoding="utf-8"))[table]
    assert found["audit"].pop("interval") == pytest.approx(expected["audit"].pop("interval"))
    assert found == expected
    answers = read_answers(tmp_path / "out.csv"), read_answers(f"{table}-answers.csv")
    pd.testing.assert_frame_equal(*answers, atol=1e-5)


@pytest.mark.parametrize(
    "name", ["page.html", "votes-chosen-filled.csv", "votes-random-filled.xlsx"]
)
def test_a_released_sheet_is_not_overwritten(name):
    with pytest.raises(ValueError, match="review sheet"):
        review.check_overwrite(RELEASED / name)
