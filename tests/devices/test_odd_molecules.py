"""Molecules that no cell makes, through every command, as queries and as targets: all numbers stay in their range."""

import re
import unittest
from pathlib import Path

import numpy as np

import seeded
import support
from shape import Shape
from structures import THREE, Database, cif, example_trace, read_table, walk, write
from support import DEVICE, meros, table

IS_EMULATED = DEVICE == "emulated"
SLOW = unittest.skipIf(IS_EMULATED, "too slow to emulate")
PROTEIN = example_trace("2sdf")[8:66]
WIDEST = 17200  # along each axis, which makes a diagonal just under the limit
SHARES = "q_tm t_tm max_tm seq_id lddt p_superfamily p_fold dom_conf confidence seg_conf pIoU q_cov t_cov qcov tcov"
RANGES = dict.fromkeys([*SHARES.split(), "fident", "alntmscore"], (0, 1)) | {"emb_score": (-1, 1)}
RANGES |= dict.fromkeys(("rmsd", "evalue", "ali_len", "alnlen", "mismatch", "gapopen"), (0, np.inf))
PAIR_COLUMNS = "query,target,q_tm,t_tm,max_tm,ali_len,seq_id,rmsd,lddt,cigar,q_transform,t_transform,p_superfamily"
PAIR_COLUMNS += ",p_fold,score,fident,alnlen,mismatch,gapopen,qstart,tend,qcov,tcov,qaln,u,t,alntmscore,bits"
EVERY_HIT = ("-k", 50, "-m", 0, "-c", 0, "-s", -1, "--output_headers")


