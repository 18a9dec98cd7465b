"""`fit`, `predict`, `disambiguate` and `complete` on a folder of Parquet parts."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _inputs, _methods
from ._cluster import cluster
from ._options import Choice

if TYPE_CHECKING:
    import pandas as pd

    from ..datasets import Dataset, ParquetFolder

_PER_ROW = ("transduction_", "label_distributions_", "doubts_", "suggestions_")


class Fitted(NamedTuple):
    name: str
    method: Any
    data: Any  # from `ParquetFolder.load`
    outline: "Dataset"  # for `_output`: it has the whole table's size and names, but not its rows


def refuse(**options: Any) -> None:
    """Stop at an option that needs all rows in one place."""
    given = [name for name, value in options.items() if value not in (None, ())]
    if flags := [f"--{name.replace('_', '-')}" for name in given]:
        raise ValueError(
            f"A folder of parts cannot be used with {' or '.join(flags)}. Leave that out, or put "
            "the rows into one file."
        )


@contextmanager
def opened(
    path: Path, scheduler: str | None, *outputs: Path
) -> Iterator[tuple["ParquetFolder", list[Path]]]:
    """Yield the parts, and a draft of each output folder. With no scheduler, work in turn."""
    from ..datasets import ParquetFolder

    folder = ParquetFolder(path)
    import dask

    with ExitStack() as stack:
        for output in outputs:
            if output.resolve().parent == path.resolve():
                raise ValueError(f"{output} would lie among the parts. Choose another place.")
        drafts = [stack.enter_context(folder.draft(output)) for output in outputs]
        stack.enter_context(cluster(scheduler, [], own_tasks=False))
        if scheduler is None:
            stack.enter_context(dask.config.set(scheduler="synchronous"))
        yield folder, drafts


def fit(
    folder: "ParquetFolder", reading: dict[str, Any], choice: Choice, command: str, task: str | None
) -> Fitted:
    """Fit the automatic learner. `task` is the command's own, unless something names another."""
    import numpy as np

    from ..base import Task

    spelling = choice.method or "auto"
    able = [_methods.find("auto", one) for one in (Task.PARTIAL, Task.VOTES, Task.MULTILABEL)]
    if not _methods.is_auto(spelling) and _methods.find(spelling) not in able:
        raise ValueError(
            f"{spelling} needs all rows in one place. For a folder of parts, use --method auto."
        )
    implied = "votes" if _inputs.has_votes(reading) else _methods.implied_task(spelling) or task
    data = folder.load(seed=choice.seed, **reading | {"task": reading["task"] or implied})
    if command != "fit" and data.sample.task.label_sets != (command == "complete"):
        raise ValueError(f"'{command}' does not apply to {data.sample.task} data.")
    if command == "fit" and data.encoder is None:
        raise ValueError(f"{folder.path} has no feature to predict from. Use 'disambiguate'.")
    name, method = _methods.make_model(spelling, data.sample, choice)
    labels = data.Y.fillna(1) if data.sample.task is Task.VOTES else data.Y
    if method.task is Task.VOTES and (labels := data.votes) is None:
        raise ValueError(f"{name} needs votes here: use --vote-columns or --task votes.")
    method.set_params(verbose=True).fit(data.X, labels).set_params(verbose=False)
    Y = np.broadcast_to(np.float32(0), (folder.n_rows, len(data.label_names)))
    outline = replace(data.sample, Y=Y, label_names=data.label_names, y_true=None)
    return Fitted(name, method, data, outline)


def save(table: "pd.DataFrame", draft: Path, file: Any) -> None:
    """Each part's answers get the part's own name."""
    from .. import review

    suffix = "" if file.path.suffix == ".parquet" else file.path.suffix  # a.pq beside a.parquet
    review.save(table, draft / f"{file.path.stem}{suffix}.csv")


def disambiguate(
    folder: "ParquetFolder", fitted: Fitted, draft: Path, answer: Callable[..., Any]
) -> tuple[dict[str, Any], "pd.DataFrame"]:
    """`answer(method, data)` gives a part's table, its counts, and the rows to check first.

    Return the counts of all parts, and the rows that any of them would have checked.
    """
    import pandas as pd

    method, names = fitted.method, [name for name in _PER_ROW if hasattr(fitted.method, name)]

    def write(file: Any, data: "Dataset", *values: Any) -> tuple[dict[str, Any], pd.DataFrame]:
        own = copy(method)
        vars(own).update(zip(names, values, strict=True))
        table, counts, doubtful = answer(own, data)
        save(table, draft, file)
        if "true_labels" in counts:
            counts["disambiguation_accuracy"] *= counts["true_labels"]
        return counts, doubtful

    results = folder.map(write, fitted.data.parts, *(getattr(method, name) for name in names))
    totals: Any = Counter()
    for counts, _ in results:
        totals.update(counts)
    if "true_labels" in totals:
        totals["disambiguation_accuracy"] /= totals["true_labels"]
    return dict(totals), pd.concat([rows for _, rows in results], ignore_index=True)


def complete(
    folder: "ParquetFolder",
    fitted: Fitted,
    draft: Path,
    rank: Callable[[Any, "Dataset", Any], "pd.DataFrame"],
    top: int | None,
    shown: int,
) -> tuple[int, "pd.DataFrame"]:
    """Write each part's ranking, or the `top` of all. Return how many entries, and the best."""
    import pandas as pd

    from .. import review

    method, encoder = fitted.method, fitted.data.encoder

    def write(file: Any, data: "Dataset") -> tuple[int, pd.DataFrame]:
        table = rank(method, data, encoder and encoder.transform(data.feature_frame))
        if top is None:
            save(table, draft, file)
        return len(table), table.head(top or shown)

    sizes, tables = zip(*folder.map(write, fitted.data.parts), strict=True)
    best = pd.concat(tables).sort_values("score", ascending=False, kind="stable")[: top or shown]
    if top is not None:
        review.save(best, draft / "top.csv")
    return sum(sizes) if top is None else len(best), best
