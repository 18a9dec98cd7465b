"""Models as JSON trees with arrays beside them.

None, booleans, integers, finite floats, strings and lists stand for themselves. Anything else is
an object with one key, which names its kind: ``{"tuple": [1, 2]}``.
"""

import dataclasses
import math
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline

from .._utils.types import Array, is_dask
from ..base._bags import BagInput
from ..base._model import Learner, Model
from ..datasets import TableEncoder
from .archive import ARRAY_KINDS, MAX_AXIS
from .schema import ESTIMATORS, STATES, check_attributes

_SPARSE_TYPES = {
    kind.__name__: kind
    for kind in (sparse.csr_array, sparse.csc_array, sparse.csr_matrix, sparse.csc_matrix)
}


_STATE_NAMES = {kind: name for name, kind in STATES.items()}
_ESTIMATOR_NAMES = {stored.kind: name for name, stored in ESTIMATORS.items()}


def is_model(value: Any) -> bool:
    return type(value) is Pipeline or type(value) in _ESTIMATOR_NAMES


def _is_fitted_attribute(kind: type, name: str) -> bool:
    """Whether the name is one of fitted state, which can hide no method or property."""
    return (name.endswith("_") or name.startswith("_")) and not hasattr(kind, name)


class Encoder:
    """Turns values into JSON trees and gathers their arrays, each once."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}
        self._names: dict[int, str] = {}

    def encode(self, value: Any, where: str) -> Any:
        """`where` says how the value is reached from the model, for the refusal."""
        kind: Any = type(value)
        if kind is float and not math.isfinite(value):
            return {"float": repr(value)}
        if value is None or kind in (bool, int, float, str):
            return value
        if isinstance(value, np.random.RandomState | np.random.Generator):
            return None  # fit has used it up, so it could not repeat the fit anyway
        if kind in (list, tuple):
            items = [self.encode(item, f"{where}[{place}]") for place, item in enumerate(value)]
            return items if kind is list else {"tuple": items}
        if kind is dict:
            pairs = [[key, item] for key, item in value.items()]
            return {"dict": self.encode(pairs, where)}
        if isinstance(value, np.generic) and value.dtype.kind in ARRAY_KINDS:
            return {"scalar": self._keep(np.asarray(value))}
        if isinstance(value, np.ndarray) and value.dtype.kind in ARRAY_KINDS:
            return {"array": self._keep(value)}
        if isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 1:
            return {"objects": self.encode(value.tolist(), where)}
        if sparse.issparse(value):
            matrix: Any = value if kind.__name__ in _SPARSE_TYPES else kind.tocsr(value)
            parts = [self._keep(part) for part in (matrix.data, matrix.indices, matrix.indptr)]
            return {"sparse": [type(matrix).__name__, list(map(int, matrix.shape)), parts]}
        if kind is Pipeline:
            return {"pipeline": [[name, self.encode(step, name)] for name, step in value.steps]}
        if kind in _STATE_NAMES:
            names = [field.name for field in dataclasses.fields(value) if field.init]
            return {"state": [_STATE_NAMES[kind], self._attributes(value, names, where)]}
        if kind in _ESTIMATOR_NAMES:
            return {"estimator": self._estimator(value, _ESTIMATOR_NAMES[kind], where)}
        raise ValueError(
            f"{where} is a {kind.__name__}, which a model file cannot hold: it takes only "
            "ambilearn's estimators with their default learners. Save this model with joblib.dump."
        )

    def _estimator(self, model: Any, name: str, where: str) -> list[Any]:
        own = [key for key in ESTIMATORS[name].attributes if key in vars(model)]
        in_parts = [key for key in own if is_dask(vars(model)[key])]
        added = [
            key
            for key in vars(model)
            if _is_fitted_attribute(type(model), key) and key not in [*own, "_metadata_request"]
        ]
        own = [key for key in own if key not in in_parts]
        parts = [
            self._attributes(model, keys, where) for keys in (model.get_params(False), own, added)
        ]
        if own:
            check_attributes(name, parts[1])
        return [name, *parts]

    def _attributes(self, owner: Any, names: Iterable[str], where: str) -> dict[str, Any]:
        return {name: self.encode(getattr(owner, name), f"{where}.{name}") for name in names}

    def _keep(self, array: Array) -> str:
        name = self._names.setdefault(id(array), str(len(self._names)))
        self.arrays[name] = array
        return name


class Decoder:
    """Builds values from JSON trees, checking each before anything uses it."""

    def __init__(self, arrays: dict[str, Array]) -> None:
        self._arrays = arrays

    def decode(self, tree: Any) -> Any:
        match tree:
            case None | bool() | int() | float() | str():
                return tree
            case list():
                return [self.decode(item) for item in tree]
            case {"float": str(text)}:
                return float(text)
            case {"tuple": list(items)}:
                return tuple(self.decode(items))
            case {"dict": list(pairs)}:
                return dict(self.decode(pairs))
            case {"scalar": str(name)}:
                return self._arrays[name].reshape(())[()]
            case {"array": str(name)}:
                return self._arrays[name]
            case {"objects": list(items)}:
                return np.fromiter(self.decode(items), dtype=object, count=len(items))
            case {"sparse": [str(name), [int(rows), int(columns)], list(parts)]}:
                return self._sparse(name, (rows, columns), parts)
            case {"pipeline": list(steps)}:
                return _pipeline(self.decode(steps))
            case {"state": [str(name), dict(fields)]}:
                return _named(name, STATES)(**self._values(fields))
            case {"estimator": [str(name), dict(parameters), dict(own), dict(added)]}:
                return self._estimator(name, parameters, own, added)
        raise ValueError(f"it has an unknown entry, {tree!r:.60}")

    def _values(self, trees: dict[str, Any]) -> dict[str, Any]:
        return {name: self.decode(tree) for name, tree in trees.items()}

    def _sparse(self, name: str, shape: tuple[int, int], parts: list[str]) -> Any:
        values, indices, offsets = (self._arrays[part] for part in parts)
        if max(shape) > MAX_AXIS:
            raise ValueError(f"a sparse matrix claims the shape {shape}")
        # SciPy's own check passes over the offsets of a matrix whose last offset is 0.
        if {indices.dtype.kind, offsets.dtype.kind} != {"i"} or (offsets[1:] < offsets[:-1]).any():
            raise ValueError("a sparse matrix has invalid indices")
        matrix: Any = _SPARSE_TYPES[name]((values, indices, offsets), shape=shape)
        matrix.check_format(full_check=True)
        return matrix

    def _estimator(
        self, name: str, parameters: dict[str, Any], own: dict[str, Any], added: dict[str, Any]
    ) -> Any:
        kind = _named(name, ESTIMATORS).kind
        model = kind(**self._values(parameters))  # a parameter added since takes its default
        for key in added:
            if not _is_fitted_attribute(kind, key) or key in ESTIMATORS[name].attributes:
                raise ValueError(f"{key!r:.60} is not a fitted attribute of {name}")
        vars(model).update(self._values(own | added))
        if own:  # an estimator that is another's parameter is not fitted
            check_attributes(name, own)
            if isinstance(model, TableEncoder):
                model._check_fitted_parts()
            elif model.scaler_ is not None:  # else X may be anything
                _try_out(model)
        return model


def _pipeline(steps: list[Any]) -> Pipeline:
    pipeline = Pipeline([(name, step) for name, step in steps])
    *first, last = [step for _, step in pipeline.steps if step not in (None, "passthrough")]
    if not all(map(is_model, [*first, last])) or not all(hasattr(s, "transform") for s in first):
        raise ValueError("a pipeline has a step that is no transformer or estimator")
    return pipeline


def _named(name: str, table: dict[str, Any]) -> Any:
    if name not in table:
        raise ValueError(f"ambilearn has no class {name!r:.60}")
    return table[name]


def _try_out(model: Model) -> None:
    """Pass one sample through, so that parts which do not fit each other are found on loading."""
    learns = isinstance(model, Learner)
    if model.n_features_in_ != len(model.scaler_.offset) or (learns and model.classes_.ndim != 1):
        raise ValueError("its features or its classes do not fit the rest")
    row = np.zeros((1, model.n_features_in_))
    with warnings.catch_warnings(action="ignore"):  # of the row's missing feature names
        answer = model.predict if learns else model.transform
        answer([row] if isinstance(model, BagInput) else row)
