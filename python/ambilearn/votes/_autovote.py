"""AutoVote: weighs each vote by its source's confusions, and asks the features too."""

from dataclasses import KW_ONLY, replace
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._auto.members.member import Plan
from .._auto.members.spaces import Space, unit_scaler
from .._auto.observations.candidates import CandidateSets
from .._auto.observations.consensus import Consensus
from .._auto.observations.flags import RANDOM
from .._auto.observations.flips import Flips
from .._auto.observations.ratings import Ratings
from .._auto.observations.records import Record, weigh_votes
from .._auto.observations.vote_blocks import map_blocks
from .._auto.rows.part import InMemory, Part, Rows
from .._auto.rows.samples import Samples
from .._auto.single_label.verdicts import LabelVerdict
from .._auto.single_label.vote_search import Features
from .._auto.single_label.votes import fit_votes
from .._labels.annotations import Annotations
from .._labels.grades import Ordered, best_classes, minus_one_for, read_grades
from .._utils.progress import Report
from .._utils.seeding import draw_seed
from .._utils.types import Array, Floats, Indices, Matrix, MatrixLike, Seed, take
from ..base._model import with_parameters
from ._model import VoteModel


@with_parameters
class AutoVote(VoteModel):
    """Finds each row's label from its votes and its features together, with no true label.

    A row's posterior is ``prior * product over its votes of p(vote | class, source)``. Twelve
    rounds of EM fit each source's confusions, shrunk towards those of all sources and anchored to
    the count of the votes. Rules are only counted, and so are sources that share their mistakes.
    A kernel ridge regression on the other rows' answers then adds what the features say,
    as far as that explains the votes. It also predicts new rows. On a table, boosted trees join it.
    For ratings, each source has a bias and a precision too, and near misses count less.
    One source with features gets the answer of ``AutoPL(noise="auto")``.

    With m rows, v votes and q classes, a round costs O(v q). The regression is factored once:
    O(m^3) in the exact mode, and linear in m in the approximate mode. Sparse rows stay sparse.

    Parameters
    ----------
    ordered : "auto", bool or list of labels, default="auto"
        Whether the votes are ratings. A list gives the grades from the lowest to the highest, and
        True takes numbers. "auto" does so for four or more evenly spaced numbers, if the sources
        confuse near ones clearly more than far ones. A scale has at most 101 grades.
    $minus_one
    $spaces
    $kernel_mode
    $landmarks
    random_state : int, RandomState or None, default=0
        Draws the landmarks, and the sample on which the kernel is chosen.
    $verbose

    Attributes
    ----------
    classes_ : ndarray of shape (q,)
    transduction_ : ndarray of shape (m,)
        Each training row's likeliest label. It need not be one that got a vote.
    label_distributions_ : ndarray of shape (m, q)
        Each training row's confidence in each class. It allows for mistakes that all sources share,
        at the rate that real sets have. Only random verified rows show the rate in yours.
    grades_ : ndarray of shape (q,), or None if the votes are no ratings
        Each class's place on the scale: its number, or its position in `ordered` from 1. A row's
        expected rating is ``label_distributions_ @ grades_``.
    doubts_ : ndarray of shape (m,)
        The probability that none of a row's voted labels is true. A row with no vote has nothing to
        doubt, and gets 0.
    wrong_share_ : ndarray of shape (2,)
        As in `AutoPL`, and only for one source with features.
    sources_ : DataFrame
        Each source's number of `votes`, its estimated `accuracy` with a 95% interval from `low` to
        `high`, and a `flag`: "", "constant", "random" or "copy". See docs/sources.md.
        Its ratings are too high by `bias`, give or take `spread`, as far as its votes show.
    mode_ : {"exact", "approximate"}

    Notes
    -----
    The procedure is this library's own. See docs/how-it-works/votes.md.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> votes = {"p": ["a", "a", "a", "b", "b", None], "q": ["a", "b", None, "b", None, None]}
    >>> model = AutoVote().fit(X, votes)
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    >>> model.sources_["accuracy"].idxmax()
    'p'
    """

    auto_scaling = None
    takes_parts = True

    _: KW_ONLY
    ordered: Ordered = "auto"
    minus_one: str = "auto"
    scaling: str | None = "auto"
    mode: str = "auto"
    n_landmarks: int = 2000
    random_state: Seed = 0
    verbose: bool = False

    def fit(
        self,
        X: MatrixLike | None,
        y: MatrixLike,
        groups: MatrixLike | None = None,
        verified: MatrixLike | None = None,
        verified_at_random: MatrixLike | bool = False,
    ) -> Self:
        """Learn from rows and the votes on them.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_rows, n_features), or None
            Without features the votes decide alone, and all new rows get the same prediction.
            A Dask array or DataFrame is fitted in parts; see docs/parts.md.
        y : DataFrame or array of shape (n_rows, n_sources), or a vector for one source
            A cell is a label, a set of labels (such as ``{"a", "b"}`` or ``"a|b"``), or missing:
            None, NaN or a blank; for -1, see `minus_one`. A row may have no vote.
        groups : array-like of shape (n_rows,), optional
            Rows with the same name or number are held out together. Use it for near copies.
        verified : array-like of shape (n_rows,), optional
            The true label of the rows that somebody has checked, and None for the others.
        verified_at_random : bool or array-like of shape (n_rows,), default=False
            Whether the verified rows are a random sample of the rows, or which of them are. Such
            rows correct and calibrate the other answers. Rows that were chosen are not typical,
            so they only count as rows whose class is known.
        """
        return self._fit_anywhere(
            X, y, groups=groups, verified=verified, verified_at_random=verified_at_random
        )

    @property
    def sources_(self) -> pd.DataFrame:
        """Each source's record. Its accuracy is NaN if nothing can judge any of its votes."""
        table = super().sources_
        if not hasattr(self, "record_"):  # files of format 2 have none
            return table.assign(low=np.nan, high=np.nan, flag="")
        table = self.record_.table().set_axis(table.index)
        if isinstance(found := self.consensus_, Ratings):
            own = ~found.count.rules.sources[:-1] & (len(found.curves.matrices) > 1)
            known = np.where(own & table["accuracy"].notna(), 1, np.nan)
            return table.assign(bias=known * found.biases[:-1], spread=known * found.spreads[:-1])
        return table

    @property
    def confusions_(self) -> Floats:
        """Sources x true classes x given labels: how often a source gives each label to a class."""
        check_is_fitted(self, "consensus_")
        found = self.consensus_
        if isinstance(found, Flips):
            return np.asarray(found.matrices.mean(axis=0, keepdims=True))
        return found.confusions()

    @property
    def grades_(self) -> Floats | None:
        """Each class's place on the scale, or None if the votes were not taken for ratings."""
        check_is_fitted(self, "consensus_")
        return self.consensus_.grades if isinstance(self.consensus_, Ratings) else None

    @property
    def dependence_(self) -> float:
        """From 0 to 1: how far the count decides because some sources share their mistakes."""
        check_is_fitted(self, "consensus_")
        return 0.0 if isinstance(self.consensus_, Flips) else self.consensus_.dependence

    @property
    def _minus_one(self) -> str:
        return minus_one_for(self.ordered, self.minus_one)

    def _fit_rows(self, rows: Rows[Annotations], report: Report) -> None:
        votes = rows.sample.labels
        name_row = "row {} of votes" if isinstance(rows, InMemory) else "the votes"
        grades = read_grades(votes, self.ordered, name_row.format)
        alone = len(self.source_names_) == 1 and not (votes.tallied.any() or votes.at_random.any())
        alone &= self.has_features_ and grades is None
        if alone and _as_candidates(rows.sample).labels.are_labels:
            record = self._fit_one_source(rows, report)
        else:
            record = self._fit_sources(rows, grades, report)
        self.record_ = record
        self.source_votes_ = record.votes.astype(np.int64)
        self.source_accuracies_ = record.table()["accuracy"].to_numpy()

    def _fit_one_source(self, rows: Rows[Annotations], report: Report) -> Record:
        """One column of labels gets the answer of ``AutoPL(noise="auto")``."""
        candidates, classes = cast(Rows[Any], rows).through(_as_candidates), self.classes_
        verdict = self._fit_candidates(candidates, report, repair=True).verdict
        assert isinstance(verdict, LabelVerdict)
        self.consensus_: Consensus | Flips = verdict.found.flips

        def attributes(part: Part[CandidateSets]) -> dict[str, Array]:
            judged = verdict.judge(part)
            return {
                "transduction_": classes[judged.posterior.argmax(axis=1)],
                "label_distributions_": judged.posterior,
                "doubts_": judged.doubts(part.labels.given),
            }

        def weigh(part: Part[Annotations]) -> Floats:
            return weigh_votes(part.labels, verdict.judge(_as_candidates(part)).posterior)

        self._keep(candidates, attributes)
        return Record.fit(rows, rows.sum(weigh), None, features=True)

    def _fit_sources(
        self, rows: Rows[Annotations], grades: Floats | None, report: Report
    ) -> Record:
        names, named, classes = self.source_names_, self.named_sources_, self.classes_
        members = rows.sample.labels.members

        def numbered(part: Part[Annotations]) -> Part[Annotations]:
            return replace(part, labels=part.labels.numbered_like(names, named, members))

        rows, seed = rows.through(numbered, rows.sample), draw_seed(self.random_state)
        state, model, sums = fit_votes(rows, self._features(rows), grades, seed, report)
        self.consensus_, self.model_ = state.observations.consensus, model

        def answer(votes: Annotations, *scores: Floats) -> list[Floats]:
            posterior, confidences = state.observations.answers(votes, list(scores))
            return [confidences, state.observations.consensus.doubts(votes, posterior)]

        def attributes(part: Part[Annotations]) -> dict[str, Array]:
            confidences, doubts = map_blocks(answer, part.labels, *state.scores(part))
            unlabelled = np.flatnonzero(~part.useful)
            confidences[unlabelled] = model.judge(take(part.samples, unlabelled))[0]
            return {
                "transduction_": classes[best_classes(confidences, grades)],
                "label_distributions_": confidences,
                "doubts_": doubts,
            }

        # Nothing shows how far off a lone rating is, so the posterior just repeats it.
        judges_lone = self.has_features_ and grades is None
        record = Record.fit(rows, sums, self.consensus_.count, judges_lone)
        self._keep(rows, attributes)
        if isinstance(self.consensus_, Ratings):  # a harsh source seldom agrees, but is no guesser
            cleared = (record.flags == RANDOM) & self.consensus_.informative
            return replace(record, flags=np.where(cleared, 0, record.flags))
        return record

    def _top(self, scores: Floats) -> Indices:
        return best_classes(scores, self.grades_)

    def _compared(self, samples: Matrix, plan: Plan) -> Features:
        if self.scaling != "auto":
            return super()._compared(samples, plan)

        def others(rows: Samples) -> list[Space]:
            spaces = self._spaces(rows)
            return spaces[spaces[0].name == "sphere" :]  # which would be the first one again

        unit = unit_scaler(samples)
        return Features(samples, Space("unit", unit, "squared"), bool(unit.lift), plan, others)

    def _weigh(self, votes: Annotations, probabilities: Floats | None) -> Floats:
        consensus, floor, silent = self.consensus_, self.model_.floor, votes.counts == 0
        if isinstance(consensus, Flips):
            return consensus.weigh(votes.tallies(), probabilities)
        confidences = consensus.weigh(self._numbered(votes, consensus.members), probabilities)
        if floor and probabilities is not None:
            confidences[silent] = (1 - floor) * probabilities[silent] + floor / len(self.classes_)
        return confidences


def _as_candidates(part: Part[Any]) -> Part[CandidateSets]:
    """A row with no vote may have any class."""
    votes = part.labels
    sets = CandidateSets.of(votes.mask | (votes.counts == 0)[:, None], votes.verified)
    return replace(part, labels=sets, useful=np.ones(votes.n_rows, bool))
