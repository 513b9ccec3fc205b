#!/usr/bin/env python3
"""Measures `meros boundaries` through the command line, and prints the tables of boundaries.md."""

import argparse
import json
import shutil
import tempfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np

from boundary_scores import Counts, Prediction, cut_counts, merit, predict, scores, whole_counts
from cpu_time import cpu_seconds_and_peak
from sets import Structure, from_npz
from template_sets import true_cuts, write_fasta, write_templates
from text_tables import markdown

IDENTITIES = (0.25, 0.95)
RESAMPLINGS = 10000


def resampled(count: int) -> Counts:
    return np.random.default_rng(0).integers(count, size=(RESAMPLINGS, count))


def with_interval(value: float, samples: Sequence[float], form: str = ".3f") -> str:
    low, high = np.percentile(samples, [2.5, 97.5])
    return f"{value:{form}} ({low:{form}} to {high:{form}})"


def figures(counts: Counts) -> list[str]:
    """Recall, precision and F1, with 95% intervals from resampling the chains."""
    return list(map(with_interval, scores(counts), scores(counts[resampled(len(counts))]).T))


def gain(counts: Counts, other: Counts) -> str:
    """In points of F1, on the same resamplings of both."""
    again = resampled(len(counts))
    samples = scores(counts[again])[:, 2] - scores(other[again])[:, 2]
    return with_interval(100 * (scores(counts)[2] - scores(other)[2]), list(100 * samples), "+.1f")


def print_table(header: str, rows: Sequence[Sequence[object]]) -> None:
    print("", markdown(header.split("; "), rows), sep="\n")


