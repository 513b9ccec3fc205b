"""Made-up training examples: distorted domains for the embedder, and joined chains for the segmenter."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import find_objects, gaussian_filter1d, label, uniform_filter1d
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from corpus import LETTERS, Entry, Integers, residue_types

Trace = NDArray[np.floating[Any]]

STEP = 3.8  # angstroms between C-alphas
UNKNOWN = -100  # the target that PyTorch's losses pass over


def crop(ca: Trace, longest: int, rng: Generator) -> Trace:
    start = rng.integers(max(len(ca) - longest, 0) + 1)
    return ca[start : start + longest]


def change_loop(ca: Trace, rng: Generator) -> Trace:
    """Deletes or inserts a few residues, more often near the surface."""
    outward = ca - ca.mean(0)
    distance = np.linalg.norm(outward, axis=1)
    at = max(rng.integers(1, len(ca) - 1, 3), key=lambda i: distance[i])
    size = min(int(rng.geometric(0.25)), 20)
    if rng.random() < 0.5:
        return np.concatenate((ca[: max(at - size // 2, 1)], ca[at + (size + 1) // 2 :]))
    walk = np.cumsum(rng.normal(0, 2.0, (size + 1, 3)), 0)
    t = np.arange(1, size + 2)[:, None] / (size + 1)
    bulge = outward[at] / (distance[at] + 1e-3) * np.sin(np.pi * t) * size**0.7
    loop = ca[at - 1] + t * (ca[at] - ca[at - 1]) + walk - t * walk[-1] + bulge
    return np.concatenate((ca[:at], loop[:-1], ca[at:]))


def remote_homologue(ca: Trace, longest: int, rng: Generator) -> Trace:
    """Ragged ends, deleted and inserted loops, bending, and noise."""
    length = len(ca)
    lost = (rng.random(2) ** 2 * 0.15 * length).astype(int)
    ca = ca[lost[0] : length - lost[1]]
    for _ in range(rng.poisson(length / 45)):
        if len(ca) >= 30:
            ca = change_loop(ca, rng)
    ca = crop(ca, longest, rng)
    bend = gaussian_filter1d(rng.normal(size=ca.shape), 6, axis=0) * 4.6 * rng.uniform(0, 1.5)
    stretch = np.eye(3) + rng.normal(0, 0.03, (3, 3))
    return np.asarray((ca - ca.mean(0)) @ stretch + bend + rng.normal(0, rng.uniform(0, 0.7), ca.shape))


class Piece(NamedTuple):
    ca: Trace
    types: Integers
    domain: Integers  # 0 where unknown or in none
    inside: Integers  # 1 in a domain, 0 in none, or UNKNOWN

    def cut(self, start: int, size: int) -> "Piece":
        at = slice(start, start + size)
        return Piece(self.ca[at], self.types[at], self.domain[at], self.inside[at])

    def crop(self, size: int, rng: Generator) -> "Piece":
        return self.cut(int(rng.integers(max(len(self.ca) - size, 0) + 1)), size)


def inside_by_plddt(model: Entry) -> Integers:
    """Sure, packed stretches of a predicted model lie in a domain; loose or unsure ones in none."""
    place = np.arange(len(model.ca))
    far = (cdist(model.ca, model.ca) < 10) & (abs(place[:, None] - place) > 8) & (model.plddt > 60)
    packed, sure = uniform_filter1d(far.sum(1).astype(float), 21), uniform_filter1d(model.plddt.astype(float), 21)
    loose = (packed < 0.5) | ((sure < 50) & (packed < 2))
    return np.where((sure > 70) & (packed > 3), 1, np.where(loose, 0, UNKNOWN))


def piece_of(entry: Entry) -> Piece:
    inside = inside_by_plddt(entry) if entry.plddt.any() else (entry.domain > 0).astype(np.int64)
    return Piece(entry.ca, residue_types(entry.sequence), entry.domain, inside)


def coil(length: int, rng: Generator) -> Piece:
    """An open, wandering zigzag, like a predicted model's disordered stretch."""
    heading = gaussian_filter1d(rng.normal(size=(length, 3)), 4, axis=0)
    heading /= np.linalg.norm(heading, axis=1, keepdims=True)
    steps = heading + np.diff(rng.normal(0, 0.3, (length + 1, 3)), axis=0)
    ca = np.cumsum(steps * STEP / np.linalg.norm(steps, axis=1, keepdims=True), 0)
    return Piece(ca, np.full(length, len(LETTERS)), np.zeros(length, np.int64), np.zeros(length, np.int64))


