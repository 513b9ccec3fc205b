"""Devices, models and databases. Each is freed by `close`, at the end of a `with`, or when nothing refers to it."""

import functools
from collections.abc import Iterable
from typing import NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import (
    DIM,
    EMBEDDER,
    SEGMENTER,
    AnyPath,
    CHits,
    Owned,
    UsageError,
    address,
    call,
    configure,
    encode,
    encode_all,
    integers,
    lib,
)
from ._results import Alignments, Hits
from ._structures import Structures, structures_from

_Self = TypeVar("_Self", bound="_Handle")


class _Handle:
    _owned: Owned | None = None

    def close(self) -> None:
        """A call that another thread is making ends first."""
        self._owned = None

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a meros.{type(self).__name__} cannot be copied; open one in each process")


def _pointer(handle: _Handle, kind: type[_Handle]) -> Owned:
    if not isinstance(handle, kind):
        raise TypeError(f"expected a meros.{kind.__name__}, not {type(handle).__name__}")
    if (owned := handle._owned) is None:
        raise UsageError(f"this {kind.__name__} is closed")
    return owned


def _batch(structures: Structures) -> object:
    if not isinstance(structures, Structures):
        raise TypeError(f"expected meros.Structures, not {type(structures).__name__}; see Structures.of")
    return structures._batch()


class Segmenter(_Handle):
    """`weights` is "bundled", "published" or a folder."""

    def __init__(self, weights: AnyPath = "bundled") -> None:
        self._owned = Owned(lib.meros_model_close, lib.meros_model_open, SEGMENTER, encode(weights))


class Embedder(_Handle):
    """`weights` is "bundled", "published" or a folder."""

    def __init__(self, weights: AnyPath = "bundled") -> None:
        self._owned = Owned(lib.meros_model_close, lib.meros_model_open, EMBEDDER, encode(weights))


_bundled_segmenter, _bundled_embedder = functools.cache(Segmenter), functools.cache(Embedder)


class Database(_Handle):
    """One of `meros createdb` or of Merizo-search. The keywords are the command line's options."""

    def __init__(
        self,
        path: AnyPath,
        *,
        weights: AnyPath | None = None,
        taxon: int | Iterable[int] | str | None = None,
        target_list: AnyPath | None = None,
        where: str | Iterable[str] = (),
        threads: int | None = None,
    ) -> None:
        if taxon is not None and not isinstance(taxon, str):
            taxon = ",".join(map(str, taxon)) if isinstance(taxon, Iterable) else str(taxon)
        conditions = encode_all([where] if isinstance(where, str) else list(where))
        config = configure(
            "db",
            weights=encode(weights),
            taxon=encode(taxon),
            target_list=encode(target_list),
            where=conditions,
            where_count=len(conditions),
            threads=threads,
        )
        self._owned = Owned(lib.meros_db_close, lib.meros_db_open, encode(path), config)

    def __len__(self) -> int:
        return int(lib.meros_db_count(_pointer(self, Database)))

    def fetch(self, rows: ArrayLike) -> Structures:
        """Some rows, such as `hits.target`, with their names and metadata."""
        wanted = integers(rows, np.int64, "rows").ravel()
        return structures_from(lib.meros_db_fetch, _pointer(self, Database), address(wanted), len(wanted))


class Devices(_Handle):
    """The CPU, or some GPUs: "auto", "cpu", "cuda" or "cuda:0,cuda:2". Calls from several threads take turns.

    Here and in the methods, an option that is None has the command line's default.
    """

    def __init__(
        self,
        names: str = "auto",
        *,
        threads: int | None = None,
        max_memory: int | None = None,
        max_gpu_memory: int | None = None,
    ) -> None:
        config = configure(
            "devices", names=encode(names), threads=threads, max_memory=max_memory, max_gpu_memory=max_gpu_memory
        )
        self._owned = Owned(lib.meros_devices_close, lib.meros_devices_open, config)

    @property
    def name(self) -> str:
        devices = _pointer(self, Devices)
        return str(lib.meros_devices_name(devices), errors="replace")

    def segment(
        self,
        chains: Structures,
        segmenter: Segmenter | None = None,
        *,
        iterate: bool = False,
        length_conditional_iterate: bool = False,
        max_iterations: int | None = None,
        domain_ave_size: int | None = None,
        min_domain_size: int | None = None,
        min_fragment_size: int | None = None,
    ) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """Each residue's domain, counted from 1 along its chain or 0 for none, and that domain's confidence."""
        config = configure(
            "segment",
            iterate=iterate,
            length_conditional_iterate=length_conditional_iterate,
            max_iterations=max_iterations,
            domain_ave_size=domain_ave_size,
            min_domain_size=min_domain_size,
            min_fragment_size=min_fragment_size,
        )
        batch, model = _batch(chains), _pointer(segmenter or _bundled_segmenter(), Segmenter)
        domain, confidence = np.empty(len(chains.ca), np.int32), np.empty(len(chains.ca), np.float32)
        call(lib.meros_segment, _pointer(self, Devices), model, batch, config, address(domain), address(confidence))
        return domain, confidence

    def embed(self, structures: Structures, embedder: Embedder | None = None) -> NDArray[np.float32]:
        """[structures, 128], not normalised."""
        batch, model = _batch(structures), _pointer(embedder or _bundled_embedder(), Embedder)
        embeddings = np.empty((len(structures), DIM), np.float32)
        call(lib.meros_embed, _pointer(self, Devices), model, batch, address(embeddings))
        return embeddings

    def align(
        self,
        queries: Structures,
        targets: Structures,
        pairs: ArrayLike | None = None,
        *,
        fast: bool = False,
        keep_partners: bool = False,
        rate: bool = False,
    ) -> Alignments:
        """TM-align of each query with each target, or of the [pairs, 2] indexes. `rate` adds LDDT and probabilities."""
        listed = None if pairs is None else integers(pairs, np.int32, "pairs")
        if listed is not None and listed.size and listed.shape[1:] != (2,):
            raise UsageError(f"pairs has the shape {listed.shape}, and should have (pairs, 2)")
        result = Owned(
            lib.meros_hits_free,
            lib.meros_align,
            _pointer(self, Devices),
            _batch(queries),
            _batch(targets),
            address(listed),
            0 if listed is None else listed.size // 2,
            configure("align", fast=fast, keep_partners=keep_partners, rate=rate),
        )
        return Alignments(result.view(CHits))

    def search(
        self,
        queries: Structures,
        database: Database,
        *,
        top_k: int | None = None,
        candidates: int | None = None,
        min_cosine: float | None = None,
        min_tm: float | None = None,
        min_coverage: float | None = None,
        max_evalue: float | None = None,
        fast: bool = False,
        keep_partners: bool = False,
    ) -> Hits:
        """The relatives of each query, taken as one domain. The database stays on the devices that first search it."""
        config = configure(
            "search",
            top_k=top_k,
            candidates=candidates,
            min_cosine=min_cosine,
            min_tm=min_tm,
            min_coverage=min_coverage,
            max_evalue=max_evalue,
            fast=fast,
            keep_partners=keep_partners,
        )
        handles = _pointer(self, Devices), _pointer(database, Database)
        result = Owned(lib.meros_hits_free, lib.meros_search, *handles, _batch(queries), config)
        return Hits(result.view(CHits))
