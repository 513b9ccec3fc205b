"""A moment's training on made-up chains gives a folder that meros runs, with the answers that PyTorch gives."""

import importlib.util
import runpy
import sys
import unittest
from pathlib import Path
from unittest import mock

import numpy as np

import network_commands as commands
import sets
import support
from reference import cases
from structures import write

if missing := [name for name in ("torch", "scipy", "safetensors") if not importlib.util.find_spec(name)]:
    support.skip(f"this Python lacks {', '.join(missing)}")

import torch
import torch.nn.functional as F
from safetensors import safe_open
from safetensors.torch import load_file

import networks
import tiled_embedder

tiled_embedder.TILES, tiled_embedder.BLOCKS = 32, 16  # a batch of a few domains

TRAIN = Path(__file__).parents[2] / "models/train"
LENGTH, LABELS = 60, ("1.10.8.10", "2.60.40.10")


class Training(unittest.TestCase):
    def setUp(self):
        self.folder = support.scratch(self)
        self.chains = [cases.chain(LENGTH, seed)._replace(name=f"c{seed}") for seed in range(6)]
        names = [chain.name for chain in self.chains]
        cuts = write(self.folder / "cuts.tsv", "".join(f"{name}\t1-32,33-{LENGTH}\n" for name in names))
        labels = "".join(f"{name}_merizo_0{d + 1}\t{LABELS[d]}\n" for name in names for d in range(2))
        write(self.folder / "splits.tsv", "".join(f"{name}\t{'valid' if name > 'c3' else 'train'}\n" for name in names))
        self.inputs = sets.write_traces(self.folder / "in", self.chains)
        options = "--choppings", cuts, "--labels", write(self.folder / "labels.tsv", labels)
        support.meros("createdb", *options, self.inputs, self.folder / "db")

    def train(self, *options):
        words = [self.folder / "db", self.folder / "out", "--splits", self.folder / "splits.tsv", "--minutes", 1e-6]
        with mock.patch.object(sys, "argv", ["train", *map(str, words), *map(str, options)]):
            runpy.run_path(str(TRAIN), run_name="__main__")
        return self.folder / "out"

    def test_everything(self):
        weights = self.train()
        _, confidence = commands.segment(self, self.chains, "--weights", weights)
        self.assertTrue(((confidence >= 0) & (confidence <= 1)).all())

        embeddings = torch.tensor(commands.embed(self, self.chains, "--weights", weights)).float()
        heads = load_file(weights / "classifier.safetensors")
        with safe_open(weights / "classifier.safetensors", "pt") as file:
            topologies = file.metadata()["topologies"].split()
        most, best = (logits := F.linear(F.normalize(embeddings), heads["heads.0.weight"], heads["heads.0.bias"])).max(
            1
        )
        odds_against = 1 / logits.softmax(1).amax(1) - 1 + 1e-4
        features = torch.stack((-odds_against.log(), most, torch.full_like(most, np.log(LENGTH))), 1)
        want = F.linear(features, heads["confidence.0.weight"], heads["confidence.0.bias"]).sigmoid()[:, 0]
        rows = support.table(support.meros("classify", "--weights", weights, self.inputs).stdout)
        self.assertEqual([row["topology"] for row in rows], [topologies[t] for t in best])
        np.testing.assert_allclose([float(row["confidence"]) for row in rows], want, atol=0.01)

    def test_the_papers_recipe(self):
        weights = self.train("--only", "embedder", "--recipe", "paper")
        self.assertEqual([path.name for path in weights.iterdir()], ["embedder.safetensors"])
        self.assertTrue(np.isfinite(commands.embed(self, self.chains, "--weights", weights)).all())
        with self.assertRaises(SystemExit):
            self.train()

    def test_the_tiled_embedder_exports_itself(self):
        torch.manual_seed(0)
        tiled, plain, ca = tiled_embedder.Embedder(), networks.Foldclass(), self.chains[0].ca
        plain.load_state_dict(tiled.export())
        batch = next(tiled_embedder.pack((0, ca) for _ in range(10**4)))
        with torch.no_grad():
            got, want = tiled({name: torch.tensor(a) for name, a in batch.items()})[0], plain(torch.tensor(ca)[None])[0]
        self.assertLess((got - want).norm() / want.norm(), 2**-7)  # the tiles multiply in bf16


if __name__ == "__main__":
    support.main()
