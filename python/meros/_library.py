"""meros.h, for ctypes, which releases the GIL during each call."""

import ctypes as c
import math
import os
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

AnyPath = str | bytes | os.PathLike[str] | os.PathLike[bytes]
DIM = 128
EMBEDDER, SEGMENTER = range(2)
RESIDUE_ID = np.dtype([("number", "i4"), ("insertion", "S1")], align=True)
TRANSFORM = np.dtype([("rotation", "f4", (3, 3)), ("translation", "f4", 3)])
ALIGNMENT = np.dtype(
    [("q_tm", "f4"), ("t_tm", "f4"), ("rmsd", "f4"), ("ali_len", "i4"), ("identical", "i4")]
    + [("q_transform", TRANSFORM), ("t_transform", TRANSFORM)]
)


class Error(Exception):
    """What every failure of meros is."""


class UsageError(Error, ValueError):
    """An argument makes no sense."""


class FileError(Error, OSError):
    """A file cannot be opened or read."""


class FormatError(Error):
    """A file's content is wrong."""


class OutOfMemoryError(Error, MemoryError):
    """Host or device memory ran out."""


class DeviceError(Error):
    """A device is missing or has failed."""


_Strings = c.POINTER(c.c_char_p)
_BY_STATUS = dict(enumerate((UsageError, FileError, FormatError, OutOfMemoryError, DeviceError), start=1))


def _fields(*groups: tuple[Any, str]) -> list[tuple[str, Any]]:
    return [(name, kind) for kind, names in groups for name in names.split()]


class CError(c.Structure):
    _fields_ = _fields((c.c_int, "status"), (c.c_char * 1024, "message"))


class CBatch(c.Structure):
    _fields_ = _fields((c.c_int32, "count"), (c.c_void_p, "offset ca sequence backbone"))


class CStructures(c.Structure):
    _fields_ = _fields(
        (CBatch, "batch"),
        (c.c_void_p, "name metadata residue plddt"),
        (c.c_int64, "refusal_count"),
        (c.c_void_p, "refusal"),
    )


class CDomains(c.Structure):
    _fields_ = _fields((CBatch, "batch"), (c.c_void_p, "chain number chopping"))


class CHits(c.Structure):
    _fields_ = _fields(
        (c.c_int64, "count"),
        (c.c_void_p, "query target alignment partner_offset partner lddt p_superfamily p_fold"),
        (c.c_void_p, "evalue cosine target_name cath"),
    )


def _config(name: str, *groups: tuple[Any, str]) -> type[c.Structure]:
    return type(name, (c.Structure,), {"_fields_": _fields((c.c_size_t, "size"), *groups)})


CONFIGS = {
    "read": _config("read", (c.c_char_p, "chain"), (c.c_int32, "threads"), (c.c_bool, "backbone skip_refused")),
    "devices": _config(
        "devices", (c.c_char_p, "names"), (c.c_int32, "threads"), (c.c_int64, "max_memory max_gpu_memory")
    ),
    "segment": _config(
        "segment",
        (c.c_bool, "iterate length_conditional_iterate"),
        (c.c_int32, "max_iterations domain_ave_size min_domain_size min_fragment_size"),
    ),
    "align": _config("align", (c.c_bool, "fast keep_partners rate")),
    "db": _config(
        "db",
        (c.c_char_p, "weights taxon target_list"),
        (_Strings, "where"),
        (c.c_int32, "where_count threads"),
    ),
    "search": _config(
        "search",
        (c.c_int32, "top_k candidates"),
        (c.c_double, "min_cosine min_tm min_coverage max_evalue"),
        (c.c_bool, "fast keep_partners"),
    ),
}

# The library finds its modules from where it really lies, so a link to it is followed.
lib = c.CDLL(str(Path(__file__).with_name("libmeros.so").resolve()))

