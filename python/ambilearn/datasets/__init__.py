"""Reading data sets and users' tables, and making labels ambiguous on purpose."""

from .._labels.reading import encode_labels
from .._utils.note import Note
from ._dataset import Dataset
from ._encoder import TableEncoder
from ._expanding import expand_labels
from ._generate import drop_labels, make_candidates
from ._load import load
from ._notes import DataWarning
from ._parts import ParquetFolder

__all__ = [
    "DataWarning",
    "Dataset",
    "Note",
    "ParquetFolder",
    "TableEncoder",
    "drop_labels",
    "encode_labels",
    "expand_labels",
    "load",
    "make_candidates",
]
