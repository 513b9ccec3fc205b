"""What the trainers share: the device, the schedule, and small dense networks."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
ON_GPU = DEVICE.type == "cuda"
Tensors = dict[str, Tensor]


class Stream(torch.utils.data.IterableDataset):
    def __init__(self, draw: Callable[[np.random.Generator], Iterator[Any]]) -> None:
        self.draw = draw

    def __iter__(self) -> Iterator[Any]:
        return self.draw(np.random.default_rng(torch.initial_seed() % 2**32))


def batches(draw: Callable[[np.random.Generator], Iterator[Any]]) -> Iterator[Tensors]:
    """Dictionaries of arrays, moved to the device. Beside a GPU, worker processes draw them."""
    for batch in torch.utils.data.DataLoader(Stream(draw), None, num_workers=8 if ON_GPU else 0, pin_memory=ON_GPU):
        yield {name: tensor.to(DEVICE, non_blocking=True) for name, tensor in batch.items()}


def muon_and_adam(parameters: Iterable[Tensor], rate: float, decay: float) -> list[torch.optim.Optimizer]:
    learned = [p for p in parameters if p.requires_grad]
    matrices = [p for p in learned if p.dim() == 2 and len(p) > 1]
    return [
        torch.optim.Muon(matrices, rate, weight_decay=decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW([p for p in learned if p.dim() != 2 or len(p) == 1], rate, weight_decay=0.0),
    ]


def warm_hold_and_fade(step: int, progress: float) -> float:
    return min((step + 1) / 50, 1.0, (1 - progress) / 0.7)


def fade(step: int, progress: float) -> float:
    return min((step + 1) / 50, 1 - progress)


def minimise(
    losses: Iterator[Tensor],
    optimisers: Sequence[torch.optim.Optimizer],
    *,
    seconds: float = np.inf,
    steps: float = np.inf,
    clip: float = np.inf,
    schedule: Callable[[int, float], float] = warm_hold_and_fade,
) -> None:
    """Takes a step for each loss, until the time or the steps are spent. The first step, which compiles, is free."""
    groups = [(group, group["lr"]) for optimiser in optimisers for group in optimiser.param_groups]
    start, progress, shown, total, counted = np.inf, 0.0, 0, 0.0, 0
    for step, loss in enumerate(losses):
        loss.backward()
        if clip < np.inf:
            nn.utils.clip_grad_norm_([p for group, _ in groups for p in group["params"]], clip)
        for group, rate in groups:
            group["lr"] = rate * schedule(step, progress)
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()
        start = min(start, time.monotonic())
        progress = max((time.monotonic() - start) / seconds, (step + 1) / steps)
        total, counted = total + loss.detach(), counted + 1
        if int(progress * 4) > shown:
            print(f"  step {step + 1}: loss {total / counted:.3f}", flush=True)
            shown, total, counted = int(progress * 4), 0.0, 0
        if progress >= 1:
            return


class Perceptron(nn.Module):
    """Dense layers with ReLU between them and one output, as models/perceptron.c runs them."""

    def __init__(self, examples: Tensor, hidden: Sequence[int]) -> None:
        super().__init__()
        self.register_buffer("mean", examples.mean(0))
        self.register_buffer("spread", examples.std(0, unbiased=False) + 1e-2)
        widths = [examples.shape[1], *hidden]
        self.layers = nn.ModuleList(map(nn.Linear, widths, [*hidden, 1]))
        self.to(examples.device)

    def forward(self, x: Tensor, noise: Tensor | float = 0.0) -> Tensor:
        """`noise` is in standard deviations of each input."""
        x = self.layers[0]((x - self.mean) / self.spread + noise)
        for layer in self.layers[1:]:
            x = layer(x.relu())
        return x[..., 0]

    def follow_with(self, line: "Perceptron") -> None:
        """Folds a perceptron of one input and one layer into the last layer."""
        slope, offset = line.export("").values()
        with torch.no_grad():
            self.layers[-1].weight.mul_(slope)
            self.layers[-1].bias.mul_(slope[0]).add_(offset)

    def export(self, name: str) -> Tensors:
        """With the scaling of the inputs folded into the first layer."""
        tensors = dict(self.layers.state_dict())
        tensors["0.weight"] = tensors["0.weight"] / self.spread
        tensors["0.bias"] = tensors["0.bias"] - tensors["0.weight"] @ self.mean
        return {f"{name}.{key}": tensor for key, tensor in tensors.items()}


def fit_probability(features: Tensor, truths: Tensor, weights: Tensor, hidden: Sequence[int]) -> Perceptron:
    """A perceptron whose output is the log odds of `truths`, which lie from 0 to 1."""
    model, steps = Perceptron(features, hidden), 1000
    drawn = torch.multinomial(weights, steps * 256, replacement=True).view(steps, -1)
    losses = (F.binary_cross_entropy_with_logits(model(features[rows]), truths[rows]) for rows in drawn)
    optimiser = torch.optim.AdamW(model.parameters(), 1e-2 if hidden else 3e-2, weight_decay=0.1 if hidden else 0.0)
    minimise(losses, [optimiser], steps=steps, schedule=fade)
    return model
