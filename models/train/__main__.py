"""Trains meros's networks on labelled domains, and writes a folder for --weights. See docs/training.md."""

import argparse
import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

import embedder
import heads
import judges
import networks
import segmenter
from carving import Scored
from corpus import Database, Entry, Floats, is_full_code, of_split, read_set, read_splits
from fitting import DEVICE, Tensors
from shape import BUNDLED

PARTS = ("embedder", "heads", "segmenter", "judges")
NEW_RATE, FINE_TUNING_RATE = 1.5e-3, 1e-4
LONGEST_CHAIN = 2000  # PyTorch's form of the segmenter stores L x L numbers for each head


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python models/train", description=__doc__)
    add = parser.add_argument
    add("database", type=Path, help="a labelled meros database")
    add("out", type=Path, help="the folder to write, which must be new or empty")
    add("--only", nargs="+", choices=PARTS, help="what to train [all that there is data for]")
    add("--recipe", choices=("meros", "paper"), default="meros", help="the embedder's [%(default)s]")
    add("--minutes", type=float, default=10, help="for the embedder, and again for the segmenter [%(default)s]")
    add("--splits", type=Path, help="a table of name and train, valid or test [hold out a twelfth of the labels]")
    add("--chains", type=Path, help="a packed set of cut chains, in place of the database's")
    add("--predicted", type=Path, help="a packed set of predicted models with pLDDT, to teach disorder")
    add("--segmenter", type=Path, help="a segmenter.safetensors to go on from")
    add("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if not arguments.minutes > 0:
        parser.error("--minutes must be above 0")
    if arguments.only and "judges" in arguments.only and "segmenter" not in arguments.only and not arguments.segmenter:
        parser.error("judges belong to one segmenter: train it too, or give --segmenter")
    if arguments.out.exists() and any(arguments.out.iterdir()):
        parser.error(f"{arguments.out} is not empty")
    return arguments


def save(path: Path, tensors: Tensors, metadata: dict[str, str]) -> None:
    unfinished = path.with_suffix(".partial")
    save_file({name: t.detach().cpu().contiguous().clone() for name, t in tensors.items()}, unfinished, metadata)
    unfinished.rename(path)
    print(f"wrote {path}", flush=True)


def require_both_splits(entries: list[Entry], kind: str) -> None:
    counts = {split: len(of_split(entries, split)) for split in ("train", "valid")}
    print(f"{kind}: {counts['train']} to train on, {counts['valid']} held out", flush=True)
    if not all(counts.values()):
        raise ValueError(f"too few {kind}: some are needed to train on, and some to hold out")


def embed(tensors: Tensors, domains: list[Entry]) -> Floats:
    model = networks.Foldclass()
    model.load_state_dict(tensors)
    model.to(DEVICE)
    with torch.no_grad():
        return np.array([model(torch.tensor(d.ca, device=DEVICE)[None])[0].cpu().numpy() for d in domains], np.float32)


def train_on_domains(database: Database, rows: list[int], parts: set[str], arguments: argparse.Namespace) -> None:
    """Without a new embedder, the heads are for the database's own, which is copied beside them."""
    domains, path = [database.rows[row] for row in rows], arguments.out / "embedder.safetensors"
    if "embedder" in parts:
        recipe = embedder.train_as_published if arguments.recipe == "paper" else embedder.train
        save(path, recipe(of_split(domains, "train"), 60 * arguments.minutes), {"network": "foldclass"})
    else:
        shutil.copyfile(database.embedder, path)
    if "heads" in parts:
        torch.manual_seed(arguments.seed)
        tensors = load_file(path)
        embeddings = embed(tensors, domains) if "embedder" in parts else database.embeddings()[rows]
        save(arguments.out / "classifier.safetensors", *heads.train(domains, embeddings, tensors))


def train_on_chains(chains: list[Entry], models: list[Entry], parts: set[str], arguments: argparse.Namespace) -> None:
    """A segmenter always gets judges of its own."""
    model, shape = (
        segmenter.load_network(arguments.segmenter) if arguments.segmenter else (segmenter.new_network(), BUNDLED)
    )
    if "segmenter" in parts:
        rate = FINE_TUNING_RATE if arguments.segmenter else NEW_RATE
        segmenter.train(model, of_split(chains, "train"), models, 60 * arguments.minutes, rate)
    torch.manual_seed(arguments.seed)
    logits_of = partial(segmenter.logits_of, model)
    held_out = [Scored(chain, logits_of(chain)) for chain in of_split(chains, "valid")]
    tensors = judges.train(judges.views(of_split(chains, "train"), logits_of), held_out)
    save(arguments.out / "segmenter.safetensors", dict(model.state_dict()) | tensors, shape.metadata())


def main() -> None:
    arguments = parse_arguments()
    database = Database(arguments.database, read_splits(arguments.splits) if arguments.splits else None)
    rows = [i for i, row in enumerate(database.rows) if is_full_code(row.label) and row.split in ("train", "valid")]
    chains = read_set(arguments.chains) if arguments.chains else database.chains()
    chains = [chain for chain in chains if len(chain.ca) <= LONGEST_CHAIN]
    models = of_split(read_set(arguments.predicted), "train") if arguments.predicted else []
    parts = set(arguments.only or PARTS)
    if not arguments.only and not any(chain.domain.max() > 1 for chain in chains):
        print("no segmenter is trained, as no chain was cut in several domains")
        parts -= {"segmenter", "judges"}
    needs_domains, needs_chains = parts & {"embedder", "heads"}, parts & {"segmenter", "judges"}
    if needs_domains:
        require_both_splits([database.rows[row] for row in rows], "labelled domains")
    if needs_chains:
        require_both_splits(chains, "cut chains")

    print(f"training on {DEVICE}", flush=True)
    arguments.out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(arguments.seed)
    torch.set_flush_denormal(True)  # far attention weights would otherwise slow a CPU
    if needs_domains:
        train_on_domains(database, rows, parts, arguments)
    if needs_chains:
        train_on_chains(chains, models, parts, arguments)


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        sys.exit(f"models/train: {error}")
