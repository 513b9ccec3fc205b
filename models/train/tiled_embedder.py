"""Foldclass in a form that trains fast: on tiles of residue pairs, so that every batch has one shape, and with
parameters that `export` maps back onto the published tensors."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

import networks
from fitting import ON_GPU, Tensors
from variations import Trace

WIDTH, HIDDEN, PUBLISHED_HIDDEN, MESSAGE = 128, 512, 514, 256
TILE = 16  # residues in a block; a tile is a block by a block
TILES, BLOCKS, SLOTS = (14336, 1664, 256) if ON_GPU else (448, 96, 16)  # in a batch; a domain takes a slot
CLOCK, CLOCK_RATE = 126, 10000.0 ** (-126 / 128)  # the slowest sine of the position code is nearly linear
MESSAGE_SCALE, PLACE_SCALE = 1 / 16, 0.1


def empty_batch() -> dict[str, NDArray[Any]]:
    """The last block and the last slot hold only padding."""
    return {
        "ca": np.zeros((BLOCKS * TILE, 3), np.float32),
        "place": np.zeros(BLOCKS * TILE, np.int64),
        "real": np.zeros(BLOCKS * TILE, np.float32),
        "slot": np.full(BLOCKS, SLOTS - 1),
        "rows": np.full(TILES, BLOCKS - 1),
        "cols": np.full(TILES, BLOCKS - 1),
        "ids": np.full(SLOTS, -1),
    }


def pack(traces: Iterator[tuple[int, Trace]]) -> Iterator[dict[str, NDArray[Any]]]:
    """Packs an endless stream of ids and traces into batches."""
    batch, block, tile, slot = empty_batch(), 0, 0, 0
    for number, ca in traces:
        size = -(-len(ca) // TILE)
        if block + size >= BLOCKS or tile + size * size > TILES or slot + 1 >= SLOTS:
            yield batch
            batch, block, tile, slot = empty_batch(), 0, 0, 0
        residues, tiles = slice(block * TILE, block * TILE + len(ca)), slice(tile, tile + size * size)
        blocks = np.arange(block, block + size)
        batch["ca"][residues], batch["place"][residues], batch["real"][residues] = ca, np.arange(len(ca)), 1
        batch["rows"][tiles], batch["cols"][tiles] = blocks.repeat(size), np.tile(blocks, size)
        batch["slot"][blocks], batch["ids"][slot] = slot, number
        block, tile, slot = block + size, tile + size * size, slot + 1


def tile_messages(own: Tensor, other: Tensor, d2: Tensor, real: Tensor, parameters: tuple[Tensor, ...]) -> Tensor:
    decay, weight, bias, gate, gate_bias = parameters
    hidden = F.silu(own[:, :, None] + other[:, None] - d2[..., None] * decay).bfloat16()
    message = F.silu((hidden @ weight.bfloat16().T).float() + bias)
    return (message * (((message * gate).sum(-1) + gate_bias).sigmoid() * real[:, None])[..., None]).sum(2)


fused_tile_messages = torch.compile(tile_messages, dynamic=False) if ON_GPU else tile_messages


class Layer(nn.Module):
    """An EGNN layer whose hidden units all fade with distance, half of them also with separation along the chain."""

    def __init__(self, first: bool) -> None:
        super().__init__()
        self.ends = nn.Linear(WIDTH, 2 * HIDDEN, bias=False)
        self.bias = nn.Parameter(torch.rand(HIDDEN) * 3)
        self.log_decay = nn.Parameter(-torch.empty(HIDDEN).uniform_(math.log(10), math.log(400)))
        separation = torch.empty(HIDDEN).uniform_(math.log(1 / 200), math.log(1 / 2 if first else 1 / 8))
        self.log_separation = nn.Parameter(separation)
        self.register_buffer("direction", torch.tensor([1.0, -1.0, 0.0, 0.0]).repeat(HIDDEN // 4))
        self.message, self.gate = nn.Linear(HIDDEN, MESSAGE), nn.Linear(MESSAGE, 1)
        self.node_in, self.node_out = nn.Linear(WIDTH + MESSAGE, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)
        self.register_buffer("writable", (torch.arange(WIDTH) != CLOCK).float())
        self.gain = 8.0 if first else 32.0  # drowns the position code, which the residual path cannot drop
        self.input_scale = PLACE_SCALE if first else 1 / 8
        nn.init.zeros_(self.message.bias)

    def edge_weights(self) -> tuple[Tensor, Tensor]:
        clock = (self.direction * self.log_separation.exp() / CLOCK_RATE)[:, None] * (1 - self.writable)
        own, other = (self.ends.weight * self.writable * self.input_scale).chunk(2)
        return own + clock, other - clock

    def node_weight(self) -> Tensor:
        scales = self.writable * self.input_scale, self.writable.new_full((MESSAGE,), MESSAGE_SCALE)
        return self.node_in.weight * torch.cat(scales)

    def forward(self, h: Tensor, d2: Tensor, real: Tensor, rows: Tensor, cols: Tensor) -> Tensor:
        own, other = self.edge_weights()
        ends = F.linear(h, own, self.bias).index_select(0, rows), F.linear(h, other).index_select(0, cols)
        parameters = self.log_decay.exp(), self.message.weight, self.message.bias, self.gate.weight[0], self.gate.bias
        sums = fused_tile_messages(*ends, d2, real[cols], parameters)
        received = sums.new_zeros(BLOCKS, TILE, MESSAGE).index_add(0, rows, sums)
        update = F.silu(F.linear(torch.cat((h, received), -1), self.node_weight(), self.node_in.bias))
        return h + self.node_out(update) * self.writable * self.gain

    def export(self) -> Tensors:
        """The published layer has two more hidden units, which stay zero."""
        spare, scale = PUBLISHED_HIDDEN - HIDDEN, self.writable * self.gain
        first = torch.cat((*self.edge_weights(), -self.log_decay.exp()[:, None]), 1)
        return {
            "edge_mlp.0.weight": F.pad(first, (0, 0, 0, spare)),
            "edge_mlp.0.bias": F.pad(self.bias, (0, spare)),
            "edge_mlp.2.weight": F.pad(self.message.weight, (0, spare)),
            "edge_mlp.2.bias": self.message.bias,
            "edge_gate.0.weight": self.gate.weight,
            "edge_gate.0.bias": self.gate.bias,
            "node_mlp.0.weight": self.node_weight(),
            "node_mlp.0.bias": self.node_in.bias,
            "node_mlp.2.weight": self.node_out.weight * scale[:, None],
            "node_mlp.2.bias": self.node_out.bias * scale,
        }


class Embedder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList((Layer(True), Layer(False)))
        self.register_buffer("code", networks.positions(BLOCKS * TILE, WIDTH, torch.device("cpu")))

    def forward(self, batch: Tensors) -> Tensor:
        ca, real = batch["ca"].view(BLOCKS, TILE, 3), batch["real"].view(BLOCKS, TILE)
        d2 = (ca[batch["rows"]][:, :, None] - ca[batch["cols"]][:, None]).square().sum(-1)
        h = self.code[batch["place"]].view(BLOCKS, TILE, WIDTH)
        for layer in self.layers:
            h = layer(h, d2, real, batch["rows"], batch["cols"])
        total = h.new_zeros(SLOTS, WIDTH).index_add(0, batch["slot"], (h * real[..., None]).sum(1))
        return total / h.new_zeros(SLOTS).index_add(0, batch["slot"], real.sum(1)).clamp(min=1)[:, None]

    def export(self) -> Tensors:
        """The same function, as the tensors of networks.Foldclass."""
        layers = enumerate(self.layers)
        return {f"encode_ca_egnn.{i}.{name}": t for i, layer in layers for name, t in layer.export().items()}
