"""What the confidence of `meros annotate` is computed from, by the program's own C."""

import ctypes
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c_library import compile_library

LEVELS, FEATURES = 2, 13  # these and the structures mirror host/annotate/calls.h and contacts.h


class Vote(NamedTuple):
    nearness: int
    target: str
    code: str
    q_tm: float
    t_tm: float
    superfamily: float
    fold: float
    identity: float


class PackedVote(ctypes.Structure):
    _fields_ = (
        ("row", ctypes.c_int64),
        *((name, ctypes.c_float) for name in ("cosine", "score", "superfamily", "fold", "q_tm", "t_tm", "identity")),
        ("node", ctypes.c_uint32 * LEVELS),
    )


class Contacts(ctypes.Structure):
    _fields_ = (("packing", ctypes.c_float), ("neck", ctypes.c_int32))


@cache
def library() -> ctypes.CDLL:
    return compile_library("host/annotate/calls.c", "host/annotate/contacts.c")


def packing_of(ca: NDArray[np.float32]) -> float:
    contacts = Contacts()
    library().meros_contacts_of(ctypes.byref(contacts), np.asarray(ca, np.float32).tobytes(), len(ca))
    return float(contacts.packing)


def features(votes: Sequence[Vote], length: int, packing: float) -> NDArray[np.float32]:
    """[level][feature], for the first of the votes: topology, then superfamily."""
    packed = (PackedVote * len(votes))()
    for row, vote in enumerate(votes):
        packed[row] = PackedVote(row, 0, 0, vote.superfamily, vote.fold, vote.q_tm, vote.t_tm, vote.identity)
        library().meros_vote_label(ctypes.byref(packed[row]), vote.code.encode())
    found = np.zeros((LEVELS, FEATURES), np.float32)
    for level, own in enumerate(found):
        library().meros_call_features(own.ctypes, level, packed, packed, len(votes), length, ctypes.c_float(packing))
    return found
