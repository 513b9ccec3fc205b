"""The ranking network, as host/ranking/judge.c runs it, and its training. It sees no cosine."""

import numpy as np
import torch
from torch import Tensor, nn

from ranking_evidence import FEATURE_SCALE, LETTERS, MATCH_FEATURES, OVERALL_FEATURES, Evidence
from ranking_pairs import SUPERFAMILY, UNRELATED, Floats, Ints

MATCH_WIDTH, WIDTH = 16, 48
EPOCHS, BATCH, EASY_SHARE = 24, 256, 0.12


class Network(nn.Module):  # type: ignore[misc, unused-ignore]
    """One layer on each pair of aligned residues, averaged; then one on that and on the alignment as a whole."""

    def __init__(self, substitution: Floats) -> None:
        super().__init__()
        self.substitution = torch.from_numpy(substitution)
        self.letter = nn.Parameter(0.1 * torch.randn(LETTERS, MATCH_WIDTH))
        self.similarity = nn.Parameter(0.3 * torch.randn(MATCH_WIDTH))
        self.match = nn.Linear(MATCH_FEATURES, MATCH_WIDTH)
        self.hidden = nn.Linear(2 * MATCH_WIDTH + OVERALL_FEATURES, WIDTH)
        self.out = nn.Linear(WIDTH, 2)

    def forward(self, evidence: Evidence, first: Ints, chosen: Ints) -> Tensor:
        """The log odds of the same fold alone and of the same superfamily, each against another fold."""
        count = evidence.count[chosen]
        owner = np.repeat(np.arange(len(chosen)), count)
        matches = np.arange(len(owner)) + (first[chosen] - np.cumsum(count) + count)[owner]
        features = torch.from_numpy(evidence.features.take(matches, 0)).float()
        table = self.letter[:, None] + self.letter + self.substitution[..., None] * self.similarity + self.match.bias
        by_letters = table.flatten(0, 1).index_select(0, torch.from_numpy(evidence.letters[matches]).long())
        units = torch.addmm(by_letters, features, self.match.weight.T / FEATURE_SCALE).relu_()
        sums = torch.zeros(len(chosen), MATCH_WIDTH).index_add_(0, torch.from_numpy(owner), units)
        size = torch.from_numpy(count).float()[:, None] + 1
        pooled = [sums / size, sums / (8 * size.sqrt()), torch.from_numpy(evidence.overall[chosen])]
        logits: Tensor = self.out(self.hidden(torch.cat(pooled, 1)).relu())
        return logits

    def predict(self, evidence: Evidence) -> Floats:
        first, every = np.cumsum(evidence.count) - evidence.count, np.arange(len(evidence.count))
        with torch.no_grad():
            return np.concatenate([self(evidence, first, every[at : at + BATCH]).numpy() for at in every[::BATCH]])


def count_substitutions(evidence: Evidence, relation: Ints) -> Floats:
    """Log odds of each pair of letters among the close matches of relatives. An unknown letter says nothing."""
    is_close = np.repeat(relation == SUPERFAMILY, evidence.count) & (evidence.features[:, 0] > FEATURE_SCALE / 3)
    counts = np.bincount(evidence.letters[is_close], minlength=LETTERS**2).reshape(LETTERS, LETTERS)
    counts = counts + counts.T
    expected = np.outer(counts.sum(0), counts.sum(0)) / counts.sum()
    return np.asarray(np.log((counts + 200) / (expected + 200)), np.float32)


def train(evidence: Evidence, relation: Ints, weight: Floats) -> Network:
    """Pairs that are already told apart are visited seldom, and then count for more."""
    torch.manual_seed(0)
    random, first = np.random.default_rng(0), np.cumsum(evidence.count) - evidence.count
    network = Network(count_substitutions(evidence, relation))
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.99), weight_decay=0.02)
    last_loss = np.where(relation == UNRELATED, 0, 1).astype(np.float32)
    last_loss[evidence.overall[:, :2].mean(1) > 0.45] = 1
    for epoch in range(EPOCHS):
        chance = np.where(relation == SUPERFAMILY, 1, np.clip(last_loss * weight, EASY_SHARE, 1)).astype(np.float32)
        order = random.permutation(np.flatnonzero(random.random(len(chance)) < chance))
        for at in range(0, len(order), BATCH):
            done = (epoch + at / len(order)) / EPOCHS
            optimiser.param_groups[0]["lr"] = 0.012 * min(30 * done, 1 - done)
            chosen = order[at : at + BATCH]
            logits = nn.functional.pad(network(evidence, first, chosen), (1, 0))
            loss = nn.functional.cross_entropy(logits, torch.from_numpy(relation[chosen]), reduction="none")
            optimiser.zero_grad()
            (loss * torch.from_numpy(weight[chosen] / chance[chosen])).mean().backward()
            optimiser.step()
            last_loss[chosen] = loss.detach().numpy()
    return network
