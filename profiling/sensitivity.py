#!/usr/bin/env python3
"""Searches a labelled set with meros, and with whichever of Foldseek, GTalign and TMalign are on the path.

Writes OUT/sensitivity.md and OUT/sensitivity.png. Searches that OUT already holds are not run again.
Needs NumPy and Matplotlib.
"""

import argparse
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from relatives import Labels, mean_and_interval
from searchers import Bench, Hits, Outcome, name_of, outcome_of, read_hits, searchers
from sets import from_npz, write_traces
from text_tables import markdown

PROBABILITY_EDGES = (0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1.01)
E_VALUES = (0.001, 0.01, 0.1, 1, 10)


@dataclass(frozen=True)
class Run:
    outcome: Outcome
    hits: Hits

    @property
    def name(self) -> str:
        return self.outcome.searcher.name


@dataclass(frozen=True)
class Report:
    labels: Labels
    queries: Sequence[str]
    runs: Sequence[Run]  # each of them covers the queries

    def interval(self, values: Sequence[float], queries: Sequence[str]) -> tuple[float, float, float]:
        return mean_and_interval(values, [self.labels.superfamily(query) for query in queries])

    def sensitivity(self, run: Run) -> list[tuple[float, float, float]]:
        """At each level, for the queries that have relatives at all of them."""
        queries = [query for query in self.queries if self.labels.relatives(query).all()]
        shares = [self.labels.sensitivity(query, run.hits.get(query, ())) for query in queries]
        return [self.interval(level, queries) for level in zip(*shares, strict=True)]

    def right(self, run: Run) -> list[bool]:
        return [self.labels.top_hit_is_right(query, run.hits.get(query, ())) for query in self.queries]

    def tables(self) -> Iterator[str]:
        eligible = sum(self.labels.relatives(query).all() for query in self.queries)
        yield f"## {len(self.queries)} queries, {eligible} of them with relatives at every level"
        header = ["method", *(self.labels.levels if eligible else ()), "top hit right", "CPU seconds a query"]
        yield markdown([*header, "queries a second"], map(self.row, self.runs))
        ours, peers = ([run for run in self.runs if run.name.startswith("meros") == own] for own in (True, False))
        if ours and peers:
            header = ["top hits of", "beside", "meros wrong", "the peer wrong"]
            header += ["only meros right", "only the peer right"]
            yield markdown(header, (self.duel(own, peer) for own in ours[:1] + ours[1:][-1:] for peer in peers))

    def row(self, run: Run) -> list[object]:
        measures, took = [*self.sensitivity(run), self.interval(self.right(run), self.queries)], run.outcome
        cells = [f"{mean:.3f} ({low:.2f}-{high:.2f})" for mean, low, high in measures]
        return [run.name, *cells, f"{took.cpu_seconds / took.queries:.3g}", f"{took.queries / took.seconds:.3g}"]

    def duel(self, ours: Run, peer: Run) -> list[object]:
        we, they = np.array(self.right(ours)), np.array(self.right(peer))
        return [ours.name, peer.name, (~we).sum(), (~they).sum(), (we & ~they).sum(), (they & ~we).sum()]


def calibration_tables(labels: Labels, outcome: Outcome) -> Iterator[str]:
    rows = [row for row in map(str.split, outcome.table.read_text().splitlines()) if row[0] != row[1]]
    query = np.array([row[0] for row in rows])
    beyond = np.array([labels.distance(*row[:2]) for row in rows]) - len(labels.levels)  # 0 for another fold
    p_superfamily, p_fold, evalue = np.array([row[2:] for row in rows], float).T
    yield f"## Calibration: {outcome.searcher.name}"

    def reliability(low: float, high: float) -> Iterator[object]:
        yield f"{low} to {min(high, 1)}"
        for said, is_true in ((p_superfamily, beyond < -1), (p_fold, beyond < 0)):
            inside = (said >= low) & (said < high)
            yield f"{is_true[inside].mean():.3f} of {inside.sum():,}" if inside.any() else ""

    bins = zip(PROBABILITY_EDGES, PROBABILITY_EDGES[1:], strict=False)
    yield markdown(["probability", "in the superfamily", "in the fold"], ([*reliability(*edges)] for edges in bins))

    def false_hits(limit: float) -> list[object]:
        false = query[(beyond == 0) & (evalue <= limit)]
        return [limit, f"{len(false) / outcome.queries:.3g}", f"{len(set(false)) / outcome.queries:.1%}"]

    yield markdown(["E-value up to", "hits of other folds, a query", "queries with any"], map(false_hits, E_VALUES))

    without = beyond >= -1
    best = [p_superfamily[without & (query == name)].max(initial=0) for name in np.unique(query)]
    shares = [f"{np.mean(np.array(best) >= least):.1%}" for least in (0.5, 0.9)]
    yield markdown(
        ["with the query's superfamily taken out", "0.5", "0.9"], [["queries with a `p_superfamily` over", *shares]]
    )


