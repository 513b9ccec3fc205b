"""Merizo's own weights give the choppings that its authors published. Needs `meros download merizo`."""

import os
import unittest
from pathlib import Path

import support

WEIGHTS = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "meros/weights"
STRUCTURES = support.SHARED / "published/structures"


class PublishedSegmenter(unittest.TestCase):
    def check(self, published, *options):
        out = support.scratch(self) / "out"
        inputs = [STRUCTURES / f"{name}.pdb.gz" for name in published]
        done = support.meros("segment", "--weights", "published", "--output_headers", *options, *inputs, out)
        self.assertIn("segmenter weights: published", done.stderr)
        rows = {row["filename"]: row for row in support.table(Path(f"{out}_segment.tsv").read_text())}
        for name, (chopping, piou) in published.items():
            print(name, rows[name]["result"], rows[name]["pIoU"])
            self.assertEqual(rows[name]["result"], chopping)
            self.assertAlmostEqual(float(rows[name]["pIoU"]), piou, delta=0.005)

    def test_one_pass(self):
        self.check({"3w5h": ("1001-1117,1118-1272", 1), "AF-Q96HM7-F1-model_v4": ("1-267", 0.6343), "M0": ("", 0)})

    def test_iterated(self):
        self.check({"AF-Q96PD2-F1-model_v4": ("71-189,190-290,291-453", 0.4942)}, "--iterate")


if __name__ == "__main__":
    if not (WEIGHTS / "weights_part_0.pt").exists():
        support.skip(f"Merizo's weights are not in {WEIGHTS}; 'meros download merizo' fetches them")
    if support.DEVICE == "emulated":
        support.skip("52 M parameters are too many to emulate")
    support.main(needs_shared=True)
