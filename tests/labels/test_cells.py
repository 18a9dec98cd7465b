"""Labels as people write them. Each text goes through a file, `encode_labels` and `fit`."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from ambilearn import metrics
from ambilearn._labels.forms import is_label_vector
from ambilearn._labels.lists import printed_lists
from ambilearn._labels.reading import read_assignments, read_candidates
from ambilearn._labels.truth import read_truth
from ambilearn._utils.note import Note
from ambilearn.datasets import DataWarning, encode_labels, load
from ambilearn.partial import PLKNN

SETS = [["ash", "red oak"], ["elm"], ["red oak"], ["ash", "elm"]]
NAMES = ["ash", "elm", "red oak"]
MATRIX = [[1, 0, 1], [0, 1, 0], [0, 0, 1], [1, 1, 0]]
NUMBERED = [[0, 2], [1], [2], [0, 1]]
X = np.arange(4.0)[:, None]


@pytest.fixture
def table(tmp_path):
    def table(cells, **options):
        frame = pd.DataFrame({"girth": np.arange(len(cells)) + 0.5, "tree": cells})
        frame.to_csv(path := tmp_path / "trees.csv", index=False)
        return load(path, labels="tree", **options)

    return table


@pytest.fixture
def everywhere(table):
    """The names, matrix and warnings of the cells, once all three ways are found to agree."""

    def everywhere(cells):
        def from_file():
            return table(cells).label_frame

        def from_fit():
            mask, classes = read_candidates(pd.Series(cells), None)
            return pd.DataFrame(mask, columns=classes)

        results = []
        for way in (from_file, lambda: encode_labels(cells), from_fit):
            with warnings.catch_warnings(record=True, action="always") as caught:
                frame = way().rename(columns=str).sort_index(axis=1)
            said = [Note.of(warning.message).within("").with_flags() for warning in caught]
            results.append((list(frame), frame.astype(int).to_numpy().tolist(), said))
        assert results[0] == results[1] == results[2]
        return results[0]

    return everywhere


@pytest.mark.parametrize(
    "write",
    [
        "|".join,
        str,
        json.dumps,
        lambda names: str(tuple(names)),
        lambda names: str(set(names)),
        lambda names: repr(frozenset(names)),
        lambda names: str(np.array(names)),
        lambda names: repr(np.array(names)),
        lambda names: str(list(np.array(names))),
        lambda names: f"[{', '.join(names)}]",
        lambda names: "{" + ",".join(f'"{n}"' if " " in n else n for n in names) + "}",
        lambda names: f"c({json.dumps(names)[1:-1]})",
        lambda names: names[0] if len(names) == 1 else str(names),
    ],
)
def test_printed_lists(everywhere, write):
    assert everywhere(list(map(write, SETS))) == (NAMES, MATRIX, [])


@pytest.mark.parametrize(
    "write",
    [
        str,
        lambda row: str(np.array(row)),
        lambda row: str(np.array(row, float)),
        lambda r: str(tuple(r)),
    ],
)
@pytest.mark.parametrize("rows", [NUMBERED, MATRIX, (2 * np.array(MATRIX) - 1).tolist()])
def test_printed_class_numbers_and_marks(everywhere, write, rows):
    assert everywhere(list(map(write, rows))) == (["0", "1", "2"], MATRIX, [])


@given(
    st.lists(st.text("a1 ,|'\"\\[](){}:.\n\t\x07\xe9\u9ebb\U0001f600"), max_size=4),
    st.sampled_from([str, json.dumps]),
)
def test_any_names_survive_printing(names, write):
    assert printed_lists([text := write(names)])[text].items == names


@pytest.mark.parametrize("form", [list, tuple, set, np.array, pd.Series])
@pytest.mark.parametrize("column", [list, pd.Series])
def test_real_collections(form, column):
    for rows, classes in ((SETS, NAMES), (NUMBERED, [0, 1, 2])):
        y = column([form(row) for row in rows])
        assert_array_equal(encode_labels(y), MATRIX)
        model = PLKNN(n_neighbors=1).fit(X, y)
        assert model.classes_.tolist() == classes
        assert_array_equal(model.label_distributions_ > 0, MATRIX)
        assert not is_label_vector(y)


def test_lists_of_one_length():
    assert read_assignments([["a", "b"], ["c", "b"]], 2)[0].tolist() == [[1, 1, 0], [0, 1, 1]]
    assert read_assignments(pd.Series(list(np.array(MATRIX))), 4)[0].tolist() == MATRIX
    assert encode_labels([[0, 1], [1, 0]]).to_numpy().tolist() == [[0, 1], [1, 0]]
    assert encode_labels([[0, 1], [0, 1]]).to_numpy().all()  # the classes 0 and 1
    assert encode_labels(MATRIX, classes=NAMES)["elm"].tolist() == [0, 1, 0, 1]


def test_metrics_read_the_same_text():
    assert metrics.candidate_coverage(["['a', 'b']", "['c']"], ["b", "a"]) == 0.5
    assert metrics.candidate_coverage(["a|b", "c"], ["b", "c"]) == 1


@pytest.mark.parametrize(
    "cells",
    [
        ["[deleted]", "spam", "(none yet)"],
        ["[0, 5]", "(5, 9]", "(9, 20]"],
        ["red oak", "red maple", "white oak", "white maple", "oak"],
        ["C", "C++", "C#", "A-", "A", "A+"],
        ["-1", "1"],
        ["-2", "-1", "0", "1"],
        ["class_1", "class_2", "class_11", "1.1", "11", "x"],
        ["non-smoker", "smoker", "ex-smoker"],
        ["pear___scab", "pear___healthy", "plum___healthy"],
        ["mouse", "moose", "cat", "bat"],
    ],
)
def test_ordinary_names_stay_as_they_are_and_draw_no_warning(everywhere, cells):
    names, _, said = everywhere(cells)
    assert (names, said) == (sorted(cells), [])
    assert is_label_vector(cells)


@pytest.mark.parametrize(
    "separator", ["#", " ", ";", ", ", "+", "_", "-", "::", " or ", "\n", "\t", "\u3001"]
)
def test_joins_draw_a_warning_whose_remedy_works(table, separator):
    cells = [
        separator.join(row) for row in (["ash", "oak"], ["elm"], ["oak"], ["ash", "elm"], ["ash"])
    ]
    advised = separator if separator == " or " else separator.strip() or separator
    for read, remedy in [
        (table, f"pass label_separator={advised!r},"),
        (encode_labels, f"pass separator={advised!r},"),
        (lambda cells: read_candidates(cells, None), f"={advised!r} to datasets.encode_labels,"),
    ]:
        with pytest.warns(DataWarning, match="is read as one label") as caught:
            read(cells)
        assert remedy in str(caught[0].message)
        assert f"--label-separator {advised!r}" in Note.of(caught[0].message).with_flags()
    typed = repr(advised)[1:-1]  # as a shell passes it on
    assert table(cells, label_separator=typed).Y[:4].tolist() == MATRIX
    assert_array_equal(encode_labels(cells, separator=typed)[:4], MATRIX)


@pytest.mark.parametrize(
    ("cells", "warning"),
    [
        (["ash elm", "elm oak", "ash oak"], "--label-separator ' '"),
        (["ash;elm", "oak;elm"], "--label-separator ';'"),
        (["ash.", "ash", "ash|elm"], "'ash.' and 'ash'"),
        (["'ash'", "ash", "ash"], "\"'ash'\" and 'ash'"),
        (["red-oak", "red oak", "red oak"], "'red-oak' and 'red oak'"),
        (["h\xeatre", "hetre", "hetre"], "'h\xeatre' and 'hetre'"),
        (["elms", "elm", "elm"], "'elms' and 'elm'"),
        (["ash\u200b", "ash", "ash"], "'ash\\u200b' and 'ash'"),
        (["<b>ash</b>", "ash", "ash"], "'<b>ash</b>' and 'ash'"),
        (["07", "7", "7"], "'07' and '7'"),
        (["wilow", *["willow"] * 10], "'wilow' and 'willow'"),
        (["0", "-1", "1", "2"], "--unlabelled -1"),
        (["3", "-999", "1"], "--unlabelled -999"),
        (["ash", "Unknown"], "--unlabelled 'Unknown'"),
        (["ash", "?"], "--unlabelled '?'"),
        (["['ash', 'elm'", "ash"], "brackets and all"),
        (["1|0|0", "0|1|1"], "one mark for each label"),
        (["1|0", "0|1", "1|1"], "one mark for each label"),
        (["[0, 5]", "[5, 10]", "[11, 20]"], "read as a list"),
        (["(ash, young)", "elm"], "read as a list"),
        (["100", "011"], "one mark for each label"),
        (["[0.2, 0.8]", "[0.9, 0.1]"], "scores or measurements"),
    ],
)
def test_doubts_are_the_same_everywhere(everywhere, cells, warning):
    assert warning in everywhere(cells)[2][0]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["[0, 1, 1]", "[1, 0]"], "0/1 list of length 2"),
        (["[0, -1, 1]", "[1, 0, 0]"], "pass unlabelled=-1"),
        (["{'ash': 0.5}", "elm"], "mapping"),
        ([str(np.zeros(2000, int)), "[1]"], "cut short"),
    ],
)
def test_refusals_are_the_same_everywhere(table, cells, message):
    for read in (table, encode_labels, lambda cells: read_candidates(cells, None)):
        with pytest.raises(ValueError, match=message):
            read(cells)


def test_the_unlabelled_value(table):
    y = np.array([0, -1, 2, 1])
    with pytest.warns(DataWarning, match="unlabelled=-1"):
        PLKNN(n_neighbors=1).fit(X, y)
    expected = [[1, 0, 0], [np.nan] * 3, [0, 0, 1], [0, 1, 0]]
    assert_array_equal(Y := encode_labels(y, unlabelled=-1), expected)
    assert_array_equal(table(y * 1.0, unlabelled="-1", task="multilabel").Y, expected)
    with pytest.warns(DataWarning, match="Labels are blank in 1 row"):
        assert table(y, unlabelled=-1).Y[1].tolist() == [1, 1, 1]
    with pytest.warns(DataWarning, match="Labels are blank in 1 row"):
        model = PLKNN(n_neighbors=1).fit(X, Y)
    assert model.classes_.tolist() == [0, 1, 2]
    assert model.transduction_[[0, 2, 3]].tolist() == [0, 2, 1]
    assert model.transduction_[1] in (0, 2)  # from a neighbour
    words = encode_labels(["ash|?", "UNKNOWN", "['?']", None], unlabelled=["unknown", "?"])
    assert_array_equal(words, [[1], [np.nan], [np.nan], [np.nan]])


def test_the_unlabelled_value_among_marks():
    marks = pd.DataFrame({"rot": [1, -1, 0], "moss": [0, 1, np.nan]})
    expected = [[1, 0], [np.nan, 1], [0, np.nan]]
    options = {"label_columns": "rot,moss", "task": "multilabel"}
    with pytest.raises(ValueError, match="pass unlabelled=-1"):
        load(marks.assign(girth=0.5), **options)
    with pytest.raises(ValueError, match=r"encode_labels\(Y, unlabelled=-1\)"):
        read_assignments(marks, 3, allow_unknown=True)
    assert_array_equal(load(marks.assign(girth=0.5), unlabelled=-1, **options).Y, expected)
    for form in (marks, marks.to_numpy()):
        assert_array_equal(encode_labels(form, unlabelled=-1), expected)


def test_an_empty_list_is_no_label_and_a_blank_is_unknown(table):
    Y = table(["['ash']", "[]", "", "set()"], task="multilabel").Y
    assert_array_equal(Y, [[1], [0], [np.nan], [0]])


def test_a_vector_keeps_its_spelling_so_that_predictions_equal_it():
    y = [" ash", "Elm", "elm", "1.0"]
    with pytest.warns(DataWarning, match="'elm' and 'Elm'"):
        assert read_candidates(y, 4)[1].tolist() == sorted(y)
    assert list(encode_labels(y, match_case=True)) == ["1", "Elm", "ash", "elm"]
    with pytest.warns(DataWarning, match="letter case"):
        assert list(encode_labels(y, match_case=False)) == ["1", "Elm", "ash"]


def test_a_class_that_the_model_knows_is_not_split():
    classes = np.array(["a|b", "unknown"])
    assert read_candidates(["unknown", "a|b"], 2, classes=classes)[0].tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("pair", [("ash", "ash "), ("1", "1.0"), ("h\xeatre", "he\u0302tre")])
def test_spellings_that_a_vector_keeps_apart_draw_a_warning(pair):
    with pytest.warns(DataWarning, match="read as different labels"):
        _, classes = read_candidates(pd.Series([*pair, "elm"]), None)
    assert len(classes) == 3
    read_candidates(list(pair), None, classes=classes)  # the model's own classes draw none


def test_crosses_beside_ticks_draw_a_warning():
    with pytest.warns(DataWarning, match="Row 1 of column 'ash' has an x"):
        encode_labels(pd.DataFrame({"ash": ["\u2713", "x"], "elm": "\u2713"}), unlabelled="?")


def test_marks_as_postgresql_writes_them():
    marks = pd.DataFrame({"ash": ["t", "f"], "elm": ["F", "T"]})
    assert_array_equal(encode_labels(marks, unlabelled="?"), np.eye(2))


@pytest.mark.parametrize("tags", ["ash|elm", {"ash", "elm"}])
def test_a_missing_cell_is_not_read_as_no_tags_in_silence(tags):
    with pytest.warns(DataWarning, match='first row 1.*unlabelled=""'):
        assert read_assignments([tags, None], 2)[0].tolist() == [[1, 1], [0, 0]]
    assert_array_equal(encode_labels([tags, None], unlabelled=""), [[1, 1], [np.nan] * 2])
    assert read_assignments([tags, set()], 2)[0].tolist() == [[1, 1], [0, 0]]


def test_a_matrix_of_digits_as_text():
    assert read_assignments(np.array(MATRIX).astype(str), 4)[0].tolist() == MATRIX


def test_a_truth_counted_from_one_is_named_by_the_number_that_is_too_large():
    with pytest.raises(ValueError, match="y_true has 3 in row 2"):
        read_truth([1, 2, 3], 3, np.array(NAMES))


@pytest.mark.parametrize("cells", [["[0, 1]", "[1, 2]"], ["(0, 2)", "(1, 3)"], ["0|1", "0", "1"]])
def test_pairs_of_class_numbers_draw_no_warning(everywhere, cells):
    assert everywhere(cells)[2] == []


def test_masked_labels_are_not_known():
    labels = np.ma.masked_equal([3, 5, 9, 3], 9)
    with pytest.raises(ValueError, match=r"no label .* in row 2"):
        read_candidates(labels, None)
    with pytest.raises(ValueError, match="NaN"):
        read_candidates(np.ma.masked_array([[1, 0], [1, 1]], [[0, 0], [0, 1]]), None)
