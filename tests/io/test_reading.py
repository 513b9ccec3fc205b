"""The rules and limits of docs/inputs.md, on files that the test makes and on theseus-examples."""

import bz2
import gzip
import lzma
import os
import subprocess
import zipfile
import zlib
from pathlib import Path

import numpy as np

from structures import InFolder, atom, cif, example_trace, inspect, pdb, sequence, tar, walk, write
from support import EXAMPLES, MEROS, main, meros, table

CA = walk(12)
PDB = pdb(CA)


def zstd_frame(content):
    """One raw block, as RFC 8878 lays it out: no compressor is needed."""
    return (
        b"\x28\xb5\x2f\xfd\xa0"
        + len(content).to_bytes(4, "little")
        + (len(content) << 3 | 1).to_bytes(3, "little")
        + content
    )


def backbone(b=lambda residue, name: 0.0, length=12):
    """A straight chain of alanines with peptide bonds."""
    return "".join(
        atom(name, "ALA", i + 1, (3.8 * i + x, 0, 0), b=b(i, name))
        for i in range(length)
        for name, x in (("N", 0), ("CA", 1.2), ("C", 2.5))
    )


def names(*inputs, status=0):
    meros("embed", *inputs, "out", status=status)
    return Path("out.names").read_text(encoding="utf-8").splitlines()


