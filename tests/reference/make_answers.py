"""Records what the PyTorch definitions of the networks give for cases.py, so that the tests need no PyTorch.

usage: PYTHONPATH=models/train:profiling:tests python tests/reference/make_answers.py
"""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

import networks
import seeded
from reference import cases, chop

HERE = Path(__file__).parent


def embeddings():
    model = networks.Foldclass().double()
    model.load_state_dict(load_file(HERE.parents[1] / "models/weights/embedder.safetensors"))
    return torch.cat([model(torch.tensor(cases.chain(n).ca).double()[None]) for n in cases.EMBEDDED_LENGTHS])


def frames(structure, kind):
    ca = torch.tensor(structure.ca).double()[None]
    n, c = torch.tensor(cases.backbone(structure)).double()[None].unbind(2)
    return networks.trace_frames(ca) if kind == "trace" else networks.published_frames(torch.stack((n, ca, c), 2))


def segmenter_outputs(shape, kind="trace"):
    """For each chain, flat: its class logits, its in-domain logits, and its confidence as one domain."""
    model = networks.Merizo(shape).double()
    model.load_state_dict({name: torch.tensor(tensor) for name, tensor in seeded.weights(shape).items()})
    for structure in map(cases.chain, cases.SEGMENTED_LENGTHS):
        types = torch.tensor([[cases.LETTERS.index(letter) for letter in structure.sequence]])
        ca = torch.tensor(structure.ca).double()[None]
        classes, in_domain = model(types, frames(structure, kind), ca)
        yield torch.cat([classes.flatten(), in_domain.flatten(), model.decoder_head.confidence(classes)])


def main():
    answers = {"embeddings": embeddings().float()}
    for name, shape in cases.SHAPES.items():
        answers[name] = torch.cat(list(segmenter_outputs(shape))).float()
    answers["published frames"] = torch.cat(list(segmenter_outputs(cases.SHAPES["odd"], "published"))).float()
    answers["domains"] = np.concatenate([chop.finish(labels, ca) for labels, ca in cases.labelings()]).astype(np.uint8)
    np.savez_compressed(HERE / "answers.npz", **answers)


if __name__ == "__main__":
    with torch.no_grad():
        main()