def peaks(average: Sequence[float], width: int, least: float) -> list[int]:
    """The baseline's cuts: where the templates' average, summed over a width, is highest within 20 residues."""
    summed = np.convolve(average, np.ones(width))[width // 2 - 1 :][: len(average)] / 10
    centred = summed + 0.01 * np.convolve(average, np.bartlett(width))[width // 2 - 1 :][: len(average)]
    cuts = []
    while summed[cut := int(centred.argmax())] >= least and centred[cut] > 0:
        cuts.append(cut)
        centred[max(cut - 20, 0) : cut + 21] = 0
    return cuts


class Benchmark:
    def __init__(self, given: argparse.Namespace, work: Path) -> None:
        self.given, self.work, self.chains = given, work, from_npz(given.chains)
        self.test, self.valid = ([c for c in self.chains if c.split == split] for split in ("test", "valid"))
        self.templates = write_templates(work / "all", self.chains)

    def run(self, chains: Sequence[Structure], *options: object) -> list[Prediction]:
        return predict(self.given.build / "meros", self.work, chains, "-d", self.given.devices, *options)

    def accuracy(self) -> None:
        tuning = write_templates(self.work / "tuning", [c for c in self.chains if c.split != "test"])
        true = [true_cuts(chain) for chain in self.test]
        evenly = [np.linspace(0, len(c.ca), max(2, round(len(c.ca) / 150)) + 1)[1:-1].round() for c in self.test]
        cuts = [["none: even pieces of about 150", len(true), 20, *figures(cut_counts(true, list(map(list, evenly))))]]
        wholes, comparisons = [], []
        for identity in (None, *IDENTITIES):
            name = f"up to {identity:.0%}" if identity else "none"
            limit = ["--max-identity", identity, "--templates"]
            options = [*limit, self.templates] if identity else []
            found, on_valid = (
                self.run(self.test, *options),
                self.run(self.valid, *([*limit, tuning] if identity else [])),
            )
            counted = np.array([p.has_template or not identity for p in found])
            counts = {within: cut_counts(true, [p.cuts for p in found], within) for within in (20, 8)}
            cuts += [[name, counted.sum(), within, *figures(each[counted])] for within, each in counts.items()]
            if not counted.all():
                cuts.append([f"{name}, all queries", len(true), 20, *figures(counts[20])])
            valid_counts = cut_counts([true_cuts(c) for c in self.valid], [p.cuts for p in on_valid])
            wholes.append([name, *figures(whole_counts(valid_counts))[:2], figures(valid_counts)[2]])
            if identity:
                other = cut_counts(true, self.baseline(found, on_valid))[counted]
                comparisons.append(
                    [name, "the templates' average", figures(other)[2], gain(counts[20][counted], other)]
                )
            if self.given.without_shortcuts:
                plain = self.run(self.test, "--weights", self.given.without_shortcuts, *options)
                other = cut_counts(true, [p.cuts for p in plain])[counted]
                comparisons.append([name, "no shortcuts", figures(other)[2], gain(counts[20][counted], other)])
        print_table("templates; queries; within; recall; precision; F1", cuts)
        print_table("templates; single-domain recall; single-domain precision; F1 of cuts", wholes)
        print_table("templates; compared with; its F1; our gain, in points", comparisons)

    def baseline(self, found: Sequence[Prediction], on_valid: Sequence[Prediction]) -> list[list[int]]:
        """Tuned on `valid` as the network's thresholds were."""
        chains = [chain for chain, p in zip(self.valid, on_valid, strict=True) if p.has_template]
        averages = [p.template_average for p in on_valid if p.has_template]
        choices = product((10, 20, 30), np.arange(0.1, 0.8, 0.1).tolist())
        best = max(choices, key=lambda choice: merit(chains, [peaks(average, *choice) for average in averages]))
        return [peaks(p.template_average, *best) for p in found]

    def timed(self, case: str, chains: Sequence[Structure], *options: object) -> list[object]:
        fasta = write_fasta(self.work / "timed.fasta", chains)
        command = [self.given.build / "meros", "boundaries", "-d", self.given.devices, "-t", 1, *options]
        seconds, peak = cpu_seconds_and_peak([*command, fasta, self.work / "timed"])
        residues = sum(len(chain.sequence) for chain in chains)
        rates = (f"{len(chains) / seconds:,.1f}", f"{residues / seconds:,.0f}")
        return [case, f"{len(chains):,}", f"{seconds:.2f}", *rates, peak >> 20]

    def speed(self) -> None:
        """The large library is the set many times over, with a third of the residues of each copy changed."""
        random = np.random.default_rng(0)
        letters = "".join(chain.sequence for chain in self.chains)
        long = [[self.test[0]._replace(name="long", sequence=letters[:length])] for length in (35000, 100000)]
        rows = [self.timed("ab initio", self.test[:1]), self.timed("ab initio", self.chains[::6])]
        rows += [self.timed(f"ab initio, {len(one[0].sequence):,} residues", one) for one in long]
        libraries = {"12,009 chains": self.templates}
        if self.given.copies:
            codes = np.frombuffer(letters.encode(), np.uint8)
            for copy in range(self.given.copies):
                folder = shutil.copytree(self.templates.parent, self.work / f"copy{copy}")
                own = np.fromfile(folder / "sdf", np.uint8)
                np.where(random.random(len(own)) < 1 / 3, random.choice(codes, len(own)), own).tofile(folder / "sdf")
                manifest = json.loads((folder / "db.json").read_text())
                for file in manifest["files"].values():  # or the copies would be taken for one database
                    file["xxh3"] = str(copy) if file["bytes"] else file["xxh3"]
                (folder / "db.json").write_text(json.dumps(manifest))
            domains = self.given.copies * (self.templates.parent / "lengths").stat().st_size // 4
            names = ",".join(f"{self.work}/copy{copy}/db" for copy in range(self.given.copies))
            libraries[f"{domains:,} domains"] = Path(names)
        for name, library in libraries.items():
            some = self.test if library == self.templates else self.test[::12]
            rows += [self.timed(name, chains, "--templates", library) for chains in (self.test[:1], some)]
        rows.append(self.timed("12,009 chains, 35,000 residues", long[0], "--templates", self.templates))
        print_table("case; sequences; CPU seconds; sequences a second; residues a second; MiB", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("accuracy", "speed"))
    parser.add_argument("chains", type=Path, help="a packed set of cut chains, with splits")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    parser.add_argument("--devices", default="cpu")
    parser.add_argument("--without-shortcuts", type=Path, metavar="FOLDER", help="weights that were trained so")
    parser.add_argument("--copies", type=int, default=26, help="of the set, in the large library [%(default)s]")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        getattr(Benchmark(given, Path(work)), given.what)()


if __name__ == "__main__":
    main()
