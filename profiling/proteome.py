#!/usr/bin/env python3
"""Times `meros annotate` on tars of AlphaFold models at two sizes, and checks that random kills lose nothing."""

import argparse
import gzip
import itertools
import json
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import sets
from kills import kill_at_random
from measure import time_once

HERE = Path(__file__).resolve().parent
TABLES = ("_domains.tsv", "_domains.gff3", "_refused.tsv")
Model = tuple[str, bytes]


def pack(path: Path, models: Sequence[Model], count: int) -> Path:
    """Repeats the models, each time under new names."""
    numbered = zip(range(count), itertools.cycle(models))
    return sets.write_tar(path, ((f"{n // len(models)}-{name}", content) for n, (name, content) in numbered))


def show(case: str, count: int, command: Sequence[object]) -> tuple[float, int]:
    seconds, peak = time_once(command)
    alignments = json.loads(Path(f"{command[-1]}_run.json").read_text())["counts"]["alignments"]
    cells = f"{count:,} | {seconds:.1f} s | {count / seconds:,.1f} | {peak / 1e6:.0f} MB | {alignments / count:.0f}"
    print(f"| {case} | {cells} |", flush=True)
    return seconds, peak


def show_tenfold(case: str, models: Sequence[Model], count: int, tar: Path, command: Sequence[object]) -> None:
    runs = []
    for size in (count, 10 * count):
        pack(tar, models, size)
        runs.append(show(case, size, command))
    print(
        f"| ten times the input | | {runs[1][0] / runs[0][0]:.1f}x | | {runs[1][1] / runs[0][1]:.2f}x | |", flush=True
    )


def try_kills(command: Sequence[object], folder: Path, kills: int) -> str:
    seconds, _ = time_once([*command, folder / "whole"])
    expected = [(folder / f"whole{suffix}").read_bytes() for suffix in TABLES]
    ends = []

    def check(has_finished: bool) -> None:
        ends.append(has_finished)
        if has_finished and [(folder / f"killed{suffix}").read_bytes() for suffix in TABLES] != expected:
            sys.exit("a run that was killed ended otherwise than an unbroken one")

    resumed = kill_at_random([*command, folder / "killed"], kills, seconds * 0.6, check)
    if not resumed:
        sys.exit("no run resumed, so nothing was shown; give more --models")
    return f"{kills} kills: {resumed} runs resumed, and the {sum(ends)} that ended gave the unbroken run's bytes."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-d", "--devices", default="cpu", help="cpu, cuda, or some cards")
    parser.add_argument("-t", "--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--models", type=int, help="in the smaller run [22,000 on GPUs, 40 on the CPU]")
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--database", type=Path, help="cath.npz as a labelled database, to save making it")
    parser.add_argument("--meros", type=Path, default=HERE.parent / "build/meros")
    parser.add_argument("--shared", type=Path, default=HERE.parents[1] / "shared", help="the reference data")
    options = parser.parse_args()
    data, on_cpu = options.shared / "data", options.devices.startswith("cpu")
    count, flags = options.models or (40 if on_cpu else 22_000), ["-d", options.devices, "-t", options.threads]
    structures = sets.from_npz(data / "afdb.npz")
    structures = structures[:: max(len(structures) // count, 1)][:count]
    traces = [(f"{s.name}.pdb.gz", gzip.compress(sets.pdb_text(s).encode(), 6)) for s in structures]
    whole = [(path.name, path.read_bytes()) for path in sorted((data / "alphafold").iterdir())]

    with tempfile.TemporaryDirectory() as scratch:
        folder, tar, database = Path(scratch), Path(scratch) / "models.tar", options.database
        if not database:
            cath, database = sets.from_npz(data / "cath.npz"), folder / "cath"
            (folder / "labels").write_text("".join(f"{s.name}\t{s.label}\n" for s in cath))
            domains = sets.write_traces(folder / "domains", cath)
            time_once([options.meros, "createdb", *flags, "--labels", folder / "labels", domains, database])
        annotate = [options.meros, "annotate", *flags, tar, database]
        print("| input | models | time | models/s | peak memory | alignments a model |\n" + "| --- " * 6 + "|")
        show_tenfold("C-alpha models", traces, count, tar, [*annotate, folder / "out"])
        pack(tar, whole, count)
        show("full-atom models", count, [*annotate, folder / "out"])
        if on_cpu:  # it cannot get to a proteome's size, so this shows what the count of files alone costs
            scrap = sets.pdb_text(sets.Structure("", structures[0].sequence[:12], structures[0].ca[:12]))
            scraps = [("AF-P00001-F1-model_v6.pdb.gz", gzip.compress(scrap.encode()))]
            show_tenfold("12-residue chains", scraps, 22_000, tar, [*annotate, folder / "out"])
        if options.kills:
            pack(tar, traces, count)
            print(f"\n{try_kills([*annotate, '--candidates', 5], folder, options.kills)}")


if __name__ == "__main__":
    main()
