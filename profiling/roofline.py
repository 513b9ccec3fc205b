#!/usr/bin/env python3
"""Counts the main kernels' work and traffic with Nsight Compute, prints them, and draws an H100's roofline."""

import argparse
import csv
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import matplotlib.pyplot as plt

import seeded
from stages import HERE, WEIGHTS, Bench

# The H100 SXM's datasheet. A lane instruction is one thread's share of any instruction.
BYTES_PER_SECOND = 3.35e12
ROOFS = {"int8": 1979e12, "16-bit": 989e12, "lane instructions": 33.5e12}

TIME, TRAFFIC, INSTRUCTIONS = "gpu__time_duration.sum", "dram__bytes.sum", "smsp__inst_executed.sum"
INT8, FP16, BF16 = (f"sm__ops_path_tensor_src_{kind}.sum" for kind in ("int8", "fp16", "bf16_dst_fp32"))


class Kernel(NamedTuple):
    name: str
    roof: str
    operations: float
    traffic: float
    seconds: float


def count(bench: Bench, label: str, pattern: str, launches: int, stage: str, *arguments: object) -> list[Kernel]:
    """Sums over the first `launches` launches of the kernels whose names match."""
    command = ["ncu", "--csv", "--print-units=base", "--clock-control=none", "--kill=yes", f"--launch-count={launches}"]
    command += [f"--kernel-name=regex:^({pattern})$", f"--metrics={TIME},{TRAFFIC},{INSTRUCTIONS},{INT8},{FP16},{BF16}"]
    command += map(str, (bench.build / f"bench_{stage}", bench.device, bench.threads, *arguments))
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    totals: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for row in csv.DictReader(line for line in printed.splitlines() if line.startswith('"')):
        name = row["Kernel Name"].removeprefix("void ").replace("<", "(").split("(")[0]
        totals[name + label][row["Metric Name"]] += float(row["Metric Value"].replace(",", ""))
    if not totals:
        raise SystemExit(f"Nsight Compute measured no {pattern}:\n{printed}")
    kernels = []
    for name, total in totals.items():
        work = {"int8": total[INT8], "16-bit": total[FP16] + total[BF16], "lane instructions": 32 * total[INSTRUCTIONS]}
        roof = max(work, key=lambda kind: work[kind] / ROOFS[kind])
        kernels.append(Kernel(name, roof, work[roof], total[TRAFFIC], total[TIME] / 1e9))
    return kernels


def measure(bench: Bench) -> list[Kernel]:
    domains, models = bench.pack("domains", bench.structures("scop40")), bench.pack("models", bench.structures("afdb"))
    published, layers = bench.scratch / "published.safetensors", "ipa|gru|normalise"
    seeded.save(published, seeded.Shape(), seeded.weights(seeded.Shape()))
    return [
        *count(bench, "", "edges", 2, "embed", domains),
        *count(bench, "", layers, 6, "segment", WEIGHTS / "segmenter.safetensors", models),
        *count(bench, "", "attention", 1, "segment", WEIGHTS / "segmenter.safetensors", models),
        *count(bench, ", published shape", "ipa|gru", 2, "segment", published, models),
        *count(bench, ", 1 query", "sift", 12, "scan", "scattered", 20_000_000, "1:100"),
        *count(bench, ", 4,096 queries", "sift", 16, "scan", "scattered", 20_000_000, "4096:100"),
        *count(bench, "", "align_pairs", 1, "align", domains),
    ]


def draw(kernels: list[Kernel], path: Path) -> None:
    figure, axes = plt.subplots(figsize=(8, 5), layout="constrained")
    for colour, (name, roof) in enumerate(ROOFS.items()):
        corner = roof / BYTES_PER_SECOND
        axes.loglog([1, corner, 1e6], [BYTES_PER_SECOND / 1e12, roof / 1e12, roof / 1e12], f"C{colour}", label=name)
        for kernel in (kernel for kernel in kernels if kernel.roof == name):
            place = kernel.operations / kernel.traffic, kernel.operations / kernel.seconds / 1e12
            axes.plot(*place, f"C{colour}o")
            axes.annotate(kernel.name, place, (5, -10), textcoords="offset points", fontsize=8)
    axes.set(xlabel="operations per byte of device memory traffic", ylabel="tera-operations a second", xlim=(1, 1e6))
    axes.legend(title="H100 datasheet roofs", loc="lower right")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--build", type=Path, default=HERE.parent / "build")
    parser.add_argument("--shared", type=Path, default=HERE.parents[1] / "shared", help="the reference data")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        kernels = measure(Bench(options.build, options.shared, Path(scratch), "cuda", 0))
    print("| kernel | busiest unit | tera-operations/s | of its roof | memory, GB/s |\n| --- | --- | --- | --- | --- |")
    for k in kernels:
        rate, bandwidth = k.operations / k.seconds, k.traffic / k.seconds
        print(f"| {k.name} | {k.roof} | {rate / 1e12:.3g} | {rate / ROOFS[k.roof]:.0%} | {bandwidth / 1e9:.0f} |")
    draw(kernels, options.picture)


if __name__ == "__main__":
    main()
