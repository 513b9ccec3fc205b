#!/usr/bin/env python3
"""Measures `meros segment` and `meros classify` on a split of the labelled sets, and prints a Markdown table.

Intervals hold 95% of the means over superfamilies drawn with replacement. A chain counts under its rarest superfamily.
"""

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "models/train"))
from corpus import Entry, Integers, iou, node, of_split, overlaps, parse_chopping, read_set
from cpu_time import run
from relatives import mean_and_interval
from sets import Structure, write_traces

HERE = Path(__file__).resolve().parent
CONFIDENCE_EDGES = (0, 0.5, 0.7, 0.8, 0.9, 1.01)
Row = tuple[str, Sequence[float], Sequence[str]]  # what is measured, each case's value, and its superfamily


def write_inputs(folder: Path, entries: Sequence[Entry]) -> Path:
    return write_traces(folder / "in", [Structure(entry.name, entry.sequence, entry.ca) for entry in entries])


def segment(meros: Path, options: Sequence[str], chains: Sequence[Entry]) -> list[tuple[Integers, float]]:
    """Each chain's domains, and their mean confidence by residue."""
    with tempfile.TemporaryDirectory() as folder:
        run(meros, "segment", *options, write_inputs(Path(folder), chains), f"{folder}/out")
        rows = {
            row[0]: row
            for row in (line.split("\t") for line in Path(folder, "out_segment.tsv").read_text().splitlines())
        }
    results = []
    for chain in chains:
        _, length, in_domains, _, _, piou, _, chopping = rows[chain.name]
        results.append((parse_chopping(chopping, int(length)), float(piou) * int(length) / max(int(in_domains), 1)))
    return results


def by_confidence(
    what: str, confidence: Sequence[float], values: Sequence[float], groups: Sequence[str]
) -> Iterator[Row]:
    band = np.digitize(confidence, CONFIDENCE_EDGES)
    for number, (low, high) in enumerate(zip(CONFIDENCE_EDGES, CONFIDENCE_EDGES[1:], strict=False), 1):
        cases = np.flatnonzero(band == number).tolist()
        yield f"{what}, at confidence {low} to {min(high, 1)}", [values[i] for i in cases], [groups[i] for i in cases]


def segmentation(meros: Path, options: Sequence[str], data: Path, split: str) -> Iterator[Row]:
    everything = read_set(data / "chains.npz")
    count = Counter(label for chain in everything for label in chain.label.split(","))
    chains = of_split(everything, split)
    groups = [min(filter(None, c.label.split(",")), key=count.__getitem__, default=c.name) for c in chains]
    results = segment(meros, options, chains)
    scores = [iou(chain.domain, said) for chain, (said, _) in zip(chains, results, strict=True)]
    for name, several in (("one domain", False), ("several domains", True)):
        cases = [i for i, chain in enumerate(chains) if (chain.domain.max() > 1) == several]
        of_cases = [groups[i] for i in cases]
        yield f"IoU, chains of {name}", [scores[i] for i in cases], of_cases
        yield (
            "the right number of domains in those",
            [results[i][0].max() == chains[i].domain.max() for i in cases],
            of_cases,
        )
    found = [i for i, (said, _) in enumerate(results) if said.any()]
    truths = [
        np.average(overlaps(chains[i].domain, results[i][0]).max(0), weights=np.bincount(results[i][0])[1:])
        for i in found
    ]
    yield from by_confidence(
        "IoU of a chain's predicted domains", [results[i][1] for i in found], truths, [groups[i] for i in found]
    )


def disorder(meros: Path, options: Sequence[str], data: Path, split: str) -> Iterator[Row]:
    models = of_split(read_set(data / "afdb.npz"), "test") if split == "test" else []
    inside = [said > 0 for said, _ in segment(meros, options, models)] if models else []
    for name, low, high in (("over 90", 90, 101), ("under 50", 0, 50)):
        chosen = [(low <= model.plddt) & (model.plddt < high) for model in models]
        values = [value for mask, some in zip(inside, chosen, strict=True) for value in mask[some].tolist()]
        groups = [model.name for model, some in zip(models, chosen, strict=True) for _ in range(some.sum())]
        yield f"AlphaFold residues with pLDDT {name} that are put in a domain", values, groups


def classification(meros: Path, options: Sequence[str], data: Path, split: str) -> Iterator[Row]:
    everything = read_set(data / "cath.npz")
    known, domains = {node(d.label, 3) for d in of_split(everything, "train")}, of_split(everything, split)
    with tempfile.TemporaryDirectory() as folder:
        lines = run(meros, "classify", *options, write_inputs(Path(folder), domains)).stdout.splitlines()
    rows = {row[0]: row for row in (line.split("\t") for line in lines)}

    def right(cases: Sequence[Entry], depth: int) -> tuple[list[bool], list[str]]:
        return [rows[d.name][depth] == node(d.label, depth) for d in cases], [d.label for d in cases]

    def is_sure(domain: Entry) -> bool:
        return float(rows[domain.name][4]) >= 0.9

    of_known = [d for d in domains if node(d.label, 3) in known]
    for depth, level in enumerate(("class", "architecture", "topology"), 1):
        yield f"{level} right, known folds", *right(of_known, depth)
    yield "share of those with confidence >= 0.9", [is_sure(d) for d in of_known], [d.label for d in of_known]
    yield "topology right among these", *right([d for d in of_known if is_sure(d)], 3)
    yield from by_confidence(
        "topology right, new folds included", [float(rows[d.name][4]) for d in domains], *right(domains, 3)
    )


def main() -> None:
    measures = {"segmentation": segmentation, "disorder": disorder, "classification": classification}
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to meros.", allow_abbrev=False)
    parser.add_argument("--meros", type=Path, default=HERE.parent / "build/meros")
    parser.add_argument("--shared", type=Path, default=HERE.parents[1] / "shared", help="the reference data")
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--only", nargs="+", choices=measures, default=list(measures))
    arguments, options = parser.parse_known_args()
    print("| measure | cases | mean | interval |\n| --- | --- | --- | --- |")
    for name in arguments.only:
        for what, values, groups in measures[name](
            arguments.meros, options, arguments.shared / "data", arguments.split
        ):
            if len(values):
                mean, low, high = mean_and_interval(values, groups)
                print(f"| {what} | {len(values):,} | {mean:.3f} | {low:.3f} to {high:.3f} |", flush=True)


if __name__ == "__main__":
    main()
