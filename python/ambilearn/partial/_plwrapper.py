"""PLWrapper: any classifier with probabilities, trained on candidate sets."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import KW_ONLY
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from joblib import delayed
from sklearn import config_context, get_config
from sklearn.linear_model import LogisticRegression
from sklearn.utils import _safe_indexing, check_random_state, get_tags, indexable
from sklearn.utils.validation import has_fit_parameter, validate_data

from .._auto.rows.groups import group_folds
from .._blocks import outside
from .._blocks.confidences import among_candidates, uniform_confidences
from .._blocks.linear import LinearModel
from .._labels.groups import read_groups
from .._utils.memory import require_memory
from .._utils.parallel import run_tasks
from .._utils.progress import Report
from .._utils.seeding import draw_seed, seeded
from .._utils.types import Array, Floats, Indices, Mask, MatrixLike, Seed, count_samples, is_sparse
from .._utils.warn import warn_user
from .._utils.wrappers import last_step
from ..base._model import with_parameters
from ..base._partial import ProbabilisticModel
from ..ops._checks import check_count
from ..ops._runtime import serial_blas


@with_parameters
class PLWrapper(ProbabilisticModel):
    """Train any classifier that has `predict_proba` on candidate sets.

    Confidences start even over each row's candidates. In a round, the classifier is fitted on all
    folds but one, and its probabilities for that fold, limited to the candidates, become the new
    confidences. So a flexible classifier cannot confirm its own guesses. A last fit uses all rows.
    The cost is at most ``max_iter * n_folds + 1`` fits.

    In each fit, a row is repeated for each of its candidates and weighted by its confidence. A
    classifier that takes no `sample_weight` gets each row once, with a label drawn by confidence.

    Parameters
    ----------
    estimator : classifier, Pipeline or None, default=None
        It gets rows of X as you passed them: a DataFrame, a sparse matrix, texts, or NaN. None is
        logistic regression, which a model file can hold. Its C is 0.1, or 10 if the scaling gives
        rows of length 1, as for text.
    max_iter : int, default=5
        The number of rounds.
    n_folds : int, default=5
    scaling : {"auto", "standard", "minmax", "unit", "sphere", None}, default="auto"
        As in the other methods. "auto" is "standard" without `estimator`, and None with it.
    n_jobs : int or None, default=None
        The number of folds that are fitted at once.
    random_state : int, RandomState or None, default=0
        Seeds the folds, the drawn labels, and `estimator` if it has no seed of its own.
    $verbose

    Attributes
    ----------
    $disambiguation
    estimator_ : the classifier fitted on all rows, or None if they had one class only
        It knows the classes by their positions in `learnt_classes_`.
    learnt_classes_ : ndarray of int
        The positions in `classes_` of the classes that the last fit met.
    n_iter_ : int

    Notes
    -----
    This is the EM algorithm of Jin and Ghahramani, "Learning with multiple labels", 2002.
    Departures: the probabilities are held out, and each is raised by 1 / (training rows + classes),
    so that a class which a fold lacks is not ruled out.

    Examples
    --------
    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> from sklearn.naive_bayes import MultinomialNB
    >>> from sklearn.pipeline import make_pipeline
    >>> texts = ["it purrs", "purrs a lot", "purrs", "it barks", "barks a lot", "barks"]
    >>> candidates = [{"cat"}, {"cat", "dog"}, {"cat"}, {"dog"}, {"cat", "dog"}, {"dog"}]
    >>> model = PLWrapper(make_pipeline(CountVectorizer(), MultinomialNB())).fit(texts, candidates)
    >>> model.transduction_.tolist()
    ['cat', 'cat', 'cat', 'dog', 'dog', 'dog']
    """

    accepts_sparse = True
    parameter_rules: ClassVar = {"n_folds": partial(check_count, least=2)}

    estimator: Any = None
    _: KW_ONLY
    max_iter: int = 5
    n_folds: int = 5
    scaling: str | None = "auto"
    n_jobs: int | None = None
    random_state: Seed = 0
    verbose: bool = False

    def fit(self, X: MatrixLike, y: MatrixLike, *, groups: MatrixLike | None = None) -> Self:
        """Learn from samples and their candidate labels.

        Parameters
        ----------
        X : whatever `estimator` takes, with one entry for each row
        y : label matrix of shape (n_rows, n_classes), sequence of sets, or label vector
        groups : vector of length n_rows, optional
            Rows of one group stay in one fold.
        """
        return self._train(X, y, groups=groups)

    def check_parameters(self) -> None:
        """Raise ValueError for a parameter that `fit` would refuse."""
        super().check_parameters()
        last = last_step(self.estimator)[1]
        # A stack with its default final estimator shows predict_proba only once it is fitted.
        stack = getattr(last, "final_estimator", ...) is None
        if not (self.estimator is None or stack or hasattr(last, "predict_proba")):
            raise ValueError(
                f"estimator must have predict_proba, and {type(last).__name__} has none. Use a "
                "classifier that has it, or put yours in scikit-learn's CalibratedClassifierCV."
            )

    def _fit(self, X: Any, Y: Mask, report: Report, groups: MatrixLike | None = None) -> Floats:
        random, units = check_random_state(self.random_state), read_groups(groups, len(Y))
        if units is None:
            units = np.arange(len(Y))
        elif units.max() == 0 and len(Y) > 1:
            raise ValueError("groups has one group only, so none can be held out. Leave it out.")
        learner = self.estimator
        if learner is None:  # rows of length 1 are some ten times shorter than rows of z-scores
            learner = outside.logistic_regression(10 if self.scaler_.unit_rows else 0.1, 1000)
        learner = seeded(learner, draw_seed(random))
        confidences, failures = uniform_confidences(Y), []
        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            folds = group_folds(random.permutation(units.max() + 1)[units], self.n_folds)
            # A row with one candidate needs no opinion, and a lone row can get none.
            parts = [folds == fold for fold in np.unique(folds[Y.sum(axis=1) > 1])]
            if not parts or len(Y) == 1:
                break
            weights = _training_weights(learner, confidences, random)
            job, settings = delayed(_held_out), get_config()
            tasks = [job(learner, X, weights, part, self.classes_, settings) for part in parts]
            results = list(run_tasks(tasks, shared=[X], n_jobs=self.n_jobs))
            for part, found in zip(parts, results, strict=True):
                if isinstance(found, ValueError):
                    failures.append(found)
                else:
                    floor = 1 / (np.count_nonzero(~part) + Y.shape[1])
                    confidences[part] = among_candidates(found + floor, Y[part])
            report(self.n_iter_ / (self.max_iter + 1))

        weights = _training_weights(learner, confidences, random)
        fitted, self.learnt_classes_ = _fit_copy(learner, X, weights, self.classes_)
        self.estimator_ = (
            _linear(fitted) if self.estimator is None and fitted is not None else fitted
        )
        if failures:
            warn_user(
                f"estimator failed on {len(failures)} folds, whose confidences were not updated. "
                f"Raise n_folds, so that each fit has more rows. The first error: {failures[0]}",
            )
        return confidences

    def _decide(self, X: Any) -> Floats:
        return _probabilities(self.estimator_, self.learnt_classes_, X, len(self.classes_))

    def _passes_through(self) -> bool:
        return self.estimator is not None and self.scaling in ("auto", None)

    def _read_samples(self, X: Any, *, fitting: bool) -> Any:
        if not (self._passes_through() if fitting else self.scaler_ is None):
            return super()._read_samples(X, fitting=fitting)
        if isinstance(X, str) or not (np.iterable(X) or hasattr(X, "__array__")):
            raise ValueError(f"X must hold one entry for each row, but it is a {type(X).__name__}.")
        (samples,) = indexable(list(X) if isinstance(X, Iterator) else X)
        if fitting:  # only recorded: the classifier decides which new columns it accepts
            validate_data(self, samples, skip_check_array=True)
        return samples

    def _count(self, samples: Any) -> int:
        return count_samples(samples)

    def _fit_scaler(self, rows: Any) -> Any:
        return None if self._passes_through() else super()._fit_scaler(rows)

    def _scale(self, samples: Any) -> Any:
        return samples if self.scaler_ is None else super()._scale(samples)

    def _scaled_blocks(self, samples: Any) -> Iterator[tuple[slice, Any]]:
        whole = iter([(slice(None), samples)])
        return whole if self.scaler_ is None else super()._scaled_blocks(samples)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self._passes_through() and hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def _takes_weights(learner: Any) -> bool:
    # A calibrator or an ensemble accepts weights even if the classifiers inside it would lose them.
    last = last_step(learner)[1]
    inner = [part for part in last.get_params().values() if hasattr(part, "predict")]
    return all(has_fit_parameter(part, "sample_weight") for part in [last, *inner])


def _training_weights(learner: Any, confidences: Floats, random: np.random.RandomState) -> Floats:
    """Return each row's weight as an example of each class: its confidence, or 1 for one draw."""
    if _takes_weights(learner):
        return confidences.copy()
    ends = confidences.cumsum(axis=1)
    drawn = (ends > random.random_sample((len(ends), 1)) * ends[:, -1:]).argmax(axis=1)
    return np.asarray(drawn[:, None] == np.arange(ends.shape[1]), np.float64)


