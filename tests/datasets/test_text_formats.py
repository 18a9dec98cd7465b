import bz2
import gzip
import lzma

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from ambilearn.datasets import load

HEADER = """% it's a comment
@RELATION 'r: -C -2'
@attribute name string
@attribute 'wing\\'s span' REAL % cm
@attribute colour {red, 'sea green', "?"}
@attribute ringed {no,yes}
@attribute cat {no,yes}
@attribute dog {1,0}
@data
"""
DENSE = HEADER + "'a, 1%',1.5,'sea green',yes,yes,0\n\n007, 0, red, no, no, 1\nc,2,'?',no,?,1,{3}\n"
SPARSE = HEADER + "{0 'a, 1%',1 1.5,2 'sea green',3 yes,4 yes,5 0}\n{0 007}\n{0 c,1 2,2 '?',4 ?}"
BAGS = """@relation bags
@attribute id {a,b}
@attribute bag relational
  @attribute u numeric
  @attribute v numeric
@end bag
@attribute class {neg,pos}
@data
a, '1, 2\\n3, 4', pos
b, "5,6", neg
"""
PLAIN = "@relation r\n@attribute u real\n@attribute v {1,2,5}\n@attribute kind {x,y}\n@data\n"


@pytest.mark.parametrize("text", [DENSE, SPARSE, DENSE.replace("\n", "\r\n")], ids=len)
def test_dense_and_sparse_rows(read, text):
    data = read(text, "a.arff")
    X = data.X.toarray() if sparse.issparse(data.X) else data.X
    assert X.tolist() == [[1.5, 0, 1, 0, 1], [0, 1, 0, 0, 0], [2, 0, 0, 1, 0]]
    assert data.feature_names[::2] == ["wing's span", "colour=sea green", "ringed=yes"]
    assert_array_equal(data.Y, [[1, 0], [0, 1], [np.nan, 1]])
    assert (data.task, data.label_names) == ("multilabel", ["cat", "dog"])
    assert data.ids.tolist() == ["a, 1%", "007", "c"]


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_bags(read, suffix, module):
    content = module.compress(BAGS.encode())
    data = read(content, f"a.arff.{suffix}")
    assert [bag.tolist() for bag in data.X] == [[[1, 2], [3, 4]], [[5, 6]]]
    assert (data.task, data.y_true.tolist()) == ("multi-instance", [1, 0])
    with pytest.raises(ValueError, match="cannot be read"):
        read(content[:-9], f"a.arff.{suffix}")


def test_single_label(read):
    data = read(PLAIN + "{}\n{0 ?,1 5,2 y}", "a.arff")
    assert_array_equal(data.X, [[0, 1], [np.nan, 5]])
    assert (data.task, data.y_true.tolist()) == ("multiclass", [0, 1])
    split = read(PLAIN + "1,5,x", "a.arff", categorical="v", ignore="u", task="partial")
    assert (split.X.tolist(), split.y_true.tolist()) == ([[0, 0, 1]], [0])
    assert read(PLAIN + "1,2,?", "a.arff", like=split.feature_names).X.tolist() == [[0, 1, 0]]


def test_mulan_labels_may_stand_anywhere(tmp_path):
    (path := tmp_path / "set-train.arff").write_text(
        "@relation r\n@attribute p {0,1}\n@attribute u real\n@attribute q {0,1}\n@data\n1,7,0"
    )
    xml = '<labels xmlns="http://mulan.sourceforge.net/labels"><label name="q">{}</label></labels>'
    (tmp_path / "set.xml").write_text(xml.format('<label name="p"/>'))
    data = load(path)
    assert (data.X.tolist(), data.Y.tolist(), data.label_names) == ([[7]], [[1, 0]], ["p", "q"])
    with pytest.raises(ValueError, match="task is multilabel, not partial"):
        load(path, task="partial")
    (tmp_path / "other.xml").write_text(xml.format('<label name="z"/>'))
    with pytest.raises(ValueError, match="lacks: 'z'"):
        load(path, xml=tmp_path / "other.xml")


