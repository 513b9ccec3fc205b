"""Made the databases in files/, and expected.json, in which nothing comes from the program.

They stand for what users have on their disks, so they are never made again. A new version of the format gets files of
its own beside them. Run in an empty folder, with the environment that ctest gives a test.
"""

import json
import shutil
from pathlib import Path

import numpy as np

from merizo_databases import write_large, write_small
from structures import pdb, sequence, walk, write
from support import meros

HERE = Path(__file__).parent
HEADER = "COMPND    MOL_ID: 1;\nCOMPND   2 CHAIN: A;\nSOURCE    MOL_ID: 1;\nSOURCE   2 ORGANISM_TAXID: {}\n"
LONG_NAME = "é" + "x" * 40


def make_embedder():
    """One narrow layer, mostly zeros, in which the structure outweighs the positions."""
    random = np.random.default_rng(0)
    shapes = {"edge_mlp.0": (8, 257), "edge_mlp.2": (256, 8), "edge_gate.0": (1, 256)}
    shapes |= {"node_mlp.0": (256, 384), "node_mlp.2": (128, 256)}
    weight = {name: np.zeros(shape) for name, shape in shapes.items()}
    bias = {name: np.zeros(shape[0]) for name, shape in shapes.items()}
    weight["edge_mlp.0"][:, :8] = random.normal(size=(8, 8))
    weight["edge_mlp.0"][:, 256] = np.linspace(-0.05, 0.03, 8)
    weight["edge_mlp.2"][:8] = random.normal(size=(8, 8))
    weight["edge_gate.0"][0, :8] = random.normal(size=8) / 8
    weight["node_mlp.0"][:8, 128:136] = random.normal(size=(8, 8)) / 8
    weight["node_mlp.2"][:32, :8] = random.normal(size=(32, 8)) / 2
    bias["edge_mlp.0"] += 1
    tensors = {f"{name}.weight": value for name, value in weight.items()}
    tensors |= {f"{name}.bias": value for name, value in bias.items()}
    header, data = {}, b""
    for name, value in tensors.items():
        offsets = [len(data), len(data) + 4 * value.size]
        header[f"encode_ca_egnn.0.{name}"] = {"dtype": "F32", "shape": value.shape, "data_offsets": offsets}
        data += value.astype("<f4").tobytes()
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    write("narrow/embedder.safetensors", len(text).to_bytes(8, "little") + text + data)
    return weight, bias


def embed(ca, weight, bias):
    def dense(name, x):
        return x @ weight[name].T + bias[name]

    def sigmoid(x):
        return (1 + np.tanh(x / 2)) / 2

    def silu(x):
        return x * sigmoid(x)

    angle = np.arange(len(ca))[:, None] * 10000 ** (-np.arange(0, 128, 2) / 128)
    h = np.stack([np.sin(angle), np.cos(angle)], -1).reshape(-1, 128)
    squares = np.square(ca[:, None] - ca).sum(-1, keepdims=True)
    pairs = np.concatenate([*np.broadcast_arrays(h[:, None], h[None]), squares], -1)
    message = silu(dense("edge_mlp.2", silu(dense("edge_mlp.0", pairs))))
    received = (message * sigmoid(dense("edge_gate.0", message))).sum(1)
    mean = (h + dense("node_mlp.2", silu(dense("node_mlp.0", np.concatenate([h, received], -1))))).mean(0)
    return mean / np.linalg.norm(mean)


def row(name, chain, ca, residues, first_number, metadata, pieces=None):
    """`pieces` are ranges of positions, where createdb does the cutting."""

    def chopping(shift):
        return "_".join(f"{first + shift}-{last + shift}" for first, last in pieces or [(1, residues)])

    kept = [i for first, last in pieces or [(1, residues)] for i in range(first - 1, last)]
    return {
        "name": name,
        "chain": chain,
        "chopping": chopping(first_number - 1),
        "positions": chopping(0) if pieces else "",
        "chain_length": str(residues if pieces else 0),
        "sequence": "".join(sequence(residues)[i] for i in kept),
        "ca": ca[kept].tolist(),
        "metadata": metadata,
    }


def main():
    network = make_embedder()
    cut, whole, one, two = walk(30, 1), walk(12, 2), walk(16, 3), walk(10, 4)
    write("first/cut.pdb", HEADER.format(9606) + pdb(cut, numbers=range(101, 131)))
    write(f"first/{LONG_NAME}.pdb", pdb(whole))
    write("second/9xyzA01.pdb", HEADER.format(10090) + pdb(one))
    write("second/9xyzA02.pdb", pdb(two, numbers=range(17, 27)))
    write("choppings", "cut\t101-110_124-130,111-123\n")
    write("labels", "cut_merizo_01\t1.10.8.10\ncut_merizo_02\t3.40.50\n9xyzA01\t1.10.8.20\n")
    write("names", "1.10   1oaiA00   :A bundle\n")
    rows = [
        row("cut_merizo_01", "cut", cut, 30, 101, {"cath": "1.10.8.10", "taxid": "9606"}, [(1, 10), (24, 30)]),
        row("cut_merizo_02", "cut", cut, 30, 101, {"cath": "3.40.50", "taxid": "9606"}, [(11, 23)]),
        row(LONG_NAME, LONG_NAME, whole, 12, 1, {}),
        row("9xyzA01", "9xyzA", one, 16, 1, {"cath": "1.10.8.20", "taxid": "10090"}),
        row("9xyzA02", "9xyzA", two, 10, 17, {}),
    ]
    traces = [np.array(row["ca"]) for row in rows]
    embeddings = np.array([embed(ca, *network) for ca in traces])

    Path("files").mkdir()
    first = ("--weights", "narrow", "--labels", "labels", "--choppings", "choppings", "--cath-names", "names", "first")
    meros("createdb", *first, "files/db")
    shutil.copy("files/db.json", "files/version1.json")
    meros("createdb", "--append", "--labels", "labels", "second", "files/db")
    Path("files/db.json").rename("files/version2.json")
    meros("createdb", "--shard", "1/1", *first, "files/shard")
    (embedder,), (again,) = (Path("files").glob(f"{name}.*.safetensors") for name in ("db", "shard"))
    again.unlink()
    again.symlink_to(embedder.name)
    Path("files/embedder.safetensors").symlink_to(embedder.name)
    names = [row["name"].replace(LONG_NAME, "short") for row in rows]
    for name, writer in (("files/large", write_large), ("files/small", write_small)):
        writer(name, names, embeddings, traces, [json.dumps(row["metadata"]) for row in rows])
        meros("index", name)

    shutil.copytree("files", HERE / "files", symlinks=True)
    lines = (json.dumps(row | {"embedding": e.round(6).tolist()}) for row, e in zip(rows, embeddings, strict=True))
    write(HERE / "expected.json", "[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    main()
