"""The bundled weights on real structures: the expected answers, whatever the orientation, batch or threads."""

import unittest

import numpy as np

import network_commands as commands
import sets
import support
from support import DEVICE, SHARED

EMULATED = DEVICE == "emulated"


def structures_of(name):
    return {s.name: s for s in sets.from_npz(SHARED / "data" / f"{name}.npz")}


def moved(structure, random):
    turn, _ = np.linalg.qr(random.normal(size=(3, 3)))
    return structure._replace(ca=structure.ca @ (turn * np.linalg.det(turn)) + random.uniform(-300, 300, 3))


class Embeddings(unittest.TestCase):
    def setUp(self):
        domains = structures_of("scop40")
        rows = [line.split("\t") for line in (SHARED / "expected/embeddings.tsv").read_text().splitlines()]
        rows = [row for row in rows if not EMULATED or len(domains[row[0]].ca) <= 33]
        self.structures, self.want = [domains[row[0]] for row in rows], np.array([row[1:] for row in rows], float)

    def test_expected(self):
        commands.check_embeddings(self, self.structures, self.want)

    def test_orientation_batch_and_threads(self):
        some, random = self.structures[: 3 if EMULATED else 20], np.random.RandomState(0)
        together = commands.embed(self, some)
        size = np.linalg.norm(together, axis=1)
        turned = commands.embed(self, [moved(s, random) for s in some])
        alone = commands.embed(self, some[-1:], "-t", 1)
        changes = np.linalg.norm(turned - together, axis=1) / size, np.linalg.norm(alone[0] - together[-1]) / size[-1]
        print(f"relative change: turned {changes[0].max():.2g}, alone {changes[1]:.2g}")
        # Within bf16's step: saving a turned structure rounds its coordinates.
        self.assertLess(changes[0].max(), 2**-8)
        self.assertLess(changes[1], 2**-8)


class Choppings(unittest.TestCase):
    def cases(self, iterate):
        known = {name: structures_of(name) for name in ("chains", "afdb")}
        rows = support.table((SHARED / "expected/choppings.tsv").read_text())
        cases = [(known[row["set"]][row["name"]], row) for row in rows if row["iterate"] == str(int(iterate))]
        if EMULATED:
            cases = sorted((case for case in cases if "," in case[1]["chopping"]), key=lambda case: len(case[0].ca))
            cases = cases[: 1 if iterate else 3]
        return zip(*cases, strict=True)

    def check(self, *options):
        structures, rows = self.cases(bool(options))
        domains, piou = commands.segment(self, structures, *options)
        want = [commands.labels(row["chopping"], len(s.ca)) for s, row in zip(structures, rows, strict=True)]
        share, errors = commands.agreement(domains, want), np.abs(piou - [float(row["pIoU"]) for row in rows])
        print(f"{len(rows)} chains {options}: {share:.5f} of residues agree; pIoU off by at most {errors.max():.4f}")
        self.assertGreaterEqual(share, 0.99)
        self.assertLess(np.quantile(errors, 0.9), 0.002)

    def test_expected(self):
        self.check()

    def test_expected_when_iterated(self):
        self.check("--iterate")

    def test_orientation_batch_and_threads(self):
        (structures, _), random = self.cases(False), np.random.RandomState(0)
        together, piou = commands.segment(self, structures)
        turned, _ = commands.segment(self, [moved(s, random) for s in structures])
        fewer, fewer_piou = commands.segment(self, structures[1::7], "-t", 1)
        print(f"agreement: turned {commands.agreement(turned, together):.5f}")
        self.assertGreaterEqual(commands.agreement(turned, together), 0.999)
        self.assertEqual(commands.agreement(fewer, together[1::7]), 1)
        np.testing.assert_allclose(fewer_piou, piou[1::7], atol=2e-4)


if __name__ == "__main__":
    support.main(needs_shared=True)
