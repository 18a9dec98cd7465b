"""Which rows to ask about, and what a person needs to see of each."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._blocks.confidences import winners
from .._labels.classes import ClassIndex
from .._labels.grades import best_classes, expected_errors
from .._utils.cached import cached_property
from .._utils.types import Array, Csr, Floats, Indices, is_sparse
from .._utils.wrappers import innermost
from ..base import Task
from ..datasets import Dataset
from ..datasets._media.images import thumbnail
from ..votes import AutoTagVote, AutoVote
from ._audit import answer_first

# More columns than this would hide the ones that tell a person something.
_MOST_FEATURES = 30
_MOST_IMAGES = 24
_BETWEEN_OVERRULED = 4


def confidences(model: BaseEstimator) -> pd.DataFrame:
    """Return a model's training rows x classes, for `audit` and the methods of an `Audit`.

    A row's largest value is the confidence of its answer. Where `label_distributions_` stays within
    the given labels, the chance that those are all wrong is taken off, so a row sums to under 1.

    Examples
    --------
    >>> from ambilearn.partial import PLKNN
    >>> model = PLKNN(n_neighbors=1).fit([[0], [1], [9]], [{"a"}, {"a", "b"}, {"b"}])
    >>> confidences(model).idxmax(axis=1).tolist()
    ['a', 'a', 'b']
    """
    method = fitted_method(model)
    values = np.asarray(method.label_distributions_, np.float64)
    kept = answer_confidences(method) / values.max(axis=1).clip(1e-300)
    table = pd.DataFrame(values * kept[:, None], columns=method.classes_)
    return answer_first(table, method.transduction_)


def answer_confidences(method: BaseEstimator) -> Floats:
    """The probability that each training row's answer is right."""
    if hasattr(method, "confidences_"):
        return np.asarray(method.confidences_, np.float64)
    values = np.asarray(method.label_distributions_, np.float64)
    return np.asarray(values[np.arange(len(values)), best_classes(values, grades_of(method))])


def grades_of(method: BaseEstimator) -> Floats | None:
    """Where a fitted method's classes lie on their scale, if they are ratings."""
    return method.grades_ if isinstance(method, AutoVote) else None


def least_sure(model: BaseEstimator) -> Indices:
    """Return the positions of a model's training rows, those most worth verifying first.

    They are ordered by the lead of the best label's confidence over the second's. Where the model
    doubts that any given label is true, that doubt counts as a rival label. After every four rows
    comes the next of those with a doubt above 0.5, however sure its answer is. Where rows have one
    label each, the largest doubts come first. For ratings, the largest expected errors do.

    Examples
    --------
    >>> from ambilearn.partial import PLKNN
    >>> X, Y = [[0], [1], [5], [9], [10]], [{"a"}, {"a"}, {"a", "b"}, {"b"}, {"b"}]
    >>> int(least_sure(PLKNN(n_neighbors=2).fit(X, Y))[0])
    2
    """
    return check_order(uncertainties(fitted_method(model)))


def uncertainties(method: BaseEstimator) -> pd.DataFrame:
    """Each training row's `lead`, from -1 to 1, and the `doubt` that any given label is true."""
    ordered = np.sort(np.pad(method.label_distributions_, [(0, 0), (1, 0)]), axis=1)
    best, second = ordered[:, -1], ordered[:, -2]
    doubts = getattr(method, "doubts_", np.zeros(len(best)))
    verified = (answer_confidences(method) == 1) & (second == 0) & (doubts == 1)
    doubts = np.where(verified, 0, doubts)
    # Such a model's answer is one of the given labels, so its distributions leave the doubt out.
    if hasattr(method, "suggestions_") and method.get_params().get("noise") is None:
        best, second = best * (1 - doubts), np.maximum(second * (1 - doubts), doubts)
    lead = best - second
    if hasattr(method, "wrong_share_"):  # the lead of a lone label, even if the answer has left it
        lead = np.minimum(lead, 1 - 2 * doubts)
    if (grades := grades_of(method)) is not None:  # a doubt between far grades matters more
        lead = 1 - expected_errors(method.label_distributions_, grades).min(axis=1) / np.ptp(grades)
    return pd.DataFrame({"lead": lead.round(9), "doubt": doubts.round(9)})


