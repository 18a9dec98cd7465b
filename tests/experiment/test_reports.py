import base64
import csv
import dataclasses
import io
import re
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from ambilearn import experiment
from ambilearn._utils.spreadsheet import to_csv
from ambilearn.partial import PLSRD
from tests.experiment.learners import Centroids, Troubled, labelled_wine, wine

LABELS = ["=1+1", "<b>x</b>", r"$\oops$ 麻雀"]
DATA_NAME, METHOD_NAME = "=1+1", "<b>x</b>|$a_b$ 5%"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.links = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def result():
    data = labelled_wine()
    data.label_names = LABELS
    with pytest.warns(UserWarning, match="bad on"):
        return experiment.compare(
            {"plsrd": PLSRD(), METHOD_NAME: Centroids(1), "bad": Troubled()},
            {DATA_NAME: data},
            candidates={"p": [0.3, 0.8], "r": 1},
            sweep={"plsrd.ridge": [0.05, 500]},
            cv=3,
        )


def saved(result, path):
    result.save(path)
    return path.read_text(encoding="utf-8-sig")


def test_html_is_self_contained_and_keeps_text_as_text(result, tmp_path):
    page = Page(saved(result, tmp_path / "report.html"))
    assert not page.tags & {"b", "script", "link"}
    assert {DATA_NAME, METHOD_NAME, "failed", "RuntimeError: out of <b>luck</b>"} <= set(page.texts)
    assert len(page.links) == 7
    drawn = set()
    for link in page.links:
        svg = base64.b64decode(link.removeprefix("data:image/svg+xml;base64,"), validate=True)
        drawn |= set(ElementTree.fromstring(svg).itertext())
    assert {*LABELS, METHOD_NAME} <= drawn


def test_markdown_renders_to_the_same_cells(result, tmp_path):
    page = Page(MarkdownIt().enable("table").render(saved(result, tmp_path / "table.md")))
    assert "b" not in page.tags
    best = result.summary.iloc[0]
    assert {DATA_NAME, METHOD_NAME, f"{best['mean']:.3f} ± {best['std']:.3f}"} <= set(page.texts)


def test_latex_is_escaped_and_marks_the_best_and_the_beaten(result, tmp_path):
    text = saved(result, tmp_path / "table.tex")
    assert text.isascii()
    assert r"\textless{}b\textgreater{}x\textless{}/b\textgreater{}\textbar{}\$a\_b\$ 5\%" in text
    assert re.search(r"=1\+1 & p=0.3, r=1 & \\textbf\{0.9", text)
    assert re.search(r"=1\+1 & p=0.3, r=1 & .*\$\\bullet\$.* & failed \\\\", text)


def test_csv_has_the_summary_and_no_formula(result, tmp_path):
    table = pd.read_csv(io.StringIO(saved(result, tmp_path / "table.csv")))
    assert set(table["dataset"]) == {"'=1+1"}
    np.testing.assert_allclose(table["mean"], result.summary["mean"])
    np.testing.assert_allclose(table["p_value"].dropna(), result.tests["p_value"].dropna())


def test_csv_defuses_formulas_and_nothing_else():
    plain = ["007", "-1", "+2.5e3", "a=b", 'say "hi", then', "", "café"]
    formulas = ["=1+1", "+A1", "-1+1", "@SUM(A1)", "\t=1", " =1"]
    text = to_csv(pd.DataFrame({"=name": [*plain, *formulas, "a\r=1"], "number": -1.5}))
    assert text.startswith("\ufeff")
    header, *rows = csv.reader(io.StringIO(text[1:], newline=""))
    assert header == ["'=name", "number"]
    assert [row[0] for row in rows] == [*plain, *(f"'{cell}" for cell in formulas), "a\n=1"]


def test_an_unknown_suffix_and_a_missing_extra_are_named(result, tmp_path, monkeypatch):
    with pytest.raises(ValueError, match=r"\.csv, \.md, \.tex or \.html"):
        result.save(tmp_path / "table.pdf")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"pip install .*plot"):
        result.save(tmp_path / "report.html")
    assert not list(tmp_path.iterdir())


