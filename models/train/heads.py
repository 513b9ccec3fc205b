"""Trains the class, architecture and topology heads on an embedder's embeddings, and the confidence in their answer."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from corpus import Entry, Floats, node
from fitting import Tensors, fade, fit_probability, minimise

WITNESS = "encode_ca_egnn.0.node_mlp.2.bias"  # the embedder's tensor by which meros knows that the heads are its own
STEPS, BATCH, RATE, NOISE, DECAY, GAIN = 2000, 256, 0.02, 0.15, 5e-5, 8.0


class Heads(nn.Module):
    """A topology's logit is the sum of three linear heads: its class's, its architecture's and its own."""

    def __init__(self, topologies: Sequence[str], shares: Tensor, width: int) -> None:
        super().__init__()
        self.ancestors = [
            np.unique([node(t, depth) for t in topologies], return_inverse=True)[1] for depth in (1, 2, 3)
        ]
        self.weights = nn.ParameterList(torch.zeros(ancestor.max() + 1, width) for ancestor in self.ancestors)
        self.bias = nn.Parameter(shares.log())

    def weight(self) -> Tensor:
        return GAIN * sum(weight[ancestor] for weight, ancestor in zip(self.weights, self.ancestors, strict=True))

    def forward(self, embeddings: Tensor) -> Tensor:
        return F.linear(embeddings, self.weight(), self.bias)


def rarities(domains: Sequence[Entry]) -> Tensor:
    _, superfamily, count = np.unique([domain.label for domain in domains], return_inverse=True, return_counts=True)
    return torch.tensor(1 / count[superfamily]).float()


def fit_heads(domains: Sequence[Entry], embeddings: Tensor) -> tuple[Heads, list[str]]:
    """Each superfamily counts once, since the heads are for domains of new ones."""
    topologies, numbers = np.unique([node(domain.label, 3) for domain in domains], return_inverse=True)
    target, weights = torch.tensor(numbers), rarities(domains)
    model = Heads(topologies.tolist(), target.bincount(weights), embeddings.shape[1])
    steps = min(STEPS, len(domains))

    def losses() -> Iterator[Tensor]:
        for rows in torch.multinomial(weights, steps * BATCH, replacement=True).view(steps, -1):
            noisy = embeddings[rows] + NOISE * torch.randn(BATCH, embeddings.shape[1])
            yield F.cross_entropy(model(noisy), target[rows]) + DECAY * model.weights[-1].square().sum()

    minimise(losses(), [torch.optim.Adam(model.parameters(), RATE, fused=True)], steps=steps, schedule=fade)
    return model, topologies.tolist()


def train(domains: Sequence[Entry], embeddings: Floats, embedder: Tensors) -> tuple[Tensors, dict[str, str]]:
    """The tensors and metadata of classifier.safetensors. The confidence is fitted on the `valid` domains, those of
    unknown folds included, from the features that models/classifier.c computes."""
    units = F.normalize(torch.tensor(embeddings), dim=1)
    seen, held_out = ([i for i, d in enumerate(domains) if d.split == split] for split in ("train", "valid"))
    model, topologies = fit_heads([domains[i] for i in seen], units[seen])

    valid, logits = [domains[i] for i in held_out], model(units[held_out]).detach()
    most, best = logits.max(1)
    rest = (logits - most[:, None]).exp().scatter(1, best[:, None], 1e-4).sum(1)
    features = torch.stack((-rest.log(), most, torch.tensor([len(d.ca) for d in valid]).log()), 1)
    right = torch.tensor([topologies[t] == node(d.label, 3) for t, d in zip(best.tolist(), valid, strict=True)]).float()
    print(f"  {len(valid)} held-out domains: {right.mean():.3f} have the right topology")
    confidence = fit_probability(features, right, rarities(valid).sqrt(), hidden=())

    tensors = {"heads.0.weight": model.weight(), "heads.0.bias": model.bias, WITNESS: embedder[WITNESS]}
    return tensors | confidence.export("confidence"), {"network": "classifier", "topologies": " ".join(topologies)}