def check_order(rows: pd.DataFrame) -> Indices:
    """The one rule for which rows to check first. Return the index of these `uncertainties`."""
    # An expert should see overruled labels. But such answers are mostly right, and a sheet of
    # nothing else would find few mistakes.
    overruled = rows["doubt"].where(rows["doubt"] > 0.5).rank(method="first", ascending=False)
    places = np.fmin(rows["lead"].rank(method="first"), _BETWEEN_OVERRULED * overruled + 0.5)
    return rows.index.to_numpy()[np.argsort(np.asarray(places), kind="stable")]


def overruled(model: BaseEstimator, data: Dataset) -> pd.DataFrame:
    """Return which training rows' answers go against their votes.

    Returns
    -------
    DataFrame with one row for each row of `data`
        `majority` is true if another label has more votes than the answer, so a tie does not count.
        `unanimous` is true if, besides, the row has at least two votes, and all are the same.

    Examples
    --------
    >>> import pandas as pd
    >>> from ambilearn import datasets, votes
    >>> data = datasets.load(pd.DataFrame({"p": list("aab"), "q": list("abb")}), vote_columns="p,q")
    >>> model = votes.AutoVote().fit(None, data.votes, verified=["b", None, None])
    >>> overruled(model, data).sum().to_dict()
    {'majority': 1, 'unanimous': 1}
    """
    if data.task is not Task.VOTES or (votes := data.annotations).kind != "votes":
        raise ValueError("data has no votes. Load it with votes, vote_columns or task='votes'.")
    rows = ShownRows(data, fitted_method(model))
    answers = ClassIndex(rows.method.classes_).positions(rows.method.transduction_)
    majority = winners(rows.given)[np.arange(len(answers)), answers] == 0
    dissent = votes.choices != votes.choices[votes.starts[votes.rows]]
    alike = (votes.counts > 1) & (np.bincount(votes.rows, dissent, votes.n_rows) == 0)
    return pd.DataFrame({"majority": majority, "unanimous": majority & alike})


def given_labels(data: Dataset, classes: Array) -> Floats:
    """Rows x classes: the number of votes, or 1 for a candidate."""
    if data.task.voted:
        return data.annotations.among(classes).tallies()
    columns = ClassIndex(data.label_names).positions(classes)
    return np.where(columns >= 0, data.label_frame.to_numpy()[:, columns] == 1, 0.0)


def fitted_method(model: BaseEstimator) -> BaseEstimator:
    check_is_fitted(method := innermost(model))
    if not hasattr(method, "label_distributions_"):
        raise ValueError(
            f"{type(method).__name__} keeps no confidences for its training rows. Use a "
            "partial-label or votes method."
        )
    if isinstance(method, AutoTagVote):
        raise ValueError(
            "This is for one label in each row. For votes on tags, use Workflow(data): its "
            "review() and disambiguate()."
        )
    return method


class Content(NamedTuple):
    """What a page shows of a row."""

    images: list[bytes]  # JPEG
    texts: list[tuple[str, str]]
    features: list[tuple[object, object]]


