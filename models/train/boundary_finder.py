"""Trains the boundary predictor's finder, and the judge of its templates."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from boundary_data import FinderExample
from boundary_networks import COVER, PROFILE, TEMPLATE_BOUNDARIES, Finder
from boundary_reader import draw_batches, stacked
from fitting import Perceptron, minimise, muon_and_adam


def train_judge(clues: Tensor, targets: Tensor) -> Perceptron:
    judge = Perceptron(clues, [32, 16])

    def losses() -> Iterator[Tensor]:
        while True:
            some = torch.randint(len(clues), (512,))
            yield functional.binary_cross_entropy_with_logits(
                judge(clues[some], 0.03 * torch.randn(512, clues.shape[1])), targets[some]
            )

    minimise(losses(), [torch.optim.AdamW(judge.parameters(), 5e-3, weight_decay=0.05)], steps=3000)
    return judge


def loss(finder: Finder, examples: Sequence[FinderExample]) -> Tensor:
    inputs, partner, probability, near_boundary = stacked(examples)
    inputs, is_kept = inputs.float(), partner < len(inputs)
    if finder.training:  # as from a database whose chains are not cut
        inputs[:, torch.rand(len(examples)) < 0.07, TEMPLATE_BOUNDARIES] = 0
    logits = finder(inputs, partner.long() * is_kept, probability.float() * is_kept)
    return functional.binary_cross_entropy_with_logits(logits, near_boundary)


def with_profile(example: FinderExample, donor: FinderExample) -> FinderExample:
    """As a chain without templates is described when it has an alignment."""
    inputs = example.inputs.clone()
    inputs[:, PROFILE] = donor.inputs[:, PROFILE]
    return example._replace(inputs=inputs)


def has_template(example: FinderExample) -> bool:
    return bool(example.inputs[:, COVER].any())


def new_finder(has_shortcuts: bool) -> Finder:
    finder = Finder()
    if not has_shortcuts:
        for parameter in finder.links.parameters():
            parameter.requires_grad_(False).zero_()
    return finder


def train_finder(
    finder: Finder, train: Sequence[FinderExample], chance: Sequence[float], steps: int, rate: float
) -> None:
    batches = draw_batches(np.array([len(example.inputs) for example in train]), np.array(chance))
    losses = (loss(finder, [train[i] for i in batch]) for batch in batches)
    minimise(losses, muon_and_adam(finder.parameters(), rate, 0.1), steps=steps, clip=1.0)
