#!/usr/bin/env python3
"""Trains and calibrates the ranking network, and writes host/ranking/coefficients.c. Needs NumPy, PyTorch and cc."""

import argparse
import textwrap
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from c_library import ROOT
from ranking_calibration import Calibration, calibrate
from ranking_evidence import Evidence, compile_evidence, gather
from ranking_examples import aligned_parts
from ranking_network import Network, train
from ranking_pairs import UNRELATED, Pairs, read_domains

Columns = TypeVar("Columns", Pairs, Evidence)
MADE_UP_WEIGHT = 0.3  # of fragments and loose chains: more, and small whole domains pass for pieces of large ones


def joined(parts: list[Columns]) -> Columns:
    return type(parts[0])(*(np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])))


def braced(values: Any) -> str:
    return "{" + ", ".join(map(braced, values)) + "}" if np.ndim(values) else f"{float(values):#.5g}F"


def definition(declaration: str, fields: dict[str, Any]) -> str:
    lines = (textwrap.indent(textwrap.fill(f".{name} = {braced(v)},", 116), "    ") for name, v in fields.items())
    return f"const {declaration} = {{\n" + "\n".join(lines) + "\n};\n"


def write_coefficients(path: Path, network: Network, bundled: Calibration, others: Calibration) -> None:
    """Matrices are by input, so that a row is added to all units at once."""
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    fields = {name: weights[name] for name in ("letter", "similarity")} | {"substitution": network.substitution.numpy()}
    for layer in ("match", "hidden", "out"):
        fields |= {layer: weights[f"{layer}.weight"].T, f"{layer}_bias": weights[f"{layer}.bias"]}
    parts = (
        "/* host/ranking/coefficients.c - written by models/train/fit_ranking.py. */\n"
        '#include "host/ranking/coefficients.h"\n\n// clang-format off',
        definition("meros_ranking_network meros_ranker", fields),
        definition("meros_calibration meros_bundled_calibration", vars(bundled)),
        definition("meros_calibration meros_general_calibration", vars(others)) + "// clang-format on\n",
    )
    path.write_text("\n".join(parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path, help="a database of CATH-labelled domains")
    parser.add_argument("splits", type=Path, help="a row for each domain: name, and train, valid or test")
    parser.add_argument("cache", type=Path, help="a folder that keeps the alignments, for this database alone")
    parser.add_argument("--meros", default=str(ROOT / "build/meros"))
    parser.add_argument("-t", "--threads", default="-1")
    arguments = parser.parse_args()

    domains = read_domains(arguments.database, arguments.splits)
    whole = len(domains)
    arguments.cache.mkdir(exist_ok=True)
    library = compile_evidence()
    parts = [*aligned_parts([arguments.meros, "-t", arguments.threads], domains, arguments.cache)]

    def examples(wanted: str) -> tuple[Pairs, Evidence]:
        chosen = [(pairs, table) for split, pairs, table in parts if split == wanted]
        return joined([p for p, _ in chosen]), joined([gather(library, domains, p, table) for p, table in chosen])

    pairs, evidence = examples("train")
    # Halfway back to all pairs. Trained on near neighbours alone, the network would unlearn what the cosine knows.
    weight = np.where(pairs.relation == UNRELATED, pairs.chance**-0.5, 1)
    weight *= np.where(pairs.query < whole, 1, MADE_UP_WEIGHT)
    network = train(evidence, pairs.relation, weight.astype(np.float32))
    pairs, evidence = examples("valid")
    logits = network.predict(evidence)
    bundled, others = (calibrate(logits, evidence.overall, pairs, with_cosine) for with_cosine in (True, False))
    write_coefficients(ROOT / "host/ranking/coefficients.c", network, bundled, others)


if __name__ == "__main__":
    main()
