"""Merizo-search's databases give the hits that ours do, with or without an index, and are refused when damaged."""

import json
import os
import shutil
from pathlib import Path

import numpy as np

from merizo_databases import WEIGHTS, search, write_large, write_small
from structures import Database, InFolder, pdb, walk, write
from support import main, meros

NAMES = ["1abcA01", "1abcA02", "1pdbp01", "1pdbp02", "P1-model_v4_TED01", "P1-model_v4_TED02"]
TRACES = [walk(length, length) for length in range(20, 26)]
METADATA = [json.dumps({"cath": f"1.10.{row + 1}"}) for row in range(6)]
COLUMNS = "query,target,emb_rank,emb_score,t_len,seq_id,q_tm,metadata"
SEARCH = ("search", "-k", 9, "-m", 0, "-c", 0, "--weights", WEIGHTS, "in/1abcA01.pdb")


class MerizoDatabases(InFolder):
    def setUp(self):
        super().setUp()
        for name, ca in zip(NAMES, TRACES, strict=True):
            write(f"in/{name}.pdb", pdb(ca))
        meros("embed", "in", "rows")
        self.rows = np.load("rows.npy")
        self.files = {
            "theirs/large": write_large("theirs/large", NAMES, self.rows, TRACES, METADATA),
            "theirs/small": write_small("theirs/small", NAMES, self.rows, TRACES, METADATA),
        }

    def assertRefused(self, message, database):
        self.assertFails(str(message), *SEARCH, database, "out", "tmp")

    def test_same_hits_as_ours(self):
        labels = "".join(f"{name}\t1.10.{row + 1}\n" for row, name in enumerate(NAMES))
        meros("createdb", "--labels", write("labels", labels), "in", "ours")
        want = search("in", "ours", columns=COLUMNS)
        self.assertEqual(len(want), 36)
        before = sorted(os.listdir("theirs"))
        for database in ("theirs/large", "theirs/small.pt"):
            self.assertEqual(search("in", database, columns=COLUMNS), want)
            meros("index", database, "elsewhere")
            self.assertEqual(search("in", "elsewhere", columns=COLUMNS), want)
            meros("merge", "--weights", WEIGHTS, database, "copy")
            self.assertEqual(Database("copy").array("chains", "<i8").ravel().tolist(), [0, 0, 2, 2, 4, 4])
        self.assertEqual(sorted(os.listdir("theirs")), before)
        shutil.rmtree("theirs")
        self.assertEqual(search("in", "copy", columns=COLUMNS), want)
        self.assertRefused("elsewhere.json: needs the database that it was made from", "elsewhere")

    def test_chains_reach_the_first_and_last_rows(self):
        for database in self.files:
            for pair, chain in ((NAMES[:2], "1abcA"), (NAMES[2:4], "1pdbp"), (NAMES[4:], "P1-model_v4")):
                inputs = [f"in/{name}.pdb" for name in pair]
                meros("search", "--weights", WEIGHTS, "--multi_domain_search", "-m", 0.9, *inputs, database, "o", "tmp")
                self.assertEqual(Path("o_search_multi_dom.tsv").read_text().split("\t")[1:5], ["2", chain, "2", "3"])

    def test_index_beside(self):
        meros("index", "theirs/large")
        index = Database("theirs/large.index")
        unit, (step, error) = self.rows / np.linalg.norm(self.rows, axis=1)[:, None], index.array("roundings", "<f4").T
        remainder = np.linalg.norm(unit - step[:, None] * index.array("int8_rows", "i1"), axis=1)
        self.assertTrue((remainder <= error + 1e-6).all() and (error < 0.05).all())
        self.assertEqual(index.array("lengths", "<i4").ravel().tolist(), [*range(20, 26)])
        shutil.copytree("theirs", "copied", copy_function=shutil.copy)
        self.assertEqual(len(search("in/1abcA01.pdb", "copied/large")), 6)
        index.path("int8_rows").write_bytes(b"short")
        self.assertRefused(f"{index.path('int8_rows')}: has 5 bytes", "theirs/large")
        write_large("theirs/large", NAMES, self.rows[::-1], TRACES, METADATA)
        self.assertRefused("large.index.json: is stale", "theirs/large")
        meros("index", "theirs/large")
        self.assertEqual(search("in/1abcA01.pdb", "theirs/large", k=1), [[NAMES[-1]]])
        self.assertEqual(len([*Path("theirs").glob("large.index.*")]), 6)
        self.assertFails("exists and is not a meros index", "index", "theirs/small", "theirs/large")

    def test_index_of_many_blocks(self):
        rows = np.random.default_rng(0).normal(size=(10000, 128))
        rows[9000] = self.rows[0]
        names, traces = [f"d{row}x" for row in range(10000)], [TRACES[row % 6] for row in range(10000)]
        path = write_large("many", names, rows, traces)["dbfname_IP"]
        meros("index", "-t", 3, "many")
        self.assertEqual(Database("many.index").array("lengths", "<i4").ravel().tolist(), [len(ca) for ca in traces])
        self.assertEqual(search("in/1abcA01.pdb", "many", k=1), [["d9000x"]])
        with path.open("r+b") as file:  # one row, between the samples
            file.seek(100 * 512)
            file.write(np.ones(128, "<f4").tobytes())
        self.assertRefused("is stale", "many")
        self.assertFails(f"{path}: row 100 is damaged", "index", "-t", 3, "many")

    def test_truncated_and_missing_files_are_named(self):
        for database, files in self.files.items():
            for path in files.values():
                content = path.read_bytes()
                for cut in (content[: len(content) // 2], b""):
                    path.write_bytes(cut)
                    self.assertRefused(path, database)
                path.unlink()
                self.assertRefused(database if path.suffix == ".pt" else path, database)
                path.write_bytes(content)

    def test_hostile_indexes_are_named(self):
        large = self.files["theirs/large"]
        for path in (large["sif"], large["cif"], large["mif"]):
            content = path.read_bytes()
            for start, end in ((-8, 4), (9, 3), (1, 5), (0, 2**62), (-(2**63), 2**63 - 1)):
                path.write_bytes(content[:32] + np.array([start, end], "<i8").tobytes() + content[48:])
                self.assertRefused(path, "theirs/large")
            path.write_bytes(content)
        write(large["db_names_f"], large["db_names_f"].read_bytes()[1:] + b" ")
        self.assertRefused(large["db_names_f"], "theirs/large")

    def test_mismatched_files_are_named(self):
        manifest = json.loads(Path("theirs/large.json").read_text())
        for change, message in (
            ({"DB_SIZE": 7}, "large_dbfname_IP.db: has 3072 bytes"),
            ({"DB_SIZE": 2**55 + 6}, "large_dbfname_IP.db: has 3072 bytes"),
            ({"DB_DIM": 64}, "large.json: DB_SIZE must be"),
            ({"cif": manifest["sif"]}, "large_sif.db disagree"),
            ({"sdf": 3}, "large.json: its entry 'sdf'"),
            ({"cdf": "."}, "is not a plain file"),
        ):
            write("theirs/large.json", json.dumps({**manifest, **change}))
            self.assertRefused(message, "theirs/large")
        write_small("odd", NAMES, self.rows[:5], TRACES)
        self.assertRefused("odd.pt: has 5 rows, and odd.index has 6", "odd")

    def test_odd_rows(self):
        metadata = ['{"taxsci": "Amphilius_sp._"Ruvu"", "taxid": "7"}', '{\n "a": ["b", 1]\n}\n', "{ }"]
        write_small("odd", NAMES[:3], self.rows[:3], [*TRACES[:2], walk(2)], metadata)
        found = dict(search("in/1abcA01.pdb", "odd", columns="target,metadata"))
        want = [{"taxsci": 'Amphilius_sp._"Ruvu"', "taxid": "7"}, {"a": ["b", 1]}]
        self.assertEqual({name: json.loads(text) for name, text in found.items()}, dict(zip(NAMES, want, strict=False)))

    def test_the_small_format_heeds_max_memory(self):
        os.truncate("theirs/small.index", 100 << 20)
        self.assertFails("takes 101 MiB once it is loaded", *SEARCH, "--max-memory", "256M", "theirs/small", "o", "t")
        meros(*SEARCH, "--max-memory", "300M", "theirs/small", "o", "t")

    def test_embedder(self):
        os.environ["XDG_DATA_HOME"] = os.getcwd()
        self.assertFails("meros download foldclass", "search", "in", "theirs/large", "out", "tmp")
        meros("createdb", "in", "ours")
        self.assertFails("different embedders (bundled", "search", "in", "theirs/large,ours", "out", "tmp")
        self.assertFails("exists and is not a meros database", "createdb", "in", "theirs/large")
        self.assertFails("cannot be added to", "createdb", "--append", "in", "theirs/small")

    def test_only_the_published_embedder_names_its_rows_for_merizo_search(self):
        """The bundled layers pass for it, with the mark that a database's copy of it has."""
        weights = (WEIGHTS / "embedder.safetensors").read_bytes()
        end = 8 + int.from_bytes(weights[:8], "little")
        mark = {"__metadata__": {"origin": "0a426aeb61f8ab8052a189eae34132cbf456e9bd"}}
        header = json.dumps(json.loads(weights[8:end]) | mark).encode()
        header += b" " * (-len(header) % 8)
        write("marked/embedder.safetensors", len(header).to_bytes(8, "little") + header + weights[end:])
        meros("createdb", "--weights", "marked", "in/1abcA01.pdb", "db")
        manifest = Database("db").manifest
        self.assertEqual((manifest["dbfname_IP"], manifest["min_cosine"]), (manifest["unit_rows"], 0.5))
        meros("search", "in", "theirs/large,db", "out", "tmp")
        meros("createdb", "--append", "in/1abcA02.pdb", "db")
        self.assertNotIn("dbfname_IP", Database("db").manifest)


main()
