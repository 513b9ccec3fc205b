"""What docs/inputs.md says of directories, archives, copies and names."""

import gzip
import lzma
import os
import subprocess
from pathlib import Path

import numpy as np

from structures import InFolder, cif, inspect, pdb, sequence, tar, walk, write, zipped
from support import MEROS, main, meros, table

CA = walk(12)
PDB = pdb(CA)


def names(*inputs, status=0):
    meros("embed", *inputs, "out", status=status)
    return Path("out.names").read_text(encoding="utf-8").splitlines()


class Listing(InFolder):
    def test_archives(self):
        members = {
            "b/x.pdb.gz": gzip.compress(PDB.encode()),
            "._x.pdb": "?",
            "x.json.gz": "{",
            "bad.cif": "",
            "é": cif(CA),
        }
        padded = tar({**members, "large.json": bytes(2 << 20)})
        for path in (
            write("small", tar(members)),
            write("large", padded),
            write("tgz", gzip.compress(padded)),
            write("twice", gzip.compress(lzma.compress(tar(members)))),
            write("all.zip", zipped(members)),
            write("all.zip.gz", gzip.compress(zipped(members))),
        ):
            done = meros("inspect", path, status=3)
            self.assertEqual([row["member"] for row in table(done.stdout)], ["b/x.pdb.gz", "é"])
            self.assertEqual(done.stderr.count("meros: refused"), 1)
            self.assertIn(f"{path}: bad.cif: empty:", done.stderr)

    def test_damaged_and_nested_archives(self):
        done = meros("inspect", write("cut.tar", tar({"a.pdb": PDB, "b.pdb": PDB})[:2400]), status=3)
        self.assertEqual([row["member"] for row in table(done.stdout)], ["a.pdb"])
        self.assertIn("b.pdb: truncated:", done.stderr)
        nested = write("nested.tar", tar({"inner.tar": tar({"a.pdb": PDB})}))
        self.assertFails("inner.tar: not_structure: is a tar", "inspect", nested, status=3)

    def test_no_damage_to_a_tar_is_silent(self):
        whole = tar({"a.pdb": PDB, "b.pdb": PDB, "c.pdb": PDB})  # a member takes 1,536 bytes
        stored = gzip.compress(whole, compresslevel=0)
        for message, content, read in (
            ("lacks the mark that ends a tar", whole[:3072], "ab"),
            ("ends in zeros", whole[:3072] + bytes(17 << 20), "ab"),
            ("is cut short or damaged", whole[:1536] + b"?" + whole[1537:], "ac"),
            ("its gzip stream is cut short", stored[:3200], "ab"),
            ("its gzip stream is damaged", stored.replace(b"ALA", b"GLY", 1), "abc"),
        ):
            with self.subTest(message):
                done = meros("inspect", write("in", content), status=3)
                self.assertIn(f"refused in: truncated: {message}", done.stderr)
                self.assertEqual("".join(row["member"][0] for row in table(done.stdout)), read)

    def test_joined_tars(self):
        joined = write("in.tar", tar({"a.pdb": PDB, "b.cif": cif(CA)}) + tar({"b.pdb": PDB, "c.pdb": PDB}))
        self.assertEqual(names(joined), ["a", "b", "c"])

    def test_odd_members(self):
        done = meros("inspect", write("in.tar", tar({"d/" * 3000 + "x.pdb": PDB, "y.pdb": PDB})), status=3)
        self.assertIn("too_large: its path is over", done.stderr)
        self.assertEqual([row["member"] for row in table(done.stdout)], ["y.pdb"])
        locked = bytearray(zipped({"x.pdb": PDB}))
        locked[6] = locked[locked.rindex(b"PK\1\2") + 8] = 1
        self.assertFails("x.pdb: unreadable: is encrypted", "inspect", write("in.zip", bytes(locked)), status=3)

    def test_directories(self):
        for name in ("in/b.pdb", "in/a/z", "in/B.pdb", "in/.hidden.pdb", "outside/c.pdb"):
            write(name, PDB)
        write("in/README", "Models of May.")
        os.symlink("..", "in/a/up")
        os.symlink("../outside", "in/linked")
        os.mkfifo("in/pipe")
        os.symlink("/dev/zero", "in/device")
        done = meros("inspect", "in")
        self.assertEqual(
            [row["file"] for row in table(done.stdout)], ["in/B.pdb", "in/a/z", "in/b.pdb", "in/linked/c.pdb"]
        )
        for name in ("README", "pipe", "device"):
            self.assertIn(f"passed over in/{name}: not_structure", done.stderr)
        self.assertFails("refused in/README: not_structure", "inspect", "in/README", status=3)

    def test_links_that_lead_nowhere(self):
        write("in/z.pdb", PDB)
        for name, target in (("a.pdb", "b.pdb"), ("b.pdb", "a.pdb"), ("c.pdb", "gone")):
            os.symlink(target, f"in/{name}")
        os.mkfifo("in/d.pdb")
        done = meros("inspect", "in", status=3)
        self.assertEqual([row["file"] for row in table(done.stdout)], ["in/z.pdb"])
        self.assertEqual(done.stderr.count("meros: refused"), 4)

    def test_pipe(self):
        done = subprocess.run([MEROS, "inspect", "/dev/stdin"], input=PDB, capture_output=True, text=True, check=True)
        self.assertEqual(table(done.stdout)[0]["sequence"], sequence(12))

    def test_order_does_not_depend_on_threads(self):
        lengths = np.random.default_rng(1).choice([10, 11, 12, 900], 240, p=[0.3, 0.3, 0.3, 0.1]).tolist()
        text = {length: pdb(walk(length)) for length in set(lengths)}
        for i, length in enumerate(lengths[:120]):
            write(f"in/{i:03}.pdb", text[length])
        write("in/060x.tar", tar({f"{i}.pdb": text[length] for i, length in enumerate(lengths[120:])}))
        for threads in (1, 3, 40):
            got = [int(row["n_residues"]) for row in inspect("-t", threads, "in")]
            self.assertEqual(got, lengths[:61] + lengths[120:] + lengths[61:120])

    def test_names(self):
        two = PDB + pdb(CA, chain="B")
        files = {"a/bpd.PDB.gz": PDB, "a/m.cif": two, "a/m_A.ent": PDB, "b/m.pdb": two, "b/t\tab\n": PDB}
        paths = [write(name, content) for name, content in files.items()] + [write("m", PDB)]
        self.assertEqual(names(*paths), ["bpd", "m_A-2", "m_B", "m_A", "b_m_A", "b_m_B", "t_ab_", "m_2"])
        self.assertEqual(names("a/m.cif", "a/m.cif", "--pdb_chain", "B,A"), ["m_B", "m_A"])
        self.assertEqual(names("a", "--pdb_chain", "B", status=3), ["m_B"])

    def test_namesakes_are_all_read(self):
        for name in ("x.pdb", "X.pdb", "x.PDB", "a\tb.pdb", "a\nb.pdb", "a_b.pdb"):
            write(f"in/{name}", PDB)
        self.assertEqual(names("in"), ["X", "a_b", "in_a_b", "in_a_b_2", "x", "in_x"])
        appended = tar({"x.pdb": PDB, "y.pdb": PDB, "./x.pdb": PDB, "/x.pdb": PDB, "../x.pdb": PDB, "x.cif": cif(CA)})
        for path in (write("t", appended), write("t.gz", gzip.compress(appended))):
            self.assertEqual(sorted(names(path, path)), ["t_x", "t_x_2", "x", "x_2", "y"])
        self.assertEqual(names(write("mod\udce8le.pdb", PDB), write("modèle.pdb", PDB)), ["mod_le", "modèle"])
        self.assertEqual(names(write("..pdb", PDB), write("...pdb", PDB)), ["..pdb", "...pdb"])

    def test_copies_count_once(self):
        files = {"x.cif.gz": "not parsed", "x.pdb": PDB, "y.cif": cif(CA), "y.cif.gz": cif(CA), "y.pdb": "damaged"}
        for name, content in files.items():
            write(f"in/{name}", content)
        for path in ("in", write("in.tar", tar(files))):
            done = meros("embed", path, f"./{path}", "out", status=3)
            self.assertEqual(Path("out.names").read_text(), "x\ny\n")
            self.assertEqual(done.stderr.count("meros: refused"), 1)
            self.assertEqual(len(inspect(path, status=3)), 3)

    def test_names_stay_text(self):
        (row,) = inspect(write("=1+1\t.tar", tar({"-a\nb": pdb(CA, numbers=range(-5, 7))})))
        self.assertEqual((row["file"], row["member"], row["first_residue"]), ("'=1+1\\x09.tar", "'-a\\x0ab", "-5"))


main()