def _fit_copy(learner: Any, X: Any, weights: Floats, classes: Array) -> tuple[Any, Indices]:
    """Return a copy fitted on the rows that have weights, and the positions of its classes."""
    rows, labels = np.nonzero(weights)
    # Some classifiers, such as XGBoost's, take only the labels 0, 1, 2 ... with no gap.
    learnt, codes = np.unique(labels, return_inverse=True)
    if len(learnt) == 1:
        return None, learnt
    width = X.nnz / X.shape[0] if is_sparse(X) else np.prod(getattr(X, "shape", ())[1:])
    remedy = "Use fewer rows or features, or drop the rows with very many candidates."
    require_memory(int(16 * len(rows) * width), "A copy of each row for each candidate", remedy)
    copy, weights = seeded(learner, None), weights[rows, labels]
    for name, value in copy.get_params().items():
        if name.rpartition("__")[2] == "class_weight" and isinstance(value, dict):
            by_code = {code: value.get(label, 1) for code, label in enumerate(classes[learnt])}
            copy.set_params(**{name: by_code})
    keywords = {} if (weights == 1).all() else {f"{last_step(copy)[0]}sample_weight": weights}
    # With routing on, each step would have to request or decline weights that are ours alone.
    with config_context(enable_metadata_routing=False), _blas_limit(copy):
        copy.fit(_safe_indexing(X, rows), codes, **keywords)
    if not hasattr(copy, "classes_"):
        raise ValueError("estimator must be a classifier, whose fit sets classes_.")
    return copy, learnt


