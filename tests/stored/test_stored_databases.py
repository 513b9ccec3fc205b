"""What the first release wrote still opens, whole. files/ and expected.json must never change; see make_files.py."""

import json
import shutil
from pathlib import Path

import numpy as np
from format_reader import check_derived, checked_parts, read_database, source_digest

from merizo_databases import write_large
from structures import Database, InFolder, pdb, read_table, sequence, walk, write
from support import main, meros

FILES = Path(__file__).with_name("files")
ROWS = json.loads(Path(__file__).with_name("expected.json").read_text())
EMBEDDINGS = np.array([row.pop("embedding") for row in ROWS])
OURS = {"version1": 3, "version2": 5, "shard": 3}  # rows
TOLERANCE = 2e-3  # the network's products have 16 bits


class StoredDatabases(InFolder):
    def assertHolds(self, name, count):
        rows, unit = read_database(name)
        self.assertEqual(rows, ROWS[:count])
        np.testing.assert_allclose(unit, EMBEDDINGS[:count], atol=TOLERANCE)
        self.assertEqual(Database(name).path("cath_names").read_text(), "1.10\tA bundle\n")

    def test_the_manual_describes_them(self):
        for name, count in OURS.items():
            self.assertHolds(FILES / name, count)
        self.assertEqual([Database(FILES / name).manifest["format_version"] for name in OURS], [1, 2, 1])
        for name in ("large", "small"):
            check_derived(*checked_parts(FILES / f"{name}.index"), EMBEDDINGS, ROWS)

    def test_the_program_reads_all_of_them(self):
        for name, count in OURS.items():
            meros("merge", FILES / name, name)
            self.assertHolds(name, count)
        for name in ("large", "small"):
            meros("merge", "--weights", FILES, FILES / name, name)
            for got, want in zip(read_database(name)[0], ROWS, strict=True):
                self.assertEqual((got["ca"], got["metadata"]), (want["ca"], want["metadata"]))
                self.assertEqual(got["sequence"], sequence(len(want["ca"])))

    def test_searches(self):
        """The query is a row, turned and moved."""
        write("query.pdb", pdb(np.array(ROWS[1]["ca"])[:, [1, 2, 0]] + 7))
        cosines = EMBEDDINGS @ EMBEDDINGS[1]
        columns = ("--output_headers", "--format", "target,t_chopping,t_len,emb_rank,emb_score,q_tm,rmsd,metadata")
        for name, options, passing in (
            ("version1", (), [0, 1, 2]),
            ("version2", (), [0, 1, 2, 3, 4]),
            ("version2", ("--where", "cath=1.10.8,3"), [0, 1, 3]),
            ("large", ("--weights", FILES), [0, 1, 2, 3, 4]),
            ("small", ("--weights", FILES, "--taxon", 9606), [0, 1]),
        ):
            meros("search", "-k", 9, "-m", 0, "-c", 0, *columns, *options, "query.pdb", FILES / name, "out", "tmp")
            hits = sorted(read_table("out_search.tsv"), key=lambda hit: int(hit["emb_rank"]))
            self.assertEqual((hits[0]["q_tm"], hits[0]["rmsd"]), ("1.0000", "0.00"))
            for hit, r in zip(hits, sorted(passing, key=lambda r: -cosines[r]), strict=True):
                self.assertAlmostEqual(float(hit["emb_score"]), cosines[r], delta=TOLERANCE)
                self.assertEqual(int(hit["t_len"]), len(ROWS[r]["ca"]))
                self.assertEqual(json.loads(hit["metadata"]), ROWS[r]["metadata"])
                self.assertEqual(hit["target"], ROWS[r]["name"] if name in OURS or r != 2 else "short")
                self.assertEqual(hit["t_chopping"], ROWS[r]["chopping"] if name in OURS else "")

    def test_they_can_be_added_to(self):
        shutil.copytree(FILES, "copy")
        for name in ("version1", "version2"):
            meros("createdb", "--append", write("new.pdb", pdb(walk(10))), f"copy/{name}")
            rows, _ = read_database(f"copy/{name}")
            self.assertEqual((rows[:-1], rows[-1]["name"]), (ROWS[: OURS[name]], "new"))

    def test_the_digest_of_files_too_large_to_keep_here(self):
        rows = np.random.default_rng(0).normal(size=(2100, 128))
        paths = write_large("large", [f"d{r}x" for r in range(len(rows))], rows, [walk(3)] * len(rows))
        meros("index", "large")
        self.assertEqual(Database("large.index").manifest["source_digest"], source_digest(paths.values()))

    def test_selftest(self):
        """test_damage.c flips a byte in every file."""
        shutil.copytree(FILES, "copy")
        self.assertIn("database\t\tok\tevery row's form", meros("selftest", "-t", 1, "copy/version2,copy/large").stdout)
        manifest = Path("copy/version2.json")
        for changed, message in (
            (manifest.read_text().replace('"min_cosine": -1.0', '"min_cosine": -0.0'), "does not match the checksum"),
            (json.dumps(json.loads(manifest.read_text()) | {"min_cosine": 0}), "was damaged or edited"),
        ):
            manifest.write_text(changed)
            self.assertFails(message, "selftest", "copy/version2")
        write("copy/large_cdf.db", b"\xff" * Path("copy/large_cdf.db").stat().st_size)
        Path("copy/large.index.json").unlink()
        self.assertFails("large_cdf.db: row 0 is damaged", "selftest", "copy/large")


main()
