#!/usr/bin/env python3
"""Time and purity of `meros cluster` on a database whose domains are labelled, in CATH's or SCOP's four levels."""

import argparse
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from cpu_time import cpu_seconds

Label = tuple[str, ...]


def purity(clusters: list[list[Label]], depth: int) -> float:
    """The share of domains that have their cluster's commonest label."""
    commonest = (max(Counter(label[:depth] for label in cluster).values()) for cluster in clusters)
    return sum(commonest) / sum(map(len, clusters))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meros", type=Path)
    parser.add_argument("database", type=Path)
    parser.add_argument("labels", type=Path, help="a table of name and label")
    parser.add_argument("options", nargs="+", help="those of one run, such as '-t 1 -m 0.6'")
    given = parser.parse_args()
    rows = (line.split("\t") for line in given.labels.read_text().splitlines())
    labels = {row[0]: tuple(row[1].split(".")) for row in rows}
    print("| options | CPU s | alignments | clusters | singletons | largest | purity by level 2 / 3 / 4 |")
    print("| --- " * 7 + "|")
    for options in given.options:
        with tempfile.TemporaryDirectory() as folder:
            seconds, said = cpu_seconds(given.meros, "cluster", *options.split(), given.database, f"{folder}/out")
            clusters = defaultdict(list)
            for line in Path(folder, "out_cluster.tsv").read_text().splitlines()[1:]:
                representative, member, *_ = line.split("\t")
                clusters[representative].append(labels[member])
        several = [cluster for cluster in clusters.values() if len(cluster) > 1]
        alignments = int(re.findall(r"(\d+) alignments", said)[0])
        counts = (round(seconds), alignments, len(clusters), len(clusters) - len(several), max(map(len, several)))
        purities = " / ".join(f"{purity(several, depth):.3f}" for depth in (2, 3, 4))
        print(f"| `{options}` |", *(f"{count:,} |" for count in counts), purities, "|", flush=True)


if __name__ == "__main__":
    main()