# p is a pointer, i an int32_t, l an int64_t and z a size_t. A status is an int.
_KINDS = {"p": c.c_void_p, "i": c.c_int32, "l": c.c_int64, "z": c.c_size_t}
for _names, _result, _arguments in (
    ("version", c.c_char_p, ""),
    ("devices_name", c.c_char_p, "p"),
    ("db_count", c.c_int64, "p"),
    ("structures_free domains_free hits_free devices_close model_close db_close", None, "p"),
    (" ".join(f"{name}_defaults" for name in CONFIGS), None, "pz"),
    ("read", c.c_int, "pplpp"),
    ("devices_open", c.c_int, "ppp"),
    ("model_open", c.c_int, "pipp"),
    ("db_open", c.c_int, "pppp"),
    ("db_fetch", c.c_int, "pppip"),
    ("segment", c.c_int, "ppppppp"),
    ("cut_domains embed", c.c_int, "ppppp"),
    ("align", c.c_int, "ppppplpp"),
    ("search", c.c_int, "pppppp"),
):
    for _name in _names.split():
        _function = getattr(lib, f"meros_{_name}")
        _function.restype, _function.argtypes = _result, [_KINDS[kind] for kind in _arguments]


def call(function: Any, *arguments: object) -> None:
    err = CError()
    if status := function(*arguments, c.byref(err)):
        raise _BY_STATUS.get(status, Error)(err.message.decode(errors="replace"))


class Owned:
    """What a function gave through `out`, released with the last reference to it. A call holds one while it runs."""

    def __init__(self, release: Any, function: Any, *arguments: object) -> None:
        self._release = release
        self._as_parameter_ = c.c_void_p()
        call(function, c.byref(self._as_parameter_), *arguments)

    def __del__(self) -> None:
        self._release(self._as_parameter_)

    def view(self, kind: type["Struct"]) -> "Struct":
        return kind.from_address(self._as_parameter_.value or 0)


Struct = TypeVar("Struct", bound=c.Structure)


def configure(name: str, **given: object) -> object:
    """A config, with the library's default for whatever is None."""
    config = CONFIGS[name]()
    pointer = c.byref(config)
    getattr(lib, f"meros_{name}_defaults")(pointer, c.sizeof(config))
    for field, value in given.items():
        if value is None:
            continue
        setattr(config, field, value)
        if isinstance(value, int | np.integer) and getattr(config, field) != value:  # ctypes wraps it in silence
            raise UsageError(f"{field} is {value}, which is out of range")
    return pointer


def encode(text: AnyPath | None) -> bytes | None:
    encoded = None if text is None else os.fsencode(text)
    if encoded and b"\0" in encoded:
        raise UsageError(f"{text!r} holds a NUL")
    return encoded


def encode_all(texts: list[AnyPath]) -> "c.Array[c.c_char_p]":
    return (c.c_char_p * len(texts))(*map(encode, texts))


def integers(values: ArrayLike, dtype: DTypeLike, name: str) -> NDArray[Any]:
    """A copy, so that nothing can change it between the library's check and its use."""
    given = np.asarray(values)
    if given.size and given.dtype.kind not in "iu":
        raise UsageError(f"{name} must be integers, not {given.dtype}")
    converted = given.astype(dtype, order="C")
    if given.dtype != converted.dtype and (converted != given).any():
        raise UsageError(f"{name} has a value that is out of range")
    return converted


def address(array: NDArray[Any] | None) -> int | None:
    return None if array is None else array.ctypes.data


# Unlike a ctypes array, this needs no new type for each length.
copied_bytes = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_ssize_t)(("PyByteArray_FromStringAndSize", c.pythonapi))


def copied(pointer: int | None, dtype: DTypeLike, *shape: int) -> NDArray[Any]:
    """The library's array as one of NumPy's own; empty for NULL."""
    if not pointer:
        return np.empty((0, *shape[1:]), dtype)
    kind = np.dtype(dtype)
    return np.ndarray(shape, kind, copied_bytes(pointer, math.prod(shape) * kind.itemsize))


def strings(pointer: int | None, count: int) -> list[str]:
    return [os.fsdecode(text or b"") for text in c.cast(pointer, _Strings)[:count]] if pointer else []
