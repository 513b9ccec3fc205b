"""Ragged batches of C-alpha traces."""

import ctypes as c
import operator
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import (
    RESIDUE_ID,
    AnyPath,
    CBatch,
    CDomains,
    CStructures,
    Owned,
    UsageError,
    address,
    configure,
    copied,
    copied_bytes,
    encode,
    encode_all,
    integers,
    lib,
    strings,
)


def _shaped(array: NDArray[Any], shape: tuple[int, ...], name: str) -> NDArray[Any]:
    if array.shape != shape:
        raise UsageError(f"{name} has the shape {array.shape}, and should have {shape}")
    return array


def _arrays_of(batch: CBatch) -> tuple[NDArray[Any], NDArray[Any], str, NDArray[Any] | None]:
    offset = copied(batch.offset, np.int64, batch.count + 1)
    residues = int(offset[-1])
    backbone = copied(batch.backbone, np.float32, residues, 2, 3) if batch.backbone else None
    sequence = copied_bytes(batch.sequence, residues).decode("latin-1")
    return copied(batch.ca, np.float32, residues, 3), offset, sequence, backbone


class Structures:
    """Structure s has rows offset[s] to offset[s + 1] - 1 of `ca`, which is float32 [residues, 3], in angstroms.

    Without `offset` there is one structure. `sequence` has a letter for each residue, or is all X. `backbone` is
    [residues, 2, 3], the atoms N and C. `read` and `Database.fetch` also fill what they know of `name`, `metadata`,
    `residue` (fields `number` and `insertion`), `plddt` and `refusals`, which are otherwise empty.
    """

    def __init__(
        self,
        ca: ArrayLike,
        offset: ArrayLike | None = None,
        sequence: str | bytes | None = None,
        backbone: ArrayLike | None = None,
    ) -> None:
        self.ca: NDArray[np.float32] = np.ascontiguousarray(ca, np.float32)
        residues = len(self.ca)
        self.offset: NDArray[np.int64] = integers([0, residues] if offset is None else offset, np.int64, "offset")
        letters = sequence.decode("latin-1") if isinstance(sequence, bytes) else sequence
        self.sequence: str = "X" * residues if letters is None else letters
        self.backbone: NDArray[np.float32] | None = (
            None if backbone is None else np.ascontiguousarray(backbone, np.float32)
        )
        self.name: list[str] = []
        self.metadata: list[str] = []
        self.residue: NDArray[np.void] = np.empty(0, RESIDUE_ID)
        self.plddt: NDArray[np.float32] = np.empty(0, np.float32)
        self.refusals: list[str] = []
        self._batch()

    @staticmethod
    def of(traces: Iterable[ArrayLike], sequences: Iterable[str] | None = None) -> "Structures":
        """From an [L, 3] array for each structure."""
        arrays = [np.asarray(trace, np.float32) for trace in traces]
        lengths = [len(_shaped(array, (*array.shape[:1], 3), "a trace")) for array in arrays]
        letters = None if sequences is None else list(sequences)
        if letters is not None and list(map(len, letters)) != lengths:
            raise UsageError("each sequence must be as long as its trace")
        ca = np.concatenate([np.empty((0, 3), np.float32), *arrays])
        return Structures(ca, np.cumsum([0, *lengths]), None if letters is None else "".join(letters))

    def __len__(self) -> int:
        return len(self.offset) - 1

    def __repr__(self) -> str:
        return f"<meros.{type(self).__name__}: {len(self)}, of {len(self.ca)} residues>"

    def rows(self, index: int) -> slice:
        """Where one structure lies in `ca`, `sequence`, or any other array of residues."""
        index = range(len(self))[operator.index(index)]
        return slice(int(self.offset[index]), int(self.offset[index + 1]))

    def cut(self, domain: ArrayLike) -> "Domains":
        """The domains that `Devices.segment` found, or that any other labels from 1 give; 0 is no domain."""
        labels = _shaped(integers(domain, np.int32, "domain"), (len(self.ca),), "domain")
        ids = (
            _shaped(np.ascontiguousarray(self.residue, RESIDUE_ID), labels.shape, "residue")
            if len(self.residue)
            else None
        )
        result = Owned(lib.meros_domains_free, lib.meros_cut_domains, self._batch(), address(labels), address(ids))
        return Domains(result.view(CDomains))

    def _batch(self) -> object:
        """For one call. The library checks all but the arrays' sizes, which it cannot know."""
        ca, offset = np.ascontiguousarray(self.ca, np.float32), np.array(self.offset, np.int64)
        residues = len(ca)
        _shaped(ca, (residues, 3), "ca")
        if offset.ndim != 1 or not 0 < len(offset) <= 2**31 or offset[0] != 0 or offset[-1] != residues:
            raise UsageError(f"offset must run from 0 to the number of residues, {residues}")
        letters = np.frombuffer(self.sequence.encode("ascii", "replace"), np.uint8)
        if len(letters) != residues:
            raise UsageError(f"the sequence has {len(letters)} letters, for {residues} residues")
        backbone = self.backbone
        if backbone is not None:
            backbone = _shaped(np.ascontiguousarray(backbone, np.float32), (residues, 2, 3), "backbone")
        batch = CBatch(len(offset) - 1, address(offset), address(ca), address(letters), address(backbone))
        batch.arrays = ca, offset, letters, backbone
        return c.byref(batch)


class Domains(Structures):
    """Each domain has its `chain`'s index, its `number` in that chain, and its `chopping`."""

    def __init__(self, result: CDomains) -> None:
        super().__init__(*_arrays_of(result.batch))
        self.chain: NDArray[np.int32] = copied(result.chain, np.int32, len(self))
        self.number: NDArray[np.int32] = copied(result.number, np.int32, len(self))
        self.chopping: list[str] = strings(result.chopping, len(self))


def structures_from(function: Any, *arguments: object) -> Structures:
    owner = Owned(lib.meros_structures_free, function, *arguments)
    result = owner.view(CStructures)
    made, batch = Structures.__new__(Structures), result.batch  # the library's own arrays need no checks
    made.ca, made.offset, made.sequence, made.backbone = _arrays_of(batch)
    made.name, made.metadata = strings(result.name, batch.count), strings(result.metadata, batch.count)
    made.residue = copied(result.residue, RESIDUE_ID, len(made.ca))
    made.plddt = copied(result.plddt, np.float32, len(made.ca))
    made.refusals = strings(result.refusal, result.refusal_count)
    return made


def read(
    paths: AnyPath | Iterable[AnyPath],
    *,
    chain: str | None = None,
    backbone: bool = False,
    skip_refused: bool = False,
    threads: int | None = None,
) -> Structures:
    """The protein chains of PDB or mmCIF files, directories or archives, plain or compressed.

    A file that cannot be read raises, or with `skip_refused` is listed in the result's `refusals`.
    """
    listed = encode_all([paths] if isinstance(paths, str | bytes | os.PathLike) else list(paths))
    config = configure("read", chain=encode(chain), backbone=backbone, skip_refused=skip_refused, threads=threads)
    return structures_from(lib.meros_read, listed, len(listed), config)
