"""PLWrapper around a scaled logistic regression on Lost, after five rounds and after one."""

from collections.abc import Iterator

from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ambilearn._blocks.outside import logistic_regression
from ambilearn.partial import PLWrapper

from ..partial_data import accuracy, real
from ..timing import Result

SLOW = True


def run() -> Iterator[Result]:
    learner, lost = make_pipeline(StandardScaler(), logistic_regression(0.1)), real("lost")
    found = accuracy(PLWrapper(learner), *lost)
    detail = f"after one round {accuracy(PLWrapper(learner, max_iter=1), *lost):.4f}"
    yield Result("PLWrapper, lost", "accuracy", found, 0.65, None, detail)
