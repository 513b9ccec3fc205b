#!/usr/bin/env python3
"""Fits the confidence of `meros annotate`, and writes host/annotate/coefficients.h.

    PYTHONPATH=profiling models/train/fit_calls.py DATA DB WORK

DATA holds cath.npz, chains.npz and afdb.npz, and DB is cath.npz as a labelled database. One search of the `valid`
queries, kept in the folder WORK, stands for many: leaving candidates out makes a database without the query's
superfamily, without its fold, or with few domains. No `test` domain is a query or a target.
"""

import argparse
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import sets
from annotation_trials import DECOYS, Trial, draw_trials, residues_of, write_trials
from c_library import ROOT
from call_features import Vote, features, packing_of
from corpus import node
from text_tables import read_rows

CANDIDATES, FIRST_STEP = 100, 20
COLUMNS = "query,emb_rank,target,q_tm,t_tm,p_superfamily,p_fold,seq_id"
LEVELS = {"topology": 3, "superfamily": 4}
Floats = NDArray[np.float64]


class Piece(NamedTuple):
    trial: Trial
    residues: NDArray[np.bool_]
    votes: list[Vote]  # best first


def search(meros: Path, database: Path, work: Path, trials: Sequence[Trial], codes: dict[str, str]) -> list[Piece]:
    if not (work / "decoys_search.tsv").exists():
        work.mkdir(parents=True)
        (work / "targets").write_text("".join(f"{name}\n" for name in codes))
        cut, decoys = write_trials(work, trials)
        options = ["--target-list", work / "targets", "-k", CANDIDATES, "--candidates", CANDIDATES, "-m", 0, "-c", 0]
        for command in (
            ["easy-search", "--length_conditional_iterate", "--format", f"{COLUMNS},chopping", cut, database, cut],
            ["search", "--format", COLUMNS, decoys, database, decoys],
        ):
            subprocess.run(list(map(str, [meros, *command, work, *options, "--output_headers"])), check=True)
    return pieces_of(read_rows(work / "cut_search.tsv") + read_rows(work / "decoys_search.tsv"), trials, codes)


def pieces_of(hits: Sequence[dict[str, str]], trials: Sequence[Trial], codes: dict[str, str]) -> list[Piece]:
    by_query = defaultdict(list)
    for row in hits:
        by_query[row["query"]].append(row)
    by_name, pieces = {trial.structure.name: trial for trial in trials}, []
    for query, rows in by_query.items():
        trial = by_name[query.split("_merizo_")[0]]
        residues = residues_of(rows[0].get("chopping", f"1-{len(trial.domain)}"), len(trial.domain))
        votes = [
            Vote(int(r["emb_rank"]), r["target"], codes[r["target"]], *(float(r[c]) for c in COLUMNS.split(",")[3:]))
            for r in rows
        ]
        pieces.append(Piece(trial, residues, votes))
    return pieces


def databases(piece: Piece, rng: np.random.Generator) -> Iterator[tuple[float, list[Vote]]]:
    """The votes under each, with a weight. With the queries that never had one, half the weight has no relative."""
    trial = piece.trial
    others = [vote for vote in piece.votes if vote.target[:4] != trial.source[:4]]
    own = [set(trial.code_shares(piece.residues, depth)) for depth in (3, 4)]
    for weight, votes in (
        (0.1, piece.votes),
        (0.5, others),
        (0.25, [vote for vote in others if vote.code not in own[1]]),
        (0.15, [vote for vote in others if node(vote.code, 3) not in own[0]]),
    ):
        first_step = set(sorted(vote.nearness for vote in votes)[:FIRST_STEP])
        weight *= 0.5 if trial.kind in DECOYS else 1
        yield 0.4 * weight, votes
        yield 0.4 * weight, [vote for vote in votes if vote.nearness in first_step]
        yield 0.2 * weight, [vote for vote in votes if rng.random() < 0.1]


def logistic_regression(x: Floats, y: Floats, weights: Floats) -> Floats:
    """Newton's method, with a weak prior on all but the constant."""
    coefficients, prior = np.zeros(x.shape[1]), np.diag([0.0] + [0.05] * (x.shape[1] - 1))
    for _ in range(30):
        p = 1 / (1 + np.exp(-x @ coefficients))
        gradient = x.T @ (weights * (y - p)) - prior @ coefficients
        coefficients += np.linalg.solve((x.T * weights * p * (1 - p)) @ x + prior, gradient)
    return coefficients


def fit(pieces: Sequence[Piece]) -> list[Floats]:
    rng = np.random.default_rng(0)
    cases = []
    for piece in pieces:
        ca = piece.trial.structure.ca[piece.residues]
        packing = packing_of(ca)
        for weight, votes in databases(piece, rng):
            if votes:
                cases.append((piece, votes[0].code, weight, features(votes, len(ca), packing)))
    weights, fitted = np.array([case[2] for case in cases]), []
    for index, (level, depth) in enumerate(LEVELS.items()):
        x = np.array([case[3][index] for case in cases], float)
        y = np.array([p.trial.is_right(p.residues, node(code, depth)) for p, code, *_ in cases], float)
        fitted.append(logistic_regression(x, y, weights))
        is_sure = x @ fitted[-1] >= np.log(9)
        right = np.average(y[is_sure], weights=weights[is_sure])
        found = np.average(is_sure, weights=weights * y)
        print(f"{level}: {right:.1%} of sure calls are right, and {found:.1%} of right calls are sure")
    return fitted


def write_header(fitted: Sequence[Floats]) -> None:
    rows = "".join(f"    {{{', '.join(f'{value:.4f}F' for value in row)}}},\n" for row in fitted)
    (ROOT / "host/annotate/coefficients.h").write_text(
        "/* host/annotate/coefficients.h - written by models/train/fit_calls.py: topology, then superfamily. */\n"
        "#ifndef MEROS_CALL_COEFFICIENTS_H\n#define MEROS_CALL_COEFFICIENTS_H\n"
        '#include "host/annotate/calls.h"\n\n'
        "/* clang-format off */\n"
        f"static const float meros_call_coefficients[][MEROS_CALL_FEATURES] = {{\n{rows}}};\n\n#endif\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("data", "database", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--meros", type=Path, default=ROOT / "build/meros")
    options = parser.parse_args()
    cath = sets.from_npz(options.data / "cath.npz")
    held_out = {structure.label for structure in cath if structure.split == "test"}
    trials = [t for t in draw_trials(options.data, cath, "valid", 330, 720) if held_out.isdisjoint(t.codes)]
    codes = {structure.name: structure.label for structure in cath if structure.split != "test"}
    pieces = search(options.meros, options.database, options.work, trials, codes)
    write_header(fit([piece for piece in pieces if piece.trial.is_known(piece.residues)]))


if __name__ == "__main__":
    main()
