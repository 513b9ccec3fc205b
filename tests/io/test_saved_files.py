"""The files of docs/saved-files.md, against the input and the segment table."""

import itertools
from pathlib import Path

from structures import InFolder, example_text, inspect, read_table, write
from support import EXAMPLES, main, meros

ALL = ("--save_domains", "--save_fasta", "--return_indices", "--save_pdf")


def atoms(text):
    return [line for line in text.splitlines() if line.startswith(("ATOM", "HETATM"))]


def essentials(line):
    """All but the serial number, the occupancy and what follows the B-factor."""
    return line[:6] + line[12:54] + line[60:66]


def saved(suffix):
    return Path(f"two_merizo{suffix}").read_text(encoding="utf-8")


def two_domains():
    """Two small proteins far apart, as one predicted chain: the first has pLDDT 90, and the second 60."""
    lines = []
    for part, name in enumerate(("cytochromes/d1crj__", "cytochromes/d1cih__")):
        for line in atoms(example_text(name)):
            if line.startswith("ATOM") and int(line[22:26]) > 0:
                number, x = int(line[22:26]) + 200 * part, float(line[30:38]) + 60 * part
                lines.append(f"{line[:21]}A{number:4}{line[26:30]}{x:8.3f}{line[38:60]}{90 - 30 * part:6.2f}")
    return lines


class SavedFiles(InFolder):
    def setUp(self):
        super().setUp()
        self.atoms = two_domains()
        write("two.pdb", "\n".join(self.atoms))

    def segment(self, *options):
        """Each domain's residue numbers."""
        meros("segment", "-t", 2, "--output_headers", *options, "two.pdb", "out")
        self.choppings = read_table("out_segment.tsv")[0]["result"].split(",")
        self.assertGreater(len(self.choppings), 1)
        ends = [[piece.split("-") for piece in chopping.split("_")] for chopping in self.choppings]
        return [{n for first, last in pieces for n in range(int(first), int(last) + 1)} for pieces in ends]

    def test_every_file(self):
        domains = self.segment(*ALL)
        (chain,) = inspect("two.pdb")
        self.assertEqual(saved(".fasta"), f">two\n{chain['sequence']}\n")
        self.assertTrue(Path("two_merizo.pdf").read_bytes().rstrip().endswith(b"%%EOF"))
        domain_of = {n: number for number, residues in enumerate(domains, 1) for n in residues}
        numbers = [int(line[22:26]) for line in self.atoms if line[12:16] == " CA "]
        self.assertEqual(saved(".idx"), ",".join(f"{n}:{domain_of.get(n, 0)}" for n in numbers) + "\n")

        whole = atoms(saved(".pdb2"))
        self.assertEqual(list(map(essentials, whole)), list(map(essentials, self.atoms)))
        self.assertEqual([float(line[54:60]) for line in whole], [domain_of.get(int(a[22:26]), 0) for a in whole])
        self.assertEqual({**inspect("two_merizo.pdb2")[0], "file": "two.pdb"}, chain)

        rows = [line.split("\t") for line in saved(".domains").splitlines()]
        for number, (row, residues) in enumerate(zip(rows, domains, strict=True), 1):
            want = [line for line in self.atoms if int(line[22:26]) in residues]
            got = atoms(saved(f"_{number:02}.dom_pdb"))
            self.assertEqual(list(map(essentials, got)), list(map(essentials, want)))
            plddt = sum(90 if n < 200 else 60 for n in residues) / len(residues)
            fields = ["two", number, len(residues), f"{plddt:.3f}", number, self.choppings[number - 1]]
            self.assertEqual(row[:3] + row[4:], list(map(str, fields)))
        self.assertEqual(list(Path().glob("*.partial")), [])

    def test_filters_choose_the_saved_domains(self):
        domains = self.segment("--save_domains", "--plddt_filter", 75, "--conf_filter", 0)
        kept = [f"{number:02}" for number, residues in enumerate(domains, 1) if max(residues) < 200]
        self.assertEqual(sorted(path.stem[-2:] for path in Path().glob("*.dom_pdb")), kept)
        self.assertEqual(len(saved(".domains").splitlines()), len(kept))
        self.segment("--save_domains", "--plddt_filter", 75, "--plddt", "no")
        confidences = [float(line.split("\t")[3]) for line in saved(".domains").splitlines()]
        self.assertEqual(len(confidences), len(domains))
        self.segment("--save_domains", "--conf_filter", min(1, max(confidences) + 0.001))
        self.assertLessEqual(len(saved(".domains").splitlines()), confidences.count(1))

    def test_pdb_alone_and_shuffled(self):
        domains = self.segment("--save_pdb", "--shuffle_indices", "--merizo_output", "new/folder")
        (path,) = Path("new/folder").iterdir()
        lines = atoms(path.read_text(encoding="utf-8"))
        labels = [{float(line[54:60]) for line in lines if int(line[22:26]) in residues} for residues in domains]
        numbers = list(range(1, len(domains) + 1))
        self.assertEqual(sorted(itertools.chain(*labels)), numbers)
        self.assertNotEqual(list(itertools.chain(*labels)), numbers)

    def test_alternate_locations_and_ligands_are_left_out(self):
        twice = [f"{line[:16]}{alternate}{line[17:]}" for line in self.atoms for alternate in "AB"]
        water = "HETATM    1  O   HOH A 900       1.000   2.000   3.000  1.00 10.00"
        between = next(i for i, line in enumerate(twice) if int(line[22:26]) > 200)
        write("two.pdb", "\n".join([*twice[:between], water, *twice[between:]]))
        meros("segment", "-t", 1, "--save_pdb", "two.pdb", "out")
        self.assertEqual(list(map(essentials, atoms(saved(".pdb2")))), list(map(essentials, self.atoms)))

    def test_easy_search_saves_too(self):
        meros("createdb", "-t", 1, EXAMPLES / "cytochromes/d1crj__.pdb.gz", "db")
        meros("easy-search", "-t", 1, "--save_domains", "two.pdb", "db", "out", "tmp")
        self.assertTrue(inspect("two_merizo_01.dom_pdb"))

    def test_folder_that_cannot_be_made(self):
        options = ("--save_fasta", "--merizo_output", "two.pdb/x")
        self.assertFails("two.pdb/x: cannot make this folder", "segment", *options, "two.pdb", "out")
        self.assertFalse(Path("out_segment.tsv").exists())


main()
