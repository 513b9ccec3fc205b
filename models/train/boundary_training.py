"""Trains the boundary predictor on a set of cut chains, and writes a folder for --weights. See docs/boundaries.md."""

import argparse
import tempfile
from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import save_file
from torch import nn

from boundary_data import NEAR, FinderExample, Inputs
from boundary_finder import has_template, new_finder, train_finder, train_judge, with_profile
from boundary_networks import CLASSES, CLUES, WINDOW, Finder
from boundary_reader import train_reader
from boundary_scores import Prediction, merit, predict
from fitting import Tensors
from sets import Structure, from_npz
from template_sets import domains_of, true_cuts, write_templates

READER_STEPS, FINDER_STEPS, REFINING_STEPS = 1700, 1500, 600
# For each limit on identity, the share of an epoch's chains whose templates the judge sees, and the finder.
JUDGED = {0.25: 0.08, 0.95: 0.04}
FOUND = {0.25: 0.4, 0.4: 0.1, 0.95: 0.22, 1.0: 0.03}
FUSED = {0.95: 0.04, 1.0: 0.04}
LOWEST_CHANCE = 0.1


def scoped(scope: str, network: nn.Module) -> Tensors:
    return {f"{scope}.{name}": tensor for name, tensor in network.state_dict().items()}


def fused(first: Structure, second: Structure) -> Structure:
    """The finder's examples need no true coordinates."""
    earlier, later = domains_of(first), domains_of(second)
    domain = np.concatenate([earlier, np.where(later > 0, later + earlier.max(), 0)]).astype(np.uint8)
    return Structure("fused", first.sequence + second.sequence, np.concatenate([first.ca, second.ca]), domain=domain)


def best_cutting(chains: Sequence[Structure], predictions: Sequence[Prediction]) -> tuple[float, float]:
    """From predictions with the lowest thresholds, of which higher ones keep a part."""
    expected = [sum(p.probability) / (2 * NEAR) for p in predictions]

    def merit_of(thresholds: tuple[float, float]) -> float:
        said = [
            [cut for cut, chance in zip(p.cuts, p.chances, strict=True) if chance >= thresholds[1]]
            if total >= thresholds[0]
            else []
            for p, total in zip(predictions, expected, strict=True)
        ]
        return merit(chains, said)

    return max(product(np.arange(0.1, 1.5, 0.1).tolist(), np.arange(LOWEST_CHANCE, 0.6, 0.025).tolist()), key=merit_of)


