"""Cuts protein structures into domains, finds their relatives and aligns them: libmeros, with NumPy arrays."""

from ._handles import Database, Devices, Embedder, Segmenter
from ._library import DeviceError, Error, FileError, FormatError, OutOfMemoryError, UsageError, lib
from ._results import Alignments, Hits
from ._structures import Domains, Structures, read

__version__: str = lib.meros_version().decode()
__all__ = [
    "Alignments",
    "Database",
    "DeviceError",
    "Devices",
    "Domains",
    "Embedder",
    "Error",
    "FileError",
    "FormatError",
    "Hits",
    "OutOfMemoryError",
    "Segmenter",
    "Structures",
    "UsageError",
    "read",
]
