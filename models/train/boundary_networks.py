"""The boundary predictor's networks, as models/boundaries.c runs them. Tensors are [residue, chain, feature]."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

WINDOW = 1024  # the longest sequence that the networks see
READER_INPUTS, READING, FINDER_INPUTS, CLUES = 24, 48, 72, 18
CLASSES = (3, 4, 4, 14)
BOUNDARY_LOGIT, AS_EARLIER, AS_LATER = 25, slice(26, 34), slice(34, 42)
PROFILE, COVER, TEMPLATE_BOUNDARIES = slice(0, 21), 54, slice(61, 66)  # of the finder's inputs
SHORTCUTS, MESSAGE, LINK = 10, 12, 16


class Recurrence(torch.autograd.Function):
    """Both directions of a GRU at once, over [step, direction, chain, gate]. On a CPU it takes half of nn.GRU's time,
    since the backward loop has only what depends on the step before."""

    @staticmethod
    def forward(context: Any, gates: Tensor, weight: Tensor, n_bias: Tensor) -> Tensor:
        hidden = weight.shape[2]
        sums, new = gates.clone(), gates[..., 2 * hidden :].clone()
        sums[..., 2 * hidden :] = n_bias[:, None]
        states = gates.new_zeros(len(gates) + 1, *new.shape[1:])
        across, state = weight.mT.contiguous(), states[0]
        views = (sums, sums[..., : 2 * hidden], *sums.split(hidden, -1), new, states[1:])
        for every, both, reset, update, recurrent, candidate, following in zip(*views, strict=True):
            every.baddbmm_(state, across)
            both.sigmoid_()
            state = torch.lerp(candidate.addcmul_(reset, recurrent).tanh_(), state, update, out=following)
        context.save_for_backward(sums, new, states, weight)
        return states[1:]

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        sums, new, states, weight = context.saved_tensors
        hidden = weight.shape[2]
        reset, update, recurrent = sums.split(hidden, -1)
        by_new = torch.ops.aten.tanh_backward(1 - update, new)
        by_reset = torch.ops.aten.sigmoid_backward(by_new * recurrent, reset)
        by_update = torch.ops.aten.sigmoid_backward(states[:-1] - new, update)
        slopes = torch.stack([by_reset, by_update, by_new * reset], -2)
        flat, total = slopes.flatten(-2), torch.cat([states[:1], outer[0]])
        views = (slopes, flat, update, total[1:, :, :, None], total[1:], total[:-1])
        for slope, row, kept, spread, later, earlier in reversed(list(zip(*views, strict=True))):
            slope.mul_(spread)
            earlier.addcmul_(later, kept).baddbmm_(row, weight)
        of_weight = torch.stack([flat[:, d].flatten(0, 1).T @ states[:-1, d].flatten(0, 1) for d in range(2)])
        of_bias = slopes[..., 2, :].sum((0, 2))
        slopes[..., 2, :] = by_new * total[1:]
        return flat, of_weight, of_bias


class Recurrent(nn.Module):
    """A bidirectional GRU layer, with its weights as the operators take them."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.input = nn.Linear(inputs, 6 * hidden)
        self.recurrent = nn.Parameter(torch.randn(6 * hidden, hidden) * 0.6 / hidden**0.5)
        self.n_bias = nn.Parameter(torch.zeros(2 * hidden))
        with torch.no_grad():  # memories from one residue to a domain's length
            self.input.bias.view(2, 3, hidden)[:, 1] = torch.linspace(-2, 4, hidden)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.recurrent.shape[1]
        ahead, back = self.input(x).chunk(2, -1)
        gates = torch.stack([ahead, back.flip(0)], 1)
        ahead, back = Recurrence.apply(gates, self.recurrent.view(2, -1, hidden), self.n_bias.view(2, -1)).unbind(1)
        return torch.cat([ahead, back.flip(0)], -1)


class Reader(nn.Module):
    def __init__(self, hidden: int = 64) -> None:
        super().__init__()
        self.first, self.second = Recurrent(READER_INPUTS, hidden), Recurrent(2 * hidden, hidden)
        self.output = nn.Linear(2 * hidden, READING)
        self.separation = nn.Parameter(torch.linspace(2, -5, 32))
        with torch.no_grad():  # only one of the amino acids' inputs is not 0
            self.first.input.weight[:, :20] *= 5
            self.output.bias[BOUNDARY_LOGIT] = -3

    def forward(self, inputs: Tensor) -> Tensor:
        return self.output(self.second(self.first(inputs)))

    def separation_logits(self) -> Tensor:
        """Of a contact, for each distance along the chain: linear between knots that lie evenly in its logarithm."""
        place = (torch.arange(WINDOW).clamp(min=4) / 4).log2() / 8 * (len(self.separation) - 1)
        knot = place.long()
        return torch.lerp(self.separation[knot], self.separation[knot + 1], place - knot)


class Finder(nn.Module):
    def __init__(self, hidden: int = 32) -> None:
        super().__init__()
        self.entry = nn.Linear(FINDER_INPUTS, 2 * hidden)
        self.first = Recurrent(2 * hidden, hidden)
        self.message = nn.Linear(2 * hidden, MESSAGE)
        self.links = nn.Linear(SHORTCUTS * LINK, hidden)
        self.second = Recurrent(5 * hidden, hidden)
        self.output = nn.Linear(2 * hidden, 1)
        nn.init.constant_(self.output.bias, -3)

    def forward(self, inputs: Tensor, partner: Tensor, probability: Tensor) -> Tensor:
        entered = functional.gelu(self.entry(inputs))
        state = self.first(entered)
        chains = inputs.shape[1]
        messages = functional.pad(functional.normalize(self.message(state), dim=-1), (0, LINK - MESSAGE))
        rows = partner * chains + torch.arange(chains)[:, None]
        links = messages.flatten(0, 1).index_select(0, rows.flatten()).view(*rows.shape, LINK) * probability[..., None]
        links[..., MESSAGE] = (1 - probability**2).clamp(min=0).sqrt()
        linked = functional.gelu(self.links(links.flatten(-2)))
        return self.output(self.second(torch.cat([entered, state, linked], -1)))[..., 0]
