"""Has PyTorch and NumPy write the small files that test_torch.c reads, so that the test needs neither.

Run it once under NumPy 1 and once under NumPy 2, one of them with PyTorch.
"""

import importlib.util
import pickle
from pathlib import Path

import numpy as np

FILES = Path(__file__).with_name("files")


def write_traces():
    traces = [
        (f"domains/{name}.pdb", np.arange(3 * len(sequence), dtype=np.float32).reshape(-1, 3) - 1.25, sequence)
        for name, sequence in (("1abcA01", "MKV"), ("é", "ACDEFGHIKLMNPQRSTVWYACDEF"))
    ]
    for protocol in range(2, 6):
        (FILES / f"numpy{np.__version__[0]}_protocol{protocol}.index").write_bytes(pickle.dumps(traces, protocol))


def write_tensors():
    import torch

    grid = torch.arange(12.0).reshape(3, 4) - 2.5
    state = torch.nn.BatchNorm1d(1, affine=False).state_dict()  # has attributes, and a tensor of integers
    state.update(
        grid=grid,
        transposed=grid.T,
        row=grid[1],
        corners=grid[::2, ::3],
        repeated=grid[0, 1].expand(3),
        scalar=grid[2, 3],
        empty=grid[:0],
        parameter=torch.nn.Parameter(grid[2].clone()),
        half=torch.tensor([-1.5, 65504, 2**-24], dtype=torch.float16),
        brain=torch.tensor([-1.5, 2.0**100], dtype=torch.bfloat16),
        double=grid.double().T[1],
    )
    for layout, is_zip in (("zip", True), ("older", False)):
        for name, content in (("state", state), ("matrix", grid), ("training", {"epoch": 3, "state_dict": state})):
            torch.save(content, FILES / f"{name}_{layout}.pt", _use_new_zipfile_serialization=is_zip)
    torch.save(torch.nn.Linear(1, 1), FILES / "module.pt")
    torch.save(torch.zeros(1).expand(1 << 40), FILES / "vast.pt")


if __name__ == "__main__":
    FILES.mkdir(exist_ok=True)
    write_traces()
    if importlib.util.find_spec("torch"):
        write_tensors()
