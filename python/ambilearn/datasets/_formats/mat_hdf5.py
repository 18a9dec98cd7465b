"""Reads a MAT v7.3 file from standard input, and writes its variables as a pickle.

This is a program of its own, because the HDF5 library can crash, loop or allocate without bound
on a damaged file. It imports nothing from the package, so that it starts quickly.
"""

import io
import pickle
import sys
from contextlib import suppress
from math import prod
from typing import Any

import h5py
import numpy as np

_NODE_BYTES = 50_000  # charged for each visit, since cells can share what they hold


class _Reader:
    """MATLAB's layout of HDF5: axes reversed, cells as references, text as UTF-16 codes."""

    def __init__(self, file: Any, most_bytes: int) -> None:
        self.file, self.most_bytes, self.n_bytes = file, most_bytes, 0

    def read(self, node: Any) -> Any:
        """An array, a dict for a struct, or (values, rows, starts, height) for a sparse matrix."""
        self._spend(_NODE_BYTES)
        if isinstance(node, h5py.Group):
            # Links are not followed: they can lead to other files.
            fields = {
                name: self.read(node[name])
                for name in node
                if not name.startswith("#")
                and isinstance(node.get(name, getlink=True), h5py.HardLink)
            }
            if "MATLAB_sparse" not in node.attrs:
                return fields
            parts = (np.ravel(fields.get(key, np.zeros(0, int))) for key in ("data", "ir", "jc"))
            return (*parts, int(node.attrs["MATLAB_sparse"]))
        if node.attrs.get("MATLAB_empty"):
            return np.zeros((0, 0))
        if node.external or node.is_virtual:
            raise ValueError(f"{node.name} is stored in another file")
        self._spend(prod(max(size, 1) for size in node.shape) * max(node.dtype.itemsize, 8))
        values = np.asarray(node[()]).T
        if values.dtype == object:
            cells = np.empty(values.shape, dtype=object)
            for index, reference in np.ndenumerate(values):
                if not isinstance(reference, h5py.Reference):
                    raise ValueError(f"{node.name} is of a type that MATLAB does not write")
                cells[index] = self.read(self.file[reference])
            return cells
        if node.attrs.get("MATLAB_class") in (b"char", "char"):
            return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in values])
        return values

    def _spend(self, n_bytes: int) -> None:
        self.n_bytes += n_bytes
        if self.n_bytes > self.most_bytes:
            raise ValueError(
                f"its variables are over the limit of {self.most_bytes:,} bytes for a file of its "
                "size. If you trust it, save it without compression."
            )


def _limit_this_process(n_bytes: int, seconds: int) -> None:
    if sys.platform == "win32":  # it has no such limits, so the parent watches the clock
        return
    import resource

    for kind, most in (
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_CPU, seconds),
        (resource.RLIMIT_DATA, n_bytes),
    ):
        with suppress(ValueError):  # a tighter limit is in force
            resource.setrlimit(kind, (most, most))


def main(most_bytes: int, seconds: int) -> None:
    content = sys.stdin.buffer.read()
    _limit_this_process(2 * most_bytes + len(content) + 10**8, seconds)
    try:
        with h5py.File(io.BytesIO(content)) as file:
            variables = _Reader(file, most_bytes).read(file)
    except Exception as error:
        sys.exit(str(error) or type(error).__name__)
    pickle.dump(variables, sys.stdout.buffer, protocol=5)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
