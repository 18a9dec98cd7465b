import pytest

from bench import page, records
from bench.timing import Result


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "FOLDER", tmp_path)
    return tmp_path


def test_the_page_of_suites_is_current():
    kept = (page.FOLDER / "suites.md").read_text(encoding="utf-8")
    current = page.suites_page(page.read_suites()) == kept
    assert current, "run: python -m bench.page"


def test_every_suite_has_a_record_and_every_record_a_suite():
    kept = {path.name for path in records.FOLDER.glob("*.*")}
    assert kept == {f"{suite.name}.json" for suite in page.read_suites()}


def test_a_record_marks_its_misses(folder):
    assert "No figures are kept. `python -m bench bags`" in page.suites_page(page.read_suites())

    results = [
        Result("a|b", "x faster than NumPy", 2, at_least=3),
        Result("rounded to its bound", "x faster", 2.99999, at_least=3),
        Result("undefined", "gap", float("nan"), at_most=1),
        Result("small", "GB", 0.5, at_most=1),
    ]
    records.save("bags", results, repeats=1)
    suites = list(page.read_suites())
    text = page.suites_page(suites)
    assert records.machine() in text
    assert r"| a\|b | 2 x faster than NumPy | ≥ 3: **MISSED** |" in text
    assert "| small | 0.5 GB | ≤ 1: met |" in text
    assert "**3 of 4 missed**" in page.overview(suites, has_plot=False)
    assert page.draw_speed(suites, folder / "speed.png")


def test_an_empty_record_makes_a_page_and_no_plot(folder):
    records.save("bags", [], repeats=1)
    suites = list(page.read_suites())
    assert records.machine() in page.suites_page(suites)
    assert not page.draw_speed(suites, folder / "speed.png")
