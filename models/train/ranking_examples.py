"""The sets that the ranking network is trained and calibrated on."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ranking_pairs import Domain, Pairs, align, draw_pairs, draw_queries, fragment, loose_chain, write_structures

# For each split: the splits of its targets, whole queries, fragments, loose chains, draw_pairs' `near`, and parts.
PLAN = {"train": (("train",), 6000, 900, 150, 8, 4), "valid": (("train", "valid"), 1000, 250, 50, 20, 2)}


def aligned_parts(meros: list[str], domains: list[Domain], cache: Path) -> Iterator[tuple[str, Pairs, Path]]:
    """Adds made-up queries to the domains, and gives each part's split, pairs and table. Every other part is -f."""
    random, whole = np.random.default_rng(0), len(domains)
    queries = {}
    added: list[Domain] = []
    for split, (_, count, fragments, loose, _, _) in PLAN.items():
        first = whole + len(added)
        added += [fragment(domains[row], random) for row in draw_queries(domains, split, fragments, random)]
        added += [loose_chain(domains[row], random) for row in draw_queries(domains, split, loose, random)]
        made_up = np.arange(first, whole + len(added))
        queries[split] = random.permutation(np.concatenate([draw_queries(domains, split, count, random), made_up]))
    domains += added
    structures = cache / "structures"
    if not (cache / "added.npy").exists():
        write_structures(structures, domains)
        files = [structures / f"{index:07}.pdb" for index in range(whole, len(domains))]
        subprocess.run([meros[0], "embed", *meros[1:], *files, cache / "added"], check=True)
    for domain, embedding in zip(added, np.load(cache / "added.npy"), strict=True):
        domain.embedding = embedding / np.linalg.norm(embedding)
    for part in range(max(plan[-1] for plan in PLAN.values())):
        for split, (target_splits, *_, near, parts) in PLAN.items():
            if part < parts:
                targets = np.flatnonzero([domain.split in target_splits for domain in domains[:whole]])
                pairs = draw_pairs(domains, queries[split][part::parts], targets, near, random)
                table = cache / f"{split}{part}.tsv"
                align(meros, structures, pairs, table, fast=part % 2 == 0)
                yield split, pairs, table
