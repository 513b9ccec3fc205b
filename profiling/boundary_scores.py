"""Scores predicted cuts against true ones, and runs `meros boundaries` to get them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpu_time import run
from sets import Structure
from template_sets import true_cuts, write_fasta
from text_tables import read_rows

TOLERANCE = 20
Counts = NDArray[np.int64]  # [..., chain, 3]: right, true and said


class Prediction(NamedTuple):
    cuts: list[int]
    chances: list[float]
    probability: list[float]
    template_average: list[float]
    has_template: bool


def predict(meros: Path, work: Path, chains: Sequence[Structure], *options: object) -> list[Prediction]:
    fasta, prefix = write_fasta(work / "queries.fasta", chains), work / "out"
    run(meros, "boundaries", *options, fasta, prefix)
    residues = defaultdict(list)
    for row in read_rows(f"{prefix}_residues.tsv"):
        residues[row["name"]].append(row)
    return [
        Prediction(
            [int(cut) for cut in row["boundaries"].split(",") if cut],
            [float(chance) for chance in row["chances"].split(",") if chance],
            [float(residue["probability"]) for residue in residues[row["name"]]],
            [float(residue["template_average"]) for residue in residues[row["name"]]],
            row["templates"] != "0",
        )
        for row in read_rows(f"{prefix}_boundaries.tsv")
    ]


def matched(true: Sequence[int], said: Sequence[int], tolerance: int) -> int:
    """The most pairs of a true and a said cut, each in at most one pair."""
    left, count = sorted(said), 0
    for cut in true:
        left = [other for other in left if other >= cut - tolerance]
        if left and left[0] <= cut + tolerance:
            left, count = left[1:], count + 1
    return count


def cut_counts(true: Sequence[Sequence[int]], said: Sequence[Sequence[int]], tolerance: int = TOLERANCE) -> Counts:
    return np.array([(matched(t, s, tolerance), len(t), len(s)) for t, s in zip(true, said, strict=True)])


def whole_counts(counts: Counts) -> Counts:
    """The same for the chains of one domain, and those left whole."""
    return np.stack([(counts[:, 1] == 0) & (counts[:, 2] == 0), counts[:, 1] == 0, counts[:, 2] == 0], 1).astype(int)


def scores(counts: Counts) -> NDArray[np.float64]:
    """Recall, precision and F1, over all the chains' cuts together."""
    right, true, said = np.moveaxis(counts.sum(-2), -1, 0)
    return np.stack([right / true.clip(1), right / said.clip(1), 2 * right / (true + said).clip(1)], -1)


def merit(chains: Sequence[Structure], said: Sequence[Sequence[int]]) -> float:
    """What thresholds are tuned for: mostly the F1 of the cuts in chains of several domains, then that of the rest."""
    counts = cut_counts([true_cuts(chain) for chain in chains], said)
    return float(0.75 * scores(counts[counts[:, 1] > 0])[2] + 0.25 * scores(whole_counts(counts))[2])
