"""From arguments to data sets, models and clusters."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._utils.extras import require
from ._options import Choice

if TYPE_CHECKING:
    from ..datasets import Dataset

_WORDS = {"none": None, "true": True, "false": False}
_CONNECT_SECONDS = 10


def read(path: Path, options: dict[str, Any], method: str | None = None, **more: Any) -> "Dataset":
    """Load a file. Unless --task says otherwise, the method implies what its labels mean."""
    from .._registry import method_name, methods
    from ..datasets import load

    given = {name: value for name, value in options.items() if value is not None}
    if method is not None:
        given.setdefault("task", methods()[method_name(method)].task)
    return load(path, **given, **more)


def may_be_table(path: Path) -> bool:
    return not {".mat", ".npz", ".arff"} & {suffix.lower() for suffix in path.suffixes[-2:]}


def refuse_overwriting(output: Path, *inputs: Path) -> None:
    if output.exists() and any(output.samefile(path) for path in inputs):
        raise ValueError(f"Writing {output} would overwrite an input. Choose another name.")


def split_setting(text: str) -> tuple[str, str]:
    from .._registry import method_name

    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise ValueError(f"Write a parameter as NAME=VALUE, not {text!r}.")
    owner, dot, parameter = name.strip().rpartition(".")
    return (method_name(owner) if dot else "") + dot + parameter.replace("-", "_"), value


def parse_value(text: str) -> Any:
    """A Python literal, or else the text itself."""
    text = text.strip()
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return _WORDS.get(text.lower(), text)


def make_models(names: Iterable[str], settings: Iterable[str], seed: int) -> dict[str, Any]:
    from .._registry import method_name, methods
    from ..experiment._run.cases import assign

    models = {name: methods()[name]() for name in map(method_name, names)}
    for model in models.values():
        if "random_state" in model.get_params():
            model.set_params(random_state=seed)
    values = {name: parse_value(value) for name, value in map(split_setting, settings)}
    return {name: models[name].set_params(**own) for name, own in assign(models, values).items()}


def make_model(method: str | None, data: "Dataset", choice: Choice) -> tuple[str, Any]:
    """The method's registered name and its estimator, with the parameters checked."""
    import numpy as np

    from .._registry import DEFAULT_METHODS, check_task

    unknown = np.isnan(data.Y).any(axis=1)
    default = "emc" if data.task == "multilabel" and unknown.any() else DEFAULT_METHODS[data.task]
    [(name, model)] = make_models([method or default], choice.settings, choice.seed).items()
    check_task(name, model.task, "the file", data.task)
    if unknown.any() and not getattr(model, "accepts_unknown", False):
        row = int(unknown.argmax())
        where = f"data row {row + 1}" if data.ids is None else f"id {str(data.ids[row])!r}"
        other = ", or use --method emc or slrm" if data.task == "multilabel" else ""
        raise ValueError(f"{name} needs every label, but {where} has a blank. Fill it in{other}.")
    model.check_parameters()
    return name, model


def fit_all_rows(
    method: str | None, data: "Dataset", choice: Choice, table: bool = False
) -> tuple[str, Any, Any]:
    """The method's name, the fitted method, and the same behind the encoder that a table needs."""
    from ..experiment._run.models import with_encoder

    name, model = make_model(method, data, choice)
    talks = ["verbose"] * ("verbose" in model.get_params())
    X, Y = data.feature_frame if table else data.X, data.label_frame
    Y = Y.idxmax(axis=1).to_numpy() if model.task == "multi-instance" else Y
    with cluster(choice.scheduler, model):
        fitted = with_encoder(model.set_params(**dict.fromkeys(talks, True)), X).fit(X, Y)
    return name, model.set_params(**dict.fromkeys(talks, False)), fitted


@contextmanager
def cluster(address: str | None, model: Any = None) -> Iterator[None]:
    """Send joblib's tasks, and so the `n_jobs` tasks of `model`, to the Dask scheduler."""
    if address is None:
        yield
        return
    if model is not None and "n_jobs" not in model.get_params():
        raise ValueError(f"{type(model).__name__} has no tasks to distribute: drop --scheduler.")
    import joblib

    distributed = require("distributed", extra="large", purpose="--scheduler")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client, joblib.parallel_config(backend="dask", client=client):
        if model is not None and model.n_jobs is None:
            model.set_params(n_jobs=-1)
        yield
