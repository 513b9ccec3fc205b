"""Packed sets of structures, the form in which the benchmarks take their input.

usage: sets.py SET.npz OUT [STEP]   packs every STEP-th structure of a set from the shared folder
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Structure(NamedTuple):
    name: str
    sequence: str
    ca: NDArray[np.float32]


def from_npz(path: Path) -> list[Structure]:
    """The shared folder stores coordinates as steps, in tenths of an angstrom."""
    arrays = np.load(path)
    ca = (np.cumsum(arrays["steps"].T, 0) / 10).astype(np.float32)
    letters, offsets = arrays["seq"].tobytes().decode(), arrays["offsets"]
    spans = map(slice, offsets[:-1], offsets[1:])
    return [Structure(str(name), letters[at], ca[at]) for name, at in zip(arrays["names"], spans, strict=True)]


def pack(path: Path, structures: Sequence[Structure]) -> None:
    offsets = np.cumsum([0] + [len(s.ca) for s in structures])
    header = np.array([len(structures), *offsets], "<i8").tobytes()
    ca = np.concatenate([s.ca for s in structures]).astype("<f4").tobytes()
    path.write_bytes(header + ca + "".join(s.sequence for s in structures).encode())


def unpack(path: Path) -> list[Structure]:
    """A packed set has no names, so its structures are numbered."""
    data = path.read_bytes()
    count = int.from_bytes(data[:8], "little")
    offsets = np.frombuffer(data, "<i8", count + 1, 8)
    ca = np.frombuffer(data, "<f4", 3 * offsets[-1], 8 * (count + 2)).reshape(-1, 3)
    letters = data[-offsets[-1] :].decode()
    return [Structure(str(i), letters[at], ca[at]) for i, at in enumerate(map(slice, offsets[:-1], offsets[1:]))]


if __name__ == "__main__":
    pack(Path(sys.argv[2]), from_npz(Path(sys.argv[1]))[:: int(sys.argv[3]) if sys.argv[3:] else 1])
