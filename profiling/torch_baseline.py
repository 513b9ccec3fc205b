"""Times models/train/networks.py in PyTorch on the CPU, on packed sets. It prints the lines of bench.h.

Whatever is in doubt goes PyTorch's way: inputs are prepared and IPA's weights folded before the clock starts,
the segmenter stops at its logits, freed memory is reused, and the faster of two batchings counts.
"""

import argparse
import ctypes
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file

sys.path.append(str(Path(__file__).resolve().parents[1] / "models/train"))
import networks
from corpus import residue_types
from segmenter import load_network
from sets import Structure, unpack

BATCH_PAIRS = 1 << 18  # a batch of this many residue pairs takes half a gigabyte per tensor
LEAST_SECONDS = 2.0

Inputs = tuple[torch.Tensor, ...]
Network = tuple[torch.nn.Module, Callable[[Structure], Inputs]]


def load_embedder(weights: Path) -> Network:
    model = networks.Foldclass()
    tensors = load_file(weights)
    model.load_state_dict({name: tensors[name] for name in model.state_dict()})
    return model, lambda structure: (torch.tensor(structure.ca)[None],)


def load_segmenter(weights: Path) -> Network:
    model = load_network(weights)[0].cpu()
    with torch.no_grad():
        folded = model.ipa.ipa.folded()
    model.ipa.ipa.folded = lambda: folded

    def inputs(structure: Structure) -> Inputs:
        ca = torch.tensor(structure.ca)[None]
        return torch.tensor(residue_types(structure.sequence))[None], networks.trace_frames(ca), ca

    return model, inputs


def batch_alike(singles: list[Inputs]) -> list[Inputs]:
    """The networks have no masks, so only structures of one length can share a batch."""
    by_length = defaultdict(list)
    for inputs in singles:
        by_length[inputs[0].shape[1]].append(inputs)
    batches = []
    for length, alike in by_length.items():
        size = max(1, BATCH_PAIRS // length**2)
        for first in range(0, len(alike), size):
            batches.append(tuple(map(torch.cat, zip(*alike[first : first + size], strict=True))))
    return batches


def best_seconds(model: torch.nn.Module, batches: list[Inputs]) -> float:
    model(*min(batches, key=lambda inputs: inputs[0].numel()))
    runs: list[float] = []
    while sum(runs) < LEAST_SECONDS:
        start = time.perf_counter()
        for inputs in batches:
            model(*inputs)
        runs.append(time.perf_counter() - start)
    return min(runs)


def keep_freed_memory() -> None:
    """Otherwise every large tensor gets fresh pages, and the kernel takes up to half of the time."""
    trim_threshold, mmap_max = -1, -4  # mallopt's parameters in glibc's malloc.h
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, -1)
    libc.mallopt(mmap_max, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("threads", type=int, help="0 for PyTorch's choice")
    parser.add_argument("stage", choices=["embed", "segment"])
    parser.add_argument("weights", type=Path, help="a .safetensors file")
    parser.add_argument("sets", type=Path, nargs="+")
    args = parser.parse_args()
    if args.threads > 0:
        torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    keep_freed_memory()
    load, power, unit = (
        (load_embedder, 2, "residue pairs") if args.stage == "embed" else (load_segmenter, 1, "residues")
    )
    model, prepare = load(args.weights)
    model.eval()
    for path in args.sets:
        structures = unpack(path)
        with torch.inference_mode():
            singles = [prepare(structure) for structure in structures]
            batches = batch_alike(singles)
            seconds = best_seconds(model, singles)
            if len(batches) < len(singles):
                seconds = min(seconds, best_seconds(model, batches))
        rate = sum(len(structure.ca) ** power for structure in structures) / seconds
        print(args.stage, path.name, "PyTorch", f"{rate:.6g}", f"{unit}/s", f"{seconds:.6g}", sep="\t", flush=True)


if __name__ == "__main__":
    main()
