"""Trains an embedder of Foldclass's shape on labelled domains, by our recipe or the paper's.

The paper trains a classifier of fold labels. Our recipe keeps that, with three changes that pay in a short run: cosine
prototypes shared down the hierarchy, loop and bending noise, and the better-conditioned form in tiled_embedder.py.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

import networks
import tiled_embedder as tiled
from corpus import LEVELS, Entry, Integers, node
from fitting import DEVICE, Tensors, batches, minimise, muon_and_adam
from variations import UNKNOWN, Trace, crop, remote_homologue

RATE, SHARPNESS, LONGEST = 9e-3, 16.0, 320
LEVEL_WEIGHTS = (0.2, 1.0, 1.0, 0.5)
PAPER_RATE, PAPER_DECAY, PAPER_NOISE, PAPER_EPOCHS = 3e-4, 1e-2, 1.5, 300
PAPER_LONGEST = 600  # not the paper's: it bounds the L x L x 514 floats of a step


def numbered(domains: Sequence[Entry], depth: int) -> Integers:
    return np.unique([node(domain.label, depth) for domain in domains], return_inverse=True)[1]


class Prototypes(nn.Module):
    """One direction for each node of the label tree: its parent's, plus its own offset."""

    def __init__(self, domains: Sequence[Entry]) -> None:
        super().__init__()
        self.offsets = nn.ParameterList()
        self.targets = [torch.tensor(numbered(domains, depth), device=DEVICE) for depth in range(LEVELS + 1)]
        self.parents = []
        for above, target in zip(self.targets, self.targets[1:], strict=False):
            self.parents.append(above.new_zeros(int(target.max()) + 1).scatter(0, target, above))
            self.offsets.append(nn.Parameter(torch.randn(len(self.parents[-1]), tiled.WIDTH) * 0.1))

    def forward(self, embeddings: Tensor, ids: Tensor) -> Tensor:
        embeddings = F.normalize(embeddings, dim=1)
        directions, loss = embeddings.new_zeros(1, tiled.WIDTH), embeddings.new_zeros(())
        levels = zip(self.offsets, self.parents, self.targets[1:], LEVEL_WEIGHTS, strict=True)
        for offset, parent, target, weight in levels:
            directions = directions[parent] + offset
            logits = SHARPNESS * embeddings @ F.normalize(directions, dim=1).T
            loss = loss + weight * F.cross_entropy(logits, torch.where(ids < 0, UNKNOWN, target[ids]))
        return loss


def train(domains: Sequence[Entry], seconds: float) -> Tensors:
    model, prototypes = tiled.Embedder(), Prototypes(domains)
    model.to(DEVICE)
    prototypes.to(DEVICE)
    superfamily = numbered(domains, LEVELS)
    chance = (np.bincount(superfamily)[superfamily] * [len(domain.ca) for domain in domains]) ** -0.3

    def draws(rng: np.random.Generator) -> Iterator[tuple[int, Trace]]:
        while True:
            for i in rng.choice(len(domains), 4096, p=chance / chance.sum()):
                yield i, remote_homologue(domains[i].ca, LONGEST, rng)

    optimisers = muon_and_adam(model.parameters(), RATE, 0.05)
    optimisers.append(torch.optim.AdamW(prototypes.parameters(), RATE, weight_decay=0.1))
    losses = (prototypes(model(batch), batch["ids"]) for batch in batches(lambda rng: tiled.pack(draws(rng))))
    minimise(losses, optimisers, seconds=seconds, clip=2.0)
    return model.export()


def train_as_published(domains: Sequence[Entry], seconds: float) -> Tensors:
    """Three linear heads, with each label weighted by its rarity, on one noisy domain at a time."""
    model = networks.Foldclass()
    for name, parameter in model.named_parameters():
        if name.endswith("weight"):
            nn.init.normal_(parameter, std=1e-3)
    targets = [torch.tensor(numbered(domains, depth), device=DEVICE) for depth in (1, 2, 3)]
    rarities = [target.bincount().min() / target.bincount() for target in targets]
    heads = nn.ModuleList(nn.Linear(model.width, len(rarity)) for rarity in rarities)
    both = nn.ModuleList((model, heads)).to(DEVICE)

    def losses() -> Iterator[Tensor]:
        rng = np.random.default_rng(torch.initial_seed())
        while True:
            for i in rng.permutation(len(domains)):
                ca = torch.tensor(crop(domains[i].ca, PAPER_LONGEST, rng), device=DEVICE)[None]
                embedding = model(ca + PAPER_NOISE * torch.randn_like(ca))
                yield sum(
                    F.cross_entropy(head(embedding), target[i, None], rarity, reduction="sum")
                    for head, target, rarity in zip(heads, targets, rarities, strict=True)
                )

    optimiser = torch.optim.AdamW(both.parameters(), PAPER_RATE, weight_decay=PAPER_DECAY)
    minimise(losses(), [optimiser], seconds=seconds, steps=PAPER_EPOCHS * len(domains), schedule=lambda *_: 1.0)
    return dict(model.state_dict())