def plot(report: Report, path: Path) -> None:
    figure, axes = plt.subplots(1, len(report.labels.levels), figsize=(12, 4.2), sharex=True, layout="constrained")
    for index, series in enumerate(dict.fromkeys(run.outcome.searcher.series for run in report.runs)):
        runs = [run for run in report.runs if run.outcome.searcher.series == series]
        seconds = [run.outcome.cpu_seconds / run.outcome.queries for run in runs]
        style = ("o-" if len(runs) > 1 else "*sD^vPX"[index % 7], 10 if index == 0 else 6)
        for axis, level in zip(axes, zip(*map(report.sensitivity, runs), strict=True), strict=True):
            axis.plot(seconds, [mean for mean, _, _ in level], style[0], markersize=style[1], label=series)
    for axis, level_name in zip(axes, report.labels.levels, strict=True):
        axis.set(xscale="log", xlabel="CPU seconds a query", title=level_name)
        axis.xaxis.set_major_formatter("{x:g}")
        axis.xaxis.set_minor_formatter("")
        axis.grid(alpha=0.3)
    axes[0].set_ylabel("relatives before the first false hit")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=7, frameon=False)
    figure.suptitle(f"{len(report.queries)} queries against {len(report.labels.groups):,} domains")
    figure.savefig(path, dpi=110)


def read_set(path: Path, table: Path | None, out: Path) -> tuple[Path, list[list[str]]]:
    """The folder of structures, and each one's name, label and split."""
    if table:
        return path, [[*row.split("\t"), ""][:3] for row in table.read_text().splitlines() if row]
    structures, folder = from_npz(path), out / "structures"
    if not folder.exists():
        write_traces(folder, structures)
    return folder, [[structure.name, structure.label, structure.split] for structure in structures]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("set", type=Path, help="a folder with a file for each domain, or an .npz of the reference data")
    add("out", type=Path, help="a folder for the results")
    add("--labels", type=Path, help="for a folder: rows of name, SCOP or CATH code, and perhaps split")
    add("--split", help="take the queries from this split alone")
    add("--every-level", action="store_true", help="take only queries with relatives at every level")
    add("--queries", type=int, default=1000, help="most queries [%(default)s]")
    add("--slow-queries", type=int, default=100, help="of those, for Foldseek's TM mode [%(default)s]")
    add("--exhaustive-queries", type=int, default=10, help="of those, for GTalign and TMalign [%(default)s]")
    add("--candidates", type=int, nargs="*", default=[20, 100, 300, 1000], help="meros's curve %(default)s")
    add("--fast-candidates", type=int, nargs="*", default=[1000], help="the same with -f %(default)s")
    add("--only", default="", help="a regular expression for the methods to run")
    add("--meros", type=Path, default=Path(__file__).resolve().parents[1] / "build/meros")
    add("--database", type=Path, help="a meros database of the set, if there is one already")
    add("-d", "--device", default="auto")
    add("-t", "--threads", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    if arguments.set.is_dir() != bool(arguments.labels):
        parser.error("--labels goes with a folder, and a folder needs it")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    folder, rows = read_set(arguments.set.resolve(), arguments.labels, out)
    files = {name_of(file): file for file in folder.iterdir()}
    labels = Labels.of({name_of(name): code for name, code, _ in rows if name_of(name) in files})
    if unlabelled := files.keys() - labels.groups.keys():
        raise SystemExit(f"{len(unlabelled)} files have no label, such as {files[min(unlabelled)]}")
    pool = sorted(
        name_of(name) for name, _, split in rows if name_of(name) in files and arguments.split in (None, split)
    )
    pool = [
        q for q in pool if labels.relatives(q)[:-1].any() and (labels.relatives(q).all() or not arguments.every_level)
    ]
    queries = [pool[at] for at in np.random.default_rng(0).permutation(len(pool))[: arguments.queries]]
    if not queries:
        raise SystemExit("no query has a relative in its superfamily")

    bench = Bench(folder, out, arguments.meros, arguments.database, arguments.device, arguments.threads)
    runs = []
    for searcher in searchers(arguments.candidates, arguments.fast_candidates):
        count = (arguments.queries, arguments.slow_queries, arguments.exhaustive_queries)[searcher.cost]
        if count and re.search(arguments.only, searcher.name):
            print(searcher.name, flush=True)
            outcome = outcome_of(searcher, bench, [files[query] for query in queries[:count]])
            runs.append(Run(outcome, read_hits(outcome.table)))

    sizes = sorted({run.outcome.queries for run in runs}, reverse=True)
    reports = [Report(labels, queries[:size], [run for run in runs if run.outcome.queries >= size]) for size in sizes]
    parts = [table for report in reports for table in report.tables()]
    if ours := [run.outcome for run in runs if run.name.startswith("meros")]:
        parts += calibration_tables(labels, ours[-1])
    (out / "sensitivity.md").write_text(text := "\n\n".join(parts) + "\n")
    print(text)
    for report, suffix in zip(reports, ["", *(f"-{size}" for size in sizes[1:])], strict=False):
        if any(labels.relatives(query).all() for query in report.queries):
            plot(report, out / f"sensitivity{suffix}.png")


if __name__ == "__main__":
    main()