def test_a_retyped_column_is_named(read):
    train = read(PLAIN + "1,2,x", "a.arff")
    with pytest.raises(ValueError, match="lacks the feature columns 'u'"):
        read(PLAIN.replace("real", "{low,high}") + "low,2,x", "b.arff", like=train)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN, "no data rows"),
        (PLAIN[:-6], "ends before its @data"),
        (PLAIN + "1,2", "Line 6: there are 2 values for 3"),
        (PLAIN + "1,3,x", "Line 6: 'v' must be one of '1', '2', '5', not '3'"),
        (PLAIN + "one,2,x", "'u' must be a number"),
        (PLAIN + "inf,2,x", "'u' is infinite"),
        (PLAIN + "1,2,'x", "quote is not closed"),
        (PLAIN + "{99999999999999999999999 1}", "from 0 to 2"),
        (PLAIN + "{0 1,0 2}", "twice"),
        (PLAIN.replace("{x,y}", "real") + "1,2,3", "not nominal"),
        (DENSE.replace("-C -2", "-C 99999999999"), "claims 99999999999 labels"),
        (BAGS.replace("5,6", ""), "bag of data row 2 is empty"),
        (BAGS.replace("5,6", "5,6,7"), "Line 10: there are 3 values for 2"),
    ],
    ids=lambda value: value[-20:],
)
def test_arff_mistakes_are_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text, "a.arff")


def test_libsvm(read):
    train = read("2,10 1:0.5\n 4:2\n2 2:1\n", "a.txt")
    assert train.X.toarray().tolist() == [[0.5, 0, 0, 0], [0, 0, 0, 2], [0, 1, 0, 0]]
    assert (train.Y.tolist(), train.label_names) == ([[1, 1], [0, 0], [1, 0]], ["2", "10"])
    test = read("10 2:3\n", "b.txt", like=train)
    assert (test.X.toarray().tolist(), test.Y.tolist()) == ([[0, 3, 0, 0]], [[0, 1]])
    binary = read("+1 1:1\n-1 1:2\n", "a")
    assert (binary.task, binary.y_true.tolist()) == ("multiclass", [1, 0])


def test_extreme_classification(read):
    data = read("2 4 3\n0,1 1:1\n 2:5\n", "a.txt")
    assert data.X.toarray().tolist() == [[0, 1, 0, 0], [0, 0, 5, 0]]
    assert data.Y.tolist() == [[1, 1, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3 4 3\n0 1:1\n", "cut short"),
        ("1 4 3\n3 1:1\n", "labels up to 3"),
        ("1 999999999999 3\n0 1:1\n", "over the limit"),
        ("999999999999 4 3\n0 1:1\n", "over the limit"),
        ("0 2000000000:1\n", "over the limit"),
        ("0.5 1:1\n", "regression"),
    ],
)
def test_libsvm_mistakes_are_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text, "a.txt")


def test_a_feature_of_a_few_new_rows_is_not_their_identifier(read):
    sites = ",".join(f"s{number}" for number in range(25))
    head = f"@relation r\n@attribute site {{{sites}}}\n@attribute class {{a,b}}\n@data\n"
    train = read(head + "s1,a\ns1,b\ns2,a\n", "train.arff")
    new = read(head + "s1,a\ns2,a\n", "new.arff", like=train)
    assert new.X.tolist() == train.X[1:].tolist()


@pytest.mark.parametrize("name", ["a.svm", "a.txt"])
def test_libsvm_rows_with_nothing_in_them_keep_their_place(read, tmp_path, name):
    X = np.array([[0, 0], [0, 0], [3, 0], [0, 0], [0, 5], [0, 0]])
    Y = np.array([[1, 1], [0, 0], [1, 0], [0, 0], [0, 1], [0, 0]])
    dump_svmlight_file(X, Y, str(path := tmp_path / name), multilabel=True, comment="a note")
    for content in (path.read_bytes(), path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n"):
        data = read(content, name)
        assert (data.X.toarray().tolist(), data.Y.tolist()) == (X.tolist(), Y.tolist())


def test_empty_lines_are_rows_only_by_a_header(read):
    assert read("3 2 2\n0 1:1\n\n1 0:1\n", "a.txt").Y.tolist() == [[1, 0], [0, 0], [0, 1]]
    data = read("0 1:1\n\n1 0:1\n", "a.txt")
    assert data.Y.tolist() == [[1, 0], [0, 1]]
    assert any("Empty lines" in note for note in data.notes)