class Training:
    """Each step needs those before it. Training has only `train` chains as templates; tuning has `valid` ones too."""

    def __init__(self, chains: Sequence[Structure], build: Path, work: Path) -> None:
        self.meros, self.work, self.inputs = build / "meros", work, Inputs(build / "boundary_inputs", work)
        self.train, self.valid = (
            [chain for chain in chains if chain.split == split and len(chain.ca) <= WINDOW]
            for split in ("train", "valid")
        )
        self.train_templates = write_templates(work / "train", self.train)
        self.valid_templates = write_templates(work / "valid", self.train + self.valid)
        alike = Counter(chain.label for chain in self.train)  # common architectures would be learned by heart
        self.chance: NDArray[np.float64] = np.array([min(1, (2 / alike[chain.label]) ** 0.75) for chain in self.train])
        self.random = np.random.default_rng(0)
        self.tensors: Tensors = {  # until it is trained, the judge takes every template
            "judge.0.weight": torch.zeros(1, CLUES),
            "judge.0.bias": torch.ones(1),
            "cutting": torch.tensor([0, LOWEST_CHANCE] * 2),
            **scoped("finder", Finder()),
        }

    def save(self, folder: Path) -> Path:
        path = folder / "boundaries.safetensors"
        save_file({name: tensor.detach().contiguous().clone() for name, tensor in self.tensors.items()}, path)
        return path

    def draw(self, share: float) -> list[Structure]:
        """Chains of several domains are the more telling, and are drawn twice as often."""
        chance = share * self.chance * [4 / 3 if true_cuts(chain) else 2 / 3 for chain in self.train]
        return [self.train[i] for i in np.flatnonzero(self.random.random(len(chance)) < chance)]

    def fit_reader(self) -> None:
        train = self.inputs.for_reader(self.train)
        reader = train_reader(train, self.chance, self.inputs.for_reader(self.valid), READER_STEPS)
        counts = torch.cat([example.classes for example in train]).flatten().bincount()[: sum(CLASSES)]
        self.tensors |= scoped("reader", reader) | {"separation_logit": reader.separation_logits()}
        self.tensors["class_share"] = torch.cat([kind / kind.sum() for kind in counts.split(CLASSES)])
        del self.tensors["reader.separation"]

    def fit_judge(self) -> None:
        weights = self.save(self.work)
        seen = [
            self.inputs.for_judge(self.draw(share), weights, self.train_templates, identity)
            for identity, share in JUDGED.items()
        ]
        _, clues, targets = map(torch.cat, zip(*seen, strict=True))
        self.tensors |= train_judge(clues, targets).export("judge")

    def finder_examples(self) -> list[FinderExample]:
        weights = self.save(self.work)
        examples = self.inputs.for_finder(self.draw(0.7), weights)
        for identity, share in FOUND.items():
            drawn = self.draw(share)
            found = self.inputs.for_finder(drawn, weights, self.train_templates, identity)
            examples += found
            if identity == 0.95:
                examples += map(with_profile, self.inputs.for_finder(drawn[::2], weights), found[::2])
        return examples

    def fused_examples(self) -> list[FinderExample]:
        """Few chains of the PDB are made of parts that are each known alone, as long proteins are."""
        weights, examples = self.save(self.work), []
        for identity, share in FUSED.items():
            drawn = self.draw(share)
            parts = [drawn[i] for i in self.random.permutation(len(drawn))]
            chains = [
                fused(a, b) for a, b in zip(parts[::2], parts[1::2], strict=False) if len(a.ca) + len(b.ca) <= WINDOW
            ]
            examples += self.inputs.for_finder(chains, weights, self.train_templates, identity)
        return examples

    def refine_finder(self, finder: Finder, examples: Sequence[FinderExample]) -> None:
        chance = [1 if has_template(example) else 0.3 for example in examples]
        train_finder(finder, examples, chance, REFINING_STEPS, 2.5e-3)
        self.tensors |= scoped("finder", finder)

    def tune_cutting(self) -> None:
        self.tensors["cutting"] = torch.tensor([0, LOWEST_CHANCE] * 2)
        options = ["--weights", self.save(self.work).parent]
        alone = best_cutting(self.valid, predict(self.meros, self.work, self.valid, *options))
        options += ["--templates", self.valid_templates, "--max-identity"]
        helped = [
            pair
            for identity in (0.25, 0.95)
            for pair in zip(self.valid, predict(self.meros, self.work, self.valid, *options, identity), strict=True)
            if pair[1].has_template
        ]
        self.tensors["cutting"] = torch.tensor([*alone, *best_cutting(*zip(*helped, strict=True))])
        print("  thresholds:", self.tensors["cutting"].numpy().round(3), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chains", type=Path, help="a packed set of cut chains, with splits")
    parser.add_argument("out", type=Path, help="the folder to write, which must be new")
    parser.add_argument("--build", type=Path, default=Path("build"), help="with meros and boundary_inputs")
    parser.add_argument("--without-shortcuts", type=Path, metavar="FOLDER", help="also train a finder without them")
    given = parser.parse_args()
    outs = {given.out: True} | ({given.without_shortcuts: False} if given.without_shortcuts else {})
    for folder in outs:
        folder.mkdir()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    with tempfile.TemporaryDirectory() as work:
        training = Training(from_npz(given.chains), given.build, Path(work))
        training.fit_reader()
        training.fit_judge()
        examples, fusions = training.finder_examples(), training.fused_examples()
        for folder, has_shortcuts in outs.items():
            finder = new_finder(has_shortcuts)
            train_finder(finder, examples, [1] * len(examples), FINDER_STEPS, 4e-3)
            training.refine_finder(finder, examples + fusions)
            training.tune_cutting()
            print("wrote", training.save(folder), flush=True)


if __name__ == "__main__":
    main()
