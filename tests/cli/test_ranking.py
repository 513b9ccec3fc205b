"""The probabilities and E-values of a search, on families that are known to be unrelated."""

import json
from pathlib import Path

import numpy as np

from structures import InFolder, example_trace, pdb, read_table, walk, write
from support import EXAMPLES, main, meros, table

CYTOCHROMES = [EXAMPLES / f"cytochromes/{name}.pdb.gz" for name in ("d1crj__", "d1lfma_", "d1yeb__", "d2pcbb_")]
TRYPSINS = sorted((EXAMPLES / "trypsins").glob("*.pdb.gz"))[:2]
COLUMNS = "query,target,p_superfamily,p_fold,score,lddt"


def search(*arguments):
    options = ("-k", 99, "-m", 0, "-c", 0, "--output_headers", "--format", f"{COLUMNS},evalue")
    meros("search", *options, *arguments, "out", "tmp")
    return read_table("out_search.tsv")


class Ranking(InFolder):
    def assertJudged(self, hits):
        for hit in hits:
            superfamily, fold = float(hit["p_superfamily"]), float(hit["p_fold"])
            self.assertLessEqual(superfamily, fold, hit)
            if hit["query"].startswith("d") == hit["target"].startswith("d"):
                self.assertGreater(superfamily, 0.9, hit)
            else:
                self.assertLess(fold, 0.05, hit)

    def test_families_are_told_apart(self):
        meros("createdb", *CYTOCHROMES, *TRYPSINS, "db")
        hits = search(*CYTOCHROMES, *TRYPSINS, "db")
        self.assertEqual(len(hits), 36)
        self.assertJudged(hits)
        self.assertEqual([hit["target"] for hit in hits[::6]], [hit["query"] for hit in hits[::6]])
        self.assertLess(max(float(hit["evalue"]) for hit in hits[::6]), 1e-30)
        for hit in hits:
            self.assertEqual(float(hit["evalue"]) < 1e-4, float(hit["p_superfamily"]) > 0.9, hit)

    def test_align_judges_without_a_cosine(self):
        write("list/a.pdb", pdb(walk(90)))
        for number, path in enumerate([*CYTOCHROMES[:2], *TRYPSINS]):
            write(f"in/{path.name if number < 2 else f't{number}.pdb.gz'}", path.read_bytes())
        self.assertJudged(table(meros("align", "--format", COLUMNS, "in", "in").stdout))
        for hit in table(meros("align", "--format", COLUMNS, "list", "in").stdout):
            self.assertLess(float(hit["p_fold"]), 0.05)

    def test_only_the_bundled_embedder_s_cosines_count(self):
        weights = bytearray((Path(__file__).parents[2] / "models/weights/embedder.safetensors").read_bytes())
        size = int.from_bytes(weights[:8], "little")
        tensor = next(t for name, t in json.loads(weights[8 : 8 + size]).items() if name.startswith("encode_ca_egnn"))
        weights[8 + size + tensor["data_offsets"][0]] ^= 1
        write("other/embedder.safetensors", bytes(weights))
        query, target = CYTOCHROMES[0], TRYPSINS[0]
        (plain,) = table(meros("align", "--format", COLUMNS, query, target).stdout)
        for choice, is_ignored in (("other", True), ("bundled", False)):
            meros("createdb", "--weights", choice, target, "db")
            (hit,) = search(query, "db")
            self.assertEqual(plain.items() <= hit.items(), is_ignored, choice)

    def test_e_values_grow_with_the_rows_searched(self):
        meros("createdb", *CYTOCHROMES, "db")
        whole = {hit["target"]: hit for hit in search(CYTOCHROMES[0], "db")}
        (hit,) = search("--target-list", write("one", "d1yeb__\n"), CYTOCHROMES[0], "db")
        self.assertAlmostEqual(float(whole["d1yeb__"]["evalue"]) / float(hit["evalue"]), 4, delta=0.01)
        self.assertEqual(whole["d1yeb__"]["p_superfamily"], hit["p_superfamily"])

    def test_a_bare_helix_is_no_evidence(self):
        turns = np.radians(100) * np.arange(40)
        write("helix.pdb", pdb(np.c_[2.3 * np.cos(turns), 2.3 * np.sin(turns), 1.5 * np.arange(40)][:22]))
        meros("createdb", *CYTOCHROMES, "db")
        for hit in search("helix.pdb", "db"):
            self.assertLess(float(hit["p_fold"]), 0.2, hit)

    def test_odd_chains_get_finite_numbers(self):
        trace = example_trace("2sdf")
        write("in/short.pdb", pdb(trace[:10]))
        write("in/line.pdb", pdb(np.outer(np.arange(33), (3.8, 0, 0))))
        write("in/broken.pdb", pdb(np.concatenate([trace[:17], trace[17:40] + 900])))
        meros("createdb", "in", "db")
        hits = search("in", "db")
        self.assertEqual(len(hits), 9)
        self.assertTrue(np.isfinite([[float(cell) for cell in [*hit.values()][2:]] for hit in hits]).all())


main()
