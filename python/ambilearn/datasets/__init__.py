"""Reading data sets and users' tables, and making labels ambiguous on purpose."""

from .._labels.annotations import Annotations
from .._labels.notes import DataWarning
from .._labels.reading import encode_labels
from .._utils.note import Note
from ._dataset import Dataset
from ._encoder import TableEncoder
from ._expanding import expand_labels
from ._generate import drop_labels, make_candidates
from ._in_parts import DatasetInParts
from ._load import load, load_for_model
from ._reading_parts import ParquetFolder
from ._schema import TableSchema

__all__ = [
    "Annotations",
    "DataWarning",
    "Dataset",
    "DatasetInParts",
    "Note",
    "ParquetFolder",
    "TableEncoder",
    "TableSchema",
    "drop_labels",
    "encode_labels",
    "expand_labels",
    "load",
    "load_for_model",
    "make_candidates",
]
