import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from ambilearn.datasets import TableEncoder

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
