"""AutoMultiLabel beside EMC, on sets that played no part in the choice of its defaults."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score

from ambilearn import datasets
from ambilearn.multilabel import EMC, AutoMultiLabel

from ..data import data_path
from ..multilabel_data import splits
from ..timing import Result

SLOW = True


def run() -> Iterator[Result]:
    for name in "flags", "Corel5k", "delicious":
        table = [
            [model.fit(X, Y).score(new, truth) for model in (AutoMultiLabel(), EMC())]
            for X, Y, new, truth in splits(name, stored=True)
        ]
        ours, rival = np.mean(table, axis=0)
        yield Result(name, "average precision", ours, detail=f"EMC {rival:.3f}")

    train, test = (
        pd.read_csv(data_path(f"multilabel/reuters/{part}.csv.gz"), keep_default_na=False)
        for part in ("train", "test")
    )
    words = TfidfVectorizer(sublinear_tf=True, min_df=2)
    tags = datasets.encode_labels(train["tags"])
    model = AutoMultiLabel().fit(words.fit_transform(train["text"]), tags)
    truth = datasets.encode_labels(test["tags"], classes=tags.columns)
    found = f1_score(truth, model.predict(words.transform(test["text"])), average="micro")
    yield Result("Reuters-21578, TF-IDF", "micro-F1", found, 0.88)
