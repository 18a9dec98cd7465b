"""Models as JSON trees with arrays beside them.

None, booleans, integers, finite floats, strings and lists stand for themselves. Anything else is
an object with one key, which names its kind: ``{"tuple": [1, 2]}``.
"""

import dataclasses
import math
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from .. import _registry, datasets  # noqa: F401 (importing datasets defines TableEncoder)
from .._utils.state import State
from .._utils.types import Array
from .archive import ARRAY_KINDS, MAX_AXIS

_SPARSE_TYPES = {
    kind.__name__: kind
    for kind in (sparse.csr_array, sparse.csc_array, sparse.csr_matrix, sparse.csc_matrix)
}


def _subclasses(base: Any) -> Iterator[type]:
    for subclass in base.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


@cache
def own_classes(base: type) -> dict[str, Any]:
    """The only classes that a file can name. The names hold no module, so classes may move."""
    _registry.methods()
    found: dict[str, type] = {}
    for kind in _subclasses(base):
        name = kind.__name__
        if (
            kind.__module__.startswith("ambilearn.")
            and getattr(sys.modules[kind.__module__], name, None) is kind
            and found.setdefault(name, kind) is not kind
        ):
            raise TypeError(f"Model files need distinct class names, but two are called {name}.")
    return found


def _is_own(value: Any, base: type) -> bool:
    return own_classes(base).get(type(value).__name__) is type(value)


def is_model(value: Any) -> bool:
    return type(value) is Pipeline or _is_own(value, BaseEstimator)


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
        if _is_own(value, State):
            names = [field.name for field in dataclasses.fields(value) if field.init]
            return {"state": [kind.__name__, self._attributes(value, names, where)]}
        if _is_own(value, BaseEstimator):
            parameters = list(value.get_params(deep=False))
            fitted = [
                name
                for name in vars(value)
                if _is_fitted_attribute(kind, name) and name != "_metadata_request"
            ]
            groups = [self._attributes(value, names, where) for names in (parameters, fitted)]
            return {"estimator": [kind.__name__, *groups]}
        raise ValueError(
            f"{where} is a {kind.__name__}, which a model file cannot hold: it takes only "
            "ambilearn's estimators with their default learners. Save this model with joblib.dump."
        )

    def _attributes(self, owner: Any, names: list[str], where: str) -> dict[str, Any]:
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
                return Pipeline([(name, step) for name, step in self.decode(steps)])
            case {"state": [str(name), dict(fields)]}:
                return _class_named(name, State)(**self._values(fields))
            case {"estimator": [str(name), dict(parameters), dict(fitted)]}:
                return self._estimator(_class_named(name, BaseEstimator), parameters, fitted)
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

    def _estimator(self, kind: Any, parameters: dict[str, Any], fitted: dict[str, Any]) -> Any:
        model = kind(**self._values(parameters))  # a parameter added since takes its default
        for name, value in self._values(fitted).items():
            if not _is_fitted_attribute(kind, name):
                raise ValueError(f"{name!r} is not a fitted attribute of {kind.__name__}")
            setattr(model, name, value)
        return model


def _class_named(name: str, base: type) -> Any:
    if name not in own_classes(base):
        raise ValueError(f"ambilearn has no class {name!r:.60}")
    return own_classes(base)[name]
