#!/usr/bin/env python3
"""Precision of multi-domain search, as Merizo-search's paper measures it, beside Foldseek if it is on the PATH.

The database holds CATH's domains of the chains; Foldseek's holds the chains whole. What WORK holds already is reused.
"""

import argparse
import random
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np

from cpu_time import cpu_seconds, run
from sets import Structure, chopping_of, from_npz, write_traces

Architecture = list[tuple[str, ...]]  # each domain's CATH code, in chain order
Hits = dict[str, set[str]]
LEVELS = {"superfamily": 4, "fold": 3}


class Chain(NamedTuple):
    structure: Structure
    architecture: Architecture
    chopping: str
    is_held_out: bool


def classified_chains(path: Path) -> Iterator[Chain]:
    for structure in from_npz(path):
        assert structure.domain is not None
        numbers = [number for number in dict.fromkeys(structure.domain.tolist()) if number]
        codes = structure.label.split(",")
        if all(codes):
            architecture = [tuple(codes[number - 1].split(".")) for number in numbers]
            chopping = ",".join(chopping_of(np.flatnonzero(structure.domain == number)) for number in numbers)
            yield Chain(structure, architecture, chopping, structure.split != "train")


def choose(chains: list[Chain], others: int, queries: int) -> tuple[list[Chain], list[Chain]]:
    """Every held-out chain and a sample of the others; and held-out queries of distinct architectures."""
    random.Random(0).shuffle(chains)
    held_out = [chain for chain in chains if chain.is_held_out]
    distinct = {tuple(chain.architecture): chain for chain in held_out if len(chain.architecture) > 1}
    return held_out + [chain for chain in chains if not chain.is_held_out][:others], [*distinct.values()][:queries]


def read_hits(path: Path, column: int, keeps: Callable[[list[str]], bool] = bool) -> Hits:
    hits = defaultdict(set)
    for row in filter(keeps, (line.split("\t") for line in path.read_text().splitlines())):
        hits[row[0]].add(row[column])
    return hits


def is_true(query: Architecture, hit: Architecture, depth: int, exactly: bool) -> bool:
    wanted, found = ([code[:depth] for code in codes] for codes in (query, hit))
    return wanted == found if exactly else Counter(wanted) <= Counter(found)


def scores(hits: Hits, truth: dict[str, Architecture], exactly: bool) -> list[str]:
    """A query's own chain is no hit here, but in the last cell. A query without hits has no precision."""

    def verdicts(depth: int, least_domains: int = 2, with_itself: bool = False) -> list[list[bool]]:
        by_query = (
            [is_true(truth[query], truth[hit], depth, exactly) for hit in found if with_itself or hit != query]
            for query, found in hits.items()
            if len(truth[query]) >= least_domains
        )
        return [own for own in by_query if own]

    def precisions(least_domains: int, with_itself: bool = False) -> str:
        by_level = (verdicts(depth, least_domains, with_itself) for depth in LEVELS.values())
        return " / ".join(f"{mean(map(mean, own)):.2f}" if own else "-" for own in by_level)

    true_hits = " / ".join(str(sum(map(sum, verdicts(depth)))) for depth in LEVELS.values())
    return [str(len(verdicts(0))), true_hits, precisions(2), precisions(3), precisions(2, with_itself=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meros", type=Path)
    parser.add_argument("set", type=Path, help="chains.npz")
    parser.add_argument("work", type=Path)
    parser.add_argument("--others", type=int, default=20000, help="most training chains in the database")
    parser.add_argument("--queries", type=int, default=20000, help="most queries")
    parser.add_argument("--threads", type=int, default=1)
    given = parser.parse_args()
    targets, queries = choose([*classified_chains(given.set)], given.others, given.queries)
    truth = {chain.structure.name: chain.architecture for chain in targets}
    work = given.work / f"{len(targets)}-{len(queries)}"
    if not (work / "db.json").exists():
        work.mkdir(parents=True)
        write_traces(work / "targets", [chain.structure for chain in targets])
        write_traces(work / "queries", [chain.structure for chain in queries])
        (work / "cuts.tsv").write_text("".join(f"{chain.structure.name}\t{chain.chopping}\n" for chain in targets))
        cuts = ["--choppings", work / "cuts.tsv"]
        run(given.meros, "createdb", "-t", given.threads, *cuts, work / "targets", work / "db")

    print(f"{len(queries)} queries against {len(targets)} chains. Pairs of figures are superfamily / fold.\n")
    print("| search | hits | CPU s | queries with hits | true hits | precision | over 2 domains | own chain counted |")
    print("| --- " * 8 + "|")

    def report(search: str, seconds: float, contained: Hits, exact: Hits) -> None:
        for kind, hits in (("any", contained), ("exact", exact)):
            print("|", " | ".join([search, kind, f"{seconds:.0f}", *scores(hits, truth, kind == "exact")]), "|")

    for options in ([], ["-k", "10", "--candidates", "10"]):
        prefix = work / "".join(["out", *options])
        command = [given.meros, "easy-search", "-t", given.threads, "--multi_domain_search", *options]
        seconds, _ = cpu_seconds(*command, work / "queries", work / "db", prefix, work / "tmp")
        table = Path(f"{prefix}_search_multi_dom.tsv")
        report(
            " ".join(["meros", *options]), seconds, read_hits(table, 2), read_hits(table, 2, lambda row: row[4] == "3")
        )

    if shutil.which("foldseek"):
        threads = ["--threads", given.threads]
        run("foldseek", "createdb", work / "targets", work / "whole", *threads)
        options = ["-c", "0.8", "--cov-mode", "2", "--alignment-type", "2", "-e", "0.01"]
        paths = (work / name for name in ("queries", "whole", "foldseek.m8", "tmp"))
        seconds, _ = cpu_seconds("foldseek", "easy-search", *paths, *options, *threads)
        hits = read_hits(work / "foldseek.m8", 1)
        report("Foldseek", seconds, hits, hits)


if __name__ == "__main__":
    main()
