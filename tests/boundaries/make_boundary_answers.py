"""Records what PyTorch gives with the bundled boundary weights, for tests/devices/test_boundary_networks.c.

usage: PYTHONPATH=models/train python tests/boundaries/make_boundary_answers.py
"""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from boundary_networks import FINDER_INPUTS, READER_INPUTS, SHORTCUTS, Finder, Reader

HERE = Path(__file__).parent
LENGTHS = (19, 1, 90, 34)


def loaded(network, scope):
    weights = load_file(HERE.parents[1] / "models/weights/boundaries.safetensors")
    network.load_state_dict({name: weights.get(f"{scope}.{name}", own) for name, own in network.state_dict().items()})
    return network.eval()


def answers(reader, finder, length):
    reader_inputs = torch.randn(length, 1, READER_INPUTS) / 2
    reader_inputs[:, 0, :20] = torch.eye(20)[torch.randint(20, (length,))]
    finder_inputs = torch.rand(length, 1, FINDER_INPUTS) ** 4
    partner = torch.randint(length, (length, 1, SHORTCUTS))
    probability = (1.4 * torch.rand(length, 1, SHORTCUTS) - 0.2).clamp(0, 1)
    return {
        "length": torch.tensor([[[length]]]),
        "reader_inputs": reader_inputs,
        "readings": reader(reader_inputs),
        "finder_inputs": finder_inputs,
        "partner": partner,
        "probability": probability,
        "logit": finder(finder_inputs, partner, probability)[..., None],
    }


torch.manual_seed(0)
with torch.no_grad():
    each = [answers(loaded(Reader(), "reader"), loaded(Finder(), "finder"), length) for length in LENGTHS]
save_file(
    {name: torch.cat([one[name][:, 0] for one in each]).float() for name in each[0]}, HERE / "answers.safetensors"
)
