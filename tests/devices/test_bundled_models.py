"""The bundled segmenter and classifier, on proteins whose domains are in every textbook."""

import shutil
import unittest
from pathlib import Path

import numpy as np

import network_commands as commands
import seeded
import sets
import support
from shape import BUNDLED
from structures import example_trace
from support import DEVICE, EXAMPLES

WEIGHTS = Path(__file__).parents[2] / "models/weights"
CYTOCHROME, TRYPSIN, DEHYDROGENASE = "cytochromes/d1crj__", "trypsins/1QL9_A", "ldh/1lld_B"
SLOW = unittest.skipIf(DEVICE == "emulated", "too slow to emulate")


def structure(name, ca):
    return sets.Structure(name, "X" * len(ca), ca)


def cytochromes(count):
    """One chain of several, in a row, each touching the next."""
    ca = example_trace(CYTOCHROME)
    return structure("row", np.concatenate([ca + (i * (np.ptp(ca[:, 0]) + 2), 0, 0) for i in range(count)])), len(ca)


class Segmenter(unittest.TestCase):
    @SLOW
    def test_one_domain_and_two(self):
        """A dehydrogenase's Rossmann fold ends near residue 145, and trypsin's two barrels are halves."""
        names = CYTOCHROME, DEHYDROGENASE, TRYPSIN
        (one, two, barrels), confidence = commands.segment(
            self, [structure(Path(n).name, example_trace(n)) for n in names]
        )
        self.assertEqual(set(one), {1})
        self.assertEqual((set(two[:130]), set(two[160:])), ({1}, {2}))
        self.assertEqual(sorted(set(barrels)), [1, 2])
        self.assertNotEqual(barrels[50], barrels[170])
        self.assertGreater(confidence.min(), 0.6)

    @SLOW
    def test_more_repeats_than_the_network_has_classes(self):
        row, length = cytochromes(22)
        (domain,), _ = commands.segment(self, [row])
        middles = domain.reshape(-1, length)[:, 15:-15]
        np.testing.assert_array_equal(middles, np.broadcast_to(np.arange(1, 23)[:, None], middles.shape))

    @SLOW
    def test_sizes_and_iterating(self):
        row, length = cytochromes(4)
        (large,), _ = commands.segment(self, [row], "--min_domain_size", length + 40)
        self.assertIn(large.max(), (1, 2))
        self.assertGreaterEqual(np.bincount(large)[1:].min(), length + 40)
        (again,), _ = commands.segment(self, [row], "--iterate", "--domain_ave_size", 60)
        np.testing.assert_array_equal(again[length // 2 :: length], [1, 2, 3, 4])

    @unittest.skipIf(DEVICE == "cpu", "it is the CPU")
    def test_the_same_as_on_the_cpu(self):
        inputs = sets.write_traces(support.scratch(self) / "in", [cytochromes(2)[0]])
        results = []
        for device in (DEVICE, "cpu"):
            support.meros("segment", "--output_headers", inputs, inputs.with_name(device), device=device)
            results += support.table(inputs.with_name(f"{device}_segment.tsv").read_text())
        self.assertEqual(results[0]["result"], results[1]["result"])
        self.assertAlmostEqual(float(results[0]["pIoU"]), float(results[1]["pIoU"]), delta=0.005)

    def test_judges_of_the_wrong_shape_are_refused(self):
        folder = support.scratch(self)
        judge = {"judges.split.0.weight": np.ones((1, 7), np.float32), "judges.split.0.bias": np.ones(1, np.float32)}
        seeded.save(folder / "segmenter.safetensors", BUNDLED, seeded.weights(BUNDLED) | judge)
        done = support.meros(
            "segment", "--weights", folder, EXAMPLES / f"{CYTOCHROME}.pdb.gz", folder / "out", status=1
        )
        self.assertIn("judges.split.0", done.stderr)


@SLOW
class Classifier(unittest.TestCase):
    def classify(self, *options, status=0):
        """The examples' topologies in CATH are 1.10.760, and 3.40.50 and 3.90.110; the walk has none."""
        dehydrogenase, walk = example_trace(DEHYDROGENASE), np.random.RandomState(0).normal(0, 2.2, (120, 3)).cumsum(0)
        traces = {"=a": example_trace(CYTOCHROME), "b": dehydrogenase[:142], "c": dehydrogenase[142:], "d": walk}
        inputs = sets.write_traces(support.scratch(self) / "in", [structure(*item) for item in traces.items()])
        return support.meros("classify", *options, inputs, status=status)

    def test_known_folds(self):
        rows = support.table(self.classify().stdout)
        self.assertEqual(list(rows[0]), ["query", "class", "architecture", "topology", "confidence"])
        self.assertEqual(
            [list(row.values())[:4] for row in rows[:3]],
            [["'=a", "1", "1.10", "1.10.760"], ["b", "3", "3.40", "3.40.50"], ["c", "3", "3.90", "3.90.110"]],
        )
        confidence = [float(row["confidence"]) for row in rows]
        self.assertLess(confidence[3], 0.5)
        self.assertGreater(min(confidence[:3]), 0.5)

    def test_heads_belong_to_one_embedder(self):
        folder = support.scratch(self)
        embedder = Path(shutil.copyfile(WEIGHTS / "embedder.safetensors", folder / "embedder.safetensors"))
        self.assertEqual(self.classify("--weights", folder).stdout, self.classify().stdout)

        heads = (WEIGHTS / "classifier.safetensors").read_bytes()
        (folder / "classifier.safetensors").write_bytes(heads.replace(b" 1.10.760 ", b" 9.99.999 "))
        self.assertIn("\t9\t9.99\t9.99.999\t", self.classify("--weights", folder).stdout)
        (folder / "classifier.safetensors").write_bytes(heads.replace(b" 1.10.760 ", b" 1.10.7.0 "))
        self.assertIn("topologies", self.classify("--weights", folder, status=1).stderr)

        (folder / "classifier.safetensors").unlink()
        data = embedder.read_bytes()
        start = 8 + int.from_bytes(data[:8], "little")
        embedder.write_bytes(data[:start] + (np.frombuffer(data[start:], np.float32) / 2).tobytes())
        refused = self.classify("--weights", folder, status=1)
        self.assertIn("another embedder", refused.stderr)
        self.assertEqual(refused.stdout, "")


if __name__ == "__main__":
    support.main()
