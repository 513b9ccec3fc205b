#!/usr/bin/env python3
"""Times opening, filtering, indexing and merging on generated databases that are laid out as TED is."""

import argparse
import json
import os
import tempfile
from pathlib import Path

import numpy as np

from cpu_time import cpu_seconds_and_peak, run

ROOT = Path(__file__).resolve().parents[1]
TED_ROWS = 365_000_000
BLOCK = 100_000  # rows that are generated, and then repeated
RESIDUES = 120
KINDS = 100  # of taxon and of code, so each filter keeps one row in so many
ROW_BYTES = {"dbfname_IP": 512, "db_names_f": 33, "sif": 16, "cif": 16, "mif": 16}
FILTERS = {"--taxon": "taxid=9606", "--where cath": "cath=3.40.1", "--where taxsci": "taxsci=Species_0"}


def metadata(row: int) -> bytes:
    kind = row % KINDS
    fields = {"ted": f"AF-A{row:09}-F1-model_v4_TED01", "cnsl": "high", "rr": "50-169", "plddt": "93.735"}
    fields |= {"cath": f"3.40.{kind + 1}.300", "cl": "H", "cm": "foldseek", "dens": "11.6", "rg": "0.297"}
    return json.dumps(fields | {"taxid": str(9606 + kind), "taxsci": f"Species_{kind}", "clen": "621"}).encode()


def write_manifest(name: Path, rows: int) -> dict[str, Path]:
    paths = {key: name.with_suffix(f".{key}") for key in (*ROW_BYTES, "sdf", "cdf", "mdf")}
    manifest = {"DB_SIZE": rows, "DB_DIM": 128, **{key: path.name for key, path in paths.items()}}
    name.with_suffix(".json").write_text(json.dumps(manifest))
    return paths


def make_sparse(path: Path, size: int) -> None:
    path.touch()
    os.truncate(path, size)


def write_ted(name: Path, blocks: int) -> None:
    """The coordinates are zeros, which take no room."""
    paths = write_manifest(name, blocks * BLOCK)
    unit = np.random.default_rng(0).standard_normal((BLOCK, 128), np.float32)
    unit /= np.linalg.norm(unit, axis=1, keepdims=True)
    records = [metadata(row) for row in range(BLOCK)]
    names = "".join(f"AF-A{row:09}-F1-model_v4_TED01 \n" for row in range(BLOCK)).encode()
    content = {"dbfname_IP": unit.tobytes(), "db_names_f": names, "sdf": b"A" * RESIDUES * BLOCK}
    for key, block in (content | {"mdf": b"".join(records)}).items():
        with paths[key].open("wb") as file:
            file.writelines([block] * blocks)
    make_sparse(paths["cdf"], blocks * BLOCK * RESIDUES * 12)
    for key, sizes in (("sif", [RESIDUES]), ("cif", [RESIDUES * 12]), ("mif", [len(record) for record in records])):
        every = np.resize(sizes, blocks * BLOCK)
        np.stack([np.cumsum(every) - every, np.cumsum(every)], axis=1).astype("<i8").tofile(paths[key])


def write_hollow_ted(name: Path) -> None:
    for key, path in write_manifest(name, TED_ROWS).items():
        make_sparse(path, TED_ROWS * ROW_BYTES.get(key, 200))


def stretch(name: Path, rows: int) -> None:
    """Gives a database of ours as many rows as TED has. Only the taxa and codes are filled in."""
    manifest = json.loads(name.with_suffix(".json").read_text())
    for key, file in manifest["files"].items():
        path = name.with_name(manifest[key])
        if key != "embedder":
            file["bytes"] = file["bytes"] // rows * TED_ROWS
        if key in ("taxa", "codes"):
            block = path.read_bytes()
            with path.open("ab") as longer:
                longer.writelines([block] * (TED_ROWS // rows))
        os.truncate(path, file["bytes"])
    name.with_suffix(".json").write_text(json.dumps(manifest | {"DB_SIZE": TED_ROWS}))


def show(case: str, rows: int, seconds: float, remark: str = "") -> None:
    print(f"| {case} | {rows:,} | {seconds:.3g} s | {remark} |", flush=True)


def time_command(case: str, rows: int, *command: object) -> None:
    seconds, peak = cpu_seconds_and_peak(command)
    show(case, rows, seconds, f"{peak / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, default=2, help="of rows; each takes 1.1 GB in TMPDIR, beside 5 GB")
    parser.add_argument("-t", "--threads", default="1")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    meros, threads, rows = options.build / "meros", options.threads, options.millions * 10 * BLOCK

    def time_filter(case: str, name: Path, count: int, *arguments: str) -> None:
        opening, filtering, left = run(options.build / "bench_filter", name, threads, *arguments).stdout.split()
        assert int(left) == (count // KINDS if arguments else count), case
        show(case, count, float(filtering if arguments else opening))

    print("| case | rows | CPU time | peak memory |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        ted, tenth, hollow, ours, names = (Path(scratch, name) for name in ("ted", "tenth", "hollow", "ours", "names"))
        write_ted(tenth, options.millions)
        write_ted(ted, 10 * options.millions)
        write_hollow_ted(hollow)
        names.write_text("".join(f"AF-A{row:09}-F1-model_v4\n" for row in range(0, BLOCK, KINDS)))
        for name, count in ((tenth, rows // 10), (ted, rows), (hollow, TED_ROWS)):
            time_filter("open, large format", name, count)
        for case, condition in FILTERS.items():
            time_filter(f"`{case}`, no index", ted, rows, condition)
        time_filter("`--target-list`", ted, rows, "--target-list", str(names))
        for name, count in ((tenth, rows // 10), (ted, rows)):
            time_command("`index`", count, meros, "index", "-t", threads, name)
        weights = ("--weights", ROOT / "models" / "weights", "--max-memory", "1G")
        time_command("`merge`", rows // 10, meros, "merge", "-t", threads, *weights, tenth, ours)
        stretch(ours, rows // 10)
        time_filter("open, our format", ours, TED_ROWS)
        for case in ("--taxon", "--where cath"):
            time_filter(f"`{case}`, indexed", ours, TED_ROWS, FILTERS[case])


if __name__ == "__main__":
    main()
