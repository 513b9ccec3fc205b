#!/usr/bin/env python3
"""Prints the tables of reading.md: what reading costs by format, container and shard, and how its memory grows."""

import argparse
import gzip
import tempfile
from collections.abc import Iterable
from pathlib import Path

from cpu_time import run
from measure import AFRESH
from sets import write_tar

Files = Iterable[tuple[str, bytes]]
REPEATS = 20


def as_pdb(mmcif: bytes) -> bytes:
    """The atoms of one of AlphaFold's mmCIF files, as its PDB files have them."""
    lines = mmcif.decode().splitlines()
    tags = [line.strip().removeprefix("_atom_site.") for line in lines if line.startswith("_atom_site.")]
    form = (
        "ATOM  {id:>5}  {label_atom_id:3} {label_comp_id} A{auth_seq_id:>4}    "
        "{Cartn_x:>8}{Cartn_y:>8}{Cartn_z:>8}  1.00{B_iso_or_equiv:>6}{type_symbol:>12}  \n"
    )
    rows = (dict(zip(tags, line.split(), strict=True)) for line in lines if line.startswith("ATOM"))
    return "".join(form.format_map(row) for row in rows).encode()


def pack(path: Path, files: Files) -> Path:
    if path.suffix:
        return write_tar(path, files)
    path.mkdir()
    for name, content in files:
        (path / name).write_bytes(content)
    return path


def measure(program: Path, path: Path, shards: int = 1, runs: int = 3) -> tuple[int, float, int]:
    """Models, CPU seconds and peak bytes of the fastest run."""
    lines = [run(*AFRESH, program, 1, shards, path).stdout.split() for _ in range(runs)]
    return min((int(models), float(seconds), int(peak)) for models, seconds, peak in lines)


def print_costs(program: Path, models: Path, folder: Path) -> None:
    sources = {path.name.removesuffix(".cif.gz"): path.read_bytes() for path in sorted(models.glob("AF-*.cif.gz"))}
    copies = {stem: gzip.compress(as_pdb(gzip.decompress(content)), 6) for stem, content in sources.items()}
    cifs = [(f"{stem}-{i}.cif.gz", sources[stem]) for i in range(REPEATS) for stem in sources]
    pdbs = [(f"{stem}-{i}.pdb.gz", copies[stem]) for i in range(REPEATS) for stem in sources]
    both = pack(folder / "both.tar", sorted(cifs + pdbs))
    print("| input | models read | CPU ms | models/s |\n| --- | --- | --- | --- |")
    for case, path, shards in (
        ("tar of mmCIF", pack(folder / "cif.tar", cifs), 1),
        ("tar of PDB", pack(folder / "pdb.tar", pdbs), 1),
        ("tar of both, side by side", both, 1),
        ("tar of all mmCIF, then all PDB", pack(folder / "apart.tar", cifs + pdbs), 1),
        ("directory of both", pack(folder / "both", cifs + pdbs), 1),
        ("tar of both, shard 1/8", both, 8),
    ):
        count, seconds, _ = measure(program, path, shards)
        print(f"| {case} | {count} | {1000 * seconds:.0f} | {count / seconds:.0f} |")


def print_growth(program: Path, folder: Path) -> None:
    atoms = (f"ATOM      1  CA  ALA A{i:4}    {3.8 * i:8.3f}   0.000   0.000\n" for i in range(1, 11))
    small = "".join(atoms).encode()
    print("\n| input | models | CPU s | peak MB |\n| --- | --- | --- | --- |")
    for case, suffix in (("tar", ".tar"), ("directory", "")):
        for count in (22000, 220000):
            files = ((f"AF-A{i:09}-F1-model_v6.pdb", small) for i in range(count))
            _, seconds, peak = measure(program, pack(folder / f"{count}{suffix}", files), runs=1)
            print(f"| {case} | {count} | {seconds:.2f} | {peak / 1e6:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="a folder with some AF-*.cif.gz")
    parser.add_argument("--program", type=Path, default=Path(__file__).parents[1] / "build/bench_inputs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_costs(arguments.program, arguments.models, Path(folder))
        print_growth(arguments.program, Path(folder))


if __name__ == "__main__":
    main()
