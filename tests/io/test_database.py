"""Databases are laid out as docs/database-format.md says, survive failed runs, and are refused when damaged."""

import errno
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np

from structures import Database, InFolder, pdb, sequence, walk, write
from support import MEROS, main, meros

WEIGHTS = Path(os.environ["MEROS_TESTS"]).parent / "models" / "weights"
LONG_NAME = "é" + "x" * 40
TRACES = {"1abcA01": walk(12, 1), "1abcA02": walk(15, 2), "AF-P1_TED01": walk(20, 3), LONG_NAME: walk(10, 4)}
SEARCH = ("search", "-k", 9, "-m", 0, "-c", 0, "in", "db", "out", "tmp")


def snapshot():
    return {path.name: path.read_bytes() for path in Path().glob("db*")}


def open_once_read(fifo):
    """Its writing end, as soon as a reader has opened it."""
    for _ in range(6000):
        try:
            return os.open(fifo, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            assert error.errno == errno.ENXIO
            time.sleep(0.01)
    raise TimeoutError(fifo)


class Databases(InFolder):
    def setUp(self):
        super().setUp()
        for name, ca in TRACES.items():
            write(f"in/{name}.pdb", pdb(ca))
        meros("createdb", "in", "db", "--labels", write("labels", '1abcA02\t1.10."8"\n'))
        self.db = Database("db")

    def test_layout(self):
        db = self.db
        self.assertEqual([db.manifest[key] for key in ("format_version", "DB_SIZE", "DB_DIM")], [1, 4, 128])
        self.assertNotIn("dbfname_IP", db.manifest)
        self.assertEqual({*snapshot()}, {"db.json", *(db.manifest[key] for key in db.manifest["files"])})
        self.assertEqual(db.names(), [*TRACES])
        self.assertEqual([fields[1] for fields in db.descriptions()], ["1abcA", "1abcA", "AF-P1", LONG_NAME])
        self.assertEqual(db.array("chains", "<i8").ravel().tolist(), [0, 0, 2, 3])
        self.assertEqual(db.array("lengths", "<i4").ravel().tolist(), [12, 15, 20, 10])
        self.assertEqual(
            db.array("db_names_f", "S33").ravel()[[0, 3]].tolist(),
            [b"1abcA01".ljust(32) + b"\n", b"__" + b"x" * 30 + b"\n"],
        )
        self.assertEqual(db.records("sdf", "sif"), [sequence(len(ca)).encode() for ca in TRACES.values()])
        self.assertEqual(db.labels(), [None, '1.10."8"', None, None])
        self.assertEqual(db.path("embedder").read_bytes(), (WEIGHTS / "embedder.safetensors").read_bytes())
        for got, want in zip(db.traces(), TRACES.values(), strict=True):
            np.testing.assert_array_equal(got, want.astype(np.float32))

        meros("embed", "in", "rows")
        rows, unit, (step, error) = np.load("rows.npy"), db.array("unit_rows", "<f4"), db.array("roundings", "<f4").T
        np.testing.assert_allclose(unit, rows / np.linalg.norm(rows, axis=1, keepdims=True), atol=1e-6)
        remainder = np.linalg.norm(unit - step[:, None] * db.array("int8_rows", "i1"), axis=1)
        self.assertTrue((remainder <= error).all() and (error < 0.05).all(), (remainder, error))

    def test_search_uses_the_copy_of_the_embedder(self):
        weights = bytearray((WEIGHTS / "embedder.safetensors").read_bytes())
        values = np.frombuffer(weights, "<f4", offset=8 + int.from_bytes(weights[:8], "little"))
        values *= np.random.default_rng(0).uniform(0.5, 1, len(values)).astype(np.float32)
        write("mine/embedder.safetensors", weights)
        self.assertIn("mine/embedder.safetensors", meros("createdb", "--weights", "mine", "in", "other").stderr)
        self.assertLess(
            (Database("other").array("unit_rows", "<f4") * self.db.array("unit_rows", "<f4")).sum(1).max(), 0.99
        )
        shutil.rmtree("mine")
        meros("search", "--format", "query,target,emb_score", "in", "other.json", "out", "tmp")
        self.assertEqual(
            Path("out_search.tsv").read_text("utf-8"), "".join(f"{name}\t{name}\t1.0000\n" for name in TRACES)
        )

    def test_replacing_removes_only_its_own_files(self):
        before = snapshot()
        shutil.copy("db.json", "dc.json")
        meros("createdb", "in/1abcA01.pdb", "dc")
        self.assertEqual(snapshot(), before)
        meros("createdb", "in/1abcA01.pdb", "db")
        self.assertEqual({*snapshot()} & {*before}, {"db.json"})
        meros("createdb", "in/1abcA01.pdb", "db")
        self.assertEqual(len(snapshot()), len(before))
        self.assertEqual(Database("db").names(), ["1abcA01"])

    def test_failed_runs_change_nothing(self):
        before = snapshot()
        self.assertFails("no protein chain was read", "createdb", write("empty.pdb", ""), "db")
        self.assertEqual(snapshot(), before)

    def test_killed_run_and_second_writer(self):
        before = snapshot()
        os.mkfifo("slow.pdb")
        with subprocess.Popen(
            [MEROS, "createdb", "-d", "cpu", "in", "slow.pdb", "db"], stderr=subprocess.DEVNULL
        ) as run:
            try:
                self.addCleanup(os.close, open_once_read("slow.pdb"))
                self.assertFails("another run is writing it", "createdb", "in", "db")
            finally:
                run.kill()
        self.assertEqual({name: content for name, content in snapshot().items() if ".partial" not in name}, before)
        meros("createdb", "in", "db", "--labels", "labels")
        self.assertEqual(snapshot(), before)

    def test_files_that_change_during_a_search(self):
        """The search has opened its database by the time that it reads its query."""
        os.mkfifo("slow.pdb")
        path = self.db.path("cdf")
        whole = path.read_bytes()
        for change, status, message in (
            (lambda: path.write_bytes(b""), 1, f"{path}: was cut short"),
            (lambda: path.write_bytes(whole[12:] + whole[:12]), 1, f"{path}: was changed while it was open"),
            (lambda: meros("createdb", "in/1abcA01.pdb", "db"), 0, "database: 4 domains"),
        ):
            path.write_bytes(whole)
            os.utime(path, (0, 0))
            command = [MEROS, "search", "-d", "cpu", "--format", "target", "slow.pdb", "db", "out", "tmp"]
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
                with open(open_once_read("slow.pdb"), "w") as query:
                    change()
                    query.write(pdb(TRACES["AF-P1_TED01"]))
                self.assertIn(message, run.communicate(timeout=60)[1])
            self.assertEqual((run.returncode, Path("out_search.tsv").exists()), (status, status == 0))
        self.assertEqual(Path("out_search.tsv").read_text(), "AF-P1_TED01\n")

    def test_files_of_the_wrong_size_are_named(self):
        for key in self.db.manifest["files"]:
            path = self.db.path(key)
            content = path.read_bytes()
            path.write_bytes(content[:-1])
            self.assertFails(f"{path}: has {len(content) - 1} bytes", *SEARCH)
            path.write_bytes(content)
        path.unlink()
        self.assertFails(f"{path}: cannot open", *SEARCH)
        self.assertEqual([*Path().glob("out*")], [])

    def test_damaged_content_is_an_error(self):
        for key in (
            "sif",
            "cif",
            "mif",
            "description_index",
            "sdf",
            "cdf",
            "mdf",
            "descriptions",
            "lengths",
            "embedder",
        ):
            path = self.db.path(key)
            content = path.read_bytes()
            with self.subTest(key):
                path.write_bytes(b"\xff" * len(content))
                self.assertFails("rerun 'meros createdb'", *SEARCH)
            path.write_bytes(content)
        self.assertEqual([*Path().glob("out*")], [])

    def test_noise_in_any_file_never_crashes(self):
        random = np.random.default_rng(0)
        for key in self.db.manifest["files"]:
            path = self.db.path(key)
            content = path.read_bytes()
            path.write_bytes(random.bytes(len(content)))
            done = subprocess.run([MEROS, *map(str, SEARCH), "-d", "cpu"], capture_output=True, check=False)
            self.assertRegex(done.stderr.splitlines()[-1], rb"^meros: (done|.*createdb'$)", key)
            path.write_bytes(content)

    def test_selftest_finds_a_flipped_bit(self):
        path = self.db.path("int8_rows")
        path.write_bytes(bytes([path.read_bytes()[0] ^ 1]) + path.read_bytes()[1:])
        self.assertFails(f"{path}: does not match its checksum", "selftest", "db")

    def test_manifests(self):
        for change, message in (
            ({"format_version": 3}, "format version 3"),
            ({"DB_SIZE": 5}, "does not hold the 5 rows"),
            ({"DB_SIZE": -1}, "out of range"),
            ({"DB_DIM": 64}, "out of range"),
            ({"cdf": "../x"}, "'cdf' is missing or damaged"),
            ({"files": {}}, "is missing or damaged"),
            ({"format": "other"}, "not the manifest of a meros database"),
        ):
            write("db.json", json.dumps({**self.db.manifest, **change}))
            self.assertFails(message, *SEARCH)
        write("db.json", json.dumps(self.db.manifest)[:-9])
        self.assertFails("db.json: is damaged", *SEARCH)
        write("db.json", json.dumps({**self.db.manifest, "added_by_a_later_version": [1]}))
        meros(*SEARCH)

    def test_without_the_files_that_only_speed_up_filters(self):
        write("db.json", json.dumps({key: value for key, value in self.db.manifest.items() if key != "codes"}))
        meros(*SEARCH, "--format", "target", "--where", "cath=1.10")
        self.assertEqual(Path("out_search.tsv").read_text(), "1abcA02\n" * 4)

    def test_other_documents(self):
        self.assertFails("no database 'absent'", "search", "in", "absent", "out", "tmp")
        for mine in ('{"mine": 1}', '{"line": 1}\n{"line": 2}\n', '{"cut": '):
            other = write("other.json", mine)
            self.assertFails("exists and is not a meros database", "createdb", "in", "other")
            self.assertEqual(other.read_text(), mine)

    def test_a_damaged_manifest_is_replaced_but_not_added_to(self):
        whole = Path("db.json").read_bytes()
        for damaged in (whole[:200], whole.replace(b"-1.0", b"-0.5")):
            write("db.json", damaged)
            self.assertFails("is damaged", *SEARCH)
            self.assertFails("is damaged", "createdb", "--append", "in", "db")
            meros("createdb", "in", "db", "--labels", "labels")
            self.assertEqual(Path("db.json").read_bytes(), whole)


main()
