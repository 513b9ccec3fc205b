"""Trains the two small networks of the segmenter's decoding: one rates splits, the other predicts a domain's IoU.

They must learn how far to trust the segmenter on a new fold, but it knows its training chains almost by heart. Read
backwards, those chains are nearly new to it. So most examples have the true geometry, and the logits of the reversed
chain. The rest keep their own logits, as many real proteins are of families that it knows.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from carving import BLOCK, Scored, Splits, carve
from corpus import Entry, Floats, iou, overlaps
from fitting import Perceptron, Tensors, fade, fit_probability, minimise

FORWARD_ONE_IN = 4
HIDDEN, EPOCHS, BATCH, RATE, DECAY, NOISE = (64, 32), 12, 128, 6e-3, 0.3, 0.3
SEVERAL_DOMAINS_WEIGHT = 3
MIN_DOMAINS = (24, 40, 50, 50)
LOOKAHEAD = 0.35  # the share of a split's worth that is what perfect later splits could make of it

Judge = Callable[[Splits], Floats]


class Choice(NamedTuple):
    features: Floats
    gains: Floats  # in IoU, over not splitting
    weight: float


def views(chains: Sequence[Entry], logits_of: Callable[[Entry], Floats]) -> list[Scored]:
    backwards = slice(None, None, -1)
    seen_backwards = [Scored(chain, logits_of(chain.part(backwards))[backwards]) for chain in chains]
    return seen_backwards + [Scored(chain, logits_of(chain)) for chain in chains[1::FORWARD_ONE_IN]]


def rarities(scored: Sequence[Scored]) -> list[float]:
    count = Counter(chain.label for chain, _ in scored)
    return [count[chain.label] ** -0.8 for chain, _ in scored]


def choices_in(scored: Scored, weight: float, judge: Judge | None, min_domain: int) -> list[Choice]:
    """What the search is asked as it follows the judge, or the truth if there is none yet."""
    true, choices = scored.chain.domain, []
    in_block = np.zeros((len(true) // BLOCK + 1, true.max() + 1), np.float32)
    np.add.at(in_block, (np.arange(len(true)) // BLOCK, true), 1)
    size = in_block[:, 1:].sum(0) + 1e-6

    def record(splits: Splits) -> Floats:
        members = in_block[splits.blocks, 1:]
        both = members.sum(0)
        one = splits.sides @ members
        sides, share = np.stack((one, both - one)), both / (both.sum() + 1e-6)
        now = (sides / (sides.sum(2, keepdims=True) + size - sides)).max(0) @ share
        at_best, whole = (sides.max(0) / size) @ share, (both / (both.sum() + size - both)) @ share
        gains = np.asarray(now + LOOKAHEAD * (at_best - now) - whole, np.float32)
        choices.append(Choice(splits.features, gains, weight * both.sum() / size.sum()))
        return judge(splits) if judge else 10 * (gains - 0.02)

    carve(scored, record, min_domain)
    return choices


def collect(scored: Sequence[Scored], judge: Judge | None, rng: np.random.Generator) -> list[Choice]:
    """With the blocks of each chain starting at a random residue, and a random least domain."""
    choices = []
    for (chain, logits), rarity in zip(scored, rarities(scored), strict=True):
        rest = slice(rng.integers(BLOCK), None)
        weight = rarity * (SEVERAL_DOMAINS_WEIGHT if chain.domain.max() > 1 else 1)
        choices += choices_in(Scored(chain.part(rest), logits[rest]), weight, judge, int(rng.choice(MIN_DOMAINS)))
    return choices


def fit_splits(choices: Sequence[Choice], rng: np.random.Generator) -> Perceptron:
    """Raises the gain that is expected of drawing a split, or none, by the softmax of the ratings."""
    features = torch.from_numpy(np.concatenate([choice.features for choice in choices]))
    gains = torch.from_numpy(np.concatenate([choice.gains for choice in choices]))
    counts, weights = np.array([len(c.gains) for c in choices]), np.array([c.weight for c in choices], float)
    starts, steps = np.cumsum(counts) - counts, max(EPOCHS * len(choices) // BATCH, 20)
    model = Perceptron(features, HIDDEN)

    def losses() -> Iterator[Tensor]:
        for drawn in rng.choice(len(choices), (steps, BATCH), p=weights / weights.sum()):
            row, column = np.nonzero(np.arange(counts[drawn].max()) < counts[drawn, None])
            splits, places = (
                torch.from_numpy(starts[drawn][row] + column),
                (torch.tensor(row), torch.tensor(column + 1)),
            )
            none = torch.full((BATCH, int(column.max()) + 2), -1e4)
            none[:, 0] = 0
            noise = NOISE * torch.randn(BATCH, features.shape[1])[places[0]]
            rated, worth = none.index_put(places, model(features[splits], noise)), none.index_put(places, gains[splits])
            expected = (rated.softmax(1) * worth.clamp(min=-1)).sum(1).mean()
            yield 0.1 * F.cross_entropy(rated, (worth / 0.05).softmax(1)) - 10 * expected

    optimiser = torch.optim.AdamW(model.parameters(), RATE, weight_decay=DECAY, fused=True)
    minimise(losses(), [optimiser], steps=steps, schedule=fade)
    return model


def as_judge(model: Perceptron) -> Judge:
    """In NumPy, which is several times quicker on so few rows."""
    tensors = {name: tensor.numpy() for name, tensor in model.export("").items()}

    def judge(splits: Splits) -> Floats:
        x = splits.features
        for layer in range(len(model.layers)):
            x = (np.maximum(x, 0) if layer else x) @ tensors[f".{layer}.weight"].T + tensors[f".{layer}.bias"]
        return x[:, 0]

    return judge


def rated_domains(scored: Sequence[Scored], judge: Judge) -> tuple[Tensor, Tensor, Tensor]:
    """Each carved domain's features, true IoU and weight."""
    features, truths, weights, ious = [], [], [], []
    for one, rarity in zip(scored, rarities(scored), strict=True):
        said, described = carve(one, judge)
        features.append(described)
        truths.append(overlaps(one.chain.domain, said).max(0))
        weights += [rarity] * len(described)
        ious.append(iou(one.chain.domain, said))
    print(f"  {len(scored)} chains: mean IoU {np.mean(ious):.3f}")
    return torch.tensor(np.concatenate(features)), torch.tensor(np.concatenate(truths)).float(), torch.tensor(weights)


def train(scored: Sequence[Scored], held_out: Sequence[Scored]) -> Tensors:
    rng = np.random.default_rng(torch.initial_seed())
    choices = collect(scored, None, rng)
    if not choices:
        raise ValueError("no training chain is long enough to be split")
    choices += collect(scored, as_judge(fit_splits(choices, rng)), rng)
    splits = fit_splits(choices, rng)

    confidence = fit_probability(*rated_domains(scored, as_judge(splits)), hidden=(32,))
    features, truths, weights = rated_domains(held_out, as_judge(splits))
    confidence.follow_with(fit_probability(confidence(features).detach()[:, None], truths, weights, hidden=()))
    return splits.export("judges.split") | confidence.export("judges.domain")
