#!/usr/bin/env python3
"""How often `meros annotate` is right, when half of the queries have no relative in the database.

DB is cath.npz as a labelled database. The queries' own PDB entries are left out of it, and so are whole superfamilies.
"""

import argparse
import random
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import sets
from annotation_trials import DECOYS, Trial, draw_trials, residues_of, write_trials
from corpus import node
from relatives import mean_and_interval
from sets import Structure
from text_tables import read_rows

HERE = Path(__file__).resolve().parent
SURE = 0.9


class Outcome(NamedTuple):
    measure: str
    superfamily: str  # what the bootstrap draws
    value: float


def choose_targets(cath: Sequence[Structure], trials: Sequence[Trial], split: str) -> list[Structure]:
    entries = {trial.source[:4] for trial in trials}
    targets = [s for s in cath if s.name[:4] not in entries and (split == "test" or s.split != "test")]
    queries = Counter(code for trial in trials if trial.kind not in DECOYS for code in trial.codes)
    present = sorted({s.label for s in targets} & set(queries))
    random.Random(0).shuffle(present)
    excess, hidden = sum(queries[code] for code in present) - queries.total() // 2, set()
    for code in present:
        if queries[code] <= excess:
            hidden.add(code)
            excess -= queries[code]
    return [s for s in targets if s.label not in hidden]


def judge(trial: Trial, rows: Sequence[dict[str, str]], known: set[str]) -> list[Outcome]:
    """`known` has the database's codes at every depth."""
    outcomes, depths, called = [], defaultdict(list), set()
    pieces = [(row, residues_of(row["chopping"], len(trial.domain))) for row in rows if row["chopping"]]
    for row, residues in pieces:
        if not trial.is_known(residues):
            continue
        number, depth = trial.main_domain(residues), row["cath"].count(".") + 1
        code, is_sure = trial.codes[number - 1], bool(row["cath"]) and float(row["confidence"]) >= SURE
        is_right = is_sure and trial.is_right(residues, row["cath"])
        depths[number].append(depth * is_right)
        called |= {number} if row["cath"] else set()
        if is_sure:
            outcomes.append(Outcome("sure calls that are right", code, is_right))
            outcomes.append(
                Outcome(f"sure calls that are right: of a {'fold' if depth == 3 else 'superfamily'}", code, is_right)
            )
        if trial.kind in DECOYS:
            outcomes.append(Outcome(f"decoys with a wrong sure call: {trial.kind}", code, is_sure and not is_right))
    for number, code in enumerate([] if trial.kind in DECOYS else trial.codes, 1):
        deepest, inside = max(depths[number], default=0), trial.domain == number
        if code in known:
            outcomes.append(Outcome("with a relative: a right sure call of fold or superfamily", code, deepest >= 3))
            outcomes.append(Outcome("with a relative: a right sure call of superfamily", code, deepest == 4))
        elif node(code, 3) in known:
            outcomes.append(Outcome("with the fold alone: a right sure call of fold", code, deepest == 3))
        else:
            outcomes.append(Outcome("with a new fold: no call at all", code, number not in called))
        if trial.kind == "chain":
            overlap = max(((inside & cut).sum() / (inside | cut).sum() for _, cut in pieces), default=0)
            outcomes.append(Outcome("IoU of the chains' domains", code, overlap))
    return outcomes


def print_table(outcomes: Sequence[Outcome]) -> None:
    print("| measure | of | mean | 95% interval |\n| --- | --- | --- | --- |")
    for measure in sorted({outcome.measure for outcome in outcomes}):
        own = [outcome for outcome in outcomes if outcome.measure == measure]
        mean, low, high = mean_and_interval([o.value for o in own], [o.superfamily for o in own])
        print(f"| {measure} | {len(own)} | {mean:.3f} | {low:.3f} to {high:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("database", type=Path, metavar="DB")
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--chains", type=int, default=129)
    parser.add_argument("--domains", type=int, default=360)
    parser.add_argument("--keep", type=Path, help="a new folder for the queries and their tables")
    parser.add_argument("--meros", type=Path, default=HERE.parent / "build/meros")
    parser.add_argument("--shared", type=Path, default=HERE.parents[1] / "shared", help="the reference data")
    options, passed_on = parser.parse_known_args()
    cath = sets.from_npz(options.shared / "data/cath.npz")
    trials = draw_trials(options.shared / "data", cath, options.split, options.chains, options.domains)
    if options.split != "test":
        held_out = {s.label for s in cath if s.split == "test"}
        trials = [trial for trial in trials if held_out.isdisjoint(trial.codes)]
    targets = choose_targets(cath, trials, options.split)
    rows = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        work = options.keep or Path(scratch)
        work.mkdir(exist_ok=not options.keep)
        (work / "targets").write_text("".join(f"{s.name}\n" for s in targets))
        for folder, flags in zip(write_trials(work, trials), ([], ["--no-segment"]), strict=True):
            command = [options.meros, "annotate", *flags, *passed_on, "--target-list", work / "targets"]
            subprocess.run([*command, folder, options.database, folder], check=True)
            for row in read_rows(Path(f"{folder}_domains.tsv")):
                rows[row["chain"]].append(row)
    known = {node(s.label, depth) for s in targets for depth in (3, 4)}
    print_table([outcome for trial in trials for outcome in judge(trial, rows[trial.structure.name], known)])


if __name__ == "__main__":
    main()