def _blas_limit(learner: Any) -> AbstractContextManager[None]:
    """L-BFGS alternates between NumPy's BLAS and SciPy's, whose threads spin against each other."""
    return serial_blas if isinstance(last_step(learner)[1], LogisticRegression) else nullcontext()


def _held_out(
    learner: Any, X: Any, weights: Floats, part: Mask, classes: Array, settings: dict[str, Any]
) -> Floats | ValueError:
    """Return the probabilities of `part` by a fit on the rest, or why that was not possible."""
    with config_context(**settings):
        try:
            fitted, learnt = _fit_copy(learner, X, weights * ~part[:, None], classes)
            rows = _safe_indexing(X, np.flatnonzero(part))
            return _probabilities(fitted, learnt, rows, len(classes))
        except ValueError as error:  # a fold may be too small for a learner that suits all rows
            return error


def _probabilities(fitted: Any, learnt: Indices, X: Any, n_classes: int) -> Floats:
    found = np.zeros((count_samples(X), n_classes))
    if fitted is None:
        found[:, learnt] = 1
    elif isinstance(fitted, LinearModel):
        found[:, learnt] = fitted.predict(X)
    else:
        found[:, learnt[np.asarray(fitted.classes_, np.intp)]] = outside.probabilities(fitted, X)
    if not (finite := np.isfinite(found).all(axis=1)).all():
        raise ValueError(
            f"estimator gave NaN as a probability in row {finite.argmin()}. "
            "Regularise it, or use another classifier."
        )
    return found


def _linear(regression: LogisticRegression) -> LinearModel:
    weights, bias = regression.coef_.T.astype(np.float64), regression.intercept_
    if len(bias) == 1:  # for two classes, scikit-learn keeps only the second's lead
        weights, bias = weights * [-0.5, 0.5], bias * [-0.5, 0.5]
    return LinearModel(weights, bias.astype(np.float64), softmax=True)
