"""The variables of a .mat or .npz file, as plain arrays by name."""

import io
import zipfile
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import loadmat
from scipy.io.matlab import matfile_version

from ..._utils.extras import require
from .._files import check_bytes, check_cells, parsing, read_bytes
from .mat_check import check_version_5


def read_npz(path: Path) -> dict[str, Any]:
    content = io.BytesIO(read_bytes(path))
    with parsing("a .npz file of numbers and text"), zipfile.ZipFile(content) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()))
        variables = {}
        for member in archive.infolist():
            with archive.open(member) as file:
                old = np.lib.format.read_magic(file) == (1, 0)
                shape, _, dtype = (
                    np.lib.format.read_array_header_1_0(file)
                    if old
                    else np.lib.format.read_array_header_2_0(file)
                )
                name = member.filename.removesuffix(".npy")
                if dtype.hasobject:
                    raise ValueError(
                        f"{name!r} holds pickled objects, which could run code. Save text with "
                        ".astype(str), and bags as one matrix with a vector 'bag'."
                    )
                check_cells(shape, repr(name))
                check_bytes(prod(shape) * dtype.itemsize)
                file.seek(0)
                variables[name] = np.lib.format.read_array(file, allow_pickle=False)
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
            found = loadmat(stream)
            return _open_structs({k: v for k, v in found.items() if not k.startswith("__")})
    h5py = require("h5py", extra="formats", purpose="Reading a MAT v7.3 file")
    with parsing("a MAT v7.3 file"), h5py.File(stream) as file:
        return _open_structs(_Version73(file, h5py).read(file))


def _open_structs(variables: dict[str, Any]) -> dict[str, Any]:
    opened: dict[str, Any] = {}
    for name, value in variables.items():
        if isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
            value = {field: value.flat[0][field] for field in value.dtype.names}
        if isinstance(value, dict):
            opened |= {f"{name}.{field}": inner for field, inner in _open_structs(value).items()}
        else:
            opened[name] = value
    return opened


class _Version73:
    """MATLAB's layout of HDF5: axes reversed, cells as references, text as UTF-16 codes."""

    def __init__(self, file: Any, h5py: Any) -> None:
        self.file, self.h5py, self.n_bytes = file, h5py, 0

    def read(self, node: Any) -> Any:
        if isinstance(node, self.h5py.Group):
            # Links are not followed: they can lead to other files.
            fields = {
                name: self.read(node[name])
                for name in node
                if not name.startswith("#")
                and isinstance(node.get(name, getlink=True), self.h5py.HardLink)
            }
            if "MATLAB_sparse" not in node.attrs:
                return fields
            values, rows, starts = (np.ravel(fields.get(key, [])) for key in ("data", "ir", "jc"))
            shape = (int(node.attrs["MATLAB_sparse"]), len(starts) - 1)
            return sparse.csc_array((values, rows, starts), shape=shape)
        if node.attrs.get("MATLAB_empty"):
            return np.zeros((0, 0))
        values = self._values(node).T
        if values.dtype == object:
            cells = np.empty(values.shape, dtype=object)
            for index, reference in np.ndenumerate(values):
                cells[index] = self.read(self.file[reference])
            return cells
        if node.attrs.get("MATLAB_class") in (b"char", "char"):
            return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in values])
        return values

    def _values(self, node: Any) -> Any:
        if node.external or node.is_virtual:
            raise ValueError(f"{node.name} is stored in another file")
        check_cells(node.shape, node.name)
        self.n_bytes += node.nbytes
        check_bytes(self.n_bytes)
        return np.asarray(node[()])
