"""What docs/inputs.md says is read from one file, on files that the test makes and on theseus-examples."""

import bz2
import gzip
import lzma

import numpy as np

from structures import InFolder, atom, cif, example_trace, inspect, pdb, sequence, walk, write, zstd_frame
from support import EXAMPLES, main, meros, table

CA = walk(12)
PDB = pdb(CA)


def backbone(b=lambda residue, name: 0.0, length=12):
    """A straight chain of alanines with peptide bonds."""
    return "".join(
        atom(name, "ALA", i + 1, (3.8 * i + x, 0, 0), b=b(i, name))
        for i in range(length)
        for name, x in (("N", 0), ("CA", 1.2), ("C", 2.5))
    )


class Reading(InFolder):
    def read_one(self, content):
        (row,) = inspect(write("file", content))
        return row

    def assertRefused(self, cause, content):
        done = meros("inspect", write("bad.pdb", content), write("good.pdb", PDB), status=3)
        self.assertIn(f"refused bad.pdb: {cause}", done.stderr)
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
            "gzip and padding": gzip.compress(plain) + b"\n" + bytes(600),
            "xz in gzip": gzip.compress(lzma.compress(plain)),
            "a title like bzip2's mark": "BZh1 domain\n" + PDB,
            "prose around": f"data_set 1\nAtom names were changed.\n  ATOM records:\n\n{PDB}\nSent from my phone",
            "prose between": PDB.replace("\n", "\nEnd of a residue\n\nmodel quality is low\n"),
            "lower case": f"{PDB}END\n{pdb(CA + 5)}".lower().replace(" a ", " A "),
            "residues in title case": PDB.replace("ALA", "Ala").replace("CYS", "Cys"),
            "indents": PDB.replace("\nATOM", "\n  ATOM", 3).replace("\nATOM", "\n\tATOM", 3),
            "appended with a BOM": PDB.replace("\nATOM", "\n\ufeffATOM", 1),
            "a ligand's atom types": PDB + "".join(atom("ca", "LIG", 13, (3 * i, 0, 0)) for i in range(12)),
            "mmCIF in prose": f"Bob's model of May\n\n{cif(CA)}Saved by hand\nEND\n",
            "mmCIF in lower case": cif(CA).lower().replace(" a ", " A "),
            "mmCIF on one line": cif(CA).replace("\n", " "),
            "mmCIF with a stray insertion code": cif(CA).replace(" 12 ? ", " 12 , "),
            "UTF-16": PDB.encode("utf-16"),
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
            ("truncated", gzip.compress(PDB.encode()) + b"?" + gzip.compress(PDB.encode())[1:]),
            ("not_structure", "<html>404</html>"),
            ("too_large", gzip.compress(gzip.compress(gzip.compress(PDB.encode())))),
            ("no_protein", atom("O", "HOH", 1, (0, 0, 0))),
            ("too_short", pdb(CA[:9])),
            ("bad_coordinates", cif(far)),
            ("bad_coordinates", cif(CA + 1e7)),
            ("too_large", cif(walk(100001))),
        ):
            with self.subTest(cause=cause, content=content[:60]):
                self.assertRefused(cause, content)
        self.assertFails("refused absent.pdb: unreadable:", "inspect", "absent.pdb", status=3)
        self.assertEqual(self.read_one(cif(walk(100000)))["n_residues"], "100000")

    def test_messages_name_the_line(self):
        def changed(text, number, change):
            lines = text.split("\n")
            lines[number - 1] = change(lines[number - 1])
            return "\n".join(lines)

        mmcif = cif(CA)  # its atoms are on lines 14 to 25, with 11 values each
        for message, content in (
            ("bad_coordinates: line 3, in residue 3", changed(PDB, 3, lambda line: line[:30] + "*" * 8 + line[38:])),
            ("bad_coordinates: line 4, in residue 4", changed(PDB, 4, lambda line: line.replace(".", ","))),
            ("bad_coordinates: line 5 has a tab", changed(PDB, 5, lambda line: "\t".join(line.split()))),
            ("bad_coordinates: line 6 is short", changed(PDB, 6, lambda line: " ".join(line.split()))),
            ("bad_coordinates: line 1 has a character", PDB.replace("ATOM ", "ATOM\u00a0", 1)),
            ("truncated: ends in the middle of the atom on line 12", PDB[:-25]),
            ("bad_coordinates: line 15, in residue 2", mmcif.replace(f" {CA[1, 0]} ", " ? ")),
            ("bad_coordinates: line 16 has 10 value", changed(mmcif, 16, lambda line: line.replace(" A ", " "))),
            ("bad_coordinates: line 17 has 12 value", changed(mmcif, 17, lambda line: f"{line} 1")),
            ("bad_coordinates: line 18 has 2 value", changed(mmcif, 18, lambda line: f"Second half\n{line}")),
            (
                "bad_coordinates: line 24 has 10 value",
                changed(changed(mmcif, 24, lambda line: line[:-3]), 25, lambda line: f"{line} 1"),
            ),
            ("truncated: line 25 has 10 value", mmcif[:-6]),
            ("truncated: line 26 has 1 value", mmcif[:-2] + "AT"),
            ("truncated: the text that starts with ; on line 3", cif(CA, header="_struct.title\n;x\n")),
        ):
            with self.subTest(message):
                self.assertRefused(message, content)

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
