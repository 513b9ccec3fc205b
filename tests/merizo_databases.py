"""Merizo-search's two formats of database, written without PyTorch and without the program."""

import json
import os
import pickle
import struct
import zipfile
from pathlib import Path

import numpy as np

from structures import sequence, write
from support import meros

WEIGHTS = Path(os.environ["MEROS_TESTS"]).parent / "models" / "weights"


def write_records(path, index_path, records):
    ends = np.cumsum([len(record) for record in records])
    write(path, b"".join(records))
    write(index_path, np.stack([[0, *ends[:-1]], ends], axis=1).astype("<i8").tobytes())


def write_large(name, names, embeddings, traces, metadata=None):
    """Returns the paths of its files, by their keys."""
    keys = ["dbfname_IP", "db_names_f", "sdf", "sif", "cdf", "cif", *(["mdf", "mif"] if metadata else [])]
    paths = {key: Path(f"{name}_{key}.db") for key in keys}
    write(paths["dbfname_IP"], (embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)).astype("<f4").tobytes())
    write(paths["db_names_f"], "".join(f"{domain:32}\n" for domain in names))
    write_records(paths["sdf"], paths["sif"], [sequence(len(ca)).encode() for ca in traces])
    write_records(paths["cdf"], paths["cif"], [ca.astype("<f4").tobytes() for ca in traces])
    if metadata:
        write_records(paths["mdf"], paths["mif"], [record.encode() for record in metadata])
    manifest = {"DB_SIZE": len(names), "DB_DIM": 128, **{key: path.name for key, path in paths.items()}}
    write(f"{name}.json", json.dumps(manifest))
    return paths


def save_matrix(path, matrix):
    """What torch.save writes for one float32 tensor."""

    def text(word):
        return b"X" + struct.pack("<I", len(word)) + word

    def numbers(*values):
        return b"".join(b"J" + struct.pack("<i", value) for value in values)

    storage = b"(" + text(b"storage") + b"ctorch\nFloatStorage\n" + text(b"0") + text(b"cpu") + numbers(matrix.size)
    view = numbers(0, *matrix.shape) + b"\x86" + numbers(matrix.shape[1], 1) + b"\x86\x89ccollections\nOrderedDict\n)R"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "db/data.pkl", b"\x80\x02ctorch._utils\n_rebuild_tensor_v2\n(" + storage + b"tQ" + view + b"tR."
        )
        archive.writestr("db/data/0", matrix.astype("<f4").tobytes())


def write_small(name, names, embeddings, traces, metadata=None):
    rows = [(f"dir/{n}.pdb", ca.astype(np.float32), sequence(len(ca))) for n, ca in zip(names, traces, strict=True)]
    write(f"{name}.index", pickle.dumps(rows))
    save_matrix(f"{name}.pt", embeddings)
    if metadata:
        write_records(f"{name}.metadata", f"{name}.metadata.index", [record.encode() for record in metadata])
    suffixes = ["pt", "index", *(["metadata", "metadata.index"] if metadata else [])]
    return {suffix: Path(f"{name}.{suffix}") for suffix in suffixes}


def search(query, database, *options, columns="target", k=99):
    """Every hit, as a list of cells."""
    everything = ("-k", k, "--candidates", k, "-m", 0, "-c", 0, "--weights", WEIGHTS, "--format", columns)
    meros("search", *everything, *options, query, database, "out", "tmp")
    return [line.split("\t") for line in Path("out_search.tsv").read_text("utf-8").splitlines()]
