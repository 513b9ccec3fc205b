#!/usr/bin/env python3
"""Times every stage beside its peers, checks its accuracy, and prints a Markdown table."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from stages import HERE, STAGES, Bench, Row, check_networks


def scaled(value: float, unit: str) -> str:
    for factor, prefix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= factor:
            return f"{float(f'{value / factor:.3g}'):g} {prefix}{'' if unit[0].isupper() else ' '}{unit}"
    return f"{float(f'{value:.3g}'):g} {unit}"


def cells(row: Row) -> list[str]:
    ours, peer = row.ours, row.peer
    return [
        ours.stage,
        ours.case,
        scaled(ours.rate, ours.unit),
        f"{ours.seconds:.3g} s" if ours.seconds >= 1 else f"{1000 * ours.seconds:.3g} ms",
        f"{ours.rate / peer.rate:.1f}x {peer.by}" if peer else "",
        f"{ours.rate / row.limit:.0%}" if row.limit else "",
        scaled(ours.peak_bytes, "B"),
    ]


def print_line(*texts: str) -> None:
    print("|", " | ".join(texts), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=f"of {', '.join(STAGES)}; all by default")
    parser.add_argument("-d", "--device", default="cpu", help="cpu or cuda")
    parser.add_argument("-t", "--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--build", type=Path, default=HERE.parent / "build")
    parser.add_argument("--shared", type=Path, default=HERE.parents[1] / "shared", help="the reference data")
    options = parser.parse_args()
    if unknown := set(options.stages) - set(STAGES):
        parser.error(f"no such stage: {', '.join(unknown)}")
    if not (options.shared / "data").is_dir():
        sys.exit(f"{options.shared} has no reference data; name its folder with --shared")
    chosen = options.stages or list(STAGES)

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.build.resolve(), options.shared.resolve(), Path(scratch), options.device, options.threads)
        if {"embed", "segment"} & set(chosen):
            check_networks(bench)
        ceilings = ", ".join(f"{name} {scaled(result.rate, result.unit)}" for name, result in bench.ceilings.items())
        print(f"{bench.ceilings['copy'].by}, {options.threads} threads. Ceilings: {ceilings}.\n")
        print_line("stage", "case", "rate", "time", "against the peer", "of the limit", "peak memory")
        print_line(*["---"] * 7)
        for name in chosen:
            for row in STAGES[name](bench):
                print_line(*cells(row))


if __name__ == "__main__":
    main()
