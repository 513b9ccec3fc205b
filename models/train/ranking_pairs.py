"""Labelled pairs for the ranking network: chosen from a database, and aligned by meros."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus import LETTERS, Database, is_full_code, read_splits

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]

THREE = "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL"
RESIDUE_NAMES = dict(zip(LETTERS, THREE.split(), strict=True))
UNRELATED, FOLD, SUPERFAMILY = 0, 1, 2
COLUMNS = "q_tm,t_tm,rmsd,q_transform,t_transform,cigar"


@dataclass
class Domain:
    ca: Floats
    sequence: str
    label: str  # C.A.T.H; empty for what is no domain
    split: str
    parent: int  # the row of the database that it is, or was cut from; -1 for neither
    embedding: Floats


@dataclass
class Pairs:
    query: Ints  # these two index the domains
    target: Ints
    relation: Ints
    cosine: Floats
    rank: Ints  # by cosine, among the query's possible targets
    chance: Floats  # with which the pair was drawn


def read_domains(database: Path, splits: Path) -> list[Domain]:
    """A row without a full CATH code is in no split."""
    stored = Database(database, read_splits(splits))
    return [
        Domain(entry.ca, entry.sequence, entry.label, entry.split * is_full_code(entry.label), row, embedding)
        for row, (entry, embedding) in enumerate(zip(stored.rows, stored.embeddings(), strict=True))
    ]


def write_structures(folder: Path, domains: list[Domain]) -> None:
    """Each is named after its index."""
    folder.mkdir(parents=True, exist_ok=True)
    for index, domain in enumerate(domains):
        (folder / f"{index:07}.pdb").write_text(
            "".join(
                f"ATOM  {i:5}  CA  {RESIDUE_NAMES.get(letter, 'UNK')} A{i:4}    {x:8.3f}{y:8.3f}{z:8.3f}\n"
                for i, (letter, (x, y, z)) in enumerate(zip(domain.sequence, domain.ca.tolist(), strict=True), 1)
            )
        )


def draw_queries(domains: list[Domain], split: str, count: int, random: np.random.Generator) -> Ints:
    """A superfamily's share grows with the square root of its size, so that a few do not decide everything."""
    rows = np.flatnonzero([domain.split == split for domain in domains])
    _, group, sizes = np.unique([domains[row].label for row in rows], return_inverse=True, return_counts=True)
    share = sizes[group] ** -0.5
    return random.choice(rows, min(count, len(rows)), replace=False, p=share / share.sum())


def fragment(domain: Domain, random: np.random.Generator) -> Domain:
    length = int(np.exp(random.uniform(np.log(20), np.log(max(20, 0.8 * len(domain.ca))))))
    first = random.integers(max(1, len(domain.ca) - length + 1))
    part = slice(first, first + length)
    return Domain(domain.ca[part], domain.sequence[part], domain.label, domain.split, domain.parent, domain.embedding)


def loose_chain(like: Domain, random: np.random.Generator) -> Domain:
    """Helices and extended stretches that pack against nothing, as in the disordered parts of predicted models."""
    length = min(len(like.ca), int(random.integers(30, 150)))
    angles: list[list[float]] = []
    while len(angles) < length:
        is_helix = random.random() < 0.5
        mean, spread, most = ((91, 50), (2, 4), 70) if is_helix else ((120, -140), (12, 50), 30)
        angles += np.radians(random.normal(mean, spread, (random.integers(3, most), 2))).tolist()
    frame, trace = np.eye(3), [np.zeros(3)]
    for bend, twist in angles[: length - 1]:
        along = np.array([-np.cos(bend), np.sin(bend) * np.cos(twist), np.sin(bend) * np.sin(twist)])
        normal = np.array([0, -np.sin(twist), np.cos(twist)])
        frame = np.stack([along, np.cross(normal, along), normal]) @ frame
        trace.append(trace[-1] + 3.8 * frame[0])
    sequence = "".join(random.permutation(list(like.sequence))[:length])
    return Domain(np.array(trace, np.float32).round(3), sequence, "", like.split, -1, like.embedding)


def draw_pairs(domains: list[Domain], queries: Ints, targets: Ints, near: int, random: np.random.Generator) -> Pairs:
    """Takes the `near` nearest of each query and ever fewer of the rest, and about as many of each kind of relative."""
    labels = [domain.label for domain in domains]
    superfamily = np.unique(labels, return_inverse=True)[1]
    fold = np.unique([label.rpartition(".")[0] for label in labels], return_inverse=True)[1]
    rows = np.stack([domains[target].embedding for target in targets])
    by_rank = (
        np.minimum(1, near / np.arange(1.0, len(targets) + 1))
        * np.minimum(1, 1000 / np.arange(1.0, len(targets) + 1)) ** 0.5
    )
    drawn = []
    for query in queries:
        cosine = rows @ domains[query].embedding
        order = np.argsort(-cosine)
        order = order[targets[order] != domains[query].parent]
        target = targets[order]
        relation = (fold[target] == fold[query]).astype(np.int64) + (superfamily[target] == superfamily[query])
        chance = np.zeros(len(target))
        for kind in (UNRELATED, FOLD, SUPERFAMILY):
            ranks = np.flatnonzero(relation == kind)
            # Counted within its kind, since in the embedder's own training set relatives fill the first places.
            chance[ranks] = by_rank[: len(ranks)] if kind == UNRELATED else min(1, near / max(1, len(ranks)))
        chance = np.maximum(chance, by_rank[: len(target)] * (relation == FOLD))
        rank = np.flatnonzero(random.random(len(target)) < chance)
        drawn.append((np.full(len(rank), query), target[rank], relation[rank], cosine[order[rank]], rank, chance[rank]))
    return Pairs(*map(np.concatenate, zip(*drawn, strict=True)))


def align(meros: list[str], structures: Path, pairs: Pairs, table: Path, fast: bool) -> None:
    """Writes a row of COLUMNS for each pair, unless an earlier run has."""
    if table.exists():
        return
    listed, partial = table.with_suffix(".pairs"), table.with_suffix(".partial")
    np.savetxt(listed, np.stack([pairs.query, pairs.target], 1), "%07d", "\t")
    with partial.open("w") as out:
        options = ["--pairs", str(listed), "--format", COLUMNS, *["-f"] * fast]
        subprocess.run([meros[0], "align", *meros[1:], *options, structures, structures], stdout=out, check=True)
    partial.rename(table)
