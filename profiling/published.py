#!/usr/bin/env python3
"""Times the opening of Merizo-search's files: a small-layout database of the size of its CATH one, and the weights.

usage: published.py MEROS STRUCTURE SCRATCH [WEIGHTS]
STRUCTURE is a small protein with all its atoms, SCRATCH takes 1.3 GB, and WEIGHTS is a folder of Merizo's parts.
Needs PyTorch, which writes the database and is the peer that reads it.
"""

import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import torch

from cpu_time import cpu_seconds_and_peak

DOMAINS, LENGTH = 500_000, 150
PEER = "import pickle, sys, torch; torch.load(sys.argv[1] + '.pt'); pickle.load(open(sys.argv[1] + '.index', 'rb'))"


def write_database(prefix: Path, count: int) -> Path:
    random = np.random.default_rng(1)
    torch.save(torch.from_numpy(random.standard_normal((count, 128), np.float32)), f"{prefix}.pt")
    walk = random.normal(0, 2.2, (LENGTH, 3)).cumsum(0).astype(np.float32)
    letters = "ACDEFGHIKL" * LENGTH
    with open(f"{prefix}.index", "wb") as file:
        pickle.dump([(f"domains/{i:07d}.pdb", walk[:], letters[:LENGTH]) for i in range(count)], file)
    return prefix


def report(case: str, *command: object) -> None:
    seconds, peak = cpu_seconds_and_peak(command)
    print(f"| {case} | {seconds:.2f} | {peak / 1e6:.0f} |", flush=True)


def main(meros: str, structure: str, scratch: Path, weights: list[str]) -> None:
    embedder = scratch / "embedder"
    embedder.mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).parents[1] / "models/weights/embedder.safetensors", embedder)
    print("| case | CPU seconds | peak MB |\n| --- | --- | --- |")
    for count in (100, DOMAINS):
        database = write_database(scratch / "small", count)
        search = [meros, "search", "-d", "cpu", "-t", 1, "--candidates", 1, "--weights", embedder]
        report(f"meros: one search of {count:,} domains", *search, structure, database, scratch / "out", scratch)
        report(f"Python: only loading {count:,} domains", sys.executable, "-c", PEER, database)
    for choice in ["bundled", *weights]:
        segment = [meros, "segment", "-d", "cpu", "-t", 1, "--weights", choice]
        report(f"meros: segmenting one chain, with {Path(choice).name}", *segment, structure, scratch / "out")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), sys.argv[4:])
