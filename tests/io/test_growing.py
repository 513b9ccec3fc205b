"""However a database comes about, by stopped runs, appending or shards, it is the one that a single run makes."""

import json
import resource
import shutil
import subprocess
import time
import zlib
from pathlib import Path

from kills import kill_at_random
from merizo_databases import WEIGHTS, search
from structures import Database, InFolder, pdb, tar, walk, write
from support import MEROS, main, meros

NAMES = [f"c{row // 3:03}A0{row % 3 + 1}" for row in range(12)]
COLUMNS = "query,target,emb_rank,emb_score,q_tm,metadata"


def snapshot(folder):
    return {path.name: zlib.crc32(path.read_bytes()) for path in Path(folder).iterdir()}


def with_file_limit(limit, *arguments):
    return subprocess.run(
        [MEROS, "createdb", "-d", "cpu", *arguments],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
        check=False,
    )


class Growing(InFolder):
    def setUp(self):
        super().setUp()
        for row, name in enumerate(NAMES):
            write(f"{'ab'[row >= 6]}/{name}.pdb", pdb(walk(10 + row, row)))
        write("labels", "".join(f"{name}\t1.10.{row + 1}\n" for row, name in enumerate(NAMES)))
        Path("want").mkdir()
        Path("got").mkdir()

    def start_both_from(self, *arguments):
        for folder in ("want", "got"):
            shutil.rmtree(folder)
            Path(folder).mkdir()
            meros("createdb", *arguments, f"{folder}/db")

    def test_seeded_kills(self):
        """Enough residues for two batches, with a chain of three domains across the cut."""
        write("many.tar", tar({f"m{row // 3:03}A0{row % 3 + 1}.pdb": pdb(walk(10, row % 9)) for row in range(900)}))
        for options in ([], ["--append"]):
            self.start_both_from("a")
            before, start = snapshot("got"), time.monotonic()
            meros("createdb", *options, "many.tar", "want/db")
            seconds, after = time.monotonic() - start, snapshot("want")

            def check(has_finished, before=before, after=after):
                now = snapshot("got")
                if has_finished:
                    self.assertEqual(now, after)
                self.assertTrue(before.items() <= now.items() or after.items() <= now.items())

            kill_at_random([MEROS, "createdb", *options, "many.tar", "got/db"], 6, seconds, check)

    def test_full_disk(self):
        write("many.tar", tar({f"m{row // 7:03}A0{row % 7 + 1}.pdb": pdb(walk(10, row % 9)) for row in range(1000)}))
        self.start_both_from("a")
        before = snapshot("got")
        meros("createdb", "many.tar", "want/db")
        for limit, remark in ((480000, "device"), (2000000, "resuming after")):  # in the rows, and in the commit
            done = with_file_limit(limit, "many.tar", "got/db")
            self.assertRegex(done.stderr, f"(?s){remark}.*cannot write: File too large")
            self.assertLessEqual(before.items(), snapshot("got").items())
        self.assertIn("resuming after the 1000 chains", meros("createdb", "many.tar", "got/db").stderr)
        self.assertEqual(snapshot("got"), snapshot("want"))

    def test_a_commit_that_stopped_among_its_renames(self):
        for options in ([], ["--append"]):
            self.start_both_from("a")
            before = snapshot("got")
            meros("createdb", *options, "b", "want/db")
            (blocked,) = (Path("got", path.name) for path in Path("want").glob("*.ca") if path.name not in before)
            blocked.mkdir()
            self.assertFails("cannot write", "createdb", *options, "b", "got/db")
            blocked.rmdir()
            self.assertLessEqual(before.items(), snapshot("got").items())
            self.assertIn("resuming after the 6 chains", meros("createdb", *options, "b", "got/db").stderr)
            self.assertEqual(snapshot("got"), snapshot("want"))

    def test_a_commit_that_stopped_before_it_removed_the_old_files(self):
        self.start_both_from("a")
        Path("got/db.json").rename("got/db.replaced")
        for folder in ("want", "new"):
            Path(folder).mkdir(exist_ok=True)
            meros("createdb", "b", f"{folder}/db")
        shutil.copytree("new", "got", dirs_exist_ok=True)
        meros("createdb", "b", "got/db")
        self.assertEqual(snapshot("got"), snapshot("want"))

    def test_changed_tables_are_noticed(self):
        self.assertEqual(with_file_limit(1 << 20, "--labels", "labels", "a", "got/db").returncode, 1)
        write("labels", f"{NAMES[0]}\t2.2\n")
        self.assertIn("--labels has changed", meros("createdb", "--labels", "labels", "a", "got/db").stderr)
        self.assertEqual(Database("got/db").labels(), ["2.2"] + [None] * 5)

    def test_append_merge_and_search_of_several(self):
        options = ("--labels", "labels", "--cath-names", write("names", "1.10   1oaiA00   :Bundle\n"))
        meros("createdb", *options, "a", "b", "want/db")
        hits = search("b", "want/db", columns=COLUMNS)
        for folder in "ab":
            meros("createdb", *options, folder, f"only_{folder}")
        self.assertEqual(search("b", "only_a,only_b.json", columns=COLUMNS), hits)
        meros("merge", "only_a", "only_b", "got/db")
        self.assertEqual(snapshot("got"), snapshot("want"))

        meros("createdb", "--append", *options, "a", "a,b")
        old = {path: path.stat().st_mtime_ns for path in Path().glob("a,b.*.*")}
        self.assertIn("12, of which 6 are new", meros("createdb", "--append", "--labels", "labels", "b", "a,b").stderr)
        for again in "ab":
            self.assertIn("12, of which 0 are new", meros("createdb", "--append", again, "a,b").stderr)
        self.assertEqual({path: path.stat().st_mtime_ns for path in old}, old)
        self.assertEqual(search("b", "a,b", columns=COLUMNS), hits)
        meros("merge", "a,b", "a,b")
        self.assertEqual(len([*Path().glob("a,b.*")]), len(snapshot("want")))
        self.assertEqual(Database("a,b").path("cath_names").read_text(), "1.10\tBundle\n")
        self.assertFails("hold the same domains", "search", "b", "only_a,only_a", "out", "tmp")

    def test_overlapping_inputs(self):
        meros("createdb", "--labels", "labels", "a", "b", "want/db")
        meros("createdb", "--labels", "labels", "a", "db")
        log = meros("createdb", "--append", "--labels", "labels", "a", "b", "db").stderr
        self.assertRegex(log, "(?s)has already.*: 6\n.*12, of which 6 are new")
        write(f"c/{NAMES[0]}.pdb", pdb(walk(10, 99)))
        self.assertFails(f"refused {NAMES[0]}: name_taken", "createdb", "--append", "c", "db", status=3)
        meros("createdb", "b", "unlabelled")
        self.assertIn("left out: 6", meros("merge", "db", "unlabelled", "got/db").stderr)
        self.assertEqual(snapshot("got"), snapshot("want"))
        self.assertIn("kept beside it: 6", meros("merge", "unlabelled", "db", "both").stderr)
        self.assertEqual(Database("both").names(), NAMES[6:] + NAMES)

    def test_other_embedders(self):
        weights = bytearray((WEIGHTS / "embedder.safetensors").read_bytes())
        weights[len(weights) // 8 * 4 + 2] ^= 0x40
        write("mine/embedder.safetensors", weights)
        meros("createdb", "--weights", "mine", "a", "b", "want/db")
        meros("createdb", "--weights", "mine", "a", "db")
        meros("createdb", "b", "bundled")
        self.assertFails("different embedders", "merge", "db", "bundled", "out")
        self.assertFails("different embedders", "search", "a", "db,bundled", "out", "tmp")
        meros("createdb", "--append", "b", "db")
        meros("merge", "db", "got/db")
        self.assertEqual(snapshot("got"), snapshot("want"))

    def test_shards(self):
        meros("createdb", "--labels", "labels", "a", "b", "want/db")
        for count in (3, 13):
            shards = [f"s{count}.{number}" for number in range(count, 0, -1)]
            for number in range(1, count + 1):
                meros("createdb", "--labels", "labels", "--shard", f"{number}/{count}", "a", "b", f"s{count}.{number}")
            meros("merge", *shards, "got/db")
            self.assertEqual(snapshot("got"), snapshot("want"))
        empty = next(name for name in shards if not json.loads(Path(f"{name}.json").read_text())["DB_SIZE"])
        self.assertFails("has no domain", "search", "a", empty, "out", "tmp")
        self.assertFails("are both shard", "merge", *shards, empty, "out")
        self.assertFails("shard 2/3 of the run that made s3.1 is missing", "merge", "s3.1", "s3.3", "out")
        self.assertFails("give each shard once", "merge", "s3.1", "s3.2", "s3.2", "s3.3", "out")
        self.assertFails("holds shard 3/3", "merge", "s3.1", "s3.2", "s3.3", status=2)
        self.assertFails("holds shard 1/3", "createdb", "--shard", "2/3", "a", "b", "s3.1", status=2)
        self.assertFails("does not go with shards", "createdb", "--append", "a", "s3.1", status=2)
        for arguments, difference in ((["a", "b"], "--labels"), (["--labels", "labels", "b"], "the inputs")):
            meros("createdb", "--shard", "2/3", *arguments, "other")
            self.assertFails(f"they differ in {difference}", "merge", "s3.1", "other", "s3.3", "out")
        self.assertEqual([*Path().glob("out*")], [])

    def test_merge_does_not_vouch_for_damage(self):
        meros("createdb", "a", "db")
        path = Database("db").path("unit_rows")
        path.write_bytes(b"\0" + path.read_bytes()[1:-1] + b"\0")
        self.assertFails(f"{path}: does not match its checksum", "merge", "db", "out")


main()
