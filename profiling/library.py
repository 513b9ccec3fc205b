#!/usr/bin/env python3
"""The Python package beside the C API, and the C API beside the command line; see library.md.

usage: library.py SET.npz [DEVICE]   after building meros, meros_shared and bench_library
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import sets
from cpu_time import children_seconds, run

BUILD = Path(__file__).resolve().parents[1] / "build"
sys.path.insert(0, str(BUILD / "python"))
import meros  # noqa: E402

DEVICE = sys.argv[2] if sys.argv[2:] else "cpu"
CANDIDATES, MANY, ROUNDS, SECONDS = 10, 60, 4, 0.15
now = time.process_time if DEVICE == "cpu" else time.perf_counter


def least_in_python(call: Callable[[], object]) -> float:
    times, end = [], now() + SECONDS
    while (start := now()) < end:
        call()
        times.append(now() - start)
    return min(times)


def least_in_c(stage: str, inputs: Path, db: Path) -> float:
    return float(run(BUILD / "bench_library", DEVICE, stage, inputs, db, SECONDS).stdout)


def whole_command(*arguments: object) -> float:
    clock = children_seconds if DEVICE == "cpu" else now
    start = clock()
    run(BUILD / "meros", *arguments, "-d", DEVICE, "-t", 1)
    return clock() - start


def compare(case: str, inputs: Path, targets: Path, folder: Path) -> None:
    path, out = folder / "db", folder / "out"
    devices, db, chains = meros.Devices(DEVICE, threads=1), meros.Database(path), meros.read(inputs)
    first_row = db.fetch([0])
    stages: dict[str, tuple[Callable[[], object], tuple[object, ...]]] = {
        "read": (lambda: meros.read(inputs, threads=1), ("inspect", inputs)),
        "segment": (lambda: devices.segment(chains), ("segment", inputs, out)),
        "embed": (lambda: devices.embed(chains), ("embed", inputs, out)),
        "align": (lambda: devices.align(chains, first_row), ("align", inputs, targets / f"{first_row.name[0]}.pdb")),
        "search": (
            lambda: devices.search(chains, db, candidates=CANDIDATES),
            ("search", "--candidates", CANDIDATES, inputs, path, out, "tmp"),
        ),
    }
    for stage, (call, command) in stages.items():
        rounds = [(least_in_c(stage, inputs, path), least_in_python(call)) for _ in range(ROUNDS)]
        c, python = map(min, zip(*rounds, strict=True))
        line = whole_command(*command)
        print(f"| {case} | {stage} | {1e3 * c:.3f} | {1e3 * python:.3f} | {c / python:.0%} | {1e3 * line:.0f} |")


def main() -> None:
    domains = sets.from_npz(Path(sys.argv[1]))
    spread = domains[:: len(domains) // (2 * MANY)]
    usual = sorted(spread, key=lambda domain: len(domain.ca))[len(spread) // 2]
    cases = {
        "one of 30 residues": sets.of_length(spread, 30, 1),
        f"one of {len(usual.ca)}": [usual],
        f"{MANY} domains": spread[: 2 * MANY : 2],
    }
    print("| input | stage | C, ms | Python, ms | Python's speed | command line, ms |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        targets = sets.write_traces(folder / "targets", spread[1::2])
        whole_command("createdb", targets, folder / "db")
        for number, (case, structures) in enumerate(cases.items()):
            compare(case, sets.write_traces(folder / str(number), structures), targets, folder)


if __name__ == "__main__":
    main()
