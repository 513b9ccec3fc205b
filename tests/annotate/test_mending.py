"""The hits mend three known mistakes of the starter segmenter. The true domains are UniProt's, roughly."""

from pathlib import Path

import numpy as np

import sets
from structures import InFolder, read_table, write
from support import SHARED, main, meros

RELATIVES = ("1vp6A00", "1gl4B00", "1u2hA00")
SUPERFAMILIES = ("2.60.120.10", "2.60.40.10", "1.20.5.170", "1.10.287.70")


class Mending(InFolder):
    def test_real_models(self):
        cath = [s for s in sets.from_npz(SHARED / "data/cath.npz") if len(s.ca) < 150]
        targets = [s for code in SUPERFAMILIES for s in [s for s in cath if s.label == code][:8]]
        targets += [s for s in cath if s.name in RELATIVES]
        write("labels", "".join(f"{s.name}\t{s.label}\n" for s in targets))
        meros("createdb", "--labels", "labels", sets.write_traces(Path("targets"), targets), "db")
        models = [next((SHARED / "data/alphafold").glob(f"*{name}*")) for name in ("Q12809", "P04629", "Q03135")]
        meros("annotate", "--weights", SHARED / "weights", *models, "db", "out")
        rows = read_table("out_domains.tsv")

        def domain_at(accession, residue):
            for row in rows:
                for stretch in row["chopping"].split("_"):
                    first, last = map(int, stretch.split("-"))
                    if row["accession"] == accession and first <= residue <= last:
                        return row, (first, last)
            return self.fail(f"{accession} has no domain at {residue}")

        for accession, ends, cut, fold in (
            ("Q12809", (740, 868), "joined", "2.60.120"),
            ("P04629", (194, 283), "split", "2.60.40"),
            ("P04629", (284, 384), "split", "2.60.40"),
        ):
            row, found = domain_at(accession, sum(ends) // 2)
            self.assertEqual((row["cut"], row["status"], row["cath"][: len(fold)]), (cut, "match", fold))
            np.testing.assert_allclose(found, ends, atol=20)
        helix, _ = domain_at("Q03135", 80)
        self.assertEqual((helix["status"], helix["target"]), ("not globular", ""))


main(needs_shared=True)
