"""Choosing and running the checks for an estimator."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import _everyone, _inputs, _label_sets, _one_label
from ._promise import Promise
from ._trial import ContractTrial

PROMISES = [
    value
    for module in (_everyone, _inputs, _one_label, _label_sets)
    for value in vars(module).values()
    if isinstance(value, Promise)
]


@dataclass(frozen=True, repr=False)
class Check:
    """One promise for one estimator."""

    promise: Promise
    trial: ContractTrial

    def __call__(self) -> None:
        try:
            self.promise.test(self.trial)
        except Exception as error:
            name, notes = type(self.trial.estimator).__name__, getattr(error, "__notes__", [])
            kind = "" if isinstance(error, AssertionError) else f"{type(error).__name__}: "
            raise AssertionError(
                f"{name} breaks the promise {self.promise.name}: {self.promise.text}\n"
                f"  Found: {kind}{' '.join([str(error).strip(), *notes])}\n"
                f"  What to do: {self.promise.remedy}"
            ) from error

    def __repr__(self) -> str:
        return f"{''.join(repr(self.trial.estimator).split())}-{self.promise.name}"


def checks_of(trial: ContractTrial) -> list[Check]:
    """Return the checks that apply."""
    return [Check(promise, trial) for promise in PROMISES if promise.applies(trial)]


def estimator_checks(estimator: Any) -> list[Callable[[], None]]:
    """Return the checks of `check_estimator` one by one, for ``pytest.mark.parametrize``.

    Each takes no argument, and raises AssertionError if its promise is broken. Its `repr` names
    the estimator and the promise. Nothing is fitted until a check is called.

    Examples
    --------
    >>> from ambilearn.partial import PLKNN
    >>> estimator_checks(PLKNN())[0]
    PLKNN()-fits_as_scikit_learn_expects
    """
    return [*checks_of(ContractTrial(estimator))]


def check_estimator(estimator: Any) -> None:
    """Check that an estimator keeps the promises of its family, on small generated data.

    Parameters
    ----------
    estimator : estimator instance
        Its `task` chooses the family; see `base.Task`. A class that is not built on
        `ambilearn.base` is checked only for what `experiment` and scikit-learn need from it. The
        checks fit copies, in which a `random_state` of None is 0.

    Raises
    ------
    AssertionError
        It lists each broken promise, what was found, and what to do.
    ValueError
        If `estimator` has no task, lacks a hook, or has a parameter that is not valid.

    Examples
    --------
    >>> from ambilearn.partial import PLKNN
    >>> check_estimator(PLKNN())
    """
    first, *others = estimator_checks(estimator)
    first()  # if it cannot be fitted at all, the other checks would only repeat that
    failures = []
    for check in others:
        try:
            check()
        except AssertionError as failure:
            failures.append(failure)
    if failures:
        raise AssertionError("\n\n".join(map(str, failures))) from failures[0].__cause__
