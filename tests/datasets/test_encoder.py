import numpy as np
import pandas as pd
import pytest
from sklearn import clone, config_context
from sklearn.utils.estimator_checks import check_estimator

from ambilearn.datasets import TableEncoder
from ambilearn.experiment import evaluate
from ambilearn.partial import PLKNN

TABLE = pd.DataFrame(
    {
        "size": pd.array([1, None, 5], dtype="Int64"),
        "site": ["007", None, "bog"],
        "grade": pd.Categorical([1.0, 2.0, None]),
        "empty": np.nan,
    }
)
ENCODED = [[1, 1, 0, 1, 0, 0], [3, 0, 0, 0, 1, 0], [5, 0, 1, 0, 0, 0]]


def test_scikit_learn_contract():
    check_estimator(TableEncoder(), on_skip=None)


def test_columns_match_by_name():
    encoder = TableEncoder().fit(TABLE)
    assert encoder.transform(TABLE.iloc[:, ::-1].assign(extra="x")).tolist() == ENCODED
    assert encoder.get_feature_names_out()[:4].tolist() == [
        "size",
        "site=007",
        "site=bog",
        "grade=1",
    ]


def test_statistics_come_from_the_training_rows():
    encoder = TableEncoder().fit(TABLE[:2])
    assert encoder.transform(TABLE[1:].assign(grade=[2, 9])).tolist() == [
        [1, 0, 0, 1, 0],
        [5, 0, 0, 0, 0],
    ]


def test_bags():
    bags = TableEncoder().fit_transform([TABLE[:2], TABLE[2:]])
    assert [bag.tolist() for bag in bags] == [ENCODED[:2], ENCODED[2:]]
    with pytest.raises(ValueError, match="Bag 1 has shape"):
        TableEncoder().fit([TABLE, TABLE[:0]])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.drop(columns="site"), "lacks the feature columns 'site'"),
        (TABLE.assign(size=[1, "big", 2]), "'size' should hold numbers, but row 1 has 'big'"),
        (TABLE.assign(size=[1, 2, np.inf]), "infinity in row 2"),
        (TABLE.assign(size=pd.Timestamp(0)), "holds times"),
        (TABLE.assign(site=7), "leading zeros"),
    ],
)
def test_mistakes_are_named(table, message):
    with pytest.raises(ValueError, match=message):
        TableEncoder().fit(TABLE).transform(table)


@pytest.mark.parametrize("dtype", [object, "string"])
def test_a_text_column_that_is_blank_in_the_training_rows(dtype):
    table = pd.DataFrame({"size": [1, 2, 3], "remark": pd.Series([None, None, "wet"], dtype=dtype)})
    assert TableEncoder().fit(table[:2]).transform(table).tolist() == [[1], [2], [3]]


def test_evaluate_runs_with_a_text_that_only_one_fold_has(read):
    rows = [f"{n % 2 * 9 + n / 100},{'wet' * (n == 3)},{'ab'[n % 2]}\n" for n in range(30)]
    result = evaluate(PLKNN(), read("size,remark,label\n" + "".join(rows)), cv=3)
    assert result["accuracy"].tolist() == [1, 1, 1]


def test_set_output():
    table = TABLE.set_axis([7, 8, 9])
    encoder = clone(TableEncoder().set_output(transform="pandas"))
    whole = encoder.fit_transform(table)
    assert (whole.to_numpy().tolist(), whole.index.tolist()) == (ENCODED, [7, 8, 9])
    assert whole.columns.tolist() == encoder.get_feature_names_out().tolist()
    with config_context(transform_output="pandas"):
        by_setting = TableEncoder().fit_transform([table[:2], table[2:]])
    for first, second in (encoder.transform([table[:2], table[2:]]), by_setting):
        pd.testing.assert_frame_equal(first, whole[:2])
        pd.testing.assert_frame_equal(second, whole[2:])


@pytest.mark.parametrize("form", [list, tuple])
def test_numbers_beside_text_stay_numbers(form):
    rows, encoded = form([form([1, "a"]), form([5, "b"])]), [[1, 1, 0], [5, 0, 1]]
    assert TableEncoder().fit_transform(rows).tolist() == encoded
    bags = TableEncoder().fit_transform([rows, rows[:1]])
    assert [bag.tolist() for bag in bags] == [encoded, encoded[:1]]


def test_a_column_that_one_bag_lacks_is_not_filled_in():
    encoder = TableEncoder().fit([TABLE, TABLE])
    with pytest.raises(ValueError, match=r"Bag 1 has the columns 'mass'.* the first has 'size'"):
        encoder.transform([TABLE, TABLE.rename(columns={"size": "mass"})])
    assert encoder.transform([TABLE, TABLE.iloc[:, ::-1]])[1].tolist() == ENCODED