def odd_traces(ca):
    i = np.arange(len(ca))[:, None]
    traces = {
        "plain": ca,
        "point": 0 * ca,
        "line": i * (1.2, 2.0, 3.0),
        "halves": ca + WIDEST * (2 * i > len(ca)),
        "stray": np.where(i % 9 == 8, 9999.999, ca),  # as X-PLOR writes an atom that has no place
        "scattered": np.random.default_rng(0).uniform(0, WIDEST, ca.shape),
    }
    if IS_EMULATED:
        return traces
    return traces | {
        "far": ca + 9000,
        "farthest": ca - 999000,
        "mirror": ca * (-1, 1, 1),
        "plane": ca * (1, 1, 0),
        "doubled": ca[i[:, 0] // 2 * 2],
        "two_points": i % 2 * np.full(3, WIDEST),
        "ten": ca[:10],
        "pair": np.vstack([ca, ca + 5000]),
        "pair_of_lumps": np.vstack([0 * ca, ca / 100 + WIDEST]),
    }


def write_molecules(folder, ca):
    for name, trace in odd_traces(ca).items():
        write(f"{folder}/{name}.cif", cif(trace.round(3)))
    write(f"{folder}/unknown.cif", re.sub("|".join(THREE.values()), "UNK", cif(ca)))


class OddMolecules(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        support.class_scratch(cls, enter=True)
        write_molecules("in", PROTEIN[:10] if IS_EMULATED else PROTEIN)
        cls.names = sorted(path.stem for path in Path("in").iterdir())
        labels = "".join(f"{name}\t1.10.{number % 3}.{number}\n" for number, name in enumerate(cls.names, 1))
        meros("createdb", "--labels", write("labels.tsv", labels), "in", "db")

    def check(self, rows):
        self.assertTrue(rows)
        for row in rows:
            for column, cell in row.items():
                self.assertNotRegex(cell, r"\b(nan|inf)\b", row)
                if cell and column in RANGES:
                    self.assertTrue(RANGES[column][0] <= float(cell) <= RANGES[column][1], f"{column} of {row}")
        return rows

    def check_report(self, path):
        """Packed residues are left out, since they may spell anything."""
        lines = re.findall(r"^[A-Z]\[.*\]$", Path(path).read_text(), re.MULTILINE)
        self.assertGreater(len(lines), len(self.names))
        for line in lines:
            bare = re.sub(r'"(\\.|[^"\\])*"', "", line)
            self.assertNotRegex(bare, "nan|inf|null" if line[0] == "H" else "nan|inf", line)

    def segment(self, inputs, *options):
        meros("segment", "--output_headers", *options, inputs, "out")
        return {row["filename"]: row for row in self.check(read_table("out_segment.tsv"))}

    def test_embeddings(self):
        meros("embed", "in", "out")
        raw = np.load("out.npy").astype(float)
        rows = dict(zip(self.names, raw / np.linalg.norm(raw, axis=1, keepdims=True), strict=True))
        np.testing.assert_allclose(Database("db").array("unit_rows", "<f4"), list(rows.values()), 0, 1e-6, False)
        for name in {"far", "farthest", "mirror", "unknown"} & set(rows):
            self.assertGreater(rows[name] @ rows["plain"], 0.9999, name)
        self.check(table(meros("classify", "in").stdout))

    def test_carving(self):
        write_molecules("long", PROTEIN[:30] if IS_EMULATED else PROTEIN)
        rows = self.segment("long", "--iterate", "--domain_ave_size", 20)
        if IS_EMULATED:
            return
        want = {"plain": "1-58", "pair": "1-58,59-116", "point": "", "two_points": "", "scattered": ""}
        self.assertEqual({name: rows[name]["result"] for name in want}, want)
        for name in ("far", "farthest"):
            self.assertEqual(rows[name]["result"], rows["plain"]["result"])
            self.assertAlmostEqual(float(rows[name]["pIoU"]), float(rows["plain"]["pIoU"]), delta=0.005)

    def test_merizos_decoding(self):
        shape, weights = Shape(64, pair=4, heads=2, decoder_layers=1, decoder_heads=2, ipa_repeats=2), Path("merizo")
        weights.mkdir()
        seeded.save(weights / "segmenter.safetensors", shape, seeded.weights(shape))
        self.assertEqual(list(self.segment("in", "--weights", weights)), self.names)

    def test_alignments(self):
        rows = self.check(table(meros("align", "--format", PAIR_COLUMNS, "in", "in").stdout))
        score = {(row["query"], row["target"]): float(row["q_tm"]) for row in rows}
        for name in self.names:
            self.assertEqual(score[name, name], 1, name)
        if IS_EMULATED:
            return
        self.assertEqual([score["plain", name] for name in ("far", "unknown", "pair")], [1, 1, 1])
        self.assertGreater(score["plain", "farthest"], 0.999)  # a float holds a sixteenth of an angstrom there
        self.assertLess(score["plain", "mirror"], 0.5)
        self.assertAlmostEqual(score["plain", "stray"], 52 / 58, delta=0.001)

    def test_search(self):
        meros(
            "search", *EVERY_HIT, "--report", "--format", f"{PAIR_COLUMNS},evalue,emb_score", "in", "db", "out", "tmp"
        )
        self.assertEqual(len(self.check(read_table("out_search.tsv"))), len(self.names) ** 2)
        self.check_report("out.html")

    def test_cluster(self):
        meros("cluster", "db", "out")
        rows = self.check(read_table("out_cluster.tsv"))
        representative = {row["member"]: row["representative"] for row in rows}
        self.assertEqual(sorted(representative), self.names)
        self.assertEqual(representative["unknown"], representative["plain"])
        self.assertNotEqual(representative["point"], representative["plain"])

    @SLOW
    def test_domains_and_their_chains(self):
        meros("createdb", "--segment", "in", "cut")
        meros("easy-search", *EVERY_HIT, "--multi_domain_search", "--report", "in", "cut", "out", "tmp")
        self.check(read_table("out_search.tsv"))
        matches = self.check(read_table("out_search_multi_dom.tsv"))
        self.assertIn(("pair", "pair"), [(row["query_chain"], row["hit_chain"]) for row in matches])
        self.check_report("out.html")

    @SLOW
    def test_annotate(self):
        for prefix, options in (("segmented", ()), ("whole", ("--no-segment",))):
            meros("annotate", "--report", *options, "in", "db", prefix)
            self.assertEqual(
                sorted({row["chain"] for row in self.check(read_table(f"{prefix}_domains.tsv"))}), self.names
            )
            self.check([{"gff": Path(f"{prefix}_domains.gff3").read_text()}])
            self.check_report(f"{prefix}.html")

    @SLOW
    def test_500_chains_in_one_file(self):
        header, *_ = cif(walk(10)).partition("ATOM")
        atoms = "".join(cif(walk(10, n))[len(header) : -2].replace(" A ", f" c{n} ") for n in range(500))
        meros("annotate", "--no-segment", write("many.cif", header + atoms), "db", "many")
        chains = [row["chain"] for row in self.check(read_table("many_domains.tsv"))]
        self.assertEqual(chains, [f"many_c{n}" for n in range(500)])


if __name__ == "__main__":
    support.main()
