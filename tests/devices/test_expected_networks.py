"""The networks on real structures: the expected answers, whatever the orientation, batch or threads."""

import unittest

import numpy as np

import network_commands as commands
import sets
import support
from corpus import iou, parse_chopping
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
        """The expected choppings are from Merizo's decoding, which these weights ask for."""
        structures, rows = self.cases(bool(options))
        domains, piou = commands.segment(self, structures, "--weights", SHARED / "weights", *options)
        want = [parse_chopping(row["chopping"], len(s.ca)) for s, row in zip(structures, rows, strict=True)]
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


@unittest.skipIf(EMULATED, "too slow to emulate")
class Carving(unittest.TestCase):
    def scores(self, chains, *options):
        domains, confidence = commands.segment(self, chains, *options)
        return np.array([iou(s.domain, d) for s, d in zip(chains, domains, strict=True)]), confidence

    def test_better_than_merizos_decoding_and_knows_when(self):
        chains = [s for s in structures_of("chains").values() if s.split == "valid" and len(s.ca) < 400][::3]
        (ours, confidence), (theirs, _) = self.scores(chains), self.scores(chains, "--weights", SHARED / "weights")
        several, sure = np.array([s.domain.max() > 1 for s in chains]), confidence > np.median(confidence)
        print(f"IoU of several domains: {ours[several].mean():.3f}; Merizo's decoding: {theirs[several].mean():.3f}")
        self.assertGreater(ours[several].mean(), theirs[several].mean())
        self.assertGreater(ours[sure].mean(), ours[~sure].mean() + 0.05)

    def domains_of(self, model):
        """Each residue's, from residue 0, which does not exist."""
        prefix = support.scratch(self) / "out"
        support.meros("segment", "--output_headers", SHARED / "data/alphafold" / model, prefix)
        (row,) = support.table(prefix.with_name("out_segment.tsv").read_text())
        return np.r_[0, parse_chopping(row["result"], int(row["nres"]))]

    def test_a_fold_stays_whole(self):
        nucleotide_binding = self.domains_of("AF-Q12809-F1.cif.gz")[745:860]
        self.assertEqual(set(nucleotide_binding), {nucleotide_binding[0]} - {0})

    def test_repeats_part(self):
        domain = self.domains_of("AF-P04629-F1.pdb.gz")
        first, second = set(domain[200:275]), set(domain[295:375])
        self.assertEqual((len(first), len(second), len(first | second | {0})), (1, 1, 3))

    def test_bare_helices_are_no_domain(self):
        self.assertFalse(self.domains_of("AF-Q03135-F1.cif.gz").any())


if __name__ == "__main__":
    support.main(needs_shared=True)
