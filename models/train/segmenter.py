"""Trains a small Merizo on C-alpha traces. Its judges, in judges.py, take the place of Merizo's confidence head."""

import json
import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.utils import parametrize

import networks
from corpus import Entry, Floats, residue_types
from fitting import DEVICE, ON_GPU, Tensors, batches, minimise, muon_and_adam
from shape import BUNDLED, Shape
from variations import ChainSamples

BATCH_RESIDUES = 20000 if ON_GPU else 1200
POINT_UNIT = 4.0  # angstroms


def without_confidence_head(shape: Shape) -> networks.Merizo:
    model = networks.Merizo(shape)
    del model.decoder_head.conf_gru, model.decoder_head.conf_out
    model.linear_z_in.weight.requires_grad_(False)
    return model


def new_network() -> networks.Merizo:
    model = without_confidence_head(BUNDLED)
    with torch.no_grad():
        model.linear_z_in.weight.copy_(torch.linspace(-5e-4, 5e-4, BUNDLED.pair)[:, None])  # levels off near 10 A
        radii = torch.logspace(math.log10(4), math.log10(25), BUNDLED.heads)  # in angstroms
        spread = math.sqrt(13.5 * BUNDLED.qk_points) / BUNDLED.qk_points / radii**2
        model.ipa.ipa.head_weights.copy_(spread.expm1().log())
        model.decoder_head.class_norm.weight.fill_(2.0)
        for block in model.decoder_head.blocks:
            block.attn["qkv"].weight.mul_(0.5)
        for layer, unit in point_layers(model):
            layer.weight.mul_(unit)
    model.to(DEVICE)
    return model


def load_network(path: Path) -> tuple[networks.Merizo, Shape]:
    with safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
    if metadata.get("frames") != "trace":
        raise ValueError(f"{path} is not a segmenter of C-alpha traces")
    shape = Shape(**json.loads(metadata["shape"]))
    model, tensors = without_confidence_head(shape), load_file(path)
    model.load_state_dict({name: tensors[name] for name in model.state_dict()})
    model.to(DEVICE)
    return model, shape


def point_layers(model: networks.Merizo) -> list[tuple[nn.Linear, float]]:
    """The layers that deal in angstroms, and the unit in which each one's weights learn."""
    ipa = model.ipa.ipa
    inward = [(ipa.linear_q_points, POINT_UNIT), (ipa.linear_kv_points, POINT_UNIT)]
    return [*inward, (ipa.points_out, 1 / POINT_UNIT), (ipa.points_norm_out, 0.5 / POINT_UNIT)]


class InUnits(nn.Module):
    def __init__(self, unit: float) -> None:
        super().__init__()
        self.unit = unit

    def forward(self, learned: Tensor) -> Tensor:
        return learned * self.unit

    def right_inverse(self, weight: Tensor) -> Tensor:
        return weight / self.unit


def affinity_loss(logits: Tensor, domain: Tensor) -> Tensor:
    """Two residues should draw the same class exactly when they share a domain."""
    p = logits.softmax(-1)
    together, same = (p @ p.mT).clamp(1e-4, 1 - 1e-4), domain[:, :, None] == domain[:, None]
    known = (domain > 0)[:, :, None] & (domain > 0)[:, None]
    entropy = -(torch.where(same, together, 1 - together).log() * known).sum((1, 2)) / known.sum((1, 2)).clamp(min=1)
    overlap = (together * same * known).sum(2) / (torch.where(same, 1, together) * known).sum(2).clamp(min=1)
    return entropy.mean() + ((1 - overlap) * (domain > 0)).mean()


def loss_of(model: networks.Merizo, batch: Tensors) -> Tensor:
    classes, in_domain = model(batch["types"], networks.trace_frames(batch["ca"]), batch["ca"])
    inside_loss = F.cross_entropy(in_domain.mT, batch["inside"], reduction="sum")
    return affinity_loss(classes, batch["domain"]) + inside_loss / (batch["inside"] >= 0).sum().clamp(min=1)


def train(
    model: networks.Merizo, chains: Sequence[Entry], models: Sequence[Entry], seconds: float, rate: float
) -> None:
    for layer, unit in point_layers(model):
        parametrize.register_parametrization(layer, "weight", InUnits(unit))
    torch.set_float32_matmul_precision("high" if ON_GPU else "highest")
    stream = batches(partial(ChainSamples(chains, models).batches, BATCH_RESIDUES))
    optimisers = muon_and_adam(model.parameters(), rate, 0.1)
    minimise((loss_of(model, batch) for batch in stream), optimisers, seconds=seconds, clip=1.0)
    torch.set_float32_matmul_precision("highest")
    for layer, _ in point_layers(model):
        parametrize.remove_parametrizations(layer, "weight")


def logits_of(model: networks.Merizo, chain: Entry) -> Floats:
    """A row for each residue: its class logits, then its log odds of lying in a domain."""
    ca = torch.tensor(np.ascontiguousarray(chain.ca), device=DEVICE)[None]
    types = torch.tensor(residue_types(chain.sequence), device=DEVICE)[None]
    with torch.no_grad():
        classes, in_domain = model(types, networks.trace_frames(ca), ca)
    return np.asarray(torch.cat((classes, in_domain.diff()), -1)[0].cpu().numpy(), np.float32)
