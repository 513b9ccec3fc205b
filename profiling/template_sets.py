"""Chains with known domains: their boundaries, and a database of them that serves as templates alone.

`meros createdb --choppings` gives the same templates. This one leaves out the embeddings, which take nearly all of
that command's time and which `meros boundaries` never reads."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from planted import FIXED, RECORDS, write_manifest
from sets import Structure, chopping_of

XXH3_OF_NOTHING = "2d06800538d394c2"


def domains_of(chain: Structure) -> NDArray[np.int64]:
    assert chain.domain is not None
    return chain.domain.astype(np.int64)


def true_cuts(chain: Structure) -> list[int]:
    """The residues before each change of domain. One across residues in no domain lies in their middle."""
    domain = domains_of(chain)
    inside = np.flatnonzero(domain)
    return [int(inside[k] + inside[k + 1] + 1) // 2 for k in np.flatnonzero(np.diff(domain[inside]))]


def write_fasta(path: Path, chains: Iterable[Structure]) -> Path:
    path.write_text("".join(f">{chain.name}\n{chain.sequence}\n" for chain in chains))
    return path


def rows_of(chain: Structure, knows_domains: bool) -> Iterator[tuple[bytes, ...]]:
    """The records of docs/database-format.md."""
    domain = domains_of(chain) if knows_domains else np.ones(len(chain.ca), np.int64)
    letters = np.frombuffer(chain.sequence.encode(), np.uint8)
    for number in np.unique(domain[domain > 0]):
        residues = np.flatnonzero(domain == number)
        chopping = chopping_of(residues)
        cut = f"{chopping}\0{len(domain)}" if knows_domains else "\0" + "0"
        description = f"{chain.name}_{number:02}\0{chain.name}\0{chopping}\0{cut}\0"
        yield letters[residues].tobytes(), chain.ca[residues].astype("<f4").tobytes(), b"{ }", description.encode()


def write_templates(folder: Path, chains: Sequence[Structure], knows_domains: bool = True) -> Path:
    """Returns the database's name."""
    folder.mkdir()
    sizes: list[list[int]] = []
    first_rows: list[int] = []
    with ExitStack() as stack:
        files = [stack.enter_context(open(folder / key, "wb")) for key in RECORDS]
        for chain in chains:
            rows = list(rows_of(chain, knows_domains))
            first_rows += [len(sizes)] * len(rows)
            sizes += [[file.write(record) for file, record in zip(files, row, strict=True)] for row in rows]
    for key, row_bytes in FIXED.items():
        with open(folder / key, "wb") as file:
            file.truncate(len(sizes) * row_bytes)
    for index, size in zip(RECORDS.values(), np.array(sizes, "<i8").T, strict=True):
        np.stack([size.cumsum() - size, size.cumsum()], 1).tofile(folder / index)
    np.array(sizes, "<i4")[:, 0].tofile(folder / "lengths")
    np.array(first_rows, "<i8").tofile(folder / "chains")
    (folder / "embedder").touch()
    write_manifest(folder, len(sizes), "none", XXH3_OF_NOTHING)
    return folder / "db"
