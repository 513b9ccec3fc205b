"""Every row of the shared folder's table of awkward files, through `inspect`."""

import unittest
from itertools import groupby

from support import SHARED, main, meros, table

INPUTS = SHARED / "inputs"
EXACT = ("member", "chain", "n_residues", "first_residue", "last_residue", "sequence")


class AwkwardInputs(unittest.TestCase):
    def check_row(self, got, want):
        self.assertEqual(got["file"], str(INPUTS / want["file"]))
        got = {**got, "member": got["member"].removeprefix("'")}
        self.assertEqual([got[column] for column in EXACT], [want[column] for column in EXACT])
        self.assertAlmostEqual(float(got["mean_ca_x"]), float(want["mean_ca_x"]), delta=0.001)
        self.assertAlmostEqual(float(got["mean_plddt"] or -1), float(want["mean_plddt"] or -1), delta=0.01)

    def test_each_file(self):
        expected = table((INPUTS / "expected.tsv").read_text(encoding="utf-8"))
        self.assertGreater(len(expected), 60)
        for name, rows in groupby(expected, key=lambda row: row["file"]):
            rows = list(rows)
            good, bad = ([row for row in rows if row["outcome"] == outcome] for outcome in ("ok", "error"))
            with self.subTest(name):
                done = meros("inspect", INPUTS / name, status=3 if bad else 0)
                for got, want in zip(table(done.stdout), good, strict=True):
                    self.check_row(got, want)
                self.assertEqual(done.stderr.count("meros: refused"), len(bad))
                for row in bad:
                    cause = row["note"].split(";")[0].removeprefix("cause=")
                    self.assertIn(f"{row['member'] or name}: {cause}:", done.stderr)


main(needs_shared=True)
