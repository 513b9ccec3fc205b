"""Reads a database as docs/database-format.md says, and checks all that the page states. It shares nothing with the
program but the library of XXH3."""

import copy
import ctypes
import json
import re
from pathlib import Path

import numpy as np

from structures import Database

XXH3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
XXH3.argtypes, XXH3.restype = (ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64), ctypes.c_uint64


def xxh3(content, seed=0):
    return XXH3(content, len(content), seed)


def checked_parts(name):
    """A Database for each part, or for an index, once the checksums are found right."""
    first_line, rest = Path(f"{name}.json").read_bytes().split(b"\n", 1)
    assert first_line == b'{"xxh3": "%016x",' % xxh3(rest), name
    whole = Database(name)
    parts = []
    for listing in whole.manifest.get("parts", [whole.manifest]):
        parts.append(copy.copy(whole))
        parts[-1].manifest = listing
    assert sum(part.manifest["DB_SIZE"] for part in parts) == whole.manifest["DB_SIZE"]
    for listed in (whole, *parts):
        for key, check in listed.manifest["files"].items():
            content = listed.path(key).read_bytes()
            assert check == {"bytes": len(content), "xxh3": f"{xxh3(content):016x}"}, key
    return [part for part in parts if part.manifest["DB_SIZE"]]


def source_digest(paths):
    """Of a database in Merizo-search's large format."""
    digest = 0
    for content in (path.read_bytes() for path in paths):
        is_small = len(content) <= 2**20
        digest = xxh3(content if is_small else b"", (digest + len(content)) % 2**64)
        for start in [] if is_small else [(len(content) - 4096) * i // 15 for i in range(16)]:
            digest = xxh3(content[start : start + 4096], digest)
    return f"{digest:016x}"


def packed_code(label):
    if label is None:
        return 0
    if not re.fullmatch(r"[1-9]\d{0,3}(\.[1-9]\d{0,3}){0,3}", label):
        return 2**64 - 1 if label[0].isdigit() else 1
    return sum(int(level) << shift for level, shift in zip(label.split("."), (48, 32, 16, 0), strict=False))


def check_derived(part, unit, rows):
    """The files that follow from the others, which are also those of an index."""
    step, error = part.array("roundings", "<f4").T
    assert (np.linalg.norm(unit - step[:, None] * part.array("int8_rows", "i1"), axis=1) <= error + 1e-6).all()
    assert (error < 0.05).all()
    for key, kind, want in (
        ("lengths", "<i4", [len(row["sequence"]) for row in rows]),
        ("taxa", "<i4", [int(row["metadata"].get("taxid", 0)) for row in rows]),
        ("codes", "<u8", [packed_code(row["metadata"].get("cath")) for row in rows]),
    ):
        assert part.array(key, kind).ravel().tolist() == want, key


def read_part(part):
    keys = ("name", "chain", "chopping", "positions", "chain_length")
    rows = [dict(zip(keys, fields, strict=True)) for fields in part.descriptions()]
    records = zip(rows, part.records("sdf", "sif"), part.traces(), part.records("mdf", "mif"), strict=True)
    for row, sequence, ca, metadata in records:
        row.update(sequence=sequence.decode(), ca=ca.astype(float).round(3).tolist(), metadata=json.loads(metadata))
    starts = []
    for r, row in enumerate(rows):
        starts.append(starts[-1] if r and rows[r - 1]["chain"] == row["chain"] else r)
    assert part.array("chains", "<i8").ravel().tolist() == starts
    short_names = [re.sub(rb"[\x80-\xff]", b"_", row["name"].encode())[:32].ljust(32) + b"\n" for row in rows]
    assert part.array("db_names_f", "S33").ravel().tolist() == short_names
    unit = part.array("unit_rows", "<f4")
    np.testing.assert_allclose(np.linalg.norm(unit, axis=1), 1, atol=1e-5)
    check_derived(part, unit, rows)
    return rows, unit


def read_database(name):
    """Each row as a dictionary, and the matrix of their embeddings."""
    parts = [read_part(part) for part in checked_parts(name)]
    return [row for rows, _ in parts for row in rows], np.concatenate([unit for _, unit in parts])