def test_ambiguity_and_sensitivity_plots_show_the_summary(result):
    means = result.summary.set_index(["method", "setting"])["mean"]
    line = experiment.plot_ambiguity(result).axes[0].lines[0]
    np.testing.assert_allclose(line.get_xydata().T, [[0.3, 0.8], means["plsrd(ridge=0.05)"]])
    line = experiment.plot_sensitivity(result).axes[0].lines[0]
    expected = [[ridge, means[f"plsrd(ridge={ridge})"].mean()] for ridge in (0.05, 500)]
    np.testing.assert_allclose(line.get_xydata(), expected)


def test_plots_of_a_model_and_of_labels_show_their_numbers():
    model = PLSRD().fit(wine().X, wine().Y)
    [line] = experiment.plot_convergence(model).axes[0].lines
    np.testing.assert_array_equal(line.get_ydata(), model.change_)
    line = experiment.plot_confidence([0.5] * 4 + [1] * 4, [0, 0, 0, 1] + [1] * 4).axes[0].lines[0]
    assert line.get_xydata().tolist() == [[0.5, 0.25], [1, 1]]
    [image] = experiment.plot_cooccurrence([{"a", "b"}, {"a"}]).axes[0].images
    assert image.get_array().tolist() == [[None, 0.5], [1, None]]


def test_a_plot_with_nothing_to_show_says_what_it_needs():
    plain = experiment.compare([Centroids()], [wine()], cv=2)
    for plot, argument, message in [
        (experiment.plot_ambiguity, plain, "candidates or drop"),
        (experiment.plot_sensitivity, plain, "sweep"),
        (experiment.plot_convergence, PLSRD(), "fitted"),
    ]:
        with pytest.raises(ValueError, match=message):
            plot(argument)


@pytest.fixture(scope="module")
def dozen():
    models = {f"first {count}": Centroids(count) for count in range(1, 13)}
    return experiment.compare(
        models, {"a": wine(), "b": wine(X=wine().X ** 2)}, cv=3, random_state=7
    )


@pytest.mark.parametrize("suffix", [".md", ".tex", ".html"])
def test_a_report_states_its_folds_seed_and_times(dozen, suffix, tmp_path):
    text = saved(dozen, tmp_path / f"report{suffix}")
    assert "3 shuffled folds. The seed was 7." in text
    assert "Seconds for one fit" in text


def test_times_are_the_means_of_the_folds(dozen):
    slow = dataclasses.replace(dozen, scores=dozen.scores.assign(fit_seconds=dozen.scores.index))
    assert slow.tables()["Times"].iloc[1, :3].tolist() == ["b", "37.0", "40.0"]


def test_each_kind_of_split_is_named():
    parts = {"plain": wine(), "grouped": wine(groups=np.arange(178) % 20), "two": wine(test=wine())}
    assert experiment.compare(Centroids(), parts, random_state=None).protocol.endswith(
        "10 shuffled folds for plain; 10 shuffled folds of whole groups for grouped; "
        "one stored test part for two. No seed was set."
    )


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("width", [None, 30, 78])
def test_turning_and_cutting_keep_each_score_with_its_names(dozen, transpose, width):
    cells, bold = {}, set()
    for heading, part in dozen.tables(transpose=transpose, width=width).items():
        for row, column in np.ndindex(part.shape) if heading.startswith("Scores") else ():
            names = (part.iloc[row, 0], part.columns[column])[:: -1 if transpose else 1]
            cells |= {names: part.iloc[row, column][:5]} if column else {}
            bold |= {names} if (row, column) in part.attrs["bold"] else set()
    means = dozen.summary.set_index(["dataset", "method"])["mean"]
    assert cells == means.map("{:.3f}".format).to_dict()
    assert bold == set(means.index[means == means.groupby("dataset").transform("max")])


def test_many_methods_become_rows_unless_that_is_refused(dozen, tmp_path):
    assert r"method & a & b \\" in saved(dozen, tmp_path / "turned.tex")
    dozen.save(tmp_path / "wide.tex", transpose=False)
    wide = (tmp_path / "wide.tex").read_text()
    assert r"data set & first 1 & first 2 & " in wide
    assert "Scores, continued." in wide


