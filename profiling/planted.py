"""Writes a database of any size, in format version 1, in which some queries have known neighbours.

Only the files that a scan streams are whole. The others are sparse: they hold just the planted rows' records."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cpu_time import run
from sets import Structure, write_traces

DIM = 128
BLOCK = 1 << 18
FIXED = {"unit_rows": 4 * DIM, "int8_rows": DIM, "roundings": 8, "lengths": 4, "chains": 8, "db_names_f": 33}
RECORDS = {"sdf": "sif", "cdf": "cif", "mdf": "mif", "descriptions": "description_index"}
RECORD_BYTES = {"sdf": 160, "cdf": 1920, "mdf": 256, "descriptions": 64}  # the room that each row has
STREAMED = ("int8_rows", "roundings", "lengths")


def write_queries(folder: Path, count: int, random: np.random.Generator) -> list[NDArray[np.float32]]:
    """Compact random walks of 60 to 160 residues."""
    traces = []
    for _ in range(count):
        ca = np.zeros((int(random.integers(60, 161)), 3))
        for i in range(1, len(ca)):
            step = random.normal(size=3) - 0.05 * ca[i - 1]
            ca[i] = ca[i - 1] + 3.8 * step / np.linalg.norm(step)
        traces.append(ca.astype(np.float32))
    write_traces(folder, [Structure(f"q{q:04}", "A" * len(ca), ca) for q, ca in enumerate(traces)])
    return traces


def normalised(rows: NDArray[np.floating]) -> NDArray[np.float32]:
    wide = rows.astype(np.float64)
    return np.asarray(wide / np.linalg.norm(wide, axis=1, keepdims=True), dtype=np.float32)


def rounded(unit: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """The int8 rows and roundings of docs/database-format.md."""
    whole = np.rint(unit * (127 / np.abs(unit).max(axis=1, keepdims=True))).astype(np.float64)
    step = (1 / (unit * whole).sum(axis=1)).astype(np.float32)
    error = np.linalg.norm(unit - step[:, None] * whole, axis=1) * 1.0001
    return whole.astype(np.int8), np.stack([step, error], axis=1).astype(np.float32)


def write_background(folder: Path, rows: int, random: np.random.Generator) -> None:
    """Random rows, whose cosines with any query stay under 0.6. Each block is the first with its columns shuffled."""
    coarse, rounding = rounded(normalised(random.normal(size=(BLOCK, DIM))))
    for key, row_bytes in {**FIXED, **dict.fromkeys(RECORDS.values(), 16), **RECORD_BYTES}.items():
        with open(folder / key, "wb") as file:
            for first in range(0, rows if key in STREAMED else 0, BLOCK):
                if key == "int8_rows":
                    file.write(np.take(coarse[: rows - first], random.permutation(DIM), axis=1).data)
                else:
                    file.write((rounding if key == "roundings" else np.full(BLOCK, 100, np.int32))[: rows - first].data)
            file.truncate(rows * row_bytes)


def plant(files: dict[str, int], row: int, unit: NDArray[np.float32], ca: NDArray[np.float32]) -> None:
    coarse, rounding = rounded(unit[None])
    length, chain, name = np.int32(len(ca)), np.int64(row), f"{f'row{row}':32}\n"
    fixed = (unit.tobytes(), coarse.tobytes(), rounding.tobytes(), length.tobytes(), chain.tobytes(), name.encode())
    for (key, size), value in zip(FIXED.items(), fixed, strict=True):
        os.pwrite(files[key], value, row * size)
    description = f"row{row}\0row{row}\0" + f"1-{len(ca)}\0\0" + "0\0"
    for key, record in zip(RECORDS, (b"A" * len(ca), ca.tobytes(), b"{ }", description.encode()), strict=True):
        start = row * RECORD_BYTES[key]
        os.pwrite(files[key], record, start)
        os.pwrite(files[RECORDS[key]], np.array([start, start + len(record)], np.int64).tobytes(), 16 * row)


def write_manifest(folder: Path, rows: int, source: str, checksum: str) -> None:
    """Of all the folder's files. They get the embedder's checksum, as only `selftest` reads any other."""
    files = {path.name: {"bytes": path.stat().st_size, "xxh3": checksum} for path in folder.iterdir()}
    manifest = {"format": "meros-database", "format_version": 1, "DB_SIZE": rows, "DB_DIM": DIM, "min_cosine": -1.0}
    manifest |= {"embedder_source": source, "files": files}
    (folder / "db.json").write_text(json.dumps(manifest | {key: key for key in files}))


def make(meros: Path, device: str, work: Path, rows: int, queries: int, k: int) -> dict[str, list[str]]:
    """Makes work/queries, work/small and work/large/db. Returns each query's k nearest, by brute force."""
    random = np.random.default_rng(1)
    traces = write_queries(work / "queries", queries, random)
    for command, output in (("embed", "embedded"), ("createdb", "small")):
        run(meros, command, "-d", device, work / "queries", work / output)
    asked = normalised(np.load(work / "embedded.npy"))
    folder = work / "large"
    folder.mkdir()
    write_background(folder, rows, random)

    places = np.append(random.choice(rows - 1, queries * k - 1, replace=False), rows - 1)
    spread = random.uniform(0.0002, 0.004, (len(places), 1))
    units = normalised(np.repeat(asked, k, axis=0) + spread * random.normal(size=(len(places), DIM)))
    files = {path.name: os.open(path, os.O_WRONLY) for path in folder.iterdir()}
    for i, row in enumerate(places):
        plant(files, int(row), units[i], traces[i // k])
    for file in files.values():
        os.fsync(file)
        os.close(file)
    small = json.loads((work / "small.json").read_text())
    shutil.copy(work / small["embedder"], folder / "embedder")
    write_manifest(folder, rows, "bundled", small["files"]["embedder"]["xxh3"])
    cosines = (asked.astype(np.float64) @ units.T.astype(np.float64)).astype(np.float32)
    return {f"q{q:04}": [f"row{r}" for r in places[np.lexsort((places, -cosines[q]))[:k]]] for q in range(queries)}