class Reading(InFolder):
    def read_one(self, content):
        (row,) = inspect(write("file", content))
        return row

    def assertRefused(self, cause, content):
        done = meros("inspect", write("bad.pdb", content), write("good.pdb", PDB), status=3)
        self.assertIn(f"refused bad.pdb: {cause}:", done.stderr)
        self.assertEqual([row["file"] for row in table(done.stdout)], ["good.pdb"])

    def test_examples(self):
        for name in ("2sdf", "cytochromes/d1crj__", "ldh/1ceq_A"):
            (row,) = inspect(EXAMPLES / f"{name}.pdb.gz")
            ca = example_trace(name)
            self.assertEqual(int(row["n_residues"]), len(ca))
            self.assertAlmostEqual(float(row["mean_ca_x"]), ca[:, 0].mean(), delta=0.001)

    def test_one_chain_in_many_forms(self):
        plain = PDB.encode()
        rewrapped = cif(CA).replace(" ? ", " ? # a comment\n").replace(" CA ", ' "CA"\t').replace(" A ", "\n;A\n;\n")
        decoys = "_struct.title\n;loop_ _atom_site.x\ndata_x\n;\n_a.b 'it's data_ loop_'\n_a.c\n"
        forms = {
            "gzip": gzip.compress(plain),
            "gzip members": gzip.compress(plain[:300]) + gzip.compress(plain[300:]) + gzip.compress(b""),
            "gzip twice": gzip.compress(gzip.compress(plain)),
            "zstd": zstd_frame(plain),
            "xz": lzma.compress(plain),
            "bzip2": bz2.compress(plain),
            "BOM and CRLF": "\ufeff" + PDB.replace("\n", "\r\n"),
            "frames": PDB + "END\n" + pdb(CA + 5),
            "models": f"MODEL        1\n{PDB}ENDMDL\nMODEL        2\n{pdb(CA + 5)}",
            "conformers in turn": "".join(
                line[:16] + alternate + line[17:]
                for alternate, ca in (("A", CA), ("B", CA + 5))
                for line in pdb(ca).splitlines(keepends=True)
            ),
            "atoms twice": "".join(line * 2 for line in PDB.splitlines(keepends=True)),
            "force field": PDB.replace("HIS A", "HISEA").replace("ALA A", "NALAA").replace("CYS", "CYX"),
            "MODRES": "MODRES 1ABC 9ZZ A    5  CYS\n" + PDB.replace("CYS", "9ZZ"),
            "mmCIF": cif(CA, block="modèle"),
            "mmCIF with CR": cif(CA, header=decoys).replace("\n", "\r"),
            "mmCIF rewrapped": rewrapped,
            "mmCIF blocks": "data_ligand\n_a.b c\n" + cif(CA) + cif(CA + 5),
            "mmCIF parent": cif(
                CA, header="_pdbx_struct_mod_residue.label_comp_id 9ZZ\n_pdbx_struct_mod_residue.parent_comp_id CYS\n"
            ).replace("CYS A", "9ZZ A"),
        }
        for form, content in forms.items():
            with self.subTest(form):
                row = self.read_one(content)
                self.assertEqual((row["chain"], row["sequence"], row["last_residue"]), ("A", sequence(12), "12"))
                self.assertAlmostEqual(float(row["mean_ca_x"]), CA[:, 0].mean(), delta=0.001)

    def test_chains_are_joined_by_id(self):
        text = PDB + "END\n" + pdb(CA, chain="B") + pdb(CA + 50, numbers=range(20, 32)) + pdb(CA[:9], chain="C")
        self.assertEqual(
            [(row["chain"], row["n_residues"]) for row in inspect(write("x", text))], [("A", "24"), ("B", "12")]
        )

    def test_ligands_are_left_out(self):
        def after(residue, gap, record):
            return "".join(
                atom(name, residue, 13, (45.6 + gap + x, 0, 0), record=record)
                for name, x in (("N", 0), ("CA", 1.2), ("C", 2.5))
            )

        oxt = atom("OXT", "ALA", 12, (45, 1, 0))
        for tail, want in (
            (after("9ZZ", 0, "HETATM"), "X"),
            (after("MSE", 0, "HETATM"), "M"),
            (after("GLY", 9, "ATOM"), "G"),
            (after("GLY", 9, "HETATM"), ""),
            (after("GLY", 9, "HETATM") + after("SER", 12.8, "HETATM"), ""),
            (oxt + after("GLY", 9, "ATOM"), ""),
            (oxt + after("GLY", 9, "ATOM") + after("SER", 12.8, "ATOM"), "GS"),
            (after("9ZZ", 9, "ATOM"), ""),
            (atom("CA", " CA", 13, (46, 0, 0)), ""),
        ):
            self.assertEqual(self.read_one(backbone() + tail)["sequence"], "A" * 12 + want, tail)

    def test_plddt(self):
        by_residue, by_atom = backbone(lambda i, _: 50 + i), backbone(lambda i, name: 48 + i + len(name))
        for content, want in (
            (by_residue, "55.500"),
            (backbone(lambda i, _: 0.5 + i / 100), "55.500"),
            (by_atom, ""),
            ("TITLE     ALPHAFOLD MONOMER\n" + by_atom, "55.500"),
            ("PARENT N/A\n" + by_atom, "55.500"),
            ("EXPDTA    X-RAY DIFFRACTION\n" + by_residue, ""),
            ("TITLE     PHASED WITH ALPHAFOLD\nEXPDTA    X-RAY DIFFRACTION\n" + by_atom, ""),
            (cif(CA, header="_ma_qa_metric.id 1\n"), "50.000"),
            (cif(CA), ""),
        ):
            self.assertEqual(self.read_one(content)["mean_plddt"], want, content[:200])
        for rule, content, want in (("yes", by_atom, "55.500"), ("no", by_residue, "")):
            self.assertEqual(inspect("--plddt", rule, write("file", content))[0]["mean_plddt"], want)

    def test_refusals(self):
        far = CA.copy()
        far[5, 0] = 30100
        for cause, content in (
            ("empty", " \n"),
            ("empty", gzip.compress(b"")),
            ("truncated", gzip.compress(PDB.encode())[:-20]),
            ("truncated", lzma.compress(PDB.encode())[:-40]),
            ("truncated", PDB[:-25]),
            ("truncated", cif(CA)[:-12]),
            ("not_structure", "<html>404</html>"),
            ("not_structure", PDB.encode("utf-16")),
            ("not_structure", gzip.compress(gzip.compress(gzip.compress(PDB.encode())))),
            ("no_protein", atom("O", "HOH", 1, (0, 0, 0))),
            ("too_short", pdb(CA[:9])),
            ("bad_coordinates", PDB[:30] + "********" + PDB[38:]),
            ("bad_coordinates", PDB[:30] + "  12,345" + PDB[38:]),
            ("bad_coordinates", PDB.replace("ATOM ", "ATOM\u00a0", 1)),
            ("bad_coordinates", cif(far)),
            ("bad_coordinates", cif(CA + 1e7)),
            ("too_large", cif(walk(100001))),
        ):
            with self.subTest(cause=cause, content=content[:60]):
                self.assertRefused(cause, content)
        self.assertFails("refused absent.pdb: unreadable:", "inspect", "absent.pdb", status=3)
        self.assertEqual(self.read_one(cif(walk(100000)))["n_residues"], "100000")

    def test_bomb(self):
        packer = zlib.compressobj(wbits=31)
        start, block = (packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
        self.assertRefused("too_large", start + block * 20000)

    def test_archives(self):
        members = {
            "b/x.pdb.gz": gzip.compress(PDB.encode()),
            "._x.pdb": "?",
            "x.json.gz": "{",
            "bad.cif": "",
            "é": cif(CA),
        }
        with zipfile.ZipFile("all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        padded = tar({**members, "large.json": bytes(2 << 20)})
        for path in (
            write("small", tar(members)),
            write("large", padded),
            write("tgz", gzip.compress(padded)),
            "all.zip",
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
        self.assertFails("inner.tar: not_structure:", "inspect", nested, status=3)

    def test_directories(self):
        for name in ("in/b.pdb", "in/a/z", "in/B.pdb", "in/.hidden.pdb", "outside/c.pdb"):
            write(name, PDB)
        write("in/README", "Models of May.")
        os.symlink("..", "in/a/up")
        os.symlink("../outside", "in/linked")
        os.mkfifo("in/pipe")
        done = meros("inspect", "in")
        self.assertEqual(
            [row["file"] for row in table(done.stdout)], ["in/B.pdb", "in/a/z", "in/b.pdb", "in/linked/c.pdb"]
        )
        self.assertIn("passed over in/README", done.stderr)
        self.assertFails("refused in/README: not_structure", "inspect", "in/README", status=3)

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

    def test_mutated_files_never_crash(self):
        random = np.random.default_rng(2)
        for i in range(600):
            content = bytearray((backbone(), cif(CA, header="_struct.title\n;x\n;\n"))[i % 2].encode())
            for at in random.integers(len(content), size=3):
                content[at] = random.choice(list(b"\n '\";#_-.9AZ"))
            write(f"in/{i}.pdb", content[: random.integers(len(content)) if i % 3 == 0 else None])
        done = meros("inspect", "in", status=3)
        read = {row["file"] for row in table(done.stdout)}
        self.assertEqual(len(read) + done.stderr.count("meros: refused"), 600)


main()