@dataclass(frozen=True)
class ShownRows:
    """A data set, and the method that was fitted to all of it."""

    data: Dataset
    method: BaseEstimator
    more: Sequence[Hashable] = ()  # classes that the method does not know
    of_tags: bool = False  # the questions are about single tags, and show nothing of the fit

    def __post_init__(self) -> None:
        if not self.of_tags and len(self.method.label_distributions_) != self.data.n_rows:
            raise ValueError(
                f"The model was fitted to {len(self.method.label_distributions_)} rows, but data "
                f"has {self.data.n_rows}. Pass the data set that it was fitted to."
            )

    @cached_property
    def ids(self) -> Array:
        return self.data.row_ids

    @cached_property
    def classes(self) -> Array:
        """The labels' names. A model that was fitted to a bare matrix knows only their places."""
        names = np.array(self.data.label_names)
        classes = names if self.of_tags else self.method.classes_
        bare = np.array_equal(classes, np.arange(len(names))) and names.dtype.kind == "U"
        return np.array([*(names if bare else classes).tolist(), *self.more])

    def named(self, labels: Array) -> Array:
        return self.classes[ClassIndex(self.method.classes_).positions(labels)]

    @property
    def heading(self) -> str:
        if self.of_tags:
            return "given tags"
        return "votes" if self.data.task is Task.VOTES else "candidates"

    @cached_property
    def given(self) -> Floats:
        return given_labels(self.data, self.classes)

    def offered(self, row: int) -> Indices:
        """A row's given classes, the most voted first."""
        return np.argsort(-self.given[row], kind="stable")[: np.count_nonzero(self.given[row])]

    def given_text(self, row: int) -> str:
        counts, voters = self.given[row], 0 if self._voters is None else self._voters[row]
        if voters and not counts.any():
            return f"no tag ({voters} of {voters})"
        of = f" of {voters}" if voters else ""  # whoever left a tag out said no
        return " | ".join(
            f"{self.classes[place]}" + f" ({counts[place]:.3g}{of})" * self.data.task.voted
            for place in self.offered(row)
        )

    @cached_property
    def _voters(self) -> Indices | None:
        return self.data.annotations.counts if self.data.task is Task.TAG_VOTES else None

    @property
    def media(self) -> list[str]:
        """The columns of text, and that of images."""
        return [*self.data.text, *filter(None, [self.data.image])]

    def features(self, rows: Indices) -> pd.DataFrame:
        """The rows' text and images, then the first of their other features."""
        X, names = self.data.X, pd.Index(self.data.feature_names)
        if self.data.task.bags:
            cells = {
                name: ["\n".join(self._media(row, name)) for row in rows] for name in self.media
            }
            return pd.DataFrame(cells | {"instances": [np.shape(X[row])[0] for row in rows]})
        if is_sparse(X):
            return pd.DataFrame({"largest features": [_largest(X[[row]], names) for row in rows]})
        table = X.iloc[rows] if isinstance(X, pd.DataFrame) else pd.DataFrame(np.asarray(X)[rows])
        table = table.set_axis(names, axis=1).reset_index(drop=True)
        table = table[[*self.media, *names.drop(self.media)[:_MOST_FEATURES]]]
        if (shown := self.data._shown) is None:
            return table
        return pd.concat([shown.iloc[rows].reset_index(drop=True), table], axis=1)

    def contents(self, rows: Indices, *, brief: bool = False) -> Iterator[Content]:
        """Each row's `features`, for a page. If `brief`, each is small and short."""
        data, table = self.data, self.features(rows).astype(object)
        for place, (_, row) in zip(rows, table.mask(pd.isna(table), "").iterrows(), strict=True):
            paths = self._media(place, data.image)[:_MOST_IMAGES] if data.image else []
            size = 112 if brief else 320 if len(paths) == 1 else 200
            images = [thumbnail(path, size) for path in paths]
            texts = [(name, str(row[name])) for name in data.text]
            features = list(row.iloc[len(self.media) :].items())
            if brief:
                texts = [(name, t if len(t) <= 281 else f"{t[:280]}…") for name, t in texts]
            yield Content(images, texts, features[:6] if brief else features)

    def _media(self, row: int, name: str) -> list[str]:
        """A row's text or path, or those of a bag's instances."""
        table = self.data.X[row] if self.data.task.bags else self.data.X.iloc[[row]]
        return list(map(str, table.iloc[:, self.data.feature_names.index(name)].dropna()))


def _largest(row: Csr, names: pd.Index) -> str:
    entries = row.tocoo()
    order = np.argsort(-np.abs(entries.data), kind="stable")[:_MOST_FEATURES]
    return ", ".join(f"{names[entries.col[place]]}: {entries.data[place]:.3g}" for place in order)