def join(left: Piece, right: Piece, rng: Generator) -> Piece:
    """Hangs `right` on the end of `left`, in the best of a few orientations: few clashes, many contacts."""
    poses = (right.ca - right.ca[0] + (STEP, 0, 0)) @ Rotation.random(12, rng).as_matrix() + left.ca[-1]
    gaps = cdist(poses[:, ::3].reshape(-1, 3), left.ca[::3]).reshape(len(poses), -1)
    pose = poses[np.argmin(30 * (gaps < 5).sum(1) - (gaps < 10).sum(1))]
    right = right._replace(ca=pose, domain=np.where(right.domain > 0, right.domain + left.domain.max(), 0))
    return Piece._make(np.concatenate(pair) for pair in zip(left, right, strict=True))


class ChainSamples:
    """Experimental chains teach where domains part. Predicted models teach what lies in no domain, and lend their
    disordered stretches to made-up chains that join both. Without models, those stretches are made up too."""

    def __init__(self, chains: Sequence[Entry], models: Sequence[Entry]) -> None:
        chains = sorted(chains, key=lambda chain: len(chain.ca))
        _, kind, count = np.unique([chain.label for chain in chains], return_inverse=True, return_counts=True)
        weights = count[kind] ** -0.5 * [3.0 if chain.domain.max() > 1 else 1.0 for chain in chains]
        self.weight_before = np.cumsum(np.r_[0, weights])
        self.lengths = np.array([len(chain.ca) for chain in chains])
        self.chains, self.models = [piece_of(chain) for chain in chains], [piece_of(model) for model in models]
        loose = (
            m.cut(at.start, at.stop - at.start) for m in self.models for (at,) in find_objects(label(m.inside == 0)[0])
        )
        self.linkers = [stretch._replace(domain=0 * stretch.domain) for stretch in loose if len(stretch.ca) >= 30]

    def chain(self, shortest: float, longest: float, rng: Generator) -> Piece | None:
        low, high = self.weight_before[np.searchsorted(self.lengths, (shortest, longest + 0.5))]
        if high <= low:
            return None
        return self.chains[int(np.searchsorted(self.weight_before, rng.uniform(low, high), "right")) - 1]

    def model(self, shortest: int, rng: Generator) -> Piece | None:
        drawn = (self.models[i] for i in rng.integers(len(self.models), size=40)) if self.models else ()
        return next((model for model in drawn if shortest <= len(model.ca) < 2 * shortest), None)

    def linker(self, size: int, rng: Generator) -> Piece:
        return self.linkers[rng.integers(len(self.linkers))].crop(size, rng) if self.linkers else coil(size, rng)

    def made_up(self, length: int, rng: Generator) -> Piece:
        whole = self.linker(min(rng.geometric(1 / 30), length // 3), rng)
        while (room := length - len(whole.ca)) > 0:
            if part := self.chain(40, room, rng):
                whole = join(whole, part, rng)
            size = rng.geometric(1 / 40 if rng.random() < 0.5 else 1 / 3) if part else room
            if size >= 5 or not part:
                whole = join(whole, self.linker(size, rng), rng)
        return whole.cut(0, length)

    def sample(self, length: int, rng: Generator) -> Piece:
        draw, source = rng.random(), None
        if draw < 0.1:
            source = self.model(length, rng)
        elif draw < (0.8 if length < 600 else 0.5):
            source = self.chain(length, length * 1.08 + 5, rng)
        ca, types, domain, inside = source.crop(length, rng) if source else self.made_up(length, rng)
        ca = ca @ (np.eye(3) + rng.normal(0, 0.02, (3, 3))) + rng.normal(0, rng.uniform(0, 0.35), ca.shape)
        hidden = rng.random(length) < rng.random() ** 0.5
        return Piece(ca.astype(np.float32), np.where(hidden, len(LETTERS), types), domain, inside)

    def batches(self, residues: int, rng: Generator) -> Iterator[dict[str, NDArray[Any]]]:
        """All chains of a batch have one length."""
        while True:
            usual = self.chain(50, 900, rng)
            length = len(usual.ca) if usual and rng.random() >= 0.06 else int(rng.uniform(500, 1100))
            count = max(int(residues / max(length, 160) * min(1, 450 / length)), 1)
            columns = zip(*(self.sample(length, rng) for _ in range(count)), strict=True)
            yield {name: np.stack(column) for name, column in zip(Piece._fields, columns, strict=True)}
