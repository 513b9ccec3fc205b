"""Trains the boundary predictor's reader, which tells structure from a sequence alone."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from boundary_data import CONTACT, ReaderExample
from boundary_networks import AS_EARLIER, AS_LATER, BOUNDARY_LOGIT, CLASSES, Reader
from fitting import minimise, muon_and_adam

BATCH_RESIDUES = 4000
TRIVIAL_SEPARATION, NO_CLASS = 3, 255


def draw_batches(lengths: NDArray[np.int64], chance: NDArray[np.float64]) -> Iterator[NDArray[np.int64]]:
    """Each chain has its `chance` of being in an epoch. Those of a batch are so alike in length that cutting all to the
    shortest loses little."""
    random = np.random.default_rng(0)
    while True:
        drawn = np.flatnonzero(random.random(len(chance)) < chance)
        order = drawn[np.argsort(lengths[drawn] + random.uniform(0, 3, len(drawn)))]
        number = (np.cumsum(lengths[order]) + random.integers(BATCH_RESIDUES)) // BATCH_RESIDUES
        batches = np.split(order, np.flatnonzero(np.diff(number)) + 1)
        yield from (batches[i] for i in random.permutation(len(batches)))


def stacked(examples: Sequence[Sequence[Tensor]]) -> list[Tensor]:
    length = min(len(example[0]) for example in examples)
    return [torch.stack([rows[:length] for rows in field], 1) for field in zip(*examples, strict=True)]


def contact_loss(reader: Reader, reading: Tensor, ca: Tensor) -> Tensor:
    """Over the pairs that a tenth of the residues start."""
    length = len(reading)
    rows = torch.arange(int(torch.randint(10, ())), length, 10)
    separation = torch.arange(length) - rows[:, None]
    logits = reading[rows][..., AS_EARLIER].transpose(0, 1) @ reading[..., AS_LATER].permute(1, 2, 0)
    logits = logits + reader.separation_logits()[separation.clamp(min=0)]
    touch = torch.cdist(ca[rows].transpose(0, 1), ca.transpose(0, 1)) < CONTACT
    counted = (separation > TRIVIAL_SEPARATION).float()
    total = functional.binary_cross_entropy_with_logits(logits, touch.float(), counted, reduction="sum")
    return total / (len(rows) * reading.shape[1])


def losses(reader: Reader, examples: Sequence[ReaderExample]) -> Tensor:
    """Of the four kinds of class, the contacts, and the boundaries."""
    inputs, classes, ca, near_boundary = stacked(examples)
    if reader.training:  # hidden residues keep it from learning the chains by heart
        inputs[..., :20] *= torch.rand(*inputs.shape[:2], 1) > 0.04
    reading = reader(inputs)
    by_class = reading.flatten(0, 1)[:, : sum(CLASSES)].T.contiguous().split(CLASSES)
    chances = torch.cat([logits.log_softmax(0) for logits in by_class])
    classes = classes.flatten(0, 1).T.long()
    of_classes = -(chances.gather(0, classes.clamp(max=sum(CLASSES) - 1)) * (classes != NO_CLASS)).mean(1)
    of_boundaries = functional.binary_cross_entropy_with_logits(reading[..., BOUNDARY_LOGIT], near_boundary)
    return torch.cat([of_classes, torch.stack([contact_loss(reader, reading, ca), of_boundaries])])


def train_reader(
    train: Sequence[ReaderExample], chance: NDArray[np.float64], valid: Sequence[ReaderExample], steps: int
) -> Reader:
    reader = Reader()
    importance = torch.tensor([1, 1, 1, 0.5, 0.1, 4])
    batches = draw_batches(np.array([len(example.ca) for example in train]), chance)
    weighted = (losses(reader, [train[i] for i in batch]) @ importance for batch in batches)
    minimise(weighted, muon_and_adam(reader.parameters(), 5e-3, 0.1), steps=steps, clip=1.0)
    reader.eval()
    with torch.no_grad():
        alone = [losses(reader, [example]).numpy() for example in valid]
    print("  valid:", np.average(alone, 0, [len(example.ca) for example in valid]).round(4), flush=True)
    return reader