def test_latex_stacks_the_headings_of_a_turned_table(result, tmp_path):
    result.save(tmp_path / "turned.tex", transpose=True)
    stacked = [rf"\shortstack[l]{{=1+1,\\ p={p},\\ r=1}}" for p in (0.3, 0.8)]
    assert " & ".join(["method", *stacked]) in (tmp_path / "turned.tex").read_text()


def test_error_bars_show_the_standard_deviation(result):
    rows = result.summary.query("method == 'plsrd(ridge=0.05)'")
    expected = np.column_stack([rows["mean"] - rows["std"], rows["mean"] + rows["std"]])
    bars = experiment.plot_ambiguity(result).axes[0].collections[0].get_segments()
    np.testing.assert_allclose(np.array(bars)[:, :, 1], expected)
    bars = [axes.collections[0].get_segments()[0] for axes in experiment.plot_scores(result).axes]
    np.testing.assert_allclose(np.array(bars)[:, :, 0], expected)


def test_each_kind_of_setting_is_a_series_of_its_own():
    candidates = [
        {"p": 1, "r": 1, "epsilon": [0.2, 0.7]},
        {"p": [0.3, 0.8], "r": 1, "instance_dependent": True},
    ]
    result = experiment.compare(Centroids(), [labelled_wine()], candidates=candidates, cv=2)
    panels = experiment.plot_ambiguity(result).axes
    assert [axes.get_xlabel() for axes in panels] == ["epsilon", "p"]
    np.testing.assert_allclose(
        np.vstack([axes.lines[0].get_xydata() for axes in panels]).T,
        [[0.2, 0.7, 0.3, 0.8], result.summary["mean"]],
    )


def test_a_failed_setting_leaves_a_gap_in_the_sensitivity(result):
    failures = result.scores.iloc[:1, :4].assign(error="failed")
    [line] = (
        experiment.plot_sensitivity(dataclasses.replace(result, failures=failures)).axes[0].lines
    )
    assert np.isnan(line.get_ydata()).tolist() == [True, False]


def test_tables_own_up_to_folds_and_cases_that_do_not_count(result, dozen):
    scores = dozen.scores.assign(accuracy=[0.0094, np.nan, 0.0092] + [0.0091] * 69)
    tables = dataclasses.replace(dozen, scores=scores).tables()
    assert tables["Scores"].iloc[0, 1] == "0.0093 ± 0.0001 (2 of 3 folds)"
    assert tables["Scores"].iloc[1, 1] == "0.0091 ± 0.0000"
    assert "not counted" not in tables["Win, tie, loss"].attrs["caption"]
    assert "not counted" in result.tables()["Win, tie, loss"].attrs["caption"]


def test_odd_characters_reach_no_file_and_lose_no_name(tmp_path):
    models = {'a--b\n# "c`\x1b': Centroids(), "_first": Centroids(1)}
    result = experiment.compare(models, {"wine": wine()}, cv=2, sweep={"log": [None, ""]})
    texts = {suffix: saved(result, tmp_path / f"a.{suffix}") for suffix in ("md", "tex", "html")}
    assert not [text for text in texts.values() if "\x1b" in text or "\n#" in text]
    assert r"a-{}-b \# \texttt{\char34}c\textasciigrave{} " in texts["tex"]
    model = PLSRD().fit(wine().X, wine().Y)
    [legend] = experiment.plot_convergence({"_first": model, "b": model}).legends
    assert [text.get_text() for text in legend.get_texts()] == ["_first", "b"]


def test_latex_counts_the_lines_of_wrapped_cells(dozen, tmp_path):
    failures = dozen.scores.iloc[:, :4].assign(error="The reason is long, and is wrapped. " * 3)
    text = saved(dataclasses.replace(dozen, failures=failures), tmp_path / "failed.tex")
    rows = [table.count("The reason") // 3 for table in text.split(r"\end{table}")]
    assert sum(rows) == 24
    assert max(rows) <= 9  # of four lines or more each


def test_columns_with_one_name_are_each_defused():
    frame = pd.DataFrame([["=1", "b", -2, "@c"]], columns=["label"] * 4)
    assert to_csv(frame) == "label,label,label,label\n'=1,b,-2,'@c\n"
    assert frame.iloc[0, 0] == "=1"
