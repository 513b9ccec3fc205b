"""The limits of docs/inputs.md: what is past one is refused, and its neighbours are read. profiling/input_limits.py
measures how quickly."""

import gzip
import os

from bombs import COMPRESSORS, MEBIBYTE, SIZE, one_gzip_member, repeated, tar_header, zip_without_directory
from structures import InFolder, cif, pdb, tar, walk, write, zipped
from support import main, meros, table

CA = walk(12)
PDB = pdb(CA)
BLANKS = b" " * MEBIBYTE
PAST = 80 * MEBIBYTE  # what any file may expand to is 64 MiB
EXPANDS = "too_large: expands past"
NEEDS_MEMORY = "too_large: needs more memory than reading has"


def sparse(path, start, hole, end=b""):
    os.truncate(write(path, start), len(start) + hole)
    with open(path, "ab") as file:
        file.write(end)


class Limits(InFolder):
    def check(self, refusals, read, *options):
        """Of the folder `in`, to which it adds a last file."""
        write("in/z.pdb", PDB)
        done = meros("inspect", "-t", 4, *options, "in", status=3)
        for refusal in refusals:
            self.assertIn(f"refused in/{refusal}", done.stderr)
        self.assertEqual([row["member"] or row["file"] for row in table(done.stdout)], [*read, "in/z.pdb"])
        return done.stderr

    def test_expansion(self):
        bombs = {f"a.{suffix}": repeated(compress, BLANKS, PAST) for suffix, compress in COMPRESSORS.items()}
        bombs["twice"] = gzip.compress(one_gzip_member(BLANKS, PAST))
        for name, content in bombs.items():
            write(f"in/{name}", content)
        self.check([f"{name}: {EXPANDS}" for name in bombs], [])

    def test_expansion_in_archives(self):
        start, end = tar({"a.pdb": PDB})[:1536], gzip.compress(tar({"c.pdb": PDB}))
        for name, size in (("large", PAST), ("huge", SIZE)):
            header = gzip.compress(start + tar_header("b.pdb", size))
            write(f"in/{name}.tgz", header + repeated(gzip.compress, BLANKS, PAST) + end)
        write("in/unsized.zip", zip_without_directory("b.json", BLANKS, PAST))
        refusals = ["huge.tgz: b.pdb: too_large", f"huge.tgz: {EXPANDS}", f"large.tgz: b.pdb: {EXPANDS}"]
        self.check([*refusals, f"unsized.zip: {EXPANDS}"], ["a.pdb", "a.pdb", "c.pdb"])

    def test_size(self):
        sparse("in/a.pdb", b"", SIZE)
        sparse("in/b.tar", tar_header("a.pdb", SIZE), SIZE, tar({"b.pdb": PDB}))
        sparse("in/run.dcd", b"CORD", SIZE)
        said = self.check(["a.pdb: too_large: holds more", "b.tar: a.pdb: too_large: holds more"], ["b.pdb"])
        self.assertIn("passed over in/run.dcd: too_large", said)

    def test_memory(self):
        """Reading has 32 MiB of the 256."""
        remarks = PDB + "REMARK".ljust(1023) * 1024 * 33
        write("in/a.pdb", remarks)
        write("in/b.pdb.gz", gzip.compress(remarks.encode(), 1))
        write("in/c.zip", zipped({"x.pdb": remarks}))
        write("in/d.pdb", PDB * 10000)  # only 8 MB, but all of it residues
        write("in/e.pdb", remarks[: 30 * MEBIBYTE])
        refused = ("a.pdb", "b.pdb.gz", "c.zip: x.pdb", "d.pdb")
        self.check([f"{name}: {NEEDS_MEMORY}" for name in refused], ["in/e.pdb"], "--max-memory", "256M")

    def test_unclosed_quotes(self):
        """Searching the line again for each would take hours, and run into ctest's time limit."""
        path = write("x.cif", cif(CA, header="loop_ _a.b" + " 'a" * 3_000_000 + "\n"))
        self.assertEqual(len(table(meros("inspect", path).stdout)), 1)


main()
