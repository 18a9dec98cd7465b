"""ARFF as Weka, MEKA, Mulan and KEEL write and read it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from ambilearn.datasets import DataWarning, load

FLAGS = (
    "".join(f"@attribute {name} {{0,1}}\n" for name in "pqrst") + "@data\n1,0,0,1,1\n0,1,1,0,1\n"
)
KEEL = """@relation plants
@attribute Plot integer [1, 9]
@attribute Height real[0.5,4.0]
@attribute Kind{oak, fir}
@attribute Soil {dry, wet}
@inputs Height, Soil
@outputs Kind
@data
1, 0.5, fir, wet
2, <null>, oak, dry
3, 4.0, fir, <null>
"""


@pytest.fixture
def mulan(tmp_path):
    def mulan(relation, names, **options):
        (path := tmp_path / "set.arff").write_text(f"@relation '{relation}'\n{FLAGS}")
        listed = "".join(f'<label name="{name}"/>' for name in names)
        (tmp_path / "set.xml").write_text(f"<labels>{listed}</labels>")
        return load(path, **options)

    return mulan


def test_the_xml_wins_over_a_stale_count_with_a_warning(mulan):
    with pytest.warns(DataWarning, match="set.xml and MEKA's -C 2 in its relation disagree"):
        data = mulan("set: -C 2", "st")
    assert (data.label_names, data.feature_names) == (["s", "t"], ["p", "q", "r"])
    assert mulan("set: -C -2", "ts").Y.tolist() == [[1, 1], [0, 1]]  # they agree: no warning


@pytest.mark.parametrize(
    ("relation", "listed", "options", "expected", "warning"),
    [
        ("set", "st", {"label_columns": "t"}, "t", "label_columns= and set.xml disagree"),
        ("set: -C 1", "", {"label_columns": "s,t"}, "st", "label_columns= and MEKA's -C 1"),
        ("set: -C 2", "", {"labels": "t"}, "01", "labels= and MEKA's -C 2"),
        ("set: -C 9", "st", {}, "st", "claims 9 labels among 5"),
        ("set: -C 2", "xy", {}, "pq", "lists labels that it lacks"),
        ("set: -C 2 -weka.filters.unsupervised.attribute.Reorder-R5,1-4", "", {}, "pq", "moved"),
    ],
)
def test_doubt_about_the_labels_is_never_silent(
    mulan, relation, listed, options, expected, warning
):
    with pytest.warns(DataWarning, match=warning):
        assert mulan(relation, listed, **options).label_names == list(expected)


@pytest.mark.parametrize(
    ("relation", "labels"),
    [
        ("'a: -C 2'", "pq"),
        ("'a:-C -2 -split-number 5'", "st"),
        ("'a: -c 1'", "p"),
        ("'a: -c 1 -C 2'", "pq"),
        ("a-MakeIndicator -C 1", "01"),
        ("'a -C 2: b'", "01"),
        ("': -C 2'", "01"),
        ("'a: -C 0'", "01"),
        ("'a: -C 2-weka.filters.AllFilter'", "01"),
    ],
)
def test_meka_reads_options_only_after_a_colon(read, relation, labels):
    data = read(f"@relation {relation}\n{FLAGS}", "a.arff")
    assert data.label_names == list(labels)
    unread = labels == "01" and "-C 2" in relation
    assert any("not as MEKA reads it" in note for note in data.notes) == unread


def test_weights_are_not_values(read):
    head = "@relation r\n@attribute u real {0.5}\n@attribute class {up,down} {3}\n@data\n"
    data = read(head + "1,down,{2}\n{0 2}, {1}\n", "a.arff")
    assert (data.label_names, data.Y.tolist()) == (["up", "down"], [[0, 1], [1, 0]])
    assert sum("have weights" in note for note in data.notes) == 2
    for wrong in (head.replace("{3}", "{a,b}") + "1,up", head + "1,up,{heavy}"):
        with pytest.raises(ValueError, match="Line"):
            read(wrong, "a.arff")


@pytest.mark.parametrize(
    ("token", "value"),
    [
        ("New\u00a0York", "New\u00a0York"),
        ("\u3000x\u2028\x85", "\u3000x\u2028\x85"),
        ("\x01x\x1a", "x"),
        (r"'\101\60\400'", "A0 0"),
        (r"'a\tb\fc\%\\\''", "a\tb\fc%\\'"),
        (r"'\u0041'", "u0041"),
        (r"a\nb", r"a\nb"),
        ("\"'other'\"", "'other'"),
        ("'{'", "{"),
        ("''", ""),
    ],
)
def test_words_are_those_of_weka(read, token, value):
    head = f"@relation r\n@attribute u real\n@attribute class {{other,{token}}}\n@data"
    data = read(f"{head} 1,{token}\n2,'other' % a comment\n", "a.arff")
    assert (data.label_names, data.y_true.tolist()) == (["other", value], [1, 0])


def test_numbers_are_those_of_java(read):
    head = "@relation r\n@attribute u real\n@attribute class {a}\n@data\n"
    assert read(head + "1.5d,a\n'2',a\n.5e1F,a\n", "a.arff").X.ravel().tolist() == [1.5, 2, 5]
    for wrong in ("1_0", "\u0663", "1\u00a0"):
        with pytest.raises(ValueError, match="'u' must be a number"):
            read(f"{head}{wrong},a", "a.arff")


def test_dates_are_left_out_with_a_warning(read):
    head = "@relation r\n@attribute day date 'yyyy-MM-dd HH:mm'\n@attribute u real\n"
    data = read(head + "@attribute class {a}\n@data\n" + "'2020-01-31 10:00',7,a\n" * 2, "a.arff")
    assert data.X.tolist() == [[7], [7]]
    assert "Attributes of text or dates are left out: 'day'." in data.notes


@pytest.mark.parametrize(("no", "yes"), [("FALSE", "TRUE"), ("no", "yes"), ("1", "0")])
def test_a_last_run_of_flags_may_be_labels(read, no, yes):
    flags = "".join(f"@attribute {name} {{{no}, {yes}}}\n" for name in ("loud", "fast"))
    text = f"@relation r\n@attribute u real\n{flags}@data\n1,{no},{yes}\n"
    assert any("label_columns=" in note for note in read(text, "a.arff").notes)
    data = read(text, "a.arff", label_columns="loud:fast")
    assert data.Y.tolist() == [[1, 0] if no == "1" else [0, 1]]
    assert not any(
        "label_columns=" in n for n in read(text.replace("fast", "class"), "a.arff").notes
    )


def test_keel(read):
    data = read(KEEL, "a.dat")
    assert (data.task, data.label_names) == ("multiclass", ["oak", "fir"])
    assert (data.feature_names, data.y_true.tolist()) == (["Height", "Soil=wet"], [1, 0, 1])
    assert_array_equal(data.X, [[0.5, 1], [np.nan, 0], [4, np.nan]])
    with pytest.raises(ValueError, match="@outputs line names attributes that it lacks: 'Sort'"):
        read(KEEL.replace("@outputs Kind", "@outputs Sort"), "a.arff")
    assert any("KEEL's outputs disagree" in n for n in read(KEEL, "a.arff", labels="Soil").notes)


@pytest.mark.parametrize("line", ["@outputs t, q", "@input p, r, s"])
def test_several_keel_outputs_are_labels(read, line):
    data = read("@relation r\n" + FLAGS.replace("@data", f"{line}\n@data"), "a.arff")
    assert (data.task, data.label_names, data.Y.tolist()) == (
        "multilabel",
        ["q", "t"],
        [[0, 1], [1, 1]],
    )


def test_a_nominal_of_many_values_stays_sparse(read):
    values = ",".join(f"v{number}" for number in range(3000))
    rows = "".join(f"v{row % 3000},a\n" for row in range(6000))
    data = read(
        f"@relation r\n@attribute u {{{values}}}\n@attribute class {{a}}\n@data\n{rows}", "a.arff"
    )
    assert sparse.issparse(data.X)
    assert_array_equal(data.X.indices, np.arange(6000) % 3000)


def test_a_nominal_that_names_rows_is_no_feature(read):
    people = [f"p{number}" for number in range(24)]
    head = f"@relation r\n@attribute who {{{','.join(people)}}}\n@attribute u real\n"
    rows = "".join(f"{person},1,a\n" for person in [*people, "p3"])
    text = f"{head}@attribute class {{a}}\n@data\n{rows}"
    with pytest.raises(ValueError, match="'who' has 24 different texts in 25 rows"):
        read(text, "a.arff")
    assert read(text, "a.arff", id="who").feature_names == ["u"]
    assert read(text, "a.arff", ignore="who").feature_names == ["u"]
    assert len(read(text, "a.arff", categorical="who").feature_names) == 25


def test_features_named_x1_and_x2_are_matched_by_name_in_another_order(read):
    text = "@relation r\n@attribute x{} real\n@attribute x{} real\n@attribute class {{a}}\n@data\n"
    train = read(text.format(1, 2) + "10,20,a\n", "a.arff")
    assert read(text.format(2, 1) + "20,10,a\n", "b.arff", like=train).X.tolist() == [[10, 20]]


def test_an_attribute_that_is_named_as_a_feature_is_no_identifier(read):
    head = "@relation r\n@attribute id real\n@attribute u real\n@attribute class {a}\n@data\n"
    text = head + "1,5,a\n2,5,a\n"
    assert read(text, "a.arff").feature_names == ["u"]
    data = read(text, "a.arff", features="id,u")
    assert (data.X.tolist(), data.ids) == ([[1, 5], [2, 5]], None)
