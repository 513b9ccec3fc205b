"""One chain as long as titin, on one thread: each command's CPU time and peak memory.

usage: giant.py MEROS DOMAINS.npz DB FOLDER   the chain is the set's first domains, on a grid; FOLDER gets the files
"""

import itertools
import os
import sys
from pathlib import Path

import numpy as np

import sets
from measure import time_once

LENGTH, SPACING = 35000, 55


def write_chain(path: Path, domains: list[sets.Structure]) -> Path:
    places = itertools.product(range(8), repeat=3)
    ca = np.concatenate([d.ca - d.ca.mean(0) + SPACING * np.array(at) for d, at in zip(domains, places, strict=False)])
    columns = "group_PDB label_atom_id label_comp_id auth_asym_id auth_seq_id Cartn_x Cartn_y Cartn_z"
    tags = "".join(f"_atom_site.{column}\n" for column in columns.split())
    rows = "".join(f"ATOM CA UNK A {i} {x:.3f} {y:.3f} {z:.3f}\n" for i, (x, y, z) in enumerate(ca[:LENGTH], 1))
    path.write_text(f"data_giant\nloop_\n{tags}{rows}")
    return path


def main(meros: Path, packed: Path, database: Path, folder: Path) -> None:
    giant = write_chain(folder / "giant.cif", sets.from_npz(packed))
    prefix = folder / "giant"
    cases: dict[str, list[object]] = {
        "segment": ["segment", giant, prefix],
        "annotate its domains": ["annotate", "--report", f"--choppings={prefix}_segment.tsv", giant, database, prefix],
        "align, with itself": ["align", giant, giant],
        "embed, as one domain": ["embed", giant, prefix],
    }
    for case, (command, *words) in cases.items():
        before = os.times()
        _, peak = time_once([meros, command, "-d", "cpu", "-t", 1, *words])
        seconds = os.times().children_user + os.times().children_system - before.children_user - before.children_system
        print(f"{case}\t{seconds:.0f} s\t{peak >> 20} MiB", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
