"""What boundary_inputs.c prints, as tensors."""

import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from boundary_networks import CLUES, FINDER_INPUTS, READER_INPUTS, SHORTCUTS
from sets import Structure, pack
from template_sets import true_cuts

NEAR = 5
CONTACT, FAR_ALONG_CHAIN = 13.0, 12


class ReaderExample(NamedTuple):
    inputs: Tensor
    classes: Tensor
    ca: Tensor
    near_boundary: Tensor


class FinderExample(NamedTuple):
    inputs: Tensor
    partner: Tensor
    probability: Tensor
    near_boundary: Tensor


def near_boundary(chain: Structure) -> Tensor:
    near = torch.zeros(len(chain.ca))
    for cut in true_cuts(chain):
        near[max(cut - NEAR, 0) : cut + NEAR] = 1
    return near


def shared_contacts(own: Tensor, laid: Tensor) -> float:
    """The judge's target: the F1 of a template's contacts among the aligned residues. A few are missed in any case, so
    that an alignment with hardly any is worth little."""
    aligned = torch.nonzero(laid[:, 0].isfinite())[:, 0]
    far = aligned[None] - aligned[:, None] >= FAR_ALONG_CHAIN
    true, said = ((torch.cdist(ca[aligned], ca[aligned]) < CONTACT) & far for ca in (own, laid))
    return float(2 * (true & said).sum() / (true.sum() + said.sum() + 100))


class Inputs:
    def __init__(self, program: Path, work: Path) -> None:
        self.program, self.packed = program, work / "chains.set"

    def printed(self, stage: str, chains: Sequence[Structure], arguments: Sequence[object]) -> bytes:
        pack(self.packed, chains)
        command = map(str, [self.program, stage, self.packed, *arguments])
        return subprocess.run(list(command), stdout=subprocess.PIPE, check=True).stdout

    def rows(
        self, stage: str, chains: Sequence[Structure], arguments: Sequence[object], layout: str
    ) -> Iterator[tuple[Structure, list[Tensor]]]:
        rows: NDArray[Any] = np.frombuffer(self.printed(stage, chains, arguments), layout)
        fields = [
            torch.from_numpy(rows[name].copy()).split([len(c.ca) for c in chains]) for name in rows.dtype.names or ()
        ]
        return zip(chains, map(list, zip(*fields, strict=True)), strict=True)

    def for_reader(self, chains: Sequence[Structure]) -> list[ReaderExample]:
        return [
            ReaderExample(inputs, classes, torch.from_numpy(chain.ca), near_boundary(chain))
            for chain, (inputs, classes) in self.rows("reader", chains, [], f"{READER_INPUTS}f4, 4u1")
        ]

    def for_finder(self, chains: Sequence[Structure], *arguments: object) -> list[FinderExample]:
        layout = f"{FINDER_INPUTS}f4, {SHORTCUTS}i4, {SHORTCUTS}f4"
        return [
            FinderExample(inputs.half(), partner.short(), probability.half(), near_boundary(chain))
            for chain, (inputs, partner, probability) in self.rows("finder", chains, arguments, layout)
        ]

    def for_judge(self, chains: Sequence[Structure], *arguments: object) -> tuple[Tensor, Tensor, Tensor]:
        """Each alignment's chain, clues and target."""
        words = torch.frombuffer(bytearray(self.printed("judge", chains, arguments)), dtype=torch.float32)
        numbers, clues, targets = [], [], []
        while len(words):
            numbers.append(int(words[:1].view(torch.int32)))
            own = torch.from_numpy(chains[numbers[-1]].ca)
            start, end = 1 + CLUES, 1 + CLUES + own.numel()
            clues.append(words[1:start])
            targets.append(shared_contacts(own, words[start:end].view(3, -1).T))
            words = words[end:]
        return torch.tensor(numbers), torch.stack(clues), torch.tensor(targets)
