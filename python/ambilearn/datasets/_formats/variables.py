"""The variables of a .mat or .npz file, as plain arrays by name."""

import inspect
import io
import os
import pickle
import subprocess
import sys
import zipfile
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from scipy import sparse
from scipy.io import loadmat
from scipy.io.matlab import matfile_version

from ..._utils.extras import require
from ..._utils.types import Array, is_sparse
from .._files import MEMORY, Budget, check_columns, parsing, read_bytes, unpacked_size
from .mat_check import check_version_5

# SciPy 1.15 added this argument, and 1.18 warns if it is left out.
_SPARSE_ARRAYS: dict[str, Any] = {
    name: False for name in inspect.signature(loadmat).parameters if name == "spmatrix"
}


def read_npz(path: Path) -> dict[str, Any]:
    content = io.BytesIO(read_bytes(path))
    budget = Budget("its arrays", " If you trust it, save it without compression.")
    with parsing("a .npz file of numbers and text"), zipfile.ZipFile(content) as archive:
        MEMORY.check(size := unpacked_size(archive), f"it unpacks to {size:,} bytes")
        variables = {}
        for member in archive.infolist():
            with archive.open(member) as file:
                old = npy.read_magic(file) == (1, 0)
                read_header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
                shape, _, dtype = read_header(file)
                name = member.filename.removesuffix(".npy")
                if dtype.hasobject:
                    raise ValueError(
                        f"{name!r} holds pickled objects, which could run code. Save text with "
                        ".astype(str), and bags as one matrix with a vector 'bag'."
                    )
                budget.spend(prod(max(abs(size), 1) for size in shape) * max(dtype.itemsize, 8))
                file.seek(0)
                variables[name] = _sound(npy.read_array(file, allow_pickle=False), name)
        return variables


def read_mat(path: Path) -> dict[str, Any]:
    """Structs are opened, so that their fields count as variables."""
    content = read_bytes(path)
    stream: Any = io.BytesIO(content)  # SciPy takes a file object, though its stubs do not say so
    with parsing("a MAT file"):
        major, _ = matfile_version(stream)
        if major == 0:
            raise ValueError("it has no MAT v5 header. In MATLAB or Octave, save it with -v7.")
        if major == 1:
            check_version_5(content)
            found = loadmat(stream, **_SPARSE_ARRAYS)
            return _open_structs({k: v for k, v in found.items() if not k.startswith("__")})
    require("h5py", extra="formats", purpose="Reading a MAT v7.3 file")
    with parsing("a MAT v7.3 file"):
        return _open_structs(_read_version_73(content))


def _read_version_73(content: bytes) -> dict[str, Any]:
    program = Path(__file__).with_name("mat_hdf5.py")
    settings = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    seconds = 4 + len(content) // 300_000  # of processor time
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-Xutf8", program, str(MEMORY.value()), str(seconds)],
            input=content,
            capture_output=True,
            env=os.environ | settings,
            timeout=10 * seconds if sys.platform == "win32" else None,
        )
    except subprocess.TimeoutExpired:
        raise ValueError("it is damaged.") from None
    if child.returncode:  # 1 is a refusal or an exception; any other is a crash
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ValueError(cause if child.returncode == 1 else "it is damaged.")
    return dict(pickle.loads(child.stdout))


def _open_structs(variables: dict[str, Any]) -> dict[str, Any]:
    opened: dict[str, Any] = {}
    for name, value in variables.items():
        if isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
            value = {field: value.flat[0][field] for field in value.dtype.names}
        if isinstance(value, dict):
            opened |= {f"{name}.{field}": inner for field, inner in _open_structs(value).items()}
        else:
            opened[name] = _sound(value, name)
    return opened


def _sound(value: Any, name: str) -> Any:
    """An array or a sparse matrix that is safe to use, and so is all that its cells hold."""
    if isinstance(value, tuple):
        return _sparse_matrix(name, *value)
    if is_sparse(value):
        return _sparse_matrix(name, value.data, value.indices, value.indptr, value.shape[0])
    if not isinstance(value, np.ndarray):  # a struct in a cell, which no layout uses
        return np.zeros((), dtype=[("struct", bool)])
    if value.dtype == object:
        for index, cell in np.ndenumerate(value):
            value[index] = _sound(cell, name)
    elif value.dtype.kind == "U" and value.itemsize:
        codes = np.frombuffer(value.tobytes(), dtype=f"{value.dtype.byteorder}u4")
        if ((codes > sys.maxunicode) | ((codes >= 0xD800) & (codes < 0xE000))).any():
            raise ValueError(f"the text of {name!r} is damaged.")
    return np.asarray(value)


def _sparse_matrix(name: str, values: Array, rows: Array, starts: Array, height: int) -> Any:
    """SciPy's loops trust the indices, and its own check skips a matrix whose last start is 0."""
    check_columns(max(height, len(starts) - 1), f"rows or columns in {name!r}")
    whole = {rows.dtype.kind, starts.dtype.kind} <= {"i", "u"}
    if not whole or not len(starts) or (starts[1:] < starts[:-1]).any():
        raise ValueError(f"the sparse matrix {name!r} is damaged.")
    if values.dtype.kind not in "biufc" or values.dtype == np.float16:
        return values  # refused by its type, if it is used
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    used = rows[: starts[-1]]
    outside = (used < 0) | (used >= height)
    if starts[0] or starts[-1] > min(len(rows), len(values)) or outside.any():
        raise ValueError(f"the sparse matrix {name!r} is damaged.")
    return sparse.csc_array((values[: len(used)], used, starts), shape=(height, len(starts) - 1))
