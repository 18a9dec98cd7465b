"""The public sets of votes, as features, a frame of votes, and the truth for scoring."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from ambilearn._utils.types import Array, Mask
from ambilearn.votes import MajorityVote, from_long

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


def voted_rows(data: VoteSet) -> Mask:
    return data.votes.notna().any(axis=1).to_numpy()


def recovered(model: Any, data: VoteSet) -> float:
    """The share of the voted rows whose label a fitted model has right."""
    return float(np.mean((model.transduction_ == data.truth)[voted_rows(data)]))


def majority_accuracy(data: VoteSet) -> float:
    """The same for the majority vote, with ties at their expected credit."""
    model = MajorityVote().fit(None, data.votes)
    shares = model.label_distributions_
    tied = shares == shares.max(axis=1, keepdims=True)
    credit = (tied & (model.classes_ == data.truth[:, None])).sum(axis=1) / tied.sum(axis=1)
    return float(credit[voted_rows(data)].mean())
