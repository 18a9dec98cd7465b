"""The public sets of votes, as features, a frame of votes, and the truth for scoring."""

from typing import Any, NamedTuple

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from ambilearn._utils.types import Array
from ambilearn.votes import from_long

from .data import data_path

TABLE_AND_TEXT = ("music", "youtube", "sms", "trec", "semeval", "chemprot")


class VoteSet(NamedTuple):
    X: Any
    votes: pd.DataFrame
    truth: Array
    new_X: Any
    new_truth: Array


def load_votes(name: str, terms: int | None = 3000) -> VoteSet:
    """Texts become TF-IDF of words and pairs of words, cut to the commonest `terms`."""
    items, long, truth, new = (
        pd.read_csv(data_path(f"votes/{name}/{part}.csv"), keep_default_na=False)
        for part in ("items", "votes", "truth", "test")
    )
    if "text" in items:
        words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, max_features=terms, sublinear_tf=True)
        X, new_X = words.fit_transform(items["text"]), words.transform(new["text"])
    else:
        X, new_X = (table[items.columns.drop("id")].to_numpy() for table in (items, new))
    labels = truth.set_index("id")["label"][items["id"]].to_numpy()
    return VoteSet(X, from_long(long, items["id"]), labels, new_X, new["truth"].to_numpy())
