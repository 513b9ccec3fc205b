"""Queries whose CATH codes are known residue by residue, for fitting and for measuring `meros annotate`."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import sets
from corpus import node, parse_chopping
from sets import Structure

DECOYS = ("helix", "fragment", "disordered")
LEAST_SHARE = 0.4  # of a piece's residues that must have a code, for a call of it to be right


class Trial(NamedTuple):
    kind: str  # chain, domain, or one of DECOYS
    source: str  # the name of what it was cut from
    structure: Structure
    domain: NDArray[np.uint8]  # of each residue, from 1
    codes: list[str]  # of each domain

    def code_shares(self, residues: NDArray[np.bool_], depth: int) -> dict[str, float]:
        shares: dict[str, float] = defaultdict(float)
        for number, count in Counter(self.domain[residues].tolist()).items():
            if number:
                shares[node(self.codes[number - 1], depth)] += count / residues.sum()
        return shares

    def is_right(self, residues: NDArray[np.bool_], code: str) -> bool:
        return self.code_shares(residues, code.count(".") + 1).get(code, 0) >= LEAST_SHARE

    def is_known(self, residues: NDArray[np.bool_]) -> bool:
        """What CATH leaves out of a chain may well be a domain."""
        return self.kind in DECOYS or bool((self.domain[residues] > 0).mean() >= LEAST_SHARE)

    def main_domain(self, residues: NDArray[np.bool_]) -> int:
        return int(np.bincount(self.domain[residues], minlength=2)[1:].argmax()) + 1


def residues_of(chopping: str, length: int) -> NDArray[np.bool_]:
    return parse_chopping(chopping, length) > 0


def longest_run(flags: NDArray[np.bool_]) -> slice:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return slice(*max(edges.tolist(), key=lambda run: run[1] - run[0], default=(0, 0)))


def decoy(kind: str, source: Structure, part: slice) -> Trial:
    """Without pLDDT, which would give a disordered stretch away. Only a fragment has a right code."""
    structure = Structure(f"{kind}-{source.name}", source.sequence[part], source.ca[part])
    domain = np.full(len(structure.ca), kind == "fragment", np.uint8)
    return Trial(kind, source.name, structure, domain, [source.label])


def decoys(domains: Sequence[Structure], models: Sequence[Structure], count: int, rng: random.Random) -> list[Trial]:
    helices, fragments, disordered = [], [], []
    for source in [*domains, *models]:
        helix = longest_run(np.linalg.norm(source.ca[4:] - source.ca[:-4], axis=1) < 7)
        if 26 <= helix.stop - helix.start < 0.7 * len(source.ca):
            helices.append(decoy("helix", source, slice(helix.start, helix.stop + 4)))
    for source in domains:
        size = int(len(source.ca) * rng.uniform(0.25, 0.5))
        if size >= 40:
            first = rng.randrange(len(source.ca) - size)
            fragments.append(decoy("fragment", source, slice(first, first + size)))
    for source in models:
        assert source.plddt is not None
        loose = longest_run(source.plddt < 60)
        if loose.stop - loose.start >= 30:
            disordered.append(decoy("disordered", source, slice(loose.start, min(loose.stop, loose.start + 200))))
    return [trial for kind in (helices, fragments, disordered) for trial in rng.sample(kind, min(count, len(kind)))]


def draw_trials(data: Path, cath: Sequence[Structure], split: str, chains: int, domains: int) -> list[Trial]:
    """At most half of a superfamily's domains are queries, so that the others can be their relatives."""
    rng = random.Random(0)
    families = defaultdict(list)
    for structure in cath:
        if structure.split == split:
            families[structure.label].append(structure)
    pool = [s for members in families.values() for s in rng.sample(members, (len(members) + 1) // 2)]
    rng.shuffle(pool)
    trials = [Trial("domain", s.name, s, np.ones(len(s.ca), np.uint8), [s.label]) for s in pool[:domains]]

    whole = [s for s in sets.from_npz(data / "chains.npz") if s.split == split]
    for chain in rng.sample(whole, min(chains, len(whole))):
        assert chain.domain is not None
        trials.append(Trial("chain", chain.name, chain, chain.domain, chain.label.split(",")))
    models = [s for s in sets.from_npz(data / "afdb.npz") if (s.split == "test") == (split == "test")]
    return trials + decoys(pool[:domains], models, domains // 6, rng)


def write_trials(folder: Path, trials: Sequence[Trial]) -> tuple[Path, Path]:
    """Two folders: what is to be segmented, and the decoys, which the segmenter would mostly drop."""
    cut = sets.write_traces(folder / "cut", [t.structure for t in trials if t.kind not in DECOYS])
    return cut, sets.write_traces(folder / "decoys", [t.structure for t in trials if t.kind in DECOYS])
