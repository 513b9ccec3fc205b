"""The networks against their PyTorch definitions, on made-up chains; see tests/reference."""

import subprocess
import unittest
from pathlib import Path

import numpy as np

import network_commands
import seeded
import sets
import support
from reference import cases
from support import DEVICE

ANSWERS = np.load(Path(cases.__file__).with_name("answers.npz"))


class ReferenceNetworks(unittest.TestCase):
    def setUp(self):
        self.folder = support.scratch(self)

    def probe(self, what, structures, files, dtype):
        sets.pack(self.folder / "set", structures)
        command = [Path(support.MEROS).with_name("probe"), DEVICE, "0", what, self.folder / "set", *files]
        return np.frombuffer(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout, dtype)

    def check_logits(self, name, shape, lengths, frames="trace"):
        seeded.save(self.folder / "weights", shape, seeded.weights(shape), frames)
        chains = [cases.chain(n) for n in lengths]
        np.concatenate([cases.backbone(chain) for chain in chains]).tofile(self.folder / "backbone")
        got = self.probe("logits", chains, [self.folder / "weights", self.folder / "backbone"], np.float32)
        want, at = ANSWERS[name], 0
        for length in lengths:
            for part, size in (("classes", length * shape.classes), ("in domain", 2 * length), ("confidence", 1)):
                error = np.abs(got[at : at + size] - want[at : at + size]).max()
                print(f"{name}, {length} residues, {part}: off by at most {error:.5f}")
                # Class logits have unit variance and the others are near 0.1; products may be in 16 bits.
                self.assertLess(error, 0.03 if part == "classes" else 0.003)
                at += size
        self.assertEqual(at, len(got))

    def test_embeddings_at_tile_edges(self):
        longest = 49 if DEVICE == "emulated" else 1000
        chosen = {i: cases.chain(n) for i, n in enumerate(cases.EMBEDDED_LENGTHS) if n <= longest}
        network_commands.check_embeddings(self, list(chosen.values()), ANSWERS["embeddings"][list(chosen)])

    def test_published_shape(self):
        lengths = cases.SEGMENTED_LENGTHS[: 2 if DEVICE == "emulated" else None]
        self.check_logits("published", cases.SHAPES["published"], lengths)

    def test_widths_come_from_the_checkpoint(self):
        self.check_logits("odd", cases.SHAPES["odd"], cases.SEGMENTED_LENGTHS)

    def test_published_frames(self):
        self.assertGreater(np.abs(ANSWERS["published frames"] - ANSWERS["odd"]).max(), 0.3)  # frames do matter
        lengths = cases.SEGMENTED_LENGTHS[: 2 if DEVICE == "emulated" else None]
        self.check_logits("published frames", cases.SHAPES["odd"], lengths, frames="published")

    def test_domains_from_labels(self):
        labels, traces = zip(*cases.labelings(), strict=True)
        np.concatenate(labels).astype(np.int32).tofile(self.folder / "labels")
        structures = [sets.Structure("", "A" * len(ca), ca) for ca in traces]
        got = self.probe("finish", structures, [self.folder / "labels"], np.int32)
        np.testing.assert_array_equal(got, ANSWERS["domains"])


if __name__ == "__main__":
    support.main()
